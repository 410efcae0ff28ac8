//! A body's filter chain: what it does to hits, and the bounds under which they can be batched.

use super::action::Filter;
use super::active_filter::{ActiveFilter, Operation, Ramp};
use super::assembly::Instance;
use super::hits::{FilterBounds, Hits};
use super::host::{EffectEvent, Host};
use super::list::EffectList;
use super::state::EffectIndex;
use crate::base::units::{Hp, Px};

/// What a filter chain does to every hit until a status changes, or an enemy spawns or dies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilterMode {
    PassThrough,
    Block,
    /// The chain has multipliers, and nothing else.
    Multiply,
    /// The chain must be run.
    Evaluate,
    /// The chain must be folded first.
    Stale,
}

impl EffectList<'_> {
    /// Lists the filters that are active now, up to the first that blocks. The other methods here use that list.
    #[inline]
    pub fn fold_filters(&mut self, host: &impl Host) -> FilterMode {
        self.fold_filters_from(host, 0)
    }

    #[inline(always)]
    fn fold_filters_from(&mut self, host: &impl Host, first_position: u32) -> FilterMode {
        self.active_filters.clear();
        let mut has_trigger = false;
        for (&(filter, index), position) in self.tables.filters[first_position as usize..].iter().zip(first_position..)
        {
            let state = &self.tables.instances[usize::from(index)].state;
            let operation = match filter {
                Filter::Trigger => Operation::Trigger,
                Filter::Ramp { at_peak, .. } if host.now() >= state.timer_tick => Operation::Multiply(at_peak),
                Filter::Ramp { at_peak, step } => Operation::Ramp(Ramp { at_peak, step, peak_tick: state.timer_tick }),
                Filter::Multiply if state.stacks > 0 => Operation::Multiply(state.multiplier),
                _ if Self::blocks(filter, state, host) => {
                    self.blocker = Some(index);
                    return if has_trigger { FilterMode::Evaluate } else { FilterMode::Block };
                }
                _ => continue,
            };
            has_trigger |= matches!(operation, Operation::Trigger);
            self.active_filters.push(ActiveFilter { operation, index, position });
        }
        self.blocker = None;
        match self.active_filters.as_slice() {
            [] => FilterMode::PassThrough,
            _ if has_trigger => FilterMode::Evaluate,
            _ => FilterMode::Multiply,
        }
    }

    /// Whether the folded chain ends in an immunity.
    #[inline]
    pub fn has_blocker(&self) -> bool {
        self.blocker.is_some()
    }

    /// Passes hits down a chain of [`FilterMode::Multiply`].
    #[inline(always)]
    pub fn multiply(&self, hits: &mut impl Hits) {
        for filter in &self.active_filters {
            filter.operation.multiply(hits);
        }
    }

    /// Passes hits down the chain, and returns whether an immunity blocked them. More than one hit must be within
    /// the bounds of [`Self::bound_filters`].
    #[inline(always)]
    pub fn filter(&mut self, host: &mut impl Host, hits: &mut impl Hits) -> bool {
        let mut step = 0;
        while let Some(&ActiveFilter { operation, index, position }) = self.active_filters.get(step) {
            let before = hits.first();
            step += 1;
            if let Operation::Trigger = operation {
                let state = &mut self.tables.instances[usize::from(index)].state;
                let count = hits.count_at_least(state.min_damage);
                state.attempt_count += count;
                if count > 0 && host.now() >= state.ready_tick {
                    self.trigger_on_hits(host, index, count, hits);
                    if host.is_filter_stale() {
                        self.fold_rest_of_chain(host, position + 1);
                        step = 0;
                    }
                }
            }
            operation.multiply(hits);
            self.record_filter_step(host, index, before, hits.first());
        }
        self.blocker.inspect(|index| self.record_filter_step(host, *index, hits.first(), Hp::ZERO)).is_some()
    }

    /// What a hit has triggered, such as the spawn of a guard, can change the filters that it has yet to meet. The
    /// chain stays stale, so the next hit folds all of it.
    #[cold]
    fn fold_rest_of_chain(&mut self, host: &impl Host, first_position: u32) {
        self.fold_filters_from(host, first_position);
    }

    #[inline(always)]
    fn record_filter_step(&self, host: &mut impl Host, index: EffectIndex, before: Hp, after: Hp) {
        if let Some(instance) = self.tables.instances.get(usize::from(index)) {
            host.record(EffectEvent::Filtered { affix: instance.effect.origin.affix, before, after });
        }
    }

    #[inline(always)]
    fn trigger_on_hits<H: Hits>(&mut self, host: &mut impl Host, index: EffectIndex, count: u64, hits: &H) {
        if !H::IS_BATCH {
            if self.passes_checks(host, index.into()) {
                self.fire(host, index.into(), hits.first());
            }
            return;
        }
        let Instance { effect, state } = &self.tables.instances[usize::from(index)];
        Self::count_firings(host, effect, count);
        self.tables.iter_reactions(state).for_each(|reaction| Self::count_firings(host, reaction.effect, count));
    }

    /// How the chain treats hits of up to `max_damage`, until a status changes or an enemy spawns or dies.
    #[inline]
    pub fn bound_filters(&self, host: &impl Host, max_damage: Hp) -> FilterBounds {
        let (now, mut bounds) = (host.now(), FilterBounds::IDENTITY);
        for &ActiveFilter { operation, index, .. } in &self.active_filters {
            match operation {
                Operation::Multiply(multiplier) => bounds.multiply(multiplier),
                Operation::Ramp(ramp) => {
                    bounds.multiply(ramp.get_multiplier(now));
                    bounds.is_time_dependent |= now < ramp.peak_tick;
                }
                Operation::Trigger => {
                    let instance @ Instance { state, .. } = &self.tables.instances[usize::from(index)];
                    if bounds.max_output(max_damage) * (1.0 + 1e-9) < state.min_damage.0 as f64 {
                        continue;
                    }
                    match self.find_min_batch_distance(instance).filter(|distance| *distance <= host.player_distance())
                    {
                        Some(distance) => bounds.min_distance = bounds.min_distance.max(distance),
                        None => {
                            bounds.valid_through_tick =
                                bounds.valid_through_tick.min(state.ready_tick.saturating_sub(1))
                        }
                    }
                }
            }
        }
        if self.has_blocker() { FilterBounds { max_multiplier: 0.0, max_rounding: 0.0, ..bounds } } else { bounds }
    }

    /// The minimum distance at which a `hit_taken` effect and its reactions only count. `None` if they always act.
    #[inline]
    fn find_min_batch_distance(&self, instance: &Instance) -> Option<Px> {
        let get_min_distance =
            |Instance { effect, state }: &Instance| effect.is_batchable.then(|| state.radius.just_beyond());
        let mut reactions = self.tables.iter_reactions(&instance.state);
        reactions
            .try_fold(get_min_distance(instance)?, |distance, reaction| Some(distance.max(get_min_distance(reaction)?)))
    }
}
