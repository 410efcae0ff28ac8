//! `affix-sim combos`.

use super::args::{self, Output, SimulationArgs};
use super::pipeline::Pipeline;
use super::{Console, Result, Verdict};
use crate::error::bail;
use crate::report::pages;
use crate::study::combos::{CombosOptions, count_fights, simulate_combos};
use std::path::PathBuf;

/// Simulate every affix set: which are unfair, which pairs have synergy, and what each interaction adds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim combos scenarios/elites.toml --variant early")]
pub struct Args {
    /// A scenario with an [elite]
    scenario: PathBuf,
    /// Fights for each set. Beyond 400 sets, only the most dangerous and the most frequent get this many
    #[arg(long, value_name = "N", default_value = "20k", value_parser = args::parse_sample_count)]
    #[arg(allow_negative_numbers = true)]
    fights: u64,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let (path, options) = (self.scenario.display(), CombosOptions { fight_count: self.fights });
        let load = || {
            let scenario = self.simulation.load(&self.scenario, console)?;
            if scenario.plan.is_level() {
                bail!("{path} is a level; run `combos` on the scenario of one of its elite stages");
            } else if scenario.plan.cells().is_empty() {
                bail!(
                    "{path} is a boss fight, and only an [elite] rolls affixes; to find a boss's worst case, use \
                     `sweep`, or `run` and then `replay --pick slowest`"
                );
            }
            Ok(scenario)
        };
        let pipeline = Pipeline::new("combos", &self.output, [&self.scenario], console).with_threads(&self.simulation);
        pipeline.execute(load, |scenario, session| {
            let total = count_fights(&scenario, &options)?;
            let combos =
                session.with_progress(Some(total), "fights", |runner| simulate_combos(&runner, &scenario, &options))?;
            let run_command = self.simulation.build_command("run", &self.scenario);
            Ok(pages::combos::build_report(&scenario, &combos, self.fights, &run_command))
        })
    }
}
