//! The course of one fight or level attempt, sampled so that its size does not depend on its duration.

use crate::base::units::Tick;
use crate::error::Result;
use crate::fight::{self, Event, Fight, Observer, Status};
use crate::plan::Plan;
use crate::scenario::Scenario;
use serde::Serialize;
use std::ops::Range;

/// The maximum number of sampling intervals in a timeline.
const MAX_INTERVAL_COUNT: Tick = 400;

/// The result of [`record_timeline`]. Times are seconds from the first spawn, without the rests of a level.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    /// The index of the fight, or of the level's attempt.
    pub fight_index: u64,
    /// The state at equal intervals, and at the end.
    pub samples: Vec<Sample>,
    /// The periods in which the host was immune. Periods less than one sampling interval apart are joined.
    pub immune_periods: Vec<Range<f64>>,
    /// The times at which waves spawned, at most one in each sampling interval.
    pub wave_times: Vec<f64>,
    /// The events that structure the fight, in order.
    pub markers: Vec<Marker>,
}

/// The state at the end of one tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sample {
    /// The tick's time.
    pub time: f64,
    /// The bar's HP, as a fraction of its initial HP in the current fight.
    pub bar: f64,
    /// The player's hull, as a fraction of its maximum in the current fight.
    pub hull: f64,
    /// The player's shield, as a fraction of its maximum in the current fight. `None` if that maximum is 0.
    pub shield: Option<f64>,
}

/// One event on a timeline.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Marker {
    /// When it occurred.
    pub time: f64,
    /// What occurred.
    pub kind: MarkerKind,
}

/// What a [`Marker`] marks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MarkerKind {
    /// A fight of a level began.
    Fight {
        /// The stage's number, from 1.
        stage: usize,
        /// The fight's number within the stage, from 1.
        repeat: u32,
        /// The name of the stage's scenario.
        name: String,
    },
    /// The phase with this number began.
    Phase(usize),
    /// The wave with this name spawned for the first time.
    Wave(String),
    /// The interaction with this id applied for the first time.
    Interaction(String),
    /// A defined affix with this id fired, or one of its statuses started, for the first time.
    Affix(String),
}

/// Simulates the fight or level attempt with `fight_index`, and returns its timeline.
///
/// ```
/// use affix_sim::study::timeline::{MarkerKind, record_timeline};
///
/// let scenario = affix_sim::Scenario::load("scenarios/mech.toml")?.set("player.hull=1e6")?;
/// let timeline = record_timeline(&scenario, 0)?;
/// assert!(timeline.markers.iter().any(|marker| marker.kind == MarkerKind::Phase(3)));
/// assert_eq!(timeline.samples.last().map(|sample| sample.bar), Some(0.0));
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If a body cannot be swapped.
pub fn record_timeline(scenario: &Scenario, fight_index: u64) -> Result<Timeline> {
    let plan = &scenario.plan;
    // The sampling interval depends on the duration, so the fight is first simulated without an observer.
    let last_tick = Fight::new(plan, false).simulate(fight_index)?.duration;
    let mut recorder = Recorder {
        plan,
        stage_index: 0,
        interval_ticks: last_tick.div_ceil(MAX_INTERVAL_COUNT).max(1),
        last_tick,
        samples: vec![],
        immune_ticks: vec![],
        wave_ticks: vec![],
        markers: vec![],
    };
    fight::watch(plan, fight_index, &mut recorder)?;
    let to_seconds = |tick| plan.units.seconds(tick);
    let immune_periods = recorder.immune_ticks.into_iter().map(|ticks| to_seconds(ticks.start)..to_seconds(ticks.end));
    Ok(Timeline {
        fight_index,
        samples: recorder.samples,
        immune_periods: immune_periods.collect(),
        wave_times: recorder.wave_ticks.into_iter().map(to_seconds).collect(),
        markers: recorder.markers,
    })
}

struct Recorder<'p> {
    plan: &'p Plan,
    stage_index: usize,
    interval_ticks: Tick,
    last_tick: Tick,
    samples: Vec<Sample>,
    immune_ticks: Vec<Range<Tick>>,
    wave_ticks: Vec<Tick>,
    markers: Vec<Marker>,
}

impl Recorder<'_> {
    fn add_marker(&mut self, tick: Tick, kind: MarkerKind) {
        self.markers.push(Marker { time: self.plan.units.seconds(tick), kind });
    }

    fn add_marker_once(&mut self, tick: Tick, kind: MarkerKind) {
        if self.markers.iter().all(|marker| marker.kind != kind) {
            self.add_marker(tick, kind);
        }
    }

    fn is_defined_affix(&self, id: &str) -> bool {
        self.plan.catalog.affixes.iter().any(|affix| !affix.is_builtin && affix.id == id)
    }
}

impl Observer for Recorder<'_> {
    fn event(&mut self, tick: Tick, event: &Event) {
        match *event {
            Event::FightStarted { stage, repeat, name } => {
                self.stage_index = stage - 1;
                self.add_marker(tick, MarkerKind::Fight { stage, repeat, name: name.to_owned() });
            }
            Event::PhaseChanged { phase } => self.add_marker(tick, MarkerKind::Phase(phase)),
            Event::Wave { name } => {
                self.add_marker_once(tick, MarkerKind::Wave(name.to_owned()));
                if self.wave_ticks.last().is_none_or(|previous| tick >= previous + self.interval_ticks) {
                    self.wave_ticks.push(tick);
                }
            }
            Event::Interaction { interaction, .. } => {
                self.add_marker_once(tick, MarkerKind::Interaction(interaction.to_owned()));
            }
            Event::EffectFired { by, .. } | Event::StacksChanged { by, before: 0, .. } if self.is_defined_affix(by) => {
                self.add_marker_once(tick, MarkerKind::Affix(by.to_owned()));
            }
            _ => {}
        }
    }

    fn status(&mut self, status: &Status) {
        let (tick, units) = (status.tick, self.plan.units);
        if tick.is_multiple_of(self.interval_ticks) || tick == self.last_tick {
            let player = &self.plan.stages()[self.stage_index].fight.player;
            let [max_hull, max_shield] = [player.hull, player.shield].map(|amount| units.to_hp(amount));
            self.samples.push(Sample {
                time: units.seconds(tick),
                bar: status.bar,
                hull: status.hull / max_hull,
                shield: (max_shield > 0.0).then(|| status.shield / max_shield),
            });
        }
        match self.immune_ticks.last_mut() {
            _ if !status.host_immune || tick == 0 => {}
            Some(period) if tick <= period.end + self.interval_ticks => period.end = tick,
            _ => self.immune_ticks.push(tick - 1..tick),
        }
    }
}
