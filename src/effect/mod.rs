//! The primitives from which every affix is defined, and their interpreter.
//!
//! An [`Effect`] is a trigger, a condition and an action. An [`EffectList`] holds the effects of one body with their
//! state, and reaches the fight only through [`Host`].
//!
//! An update does its own tick's work, registers what then repeats on every tick, and returns the conditions under
//! which the next update is needed. Running an update early never changes a result.

pub mod action;
mod active_filter;
mod arguments;
mod assembly;
mod compiled;
mod condition;
mod filter;
mod hits;
mod host;
pub mod key;
mod library;
mod list;
mod state;
mod steady_state;
pub mod trigger;
mod update;

pub use arguments::{ArgumentError, Arguments, Linker, SwapStep};
pub use assembly::{AffixSummary, AssemblyCache};
pub use compiled::{Effect, Origin, get_effect_keys, list_all_keys};
pub use condition::{Condition, Snapshot, ThresholdTracker, WakeConditions};
pub use filter::FilterMode;
pub use hits::{FilterBounds, HitBuffer, HitList, Hits, SingleHit, UniformHits};
pub use host::{
    Definition, EffectEvent, EnemyTypeId, GateGroupId, Host, Label, RingId, SpawnGroupId, Stat, SwapChainId,
    TickCounter,
};
pub use library::{AffixEffects, CompiledDefinition, EffectLibrary, InteractionEffects, Variants};
pub use list::EffectList;
pub use steady_state::{compute_break_even_rate, list_hit_thresholds};
