//! Tests the values that a search found on fights that it did not use.

use super::problem::{Probe, Problem};
use crate::error::Result;
use crate::stats::Confidence;
use crate::study::Verdict;

/// The maximum probability of confirming values at which some goal does not hold.
const FALSE_PASS_PROBABILITY: f64 = 0.05;

/// The result of the latest look at fresh fights.
pub(super) struct Confirmation {
    pub probe: Probe,
    /// The level of the probe's intervals.
    pub confidence: Confidence,
    /// The worst verdict of any requirement.
    pub verdict: Verdict,
}

/// A sequence of looks at fresh fights, over any number of candidates.
///
/// A look passes only if every interval lies within its limits. A goal that does not hold therefore passes only if
/// its own interval misses on one side, whatever the number of goals. Look `k` may do so with probability
/// `0.05 / (k (k + 1))`, and these sum to less than 0.05.
pub(super) struct ConfirmationTest<'p> {
    problem: &'p Problem<'p>,
    /// The first fight index that neither the search nor an earlier candidate used.
    next_index: u64,
    look_count: u32,
}

impl<'p> ConfirmationTest<'p> {
    pub fn new(problem: &'p Problem, first_index: u64) -> Self {
        Self { problem, next_index: first_index, look_count: 0 }
    }

    /// Doubles the sample from `min_fight_count` until the verdict is clear or `max_fight_count` cannot decide it.
    pub fn confirm(&mut self, values: &[f64], min_fight_count: u64, max_fight_count: u64) -> Result<Confirmation> {
        let mut sample = self.problem.start_sample(values, self.next_index)?;
        self.next_index += max_fight_count;
        let mut fight_count = min_fight_count;
        loop {
            self.look_count += 1;
            let one_sided_alpha = FALSE_PASS_PROBABILITY / f64::from(self.look_count * (self.look_count + 1));
            let confidence = Confidence::from_alpha(2.0 * one_sided_alpha);
            sample.extend_to(fight_count)?;
            let probe = sample.measure(confidence)?;
            let verdict = self.problem.get_probe_verdict(&probe);
            // The estimated growth aims at a margin of half the distance to the limit: 4 times the minimum sample.
            let is_futile = estimate_fight_count(&probe) > 4.0 * max_fight_count as f64;
            if verdict != Verdict::Undecided || is_futile || fight_count == max_fight_count {
                return Ok(Confirmation { probe, confidence, verdict });
            }
            fight_count = max_fight_count.min(2 * fight_count);
        }
    }
}

/// The number of fresh fights that would probably confirm `probe`. Infinite if an estimate is outside its limits.
pub(super) fn estimate_fight_count(probe: &Probe) -> f64 {
    let growths = probe.measurements.iter().map(|measurement| measurement.required_growth);
    probe.fight_count as f64 * growths.fold(0.0, f64::max)
}

/// The same number if every metric had its safest value: a lower bound for any values near those of `probe`.
pub(super) fn estimate_min_fight_count(probe: &Probe) -> f64 {
    let growths = probe.measurements.iter().map(|measurement| measurement.min_required_growth);
    probe.fight_count as f64 * growths.fold(0.0, f64::max)
}
