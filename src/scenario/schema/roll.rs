//! The `[roll]` and `[rarity]` tables.

use super::defaults::*;
use super::tables::tables;
use crate::base::quantity::*;
use crate::roll::MAX_POOL_SIZE;
use std::collections::BTreeMap;

tables! {
    pub struct Tier {
        /// Multiplies the elite's HP.
        #[serde(default = "default_hp_multiplier")]
        pub hp_mult: Positive,
        /// Multiplies the damage of the elite's abilities.
        #[serde(default = "default_factor")]
        pub damage_mult: Factor,
        /// The chance of 0, 1, 2, ... affixes, which must sum to 1. By default the game's band.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub affix_count: Vec<Share>,
    }

    #[serde(default)]
    pub struct Roll {
        /// Multiplies the weight of an archetype's favoured affix.
        pub bias_weight: Positive,
        /// The world affixes that can be rolled: up to 64, built-in or defined.
        pub pool: Vec<String>,
        /// Each archetype's favoured affix, merged over the game's eleven. "none" removes one.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub bias: BTreeMap<String, String>,
        /// The weight of each affix in a draw. The default is 1, and an affix of weight 0 is never rolled.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub weights: BTreeMap<String, Factor>,
        /// Lists of affixes. A rolled elite has at most one affix of each list.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        #[schemars(length(max = MAX_EXCLUSION_COUNT))]
        pub exclude: Vec<Vec<String>>,
        /// For each archetype, weights that replace those in `weights`. The bias applies afterwards.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub archetype_weights: BTreeMap<String, BTreeMap<String, Factor>>,
    }
}

/// Enough lists to exclude every pair of a full pool.
const MAX_EXCLUSION_COUNT: usize = MAX_POOL_SIZE * (MAX_POOL_SIZE - 1) / 2;

const DEFAULT_POOL: [&str; 8] =
    ["burning_aura", "gravity_well", "hardened", "phasing", "reflective_burst", "regenerating", "summoner", "volatile"];

impl Default for Roll {
    fn default() -> Self {
        Self {
            bias_weight: Positive(3.0),
            pool: DEFAULT_POOL.map(String::from).into(),
            bias: BTreeMap::new(),
            weights: BTreeMap::new(),
            exclude: vec![],
            archetype_weights: BTreeMap::new(),
        }
    }
}
