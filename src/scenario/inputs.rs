//! The canonical form of a scenario's inputs, which baselines store and comparisons diff.

use super::compiled::Scenario;
use super::content::{list_level_owned_keys, remove_key, remove_nulls};
use super::load::ScenarioSource;
use super::source::key::{KeyPath, key};
use crate::catalog::Catalog;
use crate::error::Result;
use serde_json::Value as Json;

impl Scenario {
    /// Every key that can change a fight, with its value. Labels and the choice of fights are omitted.
    /// A level has the inputs of each stage under `level.stages.INDEX.scenario`.
    pub(crate) fn inputs(&self) -> Json {
        let mut inputs = self.to_json();
        remove_nulls(&mut inputs);
        remove_key(&mut inputs, &key!("name"));
        match inputs.pointer_mut("/level/stages").and_then(Json::as_array_mut) {
            Some(stages) => {
                stages.iter_mut().for_each(|stage| canonicalize(&mut stage["scenario"], &self.plan.catalog))
            }
            None => canonicalize(&mut inputs, &self.plan.catalog),
        }
        inputs.sort_all_objects();
        inputs
    }

    /// The inverse of [`Self::inputs`]. Keys that `inputs` lacks get their defaults.
    pub(crate) fn from_inputs(inputs: &Json) -> Result<Self> {
        ScenarioSource::from_json(inputs, "the stored inputs").compile()
    }
}

/// Removes the labels from one fight's `document`, and sorts the lists whose order has no meaning.
fn canonicalize(document: &mut Json, catalog: &Catalog) {
    let list_entries = |table: KeyPath| -> Vec<KeyPath> {
        let names = table.find_in(document).and_then(Json::as_object).into_iter().flat_map(|entries| entries.keys());
        names.map(|name| table.join(name)).collect()
    };
    let enemies = list_entries(key!("enemy"));
    let definitions = [key!("define", "affix"), key!("define", "interaction")].map(list_entries).concat();

    let labels = enemies.iter().flat_map(|enemy| [enemy.join("display_name"), enemy.join("bar_color")]);
    let labels = labels.chain(definitions.iter().map(|definition| definition.join("summary")));
    for key in labels.chain(list_level_owned_keys()).chain([key!("format"), key!("assumed"), key!("variant")]) {
        remove_key(document, &key);
    }

    let exclusion_count = document.pointer("/roll/exclude").and_then(Json::as_array).map_or(0, Vec::len);
    let sets = enemies.iter().map(|enemy| enemy.join("affixes"));
    let sets = sets.chain((0..exclusion_count).map(|index| key!("roll", "exclude", index))).chain([
        key!("roll", "exclude"),
        key!("roll", "pool"),
        key!("elite", "affixes"),
        key!("elite", "rolled"),
        key!("rules", "interactions_off"),
    ]);
    for key in sets {
        if let Some(Json::Array(items)) = key.find_in_mut(document) {
            items.sort_by_cached_key(|item| get_sort_key(item, catalog));
        }
    }
}

/// Orders built-in ids as the catalog does, which is the order in stored baselines, and anything else by its text.
fn get_sort_key(item: &Json, catalog: &Catalog) -> impl Ord + use<> {
    let name = item.as_str().unwrap_or_default();
    let affix = catalog.find_affix(name).ok().filter(|id| catalog.affix(*id).is_builtin);
    let interaction = catalog.find_interaction(name).ok().filter(|id| catalog.interaction(*id).is_builtin);
    (affix, interaction, item.to_string())
}
