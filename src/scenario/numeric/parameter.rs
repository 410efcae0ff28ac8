//! One numeric input, and the changes that apply to it.

use crate::effect::key::NumberRange;
use crate::scenario::source::key::KeyPath;
use crate::scenario::source::overrides::Operator;
use serde::Serialize;
use serde_json::{Value, json};
use std::ops::RangeInclusive;

/// One numeric input of a scenario: a number, or a `{ min, max }` draw.
///
/// In a level, a parameter stands for its key in every stage that has the key.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Parameter {
    /// The full key, such as `weapon.rifle.damage`.
    pub key: String,
    /// The value, or the midpoint of a draw. In a level, the first nonzero one of the stages that use it.
    pub value: f64,
    /// The minimum that the key accepts.
    pub min: f64,
    /// The maximum that the key accepts.
    pub max: f64,
    /// Whether the key accepts integers only.
    pub is_integer: bool,
    /// Whether it holds several different numbers: the bounds of a draw, or the values of a level's stages.
    /// [`Adjustment::Scale`] keeps their ratios, and [`Adjustment::Set`] makes them equal.
    pub is_composite: bool,
    /// False if the value cannot affect any fight, as for a weapon that the player does not carry.
    pub is_used: bool,
    /// Whether the scenario lists it, or a table that contains it, under `assumed`.
    pub is_assumed: bool,
    /// The path of each value in the resolved scenario.
    #[serde(skip)]
    pub(in crate::scenario) paths: Vec<KeyPath>,
    /// Every number at those paths.
    #[serde(skip)]
    pub(super) numbers: Vec<f64>,
    /// Whether a stage of the level could take the key but has no value for it, and so is not among the paths.
    #[serde(skip)]
    pub(in crate::scenario) has_unset_stage: bool,
}

/// A change to a [`Parameter`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Adjustment {
    /// Replaces the value, as `KEY=VALUE` does. A draw becomes a fixed number.
    Set(f64),
    /// Multiplies the value, as `KEY*=FACTOR` does: both bounds of a draw, and each stage's own value.
    Scale(f64),
    /// Adds to the value, as `KEY+=AMOUNT` does: to both bounds of a draw, and to each stage's own value.
    Add(f64),
}

impl Parameter {
    /// A parameter that is used and not assumed. Without a `range`, only the compiler limits it.
    pub(super) fn new(key: &KeyPath, numbers: Vec<f64>, range: Option<NumberRange>) -> Self {
        let NumberRange { min, max, is_integer } =
            range.unwrap_or(NumberRange { min: f64::MIN, max: f64::MAX, is_integer: false });
        Self {
            key: key.to_string(),
            value: numbers.iter().sum::<f64>() / numbers.len() as f64,
            min,
            max,
            is_integer,
            is_composite: numbers.iter().any(|number| *number != numbers[0]),
            is_used: true,
            is_assumed: false,
            paths: vec![key.clone()],
            numbers,
            has_unset_stage: false,
        }
    }

    /// The factors for which [`Adjustment::Scale`] keeps every number from `min` to `max`.
    pub fn get_scale_range(&self) -> RangeInclusive<f64> {
        let nonzero = self.numbers.iter().filter(|number| **number != 0.0);
        nonzero.fold(0.0..=f64::MAX, |range, number| {
            let [first, second] = [self.min / number, self.max / number];
            range.start().max(first.min(second))..=range.end().min(first.max(second))
        })
    }

    /// The adjustment that moves [`Self::value`] to `value`. A composite parameter is scaled, or else shifted if it
    /// holds integers or its value is 0.
    pub fn get_adjustment_to(&self, value: f64) -> Adjustment {
        if !self.is_composite {
            Adjustment::Set(value)
        } else if self.is_integer || self.value == 0.0 {
            Adjustment::Add(value - self.value)
        } else {
            Adjustment::Scale(value / self.value)
        }
    }

    /// The text that makes the same change through [`Scenario::set`](crate::Scenario::set), such as `player.power*=1.1`.
    pub fn format_override(&self, adjustment: Adjustment) -> String {
        match adjustment {
            Adjustment::Set(value) => format!("{}={value}", self.key),
            Adjustment::Scale(factor) => format!("{}*={factor}", self.key),
            Adjustment::Add(amount) => format!("{}+={amount}", self.key),
        }
    }

    /// Applies `adjustment` to one of this parameter's values.
    pub(in crate::scenario) fn adjust_value(&self, value: &mut Value, adjustment: Adjustment) -> Result<(), String> {
        match (adjustment, value) {
            (Adjustment::Set(number), value) => *value = self.validate_number(number)?,
            (_, Value::Object(bounds)) => {
                bounds.values_mut().try_for_each(|bound| self.adjust_value(bound, adjustment))?;
            }
            (Adjustment::Scale(factor), value) => {
                *value = self.validate_number(Operator::Multiply.apply(value.as_f64().unwrap_or(f64::NAN), factor))?;
            }
            (Adjustment::Add(amount), value) => {
                *value = self.validate_number(Operator::Add.apply(value.as_f64().unwrap_or(f64::NAN), amount))?;
            }
        }
        Ok(())
    }

    fn validate_number(&self, number: f64) -> Result<Value, String> {
        // Scaling by an end of `get_scale_range` can pass the limit by a rounding error.
        let clamped = number.clamp(self.min, self.max);
        if !number.is_finite() || (number - clamped).abs() > 1e-14 * clamped.abs() {
            Err(format!("{number} is out of range; give a number from {} to {}", self.min, self.max))
        } else if !self.is_integer {
            Ok(json!(clamped + 0.0))
        } else if clamped.fract() == 0.0 {
            Ok(json!(clamped as i64))
        } else {
            Err(format!("expected an integer, found {number}"))
        }
    }

    /// Adds the same key of a later stage. Stages that do not use the key do not determine its value.
    pub(super) fn merge(&mut self, other: Self) {
        if other.is_used && !self.is_used {
            (self.value, self.is_composite, self.is_assumed) = (other.value, other.is_composite, other.is_assumed);
        } else if other.is_used == self.is_used {
            self.is_composite |= other.is_composite || other.value != self.value;
            self.is_assumed |= other.is_assumed;
            if self.value == 0.0 {
                self.value = other.value;
            }
        }
        self.is_used |= other.is_used;
        self.paths.extend(other.paths);
        self.numbers.extend(other.numbers);
    }
}
