//! A scenario's files, with the variants and overrides to apply to them.

use super::includes::{create_scenario_error, parse_tree, read_tree, resolve_path};
use crate::base::get_file_stem;
use crate::error::{Error, Result};
use crate::scenario::source::key::KeyPath;
use crate::scenario::source::overrides::Override;
#[cfg(feature = "cli")]
use crate::scenario::source::text::read_text;
use crate::scenario::source::tree::{Node, Origin, Value};
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

#[cfg(feature = "cli")]
const MAX_RESOLVED_BYTE_COUNT: u64 = 1 << 30;

/// A scenario that is not yet validated. Clones share the parsed files.
#[derive(Clone, Debug)]
pub struct ScenarioSource {
    /// The file, merged over its includes.
    pub(super) tree: Arc<Node>,
    /// The stage files read so far. Each is read once, so an edit during a study cannot affect it.
    stage_trees: Arc<Mutex<BTreeMap<PathBuf, Arc<Node>>>>,
    /// The file's stem.
    pub stem: String,
    /// The variants to apply, later over earlier.
    pub variants: Vec<String>,
    /// The changes to apply after the variants, in order.
    pub overrides: Vec<Override>,
}

impl ScenarioSource {
    fn new(tree: Node, stem: &str) -> Self {
        Self {
            tree: tree.into(),
            stage_trees: Arc::default(),
            stem: stem.to_owned(),
            variants: vec![],
            overrides: vec![],
        }
    }

    /// The same files with only these variants, and no overrides.
    pub(super) fn with_only_variants(&self, variants: Vec<String>) -> Self {
        Self { variants, overrides: vec![], ..self.clone() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(read_tree(path)?, &get_file_stem(path)))
    }

    /// Reads the output of `Scenario::to_toml`. It holds every include and stage, so it may exceed a file's limit.
    #[cfg(feature = "cli")]
    pub fn read_resolved(path: &Path) -> Result<Self> {
        let text = read_text(path, MAX_RESOLVED_BYTE_COUNT)?;
        Ok(Self::new(Node::parse(&text, Origin::from_file(path)).map_err(create_scenario_error)?, "scenario"))
    }

    /// Parses TOML text whose paths are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self::new(parse_tree(text, "scenario")?, "scenario"))
    }

    /// A scenario with the keys of `json`. Diagnostics name `label` as their source.
    pub fn from_json(json: &Json, label: &str) -> Self {
        let origin = Origin::new(label);
        Self::new(Node::from_json(json, &origin).unwrap_or_else(|| Node::empty(origin)), "scenario")
    }

    /// No file: the game's defaults.
    #[cfg(feature = "cli")]
    pub fn empty() -> Self {
        Self::new(Node::empty(Origin::new("the defaults")), "defaults")
    }

    /// The tree of a stage whose `scenario` is `entry`: a path or a table. `key` is the entry's key.
    pub(super) fn read_stage(&self, entry: &Node, key: &KeyPath) -> Result<Arc<Node>> {
        let create_error = |message| create_scenario_error(entry.origin.create_diagnostic(key, message));
        let tree = match &entry.value {
            Value::String(relative) => {
                // A path in an override is relative to the level's file.
                let file = entry.origin.file.as_deref().or(self.tree.origin.file.as_deref());
                self.read_stage_file(resolve_path(file.unwrap_or(Path::new("")), relative)).map_err(
                    |error| match error {
                        Error::Scenario(_) => error,
                        _ => create_error(format!("{error}; a path is relative to the file that lists the stage")),
                    },
                )?
            }
            _ => Arc::new(entry.clone()),
        };
        match tree.child("level") {
            Some(level) => Err(create_error(format!(
                "{} is a level, and a stage cannot be one; list its stages here instead",
                level.origin.source
            ))),
            None => Ok(tree),
        }
    }

    fn read_stage_file(&self, path: PathBuf) -> Result<Arc<Node>> {
        let mut stage_trees = self.stage_trees.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tree) = stage_trees.get(&path) {
            return Ok(tree.clone());
        }
        let tree = Arc::new(read_tree(&path)?);
        stage_trees.insert(path, tree.clone());
        Ok(tree)
    }
}
