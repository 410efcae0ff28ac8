//! The positional aggregate of release 0.1, and its migration. The orders below are frozen with that format.

use super::format_2::{self, Keys, StoredGroup, StoredInteraction, StoredRun, StoredSource, collect_nonzero};
use crate::base::units::Tick;
use crate::metric::{Dealt, Outcome};
use crate::plan::Plan;
use crate::stats::{Histogram, Moments};
use serde::Deserialize;

const OUTCOMES: [Outcome; 4] = [Outcome::Win, Outcome::Trade, Outcome::Death, Outcome::Timeout];

const AFFIXES: [&str; 15] = [
    "shielded",
    "shielded_respawn",
    "respawn_as",
    "gated",
    "periodic_invuln",
    "reflective",
    "phasing",
    "reflective_burst",
    "burning_aura",
    "volatile",
    "gravity_well",
    "regenerating",
    "summoner",
    "hardened",
    "armored",
];

const PROPS: [&str; 6] =
    ["volatile_crystal", "mineral_vein", "comet_fragment", "scrap_pile", "drone_wreck", "magnetar_pulse"];

const INTERACTIONS: [&str; 11] = [
    "volatile_x_reflective_burst",
    "gravity_well_x_reflective_burst",
    "regenerating_x_phasing",
    "regenerating_x_hardened",
    "phasing_x_hardened",
    "gravity_well_x_phasing",
    "summoner_x_volatile",
    "summoner_x_gravity_well",
    "summoner_x_regenerating",
    "summoner_x_phasing",
    "summoner_x_reflective_burst",
];

#[derive(Deserialize)]
pub struct PositionalRun {
    columns: Vec<String>,
    /// By the number of affixes, then by name.
    by_set: Vec<PositionalGroup>,
    /// By the archetype's id, then by rarity.
    by_cell: Vec<PositionalGroup>,
    /// Fight indices are inverted, and 0 is no fight.
    first_by_ttk: Vec<(Tick, u64)>,
    first_by_outcome: [u64; OUTCOMES.len()],
    /// These two are by [`AFFIXES`], then by the plan's abilities.
    taken: Vec<Moments>,
    deaths: Vec<u64>,
    dealt: Vec<[Moments; Dealt::PARTS.len()]>,
    props: [Moments; PROPS.len()],
    eligible: [u64; INTERACTIONS.len()],
    fired: [u64; INTERACTIONS.len()],
}

#[derive(Deserialize)]
struct PositionalGroup {
    outcomes: [u64; OUTCOMES.len()],
    ttk: Histogram,
    columns: Vec<Moments>,
}

fn name_groups(keys: Vec<String>, groups: Vec<PositionalGroup>) -> format_2::ByName<StoredGroup> {
    let groups = groups.into_iter().map(|group| StoredGroup {
        outcomes: collect_nonzero(OUTCOMES, group.outcomes),
        ttk: group.ttk,
        variables: collect_nonzero(0.., group.columns).into_iter().collect(),
    });
    keys.into_iter().zip(groups).filter(|(_, group)| !group.outcomes.is_empty()).collect()
}

impl PositionalRun {
    /// Names every entry, given the plan of the scenario that was stored with it.
    pub fn migrate(self, plan: &Plan) -> Result<StoredRun, String> {
        let mut sets: Vec<_> = plan.sets.iter().map(|set| (set.len(), plan.catalog.format_set(*set))).collect();
        sets.sort();
        let mut cells: Vec<_> = plan.cells().iter().collect();
        cells.sort_by_key(|cell| (plan.enemy_type_id(cell.archetype()), cell.rarity));
        let abilities = plan.sources().filter(|source| plan.source_affix(*source).is_none());
        let abilities = abilities.map(|source| format_2::format_source_key(plan, source));
        let sources: Vec<_> = AFFIXES.iter().map(|id| format!("affix.{id}")).chain(abilities).collect();

        let lengths = [self.by_set.len(), self.by_cell.len(), self.taken.len(), self.deaths.len(), self.dealt.len()];
        if lengths != [sets.len(), cells.len(), sources.len(), sources.len(), plan.weapons().len()] {
            return Err("the scenario has another number of affix sets, elites, abilities or weapons".into());
        }
        let cell_keys = cells.into_iter().map(|cell| format_2::format_cell_key(plan, cell)).collect();
        let by_source = self.taken.into_iter().zip(self.deaths).map(|(damage, deaths)| StoredSource { damage, deaths });
        let dealt = self.dealt.into_iter().map(|parts| collect_nonzero(Dealt::PARTS.map(String::from), parts));
        let interactions =
            self.eligible.into_iter().zip(self.fired).map(|(eligible, fired)| StoredInteraction { eligible, fired });
        let first_by_outcome = collect_nonzero(OUTCOMES, self.first_by_outcome).into_iter();
        Ok(StoredRun {
            format: format_2::FORMAT,
            variables: self.columns,
            by_set: name_groups(sets.into_iter().map(|(_, name)| name).collect(), self.by_set),
            by_cell: name_groups(cell_keys, self.by_cell),
            first_fight_by_ttk: self.first_by_ttk.into_iter().map(|(ttk, inverted)| (ttk, !inverted)).collect(),
            first_fight_by_outcome: first_by_outcome.map(|(outcome, inverted)| (outcome, !inverted)).collect(),
            by_source: collect_nonzero(sources, by_source),
            dealt: collect_nonzero(Keys::new(plan).weapons, dealt),
            props: collect_nonzero(PROPS.map(String::from), self.props),
            interactions: collect_nonzero(INTERACTIONS.map(String::from), interactions),
            breakdown: None,
        })
    }
}
