//! The steps of a folded filter chain.

use super::hits::Hits;
use super::state::EffectIndex;
use crate::base::units::Tick;

/// A filter that is active, with its current values.
#[derive(Clone, Copy)]
pub(super) struct ActiveFilter {
    pub operation: Operation,
    pub index: EffectIndex,
    /// Where in the whole chain it is.
    pub position: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Multiply(f64),
    Ramp(Ramp),
    Trigger,
}

impl Operation {
    #[inline(always)]
    pub fn multiply(&self, hits: &mut impl Hits) {
        match self {
            Self::Multiply(multiplier) => hits.scale(|_| *multiplier),
            Self::Ramp(ramp) => hits.scale(|tick| ramp.get_multiplier(tick)),
            Self::Trigger => {}
        }
    }
}

/// Holds through `peak_tick`. The update that follows has the chain folded again.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ramp {
    pub at_peak: f64,
    pub step: f64,
    pub peak_tick: Tick,
}

impl Ramp {
    #[inline(always)]
    pub fn get_multiplier(self, tick: Tick) -> f64 {
        // Signed integers convert to floats in one vector instruction.
        self.at_peak + self.step * f64::from(self.peak_tick as i32 - tick as i32)
    }
}
