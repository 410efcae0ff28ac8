//! The interface through which an effect reads and changes a fight.

use super::condition::Snapshot;
use crate::base::index::define_index_types;
use crate::base::random::{RandomBits, StreamKey};
use crate::base::units::{Hp, Particles, Px, Tick};
use crate::catalog::{AffixId, InteractionId};

define_index_types! {
    /// An enemy type.
    EnemyTypeId(u32);
    /// A number of enemies of one type that spawn in a ring.
    SpawnGroupId(u32);
    /// The anchors of one affix on one body.
    RingId(u32);
    /// The swaps of one body.
    SwapChainId(u32);
    /// A gate group. It is small, as it is part of each enemy's record.
    GateGroupId(u16);
}

/// Identifies an effect that has a `name`, so that other effects on its host can refer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub definition: Definition,
    pub effect_index: u8,
}

/// The affix or interaction that defines an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Affix(AffixId),
    Interaction(InteractionId),
}

/// A quantity that `modify` multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumCount, strum::VariantArray, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Stat {
    DamageTaken,
    DamageDealt,
    AttackRate,
    PlayerDamage,
    PlayerFireRate,
    PlayerDamageTaken,
}

/// What an active status adds to the row on each tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TickCounter {
    pub particles: Particles,
    /// An interaction whose column counts seconds.
    pub interaction: Option<InteractionId>,
}

/// What an observer is told of an effect. `action` is the action's name, or for `modify` the stat's.
#[derive(Clone, Copy, Debug)]
pub enum EffectEvent {
    Fired { definition: Definition, action: &'static str, is_burst: bool },
    StacksChanged { definition: Definition, action: &'static str, before: u32, after: u32 },
    Filtered { affix: AffixId, before: Hp, after: Hp },
}

/// The body that carries an effect, and the fight around it.
pub trait Host {
    fn now(&self) -> Tick;
    fn hp(&self) -> Hp;
    fn max_hp(&self) -> Hp;
    fn player_distance(&self) -> Px;
    /// The values that a condition tests. The hull is up to date only with `reads_hull`.
    fn take_snapshot(&mut self, is_immune: bool, reads_hull: bool) -> Snapshot<'_>;
    /// The draw number `number` of this body in `stream`.
    fn draw(&self, stream: StreamKey, number: u64) -> RandomBits;

    fn has_living_anchor(&self, ring: RingId) -> bool;
    fn has_living_anchor_of_type(&self, enemy_type: EnemyTypeId) -> bool;
    fn has_other_living_member(&self, group: GateGroupId) -> bool;
    /// The HP at or below which the next swap of `chain` happens, if one is left.
    fn get_swap_threshold(&self, chain: SwapChainId) -> Option<Hp>;

    fn damage_player(&mut self, source: AffixId, amount: Hp);
    fn heal(&mut self, source: AffixId, amount: Hp);
    fn raise_barrier(&mut self, amount: Hp);
    fn spawn_adds(&mut self, group: SpawnGroupId, radius: f64);
    /// Returns the first of `count` consecutive rings.
    fn allocate_rings(&mut self, count: usize) -> RingId;
    /// Spawns an anchor in each empty position of `ring`, around the arena's centre.
    fn refill_ring(&mut self, ring: RingId, group: SpawnGroupId, radius: f64);
    /// Sets the product of this body's multipliers of `stat`.
    fn set_multiplier(&mut self, stat: Stat, multiplier: f64);

    /// Heals on this tick and on each one until the next update.
    fn add_periodic_heal(&mut self, source: AffixId, per_tick: Hp);
    /// Damages a player within `radius` on this tick and on each one until the next update.
    fn add_damage_aura(&mut self, source: AffixId, radius: Px, per_tick: Hp);
    /// Counts this tick and each one until the next update. With `needs_missing_hp`, only the ticks on which the
    /// periodic heals that were added so far leave HP missing.
    fn add_tick_counter(&mut self, counter: TickCounter, needs_missing_hp: bool);

    /// Adds `count` to the column of `definition`.
    fn count(&mut self, definition: Definition, count: u64);
    fn count_bursts(&mut self, count: u64);
    fn emit_particles(&mut self, particles: Particles, count: u64);
    fn record(&mut self, event: EffectEvent);

    /// Requests an update on `tick` or earlier.
    fn schedule_update(&mut self, tick: Tick);
    /// Reports that the filter chain changed, and whether that may have changed `host_immune`.
    fn invalidate_filter(&mut self, affects_immunity: bool);
    /// Whether the filter chain may have changed since it was folded.
    fn is_filter_stale(&self) -> bool;
}
