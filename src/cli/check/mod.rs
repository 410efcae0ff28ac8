//! `affix-sim check`.

mod records;
mod subjects;

use super::args::{self, Output, SimulationArgs};
use super::pipeline::Pipeline;
use super::session::Session;
use super::{Console, Result, Verdict};
use crate::batch::Runner;
use crate::report::Report;
use crate::report::pages::check::{CheckReportInput, ScenarioEntry, build_report};
use crate::scenario::Scenario;
use crate::store::baseline::{BaselineDirectory, create_missing_reference_error};
use crate::store::history::History;
use crate::study::check::{Baseline, CheckOptions, CheckResult, check_scenario, count_max_fights};
use records::{Recorder, detect_commit};
use std::path::{Path, PathBuf};
use subjects::{Subject, list_scenario_files, load_subjects};

/// Test scenarios against their targets and baselines, and report what moved and why
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  affix-sim check scenarios --update\n  \
    affix-sim check scenarios --all-variants --history history.jsonl")]
pub struct Args {
    /// Scenarios, or directories with scenarios directly inside
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The directory of baselines
    #[arg(long, value_name = "DIR", default_value = "reports/baselines")]
    baseline: PathBuf,
    /// Accept the current results as the baselines
    #[arg(long)]
    update: bool,
    /// Also check each [variant.NAME] of each scenario, against a baseline of its own
    #[arg(long, conflicts_with = "variants")]
    all_variants: bool,
    /// Append the results to this file, and chart the trend
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The commit or changelist to record in the history [default: git's HEAD]
    #[arg(long, value_name = "ID", requires = "history")]
    commit: Option<String>,
    /// The maximum number of fights for each scenario. Each affix set gets up to a tenth of it
    #[arg(long, value_name = "N", default_value = "1M", value_parser = args::parse_sample_count)]
    #[arg(allow_negative_numbers = true)]
    fights: u64,
    /// The probability of a false alarm, for the whole command
    #[arg(long, default_value = "0.001", value_parser = args::parse_fraction)]
    alpha: f64,
    /// Also write the verdicts to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let files = list_scenario_files(&self.paths);
        let inputs = files.iter().flatten().chain([&self.baseline]).chain(&self.history);
        Pipeline::new("check", &self.output, inputs, console)
            .with_default_directory(Path::new("reports").join("check"))
            .with_threads(&self.simulation)
            .with_junit(self.junit.as_deref())
            .execute(|| files, |files, session| self.check_files(&files, session))
    }

    fn check_files(&self, files: &[PathBuf], session: &Session) -> Result<Report> {
        let history = self.history.as_deref().map(History::open).transpose()?;
        let commit = history.as_ref().and_then(|_| self.commit.clone().or_else(|| detect_commit(&files[0])));
        let subjects = load_subjects(files, &self.simulation, self.all_variants, session.console);
        let alpha = self.alpha / subjects.len() as f64;
        let options = CheckOptions { max_fight_count: self.fights, alpha, update: self.update };
        let directory = BaselineDirectory(&self.baseline);

        let scenarios = subjects.iter().flat_map(|subject| &subject.scenario);
        let max_fight_count =
            scenarios.map(|scenario| count_max_fights(scenario, &options)).fold(0, u64::saturating_add);
        let (mut entries, mut recorder) = (vec![], Recorder::new(commit));
        session.with_progress(Some(max_fight_count), "fights", |runner| {
            for Subject { file, name, scenario } in subjects {
                let mut baseline = None;
                let outcome = scenario.and_then(|scenario| {
                    let result;
                    (result, baseline) = check_and_store(&scenario, &file, &name, &directory, &options, &runner)?;
                    Ok((scenario, result))
                });
                let outcome =
                    outcome.inspect_err(|error| session.console.error(error)).map_err(|error| error.to_string());
                let entry = ScenarioEntry { baseline_path: directory.get_path(&name), name, outcome };
                recorder.add(&entry, baseline.as_ref());
                entries.push(entry);
            }
        });
        Ok(build_report(&CheckReportInput {
            entries: &entries,
            orphans: &directory.find_orphans(&entries.iter().map(|entry| entry.baseline_path.as_path()).collect()),
            history: &history.map(|history| history.append(recorder.records)).transpose()?.unwrap_or_default(),
            max_fight_count: self.fights,
            alpha: self.alpha,
        }))
    }
}

/// Checks `scenario`, loaded from `file`, against the baseline `name`, and replaces that on an update.
/// Also returns the baseline that it was compared with.
fn check_and_store(
    scenario: &Scenario,
    file: &Path,
    name: &str,
    directory: &BaselineDirectory,
    options: &CheckOptions,
    runner: &Runner,
) -> Result<(CheckResult, Option<Baseline>)> {
    let (pending, baseline) = if options.update {
        directory.prepare_write(name, file).map(|(pending, previous)| (Some(pending), previous))?
    } else {
        (None, directory.read(name, file)?)
    };
    let mut result = check_scenario(runner, scenario, baseline.as_ref(), options)?;
    if let (Some(pending), Some(accepted)) = (pending, &mut result.accepted) {
        pending.write(accepted)?;
    }
    match &result.comparison {
        Some(comparison) if result.verdict == Verdict::Error => {
            Err(create_missing_reference_error(&directory.get_path(name), &comparison.missing_references))
        }
        _ => Ok((result, baseline)),
    }
}
