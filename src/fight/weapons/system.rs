//! The state of the player's weapons together, and the resolution of their pending shots.

use super::shot_batch::{HIT_LIST_LENGTH, ShotBatch};
use super::shot_queue::ShotQueue;
use super::splash::SplashList;
use super::targets::Target;
use super::weapon::{Availability, WeaponState};
use super::weapon_totals::WeaponTotals;
use crate::base::units::{DistanceRange, Tick};
use crate::effect::HitBuffer;
use crate::fight::context::Context;
use crate::fight::enemies::EnemySystem;
use crate::fight::scheduler::{StepKey, TickStage};
use crate::metric::Row;
use crate::plan::{Aim, Capacity};

pub struct WeaponSystem<'p> {
    pub(super) weapons: Vec<WeaponState<'p>>,
    /// The next single shot. `NEVER` during a batch, and without a target.
    pub(super) next_shot: StepKey,
    pub(super) queue: ShotQueue,
    /// Whether a weapon's ready tick or availability has changed other than by a single shot.
    pub(super) is_queue_stale: bool,
    /// The wait before the next attempt at a batch. It grows linearly with each failure.
    pub(super) backoff_tick_count: Tick,
    pub(super) batch: Option<ShotBatch>,
    pub(super) target: Target,
    pub(super) aims: &'p [Aim],
    pub(super) is_holding_fire: bool,
    /// The first tick on which a weapon can fire.
    pub(super) first_tick: Tick,
    /// The distances at which the same weapons are in range.
    pub(super) stable_range: DistanceRange,
    /// The `player_damage` and `player_fire_rate` that the weapons have been given.
    pub(super) multipliers: [f64; 2],
    pub(super) totals: WeaponTotals,
    /// The tick of the last shot that changed the enemies.
    pub(super) last_enemy_change_tick: Tick,
    pub(super) can_batch: bool,
    pub(super) hit_buffer: HitBuffer,
    /// By weapon.
    pub(super) splash_lists: Vec<SplashList>,
}

impl<'p> WeaponSystem<'p> {
    pub fn new(capacity: &Capacity, can_batch: bool) -> Self {
        Self {
            weapons: Vec::with_capacity(capacity.weapon_count),
            next_shot: StepKey::NEVER,
            queue: ShotQueue::with_capacity(capacity.weapon_count),
            is_queue_stale: true,
            backoff_tick_count: 0,
            batch: None,
            target: Target::None,
            aims: &[],
            is_holding_fire: false,
            first_tick: 0,
            stable_range: DistanceRange::UNBOUNDED,
            multipliers: [1.0; 2],
            totals: WeaponTotals::default(),
            last_enemy_change_tick: 0,
            can_batch,
            hit_buffer: HitBuffer::new(HIT_LIST_LENGTH.max(capacity.projectiles_per_shot)),
            splash_lists: (0..capacity.weapon_count).map(|_| SplashList::with_capacity(capacity.enemy_count)).collect(),
        }
    }

    pub fn reset<const RECORD: bool>(&mut self, context: &Context<'p, RECORD>, engage_tick: Tick) {
        let (first_tick, power) = (engage_tick.max(1), context.row.power);
        self.weapons.clear();
        self.weapons
            .extend(context.fight.weapons.iter().map(|plan| WeaponState::new(plan, context.seed, power, first_tick)));
        self.splash_lists.iter_mut().for_each(SplashList::clear);
        (self.first_tick, self.last_enemy_change_tick, self.next_shot) = (first_tick, 0, StepKey::NEVER);
        (self.batch, self.target, self.multipliers) = (None, Target::None, [1.0; 2]);
    }

    #[inline]
    pub fn stable_range(&self) -> DistanceRange {
        self.stable_range
    }

    /// Resolves the batched shots of the ticks before `now`, and has the weapons plan again on that tick.
    #[inline]
    pub fn flush<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        self.end_batch(enemies, context, now);
        self.request_plan(context, now);
    }

    #[inline]
    pub(super) fn request_plan<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick) {
        self.backoff_tick_count = 0;
        context.scheduler.set(TickStage::Targeting, now.max(self.first_tick));
    }

    #[inline]
    pub(super) fn end_batch<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        if self.batch.is_some() {
            self.resolve_batch(enemies, context, now);
        }
    }

    #[inline(never)]
    fn resolve_batch<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        let Some(batch) = self.batch.take() else { return };
        if batch.is_resolved_by_tick {
            return batch.resolve_by_tick(&mut self.weapons, now - 1, enemies, context, &mut self.hit_buffer);
        }
        for weapon in &mut self.weapons {
            if weapon.is_in_range() {
                batch.advance(weapon, now - 1, enemies, context, &mut self.hit_buffer);
            }
            batch.resolve_pending(weapon, now - 1, enemies, context);
        }
    }

    /// Completes the row for a fight whose last tick is `now`. No batch may be pending.
    pub fn finalize_row(&mut self, now: Tick, row: &mut Row) {
        for weapon in &mut self.weapons {
            weapon.record_downtime(now + 1, self.target != Target::None);
            let WeaponState { plan, ledger, downtime, .. } = weapon;
            ledger.add_to(row, plan.row_index);
            let total = &mut row.downtime[plan.row_index];
            total.no_target += downtime[Availability::InRange as usize];
            total.out_of_range += downtime[Availability::OutOfRange as usize];
            total.held += downtime[Availability::Held as usize];
        }
    }
}
