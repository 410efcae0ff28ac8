//! A tuning result with the labels and number formats that its report needs.

use crate::scenario::Scenario;
use crate::study::subset::FightSubset;
use crate::study::tune::{Condition, GoalResult};
use crate::table::{Format, format_metric_label};

/// One of the scenarios in which the goals must hold.
pub struct TunedScenario {
    pub scenario: Scenario,
    /// What distinguishes it from the others. Empty if it is the only one.
    pub label: String,
    /// The arguments of its plain `run`.
    pub run_command: Vec<String>,
}

pub struct GoalView<'a> {
    /// The position in `Tuning::goals`.
    pub index: usize,
    pub result: &'a GoalResult,
    pub format: Format,
    /// The scenario's label and the subset of fights. Empty for all fights of the only scenario.
    pub scope: String,
}

impl<'a> GoalView<'a> {
    pub fn new(index: usize, result: &'a GoalResult, scenarios: &[TunedScenario]) -> Self {
        let TunedScenario { scenario, label, .. } = &scenarios[result.scenario_index];
        let subset = (result.subset != FightSubset::All).then(|| result.subset.to_string());
        let parts: Vec<_> = Some(label.clone()).filter(|label| !label.is_empty()).into_iter().chain(subset).collect();
        let format = Format::of(scenario.plan.schema.expect_metric(&result.goal.metric));
        Self { index, result, format, scope: parts.join(", ") }
    }

    /// The metric's name with its scope, as in `win_rate (early)`.
    pub fn format_column_name(&self) -> String {
        self.append_scope(self.result.goal.metric.clone())
    }

    /// The metric in words with its scope, as in "win rate (early)".
    pub fn format_label(&self) -> String {
        self.append_scope(format_metric_label(&self.result.goal.metric))
    }

    fn append_scope(&self, text: String) -> String {
        if self.scope.is_empty() { text } else { format!("{text} ({})", self.scope) }
    }

    /// The condition alone, as in "70% to 90%".
    pub fn format_condition(&self) -> String {
        let format = |value| self.format.format_setting(value);
        match self.result.goal.condition {
            Condition::Near(value) => format(value),
            Condition::Between(min, max) => format!("{} to {}", format(min), format(max)),
            Condition::AtLeast(min) => format!("at least {}", format(min)),
            Condition::AtMost(max) => format!("at most {}", format(max)),
            Condition::Above(bound) => format!("above {}", format(bound)),
            Condition::Below(bound) => format!("below {}", format(bound)),
        }
    }

    /// The goal as a flag would take it, as in `win_rate>=0.9`, with its scope.
    pub fn format_goal(&self) -> String {
        self.append_scope(self.result.goal.to_string())
    }
}
