//! Which metrics are gated, and how far each may move.

use crate::metric::Unit;
use crate::scenario::Scenario;
use crate::scenario::schema::gate::Tolerance;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How far a metric may move from its baseline: the larger of the two parts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ResolvedTolerance {
    /// In the metric's unit.
    pub absolute: f64,
    /// As a fraction of the baseline's value.
    pub relative: f64,
}

impl ResolvedTolerance {
    /// The permitted change from `value`.
    pub fn get_width(self, value: f64) -> f64 {
        self.absolute.max(self.relative * value)
    }
}

/// The fights that a group of tolerances applies to, with its defaults.
pub(super) struct ToleranceScope {
    /// The prefix of its keys in a scenario and in a baseline.
    key_prefix: &'static str,
    /// The metrics that are gated by default, apart from the outcome rates.
    default_metrics: &'static [&'static str],
    default_relative: f64,
    default_rate_tolerance: f64,
}

const RATES: [&str; 4] = ["win_rate", "trade_rate", "death_rate", "timeout_rate"];
const DEFAULT_HP_TOLERANCE: f64 = 1.0;
/// For seconds, counts and factors.
const DEFAULT_ABSOLUTE_TOLERANCE: f64 = 0.05;

pub(super) const RUN: ToleranceScope = ToleranceScope {
    key_prefix: "tolerances.",
    default_metrics: &["ttk.p10", "ttk.p50", "ttk.p90", "ttk.p99", "ttk.mean", "duration_s.mean", "damage_taken.mean"],
    default_relative: 0.02,
    default_rate_tolerance: 0.01,
};

pub(super) const EACH_SET: ToleranceScope = ToleranceScope {
    key_prefix: "tolerances.each_set.",
    default_metrics: &["duration_s.mean", "damage_taken.mean"],
    default_relative: 0.05,
    default_rate_tolerance: 0.03,
};

/// By metric name.
pub(super) type Tolerances = BTreeMap<String, ResolvedTolerance>;

impl ToleranceScope {
    pub fn list_default_metrics(&self) -> impl Iterator<Item = &'static str> {
        RATES.iter().chain(self.default_metrics).copied()
    }

    pub fn format_key(&self, metric: &str) -> String {
        format!("{}{metric}", self.key_prefix)
    }

    /// The metric that `key` names, if it is a key of this scope.
    pub fn parse_key<'k>(&self, key: &'k str) -> Option<&'k str> {
        key.strip_prefix(self.key_prefix).filter(|metric| !metric.starts_with("each_set."))
    }

    fn get_default(&self, unit: Unit) -> ResolvedTolerance {
        match unit {
            Unit::Share => ResolvedTolerance { relative: 0.0, absolute: self.default_rate_tolerance },
            Unit::Hp => ResolvedTolerance { relative: self.default_relative, absolute: DEFAULT_HP_TOLERANCE },
            _ => ResolvedTolerance { relative: self.default_relative, absolute: DEFAULT_ABSOLUTE_TOLERANCE },
        }
    }

    fn resolve(&self, scenario: &Scenario, configured: &BTreeMap<String, Tolerance>) -> Tolerances {
        let defaults = self.list_default_metrics().map(|name| (name, Tolerance::default()));
        let configured = configured.iter().map(|(name, tolerance)| (name.as_str(), *tolerance));
        let resolve_entry = |(name, tolerance): (&str, Tolerance)| {
            let metric = scenario.plan.schema.expect_metric(name);
            let default = self.get_default(metric.unit());
            let resolved = ResolvedTolerance {
                relative: tolerance.relative.map_or(default.relative, f64::from),
                absolute: tolerance.absolute.map_or(default.absolute, f64::from),
            };
            (metric.name.clone(), resolved)
        };
        defaults.chain(configured).map(resolve_entry).collect()
    }
}

/// The gated metrics of a scenario.
pub(super) struct ToleranceTable {
    pub run: Tolerances,
    pub each_set: Tolerances,
}

impl ToleranceTable {
    pub fn resolve(scenario: &Scenario) -> Self {
        let configured = scenario.tolerances();
        Self { run: RUN.resolve(scenario, &configured.run), each_set: EACH_SET.resolve(scenario, &configured.each_set) }
    }

    /// By full key, as a baseline stores them.
    pub fn to_keyed(&self) -> BTreeMap<String, ResolvedTolerance> {
        let scopes = [(&RUN, &self.run), (&EACH_SET, &self.each_set)];
        let entries = scopes.into_iter().flat_map(|(scope, tolerances)| {
            tolerances.iter().map(move |(metric, tolerance)| (scope.format_key(metric), *tolerance))
        });
        entries.collect()
    }
}
