//! The report of `sensitivity`.

use super::{find_target_band, join_truncated};
use crate::base::decimal::round_to_digits;
use crate::report::chart::{Axis, Chart, Plot, TargetBand, Tornado, TornadoRow};
use crate::report::{Block, Report, format_command};
use crate::scenario::Scenario;
use crate::stats::Estimate;
use crate::study::sensitivity::{InputEffect, MetricSensitivity, Sensitivity, TargetChance};
use crate::study::subset::FightSubset;
use crate::table::number_format::{SHARE, format_count, format_count_with_noun};
use crate::table::{Format, HIDDEN, Table, format_metric_label, format_metric_title};
use serde_json::{Map, Value, json};

/// The number of inputs that a sentence names.
const NAMED_INPUT_COUNT: usize = 3;
/// The number of inputs that the terminal shows for each metric.
const SCREEN_ROW_COUNT: usize = 5;

/// One metric's result, with its number format.
struct MetricView<'a> {
    result: &'a MetricSensitivity,
    format: Format,
}

/// `calibrate_command` is the `calibrate` command for this scenario, without its log.
pub fn build_report(scenario: &Scenario, sensitivity: &Sensitivity, calibrate_command: &[String]) -> Report {
    let get_format = |name: &str| Format::of(scenario.plan.schema.expect_metric(name));
    let views = sensitivity.metrics.iter().map(|result| MetricView { result, format: get_format(&result.metric) });
    let views: Vec<_> = views.collect();
    let input_count = views[0].result.effects.len() as u64;

    let targets = build_target_table(sensitivity, get_format);
    let rankings = views.iter().filter(|view| view.result.has_variance);
    let mut screen: Vec<_> = rankings.map(|view| Block::Table(view.build_screen_table(), SCREEN_ROW_COUNT)).collect();
    screen.extend((targets.row_count() > 0).then(|| Block::Table(targets.clone(), targets.row_count())));
    let findings = views[1..].iter().map(|view| view.describe(input_count));
    let findings = findings.chain(views.iter().filter_map(MetricView::describe_undefined_values));
    let charts = views.iter().enumerate().map(|(index, view)| view.build_chart(index, scenario, sensitivity));
    let basis = format!(
        "{}, {}",
        format_count_with_noun(input_count, "input"),
        format_count_with_noun(sensitivity.fight_count, "fight")
    );
    Report {
        answer: views[0].describe(input_count),
        findings: findings.chain(list_caveats(sensitivity)).collect(),
        screen,
        charts: charts.collect(),
        tables: vec![build_uncertainty_table(&views, sensitivity), targets, build_effect_table(&views, sensitivity)],
        commands: suggest_calibration(views[0].result, calibrate_command).into_iter().collect(),
        summary: build_summary(scenario, sensitivity),
        ..Report::for_scenario(scenario, &basis)
    }
}

impl MetricView<'_> {
    fn describe(&self, input_count: u64) -> String {
        let MetricSensitivity { metric, baseline, p5, p95, effects, .. } = self.result;
        let label = format_metric_label(metric);
        let [baseline, p5, p95] = [baseline, p5, p95].map(|estimate| self.format.format_value(estimate.value));
        if !self.result.has_effect && p5 == p95 {
            return format!(
                "The {label} is {baseline} as written, and no input changes it by more than simulation noise."
            );
        }
        let extent = if p5 == p95 { p5 } else { format!("from {p5} to {p95}") };
        let range = format!("The {label} is {baseline} as written, and {extent} in 90% of the combinations");
        if !self.result.has_variance {
            return format!("{range}. The fights are too few to split its variance among the inputs; raise --fights.");
        }
        if input_count == 1 {
            return format!("{range}, with only {} varied.", effects[0].key);
        }
        let describe_input = |effect: &InputEffect| format!("{} ({})", effect.key, format_index(effect.total_order));
        // An input is tied with the first if their intervals overlap.
        let leaders = effects.iter().take_while(|effect| effect.total_order.hi >= effects[0].total_order.lo);
        let ranking = match leaders.collect::<Vec<_>>()[..] {
            [leader] => format!("{} matters most", describe_input(leader)),
            ref tied => {
                let names = join_truncated(tied.iter().map(|effect| describe_input(effect)), NAMED_INPUT_COUNT, ", ");
                format!("{names} matter most, and are tied within sampling error")
            }
        };
        format!("{range} of the {input_count} inputs. By share of the variance, {ranking}.")
    }

    fn describe_undefined_values(&self) -> Option<String> {
        let MetricSensitivity { metric, undefined_fraction, .. } = self.result;
        let (label, fraction) = (format_metric_label(metric), SHARE.format_value(*undefined_fraction));
        let (state, treatment) = match metric.starts_with("ttk.p") {
            true => ("is not reached", "count it as the time limit there"),
            false => ("has no value", "leave those out"),
        };
        (*undefined_fraction > 0.0)
            .then(|| format!("The {label} {state} in {fraction} of the combinations; its indices {treatment}."))
    }

    fn build_screen_table(&self) -> Table {
        Table::builder("sensitivity", format_metric_title(&self.result.metric), &self.result.effects)
            .text("key", "Input", |effect| effect.key.clone())
            .text("range", "Range", |effect| format!("{} to {}", format_input(effect.low), format_input(effect.high)))
            .number("at_low", "At low", |effect| (effect.at_low.value, self.format))
            .number("at_high", "At high", |effect| (effect.at_high.value, self.format))
            .estimate("total_order", "Share of variance", |effect| (effect.total_order, SHARE))
            .build("")
    }

    fn build_chart(&self, index: usize, scenario: &Scenario, sensitivity: &Sensitivity) -> Chart {
        let MetricSensitivity { metric, baseline, effects, .. } = self.result;
        let mut effects: Vec<_> = effects.iter().collect();
        effects.sort_by(|left, right| measure_bar(right, *baseline).total_cmp(&measure_bar(left, *baseline)));
        let rows = effects.iter().map(|effect| TornadoRow {
            label: effect.key.clone(),
            low_label: format_input(effect.low),
            high_label: format_input(effect.high),
            at_low: effect.at_low,
            at_high: effect.at_high,
        });
        let tornado = Tornado {
            axis: Axis::new(format_metric_title(metric), self.format),
            baseline: baseline.value,
            rows: rows.collect(),
            target: find_target_band(scenario, metric),
        };
        let mut subtitle = format!(
            "One input at a time, over {} at each end of its range.",
            format_count_with_noun(sensitivity.end_fight_count, "fight")
        );
        if effects.len() > Tornado::MAX_ROW_COUNT {
            subtitle += &format!(" The largest {} of {}.", Tornado::MAX_ROW_COUNT, effects.len());
        }
        let title = format!("{} by input", format_metric_title(metric));
        Chart::new(format!("tornado_{index}"), title, subtitle, Plot::Tornado(tornado))
    }
}

/// The span of the baseline and both ends. A value that is not reached is larger than any other.
fn measure_bar(effect: &InputEffect, baseline: Estimate) -> f64 {
    let values = [effect.at_low, baseline, effect.at_high].map(|estimate| estimate.value.unwrap_or(1e12));
    values.into_iter().fold(f64::MIN, f64::max) - values.into_iter().fold(f64::MAX, f64::min)
}

/// An input's value to four significant digits.
fn format_input(value: f64) -> String {
    round_to_digits(value, 4).to_string()
}

fn format_index(index: Estimate) -> String {
    format!("{:.0}%", 100.0 * index.value.unwrap_or(0.0))
}

fn list_caveats(sensitivity: &Sensitivity) -> impl Iterator<Item = String> {
    let invalid = (sensitivity.invalid_fraction > 0.0).then(|| {
        let fraction = SHARE.format_value(sensitivity.invalid_fraction);
        format!("{fraction} of the combinations make the scenario invalid, and are left out; narrow the ranges.")
    });
    let fixed = (!sensitivity.fixed_keys.is_empty()).then(|| {
        format!(
            "Not varied, because the spread leaves a 0 or a small integer as it is: {}. [uncertainty] can give a range.",
            join_truncated(&sensitivity.fixed_keys, NAMED_INPUT_COUNT, ", ")
        )
    });
    invalid.into_iter().chain(fixed)
}

fn build_uncertainty_table(views: &[MetricView], sensitivity: &Sensitivity) -> Table {
    Table::builder("uncertainty", "With all inputs varying together", views)
        .text("metric", HIDDEN, |view| view.result.metric.clone())
        .text("label", "Metric", |view| format_metric_title(&view.result.metric))
        .estimate("baseline", "As written", |view| (view.result.baseline, view.format))
        .estimate("p5", "5th percentile", |view| (view.result.p5, view.format))
        .estimate("p50", "Median", |view| (view.result.p50, view.format))
        .estimate("p95", "95th percentile", |view| (view.result.p95, view.format))
        .number("undefined", HIDDEN, |view| (view.result.undefined_fraction, SHARE))
        .build(format!(
            "Percentiles over {} combinations, with each input uniform in its range.",
            format_count(sensitivity.combination_count)
        ))
}

fn build_target_table(sensitivity: &Sensitivity, get_format: impl Fn(&str) -> Format) -> Table {
    let describe_target = |target: &TargetChance| {
        let range = TargetBand { min: target.min, max: target.max }.format_range(get_format(&target.metric));
        format!("{} {range}", format_metric_title(&target.metric))
    };
    let mut note = format!("The share of {} combinations.", format_count(sensitivity.combination_count));
    if sensitivity.targets.iter().any(|target| matches!(target.subset, FightSubset::AffixSet(_))) {
        note += " A target for each set is shown for the sets that are nearest to missing it.";
    }
    Table::builder("targets", "Chance that each target holds", &sensitivity.targets)
        .text("metric", HIDDEN, |target| target.metric.clone())
        .text("target", "Target", describe_target)
        .text("fights", "Fights", |target| target.subset.to_string())
        .number("min", HIDDEN, |target| (target.min, get_format(&target.metric)))
        .number("max", HIDDEN, |target| (target.max, get_format(&target.metric)))
        .estimate("chance", "Chance", |target| (target.chance, SHARE))
        .build(note)
}

fn build_effect_table(views: &[MetricView], sensitivity: &Sensitivity) -> Table {
    let rows = views.iter().flat_map(|view| view.result.effects.iter().map(move |effect| (view, effect)));
    Table::builder("sensitivity", "The effect of each input", &rows.collect::<Vec<_>>())
        .text("key", "Input", |(_, effect)| effect.key.clone())
        .text("metric", "Metric", |(view, _)| view.result.metric.clone())
        .setting("value", HIDDEN, |(_, effect)| effect.value)
        .setting("low", "Low", |(_, effect)| effect.low)
        .setting("high", "High", |(_, effect)| effect.high)
        .estimate("at_low", "At low", |(view, effect)| (effect.at_low, view.format))
        .estimate("at_high", "At high", |(view, effect)| (effect.at_high, view.format))
        .estimate("change", HIDDEN, |(view, effect)| (effect.change, view.format.change()))
        .estimate("first_order", "First order", |(_, effect)| (effect.first_order, SHARE))
        .estimate("total_order", "Total order", |(_, effect)| (effect.total_order, SHARE))
        .build(format!(
            "Each end is over {}, with the other inputs as written. The Sobol indices are shares of the metric's \
             variance: the first order is what the input causes alone, and the total order adds its interactions.",
            format_count_with_noun(sensitivity.end_fight_count, "fight")
        ))
}

fn suggest_calibration(result: &MetricSensitivity, calibrate_command: &[String]) -> Option<(String, String)> {
    let leader = result.effects.first().filter(|_| result.has_variance)?;
    let range = format!("{}={}..{}", leader.key, leader.low, leader.high);
    let arguments =
        calibrate_command.iter().map(String::as_str).chain(["--observed", "playtest.csv", "--vary", &range]);
    Some(("Fit the top input to a log of real fights".into(), format_command(arguments)))
}

fn build_summary(scenario: &Scenario, sensitivity: &Sensitivity) -> Value {
    let uncertainty = sensitivity.metrics.iter().map(|result| {
        let percentiles = json!({
            "baseline": result.baseline.value,
            "p5": result.p5.value,
            "p50": result.p50.value,
            "p95": result.p95.value,
        });
        (result.metric.clone(), percentiles)
    });
    json!({
        "name": scenario.name(),
        "fights": sensitivity.fight_count,
        "seed": scenario.plan.seed,
        "uncertainty": uncertainty.collect::<Map<_, _>>(),
        "fixed_inputs": sensitivity.fixed_keys,
        "invalid_share": sensitivity.invalid_fraction,
    })
}
