//! `affix-sim tune`.

use super::args::label_file;
use super::args::{Output, SimulationArgs, parse_fraction, parse_sample_count};
use super::pipeline::Pipeline;
use super::{Console, Result, Verdict};
use crate::error::{Fault, bail};
use crate::report::pages::tune::{TunedScenario, build_report};
use crate::scenario::{self, Override, Scenario};
use crate::study::tune::{Goal, TuneOptions, tune};
use crate::study::vary::{Operator, SearchRange, SweepValues};
use std::path::PathBuf;

/// Find the least change of some keys that meets goals, and confirm it on fresh fights
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    affix-sim tune scenarios/mech.toml --vary boss.hp_mult=2..8 --goal ttk.p50=90 --keep 'win_rate>=0.8'\n  \
    affix-sim tune scenarios/mech.toml --vary boss.hp_mult=2..8 --vary boss.damage_mult=2..8 \
    --goal ttk.p50=90 --goal win_rate=70%..80%")]
pub struct Args {
    /// The scenarios' TOML files. The goals must hold in each
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// A key and the range to search, as in boss.hp_mult=2..8 or 'boss.hp_mult*=0.5..2'. May be repeated
    #[arg(long, required = true, value_name = "KEY=LO..HI")]
    vary: Vec<SearchRange>,
    /// A metric's value or range, as in ttk.p50=90 or win_rate=70%..90%. May be repeated [default: the [targets]]
    #[arg(long, value_name = "METRIC=VALUE")]
    goal: Vec<Goal>,
    /// A bound that takes priority over the goals, in quotes, as in 'win_rate>=0.9'. May be repeated
    #[arg(long, value_name = "BOUND")]
    keep: Vec<Goal>,
    /// Require the goals for each variant, as in variant=early,middle,late, or each value of a key
    #[arg(long, value_name = "KEY=a,b,c")]
    across: Option<SweepValues>,
    /// How far a metric may be from a goal that is one value, relative to that value
    #[arg(long, value_name = "SHARE", default_value = "1%", value_parser = parse_fraction)]
    within: f64,
    /// Fights on which the values are chosen, and as many to confirm them. Narrow goals take up to 64 times more
    #[arg(long, value_name = "N", default_value = "50k", value_parser = parse_sample_count)]
    #[arg(allow_negative_numbers = true)]
    fights: u64,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let options = TuneOptions {
            ranges: self.vary.clone(),
            goals: self.goal.clone(),
            constraints: self.keep.clone(),
            tolerance: self.within,
            fight_count: self.fights,
        };
        Pipeline::new("tune", &self.output, &self.scenarios, console).with_threads(&self.simulation).execute(
            || self.load_scenarios(console),
            |loaded, session| {
                let scenarios: Vec<_> = loaded.iter().map(|tuned| tuned.scenario.clone()).collect();
                let expected_count = options.estimate_fight_count() * scenarios.len() as u64;
                let tuning = session
                    .with_progress(Some(expected_count), "fights", |runner| tune(&runner, &scenarios, &options))?;
                Ok(build_report(&loaded, &options, &tuning))
            },
        )
    }

    /// Loads each file under each value of `--across`, and prints each distinct warning once.
    fn load_scenarios(&self, console: Console) -> Result<Vec<TunedScenario>> {
        let (mut scenarios, mut warnings) = (vec![], vec![]);
        for path in &self.scenarios {
            for (across_label, simulation) in self.expand_across()? {
                let scenario = simulation.read_source(path)?.compile_with_variants()?;
                warnings.extend(self.list_warnings(&scenario));
                let labels = (self.scenarios.len() > 1)
                    .then(|| label_file(path, &self.scenarios))
                    .into_iter()
                    .chain(across_label);
                let label = labels.collect::<Vec<_>>().join(", ");
                scenarios.push(TunedScenario { scenario, label, run_command: simulation.build_command("run", path) });
            }
        }
        warnings.sort();
        warnings.dedup();
        console.warn(&warnings);
        Ok(scenarios)
    }

    /// The flags for each value of `--across`, with a label.
    fn expand_across(&self) -> Result<Vec<(Option<String>, SimulationArgs)>> {
        let Some(SweepValues { key, operator, values, .. }) = &self.across else {
            return Ok(vec![(None, self.simulation.clone())]);
        };
        if self.vary.iter().any(|range| range.key == *key) {
            bail!("{key} is in both --across and --vary; remove it from one");
        }
        let expand = |value: &String| {
            let mut simulation = self.simulation.clone();
            let label = if key == "variant" {
                simulation.changes.variants.push(value.clone());
                value.clone()
            } else {
                let change = format!("{key}{operator}{value}");
                simulation.changes.set.push(Override::parse("--across", &change)?);
                change
            };
            Ok((Some(label), simulation))
        };
        values.iter().map(expand).collect()
    }

    /// The warnings that hold at both ends of the ranges. One that the search can remove would be false.
    fn list_warnings(&self, scenario: &Scenario) -> Vec<Fault> {
        let build_end = |get_bound: fn(&SearchRange) -> f64| {
            let mut source = scenario.source().clone();
            for range in self.vary.iter().filter(|range| !range.key.contains(['*', '?'])) {
                let Ok(key) = range.key.parse() else { continue };
                let end = match range.operator {
                    Operator::Set => {
                        // A `--set` of this key is not superseded: it is the value from which change is measured.
                        source.overrides.retain(|change| change.key != key);
                        Override::new("--vary", key, get_bound(range))
                    }
                    Operator::Multiply => {
                        Override::relative("--vary", key, scenario::Operator::Multiply, get_bound(range))
                    }
                    Operator::Add => Override::relative("--vary", key, scenario::Operator::Add, get_bound(range)),
                };
                source.overrides.push(end);
            }
            source.compile()
        };
        match (build_end(|range| range.low), build_end(|range| range.high)) {
            (Ok(low), Ok(high)) => {
                low.warnings().iter().filter(|warning| high.warnings().contains(warning)).cloned().collect()
            }
            // The study reports an invalid range. Several keys may also be invalid together at a corner that it avoids.
            _ => scenario.warnings().to_vec(),
        }
    }
}
