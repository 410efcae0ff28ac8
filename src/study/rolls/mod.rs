//! Tests whether rolls follow the rules: exact binomial tests under one false-alarm rate, and the likely cause if not.
//!
//! Fill a [`RollCounts`] from a game's log, or get one from [`sample_rolls`], and pass it to [`test_rolls`].

mod cells;
mod counts;
mod diagnosis;
mod likelihood;
mod model;
mod power;
mod result;
mod sampling;
mod statistics;

pub use crate::roll::Violation;
pub use counts::RollCounts;
pub use result::*;
pub use sampling::{SamplingOptions, sample_rolls};

#[cfg(any(feature = "cli", test))]
pub(crate) use counts::AffixList;
#[cfg(feature = "cli")]
pub(crate) use sampling::count_sampled_rolls;
#[cfg(any(feature = "cli", test))]
pub(crate) use sampling::sample_rolls_from_rules;

use super::Verdict;
use crate::batch::Runner;
use crate::error::Result;
use crate::roll::Rarity;
use crate::study::validation::check_alpha;
use cells::{CellData, list_affix_frequencies, list_set_frequencies, load_cells};
use statistics::{StatisticTest, run_tests};

/// The maximum length of [`RollTest::tests`] and of [`RollTest::sets`].
const MAX_LISTED_COUNT: usize = 10_000;

/// The options of [`test_rolls`].
#[derive(Clone, Debug)]
pub struct RollTestOptions {
    /// The maximum probability that correct rolls fail any test. The default is 0.001.
    pub alpha: f64,
}

impl Default for RollTestOptions {
    fn default() -> Self {
        Self { alpha: 0.001 }
    }
}

/// Tests `counts` against the exact odds of its rules.
///
/// ```
/// use affix_sim::study::Verdict;
/// use affix_sim::study::rolls::{RollCounts, RollTestOptions, test_rolls};
/// use affix_sim::{Rarity, Runner, Scenario};
///
/// let mut counts = RollCounts::new(&Scenario::load("scenarios/elites.toml")?, &[Rarity::Rare]);
/// counts.add(Rarity::Rare, "charger", &["hardened"], 1_000, "line 2")?;
/// let result = test_rolls(&Runner::default(), &counts, &RollTestOptions::default())?;
/// assert_eq!(result.verdict, Verdict::Fail);
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If `alpha` is not between 0 and 1, the roll is past a limit, or `runner` is cancelled.
pub fn test_rolls(runner: &Runner, counts: &RollCounts, options: &RollTestOptions) -> Result<RollTest> {
    let (rules, alpha) = (counts.rules(), options.alpha);
    check_alpha(alpha)?;
    let cells = load_cells(runner, rules, counts)?;
    let mut tests = run_tests(rules, &cells, alpha);
    let has_failed = counts.impossible_roll_count() > 0 || tests.iter().any(StatisticTest::has_failed);
    let (causes, is_explained) =
        if has_failed { diagnosis::find_causes(runner, counts, &cells, alpha)? } else { (vec![], false) };
    let bias_power = if has_failed { None } else { power::measure_bias_power(runner, counts, &cells, alpha)? };

    let (rolling_cells, empty_cells): (Vec<_>, Vec<_>) =
        cells.iter().filter(|cell| cell.roll_count > 0).partition(|cell| rules.can_roll(cell.rarity));
    let roll_count = rolling_cells.iter().map(|cell| cell.roll_count).sum();
    let is_empty = rolling_cells.is_empty() && empty_cells.is_empty();
    let required_roll_count = bias_power.as_ref().and_then(|power| power.find_required_roll_count(roll_count));
    let required_roll_count = required_roll_count.or((is_empty && !has_failed).then_some(1));
    let untested_bands = power::list_untested_bands(counts, &cells, alpha);
    let undeclared_archetypes = counts.undeclared_archetypes().to_vec();
    let verdict = if has_failed {
        Verdict::Fail
    } else if required_roll_count.is_some() || !untested_bands.is_empty() || !undeclared_archetypes.is_empty() {
        Verdict::Undecided
    } else {
        Verdict::Pass
    };
    let minimum_detectable_effects =
        (verdict == Verdict::Pass).then(|| power::find_detectable_effects(rules, &cells, &tests, bias_power.as_ref()));

    let families = Family::list_all().map(|family| summarize_family(family, &tests)).collect();
    tests.sort_by(StatisticTest::compare_significance);
    let is_headline = |test: &StatisticTest| matches!(test.statistic.family(), Family::Band | Family::Bias);
    let listed_tests = tests.iter().enumerate().filter(|(rank, test)| *rank < MAX_LISTED_COUNT || is_headline(test));
    let count_rarity = |rarity| cells.iter().filter(|cell| cell.rarity == rarity).map(|cell| cell.roll_count).sum();
    let empty_rarities = counts.rarities().iter().filter(|rarity| !rules.can_roll(**rarity));
    Ok(RollTest {
        verdict,
        alpha,
        roll_count,
        cell_count: rolling_cells.len(),
        families,
        tests: listed_tests.map(|(_, test)| test.resolve_names(rules, &cells)).collect(),
        impossible_roll_count: counts.impossible_roll_count(),
        impossible_rolls: counts.impossible_rolls().to_vec(),
        causes,
        is_explained,
        minimum_detectable_effects,
        required_roll_count,
        untested_bands,
        undeclared_archetypes,
        undeclared_roll_count: counts.undeclared_roll_count(),
        default_archetypes: counts.default_archetypes().to_vec(),
        absent_archetypes: list_absent_archetypes(counts, &rolling_cells),
        empty_rarities: empty_rarities
            .map(|&rarity: &Rarity| RarityCount { rarity, roll_count: count_rarity(rarity) })
            .collect(),
        unselected_roll_count: counts.unselected_roll_count(),
        affixes: list_affix_frequencies(rules, &rolling_cells),
        set_count: cells.iter().filter(|cell| cell.roll_count > 0).map(|cell| cell.sets.len()).sum(),
        sets: list_set_frequencies(rules, &cells, MAX_LISTED_COUNT),
    })
}

fn summarize_family(family: Family, tests: &[StatisticTest]) -> FamilySummary {
    let tests = tests.iter().filter(|test| test.statistic.family() == family);
    FamilySummary {
        family,
        test_count: tests.clone().count(),
        failed_count: tests.filter(|test| test.has_failed()).count(),
    }
}

fn list_absent_archetypes(counts: &RollCounts, rolling_cells: &[&CellData]) -> Vec<String> {
    let is_absent = |name: &&str| !name.is_empty() && rolling_cells.iter().all(|cell| cell.archetype != *name);
    counts.rules().archetypes().filter(is_absent).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests;
