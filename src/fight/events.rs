//! What an observer sees of a fight.

use crate::roll::Rarity;
use serde::Serialize;

/// Watches a fight. Watching changes nothing in it.
///
/// In a level, ticks are counted on from one fight to the next, without the rests.
pub trait Observer {
    /// Something happened on this tick.
    fn event(&mut self, _tick: u32, _event: &Event) {}

    /// A tick is over. Called for every tick from 0, after its events.
    fn status(&mut self, _status: &Status) {}
}

impl Observer for () {}

/// The state at the end of a tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// The tick that is over.
    pub tick: u32,
    /// The bar's remaining HP, as a fraction of its initial HP.
    pub bar: f64,
    /// The player's hull.
    pub hull: f64,
    /// The player's shield.
    pub shield: f64,
    /// Whether the host would have blocked a hit when the player read the script.
    pub host_immune: bool,
}

/// What an enemy is to the fight.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::Display,
    strum::EnumCount,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// The elite, one of its followers, or a body of the boss.
    Body,
    /// An enemy that shields a body.
    Anchor,
    /// An enemy from a wave or from a `spawn` action.
    Add,
}

/// One enemy in a fight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct EnemyRef<'a> {
    /// Its type's id.
    pub id: &'a str,
    /// Its index in spawn order, from 0. A replacement body keeps the old one's.
    pub number: u32,
}

/// What one filter, the hit cap or the barrier did to a hit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FilterStep<'a> {
    /// An affix's id, `hit_cap` or `(barrier)`.
    pub by: &'a str,
    /// The damage that went in.
    pub before: f64,
    /// The damage that came out.
    pub after: f64,
}

impl FilterStep<'_> {
    /// The value of [`Self::by`] for the boss's hit cap.
    pub const HIT_CAP: &'static str = "hit_cap";
    /// The value of [`Self::by`] for the host's barrier. No affix can have this id.
    pub const BARRIER: &'static str = "(barrier)";
}

/// Something that happened in a fight. Amounts are in HP, and affixes, interactions and props are named by id.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's own line explains its fields")]
pub enum Event<'a> {
    /// A fight of a level began. `stage` and `repeat` are counted from 1.
    FightStarted { stage: usize, repeat: u32, name: &'a str },
    /// The elite was drawn.
    Roll { rarity: Rarity, archetype: &'a str, affixes: Vec<&'a str> },
    /// An enemy appeared.
    Spawn { enemy: EnemyRef<'a>, role: Role, hp: f64, affixes: Vec<&'a str> },
    /// A wave was due. Its enemies' spawns follow.
    Wave { name: &'a str },
    /// A projectile or its splash hit for `damage`, went through `steps`, and took `dealt` from the enemy.
    Hit {
        weapon: &'a str,
        enemy: EnemyRef<'a>,
        splash: bool,
        damage: f64,
        steps: Vec<FilterStep<'a>>,
        blocked: bool,
        dealt: f64,
        hp_left: f64,
    },
    /// A hit set off a burst.
    Burst { enemy: EnemyRef<'a> },
    /// A triggered effect of the affix or interaction `by` fired. For `modify`, `action` is the stat.
    EffectFired { enemy: EnemyRef<'a>, by: &'a str, action: &'a str },
    /// A status went from `before` stacks to `after`. It starts from 0, and ends at 0.
    StacksChanged { enemy: EnemyRef<'a>, by: &'a str, action: &'a str, before: u32, after: u32 },
    /// A body regained HP. A periodic heal repeats on each tick.
    Heal { enemy: EnemyRef<'a>, by: &'a str, amount: f64, periodic: bool },
    /// An interaction counted once, or for one tick.
    Interaction { enemy: EnemyRef<'a>, interaction: &'a str },
    /// A body was replaced. This is no death.
    Swap { enemy: EnemyRef<'a>, replaces: &'a str, affixes: Vec<&'a str> },
    /// The fight entered a new phase, counted from 1.
    PhaseChanged { phase: usize },
    /// The player adopted a rule of the script, counted from 0, or none.
    RuleChanged { rule: Option<usize> },
    /// The player's distance was drawn. With `player.speed` it is a destination.
    Moved { distance: f64 },
    /// The player lost `amount` of shield or hull to an ability or an affix.
    PlayerHurt { by: &'a str, amount: f64, hull: f64, shield: f64 },
    /// The player died.
    PlayerKilled { by: &'a str },
    /// An add died.
    AddKilled { enemy: EnemyRef<'a> },
    /// An anchor died.
    AnchorDestroyed { enemy: EnemyRef<'a> },
    /// A body died.
    BodyKilled { enemy: EnemyRef<'a> },
    /// The last body on a boss's bar died.
    BossKilled,
    /// A dead body dropped `count` props, and `lost` more did not fit under the cap.
    Drop { prop: &'a str, count: u32, lost: u32 },
}

/// The events of the current tick. They are buffered so that a hit is reported whole, ahead of what it triggered.
///
/// Without `RECORD` its methods compile to nothing.
#[derive(Default)]
pub struct EventBuffer<'p, const RECORD: bool> {
    events: Vec<Event<'p>>,
}

impl<'p, const RECORD: bool> EventBuffer<'p, RECORD> {
    #[inline(always)]
    pub fn emit(&mut self, build_event: impl FnOnce() -> Event<'p>) {
        if RECORD {
            self.events.push(build_event());
        }
    }

    /// Adds a step to the hit that is being resolved, unless it changed nothing.
    #[inline(always)]
    pub fn record_filter_step(&mut self, can_block: bool, build_step: impl FnOnce() -> FilterStep<'p>) {
        if let Some(Event::Hit { steps, blocked, .. }) = self.find_current_hit() {
            let step = build_step();
            if step.before != step.after {
                *blocked |= can_block && step.after == 0.0;
                steps.push(step);
            }
        }
    }

    /// Completes the hit that is being resolved with the HP that it removed and the HP that remains.
    #[inline(always)]
    pub fn complete_hit(&mut self, get_result: impl FnOnce() -> (f64, f64)) {
        if let Some(Event::Hit { dealt, hp_left, .. }) = self.find_current_hit() {
            (*dealt, *hp_left) = get_result();
        }
    }

    #[inline(always)]
    fn find_current_hit(&mut self) -> Option<&mut Event<'p>> {
        if RECORD { self.events.iter_mut().rfind(|event| matches!(event, Event::Hit { .. })) } else { None }
    }

    pub fn notify(&mut self, tick: u32, observer: &mut impl Observer) {
        self.events.drain(..).for_each(|event| observer.event(tick, &event));
    }
}
