//! What the filter chain works on: one hit or a batch of them, so that each filter is written once.

use crate::base::units::{Hp, NEVER, Px, Tick, Total, round_small};

pub trait Hits {
    /// Whether these are deferred hits, for which triggers are only counted.
    const IS_BATCH: bool = true;

    fn count(&self) -> u64;

    fn count_at_least(&self, damage: Hp) -> u64;

    /// The damage of the first hit.
    fn first(&self) -> Hp;

    /// No hit has more damage than this.
    fn max_damage(&self) -> Hp {
        self.first()
    }

    fn total(&self) -> Total;

    /// Multiplies each hit by a function of the tick on which it lands, and rounds it as [`Hp::scaled`] does.
    fn scale(&mut self, get_multiplier: impl Fn(Tick) -> f64);

    /// Limits each hit to `cap`.
    fn limit(&mut self, cap: Hp);
}

/// One hit, resolved as it lands.
pub struct SingleHit {
    pub damage: Hp,
    pub tick: Tick,
    /// If false, it is a miss and has no damage.
    pub lands: bool,
}

impl Hits for SingleHit {
    const IS_BATCH: bool = false;

    fn count(&self) -> u64 {
        self.lands.into()
    }

    fn count_at_least(&self, damage: Hp) -> u64 {
        (self.damage >= damage).into()
    }

    fn first(&self) -> Hp {
        self.damage
    }

    fn total(&self) -> Total {
        self.damage.total()
    }

    fn scale(&mut self, get_multiplier: impl Fn(Tick) -> f64) {
        self.damage = self.damage.scaled(get_multiplier(self.tick));
    }

    fn limit(&mut self, cap: Hp) {
        self.damage = self.damage.min(cap);
    }
}

/// Equal hits, which the filters treat as if all landed on `tick`.
pub struct UniformHits {
    pub damage: Hp,
    pub count: u64,
    pub tick: Tick,
}

impl Hits for UniformHits {
    fn count(&self) -> u64 {
        self.count
    }

    fn count_at_least(&self, damage: Hp) -> u64 {
        if self.damage >= damage { self.count } else { 0 }
    }

    fn first(&self) -> Hp {
        self.damage
    }

    fn total(&self) -> Total {
        self.damage.total() * Total::from(self.count)
    }

    fn scale(&mut self, get_multiplier: impl Fn(Tick) -> f64) {
        self.damage = self.damage.scaled(get_multiplier(self.tick));
    }

    fn limit(&mut self, cap: Hp) {
        self.damage = self.damage.min(cap);
    }
}

/// Scratch space for a [`HitList`].
pub struct HitBuffer {
    damages: Vec<f64>,
    ticks: Vec<Tick>,
}

impl HitBuffer {
    pub fn new(length: usize) -> Self {
        Self { damages: vec![0.0; length], ticks: vec![0; length] }
    }

    /// Each hit's damage in the units of [`Hp`], and its tick.
    #[inline]
    pub fn as_mut_slices(&mut self) -> (&mut [f64], &mut [Tick]) {
        (&mut self.damages[..self.ticks.len()], &mut self.ticks)
    }
}

/// Projectiles that differ in their damage or their tick. Never empty.
pub struct HitList<'a> {
    /// Integers held as floats, so that each pass over them compiles to vector instructions. A miss has 0.
    pub damages: &'a mut [f64],
    /// Ascending.
    pub ticks: &'a [Tick],
    /// The number, the sum and the bounds of those that land, so that most queries take no pass over the list.
    pub hit_count: u64,
    pub total: u64,
    pub min_damage: Hp,
    pub max_damage: Hp,
}

impl HitList<'_> {
    /// Up to this damage a float holds each hit exactly, and the sum of a full list fits 64 bits.
    pub const MAX_DAMAGE: f64 = (1u64 << 50) as f64;

    #[inline(always)]
    fn map(&mut self, get_damage: impl Fn(f64, Tick) -> f64) {
        self.total = 0;
        for (damage, tick) in self.damages.iter_mut().zip(self.ticks) {
            let (rounded, units) = round_small(get_damage(*damage, *tick));
            (*damage, self.total) = (rounded, self.total + units);
        }
    }
}

impl Hits for HitList<'_> {
    fn count(&self) -> u64 {
        self.hit_count
    }

    #[inline]
    fn count_at_least(&self, threshold: Hp) -> u64 {
        match threshold {
            _ if threshold <= self.min_damage => self.count(),
            _ if threshold > self.max_damage => 0,
            _ => self.damages.iter().map(|damage| u64::from(*damage >= threshold.0 as f64)).sum(),
        }
    }

    fn first(&self) -> Hp {
        Hp(self.damages[0] as i64)
    }

    fn max_damage(&self) -> Hp {
        self.max_damage
    }

    fn total(&self) -> Total {
        self.total.into()
    }

    /// The multiplier does not rise with the tick, so the first hit's and the last hit's bound the others.
    #[inline]
    fn scale(&mut self, get_multiplier: impl Fn(Tick) -> f64) {
        self.map(|damage, tick| damage * get_multiplier(tick));
        self.max_damage = self.max_damage.scaled(get_multiplier(self.ticks[0]));
        self.min_damage = self.min_damage.scaled(get_multiplier(self.ticks[self.ticks.len() - 1]));
    }

    fn limit(&mut self, cap: Hp) {
        self.map(|damage, _| damage.min(cap.0 as f64));
        (self.min_damage, self.max_damage) = (self.min_damage.min(cap), self.max_damage.min(cap));
    }
}

/// Bounds on a filter chain's output, under which the engine can resolve hits in batches.
#[derive(Clone, Copy, Debug)]
pub struct FilterBounds {
    /// Through this tick the bounds hold, and the order of hits makes no difference to the chain.
    pub valid_through_tick: Tick,
    /// They hold only while the player is at least this far away.
    pub min_distance: Px,
    /// The maximum multiplier of a hit. 0 if the chain blocks.
    pub max_multiplier: f64,
    /// The maximum multiplier of a hit at any step of the chain.
    pub peak_multiplier: f64,
    /// The maximum that rounding adds to a hit, in the units of [`Hp`].
    pub max_rounding: f64,
    /// Whether the chain treats a hit differently from one tick to the next.
    pub is_time_dependent: bool,
}

impl FilterBounds {
    pub const IDENTITY: Self = Self {
        valid_through_tick: NEVER,
        min_distance: Px(0),
        max_multiplier: 1.0,
        peak_multiplier: 1.0,
        max_rounding: 0.0,
        is_time_dependent: false,
    };

    /// Appends a filter that multiplies by at most `multiplier`, and rounds.
    pub(super) fn multiply(&mut self, multiplier: f64) {
        self.max_multiplier *= multiplier;
        self.peak_multiplier = self.peak_multiplier.max(self.max_multiplier);
        self.max_rounding = self.max_rounding * multiplier + 1.0;
    }

    /// A bound on what the chain leaves of a hit, in the units of [`Hp`].
    pub fn max_output(self, damage: Hp) -> f64 {
        damage.0 as f64 * self.max_multiplier + self.max_rounding
    }
}
