//! Rules between keys that hold whether or not the fight uses those keys.

use super::color::{INVALID_COLOR, parse_color};
use super::names::{AffixScope, describe_unknown_id};
use crate::base::suggest;
use crate::metric::Unit;
use crate::plan::Plan;
use crate::scenario::schema::document::Document;
use crate::scenario::schema::enemies::Mix;
use crate::scenario::schema::gate::Scope;
use crate::scenario::schema::validation::get_base_tree;
use crate::scenario::{DiagnosticCollector, key};

const LEVEL_SUBSET_ERROR: &str =
    "a level is tested over whole attempts; move this to the stage's own scenario, and check that file too";

pub fn check_document(document: &Document, scope: AffixScope, diagnostics: &mut DiagnosticCollector) {
    document.check_format(diagnostics);
    let mut reject = |key, message: String| diagnostics.add_unless_suppressed(key, message);
    match (&document.boss, &document.elite) {
        (Some(_), Some(_)) => reject(key!("elite"), "a scenario has either [boss] or [elite]; remove one".into()),
        (None, None) => reject(key!("boss"), "missing encounter: define either [boss] or [elite]".into()),
        _ => {}
    }
    if let Some(low) = document.player.low_hull.as_ref().filter(|low| low.from <= low.to) {
        reject(key!("player", "low_hull"), format!("`from` ({}) must be above `to` ({})", low.from.0, low.to.0));
    }
    for (id, enemy) in &document.enemy {
        for (index, ability) in enemy.abilities.iter().enumerate().filter(|(_, id)| !document.ability.contains_key(*id))
        {
            reject(key!("enemy", id, "abilities", index), describe_unknown_id("ability", ability, &document.ability));
        }
        if let Err(message) = scope.find_affixes(&enemy.affixes) {
            reject(key!("enemy", id, "affixes"), message);
        }
        if enemy.bar_color.as_ref().is_some_and(|color| parse_color(color).is_none()) {
            reject(key!("enemy", id, "bar_color"), INVALID_COLOR.into());
        }
    }
    if let Some(Mix::Weights(weights)) = document.elite.as_ref().map(|elite| &elite.archetype) {
        // An archetype of weight 0 is never drawn and needs no type, but an id similar to a known one is a typo.
        let is_typo = |id: &&String| {
            !document.enemy.contains_key(*id)
                && suggest::find_nearest(id, document.enemy.keys().map(String::as_str)).is_some()
        };
        for id in weights.keys().filter(is_typo) {
            reject(key!("elite", "archetype", id), describe_unknown_id("enemy", id, &document.enemy));
        }
    }
    let base = get_base_tree();
    let biased = base.find(&key!("roll", "bias")).into_iter().flat_map(|table| table.entries()).map(|(id, _)| id);
    let archetypes: Vec<_> = biased.chain(document.enemy.keys()).map(String::as_str).collect();
    let named = document
        .roll
        .bias
        .keys()
        .map(|id| ("bias", id))
        .chain(document.roll.archetype_weights.keys().map(|id| ("archetype_weights", id)));
    for (table, id) in named.filter(|(_, id)| !archetypes.contains(&id.as_str())) {
        reject(key!("roll", table, id), suggest::describe_unknown("archetype", id, archetypes.iter().copied()));
    }
}

/// Targets and tolerances must name metrics and groups that this scenario has.
pub fn check_gate(document: &Document, plan: &Plan, diagnostics: &mut DiagnosticCollector) {
    let mut reject = |key, message: String| diagnostics.add_unless_suppressed(key, message);
    for target in document.targets.list() {
        let bounds = [target.range.min, target.range.max];
        match plan.schema.metric(&target.metric) {
            Err(message) => reject(target.key.clone(), message),
            Ok(_) if bounds == [None, None] => reject(target.key.clone(), "give a `min`, a `max` or both".into()),
            Ok(metric)
                if metric.unit() == Unit::Share
                    && bounds.iter().flatten().any(|bound| !(0.0..=1.0).contains(bound)) =>
            {
                reject(
                    target.key.clone(),
                    "this metric is a fraction; give bounds from 0 to 1, as in 0.9 for 90%".into(),
                );
            }
            Ok(_) => {}
        }
        match &target.scope {
            scope if plan.is_level() && *scope != Scope::Run => reject(target.key, LEVEL_SUBSET_ERROR.into()),
            Scope::Archetype(id) if !document.enemy.contains_key(id) => {
                reject(target.key, describe_unknown_id("enemy", id, &document.enemy))
            }
            Scope::Rarity(_) | Scope::Archetype(_) if document.elite.is_none() => {
                reject(target.key, "a boss has no rarity or archetype; move this to [targets]".into());
            }
            _ => {}
        }
    }
    if plan.is_level() && !document.tolerances.each_set.is_empty() {
        reject(key!("tolerances", "each_set"), LEVEL_SUBSET_ERROR.into());
    }
    for (table, tolerances) in [
        (key!("tolerances"), &document.tolerances.run),
        (key!("tolerances", "each_set"), &document.tolerances.each_set),
    ] {
        for name in tolerances.keys() {
            if let Err(message) = plan.schema.metric(name) {
                reject(table.join(name), message);
            }
        }
    }
}
