//! `affix-sim merge`.

use super::args::{Output, format_path_argument};
use super::pipeline::Pipeline;
use super::session::Session;
use super::{Console, Result, Verdict, run};
use crate::batch::{RunAggregate, Shard};
use crate::error::{Error, bail};
use crate::report::Report;
use crate::store::rows::RowWriter;
use crate::store::saved_run::SavedRun;
use crate::study::merge::{ShardError, ShardIdentity, check_shards};
use crate::study::run::RunResult;
use std::path::PathBuf;

/// Merge the shards of a run into exactly the output of a single run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim merge reports/mech-shard-*-of-8 --out reports/mech")]
pub struct Args {
    /// The directories that `run --shard` wrote, in any order
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        Pipeline::new("merge", &self.output, &self.shards, console)
            .with_default_directory("reports/merge")
            .execute(|| open_shards(&self.shards), |shards, session| merge_shards(&shards, session))
    }
}

/// Opens every shard of one run, and sorts them by their fights.
fn open_shards(directories: &[PathBuf]) -> Result<Vec<SavedRun>> {
    let mut shards = directories.iter().map(|directory| SavedRun::open(directory)).collect::<Result<Vec<_>>>()?;
    let identities = shards.iter().map(|run| ShardIdentity {
        scenario: &run.scenario,
        shard: run.shard(),
        run_fight_count: run.scenario.fights(),
    });
    check_shards(&identities.collect::<Vec<_>>()).map_err(|error| Error::Input(describe_error(&error, directories)))?;
    if let Some(shard) = shards.iter().find(|shard| !shard.has_rows()).filter(|_| shards.iter().any(SavedRun::has_rows))
    {
        bail!("{} has no rows and other shards do; give --no-rows to all or to none", shard.directory.display());
    }
    shards.sort_by_key(|run| run.shard());
    Ok(shards)
}

fn describe_error(error: &ShardError, directories: &[PathBuf]) -> String {
    let get_name = |index: usize| directories[index].display();
    match error {
        ShardError::Empty => error.to_string(),
        ShardError::DifferentRun { index, difference } => format!(
            "{} is not a shard of the same run as {}: {difference}; run every shard with the same arguments",
            get_name(*index),
            get_name(0)
        ),
        ShardError::Duplicate { shard, indices } => {
            let [first, second] = indices.map(get_name);
            format!("shard {shard} is given twice, as {first} and as {second}; name each shard once")
        }
        ShardError::Missing(shard) => {
            format!(
                "shard {shard} is missing ({} of {} given); run it with --shard {shard}",
                directories.len(),
                shard.of
            )
        }
    }
}

fn merge_shards(shards: &[SavedRun], session: &mut Session) -> Result<Report> {
    let scenario = &shards[0].scenario;
    let mut aggregate = RunAggregate::new(&scenario.plan);
    let mut rows = shards[0].has_rows().then(|| RowWriter::create(&session.directory, &scenario.plan)).transpose()?;
    session.with_progress(Some(scenario.fights()), "fights", |runner| {
        shards.iter().try_for_each(|shard| {
            let indices = shard.shard().fights(scenario.fights());
            aggregate.merge(&shard.read_aggregate()?);
            match &mut rows {
                Some(rows) => rows.append_file(&shard.verify_rows()?, indices, &runner)?,
                None => runner.report_progress(indices.end - indices.start),
            }
            runner.check_cancelled()
        })
    })?;
    rows.map_or(Ok(()), |rows| rows.finish(&mut session.directory))?;
    let stored_scenario = format_path_argument(&session.directory.path().join("scenario.toml"));
    let result = RunResult::new(scenario, aggregate, Shard::WHOLE, scenario.fights());
    run::save_and_report(session, &result, vec!["affix-sim".into(), "sensitivity".into(), stored_scenario])
}
