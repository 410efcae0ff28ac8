//! `affix-sim sensitivity`.

use super::args::{Output, SimulationArgs, parse_fraction, parse_sample_count};
use super::pipeline::Pipeline;
use super::{Console, Result, Verdict};
use crate::report::pages;
use crate::study::sensitivity::{InputSelector, SensitivityOptions, analyze_sensitivity};
use std::path::PathBuf;

/// Rank the scenario's guessed inputs by how much each changes the results
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    affix-sim sensitivity scenarios/mech.toml\n  \
    affix-sim sensitivity scenarios/mech.toml --vary 'weapon.*' --spread 10% --metric win_rate")]
pub struct Args {
    /// The scenario's TOML file
    scenario: PathBuf,
    /// A key or a pattern such as 'weapon.*', with an optional range: KEY=LO..HI or 'KEY*=0.8..1.2'. May be repeated
    /// [default: the inputs under `assumed` and [uncertainty]]
    #[arg(long, value_name = "KEY[=LO..HI]")]
    vary: Vec<InputSelector>,
    /// How far an input without a range varies in each direction, relative to its value
    #[arg(long, value_name = "SHARE", default_value = "20%", value_parser = parse_fraction)]
    spread: f64,
    /// A metric to analyse. May be repeated
    #[arg(long, value_delimiter = ',', default_values_t = SensitivityOptions::default().metrics)]
    metric: Vec<String>,
    /// The approximate number of fights in the whole study
    #[arg(long, value_name = "N", default_value = "3M", value_parser = parse_sample_count)]
    #[arg(allow_negative_numbers = true)]
    fights: u64,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let options = SensitivityOptions {
            inputs: self.vary,
            spread: self.spread,
            metrics: self.metric,
            fight_count: self.fights,
        };
        Pipeline::new("sensitivity", &self.output, [&self.scenario], console).with_threads(&self.simulation).execute(
            || self.simulation.load(&self.scenario, console),
            |scenario, session| {
                let sensitivity = session.with_progress(Some(options.fight_count), "fights", |runner| {
                    analyze_sensitivity(&runner, &scenario, &options)
                })?;
                let calibrate_command = self.simulation.build_command("calibrate", &self.scenario);
                Ok(pages::sensitivity::build_report(&scenario, &sensitivity, &calibrate_command))
            },
        )
    }
}
