//! A fight depends on the scenario, the seed and its index, and on nothing else.

use crate::support::generator::generate_scenario;
use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, TestDirectory, get_project_path, scale_case_count, scenario};
use affix_sim::{FightRow, Scenario};
use polars::prelude::DataFrame;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// The files of the run in `name` that must not depend on how it was computed.
fn read_results(directory: &TestDirectory, name: &str) -> [Vec<u8>; 3] {
    ["fights.parquet", "summary.json", "tally.json"].map(|file| directory.read_bytes(&format!("{name}/{file}")))
}

#[test]
fn rows_and_summary_are_equal_on_1_2_and_7_threads() {
    let directory = TestDirectory::with_shipped();
    let results = [1, 2, 7].map(|threads| {
        directory
            .run(&format!("run scenarios/elites.toml --fights 5000 --threads {threads} --out r"))
            .assert_exit_code(0);
        read_results(&directory, "r")
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

/// The engine's version, and a row by benchmark name.
type PinnedRows = (u32, BTreeMap<String, Map<String, Value>>);

fn parse_pinned_rows(text: &str) -> PinnedRows {
    let mut lines = text.lines().map(|line| line.split_once(' ').unwrap());
    let engine = lines.next().unwrap().1.parse().unwrap();
    (engine, lines.map(|(name, row)| (name.to_owned(), serde_json::from_str(row).unwrap())).collect())
}

/// The pinned values that `current` changes or lacks without a later engine version. New columns are no change.
fn list_forbidden_changes(pinned: &PinnedRows, current: &PinnedRows) -> Vec<String> {
    let values = pinned.1.iter().flat_map(|(name, row)| row.iter().map(move |(column, value)| (name, column, value)));
    let changes =
        values.filter(|(name, column, value)| current.1.get(*name).and_then(|row| row.get(*column)) != Some(value));
    changes.filter(|_| current.0 <= pinned.0).map(|(name, column, _)| format!("{name}.{column}")).collect()
}

/// These pin the draws, not the rules. `PIN=1` adds new columns, and changes values only with a new `ENGINE_VERSION`.
#[test]
fn pinned_rows_are_the_same_on_every_platform() {
    let rows = ["arsenal", "busy-script", "council", "every-boss-affix", "fine-ticks", "ranged-damage"].map(|name| {
        let scenario = Scenario::load(get_project_path(&format!("benches/scenarios/{name}.toml"))).unwrap();
        format!("{name} {}\n", serde_json::json!(scenario.fight(123_456_789_012).unwrap()))
    });
    let current = format!("engine {}\n{}", affix_sim::ENGINE_VERSION, rows.concat());
    let path = get_project_path("tests/pinned-rows.txt");
    let pinned = std::fs::read_to_string(&path).unwrap();
    let changes = list_forbidden_changes(&parse_pinned_rows(&pinned), &parse_pinned_rows(&current));
    assert!(changes.is_empty(), "{changes:?} changed; restore them, or raise ENGINE_VERSION and run with PIN=1");
    if std::env::var_os("PIN").is_some() {
        std::fs::write(&path, current).unwrap();
    } else {
        assert!(current.lines().eq(pinned.lines()), "there are new columns or a new engine version; run with PIN=1");
    }
}

#[test]
fn pinned_value_can_change_only_with_a_later_engine_version() {
    let pinned = parse_pinned_rows("engine 1\nboss {\"hits\":5}");
    for (current, expected_count) in [
        ("engine 1\nboss {\"hits\":5,\"absorbed\":0}", 0),
        ("engine 1\nboss {\"hits\":6}", 1),
        ("engine 1\nboss {}", 1),
        ("engine 2\nboss {\"hits\":6}", 0),
    ] {
        assert_eq!(list_forbidden_changes(&pinned, &parse_pinned_rows(current)).len(), expected_count, "{current}");
    }
}

#[test]
fn an_unused_weapon_or_ability_changes_no_row() {
    let unused = r#"
        player.weapons = ["axe", "gun"]
        weapon.axe = { damage = 99, rate = 1, range = 1 }
        enemy.dummy.abilities = ["bark", "jab"]
        ability.bark = { damage = 99, cooldown = 1, hit_chance = 0.5, range = 1 }"#;
    let (base, extended) = (scenario(&[ELITE, STOCHASTIC_LAYER]), scenario(&[ELITE, STOCHASTIC_LAYER, unused]));
    assert!((0..200).all(|fight| base.fight(fight).unwrap() == extended.fight(fight).unwrap()));
}

#[test]
fn two_seeds_share_no_fight() {
    let powers = ["run.seed = 1", "run.seed = 2"].map(|seed| scenario(&[BOSS, STOCHASTIC_LAYER, seed]));
    let powers =
        powers.iter().flat_map(|scenario| (0..500).map(|fight| scenario.fight(fight).unwrap()["power"].to_string()));
    assert_eq!(powers.collect::<std::collections::HashSet<_>>().len(), 1000);
}

#[test]
fn the_stored_scenario_gives_the_same_rows() {
    let directory = TestDirectory::with_shipped();
    directory
        .run("run scenarios/mech.toml --fights 300 --seed 9 --variant late --set boss.hp_mult=9 --out a")
        .assert_exit_code(0);
    directory.run("run a/scenario.toml --out b").assert_exit_code(0);
    assert!(read_results(&directory, "a") == read_results(&directory, "b"));
}

#[test]
fn flag_overrides_set_and_set_overrides_variant() {
    let directory = TestDirectory::with(&[BOSS, "variant.big = { enemy.dummy.hp = 300, boss.hp_mult = 2 }"]);
    let summary =
        directory.run("run s.toml --json --fights 3 --set run.fights=9 --set enemy.dummy.hp=50 --variant big").json();
    assert_eq!((&summary["fights"], &summary["effective_hp"]["max"]), (&3.into(), &100.0.into()));
}

fn create_shards() -> TestDirectory {
    let directory = TestDirectory::with(&[ELITE, STOCHASTIC_LAYER, "run.fights = 1001"]);
    (1..=3).for_each(|shard| {
        _ = directory.run(&format!("run s.toml --shard {shard}/3 --out p{shard}")).assert_exit_code(0)
    });
    directory
}

#[test]
fn shards_merge_in_any_order_to_the_single_run() {
    let directory = create_shards();
    directory.run("run s.toml --out whole").assert_exit_code(0);
    directory.run("merge p3 p1 p2 --out merged").assert_exit_code(0);
    assert!(read_results(&directory, "whole") == read_results(&directory, "merged"));
    assert_eq!(directory.read("whole/scenario.toml"), directory.read("merged/scenario.toml"));
    let [whole, merged] =
        ["whole", "merged"].map(|name| directory.run(&format!("replay {name} --pick slowest --json")));
    assert_eq!(whole.assert_exit_code(0).stdout, merged.assert_exit_code(0).stdout);
}

/// A row group has 131,072 rows, so the second shard's rows fall in two groups of the merged file.
#[test]
fn rows_of_several_row_groups_are_in_order_and_merge_exactly() {
    let layers = "run.fights = 140000\nenemy.dummy.hp = 10\nplayer.power = { min = 0.9, max = 2 }";
    let directory = TestDirectory::with(&[BOSS, layers]);
    for flags in ["--out whole --threads 1", "--out p1 --shard 1/2", "--out p2 --shard 2/2"] {
        directory.run(&format!("run s.toml {flags}")).assert_exit_code(0);
    }
    directory.run("merge p1 p2 --out merged").assert_exit_code(0);
    assert!(read_results(&directory, "whole") == read_results(&directory, "merged"));
    let (rows, scenario) = (directory.table("merged/fights.parquet"), scenario(&[BOSS, layers]));
    assert!(rows.column("fight").unwrap().i64().unwrap().iter().eq((0..140_000).map(Some)));
    for fight in [0, 69_999, 70_000, 131_071, 131_072, 139_999] {
        assert_row_is_stored(&rows, fight, &scenario.fight(fight as u64).unwrap());
    }
}

/// Unlike in the engine's own test, each worker reuses its state between fights, and the aggregates are compared too.
#[test]
fn every_tick_stores_the_same_run_and_a_replay_ends_in_the_stored_row() {
    // Not on rayon: a worker that waits for polars takes further seeds, until its stack overflows.
    for seed in 0..scale_case_count(24) {
        let directory = TestDirectory::new();
        directory.write("s.toml", generate_scenario(seed));
        let [skipping, every_tick] =
            ["--out a", "--out b --every-tick"].map(|flags| directory.run(&format!("run s.toml --fights 40 {flags}")));
        if skipping.status != Some(0) {
            assert_eq!(skipping.assert_input_error("cannot swap").stderr, every_tick.stderr);
            continue;
        }
        assert!(read_results(&directory, "a") == read_results(&directory, "b"), "scenario {seed}");
        std::fs::remove_file(directory.path("s.toml")).unwrap();
        let replay = directory.run("replay a --fight 17 --json");
        let last_line = replay.assert_exit_code(0).stdout.lines().last().unwrap();
        assert_row_is_stored(&directory.table("a/fights.parquet"), 17, &serde_json::from_str(last_line).unwrap());
    }
}

#[track_caller]
fn assert_row_is_stored(rows: &DataFrame, index: usize, expected: &FightRow) {
    assert_eq!(expected.len(), rows.width());
    for (name, value) in expected {
        let stored = rows.column(name).unwrap().get(index).unwrap();
        assert_eq!((stored.get_str(), stored.is_null()), (value.as_str(), value.is_null()), "{name}");
        assert!(!value.is_number() || stored.extract::<f64>() == value.as_f64(), "{name}: {stored} is not {value}");
    }
}

#[test]
fn stored_labels_and_nulls_equal_the_simulated_rows() {
    let layers = [ELITE, STOCHASTIC_LAYER];
    let directory = TestDirectory::with(&layers);
    directory.run("run s.toml --fights 200 --out r").assert_exit_code(0);
    let (rows, scenario) = (directory.table("r/fights.parquet"), scenario(&layers));
    assert!((1..200).contains(&rows.column("killed_by").unwrap().null_count()));
    (0..200).for_each(|fight| assert_row_is_stored(&rows, fight, &scenario.fight(fight as u64).unwrap()));
}

#[test]
fn a_missing_repeated_or_foreign_shard_is_refused() {
    let directory = create_shards();
    directory.run("merge p1 p3 --out m").assert_input_error("shard 2/3 is missing");
    directory.run("merge p1 p2 p2 p3 --out m").assert_input_error("shard 2/3 is given twice");
    directory.run("merge p1 p2 p3 --out p1").assert_input_error("would be lost");
    for (flags, reason) in
        [("--shard 2/3 --seed 2", "run.seed"), ("--shard 2/4", "shard 2/4"), ("--shard 2/3 --no-rows", "no rows")]
    {
        directory.run(&format!("run s.toml {flags} --out other")).assert_exit_code(0);
        directory.run("merge p1 other p3 --out m").assert_input_error(reason);
    }
    assert!(!directory.path("m").exists());
}

/// A stand-in for `sbatch` that runs the job at once, for each task of its array.
#[cfg(unix)]
const MOCK_SBATCH: &str = r#"#!/usr/bin/env bash
task_count=1
while [ "$1" != /dev/stdin ]; do
    [[ $1 != --array=* ]] || task_count=${1##*-}
    shift
done
script=$(cat)
for ((task = 1; task <= task_count; task++)); do
    SLURM_ARRAY_TASK_ID=$task SLURM_CPUS_PER_TASK=1 bash -c "$script" "$@" >/dev/null || exit
done
echo 1
"#;

#[cfg(unix)]
#[test]
fn slurm_script_passes_run_flags_to_the_shards_and_report_flags_to_the_merge() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
    directory.write("bin/sbatch", MOCK_SBATCH);
    std::fs::set_permissions(directory.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink(assert_cmd::cargo_bin!("affix-sim"), directory.path("bin/affix-sim")).unwrap();
    let mut command = std::process::Command::new(get_project_path("cluster/slurm.sh"));
    command.args(["s.toml", "2", "merged", "--fights", "10", "--csv"]).current_dir(directory.path(""));
    command.env("PATH", format!("{}:{}", directory.path("bin").display(), std::env::var("PATH").unwrap()));
    crate::support::CommandOutput::of(command).assert_exit_code(0);
    assert_eq!(directory.json("merged/summary.json")["fights"], 10);
    assert!(directory.path("merged/metrics.csv").exists() && !directory.path("merged-shards/1/metrics.csv").exists());
}
