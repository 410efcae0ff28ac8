//! Compiles each stage, and joins the stages into one plan.

use super::catalog::{list_drops, merge_catalogs};
use super::checks::{check_document, check_gate};
use super::definition_checks::DefinitionChecker;
use super::limit_checks::{check_fight_limits, check_level_limits};
use super::names::AffixScope;
use super::player::{compile_player, compile_weapons};
use super::roll::compile_roll_rules;
use super::templates::TemplateBuilder;
use crate::base::limits;
use crate::base::units::{Tick, UnitConverter};
use crate::catalog::{AffixId, AffixSet, Catalog, InteractionSet};
use crate::effect::Definition;
use crate::metric::{ColumnLayout, ResultSchema, Source};
use crate::plan::{Boss, Encounter, EnemyTables, FightPlan, LevelFight, Plan, Registry, Rules, Stage};
use crate::roll::RollRules;
use crate::scenario::schema::builtin::{BUILTIN, iter_builtin_sources};
use crate::scenario::schema::document::Document;
use crate::scenario::{DiagnosticCollector, KeyPath, key};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

/// One stage of a level.
pub struct StageInput<'a> {
    pub document: &'a Document,
    pub diagnostics: &'a mut DiagnosticCollector,
    pub repeat: u32,
    /// In seconds.
    pub rest: f64,
    /// A fraction of the hull.
    pub heal: f64,
}

/// The plan of a boss or an elite.
pub fn compile(document: &Document, diagnostics: &mut DiagnosticCollector) -> Plan {
    let (plan, _) = build_plan(&mut [StageInput { document, diagnostics, repeat: 1, rest: 0.0, heal: 0.0 }], false);
    check_gate(document, &plan, diagnostics);
    plan
}

/// The plan of a level, which has at least one stage. The first stage's document holds the seed and the targets.
pub fn compile_level(inputs: &mut [StageInput], diagnostics: &mut DiagnosticCollector) -> Plan {
    let (plan, work) = build_plan(inputs, true);
    for (index, input) in inputs.iter().enumerate() {
        let (document, key) = (input.document, key!("level", "stages", index));
        if document.run.tick_rate.0 != plan.units.tick_rate() {
            let (rate, first_rate) = (document.run.tick_rate.0, plan.units.tick_rate());
            let message =
                format!("has {rate} ticks a second, and the first stage {first_rate}; set run.tick_rate in the level");
            diagnostics.add_unless_suppressed(key.clone(), message);
        }
        if let Some(id) = find_conflicting_definition(document, &plan.catalog) {
            let message = format!(
                "defines `{id}` with another `priority`, `affixes` or `counts` than an earlier stage; rename one"
            );
            diagnostics.add_unless_suppressed(key, message);
        }
    }
    check_level_limits(plan.stages(), &work, plan.units, diagnostics);
    check_gate(inputs[0].document, &plan, diagnostics);
    plan
}

/// A definition that differs from the level's catalog in something that all stages must share.
fn find_conflicting_definition<'a>(document: &'a Document, catalog: &Catalog) -> Option<&'a String> {
    let affixes = document.define.affix.iter().filter(|(id, affix)| {
        catalog.find_affix(id).is_ok_and(|id| f64::from(catalog.affix(id).priority) != affix.priority.0)
    });
    let interactions = document.define.interaction.iter().filter(|(id, interaction)| {
        catalog.find_interaction(id).map(|id| catalog.interaction(id)).is_ok_and(|info| {
            info.is_timed != interaction.is_timed()
                || !info.affixes.iter().map(|id| &catalog.affix(*id).id).eq(&interaction.affixes)
        })
    });
    affixes.map(|(id, _)| id).chain(interactions.map(|(id, _)| id)).next()
}

/// The catalog of one document, whose definitions are checked.
#[cfg(feature = "cli")]
pub fn compile_catalog(document: &Document, diagnostics: &mut DiagnosticCollector) -> Arc<Catalog> {
    let catalog = merge_catalogs(&[&document.define]);
    DefinitionChecker { document, scope: AffixScope { catalog: &catalog, definitions: &document.define }, diagnostics }
        .check();
    catalog
}

/// The minimum and the maximum of an affix's numeric parameter, and whether it is an integer. `None` for other keys.
pub fn describe_affix_parameter(document: &Document, key: &KeyPath) -> Option<(f64, f64, bool)> {
    let (["affix", id, name] | ["enemy", _, "affix", id, name]) = key.parts()[..] else { return None };
    let range = document.define.list_parameters(id).iter().find(|parameter| parameter.name == name)?.get_range()?;
    Some((range.min, range.max, range.is_integer))
}

/// The columns and metrics that every scenario has.
#[cfg(feature = "cli")]
pub fn build_default_schema() -> ResultSchema {
    let catalog = merge_catalogs(&[]);
    ResultSchema::new(build_column_layout(&[], &catalog, &mut Registry::default(), false), &catalog)
}

/// Returns the plan, and for each stage the bound on the work of one fight.
fn build_plan(inputs: &mut [StageInput], is_level: bool) -> (Plan, Vec<f64>) {
    let first_document = inputs[0].document;
    let catalog = merge_catalogs(&inputs.iter().map(|input| &input.document.define).collect::<Vec<_>>());
    let units = UnitConverter::new(first_document.run.tick_rate.0);
    let (mut registry, mut stages, mut work, mut all_rules) = (Registry::default(), vec![], vec![], vec![]);
    for input in inputs.iter_mut() {
        let rules = compile_roll_rules(&catalog, &input.document.roll, &input.document.rarity, input.diagnostics);
        let stage = compile_stage(input, &catalog, &rules, units, &mut registry);
        work.push(check_fight_limits(&stage, &catalog, &registry, units, input.diagnostics));
        stages.push(stage);
        all_rules.push(rules);
    }
    let rolling_stage = stages.iter().position(|stage| stage.elite_selection.is_some()).unwrap_or(0);
    let sets = if is_level { merge_sets(&mut stages) } else { list_sets(&stages[0]) };
    for (stage, number) in stages.iter().zip(1..).filter(|_| is_level) {
        let describe =
            |repeat| LevelFight { stage: number, repeat, name: stage.name.clone(), max_hull: stage.fight.player.hull };
        registry.level_fights.extend((1..=stage.repeat).map(describe));
    }
    let layout = build_column_layout(&stages, &catalog, &mut registry, is_level);
    let plan = Plan {
        units,
        seed: first_document.run.seed.0,
        roll: all_rules.swap_remove(rolling_stage),
        sets,
        phase_count: layout.phase_count,
        schema: Arc::new(ResultSchema::new(layout, &catalog)),
        catalog,
        stages,
        registry: Arc::new(registry),
    };
    (plan, work)
}

fn compile_stage(
    input: &mut StageInput,
    catalog: &Catalog,
    roll: &RollRules,
    units: UnitConverter,
    registry: &mut Registry,
) -> Stage {
    let (document, diagnostics) = (input.document, &mut *input.diagnostics);
    let scope = AffixScope { catalog, definitions: &document.define };
    check_document(document, scope, diagnostics);
    DefinitionChecker { document, scope, diagnostics }.check();
    let time_limit = compile_time_limit(document, units, diagnostics);
    let disabled_interactions = compile_disabled_interactions(document, catalog, diagnostics);
    let player = compile_player(&document.player, scope, units, diagnostics);
    let weapons = compile_weapons(document, units, registry, diagnostics);

    let (tables, gate_groups, spawn_groups) = (EnemyTables::default(), vec![], vec![]);
    let mut builder = TemplateBuilder {
        document,
        scope,
        units,
        player: &player,
        diagnostics,
        registry,
        tables,
        gate_groups,
        spawn_groups,
    };
    builder.check_definitions_compile();
    let compiled = match (&document.boss, &document.elite) {
        (Some(boss), _) => builder.compile_boss(boss).map(|encounter| (encounter, None)),
        (_, Some(elite)) => {
            builder.compile_elite(elite, roll).map(|(encounter, selection)| (encounter, Some(selection)))
        }
        _ => None,
    };
    let (encounter, elite_selection) = compiled.unwrap_or((Encounter::Boss(Boss::default()), None));
    let phase_count = 1 + builder.tables.swap_chains.iter().map(Vec::len).max().unwrap_or(0);
    let (waves, enemies) = (builder.compile_waves(phase_count), builder.tables);

    let rules = Rules {
        spawn_immunity: units.ticks(document.rules.spawn_immunity.0),
        enemy_cap: document.rules.enemy_cap.0,
        prop_cap: document.rules.prop_cap.0,
    };
    let (heal, drops) = (player.hull.scaled(input.heal), list_drops(catalog, &document.define));
    Stage {
        name: document.name.clone().unwrap_or_default(),
        fight: Arc::new(FightPlan {
            time_limit,
            player,
            weapons,
            encounter,
            enemies,
            waves,
            rules,
            drops,
            phase_count,
        }),
        elite_selection,
        disabled_interactions,
        plan_set_indices: None,
        repeat: input.repeat,
        rest: units.ticks(input.rest),
        heal,
    }
}

fn compile_time_limit(document: &Document, units: UnitConverter, diagnostics: &mut DiagnosticCollector) -> Tick {
    let time_limit = units.ticks(document.run.time_limit.0);
    if document.run.time_limit.0 * units.tick_rate() < 1.0 - 1e-6 || time_limit > limits::TICKS {
        let max_seconds = units.seconds(limits::TICKS).floor();
        let message = format!("must be from one tick to {max_seconds} s, which is {} ticks", limits::TICKS);
        diagnostics.add_unless_suppressed(key!("run", "time_limit"), message);
    }
    time_limit
}

fn compile_disabled_interactions(
    document: &Document,
    catalog: &Catalog,
    diagnostics: &mut DiagnosticCollector,
) -> InteractionSet {
    let find = |(index, id): (usize, &String)| {
        catalog
            .find_interaction(id)
            .map_err(|message| diagnostics.add_unless_suppressed(key!("rules", "interactions_off", index), message))
            .ok()
    };
    document.rules.interactions_off.iter().enumerate().filter_map(find).collect()
}

/// The affix sets that the stage's first body can spawn with.
fn list_sets(stage: &Stage) -> Arc<[AffixSet]> {
    match (&stage.fight.encounter, &stage.elite_selection) {
        (_, Some(selection)) => selection.roll_table.sets().clone(),
        (Encounter::Boss(boss), None) => boss.bodies.iter().take(1).map(|body| body.template.affixes).collect(),
        (Encounter::Elite(_), None) => Arc::default(),
    }
}

/// The sets of all stages without duplicates. Each stage gets the indices of its own.
fn merge_sets(stages: &mut [Stage]) -> Arc<[AffixSet]> {
    let (mut sets, mut indices) = (vec![], HashMap::new());
    for stage in stages {
        let get_index = |set: &AffixSet| {
            *indices.entry(*set).or_insert_with(|| {
                sets.push(*set);
                sets.len() as u32 - 1
            })
        };
        stage.plan_set_indices = Some(list_sets(stage).iter().map(get_index).collect());
    }
    sets.into()
}

/// The built-in definitions always have their columns, and the others where a fight can use them.
fn build_column_layout(stages: &[Stage], catalog: &Catalog, registry: &mut Registry, is_level: bool) -> ColumnLayout {
    static BUILTIN_DAMAGING_AFFIXES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let deals_damage = |id: &&str| {
            BUILTIN.affix[*id].effects.iter().any(|effect| matches!(effect.get_text("action"), Some("damage" | "aura")))
        };
        iter_builtin_sources("affix").map(|(id, _)| id).filter(deals_damage).collect()
    });
    let (mut damaging, mut triggered, mut interactions) = (AffixSet::EMPTY, AffixSet::EMPTY, InteractionSet::EMPTY);
    for library in stages.iter().flat_map(|stage| &stage.fight.enemies.libraries) {
        interactions = interactions
            .union(library.affixes.iter().flat_map(|affix| &affix.interactions).map(|found| found.id).collect());
        for effect in library.effects() {
            if effect.traits.player_damage.is_some() {
                damaging = damaging.with(effect.source);
            }
            match effect.definition() {
                Definition::Affix(id) if !catalog.affix(id).is_builtin && !effect.trigger.is_continuous() => {
                    triggered = triggered.with(id)
                }
                _ => {}
            }
        }
    }
    let builtin: Vec<AffixId> = BUILTIN_DAMAGING_AFFIXES.iter().filter_map(|id| catalog.find_affix(id).ok()).collect();
    let others = catalog.sort_by_name(damaging.difference(builtin.iter().copied().collect()));
    registry.damaging_affixes = [builtin, others].concat();
    let damaging_affixes: Vec<_> =
        registry.damaging_affixes.iter().copied().zip((registry.abilities.len()..).map(Source)).collect();
    registry.affix_sources = vec![Source::default(); catalog.affixes.len()];
    damaging_affixes.iter().for_each(|(affix, source)| registry.affix_sources[affix.index()] = *source);

    let has_column =
        |id: &crate::catalog::InteractionId| catalog.interaction(*id).is_builtin || interactions.contains(*id);
    ColumnLayout {
        phase_count: stages.iter().map(|stage| stage.fight.phase_count).max().unwrap_or(1),
        damaging_affixes,
        interactions: catalog
            .interaction_ids()
            .filter(has_column)
            .map(|id| (id, catalog.interaction(id).is_timed))
            .collect(),
        triggered_affixes: catalog.sort_by_name(triggered),
        is_level,
    }
}
