//! Bounds on each column of a row that follow from the plan alone.
//!
//! The interval of a mean widens by about `4 × (bound - mean) / fights`, to allow for a rare value that the sample
//! lacks. A bound must hold in every fight. It need be tight only to a few hundred standard deviations.

use super::enemies::Encounter;
use super::fight_limits::FightLimits;
use super::player::Aim;
use super::scenario_plan::Plan;
use super::stage::Stage;
use crate::base::random::Probability;
use crate::catalog::InteractionId;
use crate::effect::{Definition, Effect, Stat};
use crate::metric::{Dealt, Unit, Variable};
use crate::stats::Bounds;

/// What the plan proves about every row, in engine units.
#[derive(Clone, Debug)]
pub struct RowBounds {
    /// Whether the plan has no random draw, so that every fight is the same.
    pub is_deterministic: bool,
    /// Of the TTK, and of any other duration.
    pub ttk: Bounds,
    /// By index in `ResultSchema::variables`.
    pub variables: Vec<Bounds>,
    /// The shield and hull lost, in all.
    pub damage_taken: Bounds,
    /// By weapon, then by [`Dealt::PARTS`].
    pub weapon_damage: Vec<[Bounds; Dealt::PARTS.len()]>,
    pub drops: Bounds,
}

impl RowBounds {
    pub fn new(plan: &Plan) -> Self {
        let stages: Vec<_> = plan.stages().iter().map(|stage| StageBounds::new(plan, stage)).collect();
        let sum = |get_max: &dyn Fn(&StageBounds) -> f64| {
            Bounds::up_to(stages.iter().map(|bounds| get_max(bounds) * f64::from(bounds.stage.repeat)).sum())
        };
        let bound_variable = |variable: &Variable| {
            bound_final_value(plan, &stages, variable).unwrap_or_else(|| sum(&|bounds| bounds.bound_sum(variable)))
        };
        let bound_part = |row_index, part: usize| {
            let [min, max] = [|bounds: Bounds| bounds.min, |bounds: Bounds| bounds.max].map(|get_end| {
                let sum_stage = |stage_bounds: &StageBounds| {
                    let weapons = stage_bounds.stage.fight.weapons.iter().zip(&stage_bounds.weapon_damage);
                    let weapons = weapons.filter(|(weapon, _)| weapon.row_index == row_index);
                    weapons.map(|(_, parts)| get_end(parts[part])).sum()
                };
                sum(&sum_stage).max
            });
            Bounds { min, max }
        };
        let bound_weapon = |row_index| std::array::from_fn(|part| bound_part(row_index, part));
        Self {
            is_deterministic: stages.iter().all(StageBounds::is_deterministic),
            ttk: Bounds::up_to(plan.max_duration().into()),
            variables: plan.schema.variables.iter().map(bound_variable).collect(),
            damage_taken: sum(&|bounds| bounds.damage_taken),
            weapon_damage: (0..plan.weapons().len()).map(bound_weapon).collect(),
            drops: sum(&|bounds| bounds.drops),
        }
    }
}

/// The bounds of a variable that is not a sum from 0 over a level's fights. `None` for those that are.
fn bound_final_value(plan: &Plan, stages: &[StageBounds], variable: &Variable) -> Option<Bounds> {
    let (divisor, first_player) = (variable.unit.divisor(plan.units), &plan.stages()[0].fight.player);
    let sum_over_fights =
        |get: &dyn Fn(&Stage) -> f64| plan.stages().iter().map(|stage| get(stage) * f64::from(stage.repeat)).sum();
    let (min, max) = match variable.name.as_str() {
        "engage_s" => (
            first_player.engage.tick_range()[0].into(),
            sum_over_fights(&|stage| stage.fight.player.engage.tick_range()[1].into()),
        ),
        "power" => (plan.power().min * divisor, plan.power().max * divisor),
        "phase" => (1.0, plan.phase_count as f64),
        "stage" if plan.is_level() => (1.0, stages.len() as f64),
        "fights_won" if plan.is_level() => (0.0, sum_over_fights(&|_| 1.0)),
        "hull_left" => {
            let is_unharmed = !plan.is_level() && stages[0].damage_taken == 0.0;
            let max_hull = plan.stages().iter().map(|stage| stage.fight.player.hull).max()?;
            (limit_if(is_unharmed, first_player.initial_hull.0 as f64), max_hull.0 as f64)
        }
        _ if variable.unit == Unit::Share => (0.0, divisor),
        _ => return None,
    };
    Some(Bounds { min, max })
}

/// `limit` if `is_possible`, and otherwise 0.
fn limit_if(is_possible: bool, limit: f64) -> f64 {
    if is_possible { limit } else { 0.0 }
}

/// The maxima of one fight of a stage.
struct StageBounds<'p> {
    plan: &'p Plan,
    stage: &'p Stage,
    limits: FightLimits<'p>,
    weapon_damage: Vec<[Bounds; Dealt::PARTS.len()]>,
    /// The damage of all hits on any one enemy, after its filters.
    single_target_damage: f64,
    damage_taken: f64,
    drops: f64,
}

impl<'p> StageBounds<'p> {
    fn new(plan: &'p Plan, stage: &'p Stage) -> Self {
        let (fight, limits) = (&*stage.fight, FightLimits::new(&stage.fight));
        let (player, mut weapon_damage, mut single_target_damage) = (&fight.player, vec![], 0.0);
        let multiplier = player.power.max * limits.bound_combined_multiplier(Stat::PlayerDamage);
        let amplification = limits.bound_multiplier(Stat::DamageTaken);
        let can_filter = limits.has_effect(|effect| effect.traits.filter.is_some() || effect.traits.raises_barrier);
        let has_hit_cap = matches!(&fight.encounter, Encounter::Boss(boss) if boss.hit_cap.is_some());
        let spawns = limits.adds + limits.anchors;
        let max_spawn_hp = fight.enemies.spawn_groups.iter().map(|group| group.template.hp.0).max().unwrap_or(0) as f64;
        for (weapon, count) in fight.weapons.iter().zip(&limits.weapon_projectiles) {
            let hit_damage = weapon.max_damage.0 as f64 * multiplier;
            let hit_enemies = if weapon.splash.is_some() { limits.living_enemies } else { 1.0 };
            single_target_damage += count * hit_damage * amplification;
            // Only bodies have filters and a hit cap, and other enemies take no more damage than their HP.
            let raw_to_bodies = count * hit_damage * hit_enemies.min(limits.bodies);
            let to_bodies = raw_to_bodies * amplification;
            let to_all = count * hit_damage * hit_enemies * amplification;
            weapon_damage.push([
                Bounds::up_to(to_all.min(to_bodies + spawns * max_spawn_hp)),
                Bounds::up_to(limit_if(can_filter, to_bodies)),
                Bounds { min: raw_to_bodies - to_bodies, max: limit_if(can_filter, to_bodies) },
                Bounds::up_to(limit_if(has_hit_cap, to_bodies)),
                Bounds::up_to(to_all.min((limits.bodies + spawns) * hit_damage * amplification)),
            ]);
        }
        // The player cannot lose more than the hull and the shield, and all that they can recover.
        let refills = limits.count_periods(player.shield_delay + player.shield_refill) + f64::from(plan.is_level());
        let shield = limit_if(
            player.shield.0 > 0,
            player.shield.0 as f64 * refills + player.shield_regen.0 as f64 * limits.ticks,
        );
        let hull = player.hull.0 as f64 + player.hull_regen.0 as f64 * limits.ticks;
        let can_take_damage =
            limits.has_damaging_ability() || limits.has_effect(|effect| effect.traits.player_damage.is_some());
        let drop_counts = fight.possible_affixes().iter().filter_map(|affix| fight.drops[affix.index()]);
        let drops = limits.bodies * drop_counts.map(|(_, count)| f64::from(count)).sum::<f64>();
        Self {
            plan,
            stage,
            weapon_damage,
            single_target_damage,
            damage_taken: limit_if(can_take_damage, hull + shield),
            drops,
            limits,
        }
    }

    /// The maximum that one fight adds to `variable`. One that is not listed is bounded by its unit alone.
    fn bound_sum(&self, variable: &Variable) -> f64 {
        let (limits, fight, catalog) = (&self.limits, &self.stage.fight, &self.plan.catalog);
        let layout = &self.plan.schema.layout;
        let find_affix = |name: Option<&str>| catalog.find_affix(name?).ok();
        let find_interaction =
            |name| layout.interactions.iter().find(|(id, _)| catalog.interaction(*id).column_name() == name);
        let body_damage = limits.bodies * self.single_target_damage;
        let spawns = limits.adds + limits.anchors;
        match variable.name.as_str() {
            name if let Some((id, _)) = find_interaction(name) => self.bound_interaction(*id),
            "damage_taken" => self.damage_taken,
            "taken_abilities" => limit_if(limits.has_damaging_ability(), self.damage_taken),
            name if let Some(affix) = find_affix(name.strip_prefix("taken_")) => limit_if(
                limits.has_effect(|effect| effect.source == affix && effect.traits.player_damage.is_some()),
                self.damage_taken,
            ),
            name if let Some(affix) = find_affix(name.strip_suffix("_triggers")) => {
                limits.sum_over_firings(|effect| f64::from(effect.definition() == Definition::Affix(affix)))
            }
            "immune_s" => limit_if(limits.has_immunity(), limits.ticks),
            // A body regains no more than it has lost.
            "healed" => limit_if(limits.has_effect(|effect| effect.traits.heals), body_damage),
            "absorbed" => limit_if(limits.has_effect(|effect| effect.traits.raises_barrier), body_damage),
            "hits" => limits.bound_hit_count(),
            "hits_blocked" => {
                limit_if(limits.has_effect(|effect| effect.traits.filter.is_some()), limits.bodies * limits.projectiles)
            }
            "bursts" => limits.sum_over_firings(|effect| f64::from(effect.counts_as_burst)),
            "adds_killed" => limits.adds.min(limits.bound_hit_count()),
            "anchors_killed" => limits.anchors.min(limits.bound_hit_count()),
            "bodies_killed" => limits.bodies,
            "drops" => self.drops.min(fight.rules.prop_cap.into()),
            "drops_lost" => (self.drops - f64::from(fight.rules.prop_cap)).max(0.0),
            "spawns_skipped" => limit_if(limits.living_enemies >= fight.rules.enemy_cap.into(), spawns),
            "phases_skipped" => limits.bodies * fight.phase_count.saturating_sub(2) as f64,
            "particles" => {
                let per_tick =
                    |effect: &Effect| effect.tick_counter.map_or(0.0, |counter| counter.particles.total() as f64);
                limits.sum_over_firings(|effect| effect.particles_per_firing.total() as f64)
                    + limits.sum_over_hosts(per_tick) * limits.ticks
            }
            _ if variable.unit == Unit::Seconds => limits.ticks,
            _ => f64::INFINITY,
        }
    }

    fn bound_interaction(&self, id: InteractionId) -> f64 {
        let (limits, libraries) = (&self.limits, &self.stage.fight.enemies.libraries);
        let interactions = libraries.iter().flat_map(|library| &library.affixes).flat_map(|affix| &affix.interactions);
        match interactions.into_iter().find(|interaction| interaction.id == id) {
            None => 0.0,
            Some(_) if self.stage.disabled_interactions.contains(id) => 0.0,
            Some(_) if self.plan.catalog.interaction(id).is_timed => limits.bodies * limits.ticks,
            Some(interaction) if interaction.counts_bodies => limits.bodies * self.stage.fight.phase_count as f64,
            Some(_) => limits.sum_over_firings(|effect| f64::from(effect.definition() == Definition::Interaction(id))),
        }
    }

    fn is_deterministic(&self) -> bool {
        let is_certain = |chance: Probability| chance == Probability::default() || chance >= Probability::CERTAIN;
        let is_fixed = |[min, max]: [u32; 2]| min == max;
        let (fight, player) = (&self.stage.fight, &self.stage.fight.player);
        let has_one_enemy = self.limits.living_enemies <= 1.0;
        // A changed rate moves the ends of a jittered cooldown into other ticks.
        let has_variable_rate =
            self.limits.has_effect(|effect| matches!(effect.modified_stat(), Some((Stat::PlayerFireRate, _))));
        self.stage
            .elite_selection
            .as_ref()
            .is_none_or(|selection| selection.probabilities.len() == 1 && selection.roll_table.sets().len() == 1)
            && player.power.is_fixed()
            && is_fixed(player.engage.tick_range())
            && (player.script.len() == 1 || is_fixed(player.reaction.tick_range()))
            && (player.step_length.is_none() || player.reposition.is_none_or(|wait| is_fixed(wait.tick_range())))
            && player.script.iter().all(|rule| {
                rule.distance.min == rule.distance.max && (has_one_enemy || !rule.targets.contains(&Aim::Any))
            })
            && fight.weapons.iter().all(|weapon| {
                let has_fixed_cooldown =
                    weapon.jitter.is_fixed() || (!has_variable_rate && is_fixed(weapon.cooldown.tick_range()));
                weapon.min_damage == weapon.max_damage && has_fixed_cooldown && is_certain(weapon.accuracy)
            })
            && fight.enemies.attacks.iter().all(|attack| is_certain(attack.hit_chance))
            && fight.effects().all(|effect| is_certain(effect.chance))
    }
}
