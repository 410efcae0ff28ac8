//! The likelihood of the observed rolls under a [`Model`], and the fit of one factor.

use super::cells::CellData;
use super::counts::RollCounts;
use super::model::{Model, SubsetLattice};
use crate::roll::{DrawGraph, Rarity};
use crate::stats::{Confidence, Estimate};
use crate::study::bisect_boundary;
use argmin::core::{CostFunction, Executor};
use argmin::solver::brent::BrentOpt;

/// The probability given to an impossible roll, so that the rest of the evidence still counts.
const MIN_PROBABILITY: f64 = 1e-12;
/// The range of a fitted factor, as a logarithm on either side of 1.
const MAX_LOG_FACTOR: f64 = 7.0;

/// The observed rolls of one archetype.
struct ArchetypeSample<'a> {
    name: &'a str,
    lattice: SubsetLattice,
    rarities: Vec<Rarity>,
    /// For each of `rarities`, the node and the count of each observed set.
    observations: Vec<Vec<((usize, usize), u64)>>,
}

impl ArchetypeSample<'_> {
    fn compute_log_likelihood(&self, model: &Model) -> f64 {
        let probabilities = model.compute_probabilities(self.name, &self.rarities, &self.lattice);
        let sum_rarity = |(rarity, observations): (&Rarity, &Vec<_>)| -> f64 {
            let band = model.rules.get_band(*rarity);
            let compute_term = |&(node, count): &(_, u64)| {
                count as f64 * libm::log(probabilities.get_probability(node, &band).max(MIN_PROBABILITY))
            };
            observations.iter().map(compute_term).sum()
        };
        self.rarities.iter().zip(&self.observations).map(sum_rarity).sum()
    }
}

/// The observed rolls, indexed for the evaluation of many models.
pub struct Likelihood<'a>(Vec<ArchetypeSample<'a>>);

impl<'a> Likelihood<'a> {
    /// `None` if the observed sets have too many subsets.
    pub fn new(counts: &'a RollCounts) -> Option<Self> {
        let mut samples = vec![];
        for archetype in counts.archetypes() {
            let lattice = SubsetLattice::new(archetype.sets.iter().flat_map(|sets| sets.keys().copied()))?;
            let observed = Rarity::ALL.into_iter().zip(&archetype.sets).filter(|(_, sets)| !sets.is_empty());
            let (rarities, observations): (Vec<_>, _) = observed
                .map(|(rarity, sets)| {
                    (rarity, sets.iter().map(|(set, count)| (lattice.find_node(*set), *count)).collect())
                })
                .unzip();
            if !rarities.is_empty() {
                samples.push(ArchetypeSample { name: &archetype.name, lattice, rarities, observations });
            }
        }
        Some(Self(samples))
    }

    /// The archetypes that have rolls.
    pub fn archetypes(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|sample| sample.name)
    }

    /// The log-likelihood of the rolls of the archetypes that `is_included` selects.
    pub fn evaluate(&self, model: &Model, is_included: impl Fn(&str) -> bool) -> f64 {
        self.0.iter().filter(|sample| is_included(sample.name)).map(|sample| sample.compute_log_likelihood(model)).sum()
    }

    /// The factor for which `build_model` gives the most likely model.
    pub fn fit_factor(&self, build_model: impl Fn(f64) -> Model) -> Option<f64> {
        struct Cost<F>(F);
        impl<F: Fn(f64) -> f64> CostFunction for Cost<F> {
            type Param = f64;
            type Output = f64;

            fn cost(&self, log_factor: &f64) -> Result<f64, argmin::core::Error> {
                Ok(self.0(*log_factor))
            }
        }
        let cost = Cost(|log_factor| -self.evaluate(&build_model(libm::exp(log_factor)), |_| true));
        let executor = Executor::new(cost, BrentOpt::new(-MAX_LOG_FACTOR, MAX_LOG_FACTOR));
        executor.configure(|state| state.max_iters(60)).run().ok()?.state.best_param.map(libm::exp)
    }

    /// A fitted `factor` with its 95% profile-likelihood interval.
    pub fn estimate_factor(&self, factor: f64, build_model: impl Fn(f64) -> Model + Sync) -> Estimate {
        let evaluate_at = |log_factor: f64| self.evaluate(&build_model(libm::exp(log_factor)), |_| true);
        let threshold = evaluate_at(libm::log(factor)) - Confidence::LEVEL_95.z.powi(2) / 2.0;
        let find_limit =
            |far| libm::exp(bisect_boundary(libm::log(factor), far, |log_factor| evaluate_at(log_factor) >= threshold));
        let (lo, hi) = rayon::join(|| find_limit(-MAX_LOG_FACTOR), || find_limit(MAX_LOG_FACTOR));
        Estimate::new(factor, lo, hi)
    }
}

/// Each cell of the archetypes that have rolls, with the probabilities of `model`. `None` if it has too many sets.
pub fn load_model_cells<'a>(model: &Model, counts: &'a RollCounts) -> Option<Vec<CellData<'a>>> {
    let (rules, mut cells) = (&model.rules, vec![]);
    for archetype in counts.archetypes() {
        let has_rolls = |rarity: &Rarity| !archetype.sets[*rarity as usize].is_empty();
        let rarities: Vec<_> = Rarity::ALL.into_iter().filter(has_rolls).collect();
        let graph =
            DrawGraph::new(rules.get_weighted_pool(&archetype.name), model.get_max_draw_count(&rarities)).ok()?;
        // With replacement, a roll can end in any set that the draws reach.
        let sets = graph.list_outcomes(&vec![1.0; rules.pool.len() + 1]).ok()?;
        let lattice = SubsetLattice::new(sets.iter().copied())?;
        let probabilities = model.compute_probabilities(&archetype.name, &rarities, &lattice);
        for rarity in rarities {
            let band = rules.get_band(rarity);
            let entries = sets.iter().map(|set| (*set, probabilities.get_probability(lattice.find_node(*set), &band)));
            let (possible, observed) = (entries.filter(|entry| entry.1 > 0.0), &archetype.sets[rarity as usize]);
            cells.push(CellData::new(counts.rules(), (rarity, &archetype.name), observed, possible));
        }
    }
    Some(cells)
}
