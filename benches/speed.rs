//! Fights and rolls a second, on one thread. Compare figures only within one run.
//!
//! `library` goes through the crate's API. The rest time the whole command, as a user would.

use affix_sim::Scenario;
use divan::Bencher;
use divan::counter::ItemsCount;
use std::process::{Command, Stdio};

/// `lab` has defined effects, and `level` is a level.
const SHIPPED: [&str; 8] =
    ["mech", "elites", "hive-queen", "killer-croc", "junkrat-captains", "mirror-warden", "lab", "level"];

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    divan::Divan::default().sample_count(5).sample_size(1).config_with_args().main();
}

/// The shipped scenarios, then those that each stress one part of the engine.
fn list_scenarios() -> Vec<String> {
    let files = std::fs::read_dir("benches/scenarios").unwrap().map(|entry| entry.unwrap().path());
    let mut stress_tests: Vec<_> = files.map(|path| path.display().to_string()).collect();
    stress_tests.sort();
    SHIPPED.iter().map(|name| format!("scenarios/{name}.toml")).chain(stress_tests).collect()
}

/// Times a command that simulates `item_count` fights or rolls.
fn time_command(bencher: Bencher, item_count: u64, arguments: &str) {
    let output_directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_affix-sim"));
    command
        .args(arguments.split(' '))
        .args(["--quiet", "--threads", "1", "--out"])
        .arg(output_directory.path().join("out"));
    command.stdout(Stdio::null());
    bencher.counter(ItemsCount::new(item_count)).bench_local(|| assert!(command.status().unwrap().success()));
}

mod engine {
    use super::*;

    #[divan::bench(args = list_scenarios())]
    fn library(bencher: Bencher, path: &str) {
        let (scenario, fights) = (Scenario::load(path).unwrap(), 20_000_u64);
        bencher.counter(ItemsCount::new(fights)).bench(|| scenario.run(fights).unwrap());
    }

    #[divan::bench(args = SHIPPED)]
    fn skipping(bencher: Bencher, name: &str) {
        time_command(bencher, 200_000, &format!("run scenarios/{name}.toml --fights 200k --no-rows"));
    }

    #[divan::bench(args = SHIPPED)]
    fn every_tick(bencher: Bencher, name: &str) {
        time_command(bencher, 20_000, &format!("run scenarios/{name}.toml --fights 20k --no-rows --every-tick"));
    }
}

#[divan::bench]
fn roll(bencher: Bencher) {
    // 36 cells can roll.
    time_command(bencher, 36 * 3_000_000, "rolls --rolls 3M");
}

/// Fights that are so short that aggregating them is much of the work.
#[divan::bench]
fn aggregate(bencher: Bencher) {
    time_command(bencher, 2_000_000, "run benches/scenarios/short.toml --fights 2M --no-rows");
}

/// What this takes over `aggregate` is the cost of the rows.
#[divan::bench]
fn aggregate_and_write_rows(bencher: Bencher) {
    time_command(bencher, 2_000_000, "run benches/scenarios/short.toml --fights 2M");
}

/// Compare these with `engine::skipping`.
mod studies {
    use super::*;

    #[divan::bench]
    fn compare(bencher: Bencher) {
        time_command(bencher, 2 * 100_000, "compare scenarios/mech.toml --set boss.hp_mult=5.1 --fights 100k");
    }

    #[divan::bench]
    fn sweep(bencher: Bencher) {
        time_command(bencher, 11 * 20_000, "sweep scenarios/mech.toml --vary boss.hp_mult=4.5..5.5:0.1 --fights 20k");
    }

    #[divan::bench]
    fn check(bencher: Bencher) {
        let baseline_directory = tempfile::tempdir().unwrap();
        let baseline = baseline_directory.path().join("mech.toml");
        let arguments = format!("check scenarios/mech.toml --update --fights 100k --baseline {}", baseline.display());
        time_command(bencher, 100_000, &arguments);
    }

    #[divan::bench]
    fn sensitivity(bencher: Bencher) {
        time_command(bencher, 500_000, "sensitivity scenarios/mech.toml --fights 500k");
    }

    /// Fits one input to 200 of the model's own fights. The search decides the number of fights, so it is timed as a whole.
    #[divan::bench]
    fn calibrate(bencher: Bencher) {
        let scenario = Scenario::load("scenarios/mech.toml").unwrap();
        let format_fight = |index| {
            let row = scenario.fight(index).unwrap();
            format!("{},{}\n", row["outcome"].as_str().unwrap(), row["duration_s"])
        };
        let log = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
        std::fs::write(&log, format!("outcome,duration_s\n{}", (0..200).map(format_fight).collect::<String>()))
            .unwrap();
        let arguments =
            format!("calibrate scenarios/mech.toml --observed {} --vary boss.hp_mult=4..6", log.path().display());
        time_command(bencher, 1, &arguments);
    }

    /// The number of fights follows from the search, so this one is timed as a whole.
    #[divan::bench]
    fn tune(bencher: Bencher) {
        time_command(bencher, 1, "tune scenarios/mech.toml --vary boss.hp_mult=2..8 --goal ttk.p50=90 --fights 10k");
    }

    /// Counts each of the 93 sets once, though it also simulates them bare and with each interaction off.
    #[divan::bench]
    fn combos(bencher: Bencher) {
        time_command(bencher, 93 * 2_000, "combos scenarios/elites.toml --fights 2k");
    }
}
