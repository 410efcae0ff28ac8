//! What `run` shows in the terminal.

use super::{RunPage, sets};
use crate::base::decimal::round_to_12_digits;
use crate::metric::{Outcome, PERCENTILES};
use crate::report::Block;
use crate::report::pages::{format_overrides, join_truncated};
use crate::table::Table;
use crate::table::number_format::{HP, SHARE};

const MAX_LISTED_WEAPON_COUNT: usize = 6;
const MAX_PHASE_ROW_COUNT: usize = 8;
const MAX_LEVEL_ROW_COUNT: usize = 20;

impl RunPage<'_> {
    pub(super) fn build_screen(&self) -> Vec<Block> {
        let mut blocks = vec![];
        if self.is_level() {
            let stages = self.build_stages_table().without_columns(&["attempts", "death_rate", "timeout_rate"]);
            blocks.push(Block::Table(stages, MAX_LEVEL_ROW_COUNT));
        }
        blocks.push(Block::Beside(self.build_outcome_table(), self.build_ttk_table()));
        if self.run.phases.len() > 1 {
            let phases = self.build_phase_table().without_columns(&["death_rate", "death_share"]);
            blocks.push(Block::Table(phases, MAX_PHASE_ROW_COUNT));
        }
        blocks.extend(self.build_worst_sets_table().map(|table| Block::Table(table, sets::SCREEN_ROW_COUNT)));
        blocks.push(Block::Facts(self.list_facts()));
        blocks
    }

    fn build_outcome_table(&self) -> Table {
        let heading = format!("Of all {}s (95%)", self.get_row_noun());
        Table::builder("", "", &Outcome::ALL)
            .text("", "Outcome", |outcome| *outcome)
            .estimate("", &heading, |outcome| self.get_metric(&format!("{outcome}_rate")))
            .build("")
    }

    fn build_ttk_table(&self) -> Table {
        let mut rows = Vec::from(PERCENTILES.map(|percent| (format!("p{percent}"), format!("ttk.p{percent}"))));
        rows.push(("mean of kills".to_owned(), "ttk.mean".to_owned()));
        Table::builder("", "", &rows)
            .text("", "Time to kill", |(label, _)| label.clone())
            .estimate("", "From first contact (95%)", |(_, metric_name)| self.get_metric(metric_name))
            .build("")
    }

    fn format_unreached_percentiles(&self) -> Option<String> {
        let percent =
            PERCENTILES.iter().find(|percent| self.get_metric(&format!("ttk.p{percent}")).0.value.is_none())?;
        let [deaths, timeouts] =
            ["death_rate", "timeout_rate"].map(|name| SHARE.format_value(self.get_metric(name).0.value));
        Some(format!(
            "p{percent} and above: {}; {deaths} were deaths and {timeouts} timeouts",
            self.format_kill_shortfall()
        ))
    }

    fn format_enemy_hp(&self) -> String {
        let [min, max] = self.plan.compute_effective_hp_range().map(|hp| HP.format_value(hp));
        let range = if min == max { min } else { format!("{min} to {max} by rarity and archetype") };
        format!("{range}, before damage reduction and healing")
    }

    fn list_facts(&self) -> Vec<(String, String)> {
        let dealt = self
            .run
            .weapons
            .iter()
            .map(|weapon| format!("{} {}", weapon.name, HP.format_estimate(weapon.damage["dealt"])));
        let killer = self.find_top_killer().map_or("none: the player never died".to_owned(), |(name, share)| {
            format!("{name}, in {} of the player's deaths", SHARE.format_estimate(share))
        });
        let fire_rates = self.plan.weapons().iter().map(|weapon| {
            format!(
                "{} {:.2} (set to {})",
                weapon.id,
                weapon.compute_effective_rate(self.plan.units),
                round_to_12_digits(weapon.rate)
            )
        });
        let facts = [
            ("Not reached", self.format_unreached_percentiles().unwrap_or_default()),
            ("Mean damage dealt", join_truncated(dealt, MAX_LISTED_WEAPON_COUNT, ", ")),
            ("Mean damage taken", self.format_metric("damage_taken.mean")),
            ("Top killer", killer),
            ("Enemy max HP", if self.is_level() { String::new() } else { self.format_enemy_hp() }),
            ("Shots per second", join_truncated(fire_rates, MAX_LISTED_WEAPON_COUNT, ", ")),
            ("Assumed", join_truncated(self.scenario.assumed(), 4, ", ")),
            ("Overridden", format_overrides(self.scenario)),
        ];
        facts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| (label.to_owned(), text)).collect()
    }
}
