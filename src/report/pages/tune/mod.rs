//! The report of `tune`.

mod charts;
mod messages;
mod view;

pub use view::TunedScenario;

use super::format_title;
use crate::report::{Block, Report, format_command};
use crate::study::Verdict;
use crate::study::tune::{Condition, TuneOptions, TunedKey, Tuning};
use crate::study::vary::Operator;
use crate::table::number_format::{SHARE, format_count_with_noun};
use crate::table::{HIDDEN, Table, capitalize};
use serde_json::{Map, Value, json};
use view::GoalView;

/// The number of goals that the terminal shows.
const SCREEN_GOAL_COUNT: usize = 15;
/// The number of metrics that the table of probes shows. Its files have all.
const SHOWN_METRIC_COUNT: usize = 5;

pub fn build_report(scenarios: &[TunedScenario], options: &TuneOptions, tuning: &Tuning) -> Report {
    let goals = tuning.goals.iter().enumerate().map(|(index, result)| GoalView::new(index, result, scenarios));
    let goals: Vec<_> = goals.collect();
    let overrides = tuning.keys.iter().flat_map(|key| ["--set".to_owned(), key.format_override()]);
    let overrides: Vec<_> = overrides.collect();
    let verdict = tuning.get_verdict();
    let goal_table = build_goal_table(tuning, options, &goals);
    let command_label = if verdict == Verdict::Pass { "Apply it" } else { "Nearest" };
    let commands = scenarios.iter().map(|tuned| {
        let scope = if tuned.label.is_empty() { String::new() } else { format!(" ({})", tuned.label) };
        (format!("A full run with these values{scope}"), format_command(tuned.run_command.iter().chain(&overrides)))
    });
    let basis = format!(
        "{}, then {}",
        format_count_with_noun(tuning.probes.len() as u64, "probe"),
        format_count_with_noun(tuning.fresh_fight_count, "fresh fight")
    );
    let mut findings = messages::list_broken_constraints(&goals);
    findings.extend(messages::has_wider_intervals(tuning).then(|| messages::describe_confirmation(tuning)));
    let mut report = Report {
        verdict: Some(verdict),
        answer: messages::build_answer(tuning, options, &goals),
        findings,
        screen: vec![
            Block::Table(goal_table.clone(), SCREEN_GOAL_COUNT),
            Block::Facts(vec![(command_label.into(), format_command(&overrides))]),
        ],
        charts: charts::build_charts(tuning, &goals),
        tables: vec![build_key_table(tuning), goal_table, build_probe_table(tuning, &goals)],
        commands: commands.collect(),
        summary: build_summary(scenarios, options, tuning, &goals),
        ..Report::for_scenario(&scenarios[0].scenario, &basis)
    };
    for TunedScenario { scenario, label, .. } in &scenarios[1..] {
        report.add_scenario_metadata(scenario, &format!(" ({label})"));
    }
    let mut titles: Vec<_> = scenarios.iter().map(|tuned| format_title(&tuned.scenario)).collect();
    titles.dedup();
    Report { title: super::join_truncated(titles, 3, ", "), ..report }
}

/// The first goal for each distinct metric and scope.
fn list_distinct_metrics<'a>(goals: &'a [GoalView]) -> Vec<&'a GoalView<'a>> {
    let mut names = std::collections::BTreeSet::new();
    goals.iter().filter(|goal| names.insert(goal.format_column_name())).collect()
}

fn build_key_table(tuning: &Tuning) -> Table {
    let describe_change = |key: &TunedKey| match (key.operator, key.original) {
        (_, None) => "was not set".to_owned(),
        _ if key.is_unchanged() => "unchanged".to_owned(),
        (_, Some(mean)) if key.is_composite => format!("from several values around {mean}"),
        (Operator::Set, Some(original)) => format!("from {original}"),
        (Operator::Multiply, _) => "a factor".to_owned(),
        (Operator::Add, _) => "an addend".to_owned(),
    };
    Table::builder("values", "Values", &tuning.keys)
        .text("key", "Key", |key| key.key.clone())
        .text("operator", HIDDEN, |key| key.operator)
        .setting("value", "Value", |key| key.value)
        .text("change", "Change", describe_change)
        .setting("low", "Searched from", |key| key.low)
        .setting("high", "Searched to", |key| key.high)
        .build("")
}

fn build_goal_table(tuning: &Tuning, options: &TuneOptions, goals: &[GoalView]) -> Table {
    let describe_goal = |goal: &&GoalView| match goal.result.goal.condition {
        Condition::Near(0.0) => format!("at most {}", goal.format.format_setting(options.tolerance)),
        Condition::Near(_) => {
            format!("within {} of {}", SHARE.format_setting(options.tolerance), goal.format_condition())
        }
        _ => goal.format_condition(),
    };
    let describe_verdict = |goal: &&GoalView| match goal.result.verdict {
        Verdict::Pass => "holds",
        Verdict::Undecided => "undecided",
        _ => "missed",
    };
    let mut rows: Vec<_> = goals.iter().collect();
    // The terminal shows only the first rows of a long table, and those must include every miss.
    if rows.len() > SCREEN_GOAL_COUNT {
        rows.sort_by_key(|goal| goal.result.verdict == Verdict::Pass);
    }
    Table::builder("goals", "Goals", &rows)
        .text("label", "Metric", |goal| capitalize(&goal.format_label()))
        .text("metric", HIDDEN, |goal| goal.result.goal.metric.clone())
        .text("scope", HIDDEN, |goal| goal.scope.clone())
        .text("kind", HIDDEN, |goal| if goal.result.is_constraint { "keep" } else { "goal" })
        .text("goal", "Goal", describe_goal)
        .number("min", HIDDEN, |goal| (goal.result.min, goal.format))
        .number("max", HIDDEN, |goal| (goal.result.max, goal.format))
        .estimate("value", "On fresh fights", |goal| (goal.result.estimate, goal.format))
        .text("result", "Result", describe_verdict)
        .build(messages::describe_confirmation(tuning))
}

fn build_probe_table(tuning: &Tuning, goals: &[GoalView]) -> Table {
    let mut probes: Vec<_> = tuning.probes.iter().collect();
    if tuning.keys.len() == 1 {
        probes.sort_by(|left, right| left.values[0].total_cmp(&right.values[0]));
    }
    probes.sort_by_key(|probe| probe.is_scan);
    let mut table = Table::builder("tune", "Every probe", &probes);
    for (index, key) in tuning.keys.iter().enumerate() {
        table = table.setting(&key.key, &key.key, |probe| probe.values[index]);
    }
    for (position, goal) in list_distinct_metrics(goals).into_iter().enumerate() {
        let heading = if position < SHOWN_METRIC_COUNT { capitalize(&goal.format_label()) } else { HIDDEN.to_owned() };
        table =
            table.estimate(&goal.format_column_name(), &heading, |probe| (probe.estimates[goal.index], goal.format));
    }
    table
        .count("fights", "Fights", |probe| probe.fight_count)
        .build("All probes start at the same fight. Those of a scan, if there was one, come last.")
}

fn build_summary(scenarios: &[TunedScenario], options: &TuneOptions, tuning: &Tuning, goals: &[GoalView]) -> Value {
    let scenario = &scenarios[0].scenario;
    let confirmed = list_distinct_metrics(goals).into_iter();
    let confirmed = confirmed.map(|goal| (goal.format_column_name(), json!(goal.result.estimate)));
    let causes = goals.iter().filter(|goal| goal.result.is_cause);
    let mut summary = json!({
        "name": scenario.name(),
        "fights": options.fight_count,
        "seed": scenario.plan.seed,
        "ending": tuning.outcome,
        "values": tuning.keys.iter().map(|key| (key.key.clone(), json!(key.value))).collect::<Map<_, _>>(),
        "sets": tuning.keys.iter().map(TunedKey::format_override).collect::<Vec<_>>(),
        "causes": causes.map(GoalView::format_goal).collect::<Vec<_>>(),
        "fresh_fights": tuning.fresh_fight_count,
        "confidence": tuning.confidence_level,
        "confirmed": confirmed.collect::<Map<_, _>>(),
    });
    if let [key] = &tuning.keys[..] {
        (summary["key"], summary["value"]) = (json!(key.key), json!(key.value));
        summary["set"] = json!(key.format_override());
    }
    if let [goal] = &options.goals[..]
        && let Condition::Near(value) = goal.condition
    {
        summary["goal"] = json!({ "metric": tuning.goals[0].goal.metric, "value": value });
    }
    summary
}
