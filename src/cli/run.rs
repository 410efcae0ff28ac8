//! `affix-sim run`.

use super::args::{Output, SimulationArgs, format_path_argument, parse_fraction, parse_sample_count};
use super::pipeline::Pipeline;
use super::session::Session;
use super::{Console, Result, Verdict};
use crate::base::get_file_stem;
use crate::batch::{Notable, RunBatch, Shard};
use crate::error::{Error, bail};
use crate::report::Report;
use crate::report::pages::run::{RunContext, TIMELINE_FIGHTS, build_report};
use crate::scenario::{Override, Scenario, key};
use crate::store::rows::RowWriter;
use crate::store::saved_run;
use crate::study::run::{RunOptions, RunResult, TargetError, simulate_run_with};
use crate::study::timeline::record_timeline;
use std::path::{Path, PathBuf};

/// Simulate a scenario's fights: outcomes, time to kill, damage and affixes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim run scenarios/mech.toml --fights 200k --set boss.hp_mult=6")]
pub struct Args {
    /// The scenario's TOML file
    scenario: PathBuf,
    /// How many fights, as in 500k or 1e6 [default: the scenario's run.fights]
    #[arg(long, value_name = "N", value_parser = parse_sample_count, allow_negative_numbers = true)]
    fights: Option<u64>,
    /// Stop once the metric's relative error is at most this, as in 0.1%. --fights is then the maximum
    #[arg(long, value_name = "SHARE", value_parser = parse_fraction, conflicts_with = "shard")]
    target_error: Option<f64>,
    /// The metric that --target-error applies to
    #[arg(long, default_value = "ttk.p50", requires = "target_error")]
    metric: String,
    /// Simulate only the K-th of N parts of the fights, for `merge`
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Do not write fights.parquet
    #[arg(long)]
    no_rows: bool,
    /// Simulate every tick instead of skipping ahead. Slower, with identical results
    #[arg(long)]
    every_tick: bool,
    #[command(flatten)]
    simulation: SimulationArgs,
    #[command(flatten)]
    output: Output,
}

fn build_fights_override(fight_count: u64) -> Override {
    Override::new("--fights", key!("run", "fights"), fight_count)
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let suffix = self.shard.map_or_default(|Shard { number, of }| format!("-shard-{number}-of-{of}"));
        Pipeline::new("run", &self.output, [&self.scenario], console)
            .with_default_directory(Path::new("reports").join(get_file_stem(&self.scenario) + &suffix))
            .with_threads(&self.simulation)
            .execute(|| self.load(console), |scenario, session| self.simulate(&scenario, session))
    }

    fn load(&self, console: Console) -> Result<Scenario> {
        let mut simulation = self.simulation.clone();
        simulation.changes.set.extend(self.fights.map(build_fights_override));
        let scenario = simulation.load(&self.scenario, console)?;
        scenario.plan.schema.metric(&self.metric).map_err(|reason| Error::Input(format!("--metric: {reason}")))?;
        if let Some(shard) = self.shard.filter(|shard| u64::from(shard.of) > scenario.fights()) {
            bail!("--shard {shard}: there are only {} fights to divide; use fewer shards", scenario.fights());
        }
        Ok(scenario)
    }

    fn simulate(&self, scenario: &Scenario, session: &mut Session) -> Result<Report> {
        let target_error =
            self.target_error.map(|relative_error| TargetError { metric: self.metric.clone(), relative_error });
        let options = RunOptions { fight_count: None, shard: self.shard.unwrap_or_default(), target_error };
        let fights = options.shard.fights(scenario.fights());
        let mut rows = (!self.no_rows).then(|| RowWriter::create(&session.directory, &scenario.plan)).transpose()?;
        let mut run =
            session.with_progress(Some(fights.end - fights.start), "fights", |runner| {
                simulate_run_with(&runner.with_every_tick(self.every_tick), scenario, &options, |batch, end| {
                    match &mut rows {
                        Some(rows) => simulate_with_rows(batch, end, rows),
                        None => batch.simulate_to(end),
                    }
                })
            })?;
        rows.map_or(Ok(()), |rows| rows.finish(&mut session.directory))?;
        if run.target_error.is_some() {
            // Running the stored scenario must give the same rows.
            run.scenario = scenario.with([build_fights_override(run.fight_count)])?;
        }
        save_and_report(session, &run, self.simulation.build_command("sensitivity", &self.scenario))
    }
}

/// Simulates the fights before `end`, one row group at a time.
fn simulate_with_rows(batch: &mut RunBatch, end: u64, rows: &mut RowWriter) -> Result<()> {
    while batch.next_index() < end {
        let row_count = (end - batch.next_index()).min(rows.remaining_capacity());
        let chunk_size = batch.choose_sink_chunk_size(row_count);
        batch.simulate_into(batch.next_index() + row_count, chunk_size, rows.reserve_chunks(row_count, chunk_size))?;
        rows.flush_if_full()?;
    }
    Ok(())
}

/// Stores what `merge` and `replay` read, and builds the run's report.
pub fn save_and_report(session: &mut Session, run: &RunResult, sensitivity_command: Vec<String>) -> Result<Report> {
    saved_run::save(&mut session.directory, &run.scenario, &run.aggregate)?;
    let fights = run.notable.iter().filter(|(kind, _)| TIMELINE_FIGHTS.contains(kind));
    let record_notable = |(kind, fight): (&Notable, &u64)| Ok((*kind, record_timeline(&run.scenario, *fight)?));
    let timelines = fights.map(record_notable).collect::<Result<_>>()?;
    let directory = format_path_argument(session.directory.path());
    Ok(build_report(run, &RunContext { directory, sensitivity_command, timelines }))
}
