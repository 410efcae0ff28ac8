//! The fight as one body's effects see it.

use super::state::EnemyState;
use crate::base::random::{RandomBits, StreamKey};
use crate::base::units::{Hp, Particles, Px, Tick};
use crate::catalog::AffixId;
use crate::effect::{
    Definition, EffectEvent, EnemyTypeId, FilterMode, GateGroupId, Host, RingId, Snapshot, SpawnGroupId, Stat,
    SwapChainId, TickCounter,
};
use crate::fight::context::{Context, Timing};
use crate::fight::events::{EnemyRef, Event, FilterStep};
use crate::fight::scheduler::TickStage;
use crate::plan::Plan;

pub struct BodyHost<'a, 'p, const RECORD: bool> {
    pub enemies: &'a mut EnemyState,
    pub context: &'a mut Context<'p, RECORD>,
    pub index: usize,
    pub now: Tick,
    pub timing: Timing,
}

impl<'p, const RECORD: bool> BodyHost<'_, 'p, RECORD> {
    #[inline(always)]
    pub fn emit(&mut self, build_event: impl FnOnce(EnemyRef<'p>, &'p Plan) -> Event<'p>) {
        let plan = self.context.plan;
        self.context.events.emit(|| build_event(self.enemies.get_enemy_ref(plan, self.index), plan));
    }

    #[inline]
    fn restore_hp(&mut self, source: AffixId, amount: Hp, periodic: bool) {
        let (body, enemy) = self.enemies.get_body(self.index);
        let amount = amount.min(body.max_hp - enemy.hp);
        enemy.hp += amount;
        self.context.row.healed += amount.total();
        if amount > Hp::ZERO {
            self.emit(|enemy, plan| Event::Heal {
                enemy,
                by: &plan.catalog.affix(source).id,
                amount: plan.units.to_hp(amount),
                periodic,
            });
        }
    }
}

fn get_definition_id(plan: &Plan, definition: Definition) -> &str {
    match definition {
        Definition::Affix(id) => &plan.catalog.affix(id).id,
        Definition::Interaction(id) => &plan.catalog.interaction(id).id,
    }
}

impl<const RECORD: bool> Host for BodyHost<'_, '_, RECORD> {
    #[inline]
    fn now(&self) -> Tick {
        self.now
    }

    #[inline]
    fn hp(&self) -> Hp {
        self.enemies.pool[self.index].hp
    }

    #[inline]
    fn max_hp(&self) -> Hp {
        self.enemies.bodies[self.index].max_hp
    }

    #[inline]
    fn player_distance(&self) -> Px {
        self.context.get_player_distance(self.now, self.timing)
    }

    #[inline(always)]
    fn take_snapshot(&mut self, is_immune: bool, reads_hull: bool) -> Snapshot<'_> {
        if reads_hull {
            self.context.apply_deferred_player_effects(self.now, self.timing);
        }
        Snapshot {
            now: self.now,
            affixes: &self.enemies.bodies[self.index].affixes,
            hp: self.hp(),
            max_hp: self.max_hp(),
            is_immune,
            hull: self.context.defences.hull,
            distance: self.player_distance(),
            phase: self.context.row.phase,
        }
    }

    fn draw(&self, stream: StreamKey, number: u64) -> RandomBits {
        let body_key = (self.enemies.bodies[self.index].swap_count as u64) << 32 | self.index as u64;
        self.context.seed.stream(stream).derive_from_index(body_key).draw(number)
    }

    #[inline]
    fn has_living_anchor(&self, ring: RingId) -> bool {
        self.enemies.has_living_anchor(ring)
    }

    fn has_living_anchor_of_type(&self, enemy_type: EnemyTypeId) -> bool {
        self.enemies.has_living_anchor_of_type(enemy_type)
    }

    fn has_other_living_member(&self, group: GateGroupId) -> bool {
        self.enemies.has_other_living_member(group, self.index)
    }

    #[inline]
    fn get_swap_threshold(&self, chain: SwapChainId) -> Option<Hp> {
        let body = &self.enemies.bodies[self.index];
        let step = self.context.fight.enemies.swap_chains[chain.index()].get(body.swap_count)?;
        Some(body.max_hp.scaled(step.threshold))
    }

    #[inline(always)]
    fn damage_player(&mut self, source: AffixId, amount: Hp) {
        self.context.damage_player_by_affix(self.now, self.timing, source, amount);
    }

    #[inline(never)]
    fn heal(&mut self, source: AffixId, amount: Hp) {
        self.restore_hp(source, amount, false);
        let body = &self.enemies.bodies[self.index];
        if body.script_hp.has_upper_threshold() {
            self.context.scheduler.request(TickStage::Script, self.now);
        }
        if body.hp_thresholds.has_upper_threshold() {
            self.schedule_update(self.now + 1);
        }
    }

    fn raise_barrier(&mut self, amount: Hp) {
        let (body, enemy) = self.enemies.get_body(self.index);
        body.barrier = body.barrier.max(amount);
        enemy.invalidate_filter();
    }

    #[inline(never)]
    fn spawn_adds(&mut self, group: SpawnGroupId, radius: f64) {
        self.enemies.spawn_adds(self.context, self.now, group, self.enemies.pool[self.index].position, radius);
    }

    fn allocate_rings(&mut self, count: usize) -> RingId {
        self.enemies.allocate_rings(count)
    }

    #[inline(never)]
    fn refill_ring(&mut self, ring: RingId, group: SpawnGroupId, radius: f64) {
        self.enemies.refill_ring(self.context, self.now, ring, group, radius);
    }

    #[inline(never)]
    fn set_multiplier(&mut self, stat: Stat, multiplier: f64) {
        self.context.set_multiplier(self.now, self.timing, self.index, stat, multiplier);
    }

    #[inline]
    fn add_periodic_heal(&mut self, source: AffixId, per_tick: Hp) {
        self.enemies.bodies[self.index].periodic.add_heal(per_tick);
        self.restore_hp(source, per_tick, true);
    }

    #[inline(never)]
    fn add_damage_aura(&mut self, source: AffixId, radius: Px, per_tick: Hp) {
        self.context.add_aura(self.now, self.index, self.context.plan.get_affix_source(source), radius, per_tick);
    }

    #[inline]
    fn add_tick_counter(&mut self, counter: TickCounter, needs_missing_hp: bool) {
        let (body, enemy) = self.enemies.get_body(self.index);
        let counts_now = body.periodic.add_counter(counter, needs_missing_hp, body.max_hp - enemy.hp);
        if let Some(id) = counter.interaction.filter(|_| counts_now) {
            self.emit(|enemy, plan| Event::Interaction { enemy, interaction: &plan.catalog.interaction(id).id });
        }
    }

    #[inline]
    fn count(&mut self, definition: Definition, count: u64) {
        match definition {
            Definition::Affix(id) => self.context.row.add_triggers(id, count),
            Definition::Interaction(id) => {
                self.context.row.interactions[id.index()] += count;
                self.emit(|enemy, plan| Event::Interaction { enemy, interaction: &plan.catalog.interaction(id).id });
            }
        }
    }

    #[inline]
    fn count_bursts(&mut self, count: u64) {
        self.context.row.bursts += count;
    }

    #[inline]
    fn emit_particles(&mut self, particles: Particles, count: u64) {
        self.context.row.particles += particles.times(count);
    }

    #[inline(always)]
    fn record(&mut self, event: EffectEvent) {
        match event {
            EffectEvent::Fired { is_burst: true, .. } => self.emit(|enemy, _| Event::Burst { enemy }),
            EffectEvent::Fired { definition, action, .. } => {
                self.emit(|enemy, plan| Event::EffectFired { enemy, by: get_definition_id(plan, definition), action });
            }
            EffectEvent::StacksChanged { definition, action, before, after } => self.emit(|enemy, plan| {
                Event::StacksChanged { enemy, by: get_definition_id(plan, definition), action, before, after }
            }),
            EffectEvent::Filtered { affix, before, after } => {
                let plan = self.context.plan;
                self.context.events.record_filter_step(true, || FilterStep {
                    by: &plan.catalog.affix(affix).id,
                    before: plan.units.to_hp(before),
                    after: plan.units.to_hp(after),
                });
            }
        }
    }

    #[inline]
    fn schedule_update(&mut self, tick: Tick) {
        let next_update_tick = &mut self.enemies.bodies[self.index].next_update_tick;
        *next_update_tick = tick.min(*next_update_tick);
        self.context.scheduler.schedule_by(TickStage::Bodies, tick);
    }

    #[inline]
    fn is_filter_stale(&self) -> bool {
        self.enemies.pool[self.index].filter_mode == FilterMode::Stale
    }

    #[inline]
    fn invalidate_filter(&mut self, affects_immunity: bool) {
        self.enemies.pool[self.index].invalidate_filter();
        if affects_immunity {
            self.context.scheduler.request(TickStage::HostImmunity, self.now);
            self.context.are_weapons_stale = true;
        }
    }
}
