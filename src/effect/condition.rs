//! The conditions of script rules and effects, and when their value can next change.

use super::key::{FRACTION, Key, PIXELS, SECONDS, ValueType, integer_range};
use crate::base::limits;
use crate::base::units::{DistanceRange, Hp, NEVER, Px, Tick};
use crate::catalog::AffixSet;
use std::ops::Range;

pub(super) const CONDITION_KEYS: &[Key] = &[
    Key::optional("host_has", ValueType::Affixes, "The host has this affix, or all of these."),
    Key::optional("host_hp_below", FRACTION, "The host's fraction of its max HP is below this."),
    Key::optional("hull_below", FRACTION, "The player's fraction of hull is below this."),
    Key::optional("host_immune", ValueType::Boolean, "Whether one of the host's affixes would block a hit now."),
    Key::optional("phase", integer_range(1, limits::COUNT), "The fight is in exactly this phase."),
    Key::optional("after", SECONDS, "At least this many seconds of the fight have passed."),
    Key::optional("before", SECONDS, "Fewer than this many seconds of the fight have passed."),
    Key::optional("player_within", PIXELS, "The player's distance is at most this."),
];

/// A conjunction of tests.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub host_has: AffixSet,
    /// A fraction of the host's max HP.
    pub host_hp_below: Option<f64>,
    pub hull_below: Option<Hp>,
    pub host_immune: Option<bool>,
    pub phase: Option<usize>,
    pub ticks: Range<Tick>,
    pub player_within: Option<Px>,
}

/// The values that a [`Condition`] tests.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot<'a> {
    pub now: Tick,
    pub affixes: &'a AffixSet,
    pub hp: Hp,
    pub max_hp: Hp,
    pub is_immune: bool,
    pub hull: Hp,
    pub distance: Px,
    pub phase: usize,
}

/// The nearest thresholds below and above a value that was tested against several.
#[derive(Clone, Copy, Debug)]
pub struct ThresholdTracker {
    /// A test changes when the value falls below this.
    pub lower: Hp,
    /// A test changes when the value reaches this.
    pub upper: Hp,
}

impl ThresholdTracker {
    pub const UNBOUNDED: Self = Self { lower: Hp::ZERO, upper: Hp::UNLIMITED };

    pub fn is_below(&mut self, value: Hp, threshold: Hp) -> bool {
        if value < threshold {
            self.upper = self.upper.min(threshold);
        } else {
            self.lower = self.lower.max(threshold);
        }
        value < threshold
    }

    pub fn has_upper_threshold(self) -> bool {
        self.upper < Hp::UNLIMITED
    }

    /// The minimum number of ticks, at least 1, after which `value` can have reached the upper threshold.
    #[inline]
    pub fn ticks_until_upper_threshold(self, value: Hp, gain_per_tick: Hp) -> Tick {
        match self.upper {
            Hp::UNLIMITED => NEVER,
            upper if upper <= value => 1,
            upper => (upper - value).div_ceil_ticks(gain_per_tick),
        }
    }
}

/// The changes after which some tests may give another result.
#[derive(Clone, Copy, Debug)]
pub struct WakeConditions {
    pub tick: Tick,
    pub hp: ThresholdTracker,
    pub hull: ThresholdTracker,
    pub distance: DistanceRange,
    /// Whether a test read the hull, the distance, the phase, or which other enemies are alive.
    pub reads_environment: bool,
    pub reads_immunity: bool,
}

impl WakeConditions {
    pub const NONE: Self = Self {
        tick: NEVER,
        hp: ThresholdTracker::UNBOUNDED,
        hull: ThresholdTracker::UNBOUNDED,
        distance: DistanceRange::UNBOUNDED,
        reads_environment: false,
        reads_immunity: false,
    };

    pub fn wake_at(&mut self, tick: Tick) {
        self.tick = self.tick.min(tick);
    }
}

impl Condition {
    /// Whether every test holds. Only the tests up to the first that fails can change the result, so only those
    /// are added to `wake`.
    #[inline(always)]
    pub fn evaluate(&self, snapshot: &Snapshot, wake: &mut WakeConditions) -> bool {
        if snapshot.now >= self.ticks.end || !snapshot.affixes.is_superset(self.host_has) {
            return false;
        }
        if snapshot.now < self.ticks.start {
            wake.wake_at(self.ticks.start);
            return false;
        }
        wake.wake_at(self.ticks.end);
        self.phase.is_none_or(|phase| {
            wake.reads_environment = true;
            phase == snapshot.phase
        }) && self.host_immune.is_none_or(|expected| {
            (wake.reads_immunity, wake.reads_environment) = (true, true);
            expected == snapshot.is_immune
        }) && self.host_hp_below.is_none_or(|fraction| wake.hp.is_below(snapshot.hp, snapshot.max_hp.scaled(fraction)))
            && self.hull_below.is_none_or(|threshold| {
                wake.reads_environment = true;
                wake.hull.is_below(snapshot.hull, threshold)
            })
            && self.player_within.is_none_or(|radius| {
                wake.reads_environment = true;
                wake.distance.is_within(snapshot.distance, radius)
            })
    }
}
