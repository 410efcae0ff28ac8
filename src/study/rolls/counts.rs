//! Counts rolls by rarity, archetype and set, and finds those that the rules cannot give.

use super::result::{ImpossibleRoll, UndeclaredArchetype};
use crate::base::suggest::normalize_name;
use crate::base::{limits, suggest};
use crate::catalog::{AffixId, AffixSet};
use crate::error::{Error, Result, bail};
#[cfg(feature = "cli")]
use crate::roll::get_max_draw_count;
use crate::roll::{Mask, Rarity, RollRules, Violation, WeightedPool, find_violation};
use crate::scenario::Scenario;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

/// The maximum number of impossible records, and of each kind of archetype name, that are kept for the result.
const MAX_EXAMPLE_COUNT: usize = 10;
/// The maximum number of archetype names whose match is cached.
const MAX_CACHED_NAMES: usize = 10_000;

/// The affixes of one roll.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AffixList {
    set: AffixSet,
    /// `None` if an affix is repeated or is outside the pool.
    mask: Option<Mask>,
    repeated: Option<AffixId>,
}

impl AffixList {
    pub fn new(rules: &RollRules, ids: impl IntoIterator<Item = AffixId>) -> Self {
        let (mut set, mut repeated) = (AffixSet::EMPTY, None);
        for id in ids {
            repeated = repeated.or(set.contains(id).then_some(id));
            set = set.with(id);
        }
        let mask = (repeated.is_none() && rules.pool.is_superset(set)).then(|| rules.to_mask(set));
        Self { set, mask, repeated }
    }
}

/// The rolls of one archetype of the rules.
#[derive(Clone, Debug)]
pub(super) struct ArchetypeCounts {
    /// Empty for the default weights.
    pub name: String,
    pool: WeightedPool,
    /// By rarity, the number of rolls of each subset of the pool. Impossible subsets are evidence for the diagnosis.
    pub sets: [BTreeMap<Mask, u64>; Rarity::ALL.len()],
}

/// What a logged name stands for. Indices are into [`RollCounts::archetypes`].
#[derive(Clone, Copy, Debug)]
enum ArchetypeMatch {
    Known(usize),
    Resembles(usize),
}

/// The number of rolls of each set, by rarity and archetype, with the rules to test them against.
#[derive(Clone, Debug)]
pub struct RollCounts {
    rules: RollRules,
    rarities: Vec<Rarity>,
    bands: [Vec<f64>; Rarity::ALL.len()],
    /// The first has the default weights.
    archetypes: Vec<ArchetypeCounts>,
    matches: HashMap<String, ArchetypeMatch>,
    total_roll_count: u64,
    unselected_roll_count: u64,
    impossible_roll_count: u64,
    impossible_rolls: Vec<ImpossibleRoll>,
    undeclared_roll_count: u64,
    undeclared_archetypes: Vec<UndeclaredArchetype>,
    default_archetypes: Vec<String>,
}

impl RollCounts {
    /// Empty counts under the roll of `scenario`. Only `rarities` are tested, and each needs rolls for a pass.
    pub fn new(scenario: &Scenario, rarities: &[Rarity]) -> Self {
        let (plan, mut rules) = (&scenario.plan, scenario.plan.roll.clone());
        rules
            .declared_archetypes
            .extend(plan.cells().iter().map(|cell| plan.enemy_type_id(cell.archetype()).to_owned()));
        Self::from_rules(&rules, rarities)
    }

    pub(crate) fn from_rules(rules: &RollRules, rarities: &[Rarity]) -> Self {
        let new_archetype = |name: &str| ArchetypeCounts {
            name: name.to_owned(),
            pool: rules.get_weighted_pool(name),
            sets: Default::default(),
        };
        Self {
            rules: rules.clone(),
            rarities: Rarity::ALL.into_iter().filter(|rarity| rarities.contains(rarity)).collect(),
            bands: Rarity::ALL.map(|rarity| rules.get_band(rarity)),
            archetypes: rules.archetypes().map(new_archetype).collect(),
            matches: HashMap::new(),
            total_roll_count: 0,
            unselected_roll_count: 0,
            impossible_roll_count: 0,
            impossible_rolls: vec![],
            undeclared_roll_count: 0,
            undeclared_archetypes: vec![],
            default_archetypes: vec![],
        }
    }

    /// Adds `count` equal rolls. `archetype` matches in any case and punctuation. `location` names an impossible roll.
    ///
    /// # Errors
    /// If an affix is unknown, or the total passes 100 billion rolls. The counts are then unchanged.
    pub fn add(
        &mut self,
        rarity: Rarity,
        archetype: &str,
        affixes: &[&str],
        count: u64,
        location: impl Display,
    ) -> Result<()> {
        let ids = affixes.iter().map(|name| self.rules.catalog.find_affix(name).map_err(Error::Input));
        let affixes = AffixList::new(&self.rules, ids.collect::<Result<Vec<_>>>()?);
        self.add_list(rarity, archetype, &affixes, count, location)
    }

    pub(crate) fn add_list(
        &mut self,
        rarity: Rarity,
        archetype: &str,
        affixes: &AffixList,
        count: u64,
        location: impl Display,
    ) -> Result<()> {
        if count > limits::FIGHTS - self.total_roll_count {
            bail!("there are more than the limit of {} rolls", limits::FIGHTS);
        }
        self.total_roll_count += count;
        if !self.rarities.contains(&rarity) {
            self.unselected_roll_count += count;
        } else if count > 0 {
            let archetype = self.match_archetype(archetype);
            self.record(rarity, archetype, affixes, count, location);
        }
        Ok(())
    }

    /// Adds rolls of the archetype at `archetype_index` of the rules.
    pub(super) fn add_sampled(&mut self, rarity: Rarity, archetype_index: usize, affixes: &AffixList, count: u64) {
        self.record(rarity, ArchetypeMatch::Known(archetype_index), affixes, count, "the sampler");
    }

    fn record(
        &mut self,
        rarity: Rarity,
        archetype: ArchetypeMatch,
        affixes: &AffixList,
        count: u64,
        location: impl Display,
    ) {
        let is_possible = |index: usize| {
            affixes.mask.is_some_and(|mask| self.archetypes[index].pool.can_end_in(mask, &self.bands[rarity as usize]))
        };
        let (index, is_possible) = match archetype {
            ArchetypeMatch::Known(index) => (index, is_possible(index)),
            ArchetypeMatch::Resembles(index) => (0, is_possible(0) || is_possible(index)),
        };
        match (archetype, affixes.mask) {
            (ArchetypeMatch::Resembles(_), _) => self.undeclared_roll_count += count,
            (_, Some(mask)) => *self.archetypes[index].sets[rarity as usize].entry(mask).or_default() += count,
            (_, None) => {}
        }
        if !is_possible {
            self.impossible_roll_count += count;
            if self.impossible_rolls.len() < MAX_EXAMPLE_COUNT {
                let violation = self.find_violation(rarity, index, affixes);
                self.impossible_rolls.push(ImpossibleRoll { location: location.to_string(), violation });
            }
        }
    }

    fn find_violation(&self, rarity: Rarity, archetype_index: usize, affixes: &AffixList) -> Violation {
        let repeated =
            affixes.repeated.map(|id| Violation::Repeated { affix: self.rules.catalog.affix(id).id.clone() });
        repeated
            .or_else(|| find_violation(&self.rules, &self.archetypes[archetype_index].name, affixes.set))
            .unwrap_or(Violation::AffixCount { rarity, affix_count: affixes.set.len() })
    }

    fn match_archetype(&mut self, name: &str) -> ArchetypeMatch {
        if let Some(cached) = self.matches.get(name) {
            return *cached;
        }
        let found = self.find_archetype(name);
        match found {
            ArchetypeMatch::Known(0) if !name.is_empty() && self.default_archetypes.len() < MAX_EXAMPLE_COUNT => {
                self.default_archetypes.push(name.to_owned());
            }
            ArchetypeMatch::Resembles(index) if self.undeclared_archetypes.len() < MAX_EXAMPLE_COUNT => {
                let nearest = self.archetypes[index].name.clone();
                self.undeclared_archetypes.push(UndeclaredArchetype { name: name.to_owned(), nearest });
            }
            _ => {}
        }
        if self.matches.len() < MAX_CACHED_NAMES {
            self.matches.insert(name.to_owned(), found);
        }
        found
    }

    fn find_archetype(&self, name: &str) -> ArchetypeMatch {
        let known_names = || self.archetypes.iter().map(|archetype| archetype.name.as_str());
        let get_index = |name: &str| known_names().position(|known| known == name).unwrap_or(0);
        let (declared, normalized) = (&self.rules.declared_archetypes, normalize_name(name));
        let equivalent = declared.get(name).or_else(|| declared.iter().find(|id| normalize_name(id) == normalized));
        if let Some(id) = equivalent {
            return ArchetypeMatch::Known(get_index(id));
        }
        // The edit distance misses a short id inside a longer name, as in `EliteOrb`.
        let words = split_words(name);
        let contained = known_names().skip(1).find(|known| words.contains(&normalize_name(known)));
        let nearest = contained.or_else(|| suggest::find_nearest(name, known_names().skip(1)));
        nearest.map_or(ArchetypeMatch::Known(0), |nearest| ArchetypeMatch::Resembles(get_index(nearest)))
    }

    /// A lower bound on the expected number of pairs of equal rolls, if no two rolls are equal. Otherwise `None`.
    #[cfg(feature = "cli")]
    pub(crate) fn estimate_missing_repeats(&self) -> Option<f64> {
        let mut pair_count = 0.0;
        for (sets, band) in self.archetypes.iter().flat_map(|archetype| archetype.sets.iter().zip(&self.bands)) {
            if sets.values().any(|count| *count > 1) {
                return None;
            }
            let count_subsets = |size| statrs::function::factorial::binomial(self.rules.pool.len() as u64, size as u64);
            let max_set_count: f64 = (0..=get_max_draw_count(band)).map(count_subsets).sum();
            pair_count += (sets.len() * sets.len().saturating_sub(1) / 2) as f64 / max_set_count;
        }
        Some(pair_count)
    }

    /// Each rarity, archetype and set that was counted, with its count.
    #[cfg(feature = "cli")]
    pub(crate) fn list_entries(&self) -> impl Iterator<Item = (Rarity, &str, AffixSet, u64)> {
        Rarity::ALL.into_iter().flat_map(move |rarity| {
            self.archetypes.iter().flat_map(move |ArchetypeCounts { name, sets, .. }| {
                sets[rarity as usize]
                    .iter()
                    .map(move |(mask, count)| (rarity, &**name, self.rules.to_set(*mask), *count))
            })
        })
    }

    pub(crate) fn rules(&self) -> &RollRules {
        &self.rules
    }

    pub(super) fn rarities(&self) -> &[Rarity] {
        &self.rarities
    }

    pub(super) fn archetypes(&self) -> &[ArchetypeCounts] {
        &self.archetypes
    }

    pub(super) fn unselected_roll_count(&self) -> u64 {
        self.unselected_roll_count
    }

    pub(super) fn impossible_roll_count(&self) -> u64 {
        self.impossible_roll_count
    }

    pub(super) fn impossible_rolls(&self) -> &[ImpossibleRoll] {
        &self.impossible_rolls
    }

    pub(super) fn undeclared_roll_count(&self) -> u64 {
        self.undeclared_roll_count
    }

    pub(super) fn undeclared_archetypes(&self) -> &[UndeclaredArchetype] {
        &self.undeclared_archetypes
    }

    pub(super) fn default_archetypes(&self) -> &[String] {
        &self.default_archetypes
    }
}

/// The lowercase words of `name`, split at every character that is no letter and where lowercase turns to uppercase.
fn split_words(name: &str) -> Vec<String> {
    let characters: Vec<_> = name.chars().collect();
    let is_same_word = |left: &char, right: &char| {
        left.is_alphabetic() && right.is_alphabetic() && !(left.is_lowercase() && right.is_uppercase())
    };
    characters.chunk_by(is_same_word).map(|word| String::from_iter(word).to_lowercase()).collect()
}
