//! A scenario after its layers are merged and validated: one document, or one for each stage of a level.

use super::compile;
use super::schema::document::Document;
use super::schema::level::Stage;
use super::source::diagnostics::DiagnosticCollector;
use super::source::key::{KeyPath, key};
use crate::plan::Plan;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use std::borrow::Cow;

/// The keys that a level takes from its own file, never from a stage's.
pub fn list_level_owned_keys() -> [KeyPath; 6] {
    [key!("name"), key!("run", "fights"), key!("run", "seed"), key!("targets"), key!("tolerances"), key!("uncertainty")]
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A fight against a boss or an elite.
    Encounter(Box<Document>),
    /// At least one stage. Each stage's document has its own name, and the level's other [`list_level_owned_keys`].
    Level { name: String, stages: Vec<Stage<Document>> },
}

impl Content {
    /// The document of the encounter, or of each stage.
    pub fn list_documents(&self) -> Vec<&Document> {
        match self {
            Self::Encounter(document) => vec![document],
            Self::Level { stages, .. } => stages.iter().map(|stage| &stage.scenario).collect(),
        }
    }

    pub fn list_documents_mut(&mut self) -> Vec<&mut Document> {
        match self {
            Self::Encounter(document) => vec![document],
            Self::Level { stages, .. } => stages.iter_mut().map(|stage| &mut stage.scenario).collect(),
        }
    }

    /// A document from which to read [`list_level_owned_keys`].
    pub fn get_first_document(&self) -> &Document {
        match self {
            Self::Encounter(document) => document,
            Self::Level { stages, .. } => &stages[0].scenario,
        }
    }

    pub fn get_name(&self) -> Option<&str> {
        match self {
            Self::Encounter(document) => document.name.as_deref(),
            Self::Level { name, .. } => Some(name),
        }
    }

    pub fn is_level(&self) -> bool {
        matches!(self, Self::Level { .. })
    }

    /// Compiles the plan, which is valid only if no diagnostic is added.
    /// `by_document` has one collector for each of [`Self::list_documents`].
    pub fn compile(&self, by_document: &mut [DiagnosticCollector], for_level: &mut DiagnosticCollector) -> Plan {
        match self {
            Self::Encounter(document) => compile::compile(document, &mut by_document[0]),
            Self::Level { stages, .. } => {
                let inputs = stages.iter().zip(by_document).map(|(stage, diagnostics)| compile::StageInput {
                    document: &stage.scenario,
                    diagnostics,
                    repeat: stage.repeat.0,
                    rest: stage.rest.0,
                    heal: stage.heal.0,
                });
                compile::compile_level(&mut inputs.collect::<Vec<_>>(), for_level)
            }
        }
    }

    /// For each of [`Self::list_documents`], the plan of that fight alone. `plan` is the result of [`Self::compile`].
    pub fn list_fight_plans<'a>(&self, plan: &'a Plan) -> Vec<Cow<'a, Plan>> {
        let Self::Level { stages, .. } = self else { return vec![Cow::Borrowed(plan)] };
        let compile_stage = |stage: &Stage<_>| compile::compile(&stage.scenario, &mut DiagnosticCollector::default());
        stages.iter().map(compile_stage).map(Cow::Owned).collect()
    }

    /// Every key with its value, and null for an optional key that is not set. A stage is a table, not a path.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Encounter(document) => json!(document),
            Self::Level { name, stages } => json!({ "name": name, "level": { "stages": stages } }),
        }
    }

    /// The inverse of [`Self::to_json`].
    pub fn from_json(json: &Json) -> serde_json::Result<Self> {
        match json.pointer("/level/stages") {
            Some(stages) => {
                Ok(Self::Level { name: String::deserialize(&json["name"])?, stages: Vec::deserialize(stages)? })
            }
            None => Box::deserialize(json).map(Self::Encounter),
        }
    }

    /// One file that loads to the same content, and refers to no other file.
    pub fn to_toml(&self) -> String {
        let mut file = self.to_json();
        if let Self::Level { name, stages } = self {
            let mut header = json!({ "format": stages[0].scenario.format, "name": name });
            for key in list_level_owned_keys().into_iter().filter(|key| key.0 != ["name"]) {
                let values =
                    (0..stages.len()).filter_map(|index| remove_key(&mut file, &key.qualify_with_stage(index)));
                if let Some(value) = values.reduce(|first, _| first) {
                    *key.0.iter().fold(&mut header, |table, part| &mut table[part]) = value;
                }
            }
            header["level"] = file["level"].take();
            file = header;
        }
        remove_nulls(&mut file);
        toml::to_string(&file).expect("TOML can hold any JSON table without nulls")
    }
}

/// Removes `key` from its table in `root`, and returns its value.
pub fn remove_key(root: &mut Json, key: &KeyPath) -> Option<Json> {
    key.get_parent().find_in_mut(root)?.as_object_mut()?.shift_remove(key.0.last()?)
}

/// Removes each null entry from the tables in `json`, recursively.
pub fn remove_nulls(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(remove_nulls),
        Json::Object(table) => {
            table.retain(|_, value| !value.is_null());
            table.values_mut().for_each(remove_nulls);
        }
        _ => {}
    }
}
