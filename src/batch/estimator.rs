//! Turns aggregates into estimates, in the scenario's units.

use super::FightAggregate;
use crate::base::units::UnitConverter;
use crate::metric::{Measure, Metric, Unit};
use crate::plan::Plan;
use crate::plan::bounds::RowBounds;
use crate::stats::{Bounds, Confidence, Estimate, Moments, PartMoments};

/// The units and the proven per-fight bounds of one plan. Create it once for many estimates.
#[derive(Clone, Debug)]
pub struct Estimator {
    units: UnitConverter,
    pub bounds: RowBounds,
}

impl Estimator {
    pub fn new(plan: &Plan) -> Self {
        Self { units: plan.units, bounds: RowBounds::new(plan) }
    }

    /// The value and the interval of `metric` over the fights of `aggregate`. Both must belong to this plan.
    pub fn estimate(&self, aggregate: &FightAggregate, metric: &Metric, confidence: Confidence) -> Estimate {
        let fight_count = aggregate.fight_count();
        match metric.measure {
            _ if fight_count == 0 => Estimate::default(),
            Measure::Rate(outcome) => confidence.wilson_interval(aggregate.outcomes[outcome as usize], fight_count),
            Measure::TtkPercentile(percent) => {
                let ticks = aggregate.ttk.estimate_percentile(percent, fight_count, confidence);
                ticks.map(|ticks| ticks / self.units.tick_rate())
            }
            mean => aggregate.moments(mean).map_or_default(|(moments, count)| {
                self.estimate_mean(&moments, count, self.get_engine_bounds(mean), metric.unit(), confidence)
            }),
        }
    }

    /// The range of one fight's contribution to `metric`, in the scenario's units. The maximum may be infinite.
    pub fn get_bounds(&self, metric: &Metric) -> Bounds {
        match metric.measure {
            Measure::Rate(_) => Bounds::up_to(1.0),
            measure => self.get_engine_bounds(measure).divided_by(metric.unit().divisor(self.units)),
        }
    }

    /// Whether the plan has no random draw, so that every fight is the same.
    pub fn is_deterministic(&self) -> bool {
        self.bounds.is_deterministic
    }

    fn get_engine_bounds(&self, measure: Measure) -> Bounds {
        match measure {
            Measure::Mean { index, .. } => self.bounds.variables[index],
            _ => self.bounds.ttk,
        }
    }

    /// The ratio of a part's sum to its whole's, over `count` fights. `maxima` are per fight, in engine units.
    pub fn estimate_ratio(
        &self,
        part: &PartMoments,
        whole: &Moments,
        count: u64,
        maxima: [f64; 2],
        confidence: Confidence,
    ) -> Estimate {
        let estimate = part.estimate_ratio(whole, count, maxima, confidence);
        if self.is_deterministic() { estimate.value.map_or_default(Estimate::exact) } else { estimate }
    }

    /// The mean of `count` per-fight values, whose `moments` and `bounds` are in engine units.
    pub fn estimate_mean(
        &self,
        moments: &Moments,
        count: u64,
        bounds: Bounds,
        unit: Unit,
        confidence: Confidence,
    ) -> Estimate {
        let estimate = if self.is_deterministic() {
            moments.sample_mean(count).map_or_default(Estimate::exact)
        } else {
            moments.estimate_mean(count, bounds, confidence)
        };
        estimate.map(|value| value / unit.divisor(self.units))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batch::{Evaluator, Runner};
    use crate::metric::{Dealt, Row};
    use crate::scenario::Scenario;

    fn assert_within_bounds(plan: &Plan, bounds: &RowBounds, row: &Row) {
        let check = |name: &str, value: i128, Bounds { min, max }: Bounds| {
            // The slack covers the rounding of a bound to a float.
            let is_within = (min - 1e-9 * min.abs()..=max * (1.0 + 1e-9)).contains(&(value as f64));
            assert!(is_within && max.is_finite(), "fight {}: {name} is {value}, bounds {min} to {max}", row.fight);
        };
        let variables = &plan.schema.variables;
        plan.schema
            .for_each_variable(row, |index, value| check(&variables[index].name, value, bounds.variables[index]));
        for (dealt, bounds) in row.dealt.iter().zip(&bounds.weapon_damage) {
            (0..Dealt::PARTS.len()).for_each(|part| check(Dealt::PARTS[part], dealt.parts()[part], bounds[part]));
        }
    }

    #[test]
    fn every_shipped_scenario_has_finite_bounds_that_its_rows_satisfy() {
        let paths = std::fs::read_dir("scenarios").unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.is_file()) {
            let plan = Scenario::load(&path).unwrap().plan;
            let (runner, bounds) = (Runner::default(), Estimator::new(&plan).bounds);
            assert!(!bounds.is_deterministic, "{}", path.display());
            Evaluator::new(&runner, 0..200).map_rows(&plan, |row| assert_within_bounds(&plan, &bounds, row)).unwrap();
        }
    }
}
