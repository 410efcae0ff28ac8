//! When each stage of a tick next has work.

use crate::base::units::{NEVER, Tick};
use strum::{EnumCount, VariantArray};

/// The stages that precede the weapons, in the order in which they run.
#[derive(Clone, Copy, PartialEq, EnumCount, VariantArray)]
pub enum TickStage {
    /// Due on the tick after the time limit or, without skipping, on every tick.
    Start,
    Bodies,
    /// An aura could kill the player or change a condition, so it must be applied in order with the bodies' updates.
    Auras,
    Waves,
    Strikes,
    /// The bar is empty or the player is dead, so no later stage runs.
    End,
    /// An enemy's spawn immunity ends.
    SpawnImmunity,
    /// The script finds whether the host is immune.
    HostImmunity,
    /// The script finds its matching rule.
    Script,
    /// The player adopts a rule or draws a distance, or the distance crosses a radius that matters.
    Movement,
    /// The weapons choose their target, and whether to fire singly or in a batch.
    Targeting,
}

/// A step of a tick: a [`TickStage`], or one of the shots that follow them. Sorts in the order of execution.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepKey(u64);

impl StepKey {
    pub const NEVER: Self = Self::new(NEVER, 0);

    #[inline(always)]
    pub const fn new(tick: Tick, step: u32) -> Self {
        Self((tick as u64) << 32 | step as u64)
    }

    #[inline(always)]
    pub fn tick(self) -> Tick {
        (self.0 >> 32) as Tick
    }

    #[inline(always)]
    pub fn with_tick(self, tick: Tick) -> Self {
        Self::new(tick, self.step())
    }

    #[inline(always)]
    pub fn step(self) -> u32 {
        self.0 as u32
    }
}

/// Most ticks with any work have only these stages.
const FREQUENT_STAGES: [TickStage; 3] = [TickStage::Strikes, TickStage::Movement, TickStage::Targeting];

pub struct Scheduler {
    due: [StepKey; TickStage::COUNT],
    /// No stage is due before this. While a stage runs, it is that stage's key.
    earliest: StepKey,
    /// No stage but the frequent ones is due before this.
    earliest_infrequent: StepKey,
}

impl TickStage {
    #[inline(always)]
    fn is_frequent(self) -> bool {
        FREQUENT_STAGES.contains(&self)
    }
}

impl Scheduler {
    pub const IDLE: Self =
        Self { due: [StepKey::NEVER; _], earliest: StepKey::NEVER, earliest_infrequent: StepKey::NEVER };

    #[inline(always)]
    pub fn get_due_tick(&self, stage: TickStage) -> Tick {
        self.due[stage as usize].tick()
    }

    #[inline(always)]
    pub fn earliest(&self) -> StepKey {
        self.earliest
    }

    /// Whether `stage` is the one to run next. None is if the earliest has since been postponed.
    #[inline(always)]
    pub fn is_next(&self, stage: TickStage) -> bool {
        self.due[stage as usize] == self.earliest
    }

    /// Replaces the due tick of `stage`.
    #[inline(always)]
    pub fn set(&mut self, stage: TickStage, tick: Tick) {
        self.due[stage as usize] = StepKey::new(tick, stage as u32);
        self.earliest = self.earliest.min(self.due[stage as usize]);
        if !stage.is_frequent() {
            self.earliest_infrequent = self.earliest_infrequent.min(self.due[stage as usize]);
        }
    }

    /// As [`Self::set`], for the stage that is running.
    #[inline(always)]
    pub fn reschedule(&mut self, stage: TickStage, tick: Tick) {
        self.due[stage as usize] = StepKey::new(tick, stage as u32);
    }

    /// As [`Self::set`], unless `stage` is due earlier.
    #[inline(always)]
    pub fn schedule_by(&mut self, stage: TickStage, tick: Tick) {
        self.set(stage, tick.min(self.get_due_tick(stage)));
    }

    /// Runs `stage` on tick `now` if its turn has yet to come, and otherwise on the next.
    #[inline]
    pub fn request(&mut self, stage: TickStage, now: Tick) {
        self.set(stage, now + Tick::from(self.earliest >= StepKey::new(now, stage as u32)));
    }

    /// Call after each stage.
    #[inline(always)]
    pub fn refresh_frequent(&mut self) {
        self.earliest = self.find_earliest(FREQUENT_STAGES.iter(), self.earliest_infrequent);
    }

    /// Call after a stage that is not frequent, before [`Self::refresh_frequent`].
    #[inline(always)]
    pub fn refresh_infrequent(&mut self) {
        let infrequent_stages = TickStage::VARIANTS.iter().filter(|stage| !stage.is_frequent());
        self.earliest_infrequent = self.find_earliest(infrequent_stages, StepKey::NEVER);
    }

    #[inline(always)]
    fn find_earliest<'a>(&self, stages: impl Iterator<Item = &'a TickStage>, at_the_latest: StepKey) -> StepKey {
        stages.map(|stage| self.due[*stage as usize]).fold(at_the_latest, StepKey::min)
    }
}
