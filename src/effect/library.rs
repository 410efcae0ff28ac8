//! The compiled effects of every affix that one kind of body can have.

use super::compiled::Effect;
use crate::catalog::{AffixId, AffixSet, InteractionId, InteractionSet};

/// An affix or an interaction, compiled with one set of parameter values.
#[derive(Clone, Debug, PartialEq)]
pub struct CompiledDefinition {
    pub effects: Vec<Effect>,
    pub hp_multiplier: f64,
}

/// A definition, compiled once for each combination of the interactions that scale its parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variants {
    pub scaled_by: InteractionSet,
    /// Sorted by combination, and so starting with the empty one. Empty if the body cannot have the affix.
    pub by_combination: Vec<(InteractionSet, CompiledDefinition)>,
}

impl Variants {
    /// The variant for a host with `interactions`.
    #[inline]
    pub fn select(&self, interactions: &InteractionSet) -> &CompiledDefinition {
        let index = match self.by_combination.as_slice() {
            [_] => 0,
            variants => {
                let combination = interactions.intersection(self.scaled_by);
                variants.binary_search_by_key(&combination, |(key, _)| *key).expect("every subset is compiled")
            }
        };
        &self.by_combination[index].1
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct InteractionEffects {
    pub id: InteractionId,
    pub required_affixes: AffixSet,
    /// Whether its column counts the bodies that have it.
    pub counts_bodies: bool,
    pub variants: Variants,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AffixEffects {
    pub own: Variants,
    /// The interactions whose first affix this is, in the order in which they apply.
    pub interactions: Vec<InteractionEffects>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EffectLibrary {
    /// By [`AffixId`].
    pub affixes: Vec<AffixEffects>,
    /// The affixes that have been compiled, and how many of them one host can have.
    pub possible_affixes: AffixSet,
    pub max_affix_count: usize,
    pub has_hp_multipliers: bool,
}

impl EffectLibrary {
    /// The interactions of a host with `affixes`, including those that are switched off.
    #[inline]
    pub fn find_interactions(&self, affixes: &AffixSet) -> InteractionSet {
        let candidates = affixes.iter().flat_map(|affix| &self.affixes[affix.index()].interactions);
        candidates.filter(|candidate| affixes.is_superset(candidate.required_affixes)).map(|found| found.id).collect()
    }

    /// Visits the effects that belong to `affix` on a host with `interactions`, in order.
    #[inline]
    pub fn for_each_effect<'a>(
        &'a self,
        affix: AffixId,
        interactions: &InteractionSet,
        mut visit: impl FnMut(&'a Effect),
    ) {
        let AffixEffects { own, interactions: candidates } = &self.affixes[affix.index()];
        own.select(interactions).effects.iter().for_each(&mut visit);
        for interaction in candidates.iter().filter(|candidate| interactions.contains(candidate.id)) {
            interaction.variants.select(interactions).effects.iter().for_each(&mut visit);
        }
    }

    /// The effects of a host with `affixes` and `interactions`, in order.
    pub fn list_effects(&self, affixes: AffixSet, interactions: InteractionSet) -> Vec<&Effect> {
        let mut effects = vec![];
        affixes.iter().for_each(|affix| self.for_each_effect(affix, &interactions, |effect| effects.push(effect)));
        effects
    }

    /// Those of a host's `interactions` whose columns count bodies.
    pub fn iter_counting_bodies(
        &self,
        affixes: AffixSet,
        interactions: InteractionSet,
    ) -> impl Iterator<Item = InteractionId> {
        let candidates = affixes.iter().flat_map(|affix| &self.affixes[affix.index()].interactions);
        candidates.filter(move |found| found.counts_bodies && interactions.contains(found.id)).map(|found| found.id)
    }

    /// The product of the `hp_mult` of a host's affixes.
    #[inline]
    pub fn compute_hp_multiplier(&self, affixes: &AffixSet, interactions: &InteractionSet) -> f64 {
        affixes.iter().map(|affix| self.affixes[affix.index()].own.select(interactions).hp_multiplier).product()
    }

    /// Every variant of every effect.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        let variants =
            self.affixes.iter().flat_map(AffixEffects::iter_variants).flat_map(|variants| &variants.by_combination);
        variants.flat_map(|(_, compiled)| &compiled.effects)
    }

    /// Bounds the sum of `get_value`, which is not negative, over the effects of any one host.
    pub fn bound_sum(&self, get_value: impl Fn(&Effect) -> f64) -> f64 {
        let bound_definition = |variants: &Variants| {
            variants
                .by_combination
                .iter()
                .map(|(_, compiled)| compiled.effects.iter().map(&get_value).sum())
                .fold(0.0, f64::max)
        };
        self.list_largest(|affix| affix.iter_variants().map(bound_definition).sum()).iter().sum()
    }

    /// Bounds the product of the `hp_mult` of any one host's affixes. It is not below 1.
    pub fn bound_hp_multiplier(&self) -> f64 {
        let bound_affix = |affix: &AffixEffects| {
            affix.own.by_combination.iter().map(|(_, compiled)| compiled.hp_multiplier).fold(1.0, f64::max)
        };
        if self.has_hp_multipliers { self.list_largest(bound_affix).iter().product() } else { 1.0 }
    }

    /// The largest values of as many affixes as one host can have.
    fn list_largest(&self, get_value: impl Fn(&AffixEffects) -> f64) -> Vec<f64> {
        let mut values: Vec<_> =
            self.possible_affixes.iter().map(|affix| get_value(&self.affixes[affix.index()])).collect();
        values.sort_unstable_by(|left, right| right.total_cmp(left));
        values.truncate(self.max_affix_count);
        values
    }
}

impl AffixEffects {
    fn iter_variants(&self) -> impl Iterator<Item = &Variants> {
        [&self.own].into_iter().chain(self.interactions.iter().map(|interaction| &interaction.variants))
    }
}
