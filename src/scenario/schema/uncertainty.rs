//! The `[uncertainty]` table: the range in which `sensitivity` varies an input.

use crate::base::quantity::Share;
use crate::scenario::source::tree::{Node, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By the input's full key.
pub type Uncertainty = BTreeMap<String, InputRange>;

/// The range of an uncertain input: either `min` and `max`, or `spread`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InputRange {
    /// The lowest plausible value. For a draw, its midpoint.
    pub min: Option<f64>,
    /// The highest plausible value. For a draw, its midpoint.
    pub max: Option<f64>,
    /// The relative distance from the scenario's value to each end, such as 0.1 for ±10%.
    pub spread: Option<Share>,
}

impl InputRange {
    /// Checks this range for a key that accepts `valid_min` to `valid_max`, and returns the error message.
    pub fn validate(self, valid_min: f64, valid_max: f64) -> Result<(), String> {
        match (self.min, self.max, self.spread) {
            (None, None, Some(_)) => Ok(()),
            (Some(min), Some(max), None) if min > max => Err(format!("min ({min}) is above max ({max})")),
            (Some(min), Some(max), None) if min < valid_min || max > valid_max => {
                Err(format!("the range is {min} to {max}, but the key accepts only {valid_min} to {valid_max}"))
            }
            (Some(_), Some(_), None) => Ok(()),
            _ => Err("give either min and max, as in { min = 0.7, max = 0.95 }, or only spread".to_owned()),
        }
    }
}

/// Makes `weapon.rifle.rate = { .. }`, which TOML reads as nested tables, equal to `"weapon.rifle.rate" = { .. }`.
pub(crate) fn join_input_keys(tree: &mut Node) {
    fn insert_joined(key: String, node: Node, joined: &mut BTreeMap<String, Node>) {
        let is_prefix = node.entries().any(|(_, child)| matches!(child.value, Value::Table(_)));
        match node.value {
            Value::Table(children) if is_prefix => {
                children.into_iter().for_each(|(part, child)| insert_joined(format!("{key}.{part}"), child, joined));
            }
            _ => drop(joined.insert(key, node)),
        }
    }
    let Some(table) = tree.table_mut().and_then(|root| root.get_mut("uncertainty")?.table_mut()) else { return };
    // Keys that are already joined come from an earlier layer, so the others replace them.
    let (quoted, nested): (Vec<_>, Vec<_>) = std::mem::take(table).into_iter().partition(|(key, _)| key.contains('.'));
    quoted.into_iter().chain(nested).for_each(|(key, node)| insert_joined(key, node, table));
}
