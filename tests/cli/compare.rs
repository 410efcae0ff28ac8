//! `compare`: which side each flag applies to, the headline, and metrics that only one side has.

use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, TestDirectory, number};
use serde_json::json;

#[test]
fn a_scenario_differs_from_itself_by_exactly_0() {
    let directory = TestDirectory::with(&[ELITE, STOCHASTIC_LAYER]);
    let summary = directory.run("compare s.toml s.toml --fights 500 --json").json();
    let metrics = summary["metrics"].as_object().unwrap().values();
    let defined: Vec<_> = metrics.filter(|metric| !metric["before"].is_null()).collect();
    assert!(defined.len() > 30);
    assert!(defined.iter().all(|metric| ["diff", "lo", "hi"].iter().all(|field| metric[field] == 0.0)));
}

#[test]
fn pairing_narrows_the_interval_of_a_small_change() {
    let directory = TestDirectory::with(&[BOSS, "player.power = { min = 0.3, max = 2 }"]);
    let paired = directory.run("compare s.toml --set enemy.dummy.hp=102 --fights 20k --json").json();
    let single = directory.run("run s.toml --fights 20k --no-rows --json").json();
    let measure_width = |estimate: &serde_json::Value| number(&estimate["hi"]) - number(&estimate["lo"]);
    assert!(4.0 * measure_width(&paired["metrics"]["ttk.mean"]) < 2f64.sqrt() * measure_width(&single["ttk"]["mean"]));
}

#[test]
fn the_headline_names_the_change_and_the_verdict_names_its_correction() {
    TestDirectory::with(&[BOSS])
        .run("compare s.toml --set enemy.dummy.hp=200 --fights 50 --metric hull_left.mean")
        .assert_stdout_contains("With enemy.dummy.hp at 200 instead of 100, the median time to kill goes from 9.0 s")
        .assert_stdout_contains("Mean hull remaining")
        .assert_stdout_contains("Holm");
}

#[test]
fn a_variant_is_the_change_when_only_the_seed_is_set() {
    let directory = TestDirectory::with(&[BOSS, "variant.late.enemy.dummy.hp = 200"]);
    let summary = directory.run("compare s.toml --variant late --set run.seed=5 --fights 50 --json").json();
    assert_eq!(summary["inputs"], json!([{ "key": "enemy.dummy.hp", "before": 100.0, "after": 200.0 }]));
    assert_eq!(summary["seed"], 5);
}

#[test]
fn large_seeds_are_exact_in_the_summary() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
    directory.write("other.toml", directory.read("s.toml"));
    for seed in [(1 << 53) + 1, 1 << 63, u64::MAX] {
        let summary = directory.run(&format!("compare s.toml other.toml --seed {seed} --fights 20 --json")).json();
        assert_eq!(summary["seed"], seed.to_string());
    }
}

#[test]
fn both_sides_use_the_first_seed() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, "run.seed = 7"]);
    directory.write("other.toml", directory.read("s.toml").replace("seed = 7", "seed = 8"));
    let power = &directory.run("compare s.toml other.toml --fights 20 --json").json()["metrics"]["power.mean"];
    assert_eq!(power["before"], power["after"]);
}

/// At 60 ticks a second, both 1/7 s and 1/7.4 s round up to 9 ticks.
#[test]
fn a_change_that_is_lost_to_rounding_is_explained() {
    TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, "weapon.gun.rate = 7"])
        .run("compare s.toml --set weapon.gun.rate=7.4 --fights 100")
        .assert_stdout_contains("Nothing changes")
        .assert_stdout_contains("rounds to the same 9 ticks");
}

#[test]
fn metrics_are_matched_by_name_when_only_one_side_has_a_phase() {
    let swap = r#"enemy.dummy.affixes = ["respawn_as"]
        enemy.dummy.affix.respawn_as = { thresholds = [0.5], next_types = ["caiman"] }"#;
    let directory = TestDirectory::with(&[BOSS]);
    directory.write("swap.toml", TestDirectory::with(&[BOSS, swap]).read("s.toml"));
    for (files, sign) in [("s.toml swap.toml", 1.0), ("swap.toml s.toml", -1.0)] {
        let metrics = &directory.run(&format!("compare {files} --fights 20 --json")).json()["metrics"];
        assert_eq!(metrics["phase2_s.mean"]["diff"], sign * 5.0, "phase 2 spans ticks 242 to 541");
        assert_eq!(metrics["phase2_s.mean"]["finding"], "changed");
        assert_eq!(metrics["phase2_share"]["finding"], "undefined");
        assert_eq!(metrics["duration_s.mean"]["finding"], "same");
    }
}

#[test]
fn a_percentile_that_is_no_longer_reached_is_a_change() {
    let summary = TestDirectory::with(&[BOSS]).run("compare s.toml --set run.time_limit=5 --fights 200 --json").json();
    let median = &summary["metrics"]["ttk.p50"];
    assert_eq!((&median["after"], &median["finding"]), (&json!(null), &json!("changed")));
}

#[test]
fn a_defined_affix_that_only_one_side_has_is_0_on_the_other() {
    let spikes = r#"define.affix.spikes.effects = [{ on = "hit_taken", action = "damage", amount = 3 }]"#;
    let output = TestDirectory::with(&[BOSS, spikes])
        .run("compare s.toml --set enemy.dummy.affixes=[spikes] --fights 20 --json");
    let metrics = &output.json()["metrics"];
    assert_eq!([&metrics["spikes_triggers.mean"]["before"], &metrics["spikes_triggers.mean"]["after"]], [0.0, 10.0]);
    assert_eq!(metrics["taken_spikes.mean"]["diff"], 30.0);
}

/// Each pair of values would round to the same ticks as written, but not as the fight uses them.
#[test]
fn a_change_is_lost_to_rounding_only_if_the_fight_rounds_it() {
    let slowed = r#"
        weapon.gun.rate = 7
        enemy.dummy.affixes = ["slow"]
        define.affix.slow.effects = [{ action = "modify", stat = "player_fire_rate", mult = 0.5 }]"#;
    let healing = r#"
        enemy.dummy.affixes = ["self_heal"]
        define.affix.self_heal = { params = { ramp = 0.02 }, effects = [{ action = "regenerate", rate = "$ramp" }] }"#;
    for (layers, change, is_lost) in [
        ([BOSS, ""], "ability.jab.cooldown=0.99", true),
        ([ELITE, "enemy.dummy.rarity.legendary.cooldown_mult = 3"], "ability.jab.cooldown=0.99", false),
        ([BOSS, slowed], "weapon.gun.rate=7.4", false),
        ([BOSS, healing], "affix.self_heal.ramp=0.03", false),
    ] {
        let directory = TestDirectory::with(&[STOCHASTIC_LAYER, layers[0], layers[1]]);
        let summary =
            directory.run(&format!("compare s.toml --set {change} --fights 10 --json")).assert_exit_code(0).json();
        assert_eq!(summary.to_string().contains("tick_count"), is_lost, "{change}: {summary}");
    }
}
