//! The subsets of fights that a scenario's targets apply to, and the plans that simulate only those fights.

use crate::error::{Error, Result};
use crate::metric::Metric;
use crate::plan::{Plan, SetOdds};
use crate::roll::Rarity;
use crate::scenario::schema::gate::Scope;
use crate::scenario::{Override, Scenario, key};
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

/// The fights over which a metric is computed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FightSubset {
    /// Every fight.
    All,
    /// The fights against elites of one rarity.
    Rarity(Rarity),
    /// The fights against elites of one archetype.
    Archetype(String),
    /// The fights against elites that rolled one affix set, named as in `phasing+volatile`.
    AffixSet(String),
}

impl FightSubset {
    /// The fights of `scope`, with `each_set` standing for all. `None` if `plan` can draw no such elite.
    pub(crate) fn from_scope(scope: &Scope, plan: &Plan) -> Option<Self> {
        let subset = match scope {
            Scope::Run | Scope::EachSet => Self::All,
            Scope::Rarity(rarity) => Self::Rarity(*rarity),
            Scope::Archetype(id) => Self::Archetype(id.clone()),
        };
        scope.has_fights(plan).then_some(subset)
    }
}

/// Whether `plan` is an elite with more than one affix set, so that each set can be simulated on its own.
pub(crate) fn has_set_subsets(plan: &Plan) -> bool {
    plan.sets.len() > 1 && !plan.is_level()
}

impl fmt::Display for FightSubset {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All => formatter.write_str("all fights"),
            Self::Rarity(rarity) => write!(formatter, "rarity {rarity}"),
            Self::Archetype(id) => write!(formatter, "archetype {id}"),
            Self::AffixSet(label) => write!(formatter, "set {label}"),
        }
    }
}

/// One entry of `[targets]`, for one subset.
#[derive(Clone)]
pub(crate) struct SubsetTarget {
    pub subset: FightSubset,
    pub metric: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Whether the metric is a percentile of the TTK, which has no value if too few fights end in a kill.
    pub is_percentile: bool,
}

/// Lists the targets of `scenario`, with one for each affix set under `each_set`, and none for a subset with no fight.
pub(crate) fn list_targets(scenario: &Scenario) -> Vec<SubsetTarget> {
    let plan = &scenario.plan;
    let list_subsets = |scope: &Scope| match scope {
        Scope::EachSet if has_set_subsets(plan) => {
            plan.sets.iter().map(|set| FightSubset::AffixSet(plan.catalog.format_set_label(*set))).collect()
        }
        _ => Vec::from_iter(FightSubset::from_scope(scope, plan)),
    };
    let targets = scenario.targets().list().into_iter().flat_map(|target| {
        list_subsets(&target.scope).into_iter().map(move |subset| SubsetTarget {
            subset,
            metric: target.metric.clone(),
            min: target.range.min,
            max: target.range.max,
            is_percentile: plan.schema.metric(&target.metric).is_ok_and(Metric::is_percentile),
        })
    });
    targets.collect()
}

/// Derives the plans of one scenario's subsets. The exact odds of the affix sets are computed at most once.
pub(crate) struct SubsetPlanner<'s> {
    scenario: &'s Scenario,
    set_odds: OnceLock<BTreeMap<String, SetOdds>>,
}

impl<'s> SubsetPlanner<'s> {
    pub fn new(scenario: &'s Scenario) -> Self {
        Self { scenario, set_odds: OnceLock::new() }
    }

    /// Returns a plan all of whose fights are in `subset`.
    pub fn build_plan(&self, subset: &FightSubset) -> Result<Cow<'s, Plan>> {
        let plan = &self.scenario.plan;
        let (elite_key, value) = match subset {
            FightSubset::All => return Ok(Cow::Borrowed(plan)),
            FightSubset::AffixSet(label) => {
                let labelled = |odds: SetOdds| (plan.catalog.format_set_label(odds.set), odds);
                let set_odds = self.set_odds.get_or_init(|| plan.list_set_odds().into_iter().map(labelled).collect());
                let odds = set_odds.get(label).ok_or_else(|| {
                    Error::Input(format!("a varied value makes the set {label} impossible to roll; narrow its range"))
                })?;
                return Ok(Cow::Owned(plan.conditioned_on_sets(&[odds])));
            }
            FightSubset::Rarity(rarity) => ("rarity", rarity.to_string()),
            FightSubset::Archetype(id) => ("archetype", id.clone()),
        };
        // Rarity and archetype are independent draws, so fixing one is the same as conditioning on it.
        let overrides = [
            Override::new("[targets]", key!("elite", elite_key), serde_json::Value::from(value)),
            Override::removal("[targets]", key!("targets")),
            Override::removal("[targets]", key!("tolerances")),
        ];
        Ok(Cow::Owned(self.scenario.with(overrides)?.plan))
    }
}
