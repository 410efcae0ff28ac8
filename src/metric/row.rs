//! All that is kept of one fight, or of one attempt at a level, in the engine's units.

use crate::base::units::{Hp, Tick, Total};
use crate::catalog::{AffixId, InteractionSet};
use crate::effect::EnemyTypeId;
use crate::roll::Rarity;
use serde::{Deserialize, Serialize};

/// How a fight ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// The enemy died and the player survived.
    Win,
    /// Both died.
    Trade,
    /// Only the player died.
    Death,
    /// The time limit was reached.
    Timeout,
}

impl Outcome {
    /// Every outcome, in order.
    pub const ALL: [Self; 4] = [Self::Win, Self::Trade, Self::Death, Self::Timeout];

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Win => "the enemy died and the player survived",
            Self::Trade => "the enemy and the player both died",
            Self::Death => "only the player died",
            Self::Timeout => "the time limit was reached",
        }
    }
}

/// What damaged the player: an index into the plan's abilities, followed by its damaging affixes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source(pub usize);

/// What became of one weapon's damage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dealt {
    /// What got past every filter, the cap and the barrier, overkill included.
    pub landed: Total,
    pub immunity: Total,
    /// What multipliers removed and barriers absorbed.
    pub reduction: Total,
    pub hit_cap: Total,
    pub overkill: Total,
}

impl Dealt {
    pub const PARTS: [&str; 5] =
        ["dealt", "lost_to_immunity", "lost_to_reduction", "lost_to_hit_cap", "lost_to_overkill"];

    pub fn parts(&self) -> [Total; 5] {
        [self.landed - self.overkill, self.immunity, self.reduction, self.hit_cap, self.overkill]
    }
}

/// The ticks since first contact on which a weapon could not fire, each counted under its first cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WeaponDowntime {
    /// The script's rule held fire.
    pub held: Tick,
    pub out_of_range: Tick,
    pub no_target: Tick,
}

/// How one fight of a level went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LevelFightRecord {
    /// The hull after the rest and the heal.
    pub arrival_hull: Hp,
    pub outcome: Outcome,
    pub killed_by: Option<Source>,
}

/// The elite that a fight drew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawnElite {
    /// Its index among the plan's pairs of rarity and archetype.
    pub cell: usize,
    pub rarity: Rarity,
    pub archetype: EnemyTypeId,
}

/// The lengths of a row's lists.
pub struct RowShape {
    pub phase_count: usize,
    pub source_count: usize,
    pub weapon_count: usize,
    pub prop_count: usize,
    pub interaction_count: usize,
    /// 0 if no affix has a column of triggers.
    pub affix_count: usize,
    pub level_fight_count: usize,
}

/// In a level, the labels and the final state are those of the last fight, and the rest are sums over the fights.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub fight: u64,
    pub duration: Tick,
    pub engage: Tick,
    pub power: f64,
    pub bar_start: Hp,
    pub bar_left: Hp,
    pub killed_by: Option<Source>,
    pub immune: Tick,
    pub elite: Option<DrawnElite>,
    /// The first body's affixes, as an index into the plan's sets.
    pub set: usize,
    pub phase: usize,
    pub damage_taken: Total,
    pub taken_abilities: Total,
    pub hull_left: Hp,
    pub healed: Total,
    pub absorbed: Total,
    pub particles: Total,
    pub hits: u64,
    pub hits_blocked: u64,
    pub bursts: u64,
    pub adds_killed: u32,
    pub anchors_killed: u32,
    pub bodies_killed: u32,
    pub drops: u32,
    pub drops_lost: u32,
    /// Spawns that `rules.enemy_cap` prevented.
    pub spawns_skipped: u64,
    /// Phases that lasted no tick, because one update crossed several thresholds.
    pub phases_skipped: u32,
    /// The stage of the last fight, from 1.
    pub stage: usize,
    pub fights_won: u32,
    /// Whether the attempt ended before the level's last fight.
    pub has_unplayed_fights: bool,
    /// The interactions for which some body had all the affixes.
    pub eligible: InteractionSet,
    /// By `PropId`.
    pub props: Vec<u32>,
    /// By `InteractionId`.
    pub interactions: Vec<u64>,
    /// By `AffixId`, the firings of its own effects.
    pub triggers: Vec<u64>,
    pub phase_ticks: Vec<Tick>,
    /// Shield and hull lost in each phase.
    pub phase_damage: Vec<Total>,
    /// By [`Source`].
    pub taken: Vec<Total>,
    /// By weapon.
    pub dealt: Vec<Dealt>,
    /// By weapon.
    pub downtime: Vec<WeaponDowntime>,
    /// The fights of a level that the attempt reached. Empty unless the scenario is a level.
    pub level_fights: Vec<LevelFightRecord>,
}

impl Row {
    pub fn new(shape: &RowShape) -> Self {
        Self {
            props: vec![0; shape.prop_count],
            interactions: vec![0; shape.interaction_count],
            triggers: vec![0; shape.affix_count],
            phase_ticks: vec![0; shape.phase_count],
            phase_damage: vec![0; shape.phase_count],
            taken: vec![0; shape.source_count],
            dealt: vec![Dealt::default(); shape.weapon_count],
            downtime: vec![WeaponDowntime::default(); shape.weapon_count],
            level_fights: Vec::with_capacity(shape.level_fight_count),
            ..Self::default()
        }
    }

    /// Clears the row for another fight, keeping its memory.
    #[inline]
    pub fn reset(&mut self, index: u64) {
        /// Names every field, so that a new one cannot be forgotten. The `set` ones are written by every fight.
        macro_rules! reset {
            (zero: $($scalar:ident)*; fill: $($list:ident)*; set: $($written:ident)*) => {
                let Self { $($scalar,)* $($list,)* $($written: _,)* } = self;
                $(*$scalar = Default::default();)*
                $($list.iter_mut().for_each(|value| *value = Default::default());)*
            };
        }
        reset! {
            zero: duration engage killed_by immune damage_taken healed absorbed particles hits hits_blocked bursts
                adds_killed anchors_killed bodies_killed drops drops_lost spawns_skipped phases_skipped fights_won eligible;
            fill: props interactions triggers phase_ticks phase_damage taken dealt downtime;
            set: fight power bar_start bar_left elite set phase taken_abilities hull_left stage has_unplayed_fights level_fights
        }
        self.fight = index;
        self.level_fights.clear();
    }

    #[inline]
    pub fn add_triggers(&mut self, affix: AffixId, count: u64) {
        if let Some(triggers) = self.triggers.get_mut(affix.index()) {
            *triggers += count;
        }
    }

    pub fn outcome(&self) -> Outcome {
        match (self.bar_left == Hp::ZERO, self.killed_by.is_some()) {
            (true, false) => Outcome::Win,
            (true, true) => Outcome::Trade,
            (false, true) => Outcome::Death,
            (false, false) => Outcome::Timeout,
        }
    }

    /// Ticks from first contact to the kill, if every fight had one.
    pub fn ttk(&self) -> Option<Tick> {
        (self.bar_left == Hp::ZERO && !self.has_unplayed_fights).then(|| self.duration - self.engage)
    }
}
