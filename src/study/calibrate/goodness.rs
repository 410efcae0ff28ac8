//! The goodness-of-fit test: two-sample tests of a log against simulated fights, under one Bonferroni correction.
//!
//! `alpha` is divided equally among the aspects that the log shows, and then among each aspect's statistics. The log
//! may round down, to the nearest or up, so each one-sided p-value is the largest of those three.

use super::sample::{Cohort, MAX_FIGHT_COUNT, Record, RoundingOffset, simulate_records};
use super::{CalibrationOptions, ObservedOutcome, decide_verdict};
use crate::batch::Runner;
use crate::error::Result;
use crate::scenario::Scenario;
use crate::stats::{Binomial, Confidence, Estimate};
use crate::study::Verdict;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Discrete, Hypergeometric, Normal};
use std::collections::BTreeSet;
use strum::IntoEnumIterator;

/// Far above the indices of any run, so that a log that was itself simulated is independent of the test's fights.
const FIRST_FIGHT_INDEX: u64 = 1 << 40;

/// The fraction beyond each of these simulated quantiles is compared, in both tails.
const TAIL_PROBABILITIES: [f64; 4] = [0.01, 0.1, 0.25, 0.5];

/// The normal approximation of the rank-sum test needs this many logged values, and no majority of equal ones.
const MIN_RANK_TEST_COUNT: usize = 10;

const CURVE_POINT_COUNT: u32 = 160;

/// Whether a scenario could have produced a log.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GoodnessOfFit {
    /// `Fail` if some comparison differs, otherwise `Undecided` if the log is too small, otherwise `Pass`.
    pub verdict: Verdict,
    /// The smallest adjusted p-value.
    pub p_value: f64,
    /// The number of simulated fights.
    pub simulated_count: u64,
    /// Every comparison, by variant and aspect.
    pub comparisons: Vec<Comparison>,
    /// The kill curves of each variant.
    pub kill_curves: Vec<KillCurve>,
}

/// A property of a fight, with the fights over which it is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Aspect {
    /// The outcome of all fights.
    Outcome,
    /// The duration of wins and trades.
    KillDuration,
    /// The duration of deaths and timeouts.
    LossDuration,
    /// The damage taken in finished fights.
    DamageTaken,
    /// The killer, in fights where the player died.
    KilledBy,
    /// The phase reached in finished fights.
    Phase,
}

/// The figure of an [`Aspect`] that a [`Comparison`] shows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    /// The fraction with this outcome, killer or phase.
    FractionOf(String),
    /// The median. The test is the rank-sum test, which uses every value.
    Median,
    /// The fraction below this value.
    FractionBelow(f64),
    /// The fraction above this value.
    FractionAbove(f64),
}

/// One statistic of the log beside that of the scenario. The intervals are at 95%, each on its own.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The log's variant.
    pub variant: Option<String>,
    /// What is compared.
    pub aspect: Aspect,
    /// Which figure of it is shown.
    pub statistic: Statistic,
    /// The number of logged fights that have this aspect.
    pub observed_count: u64,
    /// The figure in the log.
    pub observed: Estimate,
    /// The figure in the simulated fights, which are quit as often as the logged ones.
    pub simulated: Estimate,
    /// The two-sided p-value, adjusted for all comparisons.
    pub p_value: f64,
    /// Whether `p_value` is at most `alpha`.
    pub differs: bool,
    /// Whether the log names a killer or a phase that the scenario does not have.
    pub is_impossible: bool,
}

/// The fraction of all fights with a kill by each time since the spawn.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KillCurve {
    /// The log's variant.
    pub variant: Option<String>,
    /// The number of its logged fights.
    pub observed_count: u64,
    /// Times in seconds, each with the fraction in the log.
    pub observed: Vec<(f64, Estimate)>,
    /// The same for the simulated fights, which are quit as often as the logged ones.
    pub simulated: Vec<(f64, Estimate)>,
}

/// The simulated fights for a cohort of `record_count` logged ones.
pub(super) fn choose_fight_count(record_count: u64, options: &CalibrationOptions) -> u64 {
    options.fight_count.unwrap_or((100 * record_count).clamp(20_000, MAX_FIGHT_COUNT / 4))
}

/// Tests each cohort against the scenario at the same index.
pub(super) fn test_scenarios(
    cohorts: &[Cohort],
    scenarios: &[Scenario],
    options: &CalibrationOptions,
    runner: &Runner,
) -> Result<GoodnessOfFit> {
    let (mut aspects, mut kill_curves, mut simulated_count) = (vec![], vec![], 0);
    for (cohort, scenario) in cohorts.iter().zip(scenarios) {
        let fight_count = choose_fight_count(cohort.records.len() as u64, options);
        let simulated = simulate_records(runner, &scenario.plan, FIRST_FIGHT_INDEX + simulated_count, fight_count)?;
        let offsets = [RoundingOffset::NEAREST, RoundingOffset::DOWN, RoundingOffset::UP];
        let samples =
            Samples { cohort, simulated: offsets.map(|offset| cohort.apply_logging(&simulated, offset).collect()) };
        aspects.extend(samples.compare_aspects().into_iter().filter(|comparisons| !comparisons.is_empty()));
        kill_curves.push(samples.build_kill_curve());
        simulated_count += fight_count;
    }
    let aspect_count = aspects.len() as f64;
    let mut comparisons = aspects.concat();
    for comparison in &mut comparisons {
        comparison.p_value = if comparison.is_impossible { 0.0 } else { (comparison.p_value * aspect_count).min(1.0) };
        comparison.differs = comparison.p_value <= options.alpha;
    }
    let p_value = comparisons.iter().map(|comparison| comparison.p_value).fold(1.0, f64::min);
    let finished_count =
        cohorts.iter().flat_map(|cohort| &cohort.records).filter(|record| record.is_finished()).count();
    let verdict = decide_verdict(p_value <= options.alpha, finished_count as u64);
    Ok(GoodnessOfFit { verdict, p_value, simulated_count, comparisons, kill_curves })
}

/// A cohort, and the simulated fights under each rounding. The first is rounded to the nearest.
struct Samples<'c> {
    cohort: &'c Cohort,
    simulated: [Vec<Record>; 3],
}

/// One aspect's values, in ascending order.
struct SortedValues {
    observed: Vec<f64>,
    simulated: [Vec<f64>; 3],
}

impl Samples<'_> {
    /// Each aspect's comparisons, with p-values that are adjusted within the aspect.
    fn compare_aspects(&self) -> [Vec<Comparison>; 6] {
        let (names, plan) = (&self.cohort.source_names, &self.cohort.scenario.plan);
        let outcomes: Vec<_> = ObservedOutcome::iter().map(|outcome| outcome.to_string()).collect();
        let is_loss = |record: &Record| record.is_finished() && !record.is_kill();
        [
            self.compare_categories(
                Aspect::Outcome,
                |record| Some(record.outcome as u32),
                |index| (outcomes[index].clone(), true),
            ),
            self.compare_numbers(Aspect::KillDuration, |record| record.is_kill().then_some(record.duration)),
            self.compare_numbers(Aspect::LossDuration, |record| is_loss(record).then_some(record.duration)),
            self.compare_numbers(Aspect::DamageTaken, |record| record.damage_taken),
            self.compare_categories(
                Aspect::KilledBy,
                |record| record.killed_by,
                |index| (names[index].clone(), index < plan.sources().count()),
            ),
            self.compare_categories(
                Aspect::Phase,
                |record| record.phase,
                |phase| (phase.to_string(), (1..=plan.phase_count).contains(&phase)),
            ),
        ]
    }

    fn sort_values(&self, read: impl Fn(&Record) -> Option<f64>) -> SortedValues {
        let sort = |records: &Vec<Record>| {
            let mut values: Vec<_> = records.iter().filter_map(&read).collect();
            values.sort_unstable_by(f64::total_cmp);
            values
        };
        SortedValues { observed: sort(&self.cohort.records), simulated: self.simulated.each_ref().map(sort) }
    }

    /// `describe` gives a category's name, and whether the scenario has it.
    fn compare_categories(
        &self,
        aspect: Aspect,
        read: impl Fn(&Record) -> Option<u32>,
        describe: impl Fn(usize) -> (String, bool),
    ) -> Vec<Comparison> {
        let values = self.sort_values(|record| read(record).map(f64::from));
        let records = self.cohort.records.iter().chain(&self.simulated[0]);
        let categories: BTreeSet<_> = records.filter_map(read).filter(|_| !values.observed.is_empty()).collect();
        let compare = |category: &u32| {
            let (name, is_possible) = describe(*category as usize);
            let count_equal = |sorted: &[f64]| {
                sorted.len() - count_below(sorted, (*category).into()) - count_above(sorted, (*category).into())
            };
            let comparison = self.compare_fractions(aspect, Statistic::FractionOf(name), &values, count_equal);
            // With two categories, both tests are the same one.
            let test_count = if categories.len() == 2 { 1.0 } else { categories.len() as f64 };
            Comparison { p_value: comparison.p_value * test_count, is_impossible: !is_possible, ..comparison }
        };
        categories.iter().map(compare).collect()
    }

    /// The rank-sum test, and the most significant of the tests at fixed quantiles. Each gets half of the error rate.
    fn compare_numbers(&self, aspect: Aspect, read: impl Fn(&Record) -> Option<f64>) -> Vec<Comparison> {
        let values = self.sort_values(read);
        let (observed, reference) = (&values.observed, &values.simulated[0]);
        if observed.is_empty() || reference.is_empty() {
            return vec![];
        }
        let compare_tails = |probability: f64| {
            let rank = (probability * (reference.len() - 1) as f64) as usize;
            // No rounding may carry more than `probability` of the simulated values past a threshold.
            let lows = values.simulated.iter().filter_map(|sorted| sorted.get(rank));
            let highs = values.simulated.iter().filter_map(|sorted| sorted.iter().nth_back(rank));
            let (low, high) =
                (lows.fold(f64::MAX, |min, low| min.min(*low)), highs.fold(0.0, |max, high| high.max(max)));
            [
                self.compare_fractions(aspect, Statistic::FractionBelow(low), &values, |sorted| {
                    count_below(sorted, low)
                }),
                self.compare_fractions(aspect, Statistic::FractionAbove(high), &values, |sorted| {
                    count_above(sorted, high)
                }),
            ]
        };
        let tails = TAIL_PROBABILITIES.map(compare_tails).concat();
        let test_count = tails.len() as f64;
        let tail = tails.into_iter().min_by(|left, right| left.p_value.total_cmp(&right.p_value));
        let tail = tail.map(|tail| Comparison { p_value: 2.0 * test_count * tail.p_value, ..tail });
        let rank_p_value = combine_tails(values.simulated.each_ref().map(|sorted| test_rank_sum(observed, sorted)));
        let median = tail.clone().map(|tail| Comparison {
            statistic: Statistic::Median,
            observed: estimate_median(observed),
            simulated: estimate_median(reference),
            p_value: 2.0 * rank_p_value,
            ..tail
        });
        median.into_iter().chain(tail).collect()
    }

    fn compare_fractions(
        &self,
        aspect: Aspect,
        statistic: Statistic,
        values: &SortedValues,
        count_matches: impl Fn(&[f64]) -> usize,
    ) -> Comparison {
        let count = |sorted: &Vec<f64>| (count_matches(sorted) as u64, sorted.len() as u64);
        let (observed, simulated) = (count(&values.observed), values.simulated.each_ref().map(count));
        Comparison {
            variant: self.cohort.variant.clone(),
            aspect,
            statistic,
            observed_count: observed.1,
            observed: Confidence::LEVEL_95.wilson_interval(observed.0, observed.1),
            simulated: Confidence::LEVEL_95.wilson_interval(simulated[0].0, simulated[0].1),
            p_value: combine_tails(simulated.map(|simulated| test_fisher_exact(observed, simulated))),
            differs: false,
            is_impossible: false,
        }
    }

    fn build_kill_curve(&self) -> KillCurve {
        let kills = self.sort_values(|record| record.is_kill().then_some(record.duration));
        let logged_durations = self.cohort.records.iter().map(|record| record.duration);
        let slow_kill = kills.simulated[0].get(kills.simulated[0].len() * 999 / 1000).copied();
        let end = 1.05 * logged_durations.chain(slow_kill).fold(0.1, f64::max);
        let build = |sorted: &[f64], fight_count: usize| {
            let times = (0..=CURVE_POINT_COUNT).map(|step| end * f64::from(step) / f64::from(CURVE_POINT_COUNT));
            let count_kills = |time| (sorted.len() - count_above(sorted, time)) as u64;
            times
                .map(|time| (time, Confidence::LEVEL_95.wilson_interval(count_kills(time), fight_count as u64)))
                .collect()
        };
        KillCurve {
            variant: self.cohort.variant.clone(),
            observed_count: self.cohort.records.len() as u64,
            observed: build(&kills.observed, self.cohort.records.len()),
            simulated: build(&kills.simulated[0], self.simulated[0].len()),
        }
    }
}

fn count_below(sorted: &[f64], threshold: f64) -> usize {
    sorted.partition_point(|value| *value < threshold)
}

fn count_above(sorted: &[f64], threshold: f64) -> usize {
    sorted.len() - sorted.partition_point(|value| *value <= threshold)
}

/// The two-sided p-value from each rounding's lower and upper tail.
fn combine_tails(tails: [[f64; 2]; 3]) -> f64 {
    let [lower, upper] = [0, 1].map(|side| tails.iter().map(|tail| tail[side]).fold(0.0, f64::max));
    2.0 * lower.min(upper)
}

/// The lower and upper tail of Fisher's exact test, or 1 for a tail that includes the mean. Each sample is a count of
/// matches and a size.
fn test_fisher_exact((matches, size): (u64, u64), (other_matches, other_size): (u64, u64)) -> [f64; 2] {
    let total = size + other_size;
    let compute_lower_tail = |count: u64, pooled_count: u64| {
        let distribution = Hypergeometric::new(total, pooled_count, size).expect("both counts are within the total");
        if count as f64 >= size as f64 * pooled_count as f64 / total as f64 {
            return 1.0;
        }
        // `cdf` would sum every term from 0, which takes seconds for a large log.
        let terms = (0..=count).rev().map(|count| libm::exp(distribution.ln_pmf(count)));
        let negligible = 1e-12 * libm::exp(distribution.ln_pmf(count));
        terms.take_while(|term| *term > negligible).sum()
    };
    let pooled = matches + other_matches;
    [compute_lower_tail(matches, pooled), compute_lower_tail(size - matches, total - pooled)]
}

/// The lower and upper tail of the Mann-Whitney test with ties, or 1 where its normal approximation does not hold.
fn test_rank_sum(observed: &[f64], simulated: &[f64]) -> [f64; 2] {
    let mut pooled = [observed, simulated].concat();
    pooled.sort_by(f64::total_cmp);
    let tie_sizes = || pooled.chunk_by(|left, right| left == right).map(|tie| tie.len() as f64);
    let (total, pair_count) = (pooled.len() as f64, observed.len() as f64 * simulated.len() as f64);
    if observed.len().min(simulated.len()) < MIN_RANK_TEST_COUNT || tie_sizes().any(|size| size > total / 2.0) {
        return [1.0; 2];
    }
    let centred_rank =
        |value: &f64| (count_below(simulated, *value) as f64 - count_above(simulated, *value) as f64) / 2.0;
    let tie_correction = tie_sizes().map(|size| size.powi(3) - size).sum::<f64>() / (total * (total - 1.0));
    let deviation = (pair_count / 12.0 * (total + 1.0 - tie_correction)).sqrt();
    let z = observed.iter().map(centred_rank).sum::<f64>() / deviation;
    [Normal::standard().cdf(z), Normal::standard().sf(z)]
}

/// The median of values that are at least 0, with a distribution-free interval between two order statistics.
fn estimate_median(sorted: &[f64]) -> Estimate {
    let (low_rank, high_rank) = Binomial { trials: sorted.len() as u64, p: 0.5 }.central(Confidence::LEVEL_95.alpha);
    Estimate {
        value: Some(sorted[(sorted.len() - 1) / 2]),
        lo: Some((low_rank as usize).checked_sub(1).map_or(0.0, |index| sorted[index])),
        hi: sorted.get(high_rank as usize).copied(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of the C(8, 4) = 70 ways to split four matches among two samples of four, 1 gives none and 16 give one.
    #[test]
    fn fisher_tails_match_enumeration() {
        let [lower, upper] = test_fisher_exact((1, 4), (3, 4));
        assert!((lower - 17.0 / 70.0).abs() < 1e-12 && upper == 1.0);
    }

    /// With ten values above ten others, U − E[U] is 50 and its variance is 10 × 10 × 21 / 12.
    #[test]
    fn rank_sum_matches_closed_form() {
        let values: Vec<_> = (0..20).map(f64::from).collect();
        let [_, upper] = test_rank_sum(&values[10..], &values[..10]);
        assert!((upper / Normal::standard().sf(50.0 / 175f64.sqrt()) - 1.0).abs() < 1e-9);
    }
}
