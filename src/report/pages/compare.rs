//! The report of `compare`.

use super::{build_bar_chart, format_title, join_truncated, kills};
use crate::batch::Difference;
use crate::metric::{Measure, Unit};
use crate::report::chart::{self, Axis, Bar, Chart};
use crate::report::{Block, Report};
use crate::scenario::Scenario;
use crate::study::compare::{Comparison, Finding, InputChange, MetricChange, TickRounding};
use crate::table::number_format::{SECONDS, SHARE, format_count_with_noun};
use crate::table::{Format, HIDDEN, Table, capitalize, format_metric_label, format_metric_title};
use serde_json::{Map, Value, json};

/// The metrics that the headline reports first, if they changed.
const KEY_METRICS: [&str; 2] = ["win_rate", "ttk.p50"];

/// `requested_metrics` are displayed whatever their findings.
pub fn build_report(scenarios: [&Scenario; 2], comparison: &Comparison, requested_metrics: &[String]) -> Report {
    let [before, after] = scenarios;
    let is_requested = |change: &MetricChange| requested_metrics.contains(&change.name);
    let mut metrics: Vec<_> = comparison.metrics.iter().collect();
    metrics.sort_by_key(|change| !is_requested(change));
    let mut report = Report {
        title: match scenarios.map(format_title) {
            [first, second] if first == second => format!("{first}: before and after"),
            [first, second] => format!("{first} against {second}"),
        },
        basis: format!("{} each, on the same draws, seed {}", format_fight_count(comparison), before.plan.seed),
        answer: format_answer(comparison),
        findings: comparison
            .inputs
            .iter()
            .filter_map(|input| Some(format_rounding(&input.key, input.rounding?) + "."))
            .collect(),
        charts: build_charts(scenarios, comparison),
        tables: vec![build_input_table(&comparison.inputs), build_metric_table(&metrics, comparison)],
        facts: vec![("Seed".into(), before.plan.seed.to_string())],
        accent: before.get_boss_appearance().1,
        summary: build_summary(comparison, before.plan.seed),
        ..Report::default()
    };
    if select(comparison, Finding::Same).count() == metrics.len() {
        // The reason belongs in the headline, which is all that `--quiet` and a chat preview show.
        report.answer = [report.answer].into_iter().chain(report.findings.drain(..)).collect::<Vec<_>>().join(" ");
    }
    metrics.retain(|change| change.finding == Finding::Changed || is_requested(change));
    report.screen = build_screen(comparison, &metrics);
    report.add_scenario_metadata(before, " (before)");
    report.add_scenario_metadata(after, " (after)");
    report
}

/// Why a change of `key` is lost to rounding, without a full stop.
pub(in crate::report) fn format_rounding(key: &str, rounding: TickRounding) -> String {
    let ticks = format_count_with_noun(rounding.tick_count.into(), "tick");
    let subject = if rounding.is_fire_rate { "The cooldown" } else { "The duration" };
    format!("{subject} that {key} sets rounds to the same {ticks} before and after")
}

fn format_fight_count(comparison: &Comparison) -> String {
    format_count_with_noun(comparison.fight_count, "fight")
}

fn select(comparison: &Comparison, finding: Finding) -> impl Iterator<Item = &MetricChange> {
    comparison.metrics.iter().filter(move |change| change.finding == finding)
}

/// The first two inputs that differ, with their values unless those are long.
fn format_inputs(inputs: &[InputChange]) -> String {
    const MAX_VALUE_LENGTH: usize = 40;
    let format_input = |InputChange { key, before, after, change, .. }: &InputChange| {
        let [old, new] = change.format_values();
        match (before, after) {
            (None, _) if new.len() > MAX_VALUE_LENGTH => format!("{key} added"),
            (None, _) => format!("{key} set to {new}"),
            (_, None) => format!("{key} removed"),
            _ if old.len().max(new.len()) > MAX_VALUE_LENGTH => format!("{key} changed"),
            _ => format!("{key} at {new} instead of {old}"),
        }
    };
    match inputs {
        [first, second] => format!("{} and {}", format_input(first), format_input(second)),
        _ => {
            let others = format_count_with_noun(inputs.len().saturating_sub(2) as u64, "other change");
            let named = inputs.iter().take(2).map(format_input).collect::<Vec<_>>().join(", ");
            if inputs.len() > 2 { format!("{named} and {others}") } else { named }
        }
    }
}

fn format_change(MetricChange { name, difference, metric, .. }: &MetricChange) -> String {
    let format = Format::of(metric);
    let [before, after] = [difference.before, difference.after].map(|value| format.format_value(value));
    let change =
        difference.change.value.map_or_default(|_| format!(", {}", format.change().format_estimate(difference.change)));
    format!("the {} goes from {before} to {after}{change}", format_metric_label(name))
}

fn format_answer(comparison: &Comparison) -> String {
    let find_changed = |name| comparison.find_metric(name).filter(|change| change.finding == Finding::Changed);
    let key_changes: Vec<_> = KEY_METRICS.into_iter().filter_map(find_changed).map(format_change).collect();
    let result = match select(comparison, Finding::Changed).next() {
        Some(_) if !key_changes.is_empty() => key_changes.join("; "),
        Some(largest) => {
            format!("{}; the win rate and the median time to kill do not change significantly", format_change(largest))
        }
        None if comparison.inputs.is_empty() => return "Nothing changes: no input differs.".to_owned(),
        None if select(comparison, Finding::Same).count() == comparison.metrics.len() => {
            let (inputs, fights) = (format_inputs(&comparison.inputs), format_fight_count(comparison));
            return format!("Nothing changes with {inputs}: over {fights}, every metric differs by exactly 0.");
        }
        None => "no metric changes by more than noise".to_owned(),
    };
    capitalize(&format!("with {}, {result}.", format_inputs(&comparison.inputs)))
}

fn build_input_table(inputs: &[InputChange]) -> Table {
    Table::builder("inputs", "Differences in the input", inputs)
        .text("key", "Key", |input| input.key.clone())
        .text("before", "Before", |input| input.change.format_values()[0].clone())
        .text("after", "After", |input| input.change.format_values()[1].clone())
        .build("Of the keys that can affect a fight.")
}

fn format_correction(comparison: &Comparison) -> String {
    format!(
        "Findings use wider intervals than the 95% ones shown (Holm's correction over {} metrics)",
        comparison.metrics.len()
    )
}

fn build_metric_table(changes: &[&MetricChange], comparison: &Comparison) -> Table {
    let get_format = |change: &MetricChange| Format::of(&change.metric);
    Table::builder("compare", "Differences in the results", changes)
        .text("metric", HIDDEN, |change| change.name.clone())
        .text("label", "Metric", |change| format_metric_title(&change.name))
        .number("before", "Before", |change| (change.difference.before, get_format(change)))
        .number("after", "After", |change| (change.difference.after, get_format(change)))
        .estimate("diff", "Change", |change| (change.difference.change, get_format(change).change()))
        .text("finding", "Finding", |change| change.finding)
        .estimate("corrected", HIDDEN, |change| (change.corrected, get_format(change).change()))
        .build(format!(
            "Over {}, each simulated under both scenarios. {}, so that equivalent scenarios show any change with a \
             probability of at most 5%.",
            format_fight_count(comparison),
            format_correction(comparison)
        ))
}

fn build_screen(comparison: &Comparison, displayed: &[&MetricChange]) -> Vec<Block> {
    let mut blocks = vec![];
    if !comparison.inputs.is_empty() {
        blocks.push(Block::Table(build_input_table(&comparison.inputs), 12));
    }
    if !displayed.is_empty() {
        let are_all_changed = displayed.iter().all(|change| change.finding == Finding::Changed);
        let hidden: &[&str] = if are_all_changed { &["finding"] } else { &[] };
        blocks.push(Block::Table(build_metric_table(displayed, comparison).without_columns(hidden), 20));
    }
    let list_labels =
        |finding| join_truncated(select(comparison, finding).map(|change| format_metric_label(&change.name)), 6, "; ");
    let (ttk_change, noise) = (comparison.ttk_where_both_kill.change, list_labels(Finding::Noise));
    let both_kill = ttk_change.value.filter(|change| *change != 0.0).map_or_default(|_| {
        let fights = format_count_with_noun(comparison.both_kill_count, "fight");
        format!("{}, over the {fights} with a kill on both sides", SECONDS.change().format_estimate(ttk_change))
    });
    let has_verdict = !displayed.is_empty() || !noise.is_empty();
    let correction = if has_verdict { format_correction(comparison) } else { String::new() };
    let facts = [
        ("Change in mean TTK", both_kill),
        ("Only noise", noise),
        ("Defined on one side only", list_labels(Finding::Undefined)),
        ("Correction", correction),
    ];
    let facts: Vec<_> =
        facts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| (label.to_owned(), text)).collect();
    blocks.extend((!facts.is_empty()).then_some(Block::Facts(facts)));
    blocks
}

fn build_charts([before, after]: [&Scenario; 2], comparison: &Comparison) -> Vec<Chart> {
    let [aggregate_before, aggregate_after] = &comparison.aggregates;
    let sides = [
        ("before", chart::BLUE, aggregate_before, before.plan.units),
        ("after", chart::ORANGE, aggregate_after, after.plan.units),
    ];
    let build_bar = |change: &MetricChange, estimate| {
        let colour = if change.finding == Finding::Changed { chart::ORANGE } else { chart::GREY };
        Bar::new(format_metric_title(&change.name), colour, estimate)
    };
    let rates = before.plan.schema.metrics.iter().filter(|metric| matches!(metric.measure, Measure::Rate(_)));
    let rates = rates.filter_map(|metric| comparison.find_metric(&metric.name));
    let others = comparison
        .metrics
        .iter()
        .filter(|change| change.metric.unit() != Unit::Share && change.finding != Finding::Same);
    let relative_bars = others.filter_map(|change| {
        let Difference { before, change: estimate, .. } = change.difference;
        let base = before.filter(|before| *before > 0.0 && estimate.value.is_some())?;
        Some(build_bar(change, estimate.map(|value| value / base)))
    });
    let subtitle =
        format!("After minus before, over {} each, with 95% intervals. Grey is noise.", format_fight_count(comparison));
    let charts = [
        Some(kills::build_kill_curve(&sides, before.plan.units.seconds(before.plan.max_duration()))),
        build_bar_chart(
            "outcomes",
            "Change in the outcomes",
            &subtitle,
            Axis::new("Share of all fights", SHARE.change()),
            rates.map(|change| build_bar(change, change.difference.change)),
        ),
        build_bar_chart(
            "changes",
            "The largest other changes",
            &subtitle,
            Axis::new("Change, relative to before", SHARE),
            relative_bars,
        ),
    ];
    charts.into_iter().flatten().collect()
}

fn convert_difference(Difference { before, after, change }: &Difference) -> Value {
    json!({ "before": before, "after": after, "diff": change.value, "lo": change.lo, "hi": change.hi })
}

fn build_summary(comparison: &Comparison, seed: u64) -> Value {
    let metrics = comparison.metrics.iter().map(|change| {
        let mut entry = convert_difference(&change.difference);
        entry["finding"] = json!(change.finding);
        entry["corrected"] =
            json!({ "lo": change.corrected.lo, "hi": change.corrected.hi, "confidence": change.corrected_confidence });
        (change.name.clone(), entry)
    });
    let mut both_kill = convert_difference(&comparison.ttk_where_both_kill);
    both_kill["fights"] = comparison.both_kill_count.into();
    json!({
        "fights": comparison.fight_count,
        "seed": seed,
        "inputs": comparison.inputs,
        "metrics": metrics.collect::<Map<_, _>>(),
        "ttk_where_both_kill": both_kill,
    })
}
