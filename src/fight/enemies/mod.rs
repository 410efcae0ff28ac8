//! The enemies: who is alive, the bodies' effects, and what hits do to them.

mod body;
mod hits;
mod host;
mod index_list;
mod ledger;
mod periodic;
mod pool;
mod state;
mod system;
mod updates;

pub use hits::Shot;
pub use ledger::DamageLedger;
pub use pool::{Enemy, EnemyPool, Generation};
pub use system::{EnemySystem, HitBounds};
