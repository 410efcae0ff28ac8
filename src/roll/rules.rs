//! The compiled `[roll]` table and rarity bands.

use super::pool::{Bias, Mask, WeightedPool};
use super::rarity::Rarity;
use crate::catalog::{AffixId, AffixSet, Catalog};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Draw weights by affix.
pub type AffixWeights = BTreeMap<AffixId, f64>;

/// How elites get their affixes. Every affix in these fields is a member of `pool`.
#[derive(Clone, Debug, PartialEq)]
pub struct RollRules {
    pub catalog: Arc<Catalog>,
    /// For each rarity, the probability of 0, 1, 2, ... draws.
    pub bands: [Vec<f64>; Rarity::ALL.len()],
    pub pool: AffixSet,
    /// An affix without an entry has weight 1.
    pub weights: AffixWeights,
    /// For one archetype, the entries that replace those of `weights`.
    pub archetype_weights: BTreeMap<String, AffixWeights>,
    /// A roll has at most one affix of each set.
    pub exclusions: Vec<AffixSet>,
    /// Multiplies the weight of an archetype's favoured affix.
    pub bias_weight: f64,
    /// The favoured affix of each archetype that has one.
    pub bias: BTreeMap<String, AffixId>,
    /// Every archetype that `[roll]` names, including those whose entries have no effect.
    pub declared_archetypes: BTreeSet<String>,
}

impl RollRules {
    pub fn bias_of(&self, archetype: &str) -> Option<AffixId> {
        self.bias.get(archetype).copied()
    }

    /// The empty name, which stands for every archetype with the default weights, then each other archetype.
    pub fn archetypes(&self) -> impl Iterator<Item = &str> {
        let names = self.bias.keys().chain(self.archetype_weights.keys()).map(String::as_str);
        names.chain([""]).collect::<BTreeSet<_>>().into_iter()
    }

    /// The weight of `affix` for `archetype`, before the bias.
    pub fn get_weight(&self, archetype: &str, affix: AffixId) -> f64 {
        let replacement = self.archetype_weights.get(archetype).and_then(|weights| weights.get(&affix));
        replacement.or(self.weights.get(&affix)).copied().unwrap_or(1.0)
    }

    /// The probability of each number of draws, from 0 to the pool's size.
    pub fn get_band(&self, rarity: Rarity) -> Vec<f64> {
        let mut probabilities = vec![0.0; self.pool.len() + 1];
        for (draw_count, probability) in self.bands[rarity as usize].iter().enumerate() {
            probabilities[draw_count.min(self.pool.len())] += probability;
        }
        probabilities
    }

    /// Whether the band of `rarity` allows at least one draw.
    pub fn can_roll(&self, rarity: Rarity) -> bool {
        self.get_band(rarity)[1..].iter().any(|probability| *probability > 0.0)
    }

    /// The members of `set` that are in the pool, by their positions in it.
    pub fn to_mask(&self, set: AffixSet) -> Mask {
        self.pool.iter().enumerate().map(|(position, id)| Mask::from(set.contains(id)) << position).sum()
    }

    /// The inverse of [`Self::to_mask`].
    pub fn to_set(&self, mask: Mask) -> AffixSet {
        self.pool.iter().enumerate().filter(|(position, _)| mask >> position & 1 == 1).map(|(_, id)| id).collect()
    }

    /// The weights and exclusions under which `archetype` draws.
    pub fn get_weighted_pool(&self, archetype: &str) -> WeightedPool {
        let find_conflicts = |id| {
            let lists = self.exclusions.iter().filter(|list| list.contains(id));
            self.to_mask(lists.fold(AffixSet::EMPTY, |all, list| all.union(*list)))
        };
        let favoured = self.bias_of(archetype).and_then(|favoured| self.pool.iter().position(|id| id == favoured));
        WeightedPool::new(
            self.pool.iter().map(|id| self.get_weight(archetype, id)).collect(),
            favoured.map(|position| Bias { position, factor: self.bias_weight }),
            self.pool.iter().map(find_conflicts).collect(),
        )
    }
}
