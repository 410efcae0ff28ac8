//! `[variant.NAME]` tables, as lists of assignments.

use super::merge::{append_assumed, list_weight_tables};
use crate::error::Fault;
use crate::scenario::source::key::{KeyPath, key};
use crate::scenario::source::tree::{Node, Value};

/// One value of a variant, with its full key.
pub struct Assignment<'a> {
    pub key: KeyPath,
    node: &'a Node,
    variant_name: &'a str,
}

pub fn list_variant_names(tree: &Node) -> impl Iterator<Item = &String> {
    tree.child("variant").into_iter().flat_map(Node::entries).map(|(name, _)| name)
}

/// The assignments of `[variant.NAME]` in `tree`; none if it has no such variant.
/// The variant's keys may be tables, dotted, or dotted within quotes.
pub fn list_assignments<'a>(tree: &'a Node, variant_name: &'a str) -> Result<Vec<Assignment<'a>>, Fault> {
    let mut assignments = vec![];
    for (text, node) in tree.find(&key!("variant", variant_name)).into_iter().flat_map(Node::entries) {
        let create_error = |message| node.origin.create_diagnostic(&key!("variant", variant_name, text), message);
        let key: KeyPath = text.parse().map_err(create_error)?;
        if key.0[0] == "variant" {
            return Err(create_error("a variant cannot define variants; move it to the top level".into()));
        }
        // `"elite.rarity"` in quotes names the table as a whole.
        let assignment = Assignment { key, node, variant_name };
        if assignment.is_weight_table() { assignments.push(assignment) } else { assignment.flatten(&mut assignments) }
    }
    Ok(assignments)
}

impl Assignment<'_> {
    fn is_weight_table(&self) -> bool {
        list_weight_tables().contains(&self.key)
    }

    /// Appends the leaves of this assignment to `leaves`. An inline table of weights is a leaf.
    fn flatten(self, leaves: &mut Vec<Self>) {
        if self.node.entries().next().is_none() || (self.node.is_inline && self.is_weight_table()) {
            return leaves.push(self);
        }
        for (name, node) in self.node.entries() {
            Self { key: self.key.join(name), node, ..self }.flatten(leaves);
        }
    }

    /// The same value for another key.
    pub fn with_key(self, key: KeyPath) -> Self {
        Self { key, ..self }
    }

    pub fn create_error(&self, message: String) -> Fault {
        let key = KeyPath([key!("variant", self.variant_name).0, self.key.0.clone()].concat());
        self.node.origin.create_diagnostic(&key, message)
    }

    /// Applies the assignment, or leaves `tree` unchanged on an error. A part of the key may be a list index.
    pub fn apply(&self, tree: &mut Node) -> Result<(), Fault> {
        if self.key.0 == ["assumed"] {
            append_assumed(tree, self.node.clone());
            return Ok(());
        }
        let target =
            tree.get_or_insert_path(&self.key.0, &self.node.origin).map_err(|message| self.create_error(message))?;
        if self.is_weight_table() {
            *target = self.node.clone();
        } else {
            target.merge(self.node.clone());
        }
        Ok(())
    }
}

/// Moves each variant's inline weights to a quoted key, which still replaces after a round trip through a document.
pub fn quote_inline_weights(tree: &mut Node) {
    let variants = tree.table_mut().and_then(|table| table.get_mut("variant")).and_then(Node::table_mut);
    for variant in variants.into_iter().flat_map(|variants| variants.values_mut()) {
        for key in list_weight_tables() {
            if variant.find(&key).is_some_and(|weights| weights.is_inline)
                && let Some(weights) = variant.remove(&key)
                && let Value::Table(table) = &mut variant.value
            {
                table.entry(key.to_string()).or_insert(weights);
            }
        }
    }
}
