//! Regeneration, the timing of shots and strikes, targeting and script conditions, with values derived from the rules.
//!
//! In the base fight the shots land on ticks 1, 61, ..., 541.

use crate::support::{BOSS, fight, number, scenario};
use affix_sim::{Event, FightRow, Observer};

/// Strikes for 30 on ticks 60, 120, ..., 540.
const JAB: &str = r#"
    enemy.dummy.abilities = ["jab"]
    ability.jab = { damage = 30, cooldown = 1, start_delay = 1, hit_chance = 1 }"#;

/// The third and the seventh shot cross the thresholds, and each swap follows one tick later.
const THREE_PHASES: &str = r#"
    enemy = { dummy.affixes = ["respawn_as"], second.hp = 1 }
    affix.respawn_as = { thresholds = [0.75, 0.35], next_types = ["second", "second"], next_affixes = [["respawn_as"]] }"#;

/// The ticks of the events that satisfy `predicate`, in the fight with this index.
fn list_event_ticks(layers: &[&str], fight_index: u64, predicate: fn(&Event) -> bool) -> Vec<u32> {
    struct TickRecorder(Vec<u32>, fn(&Event) -> bool);
    impl Observer for TickRecorder {
        fn event(&mut self, tick: u32, event: &Event) {
            self.0.extend(self.1(event).then_some(tick));
        }
    }
    let mut recorder = TickRecorder(vec![], predicate);
    scenario(&[&[BOSS], layers].concat()).watch(fight_index, &mut recorder).unwrap();
    recorder.0
}

/// Asserts the ticks on which the jab strikes, and that the row has their damage.
#[track_caller]
fn assert_strike_ticks(layer: &str, expected: &[u32]) {
    assert_eq!(list_event_ticks(&[JAB, layer], 0, |event| matches!(event, Event::PlayerHurt { .. })), expected);
    fight(&[], &[JAB, layer]).assert_column("damage_taken", 30 * expected.len() as u32);
}

/// Asserts that the proportion of fights that satisfy `predicate` is within four standard errors of `expected`.
#[track_caller]
fn assert_probability(layers: &[&str], expected: f64, predicate: impl Fn(&FightRow) -> bool) {
    const FIGHT_COUNT: u32 = 2000;
    let scenario = scenario(&[&[BOSS], layers].concat());
    let count = (0..FIGHT_COUNT).filter(|index| predicate(&scenario.fight((*index).into()).unwrap())).count();
    let actual = count as f64 / f64::from(FIGHT_COUNT);
    let tolerance = 4.0 * (expected * (1.0 - expected) / f64::from(FIGHT_COUNT)).sqrt();
    assert!((actual - expected).abs() <= tolerance, "the proportion is {actual}, expected {expected}");
}

fn hold_fire_when(conditions: &str) -> String {
    format!("player.script = [{{ when = {{ {conditions} }}, fire = false }}]")
}

/// The hull is below its maximum on the 482 ticks from 60 to 541, and gains 0.1 on each.
#[test]
fn hull_regenerates_on_every_tick_after_the_strikes() {
    fight(&[], &[JAB, "player.hull_regen = 6"]).assert_column("hull_left", 1000.0 - 9.0 * 30.0 + 48.2);
}

/// At 1 HP a tick the hull is full before each strike, and gains 2 after the last.
#[test]
fn hull_regeneration_stops_at_the_maximum_and_at_death() {
    fight(&[], &[JAB, "player.hull_regen = 60"]).assert_column("hull_left", 972).assert_column("damage_taken", 270);
    fight(&[], &[JAB, "player = { hull = 30, hull_regen = 6000 }"]).assert_outcome("death", 60);
}

/// The jab leaves 70 of the shield on tick 60. The slam on tick 480 takes all of it, which measures it.
#[test]
fn shield_regenerates_after_its_delay_up_to_its_maximum() {
    let strikes = r#"
        player.shield = 100
        enemy.dummy.abilities = ["jab", "slam"]
        ability.jab.cooldown = 60
        ability.slam = { damage = 500, cooldown = 60, start_delay = 8, hit_chance = 1 }"#;
    let assert_regained = |layer, expected: f64| {
        fight(&[], &[JAB, strikes, layer])
            .assert_column("damage_taken", 100.0 + expected)
            .assert_column("hull_left", 1000);
    };
    assert_regained("", 0.05 * f64::from(479 - 300));
    assert_regained("player.shield_delay = 2", 0.05 * f64::from(479 - 180));
    assert_regained("player.shield_delay = 7", 0.0);
    assert_regained("player.shield_regen = 600", 30.0);
}

/// A cooldown is uniform from 30 to 90 ticks and rounded up, so it is uniform on the integers from 31 to 90.
#[test]
fn jitter_draws_each_cooldown_uniformly() {
    let layers = ["weapon.gun.jitter = 0.5", "run.time_limit = 2000", "enemy.dummy.hp = 18010"];
    let ticks = list_event_ticks(&layers, 0, |event| matches!(event, Event::Hit { .. }));
    let cooldowns: Vec<_> = ticks.array_windows().map(|[earlier, later]| later - earlier).collect();
    assert_eq!((ticks[0], cooldowns.len()), (1, 1800));
    assert_eq!((cooldowns.iter().min(), cooldowns.iter().max()), (Some(&31), Some(&90)));
    let two_shots = ["weapon.gun = { jitter = 0.5, damage = 50 }"];
    assert_probability(&two_shots, 0.25, |row| (number(&row["duration_s"]) * 60.0).round() <= 1.0 + 45.0);
}

#[test]
fn a_shot_loses_its_remaining_projectiles_when_the_target_dies() {
    let volley = "weapon.gun.projectiles = 3";
    fight(&[], &[volley]).assert_outcome("win", 181).assert_column("hits", 10);
    fight(&[], &[volley, r#"wave.add.enemy = "caiman""#]).assert_outcome("win", 241).assert_column("hits", 11);
}

#[test]
fn each_projectile_draws_its_own_accuracy_and_damage() {
    let one_shot = "run.time_limit = 0.5";
    let four_tosses = "weapon.gun = { projectiles = 4, accuracy = 0.5 }";
    assert_probability(&[one_shot, four_tosses], 6.0 / 16.0, |row| number(&row["hits"]) == 2.0);
    // Two draws from 0 to 10 sum to 15 or more with probability 1/8. One shared draw would give 1/4.
    let two_draws = "enemy.dummy.hp = 15\nweapon.gun = { projectiles = 2, damage = { min = 0, max = 10 } }";
    assert_probability(&[one_shot, two_draws], 1.0 / 8.0, |row| row["outcome"] == "win");
}

#[test]
fn each_projectile_of_an_ability_is_a_separate_hit() {
    let (volley, one_strike) = ("ability.jab.projectiles = 3", "run.time_limit = 1");
    fight(&[], &[JAB, volley]).assert_column("damage_taken", 9 * 3 * 30);
    // The second projectile breaks the shield, and the third falls within the grace.
    fight(&[], &[JAB, volley, one_strike, "player.shield = 40"])
        .assert_column("damage_taken", 40)
        .assert_column("hull_left", 1000);
    let layers = [JAB, volley, one_strike, "ability.jab.hit_chance = 0.5"];
    assert_probability(&layers, 3.0 / 8.0, |row| number(&row["damage_taken"]) == 30.0);
}

#[test]
fn the_cooldown_starts_at_the_last_strike_of_an_activation() {
    let three_strikes = "run.time_limit = 4\nability.jab.strikes = 3";
    assert_strike_ticks(&format!("{three_strikes}\nability.jab.interval = 0.25"), &[60, 75, 90, 150, 165, 180, 240]);
    assert_strike_ticks(three_strikes, &[60, 61, 62, 122, 123, 124, 184, 185, 186]);
}

#[test]
fn a_telegraph_precedes_each_activation_but_not_each_strike() {
    assert_strike_ticks("ability.jab.telegraph = 0.5", &[90, 180, 270, 360, 450, 540]);
    let two_strikes = "run.time_limit = 5\nability.jab = { telegraph = 0.5, strikes = 2, interval = 0.25 }";
    assert_strike_ticks(two_strikes, &[90, 105, 195, 210, 300]);
    // The telegraph, the delay and the cooldown are each rounded up: 1, 1 and 61 ticks.
    let fractions = "run.time_limit = 3\nability.jab = { telegraph = 0.005, start_delay = 0.005, cooldown = 1.005 }";
    assert_strike_ticks(fractions, &[2, 64, 126]);
}

#[test]
fn reposition_counts_from_the_last_draw_of_the_distance() {
    let list_draws = |layer| {
        let layers = ["player.distance = { min = 50, max = 150 }", layer];
        list_event_ticks(&layers, 0, |event| matches!(event, Event::Moved { .. }))
    };
    assert_eq!(list_draws(""), [0]);
    assert_eq!(list_draws("player.reposition = 2"), [0, 120, 240, 360, 480]);
    assert_eq!(list_draws("player = { reposition = 2, script = [{ when.after = 3 }] }"), [0, 120, 180, 300, 420, 540]);
}

/// Each of two strikes is in range with probability 1/2. They differ only if the distance is drawn between them.
#[test]
fn reposition_draws_an_independent_distance() {
    let two_strikes = "run.time_limit = 2\nability.jab.range = 100\nplayer.distance = { min = 50, max = 150 }";
    let has_one_hit = |row: &FightRow| number(&row["damage_taken"]) == 30.0;
    assert_probability(&[JAB, two_strikes, "player.reposition = 1"], 0.5, has_one_hit);
    assert_probability(&[JAB, two_strikes], 0.0, has_one_hit);
}

/// With 90 ticks of immunity the weapon waits, and fires on ticks 90, 150, 210, ...
#[test]
fn spawn_immunity_delays_hits_on_bodies_adds_and_replacements() {
    let immunity = "rules.spawn_immunity = 1.5";
    fight(&[], &[immunity]).assert_outcome("win", 630).assert_column("hits_blocked", 0);

    let list_add_deaths = |delay| {
        let wave = format!(r#"wave.add = {{ enemy = "caiman", delay = {delay} }}"#);
        list_event_ticks(&[immunity, &wave], 0, |event| matches!(event, Event::AddKilled { .. }))
    };
    assert_eq!((list_add_deaths(2.0), list_add_deaths(2.01)), (vec![210], vec![270]));

    // The swaps on ticks 211 and 482 postpone the next shots to ticks 301 and 572.
    fight(&[], &[THREE_PHASES, immunity]).assert_outcome("win", 692);
}

#[test]
fn an_untargetable_body_takes_no_shot_and_no_splash_but_attacks() {
    let turret = |shares_health| {
        format!(
            r#"boss.bodies = [{{ enemy = "caiman", untargetable = true, shares_health = {shares_health} }}, "dummy"]
            enemy = {{ dummy.abilities = [], caiman.abilities = ["jab"] }}
            weapon.gun.splash.radius = 100
            run.time_limit = 10"#
        )
    };
    fight(&[], &[JAB, &turret(false)])
        .assert_outcome("win", 541)
        .assert_column("hits", 10)
        .assert_column("bodies_killed", 1)
        .assert_column("damage_taken", 270);
    fight(&[], &[JAB, &turret(true)]).assert_outcome("timeout", 600).assert_column("bar_left", 10.0 / 110.0);
}

#[test]
fn only_bodies_that_share_health_count_for_the_bar() {
    fight(&[], &[r#"boss.bodies = ["dummy", "caiman"]"#]).assert_outcome("win", 601).assert_column("bodies_killed", 2);
    let off_bar_last = r#"boss.bodies = ["dummy", { enemy = "caiman", shares_health = false }]"#;
    fight(&[], &[off_bar_last]).assert_outcome("win", 541).assert_column("bodies_killed", 1);

    // The first of three shots goes to the body that is listed first.
    let off_bar_first = r#"boss.bodies = [{ enemy = "caiman", shares_health = false }, "dummy"]"#;
    fight(&[], &[off_bar_first, "run.time_limit = 2.5"]).assert_column("bar_left", 0.8);
    // The cap is 5% of the dummy's 100 HP, and does not apply to the other body.
    fight(&[], &[off_bar_first, "boss.hit_cap = { flat = 0, bar_share = 0.05 }"]).assert_column("hits", 1 + 20);
}

/// Each of four enemies dies from one shot, so the body is equally likely to be the first, second, third or last.
#[test]
fn any_targets_a_uniformly_random_hittable_enemy() {
    let crowd = r#"
        player.targets = ["any"]
        enemy.dummy.hp = 10
        boss.bodies = ["dummy", { enemy = "orb_common", untargetable = true, shares_health = false }]
        wave.adds = { enemy = "caiman", count = 3 }"#;
    for add_count in [0.0, 1.0, 2.0, 3.0] {
        assert_probability(&[crowd], 0.25, |row| {
            number(&row["adds_killed"]) == add_count && number(&row["hits"]) == add_count + 1.0
        });
    }
}

#[test]
fn host_has_needs_every_listed_affix_on_the_first_living_body() {
    let (one, both) = (r#"host_has = "volatile""#, r#"host_has = ["volatile", "gravity_well"]"#);
    fight(&["volatile"], &[&hold_fire_when(one)]).assert_column("hits", 0);
    fight(&["gravity_well"], &[&hold_fire_when(one)]).assert_column("hits", 10);
    fight(&["volatile"], &[&hold_fire_when(both)]).assert_column("hits", 10);
    fight(&["volatile", "gravity_well"], &[&hold_fire_when(both)]).assert_column("hits", 0);
    fight(&["volatile"], &[&hold_fire_when(one), r#"boss.bodies = ["caiman", "dummy"]"#]).assert_column("hits", 1);
}

#[test]
fn phase_matches_exactly_one_phase() {
    for (phase, hit_count) in [(1, 0), (2, 3), (3, 7)] {
        fight(&[], &[THREE_PHASES, &hold_fire_when(&format!("phase = {phase}"))]).assert_column("hits", hit_count);
    }
    // An add strikes on ticks 61, 121, ..., 541. Four of those nine fall between the swaps on ticks 122 and 362.
    let retreat_in_phase_2 = r#"
        player = { targets = ["body"], script = [{ when.phase = 2, distance = 300 }] }
        enemy = { dummy.abilities = [], caiman.abilities = ["jab"] }
        ability.jab.range = 200
        wave.add.enemy = "caiman""#;
    fight(&[], &[JAB, THREE_PHASES, retreat_in_phase_2]).assert_column("damage_taken", 5 * 30);
}

/// The third shot is due on tick 121. 2.01 s is 121 ticks, and 2.02 s is 122.
#[test]
fn after_includes_its_tick_and_before_excludes_it() {
    fight(&[], &[&hold_fire_when("after = 2.01")]).assert_column("hits", 2);
    fight(&[], &[&hold_fire_when("after = 2.02")]).assert_column("hits", 3);
    fight(&[], &[&hold_fire_when("before = 2")]).assert_outcome("win", 120 + 540);
    fight(&[], &[&hold_fire_when("after = 2, before = 5")]).assert_outcome("win", 300 + 7 * 60);
}

/// The first strike leaves exactly 70% of the hull, one tick before the second shot.
#[test]
fn hull_below_is_strict() {
    fight(&[], &[JAB, "player.hull = 100", &hold_fire_when("hull_below = 0.7")]).assert_column("hits", 2);
    fight(&[], &[JAB, "player.hull = 100", &hold_fire_when("hull_below = 0.71")]).assert_column("hits", 1);
}

#[test]
fn the_first_matching_rule_applies() {
    fight(&[], &["player.script = [{ when.before = 3 }, { fire = false }]"]).assert_column("hits", 3);
}

/// Without splash, only an enemy's index in spawn order matters, and waves spawn in the order of their names.
#[test]
fn a_large_wave_strikes_as_the_same_enemies_do_in_waves_of_one() {
    let rules = r#"
        player = { hull = 1e6, shield = 50, targets = ["any"] }
        weapon.gun.rate = 5
        enemy.dummy.hp = 1e6
        enemy.caiman.abilities = ["jab", "slam"]
        ability.jab = { damage = 1, cooldown = 1, hit_chance = 0.3, strikes = 2, projectiles = 2 }
        ability.slam = { damage = 30, cooldown = 1, hit_chance = 0.02 }"#;
    let single_waves: String = (100..230).map(|name| format!("wave.w{name}.enemy = \"caiman\"\n")).collect();
    let together = fight(&[], &[rules, r#"wave.all = { enemy = "caiman", count = 130 }"#]);
    together.assert_column("adds_killed", 130);
    assert_eq!(together.0, fight(&[], &[rules, &single_waves]).0);
}
