//! A run's tables, apart from those of its affix sets and its level.

use super::RunPage;
use crate::metric::Dealt;
use crate::study::run::GroupStatistics;
use crate::table::number_format::{COUNT, HP, SECONDS, SHARE};
use crate::table::{HIDDEN, Table, capitalize};

impl RunPage<'_> {
    pub(super) fn build_tables(&self) -> Vec<Table> {
        let fight_tables = vec![
            self.build_phase_table(),
            self.build_damage_taken_table(),
            self.build_damage_dealt_table(),
            self.build_uptime_table(),
            self.build_interaction_table(),
            self.build_drop_table(),
            self.build_metric_table(),
        ];
        if self.is_level() {
            return [vec![self.build_stages_table()], fight_tables].concat();
        }
        let roll_tables = [
            self.build_set_table(),
            self.build_group_table("by_rarity", "rarity", &self.run.by_rarity),
            self.build_group_table("by_archetype", "archetype", &self.run.by_archetype),
            self.build_affix_table(),
        ];
        // A boss has no roll, so those tables come last.
        let (mut tables, is_boss) = (fight_tables, self.plan.cells().is_empty());
        let index = if is_boss { tables.len() } else { 0 };
        tables.splice(index..index, roll_tables);
        tables
    }

    fn format_denominator(&self) -> String {
        format!("Over all {}.", self.format_sample_size())
    }

    fn build_metric_table(&self) -> Table {
        Table::builder("metrics", "Every metric", &self.plan.schema.metrics)
            .text("metric", "Metric", |metric| metric.name.clone())
            .estimate("value", "Value", |metric| self.get_metric(&metric.name))
            .text("meaning", "Meaning", |metric| metric.meaning.clone())
            .build(format!("From {}.", self.format_sample_size()))
    }

    fn build_group_table(&self, name: &'static str, column: &str, groups: &[GroupStatistics]) -> Table {
        Table::builder(name, format!("Results by {column}"), groups)
            .text(column, &capitalize(column), |group| group.name.clone())
            .count("fights", "Fights", |group| group.fight_count)
            .metrics(&self.plan.schema.metrics, |group, metric| group.metrics[&metric.name])
            .build("Each figure is over that row's fights, including those without a kill.")
    }

    pub(super) fn build_phase_table(&self) -> Table {
        Table::builder("by_phase", "Results by phase", &self.run.phases)
            .count("phase", "Phase", |phase| phase.phase as u64)
            .count("fights", HIDDEN, |phase| phase.reached_count)
            .estimate("reach_rate", "Reached by", |phase| (phase.reach_rate, SHARE))
            .count("deaths", "Deaths", |phase| phase.death_count)
            .estimate("death_rate", "Death rate", |phase| (phase.death_rate, SHARE))
            .estimate("death_share", "Share of all deaths", |phase| (phase.death_share, SHARE))
            .estimate("damage_taken.mean", "Mean damage taken", |phase| (phase.damage_taken, HP))
            .count("completed", HIDDEN, |phase| phase.completed_count)
            .estimate("duration_s.mean", "Mean time if completed", |phase| (phase.duration, SECONDS))
            .build(
                "\"Reached by\" is over all fights. The death rate and the damage are over the fights that reach the \
                 phase, and the time is over those that complete it. Deaths include trades.",
            )
    }

    fn build_uptime_table(&self) -> Table {
        let weapons: Vec<_> =
            self.run.weapons.iter().filter_map(|weapon| Some((&weapon.name, weapon.uptime?))).collect();
        Table::builder("weapon_uptime", "Weapon uptime", &weapons)
            .text("weapon", "Weapon", |(name, _)| *name)
            .estimate("out_of_range", "Out of range", |(_, uptime)| (uptime.out_of_range, SHARE))
            .estimate("held", "Fire held", |(_, uptime)| (uptime.held, SHARE))
            .estimate("no_target", "No target", |(_, uptime)| (uptime.no_target, SHARE))
            .estimate("blocked", "Damage blocked", |(_, uptime)| (uptime.blocked, SHARE))
            .build(format!(
                "Shares of the time after first contact in which the weapon could not fire, and the share of its hits' \
                 damage that immunity blocked. {}",
                self.format_denominator()
            ))
    }

    fn build_interaction_table(&self) -> Table {
        let noun = self.get_row_noun();
        Table::builder("interactions", "Interactions", &self.run.interactions)
            .text("interaction", "Interaction", |row| row.name.clone())
            .count("eligible", &format!("Eligible {noun}s"), |row| row.eligible_count)
            .count("fired", "Fired in", |row| row.fired_count)
            .estimate("fired_share", "Share of eligible", |row| (row.fired_rate, SHARE))
            .number("count", HIDDEN, |row| (row.total, COUNT))
            .estimate("mean", "Mean count", |row| (row.mean, if row.is_timed { SECONDS } else { COUNT }))
            .text("counts", "Counts", |row| row.count_noun.clone())
            .build(format!("Eligible {noun}s are those in which one body had all its affixes. The mean is over those."))
    }

    fn build_damage_taken_table(&self) -> Table {
        Table::builder("damage_taken", "Damage taken and deaths", &self.run.sources)
            .text("source", "Source", |source| source.name.clone())
            .text("kind", "Kind", |source| if source.is_affix { "affix" } else { "ability" })
            .estimate("damage", "Mean damage", |source| (source.damage, HP))
            .count("deaths", "Deaths", |source| source.death_count)
            .estimate("death_share", &format!("Share of {}s", self.get_row_noun()), |source| (source.death_rate, SHARE))
            .build(format!("Deaths include trades. {}", self.format_denominator()))
    }

    fn build_damage_dealt_table(&self) -> Table {
        let table =
            Table::builder("damage_dealt", "Damage dealt", &self.run.weapons)
                .text("weapon", "Weapon", |weapon| weapon.name.clone());
        let table = Dealt::PARTS.into_iter().fold(table, |table, part| {
            table.estimate(part, &capitalize(&part.replace('_', " ")), |weapon| (weapon.damage[part], HP))
        });
        table.build(format!("Mean damage to all enemies, including splash. {}", self.format_denominator()))
    }

    fn build_drop_table(&self) -> Table {
        Table::builder("drops", "Drops", &self.run.props)
            .text("prop", "Prop", |prop| prop.name.clone())
            .count("dropped", "Dropped", |prop| prop.dropped_count)
            .estimate("mean", &format!("Mean per {}", self.get_row_noun()), |prop| (prop.mean, COUNT))
            .build(self.format_denominator())
    }
}
