//! The names and descriptions of a scenario's affixes, interactions and props. Everything else refers to them by index.

mod set;

pub use set::{AffixId, AffixSet, InteractionId, InteractionSet, PropId};

use crate::base::index::TypedIndex;
use crate::base::suggest;

/// What reports and the roll know of an affix.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AffixInfo {
    pub id: String,
    pub summary: String,
    pub priority: i32,
    /// The halo's colour. World affixes, which elites can roll, have one; boss affixes do not.
    pub halo: Option<[u8; 3]>,
    /// The prop that a dead host drops, and how many.
    pub drops: Option<(PropId, u32)>,
    pub is_builtin: bool,
}

/// What reports know of an interaction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InteractionInfo {
    pub id: String,
    pub summary: String,
    /// The affixes that a host needs, as written. There are two or more.
    pub affixes: Vec<AffixId>,
    /// A plural noun for what its column counts, such as `summons`.
    pub count_noun: String,
    /// Whether its column holds a duration rather than a number of events.
    pub is_timed: bool,
    pub is_builtin: bool,
}

impl InteractionInfo {
    pub fn required_affixes(&self) -> AffixSet {
        self.affixes.iter().copied().collect()
    }

    /// What its column holds.
    pub fn describe_column(&self) -> String {
        match self.summary.as_str() {
            "" => format!("{} of {}", self.count_noun, self.id),
            summary => format!("{} of {}: {summary}", self.count_noun, self.id),
        }
    }

    pub fn column_name(&self) -> String {
        format!("{}{}", self.id, if self.is_timed { "_s" } else { "" })
    }
}

/// The built-in affixes, interactions and props, and those that a scenario defines.
///
/// An index is valid only with its own catalog: compare two scenarios by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// By descending priority.
    pub affixes: Vec<AffixInfo>,
    pub interactions: Vec<InteractionInfo>,
    pub props: Vec<String>,
}

fn indices<T: TypedIndex>(length: usize) -> impl Iterator<Item = T> + Clone + use<T> {
    (0..length).map(T::from_index)
}

/// The index of `name` among `names`, or a message with the nearest name.
fn find_index<'a, T: TypedIndex>(
    kind: &str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<T, String> {
    let position = names.clone().position(|known| known == name);
    position.map(T::from_index).ok_or_else(|| suggest::describe_unknown(kind, name, names))
}

impl Catalog {
    pub fn affix(&self, id: AffixId) -> &AffixInfo {
        &self.affixes[id.index()]
    }

    pub fn interaction(&self, id: InteractionId) -> &InteractionInfo {
        &self.interactions[id.index()]
    }

    pub fn prop_name(&self, id: PropId) -> &str {
        &self.props[id.index()]
    }

    pub fn affix_ids(&self) -> impl Iterator<Item = AffixId> + Clone + use<> {
        indices(self.affixes.len())
    }

    pub fn interaction_ids(&self) -> impl Iterator<Item = InteractionId> + Clone + use<> {
        indices(self.interactions.len())
    }

    pub fn find_affix(&self, name: &str) -> Result<AffixId, String> {
        find_index("affix", name, self.affixes.iter().map(|affix| affix.id.as_str()))
    }

    pub fn find_interaction(&self, name: &str) -> Result<InteractionId, String> {
        find_index("interaction", name, self.interactions.iter().map(|interaction| interaction.id.as_str()))
    }

    /// The interactions that a host with `affixes` has.
    pub fn interactions_among(&self, affixes: AffixSet) -> InteractionSet {
        self.interaction_ids().filter(|id| affixes.is_superset(self.interaction(*id).required_affixes())).collect()
    }

    /// The members of `set`, in alphabetical order.
    pub fn sort_by_name(&self, set: AffixSet) -> Vec<AffixId> {
        let mut ids: Vec<_> = set.iter().collect();
        ids.sort_by_key(|id| &self.affix(*id).id);
        ids
    }

    /// The names of the members of `set`, in alphabetical order.
    pub fn list_names(&self, set: AffixSet) -> Vec<&str> {
        self.sort_by_name(set).into_iter().map(|id| self.affix(id).id.as_str()).collect()
    }

    /// The stored form of `set`: its names in alphabetical order, joined by `+`.
    pub fn format_set(&self, set: AffixSet) -> String {
        self.list_names(set).join("+")
    }

    /// As [`Self::format_set`], but never empty.
    pub fn format_set_label(&self, set: AffixSet) -> String {
        if set.is_empty() { "(none)".to_owned() } else { self.format_set(set) }
    }
}
