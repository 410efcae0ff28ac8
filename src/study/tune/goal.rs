//! The conditions that tuning must satisfy, and their text form.

use crate::study::vary::parse_number_or_percent;
use serde::Serialize;
use std::fmt;
use std::str::FromStr;

/// A condition on one metric.
///
/// Parsed from `ttk.p50=90`, `win_rate=70%..90%` or `win_rate>=0.9`, with any of `>=`, `>`, `<=` and `<`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Goal {
    /// The metric's name.
    pub metric: String,
    /// The values that satisfy the goal.
    pub condition: Condition,
}

/// The values of a metric that satisfy a [`Goal`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// Within [`TuneOptions::tolerance`](super::TuneOptions::tolerance) of this value.
    Near(f64),
    /// From the first value to the second, both included.
    Between(f64, f64),
    /// This value or more.
    AtLeast(f64),
    /// This value or less.
    AtMost(f64),
    /// More than this value.
    Above(f64),
    /// Less than this value.
    Below(f64),
}

impl Condition {
    /// The condition of a target. `None` if it has no bound.
    pub(super) fn from_bounds(min: Option<f64>, max: Option<f64>) -> Option<Self> {
        match (min, max) {
            (Some(min), Some(max)) => Some(Self::Between(min, max)),
            _ => min.map(Self::AtLeast).or(max.map(Self::AtMost)),
        }
    }

    /// The lowest and the highest value that satisfy it. `tolerance` is relative, except around 0.
    pub(super) fn get_limits(self, tolerance: f64) -> [f64; 2] {
        match self {
            Self::Near(0.0) => [-tolerance, tolerance],
            Self::Near(value) => [value - tolerance * value.abs(), value + tolerance * value.abs()],
            Self::Between(min, max) => [min, max],
            Self::AtLeast(min) => [min, f64::INFINITY],
            Self::AtMost(max) => [f64::NEG_INFINITY, max],
            Self::Above(bound) => [bound.next_up(), f64::INFINITY],
            Self::Below(bound) => [f64::NEG_INFINITY, bound.next_down()],
        }
    }

    /// The numbers that were written in it. One number is returned twice.
    pub(super) fn get_operands(self) -> [f64; 2] {
        match self {
            Self::Between(min, max) => [min, max],
            Self::Near(value)
            | Self::AtLeast(value)
            | Self::AtMost(value)
            | Self::Above(value)
            | Self::Below(value) => [value; 2],
        }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.metric)?;
        match self.condition {
            Condition::Near(value) => write!(formatter, "={value}"),
            Condition::Between(min, max) => write!(formatter, "={min}..{max}"),
            Condition::AtLeast(min) => write!(formatter, ">={min}"),
            Condition::AtMost(max) => write!(formatter, "<={max}"),
            Condition::Above(bound) => write!(formatter, ">{bound}"),
            Condition::Below(bound) => write!(formatter, "<{bound}"),
        }
    }
}

impl FromStr for Goal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (metric, rest) = text.find(['=', '<', '>']).map(|index| text.split_at(index)).ok_or(
            "expected a metric and its value, as in ttk.p50=90, win_rate=70%..90% or, in quotes, 'win_rate>=0.9'",
        )?;
        let (relation, operand) = rest.split_at(if rest[1..].starts_with('=') { 2 } else { 1 });
        let condition = match relation {
            ">=" => Condition::AtLeast(parse_number_or_percent(operand)?),
            "<=" => Condition::AtMost(parse_number_or_percent(operand)?),
            ">" => Condition::Above(parse_number_or_percent(operand)?),
            "<" => Condition::Below(parse_number_or_percent(operand)?),
            _ => parse_value_or_range(operand)?,
        };
        Ok(Self { metric: metric.trim().to_owned(), condition })
    }
}

fn parse_value_or_range(text: &str) -> Result<Condition, String> {
    let Some((first, last)) = text.trim().split_once("..") else {
        return Ok(Condition::Near(parse_number_or_percent(text)?));
    };
    // `1...5` could end at 5 or at 0.5.
    if last.starts_with('.') {
        return Err("a range has exactly two dots, as in 0.7..0.9".into());
    }
    let parse_bound = |bound: &str| (!bound.is_empty()).then(|| parse_number_or_percent(bound)).transpose();
    match Condition::from_bounds(parse_bound(first)?, parse_bound(last)?) {
        Some(Condition::Between(min, max)) if min >= max => {
            Err(format!("the range starts at {min}, which is not below its end, {max}; write it as in 70%..90%"))
        }
        condition => condition.ok_or_else(|| "a range needs a bound, as in 70%..90%".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn parse_condition(text: &str) -> Condition {
        text.parse::<Goal>().unwrap().condition
    }

    #[test]
    fn parses_values_ranges_and_bounds() {
        assert_eq!(parse_condition("ttk.p50 = 90"), Condition::Near(90.0));
        assert_eq!(parse_condition("win_rate=70%..90%"), Condition::Between(0.7, 0.9));
        assert_eq!(parse_condition("win_rate=0.7.."), Condition::AtLeast(0.7));
        assert_eq!(parse_condition("win_rate <= 90%"), Condition::AtMost(0.9));
        assert!(parse_condition("win_rate<0.9").get_limits(0.01)[1] < 0.9);
    }

    #[test]
    fn rejects_empty_reversed_and_ambiguous_ranges() {
        for text in ["win_rate", "a=", "a=..", "a=2..1", "a=70..90%", "a=1...5", "a>=1..2", "a=nan"] {
            assert!(text.parse::<Goal>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn parsed_limits_are_ordered(text in r"(a|é|)(=|>=|<|)(-?[0-9]{1,3}|e-?[0-9]{1,3}|\.\.|[.%_ =é]|nan|inf){0,6}") {
            if let Ok(goal) = text.parse::<Goal>() {
                let [min, max] = goal.condition.get_limits(0.01);
                prop_assert!(min <= max);
            }
        }
    }
}
