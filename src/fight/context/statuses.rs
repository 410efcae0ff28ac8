//! The auras and multipliers that the bodies' statuses impose on the fight.

use super::{Context, Timing};
use crate::base::units::{DistanceRange, Hp, Px, Tick};
use crate::effect::Stat;
use crate::fight::scheduler::TickStage;
use crate::metric::Source;
use strum::VariantArray;

impl<const RECORD: bool> Context<'_, RECORD> {
    /// Applies the auras through tick `now`, lets `change` alter what they depend on, and recomputes them.
    #[inline]
    fn change_auras(&mut self, now: Tick, timing: Timing, change: impl FnOnce(&mut Self)) {
        self.auras.apply_through(now, &mut self.defences, &self.fight.player, &mut self.row.taken);
        change(self);
        let distance = self.get_player_distance(now, timing);
        self.auras.refresh(now, distance, self.multipliers.get_combined(Stat::PlayerDamageTaken), &self.fight.player);
        self.schedule_auras();
    }

    /// Runs the bodies' updates of tick `now`. `update` applies that tick's auras, by [`Self::repeat_auras_of`] or
    /// [`Self::add_aura`].
    #[inline]
    pub fn with_ordered_auras(&mut self, now: Tick, update: impl FnOnce(&mut Self)) {
        let had_auras = !self.auras.all().is_empty();
        self.auras.apply_through(now - 1, &mut self.defences, &self.fight.player, &mut self.row.taken);
        self.auras.skip_tick(now);
        update(self);
        if had_auras || !self.auras.all().is_empty() || self.scheduler.get_due_tick(TickStage::Auras) <= now {
            self.change_auras(now, Timing::BeforePlayer, |_| {});
        }
    }

    /// Applies this tick's auras of a body that needs no update.
    #[inline]
    pub fn repeat_auras_of(&mut self, now: Tick, body_index: usize) {
        for index in 0..self.auras.all().len() {
            let aura = self.auras.all()[index];
            if aura.body_index == body_index {
                self.apply_aura_tick(now, aura.source, aura.radius, aura.damage_per_tick);
            }
        }
    }

    /// Forgets the auras of a body whose update is about to add them again.
    #[inline]
    pub fn clear_auras_of(&mut self, body_index: usize) {
        self.auras.remove_of(body_index);
    }

    pub fn add_aura(&mut self, now: Tick, body_index: usize, source: Source, radius: Px, damage_per_tick: Hp) {
        self.auras.add(body_index, source, radius, damage_per_tick);
        self.apply_aura_tick(now, source, radius, damage_per_tick);
    }

    fn apply_aura_tick(&mut self, now: Tick, source: Source, radius: Px, amount: Hp) {
        if self.position.get_distance(now - 1) <= radius {
            self.damage_player(now, Timing::BeforePlayer, source, self.fight.player.precompute_damage(amount), 1);
        }
    }

    pub fn set_multiplier(&mut self, now: Tick, timing: Timing, body_index: usize, stat: Stat, multiplier: f64) {
        let set = |context: &mut Self| context.multipliers.set(body_index, stat, multiplier);
        match stat {
            _ if self.multipliers.get(body_index, stat) == multiplier => {}
            Stat::PlayerDamageTaken => self.change_auras(now, timing, set),
            _ => {
                set(self);
                self.are_weapons_stale |= matches!(stat, Stat::PlayerDamage | Stat::PlayerFireRate);
            }
        }
    }

    /// Ends the auras and multipliers of a body that has died or is being swapped.
    pub fn end_statuses_of(&mut self, now: Tick, timing: Timing, body_index: usize) {
        if !self.auras.all().is_empty() {
            self.change_auras(now, timing, |context| context.auras.remove_of(body_index));
        }
        if !self.multipliers.is_neutral() {
            Stat::VARIANTS.iter().for_each(|stat| self.set_multiplier(now, timing, body_index, *stat, 1.0));
        }
    }

    /// Takes in the player's movement of tick `now`.
    #[inline(always)]
    pub fn handle_movement(&mut self, now: Tick, distance: Px) {
        if !self.auras.stable_range().contains(distance) {
            self.change_auras(now, Timing::AfterPlayer, |_| {});
        }
        if !self.environment.stable_range.contains(distance) {
            self.environment.stable_range = DistanceRange::UNBOUNDED;
            self.notify_environment_change(now);
        }
    }

    /// The distances at which [`Self::handle_movement`] would change nothing.
    pub fn get_stable_range(&self) -> DistanceRange {
        self.auras.stable_range().intersection(self.environment.stable_range)
    }
}
