//! The state of a fight that does not depend on pending shots.

mod player_damage;
mod statuses;

use super::abilities::AbilityQueue;
use super::events::EventBuffer;
use super::multipliers::Multipliers;
use super::player::{Auras, Defences, Position};
use super::scheduler::{Scheduler, TickStage};
use crate::base::random::FightSeed;
use crate::base::units::{DistanceRange, Hp, Px, Tick};
use crate::metric::Row;
use crate::plan::{Capacity, FightPlan, Plan, PrecomputedDamage, Stage};

/// Where in a tick something happens.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// In an update or a strike: before the player's recovery and movement.
    BeforePlayer,
    /// In a shot: after them.
    AfterPlayer,
}

impl Timing {
    /// The last tick whose recovery and movement precede this point of tick `now`.
    #[inline]
    pub fn get_last_player_tick(self, now: Tick) -> Tick {
        now.saturating_sub((self == Self::BeforePlayer).into())
    }
}

/// What the bodies' conditions have read of the fight around them.
#[derive(Clone, Copy)]
pub struct Environment {
    /// Rises with each change that such a condition could notice.
    pub version: u32,
    pub has_readers: bool,
    /// A hull below this is a change, as is a distance outside `stable_range`.
    pub hull_threshold: Hp,
    pub stable_range: DistanceRange,
}

impl Environment {
    pub const UNREAD: Self =
        Self { version: 0, has_readers: false, hull_threshold: Hp::ZERO, stable_range: DistanceRange::UNBOUNDED };
}

/// With `RECORD`, events are kept for an observer.
pub struct Context<'p, const RECORD: bool> {
    pub plan: &'p Plan,
    pub stage: &'p Stage,
    pub fight: &'p FightPlan,
    pub seed: FightSeed,
    pub scheduler: Scheduler,
    pub abilities: AbilityQueue<'p>,
    pub defences: Defences,
    pub position: Position,
    pub multipliers: Multipliers,
    pub environment: Environment,
    pub row: Row,
    pub events: EventBuffer<'p, RECORD>,
    /// Whether the weapons must choose their target and read their multipliers again.
    pub are_weapons_stale: bool,
    auras: Auras,
    /// Most firings deal what the one before did.
    last_affix_damage: PrecomputedDamage,
    /// A hull below this changes what the script reads.
    script_hull_threshold: Hp,
    /// A hull below this is a death, or may change a condition of the script or of a body.
    hull_threshold: Hp,
    /// Where in its last tick the fight was decided.
    end_timing: Option<Timing>,
}

impl<'p, const RECORD: bool> Context<'p, RECORD> {
    pub fn new(plan: &'p Plan, capacity: &Capacity, every_tick: bool) -> Self {
        let stage = &plan.stages()[0];
        Self {
            plan,
            stage,
            fight: &stage.fight,
            seed: FightSeed::default(),
            scheduler: Scheduler::IDLE,
            abilities: AbilityQueue::new(capacity.enemy_count, capacity.attacks_per_enemy, every_tick),
            defences: Defences::default(),
            position: Position::default(),
            multipliers: Multipliers::with_capacity(capacity.body_count),
            environment: Environment::UNREAD,
            row: plan.new_row(),
            events: EventBuffer::default(),
            are_weapons_stale: true,
            auras: Auras::with_capacity(capacity.body_count * capacity.effects_per_body),
            last_affix_damage: PrecomputedDamage::default(),
            script_hull_threshold: Hp::ZERO,
            hull_threshold: Hp::MIN_POSITIVE,
            end_timing: None,
        }
    }

    /// Prepares for a fight of `stage`. The row is kept, since it sums the fights of a level.
    pub fn reset(&mut self, stage: &'p Stage, seed: FightSeed, defences: Defences) {
        (self.stage, self.fight, self.seed, self.defences) = (stage, &stage.fight, seed, defences);
        (self.scheduler, self.environment, self.position) = (Scheduler::IDLE, Environment::UNREAD, Position::default());
        (self.script_hull_threshold, self.end_timing, self.are_weapons_stale) = (Hp::ZERO, None, true);
        (self.hull_threshold, self.last_affix_damage) = (Hp::MIN_POSITIVE, PrecomputedDamage::default());
        self.abilities.clear();
        self.multipliers.clear();
        self.auras.clear();
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.end_timing.is_some()
    }

    /// Whether the fight ended before the player's step of its last tick.
    pub fn has_finished_before_player(&self) -> bool {
        self.end_timing == Some(Timing::BeforePlayer)
    }

    /// Ends the fight with tick `now`.
    pub fn finish(&mut self, now: Tick, timing: Timing) {
        self.end_timing = Some(timing);
        self.scheduler.set(TickStage::End, now);
    }

    /// Has the script read everything again at its next turn, since a body has died or been replaced.
    pub fn request_script_reading(&mut self, now: Tick) {
        self.scheduler.request(TickStage::HostImmunity, now);
        self.scheduler.request(TickStage::Script, now);
    }

    /// Has the bodies whose conditions read their environment update at their next turn.
    #[inline]
    pub fn notify_environment_change(&mut self, now: Tick) {
        self.environment.version += 1;
        if self.environment.has_readers {
            self.scheduler.schedule_by(TickStage::Bodies, now + 1);
        }
    }

    #[inline(always)]
    pub fn get_player_distance(&self, now: Tick, timing: Timing) -> Px {
        match self.position.is_moving(now) {
            true => self.position.get_distance(timing.get_last_player_tick(now)),
            false => self.position.destination(),
        }
    }
}
