//! A checked scenario in the engine's terms: ids as indices, times as ticks, HP as integers. A plan is immutable.

pub mod bounds;
mod derived;
mod enemies;
mod fight_limits;
mod fight_plan;
mod mitigation;
mod player;
mod scenario_plan;
mod stage;

pub use derived::{DamageThreshold, SetOdds};
pub use enemies::{
    Attack, BodyTemplate, Boss, BossBody, EliteTemplate, Encounter, EnemyTables, Followers, HitCap, HostSlot, Point,
    SpawnGroup, SpawnTemplate, SwapTarget, Wave,
};
pub use fight_limits::FightLimits;
pub use fight_plan::{FightPlan, Rules};
pub use mitigation::{LowHullReduction, PrecomputedDamage};
pub use player::{Aim, PlayerPlan, Rule, Splash, Weapon};
pub use scenario_plan::{Capacity, Cell, LevelFight, Plan, Registry};
pub use stage::{EliteSelection, Stage};
