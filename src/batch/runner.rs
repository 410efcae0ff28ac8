//! Distributes jobs over threads, reports progress and propagates cancellation.

use crate::error::{Error, Result};
use rayon::prelude::*;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Runs a study on the current rayon pool. Results never depend on the size of that pool.
///
/// Clones share the progress callback and the cancellation flag.
///
/// ```
/// use affix_sim::study::run::{RunOptions, simulate_run};
/// use affix_sim::{Error, Runner, Scenario};
///
/// let runner = Runner::default().with_progress(|fight_count| eprintln!("{fight_count} more fights"));
/// runner.clone().cancel();
/// let result = simulate_run(&runner, &Scenario::load("scenarios/mech.toml")?, &RunOptions::default());
/// assert!(matches!(result, Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Runner {
    pub(super) every_tick: bool,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    cancelled: Arc<AtomicBool>,
}

impl Runner {
    /// Calls `callback` from the worker threads with the number of fights or rolls completed since its last call.
    #[must_use]
    pub fn with_progress(self, callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(callback)), ..self }
    }

    /// Whether to simulate every tick instead of skipping ahead. That is slower, with identical results.
    #[must_use]
    pub fn with_every_tick(self, every_tick: bool) -> Self {
        Self { every_tick, ..self }
    }

    /// Makes every study on this runner or on a clone of it, running or future, return [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Returns [`Error::Cancelled`] after a call to [`Self::cancel`].
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn report_progress(&self, completed_count: u64) {
        if let (Some(callback), 1..) = (&self.progress, completed_count) {
            callback(completed_count);
        }
    }

    /// The number of concurrent workers. More workers than processors would only multiply the per-worker memory.
    pub(crate) fn worker_count() -> usize {
        static PROCESSOR_COUNT: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(usize::MAX, NonZero::get));
        rayon::current_num_threads().min(*PROCESSOR_COUNT)
    }

    /// Applies `work` to each item in parallel, and returns the results in order. `work` may use an `Evaluator`.
    pub(crate) fn map_jobs<J, T: Send>(
        &self,
        items: impl IntoIterator<Item = J, IntoIter: Send>,
        work: impl Fn(J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut workers: Vec<_> = (0..Self::worker_count()).map(|_| Vec::new()).collect();
        self.run_jobs(&mut workers, items.into_iter().enumerate(), |results, (position, item)| {
            results.push((position, work(item)?));
            Ok(0)
        })?;
        Ok(sort_by_position(workers))
    }

    /// Assigns `jobs` in order to whichever worker is idle. `work` returns the progress that it has not reported.
    ///
    /// After a failure no job starts, but running jobs finish, so the error is always that of the earliest failing job.
    pub(crate) fn run_jobs<W: Send, J>(
        &self,
        workers: &mut [W],
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(&mut W, J) -> Result<u64> + Sync,
    ) -> Result<()> {
        let (queue, has_failed) = (Mutex::new(jobs.enumerate()), AtomicBool::new(false));
        let run_until_failure = |worker: &mut W| -> Option<(usize, Error)> {
            while !has_failed.load(Ordering::Relaxed) {
                let (position, job) = queue.lock().unwrap_or_else(PoisonError::into_inner).next()?;
                match self.check_cancelled().and_then(|()| work(worker, job)) {
                    Ok(completed_count) => self.report_progress(completed_count),
                    Err(error) => {
                        has_failed.store(true, Ordering::Relaxed);
                        return Some((position, error));
                    }
                }
            }
            None
        };
        let failures = workers.par_iter_mut().with_max_len(1).filter_map(run_until_failure);
        failures.min_by_key(|(position, _)| *position).map_or(Ok(()), |(_, error)| Err(error))
    }
}

/// Concatenates the workers' results in the order of their positions.
pub(super) fn sort_by_position<P: Copy + Ord, T>(workers: impl IntoIterator<Item = Vec<(P, T)>>) -> Vec<T> {
    let mut results: Vec<_> = workers.into_iter().flatten().collect();
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Reports one worker's progress and polls for cancellation, every few fast fights or after each slow one.
pub(super) struct ProgressMeter<'r> {
    runner: &'r Runner,
    unreported_count: u64,
    /// The number of fights between two readings of the clock, and the number left until the next.
    stride: u64,
    countdown: u64,
    last_poll: Instant,
    last_report: Instant,
}

impl<'r> ProgressMeter<'r> {
    const MAX_STRIDE: u64 = 64;
    /// The minimum time between reports. The stride doubles while polls are closer than this, and otherwise resets.
    const REPORT_INTERVAL: Duration = Duration::from_millis(50);

    pub fn new(runner: &'r Runner) -> Self {
        let now = Instant::now();
        Self { runner, unreported_count: 0, stride: 1, countdown: 1, last_poll: now, last_report: now }
    }

    #[inline]
    pub fn count_fights(&mut self, fight_count: u64) -> Result<()> {
        self.unreported_count += fight_count;
        self.countdown -= 1;
        if self.countdown > 0 { Ok(()) } else { self.poll() }
    }

    #[cold]
    fn poll(&mut self) -> Result<()> {
        let now = Instant::now();
        let is_fast = now - self.last_poll < Self::REPORT_INTERVAL;
        self.stride = if is_fast { (2 * self.stride).min(Self::MAX_STRIDE) } else { 1 };
        (self.countdown, self.last_poll) = (self.stride, now);
        if now - self.last_report >= Self::REPORT_INTERVAL {
            self.last_report = now;
            self.runner.report_progress(self.take_unreported());
        }
        self.runner.check_cancelled()
    }

    pub fn take_unreported(&mut self) -> u64 {
        std::mem::take(&mut self.unreported_count)
    }
}
