//! Fights simulated under two plans on the same draws, and the differences between them.

use super::fight_aggregate::SparseRow;
use super::merge::Merge;
use super::{Estimator, FightAggregate, JointAccumulator, Rows};
use crate::metric::{Measure, Metric, Outcome, Population};
use crate::plan::Plan;
use crate::stats::{Bounds, Confidence, Estimate, PairedMoments, ProductSum};
use serde::Serialize;

/// The joint accumulator of two plans: before, then after. Variables are matched by name.
#[derive(Clone, Debug)]
pub struct PairedAggregate {
    per_plan: [FightAggregate; 2],
    /// The number of pairs by outcome before, then by outcome after.
    outcome_transitions: [[u64; Outcome::ALL.len()]; Outcome::ALL.len()],
    /// For each variable of the second plan, its index in the first.
    indices_before: Vec<Option<usize>>,
    /// For each variable of the second plan, the sum of the products of its two values.
    products: Vec<ProductSum>,
    /// For each variable of the second plan that is defined for wins, over the pairs in which both plans won.
    both_won: Vec<(usize, PairedMoments)>,
    /// The TTKs of the pairs in which both plans had a kill.
    both_killed: PairedMoments,
    are_plans_equivalent: bool,
    /// Scratch space: the first row's variables, and the second row's.
    values_before: Vec<i128>,
    row_after: SparseRow,
}

/// How a metric differs between two plans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Difference {
    /// The value under the first plan. `None` if it is undefined there.
    pub before: Option<f64>,
    /// The value under the second plan. `None` if it is undefined there.
    pub after: Option<f64>,
    /// `after - before`, with its interval.
    pub change: Estimate,
}

impl PairedAggregate {
    pub fn new([before, after]: [&Plan; 2]) -> Self {
        let variables = &after.schema.variables;
        let indices_before: Vec<_> =
            variables.iter().map(|variable| before.schema.find_variable(&variable.name)).collect();
        let win_variables = (0..variables.len()).filter(|index| variables[*index].population == Population::Wins);
        Self {
            per_plan: Default::default(),
            outcome_transitions: Default::default(),
            indices_before,
            products: vec![Default::default(); variables.len()],
            both_won: win_variables.map(|index| (index, PairedMoments::default())).collect(),
            both_killed: PairedMoments::default(),
            are_plans_equivalent: false,
            values_before: vec![0; before.schema.variables.len()],
            row_after: SparseRow::default(),
        }
    }

    /// Declares whether the plans provably give the same fights, so that every change is exactly 0.
    ///
    /// Equal samples alone prove nothing: a rare difference may not have occurred yet.
    pub fn with_equivalent_plans(self, are_plans_equivalent: bool) -> Self {
        Self { are_plans_equivalent, ..self }
    }

    pub fn per_plan(&self) -> &[FightAggregate; 2] {
        &self.per_plan
    }

    pub fn into_per_plan(self) -> [FightAggregate; 2] {
        self.per_plan
    }

    /// The change in the metric `name`. A column that only one plan has is 0 under the other.
    pub fn estimate_change(&self, plans: [&Plan; 2], name: &str, confidence: Confidence) -> Difference {
        let estimators = plans.map(Estimator::new);
        let metrics = plans.map(|plan| plan.schema.metric(name).ok());
        let [before, after] = [0, 1].map(|side| match metrics[side] {
            Some(metric) => estimators[side].estimate(&self.per_plan[side], metric, confidence),
            None if is_zero_when_absent(plans, metrics[1 - side]) => Estimate::exact(0.0),
            None => Estimate::default(),
        });
        let Some(value) = after.value.zip(before.value).map(|(after, before)| after - before) else {
            return Difference { before: before.value, after: after.value, change: after.subtract(before) };
        };
        let change = match metrics {
            _ if self.are_plans_equivalent || estimators.iter().all(Estimator::is_deterministic) => {
                Estimate::exact(value)
            }
            [Some(metric_before), Some(metric_after)] => match metric_after.measure {
                Measure::Rate(outcome) => self.estimate_rate_change(|other| other == outcome, confidence),
                // TTK moves in steps, where no normal approximation holds. Order statistics need none.
                Measure::TtkPercentile(_) => after.subtract(before),
                Measure::TtkMean | Measure::Mean { .. } => {
                    let bounds =
                        estimators[1].get_bounds(metric_after).subtract(estimators[0].get_bounds(metric_before));
                    let (variance, count) = self.compute_change_variance(plans, [metric_before, metric_after]);
                    confidence.bounded_interval(value, variance, count, bounds)
                }
            },
            _ => after.subtract(before),
        };
        Difference { before: before.value, after: after.value, change }
    }

    /// The change in the fraction of fights whose outcome satisfies `predicate`.
    pub fn estimate_rate_change(&self, predicate: impl Fn(Outcome) -> bool, confidence: Confidence) -> Estimate {
        if self.are_plans_equivalent {
            return Estimate::exact(0.0);
        }
        let count_transitions = |from_state: bool| -> u64 {
            let select =
                |state| Outcome::ALL.into_iter().filter(|outcome| predicate(*outcome) == state).collect::<Vec<_>>();
            let (sources, targets) = (select(from_state), select(!from_state));
            let rows = sources.iter().map(|from| &self.outcome_transitions[*from as usize]);
            rows.flat_map(|row| targets.iter().map(|to| row[*to as usize])).sum()
        };
        confidence.paired_rate_interval(
            count_transitions(false),
            count_transitions(true),
            self.per_plan[0].fight_count(),
        )
    }

    /// The change in mean TTK over the pairs in which both plans had a kill, and the number of those pairs.
    pub fn estimate_ttk_change_where_both_kill(&self, plans: [&Plan; 2], confidence: Confidence) -> (Difference, u64) {
        let (pairs, tick_rates) = (&self.both_killed, plans.map(|plan| plan.units.tick_rate()));
        let [before, after] = [0, 1].map(|side| Some(pairs.moments[side].sample_mean(pairs.count)? / tick_rates[side]));
        let estimators = plans.map(Estimator::new);
        let change = after.zip(before).map_or_default(|(after, before)| {
            if self.are_plans_equivalent || estimators.iter().all(Estimator::is_deterministic) {
                return Estimate::exact(after - before);
            }
            let bounds: [Bounds; 2] =
                [0, 1].map(|side| estimators[side].get_bounds(plans[side].schema.expect_metric("ttk.mean")));
            let variance =
                pairs.compute_change_variance(pairs.moments.map(|moments| (moments, pairs.count)), tick_rates);
            confidence.bounded_interval(after - before, variance, pairs.count, bounds[1].subtract(bounds[0]))
        });
        (Difference { before, after, change }, pairs.count)
    }

    /// The variance of the change in a mean, and the size of the smaller sample.
    fn compute_change_variance(&self, plans: [&Plan; 2], metrics: [&Metric; 2]) -> (Option<f64>, u64) {
        let samples = [0, 1].map(|side| self.per_plan[side].moments(metrics[side].measure).unwrap_or_default());
        let shared = match metrics[1].measure {
            Measure::Mean { index, population: Population::AllFights, .. } => PairedMoments {
                count: samples[0].1,
                moments: samples.map(|(moments, _)| moments),
                products: self.products[index],
            },
            Measure::Mean { index, population: Population::Wins, .. } => {
                self.both_won.iter().find(|(other, _)| *other == index).map_or_default(|(_, pairs)| *pairs)
            }
            _ => self.both_killed,
        };
        let divisors = plans.map(|plan| metrics[0].unit().divisor(plan.units));
        (shared.compute_change_variance(samples, divisors), samples[0].1.min(samples[1].1))
    }
}

/// Whether a plan that lacks `metric` has 0 of it: no trigger of an absent affix, no time in an absent phase.
fn is_zero_when_absent(plans: [&Plan; 2], metric: Option<&Metric>) -> bool {
    let is_same_kind = plans[0].is_level() == plans[1].is_level();
    let measure = metric.map(|metric| metric.measure);
    is_same_kind && matches!(measure, Some(Measure::Mean { population: Population::AllFights, .. }))
}

impl JointAccumulator for PairedAggregate {
    fn add(&mut self, plans: &[&Plan], rows: Rows) {
        let (before, after) = (&rows[0], &rows[1]);
        let [aggregate_before, aggregate_after] = &mut self.per_plan;
        aggregate_before.add_outcome(before);
        let values_before = self.values_before.as_mut_slice();
        plans[0].schema.for_each_variable(
            before,
            #[inline(always)]
            |index, value| {
                values_before[index] = value;
                if value != 0 {
                    aggregate_before.variables.get_mut(index).add(value);
                }
            },
        );
        let get_value_before = |index: usize| self.indices_before[index].map_or(0, |index| values_before[index]);
        self.row_after.read(plans[1], after);
        aggregate_after.add_sparse(after, &self.row_after);
        for (index, value) in self.row_after.iter() {
            self.products[index].add(get_value_before(index), value);
        }
        self.outcome_transitions[before.outcome() as usize][after.outcome() as usize] += 1;
        if let (Some(ttk_before), Some(ttk_after)) = (before.ttk(), after.ttk()) {
            self.both_killed.add(ttk_before.into(), ttk_after.into());
        }
        if before.outcome() == Outcome::Win && after.outcome() == Outcome::Win {
            for (index, pairs) in &mut self.both_won {
                pairs.add(get_value_before(*index), self.row_after.get(*index));
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        self.per_plan.merge(&other.per_plan);
        self.outcome_transitions.merge(&other.outcome_transitions);
        self.products.iter_mut().zip(&other.products).for_each(|(total, partial)| total.merge(partial));
        self.both_won.iter_mut().zip(&other.both_won).for_each(|(total, partial)| total.1.merge(&partial.1));
        self.both_killed.merge(&other.both_killed);
    }
}
