//! Exact sums, sums of squares and sums of products, which merge to the same result in any order.

use super::{Bounds, Confidence, Estimate};
use ethnum::I256;
use serde::{Deserialize, Serialize};

fn multiply(left: i128, right: i128) -> I256 {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => I256::new(i128::from(left) * i128::from(right)),
        _ => I256::new(left) * I256::new(right),
    }
}

/// Computes `total += left × right`. In the usual case that is one multiplication, and only the low half changes.
#[inline(always)]
fn add_product(total: &mut I256, left: i128, right: i128) {
    if let (Ok(left), Ok(right)) = (u64::try_from(left), u64::try_from(right))
        && let Some(low) = total.low().cast_unsigned().checked_add(u128::from(left) * u128::from(right))
    {
        *total.low_mut() = low.cast_signed();
    } else {
        add_wide_product(total, left, right);
    }
}

#[cold]
#[inline(never)]
fn add_wide_product(total: &mut I256, left: i128, right: i128) {
    *total += multiply(left, right);
}

/// The sum and the sum of squares of integers. The owner keeps the count, so a 0 needs no call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredMoments", into = "StoredMoments")]
pub struct Moments {
    sum: i128,
    squares: I256,
}

/// Decimal strings, since JSON readers round large numbers.
#[derive(Serialize, Deserialize)]
struct StoredMoments(#[serde(with = "ethnum::serde::decimal")] I256, #[serde(with = "ethnum::serde::decimal")] I256);

impl From<Moments> for StoredMoments {
    fn from(moments: Moments) -> Self {
        Self(moments.sum.into(), moments.squares)
    }
}

impl From<StoredMoments> for Moments {
    fn from(StoredMoments(sum, squares): StoredMoments) -> Self {
        Self { sum: sum.as_i128(), squares }
    }
}

impl Moments {
    /// The moments of one value.
    #[inline]
    pub fn of(value: i128) -> Self {
        Self { sum: value, squares: multiply(value, value) }
    }

    /// The moments of `count` equal values.
    pub fn repeated(value: i128, count: u64) -> Self {
        let sum = value * i128::from(count);
        Self { sum, squares: multiply(sum, value) }
    }

    #[inline]
    pub fn add(&mut self, value: i128) {
        self.sum += value;
        add_product(&mut self.squares, value, value);
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.sum += other.sum;
        self.squares += other.squares;
    }

    pub fn sum(&self) -> i128 {
        self.sum
    }

    /// The mean of `count` values, of which there must be one.
    pub fn sample_mean(&self, count: u64) -> Option<f64> {
        (count > 0).then(|| self.sum as f64 / count as f64)
    }

    /// The sample variance of `count` values, of which there must be two.
    pub fn variance(&self, count: u64) -> Option<f64> {
        compute_covariance([self.sum; 2], self.squares, count)
    }

    /// The mean of `count` values that lie within `bounds`, with [`Confidence::bounded_interval`].
    pub fn estimate_mean(&self, count: u64, bounds: Bounds, confidence: Confidence) -> Estimate {
        let variance = self.variance(count).map(|variance| variance / count as f64);
        self.sample_mean(count).map_or_default(|mean| confidence.bounded_interval(mean, variance, count, bounds))
    }
}

/// A list of [`Moments`] that allocates only the entries in use. The others are 0.
#[derive(Clone, Debug, Default)]
pub struct SparseMoments {
    /// By index, the entry's position in `entries`, or [`Self::ABSENT`].
    positions: Vec<u16>,
    entries: Vec<Moments>,
}

impl SparseMoments {
    const ABSENT: u16 = u16::MAX;

    pub fn get(&self, index: usize) -> Moments {
        self.entries.get(self.find_position(index)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> &mut Moments {
        match self.find_position(index) {
            position if position < self.entries.len() => &mut self.entries[position],
            _ => self.insert(index),
        }
    }

    #[inline]
    fn find_position(&self, index: usize) -> usize {
        self.positions.get(index).copied().unwrap_or(Self::ABSENT).into()
    }

    /// Grows the lists in small steps, since a run may hold 100,000 of these.
    #[cold]
    fn insert(&mut self, index: usize) -> &mut Moments {
        if index >= self.positions.len() {
            let length = (index + 1).next_multiple_of(32);
            self.positions.reserve_exact(length - self.positions.len());
            self.positions.resize(length, Self::ABSENT);
        }
        if self.entries.len() == self.entries.capacity() {
            self.entries.reserve_exact(4);
        }
        self.positions[index] = self.entries.len() as u16;
        self.entries.push_mut(Moments::default())
    }

    /// The entries that are not 0, by ascending index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Moments)> {
        let entries =
            (0..self.positions.len()).filter_map(|index| Some((index, *self.entries.get(self.find_position(index))?)));
        entries.filter(|(_, moments)| *moments != Moments::default())
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(index, moments)| self.get_mut(index).merge(&moments));
    }
}

fn compute_covariance([left_sum, right_sum]: [i128; 2], products: I256, count: u64) -> Option<f64> {
    let scaled_covariance = products * I256::from(count) - multiply(left_sum, right_sum);
    (count > 1).then(|| scaled_covariance.as_f64() / count as f64 / (count - 1) as f64)
}

/// The sum of the products of paired integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProductSum(#[serde(with = "ethnum::serde::decimal")] I256);

impl ProductSum {
    #[inline]
    pub fn add(&mut self, left: i128, right: i128) {
        add_product(&mut self.0, left, right);
    }

    pub fn merge(&mut self, other: &Self) {
        self.0 += other.0;
    }
}

/// The first and second moments of pairs of integers: before, then after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PairedMoments {
    pub count: u64,
    pub moments: [Moments; 2],
    pub products: ProductSum,
}

impl PairedMoments {
    #[inline]
    pub fn add(&mut self, before: i128, after: i128) {
        self.count += 1;
        self.moments[0].add(before);
        self.moments[1].add(after);
        self.products.add(before, after);
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.moments.iter_mut().zip(&other.moments).for_each(|(total, partial)| total.merge(partial));
        self.products.merge(&other.products);
    }

    /// The variance of the difference between the means of two `samples` that have these pairs in common.
    ///
    /// Each sample is its moments and its size, and each mean is divided by its entry of `divisors`.
    /// By the delta method, the two means covary only through the common pairs.
    pub fn compute_change_variance(&self, samples: [(Moments, u64); 2], divisors: [f64; 2]) -> Option<f64> {
        let scales = [0, 1].map(|side| samples[side].1 as f64 * divisors[side]);
        let compute_own_variance = |side: usize| {
            let (moments, count) = samples[side];
            Some(moments.variance(count)? * count as f64 / (scales[side] * scales[side]))
        };
        let compute_offset = |side: usize| {
            let (moments, count) = samples[side];
            self.moments[side]
                .sample_mean(self.count)
                .zip(moments.sample_mean(count))
                .map_or(0.0, |(common, own)| common - own)
        };
        let within_pairs = compute_covariance(self.moments.map(|moments| moments.sum), self.products.0, self.count);
        let cross_term = within_pairs.unwrap_or(0.0) + compute_offset(0) * compute_offset(1);
        let covariance = cross_term * self.count as f64 / (scales[0] * scales[1]);
        Some((compute_own_variance(0)? + compute_own_variance(1)? - 2.0 * covariance).max(0.0))
    }
}

/// The moments of one part of a whole, for the ratio of their sums. The owner keeps the moments of the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartMoments {
    part: Moments,
    /// Of the part and the whole.
    products: ProductSum,
}

impl PartMoments {
    #[inline]
    pub fn add(&mut self, part: i128, whole: i128) {
        if part != 0 {
            self.part.add(part);
            self.products.add(part, whole);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.part.merge(&other.part);
        self.products.merge(&other.products);
    }

    /// The part's sum over the whole's, for `count` trials in which each is at most its maximum.
    ///
    /// The interval is that of the mean of `part - ratio × whole`, which is 0 at the true ratio.
    pub fn estimate_ratio(
        &self,
        whole: &Moments,
        count: u64,
        [max_part, max_whole]: [f64; 2],
        confidence: Confidence,
    ) -> Estimate {
        let Some(mean_whole) = whole.sample_mean(count).filter(|mean| *mean > 0.0) else { return Estimate::default() };
        let ratio = (self.part.sum as f64 / whole.sum as f64).min(1.0);
        let variance = compute_covariance([self.part.sum, whole.sum], self.products.0, count).and_then(|covariance| {
            let residual =
                self.part.variance(count)? - 2.0 * ratio * covariance + ratio * ratio * whole.variance(count)?;
            Some(residual.max(0.0) / count as f64)
        });
        let bounds = Bounds { min: -ratio * max_whole, max: (1.0 - ratio) * max_part };
        let residual = confidence.bounded_interval(0.0, variance, count, bounds);
        residual.map(|residual| (ratio + residual / mean_whole).clamp(0.0, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variance_is_exact_for_a_large_mean() {
        let mut moments = Moments::default();
        [1, 2, 3].iter().for_each(|offset| moments.add(10i128.pow(27) + offset));
        assert_eq!(moments.variance(3), Some(1.0));
        assert_eq!(serde_json::from_str::<Moments>(&serde_json::to_string(&moments).unwrap()).unwrap(), moments);
    }

    #[test]
    fn squares_carry_past_128_bits() {
        let mut moments = Moments::default();
        (0..5).for_each(|_| moments.add(u64::MAX.into()));
        assert_eq!(moments, Moments::repeated(u64::MAX.into(), 5));
    }

    #[test]
    fn one_value_has_a_mean_and_no_interval() {
        let estimate = |moments: Moments, count| moments.estimate_mean(count, Bounds::up_to(9.0), Confidence::LEVEL_95);
        assert_eq!(estimate(Moments::of(4), 1), Estimate { value: Some(4.0), lo: None, hi: None });
        assert_eq!(estimate(Moments::default(), 0), Estimate::default());
    }

    #[test]
    fn change_variance_of_complete_pairs_is_that_of_their_differences() {
        // In common units the differences are 1, 3 and 8: their variance is 13, and that of their mean 13 / 3.
        let mut pairs = PairedMoments::default();
        [(10, 11), (20, 23), (40, 48)].into_iter().for_each(|(before, after)| pairs.add(before, 5 * after));
        let variance = pairs.compute_change_variance(pairs.moments.map(|moments| (moments, 3)), [1.0, 5.0]);
        assert!((variance.unwrap() - 13.0 / 3.0).abs() < 1e-9, "{variance:?}");
    }
}
