//! A run in progress, which can be inspected and extended.

use super::group_buffer::GroupBuffer;
use super::worker::{Worker, choose_chunk_size, split_range};
use super::{FightAggregate, RunAggregate, Runner};
use crate::error::Result;
use crate::metric::Row;
use crate::plan::Plan;
use std::convert::identity;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// With more affix sets than this, workers share one aggregate for each set, so that memory does not grow with the
/// number of workers. With fewer, they would contend for the locks.
const MAX_PER_WORKER_SET_COUNT: usize = 1024;

/// Simulates consecutive fights of one plan into a [`RunAggregate`].
pub struct RunBatch<'a> {
    runner: &'a Runner,
    plan: &'a Plan,
    workers: Vec<Worker<'a, PartialRun>>,
    /// Empty if each worker has its own.
    shared_sets: Vec<Mutex<FightAggregate>>,
    next_index: u64,
}

/// One worker's fights.
struct PartialRun {
    aggregate: RunAggregate,
    /// Empty between chunks.
    group: GroupBuffer,
}

impl PartialRun {
    #[inline]
    fn add(&mut self, plan: &Plan, row: &Row, shared_sets: &[Mutex<FightAggregate>]) {
        if self.group.key() != Some(GroupBuffer::get_key_of(row)) {
            self.flush_group(shared_sets);
        }
        self.group.add(plan, row);
        self.aggregate.add_ungrouped(row);
    }

    fn flush_group(&mut self, shared_sets: &[Mutex<FightAggregate>]) {
        let Some((set_index, cell_index)) = self.group.key() else { return };
        let cell = cell_index.and_then(|index| self.aggregate.by_cell.get_mut(index));
        match self.aggregate.by_set.get_mut(set_index) {
            Some(set) => self.group.drain_into(set, cell),
            None => self.group.drain_into(&mut lock(&shared_sets[set_index]), cell),
        }
    }
}

fn lock(aggregate: &Mutex<FightAggregate>) -> MutexGuard<'_, FightAggregate> {
    aggregate.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> RunBatch<'a> {
    pub fn new(runner: &'a Runner, plan: &'a Plan, first_index: u64) -> Self {
        let shared_count = if plan.sets.len() > MAX_PER_WORKER_SET_COUNT { plan.sets.len() } else { 0 };
        let shared_sets = std::iter::repeat_with(Mutex::default).take(shared_count).collect();
        Self { runner, plan, workers: Worker::create_pool(runner, &[plan]), shared_sets, next_index: first_index }
    }

    /// The index of the next fight.
    pub fn next_index(&self) -> u64 {
        self.next_index
    }

    /// Simulates the fights from [`Self::next_index`] up to `end`, exclusive.
    pub fn simulate_to(&mut self, end: u64) -> Result<()> {
        let chunk_size = choose_chunk_size(&[self.plan], end.saturating_sub(self.next_index));
        self.simulate_into(end, chunk_size, std::iter::repeat(|_: usize, _: &Row| {}))
    }

    /// The `chunk_size` for passing `fight_count` fights to [`Self::simulate_into`].
    #[cfg(feature = "cli")]
    pub fn choose_sink_chunk_size(&self, fight_count: u64) -> u64 {
        // A sink buffers its whole chunk, so this trades memory and cache misses against the grouping of elites.
        choose_chunk_size(&[self.plan], fight_count).min(8192)
    }

    /// As [`Self::simulate_to`], in chunks of `chunk_size` fights. The n-th of `sinks` receives each row of the n-th
    /// chunk, with its offset in that chunk, in an unspecified order.
    pub fn simulate_into(
        &mut self,
        end: u64,
        chunk_size: u64,
        sinks: impl Iterator<Item = impl FnMut(usize, &Row)> + Send,
    ) -> Result<()> {
        let (plan, shared_sets) = (self.plan, &self.shared_sets);
        let jobs = split_range(self.next_index..end, chunk_size).zip(sinks);
        let create_state = || PartialRun {
            aggregate: RunAggregate::with_set_count(plan, plan.sets.len() - shared_sets.len()),
            group: GroupBuffer::new(plan),
        };
        self.next_index = self.next_index.max(end);
        self.runner.run_jobs(&mut self.workers, jobs, |worker, (chunk, mut sink)| {
            let first_index = chunk.start;
            let result = worker.simulate(chunk, identity, create_state, |partial, index, rows| {
                partial.add(plan, &rows[0], shared_sets);
                sink((index - first_index) as usize, &rows[0]);
            });
            worker.state.iter_mut().for_each(|partial| partial.flush_group(shared_sets));
            result
        })
    }

    fn iter_partials(&self) -> impl Iterator<Item = &RunAggregate> {
        self.workers.iter().flat_map(|worker| &worker.state).map(|partial| &partial.aggregate)
    }

    /// The aggregate of all fights so far, without their breakdown.
    pub fn total(&self) -> FightAggregate {
        let mut total = FightAggregate::sum(self.iter_partials().flat_map(|partial| &partial.by_set));
        self.shared_sets.iter().for_each(|set| total.merge(&lock(set)));
        total
    }

    /// The aggregate of all fights.
    pub fn finish(mut self) -> RunAggregate {
        let shared_sets = std::mem::take(&mut self.shared_sets).into_iter();
        let mut by_set: Vec<_> =
            shared_sets.map(|set| set.into_inner().unwrap_or_else(PoisonError::into_inner)).collect();
        by_set.resize(self.plan.sets.len(), FightAggregate::default());
        let mut total = RunAggregate { by_set, ..RunAggregate::with_set_count(self.plan, 0) };
        // Each part is freed once it is merged, which limits the peak memory.
        self.workers.into_iter().flat_map(|worker| worker.state).for_each(|partial| total.merge(&partial.aggregate));
        total
    }
}
