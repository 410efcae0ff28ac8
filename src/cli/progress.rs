//! Progress on stderr: a bar on a terminal, and otherwise a line at each interval, as in a CI log.

use crate::batch::Runner;
use crate::table::number_format::format_count;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// Without a terminal: how often to consider a line, and the time between two lines.
const POLL_INTERVAL: Duration = Duration::from_millis(1_500);
const LINE_INTERVAL: Duration = Duration::from_secs(30);
/// Without a terminal, work that is expected to take less prints nothing.
const MIN_REPORTED_DURATION: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
struct ProgressSnapshot {
    completed: u64,
    total: Option<u64>,
    elapsed: Duration,
    thread_count: u64,
}

impl ProgressSnapshot {
    /// Until a unit is complete this is a lower bound, which assumes that each thread is about to complete one.
    fn estimate_remaining_time(self) -> Option<Duration> {
        let completed = if self.completed == 0 { self.thread_count } else { self.completed };
        let seconds = self.elapsed.as_secs_f64() * self.total?.saturating_sub(completed) as f64 / completed as f64;
        Duration::try_from_secs_f64(seconds).ok()
    }

    fn is_long_running(self) -> bool {
        self.elapsed + self.estimate_remaining_time().unwrap_or_default() >= MIN_REPORTED_DURATION
    }

    fn format(self, unit: &str) -> String {
        let total = self.total.map_or_default(|total| format!("/{}", format_count(total)));
        let rate = self.completed as f64 / self.elapsed.as_secs_f64().max(1e-3);
        let rate = if rate < 10.0 { format!("{rate:.2}") } else { format_count(rate as u64) };
        let time = match self.estimate_remaining_time().map(HumanDuration) {
            Some(remaining) if self.completed == 0 => format!("at least {remaining} left"),
            Some(remaining) => format!("{remaining} left"),
            None => format!("{} so far", HumanDuration(self.elapsed)),
        };
        format!("{}{total} {unit}, {rate}/s, {time}", format_count(self.completed))
    }
}

/// Calls `work` with a runner that reports its progress. `total` counts `unit`s, and is `None` if it is not known.
pub fn run_with_progress<T>(total: Option<u64>, unit: &'static str, work: impl FnOnce(Runner) -> T) -> T {
    let thread_count = rayon::current_num_threads() as u64;
    let take_snapshot = move |completed, elapsed| {
        // A total that was only an estimate says nothing once it is exceeded.
        ProgressSnapshot { completed, total: total.filter(|total| completed <= *total), elapsed, thread_count }
    };
    let write_status = move |state: &ProgressState, line: &mut dyn std::fmt::Write| {
        _ = line.write_str(&take_snapshot(state.pos(), state.elapsed()).format(unit));
    };
    let template = if total.is_some() { "{wide_bar} {status}" } else { "{spinner} {status}" };
    let style = ProgressStyle::with_template(template).expect("the template is valid").with_key("status", write_status);
    let bar = total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let runner = Runner::default().with_progress({
        let bar = bar.clone();
        move |count| bar.inc(count)
    });
    if !bar.is_hidden() {
        bar.enable_steady_tick(REDRAW_INTERVAL);
        return work(runner);
    }
    std::thread::scope(|scope| {
        // Dropping the sender ends the thread.
        let (_sender, receiver) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut timeout = POLL_INTERVAL;
            while receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                let snapshot = take_snapshot(bar.position(), bar.elapsed());
                if snapshot.is_long_running() {
                    drop(writeln!(std::io::stderr(), "progress: {}", snapshot.format(unit)));
                    timeout = LINE_INTERVAL;
                }
            }
        });
        work(runner)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_snapshot(completed: u64, total: Option<u64>) -> ProgressSnapshot {
        ProgressSnapshot { completed, total, elapsed: Duration::from_secs(2), thread_count: 2 }
    }

    #[test]
    fn remaining_time_follows_the_mean_rate() {
        assert_eq!(build_snapshot(100, Some(1_100)).format("fights"), "100/1,100 fights, 50/s, 20 seconds left");
        assert_eq!(build_snapshot(100, None).format("fights"), "100 fights, 50/s, 2 seconds so far");
    }

    #[test]
    fn remaining_time_is_a_lower_bound_before_the_first_fight_ends() {
        assert_eq!(build_snapshot(0, Some(42)).format("fights"), "0/42 fights, 0.00/s, at least 40 seconds left");
    }

    #[test]
    fn short_work_is_not_reported() {
        assert!(!build_snapshot(50, Some(100)).is_long_running() && build_snapshot(10, Some(100)).is_long_running());
    }
}
