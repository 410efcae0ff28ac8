//! The choice of the target, and between single shots and a batch.

use super::shot_batch::ShotBatch;
use super::shot_queue::ShotQueue;
use super::system::WeaponSystem;
use super::targets::{Target, choose_target};
use super::weapon_totals::WeaponTotals;
use crate::base::units::{NEVER, Tick};
use crate::effect::{FilterMode, Stat};
use crate::fight::context::Context;
use crate::fight::enemies::{Enemy, EnemySystem};
use crate::fight::events::Role;
use crate::fight::scheduler::{StepKey, TickStage};

impl<'p> WeaponSystem<'p> {
    /// Call after a shot that changed the enemies. Single shots continue under auto-aim, and at a weak add or anchor.
    #[inline(always)]
    pub(super) fn handle_enemy_change<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        self.last_enemy_change_tick = now;
        self.retarget(enemies, context, now);
        let needs_plan = match self.target {
            Target::None => true,
            Target::Enemy(target) => {
                let enemy = &enemies.pool()[target];
                enemy.role == Role::Body || enemy.hp > self.totals.min_batch_damage
            }
            Target::Random => false,
        };
        if needs_plan {
            self.request_plan(context, now);
        }
    }

    #[inline(always)]
    fn retarget<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        context.are_weapons_stale = false;
        self.set_target(choose_target(self.aims, enemies, context, now), now);
        if !context.multipliers.is_neutral() {
            self.refresh_multipliers(context);
        }
    }

    /// Whether `enemy` can last for enough shots that a batch pays.
    #[inline(always)]
    fn may_batch(&self, enemy: &Enemy) -> bool {
        enemy.hp - enemy.wake_hp_threshold > self.totals.min_batch_damage
            || matches!(enemy.filter_mode, FilterMode::Block | FilterMode::Stale)
    }

    /// Chooses the target, and starts a batch or queues single shots.
    #[inline(never)]
    pub fn plan_shots<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        self.end_batch(enemies, context, now);
        if context.are_weapons_stale {
            self.retarget(enemies, context, now);
        }
        let mut next_plan_tick = NEVER;
        if let Target::Enemy(target) = self.target
            && self.can_batch
        {
            if self.may_batch(&enemies.pool()[target]) {
                let weapons = (self.weapons.as_slice(), self.splash_lists.as_mut_slice(), &self.totals);
                self.batch = ShotBatch::try_start(weapons, target, enemies, context, now);
            }
            next_plan_tick = match &self.batch {
                Some(batch) => batch.last_tick + 1,
                None if enemies.pool()[target].role == Role::Body || self.may_batch(&enemies.pool()[target]) => {
                    self.back_off(now)
                }
                None => NEVER,
            };
        }
        context.scheduler.reschedule(TickStage::Targeting, next_plan_tick);
        if self.batch.is_some() || self.target == Target::None {
            (self.next_shot, self.is_queue_stale, self.backoff_tick_count) = (StepKey::NEVER, true, 0);
            return;
        }
        if std::mem::take(&mut self.is_queue_stale) {
            self.queue.clear();
            self.next_shot = StepKey::NEVER;
            for (index, weapon) in self.weapons.iter().enumerate().filter(|(_, weapon)| weapon.is_in_range()) {
                self.next_shot = self.queue.insert(self.next_shot, ShotQueue::get_key(index, weapon.ready_tick));
            }
        }
    }

    /// Records a failure to start a batch on tick `now`, and returns the tick of the next attempt.
    #[inline]
    fn back_off(&mut self, now: Tick) -> Tick {
        self.backoff_tick_count += self.totals.min_batch_tick_count;
        now + self.backoff_tick_count
    }

    #[inline]
    fn set_target(&mut self, target: Target, now: Tick) {
        if (target == Target::None) != (self.target == Target::None) {
            self.toggle_idle(now);
        }
        self.target = target;
    }

    /// Call before the weapons gain a target after having none, or the reverse.
    #[inline(never)]
    fn toggle_idle(&mut self, now: Tick) {
        self.is_queue_stale = true;
        // A tick with a shot had a target.
        let end_tick = now + Tick::from(self.last_enemy_change_tick == now);
        for weapon in &mut self.weapons {
            weapon.record_downtime(end_tick, self.target != Target::None);
            weapon.ready_tick = weapon.ready_tick.max(now);
        }
    }

    #[inline(never)]
    fn refresh_multipliers<const RECORD: bool>(&mut self, context: &Context<RECORD>) {
        let multipliers @ [damage, rate] =
            [Stat::PlayerDamage, Stat::PlayerFireRate].map(|stat| context.multipliers.get_combined(stat));
        if std::mem::replace(&mut self.multipliers, multipliers) != multipliers {
            self.weapons
                .iter_mut()
                .for_each(|weapon| weapon.apply_multipliers(context.row.power, damage, rate, context.plan.units));
            self.totals = WeaponTotals::sum(&self.weapons);
        }
    }
}
