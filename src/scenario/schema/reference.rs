//! The JSON Schema of the scenario format, and queries on it by key.

use super::document::Document;
use super::level::LevelFile;
use super::validation::{generate_schema, list_alternatives, list_known_keys, list_required_keys};
use crate::base::suggest;
use crate::effect::key::NumberRange;
use crate::scenario::source::key::KeyPath;
use crate::scenario::source::tree::{Node, Value};
use serde_json::Value as Json;
use std::sync::LazyLock;

/// The schema of [`LevelFile`].
pub static LEVEL_SCHEMA: LazyLock<Json> = LazyLock::new(generate_schema::<LevelFile>);

/// The schema of a scenario after its includes are merged: the keys of [`Document`], and `level`.
pub static SCHEMA: LazyLock<Json> = LazyLock::new(|| {
    let mut schema = generate_schema::<Document>();
    let properties = schema["properties"].as_object_mut().expect("a struct's schema has properties");
    let index = properties.keys().position(|name| name == "elite").map_or(0, |index| index + 1);
    properties.shift_insert(index, "level".into(), LEVEL_SCHEMA["properties"]["level"].clone());
    schema
});

/// The JSON Schema of one file. It requires nothing, because any key may come from an include.
#[cfg(feature = "cli")]
pub fn generate_editor_schema() -> Json {
    fn make_optional(schema: &mut Json) {
        if let Some(Json::Array(required)) = schema.as_object_mut().and_then(|schema| schema.shift_remove("required")) {
            for name in required.iter().filter_map(Json::as_str) {
                let description = &mut schema["properties"][name]["description"];
                *description = format!("{} Required.", description.as_str().unwrap_or_default()).into();
            }
        }
        match schema {
            Json::Object(table) => table.values_mut().for_each(make_optional),
            Json::Array(items) => items.iter_mut().for_each(make_optional),
            _ => {}
        }
    }
    let mut schema = SCHEMA.clone();
    make_optional(&mut schema);
    schema["title"] = "affix-sim scenario".into();
    schema
}

/// The schemas that `key` can have, each with its JSON type. An unknown key and a free-form value have none.
fn find_schemas(key: &KeyPath) -> Vec<(&'static str, &'static Json)> {
    // A stage and a variant have the keys of a scenario.
    let path = match key.parts()[..] {
        ["level", "stages", _, "scenario", _, ..] => &key.0[4..],
        ["variant", _, ..] => &key.0[2..],
        _ => &key.0[..],
    };
    path.iter().fold(list_alternatives(&SCHEMA), |alternatives, part| {
        let find_child = |schema: &'static Json| {
            let candidates = [&schema["properties"][part], &schema["additionalProperties"], &schema["items"]];
            candidates.into_iter().find(|candidate| candidate.is_object())
        };
        alternatives.into_iter().filter_map(|(_, schema)| find_child(schema)).flat_map(list_alternatives).collect()
    })
}

/// The JSON types that `key` accepts. An unknown key and a free-form value have none.
pub fn list_accepted_types(key: &KeyPath) -> Vec<&'static str> {
    find_schemas(key).into_iter().map(|(json_type, _)| json_type).collect()
}

/// An id that the table at `key` accepts.
pub fn get_example_id(key: &KeyPath) -> &'static str {
    let mut closed_tables = find_schemas(key).into_iter().filter(|(_, table)| table["additionalProperties"] == false);
    closed_tables.find_map(|(_, table)| list_known_keys(table).next()).unwrap_or("id")
}

/// The error for the first part of `key` that its table does not have, if there is one.
pub fn describe_unknown_key(key: &KeyPath) -> Option<String> {
    key.0.iter().enumerate().find_map(|(depth, name)| {
        let parent = find_schemas(&KeyPath(key.0[..depth].to_vec()));
        let (_, table) = parent.into_iter().find(|(json_type, _)| *json_type == "object")?;
        let is_unknown = table["additionalProperties"] == false && table["properties"][name].is_null();
        is_unknown.then(|| suggest::describe_unknown("key", name, list_known_keys(table)))
    })
}

/// Whether `node` is a table that cannot stand at `key` alone: it lacks a required key, or indexes an absent list.
pub fn is_incomplete_table(key: &KeyPath, node: &Node) -> bool {
    let schemas = find_schemas(key);
    let is_satisfied = |(json_type, schema): &(&str, &Json)| {
        *json_type == "object" && list_required_keys(schema).all(|name| node.child(name).is_some())
    };
    matches!(node.value, Value::Table(_)) && !schemas.is_empty() && !schemas.iter().any(is_satisfied)
}

/// The range that the schema gives `key`, if it is numeric. A bound that the schema omits is that of `f64`.
pub fn find_number_range(key: &KeyPath) -> Option<NumberRange> {
    let (json_type, schema) =
        find_schemas(key).into_iter().find(|(json_type, _)| matches!(*json_type, "number" | "integer"))?;
    Some(NumberRange {
        min: schema["minimum"].as_f64().unwrap_or(f64::MIN),
        max: schema["maximum"].as_f64().unwrap_or(f64::MAX),
        is_integer: json_type == "integer",
    })
}
