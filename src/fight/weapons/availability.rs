//! Which weapons can fire, as the script's rule and the player's distance change.

use super::system::WeaponSystem;
use super::targets::Target;
use super::weapon::Availability;
use super::weapon_totals::WeaponTotals;
use crate::base::units::{DistanceRange, Px, Tick};
use crate::fight::context::Context;
use crate::fight::enemies::EnemySystem;
use crate::plan::Rule;

impl<'p> WeaponSystem<'p> {
    /// Follows `rule` from tick `now`, at `distance`.
    pub fn adopt_rule<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        rule: &'p Rule,
        distance: Px,
    ) {
        self.flush(enemies, context, now);
        (self.aims, self.is_holding_fire, context.are_weapons_stale) = (&rule.targets, !rule.fire, true);
        let min_distance = rule.distance.min.min(distance);
        let mut has_changed = now == 0;
        for weapon in &mut self.weapons {
            let is_reachable = rule.fire && min_distance <= weapon.plan.range;
            has_changed |= std::mem::replace(&mut weapon.is_reachable, is_reachable) != is_reachable;
        }
        if has_changed {
            self.totals = WeaponTotals::sum(&self.weapons);
        }
        self.update_availability(enemies, context, now, distance);
    }

    /// Takes in the movement of tick `now`. A batch outlasts a move that only takes weapons out of range or back in.
    #[inline]
    pub fn handle_movement<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        distance: Px,
    ) {
        if self.batch.is_some_and(|batch| distance.min(context.position.destination()) < batch.min_distance) {
            self.flush(enemies, context, now);
        }
        if !self.stable_range.contains(distance) {
            self.update_availability(enemies, context, now, distance);
        }
    }

    #[inline(never)]
    fn update_availability<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        distance: Px,
    ) {
        if self.batch.is_some_and(|batch| batch.is_resolved_by_tick) {
            self.end_batch(enemies, context, now);
        }
        let mut stable_range = DistanceRange::UNBOUNDED;
        for weapon in &mut self.weapons {
            let availability = match self.is_holding_fire {
                true => Availability::Held,
                false if stable_range.is_within(distance, weapon.plan.range) => Availability::InRange,
                false => Availability::OutOfRange,
            };
            if availability == weapon.availability() {
                continue;
            }
            if let Some(batch) = self.batch.as_ref().filter(|_| weapon.is_in_range()) {
                batch.advance(weapon, now - 1, enemies, context, &mut self.hit_buffer);
            }
            weapon.set_availability(now, availability, self.target != Target::None);
        }
        (self.stable_range, self.is_queue_stale) = (stable_range, true);
        if self.batch.is_none() {
            self.request_plan(context, now);
        }
    }
}
