//! The fight engine.
//!
//! Each stage of a tick says when it next has work, and the clock jumps to the earliest stage or shot. Healing,
//! auras, recovery and steady fire are linear in between, and are applied when something needs their result.
//! Processing a tick early changes nothing, so `--every-tick` is the same code processing them all.
//!
//! [`simulation`] owns the clock and the order of a tick. The other modules own their state, and take the tick and
//! whatever else they need as arguments.

mod abilities;
mod combat;
mod context;
mod enemies;
mod events;
mod level;
mod multipliers;
mod player;
mod scheduler;
mod script;
mod simulation;
#[cfg(test)]
mod tests;
mod tournament;
mod waves;
mod weapons;

pub use events::{EnemyRef, Event, FilterStep, Observer, Role, Status};
pub use level::{Fight, watch};
