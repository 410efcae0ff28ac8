//! Builds the catalog from the built-in definitions and a scenario's own.

use super::color::parse_color;
use crate::base::index::TypedIndex;
use crate::catalog::{AffixInfo, AffixSet, Catalog, InteractionInfo, PropId};
use crate::scenario::schema::builtin::{BUILTIN, iter_builtin_sources};
use crate::scenario::schema::definition::{AffixDefinition, Definitions, InteractionDefinition};
use std::sync::{Arc, LazyLock};

/// The catalog of a scenario without definitions.
pub fn get_builtin_catalog() -> Arc<Catalog> {
    static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Arc::new(build_catalog(&[])));
    CATALOG.clone()
}

/// The catalog of the stages of a level, or of one scenario. Of two definitions with one id it describes the first.
/// Invalid definitions are left out or approximated; the checks report them.
pub fn merge_catalogs(definitions: &[&Definitions]) -> Arc<Catalog> {
    if definitions.iter().all(|own| own.is_empty()) {
        get_builtin_catalog()
    } else {
        Arc::new(build_catalog(definitions))
    }
}

/// The built-in definitions in their own order, and then the others by id. Each has whether it is built in.
fn list_definitions<'a, T>(
    builtin: impl Iterator<Item = (&'a str, &'a T)>,
    own: impl Iterator<Item = (&'a String, &'a T)>,
) -> Vec<(&'a str, &'a T, bool)> {
    let mut all: Vec<_> = builtin.map(|(id, definition)| (id, definition, true)).collect();
    let mut own: Vec<_> = own.filter(|(id, _)| all.iter().all(|(builtin_id, ..)| builtin_id != id)).collect();
    own.sort_by_key(|(id, _)| *id);
    own.dedup_by_key(|(id, _)| *id);
    all.extend(own.into_iter().map(|(id, definition)| (id.as_str(), definition, false)));
    all.truncate(AffixSet::CAPACITY);
    all
}

fn build_catalog(definitions: &[&Definitions]) -> Catalog {
    let mut catalog = Catalog::default();
    let builtin = iter_builtin_sources("affix").map(|(id, _)| (id, &BUILTIN.affix[id]));
    for (id, definition, is_builtin) in list_definitions(builtin, definitions.iter().flat_map(|own| &own.affix)) {
        let drops = intern_drops(&mut catalog.props, definition);
        catalog.affixes.push(AffixInfo {
            id: id.to_owned(),
            summary: definition.summary.clone().unwrap_or_default(),
            priority: definition.priority.0 as i32,
            halo: definition.halo.as_deref().map(|color| parse_color(color).unwrap_or_default()),
            drops,
            is_builtin,
        });
    }
    definitions.iter().flat_map(|own| own.affix.values()).for_each(|affix| _ = intern_drops(&mut catalog.props, affix));
    catalog.affixes.sort_by_key(|affix| std::cmp::Reverse(affix.priority));

    let builtin = iter_builtin_sources("interaction").map(|(id, _)| (id, &BUILTIN.interaction[id]));
    for (id, definition, is_builtin) in list_definitions(builtin, definitions.iter().flat_map(|own| &own.interaction)) {
        catalog.interactions.push(InteractionInfo {
            id: id.to_owned(),
            summary: definition.summary.clone().unwrap_or_default(),
            affixes: definition.affixes.iter().filter_map(|affix| catalog.find_affix(affix).ok()).collect(),
            count_noun: definition
                .counts
                .as_deref()
                .unwrap_or(if counts_bodies(definition) { "hosts" } else { "firings" })
                .to_owned(),
            is_timed: definition.is_timed(),
            is_builtin,
        });
    }
    catalog
}

/// Whether the interaction's column counts the bodies that have it.
pub fn counts_bodies(definition: &InteractionDefinition) -> bool {
    !definition.is_timed() && !definition.effects.iter().any(|effect| effect.is_triggered())
}

fn intern_drops(props: &mut Vec<String>, definition: &AffixDefinition) -> Option<(PropId, u32)> {
    let drops = definition.drops.as_ref()?;
    Some((PropId::from_index(crate::base::intern(props, drops.prop.clone())), drops.count.0))
}

/// By affix, what a dead host drops under `definitions`.
pub fn list_drops(catalog: &Catalog, definitions: &Definitions) -> Vec<Option<(PropId, u32)>> {
    let get_drops = |affix: &AffixInfo| {
        let drops = definitions.find_affix(&affix.id)?.drops.as_ref()?;
        Some((PropId::from_index(catalog.props.iter().position(|prop| *prop == drops.prop)?), drops.count.0))
    };
    catalog.affixes.iter().map(get_drops).collect()
}
