//! The aggregate of a whole run: by affix set, cell, source, weapon, prop and interaction.

use super::merge::{Merge, impl_merge};
use super::{Breakdown, FightAggregate, FirstFights};
use crate::metric::{Dealt, Row};
use crate::plan::{Cell, Plan};
use crate::stats::Moments;

/// Integers only, so that aggregates merge to the same result in any order. Its lists follow those of the plan.
#[derive(Clone, Debug)]
pub struct RunAggregate {
    /// By index in `Plan::sets`.
    pub by_set: Vec<FightAggregate>,
    /// By pair of rarity and archetype.
    pub by_cell: Vec<FightAggregate>,
    pub first_fights: FirstFights,
    /// The damage taken, by source.
    pub taken: Vec<Moments>,
    /// By source.
    pub deaths: Vec<u64>,
    /// By weapon, then by [`Dealt::PARTS`].
    pub dealt: Vec<[Moments; Dealt::PARTS.len()]>,
    /// The drops, by prop.
    pub props: Vec<Moments>,
    /// By interaction, the fights in which a body had all its affixes.
    pub eligible: Vec<u64>,
    /// By interaction, the eligible fights in which it counted.
    pub fired: Vec<u64>,
    /// `None` if some fights come from a stored run that predates it.
    pub breakdown: Option<Breakdown>,
}

impl_merge!(RunAggregate { by_set, by_cell, first_fights, taken, deaths, dealt, props, eligible, fired, breakdown });

impl RunAggregate {
    #[cfg(feature = "cli")]
    pub fn new(plan: &Plan) -> Self {
        Self::with_set_count(plan, plan.sets.len())
    }

    pub(super) fn with_set_count(plan: &Plan, set_count: usize) -> Self {
        let (source_count, interaction_count) = (plan.sources().count(), plan.catalog.interactions.len());
        Self {
            by_set: vec![FightAggregate::default(); set_count],
            by_cell: vec![FightAggregate::default(); plan.cells().len()],
            first_fights: FirstFights::default(),
            taken: vec![Moments::default(); source_count],
            deaths: vec![0; source_count],
            dealt: vec![Default::default(); plan.weapons().len()],
            props: vec![Moments::default(); plan.catalog.props.len()],
            eligible: vec![0; interaction_count],
            fired: vec![0; interaction_count],
            breakdown: Some(Breakdown::new(plan)),
        }
    }

    /// Adds the fights of `other`, which must belong to the same plan.
    pub fn merge(&mut self, other: &Self) {
        Merge::merge(self, other);
    }

    /// The aggregate of all fights.
    pub fn total(&self) -> FightAggregate {
        FightAggregate::sum(&self.by_set)
    }

    /// The aggregate of the cells that satisfy `predicate`.
    pub fn cells_where(&self, plan: &Plan, predicate: impl Fn(&Cell) -> bool) -> FightAggregate {
        let cells = plan.cells().iter().zip(&self.by_cell);
        FightAggregate::sum(cells.filter(|(cell, _)| predicate(cell)).map(|(_, aggregate)| aggregate))
    }

    /// Adds a row to everything but `by_set` and `by_cell`.
    #[inline]
    pub(super) fn add_ungrouped(&mut self, row: &Row) {
        self.first_fights.add(row);
        if row.damage_taken > 0 {
            add_each(&mut self.taken, row.taken.iter().copied());
        }
        if let Some(source) = row.killed_by {
            self.deaths[source.0] += 1;
        }
        self.dealt.iter_mut().zip(&row.dealt).for_each(|(parts, dealt)| add_each(parts, dealt.parts()));
        if row.drops > 0 {
            self.props.iter_mut().zip(&row.props).for_each(|(moments, count)| moments.add((*count).into()));
        }
        for interaction in row.eligible.iter() {
            self.eligible[interaction.index()] += 1;
            self.fired[interaction.index()] += u64::from(row.interactions[interaction.index()] > 0);
        }
        if let Some(breakdown) = &mut self.breakdown {
            breakdown.add(row);
        }
    }
}

#[inline]
fn add_each(totals: &mut [Moments], values: impl IntoIterator<Item = i128>) {
    totals.iter_mut().zip(values).filter(|(_, value)| *value != 0).for_each(|(moments, value)| moments.add(value));
}
