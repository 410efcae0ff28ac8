//! Logged and simulated fights in one form.
//!
//! A log rounds its numbers, loses the fights that were quit, and may leave cells empty. Simulated fights get the same
//! treatment, at the rates that the log shows, so that the two samples have one distribution if the scenario is right.

use super::{ObservedFight, ObservedOutcome, apply_variants};
use crate::base::suggest::normalize_name;
use crate::batch::{Evaluator, Runner};
use crate::error::Result;
use crate::metric::{Outcome, Row};
use crate::plan::Plan;
use crate::scenario::Scenario;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use strum::EnumCount;

/// The maximum number of fights that one sample holds in memory.
pub const MAX_FIGHT_COUNT: u64 = 2_000_000;

/// The finest step, in seconds or HP. Rounding to it removes the error of a log's decimal or 32-bit numbers.
const MIN_RESOLUTION: f64 = 0.001;

/// One fight, as a log shows it. The optional fields of a quit fight are `None`.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub outcome: ObservedOutcome,
    pub duration: f64,
    pub damage_taken: Option<f64>,
    /// An index into [`Cohort::source_names`].
    pub killed_by: Option<u32>,
    pub phase: Option<u32>,
}

impl Record {
    fn from_row(plan: &Plan, row: &Row) -> Self {
        Self {
            outcome: match row.outcome() {
                Outcome::Win => ObservedOutcome::Win,
                Outcome::Trade => ObservedOutcome::Trade,
                Outcome::Death => ObservedOutcome::Death,
                Outcome::Timeout => ObservedOutcome::Timeout,
            },
            duration: plan.units.seconds(row.duration),
            damage_taken: Some(row.damage_taken as f64 / plan.units.units_per_hp()),
            // An ability and an affix may share an id, and a log cannot tell them apart.
            killed_by: row.killed_by.and_then(|killer| {
                plan.sources()
                    .position(|source| plan.source_id(source) == plan.source_id(killer))
                    .map(|index| index as u32)
            }),
            phase: Some(row.phase as u32),
        }
    }

    fn new_quit(duration: f64) -> Self {
        Self { outcome: ObservedOutcome::Quit, duration, damage_taken: None, killed_by: None, phase: None }
    }

    pub fn is_kill(&self) -> bool {
        matches!(self.outcome, ObservedOutcome::Win | ObservedOutcome::Trade)
    }

    pub fn is_finished(&self) -> bool {
        self.outcome != ObservedOutcome::Quit
    }
}

/// Simulates `fight_count` fights from `first_index`, in order.
pub fn simulate_records(runner: &Runner, plan: &Plan, first_index: u64, fight_count: u64) -> Result<Vec<Record>> {
    Evaluator::new(runner, first_index..first_index + fight_count).map_rows(plan, |row| Record::from_row(plan, row))
}

/// The steps to which a log's numbers are rounded.
#[derive(Clone, Copy, Debug)]
pub struct Resolution {
    pub duration: f64,
    pub damage_taken: f64,
}

impl Resolution {
    pub fn infer(log: &[ObservedFight]) -> Self {
        Self {
            duration: infer_step(log.iter().map(|fight| fight.duration_s).collect(), 30.0),
            // Multiples of 5 HP come from hits of 5 HP, not from rounding.
            damage_taken: infer_step(log.iter().filter_map(|fight| fight.damage_taken).collect(), 1.0),
        }
    }
}

/// The largest customary step, up to `max_step`, of which every value is a multiple.
fn infer_step(mut values: Vec<f64>, max_step: f64) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let divides_all = |step: f64| values.iter().all(|value| (value / step - (value / step).round()).abs() < 1e-4);
    // A few values can all be multiples of 5 by chance.
    let coarse_steps = [30.0, 15.0, 10.0, 5.0].into_iter().filter(|step| *step <= max_step && values.len() >= 4);
    coarse_steps.chain([1.0, 0.5, 0.25, 0.1, 0.01]).find(|step| divides_all(*step)).unwrap_or(MIN_RESOLUTION)
}

/// Where within a step a log starts to round up: 0 truncates, 0.5 rounds to the nearest, and 1 always rounds up.
#[derive(Clone, Copy, Debug)]
pub struct RoundingOffset(pub f64);

impl RoundingOffset {
    pub const DOWN: Self = Self(0.0);
    pub const NEAREST: Self = Self(0.5);
    pub const UP: Self = Self(1.0);

    fn round(self, value: f64, step: f64) -> f64 {
        // An exact multiple of `step` must keep its value under every offset.
        (value / step + self.0.clamp(1e-4, 1.0 - 1e-4)).floor() * step
    }
}

/// The logged fights of one variant.
pub struct Cohort {
    pub variant: Option<String>,
    pub scenario: Scenario,
    pub records: Vec<Record>,
    /// The plan's sources of damage, followed by the killers that only the log names.
    pub source_names: Vec<String>,
    pub resolution: Resolution,
    /// The Kaplan-Meier distribution of the time at which a player quits: each time with its cumulative probability.
    quit_times: Vec<(f64, f64)>,
    /// By outcome, the fractions of records that have `damage_taken`, `killed_by` and `phase`.
    presence: [[f64; 3]; ObservedOutcome::COUNT],
}

impl Cohort {
    pub fn new(
        scenario: &Scenario,
        variant: Option<&str>,
        fights: &[&ObservedFight],
        resolution: Resolution,
    ) -> Result<Self> {
        let scenario = variant.map_or_else(|| Ok(scenario.clone()), |names| apply_variants(scenario, names))?;
        let plan = &scenario.plan;
        let mut source_names: Vec<_> = plan.sources().map(|source| plan.source_id(source).to_owned()).collect();
        let mut convert = |fight: &&ObservedFight| {
            let duration = RoundingOffset::NEAREST.round(fight.duration_s, resolution.duration);
            let has_died = matches!(fight.outcome, ObservedOutcome::Death | ObservedOutcome::Trade);
            let killer = fight.killed_by.as_deref().filter(|_| has_died);
            match fight.outcome {
                ObservedOutcome::Quit => Record::new_quit(duration),
                outcome => Record {
                    outcome,
                    duration,
                    damage_taken: fight
                        .damage_taken
                        .map(|hp| RoundingOffset::NEAREST.round(hp, resolution.damage_taken)),
                    killed_by: killer.map(|name| find_or_insert_source(&mut source_names, name)),
                    phase: fight.phase,
                },
            }
        };
        let records: Vec<_> = fights.iter().map(&mut convert).collect();
        let (quit_times, presence) = (estimate_quit_times(&records), measure_presence(&records));
        let variant = variant.map(str::to_owned);
        Ok(Self { variant, scenario, records, source_names, resolution, quit_times, presence })
    }

    /// `simulated` as this log would have recorded it. The same position in `simulated` always gets the same draws.
    pub fn apply_logging(&self, simulated: &[Record], offset: RoundingOffset) -> impl Iterator<Item = Record> {
        let mut rng = Pcg32::seed_from_u64(self.scenario.plan.seed);
        simulated.iter().map(move |record| {
            let [quit_draw, presence_draw] = [(); 2].map(|()| f64::from(rng.random::<f32>()));
            let duration = offset.round(record.duration, self.resolution.duration);
            let quit_index = self.quit_times.partition_point(|(_, cumulative)| *cumulative <= quit_draw);
            if let Some((quit_time, _)) = self.quit_times.get(quit_index).filter(|(time, _)| *time < duration) {
                return Record::new_quit(*quit_time);
            }
            let [has_damage, has_killer, has_phase] =
                self.presence[record.outcome as usize].map(|fraction| presence_draw < fraction);
            let damage_taken = record.damage_taken.filter(|_| has_damage);
            Record {
                outcome: record.outcome,
                duration,
                damage_taken: damage_taken.map(|hp| offset.round(hp, self.resolution.damage_taken)),
                killed_by: record.killed_by.filter(|_| has_killer),
                phase: record.phase.filter(|_| has_phase),
            }
        })
    }
}

/// Finds `name` exactly, or else whatever its case and separators: `Cone Slam` is `cone_slam`.
fn find_or_insert_source(names: &mut Vec<String>, name: &str) -> u32 {
    let exact = names.iter().position(|known| known == name);
    let index = exact.or_else(|| names.iter().position(|known| normalize_name(known) == normalize_name(name)));
    index.unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    }) as u32
}

/// A fight that ends at the same logged time as a quit counts as having ended first.
fn estimate_quit_times(records: &[Record]) -> Vec<(f64, f64)> {
    let mut ends: Vec<_> = records.iter().map(|record| (record.duration, !record.is_finished())).collect();
    ends.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)));
    let (mut survival, mut quit_times) = (1.0, vec![]);
    for (index, (time, _)) in ends.iter().enumerate().filter(|(_, (_, is_quit))| *is_quit) {
        survival *= 1.0 - 1.0 / (ends.len() - index) as f64;
        quit_times.push((*time, 1.0 - survival));
    }
    quit_times
}

fn measure_presence(records: &[Record]) -> [[f64; 3]; ObservedOutcome::COUNT] {
    std::array::from_fn(|outcome_index| {
        let matching = || records.iter().filter(|record| record.outcome as usize == outcome_index);
        let fraction = |is_present: fn(&&Record) -> bool| {
            matching().filter(is_present).count() as f64 / matching().count().max(1) as f64
        };
        [
            fraction(|record| record.damage_taken.is_some()),
            fraction(|record| record.killed_by.is_some()),
            fraction(|record| record.phase.is_some()),
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn step_is_the_largest_that_divides_every_value() {
        assert_eq!(infer_step(vec![95.0, 101.0, 88.0], 30.0), 1.0);
        assert_eq!(infer_step(vec![95.1, 100.3, 88.0], 30.0), 0.1);
        assert_eq!(infer_step(vec![95.0, 100.0, 85.0, 120.0], 30.0), 5.0);
        assert_eq!(infer_step(vec![120.0; 50], 30.0), 1.0);
        assert_eq!(infer_step(vec![541.0 / 60.0], 30.0), MIN_RESOLUTION);
    }

    /// Four fights are at risk at 2 s, and two at 5 s, where the win counts first: 1 − 3/4, then 1 − 3/4 × 1/2.
    #[test]
    fn quit_times_follow_kaplan_meier() {
        let win = |duration| Record { outcome: ObservedOutcome::Win, ..Record::new_quit(duration) };
        let records = [win(1.0), Record::new_quit(2.0), Record::new_quit(5.0), win(5.0), win(9.0)];
        assert_eq!(estimate_quit_times(&records), [(2.0, 0.25), (5.0, 0.625)]);
    }
}
