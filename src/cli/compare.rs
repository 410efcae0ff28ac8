//! `affix-sim compare`.

use super::args::{self, Output, SimulationArgs};
use super::pipeline::Pipeline;
use super::{Console, Result, Verdict};
use crate::error::Error;
use crate::report::pages;
use crate::scenario::{Override, Scenario};
use crate::study::compare::{CompareOptions, compare_scenarios, with_seed};
use std::path::PathBuf;

/// Simulate two scenarios, or one with and without a change, on the same draws
///
/// With one file, --set is the change. If no --set changes an input of the fight, --variant is the change. With two
/// files, both flags apply to both.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  affix-sim compare scenarios/mech.toml --set boss.hp_mult=5.5\n  \
    affix-sim compare old/mech.toml scenarios/mech.toml")]
pub struct Args {
    /// The scenario before
    before: PathBuf,
    /// The scenario after [default: the first, with the change]
    after: Option<PathBuf>,
    /// As --set, but on both sides. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    both: Vec<Override>,
    /// Fights for each side
    #[arg(long, value_name = "N", default_value = "200k", value_parser = args::parse_sample_count)]
    #[arg(allow_negative_numbers = true)]
    fights: u64,
    /// Show this metric first, even if it does not change. May be repeated
    #[arg(long = "metric", value_name = "METRIC")]
    metrics: Vec<String>,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let inputs = [&self.before].into_iter().chain(&self.after);
        Pipeline::new("compare", &self.output, inputs, console).with_threads(&self.simulation).execute(
            || {
                let scenarios = self.load_scenarios(console)?;
                Ok((self.resolve_metrics(&scenarios)?, scenarios))
            },
            |(metrics, [before, after]), session| {
                let options = CompareOptions { fight_count: self.fights };
                let comparison = session.with_progress(Some(2 * self.fights), "fights", |runner| {
                    compare_scenarios(&runner, &before, &after, &options)
                })?;
                Ok(pages::compare::build_report([&before, &after], &comparison, &metrics))
            },
        )
    }

    fn load_scenarios(&self, console: Console) -> Result<[Scenario; 2]> {
        let (mut before_args, mut after_args) = (self.simulation.clone(), self.simulation.clone());
        if self.after.is_none() {
            // A key such as `run.seed` selects the fights of both sides, and is never the change.
            let changes = &mut before_args.changes;
            changes.set.retain(|change| change.key.is_metadata());
            if changes.set.len() == self.simulation.changes.set.len() {
                changes.variants.clear();
            }
        }
        for side in [&mut before_args, &mut after_args] {
            side.changes.set.splice(..0, self.both.iter().cloned());
        }
        let before = before_args.load(&self.before, console)?;
        let after = after_args.read_source(self.after.as_ref().unwrap_or(&self.before))?.compile_with_variants()?;
        let new_warnings = after.warnings().iter().filter(|warning| !before.warnings().contains(warning));
        console.warn(&new_warnings.cloned().collect::<Vec<_>>());
        let after = with_seed(&after, before.plan.seed)?.into_owned();
        Ok([before, after])
    }

    /// The canonical name of each `--metric`, which either scenario may have.
    fn resolve_metrics(&self, [before, after]: &[Scenario; 2]) -> Result<Vec<String>> {
        let resolve = |name: &String| match before.plan.schema.metric(name).or_else(|_| after.plan.schema.metric(name))
        {
            Ok(metric) => Ok(metric.name.clone()),
            Err(reason) => Err(Error::Input(format!("--metric: {reason}"))),
        };
        self.metrics.iter().map(resolve).collect()
    }
}
