//! The enemies with their effects: the start of a fight, and what the script and the weapons ask about them.

use super::host::BodyHost;
use super::pool::EnemyPool;
use super::state::EnemyState;
use crate::base::units::{Hp, NEVER, Tick};
use crate::catalog::AffixSet;
use crate::effect::trigger::Trigger;
use crate::effect::{
    AffixSummary, AssemblyCache, EffectList, FilterBounds, Host, Snapshot, SpawnGroupId, ThresholdTracker,
    WakeConditions,
};
use crate::fight::context::{Context, Timing};
use crate::fight::events::{Event, Role};
use crate::fight::scheduler::TickStage;
use crate::metric::Row;
use crate::plan::{Aim, BodyTemplate, Capacity, Encounter, Plan, Point};

/// The conditions under which the order of hits on one enemy does not matter.
pub struct HitBounds {
    pub filters: FilterBounds,
    /// The damage that is certain to leave it above its wake threshold.
    pub safe_damage: Hp,
    /// Through this tick its healing cannot reach max HP, where healing is lost and so it matters when hits land.
    pub last_tick_below_max_hp: Tick,
}

pub struct EnemySystem<'p> {
    pub(super) state: EnemyState,
    /// By body.
    pub(super) effects: Vec<EffectList<'p>>,
    cache: AssemblyCache<'p>,
    /// Whether some body of this fight has had such an effect.
    pub(super) has_ally_death_triggers: bool,
    pub(super) has_durations: bool,
    /// The props that this fight has dropped.
    pub(super) drop_count: u32,
    /// The first tick of the current phase, and the row's damage taken before it.
    pub(super) phase_start: (Tick, i128),
    /// Whether a body had to be swapped with `rules.enemy_cap` enemies alive.
    pub(super) has_failed_swap: bool,
}

impl<'p> EnemySystem<'p> {
    pub fn new(plan: &Plan, capacity: &Capacity) -> Self {
        Self {
            state: EnemyState::new(plan, capacity),
            effects: (0..capacity.body_count).map(|_| EffectList::with_capacity(capacity.effects_per_body)).collect(),
            cache: AssemblyCache::new(capacity.body_kind_count, capacity.effects_per_body),
            has_ally_death_triggers: false,
            has_durations: false,
            drop_count: 0,
            phase_start: (1, 0),
            has_failed_swap: false,
        }
    }

    #[inline]
    pub fn pool(&self) -> &EnemyPool {
        &self.state.pool
    }

    pub fn has_hit_dealt_trigger(&self, body_index: usize) -> bool {
        self.effects[body_index].features.has_hit_dealt_trigger
    }

    pub fn has_failed_swap(&self) -> bool {
        self.has_failed_swap
    }

    /// A body's effects, and the host that they act on.
    #[inline(always)]
    pub(super) fn get_host<'a, const RECORD: bool>(
        &'a mut self,
        context: &'a mut Context<'p, RECORD>,
        index: usize,
        now: Tick,
        timing: Timing,
    ) -> (&'a mut EffectList<'p>, BodyHost<'a, 'p, RECORD>) {
        let host = BodyHost { enemies: &mut self.state, context, index, now, timing };
        (&mut self.effects[index], host)
    }

    /// Tick 0: spawns the bodies, and then runs their spawn triggers. `elite` is the drawn cell and affixes.
    pub fn spawn_encounter<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        elite: (usize, &AffixSet),
    ) {
        self.state.clear(matches!(context.fight.encounter, Encounter::Elite(_)));
        (self.has_ally_death_triggers, self.has_durations, self.drop_count, self.has_failed_swap) =
            (false, false, 0, false);
        self.phase_start = (1, context.row.damage_taken);
        match &context.fight.encounter {
            Encounter::Boss(boss) => {
                for body in &boss.bodies {
                    let flags = (body.is_on_bar, body.is_untargetable);
                    self.spawn_body(context, &body.template, &body.template.affixes, body.position, flags);
                }
                self.refresh_hit_cap(context);
            }
            Encounter::Elite(cells) => {
                let (cell, affixes) = (&cells[elite.0], elite.1);
                self.spawn_body(context, &cell.leader, affixes, Point::ORIGIN, (true, false));
                if let Some(followers) = &cell.followers {
                    let affixes = if followers.inherits_affixes { affixes } else { &AffixSet::EMPTY };
                    for position in &followers.positions {
                        self.spawn_body(context, &followers.template, affixes, *position, (true, false));
                    }
                }
            }
        }
        self.state.refresh_host();
        context.row.bar_start = self.state.sum_bar_hp();
        (0..self.state.body_count).for_each(|index| self.run_spawn_trigger(context, 0, index));
    }

    fn spawn_body<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        template: &'p BodyTemplate,
        affixes: &AffixSet,
        position: Point,
        (is_on_bar, is_untargetable): (bool, bool),
    ) {
        let index = self.state.pool.allocate_body(&template.spawn, position);
        self.state.body_count += 1;
        let summary = self.load_effects(context, index, template, affixes);
        let (body, enemy) = self.state.get_body(index);
        if summary.hp_multiplier != 1.0 {
            enemy.hp = enemy.hp.scaled(summary.hp_multiplier).max(Hp::MIN_POSITIVE);
        }
        (body.max_hp, body.is_on_bar, body.is_untargetable, body.swap_count) =
            (enemy.hp, is_on_bar, is_untargetable, 0);
        body.script_hp = ThresholdTracker::UNBOUNDED;
        let (plan, hp) = (context.plan, enemy.hp);
        context.events.emit(|| Event::Spawn {
            enemy: self.state.get_enemy_ref(plan, index),
            role: Role::Body,
            hp: plan.units.to_hp(hp),
            affixes: plan.catalog.list_names(*affixes),
        });
        self.initialize_body(context, 0, index, template, affixes, &summary);
    }

    #[inline]
    pub(super) fn load_effects<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        index: usize,
        template: &BodyTemplate,
        affixes: &AffixSet,
    ) -> AffixSummary {
        let library = context.fight.get_library(template);
        let summary = self.effects[index].load(&mut self.cache, library, affixes, &context.stage.disabled_interactions);
        context.row.eligible = context.row.eligible.union(summary.interactions);
        summary
    }

    /// What a first body and a replacement have in common.
    pub(super) fn initialize_body<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        index: usize,
        template: &'p BodyTemplate,
        affixes: &AffixSet,
        &AffixSummary { features, interactions, .. }: &AffixSummary,
    ) {
        let (body, enemy) = self.state.get_body(index);
        (body.affixes, body.barrier, body.next_update_tick) = (*affixes, Hp::ZERO, NEVER);
        (body.hp_thresholds, body.environment_reading) = (ThresholdTracker::UNBOUNDED, None);
        body.periodic.restart(now);
        enemy.invalidate_filter();
        body.refresh_wake_threshold(enemy);
        let (library, interactions) =
            (context.fight.get_library(template), interactions.difference(context.stage.disabled_interactions));
        let (effects, mut host) = self.get_host(context, index, now, Timing::BeforePlayer);
        effects.start(&mut host, library, affixes, interactions);
        self.has_durations |= features.has_durations;
        self.has_ally_death_triggers |= features.has_ally_death_trigger;
        self.state.bodies[index].needs_spawn_trigger = features.has_spawn_trigger;
        self.state.activate_body(context, now, index, &template.spawn, features.affects_strikes);
    }

    #[inline]
    pub(super) fn run_spawn_trigger<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        index: usize,
    ) {
        if std::mem::take(&mut self.state.bodies[index].needs_spawn_trigger) {
            let (effects, mut host) = self.get_host(context, index, now, Timing::BeforePlayer);
            effects.trigger(&mut host, Trigger::Spawn, Hp::ZERO);
        }
    }

    /// Runs a trigger of a living body, from outside its own update and filters.
    pub fn trigger<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        (now, timing): (Tick, Timing),
        index: usize,
        trigger: Trigger,
        damage: Hp,
    ) {
        let (body, enemy) = self.state.get_body(index);
        body.apply_healing(enemy, now, &mut context.row);
        let (effects, mut host) = self.get_host(context, index, now, timing);
        effects.trigger(&mut host, trigger, damage);
    }

    pub(super) fn refresh_hit_cap<const RECORD: bool>(&mut self, context: &Context<RECORD>) {
        let Encounter::Boss(boss) = &context.fight.encounter else { return };
        let Some(hit_cap) = boss.hit_cap else { return };
        let living = self.state.iter_bar().filter(|(_, enemy)| enemy.is_alive());
        let cap = hit_cap.evaluate(living.map(|(body, _)| body.max_hp).sum());
        for index in (0..self.state.body_count).filter(|index| self.state.bodies[*index].is_on_bar) {
            self.state.pool[index].hit_cap = cap;
        }
    }

    pub fn spawn_wave<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        now: Tick,
        group: SpawnGroupId,
        radius: f64,
    ) {
        self.state.spawn_adds(context, now, group, Point::ORIGIN, radius);
    }

    pub fn expire_spawn_immunity<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick) {
        let next_tick = self.state.pool.expire_spawn_immunity(now, self.state.body_count);
        context.scheduler.reschedule(TickStage::SpawnImmunity, next_tick);
        context.are_weapons_stale = true;
    }

    /// Whether the host would block a hit now.
    #[inline]
    pub fn is_host_immune<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick) -> bool {
        self.refresh_filter(context, now, self.state.host_index);
        self.effects[self.state.host_index].has_blocker()
    }

    /// Lets `read` test conditions on the host for the script, and returns its result and the first tick on which the
    /// host's healing could change that. A hit that could change it requests a new reading.
    #[inline(always)]
    pub fn read_for_script<const RECORD: bool, T>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        is_immune: bool,
        read: impl FnOnce(&Snapshot, &mut WakeConditions) -> T,
    ) -> (T, WakeConditions) {
        let index = self.state.host_index;
        let (body, enemy) = self.state.get_body(index);
        body.apply_healing(enemy, now, &mut context.row);
        let reads_hull = context.fight.player.script_reads_hull;
        let (_, mut host) = self.get_host(context, index, now, Timing::AfterPlayer);
        let snapshot = host.take_snapshot(is_immune, reads_hull);
        let mut wake = WakeConditions::NONE;
        let result = read(&snapshot, &mut wake);
        let (body, enemy) = self.state.get_body(index);
        body.script_hp = wake.hp;
        body.refresh_wake_threshold(enemy);
        wake.wake_at(now.saturating_add(wake.hp.ticks_until_upper_threshold(enemy.hp, body.periodic.heal_per_tick())));
        (result, wake)
    }

    /// Of the hittable bodies, the first that no gate group protects, or else the first.
    #[inline(never)]
    pub fn find_ungated_body<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick) -> usize {
        let position = (0..self.state.pool.count_hittable(Aim::Body)).find(|position| {
            let (effects, host) =
                self.get_host(context, self.state.pool.get_hittable(*position), now, Timing::AfterPlayer);
            !effects.is_gated(&host)
        });
        self.state.pool.get_hittable(position.unwrap_or(0))
    }

    /// The bounds under which hits of up to `max_damage` on an enemy can be batched.
    #[inline(always)]
    pub fn bound_hits<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        index: usize,
        max_damage: Hp,
    ) -> HitBounds {
        if index >= self.state.body_count {
            let safe_damage = self.state.pool[index].hp - Hp::MIN_POSITIVE;
            return HitBounds { filters: FilterBounds::IDENTITY, safe_damage, last_tick_below_max_hp: NEVER };
        }
        self.refresh_filter(context, now, index);
        let (effects, host) = self.get_host(context, index, now, Timing::AfterPlayer);
        let filters = effects.bound_filters(&host, max_damage);
        let ((body, enemy), mut last_tick_below_max_hp) = (self.state.get_body(index), NEVER);
        if body.periodic.depends_on_hp() && filters.max_multiplier > 0.0 {
            body.apply_healing(enemy, now, &mut context.row);
            let heal_per_tick = body.periodic.heal_per_tick().max(Hp::MIN_POSITIVE);
            last_tick_below_max_hp =
                now.saturating_add((body.max_hp - enemy.hp - Hp::MIN_POSITIVE).div_floor_ticks(heal_per_tick));
        }
        let mut safe_damage = (enemy.hp - enemy.wake_hp_threshold - Hp::MIN_POSITIVE).max(Hp::ZERO);
        // Which hits a barrier absorbs depends on their order, unless it absorbs them all. They then leave HP as it is.
        if body.barrier > Hp::ZERO && safe_damage > Hp::ZERO {
            (safe_damage, last_tick_below_max_hp) = (body.barrier, NEVER);
        }
        HitBounds { filters, safe_damage, last_tick_below_max_hp }
    }

    /// Heals a body between hits that have been applied to it: `damages` by tick, from `first_tick` on.
    pub fn heal_between_hits(&mut self, index: usize, first_tick: Tick, damages: &[Hp], row: &mut Row) {
        let (body, enemy) = self.state.get_body(index);
        let later_damages = &damages[usize::from(body.periodic.has_healed(first_tick))..];
        let missing_hp = body.max_hp - enemy.hp - later_damages.iter().fold(Hp::ZERO, |total, damage| total + *damage);
        let regained = body.periodic.heal_between_hits(missing_hp, later_damages);
        enemy.hp += regained;
        row.healed += regained.total();
    }

    /// Applies the bodies' healing through tick `now`, and returns the HP that is left on the bar.
    pub fn sum_bar_hp<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick) -> Hp {
        for index in 0..self.state.body_count {
            let (body, enemy) = self.state.get_body(index);
            body.apply_healing(enemy, now, &mut context.row);
        }
        self.state.sum_bar_hp()
    }

    /// Completes the row for a fight whose last tick is `now`.
    pub fn finalize_row<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick) {
        for index in 0..self.state.body_count {
            let (body, enemy) = self.state.get_body(index);
            body.end_periodic_effects(enemy, now, &mut context.row);
        }
        context.row.bar_left = self.state.sum_bar_hp();
        self.end_phase(context, now + 1);
    }

    /// Records the current phase as ending before `tick`. The player's auras must have been applied until then.
    pub(super) fn end_phase<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, tick: Tick) {
        let row = &mut context.row;
        row.damage_taken = row.taken.iter().sum();
        let (start_tick, earlier_damage) = std::mem::replace(&mut self.phase_start, (tick, row.damage_taken));
        row.phase_ticks[row.phase - 1] += tick - start_tick;
        row.phase_damage[row.phase - 1] += row.damage_taken - earlier_damage;
    }
}
