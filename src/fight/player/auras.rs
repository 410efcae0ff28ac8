//! The auras that the bodies' latest updates left active.
//!
//! On a tick with an update, each aura is applied in order with the other effects. On the ticks in between it cannot
//! kill or change a condition, so those are applied together when something needs the result.

use super::defences::Defences;
use crate::base::units::{DistanceRange, Hp, NEVER, Px, Tick, Total};
use crate::metric::Source;
use crate::plan::{PlayerPlan, PrecomputedDamage};

#[derive(Clone, Copy)]
pub struct Aura {
    pub body_index: usize,
    pub source: Source,
    pub radius: Px,
    /// Before `player_damage_taken`.
    pub damage_per_tick: Hp,
}

pub struct Auras {
    /// In the order of their bodies.
    all: Vec<Aura>,
    /// Those that reach the player, with their damage after `player_damage_taken`.
    in_reach: Vec<(Source, PrecomputedDamage)>,
    /// The sum of those, before any defence.
    damage_per_tick: Hp,
    /// The distances at which the same auras reach the player.
    stable_range: DistanceRange,
    applied_through: Tick,
}

impl Auras {
    pub fn with_capacity(aura_count: usize) -> Self {
        Self {
            all: Vec::with_capacity(aura_count),
            in_reach: Vec::with_capacity(aura_count),
            damage_per_tick: Hp::ZERO,
            stable_range: DistanceRange::UNBOUNDED,
            applied_through: 0,
        }
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.in_reach.clear();
        (self.damage_per_tick, self.stable_range, self.applied_through) = (Hp::ZERO, DistanceRange::UNBOUNDED, 0);
    }

    pub fn all(&self) -> &[Aura] {
        &self.all
    }

    #[inline]
    pub fn is_damaging(&self) -> bool {
        self.damage_per_tick > Hp::ZERO
    }

    #[inline]
    pub fn stable_range(&self) -> DistanceRange {
        self.stable_range
    }

    /// Takes effect at the next [`Self::refresh`], as [`Self::remove_of`] does.
    pub fn add(&mut self, body_index: usize, source: Source, radius: Px, damage_per_tick: Hp) {
        let position = self.all.partition_point(|earlier| earlier.body_index <= body_index);
        self.all.insert(position, Aura { body_index, source, radius, damage_per_tick });
    }

    #[inline]
    pub fn remove_of(&mut self, body_index: usize) {
        self.all.retain(|aura| aura.body_index != body_index);
    }

    /// Recomputes what the auras deal from tick `now + 1` on. They must have been applied through `now`.
    #[inline]
    pub fn refresh(&mut self, now: Tick, distance: Px, multiplier: f64, plan: &PlayerPlan) {
        self.in_reach.clear();
        (self.stable_range, self.applied_through) = (DistanceRange::UNBOUNDED, now);
        for aura in &self.all {
            let amount = aura.damage_per_tick.scaled_capped(multiplier);
            if self.stable_range.is_within(distance, aura.radius) && amount > Hp::ZERO {
                self.in_reach.push((aura.source, plan.precompute_damage(amount)));
            }
        }
        self.damage_per_tick = self.in_reach.iter().map(|(_, damage)| damage.amount).sum();
    }

    /// Leaves the auras of `tick` to the caller. They must have been applied through the tick before.
    pub fn skip_tick(&mut self, tick: Tick) {
        self.applied_through = tick;
    }

    /// Applies the auras of every tick up to `last_tick`, with the recovery between them, and adds to `taken`.
    #[inline]
    pub fn apply_through(&mut self, last_tick: Tick, defences: &mut Defences, plan: &PlayerPlan, taken: &mut [Total]) {
        if self.is_damaging() && self.applied_through < last_tick {
            self.apply_pending(last_tick, defences, plan, taken);
        }
    }

    #[inline(never)]
    fn apply_pending(&mut self, last_tick: Tick, defences: &mut Defences, plan: &PlayerPlan, taken: &mut [Total]) {
        let ticks = std::mem::replace(&mut self.applied_through, last_tick) + 1..last_tick + 1;
        defences.absorb_auras(&self.in_reach, self.damage_per_tick, ticks, plan, taken);
    }

    /// The first tick on which the auras could kill the player, or take the hull below `hull_threshold`.
    #[inline]
    pub fn find_threshold_tick(&self, defences: &Defences, hull_threshold: Hp) -> Tick {
        if !self.is_damaging() {
            return NEVER;
        }
        let hull_margin = defences.hull - hull_threshold.max(Hp::MIN_POSITIVE);
        let [on_shield, on_hull] =
            [defences.shield, hull_margin].map(|margin| margin.div_floor_ticks(self.damage_per_tick));
        (self.applied_through + 1).max(defences.vulnerable_from).saturating_add(on_shield).saturating_add(on_hull)
    }
}
