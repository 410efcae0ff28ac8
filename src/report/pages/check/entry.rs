//! The input of the report: each scenario with its result.

use crate::scenario::Scenario;
use crate::stats::Estimate;
use crate::store::history::HistoryRecord;
use crate::study::Verdict;
use crate::study::check::{BaselineComparison, CheckResult, MetricCheck};
use crate::table::Format;
use crate::table::number_format::COUNT;
use std::path::PathBuf;

pub struct CheckReportInput<'a> {
    pub entries: &'a [ScenarioEntry],
    /// The baselines whose scenario no longer exists.
    pub orphans: &'a [PathBuf],
    /// Oldest first, this run included.
    pub history: &'a [HistoryRecord],
    pub max_fight_count: u64,
    pub alpha: f64,
}

/// One scenario, or one variant of it.
pub struct ScenarioEntry {
    /// The stem of its baseline's file.
    pub name: String,
    pub baseline_path: PathBuf,
    /// An error holds its message.
    pub outcome: Result<(Scenario, CheckResult), String>,
}

impl ScenarioEntry {
    pub fn get_verdict(&self) -> Verdict {
        self.get_result().map_or(Verdict::Error, |result| result.verdict)
    }

    pub fn get_scenario(&self) -> Option<&Scenario> {
        self.outcome.as_ref().ok().map(|(scenario, _)| scenario)
    }

    pub fn get_result(&self) -> Option<&CheckResult> {
        self.outcome.as_ref().ok().map(|(_, result)| result)
    }

    pub fn get_comparison(&self) -> Option<&BaselineComparison> {
        self.get_result()?.comparison.as_ref()
    }

    pub fn get_checks(&self) -> &[MetricCheck] {
        self.get_result().map_or(&[], |result| &result.checks)
    }

    /// Whether this run wrote its baseline.
    pub fn is_accepted(&self) -> bool {
        self.get_result().is_some_and(|result| result.accepted.is_some())
    }

    /// The checks that determine the verdict: after an update, only the targets.
    pub fn list_binding_checks(&self) -> impl Iterator<Item = &MetricCheck> + Clone {
        self.get_checks().iter().filter(|check| check.is_target() || !self.is_accepted())
    }

    pub fn get_format(&self, metric: &str) -> Format {
        self.get_scenario().and_then(|scenario| scenario.plan.schema.metric(metric).ok()).map_or(COUNT, Format::of)
    }

    /// `metric` over the whole run. Without a result it has no value.
    pub fn get_estimate(&self, metric: &str) -> (Estimate, Format) {
        let estimate = self.get_result().and_then(|result| result.metrics.get(metric).copied());
        (estimate.unwrap_or_default(), self.get_format(metric))
    }
}

/// The worst verdicts first, and otherwise in the given order.
pub fn sort_by_verdict(entries: &[ScenarioEntry]) -> Vec<&ScenarioEntry> {
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by_key(|entry| std::cmp::Reverse(entry.get_verdict()));
    sorted
}

/// Every check of every scenario.
pub fn list_checks(entries: &[ScenarioEntry]) -> impl Iterator<Item = (&ScenarioEntry, &MetricCheck)> {
    entries.iter().flat_map(|entry| entry.get_checks().iter().map(move |check| (entry, check)))
}
