//! How large an input may be. Each limit is far above real use, and together they rule out overflow.

/// The maximum HP in one amount, after every multiplier, and on the whole bar.
pub const HP: f64 = 1e9;
/// The maximum number of ticks a second.
pub const TICK_RATE: f64 = 1000.0;
/// The longest time that a key can name, in seconds.
pub const SECONDS: f64 = 1e6;
/// The largest distance or coordinate.
pub const PIXELS: f64 = 1e9;
/// The largest multiplier, weight or rate of fire.
pub const FACTOR: f64 = 1e6;
/// The maximum number of ticks in one fight.
pub const TICKS: u32 = 10_000_000;
/// The maximum number of hits, strikes, spawns and updates that one fight could take.
pub const WORK: f64 = 1e9;
/// The maximum number of fights in a run, or rolls in a cell.
pub const FIGHTS: u64 = 100_000_000_000;
/// The maximum number of projectiles, strikes, enemies or props that a key can name.
pub const COUNT: u32 = 10_000;
/// The maximum number of stacks of a status.
pub const STACKS: u32 = 100;
/// The maximum number of followers in a pack.
pub const FOLLOWERS: u32 = 1000;
/// The maximum number of combinations of interactions that can scale one definition.
pub const SCALE_COMBINATIONS: usize = 4096;
/// The longest list: bodies, weapons, abilities, script rules or thresholds.
pub const LIST: usize = 100;
/// The maximum number of entries in a table of ids, such as `[enemy]`.
pub const IDS: usize = 1000;
/// The longest id, name or path, in characters.
pub const NAME: usize = 200;
/// The largest scenario file.
pub const FILE_BYTES: u64 = 1 << 20;
/// The longest chain of includes.
pub const INCLUDE_DEPTH: usize = 16;
/// The maximum number of files that one scenario reads.
pub const FILES: usize = 100;
/// The maximum number of points in a sweep.
pub const SWEEP_POINTS: usize = 10_000;
/// The maximum number of worker threads.
#[cfg(feature = "cli")]
pub const THREADS: usize = 1024;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::units::{Hp, UnitConverter};

    #[test]
    fn arithmetic_holds_at_the_limits() {
        let finest = UnitConverter::new(TICK_RATE);
        let Hp(largest) = finest.hp(HP);
        assert_eq!(largest, 1_000_000_000_000_000_000);
        assert!(largest.checked_mul(4).is_some(), "an amount, a heal, a cap and a margin can be added");

        let in_one_fight = i128::from(largest) * WORK as i128;
        let in_one_run = in_one_fight.checked_mul(FIGHTS.into()).expect("a run's sum fits 128 bits");
        let max_sum = ethnum::I256::new(in_one_run);
        assert!(max_sum.checked_mul(max_sum).is_some(), "fights times the sum of squares fits 256 bits");

        let longest = finest.ticks(SECONDS);
        assert!(TICKS.checked_add(4 * longest).is_some(), "the present tick and four durations can be added");
    }
}
