//! Finds the steps of a sweep at which a metric moves abruptly, and the rule that causes each.

use super::{Grid, JointIntervals};
use crate::base::units::Tick;
use crate::metric::Unit;
use crate::plan::DamageThreshold;
use crate::plan::Plan;
use serde::Serialize;

/// The metrics in which cliffs are always sought.
pub(super) const DEFAULT_METRICS: [&str; 5] =
    ["win_rate", "ttk.p50", TIMEOUT_RATE, "damage_taken.mean", "duration_s.mean"];
const TIMEOUT_RATE: &str = "timeout_rate";

/// The minimum move of a cliff: absolute for a fraction, and otherwise relative.
const MIN_MOVE: f64 = 0.05;
/// How many times as steep as both neighbouring steps a cliff must be.
const MIN_STEEPNESS: f64 = 3.0;
/// With one neighbour, the steep end of a smooth curve would reach [`MIN_STEEPNESS`].
const MIN_STEEPNESS_AT_END: f64 = 30.0;

/// The same limits for a step at which a rule changes. They apply against the flatter neighbour.
const MIN_EXPLAINED_MOVE: f64 = 0.01;
const MIN_EXPLAINED_STEEPNESS: f64 = 1.5;

/// A step between neighbouring points at which a metric moves significantly, and more than at the steps beside it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cliff {
    /// The index of the axis in [`Grid::axes`].
    pub axis: usize,
    /// The indices of the two points.
    pub points: [usize; 2],
    /// The first metric that moves.
    pub metric: String,
    /// The rules that differ between the points. Empty if no cause is known.
    pub causes: Vec<CliffCause>,
}

/// Why a metric moves at a [`Cliff`]. Each pair holds the values at its two points.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CliffCause {
    /// A weapon's cooldown rounds up to another number of ticks.
    CooldownRounding {
        /// The weapon's id.
        weapon: String,
        /// The cooldown.
        tick_counts: [u32; 2],
        /// The shots per second after rounding.
        effective_rates: [f64; 2],
    },
    /// A weapon's hits cross an amount of damage at which they are treated differently.
    DamageThreshold {
        /// The weapon's id.
        weapon: String,
        /// Which threshold.
        threshold: DamageThreshold,
        /// Which hits reach it.
        coverage: [HitCoverage; 2],
    },
    /// Fights start or cease to time out against an enemy that regenerates.
    Regeneration {
        /// The minimum damage per second, as a fraction of max HP, that out-damages the regeneration.
        break_even_damage_rate: f64,
    },
}

/// Which of a weapon's hits reach a threshold, over its range of damage and the player's range of power.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HitCoverage {
    /// Not even the strongest.
    None,
    /// The strongest, but not the weakest.
    Some,
    /// Even the weakest.
    All,
}

/// The rules of a point's plan that can cause a cliff.
pub(super) struct PlanSummary {
    weapons: Vec<WeaponSummary>,
    break_even_damage_rate: Option<f64>,
}

struct WeaponSummary {
    id: String,
    nominal_rate: f64,
    effective_rate: f64,
    /// `None` with jitter, which smooths the rounding.
    period: Option<Tick>,
    coverage: Vec<(DamageThreshold, HitCoverage)>,
}

impl PlanSummary {
    pub fn new(plan: &Plan) -> Self {
        let (thresholds, power) = (plan.list_damage_thresholds(), plan.power());
        let weapons = plan.weapons().iter().map(|weapon| {
            let classify = |amount| match amount {
                _ if weapon.min_damage.scaled(power.min) >= amount => HitCoverage::All,
                _ if weapon.max_damage.scaled(power.max) >= amount => HitCoverage::Some,
                _ => HitCoverage::None,
            };
            WeaponSummary {
                id: weapon.id.clone(),
                nominal_rate: weapon.rate,
                effective_rate: weapon.compute_effective_rate(plan.units),
                period: weapon.jitter.is_fixed().then_some(weapon.period),
                coverage: thresholds.iter().map(|(threshold, amount)| (threshold.clone(), classify(*amount))).collect(),
            }
        });
        // With several sets, the rate depends on which one an elite rolls.
        let break_even_damage_rate =
            if let [set] = plan.sets[..] { plan.compute_break_even_damage_rate(set) } else { None };
        Self { weapons: weapons.collect(), break_even_damage_rate }
    }

    fn find_weapon(&self, id: &str) -> Option<&WeaponSummary> {
        self.weapons.iter().find(|weapon| weapon.id == id)
    }
}

pub(super) fn find_cliffs(grid: &Grid, intervals: &JointIntervals, plans: &[PlanSummary]) -> Vec<Cliff> {
    let mut cliffs = vec![];
    for axis in 0..grid.axes().len() {
        let Some(coordinates) = grid.axes()[axis].parse_numbers() else { continue };
        for points in grid.list_lines(axis) {
            let line = Line { axis, points, coordinates: &coordinates, intervals, plans };
            cliffs.extend((0..coordinates.len() - 1).filter_map(|step| line.find_cliff(step)));
        }
    }
    cliffs
}

/// The points along one axis. Step `i` leads from point `i` of the line to point `i + 1`.
struct Line<'s> {
    axis: usize,
    points: Vec<usize>,
    coordinates: &'s [f64],
    intervals: &'s JointIntervals<'s>,
    plans: &'s [PlanSummary],
}

/// A significant move of one metric at one step.
struct Move {
    /// Absolute for a fraction, and otherwise relative.
    size: f64,
    /// The lower confidence limit of its slope.
    min_slope: f64,
    neighbour_slopes: Vec<f64>,
}

impl Move {
    fn is_abrupt(&self) -> bool {
        let steepness = if self.neighbour_slopes.len() == 2 { MIN_STEEPNESS } else { MIN_STEEPNESS_AT_END };
        let steepest = self.neighbour_slopes.iter().copied().reduce(f64::max);
        self.size >= MIN_MOVE && steepest.is_some_and(|slope| self.min_slope > steepness * slope)
    }

    /// Whether a rule that changes at this step can account for it, rather than the smooth effect of the key.
    fn is_irregular(&self) -> bool {
        let flattest = self.neighbour_slopes.iter().copied().reduce(f64::min);
        self.size >= MIN_EXPLAINED_MOVE && flattest.is_none_or(|slope| self.min_slope > MIN_EXPLAINED_STEEPNESS * slope)
    }
}

impl Line<'_> {
    fn find_cliff(&self, step: usize) -> Option<Cliff> {
        let metrics = &self.intervals.metrics;
        let mut causes = self.list_weapon_causes(step);
        let is_cliff = |metric: &usize| {
            let change = self.measure_move(*metric, step);
            change.is_some_and(|change| change.is_abrupt() || (!causes.is_empty() && change.is_irregular()))
        };
        let timeout_metric = metrics.iter().position(|metric| metric.name == TIMEOUT_RATE);
        let timeout_metric = timeout_metric.filter(|metric| is_cliff(metric) || self.crosses_half(*metric, step));
        let metric = timeout_metric.or_else(|| (0..metrics.len()).find(is_cliff))?;
        let points = [self.points[step], self.points[step + 1]];
        if let (Some(_), Some(rate)) = (timeout_metric, self.plans[points[1]].break_even_damage_rate) {
            causes.push(CliffCause::Regeneration { break_even_damage_rate: rate });
        }
        Some(Cliff { axis: self.axis, points, metric: metrics[metric].name.clone(), causes })
    }

    fn get_values(&self, metric: usize, step: usize) -> Option<[f64; 2]> {
        let get_value = |position: usize| self.intervals.estimates[*self.points.get(position)?][metric].value;
        Some([get_value(step)?, get_value(step + 1)?])
    }

    /// `None` unless the two points' joint intervals are disjoint.
    fn measure_move(&self, metric: usize, step: usize) -> Option<Move> {
        let (from, to) = (self.points[step], self.points[step + 1]);
        let gap = self.intervals.measure_gap(metric, from, to).or(self.intervals.measure_gap(metric, to, from))?;
        let get_length = |step: usize| (self.coordinates[step + 1] - self.coordinates[step]).abs();
        let measure_slope = |step| self.get_values(metric, step).map(|[from, to]| (to - from).abs() / get_length(step));
        let [before, after] = self.get_values(metric, step)?;
        let scale = if self.intervals.metrics[metric].unit() == Unit::Share { 1.0 } else { before.max(after) };
        Some(Move {
            size: (after - before).abs() / scale,
            min_slope: gap / get_length(step),
            neighbour_slopes: step.checked_sub(1).into_iter().chain([step + 1]).filter_map(measure_slope).collect(),
        })
    }

    /// Whether a rate moves significantly, from a minority of the fights to a majority or back.
    fn crosses_half(&self, metric: usize, step: usize) -> bool {
        self.measure_move(metric, step).is_some_and(|change| change.size >= MIN_MOVE)
            && self.get_values(metric, step).is_some_and(|[before, after]| (before >= 0.5) != (after >= 0.5))
    }

    fn list_weapon_causes(&self, step: usize) -> Vec<CliffCause> {
        let mut causes = vec![];
        for before in &self.plans[self.points[step]].weapons {
            let find_at = |position: usize| self.plans[*self.points.get(position)?].find_weapon(&before.id);
            let Some(after) = find_at(step + 1) else { continue };
            let has_plateau = [(step.checked_sub(1).and_then(find_at), before), (find_at(step + 2), after)]
                .iter()
                .any(|(neighbour, weapon)| neighbour.is_some_and(|neighbour| neighbour.period == weapon.period));
            let effective_change = (after.effective_rate / before.effective_rate).ln().abs();
            let nominal_change = (after.nominal_rate / before.nominal_rate).ln().abs();
            if let (Some(old_period), Some(new_period)) = (before.period, after.period)
                && effective_change > 0.0
                && (has_plateau || effective_change > nominal_change + MIN_MOVE)
            {
                causes.push(CliffCause::CooldownRounding {
                    weapon: before.id.clone(),
                    tick_counts: [old_period, new_period],
                    effective_rates: [before.effective_rate, after.effective_rate],
                });
            }
            for ((threshold, old), (new_threshold, new)) in before.coverage.iter().zip(&after.coverage) {
                if threshold == new_threshold && old != new {
                    let (weapon, threshold) = (before.id.clone(), threshold.clone());
                    causes.push(CliffCause::DamageThreshold { weapon, threshold, coverage: [*old, *new] });
                }
            }
        }
        causes
    }
}
