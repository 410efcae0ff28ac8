//! The first step of a tick: the bodies' updates, and the swaps that they cause.

use super::body::EnvironmentReading;
use super::system::EnemySystem;
use crate::base::units::{Hp, NEVER, Tick};
use crate::effect::{Host, SwapChainId, ThresholdTracker, WakeConditions};
use crate::fight::context::{Context, Environment, Timing};
use crate::fight::events::Event;
use crate::fight::scheduler::TickStage;

impl<'p> EnemySystem<'p> {
    /// Updates the bodies that need it or, with `update_all`, every one.
    #[inline(never)]
    pub fn update_bodies<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        update_all: bool,
    ) {
        context.with_ordered_auras(now, |context| {
            for index in 0..if self.has_durations { self.state.body_count } else { 0 } {
                if self.state.pool[index].is_alive() {
                    let (effects, mut host) = self.get_host(context, index, now, Timing::BeforePlayer);
                    effects.expire_statuses(&mut host);
                }
            }
            for index in 0..self.state.body_count {
                if !self.state.pool[index].is_alive() {
                    continue;
                }
                // A body's own aura can take the hull below the threshold of a later effect in the same update.
                let body = &self.state.bodies[index];
                let reads_hull = body.environment_reading.is_some_and(|reading| reading.hull_threshold > Hp::ZERO);
                if update_all || reads_hull || body.needs_update(now, context.environment.version) {
                    self.update_body(context, now, index);
                } else {
                    context.repeat_auras_of(now, index);
                }
            }
            self.schedule_updates(context, now);
        });
    }

    #[inline]
    fn update_body<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick, index: usize) {
        let (body, enemy) = self.state.get_body(index);
        let was_healing = body.periodic.depends_on_hp();
        body.end_periodic_effects(enemy, now - 1, &mut context.row);
        (body.next_update_tick, body.hp_thresholds) = (NEVER, ThresholdTracker::UNBOUNDED);
        let (environment_version, needs_spawn_trigger) = (context.environment.version, body.needs_spawn_trigger);
        context.clear_auras_of(index);
        if needs_spawn_trigger {
            self.run_spawn_trigger(context, now, index);
        }

        let mut wake = WakeConditions::NONE;
        let (effects, mut host) = self.get_host(context, index, now, Timing::BeforePlayer);
        if let Some(chain) = effects.update(&mut host, &mut wake) {
            return self.swap_body(context, now, index, chain);
        }

        let (body, enemy) = self.state.get_body(index);
        let hull = context.defences.hull;
        let ticks_until_change = Tick::min(
            wake.hp.ticks_until_upper_threshold(enemy.hp, body.periodic.heal_per_tick()),
            if hull < wake.hull.lower {
                1
            } else {
                wake.hull.ticks_until_upper_threshold(hull, context.fight.player.hull_regen)
            },
        );
        body.next_update_tick = body.next_update_tick.min(wake.tick).min(now.saturating_add(ticks_until_change));
        body.hp_thresholds = wake.hp;
        body.environment_reading = wake.reads_environment.then_some(EnvironmentReading {
            version: environment_version,
            hull_threshold: wake.hull.lower,
            stable_range: wake.distance,
        });
        body.refresh_wake_threshold(enemy);
        if body.periodic.depends_on_hp() != was_healing {
            enemy.invalidate_filter();
        }
        if body.script_hp.has_upper_threshold() {
            context.scheduler.request(TickStage::Script, now);
        }
        // A later body's update can take the hull below this one's threshold.
        if wake.hull.lower > context.environment.hull_threshold {
            context.set_environment(Environment { hull_threshold: wake.hull.lower, ..context.environment });
        }
    }

    /// Combines the living bodies' wake conditions.
    #[inline]
    fn schedule_updates<const RECORD: bool>(&self, context: &mut Context<RECORD>, now: Tick) {
        let (mut next_tick, mut environment) =
            (NEVER, Environment { version: context.environment.version, ..Environment::UNREAD });
        let bodies = self.state.bodies[..self.state.body_count].iter().zip(self.state.pool.iter());
        for (body, _) in bodies.filter(|(_, enemy)| enemy.is_alive()) {
            let is_outdated = body.needs_update(now + 1, environment.version);
            next_tick = next_tick.min(if is_outdated { now + 1 } else { body.next_update_tick });
            if let Some(reading) = &body.environment_reading {
                environment.has_readers = true;
                environment.hull_threshold = environment.hull_threshold.max(reading.hull_threshold);
                environment.stable_range = environment.stable_range.intersection(reading.stable_range);
            }
        }
        context.set_environment(environment);
        context.scheduler.reschedule(TickStage::Bodies, next_tick);
    }

    /// Replaces a body once for each threshold of `chain` that its HP has reached.
    #[inline(never)]
    fn swap_body<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        index: usize,
        chain: SwapChainId,
    ) {
        let (plan, steps) = (context.plan, &context.fight.enemies.swap_chains[chain.index()]);
        let (body, enemy) = self.state.get_body(index);
        body.end_periodic_effects(enemy, now, &mut context.row);
        let first_step = body.swap_count;
        loop {
            let (effects, mut host) = self.get_host(context, index, now, Timing::BeforePlayer);
            if host.get_swap_threshold(chain).is_none_or(|threshold| host.hp() > threshold) {
                break;
            }
            effects.end_statuses(&mut host);
            context.end_statuses_of(now, Timing::BeforePlayer, index);
            if self.state.pool.living_count() >= context.fight.rules.enemy_cap {
                self.has_failed_swap = true;
                context.finish(now, Timing::BeforePlayer);
            }
            self.state.deactivate(context, now, index);

            let (body, enemy) = self.state.get_body(index);
            let (template, replaced_type) = (&steps[body.swap_count].body, enemy.enemy_type);
            (enemy.enemy_type, enemy.gate_group) = (template.spawn.enemy_type, template.spawn.gate_group);
            context.row.phases_skipped += u32::from(body.swap_count > first_step);
            body.swap_count += 1;
            let phase = body.swap_count + 1;
            context.events.emit(|| Event::Swap {
                enemy: self.state.get_enemy_ref(plan, index),
                replaces: plan.enemy_type_id(replaced_type),
                affixes: plan.catalog.list_names(template.affixes),
            });
            if phase > context.row.phase {
                self.end_phase(context, now);
                (context.row.phase, self.state.spawn_count_in_phase) = (phase, 0);
                context.notify_environment_change(now);
                context.events.emit(|| Event::PhaseChanged { phase });
            }
            let summary = self.load_effects(context, index, template, &template.affixes);
            self.initialize_body(context, now, index, template, &template.affixes, &summary);
        }
        context.request_script_reading(now);
    }
}
