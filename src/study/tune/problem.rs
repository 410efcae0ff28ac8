//! The scenarios, keys and requirements of one search, and the simulation of one combination of values.

use super::goal::{Condition, Goal};
use super::requirement::{Measurement, Objective, Placement, Requirement};
use super::variable::Variable;
use crate::batch::{Evaluator, FightAggregate, Runner};
use crate::error::{Error, Result, bail};
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::stats::Confidence;
use crate::study::Verdict;
use crate::study::subset::{FightSubset, SubsetPlanner, list_targets};

/// Each probe simulates every case.
const MAX_CASE_COUNT: usize = 1000;
/// An affix set gets the fights of a probe divided by this, since an elite has many sets.
const AFFIX_SET_FIGHT_DIVISOR: u64 = 16;

/// The fights on which some requirements are measured.
#[derive(PartialEq)]
pub(super) struct Case {
    pub scenario_index: usize,
    pub subset: FightSubset,
}

impl Case {
    fn scale_fight_count(&self, fight_count: u64) -> u64 {
        match self.subset {
            FightSubset::AffixSet(_) => fight_count.div_ceil(AFFIX_SET_FIGHT_DIVISOR),
            _ => fight_count,
        }
    }
}

pub(super) struct Problem<'r> {
    pub runner: &'r Runner,
    pub scenarios: Vec<Scenario>,
    pub variables: Vec<Variable>,
    /// In the order of their scenarios.
    pub cases: Vec<Case>,
    pub requirements: Vec<Requirement>,
}

/// The measurements at one combination of values.
#[derive(Clone, Debug)]
pub(super) struct Probe {
    /// By variable.
    pub values: Vec<f64>,
    pub fight_count: u64,
    /// By requirement.
    pub measurements: Vec<Measurement>,
    /// The fraction of each outcome in each case.
    pub outcome_rates: Vec<f64>,
}

impl<'r> Problem<'r> {
    pub fn new(runner: &'r Runner, scenarios: Vec<Scenario>, variables: Vec<Variable>) -> Self {
        Self { runner, scenarios, variables, cases: vec![], requirements: vec![] }
    }

    /// Requires `goals` and `constraints` in each scenario. Without goals, each scenario's own targets are its goals.
    pub fn add_requirements(&mut self, goals: &[Goal], constraints: &[Goal], tolerance: f64) -> Result<()> {
        for (scenario_index, scenario) in self.scenarios.iter().enumerate() {
            let mut subset_goals: Vec<_> = goals.iter().map(|goal| (FightSubset::All, goal.clone(), false)).collect();
            if goals.is_empty() {
                subset_goals.extend(list_targets(scenario).into_iter().filter_map(|target| {
                    let condition = Condition::from_bounds(target.min, target.max)?;
                    Some((target.subset, Goal { metric: target.metric, condition }, false))
                }));
            }
            if subset_goals.is_empty() {
                bail!(
                    "{} has no [targets] to use as goals; add some, or give a goal such as ttk.p50=90",
                    scenario.name()
                );
            }
            subset_goals.extend(constraints.iter().map(|goal| (FightSubset::All, goal.clone(), true)));
            for (subset, goal, is_constraint) in subset_goals {
                let case = Case { scenario_index, subset };
                let case_index = self.cases.iter().position(|other| *other == case).unwrap_or(self.cases.len());
                if case_index == MAX_CASE_COUNT {
                    bail!("the goals cover more than {MAX_CASE_COUNT} scenarios and affix sets; give fewer goals");
                }
                self.cases.extend((case_index == self.cases.len()).then_some(case));
                let requirement = Requirement::new(&scenario.plan, case_index, &goal, tolerance, is_constraint);
                self.requirements.push(match requirement {
                    Err(error) if self.scenarios.len() > 1 => bail!("{}: {error}", scenario.name()),
                    requirement => requirement?,
                });
            }
        }
        Ok(())
    }

    /// Compiles the plan of each case for `values`. The sample's fights start at index `first_index`.
    pub fn start_sample(&self, values: &[f64], first_index: u64) -> Result<Sample<'_>> {
        let mut parts = vec![];
        for (scenario_index, scenario) in self.scenarios.iter().enumerate() {
            let variables = self.variables.iter().zip(values);
            let adjustments = variables.map(|(variable, value)| variable.get_adjustment(scenario_index, *value));
            let adjusted = scenario.with_parameters(adjustments)?;
            let planner = SubsetPlanner::new(&adjusted);
            for case in self.cases.iter().filter(|case| case.scenario_index == scenario_index) {
                let plan = planner.build_plan(&case.subset)?.into_owned();
                let requirements = self.requirements.iter().filter(|requirement| requirement.case_index == parts.len());
                let metrics = requirements.filter_map(|requirement| plan.schema.metric(&requirement.goal.metric).ok());
                let empty = FightAggregate::for_metrics(&plan, metrics);
                parts.push(SamplePart { plan, aggregate: empty.clone(), empty });
            }
        }
        Ok(Sample { problem: self, values: values.to_vec(), first_index, fight_count: 0, parts })
    }

    /// Simulates the first `fight_count` fights. All probes share their draws, so their differences have little noise.
    pub fn simulate_probe(&self, values: &[f64], fight_count: u64) -> Result<Probe> {
        let mut sample = self.start_sample(values, 0)?;
        sample.extend_to(fight_count)?;
        sample.measure(Confidence::LEVEL_95)
    }

    /// Simulates several probes in parallel. A combination that makes a scenario invalid gives `None`.
    pub fn simulate_probes(&self, points: &[Vec<f64>], fight_count: u64) -> Result<Vec<Option<Probe>>> {
        self.runner.map_jobs(points, |values| match self.simulate_probe(values, fight_count) {
            Err(Error::Scenario(_)) => Ok(None),
            probe => probe.map(Some),
        })
    }

    /// Each requirement with its measurement in `probe`.
    pub fn pair_requirements<'a>(
        &'a self,
        probe: &'a Probe,
    ) -> impl Iterator<Item = (&'a Requirement, &'a Measurement)> {
        self.requirements.iter().zip(&probe.measurements)
    }

    /// By requirement.
    pub fn place_probe(&self, probe: &Probe, objective: Objective) -> Vec<Placement> {
        let place = |(requirement, measurement): (&Requirement, _)| {
            let objective = match objective {
                Objective::Confirmable(fight_count) => {
                    Objective::Confirmable(self.cases[requirement.case_index].scale_fight_count(fight_count))
                }
                Objective::Plausible => objective,
            };
            requirement.place(measurement, objective)
        };
        self.pair_requirements(probe).map(place).collect()
    }

    /// Whether every point estimate of `probe` is within its limits.
    pub fn is_within_limits(&self, probe: &Probe) -> bool {
        self.pair_requirements(probe).all(|(requirement, measurement)| requirement.get_side(measurement).is_eq())
    }

    /// The worst verdict of any requirement.
    pub fn get_probe_verdict(&self, probe: &Probe) -> Verdict {
        Verdict::worst(
            self.pair_requirements(probe).map(|(requirement, measurement)| requirement.get_verdict(measurement)),
        )
    }

    /// The Euclidean distance from the original values, with each key in units of its range.
    pub fn measure_change(&self, values: &[f64]) -> f64 {
        let changes = self.variables.iter().zip(values).map(|(variable, value)| variable.measure_change(*value));
        changes.map(|change| change * change).sum::<f64>().sqrt()
    }

    pub fn score_probe(&self, probe: &Probe, objective: Objective) -> Score {
        let placements = self.place_probe(probe, objective);
        let compute_norm = |is_constraint: bool| {
            let misses = self.requirements.iter().zip(&placements).filter_map(|(requirement, placement)| {
                let is_missed = requirement.is_constraint == is_constraint && placement.get_side().is_ne();
                is_missed.then(|| (placement.get_excess() + placement.overhang) / requirement.get_scale())
            });
            misses.fold(0.0, libm::hypot)
        };
        Score {
            constraint_miss: compute_norm(true),
            goal_miss: compute_norm(false),
            change: self.measure_change(&probe.values),
        }
    }
}

/// The quality of a probe. Lower is better, and earlier fields take priority.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Score {
    pub constraint_miss: f64,
    pub goal_miss: f64,
    pub change: f64,
}

impl Score {
    pub fn is_solution(self) -> bool {
        self.constraint_miss == 0.0 && self.goal_miss == 0.0
    }
}

struct SamplePart {
    plan: Plan,
    empty: FightAggregate,
    aggregate: FightAggregate,
}

/// A growing range of fights at one combination of values.
pub(super) struct Sample<'p> {
    problem: &'p Problem<'p>,
    values: Vec<f64>,
    first_index: u64,
    fight_count: u64,
    /// By case.
    parts: Vec<SamplePart>,
}

impl Sample<'_> {
    pub fn extend_to(&mut self, fight_count: u64) -> Result<()> {
        let Problem { runner, cases, .. } = self.problem;
        let additions = runner.map_jobs(cases.iter().zip(&self.parts), |(case, part)| {
            let [start, end] = [self.fight_count, fight_count].map(|count| case.scale_fight_count(count));
            Evaluator::new(runner, self.first_index + start..self.first_index + end)
                .evaluate(&part.plan, part.empty.clone())
        })?;
        self.parts.iter_mut().zip(additions).for_each(|(part, addition)| part.aggregate.merge(&addition));
        self.fight_count = fight_count;
        Ok(())
    }

    pub fn measure(&self, confidence: Confidence) -> Result<Probe> {
        let measurements = self.problem.requirements.iter().map(|requirement| {
            let part = &self.parts[requirement.case_index];
            requirement.measure(&part.plan, &part.aggregate, confidence)
        });
        let outcome_rates = self.parts.iter().flat_map(|SamplePart { aggregate, .. }| {
            aggregate.outcomes.map(|count| count as f64 / aggregate.fight_count() as f64)
        });
        Ok(Probe {
            values: self.values.clone(),
            fight_count: self.fight_count,
            measurements: measurements.collect::<Result<_>>()?,
            outcome_rates: outcome_rates.collect(),
        })
    }
}
