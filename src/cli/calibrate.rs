//! `affix-sim calibrate`.

use super::args::{self, Output, SimulationArgs};
use super::pipeline::Pipeline;
use super::{Console, Result, Verdict};
use crate::error::Error;
use crate::report::pages;
use crate::scenario::Scenario;
use crate::store::fight_log::read_fight_log;
use crate::store::log::ColumnMapping;
use crate::study::calibrate::{CalibrationOptions, apply_variants, calibrate, estimate_fight_count};
use crate::study::vary::SearchRange;
use std::path::PathBuf;

/// Test a scenario against a log of real fights, and fit inputs to that log
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  affix-sim calibrate scenarios/mech.toml --observed playtest.csv\n  \
    affix-sim calibrate scenarios/mech.toml --observed playtest.csv --vary boss.hp_mult=3..8\n\n\
    The log has a row for each fight: outcome (win, trade, death, timeout or quit) and duration_s, and optionally \
    damage_taken, killed_by, phase and variant.\n\n\
    Exit status: 0 the scenario could have produced the log, 1 it differs, 2 bad input, 3 too few fights.")]
pub struct Args {
    /// The scenario's TOML file
    scenario: PathBuf,
    /// The log: CSV, JSON Lines, a JSON array or Parquet. Several files are read as one
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    observed: Vec<PathBuf>,
    /// Read a column under another header, as in duration_s=seconds. NAME= ignores it. May be repeated
    #[arg(long, value_name = "NAME=HEADER")]
    column: Vec<ColumnMapping>,
    /// A key to fit, and its range, as in boss.hp_mult=3..8 or 'player.power*=0.5..2'. May be repeated
    #[arg(long, value_name = "KEY=LO..HI")]
    vary: Vec<SearchRange>,
    /// The probability of a false alarm, for the whole test
    #[arg(long, default_value = "0.01", value_parser = args::parse_fraction)]
    alpha: f64,
    /// Simulated fights for each test and each point of a fit [default: in proportion to the log]
    #[arg(long, value_name = "N", value_parser = args::parse_sample_count, allow_negative_numbers = true)]
    fights: Option<u64>,
    /// Also write the verdict as JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let options = CalibrationOptions { ranges: self.vary.clone(), alpha: self.alpha, fight_count: self.fights };
        let load = || {
            super::args::check_logs_are_distinct(&self.observed)?;
            let scenario = self.simulation.load(&self.scenario, console)?;
            let log = read_fight_log(&self.observed, &self.column, |variant| check_variant(&scenario, variant))?;
            Ok((scenario, log))
        };
        let inputs = [&self.scenario].into_iter().chain(&self.observed);
        let pipeline = Pipeline::new("calibrate", &self.output, inputs, console).with_threads(&self.simulation);
        pipeline.with_junit(self.junit.as_deref()).execute(load, |(scenario, log), session| {
            let total = estimate_fight_count(log.fights.len() as u64, &options);
            let calibration = session
                .with_progress(Some(total), "fights", |runner| calibrate(&runner, &scenario, &log.fights, &options))?;
            let run_command = self.simulation.build_command("run", &self.scenario);
            Ok(pages::calibrate::build_report(&scenario, &calibration, &log.unread_headers, &run_command))
        })
    }
}

fn check_variant(scenario: &Scenario, variant: &str) -> Result<(), String> {
    let reason = match apply_variants(scenario, variant) {
        Ok(_) => return Ok(()),
        Err(Error::Scenario(diagnostics)) if !diagnostics.is_empty() => diagnostics[0].message.clone(),
        Err(error) => error.to_string(),
    };
    Err(format!("{reason} (to ignore this column, pass --column variant=)"))
}
