//! The `[define]` tables: affixes and interactions as they are written.

use super::effect_schema::{generate_effect_schema, generate_value_schema};
use crate::base::quantity::{Coordinate, Count};
use crate::effect::key::{FACTOR, POSITIVE_FACTOR, ValueType};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// The type of `hp_mult`.
pub const HP_MULT: ValueType = POSITIVE_FACTOR;
/// The type of a value of `scale`.
pub const SCALE_FACTOR: ValueType = FACTOR;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Definitions {
    /// Affixes, by id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub affix: BTreeMap<String, AffixDefinition>,
    /// What happens only on a host that has several affixes, by id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub interaction: BTreeMap<String, InteractionDefinition>,
}

impl Definitions {
    pub fn is_empty(&self) -> bool {
        self.affix.is_empty() && self.interaction.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AffixDefinition {
    /// What it does, for reports.
    pub summary: Option<String>,
    /// An integer. Effects run by descending priority; ties go to the built-in affixes, and then by id.
    #[serde(default = "default_priority")]
    pub priority: Coordinate,
    /// A colour such as "#c0304a". It makes this a world affix, which `roll.pool` may list.
    pub halo: Option<String>,
    /// What a dead host drops.
    pub drops: Option<Drops>,
    /// Multiplies the HP of a body that spawns with it. By default 1.
    #[serde(default)]
    #[schemars(schema_with = "generate_hp_mult_schema")]
    pub hp_mult: Option<Value>,
    /// Named values with their defaults. "$name" stands for one in an effect, and `[affix.ID]` overrides them.
    #[serde(default)]
    pub params: Map<String, Value>,
    /// What it does, in order.
    #[serde(default)]
    pub effects: Vec<EffectDefinition>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drops {
    /// The prop's id.
    pub prop: String,
    /// How many are dropped.
    #[serde(default = "default_drop_count")]
    pub count: Count,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InteractionDefinition {
    /// What it does, for reports.
    pub summary: Option<String>,
    /// The two or more affixes that a host needs. Its effects belong to the first.
    pub affixes: Vec<String>,
    /// Multiplies parameters on such a host, as in { "vampiric.leech" = 2 }.
    #[serde(default)]
    pub scale: Map<String, Value>,
    /// A plural noun for what its column counts. With "seconds" that is the time for which its first effect is active.
    pub counts: Option<String>,
    /// What it does, in order. "$affix.name" stands for a parameter.
    #[serde(default)]
    pub effects: Vec<EffectDefinition>,
}

impl InteractionDefinition {
    pub fn is_timed(&self) -> bool {
        self.counts.as_deref() == Some("seconds")
    }

    /// The entries of `scale`, each with its path in that table. A parameter may be named by a quoted or a dotted key.
    pub fn list_scales(&self) -> Vec<(Vec<&str>, &Value)> {
        let mut scales = vec![];
        for (name, value) in &self.scale {
            match value {
                Value::Object(nested) => {
                    scales.extend(nested.iter().map(|(inner, factor)| (vec![name.as_str(), inner], factor)))
                }
                factor => scales.push((vec![name.as_str()], factor)),
            }
        }
        scales
    }
}

/// The keys of one effect. Which ones it takes depends on its action and its trigger.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EffectDefinition(pub Map<String, Value>);

impl EffectDefinition {
    pub fn get_text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }

    pub fn is_triggered(&self) -> bool {
        self.0.contains_key("on")
    }
}

impl JsonSchema for EffectDefinition {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "effect".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        generate_effect_schema()
    }
}

fn generate_hp_mult_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "anyOf": [generate_value_schema(HP_MULT), { "type": "string" }] })
}

fn default_priority() -> Coordinate {
    Coordinate(50.0)
}

fn default_drop_count() -> Count {
    Count(1)
}
