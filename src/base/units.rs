//! Integer units for time, HP and distance. Integers make skipping ahead and merging exact.

use super::limits;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

/// A tick's number, or a count of ticks.
pub type Tick = u32;

/// Later than the end of any fight.
pub const NEVER: Tick = Tick::MAX;

/// A sum of many [`Hp`] amounts, in the same unit.
pub type Total = i128;

const MILLION: f64 = 1e6;

/// From 2⁵² on every float is an integer, so adding it rounds. That takes half the instructions of a cast.
const MIN_INTEGRAL: f64 = (1u64 << 52) as f64;

/// The nearest integer to a value from 0 to 2⁵², as a float and as an integer.
#[inline]
pub fn round_small(value: f64) -> (f64, u64) {
    let shifted = value + MIN_INTEGRAL;
    (shifted - MIN_INTEGRAL, shifted.to_bits().wrapping_sub(MIN_INTEGRAL.to_bits()))
}

/// The nearest integer to a value that is not negative.
#[inline]
fn round_to_integer(value: f64) -> i64 {
    if value < MIN_INTEGRAL {
        round_small(value).1 as i64
    } else {
        std::hint::cold_path();
        value as i64
    }
}

/// The whole ticks in a number that is not negative, and at most [`limits::TICKS`].
#[inline]
pub fn floor_ticks(ticks: f64) -> Tick {
    let ticks = if ticks < f64::from(limits::TICKS) { ticks } else { f64::from(limits::TICKS) };
    let (nearest, integer) = round_small(ticks);
    integer as Tick - Tick::from(nearest > ticks)
}

/// A length of time in 2³²nds of a tick, before it is rounded up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Countdown(pub i64);

impl Countdown {
    const TICK: i64 = 1 << 32;

    pub fn ticks(self) -> Tick {
        ((self.0 + (Self::TICK - 1)) >> 32) as Tick
    }
}

/// HP, in units of 1 / (tick rate × 10⁶), so that one tick of any decimal rate a second is an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hp(pub i64);

impl Hp {
    pub const ZERO: Self = Self(0);
    pub const MIN_POSITIVE: Self = Self(1);
    /// The limit on one amount of HP, at the highest tick rate. Four such amounts can be added.
    pub const MAX_AMOUNT: Self = Self((limits::HP * limits::TICK_RATE * MILLION) as i64);
    pub const UNLIMITED: Self = Self(i64::MAX);

    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        Self(round_to_integer(self.0 as f64 * factor))
    }

    /// As [`Self::scaled`], but at most [`Self::MAX_AMOUNT`].
    #[inline]
    pub fn scaled_capped(self, factor: f64) -> Self {
        self.scaled(factor).min(Self::MAX_AMOUNT)
    }

    /// This amount `count` times, but at most `max`.
    #[inline]
    pub fn mul_capped(self, count: u32, max: Self) -> Self {
        self.0.checked_mul(count.into()).map_or(max, |product| Self(product).min(max))
    }

    /// The maximum number of ticks of `step` that fit in this amount.
    pub fn div_floor_ticks(self, step: Self) -> Tick {
        self.0.max(0).checked_div(step.0).map_or(NEVER, |ticks| Tick::try_from(ticks).unwrap_or(NEVER))
    }

    /// As [`Self::div_floor_ticks`], but at most `max_count`. It divides only where that many do not fit.
    #[inline]
    pub fn fit_ticks(self, step: Self, max_count: Tick) -> Tick {
        if step.0.checked_mul(max_count.into()).is_some_and(|total| total <= self.0) {
            max_count
        } else {
            self.div_floor_ticks(step)
        }
    }

    /// The minimum number of ticks of `step` that add up to this amount, and at least one.
    pub fn div_ceil_ticks(self, step: Self) -> Tick {
        (self - Self::MIN_POSITIVE).div_floor_ticks(step).saturating_add(1)
    }

    pub fn fraction_of(self, total: Self) -> f64 {
        self.0 as f64 / total.0 as f64
    }

    /// Widens an amount that is not negative.
    #[inline(always)]
    pub fn total(self) -> Total {
        debug_assert!(self.0 >= 0);
        self.0.cast_unsigned().into()
    }
}

impl Add for Hp {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Hp {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<u32> for Hp {
    type Output = Self;
    fn mul(self, count: u32) -> Self {
        Self(self.0 * i64::from(count))
    }
}

impl AddAssign for Hp {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl SubAssign for Hp {
    fn sub_assign(&mut self, other: Self) {
        self.0 -= other.0;
    }
}

/// Saturates: anything that large already empties every pool of HP.
impl Sum for Hp {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.fold(0, |sum, amount| sum.saturating_add(amount.0)))
    }
}

/// A distance, in millionths of a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Px(pub i64);

impl Px {
    /// A radius that no distance is within.
    pub const BELOW_ZERO: Self = Self(-1);
    pub const UNLIMITED: Self = Self(i64::MAX);

    pub fn new(pixels: f64) -> Self {
        Self(round_to_integer(pixels * MILLION))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self(round_to_integer(self.0 as f64 * factor))
    }

    /// The minimum distance that is not within this one.
    pub fn just_beyond(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub fn pixels(self) -> f64 {
        self.0 as f64 / MILLION
    }
}

/// An inclusive range of distances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DistanceRange {
    pub min: Px,
    pub max: Px,
}

impl DistanceRange {
    pub const UNBOUNDED: Self = Self { min: Px(0), max: Px::UNLIMITED };

    #[inline]
    pub fn contains(self, distance: Px) -> bool {
        self.min <= distance && distance <= self.max
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Whether `distance` is within `radius`. Narrows the range to the distances with the same answer.
    #[inline]
    pub fn is_within(&mut self, distance: Px, radius: Px) -> bool {
        let is_within = distance <= radius;
        self.max = self.max.min(if is_within { radius } else { self.max });
        self.min = self.min.max(if is_within { self.min } else { radius.just_beyond() });
        is_within
    }
}

/// A number of particles. It has the resolution of [`Hp`], so that one tick of any decimal rate is an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Particles(u64);

impl Particles {
    pub const ZERO: Self = Self(0);

    #[inline]
    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    #[inline]
    pub fn times(self, count: u64) -> Total {
        (u128::from(self.0) * u128::from(count)) as Total
    }

    pub fn total(self) -> Total {
        self.0.into()
    }
}

/// A wait of `ticks` at `speed` times the normal rate: `max(1, ceil(ticks / speed − 10⁻⁶))`.
pub fn shorten_wait(ticks: Tick, speed: f64) -> Tick {
    ((f64::from(ticks) / speed - 1e-6).ceil() as Tick).clamp(1, limits::TICKS + 1)
}

/// Converts between a scenario's seconds and HP and the engine's units, for one tick rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnitConverter {
    tick_rate: f64,
}

impl UnitConverter {
    pub fn new(tick_rate: f64) -> Self {
        Self { tick_rate }
    }

    pub fn tick_rate(self) -> f64 {
        self.tick_rate
    }

    pub fn countdown(self, seconds: f64) -> Countdown {
        let seconds = seconds.min(2.0 * limits::SECONDS);
        Countdown(((seconds * self.tick_rate - 1e-6) * Countdown::TICK as f64).ceil() as i64)
    }

    /// How long a countdown of `seconds` runs: `ceil(seconds × tick rate − 10⁻⁶)`.
    pub fn ticks(self, seconds: f64) -> Tick {
        self.countdown(seconds).ticks()
    }

    pub fn period(self, seconds: f64) -> Tick {
        self.ticks(seconds).max(1)
    }

    pub fn seconds(self, ticks: Tick) -> f64 {
        f64::from(ticks) / self.tick_rate
    }

    pub fn hp(self, hp: f64) -> Hp {
        let units = i128::from(round_to_integer(hp * MILLION)) * i128::from(round_to_integer(self.tick_rate * MILLION))
            / 1_000_000;
        Hp(units.try_into().unwrap_or(i64::MAX))
    }

    pub fn hp_per_tick(self, hp_per_second: f64) -> Hp {
        Hp(round_to_integer(hp_per_second * MILLION))
    }

    pub fn particles(self, count: f64) -> Particles {
        Particles(self.hp(count.min(limits::HP)).0 as u64)
    }

    pub fn particles_per_tick(self, count_per_second: f64) -> Particles {
        Particles(self.hp_per_tick(count_per_second.min(limits::HP)).0 as u64)
    }

    /// The distance that `speed` covers in one tick, in the units of [`Px`].
    pub fn step_length(self, speed: f64) -> f64 {
        speed * MILLION / self.tick_rate
    }

    pub fn units_per_hp(self) -> f64 {
        self.tick_rate * MILLION
    }

    pub fn to_hp(self, amount: Hp) -> f64 {
        amount.0 as f64 / self.units_per_hp()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_countdown_rounds_up_but_not_for_float_noise() {
        let units = UnitConverter::new(60.0);
        assert_eq!([0.0, 0.001, 0.15, 1.0 / 7.0, 0.1 + 0.2].map(|s| units.ticks(s)), [0, 1, 9, 9, 18]);
        assert_eq!(units.period(0.0), 1);
    }

    #[test]
    fn values_that_are_equal_in_decimals_are_equal() {
        for units in [30.0, 59.94, 60.0, 1000.0].map(UnitConverter::new) {
            assert_eq!(units.hp(17.1).mul_capped(2000, Hp::UNLIMITED), units.hp(34_200.0));
        }
        let units = UnitConverter::new(60.0);
        assert_eq!(units.hp(100.0).div_ceil_ticks(units.hp_per_tick(5.0)), 20 * 60);
        assert_eq!(Px::new(180.0).scaled(1.15), Px::new(207.0));
    }
}
