//! The tables and the JUnit cases of the report.

use super::entry::{ScenarioEntry, list_checks};
use super::findings::list_findings;
use super::messages::{format_check, format_check_verdict, format_criterion, format_level};
use crate::report::junit::Case;
use crate::report::pages::join_truncated;
use crate::stats::Estimate;
use crate::study::Verdict;
use crate::study::check::MetricCheck;
use crate::table::{HIDDEN, Table, format_metric_title};

/// The maximum number of checks in the message of the JUnit case for the affix sets.
const MAX_CASE_LINE_COUNT: usize = 30;

pub fn build_tables(entries: &[ScenarioEntry]) -> Vec<Table> {
    vec![
        build_overview(entries),
        build_cause_table(entries),
        build_check_table("targets", "Targets", entries, |check| check.is_target() && !check.is_of_set()),
        build_check_table("gates", "The whole run against its baseline", entries, |check| {
            !check.is_target() && !check.is_of_set()
        }),
        build_check_table("sets", "Each affix set", entries, MetricCheck::is_of_set),
    ]
}

fn build_overview(entries: &[ScenarioEntry]) -> Table {
    Table::builder("check", "Scenarios", entries)
        .text("scenario", "Scenario", |entry| entry.name.clone())
        .text("verdict", "Verdict", ScenarioEntry::get_verdict)
        .count("fights", "Fights", |entry| entry.get_result().map_or(0, |result| result.fight_count))
        .estimate("win_rate", "Wins", |entry| entry.get_estimate("win_rate"))
        .estimate("ttk.p50", "Median TTK", |entry| entry.get_estimate("ttk.p50"))
        .build("Over the fights that were simulated until every verdict on the whole run was decided.")
}

/// The value of the `metric` and `regression` columns, which marks the one metric that excludes some fights.
fn format_stored_metric(check: &MetricCheck) -> String {
    if check.metric == "ttk.mean" { "ttk.mean (kills only)".to_owned() } else { check.metric.clone() }
}

fn build_check_table(
    name: &'static str,
    title: &str,
    entries: &[ScenarioEntry],
    is_listed: impl Fn(&MetricCheck) -> bool,
) -> Table {
    let mut rows: Vec<_> = list_checks(entries).filter(|(_, check)| is_listed(check)).collect();
    rows.sort_by_key(|(_, check)| std::cmp::Reverse(check.verdict));
    let max_level = rows
        .iter()
        .filter_map(|(entry, _)| entry.get_result())
        .map(|result| result.decision_level)
        .fold(0.95, f64::max);
    Table::builder(name, title, &rows)
        .text("scenario", "Scenario", |(entry, _)| entry.name.clone())
        .text("scope", "Fights of", |(_, check)| check.subset.to_string())
        .text("metric", HIDDEN, |(_, check)| format_stored_metric(check))
        .text("label", "Metric", |(_, check)| format_metric_title(&check.metric))
        .text("standard", "Criterion", |(entry, check)| {
            format_criterion(check.criterion, entry.get_format(&check.metric))
        })
        .number("baseline", HIDDEN, |(entry, check)| (check.get_baseline_value(), entry.get_format(&check.metric)))
        .estimate("value", "Now", |(entry, check)| (check.estimate, entry.get_format(&check.metric)))
        .estimate("decision", HIDDEN, |(entry, check)| (check.decision_estimate, entry.get_format(&check.metric)))
        .count("fights", "Fights", |(_, check)| check.fight_count)
        .text("verdict", "Verdict", |(_, check)| format_check_verdict(check))
        .build(format!(
            "Verdicts use wider intervals than those shown, of up to {}, \
             so that all share one false-alarm rate.",
            format_level(max_level)
        ))
}

struct CauseRow<'a> {
    entry: &'a ScenarioEntry,
    check: &'a MetricCheck,
    change: String,
    effect: Estimate,
    fight_count: u64,
}

fn list_cause_rows(entry: &ScenarioEntry) -> Vec<CauseRow<'_>> {
    let mut rows = vec![];
    for attribution in entry.get_comparison().iter().flat_map(|comparison| &comparison.attributions) {
        let (check, fight_count) = (&entry.get_checks()[attribution.check_index], attribution.fight_count);
        let effects = attribution.effects.iter().map(|effect| (effect.change.to_string(), &effect.effect));
        for (change, effect) in effects.chain([("(unexplained)".to_owned(), &attribution.residual)]) {
            rows.push(CauseRow { entry, check, change, effect: effect.clone().unwrap_or_default(), fight_count });
        }
    }
    rows
}

fn build_cause_table(entries: &[ScenarioEntry]) -> Table {
    let rows: Vec<_> = entries.iter().flat_map(list_cause_rows).collect();
    Table::builder("causes", "Causes", &rows)
        .text("scenario", "Scenario", |row| row.entry.name.clone())
        .text("regression", "Regression", |row| format!("{} of {}", format_stored_metric(row.check), row.check.subset))
        .text("change", "Change", |row| row.change.clone())
        .estimate("effect", "Effect of reverting it", |row| {
            (row.effect, row.entry.get_format(&row.check.metric).change())
        })
        .count("fights", "Fights", |row| row.fight_count)
        .build(
            "Each change is reverted alone, on the same draws. \
             Unexplained is the difference from the baseline with every change reverted.",
        )
}

/// Each finding of `entry`, after the heading of its cause.
pub fn list_finding_lines(entry: &ScenarioEntry) -> Vec<String> {
    list_findings(entry).into_iter().map(|(cause, text)| format!("{}: {text}", cause.format_heading())).collect()
}

/// A case for the scenario, one for each check of its whole run, and one for all its affix sets.
pub fn list_cases(entry: &ScenarioEntry) -> Vec<Case> {
    let create_case = |name, verdict, message| Case { suite: entry.name.clone(), name, verdict, message };
    let (set_checks, run_checks): (Vec<_>, Vec<_>) = entry.list_binding_checks().partition(|check| check.is_of_set());

    let findings = list_finding_lines(entry).join("\n");
    let mut cases = vec![create_case("the scenario as a whole".to_owned(), entry.get_verdict(), findings)];
    for check in run_checks {
        let kind = if check.is_target() { "target" } else { "baseline" };
        let name = format!("{kind}: {} of {}", check.metric, check.subset);
        cases.push(create_case(name, check.verdict, format_check(entry, check)));
    }
    if !set_checks.is_empty() {
        let failures = set_checks.iter().filter(|check| check.verdict != Verdict::Pass);
        let message = join_truncated(failures.map(|check| format_check(entry, check)), MAX_CASE_LINE_COUNT, "\n");
        let verdict = Verdict::worst(set_checks.iter().map(|check| check.verdict));
        cases.push(create_case("each affix set".to_owned(), verdict, message));
    }
    cases
}
