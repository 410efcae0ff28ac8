//! A scenario's numeric inputs, and the fast path that changes them without merging or validating any file again.

use super::compiled::Scenario;
use super::numeric::{Adjustment, Parameter, ParameterTable, get_draw_bounds};
use super::source::diagnostics::DiagnosticCollector;
use super::source::key::KeyPath;
use super::source::literal::format_toml_value;
use super::source::overrides::Override;
use super::source::tree::{Node, Origin};
use crate::error::{Error, Result};
use wildmatch::WildMatch;

/// The source that diagnostics name for a value given to [`Scenario::with_parameters`].
const ORIGIN: &str = "the changed parameters";

impl Scenario {
    /// Every numeric input that can be varied alone, defaults included, in the order of the keys.
    ///
    /// A draw is one parameter. Its bounds, phase numbers, priorities, the entries of `affix_count` and the keys of
    /// one stage (`level.stages.0.scenario.KEY`) are not listed, but [`Self::get_parameter`] finds them.
    ///
    /// ```
    /// use affix_sim::{Adjustment, Scenario};
    ///
    /// let scenario = Scenario::load("scenarios/mech.toml")?;
    /// let guesses: Vec<_> = scenario.list_parameters().into_iter().filter(|p| p.is_assumed && p.is_used).collect();
    /// assert!(guesses.iter().any(|parameter| parameter.key == "weapon.rifle.damage"));
    ///
    /// let power = scenario.get_parameter("player.power")?;
    /// let stronger = scenario.with_parameters([(&power, Adjustment::Scale(2.0))])?;
    /// assert_eq!(stronger.get_parameter("player.power")?.value, 2.0 * power.value);
    /// # Ok::<(), affix_sim::Error>(())
    /// ```
    pub fn list_parameters(&self) -> Vec<Parameter> {
        self.build_parameter_table().list().map(|(_, parameter)| parameter.clone()).collect()
    }

    /// The parameter with exactly this key.
    ///
    /// # Errors
    /// If the key does not hold a number or a draw. An optional key that is not set, such as `range`, holds neither.
    pub fn get_parameter(&self, key: &str) -> Result<Parameter> {
        key.parse().and_then(|key| self.build_parameter_table().get(&key).cloned()).map_err(Error::Input)
    }

    /// The parameters that a key, a table such as `weapon.rifle`, or a pattern such as `weapon.*.damage` selects.
    /// In a pattern `*` matches any text, dots included, and `?` matches one character. Unused ones are included.
    ///
    /// # Errors
    /// If nothing is selected.
    pub fn select_parameters(&self, pattern: &str) -> Result<Vec<Parameter>> {
        let key: KeyPath = pattern.parse().map_err(Error::Input)?;
        let table = self.build_parameter_table();
        let message = match table.get(&key) {
            Ok(parameter) => return Ok(vec![parameter.clone()]),
            Err(_) if pattern.contains(['*', '?']) => format!("the pattern `{pattern}` matches no numeric key"),
            Err(message) => message,
        };
        let matchers = ["", ".*"].map(|suffix| WildMatch::new(&(key.0.join(".") + suffix)));
        let selected = table.list().filter(|(key, _)| matchers.iter().any(|matcher| matcher.matches(&key.0.join("."))));
        let selected: Vec<_> = selected.map(|(_, parameter)| parameter.clone()).collect();
        if selected.is_empty() { Err(Error::Input(message)) } else { Ok(selected) }
    }

    /// This scenario with these parameters changed, in order. It equals the result of [`Self::set`], but is fast
    /// enough to call for every point of a search. Only a key that some stages of a level leave unset goes through text.
    ///
    /// # Errors
    /// [`Error::Scenario`] if a value is out of range or the combination is invalid, such as `min` above `max`.
    pub fn with_parameters<'a>(
        &self,
        adjustments: impl IntoIterator<Item = (&'a Parameter, Adjustment)>,
    ) -> Result<Self> {
        let adjustments: Vec<_> = adjustments.into_iter().collect();
        // Only merging the layers again gives the key to a stage that has no value for it.
        if adjustments.iter().any(|(parameter, _)| parameter.has_unset_stage) {
            let texts = adjustments.iter().map(|(parameter, adjustment)| parameter.format_override(*adjustment));
            return self.with(texts.map(|text| Override::parse(ORIGIN, &text)).collect::<Result<Vec<_>>>()?);
        }
        let (mut values, mut diagnostics) = (self.to_json(), DiagnosticCollector::default());
        let mut overrides = vec![];
        for (parameter, adjustment) in adjustments {
            for path in &parameter.paths {
                let adjusted = path.find_in_mut(&mut values).ok_or_else(|| "holds no value".to_owned());
                match adjusted.and_then(|value| parameter.adjust_value(value, adjustment).map(|()| value)) {
                    Ok(value) => overrides.push(Override::new(ORIGIN, path.clone(), format_toml_value(Some(value)))),
                    Err(message) => diagnostics.add(path.clone(), message),
                }
            }
        }
        for parent in overrides.iter().map(|change| change.key.get_parent()) {
            if let Some([min, max]) = parent.find_in(&values).and_then(get_draw_bounds).filter(|[min, max]| min > max) {
                diagnostics.add(parent, format!("min ({min}) is above max ({max})"));
            }
        }
        if !diagnostics.is_empty() {
            return Err(Error::Scenario(diagnostics.locate(&Node::empty(Origin::new(ORIGIN)))));
        }
        self.with_json(&values, overrides, Origin::new(ORIGIN))
    }

    fn build_parameter_table(&self) -> ParameterTable {
        ParameterTable::new(&self.content, &self.content.list_fight_plans(&self.plan))
    }
}
