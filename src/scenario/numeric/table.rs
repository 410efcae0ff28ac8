//! Finds every parameter of resolved content.

use super::parameter::Parameter;
use crate::base::suggest;
use crate::effect::key::NumberRange;
use crate::plan::Plan;
use crate::scenario::compile::{describe_affix_parameter, lint};
use crate::scenario::content::Content;
use crate::scenario::schema::document::Document;
use crate::scenario::schema::reference;
use crate::scenario::source::key::{KeyPath, key};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Every number and draw, by key. A level has each both with and without its stage.
pub struct ParameterTable(BTreeMap<KeyPath, Parameter>);

impl ParameterTable {
    /// `plans` is the result of [`Content::list_fight_plans`].
    pub fn new(content: &Content, plans: &[Cow<Plan>]) -> Self {
        let mut parameters = BTreeMap::<KeyPath, Parameter>::new();
        let documents: Vec<_> =
            content.list_documents().into_iter().map(|document| (document, json!(document))).collect();
        for (index, ((document, values), plan)) in documents.iter().zip(plans).enumerate() {
            for (key, mut parameter) in collect_document_parameters(document, values, plan) {
                if content.is_level() {
                    let path = key.qualify_with_stage(index);
                    parameter.paths = vec![path.clone()];
                    parameters.insert(path.clone(), Parameter { key: path.to_string(), ..parameter.clone() });
                }
                parameters.entry(key).and_modify(|earlier| earlier.merge(parameter.clone())).or_insert(parameter);
            }
        }
        let Content::Level { stages, .. } = content else { return Self(parameters) };
        for (key, parameter) in &mut parameters {
            parameter.has_unset_stage = documents.iter().any(|(_, values)| is_unset(key, values));
            parameter.is_composite |= parameter.has_unset_stage;
        }
        for (index, stage) in stages.iter().enumerate() {
            // The level's first fight has no rest and no heal before it.
            let has_rest = index > 0 || stage.repeat.0 > 1;
            let settings = [
                ("repeat", stage.repeat.0.into(), true),
                ("rest", stage.rest.0, has_rest),
                ("heal", stage.heal.0, has_rest),
            ];
            for (name, value, is_used) in settings {
                let key = key!("level", "stages", index, name);
                let is_assumed = list_assumed_keys(&stage.scenario).iter().any(|assumed| assumed.overlaps(&key));
                let parameter = Parameter::new(&key, vec![value], reference::find_number_range(&key));
                parameters.insert(key, Parameter { is_used, is_assumed, ..parameter });
            }
        }
        Self(parameters)
    }

    /// The parameters that can be varied alone, in the order of their keys.
    pub fn list(&self) -> impl Iterator<Item = (&KeyPath, &Parameter)> {
        self.0.iter().filter(|(key, _)| is_listed(key))
    }

    /// The parameter at `key`, listed or not, or else the error message.
    pub fn get(&self, key: &KeyPath) -> Result<&Parameter, String> {
        self.0.get(key).ok_or_else(|| {
            let is_optional = reference::find_number_range(key).is_some()
                && self.0.keys().any(|other| other.get_parent() == key.get_parent());
            match suggest::find_nearest(&key.to_string(), self.list().map(|(_, parameter)| parameter.key.as_str())) {
                _ if is_optional => format!("`{key}` is not set, so it has no value to vary; give it one"),
                Some(nearest) => format!("`{key}` is not a numeric key of the scenario; did you mean `{nearest}`?"),
                None => format!("`{key}` is not a numeric key of the scenario; give one such as player.hull"),
            }
        })
    }
}

/// Whether `document` has the table that `key` belongs to, such as `weapon.rifle`, but no value at `key`.
fn is_unset(key: &KeyPath, document: &Value) -> bool {
    let table = KeyPath(key.0.iter().take(if key.0[0] == "define" { 3 } else { 2 }).cloned().collect());
    table.find_in(document).is_some() && key.find_in(document).is_none_or(Value::is_null)
}

fn list_assumed_keys(document: &Document) -> Vec<KeyPath> {
    document.assumed.iter().filter_map(|key| key.parse().ok()).collect()
}

/// `values` is `document` as JSON.
fn collect_document_parameters(document: &Document, values: &Value, plan: &Plan) -> Vec<(KeyPath, Parameter)> {
    let assumed = list_assumed_keys(document);
    let mut found = vec![];
    find_numbers(KeyPath::default(), values, &mut found);
    let describe = |(key, numbers): (KeyPath, Vec<f64>)| {
        // `affix.ID.NAME` has its default in the definition, which may be what `assumed` lists.
        let definition = match key.parts()[..] {
            ["affix", id, name] => key!("define", "affix", id, "params", name),
            _ => key.clone(),
        };
        let affix_range = describe_affix_parameter(document, &key);
        let range = affix_range.map(|(min, max, is_integer)| NumberRange { min, max, is_integer });
        let parameter = Parameter {
            is_used: lint::find_unused_reason(&key, document, plan).is_none(),
            is_assumed: assumed.iter().any(|assumed| assumed.overlaps(&key) || assumed.overlaps(&definition)),
            ..Parameter::new(&key, numbers, range.or_else(|| reference::find_number_range(&key)))
        };
        (key, parameter)
    };
    found.into_iter().map(describe).collect()
}

/// Appends each number and each draw at or below `key` that is an input of the fights.
fn find_numbers(key: KeyPath, value: &Value, found: &mut Vec<(KeyPath, Vec<f64>)>) {
    // A definition's `params` are the defaults of `affix.ID`, which has the effective values.
    if key.is_metadata() || matches!(key.parts()[..], ["define", "affix", _, "params"]) {
        return;
    }
    found.extend(get_draw_bounds(value).map(|bounds| (key.clone(), bounds.to_vec())));
    match value {
        Value::Number(number) => found.push((key, number.as_f64().into_iter().collect())),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| find_numbers(key.join(index), item, found));
        }
        Value::Object(table) => table.iter().for_each(|(name, item)| find_numbers(key.join(name), item, found)),
        _ => {}
    }
}

/// The bounds of `value`, if it is a `{ min, max }` draw.
pub fn get_draw_bounds(value: &Value) -> Option<[f64; 2]> {
    let table = value.as_object().filter(|table| table.len() == 2)?;
    Some([table.get("min")?.as_f64()?, table.get("max")?.as_f64()?])
}

/// False for a bound or one stage's value of another parameter, for a number that identifies or orders, and for one that must sum to 1.
fn is_listed(key: &KeyPath) -> bool {
    !matches!(key.parts()[..], [.., "min" | "max" | "phase" | "priority"] | [.., "affix_count", _])
        && key.split_stage().is_none()
}
