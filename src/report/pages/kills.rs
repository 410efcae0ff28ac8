//! Charts of the time to kill. Each also shows the share of fights without a kill.

use crate::base::units::{Tick, UnitConverter};
use crate::batch::FightAggregate;
use crate::report::chart::{Axis, Chart, Colour, GREY, Lines, Plot, Series, Style};
use crate::stats::{Confidence, Estimate};
use crate::table::capitalize;
use crate::table::number_format::{SECONDS, SHARE, format_count_with_noun};

const CURVE_POINT_COUNT: Tick = 240;
const HISTOGRAM_BIN_COUNT: Tick = 48;

/// A curve's name, its colour, its fights and their units.
pub type KillSeries<'a> = (&'a str, Colour, &'a FightAggregate, UnitConverter);

fn estimate_fraction(count: u64, aggregate: &FightAggregate) -> Estimate {
    Confidence::LEVEL_95.wilson_interval(count, aggregate.fight_count())
}

fn estimate_no_kill_rate(aggregate: &FightAggregate) -> Estimate {
    estimate_fraction(aggregate.fight_count() - aggregate.kill_count(), aggregate)
}

/// The index and the kill count of each non-empty bin of `bin_width` ticks.
fn bin_kills(aggregate: &FightAggregate, bin_width: Tick) -> Vec<(Tick, u64)> {
    let counts: Vec<_> = aggregate.ttk.iter().map(|(tick, count)| (tick / bin_width, count)).collect();
    let bins = counts.chunk_by(|left, right| left.0 == right.0);
    bins.map(|bin| (bin[0].0, bin.iter().map(|(_, count)| count).sum())).collect()
}

/// The share of all fights that have a kill by each time. Without any kill, the axis ends at `time_limit` seconds.
pub fn build_kill_curve(groups: &[KillSeries], time_limit: f64) -> Chart {
    build_kill_curve_of("fight", groups, time_limit)
}

/// As [`build_kill_curve`], where `noun` is what the aggregates count.
pub fn build_kill_curve_of(noun: &str, groups: &[KillSeries], time_limit: f64) -> Chart {
    let slowest =
        groups.iter().filter_map(|(_, _, aggregate, units)| Some(units.seconds(aggregate.ttk.iter().last()?.0)));
    let end = slowest.reduce(f64::max).map_or(time_limit, |slowest| 1.04 * slowest.max(0.1));
    let series = groups.iter().map(|(name, colour, aggregate, units)| {
        let bin_width = units.ticks(end).div_ceil(CURVE_POINT_COUNT).max(1);
        let (mut points, mut kill_count) = (vec![(0.0, estimate_fraction(0, aggregate))], 0);
        for (bin, count) in bin_kills(aggregate, bin_width) {
            kill_count += count;
            points.push((units.seconds((bin + 1) * bin_width - 1), estimate_fraction(kill_count, aggregate)));
        }
        points.push((end, estimate_fraction(kill_count, aggregate)));
        let label = format!("{name} (no kill in {})", SHARE.format_value(estimate_no_kill_rate(aggregate).value));
        Series::new(label, *colour, Style::Steps, points)
    });
    let x = Axis::new("Time from first contact", SECONDS);
    let y = Axis::new(format!("{}s with a kill by then", capitalize(noun)), SHARE);
    let sample_size = format_count_with_noun(groups[0].2.fight_count(), noun);
    let subtitle = format!("Of all {sample_size}. The gap to 100% is the {noun}s without a kill.");
    let lines = Lines::new(x, y, series.collect()).with_y_values([0.0, 1.0]);
    Chart::new("kills_by_time", "Kills by time", subtitle, Plot::Lines(lines))
}

/// `None` without a kill. `noun` is what `aggregate` counts.
pub fn build_histogram(aggregate: &FightAggregate, units: UnitConverter, colour: Colour, noun: &str) -> Option<Chart> {
    let (fastest, slowest) = (aggregate.ttk.iter().next()?.0, aggregate.ttk.iter().last()?.0);
    let bin_width = (slowest - fastest).max(slowest / 4).div_ceil(HISTOGRAM_BIN_COUNT).max(1);
    let (style, get_bin_start) = (Style::Columns(units.seconds(bin_width)), |bin: Tick| units.seconds(bin * bin_width));
    // Empty bins at both ends keep a single bin from filling the chart.
    let mut kills = vec![(get_bin_start((fastest / bin_width).saturating_sub(2)), Estimate::default())];
    let bins = bin_kills(aggregate, bin_width).into_iter();
    kills.extend(bins.map(|(bin, count)| (get_bin_start(bin), estimate_fraction(count, aggregate))));
    let no_kill_rate = estimate_no_kill_rate(aggregate);
    let no_kill_label = format!("no kill: {} (far right)", SHARE.format_value(no_kill_rate.value));
    let series = vec![
        Series::new("kills", colour, style, kills),
        Series::new(no_kill_label, GREY, style, [(get_bin_start(slowest / bin_width + 3), no_kill_rate)]),
    ];
    let (x, y) = (Axis::new("Time to kill", SECONDS), Axis::new(format!("Share of all {noun}s"), SHARE));
    let sample_size = format_count_with_noun(aggregate.fight_count(), noun);
    let subtitle = format!("All {sample_size}, in bins of {:.2} s.", units.seconds(bin_width));
    Some(Chart::new(
        "ttk_histogram",
        "Time to kill",
        subtitle,
        Plot::Lines(Lines::new(x, y, series).with_y_values([0.0])),
    ))
}
