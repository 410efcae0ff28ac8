//! Monte Carlo balance analysis for affix-driven boss and elite fights.
//!
//! Load a [`Scenario`], [`run`](Scenario::run) a batch of fights, and read a metric from the [`Results`]:
//!
//! ```
//! use affix_sim::Scenario;
//!
//! let scenario = Scenario::load("scenarios/mech.toml")?;
//! let harder = scenario.set("boss.hp_mult=6")?;
//! let [before, after] = [scenario.run(2_000)?, harder.run(2_000)?];
//!
//! let median = after.metric("ttk.p50")?;
//! println!("{:?} s, between {:?} and {:?}", median.value, median.lo, median.hi);
//! assert!(median.value > before.metric("ttk.p50")?.value);
//! # Ok::<(), affix_sim::Error>(())
//! ```
//!
//! [`Scenario::watch`] simulates one fight for an [`Observer`]. With `default-features = false` the crate is the engine
//! and the studies, without the command line, polars or plotters.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod base;

mod api;
mod batch;
mod catalog;
mod effect;
mod error;
mod fight;
mod metric;
mod plan;
mod roll;
mod scenario;
mod stats;
pub mod study;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod store;
#[cfg(feature = "cli")]
mod table;

pub use api::{FightRow, Results};
pub use batch::{Difference, Notable, Runner, Shard};
pub use error::{Error, Fault, Result};
pub use fight::{EnemyRef, Event, FilterStep, Observer, Role, Status};
pub use roll::Rarity;
pub use scenario::{Adjustment, Parameter, Scenario};
pub use stats::Estimate;

/// The version of this crate.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Rises whenever a scenario, a seed and an index can give another fight than before.
pub const ENGINE_VERSION: u32 = 1;
