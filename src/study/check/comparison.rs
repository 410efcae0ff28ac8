//! The exact comparisons with a baseline: inputs, roll odds, criteria, and completeness.

use super::baseline::{Baseline, MetricSummaries, list_odds, list_targets};
use super::deviation::Relation;
use super::gates::{GateList, list_set_odds, select_gated_sets};
use super::result::{BaselineComparison, InertReason, KeyChange, NotGated, OddsCause};
use super::tolerance::{EACH_SET, RUN, ToleranceScope, ToleranceTable};
use crate::batch::Estimator;
use crate::error::Result;
use crate::scenario::{Change, Scenario, list_changes};
use crate::study::tick_rounding::find_tick_rounding;
use serde::Serialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// The maximum number of changed inputs that are reverted one by one.
pub(super) const MAX_REVERTED_CHANGE_COUNT: usize = 500;

/// A baseline, and the scenario that is checked against it.
pub(super) struct Reference<'a> {
    pub baseline: &'a Baseline,
    pub scenario: &'a Scenario,
    /// The scenario that the baseline's inputs describe. An error if this release rejects them.
    pub restored: Result<Scenario>,
    pub changes: Vec<Change>,
    inert_inputs: BTreeMap<String, InertReason>,
    /// The keys that loading adds to the baseline's inputs, because they are newer than the baseline.
    default_inputs: Vec<String>,
}

impl<'a> Reference<'a> {
    pub fn new(baseline: &'a Baseline, scenario: &'a Scenario) -> Self {
        let restored = Scenario::from_inputs(&baseline.inputs);
        let completed_inputs = restored.as_ref().map_or_else(|_| baseline.inputs.clone(), Scenario::inputs);
        let additions =
            list_changes(&baseline.inputs, &completed_inputs).into_iter().filter(|change| change.before.is_none());
        let default_inputs = additions.map(|change| change.key.to_string()).collect();
        let changes = list_changes(&completed_inputs, &scenario.inputs());
        let inert_inputs = restored.as_ref().map_or_default(|restored| find_inert_inputs(&changes, restored, scenario));
        Self { baseline, scenario, restored, changes, inert_inputs, default_inputs }
    }

    /// The changes that can alter a fight.
    pub fn list_effective_changes(&self) -> Vec<&Change> {
        self.changes.iter().filter(|change| !self.inert_inputs.contains_key(&change.key.to_string())).collect()
    }

    pub fn get_relation(&self) -> Relation {
        let is_deterministic = |scenario: &Scenario| Estimator::new(&scenario.plan).is_deterministic();
        match &self.restored {
            _ if self.baseline.engine != crate::ENGINE_VERSION => Relation::Unknown,
            Ok(restored) if is_deterministic(restored) && is_deterministic(self.scenario) => {
                Relation::BothDeterministic
            }
            _ if self.list_effective_changes().is_empty() => Relation::Equivalent,
            _ => Relation::Unknown,
        }
    }

    /// Everything but the attributions, which need fights.
    pub fn compare(&self, tolerances: &ToleranceTable, gates: &GateList) -> BaselineComparison {
        let odds = list_odds(&self.scenario.plan);
        let changed_odds = find_changed_odds(&self.baseline.odds, &odds);
        BaselineComparison {
            baseline_engine: self.baseline.engine,
            changed_inputs: self.changes.iter().map(KeyChange::from).collect(),
            inert_inputs: self.inert_inputs.clone(),
            loosened: self.find_loosened_criteria(tolerances),
            odds_causes: if changed_odds.is_empty() { vec![] } else { self.find_odds_causes(&odds) },
            changed_odds,
            attributions: vec![],
            missing_references: self.find_missing_references(),
            not_gated: self.find_not_gated(tolerances, gates),
        }
    }

    fn find_loosened_criteria(&self, tolerances: &ToleranceTable) -> Vec<KeyChange> {
        let targets = find_loosened(&self.baseline.targets, &list_targets(self.scenario), |old, new| {
            new.min < old.min || new.max.unwrap_or(f64::INFINITY) > old.max.unwrap_or(f64::INFINITY)
        });
        let tolerances = find_loosened(&self.baseline.tolerances, &tolerances.to_keyed(), |old, new| {
            new.relative > old.relative || new.absolute > old.absolute
        });
        [targets, tolerances].concat()
    }

    /// The changes whose reversion alters `odds`, which are the scenario's.
    fn find_odds_causes(&self, odds: &BTreeMap<String, String>) -> Vec<OddsCause> {
        let test_change = |change: &Change| {
            let reverted_odds = list_odds(&self.scenario.with([change.revert()]).ok()?.plan);
            let restores_odds = find_changed_odds(&self.baseline.odds, &reverted_odds).is_empty();
            (reverted_odds != *odds).then(|| OddsCause { change: change.into(), restores_odds })
        };
        self.changes.iter().take(MAX_REVERTED_CHANGE_COUNT).filter_map(test_change).collect()
    }

    /// The metrics that `scope` gated when the baseline was written.
    fn list_gated_metrics(&self, scope: &ToleranceScope) -> BTreeSet<&'a str> {
        let configured = self.baseline.tolerances.keys().filter_map(|key| scope.parse_key(key));
        configured.chain(scope.list_default_metrics().map(|metric| metric as &str)).collect()
    }

    /// The entries that the baseline had when it was written, and has lost.
    fn find_missing_references(&self) -> Vec<String> {
        let baseline = self.baseline;
        let find_missing_metrics = |table: &str, summaries: &MetricSummaries, scope| -> Vec<String> {
            let missing = self.list_gated_metrics(scope).into_iter().filter(|metric| !summaries.contains_key(*metric));
            missing.map(|metric| format!("{table}.{metric}")).collect()
        };
        let mut missing = find_missing_metrics("run", &baseline.run, &RUN);
        for (label, summaries) in &baseline.sets {
            missing.extend(find_missing_metrics(&format!("sets.{label}"), summaries, &EACH_SET));
        }
        for scope in [&RUN, &EACH_SET] {
            let keys = scope.list_default_metrics().map(|metric| scope.format_key(metric));
            missing.extend(keys.filter(|key| !baseline.tolerances.contains_key(key)));
        }
        // Another engine version may roll other sets from the same inputs.
        if let Ok(Scenario { plan, .. }) = &self.restored
            && baseline.engine == crate::ENGINE_VERSION
        {
            let labels = select_gated_sets(plan, &list_set_odds(plan)).into_iter();
            missing
                .extend(labels.filter(|label| !baseline.sets.contains_key(label)).map(|label| format!("sets.{label}")));
            let cells = list_odds(plan).into_keys();
            missing.extend(cells.filter(|cell| !baseline.odds.contains_key(cell)).map(|cell| format!("odds.{cell}")));
        }
        missing
    }

    fn find_not_gated(&self, tolerances: &ToleranceTable, gates: &GateList) -> NotGated {
        let baseline = self.baseline;
        let run_metrics = self.scenario.plan.schema.metrics.iter().map(|metric| metric.name.clone());
        let run_metrics = run_metrics.filter(|metric| !baseline.run.contains_key(metric));
        let set_metrics = (tolerances.each_set.keys())
            .filter(|metric| baseline.sets.values().any(|summaries| !summaries.contains_key(*metric)))
            .map(|metric| format!("each_set.{metric}"));
        let sets: Vec<_> = gates.sets.iter().filter(|set| !baseline.sets.contains_key(&set.label)).collect();
        NotGated {
            metrics: run_metrics.chain(set_metrics).collect(),
            default_inputs: self.default_inputs.clone(),
            set_count: sets.len(),
            set_probability: sets.iter().fold(0.0, |sum, set| sum + set.odds.chance),
        }
    }
}

/// The keys of those `changes` from `before` to `after` that alter no fight.
fn find_inert_inputs(changes: &[Change], before: &Scenario, after: &Scenario) -> BTreeMap<String, InertReason> {
    if changes.is_empty() || before.plan.units != after.plan.units {
        return BTreeMap::new();
    }
    let unused_keys = [before, after].map(|scenario| -> BTreeSet<_> {
        let unused = scenario.list_parameters().into_iter().filter(|parameter| !parameter.is_used);
        unused.map(|parameter| parameter.key).collect()
    });
    let find_reason = |change: &Change| {
        let key = change.key.to_string();
        if unused_keys.iter().all(|keys| keys.contains(&key)) {
            return Some((key, InertReason::Unused));
        }
        Some((key, InertReason::Rounding(find_tick_rounding(change, after)?)))
    };
    changes.iter().filter_map(find_reason).collect()
}

/// The entries of `before` that `after` lacks, or for which `is_looser(old, new)` holds.
fn find_loosened<T: Serialize>(
    before: &BTreeMap<String, T>,
    after: &BTreeMap<String, T>,
    is_looser: fn(&T, &T) -> bool,
) -> Vec<KeyChange> {
    let loosened = before.iter().filter(|(key, old)| after.get(*key).is_none_or(|new| is_looser(old, new)));
    let describe =
        |(key, old): (&String, &T)| KeyChange::new(key, Some(json!(old)), after.get(key).map(|new| json!(new)));
    loosened.map(describe).collect()
}

/// The cells of both whose odds differ. If only one side rolls affixes, its pool.
fn find_changed_odds(before: &BTreeMap<String, String>, after: &BTreeMap<String, String>) -> Vec<KeyChange> {
    let shared_cells = before.keys().filter(|cell| *cell != "pool" && after.contains_key(*cell)).map(String::as_str);
    let describe = |cell: &str| {
        let [before, after] = [before, after].map(|odds| odds.get(cell).map(|odds| json!(odds)));
        (before != after).then(|| KeyChange::new(cell, before, after))
    };
    ["pool"].into_iter().chain(shared_cells).filter_map(describe).collect()
}
