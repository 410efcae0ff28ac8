//! The search over several keys: a derivative-free trust-region method, with a global scan where that fails.

use super::model::{CONSTRAINT_WEIGHT, LinearModel};
use super::problem::{Probe, Problem};
use super::requirement::Objective;
use super::strategy::{SCAN_CANDIDATE_COUNT, SCAN_FIGHT_COUNT, SCAN_PROBE_COUNT, SearchStrategy};
use crate::error::Result;
use crate::study::search::{MinimizerOptions, generate_sobol_design, minimize};

/// The size and duration of a descent. Radii are fractions of each key's range.
#[derive(Clone, Copy)]
struct Descent {
    initial_radius: f64,
    min_radius: f64,
    max_iteration_count: usize,
    /// The iterations in which a solution may still move, to reduce its change.
    max_polish_count: usize,
}

/// From a start that may be far from any solution, on few fights.
const COARSE_DESCENT: Descent =
    Descent { initial_radius: 0.25, min_radius: 0.004, max_iteration_count: 20, max_polish_count: 20 };
/// From the result of fewer fights.
const FINE_DESCENT: Descent =
    Descent { initial_radius: 0.16, min_radius: 0.015, max_iteration_count: 4, max_polish_count: 1 };
/// The probes for each model. Each moves the model's anchor, which corrects for the metrics' curvature.
const PROBES_PER_MODEL: usize = 3;
/// A model's slopes need less precision than a solution, so they use the fights divided by this.
const SLOPE_FIGHT_DIVISOR: u64 = 8;
/// They use no fewer than this, unless the solution does. Their error tilts the direction of least change.
const MIN_SLOPE_FIGHT_COUNT: u64 = 4_000;
/// An iteration that lowers the cost by less than this fraction shrinks the trust region.
const MIN_IMPROVEMENT: f64 = 0.02;
/// The probes of the direct search, for each key.
const DIRECT_PROBES_PER_KEY: usize = 50;

pub(super) struct RegionSearch<'p> {
    problem: &'p Problem<'p>,
    objective: Objective,
    fight_count: u64,

    /// The result of the latest search for confirmable values.
    best: Option<Probe>,
    history: Vec<Probe>,
}

impl SearchStrategy for RegionSearch<'_> {
    fn search(&mut self, objective: Objective, fight_count: u64) -> Result<Probe> {
        (self.objective, self.fight_count) = (objective, fight_count);

        let best = match self.best.clone() {
            None => self.search_globally()?,
            Some(previous) => {
                let start = self.simulate_probe(&previous.values)?.unwrap_or(previous);
                self.descend(start, FINE_DESCENT)?
            }
        };
        if objective != Objective::Plausible {
            self.best = Some(best.clone());
        }
        Ok(best)
    }

    fn get_history(&self) -> &[Probe] {
        &self.history
    }
}

impl<'p> RegionSearch<'p> {
    pub fn new(problem: &'p Problem) -> Self {
        let objective = Objective::Plausible;
        Self { problem, objective, fight_count: 0, best: None, history: vec![] }
    }

    fn is_solution(&self, probe: &Probe) -> bool {
        self.problem.score_probe(probe, self.objective).is_solution()
    }

    /// Solutions come first, by their change. Other probes follow by their misses.
    fn compute_cost(&self, probe: &Probe) -> (bool, f64) {
        let score = self.problem.score_probe(probe, self.objective);
        let miss = libm::hypot(CONSTRAINT_WEIGHT * score.constraint_miss, score.goal_miss);
        (!score.is_solution(), miss + 1e-6 * score.change)
    }

    fn select_better(&self, incumbent: Probe, challenger: Probe) -> Probe {
        if self.compute_cost(&challenger) < self.compute_cost(&incumbent) { challenger } else { incumbent }
    }

    /// Simulates the `points` that are new. One that makes a scenario invalid gives `None`.
    fn simulate_probes(&mut self, points: &[Vec<f64>], fight_count: u64) -> Result<Vec<Option<Probe>>> {
        let find = |history: &[Probe], values: &Vec<f64>| {
            history.iter().rfind(|probe| probe.fight_count == fight_count && probe.values == *values).cloned()
        };
        let mut new_points = vec![];
        for values in points {
            if find(&self.history, values).is_none() && !new_points.contains(values) {
                new_points.push(values.clone());
            }
        }
        self.history.extend(self.problem.simulate_probes(&new_points, fight_count)?.into_iter().flatten());
        Ok(points.iter().map(|values| find(&self.history, values)).collect())
    }

    fn simulate_probe(&mut self, values: &[f64]) -> Result<Option<Probe>> {
        Ok(self.simulate_probes(&[values.to_vec()], self.fight_count)?.pop().flatten())
    }

    /// Converts a point of the unit cube to round values.
    fn convert_to_values(&self, point: &[f64]) -> Vec<f64> {
        let values = self.problem.variables.iter().zip(point).map(|(variable, position)| {
            variable.round_value(variable.low + position * variable.get_width(), 2e-4 * variable.get_width())
        });
        values.collect()
    }

    fn search_globally(&mut self) -> Result<Probe> {
        let start: Vec<_> = self.problem.variables.iter().map(|variable| variable.get_start_value()).collect();
        let mut best = self.simulate_probe(&start)?.map(|probe| self.descend(probe, COARSE_DESCENT)).transpose()?;
        if !best.as_ref().is_some_and(|best| self.is_solution(best)) {
            for values in self.scan_region()? {
                let Some(candidate) = self.simulate_probe(&values)? else { continue };
                let result = self.descend(candidate, COARSE_DESCENT)?;
                let better = best.take().into_iter().fold(result, |result, best| self.select_better(best, result));
                if self.is_solution(best.insert(better)) {
                    break;
                }
            }
        }
        // If no combination is valid, this returns the scenario's own diagnostic.
        let mut best = best.map_or_else(|| self.problem.simulate_probe(&start, self.fight_count), Ok)?;
        if !self.is_solution(&best) {
            best = self.search_directly(best)?;
        }
        self.revert_needless_changes(best, &start)
    }

    /// Returns the best few points of a quasi-random design over all ranges.
    fn scan_region(&mut self) -> Result<Vec<Vec<f64>>> {
        let seed = self.problem.scenarios[0].plan.seed;
        let design = generate_sobol_design(self.problem.variables.len(), SCAN_PROBE_COUNT, seed);
        let points: Vec<_> = design.iter().map(|point| self.convert_to_values(point)).collect();
        let probes = self.simulate_probes(&points, SCAN_FIGHT_COUNT.min(self.fight_count))?;
        let mut ranked: Vec<_> = probes.into_iter().flatten().map(|probe| (self.compute_cost(&probe), probe)).collect();
        ranked.sort_by(|(left, _), (right, _)| left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)));
        Ok(ranked.into_iter().take(SCAN_CANDIDATE_COUNT).map(|(_, probe)| probe.values).collect())
    }

    /// Runs Nelder-Mead on the simulation itself, for metrics whose steps are too coarse for a linear model.
    fn search_directly(&mut self, start: Probe) -> Result<Probe> {
        let variables = self.problem.variables.iter().zip(&start.values);
        let point: Vec<_> = variables.map(|(variable, value)| (value - variable.low) / variable.get_width()).collect();
        let options = MinimizerOptions {
            initial_step: 0.1,
            max_evaluation_count: DIRECT_PROBES_PER_KEY * point.len(),
            target_cost: 0.0,
            ..MinimizerOptions::default()
        };
        let mut best = start;
        minimize(&point, options, |point| {
            let Some(probe) = self.simulate_probe(&self.convert_to_values(point))? else { return Ok(f64::INFINITY) };
            let (is_missed, cost) = self.compute_cost(&probe);
            best = self.select_better(best.clone(), probe);
            Ok(if is_missed { cost } else { 0.0 })
        })?;
        if self.is_solution(&best) { self.descend(best, COARSE_DESCENT) } else { Ok(best) }
    }

    /// Returns each key to its start value if that makes the result no worse.
    fn revert_needless_changes(&mut self, mut best: Probe, start: &[f64]) -> Result<Probe> {
        for (index, start_value) in start.iter().enumerate() {
            let mut values = best.values.clone();
            values[index] = *start_value;
            if let Some(reverted) = self.simulate_probe(&values)? {
                best = self.select_better(reverted, best);
            }
        }
        Ok(best)
    }

    fn descend(&mut self, mut center: Probe, descent: Descent) -> Result<Probe> {
        let mut radius = descent.initial_radius;
        for iteration in 0..descent.max_iteration_count {
            let (was_missed, old_cost) = self.compute_cost(&center);
            let may_reduce_change = iteration < descent.max_polish_count && self.objective != Objective::Plausible;
            let is_final = !was_missed && (old_cost == 0.0 || !may_reduce_change);
            if is_final || radius < descent.min_radius {
                break;
            }
            center = self.search_trust_region(center, radius)?;
            let (is_missed, cost) = self.compute_cost(&center);
            if is_missed == was_missed && cost > (1.0 - MIN_IMPROVEMENT) * old_cost {
                radius /= 2.0;
            }
        }
        Ok(center)
    }

    /// Each key's interval of `radius` around `values`. An integer key can always move by 1.
    fn compute_bounds(&self, values: &[f64], radius: f64) -> Vec<[f64; 2]> {
        let bounds = self.problem.variables.iter().zip(values).map(|(variable, value)| {
            let reach = (radius * variable.get_width()).max(if variable.is_integer { 1.0 } else { 0.0 });
            [value - reach, value + reach].map(|bound| variable.round_value(bound, reach / 8.0))
        });
        bounds.collect()
    }

    /// Returns the best of `center` and the probes that one model proposes within `radius` of it.
    fn search_trust_region(&mut self, center: Probe, radius: f64) -> Result<Probe> {
        let model = self.fit_model(&center.values, radius / 2.0)?;
        let bounds = self.compute_bounds(&center.values, radius);
        let (mut best, mut anchor) = (center.clone(), center);
        for _ in 0..PROBES_PER_MODEL {
            let values = model.propose_values(&anchor, bounds.clone())?;
            let Some(probe) = self.simulate_probe(&values)?.filter(|probe| probe.values != anchor.values) else {
                break;
            };
            best = self.select_better(best, probe.clone());
            anchor = probe;
            if self.is_solution(&anchor) {
                break;
            }
        }
        Ok(best)
    }

    /// Probes `radius` to each side of `center` along each key. An invalid side is replaced by the center.
    fn fit_model(&mut self, center: &[f64], radius: f64) -> Result<LinearModel<'p>> {
        let mut points = vec![center.to_vec()];
        for (index, ends) in self.compute_bounds(center, radius).into_iter().enumerate() {
            points.extend(ends.map(|end| [&center[..index], &[end], &center[index + 1..]].concat()));
        }
        let fight_count = (self.fight_count / SLOPE_FIGHT_DIVISOR).max(self.fight_count.min(MIN_SLOPE_FIGHT_COUNT));
        let probes = self.simulate_probes(&points, fight_count)?;
        let slopes = probes[1..].as_chunks::<2>().0.iter().enumerate().map(|(index, ends)| {
            match ends.each_ref().map(|end| end.as_ref().or(probes[0].as_ref())) {
                [Some(low), Some(high)] if low.values[index] < high.values[index] => {
                    let run = high.values[index] - low.values[index];
                    let pairs = low.measurements.iter().zip(&high.measurements);
                    pairs.map(|(low, high)| (high.value - low.value) / run).collect()
                }
                _ => vec![0.0; self.problem.requirements.len()],
            }
        });
        Ok(LinearModel { problem: self.problem, objective: self.objective, slopes: slopes.collect() })
    }
}
