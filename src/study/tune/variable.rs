//! The keys that tuning varies.

use crate::base::decimal::round_to_12_digits;
use crate::error::{Result, bail};
use crate::scenario::{Adjustment, Parameter, Scenario};
use crate::study::vary::{Operator, SearchRange, expand_pattern};

/// The search builds a model with one slope for each key, and its minimiser slows down with the square of their number.
const MAX_KEY_COUNT: usize = 16;
/// An interval of this width, relative to its values, is not split. A change across it is a discontinuity.
const MIN_RELATIVE_WIDTH: f64 = 1e-4;
/// The same limit relative to the range, for a discontinuity at 0.
const MIN_RANGE_FRACTION: f64 = 1e-12;

/// One varied key. Its value is the operand of `operator`, and is the same in every scenario.
pub(super) struct Variable {
    pub key: String,
    /// [`Operator::Set`], unless the range is relative and the key has no single value to resolve it against.
    pub operator: Operator,
    pub low: f64,
    pub high: f64,
    /// The value from which change is measured. `None` for an optional key that is not set.
    pub original: Option<f64>,
    /// Whether one value replaces several, so that even `original`, their mean, is a change.
    pub is_composite: bool,
    pub is_integer: bool,
    /// By scenario.
    parameters: Vec<Parameter>,
}

/// Expands the patterns in `ranges`, and gives each optional key a value in `scenarios` so that it can be adjusted.
pub(super) fn resolve_variables(scenarios: &mut [Scenario], ranges: &[SearchRange]) -> Result<Vec<Variable>> {
    let mut expanded = Vec::<SearchRange>::new();
    for range in ranges {
        expanded.extend(expand_pattern(&scenarios[0], range)?);
    }
    if !(1..=MAX_KEY_COUNT).contains(&expanded.len()) {
        bail!("the ranges select {} keys that the fights use; select from 1 to {MAX_KEY_COUNT}", expanded.len());
    }
    for (index, range) in expanded.iter().enumerate() {
        if expanded[..index].iter().any(|earlier| earlier.key == range.key) {
            bail!("{} has two ranges; give it one", range.key);
        }
    }
    expanded.iter().map(|range| Variable::resolve(scenarios, range)).collect()
}

impl Variable {
    fn resolve(scenarios: &mut [Scenario], range: &SearchRange) -> Result<Self> {
        let (mut resolved, mut original_values) = (vec![], vec![]);
        for scenario in scenarios {
            resolved.push(range.resolve(scenario)?);
            match scenario.get_parameter(&range.key) {
                Ok(parameter) => original_values.push(parameter.value),
                Err(_) => *scenario = scenario.set(&format!("{}={}", range.key, range.high))?,
            }
        }
        let first = resolved[0].clone();
        let parameters: Vec<_> = resolved.into_iter().map(|range| range.parameter).collect();
        let is_first = |other: &Parameter| !other.is_composite && other.value == first.parameter.value;
        let has_single_value = parameters.iter().all(is_first) && original_values.len() == parameters.len();
        let is_integer = first.parameter.is_integer;
        let key = range.key.clone();
        let operator = if has_single_value { Operator::Set } else { range.operator };
        let (original, low, high) = match operator {
            Operator::Set => {
                let mean = original_values.iter().sum::<f64>() / original_values.len() as f64;
                ((!original_values.is_empty()).then(|| round_to_12_digits(mean)), first.low, first.high)
            }
            Operator::Multiply if is_integer => bail!("{key} holds several integers, so vary it with = or +="),
            Operator::Multiply => (Some(1.0), range.low, range.high),
            Operator::Add if is_integer => (Some(0.0), range.low.ceil(), range.high.floor()),
            Operator::Add => (Some(0.0), range.low, range.high),
        };
        let is_composite = operator == Operator::Set && !has_single_value;
        Ok(Self { key, operator, low, high, original, is_composite, is_integer, parameters })
    }

    /// The parameter of scenario `scenario_index`, and the adjustment for `value`.
    pub fn get_adjustment(&self, scenario_index: usize, value: f64) -> (&Parameter, Adjustment) {
        let parameter = &self.parameters[scenario_index];
        let adjustment = match self.operator {
            Operator::Set => Adjustment::Set(value),
            Operator::Multiply => Adjustment::Scale(value),
            Operator::Add => Adjustment::Add(value),
        };
        (parameter, adjustment)
    }

    pub fn get_width(&self) -> f64 {
        self.high - self.low
    }

    /// The value in the range that changes the scenario least.
    pub fn get_start_value(&self) -> f64 {
        let center = self.round_value(self.low.midpoint(self.high), self.get_width() / 16.0);
        let start = self.original.map_or(center, |original| original.clamp(self.low, self.high));
        if self.is_integer { start.round() } else { start }
    }

    /// The size of the change to `value`, as a fraction of the range's width.
    pub fn measure_change(&self, value: f64) -> f64 {
        self.original.map_or(0.0, |original| (value - original).abs() / self.get_width())
    }

    /// A round value near the midpoint of `interval`. `None` if the interval is too narrow to split.
    pub fn bisect(&self, interval: [f64; 2]) -> Option<f64> {
        self.split_interval(interval, 0.5, 1.0 / 6.0)
    }

    /// A round value strictly between `start` and `end`. `fraction` and `slack` are relative to their distance.
    pub fn split_interval(&self, [start, end]: [f64; 2], fraction: f64, slack: f64) -> Option<f64> {
        let width = (end - start).abs();
        let value = self.round_value(start + fraction * (end - start), slack * width);
        let min_width = (MIN_RELATIVE_WIDTH * value.abs()).max(MIN_RANGE_FRACTION * self.get_width());
        let is_inside = start.min(end) < value && value < start.max(end);
        (is_inside && (self.is_integer || width > min_width)).then_some(value)
    }

    /// The number in the range with the fewest digits within `slack` of `value`, so that results are easy to type.
    pub fn round_value(&self, value: f64, slack: f64) -> f64 {
        let exponents = if self.is_integer { 0..=15 } else { -15..=15 };
        let mut candidates = exponents.rev().map(|exponent| {
            let unit = 10f64.powi(exponent);
            (value / unit).round() * unit
        });
        let range = self.low..=self.high;
        let rounded = candidates.find(|rounded| (rounded - value).abs() <= slack && range.contains(rounded));
        let fallback = if self.is_integer { value.round() } else { value };
        round_to_12_digits(rounded.unwrap_or(fallback)).clamp(self.low, self.high)
    }
}
