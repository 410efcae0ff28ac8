//! Resolves the ids that a document refers to, with a suggestion for one that is unknown.

use crate::base::suggest;
use crate::catalog::{AffixId, AffixSet, Catalog};
use crate::effect::key::{NumberRange, ValueType};
use crate::scenario::key;
use crate::scenario::schema::definition::Definitions;
use serde_json::Value;
use std::collections::BTreeMap;

/// The message for an `id` that the table `kind` lacks.
pub fn describe_unknown_id<T>(kind: &str, id: &str, known: &BTreeMap<String, T>) -> String {
    let message = suggest::describe_unknown(kind, id, known.keys().map(String::as_str));
    if message.ends_with('?') { message } else { format!("{message}. Or add [{}]", key!(kind, id)) }
}

/// The affixes that one document can name. A level's catalog may also have those of its other stages.
#[derive(Clone, Copy)]
pub struct AffixScope<'a> {
    pub catalog: &'a Catalog,
    pub definitions: &'a Definitions,
}

impl AffixScope<'_> {
    pub fn find_affix(self, id: &str) -> Result<AffixId, String> {
        let affix = self.catalog.find_affix(id)?;
        match self.definitions.find_affix(id) {
            Some(_) => Ok(affix),
            None => Err(format!("the affix `{id}` is defined only in another stage; include its definition here")),
        }
    }

    /// The affixes of one host.
    pub fn find_affixes(self, ids: &[String]) -> Result<AffixSet, String> {
        ids.iter().try_fold(AffixSet::EMPTY, |set, id| match self.find_affix(id)? {
            affix if set.contains(affix) => Err(format!("lists `{id}` twice; a host has an affix only once")),
            affix => Ok(set.with(affix)),
        })
    }

    /// Checks a literal value against its type.
    pub fn check_value(self, value: &Value, value_type: ValueType) -> Result<(), String> {
        let expected = match (value_type, value) {
            (ValueType::Number(range), Value::Number(number)) => {
                return check_range(number.as_f64().unwrap_or(f64::NAN), range);
            }
            (ValueType::Affix | ValueType::Affixes, Value::String(id)) => return self.find_affix(id).map(drop),
            (ValueType::Affixes, Value::Array(_)) => {
                return self.check_value(value, ValueType::List(&ValueType::Affix));
            }
            (ValueType::List(item_type), Value::Array(items)) => {
                return items.iter().try_for_each(|item| self.check_value(item, *item_type));
            }
            (ValueType::Boolean, Value::Bool(_))
            | (ValueType::Text | ValueType::Choice(_), Value::String(_))
            | (ValueType::Table(_), Value::Object(_)) => return Ok(()),
            (ValueType::Number(_), _) => "a number",
            (ValueType::Boolean, _) => "true or false",
            (ValueType::List(_), _) => "a list",
            (ValueType::Table(_), _) => "a table",
            _ => "text",
        };
        Err(format!("expected {expected}, found {value}"))
    }
}

fn check_range(number: f64, NumberRange { min, max, is_integer }: NumberRange) -> Result<(), String> {
    match number {
        _ if is_integer && number.fract() != 0.0 => Err(format!("expected an integer, found {number}")),
        _ if !(min..=max).contains(&number) => {
            Err(format!("{number} is out of range; give a number from {min} to {max}"))
        }
        _ => Ok(()),
    }
}
