//! What a body's latest update left to repeat on each tick: healing, particles, and the seconds of interactions.

use crate::base::units::{Hp, Particles, Tick};
use crate::catalog::InteractionId;
use crate::effect::TickCounter;
use crate::metric::Row;

struct ActiveCounter {
    particles: Particles,
    interaction: Option<InteractionId>,
    /// It counts only the ticks that start with more HP missing than this: what the heals ahead of it restore.
    /// Negative for a counter of every tick.
    min_missing_hp: Hp,
    /// The ticks since the update that it does not count.
    excluded_tick_count: Tick,
}

pub struct PeriodicEffects {
    heal_per_tick: Hp,
    /// Whether the result of a tick depends on the body's HP.
    depends_on_hp: bool,
    /// The last tick whose healing has been applied.
    healed_through: Tick,
    update_tick: Tick,
    /// The sum over the counters that count only particles, and on every tick.
    particles_per_tick: Particles,
    counters: Vec<ActiveCounter>,
}

impl PeriodicEffects {
    pub fn with_capacity(counter_count: usize) -> Self {
        let counters = Vec::with_capacity(counter_count);
        Self {
            heal_per_tick: Hp::ZERO,
            depends_on_hp: false,
            healed_through: 0,
            update_tick: 0,
            particles_per_tick: Particles::ZERO,
            counters,
        }
    }

    /// Starts afresh with the update on tick `now`.
    #[inline]
    pub fn restart(&mut self, now: Tick) {
        (self.heal_per_tick, self.depends_on_hp) = (Hp::ZERO, false);
        (self.healed_through, self.update_tick) = (now, now);
        self.particles_per_tick = Particles::ZERO;
        self.counters.clear();
    }

    #[inline]
    pub fn heal_per_tick(&self) -> Hp {
        self.heal_per_tick
    }

    #[inline]
    pub fn depends_on_hp(&self) -> bool {
        self.depends_on_hp
    }

    pub fn has_healed(&self, tick: Tick) -> bool {
        self.healed_through >= tick
    }

    /// Adds a heal for the ticks after the update's own.
    #[inline]
    pub fn add_heal(&mut self, per_tick: Hp) {
        self.heal_per_tick = (self.heal_per_tick + per_tick).min(Hp::MAX_AMOUNT);
        self.depends_on_hp |= per_tick > Hp::ZERO;
    }

    /// Adds a counter from the update's own tick on, and returns whether it counts that tick.
    #[inline]
    pub fn add_counter(&mut self, counter: TickCounter, needs_missing_hp: bool, missing_hp: Hp) -> bool {
        if !needs_missing_hp && counter.interaction.is_none() {
            self.particles_per_tick = self.particles_per_tick.saturating_add(counter.particles);
            return true;
        }
        let is_excluded = needs_missing_hp && missing_hp == Hp::ZERO;
        let min_missing_hp = if needs_missing_hp { self.heal_per_tick } else { Hp(-1) };
        self.counters.push(ActiveCounter {
            particles: counter.particles,
            interaction: counter.interaction,
            min_missing_hp,
            excluded_tick_count: is_excluded.into(),
        });
        self.depends_on_hp |= needs_missing_hp;
        !is_excluded
    }

    /// Applies the ticks up to `last_tick` to a body that lacks `missing_hp`, and returns the HP that it regains.
    #[inline(always)]
    pub fn heal_through(&mut self, last_tick: Tick, missing_hp: Hp) -> Hp {
        let tick_count = last_tick - std::mem::replace(&mut self.healed_through, last_tick);
        let amount = self.heal_per_tick.mul_capped(tick_count, missing_hp);
        if amount == missing_hp && tick_count > 0 {
            self.exclude_ticks_at_full_hp(tick_count, missing_hp);
        }
        amount
    }

    /// Applies one tick for each of `damages`, which lands after that tick's healing, to a body that lacks
    /// `missing_hp`. Returns the HP that it regains.
    pub fn heal_between_hits(&mut self, mut missing_hp: Hp, damages: &[Hp]) -> Hp {
        let mut regained = Hp::ZERO;
        for damage in damages {
            if missing_hp <= self.heal_per_tick {
                for active in &mut self.counters {
                    active.excluded_tick_count += Tick::from(missing_hp <= active.min_missing_hp);
                }
            }
            let amount = self.heal_per_tick.min(missing_hp);
            (missing_hp, regained) = (missing_hp - amount + *damage, regained + amount);
        }
        self.healed_through += damages.len() as Tick;
        regained
    }

    #[inline(never)]
    fn exclude_ticks_at_full_hp(&mut self, tick_count: Tick, missing_hp: Hp) {
        let (mut previous_min_missing_hp, mut excluded_tick_count) = (Hp(-1), 0);
        for active in self.counters.iter_mut().filter(|active| active.min_missing_hp >= Hp::ZERO) {
            if std::mem::replace(&mut previous_min_missing_hp, active.min_missing_hp) != active.min_missing_hp {
                let surplus = missing_hp - active.min_missing_hp;
                let counted = if surplus > Hp::ZERO { surplus.div_ceil_ticks(self.heal_per_tick) } else { 0 };
                excluded_tick_count = tick_count.saturating_sub(counted);
            }
            active.excluded_tick_count += excluded_tick_count;
        }
    }

    /// Adds the counts up to `last_tick`, through which the healing must have been applied, to `row`.
    #[inline]
    pub fn record_counters(&self, last_tick: Tick, row: &mut Row) {
        let elapsed_ticks = last_tick + 1 - self.update_tick;
        row.particles += self.particles_per_tick.times(elapsed_ticks.into());
        for ActiveCounter { particles, interaction, excluded_tick_count, .. } in &self.counters {
            let tick_count = elapsed_ticks - excluded_tick_count;
            row.particles += particles.times(tick_count.into());
            if let Some(interaction) = interaction {
                row.interactions[interaction.index()] += u64::from(tick_count);
            }
        }
    }
}
