//! The differences between the inputs of two scenarios.

use super::source::key::KeyPath;
use super::source::literal::format_toml_value;
use super::source::overrides::Override;
use serde_json::Value as Json;
use std::fmt;

/// One key whose value differs. `None` is a key that is absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub key: KeyPath,
    pub before: Option<Json>,
    pub after: Option<Json>,
    /// The stages of a level in which `key` changes, if it is not qualified with a stage.
    stage_indices: Option<Vec<usize>>,
}

/// The differences between two results of `Scenario::inputs` or `Scenario::to_json`, by full key.
///
/// A change that is the same in every stage of a level that has its key is listed once, without the stage.
pub fn list_changes(before: &Json, after: &Json) -> Vec<Change> {
    let mut changes = vec![];
    compare_values(KeyPath::default(), Some(before), Some(after), &mut changes);
    let stage_count = after.pointer("/level/stages").and_then(Json::as_array).map_or(0, Vec::len);
    let mut merged = Vec::<Change>::new();
    for change in &changes {
        match find_shared_change(change, [before, after], stage_count) {
            Some(shared) if merged.contains(&shared) => {}
            shared => merged.push(shared.unwrap_or_else(|| change.clone())),
        }
    }
    merged
}

fn compare_values(key: KeyPath, before: Option<&Json>, after: Option<&Json>, changes: &mut Vec<Change>) {
    let [before, after] = [before, after].map(|value| value.filter(|value| !value.is_null()));
    match (before, after) {
        (Some(Json::Object(old)), Some(Json::Object(new))) => {
            for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
                compare_values(key.join(name), old.get(name), new.get(name), changes);
            }
        }
        (Some(Json::Array(old)), Some(Json::Array(new)))
            if old.len() == new.len() && old.iter().chain(new).any(Json::is_object) =>
        {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare_values(key.join(index), Some(old), Some(new), changes);
            }
        }
        // The formatted values are equal if the numbers are, as 25 and 25.0.
        _ if before == after || format_toml_value(before) == format_toml_value(after) => {}
        _ => changes.push(Change { key, before: before.cloned(), after: after.cloned(), stage_indices: None }),
    }
}

/// `change` without its stage, if every stage that has the key in either of `sides` has the same change.
fn find_shared_change(change: &Change, sides: [&Json; 2], stage_count: usize) -> Option<Change> {
    let (_, key) = change.key.split_stage()?;
    let mut stage_indices = vec![];
    for index in 0..stage_count {
        match sides.map(|side| key.qualify_with_stage(index).find_in(side).filter(|value| !value.is_null())) {
            [None, None] => {}
            values if values == [change.before.as_ref(), change.after.as_ref()] => stage_indices.push(index),
            _ => return None,
        }
    }
    Some(Change { key, stage_indices: Some(stage_indices), ..change.clone() })
}

impl Change {
    /// The override that undoes this change.
    pub fn revert(&self) -> Override {
        const LABEL: &str = "the baseline";
        let change = match &self.before {
            Some(value) => Override::new(LABEL, self.key.clone(), format_toml_value(Some(value))),
            None => Override::removal(LABEL, self.key.clone()),
        };
        change.restrict_to_stages(self.stage_indices.clone())
    }

    /// The values before and after, as TOML. A list of stages, which holds whole scenarios, is given by its length.
    pub fn format_values(&self) -> [String; 2] {
        [&self.before, &self.after].map(|value| {
            let stages = match self.key.parts()[..] {
                ["level"] => value.as_ref().map(|level| &level["stages"]),
                ["level", "stages"] => value.as_ref(),
                _ => None,
            };
            match stages.and_then(Json::as_array).map(Vec::len) {
                Some(1) => "1 stage".to_owned(),
                Some(count) => format!("{count} stages"),
                None => format_toml_value(value.as_ref()),
            }
        })
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [before, after] = self.format_values();
        write!(f, "{}: {before} -> {after}", self.key)
    }
}
