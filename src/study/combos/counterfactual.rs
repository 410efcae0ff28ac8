//! Simulates a set, and the same elites with fewer affixes or with an interaction disabled.
//!
//! A fight depends only on its index, its elite's rarity and archetype, and its affixes. Different sets draw the same
//! elite for many indices, so most fights of a bare elite or of a single affix are simulated once and then looked up.

use super::sums::{Contrast, Effect, EffectSums, FightSummary};
use crate::batch::{Accumulator, Estimator, Evaluator, FightAggregate, Runner};
use crate::catalog::{AffixSet, InteractionId};
use crate::error::Result;
use crate::metric::{Metric, Row};
use crate::plan::{Plan, SetOdds};
use crate::stats::{Confidence, Estimate};
use std::collections::HashMap;
use std::ops::Range;

/// The trials that share a cache. Blocks run in parallel.
const BLOCK_TRIAL_COUNT: usize = 128;

/// The fight indices that a cache covers, which bounds its memory.
const CACHE_FIGHT_COUNT: u64 = 1 << 15;

/// One affix set, on the elites that roll some sets.
pub struct Trial<'o> {
    pub set: AffixSet,
    pub elites: Vec<&'o SetOdds>,
    /// The probability of `set`. `None` if it cannot be rolled.
    pub probability: Option<f64>,
    pub fight_count: u64,
    /// How many of those fights are repeated with each affix alone. 0 unless `set` is a pair.
    pub synergy_fight_count: u64,
    /// The fight indices that are repeated with each of some interactions disabled. They may exceed `fight_count`.
    pub interaction_samples: Vec<(InteractionId, Range<u64>)>,
}

impl Trial<'_> {
    /// The progress that this trial reports.
    pub fn count_fights(&self) -> u64 {
        let sample_counts = self
            .interaction_samples
            .iter()
            .map(|(_, Range { start, end })| end - start + end.saturating_sub(self.fight_count.max(*start)));
        2 * (self.fight_count + self.synergy_fight_count) + sample_counts.sum::<u64>()
    }

    /// The end of all fight indices that it uses.
    fn get_end_index(&self) -> u64 {
        self.interaction_samples.iter().map(|(_, indices)| indices.end).fold(self.fight_count, u64::max)
    }
}

pub struct Measurement {
    pub aggregate: FightAggregate,
    estimator: Estimator,
    pub against_bare: Effect,
    pub contrast: Option<Contrast>,
    pub interactions: Vec<(InteractionId, EffectSums)>,
}

impl Measurement {
    pub fn estimate(&self, metric: &Metric) -> Estimate {
        self.estimator.estimate(&self.aggregate, metric, Confidence::LEVEL_95)
    }
}

/// An aggregate, and its fights in any order.
#[derive(Clone)]
struct Recording {
    aggregate: FightAggregate,
    fights: Vec<FightSummary>,
}

impl Accumulator for Recording {
    fn add(&mut self, plan: &Plan, row: &Row) {
        self.aggregate.add(plan, row);
        self.fights.push(FightSummary::new(row));
    }

    fn merge(&mut self, other: &Self) {
        self.aggregate.merge(&other.aggregate);
        self.fights.extend(&other.fights);
    }
}

/// The fights of the counterfactual sets, for a range of indices.
struct FightCache<'r> {
    runner: &'r Runner,
    indices: Range<u64>,
    /// By set, then by offset in `indices`: one fight for each elite drawn so far.
    fights: HashMap<AffixSet, Vec<Vec<FightSummary>>>,
}

impl FightCache<'_> {
    fn intersect(&self, indices: &Range<u64>) -> Range<u64> {
        indices.start.max(self.indices.start)..indices.end.min(self.indices.end)
    }

    /// Each of `originals`, which are fights of `plan`, with `set` as the elite's affixes.
    fn replace_affixes(&mut self, plan: &Plan, originals: &[FightSummary], set: AffixSet) -> Result<Vec<FightSummary>> {
        let get_offset = |fight: &FightSummary| (fight.index - self.indices.start) as usize;
        let cached = self.fights.entry(set).or_default();
        let length = originals.iter().map(|fight| get_offset(fight) + 1).fold(cached.len(), usize::max);
        cached.resize_with(length, Vec::new);
        let (mut replaced, mut missing_positions) = (originals.to_vec(), vec![]);
        for (position, fight) in replaced.iter_mut().enumerate() {
            match cached[get_offset(fight)].iter().find(|known| known.cell == fight.cell) {
                Some(known) => *fight = *known,
                None => missing_positions.push(position),
            }
        }
        self.runner.report_progress((originals.len() - missing_positions.len()) as u64);
        if !missing_positions.is_empty() {
            let missing = missing_positions.iter().map(|position| &originals[*position]);
            let simulated = repeat_fights(self.runner, &plan.with_affix_set(set), missing)?;
            for (position, fight) in missing_positions.into_iter().zip(simulated) {
                cached[get_offset(&fight)].push(fight);
                replaced[position] = fight;
            }
        }
        Ok(replaced)
    }
}

/// Simulates the indices of `originals` under `plan`, in the same order.
fn repeat_fights<'f>(
    runner: &Runner,
    plan: &Plan,
    originals: impl IntoIterator<Item = &'f FightSummary>,
) -> Result<Vec<FightSummary>> {
    let indices: Vec<_> = originals.into_iter().map(|fight| fight.index).collect();
    Evaluator::from_indices(runner, &indices).map_rows(plan, FightSummary::new)
}

/// A trial's sums so far.
struct TrialState<'t> {
    trial: &'t Trial<'t>,
    plan: Plan,
    aggregate: FightAggregate,
    against_bare: EffectSums,
    contrast: Contrast,
    /// In the order of [`Trial::interaction_samples`].
    interactions: Vec<(InteractionId, EffectSums)>,
}

impl<'t> TrialState<'t> {
    fn new(plan: &Plan, trial: &'t Trial) -> Self {
        let plan = plan.conditioned_on_sets(&trial.elites);
        Self {
            trial,
            plan: if trial.probability.is_some() { plan } else { plan.with_affix_set(trial.set) },
            aggregate: FightAggregate::default(),
            against_bare: EffectSums::default(),
            contrast: Contrast::default(),
            interactions: trial.interaction_samples.iter().map(|(id, _)| (*id, EffectSums::default())).collect(),
        }
    }

    /// Simulates the trial's fights among the indices of `cache`.
    fn simulate(&mut self, cache: &mut FightCache, metrics: &[&Metric]) -> Result<()> {
        let (plan, indices) = (&self.plan, cache.intersect(&(0..self.trial.fight_count)));
        let empty = Recording { aggregate: FightAggregate::for_metrics(plan, metrics.iter().copied()), fights: vec![] };
        let Recording { aggregate, fights } = Evaluator::new(cache.runner, indices).evaluate(plan, empty)?;
        if cache.indices.start == 0 {
            self.aggregate = aggregate;
        } else {
            self.aggregate.merge(&aggregate);
        }
        let bare_fights = cache.replace_affixes(plan, &fights, AffixSet::EMPTY)?;
        self.against_bare.add_pairs(&bare_fights, &fights);
        self.measure_interactions(cache, &fights)?;
        if cache.indices.start < self.trial.synergy_fight_count {
            let pairs = fights.into_iter().zip(bare_fights);
            let (both, neither): (Vec<_>, Vec<_>) =
                pairs.filter(|(fight, _)| fight.index < self.trial.synergy_fight_count).unzip();
            let affixes = self.plan.catalog.sort_by_name(self.trial.set);
            let first = cache.replace_affixes(&self.plan, &both, AffixSet::EMPTY.with(affixes[0]))?;
            let second = cache.replace_affixes(&self.plan, &both, AffixSet::EMPTY.with(affixes[1]))?;
            for position in 0..both.len() {
                self.contrast.add([&both, &first, &second, &neither].map(|fights| fights[position]));
            }
        }
        Ok(())
    }

    /// `fights` are the trial's own, among the indices of `cache`.
    fn measure_interactions(&mut self, cache: &FightCache, fights: &[FightSummary]) -> Result<()> {
        for ((id, indices), (_, sums)) in self.trial.interaction_samples.iter().zip(&mut self.interactions) {
            let indices = cache.intersect(indices);
            if indices.is_empty() {
                continue;
            }
            let mut enabled: Vec<_> = fights.iter().filter(|fight| indices.contains(&fight.index)).copied().collect();
            let remaining = indices.start.max(self.trial.fight_count)..indices.end;
            enabled.extend(Evaluator::new(cache.runner, remaining).map_rows(&self.plan, FightSummary::new)?);
            sums.add_pairs(&repeat_fights(cache.runner, &self.plan.without_interaction(*id), &enabled)?, &enabled);
        }
        Ok(())
    }

    fn finish(self, bare_estimator: &Estimator) -> Measurement {
        let estimator = Estimator::new(&self.plan);
        let against_bare = self.against_bare.estimate_effect(&self.plan, [bare_estimator, &estimator]);
        Measurement {
            aggregate: self.aggregate,
            estimator,
            against_bare: if self.trial.set.is_empty() { against_bare.without_intervals() } else { against_bare },
            contrast: (self.contrast.fight_count > 0).then_some(self.contrast),
            interactions: self.interactions,
        }
    }
}

/// Measures each of `trials`, and returns what `summarize` keeps of it. Only `metrics` are recorded.
pub fn measure_trials<T: Send>(
    runner: &Runner,
    plan: &Plan,
    trials: &[Trial],
    metrics: &[&Metric],
    summarize: impl Fn(&Trial, Measurement) -> T + Sync,
) -> Result<Vec<T>> {
    // The bounds over all bare elites also hold for those that roll one set.
    let bare_estimator = Estimator::new(&plan.with_affix_set(AffixSet::EMPTY));
    let blocks = runner.map_jobs(trials.chunks(BLOCK_TRIAL_COUNT), |block| {
        let mut states: Vec<_> = block.iter().map(|trial| TrialState::new(plan, trial)).collect();
        let end_index = block.iter().map(Trial::get_end_index).max().unwrap_or(0);
        for first_index in (0..end_index).step_by(CACHE_FIGHT_COUNT as usize) {
            let mut cache =
                FightCache { runner, indices: first_index..first_index + CACHE_FIGHT_COUNT, fights: HashMap::new() };
            for state in states.iter_mut().filter(|state| first_index < state.trial.get_end_index()) {
                state.simulate(&mut cache, metrics)?;
            }
        }
        Ok(states.into_iter().map(|state| summarize(state.trial, state.finish(&bare_estimator))).collect::<Vec<_>>())
    })?;
    Ok(blocks.into_iter().flatten().collect())
}
