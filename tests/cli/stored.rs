//! What a release stored must open in every later one. The samples in `tests/stored` are never rewritten.

use crate::support::TestDirectory;
use serde_json::Value;

fn copy_samples(format: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy(&format!("tests/stored/{format}"), ".");
    directory
}

/// Asserts that `merged` has the values of `expected` wherever it has any, and collects the paths where it has none.
fn compare_recorded(merged: &Value, expected: &Value, path: &str, unrecorded: &mut Vec<String>) {
    match (merged, expected) {
        (Value::Object(merged), Value::Object(expected)) => {
            for (key, value) in expected {
                compare_recorded(merged.get(key).unwrap_or(&Value::Null), value, &format!("{path}/{key}"), unrecorded);
            }
        }
        (Value::Array(merged), Value::Array(expected)) if merged.len() == expected.len() => {
            merged.iter().zip(expected).for_each(|(merged, value)| compare_recorded(merged, value, path, unrecorded));
        }
        (Value::Null, _) if !expected.is_null() => unrecorded.push(path.to_owned()),
        _ => assert_eq!(merged, expected, "{path}"),
    }
}

/// Merges the stored `first` shard with a new second one, and compares that with a single new run.
fn assert_merges_with_new_shard(directory: &TestDirectory, first: &str, flags: &str) {
    directory.run(&format!("run {first}/scenario.toml --shard 2/2 --out new {flags}")).assert_exit_code(0);
    let merged = directory.run(&format!("merge {first} new --out merged --json")).json();
    let expected = directory.run(&format!("run {first}/scenario.toml --out single --json {flags}")).json();
    let mut unrecorded = vec![];
    for pointer in ["/outcomes", "/ttk", "/metrics", "/notable"] {
        compare_recorded(
            merged.pointer(pointer).unwrap(),
            expected.pointer(pointer).unwrap(),
            pointer,
            &mut unrecorded,
        );
    }
    let stored = directory.json(&format!("{first}/summary.json"));
    for table in ["by_set", "by_rarity", "by_archetype", "damage_taken", "damage_dealt", "drops", "interactions"] {
        let [merged, expected] = [&merged, &expected].map(|summary| &summary["tables"][table]);
        compare_recorded(merged, expected, &format!("/tables/{table}/0"), &mut unrecorded);
    }
    let lost: Vec<_> = unrecorded.iter().filter(|path| stored.pointer(path).is_some()).collect();
    assert!(lost.is_empty(), "the stored shard has {lost:?}");
    for (name, estimate) in merged["metrics"].as_object().unwrap() {
        assert!(stored["metrics"].get(name).is_some() || estimate["value"].is_null(), "{name} was not recorded");
    }
    // What the merge stores must itself reopen with the same gaps.
    assert_eq!(directory.run("merge merged --out again --json").json()["metrics"], merged["metrics"]);
}

#[test]
fn format_1_runs_replay_merge_and_can_be_replaced() {
    let directory = copy_samples("format-1");
    directory.run("replay shard-2 --pick fastest").assert_exit_code(0);
    assert_eq!(directory.run("merge shard-1 shard-2 --json").json()["fights"], 20);
    directory.run("rolls --observed shard-1/fights.parquet").assert_exit_code(3);
    directory.run("run shard-1/scenario.toml --out shard-2").assert_exit_code(0);
}

#[test]
fn format_1_shards_merge_with_new_shards_without_false_zeros() {
    assert_merges_with_new_shard(&copy_samples("format-1"), "shard-1", "");
    for sample in ["boss", "pool"] {
        assert_merges_with_new_shard(&copy_samples("format-1-partial"), sample, "--no-rows");
    }
}

#[test]
fn a_format_2_shard_merges_with_a_new_shard() {
    assert_merges_with_new_shard(&copy_samples("format-2"), "boss", "--no-rows");
}

#[test]
fn format_1_baseline_and_history_are_read_and_kept() {
    let directory = copy_samples("format-1");
    let before = directory.read("history.jsonl");
    directory.run("check sample.toml --baseline baselines --history history.jsonl --fights 20k").assert_exit_code(0);
    assert!(directory.read("history.jsonl").strip_prefix(&before).is_some_and(|added| added.lines().count() == 1));
}

#[test]
fn newer_and_damaged_files_are_refused_by_name() {
    let newer = (r#""format": 1"#, r#""format": 99"#);
    for (file, (from, to), command, reason) in [
        ("manifest.json", newer, "replay shard-1", "upgrade affix-sim"),
        ("manifest.json", newer, "run sample.toml --out shard-1", "upgrade affix-sim"),
        ("manifest.json", ("{", ""), "replay shard-1", "damaged"),
        ("tally.json", ("[", "[["), "merge shard-1 shard-2", "damaged"),
    ] {
        let (directory, path) = (copy_samples("format-1"), format!("shard-1/{file}"));
        directory.edit(&path, from, to);
        let before = directory.read(&path);
        directory.run(command).assert_input_error(file).assert_stderr_contains(reason);
        assert_eq!(directory.read(&path), before);
    }
}

#[test]
fn runs_of_another_engine_version_are_never_replayed() {
    let directory = copy_samples("format-1");
    directory.edit("shard-1/manifest.json", r#""engine": 1"#, r#""engine": 999"#);
    directory.run("replay shard-1").assert_input_error("simulated by engine 999");
}
