//! The table that fights roll from: the possible sets, and each cell's distribution over them.

use super::draw_graph::{DrawGraph, MAX_SET_COUNT, MAX_TABLE_SIZE, RollLimitError, get_max_draw_count};
use super::pool::{Mask, WeightedPool, iterate_positions};
use super::rarity::Rarity;
use super::rules::RollRules;
use super::sampler::ReachProbabilities;
use crate::base::intern;
use crate::base::random::{RandomBits, WeightedIndex};
use crate::catalog::{AffixId, AffixSet};
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// The affix sets that a list of cells can roll, and a sampler for each cell. A cell is a rarity and an archetype.
///
/// Clones share their data.
#[derive(Clone, Debug, PartialEq)]
pub struct RollTable {
    sets: Arc<[AffixSet]>,
    /// Cells with equal bands and weights share a distribution.
    distributions: Arc<[Distribution]>,
    /// For each cell, its index into `distributions`.
    cell_distributions: Arc<[usize]>,
}

#[derive(Debug, PartialEq)]
struct Distribution {
    /// By set index, without trailing zeros.
    probabilities: Vec<f64>,
    /// `None` if the table is conditioned on sets that this distribution never gives.
    sampler: Option<WeightedIndex>,
}

impl Distribution {
    fn new(mut weights: Vec<f64>) -> Self {
        weights.truncate(weights.iter().rposition(|weight| *weight > 0.0).map_or(0, |last| last + 1));
        weights.shrink_to_fit();
        let (sampler, total) = (WeightedIndex::new(&weights), weights.iter().sum::<f64>());
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self { probabilities: weights, sampler }
    }

    fn get_probability(&self, set_index: usize) -> f64 {
        self.probabilities.get(set_index).copied().unwrap_or(0.0)
    }
}

impl RollTable {
    /// The table of `cells`, each a rarity and an archetype's name. Recent tables are cached by their inputs.
    pub fn new(rules: &RollRules, cells: &[(Rarity, &str)]) -> Result<Self, RollLimitError> {
        static CACHE: Mutex<TableCache> = Mutex::new(TableCache(VecDeque::new()));
        let inputs = TableInputs::new(rules, cells);
        // The lock is held during a build, so that threads with equal inputs build the table once.
        CACHE.lock().unwrap_or_else(PoisonError::into_inner).get_or_build(inputs)
    }

    /// A table in which each of `cell_count` cells always gives `set`.
    pub fn fixed(set: AffixSet, cell_count: usize) -> Self {
        Self {
            sets: [set].into(),
            distributions: [Distribution::new(vec![1.0])].into(),
            cell_distributions: vec![0; cell_count].into(),
        }
    }

    /// The sets that some cell can roll, by size and then by name.
    pub fn sets(&self) -> &Arc<[AffixSet]> {
        &self.sets
    }

    /// The index into [`Self::sets`] that `draw` gives in `cell`.
    #[inline]
    pub fn sample(&self, cell: usize, draw: RandomBits) -> usize {
        self.get_distribution(cell).sampler.as_ref().map_or(0, |sampler| sampler.sample(draw))
    }

    /// Adds 1 to `histogram` at the set index of each of `draws`, and extends it as needed.
    pub fn count_samples(&self, cell: usize, draws: impl Iterator<Item = RandomBits>, histogram: &mut Vec<u64>) {
        let Distribution { probabilities, sampler } = self.get_distribution(cell);
        histogram.resize(histogram.len().max(probabilities.len()), 0);
        if let (Some(sampler), counts) = (sampler, histogram.as_mut_slice()) {
            draws.for_each(|draw| counts[sampler.sample(draw)] += 1);
        }
    }

    /// The probability that `cell` rolls the set at `set_index`.
    pub fn get_probability(&self, cell: usize, set_index: usize) -> f64 {
        self.get_distribution(cell).get_probability(set_index)
    }

    /// The table given that the roll is one of `set_indices`, which become its sets in that order.
    ///
    /// A cell that can roll none of them has probability 0 for each, and must not be sampled.
    pub fn conditioned_on(&self, set_indices: &[usize]) -> Self {
        let restrict = |distribution: &Distribution| {
            Distribution::new(set_indices.iter().map(|index| distribution.get_probability(*index)).collect())
        };
        Self {
            sets: set_indices.iter().map(|index| self.sets[*index]).collect(),
            distributions: self.distributions.iter().map(restrict).collect(),
            cell_distributions: self.cell_distributions.clone(),
        }
    }

    #[inline]
    fn get_distribution(&self, cell: usize) -> &Distribution {
        &self.distributions[self.cell_distributions[cell]]
    }

    fn count_probabilities(&self) -> usize {
        self.distributions.iter().map(|distribution| distribution.probabilities.len()).sum()
    }
}

/// Everything that a table depends on, without duplicates.
#[derive(PartialEq)]
struct TableInputs {
    order: SetOrder,
    pools: Vec<WeightedPool>,
    /// For each distribution, its index into `pools` and its band.
    distributions: Vec<(usize, Vec<f64>)>,
    cell_distributions: Vec<usize>,
}

impl TableInputs {
    fn new(rules: &RollRules, cells: &[(Rarity, &str)]) -> Self {
        let (mut pools, mut distributions, mut cell_distributions) = (vec![], vec![], vec![]);
        for archetype_cells in cells.chunk_by(|left, right| left.1 == right.1) {
            let pool_index = intern(&mut pools, rules.get_weighted_pool(archetype_cells[0].1));
            for (rarity, _) in archetype_cells {
                cell_distributions.push(intern(&mut distributions, (pool_index, rules.get_band(*rarity))));
            }
        }
        Self { order: SetOrder::new(rules), pools, distributions, cell_distributions }
    }

    fn build_graph(&self, pool_index: usize) -> Result<DrawGraph, RollLimitError> {
        let bands = self.distributions.iter().filter(|(index, _)| *index == pool_index);
        let max_draw_count = bands.map(|(_, band)| get_max_draw_count(band)).max().unwrap_or(0);
        DrawGraph::new(self.pools[pool_index].clone(), max_draw_count)
    }

    fn build_table(&self) -> Result<RollTable, RollLimitError> {
        let graphs = (0..self.pools.len()).map(|index| self.build_graph(index));
        let (mut masks, mut table_size, mut built_graphs) = (vec![], 0, vec![]);
        for (pool_index, graph) in graphs.enumerate() {
            let graph = graph?;
            for (_, band) in self.distributions.iter().filter(|(index, _)| *index == pool_index) {
                let outcomes = graph.list_outcomes(band)?;
                table_size += outcomes.len();
                masks.extend(outcomes);
            }
            masks.sort_unstable();
            masks.dedup();
            if masks.len() > MAX_SET_COUNT {
                return Err(RollLimitError::TooManySets);
            } else if table_size > MAX_TABLE_SIZE {
                return Err(RollLimitError::TableTooLarge);
            }
            built_graphs.push(graph);
        }
        self.order.sort(&mut masks);
        let reach_probabilities: Vec<_> = built_graphs.iter().map(ReachProbabilities::new).collect();
        let build_distribution = |(pool_index, band): &(usize, Vec<f64>)| {
            let (reach, max_size) = (&reach_probabilities[*pool_index], get_max_draw_count(band));
            let reachable = masks.iter().take_while(|mask| mask.count_ones() as usize <= max_size);
            Distribution::new(reachable.map(|mask| reach.get_set_probability(*mask, band)).collect())
        };
        Ok(RollTable {
            sets: masks.iter().map(|mask| self.order.to_set(*mask)).collect(),
            distributions: self.distributions.iter().map(build_distribution).collect(),
            cell_distributions: self.cell_distributions.as_slice().into(),
        })
    }
}

/// The order of a pool's subsets: by size, then by the alphabetical list of their names.
#[derive(PartialEq)]
struct SetOrder {
    ids: Vec<AffixId>,
    /// For each affix, one bit. The alphabetically first name has the highest.
    name_bits: Vec<Mask>,
}

impl SetOrder {
    fn new(rules: &RollRules) -> Self {
        let ids: Vec<_> = rules.pool.iter().collect();
        let get_name = |id: &AffixId| &rules.catalog.affix(*id).id;
        let get_name_bit = |id| 1 << ids.iter().filter(|other| get_name(other) > get_name(id)).count();
        Self { name_bits: ids.iter().map(get_name_bit).collect(), ids }
    }

    fn sort(&self, masks: &mut [Mask]) {
        let get_names = |mask: Mask| iterate_positions(mask).map(|position| self.name_bits[position]).sum::<Mask>();
        masks.sort_by_cached_key(|mask| (mask.count_ones(), Reverse(get_names(*mask))));
    }

    fn to_set(&self, mask: Mask) -> AffixSet {
        iterate_positions(mask).map(|position| self.ids[position]).collect()
    }
}

/// The most recently used tables, newest first. A study compiles thousands of plans with equal roll rules.
struct TableCache(VecDeque<(TableInputs, RollTable)>);

impl TableCache {
    const MAX_TABLE_COUNT: usize = 32;
    /// The newest table is kept even if it alone has more probabilities than this.
    const MAX_PROBABILITY_COUNT: usize = 4_000_000;

    fn get_or_build(&mut self, inputs: TableInputs) -> Result<RollTable, RollLimitError> {
        let cached = self.0.iter().position(|(known, _)| *known == inputs).and_then(|index| self.0.remove(index));
        let table = cached.map_or_else(|| inputs.build_table(), |(_, table)| Ok(table))?;
        let mut probability_count = table.count_probabilities();
        self.0.truncate(Self::MAX_TABLE_COUNT - 1);
        self.0.retain(|(_, older)| {
            probability_count += older.count_probabilities();
            probability_count <= Self::MAX_PROBABILITY_COUNT
        });
        self.0.push_front((inputs, table.clone()));
        Ok(table)
    }
}
