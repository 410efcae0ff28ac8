//! How many fights each set gets.
//!
//! A large pool is screened in rounds, each of which keeps the most dangerous fraction of its sets. A set's reported
//! fights are fresh ones, as many as it had in its last round. The allocation is therefore independent of every
//! reported sample, and each interval keeps its coverage.

use crate::error::Result;
use crate::plan::SetOdds;
use std::ops::Range;

/// Up to this many sets, each gets the full count.
const MAX_UNSCREENED_SET_COUNT: usize = 400;

/// A round keeps one set in this many.
const REDUCTION_FACTOR: usize = 5;

/// The sets that survive all rounds, and get the full count.
const FINALIST_COUNT: usize = 48;

/// This many of the most frequent sets get the full count too, and so do this many of those that cause most losses.
const FREQUENT_SET_COUNT: usize = 12;

/// The fights of one round, and those of all pairs, as multiples of the full count.
const ROUND_BUDGET: u64 = 50;
const SYNERGY_BUDGET: u64 = 30;

const MIN_FIGHT_COUNT: u64 = 32;

/// Beyond this many fights, a pair's synergy is measured on a quarter of the full count. It costs four plans.
const MAX_UNREDUCED_SYNERGY_FIGHT_COUNT: u64 = 5_000;

pub struct Allocation {
    pub max_fight_count: u64,
    pub synergy_fight_count: u64,
    set_count: usize,
}

impl Allocation {
    pub fn new(max_fight_count: u64, set_count: usize, pair_count: usize) -> Self {
        let affordable = (SYNERGY_BUDGET * max_fight_count / pair_count.max(1) as u64).max(MIN_FIGHT_COUNT);
        let reduced = (max_fight_count / 4).max(MAX_UNREDUCED_SYNERGY_FIGHT_COUNT);
        Self { max_fight_count, synergy_fight_count: max_fight_count.min(reduced).min(affordable), set_count }
    }

    pub fn is_screened(&self) -> bool {
        self.set_count > MAX_UNSCREENED_SET_COUNT
    }

    /// The number of reported fights for each of `odds`. Those are the fight indices from 0.
    ///
    /// `score` receives indices into `odds` and a range of fight indices, and returns each set's risk.
    pub fn allocate_fights(
        &self,
        odds: &[SetOdds],
        score: impl FnMut(&[usize], Range<u64>) -> Result<Vec<f64>>,
    ) -> Result<Vec<u64>> {
        if self.is_screened() {
            self.screen(&Vec::from_iter(odds.iter().map(|odds| odds.chance)), score)
        } else {
            Ok(vec![self.max_fight_count; odds.len()])
        }
    }

    fn screen(
        &self,
        probabilities: &[f64],
        mut score: impl FnMut(&[usize], Range<u64>) -> Result<Vec<f64>>,
    ) -> Result<Vec<u64>> {
        let all_sets = Vec::from_iter(0..probabilities.len());
        let (mut fight_counts, mut risks) = (vec![0; all_sets.len()], vec![0.0; all_sets.len()]);
        let (mut candidates, mut first_index) = (all_sets.clone(), self.max_fight_count);
        while candidates.len() > FINALIST_COUNT {
            let fight_count = ROUND_BUDGET * self.max_fight_count / candidates.len() as u64;
            let fight_count = fight_count.min(self.max_fight_count / 4).max(MIN_FIGHT_COUNT).min(self.max_fight_count);
            for (set, risk) in candidates.iter().zip(score(&candidates, first_index..first_index + fight_count)?) {
                (fight_counts[*set], risks[*set]) = (fight_count, risk);
            }
            first_index += fight_count;
            // A last round is not worth running for a few more sets than the finalists.
            let kept_count = Some(candidates.len() / REDUCTION_FACTOR).filter(|count| *count > 2 * FINALIST_COUNT);
            candidates = select_largest(candidates, kept_count.unwrap_or(FINALIST_COUNT), |set| risks[set]);
        }
        let frequent = select_largest(all_sets.clone(), FREQUENT_SET_COUNT, |set| probabilities[set]);
        let costly = select_largest(all_sets, FREQUENT_SET_COUNT, |set| probabilities[set] * risks[set]);
        for set in [candidates, frequent, costly].concat() {
            fight_counts[set] = self.max_fight_count;
        }
        Ok(fight_counts)
    }
}

fn select_largest(mut sets: Vec<usize>, count: usize, get_key: impl Fn(usize) -> f64) -> Vec<usize> {
    sets.sort_by(|left, right| get_key(*right).total_cmp(&get_key(*left)));
    sets.truncate(count);
    sets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screening_favours_risky_and_frequent_sets_and_never_uses_reported_fights() {
        const SET_COUNT: usize = 30_000;
        let mut probabilities = vec![1e-5; SET_COUNT];
        probabilities[7] = 0.5;
        let mut total = 0;
        let fight_counts = Allocation::new(20_000, SET_COUNT, 435).screen(&probabilities, |sets, indices| {
            assert!(indices.start >= 20_000);
            total += sets.len() as u64 * (indices.end - indices.start);
            Ok(sets.iter().map(|set| *set as f64).collect())
        });
        let fight_counts = fight_counts.unwrap();
        assert!(fight_counts[SET_COUNT - FINALIST_COUNT..].iter().all(|count| *count == 20_000));
        assert_eq!((fight_counts[7], fight_counts[100]), (20_000, 33));
        assert!(total + fight_counts.iter().sum::<u64>() < 10_000_000);
    }
}
