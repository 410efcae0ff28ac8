//! From merged layers to validated content, a plan and warnings.

use super::assumed::resolve_assumed;
use super::files::ScenarioSource;
use super::layers::{Layers, read_document};
use super::uncertainty::resolve_uncertainty;
use crate::base::suggest;
use crate::error::{Error, Fault, Result};
use crate::plan::Plan;
use crate::scenario::compile::lint;
use crate::scenario::content::Content;
use crate::scenario::source::diagnostics::DiagnosticCollector;
use crate::scenario::source::key::{KeyPath, key};
use crate::scenario::source::overrides::Override;
use crate::scenario::source::tree::{Node, Value};
use serde_json::json;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// A valid scenario.
pub struct Loaded {
    pub content: Content,
    pub plan: Plan,
    pub warnings: Vec<Fault>,
    /// Every variant that the scenario defines, in order.
    pub variant_names: Vec<String>,
}

/// Validates and compiles `source`, reporting every error that can be found.
pub fn load_scenario(source: &ScenarioSource) -> Result<Loaded> {
    let layers = Layers::merge(source)?;
    let mut errors = create_collectors(&layers);
    let mut content = read_content(source, &layers, &mut errors)?;
    let mut level_errors = DiagnosticCollector::default();
    let plan = content.compile(&mut errors, &mut level_errors);
    let is_valid = level_errors.is_empty() && errors.iter().all(DiagnosticCollector::is_empty);
    let fight_plans = if is_valid { content.list_fight_plans(&plan) } else { vec![] };
    if is_valid {
        resolve_uncertainty(&mut content, &fight_plans, &layers.list_files(source), &mut errors);
    }

    let mut override_warnings = vec![];
    for (index, change) in source.overrides.iter().enumerate() {
        let unused_reason = find_unused_reason(change, &layers, &content, &fight_plans);
        match find_misspelled_id(&change.key, source, &layers) {
            Some((entry, message)) if unused_reason.is_some() || errors[0].is_suppressed(&entry) => {
                errors.iter_mut().for_each(|errors| errors.add(entry.clone(), &message));
            }
            _ => {
                let superseding = change.find_superseding_label(&source.overrides[index + 1..]);
                let reason = unused_reason.or(superseding.map(|label| format!("{label} sets it too")));
                override_warnings.extend(reason.map(|reason| change.create_unused_warning(&reason)));
            }
        }
    }
    let errors = [locate_level_errors(level_errors, source, &layers), locate_diagnostics(errors, &layers)].concat();
    if !errors.is_empty() {
        return Err(Error::Scenario(errors));
    }
    let mut warnings = create_collectors(&layers);
    for ((document, plan), warnings) in content.list_documents().into_iter().zip(&fight_plans).zip(&mut warnings) {
        lint::lint_unused_settings(document, plan, warnings);
    }
    let warnings = [locate_diagnostics(warnings, &layers), override_warnings].concat();
    Ok(Loaded { content, plan, warnings, variant_names: layers.list_variant_names(source).into_iter().collect() })
}

/// As [`load_scenario`], and also validates each other variant alone, so that a typo in it is found before its use.
pub fn load_with_variants(source: &ScenarioSource) -> Result<Loaded> {
    let list_errors = |variants: &[String]| match load_scenario(&source.with_only_variants(variants.to_vec())) {
        Err(Error::Scenario(errors)) => errors,
        _ => vec![],
    };
    let result = load_scenario(source);
    let names = match &result {
        Ok(loaded) => loaded.variant_names.clone(),
        Err(_) => Layers::merge(source).map_or_default(|layers| Vec::from_iter(layers.list_variant_names(source))),
    };
    let (mut variant_errors, mut base_errors) = (vec![], None);
    for name in names.into_iter().filter(|name| !source.variants.contains(name)) {
        for error in list_errors(std::slice::from_ref(&name)) {
            if !base_errors.get_or_insert_with(|| list_errors(&[])).contains(&error) {
                variant_errors.push(Fault { message: format!("in variant `{name}`: {}", error.message), ..error });
            }
        }
    }
    match result {
        Err(Error::Scenario(errors)) => Err(Error::Scenario([errors, variant_errors].concat())),
        Ok(_) if !variant_errors.is_empty() => Err(Error::Scenario(variant_errors)),
        result => result,
    }
}

fn create_collectors(layers: &Layers) -> Vec<DiagnosticCollector> {
    layers.fights.iter().map(|_| DiagnosticCollector::default()).collect()
}

fn read_content(source: &ScenarioSource, layers: &Layers, errors: &mut [DiagnosticCollector]) -> Result<Content> {
    let documents = layers.fights.iter().zip(&mut *errors).map(|(fight, errors)| read_document(&fight.merged, errors));
    let mut documents = documents.collect::<Result<Vec<_>>>()?;
    let level_table = layers.level.as_ref().map_or_default(|level| json!({ "level": { "stages": level.stages } }));
    resolve_assumed(&mut documents, errors, &level_table, &layers.list_files(source));
    let name = documents[0].name.get_or_insert_with(|| source.stem.clone()).clone();
    let Some(level) = &layers.level else { return Ok(Content::Encounter(Box::new(documents.remove(0)))) };
    for (index, (document, fight)) in documents.iter_mut().zip(&layers.fights).enumerate() {
        document.name = Some(find_stage_name(&fight.files).unwrap_or_else(|| format!("stage {}", index + 1)));
    }
    let stages = level.stages.iter().zip(documents).map(|(stage, document)| stage.with_scenario(document));
    Ok(Content::Level { name, stages: stages.collect() })
}

/// The stage's own `name`, or else its file's stem. A stage that is written as a table has no file of its own.
fn find_stage_name(files: &Node) -> Option<String> {
    let name = match files.child("name").map(|name| &name.value) {
        Some(Value::String(name)) => name.into(),
        _ => files.origin.file.as_ref().filter(|_| files.origin.line.is_none())?.file_stem()?.to_string_lossy(),
    };
    Some(name.replace(char::is_control, " "))
}

/// Why `change` affects none of the fights that it applies to. `plans` is empty if the scenario is invalid.
fn find_unused_reason(change: &Override, layers: &Layers, content: &Content, plans: &[Cow<Plan>]) -> Option<String> {
    let fights = layers.fights.iter().zip(content.list_documents()).zip(plans).enumerate();
    let reasons = fights.filter_map(|(index, ((fight, document), plan))| {
        let key = change.get_key_in_stage(index).filter(|key| fight.merged.find(key).is_some())?;
        Some(lint::find_unused_reason(&key, document, plan))
    });
    reasons.collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// `enemy.chargr.hp=5` defines a new type, which is unused or incomplete. Returns the new entry's key and the error.
fn find_misspelled_id(key: &KeyPath, source: &ScenarioSource, layers: &Layers) -> Option<(KeyPath, String)> {
    let [table @ ("enemy" | "weapon" | "ability"), id, _, ..] = key.parts()[..] else { return None };
    let tables = layers.list_files(source).into_iter().filter_map(|tree| tree.child(table));
    let known: BTreeSet<_> = tables.flat_map(|table| table.entries()).map(|(id, _)| id.as_str()).collect();
    let is_typo = !known.contains(id) && suggest::find_nearest(id, known.iter().copied()).is_some();
    is_typo.then(|| (key!(table, id), suggest::describe_unknown(table, id, known)))
}

/// Locates errors about a whole level, whose keys are in `[level]` or are merged over every stage.
fn locate_level_errors(errors: DiagnosticCollector, source: &ScenarioSource, layers: &Layers) -> Vec<Fault> {
    let Some(level) = layers.level.as_ref().filter(|_| !errors.is_empty()) else { return vec![] };
    let mut tree = layers.fights[0].merged.clone();
    tree.merge(level.merged.clone());
    tree.origin = source.tree.origin.clone();
    errors.locate(&tree)
}

/// Locates the diagnostics of each fight. One that several stages share is reported once.
fn locate_diagnostics(collectors: Vec<DiagnosticCollector>, layers: &Layers) -> Vec<Fault> {
    let mut stage_numbers = BTreeMap::<Fault, Vec<String>>::new();
    for (index, (collector, fight)) in collectors.into_iter().zip(&layers.fights).enumerate() {
        for diagnostic in collector.locate(&fight.merged) {
            stage_numbers.entry(diagnostic).or_default().push((index + 1).to_string());
        }
    }
    let name_stages = |(diagnostic, numbers): (Fault, Vec<String>)| {
        if numbers.len() >= layers.fights.len() {
            return diagnostic;
        }
        let noun = if numbers.len() == 1 { "stage" } else { "stages" };
        Fault { message: format!("in {noun} {}: {}", numbers.join(", "), diagnostic.message), ..diagnostic }
    };
    stage_numbers.into_iter().map(name_stages).collect()
}
