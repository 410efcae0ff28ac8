//! The enemies' records, and which of them can be hit.

use super::index_list::IndexList;
use crate::base::units::{Hp, NEVER, Tick};
use crate::effect::{EnemyTypeId, FilterMode, GateGroupId, RingId};
use crate::fight::abilities::Membership;
use crate::fight::events::Role;
use crate::plan::{Aim, Point, SpawnTemplate};
use std::ops::{Index, IndexMut};
use strum::EnumCount;

/// Tells apart the enemies that have had one index. A dead enemy has none.
pub type Generation = u32;
const DEAD: Generation = 0;

#[derive(Clone, Copy)]
pub struct Enemy {
    pub hp: Hp,
    /// A hit that leaves this much HP or less kills, or changes a condition. Never below 0.
    pub wake_hp_threshold: Hp,
    pub hit_cap: Hp,
    pub position: Point,
    pub enemy_type: EnemyTypeId,
    pub gate_group: Option<GateGroupId>,
    pub spawn_order: u32,
    pub generation: Generation,
    /// The tick on which its spawn immunity ends. `NEVER` for a body that is not waiting for that.
    hittable_tick: Tick,
    pub membership: Membership,
    /// For an anchor, its ring and its index on it.
    pub ring: RingId,
    pub ring_position: u16,
    pub role: Role,
    /// At least `Multiply` where a hit must wait for pending healing, and `Evaluate` where it meets a barrier.
    pub filter_mode: FilterMode,
}

impl Enemy {
    /// An enemy that lives once the pool has activated or inserted it.
    #[inline(always)]
    pub fn new(template: &SpawnTemplate, role: Role) -> Self {
        Self {
            hp: template.hp,
            wake_hp_threshold: Hp::ZERO,
            hit_cap: Hp::UNLIMITED,
            position: Point::ORIGIN,
            enemy_type: template.enemy_type,
            gate_group: template.gate_group,
            spawn_order: 0,
            generation: DEAD,
            hittable_tick: NEVER,
            membership: Membership::default(),
            ring: RingId::default(),
            ring_position: 0,
            role,
            filter_mode: FilterMode::PassThrough,
        }
    }

    #[inline]
    pub fn invalidate_filter(&mut self) {
        self.filter_mode = FilterMode::Stale;
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.generation != DEAD
    }
}

#[derive(Default)]
struct HittableCounts {
    /// How many hittable enemies each [`Aim`] considers.
    by_aim: [i32; Aim::COUNT],
    /// Rises whenever the hittable enemies change.
    version: u32,
    /// Whether the bodies after the first are followers.
    is_pack: bool,
}

impl HittableCounts {
    /// Records that `change` more enemies with `role` are hittable. `index` matters only for a body.
    #[inline(always)]
    fn add(&mut self, role: Role, index: usize, change: i32) {
        if role == Role::Body {
            self.by_aim[Aim::Body as usize] += change;
            self.by_aim[Aim::Follower as usize] += if index > 0 && self.is_pack { change } else { 0 };
        } else {
            self.by_aim[if role == Role::Anchor { Aim::Anchor } else { Aim::Add } as usize] += change;
        }
        self.by_aim[Aim::Any as usize] += change;
        self.version += 1;
    }
}

/// Bodies have the first indices and keep them. The others are reused.
pub struct EnemyPool {
    enemies: Vec<Enemy>,
    free_indices: Vec<usize>,
    /// The hittable enemies in spawn order, so the bodies come first. Then the adds and anchors with spawn immunity.
    order: IndexList,
    hittable: HittableCounts,
    /// No body's spawn immunity ends before this tick.
    next_body_expiry_tick: Tick,
    living_count: u32,
    spawn_count: u32,
}

impl Index<usize> for EnemyPool {
    type Output = Enemy;

    #[inline]
    fn index(&self, index: usize) -> &Enemy {
        &self.enemies[index]
    }
}

impl IndexMut<usize> for EnemyPool {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Enemy {
        &mut self.enemies[index]
    }
}

impl EnemyPool {
    pub fn with_capacity(enemy_count: usize) -> Self {
        Self {
            enemies: Vec::with_capacity(enemy_count),
            free_indices: Vec::with_capacity(enemy_count),
            order: IndexList::with_capacity(enemy_count),
            hittable: HittableCounts::default(),
            next_body_expiry_tick: NEVER,
            living_count: 0,
            spawn_count: 0,
        }
    }

    pub fn clear(&mut self, is_pack: bool) {
        self.enemies.clear();
        self.free_indices.clear();
        self.order.clear();
        self.hittable = HittableCounts { is_pack, ..HittableCounts::default() };
        (self.next_body_expiry_tick, self.living_count, self.spawn_count) = (NEVER, 0, 0);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Enemy> {
        self.enemies.iter()
    }

    #[inline]
    pub fn hittable(&self) -> &[u32] {
        &self.order.as_slice()[..self.hittable_count()]
    }

    /// The index of the hittable enemy at `position` in spawn order.
    #[inline(always)]
    pub fn get_hittable(&self, position: usize) -> usize {
        self.order.get(position)
    }

    #[inline]
    pub fn hittable_count(&self) -> usize {
        self.count_hittable(Aim::Any)
    }

    #[inline]
    pub fn count_hittable(&self, aim: Aim) -> usize {
        self.hittable.by_aim[aim as usize] as usize
    }

    #[inline]
    pub fn version(&self) -> u32 {
        self.hittable.version
    }

    #[inline]
    pub fn living_count(&self) -> u32 {
        self.living_count
    }

    /// The index in spawn order of the next enemy.
    #[inline]
    pub fn spawn_count(&self) -> u32 {
        self.spawn_count
    }

    /// Gives a new body its index. No add or anchor may precede it.
    #[inline]
    pub fn allocate_body(&mut self, template: &SpawnTemplate, position: Point) -> usize {
        self.enemies.push(Enemy { position, spawn_order: self.spawn_count, ..Enemy::new(template, Role::Body) });
        self.spawn_count += 1;
        self.enemies.len() - 1
    }

    /// Brings a body to life. It is hittable from `hittable_tick`, which is `NEVER` if it is untargetable.
    #[inline]
    pub fn activate_body(&mut self, index: usize, now: Tick, hittable_tick: Tick) {
        let body = &mut self.enemies[index];
        (body.generation, self.living_count) = (body.spawn_order + 1, self.living_count + 1);
        if hittable_tick == now {
            self.make_body_hittable(index);
        } else {
            (body.hittable_tick, self.next_body_expiry_tick) =
                (hittable_tick, self.next_body_expiry_tick.min(hittable_tick));
        }
    }

    /// Brings an add or an anchor to life, and returns its index. It is hittable once [`Self::expire_spawn_immunity`]
    /// or [`Self::skip_spawn_immunity`] has reached it.
    #[inline(always)]
    pub fn insert(&mut self, enemy: Enemy, hittable_tick: Tick) -> usize {
        let enemy = Enemy { spawn_order: self.spawn_count, generation: self.spawn_count + 1, hittable_tick, ..enemy };
        (self.spawn_count, self.living_count) = (self.spawn_count + 1, self.living_count + 1);
        let index = self.free_indices.pop().unwrap_or(self.enemies.len());
        match self.enemies.get_mut(index) {
            Some(dead) => *dead = enemy,
            None => self.enemies.push(enemy),
        }
        self.order.push(index);
        index
    }

    /// Makes the enemies that were just inserted hittable, where there is no spawn immunity. They all have `role`.
    #[inline]
    pub fn skip_spawn_immunity(&mut self, role: Role) {
        let count = self.order.as_slice().len() - self.hittable_count();
        self.hittable.add(role, 0, count as i32);
    }

    /// Takes a dead or swapped enemy out of the fight. Only a body can leave while it is not hittable.
    #[inline(always)]
    pub fn deactivate(&mut self, index: usize) -> &Enemy {
        let enemy = &mut self.enemies[index];
        (enemy.generation, enemy.hittable_tick, self.living_count) = (DEAD, NEVER, self.living_count - 1);
        let role = enemy.role;
        if self.order.remove(index) {
            self.hittable.add(role, index, -1);
        }
        if role != Role::Body {
            self.free_indices.push(index);
        }
        enemy
    }

    /// Ends the spawn immunity that has run out, and returns the tick on which the next does.
    pub fn expire_spawn_immunity(&mut self, now: Tick, body_count: usize) -> Tick {
        if self.next_body_expiry_tick <= now {
            self.next_body_expiry_tick = NEVER;
            for index in 0..body_count {
                match self.enemies[index].hittable_tick {
                    tick if tick <= now => self.make_body_hittable(index),
                    tick => self.next_body_expiry_tick = self.next_body_expiry_tick.min(tick),
                }
            }
        }
        let waiting = &self.order.as_slice()[self.hittable_count()..];
        let (mut count, mut anchor_count, mut next_tick) = (0, 0, self.next_body_expiry_tick);
        for enemy in waiting.iter().map(|index| &self.enemies[*index as usize]) {
            if enemy.hittable_tick > now {
                next_tick = next_tick.min(enemy.hittable_tick);
                break;
            }
            (count, anchor_count) = (count + 1, anchor_count + i32::from(enemy.role == Role::Anchor));
        }
        self.hittable.add(Role::Anchor, 0, anchor_count);
        self.hittable.add(Role::Add, 0, count - anchor_count);
        next_tick
    }

    #[inline]
    fn make_body_hittable(&mut self, index: usize) {
        let earlier_bodies = &self.order.as_slice()[..self.count_hittable(Aim::Body)];
        let position =
            earlier_bodies.iter().rposition(|other| (*other as usize) < index).map_or(0, |position| position + 1);
        self.order.insert(position, index);
        self.enemies[index].hittable_tick = NEVER;
        self.hittable.add(Role::Body, index, 1);
    }
}
