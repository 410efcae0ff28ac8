//! Many fights on many threads, merged into integer aggregates.

mod breakdown;
mod estimator;
mod evaluator;
mod fight_aggregate;
mod group_buffer;
mod merge;
mod notable;
mod paired_aggregate;
mod run_aggregate;
mod run_batch;
mod runner;
mod shard;
mod worker;

pub use breakdown::Breakdown;
#[cfg(feature = "cli")]
pub use breakdown::{PhaseAggregate, WeaponUsage};
pub use estimator::Estimator;
pub use evaluator::{Accumulator, Evaluator, JointAccumulator};
pub use fight_aggregate::FightAggregate;
pub use notable::{FirstFights, Notable};
pub use paired_aggregate::{Difference, PairedAggregate};
pub use run_aggregate::RunAggregate;
pub use run_batch::RunBatch;
pub use runner::Runner;
pub use shard::Shard;
pub use worker::Rows;
