//! The one table of columns. The Parquet schema, the aggregates, the metrics and the docs all follow from it.

use super::row::{Row, Source};
use crate::base::units::UnitConverter;
use crate::catalog::{AffixId, Catalog, InteractionId};

/// What a column reads where it has no value.
const NULL: i128 = -1;

/// Fractions and multipliers are aggregated as integers of this many parts.
const PARTS: f64 = 1e12;

/// What the integers of a column count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Count,
    Seconds,
    Hp,
    Share,
    Factor,
    Particles,
}

impl Unit {
    /// How many of the engine's units make one second, HP, particle or 1.
    pub fn divisor(self, units: UnitConverter) -> f64 {
        match self {
            Self::Count => 1.0,
            Self::Seconds => units.tick_rate(),
            Self::Hp | Self::Particles => units.units_per_hp(),
            Self::Share | Self::Factor => PARTS,
        }
    }
}

/// Which list of names a column's numbers point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Outcome,
    Source,
    Rarity,
    Enemy,
    AffixSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Index,
    Text(Label),
    SecondsOrNull,
    Number(Unit),
}

impl ColumnType {
    /// What a column of floats is divided by. `None` for text and integers.
    pub fn divisor(self, units: UnitConverter) -> Option<f64> {
        match self {
            Self::Index | Self::Text(_) | Self::Number(Unit::Count) => None,
            Self::SecondsOrNull => Some(Unit::Seconds.divisor(units)),
            Self::Number(unit) => Some(unit.divisor(units)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub meaning: String,
    pub shape: ColumnType,
}

/// One column of one row.
pub enum CellValue {
    Null,
    /// An index into a list of names.
    Label(Label, usize),
    Integer(u64),
    Float(f64),
}

impl CellValue {
    /// A column's number as it is stored and shown.
    #[inline(always)]
    pub fn new(shape: ColumnType, number: i128, units: UnitConverter) -> Self {
        match (number, shape, shape.divisor(units)) {
            (NULL, ..) => Self::Null,
            (index, ColumnType::Text(label), _) => Self::Label(label, index as usize),
            (number, _, None) => Self::Integer(number as u64),
            // The same float either way, but 64 bits convert in one instruction.
            (number, _, Some(divisor)) => {
                Self::Float(i64::try_from(number).map_or_else(|_| convert_wide_integer(number), |n| n as f64) / divisor)
            }
        }
    }
}

impl Column {
    pub fn unit(&self) -> Option<Unit> {
        if let ColumnType::Number(unit) = self.shape { Some(unit) } else { None }
    }
}

#[cold]
#[inline(never)]
fn convert_wide_integer(number: i128) -> f64 {
    number as f64
}

fn to_parts(value: f64) -> i128 {
    ((value * PARTS + 0.5) as i64).into()
}

const COUNT: ColumnType = ColumnType::Number(Unit::Count);
const SECONDS: ColumnType = ColumnType::Number(Unit::Seconds);
const HP: ColumnType = ColumnType::Number(Unit::Hp);

/// The columns that depend on the scenario.
#[derive(Clone, Debug, Default)]
pub struct ColumnLayout {
    pub phase_count: usize,
    /// The affixes that can damage the player.
    pub damaging_affixes: Vec<(AffixId, Source)>,
    /// Each with whether it counts seconds.
    pub interactions: Vec<(InteractionId, bool)>,
    /// The defined affixes that have a triggered effect.
    pub triggered_affixes: Vec<AffixId>,
    pub is_level: bool,
}

/// Each line is a column or, with `for`, one for each item: its name, its type, its meaning and its value.
macro_rules! columns {
    (|$row:ident, $layout:ident, $catalog:ident| $(
        $(for $item:pat in $items:expr =>)? [$name:expr, $shape:expr, $meaning:expr, $number:expr];
    )*) => {
        impl ColumnLayout {
            #[allow(unused_variables, reason = "a name need not use all of its item")]
            pub fn list_columns(&self, $catalog: &Catalog) -> Vec<Column> {
                let ($layout, mut columns) = (self, vec![]);
                $($(for $item in $items)? {
                    columns.push(Column { name: $name.into(), meaning: $meaning.into(), shape: $shape });
                })*
                columns
            }

            /// Visits each column's value, in order. Unrolled, so that most types are constants.
            #[inline(always)]
            #[allow(unused_variables, reason = "a value need not use all of its item")]
            pub fn for_each_value(&self, $row: &Row, mut visit: impl FnMut(ColumnType, i128)) {
                let $layout = self;
                $($(for $item in $items)? {
                    visit($shape, $number);
                })*
            }
        }
    };
}

columns! { |row, layout, catalog|
    ["fight", ColumnType::Index, "the fight's index, from 0", row.fight.into()];
    ["outcome", ColumnType::Text(Label::Outcome), "win, trade, death or timeout", row.outcome() as i128];
    ["duration_s", SECONDS, "seconds from the spawn to the end", row.duration.into()];
    ["engage_s", SECONDS, "seconds from the spawn to first contact", row.engage.into()];
    ["ttk_s", ColumnType::SecondsOrNull, "seconds from first contact to the kill; null without one", row.ttk().map_or(NULL, i128::from)];
    ["power", ColumnType::Number(Unit::Factor), "the player's drawn power", to_parts(row.power)];
    ["bar_left", ColumnType::Number(Unit::Share), "enemy HP remaining, as a fraction of its initial HP", to_parts(row.bar_left.fraction_of(row.bar_start))];
    ["killed_by", ColumnType::Text(Label::Source), "the ability or affix that killed the player, or null", row.killed_by.map_or(NULL, |source| source.0 as i128)];
    ["immune_s", SECONDS, "seconds for which the host was immune", row.immune.into()];
    ["rarity", ColumnType::Text(Label::Rarity), "the elite's rarity; null for a boss", row.elite.map_or(NULL, |elite| elite.rarity as i128)];
    ["archetype", ColumnType::Text(Label::Enemy), "the elite's archetype; null for a boss", row.elite.map_or(NULL, |elite| elite.archetype.0.into())];
    ["affixes", ColumnType::Text(Label::AffixSet), "the first body's affixes at spawn, in alphabetical order, joined by +", row.set as i128];
    ["damage_taken", HP, "shield and hull lost", row.damage_taken];
    ["taken_abilities", HP, "shield and hull lost to abilities", row.taken_abilities];
    for &(affix, source) in &layout.damaging_affixes =>
        [format!("taken_{}", catalog.affix(affix).id), HP, format!("shield and hull lost to {}", catalog.affix(affix).id), row.taken[source.0]];
    ["hull_left", HP, "hull at the end", row.hull_left.total()];
    ["healed", HP, "HP that bodies regained", row.healed];
    ["hits", COUNT, "hits on enemies, splash included", row.hits.into()];
    ["hits_blocked", COUNT, "hits that a filter reduced to 0", row.hits_blocked.into()];
    ["bursts", COUNT, "bursts triggered by hits", row.bursts.into()];
    ["adds_killed", COUNT, "adds killed", row.adds_killed.into()];
    ["anchors_killed", COUNT, "anchors killed", row.anchors_killed.into()];
    ["bodies_killed", COUNT, "bodies killed; a swap is no kill", row.bodies_killed.into()];
    ["drops", COUNT, "props dropped", row.drops.into()];
    ["drops_lost", COUNT, "props lost to `rules.prop_cap`", row.drops_lost.into()];
    ["phase", COUNT, "the phase reached", row.phase as i128];
    for phase in 1..layout.phase_count + 1 =>
        [format!("phase{phase}_s"), SECONDS, format!("seconds in phase {phase}"), row.phase_ticks[phase - 1].into()];
    for &(id, is_timed) in &layout.interactions =>
        [catalog.interaction(id).column_name(), if is_timed { SECONDS } else { COUNT }, catalog.interaction(id).describe_column(), row.interactions[id.index()].into()];
    ["absorbed", HP, "damage that barriers absorbed", row.absorbed];
    ["particles", ColumnType::Number(Unit::Particles), "particles emitted", row.particles];
    ["spawns_skipped", COUNT, "spawns that `rules.enemy_cap` prevented", row.spawns_skipped.into()];
    ["phases_skipped", COUNT, "phases skipped because one tick crossed two thresholds", row.phases_skipped.into()];
    for &affix in &layout.triggered_affixes =>
        [format!("{}_triggers", catalog.affix(affix).id), COUNT, format!("firings of the effects of {}", catalog.affix(affix).id), row.triggers[affix.index()].into()];
    for _ in 0..usize::from(layout.is_level) =>
        ["stage", COUNT, "the stage of the attempt's last fight, from 1", row.stage as i128];
    for _ in 0..usize::from(layout.is_level) =>
        ["fights_won", COUNT, "fights of the level that the attempt won", row.fights_won.into()];
}
