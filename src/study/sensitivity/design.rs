//! Simulates the pick-freeze design. A pilot covers every input, and the remaining fights go to those that matter.

use super::indices::{DesignRow, Replicates, VarianceDecomposition};
use super::sampler::Sampler;
use crate::batch::Estimator;
use crate::error::{Error, Result};
use crate::stats::Confidence;
use crate::study::search::generate_sobol_design;
use std::ops::Range;

/// The rows that cover every input.
const PILOT_ROW_COUNT: usize = 32;
const MAX_ROW_COUNT: usize = 4096;
const MIN_REPLICATE_FIGHT_COUNT: u64 = 16;
/// More rows beat more fights in each, but this many fights make compiling their plan cheap in comparison.
const PREFERRED_REPLICATE_FIGHT_COUNT: u64 = 256;
/// With at most this many inputs, every row covers all of them.
const MAX_UNSCREENED_INPUT_COUNT: usize = 6;
/// An input gets no row after the pilot if its total index is surely below this for every metric.
const NEGLIGIBLE_INDEX: f64 = 0.02;

pub(super) struct Design {
    /// By metric, and then by row.
    pub rows: Vec<Vec<DesignRow>>,
    pub fight_count: u64,
}

struct DesignBuilder<'a> {
    sampler: &'a Sampler<'a>,
    /// By metric, and then by input: the change from the low end of the input's range to the high end.
    changes: &'a [Vec<f64>],
    /// The first fight index that no row has used.
    next_index: u64,
    design: Design,
}

/// Simulates about `budget` fights. `changes` are by metric and then by input, and NaN where they are unknown.
pub(super) fn simulate_design(sampler: &Sampler, changes: &[Vec<f64>], budget: u64) -> Result<Design> {
    let input_count = sampler.ranges.len();
    let design = Design { rows: vec![vec![]; changes.len()], fight_count: 0 };
    let mut builder = DesignBuilder { sampler, changes, next_index: 0, design };
    let count_replicates = |row_count: usize, input_count: usize| (2 * row_count * (input_count + 2)) as u64;

    // The pilot takes at most half of the budget.
    let mut inputs: Vec<_> = (0..input_count).collect();
    let pilot_fight_count = (budget / 2 / count_replicates(PILOT_ROW_COUNT, input_count))
        .clamp(MIN_REPLICATE_FIGHT_COUNT, PREFERRED_REPLICATE_FIGHT_COUNT);
    builder.add_rows(0..PILOT_ROW_COUNT, &inputs, pilot_fight_count)?;
    if input_count > MAX_UNSCREENED_INPUT_COUNT {
        inputs.retain(|input_index| builder.may_matter(*input_index));
    }

    // A Sobol sequence is most uniform at a power of two, so the fights of each row adapt to the nearest one.
    let remaining_budget = budget.saturating_sub(builder.design.fight_count);
    let affordable_count = (remaining_budget / count_replicates(1, inputs.len()) / pilot_fight_count) as usize;
    let row_count = (1 << ((PILOT_ROW_COUNT + affordable_count) * 3 / 2).ilog2()).min(MAX_ROW_COUNT);
    if row_count > PILOT_ROW_COUNT {
        let fight_count = remaining_budget / count_replicates(row_count - PILOT_ROW_COUNT, inputs.len());
        builder.add_rows(PILOT_ROW_COUNT..row_count, &inputs, fight_count.max(MIN_REPLICATE_FIGHT_COUNT))?;
    }
    Ok(builder.design)
}

impl DesignBuilder<'_> {
    fn may_matter(&self, input_index: usize) -> bool {
        self.design.rows.iter().zip(self.changes).any(|(rows, changes)| {
            let decomposition = VarianceDecomposition::new(rows);
            let Some(variance) = decomposition.get_variance() else {
                // The pilot is too small for this metric, so only an input that changed nothing is left out.
                return changes[input_index] != 0.0 && !changes[input_index].is_nan()
                    || rows.iter().any(|row| (row.at_mixed[input_index][0] - row.at_a[0]).abs() > 0.0);
            };
            // The pilot can miss a threshold near an end of the range, but the change between the ends includes it.
            let linear_index = changes[input_index].powi(2) / 12.0 / variance;
            linear_index > NEGLIGIBLE_INDEX
                || decomposition.estimate_indices(input_index).observed_upper_limit > NEGLIGIBLE_INDEX
        })
    }

    /// Adds rows that cover the inputs in `input_indices`, with `fight_count` fights in each replicate.
    ///
    /// Each row has its own fights, so the peculiarities of one sample of fights average out over the rows.
    fn add_rows(&mut self, row_indices: Range<usize>, input_indices: &[usize], fight_count: u64) -> Result<()> {
        let input_count = self.sampler.ranges.len();
        let design = generate_sobol_design(2 * input_count, row_indices.end, self.sampler.scenario.plan.seed);
        // Adjacent dimensions are jointly the most uniform, so each input takes two of them for A and B.
        let split_point = |point: &Vec<f64>| point.as_chunks().0.iter().map(|[a, b]| (*a, *b)).unzip();
        let pairs: Vec<(Vec<_>, Vec<_>)> = design[row_indices].iter().map(split_point).collect();
        let jobs = pairs.iter().zip(0..).flat_map(|((a, b), offset)| {
            let first_index = self.next_index + 2 * offset * fight_count;
            let mixed = input_indices.iter().map(|index| [&a[..*index], &[b[*index]], &a[index + 1..]].concat());
            [a.clone(), b.clone()].into_iter().chain(mixed).map(move |point| (point, first_index))
        });
        let outputs = self
            .sampler
            .runner
            .map_jobs(jobs, |(point, first_index)| self.measure_point(&point, first_index, fight_count))?;
        self.next_index += 2 * fight_count * pairs.len() as u64;
        self.design.fight_count += 2 * fight_count * outputs.len() as u64;
        for ((_, b), outputs) in pairs.iter().zip(outputs.chunks(input_indices.len() + 2)) {
            for (metric_index, (rows, changes)) in self.design.rows.iter_mut().zip(self.changes).enumerate() {
                let mut at_mixed = vec![[f64::NAN; 2]; input_count];
                for (input_index, output) in input_indices.iter().zip(&outputs[2..]) {
                    at_mixed[*input_index] = output[metric_index];
                }
                let effects = changes.iter().zip(b).map(|(change, position)| change * (position - 0.5));
                rows.push(DesignRow {
                    at_a: outputs[0][metric_index],
                    at_b: outputs[1][metric_index],
                    at_mixed,
                    linear_effects_at_b: effects.map(|effect| if effect.is_nan() { 0.0 } else { effect }).collect(),
                });
            }
        }
        Ok(())
    }

    /// Returns each metric's replicates. A percentile that is not reached counts as the time limit.
    fn measure_point(&self, point: &[f64], first_index: u64, fight_count: u64) -> Result<Vec<Replicates>> {
        let Sampler { metrics, .. } = *self.sampler;
        let Some(scenario) = self.sampler.build_scenario(point)? else { return Ok(vec![[f64::NAN; 2]; metrics.len()]) };
        let (plan, estimator) = (&scenario.plan, Estimator::new(&scenario.plan));
        let simulate_from = |start: u64| self.sampler.simulate(plan, metrics, start..start + fight_count);
        let aggregates = [simulate_from(first_index)?, simulate_from(first_index + fight_count)?];
        let measure = |name: &String| {
            let metric = plan.schema.metric(name).map_err(Error::Input)?;
            let is_percentile = metric.is_percentile();
            let fallback = if is_percentile { plan.units.seconds(plan.max_duration()) } else { f64::NAN };
            let get_value = |aggregate| estimator.estimate(aggregate, metric, Confidence::LEVEL_95).value;
            Ok(aggregates.each_ref().map(|aggregate| get_value(aggregate).unwrap_or(fallback)))
        };
        metrics.iter().map(measure).collect()
    }
}
