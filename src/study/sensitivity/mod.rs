//! Measures how much each uncertain input changes a metric, and how uncertain the inputs together leave it.
//!
//! Inputs are independent and uniform in their ranges. The study has three parts: each input at the two ends of its
//! range, a design for the Sobol indices, and a design for the distribution of each metric.

mod design;
mod distribution;
mod indices;
mod inputs;
mod sampler;

pub use inputs::InputSelector;

use super::subset::FightSubset;
use super::vary::ParameterRange;
use crate::batch::{Evaluator, PairedAggregate, Runner};
use crate::error::{Error, Result, bail};
use crate::scenario::Scenario;
use crate::stats::{Confidence, Estimate};
use crate::study::validation::check_fight_count;
use distribution::{estimate_percentiles, simulate_distribution};
use indices::VarianceDecomposition;
use inputs::InputSelection;
use sampler::{Sampler, estimate_metric};
use serde::Serialize;

/// The percentages of the fights for the ends of the ranges, the indices and the distribution.
const BUDGET_PERCENTAGES: [u64; 3] = [20, 50, 30];
const MIN_END_FIGHT_COUNT: u64 = 100;

/// What [`analyze_sensitivity`] varies and measures.
#[derive(Clone, Debug, Serialize)]
pub struct SensitivityOptions {
    /// The inputs. If this is empty: those that the fights use, and that are `assumed` or under `[uncertainty]`.
    pub inputs: Vec<InputSelector>,
    /// The relative distance from an input's value to each end of its range, unless it has a range of its own.
    pub spread: f64,
    /// The names of the metrics.
    pub metrics: Vec<String>,
    /// The approximate number of fights in the whole study.
    pub fight_count: u64,
}

impl Default for SensitivityOptions {
    fn default() -> Self {
        let metrics = ["win_rate", "ttk.p50", "damage_taken.mean"].map(String::from).into();
        Self { inputs: vec![], spread: 0.2, metrics, fight_count: 3_000_000 }
    }
}

/// The result of [`analyze_sensitivity`]. All intervals are at the 95% level.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sensitivity {
    /// One for each distinct metric, in the order requested.
    pub metrics: Vec<MetricSensitivity>,
    /// The scenario's targets. One for every affix set is listed for the three sets that are nearest to missing it.
    pub targets: Vec<TargetChance>,
    /// The selected keys that did not vary, because their range holds one value: a 0, or a small integer.
    pub fixed_keys: Vec<String>,
    /// The fraction of the combinations that make the scenario invalid. They are left out.
    pub invalid_fraction: f64,
    /// The number of combinations over which the percentiles and chances are computed.
    pub combination_count: u64,
    /// The fights at each end of each range, and for each baseline.
    pub end_fight_count: u64,
    /// The fights of the whole study.
    pub fight_count: u64,
}

/// One metric under the uncertain inputs. An estimate without a value is a percentile that is not reached.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MetricSensitivity {
    /// The metric's name.
    pub metric: String,
    /// The metric with no input changed.
    pub baseline: Estimate,
    /// Its 5th percentile when all inputs vary together.
    pub p5: Estimate,
    /// Its median when all inputs vary together.
    pub p50: Estimate,
    /// Its 95th percentile when all inputs vary together.
    pub p95: Estimate,
    /// The fraction of the combinations at which it has no value. The indices count a percentile that is not reached
    /// as the time limit, and leave out a mean of no fights.
    pub undefined_fraction: f64,
    /// Whether the inputs cause variance that can be told from simulation noise. If not, every index is 0.
    pub has_variance: bool,
    /// Whether it has variance, or differs between the two ends of some input by more than noise.
    pub has_effect: bool,
    /// One for each input, the largest total index first.
    pub effects: Vec<InputEffect>,
}

/// The effect of one input on one metric. For a `{ min, max }` draw, the input's values are the draw's midpoint.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InputEffect {
    /// The input's full key.
    pub key: String,
    /// The scenario's own value.
    pub value: f64,
    /// The low end of its range.
    pub low: f64,
    /// The high end of its range.
    pub high: f64,
    /// The metric at `low`, with the other inputs unchanged.
    pub at_low: Estimate,
    /// The metric at `high`, with the other inputs unchanged.
    pub at_high: Estimate,
    /// `at_high` less `at_low`, on paired fights.
    pub change: Estimate,
    /// The fraction of the metric's variance that knowing this input would remove.
    pub first_order: Estimate,
    /// The fraction that would remain if every other input were known.
    pub total_order: Estimate,
}

/// The probability that a target holds, under the uncertain inputs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TargetChance {
    /// The fights that the target applies to.
    pub subset: FightSubset,
    /// The metric's name.
    pub metric: String,
    /// The target's lower bound.
    pub min: Option<f64>,
    /// The target's upper bound.
    pub max: Option<f64>,
    /// The fraction of the combinations at which the metric is within the bounds.
    pub chance: Estimate,
}

/// Ranks the uncertain inputs of `scenario` by their effect on each metric.
///
/// ```
/// use affix_sim::study::sensitivity::{SensitivityOptions, analyze_sensitivity};
/// use affix_sim::{Runner, Scenario};
///
/// let scenario = Scenario::load("scenarios/starter.toml")?;
/// let options = SensitivityOptions {
///     inputs: vec!["ability.stomp.damage".parse()?, "enemy.ogre.hp=6000..10000".parse()?],
///     metrics: vec!["ttk.p50".into()],
///     fight_count: 50_000,
///     ..SensitivityOptions::default()
/// };
/// let sensitivity = analyze_sensitivity(&Runner::default(), &scenario, &options)?;
/// assert_eq!(sensitivity.metrics[0].effects[0].key, "enemy.ogre.hp");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a key, a range or a metric is invalid, if there is no input to vary, or if `runner` is cancelled.
pub fn analyze_sensitivity(runner: &Runner, scenario: &Scenario, options: &SensitivityOptions) -> Result<Sensitivity> {
    let metrics = validate_options(scenario, options)?;
    let InputSelection { scenario, ranges, fixed_keys } =
        inputs::select_inputs(scenario, &options.inputs, options.spread)?;
    let sampler = Sampler { runner, scenario: &scenario, ranges: &ranges, metrics: &metrics };
    let [end_budget, design_budget, distribution_budget] =
        BUDGET_PERCENTAGES.map(|percentage| options.fight_count * percentage / 100);

    let end_plan_count = 2 * ranges.len() as u64 + 1;
    let end_fight_count = (end_budget / end_plan_count).max(MIN_END_FIGHT_COUNT);
    let ends = runner.map_jobs(&ranges, |range| compare_ends(&sampler, range, end_fight_count))?;
    let baseline = sampler.simulate(&scenario.plan, &metrics, 0..end_fight_count)?;
    let list_changes = |index: usize| ends.iter().map(|end| end[index].change.value.unwrap_or(f64::NAN)).collect();
    let changes: Vec<_> = (0..metrics.len()).map(list_changes).collect();
    let design = design::simulate_design(&sampler, &changes, design_budget)?;
    let distribution = simulate_distribution(&sampler, distribution_budget)?;

    let results = metrics.iter().enumerate().map(|(index, name)| {
        let baseline = estimate_metric(&scenario.plan, &baseline, name);
        let decomposition = VarianceDecomposition::new(&design.rows[index]);
        let effects = list_effects(&ranges, ends.iter().map(|end| &end[index]), &decomposition);
        let has_variance = decomposition.get_variance().is_some();
        let has_effect = has_variance || ends.iter().any(|end| end[index].is_significant);
        let estimates = &distribution.estimates[index];
        let [p5, p50, p95] = estimate_percentiles(estimates, has_effect);
        let undefined_count = estimates.iter().filter(|estimate| estimate.value.is_none()).count();
        let undefined_fraction = undefined_count as f64 / estimates.len() as f64;
        let metric = name.clone();
        MetricSensitivity { metric, baseline, p5, p50, p95, undefined_fraction, has_variance, has_effect, effects }
    });
    Ok(Sensitivity {
        metrics: results.collect(),
        fixed_keys,
        invalid_fraction: distribution.invalid_fraction,
        combination_count: distribution.estimates[0].len() as u64,
        end_fight_count,
        fight_count: end_plan_count * end_fight_count + design.fight_count + distribution.fight_count,
        targets: distribution.targets,
    })
}

/// Returns the canonical names of the distinct metrics.
fn validate_options(scenario: &Scenario, options: &SensitivityOptions) -> Result<Vec<String>> {
    let SensitivityOptions { spread, fight_count, .. } = *options;
    check_fight_count(fight_count)?;
    if !(spread > 0.0 && spread <= 1.0) {
        bail!("the spread is {spread}; it must be above 0 and at most 1");
    } else if options.metrics.is_empty() {
        bail!("no metric is selected; select one, such as win_rate");
    }
    let mut names = vec![];
    for requested in &options.metrics {
        let name = &scenario.plan.schema.metric(requested).map_err(Error::Input)?.name;
        names.extend((!names.contains(name)).then(|| name.clone()));
    }
    Ok(names)
}

/// One metric at the two ends of one input's range.
struct EndComparison {
    at_ends: [Estimate; 2],
    change: Estimate,
    /// Whether the change differs from 0, with a correction for the number of inputs.
    is_significant: bool,
}

/// Returns each metric at the two ends of `range`, on the same fights.
fn compare_ends(sampler: &Sampler, range: &ParameterRange, fight_count: u64) -> Result<Vec<EndComparison>> {
    let build_end = |position| sampler.scenario.with_parameters([(&range.parameter, range.get_adjustment(position))]);
    let (low, high) = (build_end(0.0)?, build_end(1.0)?);
    let plans = [&low.plan, &high.plan];
    let pairs = Evaluator::new(sampler.runner, 0..fight_count).evaluate_jointly(&plans, PairedAggregate::new(plans))?;
    let compare = |name: &String| {
        let estimate_end = |side: usize| estimate_metric(plans[side], &pairs.per_plan()[side], name);
        let change = pairs.estimate_change(plans, name, Confidence::LEVEL_95).change;
        let corrected_level = Confidence::LEVEL_95.split(sampler.ranges.len());
        let is_significant = pairs.estimate_change(plans, name, corrected_level).change.excludes_zero();
        EndComparison { at_ends: [0, 1].map(estimate_end), change, is_significant }
    };
    Ok(sampler.metrics.iter().map(compare).collect())
}

fn list_effects<'a>(
    ranges: &[ParameterRange],
    ends: impl Iterator<Item = &'a EndComparison>,
    decomposition: &VarianceDecomposition,
) -> Vec<InputEffect> {
    let effects = ranges.iter().zip(ends).enumerate().map(|(index, (range, ends))| {
        let indices = decomposition.estimate_indices(index);
        InputEffect {
            key: range.parameter.key.clone(),
            value: range.parameter.value,
            low: range.low,
            high: range.high,
            at_low: ends.at_ends[0],
            at_high: ends.at_ends[1],
            change: ends.change,
            first_order: indices.first_order,
            total_order: indices.total_order,
        }
    });
    let mut effects: Vec<_> = effects.collect();
    let compare = |left: Estimate, right: Estimate| {
        let [left, right] = [left, right].map(|estimate| estimate.value.unwrap_or(0.0).abs());
        right.total_cmp(&left)
    };
    effects
        .sort_by(|left, right| compare(left.total_order, right.total_order).then(compare(left.change, right.change)));
    effects
}
