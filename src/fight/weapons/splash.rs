//! Whom a shot splashes.

use crate::fight::enemies::{EnemyPool, Generation};
use crate::plan::Splash;

/// Half a millionth of a pixel lets an enemy that is exactly on the edge count as within.
const RADIUS_TOLERANCE: f64 = 5e-7;

#[derive(Clone, Copy, Default)]
pub struct SplashTarget {
    pub index: usize,
    /// An enemy that takes over the index during the shot is not hit.
    pub generation: Generation,
    /// The fraction of the direct hit that it takes.
    pub fraction: f64,
}

/// The enemies that one weapon splashes, kept for as long as its target and the hittable enemies stay the same.
pub struct SplashList {
    /// The first `count` are in use.
    targets: Vec<SplashTarget>,
    count: usize,
    /// The target and the pool's version that the list is for.
    key: (usize, u32),
}

impl SplashList {
    const NO_KEY: (usize, u32) = (usize::MAX, 0);

    pub fn with_capacity(enemy_count: usize) -> Self {
        Self { targets: Vec::with_capacity(enemy_count), count: 0, key: Self::NO_KEY }
    }

    pub fn clear(&mut self) {
        self.key = Self::NO_KEY;
    }

    /// The other hittable enemies around `target`, in spawn order.
    #[inline(always)]
    pub fn get_targets(&mut self, pool: &EnemyPool, target: usize, splash: &Splash) -> &[SplashTarget] {
        if pool.hittable_count() == 1 {
            return &[];
        }
        if self.key != (target, pool.version()) {
            self.find_targets(pool, target, splash);
        }
        &self.targets[..self.count]
    }

    #[inline(never)]
    fn find_targets(&mut self, pool: &EnemyPool, target: usize, splash: &Splash) {
        let (centre, reach, mut count) = (pool[target].position, splash.radius + RADIUS_TOLERANCE, 0);
        if self.targets.len() < pool.hittable_count() {
            self.targets.resize(pool.hittable_count(), SplashTarget::default());
        }
        let targets = self.targets.as_mut_slice();
        for index in pool.hittable().iter().map(|index| *index as usize) {
            let enemy = &pool[index];
            let squared_distance = centre.squared_distance_to(enemy.position);
            // Each candidate is written, and kept only if it is within reach: that avoids an unpredictable branch.
            targets[count] = SplashTarget { index, generation: enemy.generation, fraction: squared_distance };
            count += usize::from((squared_distance <= reach * reach) & (index != target));
        }
        for SplashTarget { fraction, .. } in &mut targets[..count] {
            *fraction = splash.share * (1.0 - splash.falloff * (fraction.sqrt() / splash.radius).min(1.0));
        }
        (self.count, self.key) = (count, (target, pool.version()));
    }
}
