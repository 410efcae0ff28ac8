//! The enemies without their effects: spawning, removal, and who guards whom.

use super::body::Body;
use super::pool::{Enemy, EnemyPool};
use crate::base::units::{Hp, NEVER, Tick};
use crate::effect::{EnemyTypeId, GateGroupId, RingId, SpawnGroupId};
use crate::fight::abilities::{Cohort, MAX_COHORT_SIZE, Membership};
use crate::fight::context::Context;
use crate::fight::events::{EnemyRef, Event, Role};
use crate::fight::scheduler::TickStage;
use crate::plan::{Capacity, Plan, Point, SpawnTemplate};

pub struct EnemyState {
    pub pool: EnemyPool,
    /// The first `body_count` are in use.
    pub bodies: Vec<Body>,
    pub body_count: usize,
    /// The first living body on the bar or, once the bar is empty, the last that was.
    pub host_index: usize,
    living_by_gate_group: Vec<u32>,
    anchors_by_type: Vec<u32>,
    anchors_by_ring: Vec<u32>,
    /// Numbers the enemies of a phase, for the keys of their draws.
    pub spawn_count_in_phase: u64,
    /// Scratch space for refilling a ring.
    occupied_ring_positions: Vec<bool>,
}

impl EnemyState {
    pub fn new(plan: &Plan, capacity: &Capacity) -> Self {
        Self {
            pool: EnemyPool::with_capacity(capacity.enemy_count),
            bodies: (0..capacity.body_count).map(|_| Body::with_capacity(capacity.effects_per_body)).collect(),
            body_count: 0,
            host_index: 0,
            living_by_gate_group: vec![0; capacity.gate_group_count],
            anchors_by_type: vec![0; plan.enemy_type_count()],
            anchors_by_ring: Vec::with_capacity(capacity.body_count * plan.phase_count * capacity.effects_per_body),
            spawn_count_in_phase: 0,
            occupied_ring_positions: Vec::with_capacity(capacity.ring_size),
        }
    }

    pub fn clear(&mut self, is_pack: bool) {
        if !self.anchors_by_ring.is_empty() {
            self.anchors_by_type.fill(0);
            self.anchors_by_ring.clear();
        }
        if !self.living_by_gate_group.is_empty() {
            self.living_by_gate_group.fill(0);
        }
        self.pool.clear(is_pack);
        (self.body_count, self.spawn_count_in_phase) = (0, 0);
    }

    #[inline]
    pub fn get_body(&mut self, index: usize) -> (&mut Body, &mut Enemy) {
        (&mut self.bodies[index], &mut self.pool[index])
    }

    /// The bodies on the bar, dead or alive.
    pub fn iter_bar(&self) -> impl Iterator<Item = (&Body, &Enemy)> {
        self.bodies[..self.body_count].iter().zip(self.pool.iter()).filter(|(body, _)| body.is_on_bar)
    }

    /// Finds the host, and returns whether there is one.
    #[inline]
    pub fn refresh_host(&mut self) -> bool {
        let mut bodies = self.bodies[..self.body_count].iter().zip(self.pool.iter());
        let position = bodies.position(|(body, enemy)| body.is_on_bar && enemy.is_alive());
        position.inspect(|index| self.host_index = *index).is_some()
    }

    pub fn sum_bar_hp(&self) -> Hp {
        self.iter_bar().map(|(_, enemy)| enemy.hp).sum()
    }

    pub fn get_enemy_ref<'p>(&self, plan: &'p Plan, index: usize) -> EnemyRef<'p> {
        EnemyRef { id: plan.enemy_type_id(self.pool[index].enemy_type), number: self.pool[index].spawn_order }
    }

    #[inline]
    pub fn has_living_anchor(&self, ring: RingId) -> bool {
        self.anchors_by_ring[ring.index()] > 0
    }

    pub fn has_living_anchor_of_type(&self, enemy_type: EnemyTypeId) -> bool {
        self.anchors_by_type[enemy_type.index()] > 0
    }

    pub fn has_other_living_member(&self, group: GateGroupId, index: usize) -> bool {
        self.living_by_gate_group[group.index()] > u32::from(self.pool[index].gate_group == Some(group))
    }

    pub fn allocate_rings(&mut self, count: usize) -> RingId {
        let first = self.anchors_by_ring.len();
        self.anchors_by_ring.resize(first + count, 0);
        RingId(first as u32)
    }

    /// Brings an allocated or swapped body to life, and starts its abilities.
    #[inline(always)]
    pub fn activate_body<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        now: Tick,
        index: usize,
        template: &SpawnTemplate,
        affects_strikes: bool,
    ) {
        let is_untargetable = self.bodies[index].is_untargetable;
        let hittable_tick = if is_untargetable { NEVER } else { now + context.fight.rules.spawn_immunity };
        self.pool.activate_body(index, now, hittable_tick);
        let body_with_effects = affects_strikes.then_some(index as u32);
        self.pool[index].membership =
            self.start_abilities(context, now, template, (index as u32, 1), body_with_effects);
        self.handle_spawns(context, now, template, 1, hittable_tick);
    }

    /// Starts the abilities of `size` enemies that are consecutive in spawn order.
    #[inline(always)]
    fn start_abilities<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        now: Tick,
        template: &SpawnTemplate,
        (first_spawn_order, size): (u32, usize),
        body_with_effects: Option<u32>,
    ) -> Membership {
        let first_enemy_key = (context.row.phase as u64) << 32 | self.spawn_count_in_phase;
        self.spawn_count_in_phase += size as u64;
        if template.attacks.is_empty() {
            return Membership::default();
        }
        let attacks = &context.fight.enemies.attacks[template.attacks.clone()];
        let cohort = Cohort { attacks, size, first_spawn_order, first_enemy_key, body_with_effects };
        let membership = context.abilities.add_cohort(now, context.seed, cohort);
        context.scheduler.set(TickStage::Strikes, context.abilities.next_tick());
        membership
    }

    /// Refreshes what depends on `count` new enemies, which are hittable from `hittable_tick`.
    #[inline(always)]
    fn handle_spawns<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        now: Tick,
        template: &SpawnTemplate,
        count: usize,
        hittable_tick: Tick,
    ) {
        if hittable_tick == now {
            context.are_weapons_stale = true;
        } else {
            context.scheduler.schedule_by(TickStage::SpawnImmunity, hittable_tick);
        }
        if let Some(group) = template.gate_group {
            self.living_by_gate_group[group.index()] += count as u32;
            self.handle_guard_change(context, now);
        }
    }

    /// Takes a dead or swapped enemy out of the fight.
    #[inline(always)]
    pub fn deactivate<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick, index: usize) {
        let &Enemy { role, gate_group, membership, .. } = self.pool.deactivate(index);
        context.abilities.remove_member(membership);
        context.are_weapons_stale = true;
        if role == Role::Anchor || gate_group.is_some() {
            self.remove_guard(context, now, index);
        }
    }

    /// Takes an anchor or a member of a gate group out of the counts.
    #[inline(never)]
    fn remove_guard<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick, index: usize) {
        let Enemy { enemy_type, role, gate_group, ring, .. } = self.pool[index];
        if role == Role::Anchor {
            self.anchors_by_type[enemy_type.index()] -= 1;
            self.anchors_by_ring[ring.index()] -= 1;
            if !self.has_living_anchor_of_type(enemy_type) || !self.has_living_anchor(ring) {
                self.handle_guard_change(context, now);
            }
        }
        if let Some(group) = gate_group {
            self.living_by_gate_group[group.index()] -= 1;
            self.handle_guard_change(context, now);
        }
    }

    /// Refreshes all that depends on which anchors and members of gate groups are alive.
    #[inline(never)]
    fn handle_guard_change<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick) {
        for index in 0..self.body_count {
            self.pool[index].invalidate_filter();
        }
        context.are_weapons_stale = true;
        context.scheduler.request(TickStage::HostImmunity, now);
        context.notify_environment_change(now);
    }

    /// Spawns adds in a ring around `centre`, for as long as there is room.
    pub fn spawn_adds<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        now: Tick,
        group: SpawnGroupId,
        centre: Point,
        radius: f64,
    ) {
        let group = &context.fight.enemies.spawn_groups[group.index()];
        let count = self.clamp_spawn_count(context, group.unit_positions.len());
        let locations = group.unit_positions.iter().map(|offset| (centre.offset_by(*offset, radius), 0));
        self.spawn(context, now, &group.template, Enemy::new(&group.template, Role::Add), count, locations);
    }

    /// Spawns the anchors that `ring` lacks, for as long as there is room.
    pub fn refill_ring<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        now: Tick,
        ring: RingId,
        group: SpawnGroupId,
        radius: f64,
    ) {
        let group = &context.fight.enemies.spawn_groups[group.index()];
        let was_empty = !self.has_living_anchor(ring);
        let vacancy_count = self.mark_occupied_positions(ring, group.unit_positions.len());
        let count = self.clamp_spawn_count(context, vacancy_count);
        self.anchors_by_ring[ring.index()] += count as u32;
        self.anchors_by_type[group.template.enemy_type.index()] += count as u32;
        let occupied = std::mem::take(&mut self.occupied_ring_positions);
        let vacancies =
            group.unit_positions.iter().zip(&occupied).zip(0..).filter(|((_, is_occupied), _)| !**is_occupied);
        let locations = vacancies.map(|((offset, _), index)| (Point::ORIGIN.offset_by(*offset, radius), index));
        let mut anchor = Enemy::new(&group.template, Role::Anchor);
        anchor.ring = ring;
        self.spawn(context, now, &group.template, anchor, count, locations);
        self.occupied_ring_positions = occupied;
        if was_empty {
            self.handle_guard_change(context, now);
        }
    }

    /// Fills `occupied_ring_positions` for a ring of `size`, and returns how many are vacant.
    fn mark_occupied_positions(&mut self, ring: RingId, size: usize) -> usize {
        self.occupied_ring_positions.clear();
        self.occupied_ring_positions.resize(size, false);
        if !self.has_living_anchor(ring) {
            return size;
        }
        let is_on_ring = |enemy: &&Enemy| enemy.is_alive() && enemy.role == Role::Anchor && enemy.ring == ring;
        for anchor in self.pool.iter().filter(is_on_ring) {
            if let Some(is_occupied) = self.occupied_ring_positions.get_mut(usize::from(anchor.ring_position)) {
                *is_occupied = true;
            }
        }
        self.occupied_ring_positions.iter().filter(|is_occupied| !**is_occupied).count()
    }

    /// How many of `requested` spawns fit under `rules.enemy_cap`. The rest are counted as skipped.
    #[inline]
    fn clamp_spawn_count<const RECORD: bool>(&self, context: &mut Context<RECORD>, requested: usize) -> usize {
        let count = requested.min(context.fight.rules.enemy_cap.saturating_sub(self.pool.living_count()) as usize);
        context.row.spawns_skipped += (requested - count) as u64;
        count
    }

    /// Spawns `count` copies of `enemy`, each at the next of `locations`: a position, and its index on a ring.
    #[inline(always)]
    fn spawn<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        now: Tick,
        template: &SpawnTemplate,
        mut enemy: Enemy,
        count: usize,
        mut locations: impl Iterator<Item = (Point, u16)>,
    ) {
        if count == 0 {
            return;
        }
        let (plan, hittable_tick) = (context.plan, now + context.fight.rules.spawn_immunity);
        for first_offset in (0..count).step_by(MAX_COHORT_SIZE) {
            let size = MAX_COHORT_SIZE.min(count - first_offset);
            enemy.membership = self.start_abilities(context, now, template, (self.pool.spawn_count(), size), None);
            for (position, ring_position) in locations.by_ref().take(size) {
                (enemy.position, enemy.ring_position) = (position, ring_position);
                let index = self.pool.insert(enemy, hittable_tick);
                enemy.membership = enemy.membership.next_member();
                context.events.emit(|| Event::Spawn {
                    enemy: self.get_enemy_ref(plan, index),
                    role: enemy.role,
                    hp: plan.units.to_hp(template.hp),
                    affixes: vec![],
                });
            }
        }
        if hittable_tick == now {
            self.pool.skip_spawn_immunity(enemy.role);
        }
        self.handle_spawns(context, now, template, count, hittable_tick);
    }
}
