//! Counts of integer values, which give exact percentiles.

use super::{Binomial, Confidence, Estimate, Moments, PagedArray};
use serde::{Deserialize, Serialize};

/// A value and the number of its occurrences.
type Bin = (u32, u64);

/// The number of occurrences of each value.
///
/// Values are kept in a plain list until counters would take less memory, since a run has a histogram for each of up
/// to 100,000 affix sets. After that the list buffers the increments, so that their cache misses overlap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Bin>", into = "Vec<Bin>")]
pub struct Histogram {
    counts: PagedArray,
    buffer: Vec<u32>,
}

impl Histogram {
    const MIN_FLUSH_LENGTH: usize = 256;

    #[inline]
    pub fn add(&mut self, value: u32) {
        if self.buffer.len() == self.buffer.capacity() {
            self.flush_or_grow();
        }
        self.buffer.push(value);
    }

    #[cold]
    fn flush_or_grow(&mut self) {
        let length = self.buffer.len();
        let prefers_counters =
            || !self.counts.is_empty() || are_counters_smaller(length as u64, self.buffer.iter().copied());
        if length >= Self::MIN_FLUSH_LENGTH && prefers_counters() {
            self.buffer.drain(..).for_each(|value| *self.counts.get_mut(value) += 1);
            self.buffer.shrink_to(Self::MIN_FLUSH_LENGTH);
        } else {
            self.buffer.reserve_exact((length / 2).max(8));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.counts.iter().for_each(|(value, count)| *self.counts.get_mut(value) += count);
        other.buffer.iter().for_each(|value| self.add(*value));
    }

    /// By ascending value.
    fn collect_bins(&self) -> Vec<Bin> {
        let mut buffer = self.buffer.clone();
        buffer.sort_unstable();
        let buffered = buffer.chunk_by(u32::eq).map(|run| (run[0], run.len() as u64));
        let mut bins: Vec<_> = self.counts.iter().chain(buffered).collect();
        // The stable sort merges the two sorted runs in linear time.
        bins.sort_by_key(|(value, _)| *value);
        bins.chunk_by(|left, right| left.0 == right.0)
            .map(|run| (run[0].0, run.iter().map(|bin| bin.1).sum()))
            .collect()
    }

    /// Each distinct value and its count, by ascending value.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        self.collect_bins().into_iter()
    }

    /// As [`Self::iter`], but in any order and with repeated values.
    fn iter_unsorted(&self) -> impl Iterator<Item = Bin> {
        self.counts.iter().chain(self.buffer.iter().map(|value| (*value, 1)))
    }

    /// The number of values.
    pub fn count(&self) -> u64 {
        self.count_where(|_| true)
    }

    /// The number of values that satisfy `predicate`.
    pub fn count_where(&self, predicate: impl Fn(u32) -> bool) -> u64 {
        self.iter_unsorted().filter(|(value, _)| predicate(*value)).map(|(_, count)| count).sum()
    }

    pub fn moments(&self) -> Moments {
        let mut moments = Moments::default();
        self.iter_unsorted().for_each(|(value, count)| moments.merge(&Moments::repeated(value.into(), count)));
        moments
    }

    /// The smallest value that `percent` of `trials` do not exceed. A trial that is not in the histogram is infinite.
    pub fn percentile_value(&self, percent: u8, trials: u64) -> Option<u32> {
        find_order_statistic(&self.collect_bins(), compute_rank(percent, trials))
    }

    /// That percentile, with an interval between two order statistics that holds for any distribution.
    pub fn estimate_percentile(&self, percent: u8, trials: u64, confidence: Confidence) -> Estimate {
        let (min_count, max_count) = Binomial { trials, p: f64::from(percent) / 100.0 }.central(confidence.alpha);
        let bins = self.collect_bins();
        let get_value = |rank| find_order_statistic(&bins, rank).map(f64::from);
        Estimate {
            value: get_value(compute_rank(percent, trials)),
            lo: if min_count == 0 { Some(0.0) } else { get_value(min_count) },
            hi: get_value(max_count + 1),
        }
    }
}

fn compute_rank(percent: u8, trials: u64) -> u64 {
    (trials * u64::from(percent)).div_ceil(100)
}

/// The `rank`-th smallest value, counted from 1.
fn find_order_statistic(bins: &[Bin], rank: u64) -> Option<u32> {
    let mut cumulative_count = 0;
    bins.iter().find_map(|(value, count)| {
        cumulative_count += count;
        (cumulative_count >= rank).then_some(*value)
    })
}

/// Whether 8-byte counters up to the maximum of `values` take less memory than `count` 4-byte values.
fn are_counters_smaller(count: u64, values: impl Iterator<Item = u32>) -> bool {
    count >= 2 * u64::from(values.max().unwrap_or(0))
}

impl PartialEq for Histogram {
    fn eq(&self, other: &Self) -> bool {
        self.collect_bins() == other.collect_bins()
    }
}

impl Eq for Histogram {}

impl From<Histogram> for Vec<Bin> {
    fn from(histogram: Histogram) -> Self {
        histogram.collect_bins()
    }
}

impl From<Vec<Bin>> for Histogram {
    fn from(bins: Vec<Bin>) -> Self {
        let mut histogram = Self::default();
        let total_count = bins.iter().fold(0u64, |total, (_, count)| total.saturating_add(*count));
        if are_counters_smaller(total_count, bins.iter().map(|(value, _)| *value)) {
            bins.into_iter().for_each(|(value, count)| *histogram.counts.get_mut(value) += count);
        } else {
            histogram.buffer.reserve_exact(total_count as usize);
            histogram
                .buffer
                .extend(bins.into_iter().flat_map(|(value, count)| std::iter::repeat_n(value, count as usize)));
        }
        histogram
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_treat_absent_trials_as_infinite() {
        let mut histogram = Histogram::default();
        (1..=60).for_each(|n| histogram.add(n * 100));
        // Of 100 trials, the median's interval runs from rank 40 to rank 61, which is not reached.
        let median = histogram.estimate_percentile(50, 100, Confidence::LEVEL_95);
        assert_eq!(median, Estimate { value: Some(5000.0), lo: Some(4000.0), hi: None });
        assert_eq!(histogram.estimate_percentile(90, 100, Confidence::LEVEL_95), Estimate::default());
    }

    #[test]
    fn counts_are_exact_across_flushes_and_merges() {
        let [mut left, mut right] = [Histogram::default(), Histogram::default()];
        (0..7000).for_each(|n| if n < 4500 { &mut left } else { &mut right }.add(n * 3 % 700));
        left.merge(&right);
        assert!(left.iter().eq((0..700).map(|value| (value, 10))));
        assert_eq!(Histogram::from(Vec::from(left.clone())), left);
        assert_eq!(left.moments().sum(), 10 * 699 * 700 / 2);
    }
}
