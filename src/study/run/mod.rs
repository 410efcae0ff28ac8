//! A plain run: a fixed number of fights, or as many as a target error requires.

mod result;
mod statistics;

pub use result::{RunResult, TargetErrorResult};
pub use statistics::{
    GroupStatistics, InteractionStatistics, LevelFightStatistics, PhaseStatistics, PropStatistics, SourceStatistics,
    WeaponStatistics, WeaponUptime,
};

use crate::batch::{Estimator, RunBatch, Runner, Shard};
use crate::error::{Error, Result, bail};
use crate::metric::Metric;
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::stats::{Confidence, Estimate, schedule_looks};
use crate::study::validation::check_fight_count;

/// A run with a target error never stops before this many fights.
pub const MIN_FIGHT_COUNT: u64 = 2_000;

/// The ratio between the fight counts of successive looks at a target error.
const LOOK_GROWTH: f64 = 1.25;

/// Which fights [`simulate_run`] simulates.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The number of fights in the whole run, or their maximum with `target_error`. Default: the scenario's.
    pub fight_count: Option<u64>,
    /// The part of the run to simulate, for [`merge_runs`](super::merge::merge_runs). Default: all of it.
    pub shard: Shard,
    /// Stops the run once a metric is precise enough. Cannot be combined with `shard`.
    pub target_error: Option<TargetError>,
}

/// The precision at which a run stops.
#[derive(Clone, Debug)]
pub struct TargetError {
    /// The name of a metric, such as `ttk.p50`.
    pub metric: String,
    /// The maximum length of either side of the metric's interval, as a fraction of its value.
    pub relative_error: f64,
}

/// Simulates a scenario's fights, and estimates every metric.
///
/// ```
/// use affix_sim::study::run::{RunOptions, simulate_run};
/// use affix_sim::{Runner, Scenario};
///
/// let options = RunOptions { fight_count: Some(1_000), ..RunOptions::default() };
/// let run = simulate_run(&Runner::default(), &Scenario::load("scenarios/mech.toml")?, &options)?;
/// println!("wins: {:?}", run.metrics["win_rate"]);
/// assert_eq!(run.phases[0].reached_count, 1_000);
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If an option is invalid, a body cannot be swapped, or `runner` is cancelled.
pub fn simulate_run(runner: &Runner, scenario: &Scenario, options: &RunOptions) -> Result<RunResult> {
    simulate_run_with(runner, scenario, options, |batch, end| batch.simulate_to(end))
}

/// As [`simulate_run`], where `advance(batch, end)` must simulate the fights before `end`, and may store their rows.
pub(crate) fn simulate_run_with(
    runner: &Runner,
    scenario: &Scenario,
    options: &RunOptions,
    mut advance: impl FnMut(&mut RunBatch, u64) -> Result<()>,
) -> Result<RunResult> {
    let (plan, shard) = (&scenario.plan, options.shard);
    let fight_count = check_fight_count(options.fight_count.unwrap_or(scenario.fights()))?;
    if !(1..=shard.of).contains(&shard.number) || u64::from(shard.of) > fight_count {
        bail!(
            "shard {shard} of {fight_count} fights does not exist; use K/N with K from 1 to N, and N at most {fight_count}"
        );
    }
    let indices = shard.fights(fight_count);
    let mut batch = RunBatch::new(runner, plan, indices.start);
    let target_error = match &options.target_error {
        None => advance(&mut batch, indices.end).map(|()| None)?,
        Some(_) if shard != Shard::WHOLE => {
            bail!("a shard cannot have a target error, since it sees only its own fights")
        }
        Some(TargetError { relative_error, .. }) if !(relative_error.is_finite() && *relative_error > 0.0) => {
            bail!("the target error must be above 0, not {relative_error}")
        }
        Some(TargetError { metric, relative_error }) => {
            let metric = plan.schema.metric(metric).map_err(Error::Input)?;
            Some(simulate_until_precise(&mut batch, plan, metric, *relative_error, fight_count, advance)?)
        }
    };
    let run_fight_count = if target_error.is_some() { batch.next_index() } else { fight_count };
    Ok(RunResult { target_error, ..RunResult::new(scenario, batch.finish(), shard, run_fight_count) })
}

/// Stops at the first look whose interval, corrected for all possible looks, meets `target`.
fn simulate_until_precise(
    batch: &mut RunBatch,
    plan: &Plan,
    metric: &Metric,
    target: f64,
    max_fight_count: u64,
    mut advance: impl FnMut(&mut RunBatch, u64) -> Result<()>,
) -> Result<TargetErrorResult> {
    let estimator = Estimator::new(plan);
    let looks = schedule_looks(MIN_FIGHT_COUNT, max_fight_count, LOOK_GROWTH, Confidence::LEVEL_95);
    let mut result = TargetErrorResult {
        metric: metric.name.clone(),
        target,
        look_count: looks.len(),
        ..TargetErrorResult::default()
    };
    for look in looks {
        advance(batch, look.sample_size)?;
        result.interval = estimator.estimate(&batch.total(), metric, look.confidence);
        result.confidence = 1.0 - look.confidence.alpha;
        result.achieved = compute_relative_error(result.interval);
        result.reached = look.sample_size >= MIN_FIGHT_COUNT && result.achieved.is_some_and(|error| error <= target);
        if result.reached {
            break;
        }
    }
    Ok(result)
}

fn compute_relative_error(estimate: Estimate) -> Option<f64> {
    match estimate.margin()? {
        0.0 => Some(0.0),
        margin => Some(margin / estimate.value.filter(|value| *value > 0.0)?),
    }
}
