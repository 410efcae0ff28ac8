//! The aggregate of any group of fights, from which every metric can be estimated.

use super::Accumulator;
use super::merge::Merge;
use crate::metric::{Measure, Metric, Outcome, Population, Row};
use crate::plan::Plan;
use crate::stats::{Confidence, Estimate, Histogram, Moments, SparseMoments};

/// Integers only, so that aggregates merge to the same result in any order. The default records every metric.
#[derive(Clone, Debug, Default)]
pub struct FightAggregate {
    /// By [`Outcome`].
    pub outcomes: [u64; Outcome::ALL.len()],
    /// In ticks, of the fights with a kill.
    pub ttk: Histogram,
    /// By index in `ResultSchema::variables`.
    pub variables: SparseMoments,
    /// By the same index: whether some fight's value was not recorded. Entries past the end are false.
    pub is_missing: Vec<bool>,
}

impl FightAggregate {
    /// An empty aggregate that records only the outcomes, the TTK and `metrics`. Other metrics have no estimate.
    pub fn for_metrics<'m>(plan: &Plan, metrics: impl IntoIterator<Item = &'m Metric>) -> Self {
        let mut is_missing = vec![true; plan.schema.variables.len()];
        for metric in metrics {
            if let Measure::Mean { index, .. } = metric.measure {
                is_missing[index] = false;
            }
        }
        Self { is_missing, ..Self::default() }
    }

    /// Records a row's outcome and TTK. The caller adds its variables.
    #[inline]
    pub(super) fn add_outcome(&mut self, row: &Row) {
        self.outcomes[row.outcome() as usize] += 1;
        if let Some(ttk) = row.ttk() {
            self.ttk.add(ttk);
        }
    }

    /// Records a row whose nonzero `variables` have been extracted.
    #[inline]
    pub(super) fn add_sparse(&mut self, row: &Row, variables: &SparseRow) {
        self.add_outcome(row);
        variables.iter().for_each(|(index, value)| self.variables.get_mut(index).add(value));
    }

    pub fn merge(&mut self, other: &Self) {
        self.outcomes.merge(&other.outcomes);
        self.ttk.merge(&other.ttk);
        self.variables.merge(&other.variables);
        self.is_missing.resize(self.is_missing.len().max(other.is_missing.len()), false);
        self.is_missing.iter_mut().zip(&other.is_missing).for_each(|(total, is_missing)| *total |= is_missing);
    }

    pub fn sum<'a>(aggregates: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        aggregates.into_iter().for_each(|aggregate| total.merge(aggregate));
        total
    }

    pub fn fight_count(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    pub fn win_count(&self) -> u64 {
        self.outcomes[Outcome::Win as usize]
    }

    /// The number of fights that have a TTK.
    pub fn kill_count(&self) -> u64 {
        self.ttk.count()
    }

    /// The fraction of fights that were not won.
    pub fn estimate_loss_rate(&self, confidence: Confidence) -> Estimate {
        confidence.wilson_interval(self.fight_count() - self.win_count(), self.fight_count())
    }

    /// The key for ranking aggregates: the lower limit of the loss rate, with ties broken by the mean damage taken.
    pub fn risk_score(&self, plan: &Plan) -> f64 {
        let damage = self.moments(plan.schema.expect_metric("damage_taken.mean").measure);
        let mean_damage = damage.and_then(|(moments, count)| moments.sample_mean(count)).unwrap_or(0.0);
        let loss_rate = self.estimate_loss_rate(Confidence::LEVEL_95).lo.unwrap_or(0.0);
        loss_rate + 1e-12 * (mean_damage / plan.units.units_per_hp()).ln_1p()
    }

    /// The moments of `ResultSchema::variables[index]`, if it was recorded for every fight.
    pub fn get_variable(&self, index: usize) -> Option<Moments> {
        (self.is_missing.get(index) != Some(&true)).then(|| self.variables.get(index))
    }

    /// For a recorded metric that is a mean: its moments in engine units, and the number of fights that they cover.
    pub fn moments(&self, measure: Measure) -> Option<(Moments, u64)> {
        match measure {
            Measure::Rate(_) | Measure::TtkPercentile(_) => None,
            Measure::TtkMean => Some((self.ttk.moments(), self.kill_count())),
            Measure::Mean { index, population, .. } => {
                let count = match population {
                    Population::AllFights => self.fight_count(),
                    Population::Wins => self.win_count(),
                };
                Some((self.get_variable(index)?, count))
            }
        }
    }
}

impl Merge for FightAggregate {
    fn merge(&mut self, other: &Self) {
        Self::merge(self, other);
    }
}

impl Accumulator for FightAggregate {
    #[inline]
    fn add(&mut self, plan: &Plan, row: &Row) {
        self.add_outcome(row);
        let (variables, is_missing) = (&mut self.variables, self.is_missing.as_slice());
        if is_missing.is_empty() || is_missing.contains(&false) {
            plan.schema.for_each_variable(
                row,
                #[inline(always)]
                |index, value| {
                    if is_missing.get(index) != Some(&true) && value != 0 {
                        variables.get_mut(index).add(value);
                    }
                },
            );
        }
    }

    fn merge(&mut self, other: &Self) {
        Self::merge(self, other);
    }
}

/// A row's nonzero variables, extracted once for all the aggregates that the fight belongs to.
#[derive(Clone, Debug, Default)]
pub(super) struct SparseRow {
    entries: Vec<(usize, i128)>,
    nonzero_count: usize,
}

impl SparseRow {
    #[inline]
    pub fn read(&mut self, plan: &Plan, row: &Row) {
        self.entries.resize(plan.schema.variables.len() + 1, (0, 0));
        let (entries, mut nonzero_count) = (self.entries.as_mut_slice(), 0);
        plan.schema.for_each_variable(
            row,
            // Branchless, since which variables are 0 is unpredictable.
            #[inline(always)]
            |index, value| {
                entries[nonzero_count] = (index, value);
                nonzero_count += usize::from(value != 0);
            },
        );
        self.nonzero_count = nonzero_count;
    }

    /// Searches from the end, where the variables of wins are.
    pub fn get(&self, index: usize) -> i128 {
        self.iter().rev().take_while(|entry| entry.0 >= index).find(|entry| entry.0 == index).map_or(0, |entry| entry.1)
    }

    /// Each nonzero variable's index and value.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, i128)> {
        self.entries[..self.nonzero_count].iter().copied()
    }
}
