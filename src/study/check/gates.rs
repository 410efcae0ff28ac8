//! The list of what one check tests: each target, and each metric that has a reference in the baseline.

use super::baseline::{Baseline, MetricSummaries, MetricSummary};
use super::tolerance::{ResolvedTolerance, ToleranceTable, Tolerances};
use crate::catalog::AffixSet;
use crate::metric::Metric;
use crate::plan::{Plan, SetOdds};
use crate::scenario::Scenario;
use crate::scenario::schema::gate::{Range, Scope};
use crate::study::subset::{FightSubset, has_set_subsets};
use std::collections::BTreeSet;

/// The maximum number of affix sets in a baseline. It is every subset of the eight built-in world affixes.
const MAX_GATED_SET_COUNT: usize = 256;

/// One metric and its requirement.
pub(super) struct Gate<'a> {
    pub subset: FightSubset,
    pub metric: &'a Metric,
    pub requirement: Requirement,
}

pub(super) enum Requirement {
    Target(Range),
    Baseline(MetricReference),
}

/// What a metric's deviation is measured against.
pub(super) struct MetricReference {
    pub summary: MetricSummary,
    pub tolerance: ResolvedTolerance,
    /// The tolerance of `win_rate` on the same fights, which scales the slack of a percentile.
    pub rate_tolerance: ResolvedTolerance,
    /// The fraction of the baseline's fights that had a kill.
    pub kill_rate: f64,
}

/// The gates of the fights in which one affix set is rolled.
pub(super) struct SetGates<'a> {
    pub odds: SetOdds,
    pub label: String,
    pub gates: Vec<Gate<'a>>,
    /// The metrics to store for this set in a new baseline.
    pub recorded_metrics: Vec<&'a Metric>,
}

pub(super) struct GateList<'a> {
    /// Those of the whole run, and of its rarities and archetypes.
    pub run: Vec<Gate<'a>>,
    /// One for each set that can be rolled.
    pub sets: Vec<SetGates<'a>>,
}

impl<'a> GateList<'a> {
    pub fn new(scenario: &'a Scenario, baseline: Option<&Baseline>, tolerances: &ToleranceTable, update: bool) -> Self {
        let plan = &scenario.plan;
        let set_odds = list_set_odds(plan);
        let recorded_sets = if update { select_gated_sets(plan, &set_odds) } else { BTreeSet::new() };
        let (set_targets, run_targets): (Vec<_>, Vec<_>) = (scenario.targets().list().into_iter())
            .partition(|target| target.scope == Scope::EachSet && !set_odds.is_empty());
        let create_target_gate = |subset, metric: &str, range| Gate {
            subset,
            metric: plan.schema.expect_metric(metric),
            requirement: Requirement::Target(range),
        };

        let mut run = vec![];
        for target in run_targets {
            let subset = FightSubset::from_scope(&target.scope, plan);
            run.extend(subset.map(|subset| create_target_gate(subset, &target.metric, target.range)));
        }
        if let Some(baseline) = baseline {
            run.extend(list_baseline_gates(plan, &FightSubset::All, &baseline.run, &tolerances.run));
        }

        let list_set_gates = |odds: SetOdds| {
            let label = plan.catalog.format_set_label(odds.set);
            let subset = FightSubset::AffixSet(label.clone());
            let mut gates: Vec<_> = set_targets
                .iter()
                .map(|target| create_target_gate(subset.clone(), &target.metric, target.range))
                .collect();
            if let Some(summaries) = baseline.and_then(|baseline| baseline.sets.get(&label)) {
                gates.extend(list_baseline_gates(plan, &subset, summaries, &tolerances.each_set));
            }
            let recorded_names = tolerances.each_set.keys().filter(|_| recorded_sets.contains(&label));
            let recorded_metrics = recorded_names.map(|name| plan.schema.expect_metric(name)).collect();
            SetGates { odds, label, gates, recorded_metrics }
        };
        let sets = set_odds.into_iter().map(list_set_gates).collect();
        Self { run, sets }
    }

    pub fn count_gates(&self) -> usize {
        self.run.len() + self.sets.iter().map(|set| set.gates.len()).sum::<usize>()
    }
}

/// A gate for each metric that has both a summary and a tolerance, in the order of the schema.
fn list_baseline_gates<'a>(
    plan: &'a Plan,
    subset: &FightSubset,
    summaries: &MetricSummaries,
    tolerances: &Tolerances,
) -> Vec<Gate<'a>> {
    let kill_rate = ["win_rate", "trade_rate"].iter().filter_map(|name| summaries.get(*name)?.value).sum();
    let create_gate = |metric: &'a Metric| {
        let reference = MetricReference {
            tolerance: *tolerances.get(&metric.name)?,
            summary: *summaries.get(&metric.name)?,
            rate_tolerance: tolerances["win_rate"],
            kill_rate,
        };
        Some(Gate { subset: subset.clone(), metric, requirement: Requirement::Baseline(reference) })
    };
    plan.schema.metrics.iter().filter_map(create_gate).collect()
}

/// The number of affix sets that are simulated on their own.
pub(super) fn count_tested_sets(scenario: &Scenario) -> usize {
    let set_count = if has_set_subsets(&scenario.plan) { scenario.plan.sets.len() } else { 0 };
    if scenario.targets().each_set.is_empty() { set_count.min(MAX_GATED_SET_COUNT) } else { set_count }
}

/// The affix sets that can be rolled. Empty unless they have gates of their own.
pub(super) fn list_set_odds(plan: &Plan) -> Vec<SetOdds> {
    if !has_set_subsets(plan) {
        return vec![];
    }
    plan.list_set_odds().into_iter().filter(|odds| odds.chance > 0.0).collect()
}

/// The labels of the sets that a baseline records.
///
/// In a large pool these are the likeliest set with each affix and with each interaction, so that a change to any
/// definition shows in some gated set, and then the likeliest of the others.
pub(super) fn select_gated_sets(plan: &Plan, set_odds: &[SetOdds]) -> BTreeSet<String> {
    let catalog = &plan.catalog;
    let mut by_probability: Vec<_> = set_odds.iter().collect();
    by_probability.sort_by(|left, right| right.chance.total_cmp(&left.chance));

    let affixes = catalog.affix_ids().map(|id| AffixSet::from_iter([id]));
    let interactions = catalog.interaction_ids().map(|id| catalog.interaction(id).required_affixes());
    let representatives = (affixes.chain(interactions))
        .filter_map(|required| by_probability.iter().find(|odds| odds.set.is_superset(required)));
    let mut labels = BTreeSet::new();
    for odds in representatives.chain(&by_probability) {
        labels.insert(catalog.format_set_label(odds.set));
        if labels.len() == MAX_GATED_SET_COUNT {
            break;
        }
    }
    labels
}
