//! A model of how a game might roll: the rules, plus the defects that implementations have.

use crate::roll::{Mask, Rarity, RollRules, get_max_draw_count, iterate_positions};

/// The maximum number of nodes in one lattice. Past it, no cause is searched for.
const MAX_NODE_COUNT: usize = 400_000;

/// Some sets and all their subsets: the nodes that a sequence of draws passes through.
pub struct SubsetLattice {
    /// By size, in ascending order.
    levels: Vec<Vec<Mask>>,
    /// By size, for each node and each of its affixes in order, the index of the node without that affix.
    parents: Vec<Vec<u32>>,
}

impl SubsetLattice {
    /// `None` if the lattice would have more than [`MAX_NODE_COUNT`] nodes.
    pub fn new(sets: impl IntoIterator<Item = Mask>) -> Option<Self> {
        let mut levels = vec![vec![0]];
        for set in sets {
            let size = set.count_ones() as usize;
            levels.resize(levels.len().max(size + 1), vec![]);
            levels[size].push(set);
        }
        let list_subsets = |set: &Mask| {
            let set = *set;
            iterate_positions(set).map(move |position| set ^ 1 << position)
        };
        let mut node_count = 0;
        for size in (0..levels.len()).rev() {
            let subsets: Vec<_> = levels.get(size + 1).into_iter().flatten().flat_map(list_subsets).collect();
            let level = &mut levels[size];
            level.extend(subsets);
            level.sort_unstable();
            level.dedup();
            node_count += level.len();
            if node_count > MAX_NODE_COUNT {
                return None;
            }
        }
        let link_level = |size: usize| {
            let subsets = levels[size].iter().flat_map(list_subsets);
            subsets.map(|subset| levels[size - 1].partition_point(|node| *node < subset) as u32).collect()
        };
        Some(Self { parents: (0..levels.len()).map(link_level).collect(), levels })
    }

    /// The size and the index of `set`, which must be a node.
    pub fn find_node(&self, set: Mask) -> (usize, usize) {
        let size = set.count_ones() as usize;
        (size, self.levels[size].partition_point(|node| *node < set))
    }
}

/// An affix whose weight is `factor` times that of the rules.
#[derive(Clone, Copy)]
pub struct WeightError {
    pub position: usize,
    pub factor: f64,
    pub includes_favoured: bool,
}

#[derive(Clone)]
pub struct Model {
    pub rules: RollRules,
    pub is_bias_on_first_draw_only: bool,
    /// Whether an affix can be drawn again, to no effect.
    pub is_with_replacement: bool,
    pub weight_errors: Vec<WeightError>,
}

/// By number of draws, size and index, the probability of holding each node of a lattice.
pub struct DrawProbabilities(Vec<Vec<Vec<f64>>>);

impl DrawProbabilities {
    /// The probability that a roll ends in `node`, given the probability of each number of draws.
    pub fn get_probability(&self, (size, index): (usize, usize), band: &[f64]) -> f64 {
        let terms = self.0.iter().zip(band).skip(size);
        terms.map(|(levels, draw_count_probability)| draw_count_probability * levels[size][index]).sum()
    }
}

impl Model {
    pub fn new(rules: &RollRules) -> Self {
        Self {
            rules: rules.clone(),
            is_bias_on_first_draw_only: false,
            is_with_replacement: false,
            weight_errors: vec![],
        }
    }

    pub fn with_change(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut model = self.clone();
        change(&mut model);
        model
    }

    /// The largest number of draws that one of `rarities` makes.
    pub fn get_max_draw_count(&self, rarities: &[Rarity]) -> usize {
        rarities.iter().map(|rarity| get_max_draw_count(&self.rules.get_band(*rarity))).max().unwrap_or(0)
    }

    /// The weights of the first draw of `archetype`, and of its later draws.
    fn list_weights(&self, archetype: &str) -> [Vec<f64>; 2] {
        let favoured = self.rules.bias_of(archetype);
        [false, self.is_bias_on_first_draw_only].map(|is_unbiased| {
            let compute_weight = |(position, id)| {
                let is_favoured = favoured == Some(id);
                let errors = self.weight_errors.iter().filter(|error| error.position == position);
                let factors = errors.filter(|error| error.includes_favoured || !is_favoured).map(|error| error.factor);
                let bias_factor = if is_favoured && !is_unbiased { self.rules.bias_weight } else { 1.0 };
                self.rules.get_weight(archetype, id) * bias_factor * factors.product::<f64>()
            };
            self.rules.pool.iter().enumerate().map(compute_weight).collect()
        })
    }

    /// Propagates the draws of `archetype` over `lattice`, as far as `rarities` need.
    pub fn compute_probabilities(
        &self,
        archetype: &str,
        rarities: &[Rarity],
        lattice: &SubsetLattice,
    ) -> DrawProbabilities {
        let (pool, weights) = (self.rules.get_weighted_pool(archetype), self.list_weights(archetype));
        let mut history = vec![vec![vec![1.0]]];
        for draw_index in 0..self.get_max_draw_count(rarities) {
            let (weights, held) = (&weights[draw_index.min(1)], &history[draw_index]);
            let sum_weights = |affixes: Mask| iterate_positions(affixes).map(|position| weights[position]).sum::<f64>();
            let mut next: Vec<_> =
                lattice.levels.iter().take(draw_index + 2).map(|level| vec![0.0; level.len()]).collect();
            for (size, probabilities) in held.iter().enumerate() {
                // For each node: its candidates, and its probability divided by the total weight of the draw.
                let mut flows = vec![(0, 0.0); probabilities.len()];
                for (index, probability) in
                    probabilities.iter().enumerate().filter(|(_, probability)| **probability > 0.0)
                {
                    let set = lattice.levels[size][index];
                    let candidates = pool.find_candidates(set);
                    let repeat_weight = if self.is_with_replacement { sum_weights(set) } else { 0.0 };
                    let total = sum_weights(candidates) + repeat_weight;
                    next[size][index] += if total > 0.0 { probability * repeat_weight / total } else { *probability };
                    flows[index] = if total > 0.0 { (candidates, probability / total) } else { (0, 0.0) };
                }
                if let Some(children) = next.get_mut(size + 1).filter(|_| flows.iter().any(|flow| flow.1 > 0.0)) {
                    let nodes = lattice.levels[size + 1].iter().zip(lattice.parents[size + 1].chunks(size + 1));
                    for (probability, (set, parents)) in children.iter_mut().zip(nodes) {
                        for (position, parent) in iterate_positions(*set).zip(parents) {
                            let (candidates, unit_flow) = flows[*parent as usize];
                            *probability +=
                                if candidates >> position & 1 == 1 { unit_flow * weights[position] } else { 0.0 };
                        }
                    }
                }
            }
            history.push(next);
        }
        DrawProbabilities(history)
    }
}
