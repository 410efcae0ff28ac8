//! The order in which the weapons fire.

use crate::base::units::Tick;
use crate::fight::scheduler::{StepKey, TickStage};
use strum::EnumCount;

/// The weapons fire after the stages of a tick, in the order of their indices.
const FIRST_SHOT_STEP: u32 = TickStage::COUNT as u32;

/// The next shots of the weapons that are in range, but for the first, which the caller holds.
pub struct ShotQueue {
    /// Sorted. A weapon that has just fired seldom passes more than one or two.
    keys: Vec<StepKey>,
    /// A copy of the first of `keys`.
    earliest: StepKey,
}

impl ShotQueue {
    pub fn with_capacity(weapon_count: usize) -> Self {
        Self { keys: Vec::with_capacity(weapon_count), earliest: StepKey::NEVER }
    }

    #[inline(always)]
    pub fn get_key(weapon_index: usize, ready_tick: Tick) -> StepKey {
        StepKey::new(ready_tick, FIRST_SHOT_STEP + weapon_index as u32)
    }

    #[inline(always)]
    pub fn get_weapon_index(key: StepKey) -> usize {
        key.step() as usize - FIRST_SHOT_STEP as usize
    }

    #[inline(always)]
    pub fn earliest(&self) -> StepKey {
        self.earliest
    }

    #[inline]
    pub fn clear(&mut self) {
        self.keys.clear();
        self.earliest = StepKey::NEVER;
    }

    /// Adds a weapon's shot, given the `first` of those before it. Returns the one that is then first.
    #[inline(always)]
    pub fn insert(&mut self, first: StepKey, key: StepKey) -> StepKey {
        let mut carried = first.max(key);
        for queued in &mut self.keys {
            if carried < *queued {
                std::mem::swap(queued, &mut carried);
            }
        }
        self.keys.push(carried);
        self.earliest = self.earliest.min(first.max(key));
        first.min(key)
    }

    /// Takes the next shot of the weapon that has just fired, and returns the one that is then first.
    #[inline(always)]
    pub fn exchange(&mut self, key: StepKey) -> StepKey {
        if key < self.earliest {
            return key;
        }
        let [first, later @ ..] = self.keys.as_mut_slice() else { return key };
        let mut vacant = &mut *first;
        for next in later.iter_mut().take_while(|next| **next < key) {
            *vacant = *next;
            vacant = next;
        }
        *vacant = key;
        std::mem::replace(&mut self.earliest, *first)
    }
}
