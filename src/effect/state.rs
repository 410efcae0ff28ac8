//! The mutable state of one effect on one body.

use super::host::RingId;
use crate::base::units::{Hp, NEVER, Px, Tick};

/// A value of an effect that `amplify` multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumCount, strum::VariantArray, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Property {
    Radius,
    Distance,
    Rate,
    MinDamage,
}

/// The index of an effect in its body's list.
pub type EffectIndex = u16;

/// Some effects of a list. One is the usual case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dependents {
    None,
    One(EffectIndex),
    Several,
}

impl Dependents {
    pub fn extend(&mut self, index: Option<EffectIndex>) {
        *self = match (*self, index) {
            (unchanged, None) => unchanged,
            (Self::None, Some(index)) => Self::One(index),
            (Self::One(known), Some(index)) if known == index => *self,
            _ => Self::Several,
        };
    }
}

#[derive(Clone, Copy, Debug)]
pub struct EffectState {
    /// 0 while a status is inactive.
    pub stacks: u32,
    pub firing_count: u32,
    /// The number of attempts so far, which keys the draw against `chance`.
    pub attempt_count: u64,
    /// The first tick on which a trigger can fire again. `NEVER` once it has no charge left.
    pub ready_tick: Tick,
    pub expiry_tick: Tick,
    /// The tick of a timer's next attempt, of a cycle's next transition, or on which a ramp peaks.
    pub timer_tick: Tick,
    pub ring: RingId,
    /// The effects that `target` and `while_active` name, where the body has them.
    pub target: Option<EffectIndex>,
    pub gate: Option<EffectIndex>,
    /// Linked lists of the effects that this one triggers, and of those that amplify it.
    pub first_reaction: Option<EffectIndex>,
    pub next_reaction: Option<EffectIndex>,
    pub first_amplifier: Option<EffectIndex>,
    pub next_amplifier: Option<EffectIndex>,
    /// The effects whose amplification depends on its stacks, as an amplifier or as the gate of one.
    pub amplified: Dependents,
    /// The action's radius, amplified.
    pub radius: Px,
    /// The threshold of `hit_taken`, amplified.
    pub min_damage: Hp,
    /// The action's `mult` to the power of `stacks`.
    pub multiplier: f64,
    /// What the active amplifiers multiply the action's `rate` or `distance` by.
    pub amplification: f64,
}

impl EffectState {
    pub const INITIAL: Self = Self {
        stacks: 0,
        firing_count: 0,
        attempt_count: 0,
        ready_tick: 0,
        expiry_tick: NEVER,
        timer_tick: NEVER,
        ring: RingId(0),
        target: None,
        gate: None,
        first_reaction: None,
        next_reaction: None,
        first_amplifier: None,
        next_amplifier: None,
        amplified: Dependents::None,
        radius: Px::UNLIMITED,
        min_damage: Hp::MIN_POSITIVE,
        multiplier: 1.0,
        amplification: 1.0,
    };
}
