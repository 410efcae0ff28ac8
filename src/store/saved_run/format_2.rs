//! The stored aggregate of a run. Everything is keyed by name, so it outlives changes to columns and catalogs.

use crate::base::units::Tick;
use crate::batch::{Breakdown, FightAggregate, PhaseAggregate, RunAggregate, WeaponUsage};
use crate::metric::{Dealt, Outcome, Source};
use crate::plan::{Cell, Plan};
use crate::stats::{Histogram, Moments};
use serde::{Deserialize, Serialize, Serializer};
use std::collections::{BTreeMap, HashMap};

pub const FORMAT: u64 = 2;

pub type ByName<T> = BTreeMap<String, T>;

/// An entry that a map lacks is 0. `Sets` is a map, or when writing a view that converts one set at a time.
#[derive(Serialize, Deserialize)]
pub struct StoredRun<Sets = ByName<StoredGroup>> {
    pub format: u64,
    /// The variables that were recorded. A variable that is not listed is unknown, not 0.
    pub variables: Vec<String>,
    pub by_set: Sets,
    /// By rarity and archetype, separated by a space.
    pub by_cell: ByName<StoredGroup>,
    pub first_fight_by_ttk: Vec<(Tick, u64)>,
    pub first_fight_by_outcome: BTreeMap<Outcome, u64>,
    /// By `affix.ID` or `ability.ID`, since the two may share an id.
    pub by_source: ByName<StoredSource>,
    /// By weapon, then by part.
    pub dealt: ByName<ByName<Moments>>,
    pub props: ByName<Moments>,
    pub interactions: ByName<StoredInteraction>,
    pub breakdown: Option<StoredBreakdown>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredGroup {
    pub outcomes: BTreeMap<Outcome, u64>,
    pub ttk: Histogram,
    /// By index in [`StoredRun::variables`].
    pub variables: Vec<(usize, Moments)>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct StoredSource {
    pub damage: Moments,
    pub deaths: u64,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct StoredInteraction {
    pub eligible: u64,
    pub fired: u64,
}

#[derive(Serialize, Deserialize)]
pub struct StoredBreakdown {
    by_phase: Vec<PhaseAggregate>,
    contact_ticks: Moments,
    /// In the player's order, in which one id may occur twice.
    by_weapon: Vec<WeaponUsage>,
    by_level_fight: Vec<StoredLevelFight>,
}

#[derive(Serialize, Deserialize)]
struct StoredLevelFight {
    outcomes: BTreeMap<Outcome, u64>,
    arrival_hull: Moments,
    deaths: ByName<u64>,
}

pub fn format_cell_key(plan: &Plan, cell: &Cell) -> String {
    format!("{} {}", cell.rarity, plan.enemy_type_id(cell.archetype()))
}

pub fn format_source_key(plan: &Plan, source: Source) -> String {
    format!("{}.{}", plan.source_affix(source).map_or("ability", |_| "affix"), plan.source_id(source))
}

/// The key of each entry in the lists of a plan's [`RunAggregate`].
pub struct Keys {
    pub cells: Vec<String>,
    pub sources: Vec<String>,
    pub weapons: Vec<String>,
    pub interactions: Vec<String>,
}

impl Keys {
    pub fn new(plan: &Plan) -> Self {
        Self {
            cells: make_unique(plan.cells().iter().map(|cell| format_cell_key(plan, cell))),
            sources: make_unique(plan.sources().map(|source| format_source_key(plan, source))),
            weapons: make_unique(plan.weapons().iter().map(|weapon| weapon.id.clone())),
            interactions: plan.catalog.interactions.iter().map(|interaction| interaction.id.clone()).collect(),
        }
    }
}

/// Appends `#2`, `#3`, ... to repeated names: a player can carry one weapon twice.
fn make_unique(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut counts = HashMap::<String, usize>::new();
    let number = |name: String| match *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
        1 => name,
        count => format!("{name}#{count}"),
    };
    names.map(number).collect()
}

fn list_set_keys(plan: &Plan) -> Vec<String> {
    make_unique(plan.sets.iter().map(|set| plan.catalog.format_set(*set)))
}

/// Pairs `keys` with `values`, without the values that are 0.
pub fn collect_nonzero<K: Ord, T: Default + PartialEq>(
    keys: impl IntoIterator<Item = K>,
    values: impl IntoIterator<Item = T>,
) -> BTreeMap<K, T> {
    keys.into_iter().zip(values).filter(|(_, value)| *value != T::default()).collect()
}

/// The inverse of [`collect_nonzero`]. Fails on an entry of `stored` that `keys` lacks.
fn take_in_order<T>(mut stored: ByName<T>, keys: &[String], kind: &str) -> Result<Vec<Option<T>>, String> {
    let values = keys.iter().map(|key| stored.remove(key)).collect();
    stored.keys().next().map_or(Ok(values), |key| Err(format!("the scenario has no {kind} `{key}`")))
}

fn take_or_zero<T: Default>(stored: ByName<T>, keys: &[String], kind: &str) -> Result<Vec<T>, String> {
    Ok(take_in_order(stored, keys, kind)?.into_iter().map(Option::unwrap_or_default).collect())
}

fn list_outcome_counts(counts: &BTreeMap<Outcome, u64>) -> [u64; Outcome::ALL.len()] {
    Outcome::ALL.map(|outcome| counts.get(&outcome).copied().unwrap_or(0))
}

/// Serializes the groups that have fights, one at a time.
pub struct GroupsView<'a> {
    keys: Vec<String>,
    aggregates: &'a [FightAggregate],
    /// By the plan's index of a variable, its stored index, if it is recorded.
    stored_indices: Vec<Option<usize>>,
}

impl GroupsView<'_> {
    fn iter(&self) -> impl Iterator<Item = (String, StoredGroup)> {
        let groups = self.keys.iter().zip(self.aggregates).filter(|(_, aggregate)| aggregate.fight_count() > 0);
        groups.map(|(key, aggregate)| {
            let variables = aggregate.variables.iter();
            let group = StoredGroup {
                outcomes: collect_nonzero(Outcome::ALL, aggregate.outcomes),
                ttk: aggregate.ttk.clone(),
                variables: variables
                    .filter_map(|(index, moments)| Some((self.stored_indices[index]?, moments)))
                    .collect(),
            };
            (key.clone(), group)
        })
    }
}

impl Serialize for GroupsView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'a> StoredRun<GroupsView<'a>> {
    pub fn new(plan: &Plan, aggregate: &'a RunAggregate) -> Self {
        let keys = Keys::new(plan);
        let (mut variables, mut stored_indices) = (vec![], vec![]);
        for (index, variable) in plan.schema.variables.iter().enumerate() {
            let is_recorded = aggregate.by_set.iter().all(|set| set.get_variable(index).is_some());
            stored_indices.push(is_recorded.then_some(variables.len()));
            variables.extend(is_recorded.then(|| variable.name.clone()));
        }
        let cells =
            GroupsView { keys: keys.cells, aggregates: &aggregate.by_cell, stored_indices: stored_indices.clone() };
        let sources = aggregate.taken.iter().zip(&aggregate.deaths);
        let interactions = aggregate.eligible.iter().zip(&aggregate.fired);
        let dealt = aggregate.dealt.iter().map(|parts| collect_nonzero(Dealt::PARTS.map(String::from), *parts));
        Self {
            format: FORMAT,
            variables,
            by_cell: cells.iter().collect(),
            by_set: GroupsView { keys: list_set_keys(plan), aggregates: &aggregate.by_set, stored_indices },
            first_fight_by_ttk: aggregate.first_fights.iter_by_ttk().collect(),
            first_fight_by_outcome: aggregate.first_fights.iter_by_outcome().collect(),
            breakdown: aggregate.breakdown.as_ref().map(|breakdown| StoredBreakdown::new(breakdown, &keys.sources)),
            by_source: collect_nonzero(keys.sources, sources.map(|(&damage, &deaths)| StoredSource { damage, deaths })),
            dealt: collect_nonzero(keys.weapons, dealt),
            props: collect_nonzero(plan.catalog.props.iter().cloned(), aggregate.props.iter().copied()),
            interactions: collect_nonzero(
                keys.interactions,
                interactions.map(|(&eligible, &fired)| StoredInteraction { eligible, fired }),
            ),
        }
    }
}

impl StoredRun {
    /// Resolves the names against `plan`. The error says what does not match.
    pub fn into_aggregate(self, plan: &Plan) -> Result<RunAggregate, String> {
        let (keys, mut aggregate) = (Keys::new(plan), RunAggregate::new(plan));
        let plan_indices: Vec<_> = self.variables.iter().map(|name| plan.schema.find_variable(name)).collect();
        let mut is_missing: Vec<_> =
            plan.schema.variables.iter().map(|variable| !self.variables.contains(&variable.name)).collect();
        is_missing.truncate(is_missing.iter().rposition(|is_missing| *is_missing).map_or(0, |last| last + 1));
        let resolve_groups = |groups, keys: &[String], kind| -> Result<Vec<_>, String> {
            let groups = take_in_order::<StoredGroup>(groups, keys, kind)?.into_iter();
            Ok(groups
                .map(|group| group.map_or_default(|group| group.into_aggregate(&plan_indices, &is_missing)))
                .collect())
        };
        aggregate.by_set = resolve_groups(self.by_set, &list_set_keys(plan), "affix set")?;
        aggregate.by_cell = resolve_groups(self.by_cell, &keys.cells, "elite")?;
        for (ttk, fight_index) in self.first_fight_by_ttk {
            if ttk > plan.max_duration() {
                return Err(format!("a TTK of {ttk} ticks exceeds the time limit of {} ticks", plan.max_duration()));
            }
            aggregate.first_fights.record_ttk(ttk, fight_index);
        }
        for (outcome, fight_index) in self.first_fight_by_outcome {
            aggregate.first_fights.record_outcome(outcome, fight_index);
        }
        let sources = take_or_zero(self.by_source, &keys.sources, "damage source")?;
        (aggregate.taken, aggregate.deaths) = sources.into_iter().map(|source| (source.damage, source.deaths)).unzip();
        let dealt = take_or_zero(self.dealt, &keys.weapons, "weapon")?.into_iter();
        aggregate.dealt =
            dealt.map(|parts| Dealt::PARTS.map(|part| parts.get(part).copied().unwrap_or_default())).collect();
        aggregate.props = take_or_zero(self.props, &plan.catalog.props, "prop")?;
        let interactions = take_or_zero(self.interactions, &keys.interactions, "interaction")?.into_iter();
        (aggregate.eligible, aggregate.fired) = interactions.map(|counts| (counts.eligible, counts.fired)).unzip();
        aggregate.breakdown = self.breakdown.map(|stored| stored.into_breakdown(plan, &keys.sources)).transpose()?;
        Ok(aggregate)
    }
}

impl StoredGroup {
    /// `plan_indices` maps the stored index of each variable to the plan's. A variable that the plan lacks is dropped.
    fn into_aggregate(self, plan_indices: &[Option<usize>], is_missing: &[bool]) -> FightAggregate {
        let outcomes = list_outcome_counts(&self.outcomes);
        let mut aggregate =
            FightAggregate { outcomes, ttk: self.ttk, is_missing: is_missing.to_vec(), ..Default::default() };
        for (stored_index, moments) in self.variables {
            if let Some(Some(index)) = plan_indices.get(stored_index) {
                *aggregate.variables.get_mut(*index) = moments;
            }
        }
        aggregate
    }
}

impl StoredBreakdown {
    fn new(breakdown: &Breakdown, source_keys: &[String]) -> Self {
        let level_fights = breakdown.by_level_fight.iter().map(|fight| StoredLevelFight {
            outcomes: collect_nonzero(Outcome::ALL, fight.outcomes),
            arrival_hull: fight.arrival_hull,
            deaths: collect_nonzero(source_keys.iter().cloned(), fight.deaths.iter().copied()),
        });
        Self {
            by_phase: breakdown.by_phase.clone(),
            contact_ticks: breakdown.contact_ticks,
            by_weapon: breakdown.by_weapon.clone(),
            by_level_fight: level_fights.collect(),
        }
    }

    fn into_breakdown(self, plan: &Plan, source_keys: &[String]) -> Result<Breakdown, String> {
        let Breakdown { by_phase, by_weapon, mut by_level_fight, .. } = Breakdown::new(plan);
        let expected_lengths = [by_phase.len(), by_weapon.len(), by_level_fight.len()];
        if [self.by_phase.len(), self.by_weapon.len(), self.by_level_fight.len()] != expected_lengths {
            return Err("the scenario has another number of phases, weapons or fights".into());
        }
        for (fight, stored) in by_level_fight.iter_mut().zip(self.by_level_fight) {
            (fight.outcomes, fight.arrival_hull) = (list_outcome_counts(&stored.outcomes), stored.arrival_hull);
            fight.deaths = take_or_zero(stored.deaths, source_keys, "damage source")?;
        }
        Ok(Breakdown {
            by_phase: self.by_phase,
            contact_ticks: self.contact_ticks,
            by_weapon: self.by_weapon,
            by_level_fight,
        })
    }
}
