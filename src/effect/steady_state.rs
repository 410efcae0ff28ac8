//! Figures that follow from a body's effects without simulating a fight.

use super::action::{Filter, Modifier};
use super::compiled::Effect;
use super::host::Stat;

use super::state::Property;
use super::trigger::Trigger;
use crate::base::units::Hp;
use crate::catalog::AffixId;

/// More independent cycles than this are not enumerated.
const MAX_CYCLE_COUNT: usize = 6;

/// The fraction of max HP that steady fire must deal on each tick to out-damage the regeneration, once every ramp
/// has peaked. `None` without regeneration, or where a condition or a recurring trigger affects the result.
pub fn compute_break_even_rate(effects: &[&Effect]) -> Option<f64> {
    let cycles: Vec<_> = effects.iter().filter(|effect| matches!(effect.trigger, Trigger::Cycle(_))).collect();
    if cycles.len() > MAX_CYCLE_COUNT || effects.iter().any(|effect| is_unpredictable(effect, effects)) {
        return None;
    }
    let (mut healing, mut damage) = (0.0, 0.0);
    for active_cycles in 0..1u32 << cycles.len() {
        let is_window_open = |effect: &Effect| match effect.trigger {
            Trigger::Always | Trigger::AfterRamp(_) => true,
            _ => cycles
                .iter()
                .position(|cycle| std::ptr::eq(**cycle, effect))
                .is_some_and(|bit| active_cycles >> bit & 1 == 1),
        };
        let is_gate_open = |label| effects.iter().any(|gate| gate.origin.label == label && is_window_open(gate));
        let active =
            || effects.iter().copied().filter(|effect| is_window_open(effect) && effect.gate.is_none_or(is_gate_open));
        let probability: f64 = cycles.iter().map(|cycle| get_time_fraction(cycle, is_window_open(cycle))).product();
        let get_regeneration = |effect: &Effect| {
            let amplifiers = active().filter(|amplifier| amplifier.traits.target == Some(effect.origin.label));
            let amplifiers = amplifiers.filter_map(|amplifier| Some((amplifier, amplifier.traits.modifier?.1)));
            effect.traits.regeneration * Effect::combine_amplifiers(amplifiers)[Property::Rate as usize]
        };
        healing += probability * active().map(get_regeneration).sum::<f64>();
        damage += probability * active().map(get_damage_multiplier).product::<f64>();
    }
    Some(healing / damage).filter(|rate| rate.is_normal())
}

/// Whether an effect changes healing or damage in a way that depends on the course of the fight.
fn is_unpredictable(effect: &Effect, effects: &[&Effect]) -> bool {
    let affects_balance = effect.traits.heals || effect.traits.raises_barrier || get_damage_multiplier(effect) != 1.0;
    let is_one_off =
        |trigger| matches!(trigger, Trigger::Spawn | Trigger::HpBelow(_) | Trigger::Timer { every: None, .. });
    let fires_once = match effect.trigger {
        Trigger::Always | Trigger::AfterRamp(_) | Trigger::Cycle(_) => return false,
        Trigger::Reaction(label) => {
            effects.iter().any(|cause| cause.origin.label == label && is_one_off(cause.trigger))
        }
        trigger => is_one_off(trigger),
    };
    affects_balance && !(fires_once && (!effect.is_status || effect.duration.is_some()))
}

fn get_time_fraction(effect: &Effect, is_active: bool) -> f64 {
    let Trigger::Cycle(cycle) = effect.trigger else { return 1.0 };
    let fraction = f64::from(cycle.active_ticks) / f64::from(cycle.active_ticks + cycle.inactive_ticks);
    if is_active { fraction } else { 1.0 - fraction }
}

fn get_damage_multiplier(effect: &Effect) -> f64 {
    match (effect.traits.filter, effect.modified_stat()) {
        (Some(Filter::Block), _) => 0.0,
        (Some(Filter::Ramp { at_peak, .. }), _) => at_peak,
        (_, Some((Stat::DamageTaken | Stat::PlayerDamage | Stat::PlayerFireRate, multiplier))) => multiplier,
        _ => 1.0,
    }
}

/// The `min_damage` of each `hit_taken` effect that has one, with its affix and whether it is an amplified value.
pub fn list_hit_thresholds(effects: &[&Effect]) -> Vec<(AffixId, bool, Hp)> {
    let mut thresholds = vec![];
    for effect in effects {
        let Trigger::HitTaken { min_damage } = effect.trigger else { continue };
        thresholds.extend((min_damage > Hp::MIN_POSITIVE).then_some((effect.origin.affix, false, min_damage)));
        for amplifier in effects.iter().filter(|amplifier| amplifier.traits.target == Some(effect.origin.label)) {
            if let Some((Modifier::Property { property: Property::MinDamage, .. }, multiplier)) =
                amplifier.traits.modifier
            {
                thresholds.push((effect.origin.affix, true, min_damage.scaled(multiplier)));
            }
        }
    }
    thresholds
}
