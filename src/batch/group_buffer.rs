//! Sums consecutive fights that have one affix set and one cell, so that each is added once and not to both.

use super::FightAggregate;
use crate::base::units::Tick;
use crate::metric::{Outcome, Row};
use crate::plan::Plan;
use crate::stats::Moments;

/// An affix set's index in the plan, and a cell's unless the fight is against a boss.
pub(super) type GroupKey = (usize, Option<usize>);

pub(super) struct GroupBuffer {
    /// `None` while the buffer is empty.
    key: Option<GroupKey>,
    outcomes: [u64; Outcome::ALL.len()],
    ttks: Vec<Tick>,
    variables: Vec<Moments>,
}

impl GroupBuffer {
    pub fn new(plan: &Plan) -> Self {
        let variables = vec![Moments::default(); plan.schema.variables.len()];
        Self { key: None, outcomes: [0; _], ttks: vec![], variables }
    }

    pub fn key(&self) -> Option<GroupKey> {
        self.key
    }

    pub fn get_key_of(row: &Row) -> GroupKey {
        (row.set, row.elite.map(|elite| elite.cell))
    }

    /// The buffer must be empty, or have the row's key.
    #[inline]
    pub fn add(&mut self, plan: &Plan, row: &Row) {
        self.key = Some(Self::get_key_of(row));
        self.outcomes[row.outcome() as usize] += 1;
        self.ttks.extend(row.ttk());
        let variables = self.variables.as_mut_slice();
        plan.schema.for_each_variable(
            row,
            #[inline(always)]
            |index, value| {
                if value != 0 {
                    variables[index].add(value);
                }
            },
        );
    }

    /// Moves the fights to the aggregates of their set and their cell.
    pub fn drain_into(&mut self, set: &mut FightAggregate, mut cell: Option<&mut FightAggregate>) {
        for aggregate in [Some(&mut *set), cell.as_deref_mut()].into_iter().flatten() {
            aggregate.outcomes.iter_mut().zip(self.outcomes).for_each(|(total, count)| *total += count);
            self.ttks.iter().for_each(|ttk| aggregate.ttk.add(*ttk));
        }
        // No variable is negative, so a sum of 0 means that each value was.
        for (index, moments) in self.variables.iter_mut().enumerate().filter(|(_, moments)| moments.sum() != 0) {
            set.variables.get_mut(index).merge(moments);
            cell.iter_mut().for_each(|cell| cell.variables.get_mut(index).merge(moments));
            *moments = Moments::default();
        }
        self.ttks.clear();
        (self.key, self.outcomes) = (None, [0; _]);
    }
}
