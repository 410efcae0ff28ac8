//! One row: a single fight, or one attempt at a level.

use super::events::{Event, Observer};
use super::player::Defences;
use super::simulation::Simulation;
use crate::base::random::{FightSeed, StreamKey};
use crate::error::Result;
use crate::metric::{LevelFightRecord, Outcome, Row};
use crate::plan::Plan;

const POWER: StreamKey = StreamKey::new("power");

/// Simulates the rows of one plan, reusing its memory.
pub struct Fight<'p>(Simulation<'p, false>);

impl<'p> Fight<'p> {
    pub fn new(plan: &'p Plan, every_tick: bool) -> Self {
        Self(Simulation::new(plan, every_tick))
    }

    pub fn simulate(&mut self, index: u64) -> Result<&Row> {
        simulate_row(&mut self.0, index, &mut ())?;
        Ok(self.row())
    }

    /// The row that was simulated last.
    pub fn row(&self) -> &Row {
        &self.0.context.row
    }
}

/// Simulates one row for an observer, which sees every tick.
pub fn watch(plan: &Plan, index: u64, observer: &mut impl Observer) -> Result<Row> {
    let mut simulation = Simulation::<true>::new(plan, true);
    simulate_row(&mut simulation, index, observer)?;
    Ok(simulation.context.row)
}

/// A scenario that is no level has one stage with one fight.
fn simulate_row<const RECORD: bool>(
    simulation: &mut Simulation<RECORD>,
    index: u64,
    observer: &mut impl Observer,
) -> Result<()> {
    let plan = simulation.context.plan;
    let row_seed = FightSeed::new(plan.seed, index);
    let (power_draw, mut carried) = (row_seed.stream(POWER).draw(0), None);
    simulation.context.row.reset(index);
    'attempt: for (stage, stage_number) in plan.stages().iter().zip(1..) {
        let player = &stage.fight.player;
        for repeat in 1..=stage.repeat {
            let context = &mut simulation.context;
            let defences = carried.map_or_else(
                || Defences::new(player),
                |carried| Defences::resume(carried, stage.rest, stage.heal, player),
            );
            let seed = if plan.is_level() { row_seed.for_level_fight(stage_number, repeat) } else { row_seed };
            (context.row.power, context.row.stage) = (player.power.at(power_draw), stage_number);
            if plan.is_level() {
                context.events.emit(|| Event::FightStarted { stage: stage_number, repeat, name: &stage.name });
            }
            let last_tick = simulation.simulate(stage, seed, defences, observer)?;
            if !plan.is_level() {
                break 'attempt;
            }
            let context = &mut simulation.context;
            let (outcome, killed_by) = (context.row.outcome(), context.row.killed_by);
            context.row.level_fights.push(LevelFightRecord { arrival_hull: defences.hull, outcome, killed_by });
            if outcome != Outcome::Win {
                break 'attempt;
            }
            context.row.fights_won += 1;
            carried = Some(context.defences.carry(last_tick, player));
        }
    }
    let row = &mut simulation.context.row;
    row.has_unplayed_fights = row.level_fights.len() < plan.level_fights().len();
    row.taken_abilities = row.taken[..plan.ability_count()].iter().sum();
    Ok(())
}
