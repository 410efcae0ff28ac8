//! The report of `calibrate`.

use super::{build_bar_chart, join_truncated};
use crate::base::decimal::round_to_digits;
use crate::report::chart::{Axis, BLUE, Bar, Chart, Colour, GREEN, Lines, ORANGE, Plot, Series, Style};
use crate::report::junit::Case;
use crate::report::{Block, Report, format_command};
use crate::scenario::Scenario;
use crate::study::Verdict;
use crate::study::calibrate::{
    Aspect, Calibration, Comparison, FittedParameter, GoodnessOfFit, MIN_FINISHED_FIGHT_COUNT, Statistic,
};
use crate::table::number_format::{FACTOR, HP, SECONDS, SHARE, format_count, format_count_with_noun};
use crate::table::{Format, HIDDEN, Table, capitalize};
use serde_json::json;
use std::collections::BTreeSet;

const MAX_LISTED_DIFFERENCE_COUNT: usize = 6;
/// The maximum number of variants that get their own charts.
const MAX_CHARTED_VARIANT_COUNT: usize = 6;

/// `unread_headers` are the log's other columns, and `run_command` runs the scenario with the flags of this command.
pub fn build_report(
    scenario: &Scenario,
    calibration: &Calibration,
    unread_headers: &BTreeSet<String>,
    run_command: &[String],
) -> Report {
    let (test, parameters) = (calibration.get_final_test(), &calibration.fitted_parameters);
    let (answer, differences) = (describe_verdict(calibration), list_differences(test));
    let has_variants = test.comparisons.iter().any(|comparison| comparison.variant.is_some());
    let title = if parameters.is_empty() { "The log and the scenario" } else { "The log and the fitted scenario" };
    let mut tables = vec![build_comparison_table("calibration", title, test, has_variants)];
    if !parameters.is_empty() {
        tables.insert(0, build_parameter_table(parameters));
    }
    let mut screen: Vec<_> = tables.iter().map(|table| Block::Table(table.without_columns(&["fights"]), 24)).collect();
    if !parameters.is_empty() {
        let title = "The log and the scenario as given";
        tables.push(build_comparison_table("before_fit", title, &calibration.initial_test, has_variants));
    }
    let log_facts = list_log_facts(calibration, unread_headers);
    screen.push(Block::Facts(log_facts.clone()));

    let flags = parameters.iter().flat_map(|parameter| ["--set", &parameter.assignment]);
    let purpose = match test.verdict {
        Verdict::Fail => "Run the closest values, which do not fit the log",
        _ if parameters.iter().any(is_undetermined) => "Run one of the many sets of values that fit the log",
        _ => "Run the fitted scenario",
    };
    let command = (purpose.to_owned(), format_command(run_command.iter().map(String::as_str).chain(flags)));
    let basis = format!("{} in the log", format_count_with_noun(calibration.observed_count, "fight"));
    let mut report = Report {
        verdict: Some(test.verdict),
        cases: vec![Case {
            suite: scenario.name().to_owned(),
            name: "fits the log".into(),
            verdict: test.verdict,
            message: [&answer].into_iter().chain(&differences).cloned().collect::<Vec<_>>().join(" "),
        }],
        answer,
        findings: [differences, list_fit_caveats(calibration)].concat(),
        screen,
        charts: build_charts(calibration),
        tables,
        commands: (!parameters.is_empty()).then_some(command).into_iter().collect(),
        summary: build_summary(scenario, calibration),
        ..Report::for_scenario(scenario, &basis)
    };
    report.facts.extend(log_facts);
    report
}

fn build_summary(scenario: &Scenario, calibration: &Calibration) -> serde_json::Value {
    let test = calibration.get_final_test();
    let fitted = calibration.fitted_parameters.iter().map(|parameter| {
        let entry = json!({
            "value": parameter.estimate.value,
            "lo": parameter.estimate.lo,
            "hi": parameter.estimate.hi,
            "set": parameter.assignment,
            "confounded_with": parameter.confounded_with,
            "unconstrained": parameter.is_unconstrained,
        });
        (parameter.key.clone(), entry)
    });
    json!({
        "name": scenario.name(),
        "seed": scenario.plan.seed,
        "verdict": test.verdict,
        "alpha": calibration.alpha,
        "p_value": test.p_value,
        "observed_fights": calibration.observed_count,
        "quit_fights": calibration.quit_count,
        "simulated_fights": test.simulated_count,
        "duration_resolution_s": calibration.duration_resolution_s,
        "before_fit": calibration.fitted_test.as_ref().map(|_| {
            json!({ "verdict": calibration.initial_test.verdict, "p_value": calibration.initial_test.p_value })
        }),
        "fitted": serde_json::Map::from_iter(fitted),
    })
}

fn is_undetermined(parameter: &FittedParameter) -> bool {
    parameter.is_unconstrained || !parameter.confounded_with.is_empty()
}

/// A key's value with four significant digits.
fn format_key_value(value: Option<f64>) -> String {
    value.map_or("not set".into(), |value| round_to_digits(value, 4).to_string())
}

fn format_interval(parameter: &FittedParameter) -> String {
    format!("{} to {}", format_key_value(parameter.estimate.lo), format_key_value(parameter.estimate.hi))
}

fn describe_verdict(calibration: &Calibration) -> String {
    let (test, parameters) = (calibration.get_final_test(), &calibration.fitted_parameters);
    let join_keys =
        |parameters: Vec<&FittedParameter>| join_truncated(parameters.iter().map(|parameter| &parameter.key), 8, ", ");
    let describe = |parameter: &FittedParameter| {
        format!("{} = {} ({})", parameter.key, format_key_value(parameter.estimate.value), format_interval(parameter))
    };
    let (undetermined, determined): (Vec<_>, Vec<_>) =
        parameters.iter().partition(|parameter| is_undetermined(parameter));
    let values = join_truncated(determined.iter().copied().map(describe), 8, ", ");
    match test.verdict {
        Verdict::Undecided => format!(
            "Too few fights to judge: the log has {} that ended, and the test needs {MIN_FINISHED_FIGHT_COUNT}.",
            calibration.observed_count - calibration.quit_count
        ),
        Verdict::Pass if parameters.is_empty() => format!(
            "The scenario could have produced this log: nothing differs significantly at alpha = {}.",
            calibration.alpha
        ),
        Verdict::Pass if undetermined.is_empty() => format!("The log fits with {values}."),
        Verdict::Pass => format!(
            "The log cannot determine {}: many different values fit it equally well.{}",
            join_keys(undetermined),
            if determined.is_empty() { String::new() } else { format!(" It does determine {values}.") }
        ),
        _ if parameters.is_empty() => {
            let differing = test.comparisons.iter().filter(|comparison| comparison.differs);
            let aspects = BTreeSet::from_iter(differing.map(|comparison| describe_aspect(comparison.aspect)));
            format!("The scenario does not match this log. They differ in: {}.", join_truncated(aspects, 6, "; "))
        }
        _ => format!(
            "No values of {} were found that explain this log. The cause is another input, or lies outside the ranges.",
            join_keys(parameters.iter().collect())
        ),
    }
}

fn describe_aspect(aspect: Aspect) -> &'static str {
    match aspect {
        Aspect::Outcome => "outcomes",
        Aspect::KillDuration => "duration of kills",
        Aspect::LossDuration => "duration of deaths and timeouts",
        Aspect::DamageTaken => "damage taken",
        Aspect::KilledBy => "causes of death",
        Aspect::Phase => "phases reached",
    }
}

fn get_unit_format(aspect: Aspect) -> Format {
    if aspect == Aspect::DamageTaken { HP } else { SECONDS }
}

fn get_statistic_format(comparison: &Comparison) -> Format {
    if comparison.statistic == Statistic::Median { get_unit_format(comparison.aspect) } else { SHARE }
}

fn describe_statistic(comparison: &Comparison) -> String {
    let (aspect, format) = (describe_aspect(comparison.aspect), get_unit_format(comparison.aspect));
    match (&comparison.statistic, comparison.aspect) {
        (Statistic::FractionOf(name), Aspect::KilledBy) => format!("deaths caused by {name}"),
        (Statistic::FractionOf(name), Aspect::Phase) => format!("fights that end in phase {name}"),
        (Statistic::FractionOf(name), _) => format!("{name} rate"),
        (Statistic::Median, _) => format!("median {aspect}"),
        (Statistic::FractionBelow(limit), _) => format!("{aspect} below {}", format.format_value(*limit)),
        (Statistic::FractionAbove(limit), _) => format!("{aspect} above {}", format.format_value(*limit)),
    }
}

/// The differences, in the order of the table. A tail is omitted if its aspect's median already differs.
fn list_differences(test: &GoodnessOfFit) -> Vec<String> {
    let mut differing: Vec<_> = test.comparisons.iter().filter(|comparison| comparison.differs).collect();
    differing.dedup_by(|later, earlier| {
        earlier.statistic == Statistic::Median
            && earlier.observed.value != earlier.simulated.value
            && (&later.variant, later.aspect) == (&earlier.variant, earlier.aspect)
    });
    let describe = |comparison: &&Comparison| {
        let format = get_statistic_format(comparison);
        let simulated = if comparison.is_impossible {
            "impossible in the scenario".to_owned()
        } else {
            format!("{} simulated", format.format_value(comparison.simulated.value))
        };
        format!(
            "{}{}: {} in the log, {simulated}.",
            capitalize(&describe_statistic(comparison)),
            comparison.variant.as_ref().map_or_default(|variant| format!(" (variant {variant})")),
            format.format_estimate(comparison.observed)
        )
    };
    let mut descriptions: Vec<_> = differing.iter().take(MAX_LISTED_DIFFERENCE_COUNT).map(describe).collect();
    if differing.len() > MAX_LISTED_DIFFERENCE_COUNT {
        descriptions.push("The table marks the other differences.".into());
    }
    descriptions
}

fn list_fit_caveats(calibration: &Calibration) -> Vec<String> {
    let (parameters, mut caveats) = (&calibration.fitted_parameters, vec![]);
    let has_failed = calibration.get_final_test().verdict == Verdict::Fail;
    for parameter in parameters {
        let (key, interval) = (&parameter.key, format_interval(parameter));
        let reaches_limit =
            parameter.estimate.lo <= Some(parameter.range[0]) || parameter.estimate.hi >= Some(parameter.range[1]);
        if !parameter.confounded_with.is_empty() {
            let partners = parameter.confounded_with.join(" and ");
            caveats.push(format!(
                "The log cannot tell {key} apart from {partners}: it can be anything from {interval}. Measure one of \
                 them directly."
            ));
        } else if parameter.is_unconstrained {
            caveats.push(format!("The log does not constrain {key}: it can be anything from {interval}."));
        } else if reaches_limit {
            caveats.push(format!("The interval of {key} reaches the end of its range; a wider range may fit better."));
        }
    }
    if !parameters.is_empty() && !has_failed {
        if calibration.initial_test.verdict == Verdict::Pass {
            caveats.push("The scenario as given also passes the test, so this log does not call for a change.".into());
        }
        caveats.push(
            "The intervals assume that all other inputs are right; one that was not varied may fit as well.".into(),
        );
    }
    caveats
}

fn list_log_facts(calibration: &Calibration, unread_headers: &BTreeSet<String>) -> Vec<(String, String)> {
    let quits = format!("{}, counted as censored", format_count(calibration.quit_count));
    let facts = [
        ("Durations", Some(format!("read as rounded to {} s, in either direction", calibration.duration_resolution_s))),
        ("Quit fights", (calibration.quit_count > 0).then_some(quits)),
        ("Unread columns", (!unread_headers.is_empty()).then(|| join_truncated(unread_headers, 8, ", "))),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?))).collect()
}

fn build_parameter_table(parameters: &[FittedParameter]) -> Table {
    let format_range =
        |parameter: &FittedParameter| parameter.range.map(|limit| format_key_value(Some(limit))).join(" to ");
    Table::builder("fitted", "Fitted inputs", parameters)
        .text("key", "Key", |parameter| parameter.key.clone())
        .text("before", "Before", |parameter| format_key_value(parameter.initial_value))
        .estimate("value", HIDDEN, |parameter| (parameter.estimate, FACTOR))
        .text("set", "Best fit", |parameter| format!("--set {}", parameter.assignment))
        .text("interval", "95% interval", format_interval)
        .text("range", "Searched", format_range)
        .build("Each interval holds the values that fit the log for some values of the other keys. A draw is given by its midpoint.")
}

fn build_comparison_table(name: &'static str, title: &str, test: &GoodnessOfFit, has_variants: bool) -> Table {
    let variant_heading = if has_variants { "Variant" } else { HIDDEN };
    Table::builder(name, title, &test.comparisons)
        .text("variant", variant_heading, |comparison| comparison.variant.clone().unwrap_or_default())
        .text("aspect", HIDDEN, |comparison| comparison.aspect)
        .text("statistic", "Statistic", |comparison| capitalize(&describe_statistic(comparison)))
        .count("fights", "Logged fights", |comparison| comparison.observed_count)
        .estimate("observed", "Log", |comparison| (comparison.observed, get_statistic_format(comparison)))
        .estimate("simulated", "Simulated", |comparison| (comparison.simulated, get_statistic_format(comparison)))
        .number("p_value", HIDDEN, |comparison| (comparison.p_value, FACTOR))
        .text("differs", "Differs", |comparison| if comparison.differs { "yes" } else { "no" })
        .build(format!(
            "Against {}, rounded and quit like the logged ones. A difference is judged with wider intervals than \
             those shown, corrected for all rows.",
            format_count_with_noun(test.simulated_count, "simulated fight")
        ))
}

/// Each variant's kill curves and outcomes.
fn build_charts(calibration: &Calibration) -> Vec<Chart> {
    let mut tests: Vec<(&str, Colour, &GoodnessOfFit)> = vec![("scenario", BLUE, &calibration.initial_test)];
    tests.extend(calibration.fitted_test.as_ref().map(|test| ("fitted scenario", GREEN, test)));
    let quits = if calibration.quit_count > 0 { " Simulated players quit as often as the logged ones." } else { "" };
    let mut charts = vec![];
    for (index, curve) in calibration.initial_test.kill_curves.iter().enumerate().take(MAX_CHARTED_VARIANT_COUNT) {
        let name_suffix = if index == 0 { String::new() } else { format!("_{}", index + 1) };
        let title_suffix = curve.variant.as_ref().map_or_default(|variant| format!(": {variant}"));
        let subtitle = format!("Of all fights. The log has {}.{quits}", format_count(curve.observed_count));

        let log_series = Series::new("log", ORANGE, Style::Steps, curve.observed.clone());
        let simulated_series = tests.iter().map(|(label, colour, test)| {
            Series::new(*label, *colour, Style::Steps, test.kill_curves[index].simulated.clone())
        });
        let (x, y) = (Axis::new("Time from the spawn", SECONDS), Axis::new("Fights with a kill by then", SHARE));
        let lines =
            Lines::new(x, y, [log_series].into_iter().chain(simulated_series).collect()).with_y_values([0.0, 1.0]);
        let title = format!("Kills by time{title_suffix}");
        charts.push(Chart::new(format!("kills_by_time{name_suffix}"), title, &subtitle, Plot::Lines(lines)));

        let mut bars = vec![];
        let is_outcome =
            |comparison: &&Comparison| comparison.aspect == Aspect::Outcome && comparison.variant == curve.variant;
        for comparison in calibration.get_final_test().comparisons.iter().filter(is_outcome) {
            let (label, (test_label, colour, _)) = (describe_statistic(comparison), tests[tests.len() - 1]);
            bars.push(Bar::new(format!("{label}, log"), ORANGE, comparison.observed));
            bars.push(Bar::new(format!("{label}, {test_label}"), colour, comparison.simulated));
        }
        let (name, title) = (format!("outcomes{name_suffix}"), format!("Outcomes{title_suffix}"));
        charts.extend(build_bar_chart(&name, &title, &subtitle, Axis::new("Fights", SHARE), bars));
    }
    charts
}
