//! Fits keys to a log: a global search on few fights, then refinement and profile intervals on many.

use super::CalibrationOptions;
use super::discrepancy::Discrepancy;
use super::profile::{Bound, Objective, Point, Profiler};
use super::sample::{Cohort, MAX_FIGHT_COUNT, Record, RoundingOffset, simulate_records};
use crate::base::decimal::{round_to_12_digits, round_to_digits};
use crate::batch::Runner;
use crate::error::{Error, Result, bail};
use crate::scenario::{Adjustment, Parameter, Scenario};
use crate::stats::Estimate;
use crate::study::search::{MinimizerOptions, generate_sobol_design, minimize};
use crate::study::vary::{Operator, ParameterRange, SearchRange};
use serde::Serialize;
use std::collections::VecDeque;

/// Apart from the indices of any run and of the test, so that a fit is tested on fresh fights.
const FIRST_FIGHT_INDEX: u64 = 1 << 41;

/// The fights for each point of the global search.
const SEARCH_FIGHT_COUNT: u64 = 400;
const DESIGN_POINTS_PER_KEY: usize = 48;
/// How many of the design's best points start a local search.
const START_COUNT: usize = 4;
/// A local minimum of the global search is refined if its cost is within this of the best.
const MAX_CANDIDATE_EXCESS_COST: f64 = 20.0;

/// The default number of simulated fights for each logged one. Intervals widen by √(1 + 1 / this) for their noise.
const FIGHTS_PER_RECORD: u64 = 16;

/// A key is confounded only if refitting the other keys widens its interval by this factor.
const MIN_CONFOUNDED_INFLATION: f64 = 2.0;
/// At this factor it is confounded even if its interval stays well inside its range.
const CERTAINLY_CONFOUNDED_INFLATION: f64 = 6.0;

/// The fitted value of one key. For a draw, all values are its midpoint.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FittedParameter {
    /// The full key.
    pub key: String,
    /// The scenario's own value. `None` if the key was not set.
    pub initial_value: Option<f64>,
    /// The lowest and highest value that was searched.
    pub range: [f64; 2],
    /// The best value, with the 95% profile interval: the values that fit for some values of the other keys.
    pub estimate: Estimate,
    /// The change that gives the best value, for [`Scenario::set`].
    pub assignment: String,
    /// The keys whose effect the log cannot tell from this one's.
    pub confounded_with: Vec<String>,
    /// Whether the interval is the whole range, or nearly.
    pub is_unconstrained: bool,
}

/// One varied key.
struct Dimension {
    /// In the scenario without any of the log's variants, in whose units values are reported.
    range: ParameterRange,
}

impl Dimension {
    /// The fraction of the range at a search coordinate. A positive range is searched geometrically, which straightens
    /// the ridge of two keys whose product matters.
    fn get_fraction(&self, coordinate: f64) -> f64 {
        let ParameterRange { parameter, low, high, .. } = &self.range;
        if *low > 0.0 && !parameter.is_integer {
            (low * libm::pow(high / low, coordinate) - low) / (high - low)
        } else {
            coordinate
        }
    }

    fn get_value(&self, coordinate: f64) -> f64 {
        round_to_12_digits(self.range.get_value(self.get_fraction(coordinate)))
    }

    /// The distance between neighbouring values of an integer key, and otherwise 0.
    fn get_min_step(&self) -> f64 {
        if self.range.parameter.is_integer { 1.0 / (self.range.high - self.range.low + 1.0) } else { 0.0 }
    }

    /// The adjustment that gives the key `value`, with `digit_count` significant digits. Every variant gets the same
    /// one, so a relative range keeps their differences.
    fn get_adjustment(&self, value: f64, digit_count: usize) -> Adjustment {
        let parameter = &self.range.parameter;
        let round = |number| if parameter.is_integer { number } else { round_to_digits(number, digit_count) };
        match self.range.operator {
            Operator::Add => Adjustment::Add(round(value - parameter.value)),
            _ if parameter.is_integer => Adjustment::Set(value),
            Operator::Set if !parameter.is_composite => Adjustment::Set(round(value)),
            _ if parameter.value == 0.0 => Adjustment::Add(round(value)),
            _ => Adjustment::Scale(round(value / parameter.value)),
        }
    }

    /// An integer cannot be scaled, so `*=` sets it, which would erase a difference between variants.
    fn check_variant(&self, range: &ParameterRange) -> Result<()> {
        let Parameter { key, value, is_integer, .. } = &self.range.parameter;
        if *is_integer && self.range.operator == Operator::Multiply && range.parameter.value != *value {
            bail!("{key} is an integer that differs between the log's variants; vary it with += or =, not *=");
        }
        Ok(())
    }
}

/// One cohort, with the varied keys resolved in its own scenario.
struct CohortModel<'c> {
    cohort: &'c Cohort,
    scenario: Scenario,
    ranges: Vec<ParameterRange>,
    discrepancy: Discrepancy,
}

/// The discrepancy as a function of the keys' coordinates. One further coordinate is the log's [`RoundingOffset`].
struct LogObjective<'c> {
    runner: &'c Runner,
    dimensions: Vec<Dimension>,
    models: Vec<CohortModel<'c>>,
    /// Shared among the cohorts in proportion to their sizes. Every point uses the same fight indices.
    fight_count: u64,
    /// The latest coordinates with each cohort's fights, which another rounding offset reuses.
    recent_samples: VecDeque<(Vec<f64>, Vec<Vec<Record>>)>,
}

impl LogObjective<'_> {
    fn set_fight_count(&mut self, fight_count: u64) {
        self.fight_count = fight_count;
        self.recent_samples.clear();
    }

    fn count_records(&self) -> u64 {
        self.models.iter().map(|model| model.cohort.records.len() as u64).sum()
    }

    fn build_scenarios(&self, coordinates: &[f64]) -> Result<Vec<Scenario>> {
        let dimensions = self.dimensions.iter().zip(coordinates);
        let adjustments = dimensions.map(|(dimension, at)| dimension.get_adjustment(dimension.get_value(*at), 12));
        let build = |model: &CohortModel| {
            model.scenario.with_parameters(model.ranges.iter().map(|range| &range.parameter).zip(adjustments.clone()))
        };
        self.models.iter().map(build).collect()
    }

    fn simulate_samples(&self, scenarios: &[Scenario]) -> Result<Vec<Vec<Record>>> {
        let simulate = |(index, (model, scenario)): (u64, (&CohortModel, &Scenario))| {
            let fight_count = (self.fight_count * model.cohort.records.len() as u64 / self.count_records()).max(50);
            simulate_records(self.runner, &scenario.plan, FIRST_FIGHT_INDEX + index * MAX_FIGHT_COUNT, fight_count)
        };
        (0..).zip(self.models.iter().zip(scenarios)).map(simulate).collect()
    }

    fn compare_samples(&self, samples: &[Vec<Record>], position: &[f64]) -> Vec<f64> {
        let offset =
            position.get(self.dimensions.len()).map_or(RoundingOffset::NEAREST, |offset| RoundingOffset(*offset));
        let compare = |(model, sample): (&CohortModel, &Vec<Record>)| {
            model.discrepancy.compute_residuals(model.cohort.apply_logging(sample, offset))
        };
        self.models.iter().zip(samples).flat_map(compare).collect()
    }
}

impl Objective for LogObjective<'_> {
    fn compute_residuals(&mut self, position: &[f64]) -> Result<Option<Vec<f64>>> {
        let coordinates = &position[..self.dimensions.len()];
        if let Some((_, samples)) = self.recent_samples.iter().find(|(known, _)| known == coordinates) {
            return Ok(Some(self.compare_samples(samples, position)));
        }
        let samples = match self.build_scenarios(coordinates) {
            // Each value is valid alone, but a combination may not be, such as a `min` above its `max`.
            Err(Error::Scenario(_)) => return Ok(None),
            scenarios => self.simulate_samples(&scenarios?)?,
        };
        let residuals = self.compare_samples(&samples, position);
        self.recent_samples.truncate(2 * self.dimensions.len() + 1);
        self.recent_samples.push_front((coordinates.to_vec(), samples));
        Ok(Some(residuals))
    }
}

/// `scenario` with a value for each optional key that it lacks, and the ranges in its units.
fn resolve_ranges(scenario: &Scenario, ranges: &[SearchRange]) -> Result<(Scenario, Vec<ParameterRange>)> {
    let resolved = ranges.iter().map(|range| range.resolve(scenario)).collect::<Result<Vec<_>>>()?;
    let mut unset = resolved.iter().filter(|range| scenario.get_parameter(&range.parameter.key).is_err());
    let scenario = unset.try_fold(scenario.clone(), |scenario, range| {
        scenario.set(&range.parameter.format_override(Adjustment::Set(range.high)))
    })?;
    Ok((scenario, resolved))
}

/// Whether the direction of the log's rounding can move a mean duration by a noticeable part of its standard error.
fn is_rounding_significant(cohorts: &[Cohort]) -> bool {
    let is_significant = |cohort: &Cohort| {
        let durations = cohort.records.iter().filter(|record| record.is_kill()).map(|record| record.duration);
        let deviation = statrs::statistics::Statistics::population_std_dev(durations);
        let standard_error = deviation / (cohort.records.len() as f64).sqrt();
        deviation.is_nan() || cohort.resolution.duration > 0.25 * standard_error
    };
    cohorts.iter().any(is_significant)
}

/// The simulated fights for each point of the refinement and of the profiles.
fn choose_fight_count(record_count: u64, options: &CalibrationOptions) -> u64 {
    options.fight_count.unwrap_or((FIGHTS_PER_RECORD * record_count).clamp(2_000, 20_000))
}

/// The typical number of fights in a fit. The profiles take a number of points that is quadratic in the keys.
pub(super) fn estimate_fight_count(record_count: u64, options: &CalibrationOptions) -> u64 {
    let key_count = options.ranges.len() as u64;
    key_count * (250 * SEARCH_FIGHT_COUNT + (20 + 40 * key_count) * choose_fight_count(record_count, options))
}

/// The fitted keys, and each cohort's scenario with their values.
pub(super) fn fit_parameters(
    scenario: &Scenario,
    cohorts: &[Cohort],
    options: &CalibrationOptions,
    runner: &Runner,
) -> Result<(Vec<FittedParameter>, Vec<Scenario>)> {
    let (_, ranges) = resolve_ranges(scenario, &options.ranges)?;
    let dimensions: Vec<_> = ranges.into_iter().map(|range| Dimension { range }).collect();
    let mut min_steps: Vec<_> = dimensions.iter().map(Dimension::get_min_step).collect();
    min_steps.extend(is_rounding_significant(cohorts).then_some(0.0));
    let models = cohorts.iter().map(|cohort| {
        let (scenario, ranges) = resolve_ranges(&cohort.scenario, &options.ranges)?;
        dimensions.iter().zip(&ranges).try_for_each(|(dimension, range)| dimension.check_variant(range))?;
        Ok(CohortModel { cohort, scenario, ranges, discrepancy: Discrepancy::new(cohort) })
    });
    let models = models.collect::<Result<_>>()?;
    let mut objective =
        LogObjective { runner, dimensions, models, fight_count: SEARCH_FIGHT_COUNT, recent_samples: VecDeque::new() };
    let starts = search_globally(&mut objective, min_steps.len(), scenario.plan.seed)?;

    let record_count = objective.count_records();
    let fight_count = choose_fight_count(record_count, options);
    objective.set_fight_count(fight_count);
    let mut profiler = Profiler::new(&mut objective, starts[0].clone(), &min_steps)?;
    for start in starts {
        profiler.minimize(start)?;
    }
    let intervals = find_intervals(&mut profiler, options.ranges.len(), min_steps.len())?;
    let mut best = profiler.best;
    if fight_count < 2 * record_count {
        // The test would otherwise detect the simulation noise of the fit itself.
        objective.set_fight_count((2 * record_count).min(MAX_FIGHT_COUNT));
        best = Profiler::new(&mut objective, best.position.clone(), &min_steps)?.minimize(best.position)?;
    }

    let (assignments, scenarios) = round_best_point(&objective, &best)?;
    let fitted = assignments.iter().try_fold(scenario.clone(), |scenario, assignment| scenario.set(assignment))?;
    let describe = |(index, assignment): (usize, String)| {
        let (dimension, interval) = (&objective.dimensions[index], &intervals[index]);
        let key = dimension.range.parameter.key.clone();
        let value = round_to_12_digits(fitted.get_parameter(&key)?.value);
        let [low, high] = interval.bounds.each_ref().map(|bound| dimension.get_value(bound.coordinate));
        let partners = (0..intervals.len()).filter(|other| are_confounded(&intervals, index, *other));
        Ok(FittedParameter {
            initial_value: scenario.get_parameter(&key).ok().map(|parameter| parameter.value),
            key,
            range: [dimension.range.low, dimension.range.high],
            estimate: Estimate::new(value, low.min(value), high.max(value)),
            assignment,
            confounded_with: partners.map(|other| objective.dimensions[other].range.parameter.key.clone()).collect(),
            is_unconstrained: interval.get_width() >= 0.9,
        })
    };
    Ok((assignments.into_iter().enumerate().map(describe).collect::<Result<_>>()?, scenarios))
}

/// The local minima that could be the global one, the best first.
fn search_globally(objective: &mut LogObjective, dimension_count: usize, seed: u64) -> Result<Vec<Vec<f64>>> {
    let point_count = (DESIGN_POINTS_PER_KEY * objective.dimensions.len()).next_power_of_two();
    let design = generate_sobol_design(dimension_count, point_count, seed);
    let mut points =
        design.into_iter().map(|position| Point::evaluate(objective, position)).collect::<Result<Vec<_>>>()?;
    points.sort_by(|left, right| left.cost.total_cmp(&right.cost));
    // If no point is valid, this reports why.
    objective.build_scenarios(&points[0].position)?;

    let options =
        MinimizerOptions { initial_step: 0.1, max_evaluation_count: 40 * dimension_count, ..Default::default() };
    let minima = points[..START_COUNT].iter().map(|start| {
        minimize(&start.position, options, |position| Ok(Point::evaluate(objective, position.to_vec())?.cost))
    });
    let mut minima = minima.collect::<Result<Vec<_>>>()?;
    minima.sort_by(|left, right| left.cost.total_cmp(&right.cost));
    let max_cost = minima[0].cost + MAX_CANDIDATE_EXCESS_COST;
    Ok(minima.into_iter().filter(|minimum| minimum.cost <= max_cost).map(|minimum| minimum.point).collect())
}

/// A key's profile interval, in search coordinates.
struct Interval {
    bounds: [Bound; 2],
    /// The width of its interval while the other keys keep their best values.
    conditional_width: f64,
}

impl Interval {
    fn get_width(&self) -> f64 {
        self.bounds[1].coordinate - self.bounds[0].coordinate
    }

    fn get_inflation(&self) -> f64 {
        self.get_width() / self.conditional_width
    }
}

fn find_intervals(
    profiler: &mut Profiler<LogObjective>,
    key_count: usize,
    dimension_count: usize,
) -> Result<Vec<Interval>> {
    const DIRECTIONS: [f64; 2] = [-1.0, 1.0];
    let rounding_dimensions = Vec::from_iter(key_count..dimension_count);
    let mut intervals = vec![];
    for key in 0..key_count {
        let best = profiler.best.clone();
        let [low, high] =
            DIRECTIONS.map(|direction| profiler.find_bound(best.clone(), key, direction, &rounding_dimensions));
        let bounds = [low?, high?];
        intervals.push(Interval { conditional_width: bounds[1].coordinate - bounds[0].coordinate, bounds });
    }
    // The second pass resumes where another key's profile has found a plausible point beyond a bound.
    for is_first_pass in [true, false] {
        for (key, interval) in intervals.iter_mut().enumerate() {
            let free_dimensions: Vec<_> = (0..dimension_count).filter(|dimension| *dimension != key).collect();
            for (bound, direction) in interval.bounds.iter_mut().zip(DIRECTIONS) {
                let start = profiler.find_extreme_point(key, direction);
                if (is_first_pass && key_count > 1) || direction * (start.position[key] - bound.coordinate) > 0.0 {
                    *bound = profiler.find_bound(start, key, direction, &free_dimensions)?;
                }
            }
        }
    }
    Ok(intervals)
}

/// Whether two keys compensate for each other over so much of their ranges that the log determines neither.
fn are_confounded(intervals: &[Interval], first: usize, second: usize) -> bool {
    let is_compensated_by = |key: usize, partner: usize| {
        let interval = &intervals[key];
        let ends = interval.bounds.each_ref().map(|bound| &bound.last_plausible.position);
        let is_at_edge = |end: &&Vec<f64>| [key, partner].iter().any(|index| !(0.02..=0.98).contains(&end[*index]));
        let is_wide = interval.get_width() >= 0.5
            || ends.iter().all(is_at_edge)
            || interval.get_inflation() >= CERTAINLY_CONFOUNDED_INFLATION;
        is_wide && (ends[1][partner] - ends[0][partner]).abs() > intervals[partner].conditional_width
    };
    first != second
        && [first, second].iter().all(|key| intervals[*key].get_inflation() >= MIN_CONFOUNDED_INFLATION)
        && (is_compensated_by(first, second) || is_compensated_by(second, first))
}

/// The overrides for `best` with the fewest digits that fit as well, and each cohort's scenario with them.
fn round_best_point(objective: &LogObjective, best: &Point) -> Result<(Vec<String>, Vec<Scenario>)> {
    const MAX_ROUNDING_COST: f64 = 0.25;
    let apply = |digit_count: usize| -> Result<_> {
        let dimensions = objective.dimensions.iter().zip(&best.position);
        let assignments: Vec<_> = dimensions
            .map(|(dimension, at)| {
                dimension
                    .range
                    .parameter
                    .format_override(dimension.get_adjustment(dimension.get_value(*at), digit_count))
            })
            .collect();
        let scenarios = objective.models.iter().map(|model| {
            assignments.iter().try_fold(model.scenario.clone(), |scenario, assignment| scenario.set(assignment))
        });
        let scenarios = scenarios.collect::<Result<Vec<_>>>()?;
        Ok((assignments, scenarios))
    };
    for digit_count in [3, 4, 6] {
        // Rounding can leave a key's valid range.
        let Ok((assignments, scenarios)) = apply(digit_count) else { continue };
        let residuals = objective.compare_samples(&objective.simulate_samples(&scenarios)?, &best.position);
        if residuals.iter().map(|residual| residual * residual).sum::<f64>() <= best.cost + MAX_ROUNDING_COST {
            return Ok((assignments, scenarios));
        }
    }
    apply(12)
}
