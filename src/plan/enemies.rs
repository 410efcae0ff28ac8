//! The enemies that a fight can meet, with their multipliers applied.

use super::mitigation::PrecomputedDamage;
use crate::base::random::{Probability, StreamKey};
use crate::base::units::{Hp, Px, Tick};
use crate::catalog::AffixSet;
use crate::effect::{EffectLibrary, EnemyTypeId, GateGroupId, SpawnGroupId};
use crate::metric::Source;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const ORIGIN: Self = Self { x: 0.0, y: 0.0 };

    /// `count` points that are evenly spaced on the unit circle.
    pub fn list_unit_ring(count: u32) -> Vec<Self> {
        // libm gives the same bits on every platform.
        let get_sin_cos = |index| libm::sincos(std::f64::consts::TAU * f64::from(index) / f64::from(count));
        (0..count).map(get_sin_cos).map(|(y, x)| Self { x, y }).collect()
    }

    #[inline]
    pub fn offset_by(self, direction: Self, distance: f64) -> Self {
        Self { x: self.x + distance * direction.x, y: self.y + distance * direction.y }
    }

    #[inline]
    pub fn squared_distance_to(self, other: Self) -> f64 {
        (other.x - self.x) * (other.x - self.x) + (other.y - self.y) * (other.y - self.y)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct EnemyTables {
    pub gate_group_count: usize,
    pub attacks: Vec<Attack>,
    /// The maximum number of attacks of one template.
    pub max_attack_count: usize,
    pub spawn_groups: Vec<SpawnGroup>,
    pub swap_chains: Vec<Vec<SwapTarget>>,
    /// Bodies with equal affix parameters share one.
    pub libraries: Vec<EffectLibrary>,
    pub host_slots: Vec<HostSlot>,
}

/// Some bodies of one fight, each of which has one of `libraries` at any time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostSlot {
    pub body_count: usize,
    pub libraries: Vec<usize>,
}

/// An enemy type with its multipliers applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpawnTemplate {
    pub enemy_type: EnemyTypeId,
    pub gate_group: Option<GateGroupId>,
    pub hp: Hp,
    /// Its part of [`EnemyTables::attacks`].
    pub attacks: Range<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BodyTemplate {
    pub spawn: SpawnTemplate,
    /// Its affixes or, in an elite fight, all those that it can be given.
    pub affixes: AffixSet,
    /// An index into [`EnemyTables::libraries`].
    pub library: usize,
}

/// One ability of one template.
#[derive(Clone, Debug, PartialEq)]
pub struct Attack {
    pub source: Source,
    pub stream: StreamKey,
    /// What one projectile deals.
    pub damage: PrecomputedDamage,
    /// Ticks from the spawn to the first strike.
    pub initial_wait: Tick,
    /// Ticks between the strikes of an activation.
    pub interval: Tick,
    /// Ticks from an activation's last strike to the next one's first.
    pub activation_wait: Tick,
    pub strikes: u32,
    pub projectiles: u32,
    pub hit_chance: Probability,
    pub range: Px,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SpawnGroup {
    pub template: SpawnTemplate,
    /// Its members' positions on a ring of radius 1.
    pub unit_positions: Vec<Point>,
}

/// The body that takes over at a fraction of max HP.
#[derive(Clone, Debug, PartialEq)]
pub struct SwapTarget {
    pub threshold: f64,
    pub body: BodyTemplate,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wave {
    pub name: String,
    pub group: SpawnGroupId,
    pub radius: f64,
    pub phase: Option<usize>,
    pub delay: Tick,
    pub every: Option<Tick>,
}

#[derive(Debug, PartialEq)]
pub enum Encounter {
    Boss(Boss),
    /// One template for each pair of rarity and archetype.
    Elite(Vec<EliteTemplate>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Boss {
    pub bodies: Vec<BossBody>,
    pub hit_cap: Option<HitCap>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HitCap {
    pub flat: Hp,
    pub bar_share: f64,
}

impl HitCap {
    /// The cap while the living bodies on the bar have `bar_max_hp` in all.
    pub fn evaluate(self, bar_max_hp: Hp) -> Hp {
        self.flat + bar_max_hp.scaled(self.bar_share)
    }
}

#[derive(Debug, PartialEq)]
pub struct BossBody {
    pub template: BodyTemplate,
    pub position: Point,
    pub is_on_bar: bool,
    pub is_untargetable: bool,
}

#[derive(Debug, PartialEq)]
pub struct EliteTemplate {
    /// An index into the plan's cells.
    pub cell_index: usize,
    pub leader: BodyTemplate,
    pub followers: Option<std::sync::Arc<Followers>>,
}

#[derive(Debug, PartialEq)]
pub struct Followers {
    pub template: BodyTemplate,
    pub positions: Vec<Point>,
    pub inherits_affixes: bool,
}
