//! Measures every affix set that an elite can roll, the synergy of each pair, and the effect of each interaction.

mod allocation;
mod counterfactual;
mod sums;

pub use sums::Effect;

use crate::batch::{Estimator, Evaluator, FightAggregate, Runner};
use crate::catalog::{AffixSet, InteractionId};
use crate::error::{Result, bail};
use crate::metric::{Measure, Metric, Outcome};
use crate::plan::{Plan, SetOdds};
use crate::scenario::Scenario;
use crate::stats::{Confidence, Estimate, apply_holm};
use crate::study::validation::check_fight_count;
use allocation::Allocation;
use counterfactual::{Measurement, Trial};
use rand::SeedableRng;
use rand_distr::{Binomial, Distribution};
use rand_pcg::Pcg32;
use serde::Serialize;
use std::collections::BTreeMap;
use std::ops::Range;
use sums::{Contrast, EFFECT_METRICS, EffectSums};

/// A set is a stalemate if its timeout rate is significantly above this.
pub const STALEMATE_TIMEOUT_RATE: f64 = 0.02;

/// The settings of [`simulate_combos`].
#[derive(Clone, Debug)]
pub struct CombosOptions {
    /// Fights for each set and each interaction. In a large pool, only some sets get this many.
    pub fight_count: u64,
}

impl Default for CombosOptions {
    fn default() -> Self {
        Self { fight_count: 20_000 }
    }
}

/// The result of [`simulate_combos`]. Every interval is at 95%, on its own.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Combos {
    /// Whether the pool was too large to give every set [`CombosOptions::fight_count`] fights.
    pub is_screened: bool,
    /// The names of [`SetResult::metrics`]. After screening, the only column means are duration and damage taken.
    pub metric_names: Vec<String>,
    /// Every set, by descending lower limit of its loss rate, and then by damage taken.
    pub sets: Vec<SetResult>,
    /// Every pair of affixes that one elite can have, by descending synergy.
    pub synergies: Vec<Synergy>,
    /// Every enabled interaction whose affixes one elite can have.
    pub interactions: Vec<InteractionResult>,
}

/// The fights of the elites that roll one set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SetResult {
    /// The affixes, in alphabetical order.
    pub affixes: Vec<String>,
    /// The exact probability that an elite rolls this set.
    pub probability: f64,
    /// The number of fights behind each estimate.
    pub fight_count: u64,
    /// The fraction of fights that were not won.
    pub loss_rate: Estimate,
    /// In the order of [`Combos::metric_names`].
    pub metrics: Vec<Estimate>,
    /// The change from the same elites without affixes.
    pub against_bare: Effect,
    /// Whether its timeout rate exceeds [`STALEMATE_TIMEOUT_RATE`], with a correction for the number of sets.
    pub is_stalemate: bool,
    /// The minimum damage per second, as a fraction of max HP, that out-damages its regeneration.
    pub break_even_damage_rate: Option<f64>,
}

/// How much more often two affixes beat the player than their separate effects predict.
///
/// All four loss rates are over the same elites and draws: those that roll exactly the pair, or else those that roll
/// any set with it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Synergy {
    /// The affixes, in alphabetical order.
    pub affixes: [String; 2],
    /// The number of fights behind each loss rate.
    pub fight_count: u64,
    /// The loss rate with both, minus that with each alone, plus that with neither.
    pub synergy: Estimate,
    /// Whether it differs from 0 after Holm's correction over all pairs.
    pub is_significant: bool,
    /// The loss rates with both affixes, the first alone, the second alone, and neither.
    pub loss_rates: [Estimate; 4],
}

/// The effect of one interaction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InteractionResult {
    /// The interaction's id.
    pub interaction: String,
    /// The affixes that it needs, in alphabetical order.
    pub affixes: Vec<String>,
    /// The exact probability that an elite has them all.
    pub probability: f64,
    /// The change from the same fights with the interaction disabled.
    pub effect: Effect,
}

impl Combos {
    /// The estimate of a metric for one of [`Self::sets`]. `None` if it is not in [`Self::metric_names`].
    pub fn get_estimate(&self, set: &SetResult, metric_name: &str) -> Option<Estimate> {
        set.metrics.get(self.metric_names.iter().position(|name| name == metric_name)?).copied()
    }
}

/// Simulates each affix set on the elites that roll it, so that rare sets are measured as well as common ones.
///
/// ```
/// use affix_sim::study::combos::{CombosOptions, simulate_combos};
/// use affix_sim::{Runner, Scenario};
///
/// let scenario = Scenario::load("scenarios/elites.toml")?;
/// let combos = simulate_combos(&Runner::default(), &scenario, &CombosOptions { fight_count: 50 })?;
/// let (worst, safest) = (&combos.sets[0], &combos.sets[combos.sets.len() - 1]);
/// assert!(worst.loss_rate.lo > safest.loss_rate.hi);
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If the scenario has no `[elite]`, if `fight_count` is 0, or if the study is cancelled.
pub fn simulate_combos(runner: &Runner, scenario: &Scenario, options: &CombosOptions) -> Result<Combos> {
    let design = Design::new(scenario, options)?;
    let plan = design.plan;
    let fight_counts = design.allocation.allocate_fights(&design.odds, |candidates, indices| {
        let evaluator = Evaluator::new(runner, indices);
        runner.map_jobs(candidates, |index| {
            let plan = plan.conditioned_on_sets(&[&design.odds[*index]]);
            let empty = FightAggregate::for_metrics(&plan, [plan.schema.expect_metric("damage_taken.mean")]);
            Ok(evaluator.evaluate(&plan, empty)?.risk_score(&plan))
        })
    })?;
    let metrics = design.list_metrics();
    let timeout_confidence = Confidence::LEVEL_95.split(design.odds.len());
    let summarize = |trial: &Trial, measurement: Measurement| {
        let set = trial.probability.map(|probability| {
            let aggregate = &measurement.aggregate;
            let timeout_count = aggregate.outcomes[Outcome::Timeout as usize];
            let timeout_rate = timeout_confidence.wilson_interval(timeout_count, trial.fight_count);
            let result = SetResult {
                affixes: list_names(plan, trial.set),
                probability,
                fight_count: trial.fight_count,
                loss_rate: aggregate.estimate_loss_rate(Confidence::LEVEL_95),
                metrics: metrics.iter().map(|metric| measurement.estimate(metric)).collect(),
                against_bare: measurement.against_bare,
                is_stalemate: timeout_rate.lo > Some(STALEMATE_TIMEOUT_RATE),
                break_even_damage_rate: plan.compute_break_even_damage_rate(trial.set),
            };
            (aggregate.risk_score(plan), result)
        });
        (set, measurement.contrast.map(|contrast| (trial.set, contrast)), measurement.interactions)
    };
    let trials = design.list_trials(&fight_counts);
    let results = counterfactual::measure_trials(runner, plan, &trials, &metrics, summarize)?;
    let (sets, contrasts, interactions): (Vec<_>, Vec<_>, Vec<_>) = results.into_iter().collect();
    let mut sets: Vec<_> = sets.into_iter().flatten().collect();
    sets.sort_by(|left, right| right.0.total_cmp(&left.0));
    Ok(Combos {
        is_screened: design.allocation.is_screened(),
        metric_names: metrics.iter().map(|metric| metric.name.clone()).collect(),
        sets: sets.into_iter().map(|(_, result)| result).collect(),
        synergies: rank_synergies(plan, &Vec::from_iter(contrasts.into_iter().flatten())),
        interactions: design.summarize_interactions(interactions.into_iter().flatten()),
    })
}

/// About how much progress [`simulate_combos`] reports in all. Exact unless the pool is screened.
///
/// # Errors
/// As [`simulate_combos`].
pub fn count_fights(scenario: &Scenario, options: &CombosOptions) -> Result<u64> {
    let design = Design::new(scenario, options)?;
    let mut total = 0;
    let fight_counts = design.allocation.allocate_fights(&design.odds, |candidates, indices| {
        total += candidates.len() as u64 * (indices.end - indices.start);
        Ok(vec![0.0; candidates.len()])
    })?;
    let trials = design.list_trials(&fight_counts);
    Ok(total + trials.iter().map(Trial::count_fights).sum::<u64>())
}

/// What is to be simulated.
struct Design<'p> {
    plan: &'p Plan,
    odds: Vec<SetOdds>,
    /// Each pair that some set contains, with the indices of those sets in `odds`.
    pairs: BTreeMap<AffixSet, Vec<usize>>,
    allocation: Allocation,
}

impl<'p> Design<'p> {
    fn new(scenario: &'p Scenario, options: &CombosOptions) -> Result<Self> {
        let plan = &scenario.plan;
        if plan.cells().is_empty() || plan.is_level() {
            bail!("`{}` has no [elite] of its own, so it rolls no affixes", scenario.name());
        }
        check_fight_count(options.fight_count)?;
        let (odds, mut pairs) = (plan.list_set_odds(), BTreeMap::<_, Vec<_>>::new());
        for (index, SetOdds { set, .. }) in odds.iter().enumerate() {
            for first in set.iter() {
                for second in set.iter().filter(|second| first < *second) {
                    pairs.entry(AffixSet::from_iter([first, second])).or_default().push(index);
                }
            }
        }
        let allocation = Allocation::new(options.fight_count, odds.len(), pairs.len());
        Ok(Self { plan, odds, pairs, allocation })
    }

    /// A large pool would otherwise give a table of thousands of rows by hundreds of columns.
    fn list_metrics(&self) -> Vec<&'p Metric> {
        let is_essential = |metric: &Metric| {
            !matches!(metric.measure, Measure::Mean { .. }) || EFFECT_METRICS.contains(&&*metric.name)
        };
        self.plan
            .schema
            .metrics
            .iter()
            .filter(|metric| !self.allocation.is_screened() || is_essential(metric))
            .collect()
    }

    /// A trial for each set, and one for each pair that is rolled only within larger sets. The smallest sets are first.
    fn list_trials(&self, fight_counts: &[u64]) -> Vec<Trial<'_>> {
        let synergy_fight_count = self.allocation.synergy_fight_count;
        let set_trials = self.odds.iter().zip(fight_counts).zip(self.sample_interactions()).map(
            |((odds, fight_count), interaction_samples)| {
                let synergy_fight_count = if odds.set.len() == 2 { synergy_fight_count } else { 0 };
                let fight_count = synergy_fight_count.max(*fight_count);
                Trial {
                    set: odds.set,
                    elites: vec![odds],
                    probability: Some(odds.chance),
                    interaction_samples,
                    fight_count,
                    synergy_fight_count,
                }
            },
        );
        let pairs =
            self.pairs.iter().filter(|(pair, indices)| indices.iter().all(|index| self.odds[*index].set != **pair));
        let pair_trials = pairs.map(|(pair, indices)| Trial {
            set: *pair,
            elites: indices.iter().map(|index| &self.odds[*index]).collect(),
            probability: None,
            interaction_samples: vec![],
            fight_count: synergy_fight_count,
            synergy_fight_count,
        });
        let mut trials: Vec<_> = set_trials.chain(pair_trials).collect();
        trials.sort_by_key(|trial| trial.set.len());
        trials
    }

    fn summarize_interactions(
        &self,
        samples: impl Iterator<Item = (InteractionId, EffectSums)>,
    ) -> Vec<InteractionResult> {
        let mut totals = BTreeMap::<_, EffectSums>::new();
        samples.for_each(|(id, sums)| totals.entry(id).or_default().merge(&sums));
        let summarize = |(id, sums): (InteractionId, EffectSums)| {
            let info = self.plan.catalog.interaction(id);
            let sets = self.odds.iter().filter(|odds| odds.set.is_superset(info.required_affixes()));
            InteractionResult {
                interaction: info.id.clone(),
                affixes: list_names(self.plan, info.required_affixes()),
                probability: sets.map(|odds| odds.chance).sum(),
                effect: sums.estimate_effect(
                    self.plan,
                    [&self.plan.without_interaction(id), self.plan].map(Estimator::new).each_ref(),
                ),
            }
        };
        totals.into_iter().map(summarize).collect()
    }

    /// For each set, the fight indices with which it takes part in the sample of each enabled interaction.
    ///
    /// An interaction's indices are divided among its sets by a multinomial draw on their probabilities. That is a
    /// random sample of the elites that have it, and its fights with the interaction enabled are the sets' own.
    fn sample_interactions(&self) -> Vec<Vec<(InteractionId, Range<u64>)>> {
        let (catalog, fight_count) = (&self.plan.catalog, self.allocation.max_fight_count);
        let mut samples = vec![vec![]; self.odds.len()];
        for id in catalog.interaction_ids().filter(|id| self.plan.is_interaction_enabled(*id)) {
            let required = catalog.interaction(id).required_affixes();
            let sets: Vec<_> =
                self.odds.iter().zip(&mut samples).filter(|(odds, _)| odds.set.is_superset(required)).collect();
            let mut remaining_probability: f64 = sets.iter().map(|(odds, _)| odds.chance).sum();
            let (mut rng, mut start, set_count) = (Pcg32::seed_from_u64(self.plan.seed), 0, sets.len());
            for (position, (odds, sample)) in sets.into_iter().enumerate() {
                let is_last = position + 1 == set_count;
                let binomial = Binomial::new(fight_count - start, odds.chance / remaining_probability).ok();
                let end =
                    binomial.filter(|_| !is_last).map_or(fight_count, |binomial| start + binomial.sample(&mut rng));
                sample.extend((start < end).then_some((id, start..end)));
                (start, remaining_probability) = (end, remaining_probability - odds.chance);
            }
        }
        samples
    }
}

fn list_names(plan: &Plan, set: AffixSet) -> Vec<String> {
    plan.catalog.list_names(set).into_iter().map(str::to_owned).collect()
}

fn rank_synergies(plan: &Plan, contrasts: &[(AffixSet, Contrast)]) -> Vec<Synergy> {
    let is_significant = |index: usize, level| contrasts[index].1.estimate_synergy(level).excludes_zero();
    let levels = apply_holm(contrasts.len(), Confidence::LEVEL_95, is_significant);
    let synergies = contrasts.iter().zip(levels).map(|((pair, contrast), level)| {
        let names = plan.catalog.list_names(*pair);
        Synergy {
            affixes: [0, 1].map(|position| names[position].to_owned()),
            fight_count: contrast.fight_count,
            synergy: contrast.estimate_synergy(Confidence::LEVEL_95),
            is_significant: level.is_some(),
            loss_rates: contrast
                .loss_counts
                .map(|count| Confidence::LEVEL_95.wilson_interval(count, contrast.fight_count)),
        }
    });
    let mut synergies: Vec<_> = synergies.collect();
    let get_value = |synergy: &Synergy| synergy.synergy.value.unwrap_or(0.0);
    synergies.sort_by(|left, right| get_value(right).total_cmp(&get_value(left)));
    synergies
}
