//! Calibration and power, on rolls from a one-draw-at-a-time sampler that shares no code with the product's.

use super::*;
use crate::base::random::{Sequence, StreamKey};
use crate::catalog::{AffixId, AffixSet};
use crate::roll::RollRules;
use crate::roll::tests::{build_distinct_weights, build_rules, get_id};
use crate::stats::{Binomial, Estimate};
use rayon::prelude::*;
use std::collections::BTreeMap;

fn load_default_rules() -> RollRules {
    crate::Scenario::load("scenarios/starter.toml").unwrap().plan.roll.clone()
}

/// Unequal weights, two exclusions, an archetype that never rolls one affix, and up to four draws.
fn build_weighted_rules(pool_size: usize) -> RollRules {
    let mut rules = build_rules(pool_size, &[1.0]);
    rules.bands[Rarity::Legendary as usize] = vec![0.0, 0.2, 0.3, 0.3, 0.2];
    rules.weights = build_distinct_weights(pool_size);
    rules.exclusions = vec![rules.to_set(0b1100), rules.to_set(0b11_0001)];
    rules.archetype_weights = [("orb".to_owned(), [(get_id(6), 0.0)].into())].into();
    rules
}

fn sample_index(weights: &[f64], random: &mut Sequence) -> Option<usize> {
    let mut remainder = random.draw().unit() * weights.iter().sum::<f64>();
    weights.iter().position(|weight| {
        remainder -= weight;
        remainder < 0.0
    })
}

/// A game's implementation of the roll.
struct Game {
    /// The rules that it should follow.
    specified: RollRules,
    /// The rules that it follows.
    actual: RollRules,
    is_bias_on_first_draw_only: bool,
    is_with_replacement: bool,
}

impl Game {
    fn new(specified: RollRules, change: impl FnOnce(&mut RollRules)) -> Self {
        let mut actual = specified.clone();
        change(&mut actual);
        Self { specified, actual, is_bias_on_first_draw_only: false, is_with_replacement: false }
    }

    fn roll(&self, rarity: Rarity, archetype: &str, pool: &[(AffixId, f64)], random: &mut Sequence) -> AffixSet {
        let (rules, mut set) = (&self.actual, AffixSet::EMPTY);
        let favoured = rules.bias_of(archetype);
        for draw_index in 0..sample_index(&rules.bands[rarity as usize], random).unwrap() {
            let lists = rules.exclusions.iter().filter(|list| !list.intersection(set).is_empty());
            let drawn = if self.is_with_replacement { AffixSet::EMPTY } else { set };
            let excluded = lists.fold(drawn, |excluded, list| excluded.union(*list));
            let is_biased = draw_index == 0 || !self.is_bias_on_first_draw_only;
            let compute_weight = |&(id, weight): &(AffixId, f64)| match id {
                _ if excluded.contains(id) => 0.0,
                _ if is_biased && favoured == Some(id) => weight * rules.bias_weight,
                _ => weight,
            };
            let weights: Vec<_> = pool.iter().map(compute_weight).collect();
            set = sample_index(&weights, random).map_or(set, |index| set.with(pool[index].0));
        }
        set
    }

    fn generate_log(&self, rolls_per_cell: u64, seed: u64) -> RollCounts {
        let mut random = StreamKey::new("game").derive_from_index(seed).sequence();
        let mut counts = RollCounts::from_rules(&self.specified, &Rarity::ALL);
        for rarity in Rarity::ALL.into_iter().filter(|rarity| self.specified.can_roll(*rarity)) {
            for archetype in self.specified.archetypes() {
                let pool: Vec<_> =
                    self.actual.pool.iter().map(|id| (id, self.actual.get_weight(archetype, id))).collect();
                let mut sets = BTreeMap::<_, u64>::new();
                (0..rolls_per_cell)
                    .for_each(|_| *sets.entry(self.roll(rarity, archetype, &pool, &mut random)).or_default() += 1);
                for (set, count) in sets {
                    counts
                        .add_list(rarity, archetype, &AffixList::new(&self.specified, set.iter()), count, "")
                        .unwrap();
                }
            }
        }
        counts
    }

    /// The only cause that is found in a large log, which must explain every failure.
    #[track_caller]
    fn diagnose(&self, rolls_per_cell: u64) -> Cause {
        let result = run_test(&self.generate_log(rolls_per_cell, 1));
        assert_eq!(
            (result.verdict, result.is_explained, result.causes.len()),
            (Verdict::Fail, true, 1),
            "{:?}",
            result.causes
        );
        result.causes[0].clone()
    }

    /// The number of logs that fail a test, of `log_count`.
    fn count_failures(&self, rolls_per_cell: u64, log_count: u64, alpha: f64) -> u64 {
        let has_failed = |seed: &u64| {
            let counts = self.generate_log(rolls_per_cell, *seed);
            let cells = load_cells(&Runner::default(), &self.specified, &counts).unwrap();
            counts.impossible_roll_count() > 0
                || run_tests(&self.specified, &cells, alpha).iter().any(StatisticTest::has_failed)
        };
        (0..log_count).collect::<Vec<_>>().par_iter().filter(|seed| has_failed(seed)).count() as u64
    }
}

fn run_test(counts: &RollCounts) -> RollTest {
    test_rolls(&Runner::default(), counts, &RollTestOptions::default()).unwrap()
}

fn find_affix(rules: &RollRules, name: &str) -> AffixId {
    rules.catalog.find_affix(name).unwrap()
}

#[track_caller]
fn assert_near(estimate: Estimate, expected: f64) {
    assert!(
        (estimate.value.unwrap() - expected).abs() <= 2.0 * estimate.margin().unwrap(),
        "{estimate:?} misses {expected}"
    );
}

#[test]
fn false_alarms_stay_within_alpha_for_small_and_large_logs() {
    // `ROLL_SEEDS=2000` makes this a slower and sharper check.
    let log_count = std::env::var("ROLL_SEEDS").map_or(60, |count| count.parse().unwrap());
    for (rules, sizes) in [(load_default_rules(), [1, 10, 200]), (build_weighted_rules(10), [5, 100, 3000])] {
        for rolls_per_cell in sizes {
            let alarm_count = Game::new(rules.clone(), |_| ()).count_failures(rolls_per_cell, log_count, 0.05);
            println!("{alarm_count} false alarms in {log_count} logs of {rolls_per_cell} rolls a cell");
            assert!(Binomial { trials: log_count, p: 0.05 }.at_least(alarm_count) > 0.01);
        }
    }
}

#[test]
fn the_sampler_passes_with_30_weighted_affixes() {
    let (rules, options) = (build_weighted_rules(30), SamplingOptions::default());
    let result = run_test(&sample_rolls_from_rules(&Runner::default(), &rules, 1, &options).unwrap());
    assert_eq!((result.verdict, result.roll_count), (Verdict::Pass, 2_000_000));
    assert!(result.set_count > 40_000 && result.sets.len() <= MAX_LISTED_COUNT);
}

#[test]
fn a_wrong_bias_weight_is_estimated() {
    let cause = Game::new(load_default_rules(), |rules| rules.bias_weight = 2.8).diagnose(20_000);
    let Cause::BiasWeight { observed, expected: 3.0 } = cause else { panic!("{cause:?}") };
    assert_near(observed, 2.8);
}

#[test]
fn a_bias_on_the_first_draw_only_is_named() {
    let game = Game { is_bias_on_first_draw_only: true, ..Game::new(load_default_rules(), |_| ()) };
    assert_eq!(game.diagnose(2000), Cause::BiasOnFirstDrawOnly);
}

#[test]
fn drawing_with_replacement_is_named() {
    let game = Game { is_with_replacement: true, ..Game::new(load_default_rules(), |_| ()) };
    assert_eq!(game.diagnose(2000), Cause::WithReplacement);
}

#[test]
fn a_wrong_band_is_estimated() {
    let game = Game::new(load_default_rules(), |rules| rules.bands[Rarity::Rare as usize] = vec![0.31, 0.69]);
    let cause = game.diagnose(20_000);
    let Cause::Band { rarity: Rarity::Rare, affix_count: 1, observed, .. } = cause else { panic!("{cause:?}") };
    assert_near(observed, 0.69);
}

#[test]
fn an_affix_that_is_never_drawn_is_named() {
    let game =
        Game::new(load_default_rules(), |rules| _ = rules.weights.insert(find_affix(rules, "gravity_well"), 0.0));
    assert_eq!(game.diagnose(2000), Cause::NeverDrawn { affix: "gravity_well".into() });
}

#[test]
fn a_wrong_weight_is_estimated() {
    let game = Game::new(load_default_rules(), |rules| _ = rules.weights.insert(find_affix(rules, "volatile"), 1.05));
    let cause = game.diagnose(20_000);
    let Cause::Weight { affix, factor, includes_favoured: true } = cause else { panic!("{cause:?}") };
    assert_eq!(affix, "volatile");
    assert_near(factor, 1.05);
}

#[test]
fn swapped_biases_are_named() {
    let game = Game::new(load_default_rules(), |rules| {
        let [racer, wisp] = ["racer", "wisp"].map(|name| rules.bias[name]);
        rules.bias.extend([("racer".into(), wisp), ("wisp".into(), racer)]);
    });
    let [archetypes, affixes] = [["racer", "wisp"], ["summoner", "phasing"]].map(|names| names.map(String::from));
    assert_eq!(game.diagnose(2000), Cause::SwappedBiases { archetypes, affixes });
}

#[test]
fn ignored_weights_and_exclusions_are_named() {
    let diagnose = |change: fn(&mut RollRules)| Game::new(build_weighted_rules(12), change).diagnose(10_000);
    assert_eq!(diagnose(|rules| rules.weights.clear()), Cause::WeightsIgnored);
    assert_eq!(diagnose(|rules| rules.archetype_weights.clear()), Cause::ArchetypeWeightsIgnored);
    assert_eq!(diagnose(|rules| rules.exclusions.clear()), Cause::ExclusionIgnored { affixes: vec![] });
    let affixes = vec!["a96".into(), "a97".into()];
    assert_eq!(diagnose(|rules| _ = rules.exclusions.remove(0)), Cause::ExclusionIgnored { affixes });
}

/// Asserts that `game` fails on about nine logs in ten, or more.
#[track_caller]
fn assert_detected(game: &Game, rolls_per_cell: u64) {
    let failure_count = game.count_failures(rolls_per_cell, 60, 0.001);
    assert!(Binomial { trials: 60, p: 0.9 }.at_most(failure_count) > 0.01, "{failure_count} of 60");
}

#[test]
fn the_required_roll_count_detects_a_missing_bias() {
    let result = run_test(&Game::new(load_default_rules(), |_| ()).generate_log(1, 1));
    assert_eq!(result.verdict, Verdict::Undecided);
    let rolls_per_cell = result.required_roll_count.unwrap().div_ceil(result.cell_count as u64);
    assert_detected(&Game::new(load_default_rules(), |rules| rules.bias_weight = 1.0), rolls_per_cell);
}

#[test]
fn the_minimum_detectable_effects_are_detected() {
    let effects =
        run_test(&Game::new(load_default_rules(), |_| ()).generate_log(50, 1)).minimum_detectable_effects.unwrap();
    for weight in effects.bias_weight.unwrap() {
        assert_detected(&Game::new(load_default_rules(), |rules| rules.bias_weight = weight), 50);
    }
    let band = vec![0.0, 0.5 - effects.band.unwrap(), 0.5 + effects.band.unwrap()];
    assert_detected(&Game::new(load_default_rules(), |rules| rules.bands[Rarity::Epic as usize] = band), 50);
}
