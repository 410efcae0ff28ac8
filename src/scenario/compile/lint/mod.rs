//! Finds settings that cannot matter, from the plan alone. Each function takes the plan of one document.

mod effects;
mod script;
mod unused_keys;

pub use unused_keys::find_unused_reason;

use crate::effect::Definition;
use crate::plan::{Encounter, Plan};
use crate::scenario::schema::document::Document;
use crate::scenario::{DiagnosticCollector, key};

pub fn lint_unused_settings(document: &Document, plan: &Plan, warnings: &mut DiagnosticCollector) {
    let fight = &plan.stages()[0].fight;
    script::lint_script(document, plan, warnings);
    effects::lint_definitions(document, plan, warnings);
    for (name, wave) in &document.wave {
        if let Some(phase) = wave.phase.filter(|phase| phase.0 as usize > plan.phase_count) {
            warnings.add(
                key!("wave", name, "phase"),
                format!("never spawns: {}", script::describe_missing_phase(phase.0 as usize, plan)),
            );
        } else if plan.units.ticks(wave.delay.0) > fight.time_limit {
            warnings.add(key!("wave", name, "delay"), "never spawns: it is due after the time limit");
        }
    }
    if plan.units.ticks(document.player.engage.uniform().min) > fight.time_limit {
        warnings.add(key!("player", "engage"), "is after the time limit, so the fight never starts");
    }
    for (index, _) in document.roll.exclude.iter().enumerate().filter(|(_, ids)| ids.len() < 2) {
        warnings.add(key!("roll", "exclude", index), "has no effect: an exclusion needs two or more affixes");
    }
    // Looking at one rolled set is expected to leave out the rarities that cannot roll it.
    let is_one_rolled_set = document.elite.as_ref().is_some_and(|elite| elite.rolled.is_some());
    for target in document.targets.list().into_iter().filter(|_| !is_one_rolled_set) {
        if !target.scope.has_fights(plan) {
            warnings.add(target.key, "is not tested: no elite has this rarity or archetype");
        }
    }
    lint_enemy_types(document, plan, warnings);
    lint_swap_chains(document, plan, warnings);
}

fn lint_enemy_types(document: &Document, plan: &Plan, warnings: &mut DiagnosticCollector) {
    let bodies: Vec<_> =
        document.boss.iter().flat_map(|boss| &boss.bodies).map(|body| body.to_placed_body().enemy).collect();
    for (id, enemy) in document.enemy.iter().filter(|(id, _)| unused_keys::is_enemy_used(id, plan)) {
        if !enemy.affixes.is_empty() && !bodies.contains(id) {
            warnings.add(
                key!("enemy", id, "affixes"),
                "has no effect: affixes count only for a type that boss.bodies lists",
            );
        }
        for affix in enemy.affix.0.keys() {
            if let Some(reason) = unused_keys::find_unread_override_reason(id, affix, plan) {
                warnings.add(key!("enemy", id, "affix", affix), format!("has no effect: {reason}"));
            }
        }
    }
}

/// A replacement that lacks the affix that swaps is the last, whatever thresholds are left.
fn lint_swap_chains(document: &Document, plan: &Plan, warnings: &mut DiagnosticCollector) {
    let fight = &plan.stages()[0].fight;
    let mut hosts = fight.list_first_bodies();
    if let Encounter::Elite(_) = fight.encounter {
        hosts.dedup_by_key(|body| body.spawn.enemy_type);
    }
    for body in hosts {
        for effect in fight.get_library(body).effects() {
            let (Some(chain), Definition::Affix(affix)) = (effect.traits.swap_chain, effect.definition()) else {
                continue;
            };
            let targets = &fight.enemies.swap_chains[chain.index()];
            let Some(step) = targets.array_windows().position(|[target, _]| !target.body.affixes.contains(affix))
            else {
                continue;
            };
            let (enemy_id, affix_id) = (plan.enemy_type_id(body.spawn.enemy_type), &plan.catalog.affix(affix).id);
            let is_overridden = document.enemy[enemy_id].affix.0.contains_key(affix_id);
            let table = if is_overridden { key!("enemy", enemy_id, "affix") } else { key!("affix") };
            let (phase, list) = (step + 3, step + 1);
            let message = format!(
                "phase {phase} is skipped unless one tick crosses two thresholds; add \"{affix_id}\" to list {list} so that the replacement swaps again"
            );
            warnings.add(table.join(affix_id).join("next_affixes"), message);
        }
    }
}
