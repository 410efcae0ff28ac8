//! Changes of an input that are lost when the engine rounds it to ticks.

use crate::effect::Stat;
use crate::plan::{Plan, Stage};
use crate::scenario::{Change, Scenario};
use serde::Serialize;

/// The number of ticks to which two different values of a key both round up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TickRounding {
    /// The length of the duration, or of the cooldown that the rate gives.
    pub tick_count: u32,
    /// Whether the key is a weapon's rate of fire, rather than a duration.
    pub is_fire_rate: bool,
}

/// The last parts of the keys that usually hold seconds, which the engine rounds up to ticks.
const DURATION_KEYS: [&str; 22] = [
    "after",
    "before",
    "break_grace",
    "cooldown",
    "cycle",
    "delay",
    "duration",
    "engage",
    "every",
    "interval",
    "ramp",
    "reaction",
    "reposition",
    "respawn_interval",
    "rest",
    "shield_delay",
    "shield_refill",
    "spawn_immunity",
    "start_delay",
    "telegraph",
    "time_limit",
    "window",
];

/// Whether `change`, which led to `scenario`, alters no fight because both of its values give the same ticks.
pub(crate) fn find_tick_rounding(change: &Change, scenario: &Scenario) -> Option<TickRounding> {
    let (values, plan) = ([change.before.as_ref()?.as_f64()?, change.after.as_ref()?.as_f64()?], &scenario.plan);
    let ([before, after], is_fire_rate) = match change.key.parts()[..] {
        [.., "weapon", id, "rate"] if has_fixed_cooldown(plan, id) => {
            (values.map(|rate| plan.units.period(1.0 / rate)), true)
        }
        [.., name] if DURATION_KEYS.contains(&name) => (values.map(|seconds| plan.units.ticks(seconds)), false),
        _ => return None,
    };
    let is_lost = before == after && (is_fire_rate || compiles_identically(change, scenario));
    is_lost.then_some(TickRounding { tick_count: after, is_fire_rate })
}

/// Jitter and `player_fire_rate` both apply before the rounding.
fn has_fixed_cooldown(plan: &Plan, weapon_id: &str) -> bool {
    plan.weapons().iter().any(|weapon| weapon.id == weapon_id)
        && plan.stages().iter().all(|Stage { fight, .. }| {
            fight.weapons.iter().all(|weapon| weapon.id != weapon_id || weapon.jitter.is_fixed())
                && fight.effects().all(|effect| !matches!(effect.modified_stat(), Some((Stat::PlayerFireRate, _))))
        })
}

/// A key's name is no proof: a multiplier may apply before the rounding, and a defined parameter may have any unit.
fn compiles_identically(change: &Change, scenario: &Scenario) -> bool {
    scenario.with([change.revert()]).is_ok_and(|reverted| reverted.plan.stages() == scenario.plan.stages())
}
