//! Integer sums over pairs and quadruples of fights that share their draws, and the estimates from them.

use crate::base::units::{Tick, Total};
use crate::batch::Estimator;
use crate::metric::{Outcome, Row};
use crate::plan::Plan;
use crate::stats::{Bounds, Confidence, Estimate, Moments};
use serde::Serialize;

/// The metrics of [`Effect::duration`] and [`Effect::damage_taken`].
pub const EFFECT_METRICS: [&str; 2] = ["duration_s.mean", "damage_taken.mean"];

/// A change between two versions of the same fights.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The change in the fraction of fights that were not won.
    pub loss_rate: Estimate,
    /// The change in mean duration, in seconds.
    pub duration: Estimate,
    /// The change in mean damage taken, in HP.
    pub damage_taken: Estimate,
}

/// The sums behind an [`Effect`].
#[derive(Clone, Copy, Default)]
pub struct EffectSums {
    pair_count: u64,
    /// The fights that are lost only after the change, and those that are lost only before it.
    loss_changes: [u64; 2],
    /// The changes in [`EFFECT_METRICS`].
    mean_changes: [Moments; 2],
}

impl EffectSums {
    /// Adds the fights at equal positions of `before` and `after`.
    pub fn add_pairs(&mut self, before: &[FightSummary], after: &[FightSummary]) {
        for (before, after) in before.iter().zip(after) {
            self.pair_count += 1;
            self.loss_changes[usize::from(before.is_lost)] += u64::from(before.is_lost != after.is_lost);
            self.mean_changes[0].add(i128::from(after.duration) - i128::from(before.duration));
            self.mean_changes[1].add(after.damage_taken - before.damage_taken);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.pair_count += other.pair_count;
        self.loss_changes.iter_mut().zip(other.loss_changes).for_each(|(total, count)| *total += count);
        self.mean_changes.iter_mut().zip(&other.mean_changes).for_each(|(total, moments)| total.merge(moments));
    }

    /// `before` and `after` are the estimators of the two versions of `plan`.
    pub fn estimate_effect(&self, plan: &Plan, [before, after]: [&Estimator; 2]) -> Effect {
        let confidence = Confidence::LEVEL_95;
        let [duration, damage_taken] = [0, 1].map(|index| {
            let metric = plan.schema.expect_metric(EFFECT_METRICS[index]);
            let divisor = metric.unit().divisor(plan.units);
            let engine_bounds = after.get_bounds(metric).subtract(before.get_bounds(metric)).divided_by(1.0 / divisor);
            self.mean_changes[index]
                .estimate_mean(self.pair_count, engine_bounds, confidence)
                .map(|change| change / divisor)
        });
        let loss_rate = confidence.paired_rate_interval(self.loss_changes[0], self.loss_changes[1], self.pair_count);
        let effect = Effect { loss_rate, duration, damage_taken };
        if before.is_deterministic() && after.is_deterministic() { effect.without_intervals() } else { effect }
    }
}

impl Effect {
    /// For a change that is provably the same in every fight.
    pub(super) fn without_intervals(self) -> Self {
        let [loss_rate, duration, damage_taken] = [self.loss_rate, self.duration, self.damage_taken]
            .map(|change| change.value.map_or_default(Estimate::exact));
        Self { loss_rate, duration, damage_taken }
    }
}

/// The losses of the same fights with both affixes of a pair, the first, the second, and neither.
#[derive(Clone, Copy, Default)]
pub struct Contrast {
    pub fight_count: u64,
    pub loss_counts: [u64; 4],
    /// Of each fight's `both − first − second + neither`.
    moments: Moments,
}

impl Contrast {
    pub fn add(&mut self, fights: [FightSummary; 4]) {
        let losses = fights.map(|fight| u64::from(fight.is_lost));
        self.fight_count += 1;
        self.loss_counts.iter_mut().zip(losses).for_each(|(count, loss)| *count += loss);
        self.moments.add(i128::from(losses[0] + losses[3]) - i128::from(losses[1] + losses[2]));
    }

    pub fn estimate_synergy(&self, confidence: Confidence) -> Estimate {
        self.moments.estimate_mean(self.fight_count, Bounds { min: -2.0, max: 2.0 }, confidence)
    }
}

/// The part of a row that effects are computed from.
#[derive(Clone, Copy)]
pub struct FightSummary {
    pub index: u64,
    /// The elite's rarity and archetype.
    pub cell: u32,
    is_lost: bool,
    duration: Tick,
    damage_taken: Total,
}

impl FightSummary {
    pub fn new(row: &Row) -> Self {
        Self {
            index: row.fight,
            cell: row.elite.map_or(0, |elite| elite.cell as u32),
            is_lost: row.outcome() != Outcome::Win,
            duration: row.duration,
            damage_taken: row.damage_taken,
        }
    }
}
