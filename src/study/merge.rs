//! Combines the shards of a run into exactly the result of a single run.

use super::run::RunResult;
use crate::batch::Shard;
use crate::error::{Error, Result};
use crate::scenario::{Change, Scenario, list_changes};

/// What identifies a shard and its run.
#[derive(Clone, Copy)]
pub(crate) struct ShardIdentity<'a> {
    pub scenario: &'a Scenario,
    pub shard: Shard,
    pub run_fight_count: u64,
}

/// Why a list of shards is not one complete run. Indices are positions in that list.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ShardError {
    #[error("no shard was given")]
    Empty,
    #[error("the shards at indices 0 and {index} are from different runs: {difference}")]
    DifferentRun { index: usize, difference: RunDifference },
    #[error("shard {shard} is given twice, at indices {} and {}", indices[0], indices[1])]
    Duplicate { shard: Shard, indices: [usize; 2] },
    #[error("shard {0} is missing")]
    Missing(Shard),
}

/// How a shard's run differs from the first shard's.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum RunDifference {
    #[error("it is shard {}, and the other {}", .0[1], .0[0])]
    ShardCount([Shard; 2]),
    #[error("they differ in {0}")]
    Input(Box<Change>),
    #[error("they are parts of {} and of {} fights", .0[0], .0[1])]
    FightCount([u64; 2]),
}

/// Checks that `shards` are every shard of one run, each once.
pub(crate) fn check_shards(shards: &[ShardIdentity]) -> Result<(), ShardError> {
    let first = shards.first().ok_or(ShardError::Empty)?;
    let first_inputs = first.scenario.to_json();
    for (index, other) in shards.iter().enumerate().skip(1) {
        let difference = if first.shard.of != other.shard.of {
            RunDifference::ShardCount([first.shard, other.shard])
        } else if let Some(change) = list_changes(&first_inputs, &other.scenario.to_json()).into_iter().next() {
            RunDifference::Input(Box::new(change))
        } else if first.run_fight_count != other.run_fight_count {
            RunDifference::FightCount([first.run_fight_count, other.run_fight_count])
        } else {
            continue;
        };
        return Err(ShardError::DifferentRun { index, difference });
    }
    let mut order: Vec<_> = (0..shards.len()).collect();
    order.sort_by_key(|index| shards[*index].shard);
    if let Some(indices) = order.array_windows().find(|[left, right]| shards[*left].shard == shards[*right].shard) {
        return Err(ShardError::Duplicate { shard: shards[indices[0]].shard, indices: *indices });
    }
    let mut expected = (1..=first.shard.of).map(|number| Shard { number, of: first.shard.of });
    let mut actual = order.iter().map(|index| shards[*index].shard);
    expected.find(|shard| actual.next() != Some(*shard)).map_or(Ok(()), |shard| Err(ShardError::Missing(shard)))
}

/// Merges every shard of one run, given in any order.
///
/// ```
/// use affix_sim::study::merge::merge_runs;
/// use affix_sim::study::run::{RunOptions, simulate_run};
/// use affix_sim::{Runner, Scenario, Shard};
///
/// let scenario = Scenario::load("scenarios/mech.toml")?;
/// let simulate = |number, of| {
///     let options = RunOptions { fight_count: Some(500), shard: Shard { number, of }, ..RunOptions::default() };
///     simulate_run(&Runner::default(), &scenario, &options)
/// };
/// assert_eq!(merge_runs(&[simulate(2, 2)?, simulate(1, 2)?])?.metrics, simulate(1, 1)?.metrics);
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If a shard is missing, repeated or from another run.
pub fn merge_runs(runs: &[RunResult]) -> Result<RunResult> {
    let identities = runs.iter().map(|run| ShardIdentity {
        scenario: &run.scenario,
        shard: run.shard,
        run_fight_count: run.run_fight_count,
    });
    check_shards(&identities.collect::<Vec<_>>()).map_err(|error| Error::Input(error.to_string()))?;
    let mut total = runs[0].aggregate.clone();
    runs[1..].iter().for_each(|run| total.merge(&run.aggregate));
    Ok(RunResult::new(&runs[0].scenario, total, Shard::WHOLE, runs[0].run_fight_count))
}
