//! Defined affixes. In the base fight, shot k lands on tick 60k − 59 for 10, and the dummy has 100 HP.

use crate::support::{BOSS, ELITE, Row, assert_error, fight, merge_layers, scenario};
use affix_sim::study::run::{RunOptions, simulate_run};
use affix_sim::{Runner, Scenario};

/// A strike of 8 on ticks 120, 240, 360 and 480.
const STRIKES: &str = r#"
enemy.dummy.abilities = ["jab"]
ability.jab = { damage = 8, start_delay = 2, cooldown = 2, hit_chance = 1 }"#;

fn define(effects: &str) -> String {
    format!("define.affix.trial.effects = [{effects}]")
}

fn fight_with(effects: &str, layers: &[&str]) -> Row {
    fight(&["trial"], &[&[define(effects).as_str()], layers].concat())
}

fn load(layers: &[&str]) -> affix_sim::Result<Scenario> {
    Scenario::from_toml(&merge_layers(&[&[BOSS, "enemy.dummy.affixes = ['trial']"], layers].concat()))
}

#[test]
fn timer_fires_at_its_delay_and_then_each_period() {
    // Ticks 30, 210 and 390 precede the kill on tick 541.
    fight_with(r#"{ on = "timer", delay = 0.5, every = 3, action = "damage", amount = 7 }"#, &[])
        .assert_column("trial_triggers", 3)
        .assert_column("taken_trial", 21);
}

#[test]
fn hp_below_is_strict_and_makes_one_attempt() {
    // 70 HP is not below 0.7. The fourth hit leaves 60, the heal makes that 85, and nine more hits kill.
    let effect = r#"{ on = "hp_below", threshold = 0.7, action = "heal", amount = 25 }"#;
    fight_with(effect, &[]).assert_column("healed", 25).assert_outcome("win", 13 * 60 - 59);
    let stopped = r#"{ on = "hp_below", threshold = 0.7, action = "heal", amount = 25, when.after = 5 }"#;
    fight_with(stopped, &[]).assert_column("healed", 0).assert_column("trial_triggers", 0);
}

#[test]
fn cooldown_and_charges_limit_firings() {
    // Hits 1, 4, 7 and 10 are three seconds apart.
    fight_with(r#"{ on = "hit_taken", cooldown = 3, action = "damage", of_damage = 0.5 }"#, &[])
        .assert_column("taken_trial", 20);
    fight_with(r#"{ on = "hit_taken", cooldown = 3, charges = 3, action = "damage", amount = 1 }"#, &[])
        .assert_column("taken_trial", 3);
}

#[test]
fn chance_fires_its_fraction_of_attempts() {
    let effect = define(r#"{ on = "hit_taken", chance = 0.3, action = "damage", amount = 1 }"#);
    let mean = load(&[&effect]).unwrap().run(4000).unwrap().metric("trial_triggers.mean").unwrap().value.unwrap();
    // Ten attempts a fight give a standard error of sqrt(10 × 0.3 × 0.7 / 4000) = 0.023.
    assert!((mean - 3.0).abs() < 4.0 * 0.023, "{mean}");
}

#[test]
fn an_attempt_has_the_same_draw_whatever_stopped_the_earlier_ones() {
    // Attempts come once a second, and only the last, at 9 s, can deal damage: until then the player is far away.
    let script = "player.distance = 500\nplayer.script = [{ when = { after = 8.5 }, distance = 10 }]";
    for trigger in [r#"on = "timer", every = 1"#, r#"on = "hit_taken""#] {
        let list_damages = |condition: &str| {
            let effect =
                format!("{{ {trigger}, {condition} chance = 0.5, action = 'damage', amount = 1, radius = 50 }}");
            let scenario = load(&[&define(&effect), script]).unwrap();
            (0..40).map(|index| scenario.fight(index).unwrap()["damage_taken"].as_f64().unwrap()).collect::<Vec<_>>()
        };
        let expected = list_damages("");
        assert!(expected.contains(&0.0) && expected.contains(&1.0));
        assert_eq!(list_damages("when = { after = 4.5 },"), expected, "{trigger}");
    }
}

#[test]
fn rejects_a_ramp_that_is_scaled_above_1() {
    let interaction =
        "define.interaction.both = { affixes = ['trial', 'hardened'], scale.'hardened.max_reduction' = 3 }";
    let effect = define("{ on = 'spawn', action = 'heal', amount = 1 }");
    let scenario = load(&[&effect, interaction, "enemy.dummy.affixes = ['trial', 'hardened']"]);
    assert_error(scenario, &["is 1.5 after an interaction's `scale`"]);
}

#[test]
fn hit_dealt_heals_by_what_the_player_lost() {
    // Each strike costs 4 past the armor and heals 2. Four heals add one shot, before which comes a fifth strike.
    fight_with(r#"{ on = "hit_dealt", action = "heal", of_damage = 0.5 }"#, &[STRIKES, "player.armor = 0.5"])
        .assert_column("healed", 10)
        .assert_outcome("win", 601);
}

#[test]
fn barrier_absorbs_without_blocking_and_does_not_accumulate() {
    let effects =
        r#"{ on = "spawn", action = "barrier", of_max_hp = 0.35 }, { on = "spawn", action = "barrier", amount = 20 }"#;
    fight_with(effects, &[])
        .assert_column("absorbed", 35)
        .assert_column("hits_blocked", 0)
        .assert_outcome("win", 14 * 60 - 59);
}

#[test]
fn stacks_raise_a_multiplier_to_a_power_and_end_together() {
    // The strikes deal 8, 16, 32 and 32; with a duration shorter than their interval, 8 each.
    let effect = |duration| {
        format!(
            r#"{{ on = "hit_dealt", action = "modify", stat = "player_damage_taken", mult = 2, max_stacks = 2, duration = {duration} }}"#
        )
    };
    fight_with(&effect(2.5), &[STRIKES]).assert_column("damage_taken", 88);
    fight_with(&effect(2.0), &[STRIKES]).assert_column("damage_taken", 32);
}

#[test]
fn continuous_statuses_follow_their_condition() {
    // The sixth hit, on tick 301, leaves 40 HP. The aura then deals 0.1 on each of ticks 302 to 541.
    fight_with(r#"{ action = "aura", dps = 6, particles = 2, when.host_hp_below = 0.5 }"#, &[])
        .assert_column("taken_trial", 24)
        .assert_column("particles", 8);
    // Ticks 120 to 299 block the shots on ticks 121, 181 and 241.
    fight_with(r#"{ action = "immune", when = { after = 2, before = 5 } }"#, &[])
        .assert_column("hits_blocked", 3)
        .assert_column("immune_s", 3);
}

#[test]
fn rate_multipliers_change_the_waits_that_start_afterwards() {
    // The first strike stays on tick 120. The others follow each 40 ticks, up to tick 520.
    fight_with(r#"{ action = "modify", stat = "attack_rate", mult = 3 }"#, &[STRIKES])
        .assert_column("damage_taken", 88);
    // The first hit starts the status after its own cooldown has: ticks 1, 61, and then each 120.
    fight_with(r#"{ on = "hit_taken", action = "modify", stat = "player_fire_rate", mult = 0.5 }"#, &[])
        .assert_outcome("win", 61 + 8 * 120);
}

#[test]
fn ally_death_follows_each_other_enemy() {
    // Two adds take two shots and heal nothing; the dummy's own death is no ally's.
    let effects = r#"{ on = "spawn", action = "spawn", enemy = "orb_common", count = 2 }, { on = "ally_death", action = "damage", amount = 5 }"#;
    fight_with(effects, &[]).assert_column("taken_trial", 10).assert_outcome("win", 12 * 60 - 59);
}

#[test]
fn interaction_scales_overridden_parameters_and_rounds_counts_down() {
    let layer = r#"
        define.affix.trial = { params = { blast = 1 }, effects = [{ on = "death", action = "damage", amount = "$blast" }] }
        affix.trial.blast = 4
        define.interaction.pair = { affixes = ["trial", "summoner"], scale = { "trial.blast" = 2.5, summoner.minion_count = 1.9 } }"#;
    fight(&["trial", "summoner"], &[layer])
        .assert_column("taken_trial", 10)
        .assert_column("adds_killed", 3)
        .assert_column("pair", 1);
    fight(&["trial", "summoner"], &[layer, "rules.interactions_off = ['pair']"])
        .assert_column("taken_trial", 4)
        .assert_column("pair", 0);
}

#[test]
fn builtin_affixes_emit_their_particles() {
    // 5 a second over 541 ticks, and 24 at the death.
    fight(&["burning_aura", "volatile"], &[]).assert_column("particles", 5.0 * 541.0 / 60.0 + 24.0);
}

#[test]
fn unused_definition_changes_no_row_and_gets_a_warning() {
    let unused = scenario(&[ELITE, &define(r#"{ on = "hit_taken", action = "damage", amount = 1 }"#)]);
    assert!((0..50).all(|index| unused.fight(index).unwrap() == scenario(&[ELITE]).fight(index).unwrap()));
    assert!(unused.warnings()[0].message.contains("no body carries this affix"));
}

#[test]
fn effect_that_cannot_fire_gets_a_warning() {
    for (effect, reason) in [
        (r#"{ on = "timer", delay = 61, action = "heal", amount = 1 }"#, "its timer takes 61 s"),
        (r#"{ on = "hit_dealt", action = "heal", amount = 1 }"#, "has an ability"),
        (r#"{ on = "hit_taken", min_damage = 11, action = "heal", amount = 1 }"#, "min_damage"),
        (r#"{ action = "immune", when.phase = 2 }"#, "no phase 2"),
    ] {
        let warnings = load(&[&define(effect)]).unwrap().warnings().to_vec();
        assert!(warnings.len() == 1 && warnings[0].message.contains(reason), "{effect}: {warnings:?}");
    }
}

#[test]
fn invalid_effects_are_refused_with_their_key() {
    for (effect, fragments) in [
        (r#"{ on = "hit_takn", action = "heal", amount = 1 }"#, ["effects.0.on", "did you mean `hit_taken`"]),
        (r#"{ on = "spawn", action = "barier", amount = 1 }"#, ["effects.0.action", "did you mean `barrier`"]),
        (r#"{ action = "modify", stat = "damage", mult = 1 }"#, ["effects.0.stat", "unknown stat"]),
        (r#"{ action = "aura", dps = 1, radus = 1 }"#, ["effects.0.radus", "did you mean `radius`"]),
        (r#"{ action = "aura", dps = "$power" }"#, ["effects.0.dps", "unknown parameter `power`"]),
        (r#"{ action = "aura", dps = 1, duration = 1 }"#, ["effects.0.duration", "does not take"]),
        (r#"{ action = "aura" }"#, ["effects.0.dps", "is missing"]),
        (r#"{ action = "heal", amount = 1 }"#, ["effects.0.action", "needs a trigger"]),
        (r#"{ on = "timer", action = "heal", amount = 1 }"#, ["effects.0.on", "`delay`, `every` or both"]),
        (r#"{ on = "timer", delay = 1, action = "heal" }"#, ["effects.0.action", "needs an amount"]),
        (r#"{ on = "timer", delay = 1, action = "heal", of_damage = 1 }"#, ["effects.0.of_damage", "needs a hit"]),
        (r#"{ on = "death", action = "immune" }"#, ["effects.0.action", "dead host"]),
        (r#"{ on = "spawn", action = "damage", amount = 1 }"#, ["effects.0.action", "cannot run on `spawn`"]),
        (r#"{ on = "spawn", action = "immune", when.phase = 1 }"#, ["effects.0.when", "cannot be tested"]),
        (r#"{ action = "immune", when.host_immune = false }"#, ["when.host_immune", "cannot be a condition"]),
        (r#"{ action = "modify", stat = "attack_rate", mult = 0 }"#, ["effects.0.mult", "above 0"]),
        (r#"{ on = "hit_taken", action = "immune", max_stacks = 101 }"#, ["max_stacks", "1 to 100"]),
        (r#"{ on = "spawn", action = "spawn", enemy = "caimen" }"#, ["effects.0.enemy", "did you mean `caiman`"]),
        (
            r#"{ name = "loop", on = "effect", effect = "loop", action = "emit" }"#,
            ["effects.0.effect", "other than `effect`"],
        ),
        (
            r#"{ on = "hit_taken", action = "modify", stat = "damage_taken", mult = 2, max_stacks = 100 }"#,
            ["weapon.gun.damage", "stacks"],
        ),
    ] {
        assert_error(load(&[&define(effect)]), &fragments);
    }
}

#[test]
fn conflicting_ids_are_refused() {
    for (id, conflict) in
        [("volatile", "built-in affix"), ("hits", "a column"), ("jab", "an ability"), ("abilities", "taken_abilities")]
    {
        assert_error(load(&[STRIKES, &define(""), &format!("define.affix.{id}.effects = []")]), &[conflict]);
    }
}

/// Both weapons fire on every tick, the heavy one first. The barrier of 210 absorbs 6 ticks of both and then 24 of 30.
#[test]
fn a_barrier_absorbs_the_hits_of_several_weapons_in_their_order() {
    let layer = r#"
        player.weapons = ["gun", "pistol"]
        weapon = { gun = { damage = 30, rate = 60 }, pistol = { damage = 1, rate = 60 } }
        enemy.dummy = { hp = 1e5, affixes = ["warded"] }
        define.affix.warded.effects = [{ on = "spawn", action = "barrier", amount = 210 }]"#;
    let options = RunOptions { fight_count: Some(1), ..RunOptions::default() };
    let run = simulate_run(&Runner::default(), &scenario(&[BOSS, layer]), &options).unwrap();
    let absorbed: Vec<_> = run.weapons.iter().map(|weapon| weapon.damage["lost_to_reduction"].value).collect();
    assert_eq!(absorbed, [Some(204.0), Some(6.0)]);
}

/// The first hit spawns a guard before it reaches `gated`, which then blocks it and the 59 after it.
#[test]
fn a_guard_that_a_hit_spawns_blocks_that_hit_in_a_later_filter() {
    let layer = r#"
        player.targets = ["body"]
        enemy.caiman.gate_group = "guards"
        affix.gated.gate_group = "guards"
        define.affix.alarm = { priority = 99, effects = [{ on = "hit_taken", action = "spawn", enemy = "caiman", charges = 1 }] }"#;
    fight(&["alarm", "gated"], &[layer]).assert_column("hits_blocked", 60).assert_column("bar_left", 1);
}

/// Each tick heals 6 of the 10 HP that the last tick's hit removed, until a barrier of 1,000 takes 100 hits from tick
/// 60 on. All 590 HP of the 59 hits before it are healed, and no more.
#[test]
fn healing_stops_at_max_hp_while_a_barrier_absorbs_steady_fire() {
    let layer = r#"
        run.time_limit = 2.65
        weapon.gun.rate = 60
        enemy.dummy.hp = 36000
        affix.regenerating.rate = 0.01
        define.affix.warded.effects = [{ on = "timer", delay = 1, action = "barrier", amount = 1000 }]"#;
    fight(&["regenerating", "warded"], &[layer]).assert_column("absorbed", 1000).assert_column("healed", 590);
}
