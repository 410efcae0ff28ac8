//! `calibrate`: its false alarms, its power, its intervals, and its log.

use crate::support::{BOSS, STOCHASTIC_LAYER, TestDirectory, TestRng, number, scale_case_count, scenario};
use affix_sim::study::Verdict;
use affix_sim::study::calibrate::{Calibration, CalibrationOptions, ObservedFight, ObservedOutcome, calibrate};
use affix_sim::{Runner, Scenario};
use serde_json::json;

/// Fights of about 12 s, of which about a quarter are lost.
const FAST_GUN: &str = "weapon.gun = { damage = 2.5, rate = 4 }";
const LAYERS: [&str; 3] = [BOSS, STOCHASTIC_LAYER, FAST_GUN];

/// `fight_count` fights of `truth`, on a seed of their own.
fn generate_log(truth: &Scenario, seed: u64, fight_count: u64) -> Vec<ObservedFight> {
    let truth = truth.set(&format!("run.seed={}", 1000 + seed)).unwrap();
    let generate = |index| {
        let row = truth.fight(index).unwrap();
        let outcome = match row["outcome"].as_str().unwrap() {
            "win" => ObservedOutcome::Win,
            "trade" => ObservedOutcome::Trade,
            "death" => ObservedOutcome::Death,
            _ => ObservedOutcome::Timeout,
        };
        let (damage_taken, killed_by) = (row["damage_taken"].as_f64(), row["killed_by"].as_str().map(str::to_owned));
        ObservedFight { damage_taken, killed_by, ..ObservedFight::new(outcome, number(&row["duration_s"])) }
    };
    (0..fight_count).map(generate).collect()
}

/// Half of the players plan to quit at a uniform time within 20 s. The clock is then rounded by `round`.
fn degrade_log(log: &mut [ObservedFight], seed: u64, round: fn(f64) -> f64) {
    let mut rng = TestRng::new(seed);
    for fight in log {
        let quit_time = rng.below(40_000) as f64 / 1000.0;
        if quit_time < fight.duration_s.min(20.0) {
            *fight = ObservedFight::new(ObservedOutcome::Quit, quit_time);
        }
        fight.duration_s = round(fight.duration_s);
    }
}

fn run_calibration(scenario: &Scenario, log: &[ObservedFight], ranges: &[&str]) -> Calibration {
    let ranges = ranges.iter().map(|range| range.parse().unwrap()).collect();
    let options = CalibrationOptions { ranges, alpha: 0.05, fight_count: Some(3000) };
    calibrate(&Runner::default(), scenario, log, &options).unwrap()
}

fn format_csv(log: &[ObservedFight]) -> String {
    let rows = log.iter().map(|fight| format!("{},{}\n", fight.outcome, fight.duration_s));
    ["outcome,duration_s\n".to_owned()].into_iter().chain(rows).collect()
}

/// Three standard deviations above the expected count.
fn compute_max_count(trial_count: u64, probability: f64) -> usize {
    let expected = trial_count as f64 * probability;
    (expected + 3.0 * (expected * (1.0 - probability)).sqrt()) as usize
}

#[test]
fn false_alarms_stay_within_alpha_under_rounding_and_quits() {
    let (truth, log_count) = (scenario(&LAYERS), scale_case_count(40));
    let is_rejected = |seed: &u64| {
        let mut log = generate_log(&truth, *seed, 300);
        if let Some(round) = [f64::floor, f64::round, f64::ceil].get(*seed as usize % 4) {
            degrade_log(&mut log, *seed, *round);
        }
        let reseeded = truth.set(&format!("run.seed={seed}")).unwrap();
        run_calibration(&reseeded, &log, &[]).initial_test.verdict != Verdict::Pass
    };
    let alarm_count = (0..log_count).filter(is_rejected).count();
    println!("{alarm_count} false alarms in {log_count} logs");
    assert!(alarm_count <= compute_max_count(log_count, 0.05));
}

#[test]
fn intervals_of_two_fitted_inputs_cover_the_truth() {
    let (assumed, log_count) = (scenario(&LAYERS), scale_case_count(5));
    let truth = assumed.set("enemy.dummy.hp=115").unwrap().set("ability.jab.hit_chance=0.33").unwrap();
    let mut miss_counts = [0; 2];
    for seed in 0..log_count {
        let mut log = generate_log(&truth, seed, 300);
        if seed % 2 == 1 {
            degrade_log(&mut log, seed, f64::floor);
        }
        let reseeded = assumed.set(&format!("run.seed={seed}")).unwrap();
        let calibration =
            run_calibration(&reseeded, &log, &["enemy.dummy.hp=50..200", "ability.jab.hit_chance=0.1..0.9"]);
        assert_eq!(calibration.initial_test.verdict, Verdict::Fail);
        for ((parameter, expected), miss_count) in
            calibration.fitted_parameters.iter().zip([115.0, 0.33]).zip(&mut miss_counts)
        {
            let (lo, hi) = (parameter.estimate.lo.unwrap(), parameter.estimate.hi.unwrap());
            assert!(hi - lo < 0.3 * expected && parameter.confounded_with.is_empty(), "{parameter:?}");
            *miss_count += usize::from(!(lo..=hi).contains(&expected));
        }
    }
    println!("{miss_counts:?} misses in {log_count} logs");
    assert!(miss_counts.iter().all(|count| *count <= compute_max_count(log_count, 0.05)));
}

#[test]
fn interval_narrows_with_the_size_of_the_log() {
    let truth = scenario(&LAYERS);
    let [small, large] = [60, 960].map(|fight_count| {
        let calibration =
            run_calibration(&truth, &generate_log(&truth, 1, fight_count), &["ability.jab.hit_chance=0.1..0.9"]);
        let estimate = calibration.fitted_parameters[0].estimate;
        estimate.hi.unwrap() - estimate.lo.unwrap()
    });
    assert!((2.0..7.0).contains(&(small / large)), "{small} against {large}");
}

/// Only the ratio of HP to damage affects a fight, and the weapon's range affects none.
#[test]
fn confounded_and_inert_inputs_get_wide_intervals() {
    let directory = TestDirectory::with(&LAYERS);
    directory.write("log.csv", format_csv(&generate_log(&scenario(&LAYERS), 1, 300)));
    let ranges = "--vary enemy.dummy.hp=60..160 --vary 'weapon.gun.damage*=0.5..2' --vary weapon.gun.range=200..400";
    directory
        .run(&format!("calibrate s.toml --observed log.csv {ranges} --fights 2000 --out r"))
        .assert_exit_code(0)
        .assert_stdout_contains("cannot tell enemy.dummy.hp apart from weapon.gun.damage")
        .assert_stdout_contains("does not constrain weapon.gun.range");
    let fitted = &directory.json("r/summary.json")["fitted"];
    assert_eq!([&fitted["enemy.dummy.hp"]["lo"], &fitted["enemy.dummy.hp"]["hi"]], [60.0, 160.0]);
    assert_eq!(fitted["enemy.dummy.hp"]["confounded_with"], json!(["weapon.gun.damage"]));
}

/// A lower hull gives the same win rate as a tougher enemy, but not the same durations.
#[test]
fn fitting_the_wrong_key_fails_and_the_right_key_passes() {
    let directory = TestDirectory::with(&LAYERS);
    let truth = scenario(&LAYERS).set("enemy.dummy.hp=130").unwrap();
    directory.write("log.csv", format_csv(&generate_log(&truth, 1, 300)));
    let run =
        |flags: &str| directory.run(&format!("calibrate s.toml --observed log.csv --fights 3000 --out r {flags}"));
    run("").assert_exit_code(1).assert_stdout_contains("Median duration of kills");
    assert!(
        ["kills_by_time", "outcomes"].iter().all(|chart| directory.path(&format!("r/charts/{chart}.svg")).exists())
    );
    run("--vary player.hull=30..200").assert_exit_code(1).assert_stdout_contains("No values of player.hull");
    run("--vary enemy.dummy.hp=50..300").assert_exit_code(0).assert_stdout_contains("--set enemy.dummy.hp=1");
    let assignment = directory.json("r/summary.json")["fitted"]["enemy.dummy.hp"]["set"].clone();
    run(&format!("--set {assignment}")).assert_exit_code(0);
}

/// The tenth shot kills at 9.02 s, and the 70th at 69.02 s. Without `variant`, those two could not share a scenario.
#[test]
fn reads_mapped_columns_clock_times_quits_and_variants() {
    let directory = TestDirectory::with(&[BOSS, "run.time_limit = 100\nvariant.late.enemy.dummy.hp = 700"]);
    let rows = "Victory;0:09;\nWIN;1:09;late\nquit;0:30;late\n".repeat(20);
    directory.write("log.csv", format!("Result;Time;Build\n{rows}"));
    let command = "calibrate s.toml --observed log.csv --column outcome=Result --column duration_s=Time --fights 2000";
    let summary = directory.run(&format!("{command} --column variant=Build --json")).assert_exit_code(0).json();
    assert_eq!([&summary["observed_fights"], &summary["quit_fights"]], [60, 20]);
    directory.run(command).assert_exit_code(1).assert_stdout_contains("Build");
}

/// Every kill takes 9.02 s, which no rounding turns into 8 s or 11 s.
#[test]
fn rounding_excuses_one_step_and_no_more() {
    for (seconds, expected) in
        [(8.0, Verdict::Fail), (9.0, Verdict::Pass), (10.0, Verdict::Pass), (11.0, Verdict::Fail)]
    {
        let log = vec![ObservedFight::new(ObservedOutcome::Win, seconds); 40];
        assert_eq!(run_calibration(&scenario(&[BOSS]), &log, &[]).initial_test.verdict, expected, "{seconds} s");
    }
}

#[test]
fn small_log_is_undecided_unless_it_is_impossible() {
    let directory = TestDirectory::with(&LAYERS);
    let log = format_csv(&generate_log(&scenario(&LAYERS), 1, 10));
    directory.write("few.csv", &log);
    directory.run("calibrate s.toml --observed few.csv").assert_exit_code(3).assert_stdout_contains("Too few fights");
    directory.write("lava.jsonl", r#"{"outcome": "death", "duration_s": 11, "killed_by": "lava"}"#);
    directory.run("calibrate s.toml --observed few.csv lava.jsonl").assert_exit_code(1).assert_stdout_contains("lava");
}

#[test]
fn invalid_rows_are_reported_with_their_line() {
    let directory = TestDirectory::with(&[BOSS]);
    for (row, message) in [
        ("wim,9,1,", "did you mean `win`?"),
        ("win,,1,", "duration_s is missing"),
        ("win,-9,1,", "duration_s is `-9`"),
        ("win,9,0,", "counted from 1"),
        ("win,9,1,late", "unknown variant"),
        ("win,\"1,009\",1,", "thousands separator"),
    ] {
        directory.write("log.csv", format!("outcome,duration_s,phase,variant\nwin,9,1,\n{row}\n"));
        directory
            .run("calibrate s.toml --observed log.csv")
            .assert_input_error("log.csv:3")
            .assert_stderr_contains(message);
    }
    directory.write("log.csv", "outcome,duration_s\n");
    directory.run("calibrate s.toml --observed log.csv").assert_input_error("log.csv");
}

#[test]
fn a_fitted_draw_keeps_the_ratio_between_variants() {
    let truth = scenario(&[BOSS, STOCHASTIC_LAYER, FAST_GUN, "variant.strong.player.power = { min = 1.6, max = 2.4 }"]);
    let mut log = generate_log(&truth.variant("strong").unwrap(), 1, 300);
    log.iter_mut().for_each(|fight| fight.variant = Some("strong".into()));
    log.extend(generate_log(&truth, 2, 300));
    let calibration = run_calibration(&truth, &log, &["player.power=0.5..3"]);
    let estimate = calibration.fitted_parameters[0].estimate;
    assert!(estimate.lo > Some(0.95) && estimate.hi < Some(1.05), "{estimate:?}");
}

#[test]
fn an_ability_and_an_affix_with_one_id_are_one_killer() {
    let namesakes = r#"
        enemy.dummy = { abilities = ["jab", "volatile"], affixes = ["volatile"] }
        ability.volatile = { damage = 1, cooldown = 5, hit_chance = 0.1 }
        affix.volatile = { damage = 500, radius = 500 }"#;
    let truth = scenario(&[BOSS, STOCHASTIC_LAYER, FAST_GUN, namesakes]);
    assert_eq!(run_calibration(&truth, &generate_log(&truth, 1, 300), &[]).initial_test.verdict, Verdict::Pass);
}

#[test]
fn a_repeated_file_and_an_ambiguous_point_are_rejected() {
    let directory = TestDirectory::with(&[BOSS]);
    directory.write("log.csv", "outcome;duration_s;damage_taken\nwin;9;1.234\n");
    directory.run("calibrate s.toml --observed log.csv ./log.csv").assert_input_error("twice");
    directory.run("calibrate s.toml --observed log.csv").assert_input_error("thousands separator");
}

#[test]
fn addend_fits_a_draw_whose_bounds_it_shifts() {
    let guess = scenario(&[BOSS, STOCHASTIC_LAYER, FAST_GUN, "player.power = { min = 0.75, max = 1.25 }"]);
    let log = generate_log(&guess.set("player.power+=0.5").unwrap(), 1, 300);
    let fitted = &run_calibration(&guess, &log, &["player.power+=-0.5..1"]).fitted_parameters[0];
    assert!(fitted.assignment.starts_with("player.power+="), "{}", fitted.assignment);
    assert!(fitted.estimate.lo < Some(1.5) && fitted.estimate.hi > Some(1.5), "{:?}", fitted.estimate);
}
