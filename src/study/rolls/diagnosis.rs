//! Finds the likely causes of a failure: greedily, the known defects that make the rolls most likely.

use super::cells::CellData;
use super::counts::RollCounts;
use super::likelihood::{Likelihood, load_model_cells};
use super::model::{Model, WeightError};
use super::result::Cause;
use super::statistics::{Statistic, StatisticTest, run_tests};
use crate::batch::Runner;
use crate::catalog::{AffixId, AffixSet};
use crate::error::Result;
use crate::roll::{Mask, Rarity, RollRules};
use crate::stats::Confidence;

const MAX_CAUSE_COUNT: usize = 4;
/// The log-likelihood that a cause must gain.
const MIN_GAIN: f64 = 3.0;
/// The log-likelihood that each fitted parameter adds to [`MIN_GAIN`].
const PARAMETER_PENALTY: f64 = 3.0;
/// The number of archetypes whose bias is examined. Each pair of them is a hypothesis.
const MAX_ARCHETYPE_COUNT: usize = 30;
/// The number of affixes whose weight is fitted in one round: those with the largest residuals.
const MAX_FITTED_AFFIX_COUNT: usize = 3;
/// The number of violated exclusion lists that are examined singly.
const MAX_EXCLUSION_COUNT: usize = 10;

/// A kind of defect, before its size is fitted.
#[derive(Clone, Copy, PartialEq)]
enum Hypothesis<'a> {
    BiasOnFirstDrawOnly,
    WithReplacement,
    WeightsIgnored,
    ArchetypeWeightsIgnored,
    /// One list, or all of them.
    ExclusionIgnored(Option<AffixSet>),
    BiasWeight,
    Band(Rarity),
    NeverDrawn(AffixId),
    Weight {
        position: usize,
        includes_favoured: bool,
    },
    SwappedBiases(&'a str, &'a str),
    WrongBias(&'a str, Option<AffixId>),
}

impl Hypothesis<'_> {
    fn affects_archetype(self, archetype: &str) -> bool {
        match self {
            Self::SwappedBiases(left, right) => archetype == left || archetype == right,
            Self::WrongBias(name, _) => archetype == name,
            _ => true,
        }
    }

    fn has_factor(self) -> bool {
        matches!(self, Self::BiasWeight | Self::Weight { .. })
    }
}

/// A hypothesis, fitted on top of the causes found so far.
struct Candidate<'a> {
    hypothesis: Hypothesis<'a>,
    factor: f64,
    /// The gain in log-likelihood, less the penalty.
    score: f64,
}

/// The causes, and whether the rolls pass under rules with those defects.
pub fn find_causes(runner: &Runner, counts: &RollCounts, cells: &[CellData], alpha: f64) -> Result<(Vec<Cause>, bool)> {
    let Some(likelihood) = Likelihood::new(counts) else { return Ok((vec![], false)) };
    let mut search = CauseSearch { rules: counts.rules(), cells, likelihood, model: Model::new(counts.rules()) };
    let (mut causes, mut accepted, mut model_cells) = (vec![], vec![], None);
    loop {
        let current_cells = model_cells.as_deref().unwrap_or(cells);
        let tests = run_tests(counts.rules(), current_cells, alpha);
        let has_impossible_set = current_cells.iter().flat_map(|cell| &cell.sets).any(|set| set.probability == 0.0);
        if !has_impossible_set && !tests.iter().any(StatisticTest::has_failed) {
            let is_explained = !causes.is_empty();
            return Ok((causes, is_explained));
        }
        let mut hypotheses = if causes.len() < MAX_CAUSE_COUNT { search.list_hypotheses(&tests) } else { vec![] };
        hypotheses.retain(|hypothesis| !accepted.contains(hypothesis));
        let Some(best) = search.find_best_candidate(runner, hypotheses)? else { return Ok((causes, false)) };
        causes.extend(search.describe_cause(&best));
        accepted.push(best.hypothesis);
        search.model = search.build_model(best.hypothesis, best.factor);
        model_cells = load_model_cells(&search.model, counts);
        if model_cells.is_none() {
            return Ok((causes, false));
        }
    }
}

struct CauseSearch<'a> {
    rules: &'a RollRules,
    /// With the probabilities of `rules`.
    cells: &'a [CellData<'a>],
    likelihood: Likelihood<'a>,
    /// The rules with the causes found so far.
    model: Model,
}

impl<'a> CauseSearch<'a> {
    fn list_observed_sets(&self) -> impl Iterator<Item = Mask> {
        self.cells.iter().flat_map(|cell| &cell.sets).filter(|set| set.count > 0).map(|set| set.mask)
    }

    /// Of two hypotheses with equal scores, the earlier is chosen.
    fn list_hypotheses(&self, tests: &[StatisticTest]) -> Vec<Hypothesis<'a>> {
        let rules = self.rules;
        let mut hypotheses = vec![Hypothesis::BiasOnFirstDrawOnly, Hypothesis::WithReplacement];
        hypotheses.extend([Hypothesis::WeightsIgnored, Hypothesis::ArchetypeWeightsIgnored, Hypothesis::BiasWeight]);
        hypotheses.extend(Rarity::ALL.map(Hypothesis::Band));

        let is_violated = |list: &&AffixSet| {
            let list = rules.to_mask(**list);
            self.list_observed_sets().any(|set| (set & list).count_ones() > 1)
        };
        let violated: Vec<_> = rules.exclusions.iter().filter(is_violated).take(MAX_EXCLUSION_COUNT).collect();
        hypotheses.extend(violated.iter().map(|list| Hypothesis::ExclusionIgnored(Some(**list))));
        hypotheses.extend((violated.len() > 1).then_some(Hypothesis::ExclusionIgnored(None)));

        let observed_affixes = rules.to_set(self.list_observed_sets().fold(0, |all, set| all | set));
        hypotheses.extend(rules.pool.difference(observed_affixes).iter().map(Hypothesis::NeverDrawn));

        let mut entry_tests: Vec<_> =
            tests.iter().filter(|test| matches!(test.statistic, Statistic::Entry(_))).collect();
        entry_tests.sort_by(|left, right| left.compare_significance(right));
        for test in entry_tests.into_iter().take(MAX_FITTED_AFFIX_COUNT) {
            if let Statistic::Entry(affix) = test.statistic {
                let position = affix.trailing_zeros() as usize;
                hypotheses
                    .extend([true, false].map(|includes_favoured| Hypothesis::Weight { position, includes_favoured }));
            }
        }

        let biased = self.likelihood.archetypes().filter(|name| self.model.rules.bias_of(name).is_some());
        let biased: Vec<_> = biased.take(MAX_ARCHETYPE_COUNT).collect();
        for (index, name) in biased.iter().enumerate() {
            hypotheses.extend(biased[..index].iter().map(|other| Hypothesis::SwappedBiases(other, name)));
            hypotheses.extend(rules.pool.iter().map(Some).chain([None]).map(|id| Hypothesis::WrongBias(name, id)));
        }
        hypotheses
    }

    fn find_best_candidate(&self, runner: &Runner, hypotheses: Vec<Hypothesis<'a>>) -> Result<Option<Candidate<'a>>> {
        let evaluate_archetype = |name| (name, self.likelihood.evaluate(&self.model, |other| other == name));
        let current: Vec<_> = self.likelihood.archetypes().map(evaluate_archetype).collect();
        let fit_candidate = |hypothesis: Hypothesis<'a>| {
            let build_model = |factor| self.build_model(hypothesis, factor);
            let factor = if hypothesis.has_factor() { self.likelihood.fit_factor(build_model)? } else { 1.0 };
            let before: f64 =
                current.iter().filter(|entry| hypothesis.affects_archetype(entry.0)).map(|entry| entry.1).sum();
            let after = self.likelihood.evaluate(&build_model(factor), |name| hypothesis.affects_archetype(name));
            let score = after - before - PARAMETER_PENALTY * self.count_parameters(hypothesis) as f64;
            (score > MIN_GAIN).then_some(Candidate { hypothesis, factor, score })
        };
        let candidates = runner.map_jobs(hypotheses, |hypothesis| Ok(fit_candidate(hypothesis)))?;
        Ok(candidates.into_iter().flatten().min_by(|left, right| right.score.total_cmp(&left.score)))
    }

    fn count_parameters(&self, hypothesis: Hypothesis) -> usize {
        match hypothesis {
            Hypothesis::Band(rarity) => self.count_sizes(rarity).iter().filter(|count| **count > 0).count().max(2) - 1,
            Hypothesis::BiasWeight | Hypothesis::Weight { .. } | Hypothesis::WrongBias(..) => 1,
            _ => 0,
        }
    }

    /// The number of rolls of `rarity` that have each number of affixes.
    fn count_sizes(&self, rarity: Rarity) -> Vec<u64> {
        let mut counts = vec![0; self.rules.pool.len() + 1];
        for set in self.cells.iter().filter(|cell| cell.rarity == rarity).flat_map(|cell| &cell.sets) {
            counts[set.mask.count_ones() as usize] += set.count;
        }
        counts
    }

    /// The current model with `hypothesis` applied. `factor` is its size, if it has one.
    fn build_model(&self, hypothesis: Hypothesis, factor: f64) -> Model {
        self.model.with_change(|model| match hypothesis {
            Hypothesis::BiasOnFirstDrawOnly => model.is_bias_on_first_draw_only = true,
            Hypothesis::WithReplacement => model.is_with_replacement = true,
            Hypothesis::WeightsIgnored => model.rules.weights.clear(),
            Hypothesis::ArchetypeWeightsIgnored => model.rules.archetype_weights.clear(),
            Hypothesis::ExclusionIgnored(ignored) => {
                model.rules.exclusions.retain(|list| ignored.is_some_and(|ignored| ignored != *list));
            }
            Hypothesis::BiasWeight => model.rules.bias_weight = factor,
            Hypothesis::Band(rarity) => {
                let counts = self.count_sizes(rarity);
                let total = counts.iter().sum::<u64>().max(1) as f64;
                model.rules.bands[rarity as usize] = counts.iter().map(|count| *count as f64 / total).collect();
            }
            Hypothesis::NeverDrawn(id) => {
                model.rules.weights.insert(id, 0.0);
                model.rules.archetype_weights.values_mut().for_each(|weights| _ = weights.remove(&id));
            }
            Hypothesis::Weight { position, includes_favoured } => {
                model.weight_errors.push(WeightError { position, factor, includes_favoured });
            }
            Hypothesis::SwappedBiases(left, right) => {
                let swapped =
                    [(left, right), (right, left)].map(|(name, other)| (name.into(), self.model.rules.bias[other]));
                model.rules.bias.extend(swapped);
            }
            Hypothesis::WrongBias(name, favoured) => {
                model.rules.bias.remove(name);
                model.rules.bias.extend(favoured.map(|id| (name.to_owned(), id)));
            }
        })
    }

    fn describe_cause(&self, &Candidate { hypothesis, factor, .. }: &Candidate) -> Option<Cause> {
        let get_name = |id| self.rules.catalog.affix(id).id.clone();
        let get_favoured = |archetype| self.model.rules.bias_of(archetype).map(get_name);
        let estimate_factor = || self.likelihood.estimate_factor(factor, |factor| self.build_model(hypothesis, factor));
        Some(match hypothesis {
            Hypothesis::BiasOnFirstDrawOnly => Cause::BiasOnFirstDrawOnly,
            Hypothesis::WithReplacement => Cause::WithReplacement,
            Hypothesis::WeightsIgnored => Cause::WeightsIgnored,
            Hypothesis::ArchetypeWeightsIgnored => Cause::ArchetypeWeightsIgnored,
            Hypothesis::ExclusionIgnored(list) => {
                let ids = self.rules.catalog.sort_by_name(list.unwrap_or(AffixSet::EMPTY));
                Cause::ExclusionIgnored { affixes: ids.into_iter().map(get_name).collect() }
            }
            Hypothesis::BiasWeight => {
                Cause::BiasWeight { observed: estimate_factor(), expected: self.rules.bias_weight }
            }
            Hypothesis::Band(rarity) => self.describe_band(rarity)?,
            Hypothesis::NeverDrawn(id) => Cause::NeverDrawn { affix: get_name(id) },
            Hypothesis::Weight { position, includes_favoured } => {
                let affix = get_name(self.rules.pool.iter().nth(position)?);
                Cause::Weight { affix, factor: estimate_factor(), includes_favoured }
            }
            Hypothesis::SwappedBiases(left, right) => Cause::SwappedBiases {
                archetypes: [left.to_owned(), right.to_owned()],
                affixes: [get_favoured(right)?, get_favoured(left)?],
            },
            Hypothesis::WrongBias(name, favoured) => Cause::WrongBias {
                archetype: name.to_owned(),
                observed: favoured.map(get_name),
                expected: get_favoured(name)?,
            },
        })
    }

    /// Names an impossible number of affixes if there is one, and otherwise the one with the largest error.
    fn describe_band(&self, rarity: Rarity) -> Option<Cause> {
        let counts = self.count_sizes(rarity);
        let roll_count: u64 = counts.iter().sum();
        let mut probabilities = vec![0.0; counts.len()];
        for cell in self.cells.iter().filter(|cell| cell.rarity == rarity) {
            for set in &cell.sets {
                probabilities[set.mask.count_ones() as usize] +=
                    set.probability * cell.roll_count as f64 / roll_count as f64;
            }
        }
        // Rounded, so that of two sizes with equal errors the larger is named.
        let get_error =
            |size: usize| ((counts[size] as f64 / roll_count as f64 - probabilities[size]).abs() * 1e9).round() as u64;
        let size = (0..counts.len())
            .max_by_key(|size| (counts[*size] > 0 && probabilities[*size] == 0.0, get_error(*size)))?;
        let observed = Confidence::LEVEL_95.wilson_interval(counts[size], roll_count);
        Some(Cause::Band { rarity, affix_count: size, observed, expected: probabilities[size] })
    }
}
