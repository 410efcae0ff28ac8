//! A run's aggregates by phase, by weapon and by fight of a level.

use super::merge::{Merge, impl_merge};
use crate::metric::{Outcome, Row};
use crate::plan::Plan;
use crate::stats::{Moments, PartMoments};
use serde::{Deserialize, Serialize};

/// The fights that reached one phase.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PhaseAggregate {
    pub reached_count: u64,
    /// The fights that went on to a later phase, or had their kill in this one.
    pub completed_count: u64,
    pub death_count: u64,
    pub damage_taken: Moments,
    /// In ticks, of the fights that completed the phase.
    pub duration: Moments,
}

/// Why one weapon's time and damage were lost.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WeaponUsage {
    /// These three are parts of [`Breakdown::contact_ticks`].
    pub held: PartMoments,
    pub out_of_range: PartMoments,
    pub no_target: PartMoments,
    /// The damage of all hits, before filters.
    pub raw_damage: Moments,
    /// The part of `raw_damage` that immunity blocked.
    pub blocked_damage: PartMoments,
}

/// The attempts that reached one fight of a level.
#[derive(Clone, Debug, Default)]
pub struct LevelFightAggregate {
    /// By [`Outcome`].
    pub outcomes: [u64; Outcome::ALL.len()],
    pub arrival_hull: Moments,
    /// By source.
    pub deaths: Vec<u64>,
}

#[derive(Clone, Debug)]
pub struct Breakdown {
    /// Empty for a level, and for an elite with one phase.
    pub by_phase: Vec<PhaseAggregate>,
    /// The ticks from first contact to the end.
    pub contact_ticks: Moments,
    pub by_weapon: Vec<WeaponUsage>,
    pub by_level_fight: Vec<LevelFightAggregate>,
}

impl_merge!(PhaseAggregate { reached_count, completed_count, death_count, damage_taken, duration });
impl_merge!(WeaponUsage { held, out_of_range, no_target, raw_damage, blocked_damage });
impl_merge!(LevelFightAggregate { outcomes, arrival_hull, deaths });
impl_merge!(Breakdown { by_phase, contact_ticks, by_weapon, by_level_fight });

impl Breakdown {
    pub fn new(plan: &Plan) -> Self {
        let has_phases = !plan.is_level() && (plan.phase_count > 1 || plan.cells().is_empty());
        let level_fight = LevelFightAggregate { deaths: vec![0; plan.sources().count()], ..Default::default() };
        Self {
            by_phase: vec![PhaseAggregate::default(); if has_phases { plan.phase_count } else { 0 }],
            contact_ticks: Moments::default(),
            by_weapon: vec![WeaponUsage::default(); plan.weapons().len()],
            by_level_fight: vec![level_fight; plan.level_fights().len()],
        }
    }

    #[inline]
    pub(super) fn add(&mut self, row: &Row) {
        self.add_phases(row);
        self.add_weapons(row);
        for (aggregate, record) in self.by_level_fight.iter_mut().zip(&row.level_fights) {
            aggregate.outcomes[record.outcome as usize] += 1;
            aggregate.arrival_hull.add(record.arrival_hull.total());
            if let Some(source) = record.killed_by {
                aggregate.deaths[source.0] += 1;
            }
        }
    }

    #[inline]
    fn add_phases(&mut self, row: &Row) {
        for (index, phase) in self.by_phase.iter_mut().enumerate().take(row.phase) {
            let is_last = index + 1 == row.phase;
            phase.reached_count += 1;
            phase.death_count += u64::from(is_last && row.killed_by.is_some());
            phase.damage_taken.add(row.phase_damage[index]);
            if !is_last || row.ttk().is_some() {
                phase.completed_count += 1;
                phase.duration.add(row.phase_ticks[index].into());
            }
        }
    }

    #[inline]
    fn add_weapons(&mut self, row: &Row) {
        // Weapons are ready on the tick of first contact itself, unless that is tick 0, which is not simulated.
        let inclusive_end = row.duration + if row.engage > 0 { row.level_fights.len().max(1) as u32 } else { 0 };
        let contact_ticks = i128::from(inclusive_end.saturating_sub(row.engage));
        self.contact_ticks.add(contact_ticks);
        for ((usage, downtime), dealt) in self.by_weapon.iter_mut().zip(&row.downtime).zip(&row.dealt) {
            usage.held.add(downtime.held.into(), contact_ticks);
            usage.out_of_range.add(downtime.out_of_range.into(), contact_ticks);
            usage.no_target.add(downtime.no_target.into(), contact_ticks);
            let raw_damage = dealt.parts().iter().sum();
            usage.raw_damage.add(raw_damage);
            usage.blocked_damage.add(dealt.immunity, raw_damage);
        }
    }
}
