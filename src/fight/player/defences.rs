//! The player's hull and shield: what damage takes from them, and how they recover.

use crate::base::units::{Hp, Tick, Total};
use crate::metric::Source;
use crate::plan::{PlayerPlan, PrecomputedDamage};
use std::hint::cold_path;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Defences {
    pub hull: Hp,
    pub shield: Hp,
    /// First contact, or the end of a grace.
    pub vulnerable_from: Tick,
    /// The tick of the last damage. It is negative if that was in an earlier fight of a level.
    last_damage_tick: i64,
    /// The last tick whose recovery has been applied.
    recovered_through: Tick,
}

/// What one fight of a level passes on to the next.
#[derive(Clone, Copy)]
pub struct CarriedDefences {
    hull_fraction: f64,
    shield_fraction: f64,
    ticks_since_damage: i64,
}

impl Defences {
    /// The defences at the start of a scenario.
    pub fn new(plan: &PlayerPlan) -> Self {
        Self { hull: plan.initial_hull, shield: plan.shield, ..Self::default() }
    }

    /// The defences at the start of a later fight of a level, after `rest` ticks of recovery and then `heal`.
    pub fn resume(carried: CarriedDefences, rest: Tick, heal: Hp, plan: &PlayerPlan) -> Self {
        let mut rested = Self {
            hull: plan.hull.scaled(carried.hull_fraction).clamp(Hp::MIN_POSITIVE, plan.hull),
            shield: plan.shield.scaled(carried.shield_fraction).min(plan.shield),
            last_damage_tick: -carried.ticks_since_damage,
            ..Self::default()
        };
        rested.recover_through(rest, plan);
        Self {
            hull: (rested.hull + heal).min(plan.hull),
            last_damage_tick: rested.last_damage_tick - i64::from(rest),
            recovered_through: 0,
            ..rested
        }
    }

    /// The state after a fight whose last tick was `last_tick`.
    pub fn carry(&self, last_tick: Tick, plan: &PlayerPlan) -> CarriedDefences {
        CarriedDefences {
            hull_fraction: self.hull.fraction_of(plan.hull),
            shield_fraction: if plan.shield == Hp::ZERO { 1.0 } else { self.shield.fraction_of(plan.shield) },
            ticks_since_damage: i64::from(last_tick) - self.last_damage_tick,
        }
    }

    #[inline(always)]
    pub fn recover_through(&mut self, tick: Tick, plan: &PlayerPlan) {
        if tick <= self.recovered_through || self.hull == Hp::ZERO {
            return;
        }
        let tick_count = tick - std::mem::replace(&mut self.recovered_through, tick);
        if plan.hull_regen > Hp::ZERO {
            self.regenerate_hull(tick_count, plan);
        }
        let ticks_past_delay = i64::from(tick) - self.last_damage_tick - i64::from(plan.shield_delay);
        if self.shield == plan.shield || ticks_past_delay < 0 {
            return;
        }
        if self.shield > Hp::ZERO {
            let regenerating_ticks = ticks_past_delay.min(tick_count.into()) as Tick;
            self.shield += plan.shield_regen.mul_capped(regenerating_ticks, plan.shield - self.shield);
        } else if ticks_past_delay >= plan.shield_refill.into() {
            self.shield = plan.shield;
        }
    }

    #[inline(always)]
    fn regenerate_hull(&mut self, tick_count: Tick, plan: &PlayerPlan) {
        self.hull += plan.hull_regen.mul_capped(tick_count, plan.hull - self.hull);
    }

    /// Whether damage on `tick` counts.
    #[inline(always)]
    pub fn is_vulnerable(&self, tick: Tick) -> bool {
        tick >= self.vulnerable_from && self.hull > Hp::ZERO
    }

    /// Takes `damage` on `tick`, on which the player must be vulnerable. Returns the shield or hull lost.
    #[inline(always)]
    pub fn absorb(&mut self, damage: PrecomputedDamage, tick: Tick, plan: &PlayerPlan) -> Hp {
        let amount = plan.low_hull.apply_reduction(damage, self.hull);
        self.last_damage_tick = tick.into();
        if self.shield == Hp::ZERO {
            let lost = amount.min(self.hull);
            self.hull -= lost;
            return lost;
        }
        let lost = amount.min(self.shield);
        self.shield -= lost;
        if self.shield == Hp::ZERO {
            self.vulnerable_from = tick + plan.break_grace;
        }
        lost
    }

    /// Takes each of `auras` on each of `ticks`, with the recovery between those ticks, and adds to `taken`.
    /// Together they deal at most `max_per_tick`, and they must not kill the player.
    #[inline(always)]
    pub fn absorb_auras(
        &mut self,
        auras: &[(Source, PrecomputedDamage)],
        max_per_tick: Hp,
        ticks: Range<Tick>,
        plan: &PlayerPlan,
        taken: &mut [Total],
    ) {
        let mut tick = ticks.start.max(self.vulnerable_from);
        while tick < ticks.end {
            self.recover_through(tick - 1, plan);
            let is_on_hull =
                self.shield == Hp::ZERO && (plan.shield == Hp::ZERO || plan.shield_delay + plan.shield_refill > 0);
            let constant_margin = match is_on_hull {
                true => self.hull - plan.low_hull.from,
                false if self.hull < plan.low_hull.from && plan.hull_regen > Hp::ZERO => Hp::ZERO,
                false => self.shield,
            };
            let tick_count = if constant_margin > max_per_tick {
                let tick_count = (constant_margin - Hp::MIN_POSITIVE).fit_ticks(max_per_tick, ticks.end - tick);
                self.absorb_constant_auras(auras, tick_count, plan, taken);
                tick_count
            } else if is_on_hull {
                self.absorb_auras_on_hull(auras, ticks.end - tick, plan, taken);
                ticks.end - tick
            } else {
                for &(source, damage) in auras {
                    if self.is_vulnerable(tick) {
                        taken[source.0] += self.absorb(damage, tick, plan).total();
                    }
                }
                1
            };
            let last_tick = tick + tick_count - 1;
            (self.last_damage_tick, self.recovered_through) = (last_tick.into(), last_tick - 1);
            tick = self.vulnerable_from.max(last_tick + 1);
        }
    }

    /// For ticks on which the low-hull reduction stays the same, and neither the shield nor the hull runs out.
    #[inline(always)]
    fn absorb_constant_auras(
        &mut self,
        auras: &[(Source, PrecomputedDamage)],
        tick_count: Tick,
        plan: &PlayerPlan,
        taken: &mut [Total],
    ) {
        let mut per_tick = Hp::ZERO;
        for &(source, damage) in auras {
            let amount = plan.low_hull.apply_reduction(damage, self.hull);
            taken[source.0] += (amount * tick_count).total();
            per_tick += amount;
        }
        if self.shield > Hp::ZERO {
            self.shield -= per_tick * tick_count;
            self.regenerate_hull(tick_count - 1, plan);
        } else {
            self.hull -= per_tick * (tick_count - 1);
            self.regenerate_hull(tick_count - 1, plan);
            self.hull -= per_tick;
        }
    }

    /// For ticks on which the shield stays empty. Each tick's reduction depends on the hull that the last one left.
    #[inline(never)]
    fn absorb_auras_on_hull(
        &mut self,
        auras: &[(Source, PrecomputedDamage)],
        tick_count: Tick,
        plan: &PlayerPlan,
        taken: &mut [Total],
    ) {
        let mut hull = self.hull - plan.hull_regen;
        for _ in 0..tick_count {
            hull += plan.hull_regen;
            if hull > plan.hull {
                cold_path();
                hull = plan.hull;
            }
            for &(source, damage) in auras {
                let amount = plan.low_hull.apply_reduction(damage, hull);
                hull -= amount;
                taken[source.0] += amount.total();
            }
        }
        self.hull = hull;
    }
}
