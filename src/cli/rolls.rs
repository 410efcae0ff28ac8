//! `affix-sim rolls`.

use super::args::{Output, SimulationArgs, parse_fraction, parse_sample_count};
use super::pipeline::Pipeline;
use super::session::Session;
use super::{Console, Result, Verdict};
use crate::error::bail;
use crate::report::Report;
use crate::report::pages::rolls::{RollSource, build_report};
use crate::roll::{Rarity, RollRules};
use crate::store::log::{ColumnMapping, LogFormat, has_log_extension};
use crate::store::roll_log::{encode_roll_log, read_roll_log};
use crate::study::rolls::{
    RollCounts, RollTestOptions, SamplingOptions, count_sampled_rolls, sample_rolls_from_rules, test_rolls,
};
use std::path::PathBuf;

/// Test elite rolls against the exact odds: the simulator's own, or a game's log
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  affix-sim rolls --emit example.csv\n  affix-sim rolls --observed playtest.csv --junit rolls.xml"
)]
pub struct Args {
    /// A scenario, or a file with only [roll] and [rarity] [default: the game's rules]
    scenario: Option<PathBuf>,
    /// Test these logs as one: CSV, JSON Lines or Parquet, with the columns rarity, archetype, affixes and maybe count
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["rolls", "seed", "emit"])]
    observed: Vec<PathBuf>,
    /// Read a column from another header, as in count=n; `count=` counts each row once. May be repeated
    #[arg(long = "column", value_name = "NAME=HEADER", requires = "observed")]
    columns: Vec<ColumnMapping>,
    /// Test only these rarities, as in rare,epic [default: all, and each that can roll needs rolls]
    #[arg(long = "rarity", value_name = "A,B", value_delimiter = ',')]
    rarities: Vec<Rarity>,
    /// Rolls for each rarity and archetype
    #[arg(long, value_name = "N", default_value = "1M", value_parser = parse_sample_count)]
    #[arg(allow_negative_numbers = true)]
    rolls: u64,
    /// The probability of a false alarm, for the whole command
    #[arg(long, default_value = "0.001", value_parser = parse_fraction)]
    alpha: f64,
    /// Write the rolls as a log that --observed reads
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    /// Write the verdicts as JUnit XML here too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(mut self, console: Console) -> Result<Verdict> {
        // `--observed` takes several files, so it also takes a scenario that follows it.
        let is_scenario =
            |path: &mut PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        if self.scenario.is_none() && self.observed.len() > 1 {
            self.scenario = self.observed.pop_if(is_scenario);
        }
        if self.rarities.is_empty() {
            self.rarities = Rarity::ALL.into();
        }
        Pipeline::new("rolls", &self.output, self.scenario.iter().chain(&self.observed), console)
            .with_threads(&self.simulation)
            .with_junit(self.junit.as_deref())
            .execute(|| self.load_rules(console), |(rules, seed), session| self.run_test(&rules, seed, session))
    }

    /// Checks the arguments, and returns the rules and the seed.
    fn load_rules(&self, console: Console) -> Result<(RollRules, u64)> {
        if let Some(log) = self.scenario.as_deref().filter(|path| has_log_extension(path)) {
            bail!("{} is a log, not a scenario; put --observed before it", log.display());
        }
        super::args::check_logs_are_distinct(&self.observed)?;
        self.emit.as_deref().map(LogFormat::from_path).transpose()?;
        let (rules, warnings, seed) =
            self.simulation.changes.read_source(self.scenario.as_deref())?.compile_roll_rules()?;
        console.warn(&warnings);
        Ok((rules, self.simulation.seed.unwrap_or(seed)))
    }

    fn run_test(&self, rules: &RollRules, seed: u64, session: &mut Session) -> Result<Report> {
        let (counts, source) = if self.observed.is_empty() {
            (self.sample_rolls(rules, seed, session)?, RollSource::Sampler { rolls_per_cell: self.rolls, seed })
        } else {
            let log = session.with_progress(None, "rows", |runner| {
                read_roll_log(&runner, &self.observed, &self.columns, rules, &self.rarities)
            })?;
            (log.counts, RollSource::Log { paths: &self.observed, possible_count_headers: log.possible_count_headers })
        };
        let options = RollTestOptions { alpha: self.alpha };
        let result = test_rolls(&crate::batch::Runner::default(), &counts, &options)?;
        Ok(build_report(rules, &result, &source))
    }

    fn sample_rolls(&self, rules: &RollRules, seed: u64, session: &mut Session) -> Result<RollCounts> {
        let export = self.emit.as_deref().map(|path| session.claim_export(path)).transpose()?;
        let options = SamplingOptions { rolls_per_cell: self.rolls, rarities: self.rarities.clone() };
        let total = Some(count_sampled_rolls(rules, &options));
        let counts =
            session.with_progress(total, "rolls", |runner| sample_rolls_from_rules(&runner, rules, seed, &options))?;
        if let (Some(export), Some(path)) = (export, &self.emit) {
            session.write_export(export, encode_roll_log(&counts, path)?);
        }
        Ok(counts)
    }
}
