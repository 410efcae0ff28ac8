//! A run's charts, apart from its timelines and those of its affix sets and its level.

use super::RunPage;
use crate::metric::Metric;
use crate::report::chart::{self, Axis, Bar, Chart, Colour, Plot};
use crate::report::pages::{build_bar_chart, build_set_bar, find_target_band, kills};
use crate::table::number_format::{HP, SECONDS, SHARE};
use crate::table::{Format, format_metric_title};
use std::cmp::Reverse;

impl RunPage<'_> {
    pub(super) fn build_charts(&self, accent: Option<Colour>) -> Vec<Chart> {
        let colour = accent.unwrap_or(chart::BLUE);
        let mut charts = if self.is_level() { self.build_level_charts(colour) } else { vec![] };
        charts.push(self.build_kill_curve(colour));
        charts.extend(kills::build_histogram(&self.run.total, self.plan.units, colour, self.get_row_noun()));
        charts.extend(self.build_target_charts(colour));
        charts.extend(self.build_phase_charts(colour));
        charts.extend(self.build_worst_sets_chart());
        charts.extend(self.build_source_chart());
        charts.extend(self.build_downtime_chart());
        charts.extend(self.build_affix_chart());
        charts.extend(self.build_interaction_chart());
        charts
    }

    fn build_kill_curve(&self, colour: Colour) -> Chart {
        let (units, noun) = (self.plan.units, self.get_row_noun());
        let groups = [("kills", colour, &self.run.total, units)];
        let mut chart = kills::build_kill_curve_of(noun, &groups, units.seconds(self.plan.max_duration()));
        if let (Plot::Lines(lines), Some(target)) = (&mut chart.plot, find_target_band(self.scenario, "ttk.p50")) {
            lines.set_x_target("target for the median", target);
        }
        chart
    }

    /// A chart for each unit in which the scenario has targets.
    fn build_target_charts(&self, colour: Colour) -> Vec<Chart> {
        let metrics = self.plan.schema.metrics.iter();
        let mut metrics: Vec<_> =
            metrics.filter(|metric| find_target_band(self.scenario, &metric.name).is_some()).collect();
        metrics.sort_by_key(|metric| metric.unit() as usize);
        let build_chart = |(metrics, number): (&[&Metric], u32)| {
            let bars = metrics.iter().map(|metric| Bar {
                target: find_target_band(self.scenario, &metric.name),
                ..Bar::new(format_metric_title(&metric.name), colour, self.get_metric(&metric.name).0)
            });
            let subtitle = format!("From {}.", self.format_sample_size());
            let axis = Axis::new("Value", Format::of(metrics[0]));
            let title = match metrics {
                [metric] => format!("{} and its target", format_metric_title(&metric.name)),
                _ => "Results and their targets".to_owned(),
            };
            build_bar_chart(&format!("targets_{number}"), &title, &subtitle, axis, bars)
        };
        metrics.chunk_by(|left, right| left.unit() == right.unit()).zip(1..).filter_map(build_chart).collect()
    }

    fn build_phase_charts(&self, colour: Colour) -> Vec<Chart> {
        let phases = self.run.phases.iter().filter(|_| self.run.phases.len() > 1);
        let durations = phases.clone().map(|phase| Bar::new(format!("phase {}", phase.phase), colour, phase.duration));
        let deaths = phases.map(|phase| Bar::new(format!("phase {}", phase.phase), chart::RED, phase.death_rate));
        let duration_subtitle = "Mean over the fights that complete the phase.";
        let death_subtitle = "Share of the fights that reach the phase in which the player dies there.";
        let charts = [
            build_bar_chart("phases", "Time in each phase", duration_subtitle, Axis::new("Time", SECONDS), durations),
            build_bar_chart(
                "deaths_by_phase",
                "Deaths in each phase",
                death_subtitle,
                Axis::new("Deaths", SHARE),
                deaths,
            ),
        ];
        charts.into_iter().flatten().collect()
    }

    fn build_source_chart(&self) -> Option<Chart> {
        let catalog = &self.plan.catalog;
        let bars = self.run.sources.iter().map(|source| {
            let affix = source.is_affix.then(|| catalog.find_affix(&source.name).ok()).flatten();
            let colour = affix.map_or(chart::GREY, |affix| chart::get_halo_colour(catalog, affix));
            Bar::new(&source.name, colour, source.damage)
        });
        let subtitle = format!("Mean over all {}.", self.format_sample_size());
        build_bar_chart(
            "damage_by_source",
            "Damage taken, by source",
            &subtitle,
            Axis::new("Shield and hull lost", HP),
            bars,
        )
    }

    fn build_downtime_chart(&self) -> Option<Chart> {
        let weapons = self.run.weapons.iter().filter_map(|weapon| Some((&weapon.name, weapon.uptime?)));
        let bars = weapons.flat_map(|(name, uptime)| {
            [
                Bar::new(format!("{name}: out of range"), chart::ORANGE, uptime.out_of_range),
                Bar::new(format!("{name}: fire held"), chart::BLUE, uptime.held),
                Bar::new(format!("{name}: no target"), chart::GREY, uptime.no_target),
            ]
        });
        let mut bars: Vec<_> = bars.filter(|bar| bar.estimate.value > Some(0.0)).collect();
        bars.sort_by_key(|bar| Reverse(bar.estimate.value.map(f64::to_bits)));
        let subtitle = format!("Share of the time after first contact, over all {}.", self.format_sample_size());
        build_bar_chart(
            "weapon_downtime",
            "Time in which a weapon cannot fire",
            &subtitle,
            Axis::new("Time", SHARE),
            bars,
        )
    }

    fn build_interaction_chart(&self) -> Option<Chart> {
        let catalog = &self.plan.catalog;
        let bars = self.run.interactions.iter().filter(|row| row.eligible_count > 0).filter_map(|row| {
            let affixes = catalog.interaction(catalog.find_interaction(&row.name).ok()?).required_affixes();
            Some(build_set_bar(catalog, &row.name, affixes, row.fired_rate))
        });
        let noun = self.get_row_noun();
        let subtitle = format!("Share of the {noun}s in which one body had all its affixes.");
        let axis = Axis::new(format!("Eligible {noun}s"), SHARE);
        build_bar_chart("interactions", "How often interactions fire", &subtitle, axis, bars)
    }
}
