//! The values of affix parameters on one host: defaults, then overrides, then the interactions' `scale`.

use super::definition_checks::RULES_PREFIX;
use super::names::AffixScope;
use crate::effect::key::{Key, ValueType};
use crate::scenario::schema::affix_parameters::parse_reference;
use crate::scenario::schema::definition::{EffectDefinition, InteractionDefinition};
use crate::scenario::schema::document::Document;
use crate::scenario::{KeyPath, key};
use serde_json::{Map, Value, json};

/// A value that cannot be used, and the key to report it at.
pub struct ResolveError {
    pub key: KeyPath,
    pub message: String,
}

#[derive(Clone, Copy)]
pub struct ParameterResolver<'a> {
    pub document: &'a Document,
    pub scope: AffixScope<'a>,
    /// The enemy type whose own overrides apply.
    pub enemy_id: Option<&'a str>,
    /// The affix that an unqualified `"$name"` refers to.
    pub affix_id: &'a str,
    /// The interactions whose `scale` applies, in order.
    pub scaling: &'a [&'a InteractionDefinition],
}

impl ParameterResolver<'_> {
    /// The affix and the name in a reference without its `$`.
    fn split_reference<'r>(&'r self, reference: &'r str) -> (&'r str, &'r str) {
        reference.split_once('.').unwrap_or((self.affix_id, reference))
    }

    fn get_enemy_override(&self, affix_id: &str, name: &str) -> Option<&Value> {
        self.document.enemy.get(self.enemy_id?)?.affix.get(affix_id, name)
    }

    /// The key that sets a parameter for this host, or that should.
    pub fn locate_parameter(&self, reference: &str) -> KeyPath {
        let (affix_id, name) = self.split_reference(reference);
        let own_key = self.enemy_id.map(|enemy_id| key!("enemy", enemy_id, "affix", affix_id, name));
        own_key
            .filter(|_| self.get_enemy_override(affix_id, name).is_some())
            .unwrap_or_else(|| key!("affix", affix_id, name))
    }

    /// A parameter's value before any `scale`.
    pub fn get_base_value(&self, reference: &str) -> Option<Value> {
        let (affix_id, name) = self.split_reference(reference);
        if affix_id == RULES_PREFIX {
            return self
                .document
                .rules
                .list_switches()
                .into_iter()
                .find(|(known, _)| *known == name)
                .map(|(_, is_on)| is_on.into());
        }
        let overridden = self.get_enemy_override(affix_id, name).or_else(|| self.document.affix.get(affix_id, name));
        overridden.cloned().or_else(|| {
            self.document
                .define
                .list_parameters(affix_id)
                .iter()
                .find(|parameter| parameter.name == name)?
                .default
                .clone()
        })
    }

    /// A literal as it is, or the value of a reference. `None` for an optional parameter without one.
    pub fn resolve(&self, value: &Value, value_type: ValueType) -> Result<Option<Value>, ResolveError> {
        if let (ValueType::Table(keys), Value::Object(table)) = (value_type, value) {
            return self.resolve_table(table, keys.iter()).map(|table| Some(table.into()));
        }
        let Some(reference) = parse_reference(value) else { return Ok(Some(value.clone())) };
        let Some(base) = self.get_base_value(reference) else { return Ok(None) };
        let reject = |message| ResolveError { key: self.locate_parameter(reference), message };
        self.scope.check_value(&base, value_type).map_err(reject)?;
        let (ValueType::Number(range), Some(mut number)) = (value_type, base.as_f64()) else { return Ok(Some(base)) };
        let (affix_id, name) = self.split_reference(reference);
        for (path, factor) in self.scaling.iter().flat_map(|interaction| interaction.list_scales()) {
            if path.join(".").split_once('.') == Some((affix_id, name)) {
                let factor = parse_reference(factor)
                    .map_or_else(|| factor.as_f64(), |reference| self.get_base_value(reference)?.as_f64());
                number *= factor.unwrap_or(1.0);
                // A count rounds down, but not for float noise.
                number = if range.is_integer { (number + 1e-9).floor() } else { number };
            }
        }
        // A fraction above 1 means something for most keys, and the others limit it themselves.
        let is_valid =
            number >= range.min && (number <= range.max || (range.max == 1.0 && number <= crate::base::limits::FACTOR));
        if !is_valid {
            let (min, max) = (range.min, range.max);
            return Err(reject(format!(
                "is {number} after an interaction's `scale`, outside the range {min} to {max}"
            )));
        }
        Ok(Some(json!(number)))
    }

    fn resolve_table<'k>(
        &self,
        table: &Map<String, Value>,
        keys: impl Iterator<Item = &'k Key>,
    ) -> Result<Map<String, Value>, ResolveError> {
        let mut resolved = Map::new();
        for (key, value) in keys.filter_map(|key| Some((key, table.get(key.name)?))) {
            match (self.resolve(value, key.value_type)?, parse_reference(value)) {
                (Some(value), _) => drop(resolved.insert(key.name.to_owned(), value)),
                (None, Some(reference)) if key.is_required => return Err(self.reject_missing(reference)),
                (None, _) => {}
            }
        }
        Ok(resolved)
    }

    /// The keys of an effect, with each reference replaced by its value.
    pub fn resolve_effect(&self, effect: &EffectDefinition) -> Result<Map<String, Value>, ResolveError> {
        let mut resolved = self.resolve_table(&effect.0, effect.list_keys().into_iter().flatten())?;
        resolved.extend(
            ["action", "on"].into_iter().filter_map(|name| Some((name.to_owned(), effect.0.get(name)?.clone()))),
        );
        Ok(resolved)
    }

    /// An error for each parameter of the affix that is required and has no value.
    pub fn find_missing_parameters(&self) -> Vec<ResolveError> {
        let parameters = self.document.define.list_parameters(self.affix_id);
        let missing = parameters.iter().filter(|parameter| {
            parameter.default.is_none() && !parameter.is_optional && self.get_base_value(&parameter.name).is_none()
        });
        missing.map(|parameter| self.reject_missing(&parameter.name)).collect()
    }

    fn reject_missing(&self, reference: &str) -> ResolveError {
        ResolveError {
            key: self.locate_parameter(reference),
            message: "is required, because a body in this scenario can have this affix".to_owned(),
        }
    }
}
