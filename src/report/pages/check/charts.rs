//! The charts of `check`: the largest moves, the win rates, and each scenario's trend.

use super::entry::{ScenarioEntry, sort_by_verdict};
use super::messages::format_subject;
use super::moves::list_largest_moves;
use crate::report::chart::{self, Axis, Bar, Chart, Lines, Plot, Series, Style};
use crate::report::pages::{build_bar_chart, find_target_band};
use crate::stats::Estimate;
use crate::store::history::HistoryRecord;
use crate::study::Verdict;
use crate::table::number_format::{COUNT, FACTOR, SHARE, format_count_with_noun};
use crate::table::{format_metric_label, format_metric_title};

/// The metrics that have a trend chart.
pub const TREND_METRICS: [&str; 2] = ["win_rate", "ttk.p50"];
/// A trend shows this many of the latest checks.
const MAX_TREND_POINT_COUNT: usize = 120;
/// This many scenarios get trend charts, from the worst verdict.
const MAX_TREND_SCENARIO_COUNT: usize = 12;
const SHORT_COMMIT_LENGTH: usize = 7;
const DATE_LENGTH: usize = "2000-01-01".len();

pub fn build_charts(entries: &[ScenarioEntry], history: &[HistoryRecord]) -> Vec<Chart> {
    let mut charts: Vec<_> = [build_move_chart(entries), build_win_chart(entries)].into_iter().flatten().collect();
    for (index, entry) in sort_by_verdict(entries).into_iter().take(MAX_TREND_SCENARIO_COUNT).enumerate() {
        let records: Vec<_> = history.iter().filter(|record| record.scenario == entry.name).collect();
        let records = &records[records.len().saturating_sub(MAX_TREND_POINT_COUNT)..];
        charts.extend(TREND_METRICS.into_iter().filter_map(|metric| build_trend_chart(entry, index, metric, records)));
    }
    charts
}

fn build_win_chart(entries: &[ScenarioEntry]) -> Option<Chart> {
    let bars = sort_by_verdict(entries).into_iter().filter_map(|entry| {
        let colour = if entry.get_verdict() == Verdict::Pass { chart::BLUE } else { chart::RED };
        let target = find_target_band(entry.get_scenario()?, "win_rate");
        Some(Bar { target, ..Bar::new(&entry.name, colour, entry.get_estimate("win_rate").0) })
    });
    let subtitle = "Of all fights. A red scenario did not pass.";
    build_bar_chart("wins", "Win rate of each scenario", subtitle, Axis::new("Wins", SHARE), bars)
}

fn build_move_chart(entries: &[ScenarioEntry]) -> Option<Chart> {
    let bars = list_largest_moves(entries).into_iter().map(|change| {
        let colour = if change.check.is_regression() { chart::RED } else { chart::GREY };
        Bar::new(format!("{}: {}", change.entry.name, format_subject(change.check)), colour, change.in_tolerances)
    });
    let subtitle = "The change from the baseline, where 1 is the tolerance. Red is a regression.";
    build_bar_chart(
        "moves",
        "The largest moves",
        subtitle,
        Axis::new("Multiples of the tolerance", FACTOR.change()),
        bars,
    )
}

/// The record's date, and its abbreviated commit after `separator`.
fn format_record_label(record: &HistoryRecord, separator: &str) -> String {
    let get_prefix = |text: &str, length| text.chars().take(length).collect::<String>();
    let commit = record.commit.as_ref().map(|commit| format!("{separator}{}", get_prefix(commit, SHORT_COMMIT_LENGTH)));
    get_prefix(&record.time, DATE_LENGTH) + &commit.unwrap_or_default()
}

/// The index of each record that accepted a baseline, or is the first with another baseline.
fn find_accepted_baselines(records: &[&HistoryRecord]) -> Vec<usize> {
    let mut previous_checksum = None;
    let mut indices = vec![];
    for (index, baseline) in
        records.iter().enumerate().filter_map(|(index, record)| Some((index, record.baseline.as_ref()?)))
    {
        let is_replaced =
            previous_checksum.replace(baseline.checksum).is_some_and(|previous| previous != baseline.checksum);
        indices.extend((baseline.accepted || is_replaced).then_some(index));
    }
    indices
}

/// `None` if no record has a value of `metric`. `index` makes the chart's file name unique.
fn build_trend_chart(entry: &ScenarioEntry, index: usize, metric: &str, records: &[&HistoryRecord]) -> Option<Chart> {
    let list_points = |get_estimate: &dyn Fn(&HistoryRecord) -> Option<Estimate>| -> Vec<_> {
        (0..).map(f64::from).zip(records).map(|(x, record)| (x, get_estimate(record).unwrap_or_default())).collect()
    };
    let results = list_points(&|record| record.metrics.get(metric).copied());
    let baselines = list_points(&|record| record.baseline.as_ref()?.metrics.get(metric).copied().map(Estimate::exact));
    if results.iter().all(|(_, estimate)| estimate.value.is_none()) {
        return None;
    }
    let series = vec![
        Series::new("baseline", chart::ORANGE, Style::Steps, baselines),
        Series::new("result", chart::BLUE, Style::Curve, results),
    ];
    let markers = find_accepted_baselines(records)
        .into_iter()
        .map(|index| (index as f64, format!("baseline accepted, {}", format_record_label(records[index], " "))));
    let labels = (0..).map(f64::from).zip(records).map(|(x, record)| (x, format_record_label(record, "\n")));
    let y_axis = Axis::new(format_metric_title(metric), entry.get_format(metric));
    let lines = Lines::new(Axis::new("Date and commit of each check", COUNT), y_axis, series)
        .with_target(find_target_band(entry.get_scenario()?, metric))
        .with_markers(markers)
        .with_x_labels(labels.collect());

    Some(Chart::new(
        format!("trend_{}_{index}", metric.replace('.', "_")),
        format!("{}: trend of the {}", entry.name, format_metric_label(metric)),
        format!("Over all fights of each of the last {}.", format_count_with_noun(records.len() as u64, "check")),
        Plot::Lines(lines),
    ))
}
