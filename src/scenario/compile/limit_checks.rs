//! Checks the limits on damage and on work, which span a whole fight or level.

use super::templates::check_amount;
use crate::base::limits;
use crate::base::units::{Hp, UnitConverter};
use crate::catalog::Catalog;
use crate::effect::{Definition, Stat};
use crate::plan::{Encounter, FightLimits, Registry, Stage};
use crate::scenario::{DiagnosticCollector, key};

/// Checks one fight of `stage`, and returns the bound on its work.
pub fn check_fight_limits(
    stage: &Stage,
    catalog: &Catalog,
    registry: &Registry,
    units: UnitConverter,
    diagnostics: &mut DiagnosticCollector,
) -> f64 {
    let (fight, fight_limits) = (&stage.fight, FightLimits::new(&stage.fight));
    let on_enemies = fight.player.power.max
        * fight_limits.bound_combined_multiplier(Stat::PlayerDamage)
        * fight_limits.bound_multiplier(Stat::DamageTaken);
    // 0 times an infinite multiplier is still 0.
    let multiply =
        |amount: Hp, multiplier: f64| if amount == Hp::ZERO { 0.0 } else { units.to_hp(amount) * multiplier };
    for weapon in &fight.weapons {
        check_amount(diagnostics, || key!("weapon", weapon.id, "damage"), multiply(weapon.max_damage, on_enemies), 0.0);
    }
    let on_player = fight_limits.bound_combined_multiplier(Stat::PlayerDamageTaken);
    let by_abilities = on_player * fight_limits.bound_multiplier(Stat::DamageDealt);
    for attack in &fight.enemies.attacks {
        check_amount(
            diagnostics,
            || key!("ability", registry.abilities[attack.source.0], "damage"),
            multiply(attack.damage.amount, by_abilities),
            0.0,
        );
    }
    for (effect, amount) in fight.effects().filter_map(|effect| Some((effect, effect.traits.player_damage?))) {
        let get_key = || match effect.definition() {
            Definition::Affix(id) if catalog.affix(id).is_builtin => key!("affix", catalog.affix(id).id),
            Definition::Affix(id) => {
                key!("define", "affix", catalog.affix(id).id, "effects", effect.origin.label.effect_index)
            }
            Definition::Interaction(id) => key!("define", "interaction", catalog.interaction(id).id),
        };
        check_amount(diagnostics, get_key, multiply(amount, on_player * f64::from(effect.max_stacks)), 0.0);
    }
    check_body_hp(stage, units, diagnostics);

    let work = fight_limits.bound_work();
    if work > limits::WORK {
        let message = format!(
            "one fight could take {work:.1e} hits, strikes and spawns, past the limit of {:e}; lower run.time_limit, \
             run.tick_rate, rules.enemy_cap, or the rates, counts and projectiles",
            limits::WORK
        );
        diagnostics.add_unless_suppressed(key!("run", "time_limit"), message);
    }
    work
}

/// Bounds the bodies' HP by the largest multipliers that one host can have, which takes no pass over the sets.
fn check_body_hp(stage: &Stage, units: UnitConverter, diagnostics: &mut DiagnosticCollector) {
    let fight = &stage.fight;
    let get_max_hp = |template: &crate::plan::BodyTemplate| {
        units.to_hp(template.spawn.hp) * fight.get_library(template).bound_hp_multiplier()
    };
    let (key, total_hp) = match &fight.encounter {
        Encounter::Boss(boss) => {
            let bar: f64 =
                boss.bodies.iter().filter(|body| body.is_on_bar).map(|body| get_max_hp(&body.template)).sum();
            (key!("boss", "bodies"), boss.bodies.iter().map(|body| get_max_hp(&body.template)).fold(bar, f64::max))
        }
        Encounter::Elite(templates) => {
            let packs = templates.iter().map(|elite| {
                get_max_hp(&elite.leader)
                    + elite
                        .followers
                        .as_ref()
                        .map_or(0.0, |pack| get_max_hp(&pack.template) * pack.positions.len() as f64)
            });
            (key!("elite"), packs.fold(0.0, f64::max))
        }
    };
    if total_hp > limits::HP {
        diagnostics.add_unless_suppressed(
            key,
            format!("the bar's HP can add up to {total_hp:e}, past the limit of {}", limits::HP),
        );
    }
}

/// `work` is the bound on one fight of each stage.
pub fn check_level_limits(stages: &[Stage], work: &[f64], units: UnitConverter, diagnostics: &mut DiagnosticCollector) {
    let sum = |get_value: &dyn Fn(usize, &Stage) -> f64| -> f64 {
        stages.iter().enumerate().map(|(index, stage)| get_value(index, stage) * f64::from(stage.repeat)).sum()
    };
    let (total_work, tick_count) = (sum(&|index, _| work[index]), sum(&|_, stage| stage.fight.time_limit.into()));
    let engage_tick_count = sum(&|_, stage| stage.fight.player.engage.tick_range()[1].into());
    let message = if total_work > limits::WORK && work.iter().all(|work| *work <= limits::WORK) {
        format!(
            "one attempt could take {total_work:.1e} hits, strikes and spawns, past the limit of {:e}",
            limits::WORK
        )
    } else if tick_count.max(engage_tick_count) > limits::TICKS.into() {
        let [seconds, max_seconds] =
            [tick_count.max(engage_tick_count), limits::TICKS.into()].map(|ticks| (ticks / units.tick_rate()).floor());
        format!("one attempt could last {seconds} s, past the limit of {max_seconds} s")
    } else {
        return;
    };
    diagnostics.add_unless_suppressed(key!("level", "stages"), format!("{message}; lower `repeat` or run.time_limit"));
}
