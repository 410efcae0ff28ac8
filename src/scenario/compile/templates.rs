//! Builds the templates of a fight's enemies, and checks their amounts against the limits.

use super::names::{AffixScope, describe_unknown_id};
use super::player::derive_stream;
use crate::base::random::Probability;
use crate::base::units::{Hp, Px, UnitConverter};
use crate::base::{intern, limits};
use crate::effect::{EnemyTypeId, GateGroupId, SpawnGroupId};
use crate::metric::Source;
use crate::plan::{Attack, EnemyTables, PlayerPlan, Point, Registry, SpawnGroup, SpawnTemplate};
use crate::scenario::schema::document::Document;
use crate::scenario::schema::enemies::Enemy;
use crate::scenario::{DiagnosticCollector, KeyPath, key};

/// What scales an enemy type in one role.
#[derive(Clone, Copy, PartialEq)]
pub struct Multipliers {
    pub hp: f64,
    pub damage: f64,
    pub cooldown: f64,
}

impl Multipliers {
    /// Those of every enemy but the boss's bodies and the elite.
    pub fn of_world(document: &Document) -> Self {
        Self { hp: document.world.hp_mult.0, damage: document.world.damage_mult.0, cooldown: 1.0 }
    }
}

pub struct TemplateBuilder<'a> {
    pub document: &'a Document,
    pub scope: AffixScope<'a>,
    pub units: UnitConverter,
    pub player: &'a PlayerPlan,
    pub diagnostics: &'a mut DiagnosticCollector,
    pub registry: &'a mut Registry,
    pub tables: EnemyTables,
    pub gate_groups: Vec<&'a str>,
    /// The enemy type and the size of each spawn group.
    pub spawn_groups: Vec<(String, u32)>,
}

/// An amount after its multipliers, which must be from `min` to the limit.
pub fn check_amount(
    diagnostics: &mut DiagnosticCollector,
    get_key: impl FnOnce() -> KeyPath,
    amount: f64,
    min: f64,
) -> f64 {
    if !(min..=limits::HP).contains(&amount) {
        let message = format!(
            "effective value {amount:e} (after multipliers and stacks) is outside the range {min} to {}",
            limits::HP
        );
        diagnostics.add_unless_suppressed(get_key(), message);
    }
    amount.min(limits::HP)
}

impl<'a> TemplateBuilder<'a> {
    pub fn reject(&mut self, key: KeyPath, message: impl Into<String>) {
        self.diagnostics.add_unless_suppressed(key, message);
    }

    /// The enemy type `id`, with the document's own copy of that id.
    pub fn find_enemy(&self, id: &str) -> Result<(&'a str, &'a Enemy), String> {
        let found = self.document.enemy.get_key_value(id).map(|(id, enemy)| (id.as_str(), enemy));
        found.ok_or_else(|| describe_unknown_id("enemy", id, &self.document.enemy))
    }

    /// As [`Self::find_enemy`], and reports an unknown `id` at `key`.
    pub fn require_enemy(&mut self, id: &str, key: KeyPath) -> Option<(&'a str, &'a Enemy)> {
        self.find_enemy(id).map_err(|message| self.reject(key, message)).ok()
    }

    pub fn intern_gate_group(&mut self, name: &'a str) -> GateGroupId {
        let index = intern(&mut self.gate_groups, name);
        self.tables.gate_group_count = self.gate_groups.len();
        GateGroupId(index as u16)
    }

    pub fn intern_enemy_type(&mut self, id: &str) -> EnemyTypeId {
        EnemyTypeId(intern(&mut self.registry.enemy_types, id.to_owned()) as u32)
    }

    /// `id` must be an enemy type.
    pub fn build_template(&mut self, id: &str, multipliers: Multipliers) -> SpawnTemplate {
        let enemy = &self.document.enemy[id];
        let hp = check_amount(self.diagnostics, || key!("enemy", id, "hp"), enemy.hp.0 * multipliers.hp, 1e-6);
        SpawnTemplate { hp: self.units.hp(hp), ..self.build_replacement_template(id, &enemy.abilities, multipliers) }
    }

    /// A template without HP. Unknown abilities, which the checks report, are left out.
    pub fn build_replacement_template(
        &mut self,
        id: &str,
        abilities: &[String],
        multipliers: Multipliers,
    ) -> SpawnTemplate {
        let (document, units, first_attack) = (self.document, self.units, self.tables.attacks.len());
        for (index, name) in abilities.iter().enumerate() {
            let Some(ability) = document.ability.get(name) else { continue };
            let telegraph = units.ticks(ability.telegraph.0);
            let damage = check_amount(
                self.diagnostics,
                || key!("ability", name, "damage"),
                ability.damage.0 * multipliers.damage,
                0.0,
            );
            let cooldown = (ability.cooldown.0 * multipliers.cooldown).min(limits::SECONDS);
            self.tables.attacks.push(Attack {
                source: Source(intern(&mut self.registry.abilities, name.clone())),
                stream: derive_stream("ability", abilities, index),
                damage: self.player.precompute_damage(units.hp(damage)),
                initial_wait: (units.ticks(ability.start_delay.0) + telegraph).max(1),
                interval: units.period(ability.interval.0),
                activation_wait: (units.ticks(cooldown) + telegraph).max(1),
                strikes: ability.strikes.0,
                projectiles: ability.projectiles.0,
                hit_chance: Probability::new(ability.hit_chance.0 * (1.0 - document.player.evasion.0)),
                range: ability.range.map_or(Px::UNLIMITED, |range| Px::new(range.0)),
            });
        }
        self.tables.max_attack_count = self.tables.max_attack_count.max(abilities.len());
        SpawnTemplate {
            enemy_type: self.intern_enemy_type(id),
            gate_group: document.enemy[id].gate_group.as_ref().map(|name| self.intern_gate_group(name)),
            hp: Hp::ZERO,
            attacks: first_attack..self.tables.attacks.len(),
        }
    }

    /// `count` enemies of the type `id`, which need not exist if `count` is 0.
    pub fn intern_spawn_group(&mut self, id: &str, count: u32) -> Result<SpawnGroupId, String> {
        let enemy =
            self.find_enemy(id).map(Some).or_else(|message| if count == 0 { Ok(None) } else { Err(message) })?;
        let index = intern(&mut self.spawn_groups, (id.to_owned(), count));
        if index == self.tables.spawn_groups.len() {
            let template = enemy.map_or_default(|_| self.build_template(id, Multipliers::of_world(self.document)));
            self.tables.spawn_groups.push(SpawnGroup { template, unit_positions: Point::list_unit_ring(count) });
        }
        Ok(SpawnGroupId(index as u32))
    }
}
