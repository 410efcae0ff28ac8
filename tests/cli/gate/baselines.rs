//! Baselines and histories that are old, damaged, incomplete or another file's.

use super::{BASELINE_PATH, TARGET_LAYER, create_accepted, list_column, run_check};
use crate::support::{BOSS, STOCHASTIC_LAYER, TestDirectory, TestRng, scale_case_count};
use rayon::prelude::*;

const SAMPLE_CHECK: &str = "check sample.toml --baseline baselines --history history.jsonl --fights 20k";
const SAMPLE_BASELINE: &str = "baselines/sample.toml";

fn copy_format_1_samples() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy("tests/stored/format-1", ".");
    directory
}

/// `text` without the lines of the table whose header is `header`, for which `is_removed` holds.
fn remove_lines(text: &str, header: &str, is_removed: impl Fn(&str) -> bool) -> String {
    let mut current_header = "";
    let kept = text.lines().filter(|line| {
        current_header = if line.starts_with('[') { line } else { current_header };
        line.starts_with('#') || current_header != header || !is_removed(line)
    });
    let result: String = kept.map(|line| format!("{line}\n")).collect();
    assert!(result.len() < text.len(), "no line of {header} was removed");
    result
}

#[test]
fn a_format_1_baseline_gates_every_metric_and_set_and_blames_no_newer_key() {
    let directory = copy_format_1_samples();
    let summary = directory.run(&format!("{SAMPLE_CHECK} --json")).assert_exit_code(0).json();
    assert_eq!(summary["scenarios"][0]["changed_inputs"], serde_json::json!([]));
    // Four rates and seven other metrics for the run. Six metrics for no affix and for each of the eight in the pool.
    assert_eq!(list_column(&summary, "gates", "held", "metric").len(), 11);
    assert_eq!(list_column(&summary, "sets", "held", "metric").len(), 6 * 9);

    let output = directory.run(&format!("{SAMPLE_CHECK} --set enemy.charger.hp=120"));
    output.assert_exit_code(1).assert_stdout_contains("Caused by enemy.charger.hp: 100 -> 120");
    assert!(!output.stdout.contains("Changed inputs"), "{}", output.stdout);
}

#[test]
fn a_metric_or_a_default_key_that_is_newer_than_the_baseline_is_listed_as_not_gated() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER]);
    let text = remove_lines(&directory.read(BASELINE_PATH), "[run]", |line| line.starts_with("\"healed.mean\""));
    directory.write(BASELINE_PATH, remove_lines(&text, "[inputs.player]", |line| line.starts_with("armor ")));

    let output = run_check(&directory, "--set tolerances.healed.mean.absolute=1 --json");
    let scenario = &output.assert_exit_code(0).json()["scenarios"][0];
    assert_eq!(scenario["not_gated"]["metrics"], serde_json::json!(["healed.mean"]));
    assert_eq!(scenario["not_gated"]["default_inputs"], serde_json::json!(["player.armor"]));
    assert_eq!(scenario["changed_inputs"], serde_json::json!([]));
    run_check(&directory, "--set player.armor=0.5")
        .assert_exit_code(1)
        .assert_stdout_contains("player.armor: 0 -> 0.5");
}

#[test]
fn a_baseline_without_a_reference_for_something_that_it_gates_is_refused() {
    let is_entry = |line: &str| line.contains(" = ");
    type LinePredicate<'a> = &'a dyn Fn(&str) -> bool;
    let cases: [(&str, LinePredicate, &str); 6] = [
        ("[run]", &is_entry, "run.damage_taken.mean and 10 more"),
        ("[run]", &|line| line.starts_with("\"ttk.p99\""), "run.ttk.p99;"),
        ("[sets.phasing]", &|_| true, "sets.phasing;"),
        ("[sets.phasing]", &|line| line.starts_with("win_rate"), "sets.phasing.win_rate;"),
        ("[odds]", &|line| line.contains("charger"), "odds.rare charger;"),
        ("[tolerances]", &is_entry, "tolerances.win_rate and 16 more"),
    ];
    for (header, is_removed, missing) in cases {
        let directory = copy_format_1_samples();
        directory.write(SAMPLE_BASELINE, remove_lines(&directory.read(SAMPLE_BASELINE), header, is_removed));
        let output = directory.run(&format!("{SAMPLE_CHECK} --set enemy.charger.hp=300"));
        output.assert_input_error(SAMPLE_BASELINE).assert_stderr_contains(&format!("no reference for {missing}"));
        directory.run(&format!("{SAMPLE_CHECK} --update")).assert_exit_code(0);
        directory.run(SAMPLE_CHECK).assert_exit_code(0);
    }
}

#[test]
fn newer_and_damaged_files_are_refused_by_name_and_kept() {
    for (file, from, to, flags, reason) in [
        (SAMPLE_BASELINE, "format = 1", "format = 2", "", "upgrade affix-sim"),
        (SAMPLE_BASELINE, "format = 1", "format = 2", "--update", "upgrade affix-sim"),
        (SAMPLE_BASELINE, "[run]", "<<<<<<< ours", "", "sample.toml:7: the baseline is damaged"),
        (SAMPLE_BASELINE, "# End of the baseline.", "", "", "its end is missing"),
        (
            SAMPLE_BASELINE,
            "win_rate = { fights = 100000, value = 1.0 }",
            "win_rate = { fights = 100000 }",
            "",
            "incomplete",
        ),
        ("history.jsonl", r#""format":1"#, r#""format":2"#, "", "upgrade affix-sim"),
        ("history.jsonl", "}", "", "", "history.jsonl:1: invalid history record"),
    ] {
        let directory = copy_format_1_samples();
        directory.edit(file, from, to);
        let before = directory.read(file);
        directory.run(&format!("{SAMPLE_CHECK} {flags}")).assert_input_error(file).assert_stderr_contains(reason);
        assert_eq!(directory.read(file), before);
    }
}

#[test]
fn the_baseline_of_another_file_is_refused_until_that_file_is_gone() {
    let directory = TestDirectory::with(&[BOSS]);
    ["a/boss.toml", "b/boss.toml"].iter().for_each(|path| directory.write(path, directory.read("s.toml")));
    directory.run("check a/boss.toml --fights 1000 --update").assert_exit_code(0);
    for flags in ["", "--update"] {
        directory
            .run(&format!("check b/boss.toml --fights 1000 {flags}"))
            .assert_input_error("this is the baseline of");
    }
    directory.run("check a b --fights 1000").assert_input_error("would share the baseline");
    std::fs::remove_file(directory.path("a/boss.toml")).unwrap();
    directory.run("check b/boss.toml --fights 1000").assert_exit_code(0);
}

#[test]
fn a_broken_scenario_hides_no_other_and_an_orphaned_baseline_is_reported() {
    let directory = TestDirectory::with(&[BOSS]);
    directory.write("gone.toml", directory.read("s.toml"));
    directory.run("check . --fights 2000 --update").assert_exit_code(0);
    std::fs::remove_file(directory.path("gone.toml")).unwrap();
    directory.run("check . --fights 2000").assert_exit_code(0).assert_stdout_contains("gone.toml does not exist");
    directory.write("broken.toml", "[player");
    directory
        .run("check . --fights 2000")
        .assert_input_error("broken.toml:1")
        .assert_stdout_contains("1 of 2 scenarios met every target");
    directory.run("check reports").assert_input_error("no scenario");
}

/// The scenario has three times the HP of its baseline, so no corruption may turn the verdict into a pass.
#[test]
fn a_corrupted_baseline_or_history_still_fails_or_is_refused_by_name() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER, TARGET_LAYER]);
    run_check(&directory, "--history h.jsonl").assert_exit_code(0);
    let files = [("s.toml", directory.read(BASELINE_PATH)), ("h.jsonl", directory.read("h.jsonl"))];
    let run_corrupted = |seed: u64| {
        let corrupted_name = files[usize::from(seed.is_multiple_of(4))].0;
        for (name, text) in &files {
            let bytes = if *name == corrupted_name {
                TestRng::new(seed).corrupt_bytes(text.as_bytes())
            } else {
                text.clone().into()
            };
            directory.write(&format!("{seed}/{name}"), bytes);
        }
        let flags = format!("--baseline {seed} --history {seed}/h.jsonl --out {seed}/out");
        let output = directory.run(&format!("check s.toml --fights 1000 --set enemy.dummy.hp=300 {flags}"));
        if output.status == Some(1) {
            output.assert_stdout_contains("Regressed: ");
        } else {
            output.assert_input_error(corrupted_name);
        }
        output.status == Some(1)
    };
    let failures: Vec<_> = (0..scale_case_count(40)).into_par_iter().map(run_corrupted).collect();
    assert!(failures.contains(&true) && failures.contains(&false), "the corruptions cover only one outcome");
}
