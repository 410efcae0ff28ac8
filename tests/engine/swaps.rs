//! `respawn_as`: what carries over, and each way in which it can fail.

use crate::support::{BOSS, Row, fight, merge_layers, scenario};
use affix_sim::{Error, Event, Observer, Scenario};

const CHAIN: &str = r#"
    enemy = { dummy.affixes = ["respawn_as"], second.hp = 1, third.hp = 1 }
    affix.respawn_as = { thresholds = [0.75, 0.35], next_types = ["second", "third"], next_affixes = [["respawn_as"]] }"#;

fn simulate_chain(layers: &[&str]) -> Row {
    fight(&[], &[&[CHAIN], layers].concat())
}

/// The third and the seventh shot cross the thresholds, and each swap comes a tick later.
#[test]
fn hp_carries_over_and_a_swap_is_no_kill() {
    let row = simulate_chain(&[]);
    row.assert_outcome("win", 541).assert_column("phase", 3).assert_column("bodies_killed", 1);
    row.assert_column_ticks("phase1_s", 121).assert_column_ticks("phase2_s", 240).assert_column_ticks("phase3_s", 180);
}

#[test]
fn thresholds_crossed_in_one_tick_all_swap() {
    let no_carry = "affix.respawn_as.next_affixes = []";
    simulate_chain(&["weapon.gun.damage = 70", no_carry])
        .assert_outcome("win", 61)
        .assert_column("phase", 3)
        .assert_column_ticks("phase2_s", 0);
}

#[test]
fn a_chain_stops_at_a_body_that_does_not_carry_it() {
    simulate_chain(&["affix.respawn_as.next_affixes = []"]).assert_column("phase", 2);
}

#[test]
fn a_body_that_dies_first_swaps_no_further() {
    simulate_chain(&["weapon.gun.damage = 100"]).assert_outcome("win", 1).assert_column("phase", 1);
}

/// Seven shots leave 30 HP, and the armored body takes six more.
#[test]
fn the_replacement_has_its_own_affixes_and_abilities() {
    let last = r#"
        affix.respawn_as = { next_affixes = [["respawn_as"], ["armored"]], next_abilities = [[], ["jab"]] }
        ability.jab = { damage = 3, cooldown = 1, start_delay = 1, hit_chance = 1 }
        boss.damage_mult = 2"#;
    // From the swap on tick 362, it strikes on ticks 422 to 662.
    simulate_chain(&[last]).assert_outcome("win", 721).assert_column("taken_abilities", 5 * 6);
}

#[test]
fn a_swap_emits_a_phase_event_and_no_death_event() {
    #[derive(Default)]
    struct EventRecorder(Vec<(u32, &'static str)>);
    impl Observer for EventRecorder {
        fn event(&mut self, tick: u32, event: &Event) {
            match event {
                Event::PhaseChanged { .. } => self.0.push((tick, "phase")),
                Event::BodyKilled { .. } => self.0.push((tick, "body")),
                Event::BossKilled => self.0.push((tick, "boss")),
                _ => {}
            }
        }
    }
    let mut recorder = EventRecorder::default();
    scenario(&[BOSS, CHAIN]).watch(0, &mut recorder).unwrap();
    assert_eq!(recorder.0, [(122, "phase"), (362, "phase"), (541, "body"), (541, "boss")]);
}

#[test]
fn a_swap_at_the_enemy_cap_is_an_error_with_the_fight_index() {
    let error = scenario(&[BOSS, CHAIN, "rules.enemy_cap = 1"]).run(5).unwrap_err();
    std::assert_matches!(error, Error::NoRoomToSwap { fight: 0, enemy_cap: 1, .. });
}

#[test]
fn an_invalid_chain_is_rejected_at_load() {
    for (parameter, key) in [
        ("thresholds = [0.3, 0.7]", "thresholds"),
        ("thresholds = [0.5, 0.5]", "thresholds"),
        ("thresholds = [1, 0.5]", "thresholds"),
        ("thresholds = [0.5, 0]", "thresholds"),
        ("thresholds = [0.5]", "respawn_as"),
        (r#"next_types = ["second", "thrid"]"#, "next_types"),
        (r#"next_affixes = [["armoured"]]"#, "next_affixes"),
        (r#"next_affixes = [["armored", "armored"]]"#, "next_affixes"),
        ("next_affixes = [[], [], []]", "next_affixes"),
        (r#"next_abilities = [["nothing"]]"#, "next_abilities"),
        ("next_abilities = [[], [], []]", "next_abilities"),
    ] {
        let error =
            Scenario::from_toml(&merge_layers(&[BOSS, CHAIN, &format!("affix.respawn_as.{parameter}")])).unwrap_err();
        assert!(error.to_string().contains(key), "{parameter}: {error}");
    }
}
