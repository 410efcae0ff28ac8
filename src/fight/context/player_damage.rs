//! Damage to the player, and the hull thresholds that it can cross.

use super::{Context, Environment, Timing};
use crate::base::units::{Hp, Tick};
use crate::catalog::AffixId;
use crate::effect::Stat;
use crate::fight::events::Event;
use crate::fight::scheduler::TickStage;
use crate::metric::Source;
use crate::plan::PrecomputedDamage;

impl<const RECORD: bool> Context<'_, RECORD> {
    /// Applies the auras and the recovery that precede this point of tick `now`.
    #[inline(always)]
    pub fn apply_deferred_player_effects(&mut self, now: Tick, timing: Timing) {
        self.auras.apply_through(now, &mut self.defences, &self.fight.player, &mut self.row.taken);
        self.defences.recover_through(timing.get_last_player_tick(now), &self.fight.player);
    }

    /// Deals `damage`, times `player_damage_taken`, `count` times. Returns the shield and hull lost.
    #[inline(always)]
    pub fn damage_player(
        &mut self,
        now: Tick,
        timing: Timing,
        source: Source,
        mut damage: PrecomputedDamage,
        count: u32,
    ) -> Hp {
        if now < self.defences.vulnerable_from {
            return Hp::ZERO;
        }
        if !self.multipliers.is_neutral() {
            let multiplier = self.multipliers.get_combined(Stat::PlayerDamageTaken);
            damage = self.fight.player.precompute_damage(damage.amount.scaled_capped(multiplier));
        }
        if damage.amount == Hp::ZERO {
            return Hp::ZERO;
        }
        self.apply_deferred_player_effects(now, timing);
        let (mut lost, mut remaining_count) = (Hp::ZERO, count);
        while remaining_count > 0 && self.defences.is_vulnerable(now) {
            lost += self.absorb(now, source, damage);
            remaining_count -= 1;
        }
        self.row.taken[source.0] += lost.total();
        if self.defences.hull < self.hull_threshold {
            self.handle_hull_threshold(now, timing, source);
        }
        if self.auras.is_damaging() {
            self.schedule_auras();
        }
        lost
    }

    /// As [`Self::damage_player`], for one firing of an effect.
    #[inline(always)]
    pub fn damage_player_by_affix(&mut self, now: Tick, timing: Timing, affix: AffixId, amount: Hp) {
        if amount != self.last_affix_damage.amount {
            self.last_affix_damage = self.fight.player.precompute_damage(amount);
        }
        self.damage_player(now, timing, self.plan.get_affix_source(affix), self.last_affix_damage, 1);
    }

    #[inline(always)]
    fn absorb(&mut self, now: Tick, source: Source, damage: PrecomputedDamage) -> Hp {
        let lost = self.defences.absorb(damage, now, &self.fight.player);
        self.events.emit(|| {
            let [amount, hull, shield] =
                [lost, self.defences.hull, self.defences.shield].map(|hp| self.plan.units.to_hp(hp));
            Event::PlayerHurt { by: self.plan.source_id(source), amount, hull, shield }
        });
        lost
    }

    /// Replaces what the bodies' conditions have read.
    #[inline]
    pub fn set_environment(&mut self, environment: Environment) {
        self.environment = environment;
        self.refresh_hull_threshold();
    }

    #[inline]
    fn refresh_hull_threshold(&mut self) {
        self.hull_threshold = self.script_hull_threshold.max(self.environment.hull_threshold).max(Hp::MIN_POSITIVE);
    }

    #[inline(never)]
    fn handle_hull_threshold(&mut self, now: Tick, timing: Timing, source: Source) {
        if self.defences.hull < self.environment.hull_threshold {
            self.notify_environment_change(now);
        }
        self.scheduler.request(TickStage::Script, now);
        if self.defences.hull == Hp::ZERO && self.row.killed_by.is_none() {
            self.row.killed_by = Some(source);
            self.finish(now, timing);
            self.events.emit(|| Event::PlayerKilled { by: self.plan.source_id(source) });
        }
    }

    #[inline]
    pub fn set_script_hull_threshold(&mut self, threshold: Hp) {
        if std::mem::replace(&mut self.script_hull_threshold, threshold) != threshold {
            self.refresh_hull_threshold();
            self.schedule_auras();
        }
    }

    #[inline]
    pub(super) fn schedule_auras(&mut self) {
        self.scheduler.set(TickStage::Auras, self.auras.find_threshold_tick(&self.defences, self.hull_threshold));
    }
}
