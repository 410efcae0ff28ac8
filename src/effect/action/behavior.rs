//! What an action implements.

use crate::base::units::{Hp, Px, Tick};
use crate::catalog::AffixId;
use crate::effect::arguments::{ArgumentError, Arguments};
use crate::effect::host::{GateGroupId, Host, Label, SpawnGroupId, Stat, SwapChainId};
use crate::effect::key::{Key, ValueType};
use crate::effect::state::{EffectState, Property};

pub trait Behavior: Sized {
    const SPEC: ActionSpec;

    fn compile(arguments: &mut Arguments) -> Compiled<Self>;

    /// Runs when an instant action fires.
    fn apply(&self, _host: &mut impl Host, _invocation: Invocation) -> FollowUp {
        FollowUp::None
    }

    /// For a status with [`ActionTraits::acts_in_update`], runs in each update that finds it active.
    fn update(&self, _host: &mut impl Host, _invocation: Invocation) -> FollowUp {
        FollowUp::None
    }
}

pub type Compiled<T> = Result<(T, ActionTraits), ArgumentError>;

pub const WHILE_ACTIVE: Key =
    Key::optional("while_active", ValueType::Text, "Acts only while the status with this `name` is active.");

/// A value of `action`.
#[derive(Debug)]
pub struct ActionSpec {
    pub name: &'static str,
    pub summary: &'static str,
    pub class: ActionClass,
    pub keys: &'static [Key],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionClass {
    /// Needs a trigger, and acts when that fires.
    Instant,
    /// Acts while it is active, whether it is triggered or continuous.
    Status,
    /// Takes no trigger, `when` or `cycle`.
    Permanent,
    /// Instant if it has a trigger, and otherwise a status.
    Either,
}

/// One run of an action.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub state: &'a EffectState,
    /// The affix that damage and healing are attributed to.
    pub source: AffixId,
    /// The damage of the hit that triggered it.
    pub damage: Hp,
}

/// What an action asks of the interpreter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FollowUp {
    None,
    StartTargetWindow,
    CompleteTargetRamp,
    /// Needs an update after a hit that leaves this much HP or less.
    WakeAtHp(Hp),
    /// Replaces the host, which ends the update.
    Swap(SwapChainId),
}

/// A step of the filter chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filter {
    Block,
    BlockWhileAnchorsLive,
    BlockWhileGroupLives(GateGroupId),
    /// By [`EffectState::multiplier`].
    Multiply,
    /// By `at_peak`, plus `step` for each tick that is left until [`EffectState::timer_tick`].
    Ramp {
        at_peak: f64,
        step: f64,
    },
    /// Changes no hit, but attempts a `hit_taken` effect.
    Trigger,
}

/// What a status multiplies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Modifier {
    Stat(Stat),
    /// Of the target. Of several that do not stack, only the first active one applies.
    Property {
        property: Property,
        stacks_with_others: bool,
    },
}

/// What the interpreter and the compiler must know of an action without running it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ActionTraits {
    pub acts_in_update: bool,
    pub filter: Option<Filter>,
    /// What it multiplies, and by how much for each stack.
    pub modifier: Option<(Modifier, f64)>,
    /// The effect that it acts on.
    pub target: Option<Label>,
    /// The length of its ramp, after which it counts as active.
    pub ramp: Option<Tick>,
    /// Its reach, which [`EffectState::radius`] holds amplified.
    pub radius: Px,
    /// Whether firing it changes nothing while the player is beyond `radius`, so that a batch of hits can count firings.
    pub is_inert_beyond_radius: bool,
    /// The fixed damage to the player of one firing, or of one stack in a second. `None` if it deals none.
    pub player_damage: Option<Hp>,
    /// The fraction of max HP that one stack heals on each tick.
    pub regeneration: f64,
    pub heals: bool,
    pub raises_barrier: bool,
    pub spawn_group: Option<SpawnGroupId>,
    pub swap_chain: Option<SwapChainId>,
    pub uses_ring: bool,
    /// Whether its particles and seconds count only in updates that find HP missing.
    pub is_idle_at_full_hp: bool,
}

impl Filter {
    pub fn is_immunity(self) -> bool {
        matches!(self, Self::Block | Self::BlockWhileAnchorsLive | Self::BlockWhileGroupLives(_))
    }
}
