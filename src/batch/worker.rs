//! One thread's engines, one for each plan, and its partial result.

use super::runner::{ProgressMeter, Runner};
use crate::base::random::FightSeed;
use crate::error::{Error, Result};
use crate::fight::Fight;
use crate::metric::Row;
use crate::plan::Plan;
use std::ops::{Index, Range};

/// The rows of one fight index, by plan.
#[derive(Clone, Copy)]
pub struct Rows<'a, 'p>(&'a [Fight<'p>]);

impl Index<usize> for Rows<'_, '_> {
    type Output = Row;

    #[inline]
    fn index(&self, plan_index: usize) -> &Row {
        self.0[plan_index].row()
    }
}

/// Aligned so that no two workers share a cache line.
#[repr(align(128))]
pub(super) struct Worker<'p, S> {
    runner: &'p Runner,
    plans: Vec<&'p Plan>,
    /// Allocated with the first job, on the thread that runs it.
    engines: Vec<Fight<'p>>,
    meter: ProgressMeter<'p>,
    /// The sort keys of the current chunk's fights, each with the fight's offset in its low 16 bits.
    order: Vec<u64>,
    /// `None` until the first job.
    pub state: Option<S>,
}

impl<'p, S> Worker<'p, S> {
    pub fn create_pool(runner: &'p Runner, plans: &[&'p Plan]) -> Vec<Self> {
        let create_worker = |_| Self {
            runner,
            plans: plans.to_vec(),
            engines: vec![],
            meter: ProgressMeter::new(runner),
            order: vec![],
            state: None,
        };
        (0..Runner::worker_count()).map(create_worker).collect()
    }

    /// Simulates fight `get_index(position)` under every plan, for each position of `chunk` in an unspecified order.
    ///
    /// `on_rows` receives the position. Returns the progress that is not yet reported, or the earliest fight's error.
    #[inline]
    pub fn simulate(
        &mut self,
        chunk: Range<u64>,
        get_index: impl Fn(u64) -> u64,
        create_state: impl FnOnce() -> S,
        mut on_rows: impl FnMut(&mut S, u64, Rows),
    ) -> Result<u64> {
        if self.engines.is_empty() {
            self.engines = self.plans.iter().map(|plan| Fight::new(plan, self.runner.every_tick)).collect();
        }
        self.sort_chunk(chunk.clone().map(&get_index));
        let state = self.state.get_or_insert_with(create_state);
        let mut first_failure: Option<(u64, Error)> = None;
        for position in self.order.iter().map(|key| chunk.start + u64::from(*key as u16)) {
            if first_failure.as_ref().is_some_and(|(failed_position, _)| *failed_position < position) {
                continue;
            }
            let index = get_index(position);
            match self.engines.iter_mut().try_for_each(|engine| engine.simulate(index).map(drop)) {
                Ok(()) => on_rows(state, position, Rows(&self.engines)),
                Err(error) => first_failure = Some((position, error)),
            }
            self.meter.count_fights(self.engines.len() as u64)?;
        }
        first_failure.map_or(Ok(self.meter.take_unreported()), |(_, error)| Err(error))
    }

    /// Groups the fights by their elite's affix set and cell, so that the processor predicts the engine's branches.
    fn sort_chunk(&mut self, indices: impl Iterator<Item = u64>) {
        self.order.clear();
        let plan = self.plans.iter().find(|plan| has_varied_elites(plan));
        let Some((plan, selection)) = plan.and_then(|plan| Some((plan, plan.stages()[0].elite_selection.as_ref()?)))
        else {
            return self.order.extend(0..indices.count() as u64);
        };
        self.order.extend(indices.zip(0..).map(|(index, offset)| {
            let seed = FightSeed::new(plan.seed, index);
            let cell_index = selection.draw_cell(seed);
            let (set_index, _) = selection.draw_set(seed, cell_index);
            (set_index as u64) << 40 | (cell_index as u64) << 16 | offset
        }));
        self.order.sort_unstable();
    }
}

fn has_varied_elites(plan: &Plan) -> bool {
    !plan.is_level() && plan.sets.len().max(plan.cells().len()) > 1
}

/// Small enough to keep every worker busy to the end. Large enough that assigning a chunk costs nothing and, for
/// elites, that a chunk has many fights of each common affix set.
pub(super) fn choose_chunk_size(plans: &[&Plan], fight_count: u64) -> u64 {
    let (chunks_per_worker, max_size) =
        if plans.iter().any(|plan| has_varied_elites(plan)) { (8, 1 << u16::BITS) } else { (32, 256) };
    (fight_count / (chunks_per_worker * Runner::worker_count() as u64)).clamp(1, max_size)
}

pub(super) fn split_range(range: Range<u64>, chunk_size: u64) -> impl Iterator<Item = Range<u64>> {
    let end = range.end;
    range.step_by(chunk_size as usize).map(move |start| start..end.min(start + chunk_size))
}
