//! A level's funnel: how many attempts reach each fight, with how much hull, and what ends them there.

use super::RunPage;
use crate::metric::Outcome;
use crate::report::chart::{self, Axis, Bar, Chart, Colour, Lines, Plot, Series, Style};
use crate::report::pages::{build_bar_chart, find_target_band, join_truncated};
use crate::stats::{Confidence, Estimate};
use crate::study::run::LevelFightStatistics;
use crate::table::number_format::{COUNT, HP, SHARE, format_count};
use crate::table::{HIDDEN, Table, find_headline_heading};
use std::cmp::Reverse;

fn format_killers(fight: &LevelFightStatistics) -> String {
    join_truncated(fight.killers.iter().map(|(name, count)| format!("{name} ({})", format_count(*count))), 2, ", ")
}

impl RunPage<'_> {
    /// Such as "stage 1, Elites #3". A stage with one fight has no number after its name.
    fn format_fight_label(&self, fight: &LevelFightStatistics) -> String {
        let is_repeated = self.run.level_fights.iter().any(|other| other.stage == fight.stage && other.repeat > 1);
        let repeat = if is_repeated { format!(" #{}", fight.repeat) } else { String::new() };
        format!("stage {}, {}{repeat}", fight.stage, fight.name)
    }

    /// Each fight with the number of attempts that it ended without a win, in descending order of that.
    fn rank_fights_by_losses(&self) -> Vec<(&LevelFightStatistics, u64)> {
        let fights = &self.run.level_fights;
        let winner_counts = fights.iter().skip(1).map(|next| next.attempt_count).chain([self.run.total.win_count()]);
        let mut losses: Vec<_> =
            fights.iter().zip(winner_counts).map(|(fight, wins)| (fight, fight.attempt_count - wins)).collect();
        losses.retain(|(_, count)| *count > 0);
        losses.sort_by_key(|(_, count)| Reverse(*count));
        losses
    }

    fn estimate_attempt_rate(&self, count: u64) -> Estimate {
        Confidence::LEVEL_95.wilson_interval(count, self.run.fight_count)
    }

    pub(super) fn format_level_answer(&self) -> String {
        let hardest = self.rank_fights_by_losses().first().map_or_default(|(fight, loss_count)| {
            let killer = fight.killers.first().map_or_default(|(name, _)| format!("; its top killer is {name}"));
            format!(
                " The fight that ends the most attempts is {}: {} of all, arriving with a mean hull of {}{killer}.",
                self.format_fight_label(fight),
                SHARE.format_estimate(self.estimate_attempt_rate(*loss_count)),
                HP.format_value(fight.arrival_hull.value)
            )
        });
        format!("The player finishes the level in {} of attempts.{hardest}", self.format_metric("win_rate"))
    }

    pub(super) fn build_stages_table(&self) -> Table {
        let table = Table::builder("stages", "The level, fight by fight", &self.run.level_fights)
            .count("stage", "Stage", |fight| fight.stage as u64)
            .count("repeat", "Repeat", |fight| fight.repeat.into())
            .text("name", "Scenario", |fight| fight.name.clone())
            .count("attempts", "Attempts", |fight| fight.attempt_count)
            .estimate("reach_rate", "Reached by", |fight| (fight.reach_rate, SHARE));
        let table = Outcome::ALL.iter().fold(table, |table, outcome| {
            let name = format!("{outcome}_rate");
            let heading = find_headline_heading(&name).unwrap_or(HIDDEN);
            table.estimate(&name, heading, |fight| (fight.outcome_rates[&outcome.to_string()], SHARE))
        });
        table
            .estimate("arrival_hull.mean", "Mean hull on arrival", |fight| (fight.arrival_hull, HP))
            .text("killers", "Top killers (deaths)", format_killers)
            .build(
                "\"Reached by\" is over all attempts, and the other figures are over the attempts that reach the fight. \
                 The hull is after the rest and the heal.",
            )
    }

    pub(super) fn build_level_charts(&self, colour: Colour) -> Vec<Chart> {
        let fights = &self.run.level_fights;
        let finish = Bar {
            target: find_target_band(self.scenario, "win_rate"),
            ..Bar::new("finish the level", chart::GREEN, self.get_metric("win_rate").0)
        };
        // Where the fights do not fit, each stage is represented by its first.
        let has_room = fights.len() < chart::Bars::MAX_BAR_COUNT;
        let reached = fights.iter().filter(|fight| has_room || fight.repeat == 1);
        let reached = reached.map(|fight| Bar::new(self.format_fight_label(fight), colour, fight.reach_rate));
        let losses = self.rank_fights_by_losses().into_iter().map(|(fight, count)| {
            let killer = fight.killers.first().map_or_default(|(name, _)| format!(": {name}"));
            Bar::new(self.format_fight_label(fight) + &killer, chart::RED, self.estimate_attempt_rate(count))
        });
        let hulls = (1..).map(f64::from).zip(fights.iter().map(|fight| fight.arrival_hull));
        let hulls = Lines::new(
            Axis::new("Fight of the level", COUNT),
            Axis::new("Hull", HP),
            vec![Series::new("", colour, Style::Curve, hulls)],
        );
        let stage_starts = (1..).map(f64::from).zip(fights).filter(|(_, fight)| fight.repeat == 1);
        let hulls =
            hulls.with_y_values([0.0]).with_markers(stage_starts.map(|(number, fight)| (number, fight.name.clone())));

        let (subtitle, axis) = (format!("Share of all {}.", self.format_sample_size()), Axis::new("Attempts", SHARE));
        let hull_subtitle = "Mean over the attempts that reach each fight, after the rest and the heal.";
        let charts = [
            build_bar_chart(
                "funnel",
                "Attempts that reach each fight",
                &subtitle,
                axis.clone(),
                reached.chain([finish]),
            ),
            build_bar_chart("level_losses", "Where attempts end, and the top killer", &subtitle, axis, losses),
            Some(Chart::new("arrival_hull", "Hull on arrival", hull_subtitle, Plot::Lines(hulls))),
        ];
        charts.into_iter().flatten().collect()
    }
}
