//! Assembles the effects of a body from its affixes, and caches the result for later bodies with the same affixes.

use super::action::Filter;
use super::compiled::Effect;
use super::host::{Label, RingId, Stat};
use super::library::EffectLibrary;
use super::state::{EffectIndex, EffectState};
use super::trigger::Trigger;
use crate::base::units::NEVER;
use crate::catalog::{AffixSet, InteractionSet};
use std::ops::Range;

/// An effect on a body.
#[derive(Clone, Copy)]
pub(super) struct Instance<'p> {
    pub effect: &'p Effect,
    pub state: EffectState,
}

/// What an update does with one effect.
#[derive(Clone, Copy)]
pub(super) struct UpdateStep {
    pub index: EffectIndex,
    pub checks_trigger: bool,
    /// Whether, while it is active, it or one of its amplifiers counts ticks, and whether its action runs.
    pub counts_ticks: bool,
    pub acts: bool,
    /// Whether those depend on the status of another effect.
    pub reads_statuses: bool,
}

/// Which features the effects of a body use, so that the others cost one test.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub has_spawn_trigger: bool,
    pub has_hit_dealt_trigger: bool,
    pub has_ally_death_trigger: bool,
    pub has_death_trigger: bool,
    pub has_durations: bool,
    pub raises_barrier: bool,
    /// Whether an effect changes the damage or the rate of the strikes of the body, or has a `hit_dealt` trigger.
    pub affects_strikes: bool,
    /// Whether a status that is always active multiplies a stat outside the filter chain.
    pub(super) has_permanent_modifiers: bool,
    pub(super) has_interactions_that_count_bodies: bool,
    /// Whether what one effect does in an update depends on another's status.
    pub(super) reads_statuses: bool,
    pub(super) ring_count: u16,
}

/// What follows from a body's affixes, besides its effects.
#[derive(Clone, Copy)]
pub struct AffixSummary {
    pub features: Features,
    /// Including those that are switched off.
    pub interactions: InteractionSet,
    pub hp_multiplier: f64,
}

/// The effects of one or more bodies. Timers are ages, and rings are numbered from 0.
#[derive(Default)]
pub(super) struct EffectTables<'p> {
    /// In the order in which they run.
    pub instances: Vec<Instance<'p>>,
    /// The filter chain: for each affix its statuses, and then its `hit_taken` effects.
    pub filters: Vec<(Filter, EffectIndex)>,
    pub updates: Vec<UpdateStep>,
}

impl<'p> EffectTables<'p> {
    pub fn with_capacity(effect_count: usize) -> Self {
        Self {
            instances: Vec::with_capacity(effect_count),
            filters: Vec::with_capacity(2 * effect_count),
            updates: Vec::with_capacity(effect_count),
        }
    }

    pub fn clear(&mut self) {
        self.instances.clear();
        self.filters.clear();
        self.updates.clear();
    }

    fn lengths(&self) -> [usize; 3] {
        [self.instances.len(), self.filters.len(), self.updates.len()]
    }

    #[inline]
    fn append(&mut self, other: &Self, [instances, filters, updates]: [Range<usize>; 3]) {
        self.instances.extend_from_slice(&other.instances[instances]);
        self.filters.extend_from_slice(&other.filters[filters]);
        self.updates.extend_from_slice(&other.updates[updates]);
    }

    /// Fills the tables, which must be empty, with the effects of one body.
    #[inline(never)]
    pub fn assemble(
        &mut self,
        library: &'p EffectLibrary,
        affixes: &AffixSet,
        disabled: &InteractionSet,
    ) -> AffixSummary {
        let (interactions, mut features) = (library.find_interactions(affixes), Features::default());
        let enabled = interactions.difference(*disabled);
        for affix in affixes.iter() {
            let (first_index, ring) = (self.instances.len(), RingId(features.ring_count.into()));
            library.for_each_effect(affix, &enabled, |effect| self.push(effect, ring, &mut features));
            let own = &self.instances[first_index..];
            features.ring_count += u16::from(own.iter().any(|instance| instance.effect.traits.uses_ring));
            let triggers = own
                .iter()
                .zip(first_index..)
                .filter(|(instance, _)| matches!(instance.effect.trigger, Trigger::HitTaken { .. }));
            self.filters.extend(triggers.map(|(_, index)| (Filter::Trigger, index as EffectIndex)));
        }
        features.has_interactions_that_count_bodies = library.iter_counting_bodies(*affixes, enabled).next().is_some();
        features.reads_statuses |= self.resolve_references();
        self.list_update_steps();
        AffixSummary { features, interactions, hp_multiplier: library.compute_hp_multiplier(affixes, &enabled) }
    }

    fn push(&mut self, effect: &'p Effect, ring: RingId, features: &mut Features) {
        let index = self.instances.len() as EffectIndex;
        let mut state = EffectState { ring, radius: effect.traits.radius, ..EffectState::INITIAL };
        let stat = effect.modified_stat().map(|(stat, _)| stat);
        match effect.trigger {
            Trigger::Always => {
                (state.stacks, state.multiplier) =
                    (1, effect.traits.modifier.map_or(1.0, |(_, multiplier)| multiplier));
                features.has_permanent_modifiers |= stat.is_some_and(|stat| stat != Stat::DamageTaken);
            }
            Trigger::Conditional => features.reads_statuses |= effect.reads_immunity(),
            Trigger::Spawn => features.has_spawn_trigger = true,
            Trigger::HitTaken { min_damage } => state.min_damage = min_damage,
            Trigger::HitDealt => (features.has_hit_dealt_trigger, features.affects_strikes) = (true, true),
            Trigger::AllyDeath => features.has_ally_death_trigger = true,
            Trigger::Death => features.has_death_trigger = true,
            trigger => state.timer_tick = trigger.initial_timer().unwrap_or(0),
        }
        if effect.charges == 0 {
            state.ready_tick = NEVER;
        }
        features.affects_strikes |= matches!(stat, Some(Stat::AttackRate | Stat::DamageDealt));
        features.raises_barrier |= effect.traits.raises_barrier;
        features.has_durations |= effect.duration.is_some();
        self.filters.extend(effect.traits.filter.map(|filter| (filter, index)));
        self.instances.push(Instance { effect, state });
    }

    /// Links the effects that name one another. Returns whether one depends on another's status.
    fn resolve_references(&mut self) -> bool {
        let mut reads_statuses = false;
        // In reverse, so that each linked list is in the order in which the effects run.
        for index in (0..self.instances.len()).rev() {
            let (effect, link) = (self.instances[index].effect, Some(index as EffectIndex));
            let find = |label: Option<Label>| {
                let label = label?;
                self.instances.iter().position(|other| other.effect.origin.label == label)
            };
            let cause = if let Trigger::Reaction(label) = effect.trigger { find(Some(label)) } else { None };
            let (target, gate) = (find(effect.traits.target), find(effect.gate));
            let next_reaction =
                cause.and_then(|cause| std::mem::replace(&mut self.instances[cause].state.first_reaction, link));
            let amplified = target.filter(|_| effect.is_amplifier());
            let next_amplifier =
                amplified.and_then(|target| std::mem::replace(&mut self.instances[target].state.first_amplifier, link));
            for changing in [Some(index), gate].into_iter().flatten() {
                self.instances[changing].state.amplified.extend(amplified.map(|target| target as EffectIndex));
            }
            let state = &mut self.instances[index].state;
            (state.next_reaction, state.next_amplifier) = (next_reaction, next_amplifier);
            [state.target, state.gate] = [target, gate].map(|index| index.map(|index| index as EffectIndex));
            reads_statuses |= gate.is_some() || amplified.is_some();
        }
        self.refresh_amplification();
        reads_statuses
    }

    fn list_update_steps(&mut self) {
        for (Instance { effect, state }, index) in self.instances.iter().zip(0..) {
            let is_periodic = effect.is_periodic && (effect.gate.is_none() || state.gate.is_some());
            let step = UpdateStep {
                index,
                checks_trigger: effect.trigger.is_checked_in_update(),
                counts_ticks: is_periodic && (effect.tick_counter.is_some() || state.first_amplifier.is_some()),
                acts: is_periodic && effect.traits.acts_in_update,
                reads_statuses: is_periodic && (state.gate.is_some() || state.first_amplifier.is_some()),
            };
            self.updates.extend((step.checks_trigger || is_periodic).then_some(step));
        }
    }

    /// Whether the status that `while_active` names, if any, is active.
    #[inline]
    pub fn is_gate_open(&self, instance: &Instance) -> bool {
        instance.effect.gate.is_none()
            || instance.state.gate.is_some_and(|gate| self.instances[usize::from(gate)].state.stacks > 0)
    }

    #[inline]
    pub fn is_active(&self, instance: &Instance) -> bool {
        instance.state.stacks > 0 && self.is_gate_open(instance)
    }

    #[inline]
    pub fn iter_active_amplifiers(&self, target: &EffectState) -> impl Iterator<Item = &Instance<'p>> {
        let get = |link: Option<EffectIndex>| Some(&self.instances[usize::from(link?)]);
        std::iter::successors(get(target.first_amplifier), move |amplifier| get(amplifier.state.next_amplifier))
            .filter(|amplifier| self.is_active(amplifier))
    }

    #[inline]
    pub fn iter_reactions(&self, cause: &EffectState) -> impl Iterator<Item = &Instance<'p>> {
        let get = |link: Option<EffectIndex>| Some(&self.instances[usize::from(link?)]);
        std::iter::successors(get(cause.first_reaction), move |reaction| get(reaction.state.next_reaction))
    }

    /// Recomputes the amplified values of the effects that have amplifiers.
    #[inline]
    pub fn refresh_amplification(&mut self) {
        for index in 0..self.instances.len() {
            if self.instances[index].state.first_amplifier.is_some() {
                self.refresh_amplification_of(index);
            }
        }
    }

    #[inline]
    pub fn refresh_amplification_of(&mut self, index: usize) {
        let Instance { effect, ref state } = self.instances[index];
        let amplifiers =
            self.iter_active_amplifiers(state).map(|amplifier| (amplifier.effect, amplifier.state.multiplier));
        effect.apply_amplification(Effect::combine_amplifiers(amplifiers), &mut self.instances[index].state);
    }
}

struct CacheEntry<'p> {
    library: &'p EffectLibrary,
    affixes: AffixSet,
    ranges: [Range<usize>; 3],
    summary: AffixSummary,
}

/// The initial effects of the bodies seen so far, for as many as fit in its fixed memory.
pub struct AssemblyCache<'p> {
    /// An open-addressing hash table of indices into `entries`, plus 1.
    slots: [u8; SLOT_COUNT],
    entries: Vec<CacheEntry<'p>>,
    tables: EffectTables<'p>,
}

const SLOT_COUNT: usize = 1024;
const MAX_ENTRY_COUNT: usize = u8::MAX as usize;
const MAX_CACHED_EFFECT_COUNT: usize = 1024;

impl<'p> AssemblyCache<'p> {
    /// For up to `body_kind_count` combinations of a library and an affix set.
    pub fn new(body_kind_count: usize, effects_per_body: usize) -> Self {
        let entry_count = body_kind_count.min(MAX_ENTRY_COUNT);
        let tables = EffectTables::with_capacity((entry_count * effects_per_body).min(MAX_CACHED_EFFECT_COUNT));
        Self { slots: [0; _], entries: Vec::with_capacity(entry_count), tables }
    }

    /// Replaces `output` with the effects of a new body. `disabled` must be the same for each use of one `library`.
    #[inline]
    pub(super) fn load(
        &mut self,
        output: &mut EffectTables<'p>,
        library: &'p EffectLibrary,
        affixes: &AffixSet,
        disabled: &InteractionSet,
    ) -> AffixSummary {
        output.clear();
        let hash =
            (affixes.fold_words() ^ std::ptr::from_ref(library).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> (64 - SLOT_COUNT.ilog2())) as usize;
        while let Some(entry) = self.entries.get(usize::from(self.slots[slot]).wrapping_sub(1)) {
            if std::ptr::eq(entry.library, library) && entry.affixes == *affixes {
                output.append(&self.tables, entry.ranges.clone());
                return entry.summary;
            }
            slot = (slot + 1) % SLOT_COUNT;
        }
        let summary = output.assemble(library, affixes, disabled);
        let has_room = self.entries.len() < self.entries.capacity().min(MAX_ENTRY_COUNT)
            && self.tables.instances.len() + output.instances.len() <= self.tables.instances.capacity();
        if has_room {
            let (starts, lengths) = (self.tables.lengths(), output.lengths());
            self.tables.append(output, lengths.map(|length| 0..length));
            let ranges = std::array::from_fn(|table| starts[table]..starts[table] + lengths[table]);
            self.entries.push(CacheEntry { library, affixes: *affixes, ranges, summary });
            self.slots[slot] = self.entries.len() as u8;
        }
        summary
    }
}
