//! What the tests could have missed. A defect counts as detectable if it fails a test with probability [`POWER`].

use super::cells::{CellData, load_cells};
use super::counts::RollCounts;
use super::result::{Family, MinimumDetectableEffects, UntestedBand};
use super::statistics::{PooledCounts, Statistic, StatisticTest};
use crate::batch::Runner;
use crate::error::Result;
use crate::roll::{Rarity, RollRules};
use crate::stats::{Binomial, Confidence};
use crate::study::bisect_boundary;

const POWER: f64 = 0.9;
/// The range of reported bias weights, as the logarithm of a factor on either side of the rules' weight.
const MAX_LOG_FACTOR: f64 = 7.0;

/// The null distribution of the bias test, under the rules' bias weight and under another.
pub struct BiasPower {
    null_distribution: Binomial,
    weight: f64,
    /// 1, which is a missing bias, unless that is the rules' weight.
    other_weight: f64,
    other_probability: f64,
    level: f64,
}

/// The distribution of the bias test's count. `None` if no cell leaves a choice about its favoured affix.
///
/// If no roll is informative, it has 0 trials and the probability of a log with one roll of each set.
fn find_bias_distribution(pool_size: usize, cells: &[CellData]) -> Option<Binomial> {
    let pool_counts = |cells: &[CellData]| {
        let count = PooledCounts::new(pool_size, cells, |cell| cell.favoured != 0).get(Statistic::Bias)?;
        Some(count.get_null_distribution())
    };
    let observed = pool_counts(cells)?;
    if observed.trials > 0 {
        return Some(observed);
    }
    let mut uniform_cells = cells.to_vec();
    uniform_cells.iter_mut().flat_map(|cell| &mut cell.sets).for_each(|set| set.count = 1);
    Some(Binomial { trials: 0, ..pool_counts(&uniform_cells)? })
}

/// `None` if the rules have no bias that could be tested.
pub fn measure_bias_power(
    runner: &Runner,
    counts: &RollCounts,
    cells: &[CellData],
    alpha: f64,
) -> Result<Option<BiasPower>> {
    let (rules, weight) = (counts.rules(), counts.rules().bias_weight);
    let Some(null_distribution) = find_bias_distribution(rules.pool.len(), cells) else { return Ok(None) };
    let other_weight = if weight == 1.0 { 2.0 } else { 1.0 };
    let other_cells = load_cells(runner, &RollRules { bias_weight: other_weight, ..rules.clone() }, counts)?;
    Ok(find_bias_distribution(rules.pool.len(), &other_cells).map(|other| BiasPower {
        null_distribution,
        weight,
        other_weight,
        other_probability: other.p,
        level: alpha * Family::Bias.alpha_fraction(),
    }))
}

impl BiasPower {
    /// The number of rolls like these `roll_count` that detects a missing bias. `None` if these are enough.
    pub fn find_required_roll_count(&self, roll_count: u64) -> Option<u64> {
        const MAX_TRIAL_COUNT: u64 = 1 << 36;
        let Binomial { trials: trial_count, p } = self.null_distribution;
        if self.weight == 1.0 {
            return None;
        }
        let is_enough = |trials: u64| {
            let (min_count, max_count) = Binomial { trials, p }.central(self.level);
            let missing_bias = Binomial { trials, p: self.other_probability };
            1.0 - missing_bias.at_least(min_count) + missing_bias.at_least(max_count + 1) >= POWER
        };
        let upper_bound = (4..36).map(|exponent| 1 << exponent).find(|trials| is_enough(*trials));
        let upper_bound = upper_bound.unwrap_or(MAX_TRIAL_COUNT);
        if trial_count >= 2 * upper_bound || is_enough(trial_count) {
            return None;
        }
        let min_trial_count =
            bisect_boundary(upper_bound as f64, 0.0, |trials| is_enough(trials as u64)).max(trial_count as f64);
        let rolls_per_trial = if trial_count == 0 { 1.0 } else { roll_count as f64 / trial_count as f64 };
        // The power of a discrete test is not monotonic in the sample size, hence the margin.
        Some((1.1 * min_trial_count * rolls_per_trial).ceil() as u64)
    }

    /// The bias weights that could have passed. The log-odds of the favoured affix is taken as linear in log weight.
    fn find_undetected_weights(&self) -> [f64; 2] {
        let compute_log_odds = |probability: f64| libm::log(probability / (1.0 - probability));
        let log_odds = compute_log_odds(self.null_distribution.p);
        let slope = (compute_log_odds(self.other_probability) - log_odds) / libm::log(self.other_weight / self.weight);
        [0.0, 1.0].map(|limit| {
            let probability = find_detectable_probability(self.null_distribution, self.level, limit);
            let log_factor = (compute_log_odds(probability) - log_odds) / slope;
            self.weight * libm::exp(log_factor.clamp(-MAX_LOG_FACTOR, MAX_LOG_FACTOR))
        })
    }
}

fn get_power_quantile() -> f64 {
    Confidence::from_alpha(2.0 * (1.0 - POWER)).z
}

/// The nearest detectable probability between that of `null` and `limit`, or `limit` if none is detectable.
fn find_detectable_probability(null: Binomial, level: f64, limit: f64) -> f64 {
    // One count is added for the discreteness of the test.
    let critical_distance = Confidence::from_alpha(level).z * null.deviation() + 1.0;
    let power_quantile = get_power_quantile();
    bisect_boundary(limit, null.p, |p| {
        let alternative = Binomial { p, ..null };
        (alternative.mean() - null.mean()).abs() >= critical_distance + power_quantile * alternative.deviation()
    })
}

/// The smallest absolute error in a test's probability that is detectable in either direction.
fn find_detectable_error(test: &StatisticTest) -> f64 {
    let null = test.null_distribution;
    let [below, above] = [0.0, 1.0].map(|limit| (find_detectable_probability(null, test.level, limit) - null.p).abs());
    below.max(above)
}

fn count_rolls(cells: &[CellData], rarity: Rarity) -> u64 {
    cells.iter().filter(|cell| cell.rarity == rarity).map(|cell| cell.roll_count).sum()
}

pub fn list_untested_bands(counts: &RollCounts, cells: &[CellData], alpha: f64) -> Vec<UntestedBand> {
    // The standard deviation of one roll is at most 0.5, so an error of 0.5 takes (z_level + z_power)² rolls.
    let level = alpha * Family::Band.alpha_fraction() / Rarity::ALL.len() as f64;
    let required_roll_count = (Confidence::from_alpha(level).z + get_power_quantile()).powi(2).ceil() as u64;
    let rarities = counts.rarities().iter().copied().filter(|rarity| counts.rules().can_roll(*rarity));
    let bands =
        rarities.map(|rarity| UntestedBand { rarity, roll_count: count_rolls(cells, rarity), required_roll_count });
    bands.filter(|band| band.roll_count < required_roll_count).collect()
}

pub fn find_detectable_effects(
    rules: &RollRules,
    cells: &[CellData],
    tests: &[StatisticTest],
    bias_power: Option<&BiasPower>,
) -> MinimumDetectableEffects {
    let list_tests = |family| tests.iter().filter(move |test| test.statistic.family() == family);
    // An impossible number of affixes is detected by its first occurrence.
    let roll_counts =
        Rarity::ALL.into_iter().filter(|rarity| rules.can_roll(*rarity)).map(|rarity| count_rolls(cells, rarity));
    let unseen_errors = roll_counts.filter(|count| *count > 0).map(|count| -libm::log(1.0 - POWER) / count as f64);
    let entry_errors = list_tests(Family::Entry).map(|test| find_detectable_error(test) / test.null_distribution.p);
    MinimumDetectableEffects {
        bias_weight: bias_power
            .filter(|power| power.null_distribution.trials > 0)
            .map(BiasPower::find_undetected_weights),
        band: list_tests(Family::Band).map(find_detectable_error).chain(unseen_errors).max_by(f64::total_cmp),
        entry: entry_errors.max_by(f64::total_cmp),
    }
}
