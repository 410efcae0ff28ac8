//! The default values of omitted keys.

use crate::base::quantity::*;
use crate::plan::Aim;

/// The defaults that merge entry by entry. Every scenario is laid over these.
pub const BASE: &str = r#"
[rarity]
common.affix_count = [1]
uncommon.affix_count = [1]
rare.affix_count = [0.3, 0.7]
epic.affix_count = [0, 0.5, 0.5]
legendary.affix_count = [0, 0, 0.5, 0.5]

[roll.bias]
charger = "hardened"
brute = "hardened"
racer = "phasing"
mortar = "volatile"
bombardier = "volatile"
sniper = "reflective_burst"
lurker = "reflective_burst"
gunner = "burning_aura"
wisp = "summoner"
field = "regenerating"
orb = "gravity_well"
"#;

/// A scenario that names no format is in the first.
pub fn default_format() -> u32 {
    1
}

pub fn default_seconds<const MILLISECONDS: u32>() -> Seconds {
    Seconds(f64::from(MILLISECONDS) / 1000.0)
}

pub fn default_fraction<const PERCENT: u32>() -> Share {
    Share(f64::from(PERCENT) / 100.0)
}

pub fn default_pixels<const PIXELS: u32>() -> Pixels {
    Pixels(PIXELS.into())
}

pub fn default_shield_regen() -> HpAmount {
    HpAmount(3.0)
}

pub fn default_power() -> FixedOrUniform<Factor> {
    FixedOrUniform::Fixed(Factor(1.0))
}

pub fn default_targets() -> Vec<Aim> {
    vec![Aim::Anchor, Aim::Add, Aim::Body]
}

pub fn default_hp_multiplier() -> Positive {
    Positive(1.0)
}

pub fn default_repeat_count() -> AtLeastOne {
    AtLeastOne(1)
}

pub fn default_enemy_count() -> Count {
    Count(1)
}

pub fn default_true() -> bool {
    true
}

pub fn default_factor() -> Factor {
    Factor(1.0)
}

pub fn default_start_hull() -> PositiveFraction {
    PositiveFraction(1.0)
}

pub fn default_follower_count() -> FollowerCount {
    FollowerCount(1)
}
