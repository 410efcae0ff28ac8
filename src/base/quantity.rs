//! The kinds of number in a scenario. Each states its range once, in its JSON Schema, and loading enforces that.

use crate::base::limits;
use crate::base::random::Uniform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

macro_rules! quantities {
    ($($(#[$doc:meta])* $name:ident($number:ty): $json_type:literal, $min:expr, $max:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub $number);

        impl From<$name> for $number {
            fn from(quantity: $name) -> Self {
                quantity.0
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": $json_type, "minimum": $min, "maximum": $max })
            }
        }
    )*};
}

quantities! {
    /// A share or a chance.
    Share(f64): "number", 0, 1;
    Seconds(f64): "number", 0, limits::SECONDS;
    /// HP, or HP a second.
    HpAmount(f64): "number", 0, limits::HP;
    /// The HP of something that starts alive.
    PositiveHp(f64): "number", 1e-6, limits::HP;
    Pixels(f64): "number", 0, limits::PIXELS;
    /// A radius that is divided by.
    PositiveRadius(f64): "number", 1e-6, limits::PIXELS;
    Coordinate(f64): "number", -limits::PIXELS, limits::PIXELS;
    /// A multiplier or a weight.
    Factor(f64): "number", 0, limits::FACTOR;
    /// A multiplier, weight or rate that 0 would make meaningless.
    Positive(f64): "number", 1e-6, limits::FACTOR;
    TickRate(f64): "number", 1, limits::TICK_RATE;
    Count(u32): "integer", 0, limits::COUNT;
    AtLeastOne(u32): "integer", 1, limits::COUNT;
    FollowerCount(u32): "integer", 0, limits::FOLLOWERS;
    /// A fraction that 0 would make meaningless.
    PositiveFraction(f64): "number", 1e-9, 1;
    Fights(u64): "integer", 1, limits::FIGHTS;
    Seed(u64): "integer", 0, u64::MAX;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum FixedOrUniform<T> {
    Fixed(T),
    /// A uniform draw.
    Between {
        /// The least value.
        min: T,
        /// The greatest value.
        max: T,
    },
}

impl<T: Into<f64>> FixedOrUniform<T> {
    pub fn uniform(self) -> Uniform {
        match self {
            Self::Fixed(value) => {
                let value = value.into();
                Uniform { min: value, max: value }
            }
            Self::Between { min, max } => Uniform { min: min.into(), max: max.into() },
        }
    }
}

impl<T: Default> Default for FixedOrUniform<T> {
    fn default() -> Self {
        Self::Fixed(T::default())
    }
}

/// A plain `enum` with a title, from which validation builds its "did you mean". The derive would give a `oneOf`.
pub fn build_choice_schema<T: JsonSchema + strum::VariantNames>() -> Schema {
    json_schema!({ "title": T::schema_name(), "type": "string", "enum": T::VARIANTS })
}
