//! Local minimisation and profile intervals for a sum of squares on the unit cube.
//!
//! The residuals are step functions, so no derivative is taken. Each iteration evaluates a stencil several standard
//! errors wide, adds the minimum of the linear model through it, and moves to the best of those points.

use super::discrepancy::compute_dot_product;
use crate::error::Result;

/// The 95% quantile of chi-squared with one degree of freedom. A point within this of the minimum is plausible.
const PLAUSIBLE_EXCESS: f64 = 3.841_458_820_694_124;

/// The distance, in standard errors, that a stencil's arm should move the residuals.
const STENCIL_DISTANCE: f64 = 3.0;

/// An iteration that lowers the cost by less than this has converged.
const COST_TOLERANCE: f64 = 0.15;

/// A bound is located to this fraction of its distance from the minimum.
const BOUND_TOLERANCE: f64 = 0.08;

const MAX_DESCENT_ITERATION_COUNT: usize = 8;
const MAX_PROFILE_STEP_COUNT: usize = 40;

/// The residuals at a point, or `None` if the point is invalid.
pub trait Objective {
    fn compute_residuals(&mut self, position: &[f64]) -> Result<Option<Vec<f64>>>;
}

/// An evaluated point.
#[derive(Clone, Debug)]
pub struct Point {
    pub position: Vec<f64>,
    /// Empty if the point is invalid.
    residuals: Vec<f64>,
    /// The sum of the squared residuals. Infinite if the point is invalid.
    pub cost: f64,
}

impl Point {
    pub fn evaluate(objective: &mut impl Objective, position: Vec<f64>) -> Result<Self> {
        let residuals = objective.compute_residuals(&position)?;
        let cost = residuals.as_ref().map_or(f64::INFINITY, |residuals| compute_dot_product(residuals, residuals));
        Ok(Self { position, residuals: residuals.unwrap_or_default(), cost })
    }

    fn subtract_residuals(&self, other: &Self) -> Vec<f64> {
        self.residuals.iter().zip(&other.residuals).map(|(own, other)| own - other).collect()
    }
}

/// One end of an interval.
#[derive(Clone, Debug)]
pub struct Bound {
    /// The nearest coordinate that was found implausible, or else the edge of the cube.
    pub coordinate: f64,
    /// The plausible point that is nearest to it.
    pub last_plausible: Point,
}

/// Explores the neighbourhood of a minimum, and remembers every point that it evaluates.
pub struct Profiler<'o, O> {
    objective: &'o mut O,
    /// The length of the stencil's arms in each dimension.
    steps: Vec<f64>,
    evaluated: Vec<Point>,
    pub best: Point,
}

impl<'o, O: Objective> Profiler<'o, O> {
    /// Sizes the stencil at `start`. No arm is shorter than its entry of `min_steps`.
    pub fn new(objective: &'o mut O, start: Vec<f64>, min_steps: &[f64]) -> Result<Self> {
        let best = Point::evaluate(objective, start)?;
        let mut profiler = Self { objective, steps: vec![], evaluated: vec![best.clone()], best: best.clone() };
        for (dimension, min_step) in min_steps.iter().enumerate() {
            let step = profiler.find_step(&best, dimension)?;
            profiler.steps.push(step.max(*min_step));
        }
        Ok(profiler)
    }

    fn evaluate(&mut self, mut position: Vec<f64>) -> Result<Point> {
        position.iter_mut().for_each(|coordinate| *coordinate = coordinate.clamp(0.0, 1.0));
        if let Some(known) = self.evaluated.iter().find(|point| point.position == position) {
            return Ok(known.clone());
        }
        let point = Point::evaluate(self.objective, position)?;
        if point.cost < self.best.cost {
            self.best = point.clone();
        }
        self.evaluated.push(point.clone());
        Ok(point)
    }

    fn evaluate_offset(&mut self, origin: &Point, dimension: usize, offset: f64) -> Result<Point> {
        let mut position = origin.position.clone();
        position[dimension] += offset;
        self.evaluate(position)
    }

    /// Halves a step until it moves the residuals by about [`STENCIL_DISTANCE`], or half of it would not move them.
    fn find_step(&mut self, origin: &Point, dimension: usize) -> Result<f64> {
        let direction = 1f64.copysign(0.5 - origin.position[dimension]);
        let mut step = 0.5;
        while step > 1e-6 {
            let change = self.evaluate_offset(origin, dimension, direction * step / 2.0)?.subtract_residuals(origin);
            if !change.is_empty() && compute_dot_product(&change, &change).sqrt() < STENCIL_DISTANCE * 0.7 {
                break;
            }
            step /= 2.0;
        }
        Ok(step)
    }

    /// Minimises the cost from `start` over all dimensions.
    pub fn minimize(&mut self, start: Vec<f64>) -> Result<Point> {
        let (start, dimensions) = (self.evaluate(start)?, Vec::from_iter(0..self.steps.len()));
        self.descend(start, &dimensions, f64::NEG_INFINITY)
    }

    /// Minimises the cost over `free_dimensions`, and stops early at `sufficient_cost`.
    fn descend(&mut self, mut current: Point, free_dimensions: &[usize], sufficient_cost: f64) -> Result<Point> {
        for _ in 0..MAX_DESCENT_ITERATION_COUNT {
            if current.cost <= sufficient_cost || free_dimensions.is_empty() {
                break;
            }
            let (mut candidates, mut secants) = (vec![], vec![]);
            for &dimension in free_dimensions {
                let lower = self.evaluate_offset(&current, dimension, -self.steps[dimension])?;
                let upper = self.evaluate_offset(&current, dimension, self.steps[dimension])?;
                let width = upper.position[dimension] - lower.position[dimension];
                secants
                    .push((dimension, upper.subtract_residuals(&lower).iter().map(|change| change / width).collect()));
                candidates.extend([lower, upper]);
            }
            let (target, predicted_cost) = minimize_linear_model(&current, &secants);
            let mut is_model_accurate = false;
            for fraction in [1.0, 0.4] {
                let point = self.evaluate(interpolate(&current.position, &target, fraction))?;
                is_model_accurate = (point.cost - predicted_cost).abs() < 2.0 * COST_TOLERANCE;
                let has_improved = point.cost < current.cost;
                candidates.push(point);
                if has_improved || is_model_accurate {
                    break;
                }
            }
            let previous_cost = current.cost;
            current =
                candidates.into_iter().fold(current, |best, point| if point.cost < best.cost { point } else { best });
            if is_model_accurate || current.cost > previous_cost - COST_TOLERANCE {
                break;
            }
        }
        Ok(current)
    }

    /// The plausible point that lies furthest in `direction`, which is 1 or -1, along `dimension`.
    pub fn find_extreme_point(&self, dimension: usize, direction: f64) -> Point {
        let plausible = self.evaluated.iter().filter(|point| point.cost <= self.best.cost + PLAUSIBLE_EXCESS);
        let reach = |point: &Point| direction * point.position[dimension];
        plausible.max_by(|left, right| reach(left).total_cmp(&reach(right))).unwrap_or(&self.best).clone()
    }

    /// Moves `start` in `direction` along `dimension` until no values of `free_dimensions` keep it plausible.
    pub fn find_bound(
        &mut self,
        start: Point,
        dimension: usize,
        direction: f64,
        free_dimensions: &[usize],
    ) -> Result<Bound> {
        let origin = self.best.clone();
        let measure_distance = |point: &Point| (point.position[dimension] - origin.position[dimension]).abs();
        let min_distance = self.steps[dimension] / STENCIL_DISTANCE;
        let (mut previous, mut anchor) = (origin.clone(), start);
        let mut step = min_distance.max(measure_distance(&anchor) / 4.0);
        let edge = direction.max(0.0);
        for _ in 0..MAX_PROFILE_STEP_COUNT {
            step = step.min((edge - anchor.position[dimension]).abs());
            if step == 0.0 {
                break;
            }
            // Follow the line through the last two points, along which the other dimensions compensate.
            let coordinate = (anchor.position[dimension] + direction * step).clamp(0.0, 1.0);
            let baseline = anchor.position[dimension] - previous.position[dimension];
            let extrapolation = if baseline.abs() >= step / 4.0 { direction * step / baseline } else { 0.0 };
            let mut position = interpolate(&anchor.position, &previous.position, -extrapolation);
            position[dimension] = coordinate;
            let guess = self.evaluate(position)?;
            let point = self.descend(guess, free_dimensions, self.best.cost + PLAUSIBLE_EXCESS / 2.0)?;

            // The square root of the excess cost is about linear in the distance, and is 1 at the bound.
            let [anchor_level, level] =
                [&anchor, &point].map(|point| ((point.cost - self.best.cost) / PLAUSIBLE_EXCESS).sqrt());
            if level <= 1.0 {
                let distance = measure_distance(&point).max(min_distance);
                step = (distance * (1.0 / level - 1.0)).clamp(BOUND_TOLERANCE * distance, distance).min(2.0 * step);
                (previous, anchor) = (if step > distance / 4.0 { anchor } else { origin.clone() }, point);
            } else if step <= 1.5 * BOUND_TOLERANCE * measure_distance(&anchor).max(min_distance) {
                return Ok(Bound { coordinate, last_plausible: anchor });
            } else {
                step *= ((1.0 - anchor_level) / (level - anchor_level)).clamp(0.25, 0.75);
            }
        }
        // The edge is plausible, or the search did not converge. Either way, nothing before it is ruled out.
        Ok(Bound { coordinate: edge, last_plausible: anchor })
    }
}

fn interpolate(from: &[f64], to: &[f64], fraction: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + fraction * (to - from)).collect()
}

/// The minimum within the cube, and its cost, of the model with these secants. Uses projected coordinate descent, which
/// needs no inverse and so tolerates dimensions that have the same effect or none.
fn minimize_linear_model(origin: &Point, secants: &[(usize, Vec<f64>)]) -> (Vec<f64>, f64) {
    let (mut position, mut residuals) = (origin.position.clone(), origin.residuals.clone());
    for _ in 0..200 {
        for (dimension, secant) in secants {
            let curvature = compute_dot_product(secant, secant);
            if curvature > 0.0 {
                let target =
                    (position[*dimension] - compute_dot_product(secant, &residuals) / curvature).clamp(0.0, 1.0);
                let change = target - std::mem::replace(&mut position[*dimension], target);
                residuals.iter_mut().zip(secant).for_each(|(residual, slope)| *residual += change * slope);
            }
        }
    }
    (position, compute_dot_product(&residuals, &residuals))
}

#[cfg(test)]
mod tests {
    use super::*;

    impl<F: Fn(&[f64]) -> Vec<f64>> Objective for F {
        fn compute_residuals(&mut self, position: &[f64]) -> Result<Option<Vec<f64>>> {
            Ok(Some(self(position)))
        }
    }

    fn find_first_interval(mut objective: impl Objective) -> [f64; 2] {
        let mut profiler = Profiler::new(&mut objective, vec![0.42, 0.6], &[0.0; 2]).unwrap();
        let best = profiler.minimize(vec![0.42, 0.6]).unwrap();
        [-1.0, 1.0].map(|direction| profiler.find_bound(best.clone(), 0, direction, &[1]).unwrap().coordinate)
    }

    /// x + y has a standard error of 0.01 and y one of 0.05, so x has one of √(0.01² + 0.05²).
    #[test]
    fn interval_of_correlated_input_matches_its_standard_error() {
        let bounds = find_first_interval(|x: &[f64]| vec![(x[0] + x[1] - 1.0) / 0.01, (x[1] - 0.5) / 0.05]);
        for bound in bounds {
            let ratio = (bound - 0.5).abs() / (1.96 * 0.01f64.hypot(0.05));
            assert!((1.0..1.15).contains(&ratio), "{bounds:?}");
        }
    }

    /// Only x × y is known, and y is at most 1, so x can be anything from about 0.25.
    #[test]
    fn interval_follows_a_curved_ridge_to_the_edge() {
        let [low, high] = find_first_interval(|x: &[f64]| vec![(x[0] * x[1] - 0.25) / 0.002]);
        assert!((0.2..0.25).contains(&low) && high == 1.0, "{low} to {high}");
    }
}
