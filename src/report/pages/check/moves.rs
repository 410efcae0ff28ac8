//! The largest changes from the baselines, for the chart and the comment.

use super::entry::{ScenarioEntry, list_checks};
use crate::stats::Estimate;
use crate::study::Verdict;
use crate::study::check::{Criterion, MetricCheck};
use crate::study::subset::FightSubset;
use std::collections::HashSet;

/// A metric's change from its baseline.
pub struct MetricMove<'a> {
    pub entry: &'a ScenarioEntry,
    pub check: &'a MetricCheck,
    /// The change, as a signed multiple of the tolerance. The interval is that of the current value alone.
    pub in_tolerances: Estimate,
}

impl<'a> MetricMove<'a> {
    /// `None` for a target, for a metric without a value or a tolerance, and for one that is as in the baseline.
    fn measure((entry, check): (&'a ScenarioEntry, &'a MetricCheck)) -> Option<Self> {
        let Criterion::Baseline { value, tolerance } = check.criterion else { return None };
        let (old_value, tolerance) = (value?, tolerance.filter(|tolerance| *tolerance > 0.0)?);
        let change = Self { entry, check, in_tolerances: check.estimate.map(|value| (value - old_value) / tolerance) };
        (change.get_size() > 1e-6).then_some(change)
    }

    fn get_size(&self) -> f64 {
        self.in_tolerances.value.unwrap_or(0.0).abs()
    }

    /// Moves of one scenario with the same key repeat each other: the rates sum to 1, and a set's metrics correlate.
    fn get_duplicate_key(&self) -> (&'a str, &'a str) {
        let kind = match &self.check.subset {
            FightSubset::AffixSet(label) => label,
            _ if self.check.metric.ends_with("_rate") => "rate",
            _ if self.check.metric.starts_with("ttk.") || self.check.metric == "duration_s.mean" => "time",
            _ => &self.check.metric,
        };
        (&self.entry.name, kind)
    }
}

/// Regressions before other changes, whole runs before affix sets, and otherwise from the largest.
pub fn list_largest_moves(entries: &[ScenarioEntry]) -> Vec<MetricMove<'_>> {
    // A set or a percentile that passed can differ by many tolerances through chance alone.
    let is_relevant = |(_, check): &(_, &MetricCheck)| {
        check.verdict != Verdict::Pass || !(check.is_of_set() || check.metric.starts_with("ttk.p"))
    };
    let mut moves: Vec<_> = list_checks(entries).filter(is_relevant).filter_map(MetricMove::measure).collect();
    moves.sort_by(|left, right| {
        let by_verdict = right.check.verdict.cmp(&left.check.verdict);
        by_verdict
            .then(left.check.is_of_set().cmp(&right.check.is_of_set()))
            .then(right.get_size().total_cmp(&left.get_size()))
    });
    let mut seen = HashSet::new();
    moves.retain(|change| seen.insert(change.get_duplicate_key()));
    moves
}
