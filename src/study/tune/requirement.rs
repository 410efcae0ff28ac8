//! One goal in one scenario, and how far a measurement is from satisfying it.
//!
//! A goal is satisfied within its *limits*. The search aims for a narrower *target zone*, inset from the limits by the
//! sampling error, so that fresh fights can confirm what it finds.

use super::goal::{Condition, Goal};
use crate::base::decimal::round_to_12_digits;
use crate::batch::{Estimator, FightAggregate};
use crate::error::{Error, Result, bail};
use crate::metric::{Measure, Unit};
use crate::plan::Plan;
use crate::stats::{Confidence, Estimate};
use crate::study::Verdict;
use std::cmp::Ordering;

/// The level of the interval by which a target zone is inset. It covers the errors of the search and the confirmation.
const GUARD: Confidence = Confidence { alpha: 1e-5, z: 4.417_173_413_469_023 };
/// The target zone of a single value is this fraction of its tolerance.
const ZONE_FRACTION: f64 = 0.2;
/// The search resolves no less than this many standard errors.
const MIN_RESOLUTION_IN_ERRORS: f64 = 0.3;
/// The search resolves no less than this fraction of a range's limit.
const MIN_RELATIVE_RESOLUTION: f64 = 0.002;
/// With this many fights on each side of a percentile, a range of times that no kill falls in is a gap, not chance.
const MIN_TAIL_COUNT_FOR_GAP: f64 = 500.0;

pub(super) struct Requirement {
    /// An index into the problem's cases.
    pub case_index: usize,
    pub goal: Goal,
    /// A constraint takes priority over every goal in a compromise.
    pub is_constraint: bool,
    /// The lowest and the highest satisfying value. A limit that the metric cannot pass is infinite.
    pub limits: [f64; 2],
    /// The metric's highest possible value.
    ceiling: f64,
    is_percentile: bool,
}

/// A requirement's metric over some fights.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measurement {
    pub estimate: Estimate,
    /// The estimate's value. Without one, a number above all real values that falls as more fights end in a kill.
    pub value: f64,
    /// The interval at the [`GUARD`] level. A missing upper limit is infinite.
    guard: [f64; 2],
    /// Whether the metric is a percentile, and kills happen before and after the limits but never between them.
    pub is_in_gap: bool,
    /// For a percentile: the last kill time before the limits and the first after them.
    pub adjacent_times: [Option<f64>; 2],
    /// The factor by which the sample must grow for the interval to take half the distance between value and limits.
    pub required_growth: f64,
    /// The same factor if the metric had the value that is the farthest from the limits.
    pub min_required_growth: f64,
    fight_count: u64,
}

/// What a search looks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Objective {
    /// Values that a sample of this many fights can confirm.
    Confirmable(u64),
    /// Values that sampling error does not rule out.
    Plausible,
}

/// A measurement relative to its target zone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    pub value: f64,
    pub zone: [f64; 2],
    /// The smallest difference in the metric that is worth a probe.
    pub resolution: f64,
    /// How far the scaled guard interval reaches beyond the limits.
    pub overhang: f64,
}

impl Placement {
    /// The distance from the value to the zone.
    pub fn get_excess(&self) -> f64 {
        (self.zone[0] - self.value).max(self.value - self.zone[1]).max(0.0)
    }

    /// Whether the value is below, inside or above the zone.
    pub fn get_side(&self) -> Ordering {
        compare_to_range(self.value, self.zone)
    }

    /// The zone, narrowed so that a probe aimed at its edge usually lands inside the zone.
    pub fn get_inner_zone(&self) -> [f64; 2] {
        let inset = self.resolution.min((self.zone[1] - self.zone[0]) / 2.0);
        [self.zone[0] + inset, self.zone[1] - inset]
    }
}

fn compare_to_range(value: f64, [min, max]: [f64; 2]) -> Ordering {
    (value > max).cmp(&(value < min))
}

impl Requirement {
    pub fn new(plan: &Plan, case_index: usize, goal: &Goal, tolerance: f64, is_constraint: bool) -> Result<Self> {
        let metric = plan.schema.metric(&goal.metric).map_err(Error::Input)?;
        let ceiling = if metric.unit() == Unit::Share { 1.0 } else { f64::INFINITY };
        let name = &metric.name;
        for operand in goal.condition.get_operands() {
            if operand > ceiling {
                let fraction = round_to_12_digits(operand / 100.0);
                bail!("{name} is a fraction from 0 to 1; write {fraction} or {operand}%");
            } else if !operand.is_finite() {
                bail!("the goal for {name} is {operand}; give a finite number");
            }
        }
        let [min, max] = goal.condition.get_limits(tolerance);
        Ok(Self {
            case_index,
            goal: Goal { metric: name.clone(), condition: goal.condition },
            is_constraint,
            limits: [if min > 0.0 { min } else { f64::NEG_INFINITY }, if max < ceiling { max } else { f64::INFINITY }],
            ceiling,
            is_percentile: metric.is_percentile(),
        })
    }

    /// Estimates the metric from `aggregate`, which holds fights of `plan`.
    pub fn measure(&self, plan: &Plan, aggregate: &FightAggregate, confidence: Confidence) -> Result<Measurement> {
        let metric = plan.schema.metric(&self.goal.metric).map_err(Error::Input)?;
        let estimator = Estimator::new(plan);
        let [estimate, guard] = [confidence, GUARD].map(|level| estimator.estimate(aggregate, metric, level));
        let fight_count = aggregate.fight_count();
        let highest_value = self.ceiling.min(plan.units.seconds(plan.max_duration())).max(self.get_scale());
        let no_kill_fraction = 1.0 - aggregate.kill_count() as f64 / fight_count as f64;
        let value = estimate.value.unwrap_or(highest_value * (1.5 + no_kill_fraction));
        // A percentile that is surely not reached has no lower limit either.
        let lower = guard.lo.unwrap_or(if guard.value.is_none() { value } else { 0.0 });
        let measurement = Measurement {
            estimate,
            value,
            guard: [lower, guard.hi.unwrap_or(f64::INFINITY)],
            is_in_gap: false,
            adjacent_times: [None; 2],
            required_growth: self.estimate_growth(estimate, value),
            min_required_growth: self.estimate_growth(estimate, self.get_safest_value()),
            fight_count,
        };
        let Measure::TtkPercentile(percent) = metric.measure else { return Ok(measurement) };

        // The interval of a percentile shrinks in steps, so its growth is computed on the fraction of kills instead.
        let (fraction, sample_size) = (f64::from(percent) / 100.0, fight_count as f64);
        let list_kills = |side: Ordering| {
            let kills = aggregate.ttk.iter().map(|(ticks, count)| (plan.units.seconds(ticks), count));
            kills.filter(move |(time, _)| compare_to_range(*time, self.limits) == side)
        };
        let [fraction_before, fraction_within] = [Ordering::Less, Ordering::Equal]
            .map(|side| list_kills(side).map(|(_, count)| count).sum::<u64>() as f64 / sample_size);
        let adjacent_kills = [list_kills(Ordering::Less).last(), list_kills(Ordering::Greater).next()];
        let distances = [fraction - fraction_before, fraction_before + fraction_within - fraction];
        let distances =
            [0, 1].map(|side| if self.limits[side].is_finite() { distances[side].max(0.0) } else { f64::INFINITY });
        let margin = confidence.z * (fraction * (1.0 - fraction) / sample_size).sqrt();
        let compute_growth = |distance: f64| (2.0 * margin / distance).powi(2);
        let is_empty = fraction_within == 0.0 && self.limits[1].is_finite();
        Ok(Measurement {
            is_in_gap: is_empty && sample_size * fraction.min(1.0 - fraction) >= MIN_TAIL_COUNT_FOR_GAP,
            adjacent_times: adjacent_kills.map(|kill| Some(kill?.0)),
            required_growth: compute_growth(distances[0].min(distances[1])),
            min_required_growth: if is_empty { 0.0 } else { compute_growth(distances[0].midpoint(distances[1])) },
            ..measurement
        })
    }

    /// The difference that counts as 1 when misses of several goals are added: 100 points, or the goal's own size.
    pub fn get_scale(&self) -> f64 {
        let [_, largest_operand] = self.goal.condition.get_operands();
        if self.ceiling.is_finite() || largest_operand == 0.0 { 1.0 } else { largest_operand }
    }

    /// Whether the goal is a single value at an end of the metric's range, which a plateau of inputs can satisfy.
    pub fn is_extreme_value(&self) -> bool {
        matches!(self.goal.condition, Condition::Near(value) if value == 0.0 || value == self.ceiling)
    }

    /// Whether the point estimate is below, within or above the limits. A mean of no fights is above them.
    pub fn get_side(&self, measurement: &Measurement) -> Ordering {
        if self.is_undefined(measurement) {
            Ordering::Greater
        } else {
            compare_to_range(measurement.value, self.limits)
        }
    }

    fn is_undefined(&self, measurement: &Measurement) -> bool {
        measurement.estimate.value.is_none() && !self.is_percentile
    }

    /// Passes if the whole interval is within the limits, and fails if none of it is.
    pub fn get_verdict(&self, measurement: &Measurement) -> Verdict {
        let Estimate { value, lo, hi } = measurement.estimate;
        let interval = [lo.unwrap_or(if value.is_none() { f64::INFINITY } else { 0.0 }), hi.unwrap_or(f64::INFINITY)];
        match interval.map(|limit| compare_to_range(limit, self.limits)) {
            _ if self.is_undefined(measurement) || measurement.is_in_gap => Verdict::Fail,
            [Ordering::Equal, Ordering::Equal] => Verdict::Pass,
            [lower, upper] if lower == upper => Verdict::Fail,
            _ => Verdict::Undecided,
        }
    }

    /// Whether more fights would surely leave `measurement` on the same side of the target zone.
    pub fn is_side_certain(&self, measurement: &Measurement, objective: Objective) -> bool {
        let zone = self.place(measurement, objective).zone;
        let [lower, upper] = measurement.guard.map(|limit| compare_to_range(limit, zone));
        lower == upper
    }

    /// Whether the metric is a percentile that is about to jump over the limits.
    pub fn is_on_gap_edge(&self, measurement: &Measurement) -> bool {
        let [lower, upper] = measurement.guard.map(|limit| compare_to_range(limit, self.limits));
        measurement.is_in_gap && lower != upper
    }

    /// [`Measurement::required_growth`] of a rate or a mean, if `estimate` were centered on `value`.
    fn estimate_growth(&self, estimate: Estimate, value: f64) -> f64 {
        let Estimate { value: Some(measured), lo, hi } = estimate else { return 0.0 };
        let margins = [measured - lo.unwrap_or(0.0), hi.unwrap_or(f64::INFINITY) - measured];
        let distances = [value - self.limits[0], self.limits[1] - value];
        let sides =
            margins.into_iter().zip(distances).filter(|(margin, distance)| *margin > 0.0 && distance.is_finite());
        let ratio = sides.map(|(margin, distance)| 2.0 * margin / distance.max(0.0)).fold(0.0, f64::max);
        // The margin of an event that was never seen shrinks with the sample size, not with its square root.
        if measured == value && (value == 0.0 || value == self.ceiling) { ratio } else { ratio * ratio }
    }

    /// The satisfying value that is the farthest from the limits. Infinite if there is no upper limit.
    fn get_safest_value(&self) -> f64 {
        match (self.goal.condition, self.limits) {
            (Condition::Near(value), _) => value,
            (_, [f64::NEG_INFINITY, _]) => 0.0,
            (_, [_, f64::INFINITY]) => self.ceiling,
            (_, [min, max]) => min.midpoint(max),
        }
    }

    /// Locates `measurement` relative to the target zone of `objective`.
    pub fn place(&self, measurement: &Measurement, objective: Objective) -> Placement {
        let Measurement { value, guard: [lower, upper], .. } = *measurement;
        let [min, max] = self.limits;
        let standard_error = if upper.is_finite() { (upper - lower) / (2.0 * GUARD.z) } else { 0.0 };
        let noise = MIN_RESOLUTION_IN_ERRORS * standard_error;
        let resolution = noise.max(MIN_RELATIVE_RESOLUTION * self.goal.condition.get_operands()[1]);
        let exact = Placement { value, zone: self.limits, resolution, overhang: 0.0 };
        match objective {
            _ if self.is_undefined(measurement) => {
                Placement { zone: [f64::NEG_INFINITY, max.min(value - self.get_scale() / 2.0)], ..exact }
            }
            Objective::Plausible if measurement.is_in_gap => exact,
            Objective::Plausible => Placement { zone: [min - (upper - value), max + (value - lower)], ..exact },
            Objective::Confirmable(_) if measurement.estimate.value.is_none() => exact,
            Objective::Confirmable(fight_count) => {
                // On the edge between two steps, a percentile is one of them by chance. The midpoint is neither.
                let is_bounded_percentile = self.is_percentile && lower > 0.0 && upper.is_finite();
                let value = if is_bounded_percentile { lower.midpoint(upper) } else { value };
                let shrinkage = (measurement.fight_count as f64 / fight_count as f64).sqrt().min(1.0);
                let margins = [value - lower, (upper - value).min(self.get_scale())].map(|margin| margin * shrinkage);
                let overhang = (min - (value - margins[0])).max(value + margins[1] - max).max(0.0);
                let zone = self.compute_zone(margins, noise);
                let resolution = match self.goal.condition {
                    Condition::Near(_) if !self.is_extreme_value() => (zone[1] - zone[0]) / 2.0,
                    _ => resolution,
                };
                Placement { value, zone, resolution, overhang }
            }
        }
    }

    /// Insets the limits by `margins`, but keeps a zone that extends at least `noise` to each side of its center.
    fn compute_zone(&self, margins: [f64; 2], noise: f64) -> [f64; 2] {
        let [min, max] = self.limits;
        match self.goal.condition {
            Condition::Near(0.0) => [f64::NEG_INFINITY, 0.0],
            Condition::Near(value) if self.is_extreme_value() => [value, f64::INFINITY],
            Condition::Near(value) => {
                let half_width = noise.max(ZONE_FRACTION * (value - min.max(0.0)));
                [value - half_width, value + half_width]
            }
            _ if min.is_finite() && max.is_finite() => {
                let center = min.midpoint(max);
                let half_width = noise.max(ZONE_FRACTION * (center - min));
                [(min + margins[0]).min(center - half_width), (max - margins[1]).max(center + half_width)]
            }
            _ => {
                let distance = if max.is_finite() { max } else { (self.ceiling - min).min(min.abs()) };
                let max_inset = (1.0 - ZONE_FRACTION) * distance.max(0.0);
                [min + margins[0].min(max_inset), max - margins[1].min(max_inset)]
            }
        }
    }
}
