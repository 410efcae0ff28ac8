//! What the reachable weapons can deal together, which decides whether a batch is worth trying.

use super::weapon::WeaponState;
use crate::base::units::{Hp, Tick, floor_ticks};

/// Fewer shots than this cost less one by one.
const MIN_BATCH_SHOT_COUNT: f64 = 10.0;

/// From this rate, a pass over each tick costs less than single shots.
const MIN_DENSE_SHOTS_PER_TICK: f64 = 0.25;

#[derive(Clone, Copy, Default)]
pub struct WeaponTotals {
    /// The maximum damage of one projectile.
    pub max_damage: Hp,
    pub has_varied_damage: bool,
    pub has_splash: bool,
    /// Whether they fire at least [`MIN_DENSE_SHOTS_PER_TICK`].
    pub is_dense: bool,
    /// The minimum number of ticks in which they fire enough shots for a batch.
    pub min_batch_tick_count: Tick,
    /// An enemy with no more HP than this dies in too few shots for a batch.
    pub min_batch_damage: Hp,
}

impl WeaponTotals {
    pub fn sum(weapons: &[WeaponState]) -> Self {
        let (mut total, mut shots_per_tick, mut damage_per_tick) = (Self::default(), 0.0, 0.0);
        for weapon in weapons.iter().filter(|weapon| weapon.is_reachable) {
            total.max_damage = total.max_damage.max(weapon.max_damage);
            total.has_varied_damage |= weapon.min_damage != weapon.max_damage;
            total.has_splash |= weapon.plan.splash.is_some();
            shots_per_tick += weapon.max_shots_per_tick;
            damage_per_tick += weapon.max_shots_per_tick * weapon.max_damage.0 as f64;
        }
        total.is_dense = shots_per_tick >= MIN_DENSE_SHOTS_PER_TICK;
        let tick_count = MIN_BATCH_SHOT_COUNT / shots_per_tick;
        total.min_batch_tick_count = floor_ticks(tick_count) + 1;
        total.min_batch_damage =
            if shots_per_tick > 0.0 { Hp::MIN_POSITIVE.scaled(damage_per_tick * tick_count) } else { Hp::UNLIMITED };
        total
    }
}
