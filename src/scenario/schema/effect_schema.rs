//! The JSON Schema of effects and of parameter values, generated from the actions' and triggers' own keys.

use crate::effect::action::ACTIONS;
use crate::effect::key::{Key, NumberRange, ValueType};
use crate::effect::list_all_keys;
use crate::effect::trigger::TRIGGERS;
use schemars::{Schema, json_schema};
use serde_json::{Map, Value, json};

/// Has every key that some effect takes. The compiler checks which ones go together.
pub fn generate_effect_schema() -> Schema {
    let mut properties = generate_properties(list_all_keys());
    let actions = ACTIONS.iter().map(|spec| (spec.name, spec.summary));
    properties.insert("action".into(), generate_choice_schema("action", "What the effect does.", actions));
    let triggers = TRIGGERS.iter().map(|spec| (spec.name, spec.summary));
    let description = "The trigger. Without one the effect is continuous.";
    properties.insert("on".into(), generate_choice_schema("trigger", description, triggers));
    json_schema!({ "type": "object", "properties": properties, "required": ["action"], "additionalProperties": false })
}

/// `choices` are names with their summaries, which an editor shows with the description.
fn generate_choice_schema<'a>(
    title: &str,
    description: &str,
    choices: impl Iterator<Item = (&'a str, &'a str)>,
) -> Value {
    let (names, summaries): (Vec<_>, Vec<_>) =
        choices.map(|(name, summary)| (name, format!("`{name}`: {summary}"))).unzip();
    let description = format!("{description} {}.", summaries.join("; "));
    json!({ "title": title, "type": "string", "enum": names, "description": description })
}

/// Of keys with one name, the first describes all.
fn generate_properties<'a>(keys: impl Iterator<Item = &'a Key>) -> Map<String, Value> {
    let mut properties = Map::new();
    for key in keys {
        properties.entry(key.name).or_insert_with(|| {
            let mut schema = match (key.value_type, generate_value_schema(key.value_type)) {
                (ValueType::Number(_) | ValueType::Boolean | ValueType::List(_), schema) => {
                    json!({ "anyOf": [schema, { "type": "string", "pattern": "^\\$" }] })
                }
                (_, schema) => schema,
            };
            (schema["title"], schema["description"]) = (key.name.into(), key.description.into());
            schema
        });
    }
    properties
}

/// The schema of a literal value.
pub fn generate_value_schema(value_type: ValueType) -> Value {
    match value_type {
        ValueType::Number(NumberRange { min, max, is_integer: true }) => {
            json!({ "type": "integer", "minimum": min as u64, "maximum": max as u64 })
        }
        ValueType::Number(NumberRange { min, max, .. }) => json!({ "type": "number", "minimum": min, "maximum": max }),
        ValueType::Boolean => json!({ "type": "boolean" }),
        ValueType::Text | ValueType::Affix => json!({ "type": "string" }),
        ValueType::Affixes => {
            json!({ "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" } }] })
        }
        ValueType::Choice(names) => json!({ "type": "string", "enum": names }),
        ValueType::List(item_type) => json!({ "type": "array", "items": generate_value_schema(*item_type) }),
        ValueType::Table(keys) => {
            json!({ "type": "object", "properties": generate_properties(keys.iter()), "additionalProperties": false })
        }
    }
}
