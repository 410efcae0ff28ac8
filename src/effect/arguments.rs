//! The values of one effect's keys, and the scenario that its ids refer to.

use super::host::{EnemyTypeId, GateGroupId, Label, SpawnGroupId, SwapChainId};
use crate::base::units::{Hp, Px, Tick, UnitConverter};
use crate::catalog::{AffixId, AffixSet};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Why the value of a key cannot be used.
#[derive(Debug)]
pub struct ArgumentError {
    /// A key of the effect, dotted if it is nested.
    pub key: &'static str,
    pub message: String,
}

impl ArgumentError {
    pub fn new(key: &'static str, message: impl Into<String>) -> Self {
        Self { key, message: message.into() }
    }
}

/// One threshold of a swap chain, and the body that follows it.
pub struct SwapStep<'a> {
    pub threshold: f64,
    pub enemy: &'a str,
    pub affixes: &'a [String],
    /// `None` for those of the enemy type.
    pub abilities: Option<&'a [String]>,
}

/// Resolves the ids in an effect. An `Err` holds the message for an id that cannot be resolved.
pub trait Linker {
    fn units(&self) -> UnitConverter;
    fn arena_radius(&self) -> f64;
    fn max_hull(&self) -> Hp;
    fn link_affix(&self, id: &str) -> Result<AffixId, String>;
    fn link_enemy_type(&mut self, id: &str) -> Result<EnemyTypeId, String>;
    fn link_spawn_group(&mut self, enemy: &str, count: u32) -> Result<SpawnGroupId, String>;
    fn link_gate_group(&mut self, name: &str) -> Result<GateGroupId, String>;
    fn link_swap_chain(&mut self, steps: &[SwapStep]) -> Result<SwapChainId, ArgumentError>;
    /// The effect with this `name`, and its keys as they are written.
    fn link_effect(&self, name: &str) -> Result<(Label, &Map<String, Value>), String>;
}

/// The keys of one effect, with each parameter replaced by its value. Their types and ranges have been checked.
pub struct Arguments<'a> {
    pub values: &'a Map<String, Value>,
    pub linker: &'a mut dyn Linker,
}

impl<'a> Arguments<'a> {
    /// The value of `key`, which is dotted if it is nested.
    pub fn get(&self, key: &str) -> Option<&'a Value> {
        match key.split_once('.') {
            Some((table, key)) => self.values.get(table)?.get(key),
            None => self.values.get(key),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn get_number(&self, key: &str) -> Option<f64> {
        self.get(key)?.as_f64()
    }

    pub fn get_count(&self, key: &str) -> Option<u32> {
        self.get_number(key).map(|count| count as u32)
    }

    pub fn get_flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    pub fn get_text(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    pub fn get_list<T: Deserialize<'a>>(&self, key: &str) -> Vec<T> {
        self.get(key).and_then(|list| Vec::deserialize(list).ok()).unwrap_or_default()
    }

    /// The variant of `T` that a choice names.
    pub fn get_choice<T: strum::VariantArray + strum::VariantNames + Copy>(&self, key: &str) -> Option<T> {
        let name = self.get_text(key)?;
        let index = <T as strum::VariantNames>::VARIANTS.iter().position(|variant| *variant == name)?;
        Some(<T as strum::VariantArray>::VARIANTS[index])
    }

    pub fn get_ticks(&self, key: &str) -> Option<Tick> {
        self.get_number(key).map(|seconds| self.linker.units().ticks(seconds))
    }

    /// As [`Self::get_ticks`], but at least 1.
    pub fn get_period(&self, key: &str) -> Option<Tick> {
        self.get_ticks(key).map(|ticks| ticks.max(1))
    }

    pub fn get_hp(&self, key: &str) -> Option<Hp> {
        self.get_number(key).map(|amount| self.linker.units().hp(amount))
    }

    /// A radius, which is unlimited by default.
    pub fn get_radius(&self, key: &str) -> Px {
        self.get_number(key).map_or(Px::UNLIMITED, Px::new)
    }

    pub fn get_affixes(&self, key: &'static str) -> Result<AffixSet, ArgumentError> {
        let names = self.get_text(key).map_or_else(|| self.get_list(key), |name| vec![name]);
        let affixes = names.into_iter().map(|name| self.linker.link_affix(name));
        affixes.collect::<Result<_, _>>().map_err(|message| ArgumentError::new(key, message))
    }

    /// Resolves the id in `key`, if there is one.
    pub fn link<T>(
        &mut self,
        key: &'static str,
        link: impl FnOnce(&mut dyn Linker, &str) -> Result<T, String>,
    ) -> Result<Option<T>, ArgumentError> {
        let linked = self.get_text(key).map(|id| link(self.linker, id));
        linked.transpose().map_err(|message| ArgumentError::new(key, message))
    }

    /// The enemies that the keys `enemy` and `count` describe.
    pub fn link_spawn_group(&mut self) -> Result<SpawnGroupId, ArgumentError> {
        let count = self.get_count("count").unwrap_or(1);
        Ok(self.link("enemy", |linker, enemy| linker.link_spawn_group(enemy, count))?.unwrap_or_default())
    }

    /// The effect that `key` names, which must pass `is_suitable`. `requirement` says what that tests.
    pub fn link_effect(
        &mut self,
        key: &'static str,
        requirement: &str,
        is_suitable: impl Fn(&Map<String, Value>) -> bool,
    ) -> Result<Option<Label>, ArgumentError> {
        self.link(key, |linker, name| match linker.link_effect(name)? {
            (label, keys) if is_suitable(keys) => Ok(label),
            _ => Err(format!("the effect `{name}` cannot be used here; name one that {requirement}")),
        })
    }
}
