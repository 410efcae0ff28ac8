//! The sampler's arithmetic: propagates the probabilities through the draws once, in floating point, so that a roll is one look-up.
//!
//! The order of the operations decides which set a draw gives, so a change here needs a new engine version.

use super::draw_graph::DrawGraph;
use super::pool::{Mask, iterate_positions};

/// For each state of a graph, the probability that the first draws give one particular set of that state.
pub struct ReachProbabilities<'a> {
    graph: &'a DrawGraph,
    levels: Vec<Vec<f64>>,
}

impl<'a> ReachProbabilities<'a> {
    pub fn new(graph: &'a DrawGraph) -> Self {
        let (pool, weights) = (graph.pool(), graph.pool().list_weights());
        let sum_candidates =
            |state: &Mask| iterate_positions(pool.find_candidates(*state)).map(|position| weights[position]).sum();
        let mut levels = vec![vec![1.0]];
        for (size, [parents, states]) in graph.levels().array_windows().enumerate() {
            let totals: Vec<f64> = parents.iter().map(sum_candidates).collect();
            let sum_last_draws = |state: &Mask| -> f64 {
                let last_draws = (0..pool.size()).rev().filter(|position| state >> position & 1 == 1);
                let terms = last_draws.filter_map(|position| {
                    let parent = graph.find_state(state ^ 1 << position)?;
                    Some(levels[size][parent] * weights[position] / totals[parent])
                });
                terms.sum()
            };
            let level = states.iter().map(sum_last_draws).collect();
            levels.push(level);
        }
        Self { graph, levels }
    }

    /// The probability that a roll ends in `set`, given the probability of each number of draws.
    pub fn get_set_probability(&self, set: Mask, band: &[f64]) -> f64 {
        let stop_probability: f64 = band[self.graph.pool().get_final_draw_counts(set)].iter().sum();
        if stop_probability == 0.0 {
            return 0.0;
        }
        self.graph.find_state(set).map_or(0.0, |state| stop_probability * self.levels[set.count_ones() as usize][state])
    }
}
