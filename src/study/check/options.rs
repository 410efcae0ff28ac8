//! The options of the gate.

/// The options of [`check_scenario`](super::check_scenario).
#[derive(Clone, Copy, Debug)]
pub struct CheckOptions {
    /// The maximum number of fights of the whole run. Each affix set gets up to a tenth of it.
    pub max_fight_count: u64,
    /// The probability of any false alarm about this scenario.
    pub alpha: f64,
    /// Whether to simulate `max_fight_count` fights and return them as a new baseline.
    pub update: bool,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self { max_fight_count: 1_000_000, alpha: 0.001, update: false }
    }
}
