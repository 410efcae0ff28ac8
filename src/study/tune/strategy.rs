//! What the searches over one key and over several have in common.

use super::problem::Probe;
use super::requirement::Objective;
use crate::error::Result;

/// A search that finds no solution scans its whole range with this many probes before it settles for a compromise.
pub(super) const SCAN_PROBE_COUNT: usize = 512;
/// The fights of each probe of that scan.
pub(super) const SCAN_FIGHT_COUNT: u64 = 64;
/// The number of the scan's best probes that are examined with more fights.
pub(super) const SCAN_CANDIDATE_COUNT: usize = 3;

/// A search that is called repeatedly with a growing number of fights, and continues from its earlier results.
pub(super) trait SearchStrategy {
    /// Returns the solution with the least change, or else the best compromise, measured on `fight_count` fights.
    fn search(&mut self, objective: Objective, fight_count: u64) -> Result<Probe>;

    /// Every probe so far, in the order in which they were simulated.
    fn get_history(&self) -> &[Probe];
}
