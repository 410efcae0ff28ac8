//! Descriptions of the keys of an effect. Validation, the JSON Schema and the types of parameters follow from them.

use crate::base::limits;

/// The valid values of a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NumberRange {
    pub min: f64,
    pub max: f64,
    pub is_integer: bool,
}

impl NumberRange {
    pub fn intersection(self, other: Self) -> Self {
        Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            is_integer: self.is_integer || other.is_integer,
        }
    }
}

/// The type of a key's value. A `"$name"` reference may stand for any value but a table or a choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueType {
    Number(NumberRange),
    Boolean,
    Text,
    /// The id of an affix.
    Affix,
    /// The id of an affix, or a list of them.
    Affixes,
    Choice(&'static [&'static str]),
    List(&'static Self),
    Table(&'static [Key]),
}

const fn float_range(min: f64, max: f64) -> ValueType {
    ValueType::Number(NumberRange { min, max, is_integer: false })
}

pub const fn integer_range(min: u32, max: u32) -> ValueType {
    ValueType::Number(NumberRange { min: min as f64, max: max as f64, is_integer: true })
}

pub const FRACTION: ValueType = float_range(0.0, 1.0);
pub const SECONDS: ValueType = float_range(0.0, limits::SECONDS);
pub const HP: ValueType = float_range(0.0, limits::HP);
pub const PIXELS: ValueType = float_range(0.0, limits::PIXELS);
pub const FACTOR: ValueType = float_range(0.0, limits::FACTOR);
pub const POSITIVE_FACTOR: ValueType = float_range(1e-6, limits::FACTOR);
pub const COUNT: ValueType = integer_range(0, limits::COUNT);

/// One key of an effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key {
    pub name: &'static str,
    pub value_type: ValueType,
    pub is_required: bool,
    pub description: &'static str,
}

impl Key {
    pub const fn optional(name: &'static str, value_type: ValueType, description: &'static str) -> Self {
        Self { name, value_type, is_required: false, description }
    }

    pub const fn required(name: &'static str, value_type: ValueType, description: &'static str) -> Self {
        Self { name, value_type, is_required: true, description }
    }
}
