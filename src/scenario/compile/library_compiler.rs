//! Compiles the effects that a body can have, and links them to the enemies that they spawn or swap to.

use super::catalog::counts_bodies;
use super::names::describe_unknown_id;
use super::parameter_resolver::{ParameterResolver, ResolveError};
use super::templates::{Multipliers, TemplateBuilder};
use crate::base::random::StreamKey;
use crate::base::units::{Hp, UnitConverter};
use crate::base::{limits, suggest};
use crate::catalog::{AffixId, AffixSet, InteractionId, InteractionSet};
use crate::effect::{
    AffixEffects, ArgumentError, Arguments, CompiledDefinition, Definition, Effect, EffectLibrary, EnemyTypeId,
    GateGroupId, InteractionEffects, Label, Linker, Origin, SpawnGroupId, SwapChainId, SwapStep, Variants,
};
use crate::plan::{BodyTemplate, SpawnTemplate, SwapTarget};
use crate::scenario::schema::affix_parameters::parse_reference;
use crate::scenario::schema::definition::{EffectDefinition, HP_MULT};
use crate::scenario::{KeyPath, key};
use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// An elite's arena.
const DEFAULT_ARENA_RADIUS: f64 = 380.0;

/// A body whose effects are being compiled.
#[derive(Clone, Copy)]
pub struct HostContext<'a> {
    pub enemy_id: &'a str,
    pub multipliers: Multipliers,
    /// The key that gives it its affixes.
    pub listed_at: &'a KeyPath,
    /// For a replacement: the affix that swaps, the enemy type whose parameters that keeps, and its chain.
    pub carried: Option<(AffixId, &'a str, SwapChainId)>,
}

/// One definition, as one host has it.
#[derive(Clone, Copy)]
struct DefinitionContext<'a> {
    definition: Definition,
    /// The affix that its effects belong to.
    affix: AffixId,
    /// `None` while a definition is only being checked, for which its enemy types need not exist.
    host: Option<HostContext<'a>>,
}

impl<'a> TemplateBuilder<'a> {
    /// The effects of a definition, as they are written. `None` if only another stage defines it.
    pub fn get_effect_definitions(&self, definition: Definition) -> Option<&'a [EffectDefinition]> {
        let (catalog, definitions) = (self.scope.catalog, self.scope.definitions);
        match definition {
            Definition::Affix(id) => definitions.find_affix(&catalog.affix(id).id).map(|affix| &affix.effects[..]),
            Definition::Interaction(id) => {
                definitions.find_interaction(&catalog.interaction(id).id).map(|found| &found.effects[..])
            }
        }
    }

    /// Whether a host's library depends on its enemy type or its multipliers, and not only on its parameters.
    pub fn depends_on_host(&self, affixes: AffixSet) -> bool {
        let interactions = self.scope.catalog.interactions_among(affixes).iter().map(Definition::Interaction);
        let definitions = affixes.iter().map(Definition::Affix).chain(interactions);
        let mut effects =
            definitions.flat_map(|definition| self.get_effect_definitions(definition).unwrap_or_default());
        effects.any(|effect| effect.get_text("action") == Some("swap") || effect.0.contains_key("while_group"))
    }

    /// Compiles the effects of a body that has one of `sets`, and returns the index of its library.
    pub fn compile_library(&mut self, host: HostContext, sets: &[AffixSet]) -> usize {
        let catalog = self.scope.catalog;
        let possible_affixes = sets.iter().fold(AffixSet::EMPTY, |all, set| all.union(*set));
        let is_possible = |id: &InteractionId| {
            let required = catalog.interaction(*id).required_affixes();
            required.len() > 1
                && self.get_effect_definitions(Definition::Interaction(*id)).is_some()
                && sets.iter().any(|set| set.is_superset(required))
        };
        let interactions: InteractionSet =
            catalog.interactions_among(possible_affixes).iter().filter(is_possible).collect();
        let mut library = EffectLibrary {
            affixes: vec![AffixEffects::default(); catalog.affixes.len()],
            possible_affixes,
            max_affix_count: sets.iter().map(|set| set.len()).max().unwrap_or(0),
            has_hp_multipliers: false,
        };
        let chain_count = self.tables.swap_chains.len();
        for affix in possible_affixes.iter() {
            let context = DefinitionContext { definition: Definition::Affix(affix), affix, host: Some(host) };
            let own = self.compile_variants(context, AffixSet::EMPTY.with(affix), interactions, sets);
            library.has_hp_multipliers |= own.by_combination.iter().any(|(_, compiled)| compiled.hp_multiplier != 1.0);
            library.affixes[affix.index()].own = own;
        }
        for id in interactions.iter() {
            let info = catalog.interaction(id);
            let (affix, required_affixes) = (info.affixes[0], info.required_affixes());
            let context = DefinitionContext { definition: Definition::Interaction(id), affix, host: Some(host) };
            let variants = self.compile_variants(context, required_affixes, interactions, sets);
            let counts_bodies = self.scope.definitions.find_interaction(&info.id).is_some_and(counts_bodies);
            library.affixes[affix.index()].interactions.push(InteractionEffects {
                id,
                required_affixes,
                counts_bodies,
                variants,
            });
        }
        if self.tables.swap_chains.len() > chain_count
            && library.bound_sum(|effect| f64::from(effect.traits.swap_chain.is_some())) > 1.0
        {
            self.reject(host.listed_at.clone(), "a host could have two `swap` effects; it can have only one");
        }
        self.tables.libraries.push(library);
        self.tables.libraries.len() - 1
    }

    /// Compiles a definition that reads the parameters of `affixes`, for each combination of `interactions` that can
    /// scale those on a host with one of `sets`.
    fn compile_variants(
        &mut self,
        context: DefinitionContext,
        affixes: AffixSet,
        interactions: InteractionSet,
        sets: &[AffixSet],
    ) -> Variants {
        let (catalog, definitions) = (self.scope.catalog, self.scope.definitions);
        let scales_parameter = |id: &InteractionId| {
            let scales =
                definitions.interaction.get(&catalog.interaction(*id).id).map_or_default(|found| found.list_scales());
            scales.iter().any(|(path, _)| {
                catalog.find_affix(path[0].split('.').next().unwrap_or_default()).is_ok_and(|id| affixes.contains(id))
            })
        };
        let scaled_by: InteractionSet = interactions.iter().filter(scales_parameter).collect();
        let requirements: Vec<_> =
            scaled_by.iter().map(|id| (id, catalog.interaction(id).required_affixes())).collect();
        let get_combination = |set: &AffixSet| {
            requirements.iter().filter(|(_, required)| set.is_superset(*required)).map(|(id, _)| *id).collect()
        };
        let disabled: InteractionSet =
            self.document.rules.interactions_off.iter().filter_map(|id| catalog.find_interaction(id).ok()).collect();
        let hosts =
            sets.iter().filter(|set| set.is_superset(affixes)).take(if scaled_by.is_empty() { 1 } else { usize::MAX });
        let occurring: BTreeSet<InteractionSet> =
            hosts.map(get_combination).map(|found: InteractionSet| found.difference(disabled)).collect();

        // A study may switch an interaction off, or take an affix away.
        let (mut combinations, mut pending) =
            (BTreeSet::from([InteractionSet::EMPTY]), Vec::from_iter(occurring.iter().copied()));
        while let Some(combination) = pending.pop().filter(|_| combinations.len() <= limits::SCALE_COMBINATIONS) {
            if combinations.insert(combination) {
                pending.extend(combination.iter().map(|id| combination.without(id)));
            }
        }
        if combinations.len() > limits::SCALE_COMBINATIONS {
            let message = format!(
                "interactions can scale its parameters in more than {} combinations; merge some",
                limits::SCALE_COMBINATIONS
            );
            self.reject(self.locate_definition(context.definition), message);
            combinations.retain(|combination| combination.is_empty());
        }
        let compile = |combination| {
            (combination, self.compile_definition(context, combination, occurring.contains(&combination)))
        };
        Variants { scaled_by, by_combination: combinations.into_iter().map(compile).collect() }
    }

    /// Reports the errors in the document's own definitions that do not depend on a host.
    pub fn check_definitions_compile(&mut self) {
        let (catalog, definitions) = (self.scope.catalog, self.scope.definitions);
        let affixes =
            definitions.affix.keys().filter_map(|id| catalog.find_affix(id).ok()).map(|id| (Definition::Affix(id), id));
        let interactions = definitions.interaction.keys().filter_map(|id| {
            let id = catalog.find_interaction(id).ok()?;
            Some((Definition::Interaction(id), *catalog.interaction(id).affixes.first()?))
        });
        for (definition, affix) in affixes.chain(interactions) {
            self.compile_definition(DefinitionContext { definition, affix, host: None }, InteractionSet::EMPTY, true);
        }
    }

    pub fn locate_definition(&self, definition: Definition) -> KeyPath {
        match definition {
            Definition::Affix(id) => key!("define", "affix", self.scope.catalog.affix(id).id),
            Definition::Interaction(id) => key!("define", "interaction", self.scope.catalog.interaction(id).id),
        }
    }

    /// An effect with an error is left out, and the error is reported if `reports_errors`.
    fn compile_definition(
        &mut self,
        context: DefinitionContext,
        scaled_by: InteractionSet,
        reports_errors: bool,
    ) -> CompiledDefinition {
        let (catalog, definitions, table) =
            (self.scope.catalog, self.scope.definitions, self.locate_definition(context.definition));
        let scaling: Vec<_> =
            scaled_by.iter().filter_map(|id| definitions.find_interaction(&catalog.interaction(id).id)).collect();
        let enemy_id = context.host.map(|host| match host.carried {
            Some((affix, original_id, _)) if context.definition == Definition::Affix(affix) => original_id,
            _ => host.enemy_id,
        });
        let affix_id = &catalog.affix(context.affix).id;
        let resolver =
            ParameterResolver { document: self.document, scope: self.scope, enemy_id, affix_id, scaling: &scaling };
        let (mut compiled, mut errors) = (CompiledDefinition { effects: vec![], hp_multiplier: 1.0 }, vec![]);
        if let Definition::Affix(_) = context.definition {
            errors = resolver.find_missing_parameters();
            match definitions
                .find_affix(affix_id)
                .and_then(|affix| affix.hp_mult.as_ref())
                .map(|value| resolver.resolve(value, HP_MULT))
            {
                Some(Ok(value)) => compiled.hp_multiplier = value.and_then(|value| value.as_f64()).unwrap_or(1.0),
                Some(Err(error)) => errors.push(error),
                None => {}
            }
        }
        let effects = self.get_effect_definitions(context.definition).unwrap_or_default();
        for (index, effect) in effects.iter().enumerate() {
            let effect_key = || table.join("effects").join(index);
            if self.diagnostics.is_empty() || !self.diagnostics.is_suppressed(&effect_key()) {
                match self.compile_effect(context, &resolver, effect, index, effect_key) {
                    Ok(effect) => compiled.effects.extend(effect),
                    Err(error) => errors.push(error),
                }
            }
        }
        for ResolveError { key, message } in errors.into_iter().filter(|_| reports_errors) {
            match context.host {
                Some(host) if !self.diagnostics.is_suppressed(&table) && !self.has_invalid_override(host, &key) => {
                    self.diagnostics.add_caused_by(key, Some(host.listed_at.clone()), message);
                }
                None if key.starts_with(&table) => self.diagnostics.add(key, message),
                _ => {}
            }
        }
        compiled
    }

    /// Whether the host's own value for the parameter at `key` was rejected, and so looks as if it were missing.
    fn has_invalid_override(&self, host: HostContext, key: &KeyPath) -> bool {
        self.diagnostics.is_suppressed(&key.0.iter().fold(key!("enemy", host.enemy_id), |own, part| own.join(part)))
    }

    /// `None` for an effect that is not enabled.
    fn compile_effect(
        &mut self,
        context: DefinitionContext,
        resolver: &ParameterResolver,
        effect: &EffectDefinition,
        index: usize,
        get_effect_key: impl Fn() -> KeyPath,
    ) -> Result<Option<Effect>, ResolveError> {
        let values = resolver.resolve_effect(effect)?;
        if values.get("enabled") == Some(&Value::Bool(false)) {
            return Ok(None);
        }
        let (id, is_timed) = match context.definition {
            Definition::Affix(id) => (&self.scope.catalog.affix(id).id, false),
            Definition::Interaction(id) => {
                (&self.scope.catalog.interaction(id).id, self.scope.catalog.interaction(id).is_timed)
            }
        };
        let origin = Origin {
            label: Label { definition: context.definition, effect_index: index as u8 },
            affix: context.affix,
            stream: StreamKey::new("effect").derive_from_name(id).derive_from_index(index as u64),
            is_timed,
        };
        let mut linker = EffectLinker { builder: self, context };
        Effect::compile(&mut Arguments { values: &values, linker: &mut linker }, origin).map(Some).map_err(|error| {
            let path: Vec<_> = error.key.split('.').collect();
            let written = path[1..].iter().fold(effect.0.get(path[0]), |value, part| value?.get(part));
            let key = match written.and_then(parse_reference) {
                Some(reference) => resolver.locate_parameter(reference),
                None => path.iter().fold(get_effect_key(), |key, part| key.join(part)),
            };
            ResolveError { key, message: error.message }
        })
    }

    /// The body that has `spawn` and `affixes`.
    pub fn compile_body(&mut self, host: HostContext, spawn: SpawnTemplate, affixes: AffixSet) -> BodyTemplate {
        BodyTemplate { spawn, affixes, library: self.compile_library(host, &[affixes]) }
    }
}

struct EffectLinker<'l, 'a> {
    builder: &'l mut TemplateBuilder<'a>,
    context: DefinitionContext<'l>,
}

impl EffectLinker<'_, '_> {
    fn compile_swap_target(&mut self, host: HostContext, step: &SwapStep) -> Result<SwapTarget, ArgumentError> {
        let builder = &mut *self.builder;
        let (enemy_id, enemy) =
            builder.find_enemy(step.enemy).map_err(|message| ArgumentError::new("next_types", message))?;
        let affixes =
            builder.scope.find_affixes(step.affixes).map_err(|message| ArgumentError::new("next_affixes", message))?;
        if let Some(id) = step.abilities.into_iter().flatten().find(|id| !builder.document.ability.contains_key(*id)) {
            return Err(ArgumentError::new(
                "next_abilities",
                describe_unknown_id("ability", id, &builder.document.ability),
            ));
        }
        let spawn =
            builder.build_replacement_template(enemy_id, step.abilities.unwrap_or(&enemy.abilities), host.multipliers);
        Ok(SwapTarget {
            threshold: step.threshold,
            body: builder.compile_body(HostContext { enemy_id, ..host }, spawn, affixes),
        })
    }
}

impl Linker for EffectLinker<'_, '_> {
    fn units(&self) -> UnitConverter {
        self.builder.units
    }

    fn arena_radius(&self) -> f64 {
        self.builder.document.boss.as_ref().map_or(DEFAULT_ARENA_RADIUS, |boss| boss.arena_radius.0)
    }

    fn max_hull(&self) -> Hp {
        self.builder.player.hull
    }

    fn link_affix(&self, id: &str) -> Result<AffixId, String> {
        self.builder.scope.find_affix(id)
    }

    fn link_enemy_type(&mut self, id: &str) -> Result<EnemyTypeId, String> {
        let Some(_) = self.context.host else { return Ok(EnemyTypeId::default()) };
        self.builder.find_enemy(id).map(|_| self.builder.intern_enemy_type(id))
    }

    fn link_spawn_group(&mut self, enemy: &str, count: u32) -> Result<SpawnGroupId, String> {
        let Some(_) = self.context.host else { return Ok(SpawnGroupId::default()) };
        self.builder.intern_spawn_group(enemy, count)
    }

    fn link_gate_group(&mut self, name: &str) -> Result<GateGroupId, String> {
        let Some(HostContext { enemy_id, .. }) = self.context.host else { return Ok(GateGroupId::default()) };
        let others = self.builder.document.enemy.iter().filter(|(id, _)| *id != enemy_id);
        let groups: Vec<_> = others.filter_map(|(_, enemy)| enemy.gate_group.as_deref()).collect();
        if let Some(group) = groups.iter().find(|group| **group == name) {
            return Ok(self.builder.intern_gate_group(group));
        }
        let remedy = suggest::find_nearest(name, groups)
            .map_or("set it on the guards' type".to_owned(), |near| format!("did you mean `{near}`?"));
        Err(format!("no enemy type but `{enemy_id}` has the gate_group `{name}`; {remedy}"))
    }

    fn link_swap_chain(&mut self, steps: &[SwapStep]) -> Result<SwapChainId, ArgumentError> {
        let Some(host) = self.context.host else { return Ok(SwapChainId::default()) };
        match host.carried {
            Some((affix, _, chain)) if self.context.definition == Definition::Affix(affix) => return Ok(chain),
            Some(_) => {
                return Err(ArgumentError::new(
                    "action",
                    "a replacement body can swap only by the affix that swapped it in",
                ));
            }
            None => {}
        }
        let chain = SwapChainId(self.builder.tables.swap_chains.len() as u32);
        self.builder.tables.swap_chains.push(vec![]);
        let host = HostContext { carried: Some((self.context.affix, host.enemy_id, chain)), ..host };
        let targets = steps.iter().map(|step| self.compile_swap_target(host, step)).collect::<Result<_, _>>()?;
        self.builder.tables.swap_chains[chain.index()] = targets;
        Ok(chain)
    }

    /// Searches the definition itself, then its affixes, then the interactions that share an affix with it, and then all others.
    fn link_effect(&self, name: &str) -> Result<(Label, &Map<String, Value>), String> {
        let catalog = self.builder.scope.catalog;
        let affixes = match self.context.definition {
            Definition::Affix(id) => AffixSet::EMPTY.with(id),
            Definition::Interaction(id) => catalog.interaction(id).required_affixes(),
        };
        let is_related =
            |id: &InteractionId| !catalog.interaction(*id).required_affixes().intersection(affixes).is_empty();
        let definitions = [self.context.definition]
            .into_iter()
            .chain(affixes.iter().map(Definition::Affix))
            .chain(catalog.interaction_ids().filter(is_related).map(Definition::Interaction))
            .chain(catalog.affix_ids().map(Definition::Affix))
            .chain(catalog.interaction_ids().map(Definition::Interaction));
        let named_effects = definitions.flat_map(|definition| {
            let effects = self.builder.get_effect_definitions(definition).unwrap_or_default().iter().enumerate();
            effects.filter_map(move |(index, effect)| {
                Some((effect.get_text("name")?, Label { definition, effect_index: index as u8 }, &effect.0))
            })
        });
        let found = named_effects.clone().find(|(known, ..)| *known == name).map(|(_, label, keys)| (label, keys));
        found.ok_or_else(|| {
            suggest::describe_unknown("effect", name, named_effects.map(|(known, ..)| known).collect::<BTreeSet<_>>())
        })
    }
}
