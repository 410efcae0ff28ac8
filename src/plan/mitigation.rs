//! Armor and the low-hull reduction. Under an aura each tick's reduction depends on the last, so it must be fast.

use crate::base::units::Hp;
use std::hint::cold_path;

/// The default starts at 0 HP, and so never applies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LowHullReduction {
    pub from: Hp,
    /// How far below `from` it reaches its maximum.
    span: Hp,
    /// Moves a depth up to the top of 64 bits, where the high half of a product stands in for a division.
    shift: u32,
    /// The reduction at a shifted depth of 2⁶⁴.
    reduction: f64,
}

/// An amount of damage, computed as far as it can be without knowing the hull.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PrecomputedDamage {
    /// Before any defence.
    pub amount: Hp,
    past_armor: Hp,
    /// That, times [`LowHullReduction::reduction`].
    max_reduction: u64,
}

impl LowHullReduction {
    pub fn new(from: Hp, to: Hp, reduction: f64) -> Self {
        let span = (from - to).max(Hp::MIN_POSITIVE);
        let shift = span.0.leading_zeros();
        Self { from, span, shift, reduction: reduction * (1u128 << (64 - shift)) as f64 / span.0 as f64 }
    }

    #[inline]
    pub(super) fn precompute(&self, amount: Hp, fraction_past_armor: f64) -> PrecomputedDamage {
        let past_armor = amount.scaled(fraction_past_armor);
        PrecomputedDamage { amount, past_armor, max_reduction: past_armor.scaled(self.reduction).0 as u64 }
    }

    /// What is left of `damage` at this `hull`, to the nearest unit.
    #[inline]
    pub fn apply_reduction(&self, damage: PrecomputedDamage, hull: Hp) -> Hp {
        if hull >= self.from {
            return damage.past_armor;
        }
        // Branches rather than minimums, which would lengthen the dependency of each tick of an aura on the last.
        let mut depth = self.from - hull;
        if depth > self.span {
            cold_path();
            depth = self.span;
        }
        let shifted_depth = (depth.0 as u64) << self.shift;
        let reduction = Hp(((u128::from(shifted_depth) * u128::from(damage.max_reduction) + (1 << 63)) >> 64) as i64);
        if reduction > damage.past_armor {
            cold_path();
            return Hp::ZERO;
        }
        damage.past_armor - reduction
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reduction_grows_linearly_and_exactly_at_any_scale() {
        for unit in [1, 7, 60_000_000, 1_000_000_000_000] {
            let low_hull = LowHullReduction::new(Hp(400 * unit), Hp(100 * unit), 0.24);
            let left = [500, 400, 250, 100, 1]
                .map(|hull| low_hull.apply_reduction(low_hull.precompute(Hp(1000 * unit), 1.0), Hp(hull * unit)));
            assert_eq!(left, [1000, 1000, 880, 760, 760].map(|left| Hp(left * unit)));
        }
    }
}
