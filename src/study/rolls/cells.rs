//! Joins the counted rolls with their exact probabilities.

use super::counts::RollCounts;
use super::result::{AffixFrequency, SetFrequency};
use crate::batch::Runner;
use crate::error::Result;
use crate::roll::{ArchetypeOdds, Mask, Rarity, RollRules, iterate_positions};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A set that is possible in a cell, or was observed there.
#[derive(Clone, Copy, Debug)]
pub struct SetData {
    pub mask: Mask,
    pub count: u64,
    pub probability: f64,
}

/// One rarity and archetype.
#[derive(Clone, Debug)]
pub struct CellData<'a> {
    pub rarity: Rarity,
    pub archetype: &'a str,
    /// The bit of the favoured affix, or 0.
    pub favoured: Mask,
    pub roll_count: u64,
    /// By ascending mask.
    pub sets: Vec<SetData>,
}

impl<'a> CellData<'a> {
    /// Joins `observed` with the probability of each possible set.
    pub fn new(
        rules: &RollRules,
        (rarity, archetype): (Rarity, &'a str),
        observed: &BTreeMap<Mask, u64>,
        probabilities: impl Iterator<Item = (Mask, f64)>,
    ) -> Self {
        let possible = probabilities.map(|(mask, probability)| SetData { mask, count: 0, probability });
        let observed_sets = observed.iter().map(|(&mask, &count)| SetData { mask, count, probability: 0.0 });
        let mut sets: Vec<_> = possible.chain(observed_sets).collect();
        // The sort is stable, so a possible set precedes its count.
        sets.sort_by_key(|set| set.mask);
        sets.dedup_by(|counted, possible| {
            let is_same_set = counted.mask == possible.mask;
            possible.count += if is_same_set { counted.count } else { 0 };
            is_same_set
        });
        sets.shrink_to_fit();
        let favoured = rules.to_mask(rules.bias_of(archetype).into_iter().collect());
        Self { rarity, archetype, favoured, roll_count: observed.values().sum(), sets }
    }

    pub fn list_possible_sets(&self) -> impl Iterator<Item = &SetData> + Clone {
        self.sets.iter().filter(|set| set.probability > 0.0)
    }
}

/// Each cell of the selected rarities, with or without rolls, by rarity and archetype. `rules` gives the probabilities.
pub fn load_cells<'a>(runner: &Runner, rules: &RollRules, counts: &'a RollCounts) -> Result<Vec<CellData<'a>>> {
    let cells_by_archetype = runner.map_jobs(counts.archetypes(), |archetype| {
        let odds = ArchetypeOdds::new(rules, &archetype.name, counts.rarities())?;
        let load_cell = |&rarity| {
            let cell = odds.get_cell(rarity)?;
            let probabilities = cell.sets().iter().copied().zip(cell.list_float_probabilities());
            Ok(CellData::new(rules, (rarity, &archetype.name), &archetype.sets[rarity as usize], probabilities))
        };
        counts.rarities().iter().map(load_cell).collect::<Result<Vec<_>>>()
    })?;
    let mut cells: Vec<_> = cells_by_archetype.into_iter().flatten().collect();
    cells.sort_by_key(|cell| cell.rarity);
    Ok(cells)
}

pub fn list_affix_frequencies(rules: &RollRules, cells: &[&CellData]) -> Vec<AffixFrequency> {
    let new_frequency =
        |id| AffixFrequency { affix: rules.catalog.affix(id).id.clone(), count: 0, expected_count: 0.0 };
    let mut frequencies: Vec<_> = rules.pool.iter().map(new_frequency).collect();
    for (cell, set) in cells.iter().flat_map(|cell| cell.sets.iter().map(move |set| (cell, set))) {
        for position in iterate_positions(set.mask) {
            frequencies[position].count += set.count;
            frequencies[position].expected_count += cell.roll_count as f64 * set.probability;
        }
    }
    frequencies.sort_by(|left, right| left.affix.cmp(&right.affix));
    frequencies
}

/// The sets of each cell that has rolls. If they exceed `max_length`, each cell gives an equal part: its most frequent.
pub fn list_set_frequencies(rules: &RollRules, cells: &[CellData], max_length: usize) -> Vec<SetFrequency> {
    let cells: Vec<_> = cells.iter().filter(|cell| cell.roll_count > 0).collect();
    let is_truncated = cells.iter().map(|cell| cell.sets.len()).sum::<usize>() > max_length;
    let mut frequencies = vec![];
    for cell in &cells {
        let mut sets = cell.sets.clone();
        if is_truncated {
            sets.sort_by_key(|set| Reverse(set.count));
            sets.truncate(max_length / cells.len());
        }
        frequencies.extend(sets.iter().map(|set| SetFrequency {
            rarity: cell.rarity,
            archetype: cell.archetype.to_owned(),
            affixes: rules.catalog.format_set(rules.to_set(set.mask)),
            count: set.count,
            cell_roll_count: cell.roll_count,
            probability: set.probability,
        }));
    }
    frequencies
}
