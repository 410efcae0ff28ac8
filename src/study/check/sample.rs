//! The fights of one plan, in total and for each rarity and archetype that has a gate.

use super::gates::Gate;
use crate::batch::{Accumulator, FightAggregate};
use crate::metric::Row;
use crate::plan::{Cell, Plan};
use crate::study::subset::FightSubset;

#[derive(Clone)]
pub(super) struct Sample<'a> {
    pub total: FightAggregate,
    parts: Vec<SamplePart<'a>>,
}

/// The fights of one rarity or archetype.
#[derive(Clone)]
struct SamplePart<'a> {
    subset: &'a FightSubset,
    /// By index in `Plan::cells`.
    contains_cell: Vec<bool>,
    aggregate: FightAggregate,
}

impl<'a> Sample<'a> {
    /// An empty sample for `gates`. `total` determines which metrics are recorded over all fights.
    pub fn new(plan: &Plan, gates: &'a [Gate], total: FightAggregate) -> Self {
        let mut parts = Vec::<SamplePart>::new();
        for Gate { subset, .. } in gates {
            let contains_cell: &dyn Fn(&Cell) -> bool = match subset {
                _ if parts.iter().any(|part| part.subset == subset) => continue,
                FightSubset::Rarity(rarity) => &move |cell| cell.rarity == *rarity,
                FightSubset::Archetype(id) => &move |cell| plan.enemy_type_id(cell.archetype()) == id,
                FightSubset::All | FightSubset::AffixSet(_) => continue,
            };
            let metrics = gates.iter().filter(|gate| gate.subset == *subset).map(|gate| gate.metric);
            let aggregate = FightAggregate::for_metrics(plan, metrics);
            parts.push(SamplePart {
                subset,
                contains_cell: plan.cells().iter().map(contains_cell).collect(),
                aggregate,
            });
        }
        Self { total, parts }
    }

    /// The fights of `subset`, which must be that of one of the sample's gates.
    pub fn get_aggregate(&self, subset: &FightSubset) -> &FightAggregate {
        self.parts.iter().find(|part| part.subset == subset).map_or(&self.total, |part| &part.aggregate)
    }
}

impl Accumulator for Sample<'_> {
    #[inline]
    fn add(&mut self, plan: &Plan, row: &Row) {
        self.total.add(plan, row);
        let Some(elite) = row.elite else { return };
        for part in self.parts.iter_mut().filter(|part| part.contains_cell.get(elite.cell) == Some(&true)) {
            part.aggregate.add(plan, row);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.total.merge(&other.total);
        self.parts.iter_mut().zip(&other.parts).for_each(|(part, other)| part.aggregate.merge(&other.aggregate));
    }
}
