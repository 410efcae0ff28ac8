//! Validates a tree against a JSON Schema, finding every unknown key, wrong type and value out of range in one pass.

use super::defaults;
use crate::base::{limits, suggest};
use crate::error::{Error, Result};
use crate::scenario::source::diagnostics::DiagnosticCollector;
use crate::scenario::source::key::KeyPath;
use crate::scenario::source::literal::{describe_ambiguous_count, parse_count};
use crate::scenario::source::tree::{Node, Origin, Value};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json, json};
use std::sync::LazyLock;

/// The latest scenario format that this version reads, and the one that it writes.
pub const FORMAT: u32 = 1;

/// The defaults that merge entry by entry, beneath every scenario. Their origin has an empty source.
pub fn get_base_tree() -> &'static Node {
    static BASE: LazyLock<Node> =
        LazyLock::new(|| Node::parse(defaults::BASE, Origin::new("")).expect("the defaults are valid TOML"));
    &BASE
}

pub fn generate_schema<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().into()
}

/// Deserializes `tree`. Each invalid value is reported and then omitted or replaced, so that later checks can run.
pub fn deserialize_tree<T: DeserializeOwned>(
    tree: &Node,
    schema: &Json,
    diagnostics: &mut DiagnosticCollector,
) -> Result<T> {
    let root = KeyPath::default();
    serde_json::from_value(validate_or_placeholder(tree, schema, &root, diagnostics)).map_err(|error| {
        let reported = std::mem::take(diagnostics).locate(tree);
        let fallback = || vec![tree.origin.create_diagnostic(&root, error.to_string())];
        Error::Scenario(if reported.is_empty() { fallback() } else { reported })
    })
}

fn validate_or_placeholder(node: &Node, schema: &Json, key: &KeyPath, diagnostics: &mut DiagnosticCollector) -> Json {
    validate_node(node, schema, key, diagnostics).unwrap_or_else(|| create_placeholder(schema))
}

/// The alternatives of a schema, each with its JSON type. Null is omitted, since TOML has none.
pub fn list_alternatives(schema: &Json) -> Vec<(&str, &Json)> {
    if let Some(choices) = schema["anyOf"].as_array().or(schema["allOf"].as_array()) {
        return choices.iter().flat_map(list_alternatives).collect();
    }
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    types.iter().filter_map(Json::as_str).filter(|name| *name != "null").map(|name| (name, schema)).collect()
}

fn validate_node(node: &Node, schema: &Json, key: &KeyPath, diagnostics: &mut DiagnosticCollector) -> Option<Json> {
    let alternatives = list_alternatives(schema);
    if alternatives.is_empty() {
        // A free-form value: a variant is validated by applying it, and an affix parameter by the compiler.
        return Some(node.to_json());
    }
    let result = alternatives.iter().find_map(|(json_type, schema)| {
        Some(match (*json_type, &node.value) {
            ("boolean", Value::Boolean(flag)) => Ok(json!(flag)),
            ("number", Value::Integer(integer)) => validate_number(*integer as f64, schema),
            ("number", Value::Float { value, .. }) => validate_number(*value, schema),
            ("integer", Value::Integer(integer)) => validate_integer(*integer, schema),
            ("integer", Value::Float { value, is_ambiguous_count }) if value.fract() == 0.0 => {
                if *is_ambiguous_count {
                    Err(describe_ambiguous_count(*value))
                } else {
                    validate_integer(*value as i128, schema)
                }
            }
            ("integer", Value::String(text)) => validate_integer(parse_count(text).ok()?.into(), schema),
            ("string", Value::String(text)) => validate_string(text, schema),
            ("array", Value::List(items)) => validate_list(items, schema, key, diagnostics),
            ("object", Value::Table(_)) => validate_table(node, schema, key, diagnostics),
            _ => return None,
        })
    });
    let result = result.unwrap_or_else(|| {
        let expected: Vec<_> = alternatives.iter().map(|(json_type, _)| describe_type(json_type)).collect();
        Err(format!("expected {}, found {}", expected.join(" or "), describe_value(&node.value)))
    });
    result.map_err(|message| diagnostics.add(key.clone(), message)).ok()
}

fn describe_out_of_range(value: impl std::fmt::Display, schema: &Json) -> String {
    let format_bound = |bound: &Json| bound.as_u64().map(|n| n.to_string()).or(bound.as_f64().map(|n| n.to_string()));
    match [&schema["minimum"], &schema["maximum"]].map(format_bound) {
        [Some(min), Some(max)] => format!("{value} is out of range; give a number from {min} to {max}"),
        _ => format!("{value} is out of range"),
    }
}

fn validate_number(value: f64, schema: &Json) -> Result<Json, String> {
    let range = schema["minimum"].as_f64().unwrap_or(f64::MIN)..=schema["maximum"].as_f64().unwrap_or(f64::MAX);
    // Adding 0 turns -0 into 0.
    if range.contains(&value) {
        Ok(json!(value + 0.0))
    } else {
        Err(describe_out_of_range(format!("{value:?}"), schema))
    }
}

fn validate_integer(value: i128, schema: &Json) -> Result<Json, String> {
    let get_bound = |name: &str| schema[name].as_number().and_then(serde_json::Number::as_i128);
    let range = get_bound("minimum").unwrap_or(0)..=get_bound("maximum").unwrap_or(u32::MAX.into());
    let number = serde_json::Number::from_i128(value).filter(|_| range.contains(&value));
    number.map(Json::Number).ok_or_else(|| describe_out_of_range(value, schema))
}

fn validate_string(text: &str, schema: &Json) -> Result<Json, String> {
    match schema["enum"].as_array() {
        Some(known) if !known.contains(&json!(text)) => {
            let kind = schema["title"].as_str().unwrap_or("value");
            Err(suggest::describe_unknown(kind, text, known.iter().filter_map(Json::as_str)))
        }
        _ => validate_printable(text).map(Json::from),
    }
}

/// Names are written to terminals and XML, where a control character is a command or an error.
fn validate_printable(text: &str) -> Result<&str, String> {
    if text.contains(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')) {
        Err(format!("`{}` holds a line break or another control character; remove it", text.escape_debug()))
    } else if text.chars().count() > limits::NAME {
        Err(format!("the text is longer than the limit of {} characters", limits::NAME))
    } else {
        Ok(text)
    }
}

fn validate_list(
    items: &[Node],
    schema: &Json,
    key: &KeyPath,
    diagnostics: &mut DiagnosticCollector,
) -> Result<Json, String> {
    let max_length = schema["maxItems"].as_u64().map_or(limits::LIST, |length| length as usize);
    if items.len() > max_length {
        return Err(format!("has {} entries, past the limit of {max_length}", items.len()));
    }
    let validate_item = |(index, item)| validate_or_placeholder(item, &schema["items"], &key.join(index), diagnostics);
    Ok(items.iter().enumerate().map(validate_item).collect())
}

pub fn list_required_keys(schema: &Json) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str)
}

pub fn list_known_keys(schema: &Json) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str)
}

fn validate_table(
    node: &Node,
    schema: &Json,
    key: &KeyPath,
    diagnostics: &mut DiagnosticCollector,
) -> Result<Json, String> {
    if node.entries().count() > limits::IDS {
        return Err(format!("has more entries than the limit of {}", limits::IDS));
    }
    let (mut table, mut misspelled) = (Map::new(), vec![]);
    for (name, child) in node.entries() {
        let (key, property) = (key.join(name), &schema["properties"][name]);
        if let Err(message) = validate_printable(name) {
            diagnostics.add(key, message);
        } else if !property.is_null() && !list_required_keys(schema).any(|required| required == name) {
            // An invalid optional value falls back to its default. An invalid table stays, so it is not also "missing".
            let is_table = || list_alternatives(property).iter().any(|(json_type, _)| *json_type == "object");
            let value = validate_node(child, property, &key, diagnostics);
            let value = value.or_else(|| is_table().then(|| create_placeholder(property)));
            table.extend(value.map(|value| (name.clone(), value)));
        } else if !property.is_null() || schema["additionalProperties"] != false {
            let inner = if property.is_null() { &schema["additionalProperties"] } else { property };
            table.insert(name.clone(), validate_or_placeholder(child, inner, &key, diagnostics));
        } else {
            let nearest = suggest::find_nearest(name, list_known_keys(schema));
            let mut message = suggest::describe_unknown("key", name, list_known_keys(schema));
            if nearest.is_none() {
                message += &format!(". If the file is for a later affix-sim than {}, upgrade", crate::VERSION);
            }
            diagnostics.add(key, message);
            misspelled.extend(nearest);
        }
    }
    misspelled.iter().for_each(|name| diagnostics.suppress_key(key.join(name)));
    for name in list_required_keys(schema).filter(|name| node.child(name).is_none()) {
        let property = &schema["properties"][name];
        if !misspelled.contains(&name) {
            let description = property["description"].as_str().unwrap_or_default();
            diagnostics.add(key.join(name), format!("is missing; add it. {description}"));
        }
        table.insert(name.to_owned(), create_placeholder(property));
    }
    if let [Some(min), Some(max)] = ["min", "max"].map(|name| table.get(name).and_then(Json::as_f64))
        && min > max
    {
        diagnostics.add_unless_suppressed(key.clone(), format!("min ({min}) is above max ({max}); swap them"));
    }
    Ok(table.into())
}

/// An arbitrary value that satisfies `schema`.
pub fn create_placeholder(schema: &Json) -> Json {
    match list_alternatives(schema).first() {
        Some(("number" | "integer", schema)) => schema.get("minimum").cloned().unwrap_or(json!(0)),
        Some(("string", schema)) => schema["enum"].get(0).cloned().unwrap_or(json!("")),
        Some(("boolean", _)) => json!(false),
        Some(("array", _)) => json!([]),
        Some((_, schema)) => {
            list_required_keys(schema).map(|name| (name, create_placeholder(&schema["properties"][name]))).collect()
        }
        None => json!({}),
    }
}

pub fn describe_type(json_type: &str) -> &'static str {
    match json_type {
        "boolean" => "true or false",
        "number" => "a number",
        "integer" => "an integer",
        "string" => "text",
        "array" => "a list",
        _ => "a table",
    }
}

fn describe_value(value: &Value) -> String {
    match value {
        Value::Boolean(flag) => flag.to_string(),
        Value::Integer(integer) => integer.to_string(),
        Value::Float { value, .. } => format!("{value:?}"),
        Value::String(text) => format!("the text {:?}", text.chars().take(40).collect::<String>()),
        Value::Date => "a date".into(),
        Value::List(_) => "a list".into(),
        Value::Table(_) => "a table".into(),
    }
}
