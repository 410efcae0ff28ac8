//! Checks a document's definitions and parameter overrides, whether or not the fight uses them.

use super::color::{INVALID_COLOR, parse_color};
use super::names::AffixScope;
use crate::base::{limits, suggest};
use crate::catalog::AffixSet;
use crate::effect::action::{ActionClass, ActionSpec};
use crate::effect::key::{Key, ValueType};
use crate::metric::ColumnLayout;
use crate::scenario::schema::affix_parameters::{AffixOverrides, PARAMETER_KEYS, ParameterSpec, parse_reference};
use crate::scenario::schema::builtin::BUILTIN;
use crate::scenario::schema::definition::{
    AffixDefinition, EffectDefinition, HP_MULT, InteractionDefinition, SCALE_FACTOR,
};
use crate::scenario::schema::document::Document;
use crate::scenario::{DiagnosticCollector, KeyPath, key};
use serde_json::{Map, Value};

/// The table that `"$rules.NAME"` reads.
pub const RULES_PREFIX: &str = "rules";

pub struct DefinitionChecker<'a> {
    pub document: &'a Document,
    pub scope: AffixScope<'a>,
    pub diagnostics: &'a mut DiagnosticCollector,
}

/// The affixes whose parameters a definition can refer to.
#[derive(Clone, Copy)]
enum Owner<'a> {
    Affix(&'a str),
    Interaction(&'a [String]),
}

impl DefinitionChecker<'_> {
    pub fn check(&mut self) {
        let document = self.document;
        self.check_overrides(&document.affix, &key!("affix"));
        for (id, enemy) in document.enemy.iter().filter(|(_, enemy)| !enemy.affix.is_empty()) {
            self.check_overrides(&enemy.affix, &key!("enemy", id, "affix"));
        }
        if document.define.is_empty() {
            return;
        }
        self.check_ids();
        for (id, affix) in document.define.affix.iter().filter(|(id, _)| !BUILTIN.affix.contains_key(*id)) {
            self.check_affix(id, affix);
        }
        document.define.interaction.iter().for_each(|(id, interaction)| self.check_interaction(id, interaction));
    }

    /// Reports an error, and suppresses those that would follow from it.
    fn reject(&mut self, key: KeyPath, message: impl Into<String>) {
        if !self.diagnostics.is_suppressed(&key) {
            self.diagnostics.add(key, message);
        }
    }

    fn check_ids(&mut self) {
        let (document, catalog) = (self.document, self.scope.catalog);
        let layout = ColumnLayout { phase_count: limits::LIST + 1, is_level: true, ..ColumnLayout::default() };
        let mut columns: Vec<_> = layout.list_columns(catalog).into_iter().map(|column| column.name).collect();
        columns.extend(
            catalog.affixes.iter().flat_map(|affix| [format!("taken_{}", affix.id), format!("{}_triggers", affix.id)]),
        );
        columns.extend(catalog.interactions.iter().filter(|info| info.is_timed).map(|info| info.column_name()));
        let affixes = document.define.affix.keys().map(|id| ("affix", id));
        for (kind, id) in affixes.chain(document.define.interaction.keys().map(|id| ("interaction", id))) {
            let derived_columns = [id.clone(), format!("taken_{id}"), format!("{id}_s")];
            let count_columns = |name: &String| columns.iter().filter(|column| *column == name).count();
            let conflict = match id.as_str() {
                _ if BUILTIN.affix.contains_key(id) => "a built-in affix".to_owned(),
                _ if BUILTIN.interaction.contains_key(id) => "a built-in interaction".to_owned(),
                _ if kind == "interaction" && document.define.affix.contains_key(id) => "an affix".to_owned(),
                _ if document.ability.contains_key(id) => "an ability".to_owned(),
                _ if count_columns(id) > 0 => "a column".to_owned(),
                _ if let Some(column) = derived_columns.iter().find(|name| count_columns(name) > 1) => {
                    format!("part of the column `{column}`")
                }
                "" | "none" | "hit_cap" | RULES_PREFIX => "reserved".to_owned(),
                _ if id.contains(['+', '.', '(']) => {
                    self.reject(key!("define", kind, id), "an id cannot contain `+`, `.` or `(`; rename it");
                    continue;
                }
                _ => continue,
            };
            self.reject(key!("define", kind, id), format!("`{id}` is already {conflict}; choose another id"));
        }
        let counts = [
            ("affix", BUILTIN.affix.len(), document.define.affix.keys().all(|id| catalog.find_affix(id).is_ok())),
            (
                "interaction",
                BUILTIN.interaction.len(),
                document.define.interaction.keys().all(|id| catalog.find_interaction(id).is_ok()),
            ),
        ];
        for (kind, builtin_count, _) in
            counts.into_iter().filter(|(.., fits)| !fits || catalog.props.len() > AffixSet::CAPACITY)
        {
            let limit = AffixSet::CAPACITY - builtin_count;
            self.reject(key!("define", kind), format!("has more definitions than the limit of {limit}; remove some"));
        }
    }

    fn check_overrides(&mut self, overrides: &AffixOverrides, table: &KeyPath) {
        for (id, values) in &overrides.0 {
            if let Err(message) = self.scope.find_affix(id) {
                self.reject(table.join(id), message);
                continue;
            }
            let parameters = self.document.define.list_parameters(id);
            for (name, value) in values {
                let result = find_parameter(&parameters, name).and_then(|parameter| match parameter.value_type {
                    // A default is checked in its definition.
                    Some(value_type)
                        if parameter.default.as_ref().is_none_or(|default| parameter.normalize(default) != *value) =>
                    {
                        self.scope.check_value(value, value_type)
                    }
                    _ => Ok(()),
                });
                result.unwrap_or_else(|message| self.reject(table.join(id).join(name), message));
            }
        }
    }

    fn check_affix(&mut self, id: &str, affix: &AffixDefinition) {
        let table = key!("define", "affix", id);
        if affix.halo.as_deref().is_some_and(|color| parse_color(color).is_none()) {
            self.reject(table.join("halo"), INVALID_COLOR);
        }
        if affix.priority.0.fract() != 0.0 {
            self.reject(table.join("priority"), format!("expected an integer, found {}", affix.priority.0));
        }
        for (parameter, written) in self.document.define.list_parameters(id).iter().zip(affix.params.values()) {
            let key = table.join("params").join(&parameter.name);
            for name in written
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .filter(|name| !PARAMETER_KEYS.contains(&name.as_str()))
            {
                self.reject(key.join(name), suggest::describe_unknown("key", name, PARAMETER_KEYS));
            }
            if let Some(Err(message)) = parameter
                .default
                .as_ref()
                .zip(parameter.value_type)
                .map(|(value, value_type)| self.scope.check_value(value, value_type))
            {
                self.reject(key, message);
            }
        }
        if let Some(hp_mult) = &affix.hp_mult {
            self.check_argument(hp_mult, HP_MULT, Owner::Affix(id), &table.join("hp_mult"));
        }
        self.check_effects(&affix.effects, Owner::Affix(id), &table);
    }

    fn check_interaction(&mut self, id: &str, interaction: &InteractionDefinition) {
        let (table, owner) = (key!("define", "interaction", id), Owner::Interaction(&interaction.affixes));
        match self.scope.find_affixes(&interaction.affixes) {
            Ok(affixes) if affixes.len() >= 2 => {}
            Ok(_) => return self.reject(table.join("affixes"), "an interaction needs two or more affixes"),
            Err(message) => return self.reject(table.join("affixes"), message),
        }
        for (path, factor) in interaction.list_scales() {
            let key = path.iter().fold(table.join("scale"), |key, part| key.join(part));
            match self.find_reference_type(&path.join("."), owner) {
                Ok(Some(ValueType::Number(_))) => self.check_argument(factor, SCALE_FACTOR, owner, &key),
                Ok(_) => self.reject(key, "only a numeric parameter can be scaled"),
                Err(message) => self.reject(key, message),
            }
        }
        let can_be_timed = |effect: &EffectDefinition| {
            !effect.is_triggered()
                || effect
                    .get_text("action")
                    .and_then(ActionSpec::find)
                    .is_some_and(|action| action.class == ActionClass::Status)
        };
        if interaction.is_timed() && !interaction.effects.first().is_some_and(can_be_timed) {
            self.reject(table.join("counts"), "can be \"seconds\" only if the first effect is a status");
        }
        self.check_effects(&interaction.effects, owner, &table);
    }

    fn check_effects(&mut self, effects: &[EffectDefinition], owner: Owner, table: &KeyPath) {
        for (index, effect) in effects.iter().enumerate() {
            let key = table.join("effects").join(index);
            let (Some(action), Some(keys)) = (effect.get_text("action").and_then(ActionSpec::find), effect.list_keys())
            else {
                continue;
            };
            if self.diagnostics.is_suppressed(&key.join("action")) || self.diagnostics.is_suppressed(&key.join("on")) {
                continue;
            }
            let name = action.name;
            match (action.class, effect.get_text("on")) {
                (ActionClass::Instant, None) => {
                    self.reject(key.join("action"), format!("`{name}` is instant and needs a trigger; add `on`"))
                }
                (ActionClass::Permanent, Some(_)) => {
                    self.reject(key.join("on"), format!("`{name}` is continuous and takes no trigger; remove it"))
                }
                (_, trigger) => {
                    let subject =
                        trigger.map_or(format!("a continuous `{name}`"), |trigger| format!("`{name}` on `{trigger}`"));
                    let values = effect.0.iter().filter(|(name, _)| !["action", "on"].contains(&name.as_str()));
                    self.check_keys(values.collect(), keys.collect(), &subject, owner, &key);
                }
            }
            if let Some(name) = effect
                .get_text("name")
                .filter(|name| effects[..index].iter().any(|earlier| earlier.get_text("name") == Some(name)))
            {
                self.reject(
                    key.join("name"),
                    format!("an earlier effect is already named `{name}`; choose another name"),
                );
            }
        }
    }

    fn check_keys(
        &mut self,
        values: Vec<(&String, &Value)>,
        keys: Vec<&Key>,
        subject: &str,
        owner: Owner,
        table: &KeyPath,
    ) {
        let has_earlier_error = self.diagnostics.is_suppressed(table);
        for (name, value) in &values {
            match (keys.iter().find(|key| key.name == *name), value) {
                (Some(Key { value_type: ValueType::Table(inner), .. }), Value::Object(nested)) => {
                    self.check_keys(nested.iter().collect(), inner.iter().collect(), name, owner, &table.join(name));
                }
                (Some(key), _) => self.check_argument(value, key.value_type, owner, &table.join(name)),
                (None, _) => {
                    let names = keys.iter().map(|key| key.name).collect::<Vec<_>>().join(", ");
                    self.reject(
                        table.join(name),
                        format!("{subject} does not take `{name}`; remove it. It takes {names}"),
                    );
                }
            }
        }
        for key in keys
            .iter()
            .filter(|key| key.is_required && !has_earlier_error && values.iter().all(|(name, _)| *name != key.name))
        {
            self.reject(table.join(key.name), format!("is missing; add it. {}", key.description));
        }
    }

    /// Checks a literal or a reference.
    fn check_argument(&mut self, value: &Value, value_type: ValueType, owner: Owner, key: &KeyPath) {
        let result = match (parse_reference(value), value.as_str(), value_type) {
            (Some(reference), ..) => self.find_reference_type(reference, owner).and_then(|found| match found {
                Some(found) if std::mem::discriminant(&found) != std::mem::discriminant(&value_type) => {
                    Err(format!("`${reference}` has another type than this key takes; use another parameter"))
                }
                _ => Ok(()),
            }),
            (None, Some(text), ValueType::Number(_)) => {
                Err(format!("expected a number, found the text {value}; a parameter is written \"${text}\""))
            }
            _ => self.scope.check_value(value, value_type),
        };
        result.unwrap_or_else(|message| self.reject(key.clone(), message));
    }

    /// The type of the parameter that `reference` names, without its `$`.
    fn find_reference_type(&self, reference: &str, owner: Owner) -> Result<Option<ValueType>, String> {
        let (affix, name) = match (reference.split_once('.'), owner) {
            (Some((RULES_PREFIX, name)), _) => {
                let names = self.document.rules.list_switches().map(|(name, _)| name);
                return if names.contains(&name) {
                    Ok(Some(ValueType::Boolean))
                } else {
                    Err(suggest::describe_unknown("switch", name, names))
                };
            }
            (_, Owner::Affix(id)) => (id, reference),
            (Some((id, name)), Owner::Interaction(affixes)) if affixes.iter().any(|affix| affix == id) => (id, name),
            (Some((id, _)), Owner::Interaction(affixes)) => {
                return Err(suggest::describe_unknown(
                    "affix of this interaction",
                    id,
                    affixes.iter().map(String::as_str),
                ));
            }
            (None, Owner::Interaction(affixes)) => {
                return Err(format!(
                    "an interaction names a parameter with its affix, as in `{}.{reference}`",
                    affixes[0]
                ));
            }
        };
        Ok(find_parameter(&self.document.define.list_parameters(affix), name)?.value_type)
    }
}

fn find_parameter<'a>(parameters: &'a [ParameterSpec], name: &str) -> Result<&'a ParameterSpec, String> {
    let found = parameters.iter().find(|parameter| parameter.name == name);
    found.ok_or_else(|| {
        suggest::describe_unknown("parameter", name, parameters.iter().map(|parameter| parameter.name.as_str()))
    })
}
