//! The player's distance from the enemies, as a function of the tick.

use crate::base::limits;
use crate::base::units::{DistanceRange, NEVER, Px, Tick, floor_ticks};

#[derive(Clone, Copy, Default)]
pub struct Position {
    destination: Px,
    /// From this tick's movement on, the player is at the destination. The arrival itself may be two ticks earlier.
    arrival_tick: Tick,
    origin: Px,
    /// The tick of the first step.
    departure_tick: Tick,
    /// The length of a step, in the units of [`Px`].
    step: f64,
    /// The reciprocal of `step`, since a division is slow.
    steps_per_unit: f64,
}

impl Position {
    /// The distance after the movement of `tick`, which is not before the tick that precedes the departure.
    #[inline]
    pub fn get_distance(&self, tick: Tick) -> Px {
        if tick >= self.arrival_tick { self.destination } else { self.interpolate(tick) }
    }

    #[inline(never)]
    fn interpolate(&self, tick: Tick) -> Px {
        let offset = self.destination.0 - self.origin.0;
        Px(self.origin.0 + self.compute_length(tick + 1 - self.departure_tick).min(offset.abs()) * offset.signum())
    }

    fn compute_length(&self, step_count: Tick) -> i64 {
        Px(step_count.into()).scaled(self.step).0
    }

    pub fn destination(&self) -> Px {
        self.destination
    }

    /// Whether the distance may change on `tick`.
    #[inline]
    pub fn is_moving(&self, tick: Tick) -> bool {
        tick <= self.arrival_tick
    }

    /// Starts to move on tick `now`, by `step` on each tick. Without a `step` the player arrives at once.
    #[inline]
    pub fn set_destination(&mut self, now: Tick, destination: Px, step: Option<f64>) {
        match step.filter(|_| now > 0) {
            None => (self.destination, self.arrival_tick) = (destination, 0),
            Some(step) => {
                let origin = self.get_distance(now - 1);
                (self.origin, self.destination) = (origin, destination);
                (self.departure_tick, self.step, self.steps_per_unit) = (now, step, step.recip());
                self.arrival_tick = now + self.estimate_step_count(destination) + 1;
            }
        }
    }

    /// The number of steps to `distance`, or up to two fewer. At most [`limits::TICKS`].
    #[inline]
    fn estimate_step_count(&self, distance: Px) -> Tick {
        let length = (distance.0 - self.origin.0).abs().max(1);
        floor_ticks((length as f64 - 0.5) * self.steps_per_unit)
    }

    /// The first tick on which the player has reached or passed `distance`, which is on the way.
    #[inline(never)]
    fn find_tick_at(&self, distance: Px) -> Tick {
        let (length, estimate) = ((distance.0 - self.origin.0).abs(), self.estimate_step_count(distance));
        if estimate == limits::TICKS {
            return NEVER;
        }
        let mut step_count = estimate.max(1);
        while self.compute_length(step_count) < length {
            step_count += 1;
        }
        self.departure_tick + step_count - 1
    }

    /// The first tick on which the distance is outside `range`, which it is now within.
    #[inline]
    pub fn find_exit_tick(&self, range: DistanceRange) -> Tick {
        match self.destination {
            destination if destination > range.max => self.find_tick_at(range.max.just_beyond()),
            destination if destination < range.min => self.find_tick_at(Px(range.min.0 - 1)),
            _ => NEVER,
        }
    }
}
