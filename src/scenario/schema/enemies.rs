//! The tables of the enemy types, their abilities and waves, and the boss or the elite.

use super::affix_parameters::AffixOverrides;
use super::defaults::*;
use super::tables::tables;
use crate::base::quantity::*;
use crate::roll::Rarity;
use std::collections::BTreeMap;

tables! {
    pub struct Enemy {
        /// HP before any multiplier. A replacement body keeps the old one's instead.
        pub hp: PositiveHp,
        /// Ids of abilities.
        #[serde(default)]
        pub abilities: Vec<String>,
        /// Affixes. They count only where this type is listed in `boss.bodies`.
        #[serde(default)]
        pub affixes: Vec<String>,
        /// While one of this type lives, a host that is `gated` on this group is immune.
        pub gate_group: Option<String>,
        /// The boss's name in reports.
        pub display_name: Option<String>,
        /// The colour of the boss's bar in reports, as in "#8fb8de".
        pub bar_color: Option<String>,
        /// This type's own affix parameters, over those in `[affix]`.
        #[serde(default, skip_serializing_if = "AffixOverrides::is_empty")]
        pub affix: AffixOverrides,
        /// The pack that spawns with this type where it is the elite.
        pub followers: Option<Followers>,
        /// This type's own multipliers as an elite, over those in `[rarity]`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub rarity: BTreeMap<Rarity, RarityOverride>,
    }

    pub struct Followers {
        /// The id of their enemy type.
        pub enemy: String,
        /// How many spawn.
        #[serde(default = "default_follower_count")]
        pub count: FollowerCount,
        /// The radius of their ring around the leader.
        #[serde(default = "default_pixels::<80>")]
        pub radius: Pixels,
        /// Whether each has the leader's affixes.
        #[serde(default)]
        pub inherit_affixes: bool,
    }

    pub struct RarityOverride {
        /// Replaces the rarity's `hp_mult`.
        pub hp_mult: Option<Positive>,
        /// Replaces the rarity's `damage_mult`.
        pub damage_mult: Option<Factor>,
        /// Multiplies the `cooldown` of the elite's abilities. By default 1.
        pub cooldown_mult: Option<Factor>,
    }

    pub struct Ability {
        /// Damage for each projectile, before any multiplier.
        pub damage: HpAmount,
        /// Seconds from an activation's last strike to the next telegraph.
        pub cooldown: Seconds,
        /// Seconds from the enemy's spawn to its first telegraph.
        #[serde(default)]
        pub start_delay: Seconds,
        /// Seconds of warning before each activation.
        #[serde(default)]
        pub telegraph: Seconds,
        /// Strikes in one activation.
        #[serde(default = "default_repeat_count")]
        pub strikes: AtLeastOne,
        /// Seconds between those strikes.
        #[serde(default)]
        pub interval: Seconds,
        /// Projectiles in each strike.
        #[serde(default = "default_repeat_count")]
        pub projectiles: AtLeastOne,
        /// The chance that each projectile hits.
        pub hit_chance: Share,
        /// The furthest distance at which it hits. By default unlimited.
        pub range: Option<Pixels>,
    }

    pub struct Wave {
        /// The id of an enemy type.
        pub enemy: String,
        /// How many spawn each time.
        #[serde(default = "default_enemy_count")]
        pub count: Count,
        /// The only phase in which it spawns, and whose start starts its clock. By default the whole fight.
        pub phase: Option<AtLeastOne>,
        /// Seconds to its first spawn.
        #[serde(default)]
        pub delay: Seconds,
        /// Seconds between spawns. By default it spawns once.
        pub every: Option<Seconds>,
        /// The radius of its ring around the arena's centre.
        #[serde(default = "default_pixels::<200>")]
        pub radius: Pixels,
    }

    pub struct Boss {
        /// The boss's bodies: ids of enemy types, or tables that also position them.
        pub bodies: Vec<Body>,
        /// What the ring of anchors is measured against.
        #[serde(default = "default_pixels::<380>")]
        pub arena_radius: Pixels,
        /// Multiplies the bodies' HP.
        #[serde(default = "default_hp_multiplier")]
        pub hp_mult: Positive,
        /// Multiplies the damage of the bodies' abilities.
        #[serde(default = "default_factor")]
        pub damage_mult: Factor,
        /// Caps each hit on a body on the bar.
        pub hit_cap: Option<HitCap>,
    }

    #[serde(untagged)]
    pub enum Body {
        Id(String),
        Placed(PlacedBody),
    }

    pub struct PlacedBody {
        /// The id of an enemy type.
        pub enemy: String,
        /// Its position, which matters to splash only.
        #[serde(default)]
        pub x: Coordinate,
        /// Its position, which matters to splash only.
        #[serde(default)]
        pub y: Coordinate,
        /// Whether it is on the bar, and so must die for a kill.
        #[serde(default = "default_true")]
        pub shares_health: bool,
        /// Whether it can never be hit.
        #[serde(default)]
        pub untargetable: bool,
    }

    pub struct HitCap {
        /// The fixed part of the cap.
        pub flat: HpAmount,
        /// The fraction of the living bar's max HP that is added to it.
        pub bar_share: Share,
    }

    pub struct Elite {
        /// The id of an enemy type, or a weight for each of several.
        pub archetype: Mix<String>,
        /// A rarity, or a weight for each of several.
        pub rarity: Mix<Rarity>,
        /// Affixes to give it, whatever its rarity. By default they are rolled; `[]` means none.
        pub affixes: Option<Vec<String>>,
        /// Simulates only the elites that roll exactly these affixes, with their own mix of rarities and archetypes.
        pub rolled: Option<Vec<String>>,
    }

    #[serde(untagged)]
    pub enum Mix<T: Ord> {
        One(T),
        Weights(BTreeMap<T, Factor>),
    }
}

impl Body {
    pub fn to_placed_body(&self) -> PlacedBody {
        match self {
            Self::Placed(body) => body.clone(),
            Self::Id(enemy) => {
                let centre = Coordinate(0.0);
                PlacedBody { enemy: enemy.clone(), x: centre, y: centre, shares_health: true, untargetable: false }
            }
        }
    }
}

impl<T: Ord> Mix<T> {
    /// The choices that can be drawn, with their weights.
    pub fn weights(&self) -> Vec<(&T, f64)> {
        match self {
            Self::One(only) => vec![(only, 1.0)],
            Self::Weights(weights) => {
                weights.iter().map(|(choice, w)| (choice, w.0)).filter(|(_, w)| *w > 0.0).collect()
            }
        }
    }
}
