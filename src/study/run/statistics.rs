//! A run's statistics by group, source, weapon, phase, fight of a level, interaction and prop.

use crate::batch::{Estimator, FightAggregate, RunAggregate};
use crate::catalog::InteractionId;
use crate::metric::{Dealt, Outcome, Source, Unit};
use crate::plan::Plan;
use crate::stats::{Bounds, Confidence, Estimate, Moments};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const CONFIDENCE: Confidence = Confidence::LEVEL_95;

/// The fights of one rarity, archetype or affix set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GroupStatistics {
    /// The rarity, the archetype, or the affixes joined by `+`.
    pub name: String,
    /// The number of fights in the group.
    pub fight_count: u64,
    /// Every metric over those fights, by name.
    pub metrics: BTreeMap<String, Estimate>,
}

/// An ability or an affix that damages the player.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SourceStatistics {
    /// Its id.
    pub name: String,
    /// Whether it is an affix rather than an ability.
    pub is_affix: bool,
    /// The mean shield and hull lost to it, over all fights.
    pub damage: Estimate,
    /// The number of fights in which it killed the player, trades included.
    pub death_count: u64,
    /// `death_count` as a fraction of all fights.
    pub death_rate: Estimate,
}

/// One of the player's weapons.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WeaponStatistics {
    /// Its id.
    pub name: String,
    /// The mean damage over all fights: `dealt`, `lost_to_immunity`, `lost_to_reduction`, `lost_to_hit_cap` and
    /// `lost_to_overkill`.
    pub damage: BTreeMap<&'static str, Estimate>,
    /// `None` if a merged shard did not record it.
    pub uptime: Option<WeaponUptime>,
}

/// A weapon's losses, as ratios of totals over all fights. Time is counted from first contact.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct WeaponUptime {
    /// The fraction of time for which the script held fire.
    pub held: Estimate,
    /// The fraction of time for which the player was beyond its range.
    pub out_of_range: Estimate,
    /// The fraction of time for which it had no target.
    pub no_target: Estimate,
    /// The fraction of its hits' damage that immunity blocked.
    pub blocked: Estimate,
}

/// One phase of a boss.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PhaseStatistics {
    /// Its number, from 1.
    pub phase: usize,
    /// The number of fights that reached it.
    pub reached_count: u64,
    /// `reached_count` as a fraction of all fights.
    pub reach_rate: Estimate,
    /// The number of fights in which the player died in it, trades included.
    pub death_count: u64,
    /// `death_count` as a fraction of the fights that reached it.
    pub death_rate: Estimate,
    /// `death_count` as a fraction of all deaths.
    pub death_share: Estimate,
    /// The mean shield and hull lost in it, over the fights that reached it.
    pub damage_taken: Estimate,
    /// The number of fights that went on to a later phase, or had their kill in this one.
    pub completed_count: u64,
    /// The mean seconds in it, over the fights that completed it.
    pub duration: Estimate,
}

/// One fight of a level.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LevelFightStatistics {
    /// The stage's number, from 1.
    pub stage: usize,
    /// The fight's number within the stage, from 1.
    pub repeat: u32,
    /// The name of the stage's scenario.
    pub name: String,
    /// The number of attempts that reached it.
    pub attempt_count: u64,
    /// `attempt_count` as a fraction of all attempts.
    pub reach_rate: Estimate,
    /// By the outcome's name, its fraction of the attempts that reached the fight.
    pub outcome_rates: BTreeMap<String, Estimate>,
    /// The mean hull after the rest and the heal, over the attempts that reached the fight.
    pub arrival_hull: Estimate,
    /// Each source that killed the player here, with its number of kills, in descending order.
    pub killers: Vec<(String, u64)>,
}

/// An interaction between affixes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InteractionStatistics {
    /// Its id.
    pub name: String,
    /// What it counts, such as `summons` or `seconds`.
    pub count_noun: String,
    /// Whether it counts seconds rather than events.
    pub is_timed: bool,
    /// The number of fights in which one body had all its affixes.
    pub eligible_count: u64,
    /// The number of those in which it counted.
    pub fired_count: u64,
    /// `fired_count` as a fraction of the eligible fights.
    pub fired_rate: Estimate,
    /// Its count, summed over all fights.
    pub total: Option<f64>,
    /// Its mean count over the eligible fights.
    pub mean: Estimate,
}

/// A prop that an affix drops.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PropStatistics {
    /// Its id.
    pub name: String,
    /// The number dropped in all fights.
    pub dropped_count: u64,
    /// The mean number dropped, over all fights.
    pub mean: Estimate,
}

/// Computes the statistics above from a run's aggregate.
pub(super) struct Summarizer<'a> {
    plan: &'a Plan,
    aggregate: &'a RunAggregate,
    total: &'a FightAggregate,
    estimator: Estimator,
}

impl<'a> Summarizer<'a> {
    pub fn new(plan: &'a Plan, aggregate: &'a RunAggregate, total: &'a FightAggregate) -> Self {
        Self { plan, aggregate, total, estimator: Estimator::new(plan) }
    }

    /// `count` as a fraction of all fights.
    fn estimate_rate(&self, count: u64) -> Estimate {
        CONFIDENCE.wilson_interval(count, self.total.fight_count())
    }

    fn estimate_mean(&self, moments: &Moments, count: u64, bounds: Bounds, unit: Unit) -> Estimate {
        self.estimator.estimate_mean(moments, count, bounds, unit, CONFIDENCE)
    }

    pub fn count_outcomes(&self) -> BTreeMap<String, u64> {
        Outcome::ALL.iter().map(Outcome::to_string).zip(self.total.outcomes).collect()
    }

    pub fn estimate_metrics(&self, aggregate: &FightAggregate) -> BTreeMap<String, Estimate> {
        let metrics = self.plan.schema.metrics.iter();
        metrics.map(|metric| (metric.name.clone(), self.estimator.estimate(aggregate, metric, CONFIDENCE))).collect()
    }

    pub fn summarize_group(&self, name: String, aggregate: &FightAggregate) -> GroupStatistics {
        GroupStatistics { name, fight_count: aggregate.fight_count(), metrics: self.estimate_metrics(aggregate) }
    }

    pub fn summarize_rarities(&self) -> Vec<GroupStatistics> {
        let rarities: BTreeSet<_> = self.plan.cells().iter().map(|cell| cell.rarity).collect();
        let select = |rarity| self.aggregate.cells_where(self.plan, |cell| cell.rarity == rarity);
        rarities.into_iter().map(|rarity| self.summarize_group(rarity.to_string(), &select(rarity))).collect()
    }

    pub fn summarize_archetypes(&self) -> Vec<GroupStatistics> {
        let mut by_name = BTreeMap::<_, FightAggregate>::new();
        for (cell, aggregate) in self.plan.cells().iter().zip(&self.aggregate.by_cell) {
            by_name.entry(self.plan.enemy_type_id(cell.archetype())).or_default().merge(aggregate);
        }
        by_name.into_iter().map(|(name, aggregate)| self.summarize_group(name.to_owned(), &aggregate)).collect()
    }

    pub fn summarize_sources(&self) -> Vec<SourceStatistics> {
        let (plan, RunAggregate { taken, deaths, .. }) = (self.plan, self.aggregate);
        let is_affix = |source| plan.source_affix(source).is_some();
        let mut sources: Vec<_> =
            plan.sources().filter(|source| !is_affix(*source) || taken[source.0].sum() > 0).collect();
        sources.sort_by_key(|source| Reverse(taken[source.0].sum()));
        let (fight_count, bounds) = (self.total.fight_count(), self.estimator.bounds.damage_taken);
        let summarize = |source: Source| SourceStatistics {
            name: plan.source_id(source).to_owned(),
            is_affix: is_affix(source),
            damage: self.estimate_mean(&taken[source.0], fight_count, bounds, Unit::Hp),
            death_count: deaths[source.0],
            death_rate: self.estimate_rate(deaths[source.0]),
        };
        sources.into_iter().map(summarize).collect()
    }

    pub fn summarize_weapons(&self) -> Vec<WeaponStatistics> {
        let weapons = self.plan.weapons().iter().enumerate().map(|(index, weapon)| {
            let parts = self.aggregate.dealt[index].iter().zip(self.estimator.bounds.weapon_damage[index]);
            let means =
                parts.map(|(moments, bounds)| self.estimate_mean(moments, self.total.fight_count(), bounds, Unit::Hp));
            let damage = Dealt::PARTS.into_iter().zip(means).collect();
            WeaponStatistics { name: weapon.id.clone(), damage, uptime: self.estimate_uptime(index) }
        });
        weapons.collect()
    }

    fn estimate_uptime(&self, weapon_index: usize) -> Option<WeaponUptime> {
        let (breakdown, bounds) = (self.aggregate.breakdown.as_ref()?, &self.estimator.bounds);
        let usage = &breakdown.by_weapon[weapon_index];
        let estimate_ratio = |part, whole, maxima| {
            self.estimator.estimate_ratio(part, whole, self.total.fight_count(), maxima, CONFIDENCE)
        };
        let [held, out_of_range, no_target] = [&usage.held, &usage.out_of_range, &usage.no_target]
            .map(|part| estimate_ratio(part, &breakdown.contact_ticks, [bounds.ttk.max; 2]));
        let part_maxima @ [_, max_blocked, ..] = bounds.weapon_damage[weapon_index].map(|bounds| bounds.max);
        let blocked = estimate_ratio(&usage.blocked_damage, &usage.raw_damage, [max_blocked, part_maxima.iter().sum()]);
        Some(WeaponUptime { held, out_of_range, no_target, blocked })
    }

    pub fn summarize_phases(&self) -> Vec<PhaseStatistics> {
        let (bounds, all_death_count) = (&self.estimator.bounds, self.aggregate.deaths.iter().sum());
        let phases = self.aggregate.breakdown.iter().flat_map(|breakdown| &breakdown.by_phase);
        let statistics = phases.zip(1..).map(|(phase, number)| PhaseStatistics {
            phase: number,
            reached_count: phase.reached_count,
            reach_rate: self.estimate_rate(phase.reached_count),
            death_count: phase.death_count,
            death_rate: CONFIDENCE.wilson_interval(phase.death_count, phase.reached_count),
            death_share: CONFIDENCE.wilson_interval(phase.death_count, all_death_count),
            damage_taken: self.estimate_mean(&phase.damage_taken, phase.reached_count, bounds.damage_taken, Unit::Hp),
            completed_count: phase.completed_count,
            duration: self.estimate_mean(&phase.duration, phase.completed_count, bounds.ttk, Unit::Seconds),
        });
        statistics.collect()
    }

    pub fn summarize_level_fights(&self) -> Vec<LevelFightStatistics> {
        let aggregates = self.aggregate.breakdown.iter().flat_map(|breakdown| &breakdown.by_level_fight);
        let statistics = self.plan.level_fights().iter().zip(aggregates).map(|(fight, aggregate)| {
            let attempt_count = aggregate.outcomes.iter().sum();
            let rates = aggregate.outcomes.map(|count| CONFIDENCE.wilson_interval(count, attempt_count));
            let deaths = self.plan.sources().zip(&aggregate.deaths).filter(|(_, count)| **count > 0);
            let mut killers: Vec<_> =
                deaths.map(|(source, count)| (self.plan.source_id(source).to_owned(), *count)).collect();
            killers.sort_by_key(|(_, count)| Reverse(*count));
            let hull_bounds = Bounds::up_to(fight.max_hull.0 as f64);
            LevelFightStatistics {
                stage: fight.stage,
                repeat: fight.repeat,
                name: fight.name.clone(),
                attempt_count,
                reach_rate: self.estimate_rate(attempt_count),
                outcome_rates: Outcome::ALL.iter().map(Outcome::to_string).zip(rates).collect(),
                arrival_hull: self.estimate_mean(&aggregate.arrival_hull, attempt_count, hull_bounds, Unit::Hp),
                killers,
            }
        });
        statistics.collect()
    }

    pub fn summarize_interactions(&self) -> Vec<InteractionStatistics> {
        let possible = self.plan.catalog.interactions_among(self.plan.possible_affixes());
        possible.iter().filter_map(|id| self.summarize_interaction(id)).collect()
    }

    /// `None` if the interaction has no column, because no body can have it.
    fn summarize_interaction(&self, id: InteractionId) -> Option<InteractionStatistics> {
        let (schema, interaction) = (&self.plan.schema, self.plan.catalog.interaction(id));
        let index = schema.find_variable(&interaction.column_name())?;
        let (unit, bounds) = (schema.variables[index].unit, self.estimator.bounds.variables[index]);
        let moments = self.total.get_variable(index);
        let (eligible_count, fired_count) = (self.aggregate.eligible[id.index()], self.aggregate.fired[id.index()]);
        Some(InteractionStatistics {
            name: interaction.id.clone(),
            count_noun: interaction.count_noun.clone(),
            is_timed: interaction.is_timed,
            eligible_count,
            fired_count,
            fired_rate: CONFIDENCE.wilson_interval(fired_count, eligible_count),
            total: moments.map(|moments| moments.sum() as f64 / unit.divisor(self.plan.units)),
            mean: moments.map_or_default(|moments| self.estimate_mean(&moments, eligible_count, bounds, unit)),
        })
    }

    pub fn summarize_props(&self) -> Vec<PropStatistics> {
        let catalog = &self.plan.catalog;
        let drops = self.plan.possible_affixes().iter().filter_map(|affix| catalog.affix(affix).drops);
        let statistics = drops.map(|(prop, _)| prop).collect::<BTreeSet<_>>().into_iter().map(|prop| {
            let moments = &self.aggregate.props[prop.index()];
            PropStatistics {
                name: catalog.prop_name(prop).to_owned(),
                dropped_count: moments.sum() as u64,
                mean: self.estimate_mean(moments, self.total.fight_count(), self.estimator.bounds.drops, Unit::Count),
            }
        });
        statistics.collect()
    }
}
