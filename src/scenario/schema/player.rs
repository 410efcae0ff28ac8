//! The tables of the player, the script and the weapons.

use super::defaults::*;
use super::tables::tables;
use crate::base::quantity::*;
use crate::plan::Aim;

tables! {
    pub struct Player {
        /// Ids of weapons, fired in this order, each on its own cooldown.
        pub weapons: Vec<String>,
        /// The maximum hull.
        pub hull: PositiveHp,
        /// Hull regained each second.
        #[serde(default)]
        pub hull_regen: HpAmount,
        /// The fraction of each hit that is removed.
        #[serde(default)]
        pub armor: Share,
        /// A further reduction of damage as the hull runs low.
        pub low_hull: Option<LowHull>,
        /// Starting and maximum shield. It takes a whole hit, however little is left of it.
        #[serde(default)]
        pub shield: HpAmount,
        /// Seconds without damage before a partly depleted shield regenerates.
        #[serde(default = "default_seconds::<4000>")]
        pub shield_delay: Seconds,
        /// Shield regained each second after that.
        #[serde(default = "default_shield_regen")]
        pub shield_regen: HpAmount,
        /// Further seconds after the delay before a broken shield returns in full.
        #[serde(default = "default_seconds::<2000>")]
        pub shield_refill: Seconds,
        /// Seconds of immunity after the shield breaks.
        #[serde(default = "default_seconds::<500>")]
        pub break_grace: Seconds,
        /// Multiplies all weapon damage. Drawn once a fight.
        #[serde(default = "default_power")]
        pub power: FixedOrUniform<Factor>,
        /// Seconds from the spawn to first contact. Drawn once a fight.
        #[serde(default)]
        pub engage: FixedOrUniform<Seconds>,
        /// Pixels from the enemies: what every radius and range is tested against.
        pub distance: FixedOrUniform<Pixels>,
        /// Seconds between draws of the distance. By default it is drawn again only when the script's rule changes.
        pub reposition: Option<FixedOrUniform<Seconds>>,
        /// Seconds to act on a change of rule.
        #[serde(default)]
        pub reaction: FixedOrUniform<Seconds>,
        /// Pixels a second. With it, each distance after the first is a destination. By default one is reached at once.
        pub speed: Option<Positive>,
        /// Multiplies each weapon's accuracy, up to a probability of 1.
        #[serde(default = "default_factor")]
        pub aim: Factor,
        /// Each ability's `hit_chance` is multiplied by 1 - evasion.
        #[serde(default)]
        pub evasion: Share,
        /// The fraction of `hull` at the start.
        #[serde(default = "default_start_hull")]
        pub start_hull: PositiveFraction,
        /// What to shoot. The first entry that has a hittable enemy decides.
        #[serde(default = "default_targets")]
        pub targets: Vec<Aim>,
        /// A priority list: the first rule whose conditions all hold applies.
        #[serde(default)]
        pub script: Vec<Rule>,
    }

    pub struct LowHull {
        /// The fraction of hull at which the reduction starts.
        pub from: Share,
        /// The fraction of hull at which it is full.
        pub to: Share,
        /// The fraction of damage that the full reduction removes.
        pub reduction: Share,
    }

    pub struct Rule {
        /// Conditions, which must all hold. Without any, the rule always applies.
        #[serde(default)]
        pub when: When,
        /// Replaces `player.distance`.
        pub distance: Option<FixedOrUniform<Pixels>>,
        /// Replaces `player.targets`.
        pub targets: Option<Vec<Aim>>,
        /// Whether the weapons fire.
        #[serde(default = "default_true")]
        pub fire: bool,
    }

    #[derive(Default)]
    pub struct When {
        /// The host has this affix, or all of these.
        pub host_has: Option<OneOrMore>,
        /// The host's fraction of its own max HP is below this.
        pub host_hp_below: Option<Share>,
        /// The player's fraction of hull is below this.
        pub hull_below: Option<Share>,
        /// Whether one of the host's affixes would block a hit now.
        pub host_immune: Option<bool>,
        /// The fight is in exactly this phase.
        pub phase: Option<AtLeastOne>,
        /// At least this many seconds have passed.
        pub after: Option<Seconds>,
        /// Fewer than this many seconds have passed.
        pub before: Option<Seconds>,
    }

    #[serde(untagged)]
    pub enum OneOrMore {
        One(String),
        All(Vec<String>),
    }

    pub struct Weapon {
        /// Damage, drawn for each projectile.
        pub damage: FixedOrUniform<HpAmount>,
        /// Shots a second, before the cooldown is rounded up to whole ticks.
        pub rate: Positive,
        /// Projectiles in one shot.
        #[serde(default = "default_repeat_count")]
        pub projectiles: AtLeastOne,
        /// The chance that each projectile lands.
        #[serde(default = "default_fraction::<100>")]
        pub accuracy: Share,
        /// Each cooldown is multiplied by a uniform draw from 1 - jitter to 1 + jitter.
        #[serde(default)]
        pub jitter: Share,
        /// The furthest distance from which it fires. By default unlimited.
        pub range: Option<Pixels>,
        /// Damage to the other enemies around the target.
        pub splash: Option<Splash>,
    }

    pub struct Splash {
        /// How far from the target it reaches.
        pub radius: PositiveRadius,
        /// The fraction of the hit that it deals at the centre.
        #[serde(default = "default_fraction::<50>")]
        pub share: Share,
        /// The fraction of that which is lost at the edge.
        #[serde(default = "default_fraction::<70>")]
        pub falloff: Share,
    }
}

impl OneOrMore {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(id) => std::slice::from_ref(id),
            Self::All(ids) => ids,
        }
    }
}
