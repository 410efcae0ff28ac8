//! Merges a scenario's layers in order: its files, a level's tables, the variants, then the overrides.

use super::files::ScenarioSource;
use super::merge::merge_layer;
use super::variants::{list_assignments, list_variant_names, quote_inline_weights};
use crate::base::suggest;
use crate::error::{Error, Fault, Result};
use crate::scenario::content::list_level_owned_keys;
use crate::scenario::schema::builtin::BUILTIN;
use crate::scenario::schema::document::Document;
use crate::scenario::schema::level::{LevelFile, Stage};
use crate::scenario::schema::reference::{LEVEL_SCHEMA, SCHEMA, is_incomplete_table};
use crate::scenario::schema::{gate, uncertainty, validation};
use crate::scenario::source::diagnostics::DiagnosticCollector;
use crate::scenario::source::key::{KeyPath, key};
use crate::scenario::source::overrides::Override;
use crate::scenario::source::tree::Node;
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A scenario with every layer applied.
pub struct Layers {
    /// The encounter, or each stage of the level.
    pub fights: Vec<FightTree>,
    pub level: Option<LevelTree>,
}

pub struct FightTree {
    /// The encounter's or the stage's own files.
    pub files: Arc<Node>,
    pub merged: Node,
}

pub struct LevelTree {
    /// A tree that holds only `[level]`.
    pub merged: Node,
    pub stages: Vec<Stage<()>>,
}

/// Validates the tree of one fight, and fills in its defaults.
pub fn read_document(tree: &Node, diagnostics: &mut DiagnosticCollector) -> Result<Document> {
    let mut complete = validation::get_base_tree().clone();
    complete.merge(tree.clone());
    let mut document: Document = validation::deserialize_tree(&complete, &SCHEMA, diagnostics)?;
    document.fill_defaults();
    Ok(document)
}

/// The value of `key` where `tree` does not set it.
fn find_default(tree: &Node, key: &KeyPath) -> Result<Json, String> {
    let values = read_document(tree, &mut DiagnosticCollector::default()).map_or_default(|document| json!(document));
    let inherited_key = match key.parts()[..] {
        ["enemy", id, "affix", ..] if values["enemy"].get(id).is_some() => KeyPath(key.0[2..].to_vec()),
        ["player", "script", _, "distance"] => key!("player", "distance"),
        _ => key.clone(),
    };
    get_value(key, &values).or_else(|message| get_value(&inherited_key, &values).map_err(|_| message))
}

fn find_level_default(tree: &Node, key: &KeyPath) -> Result<Json, String> {
    let file = validation::deserialize_tree::<LevelFile>(tree, &LEVEL_SCHEMA, &mut DiagnosticCollector::default());
    get_value(key, &file.map_or_default(|file| json!(file)))
}

fn get_value(key: &KeyPath, values: &Json) -> Result<Json, String> {
    match key.find_in(values) {
        None => Err(key.describe_absence(values)),
        Some(Json::Null) => Err("has no value for a relative change to start from; set it with `=`".into()),
        Some(value) => Ok(value.clone()),
    }
}

fn fail_if_any(mut errors: Vec<Fault>) -> Result<()> {
    errors.dedup();
    if errors.is_empty() { Ok(()) } else { Err(Error::Scenario(errors)) }
}

impl Layers {
    pub fn merge(source: &ScenarioSource) -> Result<Self> {
        let mut layers = match source.tree.child("level") {
            Some(_) => Self::read_level(source)?,
            None => {
                let fight = FightTree { files: source.tree.clone(), merged: Node::clone(&source.tree) };
                Self { fights: vec![fight], level: None }
            }
        };
        let mut errors = vec![];
        layers.join_dotted_names();
        for name in &source.variants {
            errors.extend(layers.apply_variant(source, name).err());
            layers.join_dotted_names();
        }
        errors.extend(source.overrides.iter().filter_map(|change| layers.apply_override(change).err()));
        layers.join_dotted_names();
        layers.remove_foreign_tables();
        for fight in &mut layers.fights {
            quote_inline_weights(&mut fight.merged);
            for name in ["include", "level"] {
                let misplaced = fight.merged.child(name).map(|node| &node.origin);
                errors.extend(
                    misplaced.map(|at| at.create_diagnostic(&key!(name), "can only be set at the top of a file")),
                );
            }
        }
        fail_if_any(errors).map(|()| layers)
    }

    /// The variants that the scenario or any of its stages defines.
    pub fn list_variant_names(&self, source: &ScenarioSource) -> BTreeSet<String> {
        self.list_files(source).into_iter().flat_map(list_variant_names).cloned().collect()
    }

    /// The trees of the scenario's file and of each stage's, before any variant or override.
    pub fn list_files<'a>(&'a self, source: &'a ScenarioSource) -> Vec<&'a Node> {
        let stages = self.fights.iter().filter(|_| self.level.is_some()).map(|fight| &*fight.files);
        stages.chain([&*source.tree]).collect()
    }

    /// Resolves `[level]`, reads each stage, and merges the level's other tables over it.
    fn read_level(source: &ScenarioSource) -> Result<Self> {
        let level = read_level_table(source)?;
        let mut overlay = Node::clone(&source.tree);
        overlay.remove(&key!("level"));
        let (mut fights, mut errors) = (vec![], vec![]);
        for index in 0..level.stages.len() {
            let key = KeyPath::default().qualify_with_stage(index);
            match source.read_stage(level.merged.find(&key).expect("validation requires `scenario`"), &key) {
                Ok(files) => {
                    let mut merged = Node::clone(&files);
                    list_level_owned_keys().iter().for_each(|key| drop(merged.remove(key)));
                    merge_layer(&mut merged, overlay.clone());
                    merged.origin = files.origin.clone();
                    fights.push(FightTree { files, merged });
                }
                Err(Error::Scenario(diagnostics)) => errors.extend(diagnostics),
                Err(other) => return Err(other),
            }
        }
        fail_if_any(errors).map(|()| Self { fights, level: Some(level) })
    }

    /// Joins names that contain dots, such as `ttk.p50`, which TOML reads as nested tables unless they are quoted.
    fn join_dotted_names(&mut self) {
        for fight in &mut self.fights {
            gate::join_metric_names(&mut fight.merged);
            uncertainty::join_input_keys(&mut fight.merged);
        }
    }

    /// In a level, applies each stage's own variant of this name, and then the level's.
    fn apply_variant(&mut self, source: &ScenarioSource, name: &str) -> Result<(), Fault> {
        let known = self.list_variant_names(source);
        if !known.contains(name) {
            let message = suggest::describe_unknown("variant", name, known.iter().map(String::as_str));
            return Err(source.tree.origin.create_diagnostic(&KeyPath::default(), message));
        }
        let is_level = self.level.is_some();
        for FightTree { files, merged } in self.fights.iter_mut().filter(|_| is_level) {
            for assignment in list_assignments(files, name)? {
                if !is_level_owned(&assignment.key) {
                    assignment.apply(merged)?;
                }
            }
        }
        for assignment in list_assignments(&source.tree, name)? {
            if is_level && let Some((index, key)) = assignment.key.split_stage() {
                self.check_stage_key(index, &key).map_err(|message| assignment.create_error(message))?;
                assignment.with_key(key).apply(&mut self.fights[index].merged)?;
            } else if !(is_level && assignment.key.is_in_level_table()) {
                require_any_success(self.fights.iter_mut().map(|fight| assignment.apply(&mut fight.merged)))?;
            }
        }
        Ok(())
    }

    fn apply_override(&mut self, change: &Override) -> Result<(), Fault> {
        let has_table = |name: &str| self.fights.iter().any(|fight| fight.merged.child(name).is_some());
        if let [kind @ ("boss" | "elite"), _, ..] = change.key.parts()[..]
            && !has_table(kind)
            && has_table(if kind == "boss" { "elite" } else { "boss" })
        {
            return Err(change.create_error(format!("the scenario has no [{kind}] to change")));
        }
        if self.level.is_none() {
            return change.apply(&mut self.fights[0].merged, &change.key, find_default);
        }
        if let Some((index, key)) = change.key.split_stage() {
            self.check_stage_key(index, &key).map_err(|message| change.create_error(message))?;
        }
        // One key of an enemy type or a wave is complete as a table, but must not create it in the other stages.
        let table = match change.key.parts()[..] {
            [kind @ ("enemy" | "wave"), id, _, ..] => Some(key!(kind, id)),
            _ => None,
        };
        let table = table.filter(|table| self.fights.iter().any(|fight| fight.merged.find(table).is_some()));
        require_any_success(self.fights.iter_mut().enumerate().filter_map(|(index, fight)| {
            let key = change.get_key_in_stage(index)?;
            let has_table = table.as_ref().is_none_or(|table| fight.merged.find(table).is_some());
            has_table.then(|| change.apply(&mut fight.merged, &key, find_default))
        }))
    }

    /// Validates a change to `level.stages.INDEX.scenario.KEY`.
    fn check_stage_key(&self, index: usize, key: &KeyPath) -> Result<(), String> {
        if index >= self.fights.len() {
            Err(format!("the level's {} stages are numbered from 0", self.fights.len()))
        } else if is_level_owned(key) {
            Err(format!("belongs to the whole level; set `{key}`"))
        } else {
            Ok(())
        }
    }

    /// Removes from each stage the partial tables that amend another stage, such as `boss.hp_mult` from an elite's.
    fn remove_foreign_tables(&mut self) {
        if self.level.is_none() {
            return;
        }
        let all_files: Vec<_> = self.fights.iter().map(|fight| fight.files.clone()).collect();
        for FightTree { files, merged } in &mut self.fights {
            let is_foreign =
                |key: &KeyPath| files.find(key).is_none() && all_files.iter().any(|other| other.find(key).is_some());
            [key!("boss"), key!("elite")].iter().filter(|key| is_foreign(key)).for_each(|key| drop(merged.remove(key)));
            remove_incomplete_tables(merged, &KeyPath::default(), &is_foreign);
            remove_foreign_affix_parameters(merged, &is_foreign);
            // A stage's variant has no meaning apart from the level's.
            merged.remove(&key!("variant"));
        }
    }
}

fn is_level_owned(key: &KeyPath) -> bool {
    list_level_owned_keys().iter().any(|owned| key.starts_with(owned))
}

/// A change to a level need only apply to one stage. Returns the first error if every result is an error.
fn require_any_success(results: impl Iterator<Item = Result<(), Fault>>) -> Result<(), Fault> {
    results.reduce(|earlier, later| earlier.or_else(|error| later.map_err(|_| error))).unwrap_or(Ok(()))
}

/// Removes the incomplete tables below `node` whose keys satisfy `is_foreign`, innermost first.
fn remove_incomplete_tables(node: &mut Node, key: &KeyPath, is_foreign: &impl Fn(&KeyPath) -> bool) {
    let Some(table) = node.table_mut() else { return };
    table.retain(|name, child| {
        let key = key.join(name);
        remove_incomplete_tables(child, &key, is_foreign);
        !(is_foreign(&key) && is_incomplete_table(&key, child))
    });
}

/// Removes `affix.ID` and `enemy.*.affix.ID` from a stage that lacks another stage's `define.affix.ID`.
fn remove_foreign_affix_parameters(stage: &mut Node, is_foreign: &impl Fn(&KeyPath) -> bool) {
    let list_names = |key: &KeyPath| stage.find(key).into_iter().flat_map(Node::entries).map(|(name, _)| name);
    let tables = list_names(&key!("enemy")).map(|id| key!("enemy", id, "affix")).chain([key!("affix")]);
    let is_undefined = |id: &&String| {
        let definition = key!("define", "affix", id);
        is_foreign(&definition) && stage.find(&definition).is_none() && !BUILTIN.affix.contains_key(*id)
    };
    let keys = tables.flat_map(|table| list_names(&table).filter(is_undefined).map(move |id| table.join(id)));
    for key in keys.collect::<Vec<_>>() {
        stage.remove(&key);
    }
}

/// Applies the variants and overrides that change `[level]` itself, and validates it.
fn read_level_table(source: &ScenarioSource) -> Result<LevelTree> {
    let mut merged = Node::clone(&source.tree);
    merged.table_mut().into_iter().for_each(|table| table.retain(|name, _| name == "level"));
    let is_level_setting = |key: &KeyPath| key.is_in_level_table() && key.split_stage().is_none();
    let mut errors = vec![];
    for name in &source.variants {
        // An invalid variant is reported when it is applied to the stages.
        let assignments = list_assignments(&source.tree, name).unwrap_or_default();
        let assignments = assignments.iter().filter(|assignment| is_level_setting(&assignment.key));
        errors.extend(assignments.filter_map(|assignment| assignment.apply(&mut merged).err()));
    }
    let changes = source.overrides.iter().filter(|change| is_level_setting(&change.key));
    errors.extend(changes.filter_map(|change| change.apply(&mut merged, &change.key, find_level_default).err()));

    let mut diagnostics = DiagnosticCollector::default();
    let LevelFile { level } = validation::deserialize_tree(&merged, &LEVEL_SCHEMA, &mut diagnostics)?;
    if level.stages.is_empty() {
        let message = "a level needs at least one stage, as in [{ scenario = \"boss.toml\" }]";
        diagnostics.add_unless_suppressed(key!("level", "stages"), message);
    }
    errors.extend(diagnostics.locate(&merged));
    let stages = level.stages.iter().map(|stage| stage.with_scenario(())).collect();
    fail_if_any(errors).map(|()| LevelTree { merged, stages })
}
