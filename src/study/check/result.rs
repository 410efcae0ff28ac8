//! The verdicts of the gate, as data.

use super::baseline::Baseline;
use crate::scenario::schema::gate::Range;
use crate::scenario::{Change, format_toml_value};
use crate::stats::Estimate;
use crate::study::Verdict;
use crate::study::compare::TickRounding;
use crate::study::subset::FightSubset;
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// The result of [`check_scenario`](super::check_scenario).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// The worst verdict. [`Verdict::Error`] if the baseline lacks a reference for something that it gates.
    pub verdict: Verdict,
    /// The number of fights of the whole run, which stops once all its verdicts are decided.
    pub fight_count: u64,
    /// Every metric over those fights, with its 95% interval.
    pub metrics: BTreeMap<String, Estimate>,
    /// The confidence level of the intervals that decide verdicts, after alpha is split over all checks and looks.
    pub decision_level: f64,
    /// Each target, and each gated metric.
    pub checks: Vec<MetricCheck>,
    /// `None` without a baseline.
    pub comparison: Option<BaselineComparison>,
    /// The new baseline, if an update was requested.
    pub accepted: Option<Baseline>,
}

/// What a metric is tested against.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// A range from `[targets]`.
    Target(Range),
    /// The baseline's value.
    Baseline {
        /// `None` for a percentile that was not reached, or a mean over no kills.
        value: Option<f64>,
        /// The permitted change in either direction, in the metric's unit.
        tolerance: Option<f64>,
    },
}

/// One metric of a subset of the fights, tested against one criterion.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MetricCheck {
    /// The fights that it is measured on.
    pub subset: FightSubset,
    /// The metric's name.
    pub metric: String,
    /// The target or the baseline.
    pub criterion: Criterion,
    /// Pass, fail or undecided.
    pub verdict: Verdict,
    /// The metric with its 95% interval.
    pub estimate: Estimate,
    /// The same with its interval at [`CheckResult::decision_level`].
    pub decision_estimate: Estimate,
    /// The number of fights of the subset.
    pub fight_count: u64,
    /// The change from the baseline, as a multiple of the tolerance. 0 for a target.
    pub severity: f64,
}

impl MetricCheck {
    /// Whether the criterion is a target.
    pub fn is_target(&self) -> bool {
        matches!(self.criterion, Criterion::Target(_))
    }

    /// Whether the metric differs from its baseline by more than both chance and its tolerance.
    pub fn is_regression(&self) -> bool {
        !self.is_target() && self.verdict == Verdict::Fail
    }

    /// Whether it is measured on one affix set.
    pub fn is_of_set(&self) -> bool {
        matches!(self.subset, FightSubset::AffixSet(_))
    }

    /// The baseline's value. `None` for a target.
    pub fn get_baseline_value(&self) -> Option<f64> {
        match self.criterion {
            Criterion::Baseline { value, .. } => value,
            Criterion::Target(_) => None,
        }
    }
}

/// How a scenario differs from its baseline, apart from the metrics.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BaselineComparison {
    /// The engine version that simulated the baseline.
    pub baseline_engine: u32,
    /// The keys whose values differ from the baseline's.
    pub changed_inputs: Vec<KeyChange>,
    /// The changed inputs that provably alter no fight, by key.
    pub inert_inputs: BTreeMap<String, InertReason>,
    /// The targets and tolerances that accept more than the baseline's did.
    pub loosened: Vec<KeyChange>,
    /// The exact roll odds that differ, keyed by rarity and archetype.
    pub changed_odds: Vec<KeyChange>,
    /// The changed inputs that affect the roll odds.
    pub odds_causes: Vec<OddsCause>,
    /// For the worst regression of the whole run, and of the affix sets in each direction.
    pub attributions: Vec<RegressionAttribution>,
    /// The keys that the baseline must have and does not, such as `run.win_rate`.
    pub missing_references: Vec<String>,
    /// What has no reference for a valid reason.
    pub not_gated: NotGated,
}

/// One key whose value differs from the baseline's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KeyChange {
    /// The full key.
    pub key: String,
    /// `None` if the baseline does not have the key.
    pub before: Option<Value>,
    /// `None` if the scenario does not have the key.
    pub after: Option<Value>,
    /// `before` and `after` in TOML syntax, abbreviated if they hold whole scenarios.
    #[serde(skip)]
    formatted_values: [String; 2],
}

impl KeyChange {
    pub(super) fn new(key: &str, before: Option<Value>, after: Option<Value>) -> Self {
        let formatted_values = [&before, &after].map(|value| format_toml_value(value.as_ref()));
        Self { key: key.to_owned(), before, after, formatted_values }
    }
}

/// As `key: before -> after`.
impl std::fmt::Display for KeyChange {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [before, after] = &self.formatted_values;
        write!(f, "{}: {before} -> {after}", self.key)
    }
}

impl From<&Change> for KeyChange {
    fn from(change: &Change) -> Self {
        let (before, after) = (change.before.clone(), change.after.clone());
        Self { key: change.key.to_string(), before, after, formatted_values: change.format_values() }
    }
}

/// Why a changed input alters no fight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InertReason {
    /// No fight uses the key, as for an enemy that never spawns.
    Unused,
    /// Both values round to the same number of ticks.
    Rounding(TickRounding),
}

/// What is newer than the baseline, or beyond the limit on gated affix sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NotGated {
    /// The metrics that the baseline does not have. Those of the affix sets have the prefix `each_set.`.
    pub metrics: Vec<String>,
    /// The keys that this release adds to the baseline's inputs, with their default values.
    pub default_inputs: Vec<String>,
    /// The number of affix sets that are gated only as part of the whole run.
    pub set_count: usize,
    /// The probability that an elite rolls one of those sets.
    pub set_probability: f64,
}

/// A changed input that affects the roll odds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OddsCause {
    /// The input.
    pub change: KeyChange,
    /// Whether reverting it alone restores all the odds.
    pub restores_odds: bool,
}

/// The effect of each changed input on one regression.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RegressionAttribution {
    /// The regression's index in [`CheckResult::checks`].
    pub check_index: usize,
    /// The number of fights that each effect is measured on.
    pub fight_count: u64,
    /// One for each changed input that was tested.
    pub effects: Vec<RevertEffect>,
    /// The metric's difference from the baseline with all inputs reverted.
    pub residual: Result<Estimate, RevertError>,
    /// Whether that difference is beyond chance.
    pub is_residual_significant: bool,
}

/// What reverting one input alone does to a metric, on the same draws.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RevertEffect {
    /// The input.
    pub change: KeyChange,
    /// The metric's change, with its 95% interval.
    pub effect: Result<Estimate, RevertError>,
    /// Whether the metric moves towards the baseline beyond chance, corrected for the number of inputs.
    pub is_cause: bool,
}

/// Why the effect of reverting inputs could not be measured.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RevertError {
    /// The reverted scenario is invalid or cannot be simulated. Holds the first diagnostic.
    InvalidScenario(String),
    /// The reverted scenario never rolls the regression's affix set.
    SetNotRolled,
    /// The reverted scenario does not have the regression's metric.
    MetricAbsent,
}
