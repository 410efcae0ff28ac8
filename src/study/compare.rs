//! Two scenarios on the same draws.

pub use super::tick_rounding::TickRounding;

use super::tick_rounding::find_tick_rounding;
use crate::batch::{Difference, Evaluator, FightAggregate, PairedAggregate, Runner};
use crate::error::Result;
use crate::metric::{Measure, Metric, Unit};
use crate::plan::Plan;
use crate::scenario::{Change, Override, Scenario, key, list_changes};
use crate::stats::{Confidence, Estimate, apply_holm};
use crate::study::validation::check_fight_count;
use serde::Serialize;
use serde_json::Value;
use std::borrow::Cow;

/// How many fights [`compare_scenarios`] simulates.
#[derive(Clone, Debug)]
pub struct CompareOptions {
    /// The number of fights for each scenario. Default: 200,000.
    pub fight_count: u64,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { fight_count: 200_000 }
    }
}

/// How two scenarios differ, in their inputs and in their results.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The number of fights for each scenario.
    pub fight_count: u64,
    /// Each key that can affect a fight, and whose value differs.
    pub inputs: Vec<InputChange>,
    /// The metrics of either scenario, in the order of [`Finding`], and then by descending size of the change.
    pub metrics: Vec<MetricChange>,
    /// The mean TTK over the fights in which both scenarios had a kill.
    pub ttk_where_both_kill: Difference,
    /// The number of those fights.
    pub both_kill_count: u64,
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the report reads it"))]
    pub(crate) aggregates: [FightAggregate; 2],
}

/// One input that differs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InputChange {
    /// The full key, such as `weapon.rifle.rate`.
    pub key: String,
    /// `None` if the first scenario does not set it.
    pub before: Option<Value>,
    /// `None` if the second scenario does not set it.
    pub after: Option<Value>,
    /// Present if both values round to the same number of ticks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounding: Option<TickRounding>,
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the report reads it"))]
    pub(crate) change: Change,
}

/// One metric under both scenarios.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MetricChange {
    /// The metric's name, such as `ttk.p50`.
    pub name: String,
    /// Its two values, and their difference with a 95% interval.
    #[serde(flatten)]
    pub difference: Difference,
    /// The verdict, which is corrected for the number of metrics.
    pub finding: Finding,
    /// The difference with the wider interval on which `finding` rests.
    pub corrected: Estimate,
    /// The level of that interval, such as 0.999.
    pub corrected_confidence: f64,
    #[serde(skip)]
    pub(crate) metric: Metric,
}

/// The verdict on one metric. Between equivalent scenarios, the probability of any `Changed` is at most 5%.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Finding {
    /// The difference is significant.
    Changed,
    /// The values differ, but not significantly.
    Noise,
    /// Only one scenario has a value, as for the mean TTK when the other has no kill.
    Undefined,
    /// The values are equal.
    Same,
}

/// Simulates the same fights under both scenarios, with the seed of `before`, and tests every metric for a change.
///
/// ```
/// use affix_sim::study::compare::{CompareOptions, Finding, compare_scenarios};
/// use affix_sim::{Runner, Scenario};
///
/// let before = Scenario::load("scenarios/mech.toml")?;
/// let after = before.set("boss.hp_mult*=1.2")?;
/// let comparison = compare_scenarios(&Runner::default(), &before, &after, &CompareOptions { fight_count: 1_000 })?;
/// assert_eq!(comparison.find_metric("ttk.p50").map(|change| change.finding), Some(Finding::Changed));
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If the number of fights is invalid, a body cannot be swapped, or `runner` is cancelled.
pub fn compare_scenarios(
    runner: &Runner,
    before: &Scenario,
    after: &Scenario,
    options: &CompareOptions,
) -> Result<Comparison> {
    let fight_count = check_fight_count(options.fight_count)?;
    let after = with_seed(after, before.plan.seed)?;
    let (plans, input_changes) = ([&before.plan, &after.plan], list_changes(&before.inputs(), &after.inputs()));
    let empty = PairedAggregate::new(plans).with_equivalent_plans(input_changes.is_empty());
    let pairs = Evaluator::new(runner, 0..fight_count).evaluate_jointly(&plans, empty)?;
    let (ttk_where_both_kill, both_kill_count) = pairs.estimate_ttk_change_where_both_kill(plans, Confidence::LEVEL_95);
    let inputs = input_changes.into_iter().map(|change| InputChange {
        key: change.key.to_string(),
        rounding: find_tick_rounding(&change, &after).filter(|_| before.plan.units == after.plan.units),
        before: change.before.clone(),
        after: change.after.clone(),
        change,
    });
    Ok(Comparison {
        fight_count,
        inputs: inputs.collect(),
        metrics: test_metrics(&pairs, plans),
        ttk_where_both_kill,
        both_kill_count,
        aggregates: pairs.into_per_plan(),
    })
}

impl Comparison {
    /// The entry of [`Self::metrics`] with this name.
    pub fn find_metric(&self, name: &str) -> Option<&MetricChange> {
        self.metrics.iter().find(|change| change.name == name)
    }
}

/// `scenario`, recompiled with `seed` if it has another.
pub(crate) fn with_seed(scenario: &Scenario, seed: u64) -> Result<Cow<'_, Scenario>> {
    if scenario.plan.seed == seed {
        return Ok(Cow::Borrowed(scenario));
    }
    scenario.with([Override::new("the first scenario's seed", key!("run", "seed"), seed)]).map(Cow::Owned)
}

/// Tests the metrics of both plans as one family, with Holm's procedure.
fn test_metrics(pairs: &PairedAggregate, plans: [&Plan; 2]) -> Vec<MetricChange> {
    let added = plans[1].schema.metrics.iter().filter(|metric| plans[0].schema.metric(&metric.name).is_err());
    let metrics: Vec<_> = plans[0].schema.metrics.iter().chain(added).collect();
    let levels = apply_holm(metrics.len(), Confidence::LEVEL_95, |index, level| {
        is_significant(pairs, plans, metrics[index], level)
    });
    let last_level = Confidence::LEVEL_95.split(levels.iter().filter(|level| level.is_none()).count());
    let tests = metrics.into_iter().zip(levels).map(|(metric, level)| {
        let difference = pairs.estimate_change(plans, &metric.name, Confidence::LEVEL_95);
        let finding = match level {
            Some(_) => Finding::Changed,
            None if has_equal_values(&difference) => Finding::Same,
            None if difference.change.value.is_none() => Finding::Undefined,
            None => Finding::Noise,
        };
        let level = level.unwrap_or(last_level);
        MetricChange {
            name: metric.name.clone(),
            difference,
            finding,
            corrected: pairs.estimate_change(plans, &metric.name, level).change,
            corrected_confidence: 1.0 - level.alpha,
            metric: metric.clone(),
        }
    });
    let mut tests: Vec<_> = tests.collect();
    tests.sort_by(|left, right| {
        left.finding.cmp(&right.finding).then(measure_change(right).total_cmp(&measure_change(left)))
    });
    tests
}

/// Allows for the rounding error of converting from two different tick rates.
fn has_equal_values(difference: &Difference) -> bool {
    match (difference.before, difference.after) {
        (Some(before), Some(after)) => (after - before).abs() <= 1e-12 * before.abs(),
        (before, after) => before == after,
    }
}

fn is_significant(pairs: &PairedAggregate, plans: [&Plan; 2], metric: &Metric, level: Confidence) -> bool {
    if let Measure::TtkPercentile(percent) = metric.measure {
        // A limit that is not reached is infinite, so intervals can be disjoint where their difference is undefined.
        let [before, after] =
            pairs.per_plan().each_ref().map(|side| side.ttk.estimate_percentile(percent, side.fight_count(), level));
        if (before.hi.is_some() && after.lo.is_none()) || (after.hi.is_some() && before.lo.is_none()) {
            return true;
        }
    }
    let difference = pairs.estimate_change(plans, &metric.name, level);
    difference.change.excludes_zero() && !has_equal_values(&difference)
}

/// The size of a change: in points for a fraction, and otherwise relative to the larger value.
fn measure_change(MetricChange { difference, metric, .. }: &MetricChange) -> f64 {
    match (difference.before, difference.after) {
        _ if has_equal_values(difference) => 0.0,
        (Some(before), Some(after)) if metric.unit() == Unit::Share => (after - before).abs(),
        (Some(before), Some(after)) => (after - before).abs() / before.max(after),
        _ => f64::INFINITY,
    }
}
