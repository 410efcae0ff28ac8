//! The result of a run.

use super::statistics::{
    GroupStatistics, InteractionStatistics, LevelFightStatistics, PhaseStatistics, PropStatistics, SourceStatistics,
    Summarizer, WeaponStatistics,
};
use crate::batch::{FightAggregate, Notable, RunAggregate, Shard};
use crate::scenario::Scenario;
use crate::stats::Estimate;
use serde::Serialize;
use std::collections::BTreeMap;

/// How a run with a target error ended.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TargetErrorResult {
    /// The metric's name.
    pub metric: String,
    /// The requested maximum of `achieved`.
    #[serde(rename = "wanted")]
    pub target: f64,
    /// The longer side of `interval`, as a fraction of its value. `None` if that is undefined.
    pub achieved: Option<f64>,
    /// Whether the run met the target before its maximum number of fights.
    pub reached: bool,
    /// The interval that the decision used. It is wider than a 95% interval, to correct for the repeated looks.
    pub interval: Estimate,
    /// The level of `interval`, such as 0.998.
    pub confidence: f64,
    /// The number of looks that the schedule allowed.
    pub look_count: usize,
}

/// The statistics of a run. Every interval is at 95%.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunResult {
    /// The number of fights that were simulated. For a level, the number of attempts.
    pub fight_count: u64,
    /// The part of the run that they are.
    pub shard: Shard,
    /// The number of fights with each outcome.
    pub outcomes: BTreeMap<String, u64>,
    /// Every metric, by name. One that a merged shard did not record has no value.
    pub metrics: BTreeMap<String, Estimate>,
    /// By the elite's rarity. Empty for a boss.
    pub by_rarity: Vec<GroupStatistics>,
    /// By the elite's archetype. Empty for a boss.
    pub by_archetype: Vec<GroupStatistics>,
    /// Every ability, and each affix that did damage, by descending damage.
    pub sources: Vec<SourceStatistics>,
    /// In the player's order.
    pub weapons: Vec<WeaponStatistics>,
    /// Empty for a level, for an elite with one phase, and if a merged shard did not record them.
    pub phases: Vec<PhaseStatistics>,
    /// The fights of a level, in order. Empty for other scenarios.
    pub level_fights: Vec<LevelFightStatistics>,
    /// The interactions whose affixes all occur in the scenario.
    pub interactions: Vec<InteractionStatistics>,
    /// The props that can drop.
    pub props: Vec<PropStatistics>,
    /// The lowest index of each kind of notable fight that occurred.
    pub notable: BTreeMap<Notable, u64>,
    /// `None` without a target error.
    pub target_error: Option<TargetErrorResult>,
    #[serde(skip)]
    pub(crate) scenario: Scenario,
    /// The number of fights in all shards together.
    #[serde(skip)]
    pub(crate) run_fight_count: u64,
    #[serde(skip)]
    pub(crate) aggregate: RunAggregate,
    #[serde(skip)]
    pub(crate) total: FightAggregate,
}

impl RunResult {
    pub(crate) fn new(scenario: &Scenario, aggregate: RunAggregate, shard: Shard, run_fight_count: u64) -> Self {
        let total = aggregate.total();
        let summarizer = Summarizer::new(&scenario.plan, &aggregate, &total);
        let find_notable = |kind: &Notable| Some((*kind, aggregate.first_fights.find(*kind, &total)?));
        Self {
            fight_count: total.fight_count(),
            shard,
            outcomes: summarizer.count_outcomes(),
            metrics: summarizer.estimate_metrics(&total),
            by_rarity: summarizer.summarize_rarities(),
            by_archetype: summarizer.summarize_archetypes(),
            sources: summarizer.summarize_sources(),
            weapons: summarizer.summarize_weapons(),
            phases: summarizer.summarize_phases(),
            level_fights: summarizer.summarize_level_fights(),
            interactions: summarizer.summarize_interactions(),
            props: summarizer.summarize_props(),
            notable: Notable::ALL.iter().filter_map(find_notable).collect(),
            target_error: None,
            scenario: scenario.clone(),
            run_fight_count,
            aggregate,
            total,
        }
    }

    /// The statistics of each affix set that the first body can have. Computed on demand: there may be 100,000.
    pub fn iter_sets(&self) -> impl Iterator<Item = GroupStatistics> {
        let plan = &self.scenario.plan;
        let summarizer = Summarizer::new(plan, &self.aggregate, &self.total);
        let sets = plan.sets.iter().zip(&self.aggregate.by_set);
        sets.map(move |(set, aggregate)| summarizer.summarize_group(plan.catalog.format_set(*set), aggregate))
    }
}
