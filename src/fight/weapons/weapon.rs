//! One weapon in one fight. Its draws are numbered by shot or by projectile.

use super::targets::Target;
use crate::base::random::{DurationDistribution, FightSeed, StreamKey, Trials};
use crate::base::units::{Hp, Tick, UnitConverter, round_small};
use crate::effect::{HitBuffer, HitList};
use crate::fight::enemies::{DamageLedger, EnemyPool};
use crate::plan::Weapon;
use std::ops::Range;

/// Why a weapon is not firing, if it is not.
#[derive(Clone, Copy, PartialEq, strum::EnumCount)]
pub enum Availability {
    InRange,
    OutOfRange,
    Held,
}

#[derive(Clone, Copy)]
pub struct WeaponState<'p> {
    pub plan: &'p Weapon,
    /// The tick of its next shot, if it is in range and has a target.
    pub ready_tick: Tick,
    availability: Availability,
    /// The first tick that `downtime` does not cover yet.
    downtime_start_tick: Tick,
    /// Whether a shot has several projectiles, or splash.
    pub can_hit_repeatedly: bool,
    /// Whether the current rule lets it fire at some distance that the player can have.
    pub is_reachable: bool,
    /// Its latest projectiles, which a batch has fired but not resolved.
    pub pending_projectile_count: u64,
    shot_count: u64,
    pub accuracy_trials: Trials,
    damage_stream: StreamKey,
    cooldown_stream: StreamKey,
    target_stream: StreamKey,
    /// The damage of a projectile, with this fight's power and the current multiplier.
    pub min_damage: Hp,
    pub max_damage: Hp,
    cooldown: DurationDistribution,
    /// The shortest cooldown, and without jitter the only one.
    period: Tick,
    /// The reciprocal of `period`.
    pub max_shots_per_tick: f64,
    pub ledger: DamageLedger,
    /// The ticks for which it could not fire, by [`Availability`]. Those in range are the ones without a target.
    pub downtime: [Tick; <Availability as strum::EnumCount>::COUNT],
}

impl<'p> WeaponState<'p> {
    #[inline(always)]
    pub fn new(plan: &'p Weapon, seed: FightSeed, power: f64, engage_tick: Tick) -> Self {
        let stream = seed.stream(plan.stream);
        Self {
            plan,
            ready_tick: engage_tick,
            availability: Availability::OutOfRange,
            downtime_start_tick: engage_tick,
            can_hit_repeatedly: plan.projectiles > 1 || plan.splash.is_some(),
            is_reachable: false,
            pending_projectile_count: 0,
            shot_count: 0,
            accuracy_trials: Trials::new(stream.derive_from_index(0), plan.accuracy),
            damage_stream: stream.derive_from_index(1),
            cooldown_stream: stream.derive_from_index(2),
            target_stream: stream.derive_from_index(3),
            min_damage: plan.min_damage.scaled(power),
            max_damage: plan.max_damage.scaled(power),
            cooldown: plan.cooldown,
            period: plan.period,
            max_shots_per_tick: plan.max_shots_per_tick,
            ledger: DamageLedger::default(),
            downtime: [0; _],
        }
    }

    /// Applies `player_damage` and `player_fire_rate` to the shots from now on.
    pub fn apply_multipliers(
        &mut self,
        power: f64,
        damage_multiplier: f64,
        rate_multiplier: f64,
        units: UnitConverter,
    ) {
        [self.min_damage, self.max_damage] =
            [self.plan.min_damage, self.plan.max_damage].map(|damage| damage.scaled(power).scaled(damage_multiplier));
        (self.cooldown, self.period) =
            Weapon::compute_cooldown(self.plan.jitter, self.plan.rate * rate_multiplier, units);
        self.max_shots_per_tick = 1.0 / f64::from(self.period);
    }

    #[inline]
    pub fn is_in_range(&self) -> bool {
        self.availability == Availability::InRange
    }

    #[inline]
    pub fn availability(&self) -> Availability {
        self.availability
    }

    /// From tick `now` on the weapon has `availability`.
    #[inline]
    pub fn set_availability(&mut self, now: Tick, availability: Availability, has_target: bool) {
        self.record_downtime(now, has_target);
        (self.availability, self.ready_tick) = (availability, self.ready_tick.max(now));
    }

    /// Counts the ticks before `end_tick` under the current availability.
    #[inline]
    pub fn record_downtime(&mut self, end_tick: Tick, has_target: bool) {
        let tick_count = end_tick.saturating_sub(self.downtime_start_tick);
        self.downtime_start_tick += tick_count;
        self.downtime[self.availability as usize] += if has_target && self.is_in_range() { 0 } else { tick_count };
    }

    /// The index of the enemy that the next shot is at. `target` must not be `None`.
    #[inline(always)]
    pub fn choose_enemy(&self, target: Target, pool: &EnemyPool) -> usize {
        match target {
            Target::Enemy(index) => index,
            _ => pool.get_hittable(self.target_stream.draw(self.shot_count).below(pool.hittable_count())),
        }
    }

    /// Starts the cooldown of a shot on tick `now`, and returns that shot's number.
    #[inline]
    pub fn start_cooldown(&mut self, now: Tick) -> u64 {
        self.ready_tick = now
            + match self.cooldown.is_fixed() {
                true => self.period,
                false => self.cooldown.period(self.cooldown_stream.draw(self.shot_count)),
            };
        self.shot_count += 1;
        self.shot_count - 1
    }

    /// Fires a shot on tick `now`, and returns the numbers of its projectiles.
    #[inline]
    pub fn fire_once(&mut self, now: Tick) -> Range<u64> {
        let shot = self.start_cooldown(now);
        self.get_projectiles(shot..shot + 1)
    }

    /// As [`Self::fire_once`], for every shot up to `last_tick`. There must be one.
    #[inline(always)]
    pub fn fire_through_tick(&mut self, last_tick: Tick) -> Range<u64> {
        let first_shot = self.shot_count;
        if self.cooldown.is_fixed() {
            let shot_count = (last_tick - self.ready_tick) / self.period + 1;
            self.ready_tick += shot_count * self.period;
            self.shot_count += u64::from(shot_count);
        }
        while self.ready_tick <= last_tick {
            self.start_cooldown(self.ready_tick);
        }
        self.get_projectiles(first_shot..self.shot_count)
    }

    /// How many of the pending projectiles land.
    #[inline]
    pub fn take_pending_hit_count(&mut self) -> u64 {
        let end = self.shot_count * u64::from(self.plan.projectiles);
        self.accuracy_trials.count(end - std::mem::take(&mut self.pending_projectile_count)..end)
    }

    /// Fires the shots up to `last_tick`, or as many as `buffer` has room for, and lists their projectiles. There must
    /// be a shot, and room for it.
    #[inline(always)]
    pub fn list_hits<'b>(&mut self, last_tick: Tick, buffer: &'b mut HitBuffer) -> HitList<'b> {
        let (per_shot, first_shot) = (self.plan.projectiles as usize, self.shot_count);
        let (damages, ticks) = buffer.as_mut_slices();
        let mut length = 0;
        if self.cooldown.is_fixed() && per_shot == 1 {
            let (mut tick, period) = (self.ready_tick, self.period);
            let last_listed_tick = tick.saturating_add((ticks.len() as u32 - 1).saturating_mul(period));
            length = self.fire_through_tick(last_tick.min(last_listed_tick)).count();
            ticks[..length].fill_with(|| {
                let next_tick = tick.wrapping_add(period);
                std::mem::replace(&mut tick, next_tick)
            });
        } else {
            while let Some(shot_ticks) =
                ticks.get_mut(length..length + per_shot).filter(|_| self.ready_tick <= last_tick)
            {
                match shot_ticks {
                    [tick] => *tick = self.ready_tick,
                    _ => shot_ticks.fill(self.ready_tick),
                }
                self.start_cooldown(self.ready_tick);
                length += per_shot;
            }
        }
        let (projectiles, damages) = (self.get_projectiles(first_shot..self.shot_count), &mut damages[..length]);
        let mut total = self.damage_source().fill(damages, projectiles.start);
        let (first_projectile, mut hit_count) = (projectiles.start, length as u64);
        self.accuracy_trials.for_each_failure(projectiles, |projectile| {
            total -= round_small(std::mem::take(&mut damages[(projectile - first_projectile) as usize])).1;
            hit_count -= 1;
        });
        HitList {
            damages,
            ticks: &ticks[..length],
            hit_count,
            total,
            min_damage: self.min_damage,
            max_damage: self.max_damage,
        }
    }

    #[inline]
    fn get_projectiles(&self, shots: Range<u64>) -> Range<u64> {
        let per_shot = u64::from(self.plan.projectiles);
        shots.start * per_shot..shots.end * per_shot
    }

    #[inline]
    pub fn damage_source(&self) -> DamageSource {
        DamageSource { stream: self.damage_stream, min: self.min_damage, max: self.max_damage }
    }
}

/// The damage of each projectile of a weapon, by its number.
#[derive(Clone, Copy)]
pub struct DamageSource {
    stream: StreamKey,
    min: Hp,
    max: Hp,
}

impl DamageSource {
    /// Lists the damages from `first_projectile` on, and returns their sum.
    #[inline(always)]
    fn fill(self, damages: &mut [f64], first_projectile: u64) -> u64 {
        if self.min == self.max {
            damages.fill(self.min.0 as f64);
            return self.min.0 as u64 * damages.len() as u64;
        }
        let mut total = 0;
        for (damage, projectile) in damages.iter_mut().zip(first_projectile..) {
            let amount = self.get(projectile).0;
            (*damage, total) = (amount as f64, total + amount as u64);
        }
        total
    }

    #[inline]
    pub fn get(self, projectile: u64) -> Hp {
        if self.min == self.max { self.min } else { Hp(self.stream.draw(projectile).between(self.min.0, self.max.0)) }
    }
}
