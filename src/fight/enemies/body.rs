//! The state that a body has beyond that of any enemy.

use super::periodic::PeriodicEffects;
use super::pool::Enemy;
use crate::base::units::{DistanceRange, Hp, NEVER, Tick};
use crate::catalog::AffixSet;
use crate::effect::{Hits, ThresholdTracker};
use crate::metric::Row;

/// What the conditions in an update read of the fight around the body.
#[derive(Clone, Copy)]
pub struct EnvironmentReading {
    /// The environment's version at that time.
    pub version: u32,
    pub hull_threshold: Hp,
    pub stable_range: DistanceRange,
}

pub struct Body {
    pub affixes: AffixSet,
    pub max_hp: Hp,
    pub barrier: Hp,
    pub is_on_bar: bool,
    pub is_untargetable: bool,
    /// How many times it has been replaced.
    pub swap_count: usize,
    pub needs_spawn_trigger: bool,
    pub next_update_tick: Tick,
    /// The thresholds that its latest update tested its HP against, and what else that read.
    pub hp_thresholds: ThresholdTracker,
    pub environment_reading: Option<EnvironmentReading>,
    /// The thresholds that the script's latest reading tested its HP against.
    pub script_hp: ThresholdTracker,
    pub periodic: PeriodicEffects,
}

impl Body {
    pub fn with_capacity(effect_count: usize) -> Self {
        Self {
            affixes: AffixSet::EMPTY,
            max_hp: Hp::ZERO,
            barrier: Hp::ZERO,
            is_on_bar: true,
            is_untargetable: false,
            swap_count: 0,
            needs_spawn_trigger: false,
            next_update_tick: NEVER,
            hp_thresholds: ThresholdTracker::UNBOUNDED,
            environment_reading: None,
            script_hp: ThresholdTracker::UNBOUNDED,
            periodic: PeriodicEffects::with_capacity(effect_count),
        }
    }

    /// Applies the periodic healing of the ticks up to `last_tick`.
    #[inline(always)]
    pub fn apply_healing(&mut self, enemy: &mut Enemy, last_tick: Tick, row: &mut Row) {
        if self.periodic.depends_on_hp() {
            let amount = self.periodic.heal_through(last_tick, self.max_hp - enemy.hp);
            enemy.hp += amount;
            row.healed += amount.total();
        }
    }

    /// Applies the healing that precedes hits on tick `now`. A batch ends before the body can reach its max HP, so its
    /// hits and the healing commute.
    #[inline(always)]
    pub fn heal_before<H: Hits>(&mut self, enemy: &mut Enemy, now: Tick, row: &mut Row) {
        if !H::IS_BATCH {
            self.apply_healing(enemy, now, row);
        }
    }

    /// Applies the periodic effects through `last_tick`, and ends them.
    #[inline(always)]
    pub fn end_periodic_effects(&mut self, enemy: &mut Enemy, last_tick: Tick, row: &mut Row) {
        self.apply_healing(enemy, last_tick, row);
        self.periodic.record_counters(last_tick, row);
        self.periodic.restart(last_tick + 1);
    }

    #[inline]
    pub fn refresh_wake_threshold(&self, enemy: &mut Enemy) {
        enemy.wake_hp_threshold = (self.hp_thresholds.lower.max(self.script_hp.lower) - Hp::MIN_POSITIVE).max(Hp::ZERO);
    }

    #[inline]
    pub fn needs_update(&self, now: Tick, environment_version: u32) -> bool {
        self.next_update_tick <= now
            || self.environment_reading.is_some_and(|reading| reading.version != environment_version)
    }
}
