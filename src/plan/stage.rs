//! One stage of a plan: a fight, how its elite is drawn, and its repeats, rest and heal in a level.

use super::fight_plan::FightPlan;
use crate::base::random::{FightSeed, StreamKey, WeightedIndex};
use crate::base::units::{Hp, Tick};
use crate::catalog::{AffixSet, InteractionSet};
use crate::roll::RollTable;
use std::sync::Arc;

const ELITE: StreamKey = StreamKey::new("elite");
const ROLL: StreamKey = StreamKey::new("roll");

/// Clones share the fight, so that a study can vary the rest cheaply.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub name: String,
    pub fight: Arc<FightPlan>,
    /// `None` for a boss.
    pub elite_selection: Option<EliteSelection>,
    pub disabled_interactions: InteractionSet,
    /// For each of the stage's sets, its index among the plan's. `None` if the two lists are equal.
    pub plan_set_indices: Option<Arc<[u32]>>,
    pub repeat: u32,
    /// The recovery and the healing before each of its fights, unless that is the level's first.
    pub rest: Tick,
    pub heal: Hp,
}

impl Stage {
    #[inline]
    pub fn get_plan_set_index(&self, set_index: usize) -> usize {
        self.plan_set_indices.as_ref().map_or(set_index, |indices| indices[set_index] as usize)
    }
}

/// The draw of an elite's rarity and archetype, and then of its affixes.
#[derive(Clone, Debug, PartialEq)]
pub struct EliteSelection {
    /// By elite template.
    pub probabilities: Vec<f64>,
    sampler: WeightedIndex,
    pub roll_table: RollTable,
    /// Whether the affixes are rolled, rather than given.
    pub is_rolled: bool,
}

impl EliteSelection {
    /// `weights` and the cells of `roll_table` are by elite template. `None` if no weight is above 0.
    pub fn new(weights: &[f64], roll_table: RollTable, is_rolled: bool) -> Option<Self> {
        let (sampler, total) = (WeightedIndex::new(weights)?, weights.iter().sum::<f64>());
        Some(Self {
            probabilities: weights.iter().map(|weight| weight / total).collect(),
            sampler,
            roll_table,
            is_rolled,
        })
    }

    /// The index of the elite template.
    #[inline]
    pub fn draw_cell(&self, seed: FightSeed) -> usize {
        self.sampler.sample(seed.stream(ELITE).draw(0))
    }

    /// The index of the affix set, and the set.
    #[inline]
    pub fn draw_set(&self, seed: FightSeed, template_index: usize) -> (usize, &AffixSet) {
        let set_index = self.roll_table.sample(template_index, seed.stream(ROLL).draw(0));
        (set_index, &self.roll_table.sets()[set_index])
    }

    /// The probability of drawing a template and then a set.
    pub fn get_joint_probability(&self, template_index: usize, set_index: usize) -> f64 {
        self.probabilities[template_index] * self.roll_table.get_probability(template_index, set_index)
    }

    /// The draw given that it yields one of `set_indices`. `None` if it never does.
    pub fn conditioned_on(&self, set_indices: &[usize]) -> Option<Self> {
        let get_weight = |template| set_indices.iter().map(|set| self.get_joint_probability(template, *set)).sum();
        let weights: Vec<f64> = (0..self.probabilities.len()).map(get_weight).collect();
        Self::new(&weights, self.roll_table.conditioned_on(set_indices), self.is_rolled && set_indices.len() > 1)
    }

    /// The same draw of the template, always with `set`.
    pub fn with_affix_set(&self, set: AffixSet) -> Self {
        Self { roll_table: RollTable::fixed(set, self.probabilities.len()), is_rolled: false, ..self.clone() }
    }
}
