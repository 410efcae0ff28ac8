//! Ranks the combinations of a list, such as loadouts, and marks those that the fights cannot separate.

use super::{AxisKind, Grid, JointIntervals};
use crate::metric::Measure;
use serde::Serialize;
use std::cmp::Ordering;

/// A point's position among the points that differ from it only in their combination.
///
/// The first metric decides. A later one decides only between points whose earlier estimates are equal, as when both
/// win every fight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rank {
    /// The position by the estimates alone, from 1 for the best for the player.
    pub position: usize,
    /// 1 plus the number of points that are significantly better, so that tied points can share a rank.
    pub rank: usize,
    /// Whether some other point is neither significantly better nor significantly worse.
    pub is_tied: bool,
}

/// Each point's rank along the last axis of combinations, by the first `metric_count` of `intervals`.
pub(super) fn rank_points(grid: &Grid, intervals: &JointIntervals, metric_count: usize) -> Vec<Option<Rank>> {
    let mut ranks = vec![None; grid.get_point_count()];
    let Some(axis) = grid.axes().iter().rposition(|axis| axis.kind == AxisKind::Combination) else { return ranks };
    let is_higher_better: Vec<_> = intervals.metrics.iter().map(|metric| metric.is_higher_better()).collect();
    // Lower is better. A percentile that is not reached is the worst.
    let get_cost = |point: usize, metric: usize| {
        let sign = if is_higher_better[metric] { -1.0 } else { 1.0 };
        intervals.estimates[point][metric].value.map_or(f64::INFINITY, |value| sign * value)
    };
    let find_deciding_metric = |left: usize, right: usize| {
        (0..metric_count).find(|metric| get_cost(left, *metric) != get_cost(right, *metric))
    };
    let are_separated = |better: usize, worse: usize| {
        find_deciding_metric(better, worse).is_some_and(|metric| {
            let (lower, higher) = if is_higher_better[metric] { (worse, better) } else { (better, worse) };
            let [lower_estimate, higher_estimate] = [lower, higher].map(|point| intervals.estimates[point][metric]);
            let is_beyond_limit = matches!(intervals.metrics[metric].measure, Measure::TtkPercentile(_))
                && higher_estimate.lo.is_none()
                && lower_estimate.hi.is_some();
            is_beyond_limit || intervals.measure_gap(metric, lower, higher).is_some()
        })
    };
    for mut line in grid.list_lines(axis) {
        line.sort_by(|left, right| {
            let metric = find_deciding_metric(*left, *right);
            metric.map_or(Ordering::Equal, |metric| get_cost(*left, metric).total_cmp(&get_cost(*right, metric)))
        });
        for (index, point) in line.iter().enumerate() {
            let better_count = line[..index].iter().filter(|other| are_separated(**other, *point)).count();
            let is_tied = better_count < index || line[index + 1..].iter().any(|other| !are_separated(*point, *other));
            ranks[*point] = Some(Rank { position: index + 1, rank: better_count + 1, is_tied });
        }
    }
    ranks
}
