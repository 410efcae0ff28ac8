//! Simulates the same fight indices, and therefore the same draws, under any number of plans.

use super::runner::{Runner, sort_by_position};
use super::worker::{Rows, Worker, choose_chunk_size, split_range};
use crate::error::Result;
use crate::metric::Row;
use crate::plan::Plan;
use std::ops::Range;

/// Aggregates the rows of one plan. The result must not depend on the order of the calls.
pub trait Accumulator: Clone + Send + Sync {
    fn add(&mut self, plan: &Plan, row: &Row);
    fn merge(&mut self, other: &Self);
}

/// As [`Accumulator`], for the rows that several plans give for one fight index.
pub trait JointAccumulator: Clone + Send + Sync {
    fn add(&mut self, plans: &[&Plan], rows: Rows);
    fn merge(&mut self, other: &Self);
}

#[derive(Clone, Debug)]
enum FightIndices<'a> {
    Range(Range<u64>),
    List(&'a [u64]),
}

/// A selection of fight indices, to be simulated under one plan after another or under several at once.
///
/// Every method is parallel over fights, and may be called inside [`Runner::map_jobs`] to be parallel over plans too.
#[derive(Clone)]
pub struct Evaluator<'a> {
    runner: &'a Runner,
    indices: FightIndices<'a>,
}

impl<'a> Evaluator<'a> {
    pub fn new(runner: &'a Runner, indices: Range<u64>) -> Self {
        Self { runner, indices: FightIndices::Range(indices) }
    }

    pub fn from_indices(runner: &'a Runner, indices: &'a [u64]) -> Self {
        Self { runner, indices: FightIndices::List(indices) }
    }

    /// Accumulates the fights of `plan`. `empty` must contain no fight.
    pub fn evaluate<A: Accumulator>(&self, plan: &Plan, empty: A) -> Result<A> {
        let partials = self.simulate(&[plan], || empty.clone(), |partial, _, rows| partial.add(plan, &rows[0]))?;
        Ok(merge_all(partials, A::merge).unwrap_or(empty))
    }

    /// Accumulates the rows that all `plans` give for each index. `empty` must contain no fight.
    pub fn evaluate_jointly<A: JointAccumulator>(&self, plans: &[&Plan], empty: A) -> Result<A> {
        let partials = self.simulate(plans, || empty.clone(), |partial, _, rows| partial.add(plans, rows))?;
        Ok(merge_all(partials, A::merge).unwrap_or(empty))
    }

    /// Extracts one value from each row of `plan`, in the order of the indices.
    pub fn map_rows<T: Send>(&self, plan: &Plan, extract: impl Fn(&Row) -> T + Sync) -> Result<Vec<T>> {
        let partials =
            self.simulate(&[plan], Vec::new, |values, position, rows| values.push((position, extract(&rows[0]))))?;
        Ok(sort_by_position(partials))
    }

    /// Returns the state of each worker that got a job. `on_rows` also receives the rows' position among the indices.
    fn simulate<S: Send>(
        &self,
        plans: &[&Plan],
        create_state: impl Fn() -> S + Sync,
        on_rows: impl Fn(&mut S, u64, Rows) + Sync,
    ) -> Result<Vec<S>> {
        let positions = match &self.indices {
            FightIndices::Range(range) => range.clone(),
            FightIndices::List(list) => 0..list.len() as u64,
        };
        let get_index = |position: u64| match self.indices {
            FightIndices::Range(_) => position,
            FightIndices::List(list) => list[position as usize],
        };
        let chunk_size = choose_chunk_size(plans, positions.end.saturating_sub(positions.start));
        let mut workers = Worker::create_pool(self.runner, plans);
        self.runner.run_jobs(&mut workers, split_range(positions, chunk_size), |worker, chunk| {
            worker.simulate(chunk, get_index, &create_state, &on_rows)
        })?;
        Ok(workers.into_iter().filter_map(|worker| worker.state).collect())
    }
}

fn merge_all<A>(partials: Vec<A>, merge: impl Fn(&mut A, &A)) -> Option<A> {
    partials.into_iter().reduce(|mut total, partial| {
        merge(&mut total, &partial);
        total
    })
}
