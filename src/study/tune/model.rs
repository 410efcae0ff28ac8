//! A linear model of the metrics around one probe, and the least change that satisfies the goals under it.

use super::problem::{Probe, Problem};
use super::requirement::{Objective, Placement};
use crate::error::Result;
use crate::study::search::{MinimizerOptions, minimize};

/// How much more the miss of a constraint costs than that of a goal.
pub(super) const CONSTRAINT_WEIGHT: f64 = 30.0;
/// The weights of the squared change against the squared misses. Lowering it in stages keeps each stage well scaled.
const CHANGE_WEIGHTS: [f64; 3] = [1e-2, 1e-4, 1e-6];
/// Bounds the work of each stage when there are many keys.
const MAX_MODEL_EVALUATION_COUNT: usize = 10_000;
/// Rounding moves no value by more than this fraction of its range.
const MAX_ROUNDING_FRACTION: f64 = 0.005;

/// The secant slope of each metric along each key. A secant spans many steps of a metric, unlike a gradient.
pub(super) struct LinearModel<'p> {
    pub problem: &'p Problem<'p>,
    pub objective: Objective,
    /// By variable, and then by requirement: the change of the metric for each unit of the key.
    pub slopes: Vec<Vec<f64>>,
}

impl LinearModel<'_> {
    /// The values within `bounds` that minimise the predicted misses, and then the change. The model passes through
    /// `anchor`.
    pub fn propose_values(&self, anchor: &Probe, mut bounds: Vec<[f64; 2]>) -> Result<Vec<f64>> {
        let variables = &self.problem.variables;
        let placements = self.problem.place_probe(anchor, self.objective);
        let mut values = self.minimize_cost(anchor, &placements, &bounds)?;
        if variables.iter().any(|variable| variable.is_integer) {
            // The other keys compensate for the rounding of the integers.
            for index in (0..variables.len()).filter(|index| variables[*index].is_integer) {
                bounds[index] = [values[index].round(); 2];
            }
            values = self.minimize_cost(anchor, &placements, &bounds)?;
        }
        let rounded = variables.iter().zip(values).zip(&self.slopes).map(|((variable, value), slopes)| {
            let harmless = placements.iter().zip(slopes).map(|(placement, slope)| placement.resolution / slope.abs());
            let slack = harmless.fold(f64::INFINITY, f64::min) / (2 * variables.len()) as f64;
            let slack = slack.min(MAX_ROUNDING_FRACTION * variable.get_width());
            let start = variable.get_start_value();
            if (value - start).abs() <= slack { start } else { variable.round_value(value, slack) }
        });
        Ok(rounded.collect())
    }

    fn minimize_cost(&self, anchor: &Probe, placements: &[Placement], bounds: &[[f64; 2]]) -> Result<Vec<f64>> {
        let to_values = |point: &[f64]| -> Vec<f64> {
            point.iter().zip(bounds).map(|(position, [low, high])| low + position * (high - low)).collect()
        };
        let options = MinimizerOptions {
            min_step: 1e-5,
            max_evaluation_count: (200 * bounds.len() * bounds.len()).min(MAX_MODEL_EVALUATION_COUNT),
            ..MinimizerOptions::default()
        };
        let mut point = vec![0.5; bounds.len()];
        for change_weight in CHANGE_WEIGHTS {
            let compute_cost = |point: &[f64]| {
                let values = to_values(point);
                let change = self.problem.measure_change(&values);
                Ok(self.predict_squared_miss(anchor, placements, &values) + change_weight * change * change)
            };
            point = minimize(&point, options, compute_cost)?.point;
        }
        Ok(to_values(&point))
    }

    fn predict_squared_miss(&self, anchor: &Probe, placements: &[Placement], values: &[f64]) -> f64 {
        let misses = placements.iter().zip(&self.problem.requirements).enumerate();
        let misses = misses.map(|(index, (placement, requirement))| {
            let steps = values.iter().zip(&anchor.values).map(|(value, origin)| value - origin);
            let shift: f64 = steps.zip(&self.slopes).map(|(step, slopes)| step * slopes[index]).sum();
            let predicted =
                Placement { value: placement.value + shift, zone: placement.get_inner_zone(), ..*placement };
            let weight = if requirement.is_constraint { CONSTRAINT_WEIGHT } else { 1.0 };
            weight * predicted.get_excess() / requirement.get_scale()
        });
        misses.map(|miss| miss * miss).sum()
    }
}
