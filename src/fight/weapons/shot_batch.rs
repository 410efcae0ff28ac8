//! Shots in batches.
//!
//! While no hit can kill, cross a threshold or trigger an action, the order of hits does not matter, and nothing else
//! in the fight depends on them. They are then deferred until something does, and each weapon's are resolved together.

use super::splash::SplashList;
use super::weapon::WeaponState;
use super::weapon_totals::WeaponTotals;
use crate::base::units::{DistanceRange, Hp, NEVER, Px, Tick, floor_ticks, round_small};
use crate::effect::{HitBuffer, HitList, UniformHits};
use crate::fight::context::Context;
use crate::fight::enemies::{EnemySystem, HitBounds};
use crate::fight::scheduler::TickStage;

/// How many varied hits go through the filters together, unless one shot has more.
pub const HIT_LIST_LENGTH: usize = 256;

/// Covers the rounding of the floats that bound a batch's damage.
const SAFETY_FACTOR: f64 = 1.0 - 1e-9;

/// One instruction, where `f64::min` needs several to order NaN.
#[inline(always)]
fn min(left: f64, right: f64) -> f64 {
    if left < right { left } else { right }
}

/// Steady fire on one target, whose shots have yet to be resolved.
#[derive(Clone, Copy)]
pub struct ShotBatch {
    target: usize,
    first_tick: Tick,
    /// Whether the target may heal to its max HP, so that the batch needs [`Self::resolve_by_tick`].
    pub is_resolved_by_tick: bool,
    is_time_dependent: bool,
    /// Below this distance, a hit triggers an action.
    pub min_distance: Px,
    pub last_tick: Tick,
}

impl ShotBatch {
    /// The longest batch from tick `now` that is safe even if every projectile lands at full strength, if it is long
    /// enough to pay. It allows for every weapon that can come in range.
    #[inline(always)]
    pub fn try_start<'p, const RECORD: bool>(
        (weapons, splash_lists, totals): (&[WeaponState], &mut [SplashList], &WeaponTotals),
        target: usize,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) -> Option<Self> {
        let is_long_enough = |last_tick: Tick| last_tick >= now + totals.min_batch_tick_count;
        // These stages end the batch, or soon lead to one that does.
        let stages = [TickStage::Bodies, TickStage::Waves, TickStage::SpawnImmunity];
        let mut last_tick = context.fight.time_limit;
        if !is_long_enough(
            stages.map(|stage| context.scheduler.get_due_tick(stage)).into_iter().fold(last_tick, Tick::min),
        ) {
            return None;
        }
        if totals.has_splash && enemies.pool().hittable_count() > 1 {
            for (weapon, list) in weapons.iter().zip(splash_lists).filter(|(weapon, _)| weapon.is_reachable) {
                if let Some(splash) = weapon.plan.splash.as_ref().filter(|_| weapon.ready_tick <= last_tick)
                    && !list.get_targets(enemies.pool(), target, splash).is_empty()
                {
                    last_tick = weapon.ready_tick.max(now) - 1;
                }
            }
            if !is_long_enough(last_tick) {
                return None;
            }
        }
        let HitBounds { filters: bounds, safe_damage, last_tick_below_max_hp } =
            enemies.bound_hits(context, now, target, totals.max_damage);
        let is_resolved_by_tick = totals.is_dense && last_tick_below_max_hp - now < 2 * totals.min_batch_tick_count;
        last_tick = last_tick.min(bounds.valid_through_tick).min(if is_resolved_by_tick {
            NEVER
        } else {
            last_tick_below_max_hp
        });
        if context.position.is_moving(now) {
            let range = DistanceRange { min: bounds.min_distance, max: Px::UNLIMITED };
            last_tick = last_tick.min(context.position.find_exit_tick(range) - 1);
        }
        let needs_hit_list = is_resolved_by_tick || bounds.is_time_dependent || totals.has_varied_damage;
        if !is_long_enough(last_tick)
            || (needs_hit_list && totals.max_damage.0 as f64 * bounds.peak_multiplier > HitList::MAX_DAMAGE)
        {
            return None;
        }
        // By tick `now + t`, the weapons have dealt at most `initial_damage + t * damage_per_tick`.
        let (mut initial_damage, mut damage_per_tick, hit_cap) = (0.0, 0.0, enemies.pool()[target].hit_cap.0 as f64);
        for weapon in weapons.iter().filter(|weapon| weapon.is_reachable) {
            let per_shot = min(bounds.max_output(weapon.max_damage), hit_cap) * f64::from(weapon.plan.projectiles);
            let wait = f64::from(weapon.ready_tick.saturating_sub(now));
            initial_damage += per_shot * (1.0 - min(wait * weapon.max_shots_per_tick, 1.0));
            damage_per_tick += per_shot * weapon.max_shots_per_tick;
        }
        let margin = safe_damage.0 as f64 * SAFETY_FACTOR - initial_damage;
        if margin <= damage_per_tick * f64::from(totals.min_batch_tick_count) {
            return None;
        }
        let last_tick = last_tick.min(now + floor_ticks(margin / damage_per_tick));
        Some(Self {
            target,
            first_tick: now,
            is_resolved_by_tick,
            is_time_dependent: bounds.is_time_dependent,
            min_distance: bounds.min_distance,
            last_tick,
        })
    }

    /// Fires the shots of a weapon that is in range through `last_tick`. Equal hits stay pending until
    /// [`Self::resolve_pending`]. `buffer` is scratch space.
    #[inline(always)]
    pub fn advance<'p, const RECORD: bool>(
        &self,
        weapon: &mut WeaponState,
        last_tick: Tick,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        buffer: &mut HitBuffer,
    ) {
        if weapon.ready_tick > last_tick {
            return;
        }
        if self.is_time_dependent || weapon.min_damage != weapon.max_damage {
            return self.resolve_listed(weapon, last_tick, enemies, context, buffer, None);
        }
        let projectiles = weapon.fire_through_tick(last_tick);
        weapon.pending_projectile_count += projectiles.end - projectiles.start;
    }

    #[inline]
    pub fn resolve_pending<'p, const RECORD: bool>(
        &self,
        weapon: &mut WeaponState,
        last_tick: Tick,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
    ) {
        if weapon.pending_projectile_count > 0 {
            let hits =
                UniformHits { damage: weapon.min_damage, count: weapon.take_pending_hit_count(), tick: last_tick };
            enemies.apply_hits(context, last_tick, &mut weapon.ledger, self.target, hits);
        }
    }

    /// Fires and resolves all shots through `last_tick`, and applies the target's healing between them.
    #[inline(never)]
    pub fn resolve_by_tick<'p, const RECORD: bool>(
        &self,
        weapons: &mut [WeaponState],
        last_tick: Tick,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        buffer: &mut HitBuffer,
    ) {
        for first_tick in (self.first_tick..last_tick + 1).step_by(HIT_LIST_LENGTH) {
            let last_tick = last_tick.min(first_tick + HIT_LIST_LENGTH as Tick - 1);
            let mut damages = [Hp::ZERO; HIT_LIST_LENGTH];
            for weapon in weapons.iter_mut().filter(|weapon| weapon.is_in_range()) {
                self.resolve_listed(weapon, last_tick, enemies, context, buffer, Some((first_tick, &mut damages)));
            }
            enemies.heal_between_hits(
                self.target,
                first_tick,
                &damages[..=(last_tick - first_tick) as usize],
                &mut context.row,
            );
        }
    }

    /// Fires and resolves a weapon's shots through `last_tick`. What lands is added to `damage_by_tick`, which is a
    /// first tick and the damage on each from there.
    #[inline(never)]
    fn resolve_listed<'p, const RECORD: bool>(
        &self,
        weapon: &mut WeaponState,
        last_tick: Tick,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        buffer: &mut HitBuffer,
        mut damage_by_tick: Option<(Tick, &mut [Hp; HIT_LIST_LENGTH])>,
    ) {
        while weapon.ready_tick <= last_tick {
            let hits = weapon.list_hits(last_tick, buffer);
            let length = hits.ticks.len();
            enemies.apply_hits(context, last_tick, &mut weapon.ledger, self.target, hits);
            if let Some((first_tick, damages)) = &mut damage_by_tick {
                let (landed, ticks) = buffer.as_mut_slices();
                for (damage, tick) in landed.iter().zip(&ticks[..length]) {
                    damages[(tick - *first_tick) as usize % HIT_LIST_LENGTH] += Hp(round_small(*damage).1 as i64);
                }
            }
        }
    }
}
