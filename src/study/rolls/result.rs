//! The result of a roll test.

use crate::roll::{Rarity, Violation};
use crate::stats::{Confidence, Estimate};
use crate::study::Verdict;
use serde::Serialize;
use strum::IntoEnumIterator;

/// The result of [`test_rolls`](super::test_rolls).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RollTest {
    /// `Fail` for an impossible roll or a failed test. Otherwise `Undecided` if `required_roll_count`,
    /// `untested_bands` or `undeclared_archetypes` has an entry.
    pub verdict: Verdict,
    /// The maximum probability of a false alarm.
    pub alpha: f64,
    /// The number of tested rolls, in rarities that can roll an affix.
    pub roll_count: u64,
    /// The number of cells that those rolls are in. A cell is a rarity and an archetype.
    pub cell_count: usize,
    /// The number of tests and failures of each family.
    pub families: Vec<FamilySummary>,
    /// Failures first, then by descending absolute residual. Past 10,000, only the band and bias tests are listed.
    pub tests: Vec<BinomialTest>,
    /// The number of rolls that the rules cannot give.
    pub impossible_roll_count: u64,
    /// The first ten records with such rolls.
    pub impossible_rolls: Vec<ImpossibleRoll>,
    /// For a failure, the defects that make the rolls most likely.
    pub causes: Vec<Cause>,
    /// Whether the rolls would pass under rules with those defects.
    pub is_explained: bool,
    /// For a pass, the smallest defects that would have been detected.
    pub minimum_detectable_effects: Option<MinimumDetectableEffects>,
    /// If the rolls are too few to detect a missing bias with 90% power, the number that would be enough.
    pub required_roll_count: Option<u64>,
    /// The selected rarities that can roll an affix and have too few rolls to test their band.
    pub untested_bands: Vec<UntestedBand>,
    /// The first ten names that resemble an archetype with a bias or its own weights, and that the rules do not declare.
    pub undeclared_archetypes: Vec<UndeclaredArchetype>,
    /// The number of rolls under all such names. They are in no test, since their weights are unknown.
    pub undeclared_roll_count: u64,
    /// The first ten names that were tested under the default weights.
    pub default_archetypes: Vec<String>,
    /// The archetypes with a bias or their own weights that have no roll.
    pub absent_archetypes: Vec<String>,
    /// The selected rarities that never roll an affix.
    pub empty_rarities: Vec<RarityCount>,
    /// The number of rolls in rarities that were not selected.
    pub unselected_roll_count: u64,
    /// For each affix of the pool, in alphabetical order, how many of the `roll_count` rolls have it.
    pub affixes: Vec<AffixFrequency>,
    /// The number of possible or observed sets, summed over the cells that have rolls.
    pub set_count: usize,
    /// Up to 10,000 of those: all, or the most frequent of each cell.
    pub sets: Vec<SetFrequency>,
}

/// A group of tests that look for one kind of defect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Family {
    /// The number of affixes that each rarity rolls.
    Band,
    /// The frequency of the favoured affix, over all cells.
    Bias,
    /// Each affix where it is not favoured.
    Entry,
    /// Each affix for each archetype.
    Archetype,
    /// Each pair of affixes.
    Pair,
    /// The number of affixes that each cell rolls.
    CellBand,
    /// Each set in each cell.
    CellSet,
}

impl Family {
    pub(super) fn list_all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    /// The family's fraction of alpha, which its tests share equally. The fractions sum to 1.
    pub fn alpha_fraction(self) -> f64 {
        match self {
            Self::Bias => 0.25,
            Self::Entry => 0.2,
            Self::Band | Self::Archetype => 0.15,
            Self::Pair | Self::CellSet => 0.1,
            Self::CellBand => 0.05,
        }
    }
}

/// The tests of one family.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FamilySummary {
    /// The family.
    pub family: Family,
    /// The number of its tests.
    pub test_count: usize,
    /// The number of those that failed.
    pub failed_count: usize,
}

/// One exact binomial test. Its family says which of `rarity`, `archetype`, `affix_count` and `affixes` apply.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BinomialTest {
    /// The family.
    pub family: Family,
    /// The rarity of the tested rolls, if they have one.
    pub rarity: Option<Rarity>,
    /// The archetype of the tested rolls, if they have one. Empty for the default weights.
    pub archetype: Option<String>,
    /// The number of affixes that a success has.
    pub affix_count: Option<usize>,
    /// The affixes that a success has, in alphabetical order. For [`Family::CellSet`] it has no other.
    pub affixes: Vec<String>,
    /// The number of successes.
    pub success_count: u64,
    /// The number of tested rolls in which success is neither certain nor impossible.
    pub trial_count: u64,
    /// The mean probability of success under the rules.
    pub probability: f64,
    /// The observed minus the expected number of successes, in standard deviations.
    pub residual: f64,
    /// The two-sided p-value.
    pub p_value: f64,
    /// The test's part of alpha.
    pub level: f64,
    /// Whether `p_value` is at most `level`.
    pub has_failed: bool,
}

impl BinomialTest {
    /// The observed fraction of successes, with its 95% interval.
    pub fn estimate_rate(&self) -> Estimate {
        Confidence::LEVEL_95.wilson_interval(self.success_count, self.trial_count)
    }
}

/// A record that the rules cannot give.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ImpossibleRoll {
    /// The location that was given with the record.
    pub location: String,
    /// The rule that it breaks.
    pub violation: Violation,
}

/// A defect of the game's roll that would explain a failure. Intervals are at 95%.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The bias applies to the first draw only.
    BiasOnFirstDrawOnly,
    /// Affixes are drawn with replacement, and repeats are dropped.
    WithReplacement,
    /// `roll.weights` is not applied.
    WeightsIgnored,
    /// `roll.archetype_weights` is not applied.
    ArchetypeWeightsIgnored,
    /// A list of `roll.exclude` is not applied.
    ExclusionIgnored {
        /// The affixes of that list. Empty if no list is applied.
        affixes: Vec<String>,
    },
    /// The bias weight differs from `roll.bias_weight`.
    BiasWeight {
        /// The fitted weight.
        observed: Estimate,
        /// The weight in the rules.
        expected: f64,
    },
    /// A rarity's band differs from its `affix_count`.
    Band {
        /// The rarity.
        rarity: Rarity,
        /// The number of affixes whose frequency differs most.
        affix_count: usize,
        /// Its fraction of the rarity's rolls.
        observed: Estimate,
        /// Its probability under the rules.
        expected: f64,
    },
    /// An affix of the pool is never drawn.
    NeverDrawn {
        /// The affix.
        affix: String,
    },
    /// An affix has the wrong weight.
    Weight {
        /// The affix.
        affix: String,
        /// The fitted weight divided by the one in the rules.
        factor: Estimate,
        /// Whether that holds for the archetypes that favour it too.
        includes_favoured: bool,
    },
    /// Two archetypes have each other's bias.
    SwappedBiases {
        /// The archetypes.
        archetypes: [String; 2],
        /// The affix that each appears to favour.
        affixes: [String; 2],
    },
    /// An archetype favours another affix, or none.
    WrongBias {
        /// The archetype.
        archetype: String,
        /// The affix that it appears to favour.
        observed: Option<String>,
        /// The affix that it favours under the rules.
        expected: String,
    },
}

/// The smallest defects that the tests detect with 90% power, by the normal approximation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MinimumDetectableEffects {
    /// The bias weights between these two could have passed.
    pub bias_weight: Option<[f64; 2]>,
    /// The absolute error in the probability of a number of affixes.
    pub band: Option<f64>,
    /// The relative error in the frequency of an affix where it is not favoured.
    pub entry: Option<f64>,
}

/// A rarity with too few rolls to detect an error of 0.5 in its band with 90% power.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UntestedBand {
    /// The rarity.
    pub rarity: Rarity,
    /// The number of its rolls.
    pub roll_count: u64,
    /// The number that would be enough.
    pub required_roll_count: u64,
}

/// A logged name that may be a variant or a typo of an archetype in the rules.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UndeclaredArchetype {
    /// The name as it was logged.
    pub name: String,
    /// The archetype that it resembles.
    pub nearest: String,
}

/// The number of rolls of one rarity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RarityCount {
    /// The rarity.
    pub rarity: Rarity,
    /// The number of its rolls.
    pub roll_count: u64,
}

/// How often an affix was rolled.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AffixFrequency {
    /// The affix.
    pub affix: String,
    /// The number of rolls that have it.
    pub count: u64,
    /// The expected value of that number.
    pub expected_count: f64,
}

/// How often one cell rolled exactly one set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SetFrequency {
    /// The rarity.
    pub rarity: Rarity,
    /// The archetype. Empty for the default weights.
    pub archetype: String,
    /// The set's ids in alphabetical order, joined by `+`.
    pub affixes: String,
    /// The number of rolls that gave the set.
    pub count: u64,
    /// The number of the cell's rolls.
    pub cell_roll_count: u64,
    /// The set's probability in the cell.
    pub probability: f64,
}
