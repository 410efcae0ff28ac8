//! The values that a study gives to a key: a range to search, or a list to sweep.

use crate::base::decimal::round_to_12_digits;
use crate::base::limits;
use crate::error::{Result, bail};
use crate::scenario::{self, Adjustment, Parameter, Scenario};
use serde::Serialize;
use std::str::FromStr;

/// How a varied value combines with the scenario's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    /// `KEY=VALUE` replaces it.
    #[strum(to_string = "=")]
    Set,
    /// `KEY*=FACTOR` multiplies it.
    #[strum(to_string = "*=")]
    Multiply,
    /// `KEY+=AMOUNT` adds to it.
    #[strum(to_string = "+=")]
    Add,
}

/// A key and the values that a sweep gives it.
///
/// Parsed from `KEY=FIRST..LAST:STEP`, `KEY=a,b,c`, or `KEY=2 of a,b,c` for every list of two of those items.
/// The key `variant` selects variants.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SweepValues {
    /// The full key.
    pub key: String,
    /// How each value combines with the scenario's own.
    pub operator: Operator,
    /// The values, as [`Scenario::set`] reads them.
    pub values: Vec<String>,
    /// Whether the values are the combinations of a list, which a sweep ranks.
    pub is_combination: bool,
}

/// A key and the range in which a study searches, parsed from `KEY=LOW..HIGH`, `KEY*=LOW..HIGH` or `KEY+=LOW..HIGH`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SearchRange {
    /// The full key.
    pub key: String,
    /// How the bounds combine with the scenario's own value.
    pub operator: Operator,
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

/// A [`SearchRange`] in the units of one scenario's parameter. For a draw, the values are its midpoint.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ParameterRange {
    /// The parameter, with the scenario's own value.
    pub parameter: Parameter,
    /// The operator of the [`SearchRange`].
    pub operator: Operator,
    /// The lowest value.
    pub low: f64,
    /// The highest value.
    pub high: f64,
}

impl SearchRange {
    /// Converts the bounds to values of the parameter in `scenario`.
    ///
    /// # Errors
    /// If the key holds no number, or the range holds fewer than two values or one that the key does not accept.
    pub fn resolve(&self, scenario: &Scenario) -> Result<ParameterRange> {
        let parameter = match scenario.get_parameter(&self.key) {
            // An optional key becomes a parameter once it has a value.
            Err(_) if self.operator == Operator::Set => {
                scenario.set(&format!("{}={}", self.key, self.high))?.get_parameter(&self.key)?
            }
            parameter => parameter?,
        };
        let [first, second] = [self.low, self.high].map(|bound| match self.operator {
            Operator::Set => bound,
            Operator::Multiply => round_to_12_digits(parameter.value * bound),
            Operator::Add => round_to_12_digits(parameter.value + bound),
        });
        let (mut low, mut high) = (first.min(second), first.max(second));
        if parameter.is_integer {
            (low, high) = (low.ceil(), high.floor());
        }
        let Parameter { key, value, min, max, .. } = &parameter;
        if self.operator == Operator::Multiply && parameter.is_integer && parameter.is_composite {
            bail!("{key} holds several integers, so vary it with = or +=");
        } else if low >= high {
            bail!("the range of {key}, whose value is {value}, holds fewer than two valid values; widen it");
        } else if low < *min || high > *max {
            bail!("the range of {key} is {low} to {high}, but the key accepts only {min} to {max}; narrow the range");
        }
        Ok(ParameterRange { parameter, operator: self.operator, low, high })
    }
}

impl ParameterRange {
    /// The value at `position`, from 0 for `low` to 1 for `high`. An integer key's values are equally spaced.
    pub fn get_value(&self, position: f64) -> f64 {
        let value = if self.parameter.is_integer {
            (self.low + position * (self.high - self.low + 1.0)).floor()
        } else {
            self.low + position * (self.high - self.low)
        };
        value.clamp(self.low, self.high)
    }

    /// The adjustment that gives the parameter its value at `position`.
    pub fn get_adjustment(&self, position: f64) -> Adjustment {
        let value = self.get_value(position);
        match self.operator {
            Operator::Add if self.parameter.is_composite => Adjustment::Add(value - self.parameter.value),
            _ => self.parameter.get_adjustment_to(value),
        }
    }
}

/// Returns a copy of `range` for each used key that its pattern matches, or `range` itself if it has no pattern.
pub(crate) fn expand_pattern(scenario: &Scenario, range: &SearchRange) -> Result<Vec<SearchRange>> {
    if !range.key.contains(['*', '?']) {
        return Ok(vec![range.clone()]);
    }
    // A factor cannot move 0, and rarely moves an integer to another.
    let is_scalable = |parameter: &Parameter| parameter.value != 0.0 && !parameter.is_integer;
    let mut parameters = scenario.select_parameters(&range.key)?;
    parameters
        .retain(|parameter| parameter.is_used && (range.operator != Operator::Multiply || is_scalable(parameter)));
    if parameters.is_empty() {
        bail!("`{}` matches no key that the fights use and that the range can change", range.key);
    }
    Ok(parameters.into_iter().map(|parameter| SearchRange { key: parameter.key, ..*range }).collect())
}

fn parse_number(text: &str) -> Result<f64, String> {
    let number = text.trim().replace('_', "").parse().ok().filter(|number: &f64| number.abs() <= 1e15);
    number.ok_or_else(|| format!("`{}` is not a number from -1e15 to 1e15, such as 2.5", text.trim().escape_debug()))
}

/// Parses a number, or a percentage such as `90%`.
pub(crate) fn parse_number_or_percent(text: &str) -> Result<f64, String> {
    match text.trim().strip_suffix('%') {
        Some(percent) => Ok(round_to_12_digits(parse_number(percent)? / 100.0)),
        None => parse_number(text),
    }
}

/// Splits `KEY=REST`, `KEY*=REST` or `KEY+=REST`. The key is returned in its canonical spelling.
fn split_assignment<'t>(text: &'t str, example: &str) -> Result<(String, Operator, &'t str), String> {
    if !text.contains('=') {
        return Err(format!("expected a key and its values, as in {example}"));
    }
    let (key, operator, rest) = scenario::split_assignment(text)?;
    let operator = match operator {
        None => Operator::Set,
        Some(scenario::Operator::Multiply) => Operator::Multiply,
        Some(scenario::Operator::Add) => Operator::Add,
        Some(_) => return Err("relative values use *= or +=, as in KEY*=0.5..1 or KEY+=-10..0".into()),
    };
    Ok((key.to_string(), operator, rest))
}

/// Parses `FIRST..LAST`. `None` if `text` is not a range.
fn parse_bounds(text: &str) -> Result<Option<(f64, f64)>, String> {
    match text.split_once("..") {
        None => Ok(None),
        // `1...5` could end at 5 or at 0.5.
        Some((_, last)) if last.starts_with('.') => Err("a range has exactly two dots, as in 0.1..0.5".into()),
        Some((first, last)) => Ok(Some((parse_number_or_percent(first)?, parse_number_or_percent(last)?))),
    }
}

/// Splits at the commas that are outside all brackets, so that a value can be a list or a table.
fn split_list(list: &str) -> Result<Vec<String>, String> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(matches!(character, '[' | '{')) - i32::from(matches!(character, ']' | '}'));
        character == ',' && depth == 0
    };
    let items: Vec<_> = list.split(is_separator).map(|item| item.trim().to_owned()).collect();
    if items.iter().any(String::is_empty) {
        return Err(format!("a value is missing; write the values as in {SWEEP_EXAMPLES}"));
    }
    Ok(items)
}

const SWEEP_EXAMPLES: &str = "boss.hp_mult=4..6:0.5 or boss.hp_mult=4,5,8";

fn list_steps(first: f64, last: f64, step: f64) -> Result<Vec<String>, String> {
    if step == 0.0 || (step < 0.0 && first < last) {
        return Err("the step must be above 0".into());
    }
    let step_count = ((last - first).abs() / step.abs() + 1e-9).floor();
    if step_count >= limits::SWEEP_POINTS as f64 {
        return Err(format!("that is more than the limit of {} points; use a larger step", limits::SWEEP_POINTS));
    }
    let step = step.abs().copysign(last - first);
    // Relative to the largest value, so that -0.3 + 3 × 0.1 is 0.
    let rounding_error = 2e-13 * first.abs().max(last.abs());
    let values = (0..=step_count as u32).map(|index| first + f64::from(index) * step);
    let rounded = values.map(|value| if value.abs() > rounding_error { round_to_12_digits(value) } else { 0.0 });
    Ok(rounded.map(|value| value.to_string()).collect())
}

/// Every list of `size` of the comma-separated `items`, each in the order given.
fn list_combinations(size: usize, items: &str) -> Result<Vec<String>, String> {
    let items = split_list(items.strip_circumfix('[', ']').unwrap_or(items))?;
    if let Some((_, repeated)) = items.iter().enumerate().find(|(index, item)| items[..*index].contains(item)) {
        return Err(format!("`{repeated}` is listed twice; list each item once"));
    } else if !(1..=items.len()).contains(&size) {
        return Err(format!("cannot choose {size} of {0} items; choose from 1 to {0}", items.len()));
    }
    // Each prefix is extended only by indices that leave enough items for the rest, so none is discarded.
    let mut prefixes: Vec<Vec<usize>> = vec![vec![]];
    for remaining in (0..size).rev() {
        let end = items.len() - remaining;
        let extended = prefixes.iter().flat_map(|prefix| {
            (prefix.last().map_or(0, |last| last + 1)..end).map(move |next| [&prefix[..], &[next]].concat())
        });
        prefixes = extended.take(limits::SWEEP_POINTS + 1).collect();
        if prefixes.len() > limits::SWEEP_POINTS {
            return Err(format!("that is more than the limit of {} points; list fewer items", limits::SWEEP_POINTS));
        }
    }
    let join = |indices: Vec<usize>| indices.into_iter().map(|index| &*items[index]).collect::<Vec<_>>().join(",");
    Ok(prefixes.into_iter().map(|indices| format!("[{}]", join(indices))).collect())
}

impl FromStr for SweepValues {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, operator, rest) = split_assignment(text, SWEEP_EXAMPLES)?;
        let combination = rest.split_once(" of ").and_then(|(size, items)| Some((size.trim().parse().ok()?, items)));
        if let Some((size, items)) = combination {
            return Ok(Self { key, operator, values: list_combinations(size, items.trim())?, is_combination: true });
        }
        let (range, step) = rest.rsplit_once(':').map_or((rest, None), |(range, step)| (range, Some(step)));
        let values = match (parse_bounds(range)?, step) {
            (None, _) => split_list(rest)?,
            (Some((first, last)), Some(step)) => list_steps(first, last, parse_number_or_percent(step)?)?,
            (Some(_), None) => return Err(format!("a range needs a step, as in {SWEEP_EXAMPLES}")),
        };
        Ok(Self { key, operator, values, is_combination: false })
    }
}

impl FromStr for SearchRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXAMPLES: &str = "boss.hp_mult=2..8 or 'weapon.rifle.damage*=0.8..1.2'";
        let (key, operator, range) = split_assignment(text, EXAMPLES)?;
        let bounds = if range.contains(':') { None } else { parse_bounds(range)? };
        match bounds.ok_or_else(|| format!("expected a range without a step, as in {EXAMPLES}"))? {
            (first, last) if first == last => Err(format!("the range needs two different bounds, as in {EXAMPLES}")),
            (first, last) => Ok(Self { key, operator, low: first.min(last), high: first.max(last) }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::{Override, parse_count};
    use proptest::prelude::*;

    fn parse_values(text: &str) -> Vec<String> {
        text.parse::<SweepValues>().unwrap().values
    }

    #[test]
    fn range_preserves_decimals_and_includes_last_value() {
        assert_eq!(parse_values("a=0.1..0.4:0.1"), ["0.1", "0.2", "0.3", "0.4"]);
        assert_eq!(parse_values("a=-0.3..0.1:0.1"), ["-0.3", "-0.2", "-0.1", "0", "0.1"]);
        assert_eq!(parse_values("a=5..0:2"), ["5", "3", "1"]);
        assert_eq!(parse_values("a*=90%..110%:10%"), ["0.9", "1", "1.1"]);
        assert_eq!(parse_values("a=[x,y], [], {min=1,max=2}"), ["[x,y]", "[]", "{min=1,max=2}"]);
    }

    #[test]
    fn combinations_list_each_subset_once() {
        assert_eq!(parse_values("a=2 of w,x,y,z"), ["[w,x]", "[w,y]", "[w,z]", "[x,y]", "[x,z]", "[y,z]"]);
        assert_eq!(parse_values("a=3 of [x, y, z]"), ["[x,y,z]"]);
        let items = (0..40).map(|index| format!("w{index}")).collect::<Vec<_>>().join(",");
        assert_eq!(parse_values(&format!("a=38 of {items}")).len(), 40 * 39 / 2);
        assert!(format!("a=20 of {items}").parse::<SweepValues>().unwrap_err().contains("limit"));
    }

    #[test]
    fn rejects_unbounded_or_ambiguous_values() {
        let ranges = ["a=1..2", "a=1..2:0", "a=1..2:-1", "a=0..1e9:1", "a=1...5:1", "a=nan..1:1", "a-=1..2:1"];
        for text in ranges.into_iter().chain(["a=1,,2", "a=", "a", "a=0 of x", "a=3 of x,y", "a=1 of x,x"]) {
            assert!(text.parse::<SweepValues>().is_err(), "{text}");
        }
    }

    #[test]
    fn relative_ranges_resolve_against_the_scenario() {
        let scenario = Scenario::from_toml(
            r#"boss.bodies = ["dummy"]
            enemy.dummy.hp = 200
            player = { weapons = ["gun"], hull = 100, distance = 100 }
            weapon.gun = { damage = 10, rate = 1, accuracy = 0.9, projectiles = 4 }"#,
        )
        .unwrap();
        let resolve =
            |text: &str| text.parse::<SearchRange>().unwrap().resolve(&scenario).map(|range| (range.low, range.high));
        assert_eq!(resolve("enemy.dummy.hp*=0.5..1.1").unwrap(), (100.0, 220.0));
        assert_eq!(resolve("enemy.dummy.hp+=-50..10").unwrap(), (150.0, 210.0));
        assert_eq!(resolve("weapon.gun.projectiles*=0.6..1.4").unwrap(), (3.0, 5.0));
        assert_eq!(resolve("weapon.gun.range=50..300").unwrap(), (50.0, 300.0));
        assert!(resolve("weapon.gun.accuracy*=0.8..1.2").is_err());
        assert!(resolve("weapon.gun.projectiles=3.5..4.5").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn parsers_never_panic_or_exceed_limits(
            text in r#"(a|a\.b|"é"|\[0\]|)(=|\*=|\+=|<|)(-?[0-9]{1,3}|e-?[0-9]{1,3}|\.\.| of |[.:,%_kM\[\]{}"' =é]|nan|inf){0,9}"#
        ) {
            if let Ok(sweep) = text.parse::<SweepValues>() {
                prop_assert!((1..=limits::SWEEP_POINTS).contains(&sweep.values.len()));
            }
            if let Ok(range) = text.parse::<SearchRange>() {
                prop_assert!(range.low < range.high && (range.high - range.low).is_finite());
            }
            prop_assert!(parse_count(&text).is_err() || text.contains(|character: char| character.is_ascii_digit()));
            prop_assert!(text.parse::<Override>().is_err() || text.contains('='));
        }
    }
}
