//! `sweep`: its points, cliffs and rankings.

use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, TestDirectory, number};
use serde_json::{Value, json};

fn list_column(table: &Value, column: &str) -> Vec<Value> {
    table.as_array().unwrap().iter().map(|row| row[column].clone()).collect()
}

#[test]
fn each_point_equals_a_plain_run() {
    let variants = "[variant]
        weak.weapon.gun.damage = 8
        strong.weapon.gun.damage = 14
        frail.player.hull = 60
        sturdy = { player.hull = 150, weapon.gun.damage = 11 }";
    let directory = TestDirectory::with(&[ELITE, STOCHASTIC_LAYER, variants]);
    let axes = "--vary variant=strong,weak --vary variant=frail,sturdy --vary 'enemy.dummy.hp*=1.5,'";
    directory.run(&format!("sweep s.toml {axes}")).assert_input_error("a value is missing");
    let sweep = directory.run(&format!("sweep s.toml {} --fights 400 --json", axes.replace(",'", "'"))).json();
    let points = [("strong", "frail"), ("strong", "sturdy"), ("weak", "frail"), ("weak", "sturdy")];
    for (row, (first, second)) in sweep["tables"]["sweep"].as_array().unwrap().iter().zip(points) {
        let flags = format!("--variant {first} --variant {second} --set enemy.dummy.hp=150 --fights 400 --json");
        let run = directory.run(&format!("run s.toml {flags}")).json();
        assert_eq!([&row["variant"], &row["variant2"]], [first, second]);
        for (name, estimate) in run["metrics"].as_object().unwrap() {
            assert_eq!([&row[name], &row[&format!("{name}.hi")]], [&estimate["value"], &estimate["hi"]], "{name}");
        }
    }
}

#[test]
fn cliffs_name_thresholds_and_cooldown_rounding() {
    let directory = TestDirectory::with(&[BOSS, r#"enemy.dummy.affixes = ["reflective_burst"]"#]);
    directory
        .run("sweep s.toml --fights 50 --vary weapon.gun.damage=10..13:1")
        .assert_stdout_contains("11 and 12: a hit of gun starts to meet reflective_burst's threshold");
    directory
        .run("sweep s.toml --fights 50 --vary weapon.gun.rate=18..21:1")
        .assert_stdout_contains("19 and 20: gun's cooldown rounds to 3 ticks instead of 4");
    let smooth = directory.run("sweep s.toml --fights 50 --vary enemy.dummy.hp=100..500:100 --json").json();
    assert_eq!(smooth["tables"]["cliffs"], json!([]));
}

/// The gun deals 10 HP per second, which is 6% of 167 HP.
#[test]
fn cliff_names_regeneration() {
    let pair = r#"elite.affixes = ["regenerating", "hardened"]
        affix.hardened.ramp = 1
        run.time_limit = 400"#;
    TestDirectory::with(&[ELITE, pair])
        .run("sweep s.toml --fights 200 --vary enemy.dummy.hp=100..200:25")
        .assert_stdout_contains("enemy.dummy.hp 150 and 175: the minimum DPS to out-damage regeneration is 6.0%");
}

/// The player is beyond the burst's radius, so its threshold changes nothing.
#[test]
fn crossing_a_threshold_is_no_cliff_unless_a_metric_moves() {
    let layer = r#"enemy.dummy.affixes = ["reflective_burst"]
        player.distance = 900"#;
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, layer]);
    let summary =
        directory.run("sweep s.toml --fights 300 --vary affix.reflective_burst.threshold=4..16:2 --json").json();
    assert_eq!(summary["tables"]["cliffs"], json!([]));
}

/// Every seed has the same distribution, so each of the 199 steps is noise.
#[test]
fn noise_gives_no_cliff_among_many_steps() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
    let summary = directory.run("sweep s.toml --fights 60 --vary run.seed=1..200:1 --json").json();
    assert_eq!(summary["tables"]["cliffs"], json!([]));
}

/// Every loadout wins, so the time to kill decides. `twin` is a copy of `gun`.
#[test]
fn loadouts_are_ranked_with_ties_marked() {
    let weapons = "[weapon]
        twin = { damage = 10, rate = 1 }
        cannon = { damage = 40, rate = 1 }
        pistol = { damage = 2, rate = 1 }";
    let directory = TestDirectory::with(&[BOSS, weapons]);
    let command = "sweep s.toml --fights 100 --vary 'player.weapons=2 of pistol,gun,twin,cannon'";
    let ranking = &directory.run(&format!("{command} --json")).json()["tables"]["ranking"];
    let loadouts = ["[gun,cannon]", "[twin,cannon]", "[pistol,cannon]", "[gun,twin]", "[pistol,gun]", "[pistol,twin]"];
    assert_eq!(list_column(ranking, "player.weapons"), loadouts);
    assert_eq!(list_column(ranking, "rank"), [1, 1, 3, 4, 5, 5]);
    assert_eq!(list_column(ranking, "tied"), ["yes", "yes", "no", "no", "yes", "yes"]);
    directory.run(command).assert_stdout_contains("tied with [twin,cannon]");
}

#[test]
fn requested_metric_is_shown_and_target_is_drawn() {
    let directory = TestDirectory::with(&[BOSS, r#"targets."hits.mean" = { min = 12, max = 18 }"#]);
    let command = "sweep s.toml --fights 10 --vary enemy.dummy.hp+=0..100:100 --metric hits.mean --out r";
    directory.run(command).assert_stdout_contains("Mean hits");
    let hits = list_column(&directory.json("r/summary.json")["tables"]["sweep"], "hits.mean");
    assert_eq!(hits.iter().map(number).collect::<Vec<_>>(), [10.0, 20.0]);
    assert!(directory.read("r/charts/sweep_hits_mean.svg").to_lowercase().contains("target"));
}

/// Each fight costs 54.1 HP: the aura deals 6 HP per second for 9.02 s.
#[test]
fn level_is_swept_by_attempt() {
    let directory = TestDirectory::with(&[BOSS, r#"enemy.dummy.affixes = ["burning_aura"]"#]);
    directory.write("level.toml", r#"level.stages = [{ scenario = "s.toml", repeat = 3 }]"#);
    let summary = directory.run("sweep level.toml --fights 5 --vary player.hull=50..200:50 --json").json();
    assert_eq!(list_column(&summary["tables"]["sweep"], "fights_won.mean"), [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn rejects_conflicting_and_empty_axes() {
    let directory = TestDirectory::with(&[BOSS]);
    for (flags, message) in [
        ("", "nothing to sweep"),
        ("--vary run.seed=1,2 --seed 4", "both set run.seed"),
        ("--vary player.hull=1,2 --vary player.hull=3", "varied twice"),
        ("--vary run.fights=1,2", "changes nothing"),
        ("--vary player.hull=1,2 --metric win_rat", "did you mean `win_rate`?"),
        ("--vary 'player.weapons=1 of gun,gnu'", "gnu"),
    ] {
        directory.run(&format!("sweep s.toml {flags}")).assert_input_error(message);
    }
}
