//! The rules by which a later file is merged over an earlier one.

use crate::scenario::source::key::{KeyPath, key};
use crate::scenario::source::tree::{Node, Value};

/// The tables of weights. An inline table replaces one as a whole, and a dotted key changes one weight.
pub fn list_weight_tables() -> [KeyPath; 2] {
    [key!("elite", "archetype"), key!("elite", "rarity")]
}

/// Merges as [`Node::merge`] does, except that `assumed` lists are concatenated and inline weights replace.
pub fn merge_layer(earlier: &mut Node, mut later: Node) {
    let variants = later.child("variant").into_iter().flat_map(Node::entries).map(|(name, _)| key!("variant", name));
    for root in variants.chain([KeyPath::default()]) {
        for weights in list_weight_tables() {
            let key = KeyPath([root.0.clone(), weights.0].concat());
            if later.find(&key).is_some_and(|table| table.is_inline) {
                earlier.remove(&key);
            }
        }
    }
    let assumed = later.remove(&key!("assumed"));
    earlier.merge(later);
    assumed.into_iter().for_each(|assumed| append_assumed(earlier, assumed));
}

/// Appends the list `assumed` to that of `tree`. A value that is not a list is kept, so that validation reports it.
pub fn append_assumed(tree: &mut Node, assumed: Node) {
    let Some(table) = tree.table_mut() else { return };
    match (table.get_mut("assumed").map(|earlier| &mut earlier.value), &assumed.value) {
        (Some(Value::List(earlier)), Value::List(later)) => earlier.extend(later.iter().cloned()),
        (None | Some(Value::List(_)), _) => drop(table.insert("assumed".into(), assumed)),
        (Some(_), _) => {}
    }
}
