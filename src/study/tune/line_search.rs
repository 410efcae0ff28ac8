//! The search over one key: bracketing and interpolation, which needs few probes and locates discontinuities.

use super::problem::{Probe, Problem};
use super::requirement::{Objective, Requirement};
use super::strategy::{SCAN_CANDIDATE_COUNT, SCAN_FIGHT_COUNT, SCAN_PROBE_COUNT, SearchStrategy};
use super::variable::Variable;
use crate::error::Result;

/// The first probes divide the range into this many parts.
const GRID_INTERVAL_COUNT: u32 = 8;
/// The least change is located to this fraction of itself.
const CHANGE_TOLERANCE: f64 = 0.02;
/// Bounds the probes of one call, since a noisy metric can cross its target zone any number of times.
const MAX_STEP_COUNT: usize = 200;
/// Neighbours whose outcome rates differ by more than this are in different regimes, with perhaps a third between.
const REGIME_DIFFERENCE: f64 = 0.25;

pub(super) struct LineSearch<'p> {
    problem: &'p Problem<'p>,
    variable: &'p Variable,
    /// The probes that guide the search, ordered by value. Some have fewer fights than the present call.
    probes: Vec<Probe>,
    history: Vec<Probe>,
    has_scanned: bool,
}

impl SearchStrategy for LineSearch<'_> {
    fn search(&mut self, objective: Objective, fight_count: u64) -> Result<Probe> {
        if self.probes.is_empty() {
            self.list_grid_values().into_iter().try_for_each(|value| self.add_probe(value, fight_count))?;
        } else {
            self.discard_uncertain_probes(objective, fight_count)?;
        }
        self.refine(objective, fight_count)?;
        if !self.has_scanned && !self.problem.is_within_limits(find_best(self.problem, &self.probes, objective)) {
            self.has_scanned = true;
            self.scan_range(objective, fight_count)?;
            self.refine(objective, fight_count)?;
        }
        loop {
            let best = find_best(self.problem, &self.probes, objective);
            if best.fight_count >= fight_count {
                return Ok(best.clone());
            }
            self.add_probe(best.values[0], fight_count)?;
        }
    }

    fn get_history(&self) -> &[Probe] {
        &self.history
    }
}

impl<'p> LineSearch<'p> {
    pub fn new(problem: &'p Problem) -> Self {
        Self { problem, variable: &problem.variables[0], probes: vec![], history: vec![], has_scanned: false }
    }

    fn list_grid_values(&self) -> Vec<f64> {
        let Variable { low, high, .. } = *self.variable;
        let step = self.variable.get_width() / f64::from(GRID_INTERVAL_COUNT);
        let inner = (1..GRID_INTERVAL_COUNT).map(|index| low + step * f64::from(index));
        let rounded = inner.map(|value| self.variable.round_value(value, step / 8.0));
        [low, high, self.variable.get_start_value()].into_iter().chain(rounded).collect()
    }

    /// Probes `value`, unless it already has `fight_count` fights.
    fn add_probe(&mut self, value: f64, fight_count: u64) -> Result<()> {
        if !self.probes.iter().any(|probe| probe.values[0] == value && probe.fight_count >= fight_count) {
            let probe = self.problem.simulate_probe(&[value], fight_count)?;
            self.history.push(probe.clone());
            insert_sorted(&mut self.probes, probe);
        }
        Ok(())
    }

    /// Keeps the ends of the range and the probes that more fights would not move, and measures the best one again.
    fn discard_uncertain_probes(&mut self, objective: Objective, fight_count: u64) -> Result<()> {
        let best_value = find_best(self.problem, &self.probes, objective).values[0];
        let (problem, variable) = (self.problem, self.variable);
        self.probes.retain(|probe| {
            is_anchor(variable, probe.values[0]) || is_reliable(problem, probe, objective, fight_count)
        });
        self.add_probe(best_value, fight_count)
    }

    fn refine(&mut self, objective: Objective, fight_count: u64) -> Result<()> {
        for step_index in 0..MAX_STEP_COUNT {
            // Interpolation stalls on a step, so bisection takes every other turn after the first few.
            let may_interpolate = step_index < 3 || step_index % 2 == 0;
            let best = find_best(self.problem, &self.probes, objective);
            let is_solved = self.problem.score_probe(best, objective).is_solution();
            let next_value = if is_solved && objective == Objective::Plausible {
                (best.fight_count < fight_count).then_some(best.values[0])
            } else if let Some(bracket) = self.find_bracket(&self.probes, objective) {
                let unreliable =
                    bracket.into_iter().find(|end| !is_reliable(self.problem, end, objective, fight_count));

                let split = may_interpolate.then(|| self.interpolate(bracket, objective)).flatten();
                unreliable.map(|end| end.values[0]).or(split).or_else(|| self.bisect(bracket))
            } else if best.fight_count < fight_count {
                Some(best.values[0])
            } else if is_solved || objective == Objective::Plausible {
                None
            } else {
                self.find_compromise_step(best, objective, may_interpolate)
            };
            let Some(value) = next_value else { break };
            self.add_probe(value, fight_count)?;
        }
        Ok(())
    }

    /// The interval nearest the original value that may hold a better solution than any of `probes`.
    /// Its first end is the one that changes less.
    fn find_bracket<'a>(&self, probes: &'a [Probe], objective: Objective) -> Option<[&'a Probe; 2]> {
        let measure_change = |probe: &Probe| self.variable.measure_change(probe.values[0]);
        let best_score = self.problem.score_probe(find_best(self.problem, probes, objective), objective);
        let max_change = if best_score.is_solution() { best_score.change } else { f64::INFINITY };
        let intervals = probes.array_windows().map(|[left, right]| {
            if measure_change(left) <= measure_change(right) { [left, right] } else { [right, left] }
        });
        intervals
            .filter(|[near, _]| measure_change(near) < max_change)
            .filter(|interval| self.may_hold_solution(*interval, objective))
            .min_by(|[left, _], [right, _]| measure_change(left).total_cmp(&measure_change(right)))
    }

    /// Assumes that each metric is monotonic between the two probes.
    fn may_hold_solution(&self, [near, far]: [&Probe; 2], objective: Objective) -> bool {
        let placements = [near, far].map(|probe| self.problem.place_probe(probe, objective));
        let mut pairs = placements[0].iter().zip(&placements[1]);
        if pairs.any(|(near, far)| near.get_side().is_ne() && near.get_side() == far.get_side()) {
            return false;
        }
        if placements[1].iter().any(|placement| placement.get_side().is_ne()) {
            // A percentile on the edge of a gap in the kill times skips the limits, whatever the value.
            let is_on_edge = |probe: &Probe| {
                self.problem
                    .pair_requirements(probe)
                    .any(|(requirement, measured)| requirement.is_on_gap_edge(measured))
            };
            return !is_on_edge(near) && !is_on_edge(far) && self.bisect([near, far]).is_some();
        }
        // `far` is a solution, so only its distance to the edge of the solutions is in question.
        let is_at_edge = self.is_at_zone_edge([near, far], objective, |requirement| !requirement.is_extreme_value());
        let [near_change, far_change] = [near, far].map(|probe| self.variable.measure_change(probe.values[0]));
        !is_at_edge && far_change - near_change > CHANGE_TOLERANCE * far_change && self.bisect([near, far]).is_some()
    }

    /// Whether `inner` is at the edge of the zone that `outer` is outside of, for a requirement that `is_selected`.
    fn is_at_zone_edge(
        &self,
        [outer, inner]: [&Probe; 2],
        objective: Objective,
        is_selected: fn(&Requirement) -> bool,
    ) -> bool {
        let [outer, inner] = [outer, inner].map(|probe| self.problem.place_probe(probe, objective));
        outer.iter().zip(&inner).zip(&self.problem.requirements).any(|((outer, inner), requirement)| {
            let edge = inner.zone[usize::from(outer.get_side().is_gt())];
            let is_crossed = outer.get_side().is_ne() && inner.get_side().is_eq();
            is_selected(requirement) && is_crossed && (inner.value - edge).abs() <= 2.0 * inner.resolution
        })
    }

    /// The value nearest `near` at which straight lines through the two probes put each metric inside its zone.
    /// A metric that is on one side of its zone at both is ignored.
    fn interpolate(&self, [near, far]: [&Probe; 2], objective: Objective) -> Option<f64> {
        let [starts, ends] = [near, far].map(|probe| self.problem.place_probe(probe, objective));
        // The probe with more fights has the more accurate zone.
        let zones = if near.fight_count >= far.fight_count { &starts } else { &ends };
        let missed = (0..starts.len()).filter(|index| {
            let side = starts[*index].get_side();
            side.is_ne() && side != ends[*index].get_side()
        });
        let crossings = missed.map(|index| {
            let target = zones[index].get_inner_zone()[usize::from(starts[index].get_side().is_gt())];
            let rise = ends[index].value - starts[index].value;
            ((target - starts[index].value) / rise, zones[index].resolution / rise.abs())
        });
        let (fraction, slack) = crossings.max_by(|left, right| left.0.total_cmp(&right.0))?;
        if !(0.0..1.0).contains(&fraction) {
            return None;
        }
        let slack = (slack / 2.0).min(fraction.min(1.0 - fraction) / 2.0);
        self.variable.split_interval([near.values[0], far.values[0]], fraction, slack)
    }

    fn bisect(&self, interval: [&Probe; 2]) -> Option<f64> {
        self.variable.bisect(interval.map(|probe| probe.values[0]))
    }

    /// A value beside `best` that may be a better compromise, unless the metrics there hardly differ from its own.
    fn find_compromise_step(&self, best: &Probe, objective: Objective, may_interpolate: bool) -> Option<f64> {
        let position = self.probes.iter().position(|probe| probe.values == best.values)?;
        let indices = position.checked_sub(1).into_iter().chain([position + 1]);
        let mut neighbours: Vec<_> = indices.filter_map(|index| self.probes.get(index)).collect();
        let best_placements = self.problem.place_probe(best, objective);
        let list_pairs = |probe: &Probe| self.problem.place_probe(probe, objective).into_iter().zip(&best_placements);
        // If some miss shrinks in one direction, the other is no better. If none does, a peak may lie on either side.
        let reduces_miss = |probe: &&Probe| list_pairs(probe).any(|(other, own)| other.get_excess() < own.get_excess());
        if neighbours.iter().any(reduces_miss) {
            neighbours.retain(reduces_miss);
        }
        let measure_distance = |probe: &Probe| (probe.values[0] - best.values[0]).abs();
        neighbours.sort_by(|left, right| measure_distance(right).total_cmp(&measure_distance(left)));
        neighbours.into_iter().find_map(|neighbour| {
            let is_distinct = list_pairs(neighbour)
                .any(|(other, own)| (other.value - own.value).abs() > 2.0 * other.resolution.max(own.resolution));
            let interval = [neighbour, best];
            if !is_distinct || self.is_at_zone_edge(interval, objective, |requirement| requirement.is_constraint) {
                return None;
            }
            let breaks_constraint = self.problem.score_probe(neighbour, objective).constraint_miss > 0.0;
            let edge = (may_interpolate && breaks_constraint).then(|| self.interpolate(interval, objective));
            edge.flatten().or_else(|| self.bisect(interval))
        })
    }

    /// Looks for solutions between the probes with many small samples, and adds the most promising values.
    ///
    /// A narrow optimum often lies between two ways to lose, so changes of outcome are located first.
    fn scan_range(&mut self, objective: Objective, fight_count: u64) -> Result<()> {
        let mut scanned = vec![];
        let mut values = self.list_grid_values();
        while !values.is_empty() && scanned.len() < SCAN_PROBE_COUNT {
            let points: Vec<_> = values.iter().map(|value| vec![*value]).collect();
            let probes = self.problem.simulate_probes(&points, SCAN_FIGHT_COUNT.min(fight_count))?;
            let previous_count = scanned.len();
            probes.into_iter().flatten().for_each(|probe| insert_sorted(&mut scanned, probe));
            if scanned.len() == previous_count {
                break;
            }
            values = self.list_scan_values(&scanned);
            values.truncate(SCAN_PROBE_COUNT.saturating_sub(scanned.len()));
        }
        let bracket = self.find_bracket(&scanned, objective).into_iter().flatten();
        let mut candidates: Vec<_> = bracket.map(|probe| probe.values[0]).collect();
        self.history.extend(scanned.iter().cloned());
        for _ in 0..SCAN_CANDIDATE_COUNT.min(scanned.len()) {
            let value = find_best(self.problem, &scanned, objective).values[0];
            scanned.retain(|probe| probe.values[0] != value);
            candidates.push(value);
        }
        candidates.into_iter().try_for_each(|value| self.add_probe(value, fight_count))
    }

    /// The midpoints of the intervals that span a change of regime, or else of all, the widest first.
    fn list_scan_values(&self, scanned: &[Probe]) -> Vec<f64> {
        let spans_regimes = |[left, right]: [&Probe; 2]| {
            left.outcome_rates.iter().zip(&right.outcome_rates).any(|(a, b)| (a - b).abs() > REGIME_DIFFERENCE)
        };
        let mut intervals: Vec<_> = scanned.array_windows().map(<[Probe; 2]>::each_ref).collect();
        intervals.retain(|interval| self.bisect(*interval).is_some());
        if intervals.iter().any(|interval| spans_regimes(*interval)) {
            intervals.retain(|interval| spans_regimes(*interval));
        }
        let get_width = |[left, right]: &[&Probe; 2]| right.values[0] - left.values[0];
        intervals.sort_by(|left, right| get_width(right).total_cmp(&get_width(left)));
        let min_width = intervals.first().map_or(0.0, get_width) / 2.0;
        let widest = intervals.into_iter().take_while(|interval| get_width(interval) > min_width);
        widest.filter_map(|interval| self.bisect(interval)).collect()
    }
}

/// Inserts `probe` by its value, in place of any probe of the same value.
fn insert_sorted(probes: &mut Vec<Probe>, probe: Probe) {
    match probes.binary_search_by(|other| other.values[0].total_cmp(&probe.values[0])) {
        Ok(index) => probes[index] = probe,
        Err(index) => probes.insert(index, probe),
    }
}

/// Whether `value` is the original value or an end of the range.
fn is_anchor(variable: &Variable, value: f64) -> bool {
    [variable.low, variable.high, variable.get_start_value()].contains(&value)
}

/// Whether `probe` has `fight_count` fights, or would be on the same side of every zone with them.
fn is_reliable(problem: &Problem, probe: &Probe, objective: Objective, fight_count: u64) -> bool {
    probe.fight_count >= fight_count
        || problem
            .pair_requirements(probe)
            .all(|(requirement, measured)| requirement.is_side_certain(measured, objective))
}

/// Among equal compromises this prefers an anchor, since an end of the range shows that the range is too narrow.
fn find_best<'a>(problem: &Problem, probes: &'a [Probe], objective: Objective) -> &'a Probe {
    let ranked = probes.iter().map(|probe| {
        let score = problem.score_probe(probe, objective);
        let is_inner_compromise = !score.is_solution() && !is_anchor(&problem.variables[0], probe.values[0]);
        ((score.constraint_miss, score.goal_miss, is_inner_compromise, score.change), probe)
    });
    let best = ranked.reduce(|best, next| if next.0 < best.0 { next } else { best });
    best.expect("the ends of the range are always probed").1
}
