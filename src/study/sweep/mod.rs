//! Simulates a grid of scenarios on shared draws, finds its cliffs, and ranks its loadouts.

mod cliffs;
mod grid;
mod ranking;

pub use cliffs::{Cliff, CliffCause, HitCoverage};
pub use grid::{Axis, AxisKind, Grid};
pub use ranking::Rank;

use crate::batch::{Estimator, Evaluator, FightAggregate, Runner};
use crate::error::{Error, Result};
use crate::metric::Metric;
pub use crate::plan::DamageThreshold;
use crate::stats::{Confidence, Estimate};
use crate::study::validation::check_fight_count;
use cliffs::PlanSummary;
use serde::Serialize;

/// The settings of [`simulate_sweep`].
#[derive(Clone, Debug)]
pub struct SweepOptions {
    /// Fights for each point.
    pub fight_count: u64,
    /// The metrics of interest. Cliffs are sought in them too, and combinations are ranked by them, in this order.
    pub metrics: Vec<String>,
}

impl SweepOptions {
    /// The default of [`Self::metrics`].
    pub const DEFAULT_METRICS: [&str; 4] = ["win_rate", "ttk.p50", "timeout_rate", "damage_taken.mean"];
}

impl Default for SweepOptions {
    fn default() -> Self {
        Self { fight_count: 20_000, metrics: Self::DEFAULT_METRICS.map(str::to_owned).into() }
    }
}

/// The result of [`simulate_sweep`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// The fights for each point.
    pub fight_count: u64,
    /// Every metric that some point has.
    pub metric_names: Vec<String>,
    /// The grid's points, in its order.
    pub points: Vec<SweepPoint>,
    /// The cliffs along every numeric axis.
    pub cliffs: Vec<Cliff>,
}

/// The result at one point of a grid.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SweepPoint {
    /// The point's value on each axis.
    pub values: Vec<String>,
    /// In the order of [`Sweep::metric_names`], with 95% intervals. A metric that the point lacks has no value.
    pub estimates: Vec<Estimate>,
    /// Its rank among the points that differ from it only in their combination. `None` without such an axis.
    pub rank: Option<Rank>,
}

impl Sweep {
    /// The estimate of a metric at a point. It has no value if the point lacks the metric.
    pub fn get_estimate(&self, point: usize, metric_name: &str) -> Estimate {
        let index = self.metric_names.iter().position(|name| name == metric_name);
        index.map_or_default(|index| self.points[point].estimates[index])
    }
}

/// Intervals of some metrics that hold at every point at once, with a probability of 95% (Bonferroni). Any number of
/// comparisons between them therefore has that error rate in all.
struct JointIntervals<'g> {
    metrics: Vec<&'g Metric>,
    /// By point, then by metric.
    estimates: Vec<Vec<Estimate>>,
}

impl JointIntervals<'_> {
    /// The distance by which the interval at `higher` lies above that at `lower`, if it does.
    fn measure_gap(&self, metric_index: usize, lower: usize, higher: usize) -> Option<f64> {
        let gap = self.estimates[higher][metric_index].lo? - self.estimates[lower][metric_index].hi?;
        (gap > 0.0).then_some(gap)
    }
}

/// Simulates the same fight indices at every point of `grid`. Each point's estimates equal those of a plain run.
///
/// ```
/// use affix_sim::study::sweep::{Grid, SweepOptions, simulate_sweep};
/// use affix_sim::{Runner, Scenario};
///
/// let scenario = Scenario::load("scenarios/mech.toml")?;
/// let grid = Grid::new(vec![("mech".into(), scenario)], vec!["boss.hp_mult*=0.5,1".parse().unwrap()])?;
/// let sweep = simulate_sweep(&Runner::default(), &grid, &SweepOptions { fight_count: 200, ..Default::default() })?;
/// assert!(sweep.get_estimate(0, "ttk.p50").hi < sweep.get_estimate(1, "ttk.p50").lo);
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If a metric is unknown, if `fight_count` is 0, or if the study is cancelled.
pub fn simulate_sweep(runner: &Runner, grid: &Grid, options: &SweepOptions) -> Result<Sweep> {
    check_fight_count(options.fight_count)?;
    let requested = grid.find_metrics(&options.metrics).map_err(Error::Input)?;
    let names = options.metrics.iter().map(String::as_str).chain(cliffs::DEFAULT_METRICS);
    let tested = grid.find_metrics(names).map_err(Error::Input)?;
    let joint_confidence = Confidence::LEVEL_95.split(grid.get_point_count() * tested.len());

    let evaluator = Evaluator::new(runner, 0..options.fight_count);
    let results = runner.map_jobs(0..grid.get_point_count(), |point| {
        let plan = &grid.build_scenario(point)?.plan;
        let (aggregate, estimator) = (evaluator.evaluate(plan, FightAggregate::default())?, Estimator::new(plan));
        let estimate = |metric: &Metric, confidence| {
            let own_metric = plan.schema.metrics.iter().find(|own| own.name == metric.name);
            own_metric.map_or_default(|own| estimator.estimate(&aggregate, own, confidence))
        };
        let estimates = grid.metrics.iter().map(|metric| estimate(metric, Confidence::LEVEL_95)).collect();
        let joint_estimates = tested.iter().map(|metric| estimate(metric, joint_confidence)).collect();
        Ok((estimates, joint_estimates, PlanSummary::new(plan)))
    })?;
    let (estimates, joint_estimates, plans): (Vec<_>, Vec<_>, Vec<_>) = results.into_iter().collect();

    let intervals = JointIntervals { metrics: tested, estimates: joint_estimates };
    let ranks = ranking::rank_points(grid, &intervals, requested.len());
    let points = estimates.into_iter().zip(ranks).enumerate().map(|(point, (estimates, rank))| SweepPoint {
        values: (0..grid.axes().len()).map(|axis| grid.get_value(point, axis).to_owned()).collect(),
        estimates,
        rank,
    });
    Ok(Sweep {
        fight_count: options.fight_count,
        metric_names: grid.metrics.iter().map(|metric| metric.name.clone()).collect(),
        points: points.collect(),
        cliffs: cliffs::find_cliffs(grid, &intervals, &plans),
    })
}
