//! The `[targets]` and `[tolerances]` tables, which `check` reads.

use crate::base::quantity::{HpAmount, Share};
use crate::plan::Plan;
use crate::roll::Rarity;
use crate::scenario::schema::tables::tables;
use crate::scenario::source::tree::{Node, Value};
use crate::scenario::{KeyPath, key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By metric name.
pub type Ranges = BTreeMap<String, Range>;

tables! {
    /// The range that a metric must lie in.
    #[derive(Copy, PartialEq)]
    pub struct Range {
        /// The minimum.
        pub min: Option<f64>,
        /// The maximum.
        pub max: Option<f64>,
    }

    /// How far a metric may move: the larger of the two parts. An omitted part keeps its default.
    #[derive(Copy, Default, PartialEq)]
    pub struct Tolerance {
        /// As a fraction of the baseline's value.
        pub relative: Option<Share>,
        /// In the metric's own unit.
        pub absolute: Option<HpAmount>,
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Targets {
    #[serde(flatten)]
    pub run: Ranges,
    /// Targets for the fights of one rarity.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rarity: BTreeMap<Rarity, Ranges>,
    /// Targets for the fights of one archetype.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub archetype: BTreeMap<String, Ranges>,
    /// Targets that every affix set must meet.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub each_set: Ranges,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tolerances {
    #[serde(flatten)]
    pub run: BTreeMap<String, Tolerance>,
    /// Tolerances for each affix set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub each_set: BTreeMap<String, Tolerance>,
}

/// The fights that a target applies to.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    Run,
    Rarity(Rarity),
    Archetype(String),
    EachSet,
}

impl Scope {
    /// Whether `plan` can draw a fight that is in this scope.
    pub fn has_fights(&self, plan: &Plan) -> bool {
        match self {
            Self::Run | Self::EachSet => true,
            Self::Rarity(rarity) => plan.can_draw_cell(|cell| cell.rarity == *rarity),
            Self::Archetype(id) => plan.can_draw_cell(|cell| plan.enemy_type_id(cell.archetype()) == id),
        }
    }
}

/// One range of `[targets]`.
pub struct Target {
    pub key: KeyPath,
    pub scope: Scope,
    pub metric: String,
    pub range: Range,
}

impl Targets {
    pub fn list(&self) -> Vec<Target> {
        let mut scopes = vec![(key!("targets"), Scope::Run, &self.run)];
        scopes
            .extend(self.rarity.iter().map(|(id, ranges)| (key!("targets", "rarity", id), Scope::Rarity(*id), ranges)));
        scopes.extend(
            self.archetype
                .iter()
                .map(|(id, ranges)| (key!("targets", "archetype", id), Scope::Archetype(id.clone()), ranges)),
        );
        scopes.push((key!("targets", "each_set"), Scope::EachSet, &self.each_set));
        let targets = scopes.iter().flat_map(|(table, scope, ranges)| {
            ranges.iter().map(|(metric, range)| Target {
                key: table.join(metric),
                scope: scope.clone(),
                metric: metric.clone(),
                range: *range,
            })
        });
        targets.collect()
    }

    pub fn is_empty(&self) -> bool {
        self.list().is_empty()
    }
}

impl Tolerances {
    pub fn is_empty(&self) -> bool {
        self.run.is_empty() && self.each_set.is_empty()
    }
}

/// Makes `ttk.p50 = { .. }`, which TOML reads as two tables, the same as `"ttk.p50" = { .. }`.
pub(crate) fn join_metric_names(tree: &mut Node) {
    fn join_names(node: &mut Node) {
        let Some(table) = node.table_mut() else { return };
        for (name, mut child) in std::mem::take(table) {
            let is_statistic =
                |part: &String| part == "mean" || part.strip_prefix('p').is_some_and(|p| p.parse::<u8>().is_ok());
            let is_split = child.entries().any(|(part, _)| is_statistic(part));
            let entries = match child.value {
                Value::Table(parts) if is_split => {
                    parts.into_iter().map(|(part, node)| (format!("{name}.{part}"), node)).collect()
                }
                _ => {
                    join_names(&mut child);
                    vec![(name, child)]
                }
            };
            for (name, node) in entries {
                table.entry(name).or_insert_with(|| Node::empty(node.origin.clone())).merge(node);
            }
        }
    }
    let sections =
        tree.table_mut().into_iter().flatten().filter(|(name, _)| ["targets", "tolerances"].contains(&name.as_str()));
    sections.for_each(|(_, section)| join_names(section));
}
