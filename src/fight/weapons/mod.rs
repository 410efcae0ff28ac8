//! The player's weapons: whom they aim at, and their shots, singly or in batches.

mod availability;
mod firing;
mod planning;
mod shot_batch;
mod shot_queue;
mod splash;
mod system;
mod targets;
mod weapon;
mod weapon_totals;

pub use system::WeaponSystem;
