//! The report of `sweep`.

use super::{build_bar_chart, join_truncated};
use crate::metric::Metric;
use crate::report::chart::{
    Axis, Bar, Chart, ColourScale, HeatMap, HeatMapAxis, Lines, PALETTE, Plot, Series, Style, TargetBand,
};
use crate::report::{Block, Report};
use crate::stats::Estimate;
use crate::study::sweep::DamageThreshold;
use crate::study::sweep::{AxisKind, Cliff, CliffCause, Grid, HitCoverage, Rank, Sweep};
use crate::table::number_format::{FACTOR, SHARE, format_count_with_noun};
use crate::table::{Format, HIDDEN, Table, TableBuilder, format_metric_label, format_metric_title};
use serde_json::json;

const MAX_LISTED_CLIFF_COUNT: usize = 8;
const MAX_SCREEN_ROW_COUNT: usize = 30;

/// `metrics` are those that were asked for. Each gets a chart and a column.
pub fn build_report(grid: &Grid, sweep: &Sweep, metrics: &[&Metric]) -> Report {
    let page = Page { grid, sweep, metrics, fights: format_count_with_noun(sweep.fight_count, "fight") };
    let (table, ranked) = (page.build_point_table(), page.list_ranked_points());
    let ranking = (!ranked.is_empty()).then(|| page.build_ranking_table(&ranked));
    let cliff_table = Table::builder("cliffs", "Cliffs", &sweep.cliffs)
        .text("between", "Between", |cliff| page.format_step(cliff))
        .text("cause", "What happens", |cliff| page.describe_cliff(cliff))
        .text("metric", HIDDEN, |cliff| cliff.metric.clone())
        .build(
            "Steps at which a metric moves significantly, and more than at the steps beside them. Significance uses \
             wider intervals than those shown, corrected for all points and metrics.",
        );
    let listed_cliffs = sweep.cliffs.iter().take(MAX_LISTED_CLIFF_COUNT);
    let mut findings: Vec<_> = listed_cliffs
        .map(|cliff| format!("Cliff between {}: {}.", page.format_step(cliff), page.describe_cliff(cliff)))
        .collect();
    if sweep.cliffs.len() > MAX_LISTED_CLIFF_COUNT {
        findings.push(format!("The report lists all {} cliffs.", sweep.cliffs.len()));
    }
    let ranges = metrics.iter().take(2).map(|metric| page.describe_range(metric));
    Report {
        answer: page.describe_best(&ranked).unwrap_or_else(|| ranges.collect::<Vec<_>>().join(" ")),
        findings,
        screen: vec![Block::Table(page.narrow_table(ranking.as_ref().unwrap_or(&table)), MAX_SCREEN_ROW_COUNT)],
        charts: metrics.iter().filter_map(|metric| page.build_chart(metric, &ranked)).collect(),
        tables: ranking.into_iter().chain([cliff_table, table]).collect(),
        summary: json!({
            "fights": sweep.fight_count,
            "seed": grid.scenarios()[0].plan.seed,
            "keys": grid.axes().iter().map(|axis| &axis.name).collect::<Vec<_>>(),
        }),
        ..page.start_report()
    }
}

struct Page<'a> {
    grid: &'a Grid,
    sweep: &'a Sweep,
    metrics: &'a [&'a Metric],
    /// As in "20,000 fights".
    fights: String,
}

fn describe_cause(cause: &CliffCause) -> String {
    match cause {
        CliffCause::CooldownRounding { weapon, tick_counts: [old_ticks, new_ticks], effective_rates } => {
            let [old_rate, new_rate] = effective_rates.map(|rate| FACTOR.format_value(rate));
            format!(
                "{weapon}'s cooldown rounds to {} instead of {old_ticks}, so it fires {new_rate} shots per second \
                 instead of {old_rate}",
                format_count_with_noun((*new_ticks).into(), "tick")
            )
        }
        CliffCause::DamageThreshold { weapon, threshold, coverage } => {
            let change = match coverage {
                [_, HitCoverage::None] => "no longer meets",
                [HitCoverage::None, _] => "starts to meet",
                [_, HitCoverage::All] => "now always meets",
                _ => "no longer always meets",
            };
            match threshold {
                DamageThreshold::HitCap => format!("a hit of {weapon} {change} the hit cap"),
                DamageThreshold::Trigger { affix, is_amplified } => {
                    let qualifier = if *is_amplified { "modified " } else { "" };
                    format!("a hit of {weapon} {change} {affix}'s {qualifier}threshold")
                }
            }
        }
        CliffCause::Regeneration { break_even_damage_rate } => format!(
            "the minimum DPS to out-damage regeneration is {} of max HP",
            SHARE.format_value(*break_even_damage_rate)
        ),
    }
}

impl Page<'_> {
    fn start_report(&self) -> Report {
        let basis =
            format!("{}, {} each", format_count_with_noun(self.sweep.points.len() as u64, "point"), self.fights);
        if let [scenario] = self.grid.scenarios() {
            return Report::for_scenario(scenario, &basis);
        }
        let mut report =
            Report { title: format!("{} scenarios", self.grid.scenarios().len()), basis, ..Report::default() };
        for (scenario, label) in self.grid.scenarios().iter().zip(&self.grid.axes()[0].values) {
            report.facts.push((format!("Seed ({label})"), scenario.plan.seed.to_string()));
            report.add_scenario_metadata(scenario, &format!(" ({label})"));
        }
        report
    }

    /// A point's values, as in `variant=late, boss.hp_mult=5`.
    fn format_point(&self, point: usize, omitted_axis: Option<usize>) -> String {
        let axes = self.grid.axes().iter().zip(&self.sweep.points[point].values).enumerate();
        let shown = axes.filter(|(index, _)| Some(*index) != omitted_axis).map(|(_, (axis, value))| {
            format!("{}={value}", if axis.kind == AxisKind::Variant { "variant" } else { &axis.name })
        });
        shown.collect::<Vec<_>>().join(", ")
    }

    /// A point's values on all other axes, in brackets after a space. Empty if there is no other axis.
    fn format_context(&self, point: usize, axis: usize) -> String {
        if self.grid.axes().len() > 1 { format!(" ({})", self.format_point(point, Some(axis))) } else { String::new() }
    }

    /// As in "weapon.rifle.rate 10 and 11 (variant=late)".
    fn format_step(&self, cliff: &Cliff) -> String {
        let [from, to] = cliff.points.map(|point| &self.sweep.points[point].values[cliff.axis]);
        format!(
            "{} {from} and {to}{}",
            self.grid.axes()[cliff.axis].name,
            self.format_context(cliff.points[0], cliff.axis)
        )
    }

    fn describe_cliff(&self, cliff: &Cliff) -> String {
        let format = self.grid.metrics.iter().find(|metric| metric.name == cliff.metric).map_or(FACTOR, Format::of);
        let [from, to] =
            cliff.points.map(|point| format.format_value(self.sweep.get_estimate(point, &cliff.metric).value));
        let change = format!("{} goes from {from} to {to}", format_metric_label(&cliff.metric));
        cliff.causes.iter().map(describe_cause).chain([change]).collect::<Vec<_>>().join("; ")
    }

    fn list_estimates(&self, metric: &Metric) -> Vec<Estimate> {
        (0..self.sweep.points.len()).map(|point| self.sweep.get_estimate(point, &metric.name)).collect()
    }

    fn describe_range(&self, metric: &Metric) -> String {
        let estimates = self.list_estimates(metric);
        let get_value = |point: &usize| estimates[*point].value.unwrap_or(f64::INFINITY);
        let compare = |left: &usize, right: &usize| get_value(left).total_cmp(&get_value(right));
        let extremes = [(0..estimates.len()).min_by(compare), (0..estimates.len()).max_by(compare)];
        let [min, max] = extremes.map(Option::unwrap_or_default);
        let format_value = |point: usize| Format::of(metric).format_value(estimates[point].value);
        let describe = |point| format!("{} at {}", format_value(point), self.format_point(point, None));
        let title = format_metric_title(&metric.name);
        if get_value(&min) == get_value(&max) {
            format!("{title} is {} at every point.", format_value(min))
        } else {
            format!("{title} ranges from {} to {}.", describe(min), describe(max))
        }
    }

    fn find_ranked_axis(&self) -> Option<usize> {
        self.grid.axes().iter().rposition(|axis| axis.kind == AxisKind::Combination)
    }

    /// For each combination of the other axes' values, the points from the best to the worst.
    fn list_ranked_points(&self) -> Vec<Vec<(usize, Rank)>> {
        let lines = self.find_ranked_axis().into_iter().flat_map(|axis| self.grid.list_lines(axis));
        let sort = |line: Vec<usize>| {
            let mut ranked: Vec<_> =
                line.into_iter().filter_map(|point| Some((point, self.sweep.points[point].rank?))).collect();
            ranked.sort_by_key(|(_, rank)| rank.position);
            ranked
        };
        lines.map(sort).collect()
    }

    fn describe_best(&self, ranked: &[Vec<(usize, Rank)>]) -> Option<String> {
        let (axis, metric) = (self.find_ranked_axis()?, self.metrics.first()?);
        let get_value = |(point, _): &(usize, Rank)| &self.sweep.points[*point].values[axis];
        let describe = |line: &Vec<(usize, Rank)>| {
            let best = line[0].0;
            let tied: Vec<_> = line[1..].iter().filter(|(_, rank)| rank.rank == 1).map(get_value).collect();
            let ties =
                if tied.is_empty() { String::new() } else { format!(", tied with {}", join_truncated(tied, 3, ", ")) };
            format!(
                "{}{}, with a {} of {}{ties}",
                get_value(&line[0]),
                self.format_context(best, axis),
                format_metric_label(&metric.name),
                Format::of(metric).format_estimate(self.sweep.get_estimate(best, &metric.name))
            )
        };
        Some(format!("Best {}: {}.", self.grid.axes()[axis].name, join_truncated(ranked.iter().map(describe), 3, "; ")))
    }

    /// Adds the axes, and `metrics` with their intervals.
    fn add_point_columns<'t, T>(
        &self,
        mut table: TableBuilder<'t, T>,
        metrics: &[Metric],
        get_point: impl Fn(&T) -> usize,
    ) -> TableBuilder<'t, T> {
        for (index, axis) in self.grid.axes().iter().enumerate() {
            let get_value_index = |row: &T| self.grid.get_value_index(get_point(row), index);
            table = match axis.parse_numbers() {
                Some(numbers) => table.setting(&axis.name, &axis.name, |row| numbers[get_value_index(row)]),
                None => table.text(&axis.name, &axis.name, |row| &axis.values[get_value_index(row)]),
            };
        }
        table
            .count("fights", HIDDEN, |_| self.sweep.fight_count)
            .metrics(metrics, |row, metric| self.sweep.get_estimate(get_point(row), &metric.name))
            .show_metrics(&Vec::from_iter(self.metrics.iter().map(|metric| &metric.name)))
    }

    fn build_point_table(&self) -> Table {
        let points = Vec::from_iter(0..self.sweep.points.len());
        self.add_point_columns(Table::builder("sweep", "Every point", &points), &self.grid.metrics, |point| *point)
            .build(format!("Each figure is over that point's {}, those with no kill included.", self.fights))
    }

    fn build_ranking_table(&self, ranked: &[Vec<(usize, Rank)>]) -> Table {
        let rows = ranked.concat();
        let table = Table::builder("ranking", "Ranking", &rows)
            .count("rank", "Rank", |(_, rank)| rank.rank as u64)
            .text("tied", "Tied", |(_, rank)| if rank.is_tied { "yes" } else { "no" });
        let metrics: Vec<_> = self.metrics.iter().copied().cloned().collect();
        let labels: Vec<_> = metrics.iter().map(|metric| format_metric_label(&metric.name)).collect();
        self.add_point_columns(table, &metrics, |(point, _)| *point).build(format!(
            "By {}, over {} each. A rank is 1 plus the number of significantly better rows. Significance uses wider \
             intervals than those shown, corrected for all rows.",
            labels.join(", then by "),
            self.fights
        ))
    }

    /// The terminal has no room for the rates that were not asked for, or that are 0 everywhere.
    fn narrow_table(&self, table: &Table) -> Table {
        let is_omitted = |name: &&str| {
            let metric = self.metrics.iter().find(|metric| metric.name == *name);
            metric.is_none_or(|metric| self.list_estimates(metric).iter().all(|estimate| estimate.value == Some(0.0)))
        };
        table.without_columns(&Vec::from_iter(["death_rate", "timeout_rate"].into_iter().filter(is_omitted)))
    }

    fn find_target(&self, point: usize, metric: &Metric) -> Option<TargetBand> {
        self.grid.targets[point].get(&metric.name).map(|range| TargetBand { min: range.min, max: range.max })
    }

    /// The target of `metric`, if all points have the same one.
    fn find_shared_target(&self, metric: &Metric) -> Option<TargetBand> {
        let get_limits = |point| self.find_target(point, metric).map(|band| (band.min, band.max));
        self.find_target(0, metric)
            .filter(|_| (1..self.sweep.points.len()).all(|point| get_limits(point) == get_limits(0)))
    }

    fn build_chart(&self, metric: &Metric, ranked: &[Vec<(usize, Rank)>]) -> Option<Chart> {
        let name = format!("sweep_{}", metric.name.replace(|character: char| !character.is_alphanumeric(), "_"));
        let (title, estimates) = (format_metric_title(&metric.name), self.list_estimates(metric));
        let value = Axis::new(&title, Format::of(metric));
        let gaps =
            if estimates.iter().any(|estimate| estimate.value.is_none()) { " A gap means too few kills." } else { "" };
        let mut subtitle = format!("Over {} at each point.{gaps}", self.fights);
        let plot = match self.grid.axes() {
            [rows, columns] => {
                subtitle += &self
                    .find_shared_target(metric)
                    .map_or_default(|band| format!(" The target is {}.", band.format_range(value.format)));
                let [rows, columns] =
                    [rows, columns].map(|axis| HeatMapAxis { title: axis.name.clone(), labels: axis.values.clone() });
                Plot::HeatMap(HeatMap {
                    rows,
                    columns,
                    value,
                    colour_scale: ColourScale::for_metric(metric),
                    cells: estimates,
                })
            }
            [axis] if let Some(coordinates) = axis.parse_numbers() => {
                let markers = self.sweep.cliffs.iter().take(MAX_LISTED_CLIFF_COUNT).map(|cliff| {
                    let [from, to] = cliff.points.map(|point| coordinates[point]);
                    (from.midpoint(to), format!("cliff between {from} and {to}"))
                });
                let mut points: Vec<_> = coordinates.iter().copied().zip(estimates).collect();
                points.sort_by(|left, right| left.0.total_cmp(&right.0));
                let series = vec![Series::new("", PALETTE[0], Style::Curve, points)];
                let lines = Lines::new(Axis::new(&axis.name, FACTOR), value, series).with_y_values([0.0]);
                Plot::Lines(lines.with_markers(markers).with_target(self.find_shared_target(metric)))
            }
            axes => {
                let mut points: Vec<_> = ranked.concat().into_iter().map(|(point, _)| point).collect();
                if points.is_empty() {
                    points.extend(0..estimates.len());
                }
                let bars = points.into_iter().map(|point| {
                    let label =
                        if axes.len() == 1 { axes[0].values[point].clone() } else { self.format_point(point, None) };
                    Bar { target: self.find_target(point, metric), ..Bar::new(label, PALETTE[0], estimates[point]) }
                });
                return build_bar_chart(&name, &title, &subtitle, value, bars);
            }
        };
        Some(Chart::new(name, title, subtitle, plot))
    }
}
