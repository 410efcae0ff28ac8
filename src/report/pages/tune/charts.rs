//! The charts of the `tune` report.

use super::view::GoalView;
use crate::report::chart::{self, Axis, Bar, Chart, Lines, Plot, Series, Style, TargetBand};
use crate::report::pages::build_bar_chart;
use crate::study::Verdict;
use crate::study::tune::{TunedKey, Tuning};
use crate::study::vary::Operator;
use crate::table::number_format::{FACTOR, format_count_with_noun};
use crate::table::{capitalize, format_metric_title};

const MAX_CHART_COUNT: usize = 8;

/// With one key, each goal's metric against the key. With several, each metric's results against its goals.
pub fn build_charts(tuning: &Tuning, goals: &[GoalView]) -> Vec<Chart> {
    let mut goals: Vec<_> = goals.iter().collect();
    goals.sort_by_key(|goal| !goal.result.is_cause);
    if let [key] = &tuning.keys[..] {
        let charts = goals.iter().take(MAX_CHART_COUNT);
        return charts.map(|goal| build_curve_chart(tuning, key, goal)).collect();
    }
    // The phases' shares are compared with each other, so they share a chart.
    let get_title = |goal: &GoalView| match &goal.result.goal.metric {
        metric if metric.starts_with("phase") && metric.ends_with("_share") => "Share of a won fight".to_owned(),
        metric => format_metric_title(metric),
    };
    let mut titles = vec![];
    for title in goals.iter().map(|goal| get_title(goal)) {
        titles.extend((!titles.contains(&title)).then_some(title));
    }
    let charts = titles.iter().take(MAX_CHART_COUNT).enumerate().filter_map(|(index, title)| {
        let group: Vec<_> = goals.iter().filter(|goal| get_title(goal) == *title).collect();
        let bars = group.iter().map(|goal| {
            let colour = if goal.result.verdict == Verdict::Pass { chart::BLUE } else { chart::ORANGE };
            Bar {
                target: Some(get_band(goal)),
                ..Bar::new(capitalize(&goal.format_label()), colour, goal.result.estimate)
            }
        });
        let fights = format_count_with_noun(tuning.fresh_fight_count, "fresh fight");
        let subtitle = format!("At the tuned values, over {fights}.");
        build_bar_chart(&format!("tune_{index}"), title, &subtitle, Axis::new(title, group[0].format), bars)
    });
    charts.collect()
}

fn get_band(goal: &GoalView) -> TargetBand {
    TargetBand { min: goal.result.min, max: goal.result.max }
}

fn build_curve_chart(tuning: &Tuning, key: &TunedKey, goal: &GoalView) -> Chart {
    let mut probes: Vec<_> = tuning.probes.iter().filter(|probe| !probe.is_scan).collect();
    let min_fight_count = probes.iter().map(|probe| probe.fight_count).min().unwrap_or(0);
    probes.sort_by(|left, right| {
        left.values[0].total_cmp(&right.values[0]).then(right.fight_count.cmp(&left.fight_count))
    });
    probes.dedup_by_key(|probe| probe.values[0]);
    let points = probes.iter().map(|probe| (probe.values[0], probe.estimates[goal.index]));
    let series = vec![
        Series::new("probes", chart::BLUE, Style::Curve, points),
        Series::new(
            format!("{} on fresh fights", key.value),
            chart::ORANGE,
            Style::Dots,
            [(key.value, goal.result.estimate)],
        ),
    ];
    let x_label = match key.operator {
        Operator::Set => key.key.clone(),
        Operator::Multiply => format!("Factor on {}", key.key),
        Operator::Add => format!("Change of {}", key.key),
    };
    let y_axis = Axis::new(format_metric_title(&goal.result.goal.metric), goal.format);
    let lines = Lines::new(Axis::new(x_label, FACTOR), y_axis, series).with_target(Some(get_band(goal)));
    let mut subtitle = format!("Over at least {} at each value.", format_count_with_noun(min_fight_count, "fight"));
    if probes.iter().any(|probe| probe.estimates[goal.index].value.is_none()) {
        subtitle += " A gap means too few kills.";
    }
    let title = format!("{} against {}", capitalize(&goal.format_label()), key.key);
    Chart::new(format!("tune_{}", goal.index), title, subtitle, Plot::Lines(lines))
}
