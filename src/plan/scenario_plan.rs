//! A whole scenario: its stages, and the names that its rows refer to.

use super::player::Weapon;
use super::stage::Stage;
use crate::base::random::Uniform;
use crate::base::units::{Hp, Tick, UnitConverter};
use crate::catalog::{AffixId, AffixSet, Catalog, InteractionId};
use crate::effect::EnemyTypeId;
use crate::metric::{Label, Outcome, ResultSchema, Row, RowShape, Source};
use crate::roll::{Rarity, RollRules};
use std::sync::Arc;

/// A boss or an elite has one stage with one fight.
#[derive(Clone, Debug)]
pub struct Plan {
    pub catalog: Arc<Catalog>,
    pub units: UnitConverter,
    pub seed: u64,
    pub roll: RollRules,
    /// The affix sets that a first body can spawn with.
    pub sets: Arc<[AffixSet]>,
    pub phase_count: usize,
    pub schema: Arc<ResultSchema>,
    pub(crate) stages: Vec<Stage>,
    pub(crate) registry: Arc<Registry>,
}

/// What the stages share, so that one row can sum their fights.
#[derive(Debug, Default)]
pub struct Registry {
    /// By [`EnemyTypeId`].
    pub enemy_types: Vec<String>,
    /// The first sources.
    pub abilities: Vec<String>,
    /// The other sources.
    pub damaging_affixes: Vec<AffixId>,
    /// By [`AffixId`]. Meaningless for an affix that deals no damage.
    pub affix_sources: Vec<Source>,
    /// Each as the first stage that has it defines it.
    pub weapons: Vec<Weapon>,
    pub cells: Vec<Cell>,
    pub level_fights: Vec<LevelFight>,
}

/// One pair of rarity and archetype.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub rarity: Rarity,
    pub enemy_type: EnemyTypeId,
}

impl Cell {
    /// The elite's enemy type.
    pub fn archetype(&self) -> EnemyTypeId {
        self.enemy_type
    }
}

/// One fight of a level.
#[derive(Clone, Debug)]
pub struct LevelFight {
    /// The stage's number, from 1.
    pub stage: usize,
    /// The fight's number within the stage, from 1.
    pub repeat: u32,
    /// The name of the stage's scenario.
    pub name: String,
    pub max_hull: Hp,
}

/// The maximum sizes of a fight's state, which is allocated once.
#[derive(Default)]
pub struct Capacity {
    pub body_count: usize,
    /// The combinations of a library and an affix set.
    pub body_kind_count: usize,
    pub enemy_count: usize,
    pub attacks_per_enemy: usize,
    pub effects_per_body: usize,
    pub gate_group_count: usize,
    pub ring_size: usize,
    pub weapon_count: usize,
    pub projectiles_per_shot: usize,
    pub wave_count: usize,
}

impl Plan {
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    #[inline]
    pub fn is_level(&self) -> bool {
        self.schema.layout.is_level
    }

    /// The fights of one attempt, in order. Empty unless the scenario is a level.
    pub fn level_fights(&self) -> &[LevelFight] {
        &self.registry.level_fights
    }

    /// The player's weapons, in the order of [`Row::dealt`] and [`Row::downtime`].
    pub fn weapons(&self) -> &[Weapon] {
        &self.registry.weapons
    }

    /// The range of the player's `power`.
    pub fn power(&self) -> Uniform {
        let ranges = self.stages.iter().map(|stage| stage.fight.player.power);
        ranges
            .reduce(|all, range| Uniform { min: all.min.min(range.min), max: all.max.max(range.max) })
            .unwrap_or_default()
    }

    /// The maximum duration of a row, in ticks.
    pub fn max_duration(&self) -> Tick {
        self.stages.iter().fold(0, |sum, stage| stage.fight.time_limit.saturating_mul(stage.repeat).saturating_add(sum))
    }

    /// Every affix that some body can have.
    pub fn possible_affixes(&self) -> AffixSet {
        self.stages.iter().fold(AffixSet::EMPTY, |all, stage| all.union(stage.fight.possible_affixes()))
    }

    pub fn is_interaction_enabled(&self, interaction: InteractionId) -> bool {
        self.stages.iter().any(|stage| !stage.disabled_interactions.contains(interaction))
    }

    pub fn cells(&self) -> &[Cell] {
        &self.registry.cells
    }

    /// Whether each row is one elite with rolled affixes.
    pub fn rolls_affixes(&self) -> bool {
        !self.is_level() && self.stages[0].elite_selection.as_ref().is_some_and(|selection| selection.is_rolled)
    }

    pub fn enemy_type_count(&self) -> usize {
        self.registry.enemy_types.len()
    }

    pub fn enemy_type_id(&self, enemy_type: EnemyTypeId) -> &str {
        &self.registry.enemy_types[enemy_type.index()]
    }

    pub fn ability_count(&self) -> usize {
        self.registry.abilities.len()
    }

    pub fn sources(&self) -> impl Iterator<Item = Source> + use<> {
        (0..self.ability_count() + self.registry.damaging_affixes.len()).map(Source)
    }

    /// The affix that `source` is, or `None` for an ability.
    pub fn source_affix(&self, source: Source) -> Option<AffixId> {
        Some(self.registry.damaging_affixes[source.0.checked_sub(self.ability_count())?])
    }

    pub fn source_id(&self, source: Source) -> &str {
        self.source_affix(source)
            .map_or_else(|| &self.registry.abilities[source.0], |affix| &self.catalog.affix(affix).id)
    }

    #[inline]
    pub fn get_affix_source(&self, affix: AffixId) -> Source {
        self.registry.affix_sources[affix.index()]
    }

    pub fn new_row(&self) -> Row {
        Row::new(&RowShape {
            phase_count: self.phase_count,
            source_count: self.sources().count(),
            weapon_count: self.weapons().len(),
            prop_count: self.catalog.props.len(),
            interaction_count: self.catalog.interactions.len(),
            affix_count: if self.schema.layout.triggered_affixes.is_empty() { 0 } else { self.catalog.affixes.len() },
            level_fight_count: self.level_fights().len(),
        })
    }

    pub fn capacity(&self) -> Capacity {
        let mut capacity = Capacity::default();
        for Stage { fight, elite_selection, .. } in &self.stages {
            capacity.body_kind_count += fight.enemies.libraries.len()
                * elite_selection.as_ref().map_or(1, |selection| selection.roll_table.sets().len());
            let raise = |size: &mut usize, needed: Option<usize>| *size = needed.unwrap_or(0).max(*size);
            let enemies = &fight.enemies;
            let has_spawns = !enemies.spawn_groups.is_empty();
            raise(&mut capacity.body_count, Some(fight.body_count()));
            raise(
                &mut capacity.enemy_count,
                Some(fight.body_count() + usize::from(has_spawns) * fight.rules.enemy_cap as usize),
            );
            raise(&mut capacity.attacks_per_enemy, Some(enemies.max_attack_count));
            raise(
                &mut capacity.effects_per_body,
                enemies.libraries.iter().map(|library| library.bound_sum(|_| 1.0) as usize).max(),
            );
            raise(&mut capacity.gate_group_count, Some(enemies.gate_group_count));
            raise(&mut capacity.ring_size, enemies.spawn_groups.iter().map(|group| group.unit_positions.len()).max());
            raise(&mut capacity.weapon_count, Some(fight.weapons.len()));
            raise(
                &mut capacity.projectiles_per_shot,
                fight.weapons.iter().map(|weapon| weapon.projectiles as usize).max(),
            );
            raise(&mut capacity.wave_count, Some(fight.waves.len()));
        }
        capacity
    }

    /// The names that a text column's numbers stand for.
    pub fn labels(&self, label: Label) -> Vec<String> {
        (0..).map_while(|index| self.get_label(label, index)).collect()
    }

    /// The name that `index` stands for in a text column, if it is in range.
    pub fn get_label(&self, label: Label, index: usize) -> Option<String> {
        match label {
            Label::Outcome => Outcome::ALL.get(index).map(Outcome::to_string),
            Label::Source => self.sources().nth(index).map(|source| self.source_id(source).to_owned()),
            Label::Rarity => Rarity::ALL.get(index).map(Rarity::to_string),
            Label::Enemy => self.registry.enemy_types.get(index).cloned(),
            Label::AffixSet => self.sets.get(index).map(|set| self.catalog.format_set(*set)),
        }
    }
}
