//! Lints of the player's script, and of the ranges that it never reaches.

use crate::base::units::Px;
use crate::catalog::AffixSet;
use crate::effect::Condition;
use crate::plan::{Plan, Rule};
use crate::scenario::schema::document::Document;
use crate::scenario::{DiagnosticCollector, key};

pub fn lint_script(document: &Document, plan: &Plan, warnings: &mut DiagnosticCollector) {
    let fight = &plan.stages()[0].fight;
    let (rules, mut reachable) = (&fight.player.script, Vec::<(usize, &Rule)>::new());
    // A study of one affix set makes the rules for other sets unreachable on purpose.
    let is_set_forced = document.is_affix_set_forced();
    let has_affix_rules = is_set_forced && rules.iter().any(|rule| !rule.when.host_has.is_empty());
    for (index, rule) in rules.iter().enumerate() {
        let shadowing = rules[..index].iter().position(|earlier| implies(&rule.when, &earlier.when, plan));
        let reason = shadowing.map(|earlier| format!("rule {earlier} comes first and holds whenever this one does"));
        match reason.or_else(|| find_unsatisfiable_reason(&rule.when, plan)) {
            Some(reason) if index < document.player.script.len() && !has_affix_rules => {
                warnings.add(key!("player", "script", index), format!("never applies: {reason}"));
            }
            Some(_) => {}
            None => reachable.push((index, rule)),
        }
    }
    // A player who travels passes the distances between the rules', and may fire on the way.
    let is_travelling = fight.player.step_length.is_some();
    let min_distance = reachable.iter().map(|(_, rule)| rule.distance.min).min();
    let firing: Vec<_> = reachable.iter().filter(|(_, rule)| rule.fire).collect();
    let min_firing_distance = firing
        .iter()
        .map(|(_, rule)| rule.distance.min)
        .min()
        .map(|own| if is_travelling { min_distance.unwrap_or(own) } else { own });
    let describe_out_of_range = |verb, distance: Px| {
        format!("is never in range, so it never {verb}: the player comes no closer than {} px", distance.pixels())
    };
    for weapon in &fight.weapons {
        match min_firing_distance {
            None => warnings.add(key!("weapon", weapon.id), "never fires: every rule that can apply holds fire"),
            Some(distance) if distance > weapon.range => {
                warnings.add(key!("weapon", weapon.id, "range"), describe_out_of_range("fires", distance));
            }
            Some(_) => {
                for (index, rule) in firing.iter().filter(|(_, rule)| rule.distance.min > weapon.range) {
                    let is_own = document.player.script.get(*index).is_some_and(|rule| rule.distance.is_some());
                    let key =
                        if is_own { key!("player", "script", index, "distance") } else { key!("player", "distance") };
                    let (id, range, distance) = (&weapon.id, weapon.range.pixels(), rule.distance.min.pixels());
                    let message = format!(
                        "is at least {distance} px, beyond the range of `{id}` ({range} px), which cannot fire from there; \
                         move closer, or set `fire = false` for a retreat"
                    );
                    warnings.add(key, message);
                }
            }
        }
    }
    for attack in &fight.enemies.attacks {
        if let Some(distance) = min_distance.filter(|distance| *distance > attack.range) {
            warnings
                .add(key!("ability", plan.source_id(attack.source), "range"), describe_out_of_range("hits", distance));
        }
    }
}

pub fn describe_missing_phase(phase: usize, plan: &Plan) -> String {
    format!("there is no phase {phase}; the last is {}", plan.phase_count)
}

/// Whether `conclusion` holds whenever `premise` does.
fn implies(premise: &Condition, conclusion: &Condition, plan: &Plan) -> bool {
    fn is_below<T: PartialOrd>(premise: Option<T>, conclusion: Option<T>) -> bool {
        conclusion.is_none_or(|threshold| premise.is_some_and(|premise| premise <= threshold))
    }
    let fight = &plan.stages()[0].fight;
    let common_affixes = match fight.body_count() > 1 || plan.phase_count > 1 {
        true => AffixSet::EMPTY,
        false => plan.sets.iter().fold(AffixSet::ALL, |common, set| common.intersection(*set)),
    };
    premise.host_has.union(common_affixes).is_superset(conclusion.host_has)
        && is_below(premise.host_hp_below, conclusion.host_hp_below)
        && is_below(premise.hull_below, conclusion.hull_below)
        && conclusion.host_immune.is_none_or(|is_immune| premise.host_immune == Some(is_immune))
        && conclusion.phase.is_none_or(|phase| premise.phase == Some(phase) || (phase, plan.phase_count) == (1, 1))
        && conclusion.ticks.start <= premise.ticks.start
        && conclusion.ticks.end >= premise.ticks.end.min(fight.time_limit + 1)
}

/// Why a condition never holds, if it never does.
pub fn find_unsatisfiable_reason(condition: &Condition, plan: &Plan) -> Option<String> {
    if let Some(id) = condition.host_has.difference(plan.possible_affixes()).iter().next() {
        return Some(format!("the host never has {}", plan.catalog.affix(id).id));
    }
    if condition.ticks.is_empty() || condition.ticks.start > plan.max_duration() {
        return Some("no tick of the fight is within its `after` and `before`".into());
    }
    condition.phase.filter(|phase| *phase > plan.phase_count).map(|phase| describe_missing_phase(phase, plan))
}
