//! Packs, travel, skill and levels. In the base fight, shot k lands on tick 60k − 59 for 10, and the dummy has 100 HP.

use crate::support::{BOSS, Row, assert_error, fight, load_files, merge_layers, scenario};
use affix_sim::Scenario;

const LONE_ELITE: &str = r#"elite = { archetype = "dummy", rarity = "rare", affixes = ["volatile"] }"#;

fn fight_elite(layers: &[&str]) -> Row {
    Row(scenario(&[&[LONE_ELITE], layers].concat()).fight(0).unwrap())
}

fn load_level(level: &str, stage_layers: &[&str]) -> affix_sim::Result<Scenario> {
    load_files(&[("level.toml", level), ("stage.toml", &merge_layers(&[&[BOSS], stage_layers].concat()))])
}

#[test]
fn followers_are_on_the_bar_and_ignore_rarity_and_the_enemy_cap() {
    let pack = r#"
        enemy.dummy.followers = { enemy = "caiman", count = 3 }
        world.hp_mult = 2
        rarity.rare.hp_mult = 0.5
        rules.enemy_cap = 1"#;
    // 100 HP for the leader, and 20 for each follower.
    fight_elite(&[pack])
        .assert_outcome("win", 16 * 60 - 59)
        .assert_column("bodies_killed", 4)
        .assert_column("taken_volatile", 25);
}

#[test]
fn followers_inherit_affixes_with_their_own_parameters_and_can_be_targeted_first() {
    let pack = r#"
        enemy.dummy.followers = { enemy = "caiman", count = 2, inherit_affixes = true }
        enemy.caiman.affix.volatile.damage = 3
        player.targets = ["follower", "body"]
        run.time_limit = 3"#;
    // Two shots kill the followers, and the third hits the leader.
    fight_elite(&[pack]).assert_column("taken_volatile", 6).assert_column("bar_left", 90.0 / 120.0);
}

#[test]
fn archetype_overrides_its_rarity() {
    let layer = r#"
        rarity.rare = { hp_mult = 9, damage_mult = 9 }
        enemy.dummy = { abilities = ["jab"], rarity.rare = { hp_mult = 0.5, damage_mult = 2, cooldown_mult = 0.5 } }
        ability.jab = { damage = 1, start_delay = 1, cooldown = 2, hit_chance = 1 }"#;
    // Strikes on ticks 60, 120, 180 and 240 precede the fifth shot.
    fight_elite(&[layer]).assert_outcome("win", 241).assert_column("taken_abilities", 8);
}

#[test]
fn travel_delays_leaving_an_aura_and_entering_a_range() {
    // From 100 px at 2 px a tick, starting on tick 120: the update of tick 170 is the last to read 200 px or less.
    let retreat = "player = { speed = 120, script = [{ when.after = 2, distance = 400 }] }";
    fight(&["burning_aura"], &[retreat]).assert_column("taken_burning_aura", 17);
    // From 100 px at half a pixel a tick, starting on tick 60: the 80th step reaches 60 px, on tick 139.
    let approach = "player = { speed = 30, script = [{ when.after = 1, distance = 0 }] }\nweapon.gun.range = 60";
    fight(&[], &[approach]).assert_outcome("win", 139 + 9 * 60);
}

#[test]
fn skill_scales_both_hit_chances() {
    let layer = r#"
        player = { aim = 4, evasion = 1, start_hull = 0.25 }
        weapon.gun.accuracy = 0.25
        enemy.dummy.abilities = ["jab"]
        ability.jab = { damage = 8, cooldown = 1, hit_chance = 1 }"#;
    fight(&[], &[layer]).assert_outcome("win", 541).assert_column("hull_left", 250);
}

#[test]
fn level_carries_the_hull_and_heals_between_fights() {
    // Each fight costs 300 at the kill. A heal restores 150, so the fights start with 1000, 850, 700, 550,
    // 400 and 250, and the sixth is a trade.
    let stage = "enemy.dummy.affixes = ['volatile']\naffix.volatile.damage = 300";
    let level = "level.stages = [{ scenario = 'stage.toml', repeat = 7, heal = 0.15 }]";
    let row = Row(load_level(level, &[stage]).unwrap().fight(0).unwrap());
    row.assert_outcome("trade", 6 * 541).assert_column("fights_won", 5).assert_column("damage_taken", 1750);
    assert!(row.0["ttk_s"].is_null(), "the seventh fight had no kill");
}

#[test]
fn shield_delay_runs_on_through_a_rest() {
    // The blast breaks the shield at the end of each fight, and it returns 6 s later. The strike comes after 1 s.
    let stage = r#"
        player.shield = 10
        enemy.dummy = { affixes = ["volatile"], abilities = ["jab"] }
        ability.jab = { damage = 1, start_delay = 1, cooldown = 99, hit_chance = 1 }"#;
    for (rest, hull_left) in [(4.9, 999), (5.1, 1000)] {
        let level = format!("level.stages = [{{ scenario = 'stage.toml', repeat = 2, rest = {rest} }}]");
        Row(load_level(&level, &[stage]).unwrap().fight(0).unwrap()).assert_column("hull_left", hull_left);
    }
}

/// Three strikes a fight, each of which takes a quarter of the hull with a probability of 0.4.
const THREE_STRIKES: &str = r#"
enemy.dummy.abilities = ["jab"]
ability.jab = { damage = 250, start_delay = 1, cooldown = 3, hit_chance = 0.4 }"#;

fn assert_win_rate(scenario: &Scenario, expected: f64) {
    let rate = scenario.run(20_000).unwrap().metric("win_rate").unwrap().value.unwrap();
    assert!(
        (rate - expected).abs() < 4.0 * (expected * (1.0 - expected) / 20_000.0).sqrt(),
        "{rate} is not {expected}"
    );
}

#[test]
fn level_that_heals_in_full_is_won_with_the_product_of_its_win_rates() {
    // With 750 hull, only three hits kill.
    let level = "level.stages = [{ scenario = 'stage.toml', repeat = 4, heal = 1 }]\nplayer.hull = 750";
    assert_win_rate(&load_level(level, &[THREE_STRIKES]).unwrap(), (1.0 - 0.4f64.powi(3)).powi(4));
}

#[test]
fn level_with_carried_hull_follows_the_binomial() {
    // The player survives at most three hits among nine strikes.
    let expected = [1.0, 9.0, 36.0, 84.0]
        .iter()
        .zip(0..)
        .map(|(ways, hits)| ways * 0.4f64.powi(hits) * 0.6f64.powi(9 - hits))
        .sum();
    assert_win_rate(
        &load_level("level.stages = [{ scenario = 'stage.toml', repeat = 3 }]", &[THREE_STRIKES]).unwrap(),
        expected,
    );
}

#[test]
fn level_past_the_limit_on_time_is_refused() {
    let level = "level.stages = [{ scenario = 'stage.toml', repeat = 100 }]\nrun.time_limit = 10000";
    assert_error(load_level(level, &[]), &["level.stages", "past the limit"]);
}
