//! The player's ship, script and weapons.

use super::mitigation::{LowHullReduction, PrecomputedDamage};
use crate::base::quantity::build_choice_schema;
use crate::base::random::{DurationDistribution, Probability, StreamKey, Uniform};
use crate::base::units::{DistanceRange, Hp, Px, Tick, UnitConverter};
use crate::effect::Condition;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub struct PlayerPlan {
    /// The maximum.
    pub hull: Hp,
    pub initial_hull: Hp,
    pub hull_regen: Hp,
    /// The fraction of a hit that armor lets through.
    pub past_armor: f64,
    pub low_hull: LowHullReduction,
    pub shield: Hp,
    pub shield_regen: Hp,
    pub shield_delay: Tick,
    pub shield_refill: Tick,
    pub break_grace: Tick,
    pub power: Uniform,
    pub engage: DurationDistribution,
    pub reposition: Option<DurationDistribution>,
    pub reaction: DurationDistribution,
    /// The distance of one tick's movement, in the units of [`Px`]. `None` if a destination is reached at once.
    pub step_length: Option<f64>,
    /// The last rule has no conditions: it holds the `[player]` table's own settings.
    pub script: Vec<Rule>,
    pub script_reads_hull: bool,
}

impl PlayerPlan {
    #[inline]
    pub fn precompute_damage(&self, amount: Hp) -> PrecomputedDamage {
        self.low_hull.precompute(amount, self.past_armor)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub when: Condition,
    pub distance: DistanceRange,
    pub targets: Vec<Aim>,
    pub fire: bool,
}

/// Which enemies an entry of `targets` considers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumCount, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Aim {
    /// The oldest anchor.
    Anchor,
    /// The oldest add.
    Add,
    /// The oldest follower.
    Follower,
    /// The first body that is not gated.
    Body,
    /// Any enemy, at random.
    Any,
}

impl JsonSchema for Aim {
    fn schema_name() -> Cow<'static, str> {
        "target".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        build_choice_schema::<Self>()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Weapon {
    pub id: String,
    /// Its index in the row's lists, which a level's stages share.
    pub row_index: usize,
    pub stream: StreamKey,
    pub min_damage: Hp,
    pub max_damage: Hp,
    pub rate: f64,
    /// The multiplier of each cooldown.
    pub jitter: Uniform,
    pub cooldown: DurationDistribution,
    /// The shortest cooldown, and without jitter the only one.
    pub period: Tick,
    /// The reciprocal of `period`.
    pub max_shots_per_tick: f64,
    pub projectiles: u32,
    pub accuracy: Probability,
    pub range: Px,
    pub splash: Option<Splash>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Splash {
    pub radius: f64,
    pub share: f64,
    pub falloff: f64,
}

impl Weapon {
    /// The cooldown at `rate` shots a second, and its minimum in ticks.
    pub fn compute_cooldown(jitter: Uniform, rate: f64, units: UnitConverter) -> (DurationDistribution, Tick) {
        let seconds = Uniform { min: jitter.min / rate, max: jitter.max / rate };
        (DurationDistribution::new(seconds, units), units.period(seconds.min))
    }

    /// Shots a second under steady fire, once each cooldown is rounded up to whole ticks.
    pub fn compute_effective_rate(&self, units: UnitConverter) -> f64 {
        let [shortest, longest] =
            [self.jitter.min, self.jitter.max].map(|factor| factor / self.rate * units.tick_rate());
        // The area under max(1, ceil(x)) from 0.
        let area = |ticks: f64| ticks.floor() * (ticks.floor() + 1.0) / 2.0 + ticks.fract() * (ticks.floor() + 1.0);
        let is_fixed = longest - shortest < 1e-6 * longest;
        let mean_ticks =
            if is_fixed { self.period.into() } else { (area(longest) - area(shortest)) / (longest - shortest) };
        units.tick_rate() / mean_ticks
    }
}
