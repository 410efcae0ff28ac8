//! Finds the cause when no values satisfy every goal. Every claim rests on probes that were simulated.

use super::problem::{Probe, Problem};
use super::requirement::Objective;
use crate::error::Result;
use serde::Serialize;

/// A probe that is the only evidence that a goal can be met is repeated with up to this many fights.
const EVIDENCE_FIGHT_COUNT: u64 = 4000;

/// How a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SearchOutcome {
    /// Fresh fights confirm every goal and constraint.
    Found,
    /// No probe met a goal, even with the other goals ignored.
    OutsideRange,
    /// A metric jumps over its goal between two adjacent values of the only key.
    InsideJump,
    /// The goals are infeasible under the constraints.
    Constrained,
    /// Each goal was met alone, but no probe met them together.
    Conflict,
    /// The goals may hold, but the fights were too few to confirm them.
    Unconfirmed,
}

/// A discontinuity of a metric that skips its goal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Jump {
    /// The key's value at the jump, to the precision of the search.
    pub key_value: f64,
    /// The metric on the side below the goal.
    pub below: Option<f64>,
    /// The metric on the side above the goal. `None` for a percentile that is not reached.
    pub above: Option<f64>,
}

pub(super) struct Diagnosis {
    pub outcome: SearchOutcome,
    /// The indices of the requirements that cause the outcome.
    pub causes: Vec<usize>,
    pub jump: Option<Jump>,
}

/// Explains why `best`, the best compromise among the probes of `history`, is no solution.
pub(super) fn diagnose_failure(problem: &Problem, history: &[Probe], best: &Probe) -> Result<Diagnosis> {
    let objective = Objective::Confirmable(best.fight_count);
    let get_side = |probe: &Probe, index: usize| problem.requirements[index].get_side(&probe.measurements[index]);
    let all_indices = 0..problem.requirements.len();
    let missed: Vec<_> = all_indices.clone().filter(|index| get_side(best, *index).is_ne()).collect();

    let mut unreachable = vec![];
    for index in missed.iter().copied() {
        if !is_reachable(problem, history, best, index)? {
            unreachable.push(index);
        }
    }
    if !unreachable.is_empty() {
        return Ok(Diagnosis { outcome: SearchOutcome::OutsideRange, causes: unreachable, jump: None });
    }
    if let Some((index, jump)) = missed.iter().find_map(|index| Some((*index, find_jump(problem, history, *index)?))) {
        return Ok(Diagnosis { outcome: SearchOutcome::InsideJump, causes: vec![index], jump: Some(jump) });
    }

    // The requirements that the compromise misses, and those that break first on the way to meeting them.
    let placements = problem.place_probe(best, objective);
    let mut causes: Vec<_> = all_indices.filter(|index| placements[*index].get_side().is_ne()).collect();
    let blockers = find_blockers(problem, history, best, &missed);
    let has_conflict = causes.len() > 1;
    causes.extend(blockers.into_iter().filter(|index| !has_conflict || problem.requirements[*index].is_constraint));
    causes.extend(missed);
    causes.sort_unstable();
    causes.dedup();
    let outcome = match causes[..] {
        [_] => SearchOutcome::OutsideRange,
        _ if causes.iter().any(|index| problem.requirements[*index].is_constraint) => SearchOutcome::Constrained,
        _ => SearchOutcome::Conflict,
    };
    Ok(Diagnosis { outcome, causes, jump: None })
}

/// Whether some probe reaches or passes the limits of requirement `index`, coming from the side of `best`.
fn is_reachable(problem: &Problem, history: &[Probe], best: &Probe, index: usize) -> Result<bool> {
    let requirement = &problem.requirements[index];
    let missed_side = requirement.get_side(&best.measurements[index]);
    let sign = f64::from(missed_side as i8);
    let get_shortfall = |probe: &Probe| sign * probe.measurements[index].value;
    let nearest = history.iter().min_by(|left, right| get_shortfall(left).total_cmp(&get_shortfall(right)));
    let nearest = nearest.unwrap_or(best);
    let evidence_count = EVIDENCE_FIGHT_COUNT.min(best.fight_count);
    let repeated = problem.simulate_probe(&nearest.values, evidence_count)?;
    let evidence = history.iter().filter(|probe| probe.fight_count >= evidence_count).chain([&repeated]);
    Ok(evidence.into_iter().any(|probe| requirement.get_side(&probe.measurements[index]) != missed_side))
}

/// The jump over requirement `index`, if there is one key and no probe meets the requirement.
fn find_jump(problem: &Problem, history: &[Probe], index: usize) -> Option<Jump> {
    let [variable] = &problem.variables[..] else { return None };
    let requirement = &problem.requirements[index];
    let get_side = |probe: &Probe| requirement.get_side(&probe.measurements[index]);
    // A small sample can put a percentile anywhere, so only probes that are sure of their side count.
    let max_fight_count = history.iter().map(|probe| probe.fight_count).max()?;
    let is_reliable = |probe: &&Probe| {
        let objective = Objective::Confirmable(max_fight_count);
        probe.fight_count == max_fight_count || requirement.is_side_certain(&probe.measurements[index], objective)
    };
    let mut probes: Vec<_> = history.iter().filter(is_reliable).collect();
    if probes.iter().any(|probe| get_side(probe).is_eq()) {
        return None;
    }
    if let Some(edge) = history.iter().rfind(|probe| requirement.is_on_gap_edge(&probe.measurements[index])) {
        let [below, above] = edge.measurements[index].adjacent_times;
        return Some(Jump { key_value: edge.values[0], below, above });
    }
    probes.sort_by(|left, right| left.values[0].total_cmp(&right.values[0]));
    // A crossing that can still be split is one that the search left open, because another requirement excludes it.
    let mut sides = probes.array_windows().copied().find(|[left, right]| {
        get_side(left) != get_side(right) && variable.bisect([left.values[0], right.values[0]]).is_none()
    })?;
    let key_value = sides[0].values[0];
    sides.sort_by_key(|probe| get_side(probe));
    let [below, above] = sides.map(|probe| probe.measurements[index].estimate.value);
    Some(Jump { key_value, below, above })
}

/// The requirements that `best` meets, and that are outside their zone at the nearest probe that improves a missed one.
fn find_blockers(problem: &Problem, history: &[Probe], best: &Probe, missed: &[usize]) -> Vec<usize> {
    let objective = Objective::Confirmable(best.fight_count);
    let best_placements = problem.place_probe(best, objective);
    let measure_distance = |probe: &Probe| {
        let steps = problem.variables.iter().zip(probe.values.iter().zip(&best.values));
        steps.map(|(variable, (value, origin))| (value - origin) / variable.get_width()).fold(0.0, libm::hypot)
    };
    let candidates = history.iter().filter_map(|probe| {
        let placements = problem.place_probe(probe, objective);
        let is_improved = missed.iter().any(|index| {
            placements[*index].get_excess() + placements[*index].resolution < best_placements[*index].get_excess()
        });
        let broken = problem.pair_requirements(probe).enumerate().filter(|(index, (requirement, measurement))| {
            !missed.contains(index)
                && placements[*index].get_side().is_ne()
                && requirement.is_side_certain(measurement, objective)
        });
        let broken: Vec<_> = broken.map(|(index, _)| index).collect();
        (is_improved && !broken.is_empty()).then(|| (measure_distance(probe), broken))
    });
    candidates.min_by(|left, right| left.0.total_cmp(&right.0)).map_or_default(|(_, broken)| broken)
}
