//! Lints of a scenario's own definitions.

use super::script::find_unsatisfiable_reason;
use crate::base::random::Probability;
use crate::effect::trigger::Trigger;
use crate::effect::{Definition, Effect, Stat};
use crate::plan::{FightLimits, Plan};
use crate::scenario::schema::document::Document;
use crate::scenario::{DiagnosticCollector, key};

pub fn lint_definitions(document: &Document, plan: &Plan, warnings: &mut DiagnosticCollector) {
    let (catalog, fight) = (&plan.catalog, &plan.stages()[0].fight);
    // A study of one set leaves out the rest of the pool on purpose.
    let is_set_forced = document.is_affix_set_forced();
    let is_pooled = |id: &String| document.roll.pool.contains(id);
    for (id, affix) in &document.define.affix {
        let (Ok(affix_id), table) = (catalog.find_affix(id), key!("define", "affix", id)) else { continue };
        if plan.possible_affixes().contains(affix_id) {
            lint_effects(Definition::Affix(affix_id), affix.effects.len(), &table, plan, warnings);
        } else if !(is_set_forced && is_pooled(id)) {
            let remedy = match (&document.elite, &affix.halo) {
                (None, _) => "add it to the `affixes` of a body",
                (Some(_), Some(_)) if is_pooled(id) => "give it a weight above 0",
                (Some(_), Some(_)) => "add it to roll.pool",
                (Some(_), None) => "give it a `halo` and add it to roll.pool, or list it in elite.affixes",
            };
            warnings.add(table, format!("never applies: no body carries this affix; {remedy}"));
        }
    }
    for (id, interaction) in &document.define.interaction {
        let (Ok(interaction_id), table) = (catalog.find_interaction(id), key!("define", "interaction", id)) else {
            continue;
        };
        if fight.is_interaction_possible(interaction_id) {
            lint_effects(Definition::Interaction(interaction_id), interaction.effects.len(), &table, plan, warnings);
        } else if !(is_set_forced && interaction.affixes.iter().all(is_pooled)) {
            warnings
                .add(table, format!("never applies: no body can have {} together", interaction.affixes.join(" and ")));
        }
    }
}

/// Warns of each effect that can fire on no host.
fn lint_effects(
    definition: Definition,
    effect_count: usize,
    table: &crate::scenario::KeyPath,
    plan: &Plan,
    warnings: &mut DiagnosticCollector,
) {
    let fight = &plan.stages()[0].fight;
    let limits = FightLimits::new(fight);
    for index in 0..effect_count {
        let variants = fight.effects().filter(|effect| {
            effect.definition() == definition && usize::from(effect.origin.label.effect_index) == index
        });
        let reasons: Option<Vec<_>> = variants.map(|effect| find_inert_reason(effect, plan, &limits)).collect();
        if let Some(reason) = reasons.as_ref().and_then(|reasons| reasons.first()) {
            warnings.add(table.join("effects").join(index), format!("never fires: {reason}"));
        }
    }
}

fn find_inert_reason(effect: &Effect, plan: &Plan, limits: &FightLimits) -> Option<String> {
    let fight = &plan.stages()[0].fight;
    let condition = effect.condition.as_deref();
    let last_tick =
        condition.map_or(fight.time_limit, |condition| condition.ticks.end.saturating_sub(1).min(fight.time_limit));
    let multiplier = fight.player.power.max
        * limits.bound_combined_multiplier(Stat::PlayerDamage)
        * limits.bound_multiplier(Stat::DamageTaken);
    let max_hit = fight.weapons.iter().map(|weapon| weapon.max_damage.scaled(multiplier)).max().unwrap_or_default();
    let min_distance = fight.player.script.iter().map(|rule| rule.distance.min).min()?;
    let mut hosts = fight.list_first_bodies().into_iter().chain(fight.iter_replacement_bodies());
    let reason = match effect.trigger {
        _ if let Some(reason) = condition.and_then(|condition| find_unsatisfiable_reason(condition, plan)) => {
            return Some(reason);
        }
        _ if effect.chance == Probability::default() => "its `chance` is 0",
        _ if effect.charges == 0 => "it has no charges",
        _ if condition.and_then(|condition| condition.player_within).is_some_and(|radius| radius < min_distance) => {
            "the player never comes within `player_within`"
        }
        Trigger::Timer { delay, .. } if delay > last_tick => {
            let [delay, limit] = [delay, last_tick].map(|ticks| (plan.units.seconds(ticks) * 100.0).round() / 100.0);
            return Some(format!("its timer takes {delay} s, and it can fire only in the first {limit} s"));
        }
        Trigger::HpBelow(0.0) => "a living host's HP is never below 0",
        Trigger::HitTaken { min_damage }
            if min_damage > max_hit && !limits.has_effect(|other| other.traits.target == Some(effect.origin.label)) =>
        {
            "no hit reaches its `min_damage`"
        }
        Trigger::HitDealt
            if !hosts.any(|host| host.affixes.contains(effect.origin.affix) && !host.spawn.attacks.is_empty()) =>
        {
            "no host with this affix has an ability"
        }
        Trigger::AllyDeath if limits.living_enemies <= 1.0 => "the fight has no other enemy",
        _ => return None,
    };
    Some(reason.to_owned())
}
