//! Exact odds, in fractions. Shares no arithmetic with the sampler, so that each checks the other.
//!
//! Weights are scaled to integers, and all states of one size share a denominator, so that only a final result needs a
//! greatest common divisor. The last draw, which has most of the states, is evaluated on demand.

use super::draw_graph::{DrawGraph, RollLimitError, get_max_draw_count};
use super::fraction::{Fraction, compute_exact_band, parse_decimal, to_float};
use super::pool::{Mask, WeightedPool, iterate_positions};
use super::rarity::Rarity;
use super::rules::RollRules;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, ToPrimitive, Zero};
use std::collections::BTreeMap;

/// The maximum size of the numerators of one level, in bits.
const MAX_LEVEL_BITS: u64 = 1 << 30;

/// The states of one size, from which a further draw is made.
struct Level {
    /// For each state, the probability that the first draws give one particular set of it, times `denominator`.
    numerators: Vec<BigInt>,
    denominator: BigInt,
    /// For each state, the total weight of the candidates of the next draw.
    totals: Vec<BigInt>,
}

/// The exact odds of one archetype.
pub struct ArchetypeOdds<'a> {
    rules: &'a RollRules,
    graph: DrawGraph,
    weights: Vec<BigInt>,
    levels: Vec<Level>,
}

/// The least common multiple of `multiple` and a much smaller `factor`.
fn extend_lcm(multiple: BigInt, factor: &BigInt) -> BigInt {
    let common_divisor = (&multiple % factor).gcd(factor);
    multiple * (factor / common_divisor)
}

/// The weights as integers with the same ratios.
fn scale_weights(pool: &WeightedPool) -> Vec<BigInt> {
    let compute_weight = |position| pool.get_weight_factors(position).map(parse_decimal).into_iter().product();
    let weights: Vec<Fraction> = (0..pool.size()).map(compute_weight).collect();
    let scale = weights.iter().map(Fraction::denom).fold(BigInt::one(), extend_lcm);
    weights.iter().map(|weight| (weight * &scale).to_integer()).collect()
}

/// The sum of `(denominator, numerator)` pairs, unreduced. Halving keeps the operands of each product balanced.
fn sum_fractions(terms: &[(&BigInt, BigInt)]) -> (BigInt, BigInt) {
    match terms {
        [] => (BigInt::one(), BigInt::zero()),
        [(denominator, numerator)] => ((*denominator).clone(), numerator.clone()),
        _ => {
            let (left, right) = terms.split_at(terms.len() / 2);
            let (left, right) = (sum_fractions(left), sum_fractions(right));
            (&left.0 * &right.0, left.1 * right.0 + right.1 * left.0)
        }
    }
}

impl<'a> ArchetypeOdds<'a> {
    /// Prepares the odds of `archetype` for each of `rarities`.
    pub fn new(rules: &'a RollRules, archetype: &str, rarities: &[Rarity]) -> Result<Self, RollLimitError> {
        let draw_counts = rarities.iter().map(|rarity| get_max_draw_count(&rules.get_band(*rarity)));
        let max_draw_count = draw_counts.max().unwrap_or(0);
        let graph = DrawGraph::new(rules.get_weighted_pool(archetype), max_draw_count)?;
        let mut odds = Self { rules, weights: scale_weights(graph.pool()), graph, levels: vec![] };
        for size in 0..max_draw_count {
            let (numerators, denominator) =
                if size == 0 { (vec![BigInt::one()], BigInt::one()) } else { odds.compute_numerators(size)? };
            let totals = odds.graph.levels()[size].iter().map(|state| odds.sum_candidate_weights(*state)).collect();
            odds.levels.push(Level { numerators, denominator, totals });
        }
        Ok(odds)
    }

    fn sum_candidate_weights(&self, state: Mask) -> BigInt {
        iterate_positions(self.graph.pool().find_candidates(state)).map(|position| &self.weights[position]).sum()
    }

    /// For each affix of `set`, its position and the index of the state before it was drawn last.
    fn list_last_draws(&self, set: Mask) -> impl Iterator<Item = (usize, usize)> {
        iterate_positions(set).filter_map(move |position| Some((position, self.graph.find_state(set ^ 1 << position)?)))
    }

    /// The numerators of the states of `size` affixes, and their denominator.
    fn compute_numerators(&self, size: usize) -> Result<(Vec<BigInt>, BigInt), RollLimitError> {
        let (parents, states) = (&self.levels[size - 1], &self.graph.levels()[size]);
        let max_bits = MAX_LEVEL_BITS / states.len().max(parents.totals.len()).max(1) as u64;
        let mut distinct_totals: Vec<_> = parents.totals.iter().filter(|total| !total.is_zero()).collect();
        distinct_totals.sort_unstable();
        distinct_totals.dedup();
        let mut common_total = BigInt::one();
        for total in distinct_totals {
            common_total = extend_lcm(common_total, total);
            if common_total.bits() + parents.denominator.bits() > max_bits {
                return Err(RollLimitError::FractionsTooLarge);
            }
        }
        let scale_to_common_total =
            |(numerator, total): (&BigInt, &BigInt)| numerator * common_total.checked_div(total).unwrap_or_default();
        let unit_flows: Vec<_> = parents.numerators.iter().zip(&parents.totals).map(scale_to_common_total).collect();
        let sum_flows = |state: &Mask| {
            self.list_last_draws(*state).map(|(position, parent)| &unit_flows[parent] * &self.weights[position]).sum()
        };
        Ok((states.iter().map(sum_flows).collect(), &parents.denominator * common_total))
    }

    /// The probability that the first `size` draws give one of `sets`, which all have that size. Unreduced.
    fn sum_reach_probabilities(&self, size: usize, sets: &[Mask]) -> Fraction {
        let Some(parents) = size.checked_sub(1).map(|parent_size| &self.levels[parent_size]) else {
            return Fraction::one();
        };
        let mut weights_by_parent = BTreeMap::<usize, BigInt>::new();
        for (position, parent) in sets.iter().flat_map(|set| self.list_last_draws(*set)) {
            *weights_by_parent.entry(parent).or_default() += &self.weights[position];
        }
        let (unit_total, mut numerators_by_total) = (BigInt::one(), BTreeMap::<&BigInt, BigInt>::new());
        for (parent, weight) in weights_by_parent {
            let (total, numerator) = (&parents.totals[parent], &parents.numerators[parent]);
            // If every candidate counts, the total cancels, which keeps it out of the denominator.
            let (total, term) =
                if weight == *total { (&unit_total, numerator.clone()) } else { (total, numerator * weight) };
            *numerators_by_total.entry(total).or_default() += term;
        }
        let (denominator, numerator) = sum_fractions(&numerators_by_total.into_iter().collect::<Vec<_>>());
        Fraction::new_raw(numerator, denominator * &parents.denominator)
    }

    /// The odds of `rarity`, which must be one of those given to [`Self::new`].
    pub fn get_cell(&self, rarity: Rarity) -> Result<CellOdds<'_>, RollLimitError> {
        let sets = self.graph.list_outcomes(&self.rules.get_band(rarity))?;
        Ok(CellOdds { archetype: self, band: compute_exact_band(self.rules, rarity), sets })
    }
}

/// The exact odds of one rarity and archetype.
pub struct CellOdds<'a> {
    archetype: &'a ArchetypeOdds<'a>,
    band: Vec<Fraction>,
    sets: Vec<Mask>,
}

impl CellOdds<'_> {
    /// The sets that can be rolled, by ascending size.
    pub fn sets(&self) -> &[Mask] {
        &self.sets
    }

    /// The probability that the rolled set satisfies `predicate`.
    pub fn compute_probability(&self, predicate: impl Fn(Mask) -> bool) -> Fraction {
        self.sum_probabilities(self.sets.iter().copied().filter(|set| predicate(*set)))
    }

    /// The probability of rolling one of `sets`, which must be distinct members of [`Self::sets`].
    pub fn sum_probabilities(&self, sets: impl IntoIterator<Item = Mask>) -> Fraction {
        let mut sets_by_draw_counts = BTreeMap::<_, Vec<_>>::new();
        for set in sets {
            let draw_counts = self.archetype.graph.pool().get_final_draw_counts(set).into_inner();
            sets_by_draw_counts.entry(draw_counts).or_default().push(set);
        }
        let (mut numerator, mut denominator) = (BigInt::zero(), BigInt::one());
        for ((size, max_draw_count), sets) in sets_by_draw_counts {
            let stop: Fraction = self.band[size..=max_draw_count].iter().sum();
            let reach = self.archetype.sum_reach_probabilities(size, &sets);
            let term_denominator = stop.denom() * reach.denom();
            numerator = numerator * &term_denominator + stop.numer() * reach.numer() * &denominator;
            denominator *= term_denominator;
        }
        Fraction::new(numerator, denominator)
    }

    /// The probability of each of [`Self::sets`]. Only the last draw is evaluated in floating point.
    pub fn list_float_probabilities(&self) -> Vec<f64> {
        let odds = self.archetype;
        let band: Vec<_> = self.band.iter().map(to_float).collect();
        let weights: Vec<_> = odds.weights.iter().map(|weight| weight.to_f64().unwrap_or_default()).collect();
        let mut probabilities = Vec::with_capacity(self.sets.len());
        for sets in self.sets.chunk_by(|left, right| left.count_ones() == right.count_ones()) {
            let parents = sets[0].count_ones().checked_sub(1).map(|size| &odds.levels[size as usize]);
            let unit_flows = parents.map_or_default(Level::list_unit_flows);
            probabilities.extend(sets.iter().map(|set| {
                let flows = odds.list_last_draws(*set).map(|(position, parent)| unit_flows[parent] * weights[position]);
                let reach: f64 = if *set == 0 { 1.0 } else { flows.sum() };
                reach * band[odds.graph.pool().get_final_draw_counts(*set)].iter().sum::<f64>()
            }));
        }
        probabilities
    }
}

impl Level {
    /// For each state, its probability divided by the total weight of its candidates.
    fn list_unit_flows(&self) -> Vec<f64> {
        let compute_flow = |(numerator, total): (&BigInt, &BigInt)| {
            to_float(&Fraction::new_raw(numerator.clone(), self.denominator.clone()))
                / total.to_f64().unwrap_or_default()
        };
        self.numerators.iter().zip(&self.totals).map(compute_flow).collect()
    }
}
