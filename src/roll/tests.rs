//! Checks the sampler and the exact odds against each other, and against an enumeration of every order of draws.

use super::draw_graph::RollLimitError;
use super::fraction::parse_decimal;
use super::sampler::ReachProbabilities;
use super::*;
use crate::base::index::TypedIndex;
use crate::base::random::StreamKey;
use crate::catalog::{AffixId, AffixInfo, AffixSet, Catalog};
use num_traits::{One, Zero};
use proptest::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The archetype whose weights the tests vary.
const ARCHETYPE: &str = "orb";

pub fn get_id(position: usize) -> AffixId {
    AffixId::from_index(position)
}

/// Rules with equal weights and one band for every rarity. The names descend as the positions ascend.
pub fn build_rules(pool_size: usize, band: &[f64]) -> RollRules {
    let build_affix =
        |position| AffixInfo { id: format!("a{}", 99 - position), halo: Some([0; 3]), ..AffixInfo::default() };
    let catalog = Catalog { affixes: (0..pool_size).map(build_affix).collect(), ..Catalog::default() };
    RollRules {
        pool: catalog.affix_ids().filter(|id| catalog.affix(*id).halo.is_some()).collect(),
        catalog: Arc::new(catalog),
        bands: Rarity::ALL.map(|_| band.to_vec()),
        weights: BTreeMap::new(),
        archetype_weights: BTreeMap::new(),
        exclusions: vec![],
        bias_weight: 3.0,
        bias: [(ARCHETYPE.to_owned(), get_id(0))].into_iter().take(pool_size).collect(),
        declared_archetypes: [ARCHETYPE.to_owned()].into(),
    }
}

/// Weights from 0.5 upwards in steps of 0.1.
pub fn build_distinct_weights(pool_size: usize) -> AffixWeights {
    (0..pool_size).map(|position| (get_id(position), (position + 5) as f64 / 10.0)).collect()
}

fn build_fixed_band(draw_count: usize) -> Vec<f64> {
    [vec![0.0; draw_count], vec![1.0]].concat()
}

fn build_table(rules: &RollRules) -> Result<RollTable, RollLimitError> {
    RollTable::new(rules, &[(Rarity::Epic, ARCHETYPE)])
}

/// Follows the documented rule, one draw at a time, and adds `probability` to the sets that the draws end in.
fn enumerate_draws(
    rules: &RollRules,
    drawn: AffixSet,
    draw_count: usize,
    probability: Fraction,
    outcomes: &mut BTreeMap<AffixSet, Fraction>,
) {
    let is_excluded =
        |id| rules.exclusions.iter().any(|list| list.contains(id) && !list.intersection(drawn).is_empty());
    let get_weight = |id| {
        let bias = if rules.bias_of(ARCHETYPE) == Some(id) { rules.bias_weight } else { 1.0 };
        parse_decimal(rules.get_weight(ARCHETYPE, id)) * parse_decimal(bias)
    };
    let candidates = rules.pool.difference(drawn).iter().filter(|id| !is_excluded(*id)).map(|id| (id, get_weight(id)));
    let candidates: Vec<_> = candidates.filter(|(_, weight)| !weight.is_zero()).collect();
    if draw_count == 0 || candidates.is_empty() {
        *outcomes.entry(drawn).or_default() += probability;
        return;
    }
    let total: Fraction = candidates.iter().map(|(_, weight)| weight).sum();
    for (id, weight) in candidates {
        enumerate_draws(rules, drawn.with(id), draw_count - 1, &probability * weight / &total, outcomes);
    }
}

prop_compose! {
    /// Pools on both sides of the size at which equivalent affixes are merged.
    fn generate_rules()(pool_size in 0..12usize)(
        weights in prop::collection::vec(prop::sample::select(vec![0.0, 0.3, 1.0, 1.0, 1.0, 2.5]), pool_size),
        replaced in prop::collection::vec(prop::option::weighted(0.1, 0..3u8), pool_size),
        exclusions in prop::collection::vec(0..1u64 << pool_size, 0..4),
        min_draw_count in 0..3usize,
        bias_tenths in 1..50u8,
    ) -> RollRules {
        let mut rules = build_rules(weights.len(), &[vec![0.0; min_draw_count], vec![0.25, 0.75]].concat());
        let replaced = rules.pool.iter().zip(replaced).filter_map(|(id, weight)| Some((id, f64::from(weight?))));
        rules.archetype_weights = [(ARCHETYPE.to_owned(), replaced.collect())].into();
        rules.weights = rules.pool.iter().zip(weights).collect();
        rules.exclusions = exclusions.into_iter().map(|mask| rules.to_set(mask)).collect();
        rules.bias_weight = f64::from(bias_tenths) / 10.0;
        rules
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn exact_odds_and_table_equal_the_enumeration_of_every_order(rules in generate_rules()) {
        let mut expected = BTreeMap::new();
        for (draw_count, probability) in rules.bands[0].iter().enumerate().filter(|(_, share)| **share > 0.0) {
            enumerate_draws(&rules, AffixSet::EMPTY, draw_count, parse_decimal(*probability), &mut expected);
        }
        let odds = ArchetypeOdds::new(&rules, ARCHETYPE, &[Rarity::Epic]).unwrap();
        let (cell, table) = (odds.get_cell(Rarity::Epic).unwrap(), build_table(&rules).unwrap());
        prop_assert_eq!([cell.sets().len(), table.sets().len()], [expected.len(); 2]);
        prop_assert!(cell.compute_probability(|_| true).is_one());
        for (set, probability) in cell.sets().iter().zip(cell.list_float_probabilities()) {
            let expected = &expected[&rules.to_set(*set)];
            prop_assert_eq!(&cell.sum_probabilities([*set]), expected);
            prop_assert!((probability - to_float(expected)).abs() < 1e-14);
        }
        for (index, set) in table.sets().iter().enumerate() {
            prop_assert!((table.get_probability(0, index) - to_float(&expected[set])).abs() < 1e-14);
        }
        prop_assert!(table.sets().is_sorted_by_key(|set| (set.len(), rules.catalog.format_set(*set))));
    }
}

/// Engine version 1 is defined by this dense recurrence, whose rounding decides which set a draw gives.
#[test]
fn small_pools_keep_the_rounding_of_engine_version_1() {
    for (pool_size, bias_weight, favoured) in [(8, 3.0, 0), (8, 0.7, 5), (8, 1e-6, 7), (5, 2.9, 2), (3, 1.1, 1)] {
        let mut rules = RollRules { bias_weight, ..build_rules(pool_size, &[0.1, 0.2, 0.3, 0.15, 0.2, 0.05]) };
        rules.bias.insert(ARCHETYPE.to_owned(), get_id(favoured));
        let (pool, band) = (rules.get_weighted_pool(ARCHETYPE), rules.get_band(Rarity::Epic));
        let weights = pool.list_weights();
        let mut expected = vec![0.0; 1 << pool_size];
        expected[0] = 1.0;
        for subset in 0..expected.len() {
            let remaining = || weights.iter().enumerate().filter(|(position, _)| subset >> position & 1 == 0);
            let total: f64 = remaining().map(|(_, weight)| weight).sum();
            remaining()
                .for_each(|(position, weight)| expected[subset | 1 << position] += expected[subset] * weight / total);
        }
        let graph = DrawGraph::new(pool, get_max_draw_count(&band)).unwrap();
        let reach = ReachProbabilities::new(&graph);
        for (subset, expected) in (0..).zip(expected) {
            let stop_probability = band[Mask::count_ones(subset) as usize];
            assert_eq!(reach.get_set_probability(subset, &band), stop_probability * expected, "{subset:b}");
        }
    }
}

#[test]
fn drawing_63_of_64_affixes_does_not_enumerate_their_subsets() {
    let rules = RollRules { bias_weight: 1.0, ..build_rules(64, &build_fixed_band(63)) };
    let table = build_table(&rules).unwrap();
    assert_eq!(table.sets().len(), 64);
    assert!((table.get_probability(0, 63) - 1.0 / 64.0).abs() < 1e-15);
    let odds = ArchetypeOdds::new(&rules, ARCHETYPE, &[Rarity::Epic]).unwrap();
    assert_eq!(odds.get_cell(Rarity::Epic).unwrap().compute_probability(|set| set >> 63 == 1).to_string(), "63/64");
}

#[test]
fn rolls_past_the_limits_are_refused() {
    // C(40, 4) = 91,390 and C(41, 4) = 101,270.
    assert_eq!(build_table(&build_rules(40, &build_fixed_band(4))).unwrap().sets().len(), 91_390);
    assert_eq!(build_table(&build_rules(41, &build_fixed_band(4))).unwrap_err(), RollLimitError::TooManySets);
    assert_eq!(build_table(&build_rules(64, &build_fixed_band(32))).unwrap_err(), RollLimitError::TooManySets);
    let distinct = RollRules { weights: build_distinct_weights(64), ..build_rules(64, &build_fixed_band(62)) };
    assert_eq!(build_table(&distinct).unwrap_err(), RollLimitError::TooManyStates);
}

#[test]
fn equal_rules_share_one_table() {
    let rules = RollRules { weights: build_distinct_weights(9), ..build_rules(9, &[0.0, 0.125, 0.875]) };
    let [first, second] = [&rules; 2].map(|rules| build_table(rules).unwrap());
    assert!(Arc::ptr_eq(first.sets(), second.sets()));
    let changed = build_table(&RollRules { bias_weight: 2.0, ..rules }).unwrap();
    assert!(changed.get_probability(0, 0) > first.get_probability(0, 0));
}

#[test]
fn a_conditioned_table_keeps_the_ratios_of_its_sets() {
    let table = build_table(&build_rules(4, &[0.0, 1.0])).unwrap();
    // The favoured affix has the last name, and weight 3.
    let conditioned = table.conditioned_on(&[3, 1]);
    assert_eq!(conditioned.sets()[..], [table.sets()[3], table.sets()[1]]);
    assert!((conditioned.get_probability(0, 0) - 0.75).abs() < 1e-15);
    let first_count =
        (0..10_000).filter(|index| conditioned.sample(0, StreamKey::new("test").draw(*index)) == 0).count();
    assert!(first_count.abs_diff(7500) < 200, "{first_count}");
}

#[test]
fn fingerprints_keep_their_stored_form_and_follow_the_odds() {
    let rules = build_rules(8, &[0.3, 0.7]);
    let format = |rules: &RollRules| format_odds_fingerprint(rules, Rarity::Rare, ARCHETYPE);
    assert_eq!(format(&rules), "0: 3/10; 1: 7/100, with a99 21/100");
    let doubled = RollRules { weights: rules.pool.iter().map(|id| (id, 2.0)).collect(), ..rules.clone() };
    assert_eq!(format(&doubled), format(&rules));
    let changed = RollRules {
        weights: [(get_id(1), 0.5)].into(),
        exclusions: vec![rules.to_set(0b110)],
        ..build_rules(8, &[0.0, 0.0, 1.0])
    };
    assert_eq!(format(&changed), "draws: 2 with 1; weights: a98 1/2, a99 3; never: a97+a98");
}
