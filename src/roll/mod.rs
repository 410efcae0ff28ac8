//! The elite roll: its rules, the table that fights sample from, and the exact odds, computed independently of it.

mod draw_graph;
mod fingerprint;
mod fraction;
mod odds;
mod pool;
mod rarity;
mod rules;
mod sampler;
mod table;
mod violation;

pub use draw_graph::{DrawGraph, get_max_draw_count};
pub use fingerprint::format_odds_fingerprint;
pub use fraction::{Fraction, to_float};
pub use odds::{ArchetypeOdds, CellOdds};
pub use pool::{MAX_POOL_SIZE, Mask, WeightedPool, iterate_positions};
pub use rarity::Rarity;
pub use rules::{AffixWeights, RollRules};
pub use table::RollTable;
pub use violation::{Violation, find_violation};

#[cfg(test)]
pub(crate) mod tests;
