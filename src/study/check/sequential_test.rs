//! Simulates a scenario in growing batches, until each of its gates is decided or the fight limit is reached.

use super::baseline::{MetricSummaries, summarize_metrics};
use super::deviation::{MetricDeviation, Relation, test_target};
use super::gates::{Gate, GateList, Requirement, SetGates};
use super::options::CheckOptions;
use super::result::{Criterion, MetricCheck};
use super::sample::Sample;
use crate::batch::{Accumulator, Estimator, Evaluator, FightAggregate, Runner};
use crate::error::Result;
use crate::metric::Metric;
use crate::plan::Plan;
use crate::stats::{Confidence, Estimate};
use crate::study::Verdict;
use std::collections::BTreeMap;

/// The looks are after the fight limit divided by each of these.
const LOOK_DIVISORS: [u64; 4] = [64, 16, 4, 1];
/// A look at fewer fights is skipped, unless it is the last.
const MIN_LOOK_FIGHT_COUNT: u64 = 1_000;
/// The fight limit of an affix set is that of the whole run divided by this.
const SET_FIGHT_DIVISOR: u64 = 10;

pub(super) fn get_max_set_fight_count(max_fight_count: u64) -> u64 {
    (max_fight_count / SET_FIGHT_DIVISOR).max(max_fight_count.min(MIN_LOOK_FIGHT_COUNT))
}

/// The sample sizes at which gates are tested. A sample that becomes a baseline has only the last.
fn list_looks(max_fight_count: u64, is_recorded: bool) -> Vec<u64> {
    let sizes = LOOK_DIVISORS.into_iter().map(|divisor| max_fight_count / divisor);
    sizes.filter(|size| *size == max_fight_count || (*size >= MIN_LOOK_FIGHT_COUNT && !is_recorded)).collect()
}

pub(super) struct TestedGates {
    pub checks: Vec<MetricCheck>,
    pub run: FightAggregate,
    pub run_metrics: BTreeMap<String, Estimate>,
    /// By set label. Empty unless the baseline is updated.
    pub set_summaries: BTreeMap<String, MetricSummaries>,
    pub decision_level: f64,
}

pub(super) struct SequentialTester<'a> {
    runner: &'a Runner,
    plan: &'a Plan,
    options: &'a CheckOptions,
    gates: &'a GateList<'a>,
    /// The level of each single test: alpha, split evenly over the gates and the looks.
    confidence: Confidence,
    relation: Relation,
}

impl<'a> SequentialTester<'a> {
    pub fn new(
        runner: &'a Runner,
        plan: &'a Plan,
        options: &'a CheckOptions,
        gates: &'a GateList<'a>,
        relation: Relation,
    ) -> Self {
        let confidence = Confidence::from_alpha(options.alpha).split(LOOK_DIVISORS.len() * gates.count_gates());
        Self { runner, plan, options, gates, confidence, relation }
    }

    pub fn test_all(&self) -> Result<TestedGates> {
        let looks = list_looks(self.options.max_fight_count, self.options.update);
        let (mut checks, run) = self.test_gates(self.plan, &self.gates.run, &looks, FightAggregate::default())?;

        let sets = self.gates.sets.iter().filter(|set| !set.gates.is_empty() || !set.recorded_metrics.is_empty());
        let mut set_summaries = BTreeMap::new();
        for (label, set_checks, summaries) in self.runner.map_jobs(sets, |set| self.test_set(set))? {
            checks.extend(set_checks);
            set_summaries.extend((!summaries.is_empty()).then_some((label, summaries)));
        }
        let estimator = Estimator::new(self.plan);
        let estimate = |metric: &Metric| (metric.name.clone(), estimator.estimate(&run, metric, Confidence::LEVEL_95));
        let run_metrics = self.plan.schema.metrics.iter().map(estimate).collect();
        Ok(TestedGates { checks, run, run_metrics, set_summaries, decision_level: 1.0 - self.confidence.alpha })
    }

    /// Returns the set's label, its checks, and its summaries for a new baseline.
    fn test_set(&self, set: &SetGates) -> Result<(String, Vec<MetricCheck>, MetricSummaries)> {
        let plan = self.plan.conditioned_on_sets(&[&set.odds]);
        let recorded_metrics = set.recorded_metrics.iter().copied();
        let metrics = set.gates.iter().map(|gate| gate.metric).chain(recorded_metrics.clone());
        let looks = list_looks(get_max_set_fight_count(self.options.max_fight_count), !set.recorded_metrics.is_empty());
        let (checks, total) =
            self.test_gates(&plan, &set.gates, &looks, FightAggregate::for_metrics(&plan, metrics))?;
        Ok((set.label.clone(), checks, summarize_metrics(&total, recorded_metrics, &plan)))
    }

    /// Simulates `plan` into `empty_total` up to each size in `looks` in turn, until every one of `gates` is decided.
    fn test_gates(
        &self,
        plan: &Plan,
        gates: &[Gate],
        looks: &[u64],
        empty_total: FightAggregate,
    ) -> Result<(Vec<MetricCheck>, FightAggregate)> {
        let (estimator, empty) = (Estimator::new(plan), Sample::new(plan, gates, empty_total));
        let (mut sample, mut checks) = (empty.clone(), Vec::<MetricCheck>::new());
        for end in looks {
            let fights = sample.total.fight_count()..*end;
            sample.merge(&Evaluator::new(self.runner, fights).evaluate(plan, empty.clone())?);
            // A decided verdict is final, but its estimate follows the sample, so that all figures of a report agree.
            let retest = |(index, gate): (usize, &Gate)| {
                let check =
                    self.test_gate(gate, sample.get_aggregate(&gate.subset), &estimator, Some(end) == looks.last());
                let decided =
                    checks.get(index).map(|earlier| earlier.verdict).filter(|verdict| *verdict != Verdict::Undecided);
                MetricCheck { verdict: decided.unwrap_or(check.verdict), ..check }
            };
            checks = gates.iter().enumerate().map(retest).collect();
            if checks.iter().all(|check| check.verdict != Verdict::Undecided) {
                break;
            }
        }
        Ok((checks, sample.total))
    }

    fn test_gate(
        &self,
        gate: &Gate,
        aggregate: &FightAggregate,
        estimator: &Estimator,
        is_last_look: bool,
    ) -> MetricCheck {
        let fight_count = aggregate.fight_count();
        let [estimate, decision_estimate] = [Confidence::LEVEL_95, self.confidence]
            .map(|confidence| estimator.estimate(aggregate, gate.metric, confidence));
        let (criterion, (verdict, severity)) = match &gate.requirement {
            Requirement::Target(range) if fight_count == 0 => (Criterion::Target(*range), (Verdict::Undecided, 0.0)),
            Requirement::Target(range) => {
                (Criterion::Target(*range), (test_target(*range, decision_estimate, gate.metric), 0.0))
            }
            Requirement::Baseline(reference) => {
                let value = reference.summary.value;
                let tolerance = value.map(|value| reference.tolerance.get_width(value));
                let measured = (aggregate, decision_estimate);
                let deviation = MetricDeviation::measure(reference, measured, gate.metric, self.plan, self.confidence);
                let outcome = deviation.map(|deviation| self.test_deviation(deviation, fight_count, is_last_look));
                (Criterion::Baseline { value, tolerance }, outcome.unwrap_or((Verdict::Pass, 0.0)))
            }
        };
        let (subset, metric) = (gate.subset.clone(), gate.metric.name.clone());
        MetricCheck { subset, metric, criterion, verdict, estimate, decision_estimate, fight_count, severity }
    }

    /// Returns the verdict and the severity.
    fn test_deviation(&self, deviation: MetricDeviation, fight_count: u64, is_last_look: bool) -> (Verdict, f64) {
        let severity = deviation.get_severity();
        let is_sample_adequate = is_last_look && (fight_count >= MIN_LOOK_FIGHT_COUNT || severity == 0.0);
        let verdict = match (self.relation, deviation.get_verdict(is_last_look)) {
            (Relation::BothDeterministic, _) => deviation.without_sampling_error().get_verdict(is_last_look),
            // Equivalent inputs have the baseline's distribution, so the fights need only fail to contradict that.
            (Relation::Equivalent, Verdict::Undecided)
                if is_sample_adequate || deviation.is_precisely_within_tolerance() =>
            {
                Verdict::Pass
            }
            (_, verdict) => verdict,
        };
        (verdict, severity)
    }
}
