//! The indices of the fights that a report offers for replay.

use super::FightAggregate;
use super::merge::Merge;
use crate::base::suggest;
use crate::base::units::Tick;
use crate::metric::{Outcome, Row};
use crate::stats::PagedArray;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

/// A kind of fight that is worth a replay.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", parse_err_ty = String, parse_err_fn = describe_unknown_pick)]
pub enum Notable {
    /// A kill with the median TTK.
    Median,
    /// A kill with the lowest TTK.
    Fastest,
    /// A kill with the highest TTK.
    Slowest,
    /// A fight in which only the player died.
    Death,
    /// A fight that reached the time limit.
    Timeout,
}

fn describe_unknown_pick(text: &str) -> String {
    suggest::describe_unknown("pick", text, Notable::ALL.map(Notable::id))
}

impl Notable {
    /// Every variant, in order.
    pub const ALL: [Self; 5] = [Self::Median, Self::Fastest, Self::Slowest, Self::Death, Self::Timeout];

    /// The name in files and on the command line.
    pub fn id(self) -> &'static str {
        self.into()
    }
}

/// The lowest fight index for each TTK and for each outcome.
///
/// Indices are held inverted, so that 0 is no fight and the maximum is the lowest index.
#[derive(Clone, Debug, Default)]
pub struct FirstFights {
    by_ttk: PagedArray,
    by_outcome: [u64; Outcome::ALL.len()],
}

impl FirstFights {
    #[inline]
    pub(super) fn add(&mut self, row: &Row) {
        self.record_outcome(row.outcome(), row.fight);
        if let Some(ttk) = row.ttk() {
            self.record_ttk(ttk, row.fight);
        }
    }

    #[inline]
    pub fn record_outcome(&mut self, outcome: Outcome, fight_index: u64) {
        let inverted = &mut self.by_outcome[outcome as usize];
        *inverted = (*inverted).max(!fight_index);
    }

    #[inline]
    pub fn record_ttk(&mut self, ttk: Tick, fight_index: u64) {
        let inverted = self.by_ttk.get_mut(ttk);
        *inverted = (*inverted).max(!fight_index);
    }

    /// Each outcome that occurred, with its first fight.
    pub fn iter_by_outcome(&self) -> impl Iterator<Item = (Outcome, u64)> {
        let entries = Outcome::ALL.into_iter().zip(self.by_outcome);
        entries.filter(|(_, inverted)| *inverted != 0).map(|(outcome, inverted)| (outcome, !inverted))
    }

    /// Each TTK that occurred, in ascending order, with its first fight.
    pub fn iter_by_ttk(&self) -> impl Iterator<Item = (Tick, u64)> {
        self.by_ttk.iter().map(|(ttk, inverted)| (ttk, !inverted))
    }

    /// The lowest index of a fight of this `kind`. `total` must aggregate the same fights.
    pub fn find(&self, kind: Notable, total: &FightAggregate) -> Option<u64> {
        let find_outcome =
            |expected| self.iter_by_outcome().find(|(outcome, _)| *outcome == expected).map(|entry| entry.1);
        match kind {
            Notable::Median => {
                let median = total.ttk.percentile_value(50, total.fight_count())?;
                self.iter_by_ttk().find(|(ttk, _)| *ttk == median).map(|(_, fight_index)| fight_index)
            }
            Notable::Fastest => self.iter_by_ttk().next().map(|(_, fight_index)| fight_index),
            Notable::Slowest => self.iter_by_ttk().last().map(|(_, fight_index)| fight_index),
            Notable::Death => find_outcome(Outcome::Death),
            Notable::Timeout => find_outcome(Outcome::Timeout),
        }
    }
}

impl Merge for FirstFights {
    fn merge(&mut self, other: &Self) {
        other.iter_by_outcome().for_each(|(outcome, fight_index)| self.record_outcome(outcome, fight_index));
        other.iter_by_ttk().for_each(|(ttk, fight_index)| self.record_ttk(ttk, fight_index));
    }
}
