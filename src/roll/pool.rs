//! The pool as one archetype draws from it, with affixes identified by their position in the pool.

use std::ops::RangeInclusive;

/// A subset of the pool. Bit i stands for the pool's i-th affix, in catalog order.
pub type Mask = u64;

/// The maximum number of affixes in a pool.
pub const MAX_POOL_SIZE: usize = Mask::BITS as usize;

/// The positions of the bits of `mask`, in ascending order.
pub fn iterate_positions(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let position = mask.lowest_one()?;
        mask &= mask - 1;
        Some(position as usize)
    })
}

/// A multiplier on the weight of one affix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bias {
    pub position: usize,
    pub factor: f64,
}

/// One archetype's weights and exclusions.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightedPool {
    /// The weights as written. The bias is separate, so that the exact odds can multiply without rounding.
    base_weights: Vec<f64>,
    bias: Option<Bias>,
    /// For each affix, the union of the exclusion lists that contain it.
    conflicts: Vec<Mask>,
    /// The affixes with a weight above 0.
    drawable: Mask,
}

impl WeightedPool {
    pub fn new(base_weights: Vec<f64>, bias: Option<Bias>, conflicts: Vec<Mask>) -> Self {
        let drawable = base_weights.iter().enumerate().map(|(position, weight)| Mask::from(*weight > 0.0) << position);
        Self { drawable: drawable.sum(), base_weights, bias, conflicts }
    }

    pub fn size(&self) -> usize {
        self.base_weights.len()
    }

    /// The base weight and the bias factor of an affix. Its weight is their product.
    pub fn get_weight_factors(&self, position: usize) -> [f64; 2] {
        let bias = self.bias.filter(|bias| bias.position == position);
        [self.base_weights[position], bias.map_or(1.0, |bias| bias.factor)]
    }

    /// The weight of each affix, with the bias applied.
    pub fn list_weights(&self) -> Vec<f64> {
        (0..self.size()).map(|position| self.get_weight_factors(position).iter().product()).collect()
    }

    /// The affixes that the next draw chooses among, after `drawn`.
    pub fn find_candidates(&self, drawn: Mask) -> Mask {
        let excluded = iterate_positions(drawn).fold(drawn, |excluded, position| excluded | self.conflicts[position]);
        self.drawable & !excluded
    }

    /// The numbers of draws that end in `set`: its size, or more if no candidate is left.
    pub fn get_final_draw_counts(&self, set: Mask) -> RangeInclusive<usize> {
        let size = set.count_ones() as usize;
        size..=if self.find_candidates(set) == 0 { self.size() } else { size }
    }

    /// Whether a roll can end in `set`, given the probability of each number of draws.
    pub fn can_end_in(&self, set: Mask, band: &[f64]) -> bool {
        set & !self.drawable == 0
            && iterate_positions(set).all(|position| (self.conflicts[position] & set).count_ones() <= 1)
            && band[self.get_final_draw_counts(set)].iter().any(|probability| *probability > 0.0)
    }

    /// The affixes that can be exchanged with the one at `position` without changing any probability, itself included.
    pub fn find_equivalents(&self, position: usize) -> Mask {
        let get_key = |position| (self.get_weight_factors(position), self.conflicts[position]);
        (0..self.size()).map(|other| Mask::from(get_key(other) == get_key(position)) << other).sum()
    }
}
