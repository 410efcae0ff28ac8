//! Changes to single keys, applied after a scenario's files and variants.

use super::key::KeyPath;
#[cfg(feature = "cli")]
use super::key::key;
use super::literal::{parse_value, split_at_equals};
use super::tree::{Node, Origin, Value};
use crate::error::{Error, Fault, Result};
use serde_json::Value as Json;
use std::fmt;
use std::str::FromStr;
use strum::VariantArray;

/// The arithmetic of a relative change. It is displayed as the symbol before the `=`.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::Display, VariantArray)]
pub enum Operator {
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
}

impl Operator {
    /// The result in decimal arithmetic to 15 significant digits, so that 41.6 × 1.1 is the 45.76 that a user writes.
    pub fn apply(self, value: f64, operand: f64) -> f64 {
        let (result, magnitude) = match self {
            Self::Multiply => (value * operand, value * operand),
            Self::Divide => (value / operand, value / operand),
            // The rounding error of a sum is relative to the terms, not to the result.
            Self::Add => (value + operand, value.abs() + operand.abs()),
            Self::Subtract => (value - operand, value.abs() + operand.abs()),
        };
        if result == value || !magnitude.is_normal() {
            return result;
        }
        let decimal_places = (14.0 - libm::log10(magnitude.abs()).floor()).max(0.0) as usize;
        format!("{result:.decimal_places$}").parse().unwrap_or(result)
    }
}

/// Splits `KEY=VALUE`, or the same with `*=`, `/=`, `+=` or `-=`, into its key, its operator and its value.
pub fn split_assignment(text: &str) -> Result<(KeyPath, Option<Operator>, &str), String> {
    let (left, value) = split_at_equals(text).ok_or("expected KEY=VALUE, as in boss.hp_mult=5 or boss.hp_mult*=1.1")?;
    let strip_operator = |operator: &Operator| Some((left.strip_suffix(<&str>::from(operator))?, Some(*operator)));
    let (key, operator) = Operator::VARIANTS.iter().find_map(strip_operator).unwrap_or((left, None));
    Ok((key.parse()?, operator, value.trim()))
}

#[derive(Clone, Debug, PartialEq)]
enum Operation {
    /// Replaces the value with this TOML, in which strings need no quotes.
    Assign(String),
    Combine(Operator, f64),
    Remove,
}

/// One change to a scenario, parsed from `KEY=VALUE`, which replaces even a whole table, or from `KEY*=FACTOR`.
#[derive(Clone, Debug)]
pub struct Override {
    pub(crate) key: KeyPath,
    operation: Operation,
    /// What requested the change, such as a flag. Diagnostics name it as their source.
    label: &'static str,
    is_user_input: bool,
    /// The stages of a level that it applies to. `None` is every stage.
    stage_indices: Option<Vec<usize>>,
}

impl Override {
    fn from_operation(label: &'static str, key: KeyPath, operation: Operation) -> Self {
        Self { key, operation, label, is_user_input: false, stage_indices: None }
    }

    /// Sets `key` to the TOML text of `value`.
    pub(crate) fn new(label: &'static str, key: KeyPath, value: impl ToString) -> Self {
        Self::from_operation(label, key, Operation::Assign(value.to_string()))
    }

    /// Combines the number or the draw at `key` with `operand`.
    pub(crate) fn relative(label: &'static str, key: KeyPath, operator: Operator, operand: f64) -> Self {
        Self::from_operation(label, key, Operation::Combine(operator, operand))
    }

    pub(crate) fn removal(label: &'static str, key: KeyPath) -> Self {
        Self::from_operation(label, key, Operation::Remove)
    }

    /// Parses an assignment that the user typed. Diagnostics quote it after `label`.
    pub(crate) fn parse(label: &'static str, text: &str) -> Result<Self> {
        let change = match split_assignment(text).map_err(Error::Input)? {
            (key, None, value) => Self::new(label, key, value),
            (key, Some(operator), operand) => Self::relative(label, key, operator, parse_operand(operator, operand)?),
        };
        Ok(Self { is_user_input: true, ..change })
    }

    /// Sets `elite.rolled` to the affixes in `text`, which are joined by `+` or `,`. `none` is the empty set.
    #[cfg(feature = "cli")]
    pub(crate) fn from_rolled_set(label: &'static str, text: &str) -> Self {
        let names = text.trim_matches(['[', ']']).split(['+', ',']).map(str::trim);
        let names: Vec<_> = names.filter(|name| !name.is_empty() && *name != "none").collect();
        Self { is_user_input: true, ..Self::new(label, key!("elite", "rolled"), format!("[{}]", names.join(","))) }
    }

    /// This change, applied only to these stages of a level.
    pub(crate) fn restrict_to_stages(self, stage_indices: Option<Vec<usize>>) -> Self {
        Self { stage_indices, ..self }
    }

    /// Whether the user typed the change, so that a report should list it.
    #[cfg(feature = "cli")]
    pub(crate) fn is_user_input(&self) -> bool {
        self.is_user_input
    }

    /// The key that this changes in one stage of a level, if it applies to that stage.
    pub(crate) fn get_key_in_stage(&self, stage_index: usize) -> Option<KeyPath> {
        if self.key.is_in_level_table() {
            return self.key.split_stage().and_then(|(index, key)| (index == stage_index).then_some(key));
        }
        self.stage_indices.as_ref().is_none_or(|indices| indices.contains(&stage_index)).then(|| self.key.clone())
    }

    /// The label of a `later` change from another source that replaces this one's value.
    pub(crate) fn find_superseding_label(&self, later: &[Self]) -> Option<&'static str> {
        let supersedes = |other: &&Self| {
            let is_absolute = !matches!(other.operation, Operation::Combine(..));
            is_absolute && other.key == self.key && other.label != self.label && other.operation != self.operation
        };
        later.iter().find(supersedes).map(|other| other.label)
    }

    /// A warning that this change has no effect.
    pub(crate) fn create_unused_warning(&self, reason: &str) -> Fault {
        self.get_origin().create_diagnostic(&KeyPath::default(), format!("{} has no effect: {reason}", self.key))
    }

    /// An error about this change.
    pub(crate) fn create_error(&self, message: impl Into<String>) -> Fault {
        self.get_origin().create_diagnostic(&self.key, message)
    }

    fn get_origin(&self) -> Origin {
        Origin::new(&if self.is_user_input { format!("{} {self}", self.label) } else { self.label.to_owned() })
    }

    /// Applies the change at `key`, or leaves `tree` unchanged on an error.
    /// A relative change calls `find_default` if `tree` has no value at `key`.
    pub(crate) fn apply(
        &self,
        tree: &mut Node,
        key: &KeyPath,
        find_default: impl FnOnce(&Node, &KeyPath) -> Result<Json, String>,
    ) -> Result<(), Fault> {
        let origin = self.get_origin();
        let node = match &self.operation {
            Operation::Assign(text) => parse_value(text, &origin),
            Operation::Combine(operator, operand) => {
                let written = tree.find(key).map(Node::to_json).filter(|value| !value.is_string());
                let value = written.map_or_else(|| find_default(tree, key), Ok);
                value.and_then(|value| combine_value(&value, *operator, *operand, &origin))
            }
            Operation::Remove => {
                tree.remove(key);
                return Ok(());
            }
        };
        let node = node.map_err(|message| self.create_error(message))?;
        *tree.get_or_insert_path(&key.0, &origin).map_err(|message| self.create_error(message))? = node;
        Ok(())
    }
}

fn parse_operand(operator: Operator, text: &str) -> Result<f64> {
    match text.replace('_', "").parse::<f64>() {
        Ok(0.0) if operator == Operator::Divide => Err(Error::Input("cannot divide by 0".into())),
        Ok(operand) if operand.is_finite() => Ok(operand),
        _ => Err(Error::Input(format!("expected a number after `{operator}=`, found `{}`", text.escape_debug()))),
    }
}

/// Applies `operator` to a number, or to both bounds of a `{ min, max }` table.
fn combine_value(value: &Json, operator: Operator, operand: f64, origin: &Origin) -> Result<Node, String> {
    let combined = match value {
        // A seed can exceed the precision of a float.
        Json::Number(number)
            if let Some(integer) = number.as_i128()
                && matches!(operator, Operator::Add | Operator::Subtract)
                && operand.fract() == 0.0 =>
        {
            Value::Integer(integer.saturating_add(operator.apply(0.0, operand) as i128))
        }
        Json::Number(number) => Value::from_float(operator.apply(number.as_f64().unwrap_or(f64::NAN), operand)),
        Json::Object(table) if !table.is_empty() && table.keys().all(|name| name == "min" || name == "max") => {
            let bounds = table.iter().filter(|(_, bound)| !bound.is_null());
            let bounds =
                bounds.map(|(name, bound)| Ok((name.clone(), combine_value(bound, operator, operand, origin)?)));
            Value::Table(bounds.collect::<Result<_, String>>()?)
        }
        _ => return Err(format!("`{operator}=` needs a key that holds a number or a {{ min, max }} draw")),
    };
    Ok(Node::new(combined, origin.clone()))
}

impl FromStr for Override {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse("override", text)
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.operation {
            Operation::Assign(value) => write!(f, "{}={value}", self.key),
            Operation::Combine(operator, operand) => write!(f, "{}{operator}={operand}", self.key),
            Operation::Remove => write!(f, "{}=", self.key),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_give_decimal_results() {
        assert_eq!(Operator::Multiply.apply(41.6, 1.1), 45.76);
        assert_eq!(Operator::Divide.apply(0.3, 0.1), 3.0);
        assert_eq!(Operator::Add.apply(0.1, 0.2), 0.3);
        assert_eq!(Operator::Subtract.apply(100.1, 100.0), 0.1);
        assert_eq!(Operator::Multiply.apply(1.0 / 3.0, 1.0), 1.0 / 3.0);
    }

    #[test]
    fn assignments_round_trip_through_text() {
        for text in ["a.b=5", "a.b*=1.1", "a/=2", "a+=-3", "a-=0.5", "\"a=b\".c=d=e"] {
            assert_eq!(text.parse::<Override>().unwrap().to_string(), text);
        }
        for text in ["a", "a/=0", "a*=x", "a*=inf", "*=2"] {
            assert!(text.parse::<Override>().is_err(), "{text}");
        }
    }
}
