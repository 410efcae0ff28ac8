//! Whether one metric has moved from its baseline, or lies in its target.

use super::baseline::{MetricSummary, VALUE_DIGITS};
use super::gates::MetricReference;
use crate::base::decimal::round_to_digits;
use crate::batch::FightAggregate;
use crate::metric::{Measure, Metric};
use crate::plan::Plan;
use crate::scenario::schema::gate::Range;
use crate::stats::{Confidence, Estimate};
use crate::study::Verdict;

/// At the last look, a change within its tolerance passes if its margin is at most this many tolerances.
const MAX_MARGIN_IN_TOLERANCES: f64 = 2.0;

/// What the inputs alone prove about a scenario and its baseline.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    /// Neither has a random draw, so a difference has no sampling error.
    BothDeterministic,
    /// The same fights on the same engine version. Only an unversioned engine change can move a metric.
    Equivalent,
    Unknown,
}

/// The distances from an estimate to the ends of its interval.
#[derive(Clone, Copy)]
struct Margins {
    below: f64,
    above: f64,
}

impl Margins {
    /// An end that the estimate lacks is infinitely far.
    fn of(estimate: Estimate) -> Self {
        let get_distance = |end: Option<f64>| Some((end? - estimate.value?).abs());
        let [below, above] = [estimate.lo, estimate.hi].map(|end| get_distance(end).unwrap_or(f64::INFINITY));
        Self { below, above }
    }

    fn of_rate(rate: f64, fight_count: u64, confidence: Confidence) -> Self {
        Self::of(confidence.wilson_interval((rate * fight_count as f64).round() as u64, fight_count))
    }

    /// The margins of the difference of two independent estimates (Newcombe's square-and-add method).
    fn subtract(self, subtrahend: Self) -> Self {
        Self { below: self.below.hypot(subtrahend.above), above: self.above.hypot(subtrahend.below) }
    }
}

/// A change in one direction. `size` is negative if the change is in the other direction.
#[derive(Clone, Copy)]
struct DirectedChange {
    size: f64,
    margins: Margins,
    tolerance: f64,
    /// The largest upper margin with which it can pass at the last look.
    max_margin: f64,
}

impl DirectedChange {
    fn reverse(self) -> Self {
        Self { size: -self.size, margins: Margins { below: self.margins.above, above: self.margins.below }, ..self }
    }

    fn get_verdict(self, is_last_look: bool) -> Verdict {
        let (lo, hi) = (self.size - self.margins.below, self.size + self.margins.above);
        if lo > self.tolerance || (is_last_look && lo > 0.0 && self.size > self.tolerance) {
            Verdict::Fail
        } else if hi <= self.tolerance || (is_last_look && self.is_precisely_within_tolerance()) {
            Verdict::Pass
        } else {
            Verdict::Undecided
        }
    }

    fn is_precisely_within_tolerance(self) -> bool {
        self.size <= self.tolerance && self.size.min(0.0) + self.margins.above <= self.max_margin
    }
}

/// A metric's change from its baseline, as an increase and as a decrease.
pub(super) struct MetricDeviation([DirectedChange; 2]);

impl MetricDeviation {
    /// `None` if there is no value to compare, for lack of kills. The outcome rates gate that case.
    ///
    /// `estimate` is that of `metric` over `aggregate`, at `confidence`.
    pub fn measure(
        reference: &MetricReference,
        (aggregate, estimate): (&FightAggregate, Estimate),
        metric: &Metric,
        plan: &Plan,
        confidence: Confidence,
    ) -> Option<Self> {
        let (old, new) = (reference.summary, MetricSummary::new(estimate.value, aggregate, metric, plan));
        let old_value = old.value?;
        let margins = match metric.measure {
            Measure::TtkPercentile(percent) => {
                return Some(Self::measure_percentile(reference, old_value, percent, aggregate, plan, confidence));
            }
            Measure::Rate(_) => {
                Margins::of(estimate).subtract(Margins::of_rate(old_value, old.fight_count, confidence))
            }
            _ => get_mean_margins(old, new, Margins::of(estimate), confidence),
        };
        let tolerance = reference.tolerance.get_width(old_value);
        let max_margin = MAX_MARGIN_IN_TOLERANCES * tolerance;
        let increase = DirectedChange { size: new.value? - old_value, margins, tolerance, max_margin };
        Some(Self([increase, increase.reverse()]))
    }

    /// Tests fractions of fights instead of times, which is valid where TTK moves in steps.
    ///
    /// The fraction with a kill by the end of the tolerance must still reach the percentile, and the fraction with a
    /// kill before its start must not.
    fn measure_percentile(
        reference: &MetricReference,
        old_value: f64,
        percent: u8,
        aggregate: &FightAggregate,
        plan: &Plan,
        confidence: Confidence,
    ) -> Self {
        let (quantile, fight_count) = (f64::from(percent) / 100.0, aggregate.fight_count());
        let tail = quantile.min(1.0 - quantile);
        let rate_tolerance = reference.rate_tolerance.get_width(quantile);
        // The median has the slack of a rate, and other percentiles have it in proportion to their tails.
        let tail_slack = rate_tolerance * tail / 0.5;
        // A percentile near the kill rate moves without bound when that rate does, so it inherits the rate's change.
        let kill_rate = aggregate.kill_count() as f64 / fight_count as f64;
        let is_near_kill_rate = kill_rate.min(reference.kill_rate) < quantile + rate_tolerance;
        let kill_rate_change = if is_near_kill_rate { kill_rate - reference.kill_rate } else { 0.0 };

        let old_margins = Margins::of_rate(quantile, reference.summary.fight_count, confidence);
        let compare_fraction = |kill_count: u64, kill_rate_slack: f64| DirectedChange {
            size: kill_count as f64 / fight_count as f64 - quantile,
            margins: Margins::of(confidence.wilson_interval(kill_count, fight_count)).subtract(old_margins),
            tolerance: tail_slack + kill_rate_slack.clamp(0.0, rate_tolerance),
            max_margin: (MAX_MARGIN_IN_TOLERANCES * rate_tolerance).min(tail / 2.0),
        };
        let time_tolerance = reference.tolerance.get_width(old_value);
        // The stored value is rounded, so its tick is recovered by rounding to fewer digits.
        let [start_tick, end_tick] = [old_value - time_tolerance, old_value + time_tolerance]
            .map(|seconds| round_to_digits(seconds * plan.units.tick_rate(), VALUE_DIGITS - 2));
        let early_count = aggregate.ttk.count_where(|ticks| f64::from(ticks) < start_tick);
        let timely_count = aggregate.ttk.count_where(|ticks| f64::from(ticks) <= end_tick);
        Self([
            compare_fraction(timely_count, -kill_rate_change).reverse(),
            compare_fraction(early_count, kill_rate_change),
        ])
    }

    /// This deviation with intervals of zero width.
    pub fn without_sampling_error(self) -> Self {
        Self(self.0.map(|change| DirectedChange { margins: Margins { below: 0.0, above: 0.0 }, ..change }))
    }

    /// Before the last look, a verdict needs the whole interval on one side of the tolerance.
    pub fn get_verdict(&self, is_last_look: bool) -> Verdict {
        Verdict::worst(self.0.map(|change| change.get_verdict(is_last_look)))
    }

    /// Whether the estimate is within the tolerance, and its margins are small enough to pass at the last look.
    pub fn is_precisely_within_tolerance(&self) -> bool {
        self.0.iter().all(|change| change.is_precisely_within_tolerance())
    }

    /// The size of the change, as a multiple of the tolerance.
    pub fn get_severity(&self) -> f64 {
        self.0.iter().map(|change| change.size / change.tolerance.max(1e-9)).fold(0.0, f64::max)
    }
}

/// The margins of the difference of two means. `new_margins` allow for rare values that the new sample lacks.
fn get_mean_margins(old: MetricSummary, new: MetricSummary, new_margins: Margins, confidence: Confidence) -> Margins {
    // One sample may lack a rare, large value that the other has, so both get the larger deviation.
    let deviation = old.deviation.zip(new.deviation).map(|(old, new)| old.max(new));
    let spread = deviation.zip(confidence.t(old.fight_count.min(new.fight_count))).map(|(deviation, t)| deviation * t);
    let get_margin = |summary: MetricSummary| spread.unwrap_or(f64::INFINITY) / (summary.fight_count as f64).sqrt();
    let widened =
        Margins { below: new_margins.below.max(get_margin(new)), above: new_margins.above.max(get_margin(new)) };
    widened.subtract(Margins { below: get_margin(old), above: get_margin(old) })
}

/// Tests the interval of `estimate` against `range`. A percentile that is not reached is longer than any time.
pub(crate) fn test_target(range: Range, estimate: Estimate, metric: &Metric) -> Verdict {
    let absent_lo = if metric.is_percentile() { f64::INFINITY } else { 0.0 };
    let (lo, hi) = (estimate.lo.unwrap_or(absent_lo), estimate.hi.unwrap_or(f64::INFINITY));
    let (min, max) = (range.min.unwrap_or(0.0), range.max.unwrap_or(f64::INFINITY));
    if hi < min || lo > max {
        Verdict::Fail
    } else if lo >= min && hi <= max {
        Verdict::Pass
    } else {
        Verdict::Undecided
    }
}
