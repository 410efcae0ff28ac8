//! The weapons together with the enemies that they shoot at.
//!
//! Shots may be pending in a batch, in which case the enemies' HP is out of date. The fields are therefore private,
//! and [`Combat::flush`] is the only way to reach the enemies.

use super::context::{Context, Timing};
use super::enemies::EnemySystem;
use super::weapons::WeaponSystem;
use crate::base::units::{DistanceRange, Hp, Px, Tick};
use crate::effect::trigger::Trigger;
use crate::plan::{Capacity, Plan, Rule, Wave};

pub struct Combat<'p> {
    weapons: WeaponSystem<'p>,
    enemies: EnemySystem<'p>,
}

impl<'p> Combat<'p> {
    pub fn new(plan: &Plan, capacity: &Capacity, can_batch: bool) -> Self {
        Self { weapons: WeaponSystem::new(capacity, can_batch), enemies: EnemySystem::new(plan, capacity) }
    }

    /// Readies the weapons for a new fight, and returns the enemies for spawning.
    pub fn reset<const RECORD: bool>(
        &mut self,
        context: &Context<'p, RECORD>,
        engage_tick: Tick,
    ) -> &mut EnemySystem<'p> {
        self.weapons.reset(context, engage_tick);
        &mut self.enemies
    }

    /// Resolves the pending shots of the ticks before `now`, and returns the enemies.
    #[inline]
    pub fn flush<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick) -> &mut EnemySystem<'p> {
        self.weapons.flush(&mut self.enemies, context, now);
        &mut self.enemies
    }

    /// Fires the single shots that precede the scheduler's next stage.
    #[inline(always)]
    pub fn fire_weapons<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>) {
        self.weapons.fire_due_shots(&mut self.enemies, context);
    }

    #[inline(always)]
    pub fn plan_shots<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick) {
        self.weapons.plan_shots(&mut self.enemies, context, now);
    }

    /// A batch outlasts adds that cannot be hit yet and guard no body.
    #[inline]
    pub fn spawn_wave<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick, wave: &Wave) {
        let template = &context.fight.enemies.spawn_groups[wave.group.index()].template;
        if context.fight.rules.spawn_immunity == 0 || template.gate_group.is_some() {
            self.flush(context, now);
        }
        self.enemies.spawn_wave(context, now, wave.group, wave.radius);
    }

    /// Runs the `hit_dealt` effects of a body, whose projectile has cost the player `lost`.
    pub fn trigger_hit_dealt<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        body_index: usize,
        lost: Hp,
    ) {
        if self.enemies.has_hit_dealt_trigger(body_index) {
            self.flush(context, now).trigger(context, (now, Timing::BeforePlayer), body_index, Trigger::HitDealt, lost);
        }
    }

    pub fn adopt_rule<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        rule: &'p Rule,
        distance: Px,
    ) {
        self.weapons.adopt_rule(&mut self.enemies, context, now, rule, distance);
    }

    /// Takes in the player's movement of tick `now`.
    #[inline(always)]
    pub fn handle_movement<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick, distance: Px) {
        self.weapons.handle_movement(&mut self.enemies, context, now, distance);
    }

    /// The distances at which the same weapons are in range.
    pub fn get_stable_range(&self) -> DistanceRange {
        self.weapons.stable_range()
    }

    /// Completes the row for a fight whose last tick is `now`, and returns the enemies.
    pub fn finalize_row<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) -> &EnemySystem<'p> {
        self.flush(context, now + 1).finalize_row(context, now);
        self.weapons.finalize_row(now, &mut context.row);
        &self.enemies
    }
}
