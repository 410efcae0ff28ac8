//! Attributes regressions to changed inputs: each is reverted alone, and then all are reverted together.

use super::baseline::VALUE_DIGITS;
use super::comparison::{MAX_REVERTED_CHANGE_COUNT, Reference};
use super::gates::list_set_odds;
use super::result::{MetricCheck, RegressionAttribution, RevertEffect, RevertError};
use crate::base::decimal::round_to_digits;
use crate::base::units::Tick;
use crate::batch::{Estimator, Evaluator, FightAggregate, PairedAggregate, Runner};
use crate::error::{Error, Result};
use crate::metric::Outcome;
use crate::plan::Plan;
use crate::scenario::{Change, Scenario};
use crate::stats::{Confidence, Estimate};
use crate::study::subset::FightSubset;

/// The maximum number of changes whose effect on one regression is measured.
const MAX_MEASURED_CHANGE_COUNT: usize = 20;
/// With more changes than that, those that alter none of this many fights are dropped.
const SCREENING_FIGHT_COUNT: u64 = 256;
/// The probability that an input without an effect is named as a cause, or that a residual of 0 is significant.
const ATTRIBUTION_ALPHA: f64 = 0.01;

/// Measures the effect of each changed input on the leading regressions among `checks`, over `fight_count` fights.
pub(super) fn attribute_regressions(
    runner: &Runner,
    reference: &Reference,
    checks: &[MetricCheck],
    fight_count: u64,
) -> Result<Vec<RegressionAttribution>> {
    if reference.list_effective_changes().is_empty() {
        return Ok(vec![]);
    }
    let mut attributions = vec![];
    for check_index in select_leading_regressions(checks) {
        let check = &checks[check_index];
        let Ok(plan) = condition_plan(reference.scenario, check) else { continue };
        let regression = Regression { runner, reference, check, plan, fight_count };
        let (residual, is_residual_significant) = split_measurement(regression.measure_residual()?);
        let effects = regression.measure_effects()?;
        attributions.push(RegressionAttribution {
            check_index,
            fight_count,
            effects,
            residual,
            is_residual_significant,
        });
    }
    Ok(attributions)
}

/// A percentile that is no longer reached has increased.
fn has_increased(check: &MetricCheck) -> bool {
    check.estimate.value.is_none_or(|value| Some(value) > check.get_baseline_value())
}

/// The index of the worst regression of the whole run, and of the affix sets in each direction.
/// Means and rates rank above percentiles, whose effects are less precise.
fn select_leading_regressions(checks: &[MetricCheck]) -> Vec<usize> {
    let get_rank = |check: &MetricCheck| !check.metric.starts_with("ttk.p");
    let find_worst = |set_direction: Option<bool>| {
        let regressions = checks.iter().enumerate().filter(|(_, check)| check.is_regression());
        let candidates =
            regressions.filter(|(_, check)| check.is_of_set().then(|| has_increased(check)) == set_direction);
        let worst = candidates.max_by(|(_, left), (_, right)| {
            get_rank(left).cmp(&get_rank(right)).then(left.severity.total_cmp(&right.severity))
        });
        worst.map(|(index, _)| index)
    };
    [None, Some(true), Some(false)].into_iter().filter_map(find_worst).collect()
}

/// The plan of `scenario` for the fights that `check` is measured on.
fn condition_plan(scenario: &Scenario, check: &MetricCheck) -> Result<Plan, RevertError> {
    let plan = &scenario.plan;
    plan.schema.metric(&check.metric).map_err(|_| RevertError::MetricAbsent)?;
    let FightSubset::AffixSet(label) = &check.subset else { return Ok(plan.clone()) };
    let set_odds = list_set_odds(plan);
    let odds = set_odds.iter().find(|odds| plan.catalog.format_set_label(odds.set) == *label);
    Ok(plan.conditioned_on_sets(&[odds.ok_or(RevertError::SetNotRolled)?]))
}

fn to_revert_error(error: &Error) -> RevertError {
    RevertError::InvalidScenario(match error {
        Error::Scenario(diagnostics) if let Some(first) = diagnostics.first() => {
            format!("{}: {}", first.key, first.message)
        }
        other => other.to_string(),
    })
}

/// An estimate with its 95% interval, and whether it is significant.
type Measurement = Result<(Estimate, bool), RevertError>;

fn split_measurement(measurement: Measurement) -> (Result<Estimate, RevertError>, bool) {
    let is_significant = matches!(measurement, Ok((_, true)));
    (measurement.map(|(estimate, _)| estimate), is_significant)
}

/// Separates cancellation, which ends the study, from a failed fight of a reverted scenario, which is a result.
fn catch_fight_error<T>(result: Result<T>) -> Result<Result<T, RevertError>> {
    match result {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        result => Ok(result.map_err(|error| to_revert_error(&error))),
    }
}

struct Regression<'a> {
    runner: &'a Runner,
    reference: &'a Reference<'a>,
    check: &'a MetricCheck,
    /// The current plan, conditioned on the check's subset.
    plan: Plan,
    fight_count: u64,
}

impl Regression<'_> {
    /// The outcome, duration and damage of each screening fight.
    fn screen_plan(&self, plan: &Plan) -> Result<Vec<(Outcome, Tick, i128)>> {
        Evaluator::new(self.runner, 0..SCREENING_FIGHT_COUNT)
            .map_rows(plan, |row| (row.outcome(), row.duration, row.damage_taken))
    }

    fn revert_change(&self, change: &Change) -> Result<Plan, RevertError> {
        let reverted = self.reference.scenario.with([change.revert()]).map_err(|error| to_revert_error(&error))?;
        condition_plan(&reverted, self.check)
    }

    /// The changes to measure: all of a few, or the first of many that alter a fight.
    fn select_changes(&self) -> Result<Vec<&Change>> {
        let changes = self.reference.list_effective_changes();
        if changes.len() <= MAX_MEASURED_CHANGE_COUNT {
            return Ok(changes);
        }
        let current = self.screen_plan(&self.plan)?;
        let mut selected = vec![];
        for change in changes.into_iter().take(MAX_REVERTED_CHANGE_COUNT) {
            let Ok(plan) = self.revert_change(change) else { continue };
            let reverted = catch_fight_error(self.screen_plan(&plan))?;
            selected.extend(reverted.is_ok_and(|reverted| reverted != current).then_some(change));
            if selected.len() == MAX_MEASURED_CHANGE_COUNT {
                break;
            }
        }
        Ok(selected)
    }

    fn measure_effects(&self) -> Result<Vec<RevertEffect>> {
        let changes = self.select_changes()?;
        let confidence = Confidence::from_alpha(ATTRIBUTION_ALPHA / changes.len().max(1) as f64);
        let measure_change = |change: &Change| {
            let measurement = match self.revert_change(change) {
                Ok(reverted) => catch_fight_error(self.measure_effect(&reverted, confidence))?,
                Err(error) => Err(error),
            };
            let (effect, is_cause) = split_measurement(measurement);
            Ok(RevertEffect { change: change.into(), effect, is_cause })
        };
        changes.into_iter().map(measure_change).collect()
    }

    /// The metric's change under `reverted`, and whether it is towards the baseline at `confidence`.
    fn measure_effect(&self, reverted: &Plan, confidence: Confidence) -> Result<(Estimate, bool)> {
        let plans = [&self.plan, reverted];
        let pairs =
            Evaluator::new(self.runner, 0..self.fight_count).evaluate_jointly(&plans, PairedAggregate::new(plans))?;
        let difference = pairs.estimate_change(plans, &self.check.metric, confidence);
        let is_cause = match difference.change.value {
            Some(change) => difference.change.excludes_zero() && (change < 0.0) == has_increased(self.check),
            None => difference.before.is_none() && difference.after.is_some(),
        };
        Ok((pairs.estimate_change(plans, &self.check.metric, Confidence::LEVEL_95).change, is_cause))
    }

    /// The metric's difference from the baseline under the baseline's own inputs.
    fn measure_residual(&self) -> Result<Measurement> {
        let Reference { baseline, restored, .. } = self.reference;
        let plan = match restored
            .as_ref()
            .map_err(to_revert_error)
            .and_then(|restored| condition_plan(restored, self.check))
        {
            Ok(plan) => plan,
            Err(error) => return Ok(Err(error)),
        };
        let summaries = match &self.check.subset {
            FightSubset::AffixSet(label) => &baseline.sets[label],
            _ => &baseline.run,
        };
        let old = summaries[&self.check.metric];
        let evaluator = Evaluator::new(self.runner, 0..self.fight_count);
        let aggregate = catch_fight_error(evaluator.evaluate(&plan, FightAggregate::default()))?;
        let (estimator, metric) = (Estimator::new(&plan), plan.schema.expect_metric(&self.check.metric));
        Ok(aggregate.map(|aggregate| {
            let estimate_residual = |confidence| {
                let new = estimator.estimate(&aggregate, metric, confidence);
                // The baseline's margin is that of the restored scenario, scaled to the baseline's sample size.
                let scale = (1.0 + aggregate.fight_count() as f64 / old.fight_count as f64).sqrt();
                let margin = new.margin().map(|margin| margin * scale);
                let value = new.value.map(|value| round_to_digits(value, VALUE_DIGITS));
                value.zip(old.value).map_or_default(|(new, old)| Estimate::around(new - old, margin))
            };
            let is_significant = estimate_residual(Confidence::from_alpha(ATTRIBUTION_ALPHA)).excludes_zero();
            (estimate_residual(Confidence::LEVEL_95), is_significant)
        }))
    }
}
