//! A scenario's accepted results, and the inputs that produced them.

use super::tolerance::{ResolvedTolerance, ToleranceTable};
use crate::base::decimal::round_to_digits;
use crate::base::limits;
use crate::batch::{Estimator, FightAggregate};
use crate::metric::Metric;
use crate::plan::{Cell, Plan};
use crate::roll::format_odds_fingerprint;
use crate::scenario::Scenario;
use crate::scenario::schema::gate::Range;
use crate::stats::Confidence;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Stored values are rounded to this many significant digits, which removes floating-point noise from diffs.
pub(super) const VALUE_DIGITS: usize = 12;
const DEVIATION_DIGITS: usize = 4;
/// No metric reaches this value, so a larger one is corrupt.
const MAX_VALUE: f64 = 1e30;

/// By metric name.
pub type MetricSummaries = BTreeMap<String, MetricSummary>;

/// The reference of the gate. Its serde form is that of a baseline file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    /// The version of this layout.
    pub format: u64,
    /// The [`ENGINE_VERSION`](crate::ENGINE_VERSION) that simulated it.
    pub engine: u32,
    /// The scenario's file, relative to the baseline's directory. Empty until the baseline is stored.
    pub scenario: String,
    /// In decimal, since TOML has no integer above 2^63 - 1.
    pub seed: String,
    /// Every metric of the whole run.
    pub run: MetricSummaries,
    /// By full key.
    pub targets: BTreeMap<String, Range>,
    /// By full key, defaults included.
    pub tolerances: BTreeMap<String, ResolvedTolerance>,
    /// Every key that can change a fight.
    pub inputs: serde_json::Value,
    /// The exact roll odds of each rarity and archetype, and the pool.
    pub odds: BTreeMap<String, String>,
    /// The gated metrics of each gated affix set.
    pub sets: BTreeMap<String, MetricSummaries>,
}

/// A metric's value, and the statistics that determine its sampling error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MetricSummary {
    /// For a mean over two or more fights, the standard deviation of single fights.
    pub deviation: Option<f64>,
    /// The denominator: all fights, or the kills for `ttk.mean`.
    #[serde(rename = "fights")]
    pub fight_count: u64,
    /// `None` for a percentile that is not reached, or a mean over no fights.
    pub value: Option<f64>,
}

impl MetricSummary {
    pub(super) fn new(value: Option<f64>, aggregate: &FightAggregate, metric: &Metric, plan: &Plan) -> Self {
        let moments = aggregate.moments(metric.measure);
        let variance = moments.and_then(|(moments, count)| moments.variance(count));
        let deviation = variance.map(|variance| variance.sqrt() / metric.unit().divisor(plan.units));
        Self {
            deviation: deviation.map(|deviation| round_to_digits(deviation, DEVIATION_DIGITS)),
            fight_count: moments.map_or(aggregate.fight_count(), |(_, count)| count),
            value: value.map(|value| round_to_digits(value, VALUE_DIGITS)),
        }
    }

    /// Whether it is in range, and has every field that a summary of `metric` has.
    fn is_valid(&self, metric: &str) -> bool {
        let is_rate = metric.ends_with("_rate");
        let range = 0.0..=if is_rate { 1.0 } else { MAX_VALUE };
        let is_in_range = [self.value, self.deviation].iter().flatten().all(|number| range.contains(number));
        let is_complete = match self.fight_count {
            count if metric.starts_with("ttk.p") => count > 0,
            count if is_rate => count > 0 && self.value.is_some(),
            // Only a mean over the kills or the wins can be over no fights.
            0 => self.value.is_none() && (metric == "ttk.mean" || !metric.ends_with(".mean")),
            count => self.value.is_some() && (count == 1 || self.deviation.is_some()),
        };
        is_in_range && is_complete && self.fight_count <= limits::FIGHTS
    }
}

impl Baseline {
    /// The latest value of [`Self::format`].
    pub const FORMAT: u64 = 1;

    pub(super) fn new(
        scenario: &Scenario,
        tolerances: &ToleranceTable,
        run: &FightAggregate,
        sets: BTreeMap<String, MetricSummaries>,
    ) -> Self {
        let plan = &scenario.plan;
        Self {
            format: Self::FORMAT,
            engine: crate::ENGINE_VERSION,
            scenario: String::new(),
            seed: plan.seed.to_string(),
            run: summarize_metrics(run, &plan.schema.metrics, plan),
            targets: list_targets(scenario),
            tolerances: tolerances.to_keyed(),
            inputs: scenario.inputs(),
            odds: list_odds(plan),
            sets,
        }
    }

    /// The name of the first metric whose summary is out of range or incomplete.
    pub fn find_invalid_metric(&self) -> Option<&str> {
        let mut summaries = self.sets.values().chain([&self.run]).flatten();
        summaries.find(|(metric, summary)| !summary.is_valid(metric)).map(|(metric, _)| metric.as_str())
    }
}

/// The summary of each of `metrics` over `aggregate`, which holds fights of `plan`.
pub(super) fn summarize_metrics<'m>(
    aggregate: &FightAggregate,
    metrics: impl IntoIterator<Item = &'m Metric>,
    plan: &Plan,
) -> MetricSummaries {
    let estimator = Estimator::new(plan);
    let summarize = |metric: &Metric| {
        let value = estimator.estimate(aggregate, metric, Confidence::LEVEL_95).value;
        (metric.name.clone(), MetricSummary::new(value, aggregate, metric, plan))
    };
    metrics.into_iter().map(summarize).collect()
}

/// By full key.
pub(super) fn list_targets(scenario: &Scenario) -> BTreeMap<String, Range> {
    scenario.targets().list().into_iter().map(|target| (target.key.parts().join("."), target.range)).collect()
}

/// The exact odds of each rarity and archetype that the fight can draw, and the pool. Empty without a roll.
pub(super) fn list_odds(plan: &Plan) -> BTreeMap<String, String> {
    if !plan.rolls_affixes() {
        return BTreeMap::new();
    }
    let format_cell = |cell: &Cell| {
        let archetype = plan.enemy_type_id(cell.archetype());
        (format!("{} {archetype}", cell.rarity), format_odds_fingerprint(&plan.roll, cell.rarity, archetype))
    };
    let pool = ("pool".to_owned(), plan.catalog.format_set(plan.roll.pool));
    plan.cells().iter().map(format_cell).chain([pool]).collect()
}
