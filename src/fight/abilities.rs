//! The queue of the enemies' strikes.
//!
//! Enemies of one type that spawn together strike on the same ticks, so they share their entries as one cohort. A
//! strike whose projectiles all miss changes nothing, and its draws are keyed, so it is skipped in advance.

use super::tournament::{EMPTY_KEY, Tournament};
use crate::base::limits;
use crate::base::random::{FightSeed, Probability, StreamKey};
use crate::base::units::{Tick, shorten_wait};
use crate::plan::Attack;

/// A cohort's members are the bits of one word.
pub const MAX_COHORT_SIZE: usize = u64::BITS as usize;

/// The maximum number of misses that are skipped at a time. The enemy may well be dead by then.
const MAX_SKIPPED_MISSES: u32 = 16;

/// A key is a tick, the enemy's index in spawn order and the leaf's index, and sorts in that order. Only a tick past
/// every time limit does not fit its bits.
const TICK_SHIFT: u32 = 40;
const MAX_KEY_TICK: u64 = u64::MAX >> TICK_SHIFT;

/// Enemies that are consecutive in spawn order, and have the same abilities from the same tick.
#[derive(Clone, Copy)]
pub struct Cohort<'p> {
    pub attacks: &'p [Attack],
    /// From 1 to [`MAX_COHORT_SIZE`].
    pub size: usize,
    pub first_spawn_order: u32,
    /// Keys the draws of the first member. Those of the others are consecutive.
    pub first_enemy_key: u64,
    /// The body's index, if it is one body whose effects change or react to its strikes.
    pub body_with_effects: Option<u32>,
}

/// An enemy's part in its cohort's entries.
#[derive(Clone, Copy, Default)]
pub struct Membership {
    first_leaf: u32,
    ability_count: u8,
    member_index: u8,
}

impl Membership {
    #[inline]
    pub fn next_member(self) -> Self {
        Self { member_index: self.member_index + 1, ..self }
    }
}

/// One ability of one cohort, at its next strike.
#[derive(Clone, Copy)]
struct AbilityState<'p> {
    attack: &'p Attack,
    /// Its draws are the keys of the members' streams.
    stream: StreamKey,
    /// The first member's key in the queue, without the tick.
    first_queue_key: u64,
    living_members: u64,
    /// The members that have yet to make this strike. The lowest is next.
    pending_members: u64,
    /// Where the strike's draws start in a member's stream.
    strike_draws: StreamKey,
    strikes_left_in_activation: u32,
    /// How many of the next member's projectiles hit.
    hit_count: u32,
    /// 0 if the waits depend on statuses, which rules out skipping ahead.
    max_skipped_misses: u32,
    body_with_effects: Option<u32>,
}

/// The strike that is due.
#[derive(Clone, Copy)]
pub struct Strike<'p> {
    pub attack: &'p Attack,
    /// 0 if the enemy has died since the strike was drawn.
    pub hit_count: u32,
    pub body_with_effects: Option<u32>,
    pub leaf_index: usize,
}

impl AbilityState<'_> {
    #[inline(always)]
    fn get_next_member(&self) -> u64 {
        self.pending_members.trailing_zeros().into()
    }

    /// Moves on to the next member or the next strike, and returns the wait until then.
    #[inline(always)]
    fn advance(&mut self) -> Tick {
        self.pending_members &= (self.pending_members - 1) & self.living_members;
        if self.pending_members != 0 {
            return 0;
        }
        (self.pending_members, self.strike_draws) = (self.living_members, self.strike_draws.skip(limits::COUNT.into()));
        self.strikes_left_in_activation -= 1;
        if self.strikes_left_in_activation > 0 {
            return self.attack.interval;
        }
        self.strikes_left_in_activation = self.attack.strikes;
        self.attack.activation_wait
    }

    /// The queue key of the first strike that is not skipped, from the one that comes `wait` after tick `now`.
    #[inline(always)]
    fn find_next_key(&mut self, now: Tick, wait: Tick, leaf_bit_count: u32) -> u64 {
        let tick = self.skip_missed_strikes(u64::from(now) + u64::from(wait)).min(MAX_KEY_TICK);
        tick << TICK_SHIFT | (self.first_queue_key + (self.get_next_member() << leaf_bit_count))
    }

    /// Draws the strike on `tick`, skips those that miss, and returns the tick of the one that it stops at.
    #[inline(always)]
    fn skip_missed_strikes(&mut self, mut tick: u64) -> u64 {
        let &Attack { projectiles, hit_chance, .. } = self.attack;
        if hit_chance == Probability::CERTAIN {
            self.hit_count = projectiles;
            return tick;
        }
        let mut remaining_misses = self.max_skipped_misses;
        loop {
            let (members, stream) = (self.pending_members, self.stream.derive_from_index(self.get_next_member()));
            // The last member of a cohort makes all the strikes.
            while self.pending_members == members {
                self.hit_count = hit_chance.count_successes(stream.offset_by(self.strike_draws), projectiles);
                if self.hit_count > 0 || remaining_misses == 0 {
                    return tick;
                }
                (tick, remaining_misses) = (tick + u64::from(self.advance()), remaining_misses - 1);
            }
        }
    }
}

/// Each cohort has a block of leaves, one for each ability that an enemy can have.
pub struct AbilityQueue<'p> {
    queue: Tournament,
    /// By leaf.
    abilities: Vec<AbilityState<'p>>,
    leaves_per_cohort: u32,
    /// The first leaves of the blocks that dead cohorts left, and of those that no cohort has had.
    free_blocks: Vec<u32>,
    first_unused_leaf: u32,
    /// The number of low bits of a key that hold the leaf's index.
    leaf_bit_count: u32,
    max_skipped_misses: u32,
}

impl<'p> AbilityQueue<'p> {
    pub fn new(enemy_count: usize, attacks_per_enemy: usize, every_tick: bool) -> Self {
        let leaf_count = enemy_count * attacks_per_enemy;
        Self {
            queue: Tournament::new(leaf_count),
            abilities: Vec::with_capacity(leaf_count),
            leaves_per_cohort: attacks_per_enemy as u32,
            free_blocks: Vec::with_capacity(enemy_count),
            first_unused_leaf: 0,
            leaf_bit_count: leaf_count.next_power_of_two().ilog2(),
            max_skipped_misses: if every_tick { 0 } else { MAX_SKIPPED_MISSES },
        }
    }

    pub fn clear(&mut self) {
        self.queue.clear(std::mem::take(&mut self.first_unused_leaf) as usize);
        self.free_blocks.clear();
    }

    /// The tick of the next strike.
    #[inline]
    pub fn next_tick(&self) -> Tick {
        (self.queue.min_key() >> TICK_SHIFT) as Tick
    }

    /// Starts the abilities of a cohort that spawns on tick `now`, and returns its first member's membership.
    #[inline]
    pub fn add_cohort(&mut self, now: Tick, seed: FightSeed, cohort: Cohort<'p>) -> Membership {
        let first_leaf = self.free_blocks.pop().unwrap_or_else(|| self.allocate_block());
        let max_order = (1 << (TICK_SHIFT - self.leaf_bit_count)) - MAX_COHORT_SIZE as u64;
        let order_bits = u64::from(cohort.first_spawn_order).min(max_order) << self.leaf_bit_count;
        let members = u64::MAX >> (MAX_COHORT_SIZE - cohort.size);
        for (leaf_index, attack) in (first_leaf as usize..).zip(cohort.attacks) {
            let mut ability = AbilityState {
                attack,
                stream: seed.stream(attack.stream).skip(cohort.first_enemy_key),
                first_queue_key: order_bits | leaf_index as u64,
                living_members: members,
                pending_members: members,
                strike_draws: StreamKey::default(),
                strikes_left_in_activation: attack.strikes,
                hit_count: 0,
                max_skipped_misses: if cohort.body_with_effects.is_some() { 0 } else { self.max_skipped_misses },
                body_with_effects: cohort.body_with_effects,
            };
            self.queue.set(leaf_index, ability.find_next_key(now, attack.initial_wait, self.leaf_bit_count));
            match self.abilities.get_mut(leaf_index) {
                Some(previous) => *previous = ability,
                None => self.abilities.resize(leaf_index + 1, ability),
            }
        }
        Membership { first_leaf, ability_count: cohort.attacks.len() as u8, member_index: 0 }
    }

    #[inline]
    fn allocate_block(&mut self) -> u32 {
        let first_leaf = self.first_unused_leaf;
        self.first_unused_leaf += self.leaves_per_cohort;
        self.queue.grow_to(self.first_unused_leaf as usize);
        first_leaf
    }

    /// Ends the strikes of an enemy that has died or is being swapped.
    #[inline(always)]
    pub fn remove_member(&mut self, membership: Membership) {
        let mut living_members = u64::MAX;
        for ability_index in 0..u32::from(membership.ability_count) {
            let ability = &mut self.abilities[(membership.first_leaf + ability_index) as usize];
            ability.living_members &= !(1 << membership.member_index);
            living_members = ability.living_members;
        }
        if living_members == 0 {
            self.remove_cohort(membership);
        }
    }

    #[inline(never)]
    fn remove_cohort(&mut self, Membership { first_leaf, ability_count, .. }: Membership) {
        (first_leaf..first_leaf + u32::from(ability_count)).for_each(|leaf| self.queue.set(leaf as usize, EMPTY_KEY));
        self.free_blocks.push(first_leaf);
    }

    /// The next strike.
    #[inline(always)]
    pub fn peek(&self) -> Strike<'p> {
        let leaf_index = (self.queue.min_key() & ((1 << self.leaf_bit_count) - 1)) as usize;
        let ability @ &AbilityState { attack, hit_count, body_with_effects, .. } = &self.abilities[leaf_index];
        let is_alive = ability.living_members >> ability.get_next_member() & 1 == 1;
        Strike { attack, hit_count: if is_alive { hit_count } else { 0 }, body_with_effects, leaf_index }
    }

    /// Queues the strike that follows `strike`, which was on tick `now`. `attack_rate` is `None` for the normal rate.
    #[inline(always)]
    pub fn reschedule(&mut self, now: Tick, strike: Strike, attack_rate: Option<f64>) {
        let ability = &mut self.abilities[strike.leaf_index];
        let wait = ability.advance();
        let wait = attack_rate.map_or(wait, |rate| shorten_wait(wait, rate));
        self.queue.set(strike.leaf_index, ability.find_next_key(now, wait, self.leaf_bit_count));
    }
}
