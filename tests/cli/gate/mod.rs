//! `check` fails on a real change, names its cause, and passes otherwise.

mod baselines;
mod definitions;
mod report;
mod verdicts;

use crate::support::{CommandOutput, TestDirectory};
use serde_json::Value;

const BASELINE_PATH: &str = "reports/baselines/s.toml";
const TARGET_LAYER: &str = "targets = { win_rate.min = 0.5 }";

/// A directory with the scenario `s.toml` and its baseline.
fn create_accepted(layers: &[&str]) -> TestDirectory {
    let directory = TestDirectory::with(layers);
    run_check(&directory, "--update").assert_exit_code(0).assert_stdout_contains("accepted as a new baseline");
    directory
}

fn run_check(directory: &TestDirectory, flags: &str) -> CommandOutput {
    directory.run(&format!("check s.toml --fights 40k {flags}"))
}

/// The `column` of each row of `table` whose verdict is `verdict`.
fn list_column<'a>(summary: &'a Value, table: &str, verdict: &str, column: &str) -> Vec<&'a str> {
    let rows = summary["tables"][table].as_array().unwrap().iter().filter(|row| row["verdict"] == verdict);
    rows.map(|row| row[column].as_str().unwrap()).collect()
}
