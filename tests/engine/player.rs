//! The player's defences, script and weapons, and the waves.

use crate::support::fight;

/// Strikes for 30 on ticks 60, 120, ..., 540.
const JABS: &str = r#"
    enemy.dummy.abilities = ["jab"]
    ability.jab = { damage = 30, cooldown = 1, start_delay = 1, hit_chance = 1 }"#;

#[test]
fn armor_and_range_decide_what_an_ability_deals() {
    fight(&[], &[JABS, "player.armor = 0.1"]).assert_column("taken_abilities", 9 * 27);
    fight(&[], &[JABS, "ability.jab.range = 99"]).assert_column("damage_taken", 0);
    assert_eq!(fight(&[], &[JABS, "player.hull = 90"]).assert_outcome("death", 180).0["killed_by"], "jab");
}

/// The second strike breaks it and loses its excess; the third falls within the grace.
#[test]
fn a_shield_takes_whole_hits_and_gives_grace() {
    fight(&[], &[JABS, "player = { shield = 40, break_grace = 1.5 }"])
        .assert_column("damage_taken", 40 + 6 * 30)
        .assert_column("hull_left", 820);
}

#[test]
fn a_broken_shield_returns_after_six_seconds_without_damage() {
    let with_cooldown = |cooldown| format!("ability.jab.cooldown = {cooldown}\nplayer.shield = 5");
    fight(&[], &[JABS, &with_cooldown(6.02)]).assert_column("hull_left", 1000);
    fight(&[], &[JABS, &with_cooldown(6.0)]).assert_column("hull_left", 970);
}

/// The first strike leaves 70, which is halfway down the ramp.
#[test]
fn low_hull_reduction_rises_linearly() {
    let low_hull = "run.time_limit = 2\nplayer = { hull = 100, low_hull = { from = 0.9, to = 0.5, reduction = 0.4 } }";
    fight(&[], &[JABS, low_hull]).assert_column("hull_left", 70.0 - 30.0 * 0.8);
}

/// The rule matches on tick 122. A wait of 59 ticks stops the shot on tick 181, and one of 60 does not.
#[test]
fn the_script_is_followed_after_the_reaction_time() {
    let script = |reaction| {
        format!("player = {{ reaction = {reaction}, script = [{{ when.host_hp_below = 0.75, fire = false }}] }}")
    };
    fight(&[], &[&script(0.98)]).assert_column("hits", 3);
    fight(&[], &[&script(0.99)]).assert_column("hits", 4);
}

#[test]
fn a_cooldown_rounds_up_to_an_integer_tick_count() {
    fight(&[], &["weapon.gun.rate = 7"]).assert_outcome("win", 1 + 9 * 9);
    fight(&[], &["weapon.gun.range = 99"]).assert_outcome("timeout", 3600).assert_column("hits", 0);
}

#[test]
fn time_to_kill_runs_from_first_contact() {
    fight(&[], &["player.engage = 2"]).assert_outcome("win", 660).assert_column_ticks("ttk_s", 540);
}

/// At half the radius a splash deals 10 × 0.5 × (1 − 0.35), so the fourth kills an add of 10 HP.
#[test]
fn splash_falls_off_with_distance() {
    let ring = r#"
        wave.ring = { enemy = "caiman", count = 3, radius = 50 }
        weapon.gun.splash.radius = 100
        player.targets = ["body"]"#;
    fight(&[], &[ring]).assert_column("adds_killed", 3).assert_column("hits", 10 + 3 * 4);
}

/// Adds come on ticks 120 and 420, and each takes a shot.
#[test]
fn waves_repeat_and_are_targeted_first() {
    fight(&[], &[r#"wave.adds = { enemy = "caiman", delay = 2, every = 5 }"#])
        .assert_outcome("win", 661)
        .assert_column("adds_killed", 2);
}

#[test]
fn decimal_amounts_add_up_exactly() {
    fight(&[], &["enemy.dummy.hp = 34200", "weapon.gun = { damage = 17.1, rate = 60 }"]).assert_outcome("win", 2000);
}
