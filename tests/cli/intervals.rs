//! `run --target-error`. The coverage of the intervals is tested through the library, in `tests/engine/coverage.rs`.

use crate::support::{BOSS, STOCHASTIC_LAYER, TestDirectory, number};

/// Every fight costs 10 HP, and one in 2,000 costs 900 more.
const RARE_COST: &str = r#"
enemy.dummy = { hp = 20, abilities = ["small", "large"] }
ability.small = { damage = 10, cooldown = 9, hit_chance = 1 }
ability.large = { damage = 900, cooldown = 9, hit_chance = 0.0005 }
"#;

#[test]
fn a_run_stops_on_an_interval_that_is_wider_than_the_printed_one() {
    let directory = TestDirectory::with(&[BOSS, "weapon.gun = { damage = 100, accuracy = 0.3 }"]);
    let summary = directory.run("run s.toml --target-error 3% --metric ttk.mean --no-rows --json").json();
    let (decision, printed) = (&summary["target_error"], &summary["metrics"]["ttk.mean"]);
    assert_eq!(decision["reached"], true);
    assert!((number(&decision["confidence"]) - (1.0 - 0.05 / number(&decision["look_count"]))).abs() < 1e-12);
    assert!(number(&printed["hi"]) < number(&decision["interval"]["hi"]));
    assert!(number(&decision["interval"]["hi"]) <= 1.03 * number(&printed["value"]));
}

#[test]
fn a_sample_without_the_rare_cost_does_not_meet_a_target_error() {
    let directory = TestDirectory::with(&[BOSS, RARE_COST, "ability.large.hit_chance = 1e-9"]);
    let output =
        directory.run("run s.toml --fights 5000 --target-error 1% --metric damage_taken.mean --no-rows --json");
    assert_eq!(output.assert_exit_code(3).json()["metrics"]["damage_taken.mean"]["value"], 10.0);
}

#[test]
fn a_constant_metric_meets_any_target_error_at_the_first_look() {
    let directory = TestDirectory::with(&[BOSS, RARE_COST]);
    let output = directory.run("run s.toml --target-error 0.01% --metric taken_volatile.mean --no-rows --json");
    assert_eq!(output.assert_exit_code(0).json()["fights"], 2000);
}

#[test]
fn a_run_stops_at_the_same_fight_on_any_number_of_threads() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
    let run =
        |flags: &str| directory.run(&format!("run s.toml --target-error 1% --metric duration_s.mean --out r {flags}"));
    let [one, five] = ["--threads 1 --json", "--threads 5 --json"].map(|flags| run(flags).assert_exit_code(0).json());
    assert!(one == five && (2001..100_000).contains(&one["fights"].as_u64().unwrap()));
    assert_eq!(one["fights"], directory.table("r/fights.parquet").height());
    run("--fights 2500").assert_exit_code(3);
}

#[test]
fn a_percentile_that_is_not_reached_never_meets_a_target_error() {
    TestDirectory::with(&[BOSS, STOCHASTIC_LAYER])
        .run("run s.toml --target-error 1% --fights 3000 --set player.hull=1")
        .assert_exit_code(3)
        .assert_stdout_contains("not reached");
}
