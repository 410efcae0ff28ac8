//! The effects of one body: their state, their triggers and their stacks.

use super::action::{Filter, FollowUp, Invocation, Modifier};
use super::active_filter::ActiveFilter;
use super::assembly::{AffixSummary, AssemblyCache, EffectTables, Features, Instance};
use super::compiled::Effect;
use super::condition::{Condition, WakeConditions};
use super::host::{Definition, EffectEvent, Host, Stat};
use super::library::EffectLibrary;
use super::state::{Dependents, EffectIndex, EffectState};
use super::trigger::Trigger;
use crate::base::random::Probability;
use crate::base::units::{Hp, NEVER, Px, Tick};
use crate::catalog::{AffixSet, InteractionSet};

pub struct EffectList<'p> {
    pub(super) tables: EffectTables<'p>,
    pub features: Features,
    /// The folded filter chain, and the immunity that ends it.
    pub(super) active_filters: Vec<ActiveFilter>,
    pub(super) blocker: Option<EffectIndex>,
    /// No status expires before this tick.
    pub(super) next_expiry_tick: Tick,
    /// Whether a status that starts now is missed by an effect that ran in the latest update.
    pub(super) has_stale_readers: bool,
}

impl<'p> EffectList<'p> {
    pub fn with_capacity(effect_count: usize) -> Self {
        let (tables, features) = (EffectTables::with_capacity(effect_count), Features::default());
        let active_filters = Vec::with_capacity(2 * effect_count);
        Self { tables, features, active_filters, blocker: None, next_expiry_tick: NEVER, has_stale_readers: false }
    }

    /// Replaces the effects with those of a new body, for which [`Self::start`] must be called next.
    #[inline]
    pub fn load(
        &mut self,
        cache: &mut AssemblyCache<'p>,
        library: &'p EffectLibrary,
        affixes: &AffixSet,
        disabled: &InteractionSet,
    ) -> AffixSummary {
        let summary = cache.load(&mut self.tables, library, affixes, disabled);
        (self.features, self.next_expiry_tick, self.has_stale_readers) = (summary.features, NEVER, false);
        summary
    }

    /// Starts the timers and the permanent statuses of a body that spawns now with `affixes` and `interactions`.
    #[inline]
    pub fn start(
        &mut self,
        host: &mut impl Host,
        library: &EffectLibrary,
        affixes: &AffixSet,
        interactions: InteractionSet,
    ) {
        let now = host.now();
        if now > 0 || self.features.ring_count > 0 {
            let first_ring = host.allocate_rings(self.features.ring_count.into());
            for Instance { state, .. } in &mut self.tables.instances {
                (state.timer_tick, state.ring.0) = (state.timer_tick.saturating_add(now), state.ring.0 + first_ring.0);
            }
        }
        if self.features.has_permanent_modifiers {
            let stats = self.tables.instances.iter().filter_map(|instance| instance.effect.modified_stat());
            stats.for_each(|(stat, _)| self.publish_multiplier(host, stat));
        }
        if self.features.has_interactions_that_count_bodies {
            library
                .iter_counting_bodies(*affixes, interactions)
                .for_each(|id| host.count(Definition::Interaction(id), 1));
        }
        if !self.tables.updates.is_empty() || (self.features.has_spawn_trigger && now > 0) {
            host.schedule_update(now + 1);
        }
    }

    /// Attempts each effect with `trigger`, which is one that has no keys.
    #[inline]
    pub fn trigger(&mut self, host: &mut impl Host, trigger: Trigger, damage: Hp) {
        for index in 0..self.tables.instances.len() {
            if std::mem::discriminant(&self.tables.instances[index].effect.trigger) == std::mem::discriminant(&trigger)
            {
                self.attempt(host, index, damage);
            }
        }
    }

    /// Ends every status, as a death or a swap does. Amplification stays as it is, for the death effects.
    pub fn end_statuses(&mut self, host: &mut impl Host) {
        for Instance { effect, state } in &mut self.tables.instances {
            let before = std::mem::take(&mut state.stacks);
            if before > 0 && effect.trigger != Trigger::Always {
                let (definition, action) = (effect.definition(), effect.action_name());
                host.record(EffectEvent::StacksChanged { definition, action, before, after: 0 });
            }
        }
    }

    /// Fires an effect if its cooldown, its charges, its condition and its chance allow it.
    #[inline(never)]
    pub(super) fn attempt(&mut self, host: &mut impl Host, index: usize, damage: Hp) {
        let state = &mut self.tables.instances[index].state;
        state.attempt_count += 1;
        if host.now() >= state.ready_tick && self.passes_checks(host, index) {
            self.fire(host, index, damage);
        }
    }

    /// Tests an effect's condition, and then draws against its chance.
    #[inline(always)]
    pub(super) fn passes_checks(&mut self, host: &mut impl Host, index: usize) -> bool {
        let effect = self.tables.instances[index].effect;
        if effect.condition.as_ref().is_some_and(|condition| !self.test(host, condition, &mut { WakeConditions::NONE }))
        {
            return false;
        }
        let attempt_count = self.tables.instances[index].state.attempt_count;
        effect.chance == Probability::CERTAIN
            || effect.chance.accepts(host.draw(effect.origin.stream, attempt_count - 1))
    }

    #[inline(never)]
    pub(super) fn test(&self, host: &mut impl Host, condition: &Condition, wake: &mut WakeConditions) -> bool {
        let is_immune = condition.host_immune.is_some() && self.is_immune(host);
        condition.evaluate(&host.take_snapshot(is_immune, condition.hull_below.is_some()), wake)
    }

    #[inline(always)]
    pub(super) fn fire(&mut self, host: &mut impl Host, index: usize, damage: Hp) {
        let (now, Instance { effect, state }) = (host.now(), &mut self.tables.instances[index]);
        let (effect, first_reaction) = (*effect, state.first_reaction);
        state.firing_count += 1;
        state.ready_tick = if state.firing_count == effect.charges { NEVER } else { now + effect.cooldown };
        Self::count_firings(host, effect, 1);
        if effect.is_status {
            if let Some(duration) = effect.duration {
                state.expiry_tick = now + duration;
                self.next_expiry_tick = self.next_expiry_tick.min(state.expiry_tick);
                host.schedule_update(state.expiry_tick);
            }
            let stacks = effect.max_stacks.min(state.stacks + 1);
            self.set_stacks(host, index, stacks);
        } else if let instance @ Instance { state, .. } = &self.tables.instances[index]
            && self.tables.is_gate_open(instance)
        {
            match effect.action.apply(host, Invocation { state, source: effect.source, damage }) {
                FollowUp::None => {}
                follow_up => self.act_on_target(host, index, follow_up),
            }
        }
        if first_reaction.is_some() {
            self.attempt_reactions(host, first_reaction, damage);
        }
    }

    #[inline(always)]
    fn attempt_reactions(&mut self, host: &mut impl Host, mut next_reaction: Option<EffectIndex>, damage: Hp) {
        while let Some(reaction) = next_reaction.map(usize::from) {
            let Instance { effect, state } = &self.tables.instances[reaction];
            next_reaction = state.next_reaction;
            if effect.is_batchable && effect.traits.radius == Px::BELOW_ZERO {
                Self::count_firings(host, effect, 1);
            } else {
                self.attempt(host, reaction, damage);
            }
        }
    }

    #[inline]
    pub(super) fn count_firings(host: &mut impl Host, effect: &Effect, count: u64) {
        let (definition, is_burst) = (effect.definition(), effect.counts_as_burst);
        host.record(EffectEvent::Fired { definition, action: effect.action_name(), is_burst });
        if !effect.origin.is_timed {
            host.count(definition, count);
        }
        host.count_bursts(if is_burst { count } else { 0 });
        host.emit_particles(effect.particles_per_firing, count);
    }

    /// Does what the action of effect `index` asks for its target, if the body has that.
    #[inline(never)]
    pub(super) fn act_on_target(&mut self, host: &mut impl Host, index: usize, follow_up: FollowUp) {
        let Some(target) = self.tables.instances[index].state.target.map(usize::from) else { return };
        let (now, Instance { effect, state }) = (host.now(), &mut self.tables.instances[target]);
        match (follow_up, effect.trigger) {
            (FollowUp::StartTargetWindow, Trigger::Cycle(cycle)) => {
                state.timer_tick = now + cycle.active_ticks;
                self.set_stacks(host, target, 1);
            }
            (FollowUp::CompleteTargetRamp, _) if now < state.timer_tick => {
                state.timer_tick = now;
                host.invalidate_filter(false);
            }
            _ => return,
        }
        host.schedule_update(now + 1);
    }

    #[inline]
    pub(super) fn set_stacks(&mut self, host: &mut impl Host, index: usize, stacks: u32) {
        if self.tables.instances[index].state.stacks != stacks {
            self.change_stacks(host, index, stacks);
        }
    }

    /// The only place where a living body's status changes, and so the one that refreshes all that depends on it.
    fn change_stacks(&mut self, host: &mut impl Host, index: usize, after: u32) {
        let Instance { effect, ref mut state } = self.tables.instances[index];
        let before = std::mem::replace(&mut state.stacks, after);
        host.record(EffectEvent::StacksChanged {
            definition: effect.definition(),
            action: effect.action_name(),
            before,
            after,
        });
        if let Some((modifier, multiplier)) = effect.traits.modifier {
            // Repeated multiplication gives the same bits on every platform, which `powi` does not.
            state.multiplier = std::iter::repeat_n(multiplier, after as usize).product();
            if let Modifier::Stat(stat) = modifier {
                self.publish_multiplier(host, stat);
            }
        }
        if let Some(filter) = effect.traits.filter {
            host.invalidate_filter(filter.is_immunity());
        }
        match self.tables.instances[index].state.amplified {
            Dependents::None => {}
            Dependents::One(target) => self.tables.refresh_amplification_of(target.into()),
            Dependents::Several => self.tables.refresh_amplification(),
        }
        if self.has_stale_readers || (effect.is_periodic && !effect.trigger.is_checked_in_update()) {
            host.schedule_update(host.now() + 1);
        }
    }

    /// `damage_taken` is not published: it applies in the filter chain, at its affix's priority.
    #[inline(never)]
    fn publish_multiplier(&self, host: &mut impl Host, stat: Stat) {
        if stat != Stat::DamageTaken {
            let modifiers = self
                .tables
                .instances
                .iter()
                .filter(|other| other.effect.modified_stat().is_some_and(|(of, _)| of == stat));
            host.set_multiplier(stat, modifiers.map(|modifier| modifier.state.multiplier).product());
        }
    }

    /// Whether a step of the filter chain would block a hit now.
    #[inline]
    pub(super) fn blocks(filter: Filter, state: &EffectState, host: &impl Host) -> bool {
        state.stacks > 0
            && match filter {
                Filter::Block => true,
                Filter::BlockWhileAnchorsLive => host.has_living_anchor(state.ring),
                Filter::BlockWhileGroupLives(group) => host.has_other_living_member(group),
                _ => false,
            }
    }

    #[inline(always)]
    fn is_blocked_by(&self, host: &impl Host, is_considered: impl Fn(Filter) -> bool) -> bool {
        for &(filter, index) in self.tables.filters.iter().filter(|(filter, _)| is_considered(*filter)) {
            if Self::blocks(filter, &self.tables.instances[usize::from(index)].state, host) {
                return true;
            }
        }
        false
    }

    /// Whether an effect would block a hit now.
    #[inline]
    fn is_immune(&self, host: &impl Host) -> bool {
        self.is_blocked_by(host, |_| true)
    }

    /// Whether a living member of a gate group would block a hit now.
    pub fn is_gated(&self, host: &impl Host) -> bool {
        self.is_blocked_by(host, |filter| matches!(filter, Filter::BlockWhileGroupLives(_)))
    }
}
