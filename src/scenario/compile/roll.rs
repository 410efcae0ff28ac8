//! Compiles `[roll]` and the rarities' bands.

use crate::base::quantity::Factor;
use crate::catalog::{AffixId, AffixSet, Catalog};
use crate::roll::{AffixWeights, MAX_POOL_SIZE, Rarity, RollRules};
use crate::scenario::schema::roll::{Roll, Tier};
use crate::scenario::{DiagnosticCollector, KeyPath, key};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The smallest weight above 0. Products of smaller ones could underflow in the sampler.
const MIN_POSITIVE_WEIGHT: f64 = 1e-12;

/// Resolves the names in `roll`. Entries for affixes outside the pool are dropped, so that a variant can shorten it.
pub fn compile_roll_rules(
    catalog: &Arc<Catalog>,
    roll: &Roll,
    tiers: &BTreeMap<Rarity, Tier>,
    diagnostics: &mut DiagnosticCollector,
) -> RollRules {
    let mut compiler = RollCompiler { catalog, diagnostics };
    let bands = Rarity::ALL.map(|rarity| compiler.compile_band(rarity, tiers.get(&rarity)));
    let pool = compiler.compile_pool(&roll.pool);
    let weights = compiler.compile_weights(&roll.weights, pool, &key!("roll", "weights"));

    let mut archetype_weights = BTreeMap::new();
    for (archetype, weights) in &roll.archetype_weights {
        let weights = compiler.compile_weights(weights, pool, &key!("roll", "archetype_weights", archetype));
        archetype_weights.extend((!weights.is_empty()).then(|| (archetype.clone(), weights)));
    }
    let mut exclusions = vec![];
    for (index, names) in roll.exclude.iter().enumerate() {
        let list = compiler.compile_list(names, &key!("roll", "exclude", index)).intersection(pool);
        exclusions.extend((list.len() > 1).then_some(list));
    }
    let mut bias = BTreeMap::new();
    for (archetype, name) in roll.bias.iter().filter(|(_, name)| *name != "none") {
        let favoured = compiler.find_affix(name, key!("roll", "bias", archetype));
        bias.extend(favoured.filter(|id| pool.contains(*id)).map(|id| (archetype.clone(), id)));
    }
    RollRules {
        catalog: catalog.clone(),
        bands,
        pool,
        weights,
        archetype_weights,
        exclusions,
        bias_weight: roll.bias_weight.0,
        bias,
        declared_archetypes: roll.bias.keys().chain(roll.archetype_weights.keys()).cloned().collect(),
    }
}

struct RollCompiler<'a> {
    catalog: &'a Catalog,
    diagnostics: &'a mut DiagnosticCollector,
}

impl RollCompiler<'_> {
    fn report(&mut self, key: KeyPath, message: String) {
        self.diagnostics.add_unless_suppressed(key, message);
    }

    fn compile_band(&mut self, rarity: Rarity, tier: Option<&Tier>) -> Vec<f64> {
        let band: Vec<_> = tier.into_iter().flat_map(|tier| &tier.affix_count).map(|share| share.0).collect();
        let sum: f64 = band.iter().sum();
        if (sum - 1.0).abs() <= 1e-9 {
            return band;
        }
        // Adding 0 turns the -0 of an empty sum into 0.
        let rounded_sum = (sum * 1e12).round() / 1e12 + 0.0;
        let message = format!("sums to {rounded_sum}; the chances of 0, 1, 2, ... affixes must sum to 1");
        self.report(key!("rarity", rarity, "affix_count"), message);
        vec![1.0]
    }

    fn compile_pool(&mut self, names: &[String]) -> AffixSet {
        let key = key!("roll", "pool");
        let pool = self.compile_list(names, &key);
        if pool.len() <= MAX_POOL_SIZE {
            return pool;
        }
        self.report(key, format!("has {} affixes, past the limit of {MAX_POOL_SIZE}; remove some", pool.len()));
        AffixSet::EMPTY
    }

    fn compile_list(&mut self, names: &[String], key: &KeyPath) -> AffixSet {
        let mut set = AffixSet::EMPTY;
        for (index, name) in names.iter().enumerate() {
            let Some(id) = self.find_world_affix(name, key.join(index)) else { continue };
            if set.contains(id) {
                self.report(key.clone(), format!("lists `{name}` twice; a host has an affix only once"));
            }
            set = set.with(id);
        }
        set
    }

    fn compile_weights(&mut self, weights: &BTreeMap<String, Factor>, pool: AffixSet, key: &KeyPath) -> AffixWeights {
        let mut compiled = AffixWeights::new();
        for (name, &Factor(weight)) in weights {
            let id = self.find_world_affix(name, key.join(name));
            if weight > 0.0 && weight < MIN_POSITIVE_WEIGHT {
                self.report(
                    key.join(name),
                    format!("{weight:e} is too small; give 0, or {MIN_POSITIVE_WEIGHT:e} or more"),
                );
            } else {
                compiled.extend(id.filter(|id| pool.contains(*id)).map(|id| (id, weight)));
            }
        }
        compiled
    }

    fn find_affix(&mut self, name: &str, key: KeyPath) -> Option<AffixId> {
        self.catalog.find_affix(name).map_err(|message| self.report(key, message)).ok()
    }

    fn find_world_affix(&mut self, name: &str, key: KeyPath) -> Option<AffixId> {
        let id = self.find_affix(name, key.clone())?;
        let affix = self.catalog.affix(id);
        if affix.halo.is_some() {
            return Some(id);
        }
        let remedy = if affix.is_builtin { "list it in `elite.affixes`" } else { "give its definition a `halo`" };
        self.report(key, format!("`{name}` is a boss affix, which is never rolled; remove it, or {remedy}"));
        None
    }
}
