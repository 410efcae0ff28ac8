//! Whether a change to one key can matter to a fight.

use crate::effect::{Definition, Effect};
use crate::plan::{Encounter, FightLimits, Plan};
use crate::scenario::KeyPath;
use crate::scenario::schema::affix_parameters::parse_reference;
use crate::scenario::schema::document::Document;
use serde_json::Value;

pub(super) fn is_enemy_used(id: &str, plan: &Plan) -> bool {
    plan.registry.enemy_types.iter().any(|known| known == id)
}

/// Why the parameters that the type `enemy_id` gives an affix are never read, if they are not.
pub(super) fn find_unread_override_reason(enemy_id: &str, affix_id: &str, plan: &Plan) -> Option<String> {
    let (fight, affix) = (&plan.stages()[0].fight, plan.catalog.find_affix(affix_id).ok()?);
    // A replacement keeps the parameters of the affix that swapped it in.
    let swaps = fight
        .effects()
        .any(|effect| effect.definition() == Definition::Affix(affix) && effect.traits.swap_chain.is_some());
    let bodies = fight.list_first_bodies().into_iter().chain(fight.iter_replacement_bodies().filter(|_| !swaps));
    let hosts: Vec<_> = bodies
        .filter(|body| body.affixes.contains(affix))
        .map(|body| plan.enemy_type_id(body.spawn.enemy_type))
        .collect();
    match hosts[..] {
        _ if hosts.contains(&enemy_id) => None,
        [] => Some(describe_missing_affix(affix_id)),
        [host, ..] => Some(format!("{affix_id} reads its parameters from its own host, such as enemy.{host}")),
    }
}

fn describe_missing_affix(id: &str) -> String {
    format!("no enemy in this scenario has the affix `{id}`")
}

/// Whether an effect that some body can have, or an interaction's `scale`, refers to one of `references`.
fn is_referenced(document: &Document, plan: &Plan, affix_id: Option<&str>, name: &str, qualified_name: &str) -> bool {
    fn contains_reference(value: &Value, reference: &str) -> bool {
        match value {
            Value::Object(table) => table.values().any(|value| contains_reference(value, reference)),
            value => parse_reference(value) == Some(reference),
        }
    }
    let (catalog, fight) = (&plan.catalog, &plan.stages()[0].fight);
    let in_affixes = plan.possible_affixes().iter().map(|id| catalog.affix(id).id.as_str()).any(|id| {
        let Some(affix) = document.define.find_affix(id) else { return false };
        let mut values = affix.effects.iter().flat_map(|effect| effect.0.values()).chain(&affix.hp_mult);
        values.any(|value| contains_reference(value, if affix_id == Some(id) { name } else { qualified_name }))
    });
    let enabled =
        catalog.interaction_ids().filter(|id| fight.is_interaction_possible(*id) && plan.is_interaction_enabled(*id));
    in_affixes
        || enabled.filter_map(|id| document.define.find_interaction(&catalog.interaction(id).id)).any(|interaction| {
            let mut values =
                interaction.effects.iter().flat_map(|effect| effect.0.values()).chain(interaction.scale.values());
            values.any(|value| contains_reference(value, qualified_name))
        })
}

/// Why a change to `key` cannot matter, if it cannot.
pub fn find_unused_reason(key: &KeyPath, document: &Document, plan: &Plan) -> Option<String> {
    let (catalog, stage) = (&plan.catalog, &plan.stages()[0]);
    let fight = &stage.fight;
    let unless = |is_used: bool, reason: &str| (!is_used).then(|| reason.to_owned());
    let has_effect = |test: &dyn Fn(&Effect) -> bool| fight.effects().any(test);
    let check_affix = |id: &str| {
        let is_possible = catalog.find_affix(id).is_ok_and(|id| plan.possible_affixes().contains(id));
        (!is_possible).then(|| describe_missing_affix(id))
    };
    let check_parameter = |id: &str, name: &str| {
        let is_read = || is_referenced(document, plan, Some(id), name, &format!("{id}.{name}"));
        check_affix(id).or_else(|| unless(is_read(), "no effect that this fight can have reads it"))
    };
    let check_switch = |name: &str| {
        unless(
            is_referenced(document, plan, None, name, &format!("rules.{name}")),
            "no enemy in this scenario has an interaction that reads it",
        )
    };
    let is_possible_interaction =
        |id: &str| catalog.find_interaction(id).is_ok_and(|id| fight.is_interaction_possible(id));
    let is_archetype = |id: &str| plan.cells().iter().any(|cell| plan.enemy_type_id(cell.archetype()) == id);
    let has_rarity = |id: &str| {
        unless(
            plan.cells().iter().any(|cell| cell.rarity.to_string() == id),
            &format!("no elite in this scenario is {id}"),
        )
    };
    let is_spawned = |id: &str| {
        let groups = fight
            .enemies
            .spawn_groups
            .iter()
            .filter(|group| !group.unit_positions.is_empty())
            .map(|group| &group.template);
        let mut templates = groups.chain(fight.list_first_bodies().into_iter().map(|body| &body.spawn));
        templates.any(|template| plan.enemy_type_id(template.enemy_type) == id)
    };
    let is_rolled = document.elite.as_ref().is_some_and(|elite| elite.affixes.is_none());
    match key.parts()[..] {
        ["variant", ..] => Some("a variant is applied before any other change; set the key itself".into()),
        ["weapon", id, ..] if !fight.weapons.iter().any(|weapon| weapon.id == id) => {
            Some(format!("player.weapons does not list `{id}`"))
        }
        ["weapon", _, "splash", ..] => {
            unless(FightLimits::new(fight).living_enemies > 1.0, "the fight never has a second enemy")
        }
        ["ability", id, ..] if !plan.registry.abilities.iter().any(|known| known == id) => {
            Some(format!("no enemy in this scenario has the ability `{id}`"))
        }
        ["ability", id, "interval"] => {
            unless(document.ability.get(id)?.strikes.0 > 1, "the ability has only one strike")
        }
        ["player", "reaction", ..] => {
            unless(!document.player.script.is_empty(), "there is no script, so the rule never changes")
        }
        ["player", "speed"] => unless(
            !document.player.script.is_empty() || document.player.reposition.is_some(),
            "the player never moves: there is no script and no `reposition`",
        ),
        ["player", "evasion"] => unless(!fight.enemies.attacks.is_empty(), "no enemy in this scenario has an ability"),
        ["boss", "arena_radius"] => {
            unless(has_effect(&|effect| effect.traits.uses_ring), "no enemy in this scenario spawns anchors")
        }
        ["rules", "prop_cap"] => unless(
            plan.possible_affixes().iter().any(|id| fight.drops[id.index()].is_some()),
            "no enemy in this scenario drops a prop",
        ),
        ["enemy", id, ..] if !is_enemy_used(id, plan) => {
            Some(format!("the enemy type `{id}` never spawns in this scenario"))
        }
        ["enemy", id, "hp"] => unless(is_spawned(id), "a replacement body keeps the old one's HP"),
        ["enemy", id, "followers" | "rarity", ..] if !is_archetype(id) => Some(format!("`{id}` is never the elite")),
        ["enemy", _, "rarity", rarity, ..] => has_rarity(rarity),
        ["enemy", id, "affix", affix, name, ..] => {
            find_unread_override_reason(id, affix, plan).or_else(|| check_parameter(affix, name))
        }
        ["affix", id, name, ..] | ["define", "affix", id, "params", name, ..] => check_parameter(id, name),
        ["affix", id] | ["define", "affix", id, ..] => check_affix(id),
        ["define", "interaction", id, ..] => {
            unless(is_possible_interaction(id), &format!("no enemy in this scenario has the interaction `{id}`"))
        }
        ["rarity", id, ..] if let Some(reason) = has_rarity(id) => Some(reason),
        ["roll", "bias" | "archetype_weights", id, ..] if !is_archetype(id) => {
            Some(format!("`{id}` is never the elite"))
        }
        ["roll", "weights", id] if !document.roll.pool.iter().any(|known| known == id) => {
            Some(format!("roll.pool does not list `{id}`"))
        }
        ["roll", ..] | ["rarity", _, "affix_count", ..] => unless(is_rolled, "no affixes are rolled in this scenario"),
        ["world", ..] => unless(
            matches!(fight.encounter, Encounter::Elite(_)) || !fight.enemies.spawn_groups.is_empty(),
            "[world] scales no enemy in this scenario",
        ),
        ["rules", "interactions_off"] => {
            let ids = &document.rules.interactions_off;
            unless(
                ids.is_empty() || ids.iter().any(|id| is_possible_interaction(id)),
                &format!("no enemy in this scenario has {}", ids.join(" or ")),
            )
        }
        ["rules", "regen_doublings_stack"] => check_switch("doublings_stack"),
        ["rules", "hardened_prelock_lasts"] => check_switch("prelock_lasts"),
        ["rules", "gravity_widens_death_burst"] => check_switch("widens_death_burst"),
        _ => None,
    }
}
