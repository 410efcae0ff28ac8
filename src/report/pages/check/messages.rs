//! The phrases and one-line summaries of the report.

use super::entry::{ScenarioEntry, sort_by_verdict};
use crate::report::chart::TargetBand;
use crate::report::pages::join_truncated;
use crate::stats::Estimate;
use crate::study::Verdict;
use crate::study::check::{Criterion, MetricCheck, RevertError};
use crate::study::subset::FightSubset;
use crate::table::number_format::{format_count, format_count_with_noun};
use crate::table::{Format, format_metric_label};
use std::collections::HashSet;

/// The maximum number of names in one list within a sentence.
pub const MAX_NAME_COUNT: usize = 6;

/// The metric in words, and its subset unless that is all fights.
pub fn format_subject(check: &MetricCheck) -> String {
    let label = format_metric_label(&check.metric);
    if check.subset == FightSubset::All { label } else { format!("{label} of {}", check.subset) }
}

pub fn format_criterion(criterion: Criterion, format: Format) -> String {
    match criterion {
        Criterion::Target(range) => TargetBand { min: range.min, max: range.max }.format_range(format),
        Criterion::Baseline { value, tolerance: Some(tolerance) } => {
            // Enough decimal places to resolve half of the tolerance.
            let decimal_places =
                format.choose_decimal_places(Estimate::around(value.unwrap_or(0.0), Some(tolerance / 2.0)));
            let [value, tolerance] = [(format, value), (format.change(), Some(tolerance))]
                .map(|(format, value)| format.format_parts(Estimate { value, lo: None, hi: None }, decimal_places).0);
            format!("{value} ± {}", tolerance.trim_start_matches('+'))
        }
        Criterion::Baseline { value, tolerance: None } => format.format_value(value),
    }
}

/// The values of the `verdict` column of the tables of checks.
pub fn format_check_verdict(check: &MetricCheck) -> &'static str {
    match (check.verdict, check.is_target()) {
        (Verdict::Pass, true) => "met",
        (Verdict::Pass, false) => "held",
        (Verdict::Fail, true) => "missed",
        (Verdict::Fail, false) => "regression",
        _ => "undecided",
    }
}

/// A confidence level close to 1, as a percentage with one significant digit of its complement.
pub fn format_level(level: f64) -> String {
    let decimal_places = (-((1.0 - level) * 100.0).log10()).ceil().clamp(0.0, 12.0) as usize;
    format!("{:.decimal_places$}%", level * 100.0)
}

/// The metric's value against its criterion. An undecided check also has the wider interval behind that verdict.
pub fn format_check(entry: &ScenarioEntry, check: &MetricCheck) -> String {
    let format = entry.get_format(&check.metric);
    let (subject, value) = (format_subject(check), format.format_estimate(check.estimate));
    let kind = if check.is_target() { "target" } else { "baseline" };
    let text = format!("{subject} is {value}, against a {kind} of {}", format_criterion(check.criterion, format));
    match entry.get_result() {
        Some(result) if check.verdict == Verdict::Undecided => format!(
            "{text}; the verdict uses the {} interval over {}, {}",
            format_level(result.decision_level),
            format_count_with_noun(check.fight_count, "fight"),
            format.format_estimate(check.decision_estimate),
        ),
        _ => text,
    }
}

pub fn format_revert_error(error: &RevertError) -> &str {
    match error {
        RevertError::InvalidScenario(message) => message,
        RevertError::SetNotRolled => "the set is then never rolled",
        RevertError::MetricAbsent => "the metric then does not exist",
    }
}

/// The ids of the metrics among `checks`, and the number of affix sets. `None` without a check.
pub fn list_metrics_and_sets<'a>(checks: impl Iterator<Item = &'a MetricCheck>) -> Option<String> {
    let (mut names, mut sets) = (vec![], HashSet::new());
    for check in checks {
        match &check.subset {
            FightSubset::AffixSet(label) => _ = sets.insert(label),
            FightSubset::All => names.push(check.metric.clone()),
            subset => names.push(format!("{} of {subset}", check.metric)),
        }
    }
    names.extend((!sets.is_empty()).then(|| format_count_with_noun(sets.len() as u64, "affix set")));
    (!names.is_empty()).then(|| names.join(", "))
}

/// One scenario: its verdict, its headline metrics, and what did not pass.
pub fn format_scenario_line(entry: &ScenarioEntry) -> String {
    let heading = format!("{}: {}.", entry.name, entry.get_verdict().to_string().to_uppercase());
    if entry.outcome.is_err() {
        return format!("{heading} It could not be checked.");
    }
    let [win_rate, median] = ["win_rate", "ttk.p50"].map(|metric| {
        let (estimate, format) = entry.get_estimate(metric);
        format.format_estimate(estimate)
    });
    let list_checks = |label: &str, predicate: fn(&MetricCheck) -> bool| {
        list_metrics_and_sets(entry.list_binding_checks().filter(|check| predicate(check)))
            .map(|names| format!(" {label}: {names}."))
    };
    let comparison = entry.get_comparison().filter(|_| !entry.is_accepted());
    let state_if = |condition: bool, text: &str| condition.then(|| format!(" {text}."));
    let remarks = [
        list_checks("Regressed", MetricCheck::is_regression),
        list_checks("Missed targets", |check| check.is_target() && check.verdict == Verdict::Fail),
        list_checks("Undecided", |check| check.verdict == Verdict::Undecided),
        state_if(comparison.is_some_and(|comparison| !comparison.changed_odds.is_empty()), "The roll odds changed"),
        state_if(comparison.is_some_and(|comparison| !comparison.loosened.is_empty()), "A criterion was loosened"),
        state_if(comparison.is_none() && !entry.is_accepted(), "No baseline"),
    ];
    let remarks: String = remarks.into_iter().flatten().collect();
    format!("{heading} Wins {win_rate}, median TTK {median}.{remarks}")
}

/// A line for each of the `max_count` scenarios with the worst verdicts, and one for the others.
pub fn list_scenario_lines(entries: &[ScenarioEntry], max_count: usize) -> Vec<String> {
    let sorted = sort_by_verdict(entries);
    let (listed, omitted) = sorted.split_at(sorted.len().min(max_count));
    let pass_count = omitted.iter().filter(|entry| entry.get_verdict() == Verdict::Pass).count() as u64;
    let remainder = (!omitted.is_empty()).then(|| {
        format!(
            "{}, of which {} passed.",
            format_count_with_noun(omitted.len() as u64, "other scenario"),
            format_count(pass_count)
        )
    });
    listed.iter().map(|entry| format_scenario_line(entry)).chain(remainder).collect()
}

/// The headline: how many scenarios passed, and which did not.
pub fn format_answer(entries: &[ScenarioEntry]) -> String {
    let list_names = |verdict| -> Vec<_> {
        entries.iter().filter(|entry| entry.get_verdict() == verdict).map(|entry| &entry.name).collect()
    };
    let accepted_count = entries.iter().filter(|entry| entry.is_accepted()).count() as u64;
    let (mut answer, failure_label) = if accepted_count > 0 {
        let baselines = format_count_with_noun(accepted_count, "baseline");
        (format!("Accepted the current results in {baselines}."), "A target is still missed in")
    } else {
        let pass_count = format_count(list_names(Verdict::Pass).len() as u64);
        let total = format_count_with_noun(entries.len() as u64, "scenario");
        (format!("{pass_count} of {total} met every target and matched the baseline."), "Failed")
    };
    for (verdict, label) in
        [(Verdict::Fail, failure_label), (Verdict::Undecided, "Undecided"), (Verdict::Error, "Could not be checked")]
    {
        let names = list_names(verdict);
        if !names.is_empty() {
            answer += &format!(" {label}: {}.", join_truncated(names, MAX_NAME_COUNT, ", "));
        }
    }
    answer
}
