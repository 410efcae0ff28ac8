//! The player's script: which rule matches, when the player adopts it, and where the player goes.

use super::combat::Combat;
use super::context::Context;
use super::enemies::EnemySystem;
use super::events::Event;
use super::scheduler::TickStage;
use crate::base::random::{Sequence, StreamKey};
use crate::base::units::{DistanceRange, NEVER, Px, Tick};
use crate::plan::Rule;

const DISTANCE: StreamKey = StreamKey::new("distance");
const REPOSITION: StreamKey = StreamKey::new("reposition");
const REACTION: StreamKey = StreamKey::new("reaction");

/// Counts the ticks on which the host was immune when the script was read.
#[derive(Default)]
pub struct ImmunityTimer {
    /// The first tick of the current run of such readings.
    start_tick: Option<Tick>,
    earlier_tick_count: Tick,
    /// A player who dies before reading the script does not read it on that tick.
    is_last_reading_skipped: bool,
}

impl ImmunityTimer {
    pub fn is_immune(&self) -> bool {
        self.start_tick.is_some() && !self.is_last_reading_skipped
    }

    pub fn mark_reading_skipped(&mut self) {
        self.is_last_reading_skipped = true;
    }

    /// The count for a fight whose last tick is `last_tick`.
    pub fn count_ticks(&self, last_tick: Tick) -> Tick {
        let end_tick = last_tick + Tick::from(!self.is_last_reading_skipped);
        self.earlier_tick_count + self.start_tick.map_or(0, |start_tick| end_tick - start_tick)
    }

    /// Returns whether that is a change.
    fn record(&mut self, is_immune: bool, now: Tick) -> bool {
        // Tick 0 is not simulated.
        let tick = now.max(1);
        self.earlier_tick_count += self.start_tick.map_or(0, |start_tick| tick - start_tick);
        std::mem::replace(&mut self.start_tick, is_immune.then_some(tick)).is_some() != is_immune
    }
}

#[derive(Default)]
pub struct ScriptState {
    pub immunity: ImmunityTimer,
    /// The index of the rule that the player follows.
    active_rule: usize,
    /// Where that rule has the player stand.
    distance_range: DistanceRange,
    /// The rule that matched at the latest reading, and when the player adopts it. `NEVER` if it is the active rule.
    matched_rule: usize,
    adoption_tick: Tick,
    reposition_tick: Tick,
    distance_draws: Sequence,
    reposition_draws: Sequence,
    reaction_count: u64,
    /// Whether the latest reading tested `host_immune`.
    depends_on_immunity: bool,
}

impl ScriptState {
    /// Tick 0: adopts the matching rule with no reaction time.
    pub fn start<'p, const RECORD: bool>(combat: &mut Combat<'p>, context: &mut Context<'p, RECORD>) -> Self {
        let mut script = Self {
            reposition_tick: NEVER,
            distance_draws: context.seed.stream(DISTANCE).sequence(),
            reposition_draws: context.seed.stream(REPOSITION).sequence(),
            ..Self::default()
        };
        script.read_immunity(combat, context, 0);
        script.matched_rule = script.find_matching_rule(combat, context, 0);
        script.adopt_rule(combat, context, 0);
        context.scheduler.set(TickStage::Movement, script.reposition_tick);
        script
    }

    /// Finds whether the host is immune, and has the rules read if that may change which of them holds.
    #[inline(always)]
    pub fn read_immunity<'p, const RECORD: bool>(
        &mut self,
        combat: &mut Combat<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        context.scheduler.reschedule(TickStage::HostImmunity, NEVER);
        if self.immunity.record(combat.flush(context, now).is_host_immune(context, now), now)
            && self.depends_on_immunity
        {
            context.scheduler.set(TickStage::Script, now);
        }
    }

    /// Finds the first rule that holds, and schedules the next reading for when that could change.
    #[inline(always)]
    fn find_matching_rule<'p, const RECORD: bool>(
        &mut self,
        combat: &mut Combat<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) -> usize {
        context.scheduler.reschedule(TickStage::Script, NEVER);
        match context.fight.player.script.as_slice() {
            [] | [_] => 0,
            [conditional_rules @ .., _] => {
                self.evaluate_rules(conditional_rules, combat.flush(context, now), context, now)
            }
        }
    }

    #[inline(never)]
    fn evaluate_rules<'p, const RECORD: bool>(
        &mut self,
        rules: &[Rule],
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) -> usize {
        let (rule_index, wake) = enemies.read_for_script(context, now, self.immunity.is_immune(), |snapshot, wake| {
            rules.iter().position(|rule| rule.when.evaluate(snapshot, wake))
        });
        let ticks_until_recovered =
            wake.hull.ticks_until_upper_threshold(context.defences.hull, context.fight.player.hull_regen);
        context.scheduler.reschedule(TickStage::Script, wake.tick.min(now.saturating_add(ticks_until_recovered)));
        context.set_script_hull_threshold(wake.hull.lower);
        self.depends_on_immunity = wake.reads_immunity;
        rule_index.unwrap_or(rules.len())
    }

    #[inline(always)]
    pub fn read<'p, const RECORD: bool>(
        &mut self,
        combat: &mut Combat<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        let rule_index = self.find_matching_rule(combat, context, now);
        if rule_index != self.matched_rule {
            let reaction = context.fight.player.reaction.ticks(context.seed.stream(REACTION).draw(self.reaction_count));
            self.reaction_count += 1;
            (self.matched_rule, self.adoption_tick) =
                (rule_index, if rule_index == self.active_rule { NEVER } else { now + reaction });
            context.scheduler.schedule_by(TickStage::Movement, self.adoption_tick);
        }
    }

    /// Adopts a rule or draws a distance if one is due, moves, and schedules the next tick on which any of that matters.
    #[inline]
    pub fn update_movement<'p, const RECORD: bool>(
        &mut self,
        combat: &mut Combat<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        if now >= self.adoption_tick {
            self.adopt_rule(combat, context, now);
        } else if now >= self.reposition_tick {
            self.draw_destination(context, now);
        }
        let distance = context.position.get_distance(now);
        combat.handle_movement(context, now, distance);
        context.handle_movement(now, distance);
        let mut next_tick = self.adoption_tick.min(self.reposition_tick);
        if context.position.is_moving(now) {
            let stable_range = combat.get_stable_range().intersection(context.get_stable_range());
            next_tick = next_tick.min(context.position.find_exit_tick(stable_range));
        }
        context.scheduler.reschedule(TickStage::Movement, next_tick);
    }

    fn adopt_rule<'p, const RECORD: bool>(
        &mut self,
        combat: &mut Combat<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        let (rules, index) = (&context.fight.player.script, self.matched_rule);
        (self.active_rule, self.distance_range, self.adoption_tick) = (index, rules[index].distance, NEVER);
        if rules.len() > 1 {
            context.events.emit(|| Event::RuleChanged { rule: (index + 1 < rules.len()).then_some(index) });
        }
        self.draw_destination(context, now);
        combat.adopt_rule(context, now, &rules[index], context.position.get_distance(now));
    }

    #[inline(always)]
    fn draw_destination<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick) {
        let (player, range) = (&context.fight.player, self.distance_range);
        let destination = Px(self.distance_draws.draw().between(range.min.0, range.max.0));
        context.position.set_destination(now, destination, player.step_length);
        if let Some(wait) = player.reposition {
            self.reposition_tick = now + wait.period(self.reposition_draws.draw());
        }
        context.events.emit(|| Event::Moved { distance: destination.pixels() });
    }
}
