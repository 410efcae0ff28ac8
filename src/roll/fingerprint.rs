//! A short text that determines one cell's exact odds. Baselines store it, so its form must not change.

use super::fraction::{Fraction, compute_exact_band, parse_decimal};
use super::rarity::Rarity;
use super::rules::RollRules;
use crate::catalog::{AffixId, AffixSet};
use num_traits::{One, Zero};
use std::collections::BTreeSet;

/// Describes the odds of `rarity` and `archetype`, given the pool. Different odds give different texts.
///
/// With equal weights and no exclusion, it lists the probability of one set of each size, as in
/// `0: 3/10; 1: 7/100, with hardened 21/100`. Otherwise it lists the band, the weights and the excluded pairs.
pub fn format_odds_fingerprint(rules: &RollRules, rarity: Rarity, archetype: &str) -> String {
    let band = compute_exact_band(rules, rarity);
    let weights: Vec<_> = rules.pool.iter().map(|id| rules.get_weight(archetype, id)).collect();
    let is_uniform = weights.iter().all(|weight| *weight > 0.0 && *weight == weights[0]);
    // An exclusion needs two draws to apply.
    let excluded_pairs = if band.iter().skip(2).all(Zero::is_zero) { vec![] } else { list_excluded_pairs(rules) };
    let possible_counts = band.iter().enumerate().filter(|(_, probability)| !probability.is_zero());
    if (is_uniform && excluded_pairs.is_empty()) || !rules.can_roll(rarity) {
        let bias = rules.bias_of(archetype);
        let sizes = possible_counts.map(|(size, probability)| format_uniform_size(rules, bias, size, probability));
        return sizes.collect::<Vec<_>>().join("; ");
    }
    let counts = possible_counts.map(|(draw_count, probability)| format!("{draw_count} with {probability}"));
    let sections =
        [("draws", counts.collect()), ("weights", list_relative_weights(rules, archetype)), ("never", excluded_pairs)];
    let sections = sections.iter().filter(|(_, entries)| !entries.is_empty());
    sections.map(|(label, entries)| format!("{label}: {}", entries.join(", "))).collect::<Vec<_>>().join("; ")
}

/// The probability of one set of `size` affixes without the favoured affix and, if that differs, with it.
fn format_uniform_size(rules: &RollRules, bias: Option<AffixId>, size: usize, probability: &Fraction) -> String {
    let to_fraction = |number: usize| Fraction::from_integer(number.into());
    let pool_size = rules.pool.len();
    let bias_weight = bias.map_or_else(Fraction::one, |_| parse_decimal(rules.bias_weight));
    // The probability of one order of the set's affixes, with the favoured one at `favoured_index` or absent.
    let compute_order_probability = |favoured_index: Option<usize>| -> Fraction {
        let compute_step = |drawn: usize| match favoured_index {
            Some(index) if drawn > index => to_fraction(pool_size - drawn).recip(),
            Some(index) if drawn == index => &bias_weight / (to_fraction(pool_size - drawn - 1) + &bias_weight),
            _ => (to_fraction(pool_size - drawn - 1) + &bias_weight).recip(),
        };
        (0..size).map(compute_step).product()
    };
    let count_orders = |length: usize| (1..=length).map(to_fraction).product::<Fraction>();
    let unfavoured = compute_order_probability(None) * count_orders(size) * probability;
    let Some(id) = bias.filter(|_| size > 0) else { return format!("{size}: {unfavoured}") };
    let orders = (0..size).map(|index| compute_order_probability(Some(index)));
    let favoured = orders.sum::<Fraction>() * count_orders(size - 1) * probability;
    if favoured == unfavoured {
        format!("{size}: {unfavoured}")
    } else {
        format!("{size}: {unfavoured}, with {} {favoured}", rules.catalog.affix(id).id)
    }
}

/// Each weight that differs from the most frequent positive one, as a multiple of that.
fn list_relative_weights(rules: &RollRules, archetype: &str) -> Vec<String> {
    let compute_weight = |id| {
        let bias_factor = if rules.bias_of(archetype) == Some(id) { rules.bias_weight } else { 1.0 };
        parse_decimal(rules.get_weight(archetype, id)) * parse_decimal(bias_factor)
    };
    let ids = rules.catalog.sort_by_name(rules.pool);
    let weights: Vec<_> = ids.iter().copied().map(compute_weight).collect();
    let count_equal = |weight: &&Fraction| weights.iter().filter(|other| other == weight).count();
    let unit = weights.iter().filter(|weight| !weight.is_zero()).max_by_key(count_equal);
    let unit = unit.cloned().unwrap_or_else(Fraction::one);
    let differing = ids.iter().zip(&weights).filter(|(_, weight)| **weight != unit);
    differing.map(|(id, weight)| format!("{} {}", rules.catalog.affix(*id).id, weight / &unit)).collect()
}

fn list_excluded_pairs(rules: &RollRules) -> Vec<String> {
    let mut pairs = BTreeSet::new();
    for list in &rules.exclusions {
        for left in list.iter() {
            pairs.extend(list.iter().filter(|right| left < *right).map(|right| AffixSet::from_iter([left, right])));
        }
    }
    let mut names: Vec<_> = pairs.into_iter().map(|pair| rules.catalog.format_set(pair)).collect();
    names.sort();
    names
}
