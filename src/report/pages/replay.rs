//! The report of `replay`, and the chart of a timeline.

use crate::FightRow;
use crate::report::Report;
use crate::report::chart::{self, Axis, Chart, Lines, Plot, Series, Style};
use crate::report::combat_log::{Line, MAX_FOLD_SECONDS};
use crate::scenario::Scenario;
use crate::stats::Estimate;
use crate::study::timeline::{Marker, MarkerKind, Sample, Timeline};
use crate::table::Table;
use crate::table::number_format::{HP, SECONDS, SHARE, format_count};

/// The maximum number of log lines in a report.
pub const MAX_LINE_COUNT: usize = 5_000;
/// The maximum number of markers on a chart, each of which has a legend entry.
const MAX_MARKER_COUNT: usize = 20;

fn format_subject(scenario: &Scenario, timeline: &Timeline) -> String {
    format!("{} {}", if scenario.is_level() { "Attempt" } else { "Fight" }, timeline.fight_index)
}

fn format_marker(kind: &MarkerKind) -> String {
    match kind {
        MarkerKind::Fight { repeat: 1, name, .. } => name.clone(),
        MarkerKind::Fight { repeat, name, .. } => format!("{name}, fight {repeat}"),
        MarkerKind::Phase(phase) => format!("phase {phase}"),
        MarkerKind::Wave(name) => format!("wave {name}"),
        MarkerKind::Interaction(id) | MarkerKind::Affix(id) => id.clone(),
    }
}

/// Up to [`MAX_MARKER_COUNT`] markers. Stages are selected first, then phases, then a stage's later fights.
fn select_markers(timeline: &Timeline) -> Vec<&Marker> {
    let mut markers: Vec<_> = timeline.markers.iter().collect();
    markers.sort_by_key(|marker| match marker.kind {
        MarkerKind::Fight { repeat: 1, .. } => 0,
        MarkerKind::Phase(_) => 1,
        MarkerKind::Fight { .. } => 2,
        _ => 3,
    });
    markers.truncate(MAX_MARKER_COUNT);
    markers
}

fn format_caption(scenario: &Scenario, timeline: &Timeline) -> String {
    let mut caption = format!("{}, exactly as simulated.", format_subject(scenario, timeline));
    if scenario.is_level() {
        caption += " The rests between fights are omitted.";
    }
    if timeline.markers.iter().any(|marker| !matches!(marker.kind, MarkerKind::Fight { .. } | MarkerKind::Phase(_))) {
        caption += " A letter marks the first occurrence of each wave, interaction and defined affix.";
    }
    if timeline.markers.len() > MAX_MARKER_COUNT {
        caption += &format!(" {MAX_MARKER_COUNT} of {} markers are shown.", timeline.markers.len());
    }
    caption
}

pub fn build_timeline_chart(name: &str, title: &str, scenario: &Scenario, timeline: &Timeline) -> Chart {
    let build_series = |name: &str, colour, get_fraction: fn(&Sample) -> Option<f64>| {
        let points = timeline.samples.iter().map(|sample| {
            (sample.time, get_fraction(sample).map_or_default(|fraction| Estimate::around(fraction, None)))
        });
        Series::new(name, colour, Style::Steps, points)
    };
    let (boss_name, bar_colour) = scenario.get_boss_appearance();
    let bar_colour = bar_colour.unwrap_or(chart::BLUE);
    let [hull_colour, shield_colour] = chart::choose_contrasting_colours(bar_colour);
    let waves = timeline.wave_times.iter().map(|time| (*time, Estimate::around(0.0, None)));
    let mut series = vec![
        build_series("shield", shield_colour, |sample| sample.shield),
        build_series("hull", hull_colour, |sample| Some(sample.hull)),
        build_series(boss_name.unwrap_or("enemy HP"), bar_colour, |sample| Some(sample.bar)),
        Series::new("a wave arrives", chart::RED, Style::Dots, waves),
    ];
    series.retain(|series| series.points.iter().any(|(_, estimate)| estimate.value.is_some()));

    let immune_periods = timeline.immune_periods.iter().map(|period| [period.start, period.end]);
    let lines = Lines::new(Axis::new("Time from the spawn", SECONDS), Axis::new("Remaining", SHARE), series)
        .with_y_values([0.0, 1.0])
        .with_shaded_ranges("immune", immune_periods.collect())
        .with_markers(select_markers(timeline).into_iter().map(|marker| (marker.time, format_marker(&marker.kind))));
    Chart::new(name, title, format_caption(scenario, timeline), Plot::Lines(lines))
}

fn format_answer(scenario: &Scenario, timeline: &Timeline, row: &FightRow) -> String {
    let get_text = |column: &str| row[column].as_str().unwrap_or_default();
    let time = format!("{:.2} s", row["duration_s"].as_f64().unwrap_or_default());
    let (bar, killer) = (SHARE.format_value(row["bar_left"].as_f64()), get_text("killed_by"));
    let outcome = match get_text("outcome") {
        "win" => format!("a win after {time}, with {} of hull left", HP.format_value(row["hull_left"].as_f64())),
        "trade" => format!("a trade after {time}: the bar was emptied, and {killer} killed the player"),
        "death" => format!("a death to {killer} after {time}, with {bar} of the bar left"),
        _ => format!("a timeout after {time}, with {bar} of the bar left"),
    };
    let mut answer = format!("{} is {outcome}.", format_subject(scenario, timeline));
    if scenario.is_level() {
        let (stage, win_count, fight_count) = (&row["stage"], &row["fights_won"], scenario.plan.level_fights().len());
        answer += &format!(" It ended in stage {stage}, with {win_count} of the level's {fight_count} fights won.");
    }
    answer
}

/// `lines` is the start of the folded log, which has `line_count` lines in all.
pub fn build_report(
    scenario: &Scenario,
    timeline: &Timeline,
    lines: &[Line],
    line_count: u64,
    row: FightRow,
) -> Report {
    let mut note = format!("Repeated events share a line for up to {MAX_FOLD_SECONDS} s, or until the fight changes.");
    if line_count > lines.len() as u64 {
        let [shown, total] = [lines.len() as u64, line_count].map(format_count);
        note += &format!(" The files hold the first {shown} of {total} lines; the command prints them all.");
    }
    let log = Table::builder("log", "Combat log", lines)
        .number("from_s", "From", |line| (line.start_time, SECONDS))
        .number("to_s", "To", |line| (line.end_time, SECONDS))
        .text("text", "What happened", |line| line.text.clone())
        .build(note);
    Report {
        answer: format_answer(scenario, timeline, &row),
        charts: vec![build_timeline_chart("timeline", "Timeline", scenario, timeline)],
        tables: vec![log],
        summary: serde_json::json!({ "name": scenario.name(), "seed": scenario.plan.seed, "row": row }),
        ..Report::for_scenario(scenario, &format_subject(scenario, timeline).to_lowercase())
    }
}
