//! Enumerates the sets that a sequence of draws can reach. It computes no probability.
//!
//! Affixes with equal weights and exclusions form a class, and sets that differ only by exchanges within a class are
//! equally likely. One *state* stands for all such sets: the one that has the first members of each class. Drawing 60
//! of 64 equally weighted affixes therefore takes 61 states.

use super::pool::{Mask, WeightedPool, iterate_positions};

/// The maximum number of sets that one scenario can roll.
pub const MAX_SET_COUNT: usize = 100_000;
/// The maximum number of states of one archetype, including those that no roll ends in.
const MAX_STATE_COUNT: usize = 400_000;
/// The maximum number of probabilities in one roll table, summed over its distinct distributions.
pub const MAX_TABLE_SIZE: usize = 10_000_000;
/// Pools up to this size have one state for each set. Merging would reorder the sampler's floating-point sums, which
/// are fixed for an engine version.
const MAX_UNMERGED_POOL_SIZE: usize = 8;

/// The roll is too large to tabulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RollLimitError {
    #[error(
        "the roll can give more than the limit of {MAX_SET_COUNT} affix sets; \
         shorten roll.pool, lower affix_count or add to roll.exclude"
    )]
    TooManySets,
    #[error(
        "the draws pass through more than the limit of {MAX_STATE_COUNT} partial affix sets; \
         shorten roll.pool, lower affix_count or use fewer distinct weights"
    )]
    TooManyStates,
    #[error(
        "the sets of all rarities and archetypes total more than the limit of {MAX_TABLE_SIZE}; \
         shorten roll.pool, lower affix_count or give fewer archetypes their own weights"
    )]
    TableTooLarge,
    #[error(
        "the exact fractions would exceed the memory limit; \
         round roll.weights to fewer digits, shorten roll.pool or lower affix_count"
    )]
    FractionsTooLarge,
}

impl From<RollLimitError> for crate::error::Error {
    fn from(error: RollLimitError) -> Self {
        Self::Input(error.to_string())
    }
}

/// The states that one archetype's draws can reach.
#[derive(Clone, Debug)]
pub struct DrawGraph {
    pool: WeightedPool,
    /// For each affix, the members of its class.
    classes: Vec<Mask>,
    /// By number of affixes, the states in ascending order.
    levels: Vec<Vec<Mask>>,
}

/// The bits above the highest bit of `mask`.
fn get_bits_above(mask: Mask) -> Mask {
    mask.highest_one().map_or(Mask::MAX, |highest| Mask::MAX << highest << 1)
}

impl DrawGraph {
    /// Enumerates the states of up to `max_draw_count` draws.
    pub fn new(pool: WeightedPool, max_draw_count: usize) -> Result<Self, RollLimitError> {
        let is_merged = pool.size() > MAX_UNMERGED_POOL_SIZE;
        let get_class = |position| if is_merged { pool.find_equivalents(position) } else { 1 << position };
        let mut graph = Self { classes: (0..pool.size()).map(get_class).collect(), pool, levels: vec![vec![0]] };
        let mut remaining_capacity = MAX_STATE_COUNT;
        for size in 0..max_draw_count {
            let children = graph.levels[size].iter().flat_map(|state| graph.list_children(*state));
            let mut level: Vec<_> = children.take(remaining_capacity + 1).collect();
            if level.len() > remaining_capacity {
                let is_final_level = size + 1 == max_draw_count && level.len() > MAX_SET_COUNT;
                return Err(if is_final_level { RollLimitError::TooManySets } else { RollLimitError::TooManyStates });
            }
            remaining_capacity -= level.len();
            level.sort_unstable();
            graph.levels.push(level);
        }
        Ok(graph)
    }

    /// The states that add a new highest bit to `state`, so that each state is generated once.
    fn list_children(&self, state: Mask) -> impl Iterator<Item = Mask> {
        iterate_positions(self.pool.find_candidates(state) & get_bits_above(state))
            .filter(move |position| (self.classes[*position] & !state).lowest_one() == Some(*position as u32))
            .map(move |position| state | 1 << position)
    }

    pub fn pool(&self) -> &WeightedPool {
        &self.pool
    }

    /// By number of affixes, the states in ascending order.
    pub fn levels(&self) -> &[Vec<Mask>] {
        &self.levels
    }

    /// The index, within its level, of the state that stands for `set`. `None` if the draws cannot reach `set`.
    pub fn find_state(&self, set: Mask) -> Option<usize> {
        let add_class_member = |state: Mask, position: usize| {
            let unused = self.classes[position] & !state;
            state | unused.isolate_lowest_one()
        };
        let state = iterate_positions(set).fold(0, add_class_member);
        self.levels.get(set.count_ones() as usize)?.binary_search(&state).ok()
    }

    /// The sets that a roll can end in, given the probability of each number of draws.
    pub fn list_outcomes(&self, band: &[f64]) -> Result<Vec<Mask>, RollLimitError> {
        let mut sets = vec![];
        for state in self.levels.iter().flatten().filter(|state| self.pool.can_end_in(**state, band)) {
            self.expand_state(*state, 0, &mut sets)?;
        }
        Ok(sets)
    }

    /// Appends each set that extends `chosen` with one member of the class of each affix in `remaining`.
    fn expand_state(&self, remaining: Mask, chosen: Mask, sets: &mut Vec<Mask>) -> Result<(), RollLimitError> {
        let Some(position) = remaining.lowest_one() else {
            sets.push(chosen);
            return if sets.len() > MAX_SET_COUNT { Err(RollLimitError::TooManySets) } else { Ok(()) };
        };
        let class = self.classes[position as usize];
        let candidates = class & get_bits_above(chosen & class);
        // The last candidates are reserved for the other remaining members of the class.
        let choice_count = candidates.count_ones() + 1 - (remaining & class).count_ones();
        iterate_positions(candidates)
            .take(choice_count as usize)
            .try_for_each(|member| self.expand_state(remaining & (remaining - 1), chosen | 1 << member, sets))
    }
}

/// The largest number of draws that `band` allows.
pub fn get_max_draw_count(band: &[f64]) -> usize {
    band.iter().rposition(|probability| *probability > 0.0).unwrap_or(0)
}
