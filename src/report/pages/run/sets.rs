//! A run's results by affix set and by affix.

use super::RunPage;
use crate::batch::{Estimator, FightAggregate};
use crate::catalog::{AffixId, AffixSet};
use crate::metric::Metric;
use crate::report::chart::{self, Axis, Bar, Chart};
use crate::report::pages::{build_bar_chart, build_set_bar};
use crate::stats::{Confidence, Estimate};
use crate::study::run::RunResult;
use crate::table::number_format::{SHARE, format_count};
use crate::table::{Format, Table, find_headline_heading};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// With more sets, `by_set` has only the headline metrics and those with a target. All would take hundreds of MB.
const MAX_SET_COUNT_FOR_ALL_METRICS: usize = 1_000;
pub const SCREEN_ROW_COUNT: usize = 5;

pub struct SetRow<'a> {
    set: AffixSet,
    probability: f64,
    aggregate: &'a FightAggregate,
}

impl SetRow<'_> {
    fn estimate_loss_rate(&self) -> Estimate {
        self.aggregate.estimate_loss_rate(Confidence::LEVEL_95)
    }
}

struct AffixRow {
    affix: AffixId,
    fight_count: u64,
    probability: f64,
}

/// Every set that the first body can have, the most dangerous first.
///
/// Empty for a level: an attempt has the set of its last fight, so the sets' win rates would be meaningless.
pub fn rank_sets(run: &RunResult) -> Vec<SetRow<'_>> {
    let plan = &run.scenario.plan;
    if plan.is_level() {
        return vec![];
    }
    let sets = plan.list_set_odds().into_iter().zip(&run.aggregate.by_set);
    let mut sets: Vec<_> =
        sets.map(|(odds, aggregate)| SetRow { set: odds.set, probability: odds.chance, aggregate }).collect();
    sets.sort_by_cached_key(|row| Reverse(row.aggregate.risk_score(plan).to_bits()));
    sets
}

impl RunPage<'_> {
    /// The sets that some fight had, unless there is only one set.
    fn list_compared_sets(&self) -> Vec<&SetRow<'_>> {
        self.sets.iter().filter(|row| self.sets.len() > 1 && row.aggregate.fight_count() > 0).collect()
    }

    pub(super) fn build_set_table(&self) -> Table {
        let has_all_metrics = self.sets.len() <= MAX_SET_COUNT_FOR_ALL_METRICS;
        let is_included = |metric: &&Metric| {
            has_all_metrics
                || find_headline_heading(&metric.name).is_some()
                || self.scenario.targets().each_set.contains_key(&metric.name)
        };
        let metrics: Vec<_> = self.plan.schema.metrics.iter().filter(is_included).cloned().collect();
        let mut note =
            "Sorted by the lower bound of the share not won. Each figure is over that row's fights.".to_owned();
        if !has_all_metrics {
            let limit = format_count(MAX_SET_COUNT_FOR_ALL_METRICS as u64);
            note += &format!(" With more than {limit} sets, only these metrics and those with a target are stored.");
        }
        let estimator = Estimator::new(self.plan);
        Table::builder("by_set", "Results by affix set", &self.sets)
            .affixes("affixes", "Affixes", |row| self.plan.catalog.format_set(row.set))
            .count("fights", "Fights", |row| row.aggregate.fight_count())
            .number("probability", "Exact probability", |row| (row.probability, SHARE))
            .metrics(&metrics, |row, metric| estimator.estimate(row.aggregate, metric, Confidence::LEVEL_95))
            .build(note)
    }

    /// `None` if there is only one set.
    pub(super) fn build_worst_sets_table(&self) -> Option<Table> {
        let (sets, estimator) = (self.list_compared_sets(), Estimator::new(self.plan));
        let median = self.plan.schema.expect_metric("ttk.p50");
        let table = Table::builder("", "Worst affix sets", &sets)
            .affixes("", "Affixes", |row| self.plan.catalog.format_set(row.set))
            .count("", "Fights", |row| row.aggregate.fight_count())
            .estimate("", "Not won", |row| (row.estimate_loss_rate(), SHARE))
            .estimate("", "Median TTK", |row| {
                (estimator.estimate(row.aggregate, median, Confidence::LEVEL_95), Format::of(median))
            });
        (!sets.is_empty()).then(|| table.build(""))
    }

    pub(super) fn build_worst_sets_chart(&self) -> Option<Chart> {
        let catalog = &self.plan.catalog;
        let bars = self
            .list_compared_sets()
            .into_iter()
            .map(|row| build_set_bar(catalog, catalog.format_set_label(row.set), row.set, row.estimate_loss_rate()));
        let subtitle = "Share of each set's fights that were not won, sorted by its lower bound.";
        build_bar_chart("worst_sets", "The most dangerous affix sets", subtitle, Axis::new("Not won", SHARE), bars)
    }

    /// Each affix that the first body can spawn with, in alphabetical order.
    fn count_affixes(&self) -> Vec<AffixRow> {
        let mut rows = BTreeMap::new();
        for row in &self.sets {
            for affix in row.set.iter() {
                let total = rows.entry(affix).or_insert(AffixRow { affix, fight_count: 0, probability: 0.0 });
                total.fight_count += row.aggregate.fight_count();
                total.probability += row.probability;
            }
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_key(|row| &self.plan.catalog.affix(row.affix).id);
        rows
    }

    fn estimate_frequency(&self, row: &AffixRow) -> Estimate {
        Confidence::LEVEL_95.wilson_interval(row.fight_count, self.run.fight_count)
    }

    pub(super) fn build_affix_table(&self) -> Table {
        Table::builder("affix_frequency", "Affix frequency", &self.count_affixes())
            .affixes("affix", "Affix", |row| self.plan.catalog.affix(row.affix).id.clone())
            .count("fights", "Fights", |row| row.fight_count)
            .estimate("share", "Share", |row| (self.estimate_frequency(row), SHARE))
            .number("probability", "Exact probability", |row| (row.probability, SHARE))
            .build(format!("The first body's affixes when it spawns. Over all {}.", self.format_sample_size()))
    }

    /// `None` if there is only one set.
    pub(super) fn build_affix_chart(&self) -> Option<Chart> {
        let (catalog, mut rows) = (&self.plan.catalog, self.count_affixes());
        rows.sort_by_key(|row| Reverse(row.fight_count));
        let bars = rows.iter().filter(|_| self.sets.len() > 1).map(|row| Bar {
            exact: Some(row.probability),
            ..Bar::new(
                &catalog.affix(row.affix).id,
                chart::get_halo_colour(catalog, row.affix),
                self.estimate_frequency(row),
            )
        });
        let subtitle = format!("Share of all {} whose elite had the affix.", self.format_sample_size());
        build_bar_chart("affix_frequency", "Affix frequency", &subtitle, Axis::new("Fights", SHARE), bars)
    }
}
