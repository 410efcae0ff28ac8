//! The game's own affixes and interactions, which `builtin.toml` defines as a scenario would.

use super::definition::{AffixDefinition, Definitions, InteractionDefinition};
use serde::Deserialize;
use std::sync::LazyLock;

const SOURCE: &str = include_str!("../builtin.toml");

pub static BUILTIN: LazyLock<Definitions> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        define: Definitions,
    }
    toml::from_str::<File>(SOURCE).expect("the built-in definitions are valid").define
});

/// The id and the TOML text of each definition in the table `define.KIND`, in the order of the file. That order
/// breaks ties of priority, and is that of the columns.
pub fn iter_builtin_sources(kind: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    SOURCE.split("\n\n").filter_map(move |text| {
        let id = text.strip_prefix("[define.")?.strip_prefix(kind)?.strip_prefix('.')?.split_once(']')?.0;
        Some((id, text.trim_end()))
    })
}

impl Definitions {
    /// A built-in affix, or one of these.
    pub fn find_affix(&self, id: &str) -> Option<&AffixDefinition> {
        BUILTIN.affix.get(id).or_else(|| self.affix.get(id))
    }

    /// A built-in interaction, or one of these.
    pub fn find_interaction(&self, id: &str) -> Option<&InteractionDefinition> {
        BUILTIN.interaction.get(id).or_else(|| self.interaction.get(id))
    }
}
