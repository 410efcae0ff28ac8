//! What `check` writes: the report, the comment, JUnit XML and the history.

use super::{TARGET_LAYER, create_accepted, list_column, run_check};
use crate::support::{BOSS, STOCHASTIC_LAYER, TestDirectory};
use serde_json::Value;

const COMMENT_PATH: &str = "reports/check/comment.md";

#[test]
fn one_cause_in_several_scenarios_is_one_group_after_a_line_for_each() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
    std::fs::rename(directory.path("s.toml"), directory.path("base.toml")).unwrap();
    for (name, keys) in [("a", ""), ("b", "enemy.dummy.hp = 80"), ("c", "weapon.gun.damage = 10")] {
        directory.write(&format!("scenarios/{name}.toml"), format!("include = [\"../base.toml\"]\n{keys}"));
    }
    directory.run("check scenarios --fights 20k --update").assert_exit_code(0);
    directory.edit("base.toml", "damage = 10", "damage = 8");

    let output = directory.run("check scenarios --fights 20k");
    let lines: Vec<_> = output.assert_exit_code(1).stdout.lines().skip(2).filter(|line| !line.is_empty()).collect();
    let expected_prefixes =
        ["- a: FAIL", "- b: FAIL", "- c: PASS", "Caused by weapon.gun.damage: 10 -> 8", "- a: ", "- b: ", "Files"];
    assert_eq!(lines.len(), expected_prefixes.len(), "{}", output.stdout);
    assert!(lines.iter().zip(expected_prefixes).all(|(line, prefix)| line.starts_with(prefix)), "{}", output.stdout);

    let comment = directory.read(COMMENT_PATH);
    for expected in
        ["## Balance check\n\n**FAIL.** 1 of 3", "### Caused by weapon.gun.damage: 10 -> 8", "### Largest moves"]
    {
        assert!(comment.contains(expected), "`{expected}` is not in:\n{comment}");
    }
    assert!(!comment.contains("!["));
}

#[test]
fn the_comment_and_the_markdown_report_stay_within_their_limits() {
    let directory = TestDirectory::with(&[BOSS]);
    let get_path = |index| format!("many/{index}{}.toml", "@[&".repeat(40));
    (0..80).for_each(|index| directory.write(&get_path(index), directory.read("s.toml")));
    directory.run("check many --fights 10 --update").assert_exit_code(0);
    (0..80).for_each(|index| directory.edit(&get_path(index), "hp = 100", &format!("hp = {}", 200 + index)));
    directory.run("check many --fights 10").assert_exit_code(1);

    let comment = directory.read(COMMENT_PATH);
    assert!(comment.len() < 6_000 && directory.read("reports/check/report.md").chars().count() < 65_536);
    assert!(comment.contains("Caused by enemy.dummy.hp: 100 -> 200") && comment.contains("Largest moves"), "{comment}");
    assert!(!comment.contains("@["), "a name is not escaped:\n{comment}");
}

#[test]
fn a_failed_command_replaces_every_passing_output() {
    let directory = create_accepted(&[BOSS]);
    std::fs::create_dir(directory.path("empty")).unwrap();
    for failing_arguments in ["missing.toml", "empty", "s.toml --history s.toml", "s.toml --set no.such_key=1"] {
        run_check(&directory, "--junit x.xml").assert_exit_code(0);
        assert!(!directory.read("x.xml").contains("<error"));
        directory.run(&format!("check {failing_arguments} --junit x.xml")).assert_exit_code(2);
        for path in ["x.xml", "reports/check/junit.xml"] {
            assert!(directory.read(path).contains("<error"), "{failing_arguments}: {path}");
        }
        let comment = std::fs::read_to_string(directory.path(COMMENT_PATH)).unwrap_or_default();
        assert!(!comment.contains("PASS"), "{failing_arguments}: {comment}");
    }
}

#[test]
fn one_check_covers_every_variant() {
    let directory =
        TestDirectory::with(&[BOSS, "variant.strong.weapon.gun.damage = 20\nvariant.weak.weapon.gun.damage = 5"]);
    run_check(&directory, "--all-variants --update").assert_exit_code(0);
    assert!(directory.files("reports/baselines").into_keys().eq(["s.strong.toml", "s.toml", "s.weak.toml"]));
    run_check(&directory, "--variant weak").assert_exit_code(0);

    directory.edit("s.toml", "damage = 5", "damage = 4");
    let summary = run_check(&directory, "--all-variants --json").assert_exit_code(1).json();
    assert_eq!(list_column(&summary, "check", "fail", "scenario"), ["s.weak"]);
    assert_eq!(list_column(&summary, "check", "pass", "scenario"), ["s", "s.strong"]);
}

#[test]
fn the_trend_shows_dates_commits_targets_and_baselines_accepted_elsewhere() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER, TARGET_LAYER]);
    run_check(&directory, "--history h.jsonl --commit aaaaaaa111").assert_exit_code(0);
    directory.edit("s.toml", "damage = 10", "damage = 12");
    run_check(&directory, "--history h.jsonl --commit bbbbbbb222").assert_exit_code(1);
    run_check(&directory, "--update").assert_exit_code(0);
    run_check(&directory, "--history h.jsonl --commit ccccccc333").assert_exit_code(0);

    let records: Vec<Value> =
        directory.read("h.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(records.iter().map(|record| &record["commit"]).eq(["aaaaaaa111", "bbbbbbb222", "ccccccc333"]));
    let date = &records[2]["time"].as_str().unwrap()[..10];
    let chart = directory.read("reports/check/charts/trend_win_rate_0.svg");
    for expected in ["aaaaaaa", "bbbbbbb", "target", &format!("baseline accepted, {date} ccccccc")] {
        assert!(chart.contains(expected), "the chart lacks `{expected}`");
    }
    assert_eq!(chart.matches("baseline accepted").count(), 1);
}

#[test]
fn a_history_keeps_its_lines_and_never_replaces_another_file() {
    let directory = create_accepted(&[BOSS]);
    directory.copy("tests/stored/format-1", "old");
    let before = directory.read("old/history.jsonl");
    run_check(&directory, "--history old/history.jsonl").assert_exit_code(0);
    assert_eq!(directory.read("old/history.jsonl").strip_prefix(&before).unwrap().lines().count(), 1);
    run_check(&directory, "--history s.toml").assert_input_error("s.toml:1: invalid history record");
    run_check(&directory, "--history reports/check/h.jsonl").assert_input_error("would be lost");
}
