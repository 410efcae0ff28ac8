//! Selects the inputs to vary, and gives each a valid range.

use crate::base::decimal::round_to_12_digits;
use crate::error::{Error, Result, bail};
use crate::scenario::schema::uncertainty::InputRange;
use crate::scenario::{Parameter, Scenario};
use crate::study::vary::{Operator, ParameterRange, SearchRange, expand_pattern};
use serde::Serialize;
use std::str::FromStr;

/// The design has a block of combinations for each input.
const MAX_INPUT_COUNT: usize = 500;
/// An end of a range that makes the scenario invalid moves towards the input's value in this many steps.
const RETREAT_STEP_COUNT: u32 = 20;

/// Inputs to vary, parsed from `weapon.rifle.damage`, `weapon.*` or `weapon.rifle.damage=30..50`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InputSelector {
    /// A key, a table or a pattern. Each input varies in its `[uncertainty]` range, or else by the spread.
    Pattern(String),
    /// A key or a pattern, with its own range.
    Range(SearchRange),
}

impl FromStr for InputSelector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('=') { text.parse().map(Self::Range) } else { Ok(Self::Pattern(text.trim().to_owned())) }
    }
}

pub(super) struct InputSelection {
    /// The scenario, with a value for each optional key that is varied.
    pub scenario: Scenario,
    pub ranges: Vec<ParameterRange>,
    /// The selected keys whose range holds only one value.
    pub fixed_keys: Vec<String>,
}

/// Without `selectors`, selects the used inputs that are `assumed` or have an `[uncertainty]` range.
pub(super) fn select_inputs(scenario: &Scenario, selectors: &[InputSelector], spread: f64) -> Result<InputSelection> {
    let mut selection = InputSelection { scenario: scenario.clone(), ranges: vec![], fixed_keys: vec![] };
    let declared = scenario.uncertainty().iter().map(|(key, range)| Ok((scenario.get_parameter(key)?, *range)));
    let declared: Vec<(Parameter, InputRange)> = declared.collect::<Result<_>>()?;
    let get_default_range = |parameter: Parameter| {
        let range = declared.iter().find(|(other, _)| other.key == parameter.key).map(|(_, range)| *range);
        resolve_range(scenario, parameter, range, spread)
    };
    if selectors.is_empty() {
        let assumed = scenario.list_parameters().into_iter().filter(|parameter| parameter.is_assumed);
        let parameters = assumed.chain(declared.iter().map(|(parameter, _)| parameter.clone()));
        for parameter in parameters.filter(|parameter| parameter.is_used) {
            selection.insert(get_default_range(parameter)?)?;
        }
    }
    for selector in selectors {
        match selector {
            InputSelector::Pattern(pattern) => {
                for parameter in match_used_parameters(scenario, pattern)? {
                    selection.insert(get_default_range(parameter)?)?;
                }
            }
            InputSelector::Range(range) => {
                expand_pattern(scenario, range)?.iter().try_for_each(|range| selection.insert_explicit(range))?;
            }
        }
    }
    let (ranges, fixed): (Vec<_>, Vec<_>) = selection.ranges.into_iter().partition(|range| range.low < range.high);
    let fixed_keys: Vec<_> = fixed.into_iter().map(|range| range.parameter.key).collect();
    match &fixed_keys[..] {
        _ if !ranges.is_empty() => Ok(InputSelection { ranges, fixed_keys, ..selection }),
        [key, ..] => bail!("the range of {key} holds only one valid value; give it a range, as in {key}=1..3"),
        [] => bail!(
            "{} has no numeric input that is assumed and used; list its guesses under `assumed` or [uncertainty], \
             or select inputs to vary, such as 'weapon.*'",
            scenario.name()
        ),
    }
}

/// A key that is named in full is kept even if it is unused, so that the result shows that it has no effect.
fn match_used_parameters(scenario: &Scenario, pattern: &str) -> Result<Vec<Parameter>> {
    if let Ok(parameter) = scenario.get_parameter(pattern) {
        return Ok(vec![parameter]);
    }
    let mut parameters = scenario.select_parameters(pattern)?;
    parameters.retain(|parameter| parameter.is_used);
    if parameters.is_empty() {
        bail!("`{pattern}` matches only keys that the fights do not use; select others");
    }
    Ok(parameters)
}

impl InputSelection {
    /// Adds `range`, in place of any earlier range of its key.
    fn insert(&mut self, range: ParameterRange) -> Result<()> {
        self.ranges.retain(|other| other.parameter.key != range.parameter.key);
        self.ranges.push(range);
        if self.ranges.len() > MAX_INPUT_COUNT {
            bail!("more than {MAX_INPUT_COUNT} inputs are selected; select fewer");
        }
        Ok(())
    }

    fn insert_explicit(&mut self, range: &SearchRange) -> Result<()> {
        let resolved = range.resolve(&self.scenario)?;
        if self.scenario.get_parameter(&range.key).is_err() {
            self.scenario = self.scenario.set(&format!("{}={}", range.key, resolved.get_value(0.5)))?;
        }
        self.insert(resolved)
    }
}

/// The declared bounds, or else the declared or default spread, narrowed to the values at which the scenario is valid.
fn resolve_range(
    scenario: &Scenario,
    parameter: Parameter,
    declared: Option<InputRange>,
    default_spread: f64,
) -> Result<ParameterRange> {
    let round_inwards =
        |low: f64, high: f64| if parameter.is_integer { (low.ceil(), high.floor()) } else { (low, high) };
    if let Some(InputRange { min: Some(min), max: Some(max), .. }) = declared {
        let (low, high) = round_inwards(min, max);
        return Ok(ParameterRange { parameter, operator: Operator::Set, low, high });
    }
    let spread = declared.and_then(|range| range.spread).map_or(default_spread, f64::from);
    let valid_factors = parameter.get_scale_range();
    let [first, second] = [1.0 - spread, 1.0 + spread].map(|factor| {
        let factor = factor.clamp(*valid_factors.start(), *valid_factors.end());
        round_to_12_digits(parameter.value * factor).clamp(parameter.min, parameter.max)
    });
    let (low, high) = round_inwards(first.min(second), first.max(second));
    let (low, high) = (find_valid_end(scenario, &parameter, low)?, find_valid_end(scenario, &parameter, high)?);
    Ok(ParameterRange { parameter, operator: Operator::Set, low, high })
}

/// The value nearest `end` at which the scenario is valid, for a key that others constrain, such as a threshold.
fn find_valid_end(scenario: &Scenario, parameter: &Parameter, end: f64) -> Result<f64> {
    for step_index in 0..RETREAT_STEP_COUNT {
        let value = end + (parameter.value - end) * f64::from(step_index) / f64::from(RETREAT_STEP_COUNT);
        let value = if parameter.is_integer { value.round() } else { round_to_12_digits(value) };
        match scenario.with_parameters([(parameter, parameter.get_adjustment_to(value))]) {
            Err(Error::Scenario(_)) => {}
            adjusted => return adjusted.map(|_| value),
        }
    }
    Ok(parameter.value)
}
