//! The rarities of elites.

use crate::base::quantity::build_choice_schema;
use crate::base::suggest;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// An elite's rarity.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", parse_err_ty = String, parse_err_fn = describe_unknown_rarity)]
pub enum Rarity {
    /// `common`
    Common,
    /// `uncommon`
    Uncommon,
    /// `rare`
    Rare,
    /// `epic`
    Epic,
    /// `legendary`
    Legendary,
}

fn describe_unknown_rarity(text: &str) -> String {
    suggest::describe_unknown("rarity", text, Rarity::ALL.map(Rarity::id))
}

impl Rarity {
    /// Every rarity, in ascending order.
    pub const ALL: [Self; 5] = [Self::Common, Self::Uncommon, Self::Rare, Self::Epic, Self::Legendary];

    /// The name in files and on the command line.
    pub const fn id(self) -> &'static str {
        <Self as strum::VariantNames>::VARIANTS[self as usize]
    }
}

impl JsonSchema for Rarity {
    fn schema_name() -> Cow<'static, str> {
        "rarity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        build_choice_schema::<Self>()
    }
}
