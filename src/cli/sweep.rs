//! `affix-sim sweep`.

use super::args::label_file;
use super::args::{self, Output, SimulationArgs};
use super::pipeline::Pipeline;
use super::{Console, Result, Verdict};
use crate::error::Error;
use crate::report::pages;
use crate::scenario::Scenario;
use crate::study::sweep::{Grid, SweepOptions, simulate_sweep};
use crate::study::vary::SweepValues;
use std::path::PathBuf;

/// Simulate a range of values, variants, loadouts or scenarios, and find the cliffs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  affix-sim sweep scenarios/mech.toml --vary weapon.rifle.rate=8..16:0.5\n  \
    affix-sim sweep scenarios/mech.toml --vary 'weapon.rifle.damage*=0.8..1.2:0.1'\n  \
    affix-sim sweep scenarios/mech.toml --vary 'player.weapons=2 of rifle,coilgun,cannon,mortar'\n  \
    affix-sim sweep scenarios/mech.toml scenarios/hive-queen.toml --vary variant=early,middle,late")]
pub struct Args {
    /// One scenario, or several to compare
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// KEY=a..b:step, KEY=a,b,c, KEY*=FACTORS, 'KEY=2 of a,b,c' or variant=a,b,c. One gives curves, two a heat map
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<SweepValues>,
    /// A metric to chart and to show in the tables. May be repeated; the first one ranks loadouts
    #[arg(long, default_values = SweepOptions::DEFAULT_METRICS)]
    metric: Vec<String>,
    /// Fights for each point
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
        let pipeline = Pipeline::new("sweep", &self.output, &self.scenarios, console).with_threads(&self.simulation);
        pipeline.execute(
            || Grid::new(self.load_scenarios()?, self.vary.clone()),
            |grid, session| {
                console.warn(grid.warnings());
                let metrics =
                    grid.find_metrics(&self.metric).map_err(|reason| Error::Input(format!("--metric: {reason}")))?;
                let options = SweepOptions { fight_count: self.fights, metrics: self.metric.clone() };
                let total = grid.get_point_count() as u64 * self.fights;
                let sweep =
                    session.with_progress(Some(total), "fights", |runner| simulate_sweep(&runner, &grid, &options))?;
                Ok(pages::sweep::build_report(&grid, &sweep, &metrics))
            },
        )
    }

    /// Each scenario after its label.
    fn load_scenarios(&self) -> Result<Vec<(String, Scenario)>> {
        let load = |path: &PathBuf| {
            Ok((label_file(path, &self.scenarios), self.simulation.read_source(path)?.compile_with_variants()?))
        };
        self.scenarios.iter().map(load).collect()
    }
}
