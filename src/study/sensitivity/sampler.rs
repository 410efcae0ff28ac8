//! Simulates the scenario at points of the unit cube, each of which gives every input a position in its range.

use crate::batch::{Estimator, Evaluator, FightAggregate, Runner};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::stats::{Confidence, Estimate};
use crate::study::vary::ParameterRange;
use std::ops::Range;

pub(super) struct Sampler<'a> {
    pub runner: &'a Runner,
    pub scenario: &'a Scenario,
    pub ranges: &'a [ParameterRange],
    /// The canonical names of the metrics to analyse.
    pub metrics: &'a [String],
}

impl Sampler<'_> {
    /// `None` if the inputs are valid one by one but not together.
    pub fn build_scenario(&self, point: &[f64]) -> Result<Option<Scenario>> {
        let positions = self.ranges.iter().zip(point);
        let adjustments = positions.map(|(range, position)| (&range.parameter, range.get_adjustment(*position)));
        match self.scenario.with_parameters(adjustments) {
            Err(Error::Scenario(_)) => Ok(None),
            scenario => scenario.map(Some),
        }
    }

    /// Aggregates the fights `indices` of `plan`, recording only the metrics in `metric_names`.
    pub fn simulate<'m>(
        &self,
        plan: &Plan,
        metric_names: impl IntoIterator<Item = &'m String>,
        indices: Range<u64>,
    ) -> Result<FightAggregate> {
        let metrics = metric_names.into_iter().filter_map(|name| plan.schema.metric(name).ok());
        Evaluator::new(self.runner, indices).evaluate(plan, FightAggregate::for_metrics(plan, metrics))
    }
}

/// The 95% estimate of the metric `name`. It has no value if a varied input has removed the metric from `plan`.
pub(super) fn estimate_metric(plan: &Plan, aggregate: &FightAggregate, name: &str) -> Estimate {
    let metric = plan.schema.metric(name).ok();
    metric.map_or_default(|metric| Estimator::new(plan).estimate(aggregate, metric, Confidence::LEVEL_95))
}
