//! Keyed random draws.
//!
//! A draw is a function of its key and its number, never of the draws made before it. Two variants of
//! a fight therefore share their draws, and a run of shots sees the same draws in bulk as one by one.
//! Any change here changes fights, and must raise [`ENGINE_VERSION`](crate::ENGINE_VERSION).

use crate::base::units::{Countdown, Tick, UnitConverter};
use rand::Rng;
use rand_pcg::Pcg64Mcg;
use std::ops::Range;

/// The constants of wyrand, whose n-th output can be computed directly, with one multiplication.
const STEP: u64 = 0x2d35_8dcc_aa6c_78a5;
const SALT: u64 = 0x8bb8_4b93_962e_acc9;

const fn mix(state: u64) -> u64 {
    let product = state as u128 * (state ^ SALT) as u128;
    (product >> 64) as u64 ^ product as u64
}

/// SplitMix64's finalizer. Slower than `mix`, but no two inputs give one output.
const fn permute(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Names a purpose, or one stream of draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamKey(u64);

impl StreamKey {
    pub const fn new(purpose: &str) -> Self {
        Self(0).derive_from_name(purpose)
    }

    /// The key of a part that has an id.
    pub const fn derive_from_name(self, id: &str) -> Self {
        let (mut key, mut rest) = (self.derive_from_index(id.len() as u64), id.as_bytes());
        while let [byte, others @ ..] = rest {
            (key, rest) = (key.derive_from_index(*byte as u64), others);
        }
        key
    }

    /// The key of a part that has a number.
    pub const fn derive_from_index(self, number: u64) -> Self {
        Self(self.draw(number).0)
    }

    /// The stream without its first `count` draws.
    pub const fn skip(self, count: u64) -> Self {
        Self(self.0.wrapping_add(count.wrapping_mul(STEP)))
    }

    /// The stream without as many draws as the default stream has skipped to become `offset`.
    pub const fn offset_by(self, offset: Self) -> Self {
        Self(self.0.wrapping_add(offset.0))
    }

    pub const fn draw(self, number: u64) -> RandomBits {
        RandomBits(mix(self.skip(number.wrapping_add(1)).0))
    }

    /// A stream for draws that are always taken in order.
    pub fn sequence(self) -> Sequence {
        Sequence(Pcg64Mcg::new(u128::from(self.draw(0).0) << 64 | u128::from(self.draw(1).0)))
    }
}

/// The root of one fight's streams. No two pairs of seed and index have the same root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FightSeed {
    seed: u64,
    fight: u64,
}

impl FightSeed {
    pub fn new(seed: u64, index: u64) -> Self {
        let seed = permute(seed ^ SALT);
        Self { seed, fight: permute(seed.wrapping_add(index.wrapping_mul(STEP))) }
    }

    /// The seed of one fight of a level's attempt.
    pub fn for_level_fight(self, stage: usize, repeat: u32) -> Self {
        Self {
            fight: permute(self.fight.wrapping_add(((stage as u64) << 32 | u64::from(repeat)).wrapping_mul(STEP))),
            ..self
        }
    }

    pub fn stream(self, purpose: StreamKey) -> StreamKey {
        StreamKey(mix(self.fight ^ purpose.0) ^ self.seed)
    }
}

#[derive(Clone, Debug)]
pub struct Sequence(Pcg64Mcg);

impl Sequence {
    pub fn draw(&mut self) -> RandomBits {
        RandomBits(self.0.next_u64())
    }
}

impl Default for Sequence {
    fn default() -> Self {
        StreamKey::default().sequence()
    }
}

/// 64 uniform bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RandomBits(u64);

impl RandomBits {
    /// Uniform in [0, 1).
    pub fn unit(self) -> f64 {
        (self.0 >> 11) as i64 as f64 / (1u64 << 53) as f64
    }

    /// Uniform in `0..count`.
    pub fn below(self, count: usize) -> usize {
        self.between(0, count as i64 - 1) as usize
    }

    /// Uniform in `min..=max`.
    pub fn between(self, min: i64, max: i64) -> i64 {
        min + ((u128::from(self.0) * u128::from((max - min + 1) as u64)) >> 64) as i64
    }
}

/// A fixed value, or a uniform draw from a range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Uniform {
    pub min: f64,
    pub max: f64,
}

impl Uniform {
    pub fn is_fixed(self) -> bool {
        self.min == self.max
    }

    pub fn at(self, draw: RandomBits) -> f64 {
        self.min + (self.max - self.min) * draw.unit()
    }
}

/// A countdown of a fixed or a uniformly drawn length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DurationDistribution {
    min: Countdown,
    /// The maximum less the minimum.
    width: i64,
}

impl DurationDistribution {
    pub fn new(seconds: Uniform, scale: UnitConverter) -> Self {
        let min = scale.countdown(seconds.min);
        Self { min, width: scale.countdown(seconds.max).0 - min.0 }
    }

    pub fn is_fixed(self) -> bool {
        self.width == 0
    }

    /// The minimum and the maximum of [`Self::ticks`].
    pub fn tick_range(self) -> [Tick; 2] {
        [self.min.ticks(), Countdown(self.min.0 + self.width).ticks()]
    }

    pub fn ticks(self, draw: RandomBits) -> Tick {
        Countdown(self.min.0 + draw.between(0, self.width)).ticks()
    }

    pub fn period(self, draw: RandomBits) -> Tick {
        self.ticks(draw).max(1)
    }
}

/// A probability, in parts of 2⁶³.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probability(u64);

impl Probability {
    pub const CERTAIN: Self = Self(1 << 63);

    pub fn new(probability: f64) -> Self {
        Self((probability * Self::CERTAIN.0 as f64) as u64)
    }

    pub fn accepts(self, draw: RandomBits) -> bool {
        draw.0 >> 1 < self.0
    }

    /// How many of the first `count` draws of `stream` it accepts. It must not be certain, and `count` not 0.
    #[inline(always)]
    pub fn count_successes(self, mut stream: StreamKey, count: u32) -> u32 {
        // Comparing streams, rather than counting, keeps the compiler from unrolling a loop that is mostly short.
        let (end, mut success_count) = (stream.skip(count.into()), 0);
        loop {
            success_count += u32::from(stream.draw(0).0 < self.0 << 1);
            stream = stream.skip(1);
            if stream == end {
                return success_count;
            }
        }
    }

    /// The outcomes of trials `64 × index` to `64 × index + 63`, one in each bit.
    ///
    /// Compares 64 uniform numbers with the probability, a binary digit at a time. Each digit decides half
    /// of those that are still undecided, so about eight draws decide all 64.
    fn draw_word(self, key: StreamKey, index: u64) -> u64 {
        if self == Self::CERTAIN {
            return !0;
        }
        let (mut successes, mut undecided, mut digits, mut stream) = (0, !0u64, self.0 << 1, key.skip(index * 64));
        let mut compare_digit = || {
            let digit = (digits as i64 >> 63) as u64;
            let decided = undecided & (digit ^ stream.draw(0).0);
            (successes, undecided) = (successes | decided & digit, undecided ^ decided);
            (digits, stream) = (digits << 1, stream.skip(1));
            undecided != 0 && digits != 0
        };
        // A branch after each of the first few would seldom be taken.
        (0..8).for_each(|_| _ = compare_digit());
        while compare_digit() {}
        successes
    }
}

/// Numbered trials of one probability, which can be read singly or counted in runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trials {
    key: StreamKey,
    probability: Probability,
    cached_index: u64,
    cached_word: u64,
}

impl Trials {
    pub fn new(key: StreamKey, probability: Probability) -> Self {
        Self { key, probability, cached_index: u64::MAX, cached_word: 0 }
    }

    /// The outcomes of trials `64 × index` to `64 × index + 63`, from the lowest bit up.
    #[inline]
    fn get_word(&mut self, index: u64) -> u64 {
        if index != self.cached_index {
            self.load(index);
        }
        self.cached_word
    }

    #[inline(never)]
    fn load(&mut self, index: u64) {
        (self.cached_index, self.cached_word) = (index, self.probability.draw_word(self.key, index));
    }

    #[inline]
    pub fn succeeds(&mut self, trial: u64) -> bool {
        self.get_word(trial / 64) >> (trial % 64) & 1 == 1
    }

    /// Visits `trials`, of which there must be one, a word at a time. `visit` receives the number of the trial in the
    /// lowest bit, the successes, and the mask of the bits that belong to `trials`.
    #[inline(always)]
    fn for_each_word(&mut self, trials: Range<u64>, mut visit: impl FnMut(u64, u64, u64)) {
        let (mut index, mut mask, last) = (trials.start / 64, u64::MAX << (trials.start % 64), trials.end - 1);
        while index < last / 64 {
            visit(index * 64, self.get_word(index) & mask, mask);
            (index, mask) = (index + 1, u64::MAX);
        }
        mask &= u64::MAX >> (63 - last % 64);
        visit(index * 64, self.get_word(index) & mask, mask);
    }

    /// How many of these trials succeed.
    #[inline]
    pub fn count(&mut self, trials: Range<u64>) -> u64 {
        let mut successes = 0;
        self.for_each_word(trials, |_, outcomes, _| successes += u64::from(outcomes.count_ones()));
        successes
    }

    #[inline(always)]
    pub fn for_each_failure(&mut self, trials: Range<u64>, mut visit: impl FnMut(u64)) {
        self.for_each_word(trials, |first, successes, mask| {
            let mut failures = mask & !successes;
            while let Some(lowest) = failures.lowest_one() {
                visit(first + u64::from(lowest));
                failures &= failures - 1;
            }
        });
    }
}

/// Samples an index with given weights, in constant time, by inverting their cumulative sum.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightedIndex {
    /// The probability of each index or an earlier one.
    cumulative: Vec<Probability>,
    /// For each equal slice of the draws, the first index that it can give.
    guide: Vec<u32>,
}

impl WeightedIndex {
    /// `None` if no weight is above 0.
    pub fn new(weights: &[f64]) -> Option<Self> {
        let last = weights.iter().rposition(|weight| *weight > 0.0)?;
        let (total, mut sum) = (weights.iter().sum::<f64>(), 0.0);
        let earlier = weights[..last].iter().map(|weight| {
            sum += weight;
            Probability::new(sum / total)
        });
        let cumulative: Vec<_> = earlier.chain([Probability::CERTAIN]).collect();
        // With 32 slices for each index, the search past the guide seldom takes a step.
        // A large table has fewer, so that it stays small.
        let count = weights.iter().filter(|weight| **weight > 0.0).count();
        let slices = (32 * count).min(count.max(1 << 13)).next_power_of_two() as u64;
        let (width, mut index) = (Probability::CERTAIN.0 / slices, 0);
        let guide = (0..slices).map(|slice| {
            index += cumulative[index..].iter().take_while(|probability| probability.0 <= slice * width).count();
            index as u32
        });
        Some(Self { guide: guide.collect(), cumulative })
    }

    #[inline]
    pub fn sample(&self, draw: RandomBits) -> usize {
        let mut index = self.guide[draw.below(self.guide.len())] as usize;
        while !self.cumulative[index].accepts(draw) {
            index += 1;
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    fn is_within_five_sigma(count: u64, trials: u64, p: f64) -> bool {
        (count as f64 - trials as f64 * p).abs() <= 5.0 * (trials as f64 * p * (1.0 - p)).sqrt()
    }

    #[test]
    fn draws_are_those_of_wyrand() {
        assert_eq!([0, 1].map(|n| StreamKey(0).draw(n).0), [0x9a45_cd88_8d59_f0d6, 0x0144_5b6a_1896_63f5]);
    }

    #[test]
    fn neighbouring_seeds_share_no_stream() {
        let streams =
            |seed| (0..10_000).map(move |index| FightSeed::new(seed, index).stream(StreamKey::new("power")).0);
        assert_eq!((0..4).flat_map(streams).collect::<HashSet<_>>().len(), 40_000);
    }

    #[test]
    fn trials_follow_their_probability_and_count_alike_singly_and_in_runs() {
        for p in [0.0, 0.001, 0.5, 0.92, 1.0] {
            let mut trials = Trials::new(StreamKey::new("test"), Probability::new(p));
            let individual_count = (7..1_000_007).filter(|trial| trials.succeeds(*trial)).count() as u64;
            assert_eq!(trials.count(7..1_000_007), individual_count);
            assert!(is_within_five_sigma(individual_count, 1_000_000, p), "{individual_count} successes at {p}");
        }
    }

    #[test]
    fn a_higher_probability_keeps_every_success() {
        let word = |p, index| Probability::new(p).draw_word(StreamKey::new("test"), index);
        assert!((0..1000).all(|index| word(0.7, index) & !word(0.71, index) == 0));
    }

    #[test]
    fn a_weighted_index_follows_its_weights() {
        let weights = [0.0, 3.0, 0.0, 1.0, 0.004, 6.0, 0.0];
        let (table, mut counts) = (WeightedIndex::new(&weights).unwrap(), [0; 7]);
        (0..1_000_000).for_each(|n| counts[table.sample(StreamKey::new("test").draw(n))] += 1);
        assert!(counts.iter().zip(weights).all(|(count, weight)| is_within_five_sigma(
            *count,
            1_000_000,
            weight / 10.004
        )));
        assert!(WeightedIndex::new(&[0.0]).is_none());
    }
}
