//! A body's update: timers, thresholds, continuous statuses, and what repeats on each tick.

use super::action::{FollowUp, Invocation};
use super::assembly::Instance;
use super::condition::WakeConditions;
use super::host::{Host, SwapChainId};
use super::list::EffectList;
use super::trigger::{Cycle, Trigger};
use crate::base::units::{Hp, NEVER};

impl EffectList<'_> {
    /// Ends the statuses whose duration is over. This precedes the updates of all bodies on the tick.
    #[inline]
    pub fn expire_statuses(&mut self, host: &mut impl Host) {
        if host.now() < self.next_expiry_tick {
            return;
        }
        (self.next_expiry_tick, self.has_stale_readers) = (NEVER, false);
        for index in 0..self.tables.instances.len() {
            let expiry_tick = &mut self.tables.instances[index].state.expiry_tick;
            if *expiry_tick <= host.now() {
                *expiry_tick = NEVER;
                self.set_stacks(host, index, 0);
            } else {
                self.next_expiry_tick = self.next_expiry_tick.min(*expiry_tick);
            }
        }
    }

    /// Runs each effect's update, and adds to `wake` what calls for the next. Stops early if the body must be swapped.
    #[inline]
    pub fn update(&mut self, host: &mut impl Host, wake: &mut WakeConditions) -> Option<SwapChainId> {
        self.has_stale_readers = false;
        let mut position = 0;
        while let Some(&step) = self.tables.updates.get(position) {
            position += 1;
            let index = usize::from(step.index);
            if step.checks_trigger {
                self.check_trigger(host, index, wake);
            }
            self.has_stale_readers |= step.reads_statuses;
            let instance @ Instance { effect, state } = &self.tables.instances[index];
            if state.stacks == 0 || (step.reads_statuses && !self.tables.is_gate_open(instance)) {
                continue;
            }
            if step.counts_ticks {
                self.add_tick_counters(host, instance);
            }
            if step.acts {
                match effect.action.update(host, Invocation { state, source: effect.source, damage: Hp::ZERO }) {
                    FollowUp::None => {}
                    FollowUp::Swap(chain) => return Some(chain),
                    FollowUp::WakeAtHp(hp) => wake.hp.lower = wake.hp.lower.max(hp + Hp::MIN_POSITIVE),
                    follow_up => self.act_on_target(host, index, follow_up),
                }
            }
        }
        self.has_stale_readers = self.features.reads_statuses;
        wake.wake_at(self.next_expiry_tick);
        None
    }

    #[inline]
    fn check_trigger(&mut self, host: &mut impl Host, index: usize, wake: &mut WakeConditions) {
        let (now, Instance { effect, state }) = (host.now(), &mut self.tables.instances[index]);
        let effect = *effect;
        if effect.is_continuous {
            return match effect.trigger {
                Trigger::Cycle(cycle) => self.advance_cycle(host, index, cycle, wake),
                Trigger::AfterRamp(_) if now > state.timer_tick => self.set_stacks(host, index, 1),
                Trigger::AfterRamp(_) => wake.wake_at(state.timer_tick + 1),
                _ => {
                    let holds = effect.condition.as_ref().is_none_or(|condition| self.test(host, condition, wake));
                    self.set_stacks(host, index, holds.into());
                    self.has_stale_readers |= effect.reads_immunity();
                }
            };
        }
        match effect.trigger {
            Trigger::Timer { every, .. } if state.ready_tick != NEVER => {
                let is_due = now == state.timer_tick;
                if is_due {
                    state.timer_tick = every.map_or(NEVER, |every| now + every);
                }
                wake.wake_at(state.timer_tick);
                if is_due {
                    self.attempt(host, index, Hp::ZERO);
                }
            }
            // The timer of `hp_below` only records whether its one attempt has been made.
            Trigger::HpBelow(fraction) if state.timer_tick != NEVER => {
                let threshold = host.max_hp().scaled(fraction);
                if host.hp() < threshold {
                    state.timer_tick = NEVER;
                    self.attempt(host, index, Hp::ZERO);
                } else {
                    wake.hp.lower = wake.hp.lower.max(threshold);
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn advance_cycle(&mut self, host: &mut impl Host, index: usize, cycle: Cycle, wake: &mut WakeConditions) {
        let (now, state) = (host.now(), &mut self.tables.instances[index].state);
        let mut is_active = state.stacks > 0;
        if now == state.timer_tick {
            is_active = !is_active;
            state.timer_tick += if is_active { cycle.active_ticks } else { cycle.inactive_ticks };
        }
        if let Some(anchor_type) = cycle.cancel_anchor_type.filter(|_| is_active) {
            wake.reads_environment = true;
            if !host.has_living_anchor_of_type(anchor_type) {
                (is_active, state.timer_tick) = (false, now + cycle.inactive_ticks);
            }
        }
        wake.wake_at(state.timer_tick);
        self.set_stacks(host, index, is_active.into());
    }

    /// An amplifier counts on the ticks on which the effect that it amplifies does.
    #[inline(always)]
    fn add_tick_counters(&self, host: &mut impl Host, Instance { effect, state }: &Instance) {
        let needs_missing_hp = effect.traits.is_idle_at_full_hp;
        if let Some(counter) = effect.tick_counter {
            host.add_tick_counter(counter, needs_missing_hp);
        }
        for amplifier in self.tables.iter_active_amplifiers(state) {
            if let Some(counter) = amplifier.effect.tick_counter {
                host.add_tick_counter(counter, needs_missing_hp);
            }
        }
    }
}
