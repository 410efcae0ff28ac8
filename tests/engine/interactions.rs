//! Each interaction switched on and off, and the three open rules.

use crate::support::{Row, fight};

/// One shot leaves 100 of 1,000 HP. From tick 2 to tick 600 it heals 0.25 a tick, before any boost.
const DAMAGED_HOST: &str = "
    run.time_limit = 10
    enemy.dummy.hp = 1000
    weapon.gun = { damage = 900, rate = 0.001 }
    affix.hardened = { ramp = 1, max_reduction = 0 }";
const TARGET_BODY: &str = r#"player.targets = ["body"]"#;

/// The fight with the interaction on and off. It must count `count` when on, and 0 when off.
fn simulate_on_and_off(id: &str, count: f64, layers: &[&str]) -> (Row, Row) {
    let affixes: Vec<_> = id.split("_x_").collect();
    let off = format!("rules.interactions_off = [{id:?}]");
    let (on, off) = (fight(&affixes, layers), fight(&affixes, &[layers, &[&off]].concat()));
    let column = if on.0.contains_key(id) { id.to_owned() } else { format!("{id}_s") };
    on.assert_column(&column, count);
    off.assert_column(&column, 0);
    (on, off)
}

#[test]
fn a_volatile_death_also_bursts() {
    let (on, off) = simulate_on_and_off("volatile_x_reflective_burst", 1.0, &[]);
    on.assert_column("taken_reflective_burst", 10).assert_column("taken_volatile", 25).assert_column("bursts", 0);
    off.assert_column("damage_taken", 25);
}

#[test]
fn gravity_widens_bursts_by_half() {
    let (on, off) = simulate_on_and_off(
        "gravity_well_x_reflective_burst",
        5.0,
        &["weapon.gun.damage = 20", "player.distance = 270"],
    );
    on.assert_column("damage_taken", 50);
    off.assert_column("damage_taken", 0).assert_column("bursts", 5);
}

#[test]
fn healing_doubles_while_phased() {
    let (on, off) = simulate_on_and_off("regenerating_x_phasing", 1.2, &[DAMAGED_HOST]);
    on.assert_column("healed", 0.25 * (599.0 + 72.0));
    off.assert_column("healed", 0.25 * 599.0);
}

/// Regenerating runs before hardened, so it first sees a clock above 60 on tick 62.
#[test]
fn healing_doubles_once_hardening_has_peaked() {
    let (on, off) = simulate_on_and_off("regenerating_x_hardened", 539.0 / 60.0, &[DAMAGED_HOST]);
    on.assert_column("healed", 0.25 * (599.0 + 539.0));
    off.assert_column("healed", 0.25 * 599.0);
}

#[test]
fn three_interactions_only_count() {
    for (id, count) in [("phasing_x_hardened", 1.2), ("gravity_well_x_phasing", 1.2), ("summoner_x_volatile", 1.0)] {
        let (on, off) = simulate_on_and_off(id, count, &[]);
        assert_eq!([&on.0["duration_s"], &on.0["damage_taken"]], [&off.0["duration_s"], &off.0["damage_taken"]]);
    }
}

/// The minions stand 36 px away instead of 60.
#[test]
fn gravity_pulls_minions_into_splash() {
    let splash = "weapon.gun.splash = { radius = 36, share = 1, falloff = 0 }";
    let (on, off) = simulate_on_and_off("summoner_x_gravity_well", 1.0, &[TARGET_BODY, splash]);
    on.assert_column("adds_killed", 2);
    off.assert_column("adds_killed", 0);
}

#[test]
fn the_summon_heals_a_quarter() {
    let (on, off) = simulate_on_and_off("summoner_x_regenerating", 1.0, &["affix.regenerating.rate = 0"]);
    on.assert_column("healed", 25);
    off.assert_column("healed", 0);
}

/// The summon on tick 302 opens a window that blocks the shot on tick 361.
#[test]
fn the_summon_opens_a_phasing_window() {
    let (on, off) = simulate_on_and_off("summoner_x_phasing", 1.0, &[TARGET_BODY, "run.time_limit = 6.5"]);
    on.assert_column("hits_blocked", 1).assert_column_ticks("immune_s", 72);
    off.assert_column("hits_blocked", 0);
}

#[test]
fn the_summon_halves_the_bursts_threshold() {
    let (on, off) = simulate_on_and_off("summoner_x_reflective_burst", 1.0, &[TARGET_BODY]);
    on.assert_column("bursts", 4);
    off.assert_column("bursts", 0);
}

#[test]
fn the_two_doublings_stack_by_default() {
    let all = ["regenerating", "phasing", "hardened"];
    fight(&all, &[DAMAGED_HOST]).assert_column("healed", 0.25 * (599.0 + 539.0 + 2.0 * 72.0));
    fight(&all, &[DAMAGED_HOST, "rules.regen_doublings_stack = false"])
        .assert_column("healed", 0.25 * (599.0 + 539.0))
        .assert_column("regenerating_x_phasing_s", 1.2);
}

#[test]
fn the_prelock_lasts_only_if_enabled() {
    let after_the_window = "player.engage = 9\nweapon.gun.rate = 0.001";
    fight(&["phasing", "hardened"], &[after_the_window]).assert_column("bar_left", 0.915);
    fight(&["phasing", "hardened"], &[after_the_window, "rules.hardened_prelock_lasts = true"])
        .assert_column("bar_left", 0.95);
}

#[test]
fn gravity_widens_the_death_burst_only_if_enabled() {
    let (all, far) = (["volatile", "reflective_burst", "gravity_well"], "player.distance = 270");
    fight(&all, &[far]).assert_column("damage_taken", 0);
    fight(&all, &[far, "rules.gravity_widens_death_burst = true"])
        .assert_column("damage_taken", 10)
        .assert_column("gravity_well_x_reflective_burst", 0);
}
