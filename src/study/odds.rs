//! The exact odds of the elite roll, as fractions.

pub use crate::roll::Violation;

use crate::base::suggest;
use crate::batch::Runner;
use crate::catalog::AffixSet;
use crate::error::{Error, Result};
use crate::roll::{
    ArchetypeOdds, CellOdds, Fraction, Mask, Rarity, RollRules, find_violation, iterate_positions, to_float,
};
use crate::scenario::Scenario;
use serde::{Serialize, Serializer};

/// Selects the cells to compute. A cell is a rarity and an archetype.
#[derive(Clone, Debug, Default)]
pub struct OddsOptions {
    /// Only this rarity. The default is all five.
    pub rarity: Option<Rarity>,
    /// Only this archetype. The default is the empty name, which stands for every archetype with the default weights,
    /// and each archetype with a bias or with its own weights.
    pub archetype: Option<String>,
}

/// A probability without sampling error.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ExactProbability {
    /// The nearest float.
    pub probability: f64,
    /// In lowest terms, as in `21/100` or `0/1`. Both parts can exceed any integer type.
    pub fraction: String,
}

impl ExactProbability {
    fn new(fraction: &Fraction) -> Self {
        Self { probability: to_float(fraction), fraction: format!("{}/{}", fraction.numer(), fraction.denom()) }
    }
}

/// Probabilities by name, in a fixed order. Serialised as a map.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedProbabilities(pub Vec<(String, ExactProbability)>);

impl Serialize for NamedProbabilities {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, probability)| (name, probability)))
    }
}

/// A result for one rarity and archetype.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cell<T> {
    /// The rarity.
    pub rarity: Rarity,
    /// The archetype. The empty name stands for every archetype with the default weights.
    pub archetype: String,
    /// The archetype's favoured affix.
    pub bias: Option<String>,
    /// The result.
    #[serde(flatten)]
    pub odds: T,
}

/// The probability that a roll includes some affixes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Presence {
    /// The affixes, in alphabetical order.
    pub has: Vec<String>,
    /// The probability that the roll includes all of them.
    #[serde(flatten)]
    pub exact: ExactProbability,
    /// Why that probability is 0, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zero_reason: Option<Violation>,
}

/// The main probabilities of a cell. Their cost does not grow with the number of pairs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OddsSummary {
    /// By number of affixes.
    pub counts: NamedProbabilities,
    /// The probability of having the favoured affix.
    pub favoured: Option<ExactProbability>,
    /// The least and the most likely of the other affixes in the pool, or one entry if they are equally likely.
    pub other_extremes: NamedProbabilities,
}

/// Every probability of a cell. The name of a set is its ids in alphabetical order, joined by `+`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OddsListing {
    /// By number of affixes.
    pub counts: NamedProbabilities,
    /// The probability of having each affix of the pool.
    pub affixes: NamedProbabilities,
    /// The probability of having each pair of affixes.
    pub pairs: NamedProbabilities,
    /// The probability of having the affixes of each interaction.
    pub interactions: NamedProbabilities,
    /// The probability of each possible set, by size and name. If truncated, the most likely sets, in that order.
    pub sets: NamedProbabilities,
    /// The number of possible sets, before truncation.
    pub set_count: usize,
}

/// Computes the exact odds of a scenario's roll, for the cells that its options select.
///
/// ```
/// use affix_sim::study::odds::{OddsCalculator, OddsOptions};
/// use affix_sim::{Rarity, Runner, Scenario};
///
/// let scenario = Scenario::load("scenarios/elites.toml")?;
/// let options = OddsOptions { rarity: Some(Rarity::Rare), archetype: Some("charger".into()) };
/// let cells = OddsCalculator::new(&scenario, options).compute_presence(&Runner::default(), &["hardened"])?;
/// assert_eq!(cells[0].odds.exact.fraction, "21/100");
/// # Ok::<(), affix_sim::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OddsCalculator<'a> {
    rules: &'a RollRules,
    options: OddsOptions,
}

impl<'a> OddsCalculator<'a> {
    /// A calculator for the `[roll]` table and the rarity bands of `scenario`.
    pub fn new(scenario: &'a Scenario, options: OddsOptions) -> Self {
        Self::from_rules(&scenario.plan.roll, options)
    }

    pub(crate) fn from_rules(rules: &'a RollRules, options: OddsOptions) -> Self {
        Self { rules, options }
    }

    /// The archetype with a bias or its own weights that the selected one, which has neither, may be a typo for.
    pub fn find_intended_archetype(&self) -> Option<&'a str> {
        let name = self.options.archetype.as_deref().filter(|name| !self.rules.declared_archetypes.contains(*name))?;
        suggest::find_nearest(name, self.rules.archetypes().skip(1))
    }

    /// The probability that a roll includes all of `affixes`.
    ///
    /// # Errors
    /// If an affix is unknown, the roll is past a limit, or `runner` is cancelled.
    pub fn compute_presence(&self, runner: &Runner, affixes: &[impl AsRef<str>]) -> Result<Vec<Cell<Presence>>> {
        let catalog = &self.rules.catalog;
        let ids = affixes.iter().map(|name| catalog.find_affix(name.as_ref()).map_err(Error::Input));
        let set = ids.collect::<Result<AffixSet>>()?;
        self.map_cells(runner, |cell| {
            let exact = cell.compute_presence(set);
            let too_few_draws = Violation::AffixCount { rarity: cell.rarity, affix_count: set.len() };
            let find_reason = || find_violation(self.rules, cell.archetype, set).unwrap_or(too_few_draws);
            let has = catalog.list_names(set).into_iter().map(str::to_owned).collect();
            Presence { has, zero_reason: (exact.fraction == "0/1").then(find_reason), exact }
        })
    }

    /// The probability of each number of affixes, of the favoured affix, and the range of the others.
    ///
    /// # Errors
    /// If the roll is past a limit, or `runner` is cancelled.
    pub fn summarize_odds(&self, runner: &Runner) -> Result<Vec<Cell<OddsSummary>>> {
        self.map_cells(runner, |cell| cell.summarize())
    }

    /// The probability of each count, affix, pair and interaction, and of up to `max_set_count` sets.
    ///
    /// # Errors
    /// If the roll is past a limit, or `runner` is cancelled.
    pub fn list_odds(&self, runner: &Runner, max_set_count: usize) -> Result<Vec<Cell<OddsListing>>> {
        self.map_cells(runner, |cell| cell.list_all(max_set_count))
    }

    /// Applies `compute` to each selected cell. The results are ordered by rarity, then by archetype.
    fn map_cells<T: Send>(&self, runner: &Runner, compute: impl Fn(&CellQuery) -> T + Sync) -> Result<Vec<Cell<T>>> {
        let rules = self.rules;
        let rarities = self.options.rarity.map_or(Rarity::ALL.to_vec(), |rarity| vec![rarity]);
        let archetypes =
            self.options.archetype.as_deref().map_or_else(|| rules.archetypes().collect(), |name| vec![name]);
        let cells_by_archetype = runner.map_jobs(archetypes, |archetype| {
            let odds = ArchetypeOdds::new(rules, archetype, &rarities)?;
            let bias = rules.bias_of(archetype).map(|id| &rules.catalog.affix(id).id);
            let compute_cell = |&rarity| {
                runner.check_cancelled()?;
                let odds = compute(&CellQuery { rules, rarity, archetype, odds: odds.get_cell(rarity)? });
                Ok(Cell { rarity, archetype: archetype.to_owned(), bias: bias.cloned(), odds })
            };
            rarities.iter().map(compute_cell).collect::<Result<Vec<_>>>()
        })?;
        let mut cells: Vec<_> = cells_by_archetype.into_iter().flatten().collect();
        cells.sort_by_key(|cell| cell.rarity);
        Ok(cells)
    }
}

/// Answers questions about one cell by name.
struct CellQuery<'a> {
    rules: &'a RollRules,
    rarity: Rarity,
    archetype: &'a str,
    odds: CellOdds<'a>,
}

impl CellQuery<'_> {
    fn compute_presence(&self, affixes: AffixSet) -> ExactProbability {
        let (is_in_pool, required) = (self.rules.pool.is_superset(affixes), self.rules.to_mask(affixes));
        ExactProbability::new(&self.odds.compute_probability(|set| is_in_pool && set & required == required))
    }

    fn list_presences(&self, sets: impl IntoIterator<Item = AffixSet>) -> NamedProbabilities {
        let entries = sets.into_iter().map(|set| (self.rules.catalog.format_set(set), self.compute_presence(set)));
        NamedProbabilities(entries.collect())
    }

    fn list_counts(&self) -> NamedProbabilities {
        let sets_by_size = self.odds.sets().chunk_by(|left, right| left.count_ones() == right.count_ones());
        let entries = sets_by_size.map(|sets| {
            (
                sets[0].count_ones().to_string(),
                ExactProbability::new(&self.odds.sum_probabilities(sets.iter().copied())),
            )
        });
        NamedProbabilities(entries.collect())
    }

    fn summarize(&self) -> OddsSummary {
        let mut marginals = vec![0.0; self.rules.pool.len()];
        for (set, probability) in self.odds.sets().iter().zip(self.odds.list_float_probabilities()) {
            iterate_positions(*set).for_each(|position| marginals[position] += probability);
        }
        let favoured = self.rules.bias_of(self.archetype);
        let mut others: Vec<_> =
            self.rules.pool.iter().zip(marginals).filter(|(id, _)| Some(*id) != favoured).collect();
        others.sort_by(|left, right| left.1.total_cmp(&right.1));
        let extremes = others.first().into_iter().chain(others.last()).map(|(id, _)| AffixSet::EMPTY.with(*id));
        let mut other_extremes = self.list_presences(extremes);
        other_extremes.0.dedup_by(|left, right| left.1 == right.1);
        OddsSummary {
            counts: self.list_counts(),
            favoured: favoured.map(|id| self.compute_presence(AffixSet::EMPTY.with(id))),
            other_extremes,
        }
    }

    fn list_sets(&self, max_set_count: usize) -> NamedProbabilities {
        let format_name = |set: Mask| self.rules.catalog.format_set(self.rules.to_set(set));
        let mut sets: Vec<_> = self.odds.sets().iter().copied().zip(self.odds.list_float_probabilities()).collect();
        sets.sort_by_cached_key(|(set, _)| (set.count_ones(), format_name(*set)));
        if sets.len() > max_set_count {
            sets.sort_by(|left, right| right.1.total_cmp(&left.1));
            sets.truncate(max_set_count);
        }
        let entries = sets
            .iter()
            .map(|(set, _)| (format_name(*set), ExactProbability::new(&self.odds.sum_probabilities([*set]))));
        NamedProbabilities(entries.collect())
    }

    fn list_all(&self, max_set_count: usize) -> OddsListing {
        let catalog = &self.rules.catalog;
        let ids = catalog.sort_by_name(self.rules.pool);
        let pairs = (0..ids.len()).flat_map(|left| (left + 1..ids.len()).map(move |right| [left, right]));
        let interactions = catalog.interactions.iter();
        let interactions = interactions.map(|info| (info.id.clone(), self.compute_presence(info.required_affixes())));
        OddsListing {
            counts: self.list_counts(),
            affixes: self.list_presences(ids.iter().map(|id| AffixSet::EMPTY.with(*id))),
            pairs: self.list_presences(pairs.map(|pair| pair.iter().map(|index| ids[*index]).collect())),
            interactions: NamedProbabilities(interactions.collect()),
            sets: self.list_sets(max_set_count),
            set_count: self.odds.sets().len(),
        }
    }
}
