//! Compiles the player, the script and the weapons.

use super::names::{AffixScope, describe_unknown_id};
use crate::base::random::{DurationDistribution, Probability, StreamKey, Uniform};
use crate::base::units::{DistanceRange, Hp, NEVER, Px, UnitConverter};
use crate::effect::Condition;
use crate::plan::{LowHullReduction, PlayerPlan, Registry, Rule, Splash, Weapon};
use crate::scenario::schema::document::Document;
use crate::scenario::schema::player;
use crate::scenario::{DiagnosticCollector, key};

/// The stream of `ids[index]`. It comes from the id's text; only a repeat of the id is numbered.
pub fn derive_stream(purpose: &str, ids: &[String], index: usize) -> StreamKey {
    let repeat_count = ids[..index].iter().filter(|id| **id == ids[index]).count();
    StreamKey::new(purpose).derive_from_name(&ids[index]).derive_from_index(repeat_count as u64)
}

pub fn compile_player(
    player: &player::Player,
    scope: AffixScope,
    units: UnitConverter,
    diagnostics: &mut DiagnosticCollector,
) -> PlayerPlan {
    let hull = units.hp(player.hull.0);
    let default_rule = player::Rule { when: player::When::default(), distance: None, targets: None, fire: true };
    let compile_rule = |(index, rule): (usize, &player::Rule)| {
        let (when, distance) = (&rule.when, rule.distance.unwrap_or(player.distance).uniform());
        let host_has = when.host_has.iter().flat_map(player::OneOrMore::as_slice).map(|id| scope.find_affix(id));
        let host_has = host_has.collect::<Result<_, _>>().map_err(|message| {
            diagnostics.add_unless_suppressed(key!("player", "script", index, "when", "host_has"), message);
        });
        Rule {
            when: Condition {
                host_has: host_has.unwrap_or_default(),
                host_hp_below: when.host_hp_below.map(f64::from),
                hull_below: when.hull_below.map(|fraction| hull.scaled(fraction.0)),
                host_immune: when.host_immune,
                phase: when.phase.map(|phase| phase.0 as usize),
                ticks: when.after.map_or(0, |time| units.ticks(time.0))
                    ..when.before.map_or(NEVER, |time| units.ticks(time.0)),
                player_within: None,
            },
            distance: DistanceRange { min: Px::new(distance.min), max: Px::new(distance.max) },
            targets: rule.targets.as_ref().unwrap_or(&player.targets).clone(),
            fire: rule.fire,
        }
    };
    let compile_low_hull =
        |low: &player::LowHull| LowHullReduction::new(hull.scaled(low.from.0), hull.scaled(low.to.0), low.reduction.0);
    PlayerPlan {
        hull,
        initial_hull: if player.start_hull.0 < 1.0 {
            hull.scaled(player.start_hull.0).max(Hp::MIN_POSITIVE)
        } else {
            hull
        },
        hull_regen: units.hp_per_tick(player.hull_regen.0),
        past_armor: 1.0 - player.armor.0,
        low_hull: player.low_hull.as_ref().map_or_default(compile_low_hull),
        shield: units.hp(player.shield.0),
        shield_regen: units.hp_per_tick(player.shield_regen.0),
        shield_delay: units.ticks(player.shield_delay.0),
        shield_refill: units.ticks(player.shield_refill.0),
        break_grace: units.ticks(player.break_grace.0),
        power: player.power.uniform(),
        engage: DurationDistribution::new(player.engage.uniform(), units),
        reposition: player.reposition.map(|wait| DurationDistribution::new(wait.uniform(), units)),
        reaction: DurationDistribution::new(player.reaction.uniform(), units),
        step_length: player.speed.map(|speed| units.step_length(speed.0)),
        script: player.script.iter().chain([&default_rule]).enumerate().map(compile_rule).collect(),
        script_reads_hull: player.script.iter().any(|rule| rule.when.hull_below.is_some()),
    }
}

pub fn compile_weapons(
    document: &Document,
    units: UnitConverter,
    registry: &mut Registry,
    diagnostics: &mut DiagnosticCollector,
) -> Vec<Weapon> {
    let (ids, mut weapons) = (&document.player.weapons, vec![]);
    for (index, id) in ids.iter().enumerate() {
        let Some(weapon) = document.weapon.get(id) else {
            diagnostics.add_unless_suppressed(
                key!("player", "weapons", index),
                describe_unknown_id("weapon", id, &document.weapon),
            );
            continue;
        };
        let (damage, stream) = (weapon.damage.uniform(), derive_stream("weapon", ids, index));
        let jitter = Uniform { min: 1.0 - weapon.jitter.0, max: 1.0 + weapon.jitter.0 };
        let (cooldown, period) = Weapon::compute_cooldown(jitter, weapon.rate.0, units);
        let compiled = Weapon {
            id: id.clone(),
            row_index: registry
                .weapons
                .iter()
                .position(|known| known.stream == stream)
                .unwrap_or(registry.weapons.len()),
            stream,
            min_damage: units.hp(damage.min),
            max_damage: units.hp(damage.max),
            rate: weapon.rate.0,
            jitter,
            cooldown,
            period,
            max_shots_per_tick: 1.0 / f64::from(period),
            projectiles: weapon.projectiles.0,
            accuracy: Probability::new((weapon.accuracy.0 * document.player.aim.0).min(1.0)),
            range: weapon.range.map_or(Px::UNLIMITED, |range| Px::new(range.0)),
            splash: weapon.splash.as_ref().map(|splash| Splash {
                radius: splash.radius.0,
                share: splash.share.0,
                falloff: splash.falloff.0,
            }),
        };
        if compiled.row_index == registry.weapons.len() {
            registry.weapons.push(compiled.clone());
        }
        weapons.push(compiled);
    }
    weapons
}
