//! Quasi-random designs and derivative-free minimisation on the unit cube.
//!
//! Both are sequential and use no entropy, so their results depend only on their arguments. Metrics are step
//! functions of their inputs, so the minimiser compares costs and never estimates a gradient.

use crate::error::{Error, Result};
use argmin::core::{CostFunction, IterState, Problem, Solver, State};
use argmin::solver::neldermead::NelderMead;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::cell::RefCell;

/// The length of a Sobol sequence.
pub(crate) const MAX_DESIGN_POINT_COUNT: usize = 1 << 16;

/// Returns the first `point_count` points of an Owen-scrambled Sobol sequence in `[0, 1)^dimension_count`.
///
/// Every prefix whose length is a power of two is stratified in each dimension.
///
/// # Panics
/// If `point_count` exceeds [`MAX_DESIGN_POINT_COUNT`].
pub(crate) fn generate_sobol_design(dimension_count: usize, point_count: usize, seed: u64) -> Vec<Vec<f64>> {
    assert!(point_count <= MAX_DESIGN_POINT_COUNT, "a Sobol design has at most {MAX_DESIGN_POINT_COUNT} points");
    let first_scramble = Pcg32::seed_from_u64(seed).next_u32();
    let sample = |point_index: u32, dimension: u32| {
        // Dimensions past the crate's table come from an independently scrambled copy of the sequence.
        let scramble = first_scramble.wrapping_add(dimension / sobol_burley::NUM_DIMENSIONS);
        f64::from(sobol_burley::sample(point_index, dimension % sobol_burley::NUM_DIMENSIONS, scramble))
    };
    (0..point_count as u32)
        .map(|point_index| (0..dimension_count as u32).map(|dimension| sample(point_index, dimension)).collect())
        .collect()
}

/// The step sizes and stopping rules of [`minimize`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct MinimizerOptions {
    /// The edge of the first simplex, at most 0.5. It should span several steps of the objective.
    pub initial_step: f64,
    /// A descent has converged once its latest points differ by less than this in every dimension.
    pub min_step: f64,
    /// The maximum number of calls of the objective, at least 1.
    pub max_evaluation_count: usize,
    /// The search stops at the first cost that is this or lower.
    pub target_cost: f64,
}

impl Default for MinimizerOptions {
    fn default() -> Self {
        Self { initial_step: 0.2, min_step: 1e-3, max_evaluation_count: 500, target_cost: f64::NEG_INFINITY }
    }
}

/// The best point that was evaluated.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Minimum {
    pub point: Vec<f64>,
    pub cost: f64,
}

/// Minimises `objective` over the unit cube with Nelder-Mead, starting at `start`.
///
/// A simplex can collapse on a plateau or a ridge, so the search restarts from its best point with a mirrored simplex
/// until a restart finds nothing better. A NaN cost counts as infinite. The search is local: for a global one,
/// evaluate a [design](generate_sobol_design) in one batch and start from its best few points.
///
/// # Errors
/// The first error of `objective`, which is not called again.
pub(crate) fn minimize(
    start: &[f64],
    options: MinimizerOptions,
    objective: impl FnMut(&[f64]) -> Result<f64>,
) -> Result<Minimum> {
    let best = Minimum { point: start.to_vec(), cost: f64::INFINITY };
    let tracker = RefCell::new(Tracker { objective, options, best, evaluated: vec![], error: None });
    for restart_index in 0.. {
        let previous = tracker.borrow().best.clone();
        let direction = if restart_index % 2 == 0 { 1.0 } else { -1.0 };
        descend(&tracker, build_simplex(&previous.point, direction * options.initial_step));
        let tracker = tracker.borrow();
        if tracker.is_finished() || (restart_index > 0 && tracker.best.cost >= previous.cost) {
            break;
        }
    }
    let Tracker { best, error, .. } = tracker.into_inner();
    error.map_or(Ok(best), Err)
}

/// Returns `origin` and its neighbour along each axis, `step` away, or `-step` where that would leave the cube.
fn build_simplex(origin: &[f64], step: f64) -> Vec<Vec<f64>> {
    let neighbours = (0..origin.len()).map(|dimension| {
        let mut vertex = origin.to_vec();
        vertex[dimension] += if (0.0..=1.0).contains(&(origin[dimension] + step)) { step } else { -step };
        vertex
    });
    [origin.to_vec()].into_iter().chain(neighbours).collect()
}

/// Runs one Nelder-Mead descent. argmin's `Executor` stops on equal costs, which a plateau gives at any size of simplex.
fn descend<F: FnMut(&[f64]) -> Result<f64>>(tracker: &RefCell<Tracker<F>>, simplex: Vec<Vec<f64>>) {
    let window_length = 2 * simplex.len();
    let mut problem = Problem::new(TrackedObjective(tracker));
    let mut solver = NelderMead::new(simplex);
    let mut step = solver.init(&mut problem, IterState::new());
    while let Ok((state, _)) = step {
        if tracker.borrow().is_finished() || tracker.borrow().has_converged(window_length) {
            break;
        }
        step = solver.next_iter(&mut problem, state);
    }
}

/// Calls the objective within its budget, and records the best point and the first error.
struct Tracker<F> {
    objective: F,
    options: MinimizerOptions,
    best: Minimum,
    evaluated: Vec<Vec<f64>>,
    error: Option<Error>,
}

impl<F: FnMut(&[f64]) -> Result<f64>> Tracker<F> {
    fn is_finished(&self) -> bool {
        self.error.is_some()
            || self.evaluated.len() >= self.options.max_evaluation_count
            || self.best.cost <= self.options.target_cost
    }

    /// Whether the latest `window_length` points all lie within `min_step` of the last.
    fn has_converged(&self, window_length: usize) -> bool {
        let window = &self.evaluated[self.evaluated.len().saturating_sub(window_length)..];
        let Some((last, earlier)) = window.split_last() else { return false };
        earlier.iter().flat_map(|point| point.iter().zip(last)).all(|(a, b)| (a - b).abs() < self.options.min_step)
    }

    fn evaluate(&mut self, vertex: &[f64]) -> f64 {
        if self.is_finished() {
            return f64::INFINITY;
        }
        let point: Vec<_> = vertex.iter().copied().map(reflect_into_unit_interval).collect();
        let cost = match (self.objective)(&point) {
            Ok(cost) => cost.min(f64::INFINITY),
            Err(error) => {
                self.error = Some(error);
                f64::INFINITY
            }
        };
        if cost < self.best.cost {
            self.best = Minimum { point: point.clone(), cost };
        }
        self.evaluated.push(point);
        cost
    }
}

/// Mirrors a coordinate at 0 and 1. Clamping would surround the cube with a plateau, on which a simplex stalls.
fn reflect_into_unit_interval(coordinate: f64) -> f64 {
    let folded = coordinate.abs() % 2.0;
    folded.min(2.0 - folded)
}

/// Never fails, because argmin panics on an error in the first simplex. The tracker holds the error instead.
struct TrackedObjective<'t, F>(&'t RefCell<Tracker<F>>);

impl<F: FnMut(&[f64]) -> Result<f64>> CostFunction for TrackedObjective<'_, F> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, vertex: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.0.borrow_mut().evaluate(vertex))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_squared_distance(left: &[f64], right: &[f64]) -> f64 {
        left.iter().zip(right).map(|(a, b)| (a - b).powi(2)).sum()
    }

    #[test]
    fn design_has_one_point_in_each_stratum_of_each_dimension() {
        let design = generate_sobol_design(300, 64, 7);
        for dimension in 0..300 {
            let mut strata: Vec<_> = design.iter().map(|point| (point[dimension] * 64.0) as usize).collect();
            strata.sort_unstable();
            assert_eq!(strata, (0..64).collect::<Vec<_>>(), "dimension {dimension}");
        }
        assert_eq!(design, generate_sobol_design(300, 64, 7));
        assert_ne!(design, generate_sobol_design(300, 64, 8));
    }

    #[test]
    fn minimize_finds_lowest_step_of_staircase() {
        let optimum = [0.9, 0.15, 0.6];
        let staircase = |point: &[f64]| Ok((compute_squared_distance(point, &optimum).sqrt() * 50.0).floor());
        assert_eq!(minimize(&[0.1, 0.8, 0.1], MinimizerOptions::default(), staircase).unwrap().cost, 0.0);
    }

    #[test]
    fn minimize_reaches_boundary_without_leaving_cube() {
        let objective = |point: &[f64]| {
            assert!(point.iter().all(|coordinate| (0.0..=1.0).contains(coordinate)));
            Ok(compute_squared_distance(point, &[1.5, 0.3]))
        };
        let minimum = minimize(&[0.5, 0.5], MinimizerOptions::default(), objective).unwrap();
        assert!(compute_squared_distance(&minimum.point, &[1.0, 0.3]) < 1e-3, "{minimum:?}");
    }

    #[test]
    fn minimize_stops_at_evaluation_limit_and_at_first_error() {
        let mut call_count = 0;
        let options = MinimizerOptions { max_evaluation_count: 7, ..Default::default() };
        let counted = |point: &[f64]| {
            call_count += 1;
            Ok(point[0] + point[1])
        };
        minimize(&[0.5, 0.5], options, counted).unwrap();
        assert_eq!(call_count, 7);
        assert!(matches!(minimize(&[0.5], options, |_| Err(Error::Cancelled)), Err(Error::Cancelled)));
    }
}
