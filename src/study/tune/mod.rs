//! Finds values of one or more keys at which metrics meet their goals, with the least change.
//!
//! The search starts on small samples and moves to larger ones as it closes in. Its result is then tested on fights
//! that it did not use, and passes only if every confidence interval lies within its goal.

mod confirmation;
mod diagnosis;
mod goal;
mod line_search;
mod model;
mod problem;
mod region_search;
mod requirement;
mod strategy;
mod variable;

pub use diagnosis::{Jump, SearchOutcome};
pub use goal::{Condition, Goal};

use super::Verdict;
use super::subset::FightSubset;
use super::vary::{Operator, SearchRange};
use crate::base::limits;
use crate::batch::Runner;
use crate::error::{Result, bail};
use crate::scenario::Scenario;
use crate::stats::Estimate;
use crate::study::validation::check_fight_count;
use confirmation::{Confirmation, ConfirmationTest, estimate_fight_count, estimate_min_fight_count};
use diagnosis::{Diagnosis, diagnose_failure};
use line_search::LineSearch;
use problem::{Probe, Problem};
use region_search::RegionSearch;
use requirement::Objective;
use serde::Serialize;
use strategy::SearchStrategy;

/// The fights for each probe in the stages before [`TuneOptions::fight_count`].
const COARSE_FIGHT_COUNTS: [u64; 2] = [1_000, 8_000];
/// The multiples of [`TuneOptions::fight_count`] in the later stages, which only narrow goals need.
const FINE_FIGHT_FACTORS: [u64; 3] = [1, 4, 16];
/// A confirmation uses at most this multiple of the fights of its stage.
const CONFIRMATION_FACTOR: u64 = 4;

/// What [`tune`] varies, and what it must achieve.
#[derive(Clone, Debug, Serialize)]
pub struct TuneOptions {
    /// The keys to vary. A key may be a pattern, such as `weapon.*.damage`.
    pub ranges: Vec<SearchRange>,
    /// The goals in every scenario. If this is empty, each scenario's `[targets]` are its goals.
    pub goals: Vec<Goal>,
    /// Further conditions, which a compromise satisfies before any goal.
    pub constraints: Vec<Goal>,
    /// How far a metric may be from a [`Condition::Near`] goal, relative to it. For a goal of 0 it is absolute.
    pub tolerance: f64,
    /// The fights on which the result is searched and confirmed. A narrow goal uses up to 64 times as many.
    pub fight_count: u64,
}

impl Default for TuneOptions {
    fn default() -> Self {
        Self { ranges: vec![], goals: vec![], constraints: vec![], tolerance: 0.01, fight_count: 50_000 }
    }
}

impl TuneOptions {
    /// The number of fights that a typical search simulates in each scenario, for a progress estimate.
    pub fn estimate_fight_count(&self) -> u64 {
        self.fight_count.saturating_mul(2 + 2 * self.ranges.len() as u64)
    }
}

/// The result of [`tune`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// How the search ended.
    pub outcome: SearchOutcome,
    /// The solution, or else the best compromise.
    pub keys: Vec<TunedKey>,
    /// Each goal and constraint in each scenario, measured at those values on fresh fights.
    pub goals: Vec<GoalResult>,
    /// The number of those fights.
    pub fresh_fight_count: u64,
    /// The level of the intervals in `goals`: 0.95, or more after repeated looks.
    pub confidence_level: f64,
    /// For an unconfirmed result, a [`TuneOptions::fight_count`] that would probably decide it, if any would.
    pub suggested_fight_count: Option<u64>,
    /// For [`SearchOutcome::InsideJump`], the jump.
    pub jump: Option<Jump>,
    /// Every combination of values that the search simulated, in order.
    pub probes: Vec<ProbeResult>,
}

/// The value of one key. It is the operand of `operator`, as are `original`, `low` and `high`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TunedKey {
    /// The full key.
    pub key: String,
    /// [`Operator::Set`], unless the range was relative and the key holds a draw or differs between the scenarios.
    pub operator: Operator,
    /// The value that was found.
    pub value: f64,
    /// The value before tuning, averaged over the scenarios. `None` for a key that was not set.
    pub original: Option<f64>,
    /// Whether `value` replaces several numbers: a draw, or the values of different stages or scenarios.
    pub is_composite: bool,
    /// The lower end of the searched range.
    pub low: f64,
    /// The upper end of the searched range.
    pub high: f64,
}

/// One goal or constraint in one scenario.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GoalResult {
    /// The scenario's position in the argument of [`tune`].
    pub scenario_index: usize,
    /// The fights that it applies to. Only a goal from `[targets]` has a subset.
    pub subset: FightSubset,
    /// The metric and its condition.
    pub goal: Goal,
    /// Whether it is one of [`TuneOptions::constraints`].
    pub is_constraint: bool,
    /// The lowest satisfying value, unless every lower value satisfies it.
    pub min: Option<f64>,
    /// The highest satisfying value, unless every higher value satisfies it.
    pub max: Option<f64>,
    /// The metric on fresh fights.
    pub estimate: Estimate,
    /// `Pass` if the whole interval satisfies it, and `Fail` if none of it does.
    pub verdict: Verdict,
    /// Whether it is a cause of an outcome other than [`SearchOutcome::Found`], such as a party to a conflict.
    pub is_cause: bool,
}

/// One simulated combination of values.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProbeResult {
    /// In the order of [`Tuning::keys`].
    pub values: Vec<f64>,
    /// The number of fights. Every probe starts at the same fight.
    pub fight_count: u64,
    /// Whether it has fewer fights than the first stage of the search, because it belongs to a scan of all ranges.
    pub is_scan: bool,
    /// In the order of [`Tuning::goals`], with 95% intervals.
    pub estimates: Vec<Estimate>,
}

impl Tuning {
    /// `Pass` for a confirmed solution, `Undecided` for an unconfirmed one, and `Fail` if there is none.
    pub fn get_verdict(&self) -> Verdict {
        match self.outcome {
            SearchOutcome::Found => Verdict::Pass,
            SearchOutcome::Unconfirmed => Verdict::Undecided,
            _ => Verdict::Fail,
        }
    }
}

impl TunedKey {
    /// Whether the result leaves the key as it is in every scenario.
    pub fn is_unchanged(&self) -> bool {
        !self.is_composite && self.original == Some(self.value)
    }

    /// The argument of [`Scenario::set`] that applies this value.
    pub fn format_override(&self) -> String {
        format!("{}{}{}", self.key, self.operator, self.value)
    }
}

/// Finds the values with the least change at which every goal holds in each of `scenarios`.
///
/// Change is the Euclidean distance from the scenarios' own values, with each key in units of its range. The
/// probability that the outcome is [`SearchOutcome::Found`] although a goal does not hold is at most 5%.
///
/// ```
/// use affix_sim::study::tune::{SearchOutcome, TuneOptions, tune};
/// use affix_sim::{Runner, Scenario};
///
/// let scenario = Scenario::load("scenarios/starter.toml")?;
/// let options = TuneOptions {
///     ranges: vec!["boss.hp_mult=0.5..3".parse()?],
///     goals: vec!["win_rate=50%..70%".parse()?],
///     fight_count: 2_000,
///     ..TuneOptions::default()
/// };
/// let tuning = tune(&Runner::default(), &[scenario.clone()], &options)?;
/// assert_eq!(tuning.outcome, SearchOutcome::Found);
/// let tuned = scenario.set(&tuning.keys[0].format_override())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a key, a range or a metric is invalid, if there is no goal, or if `runner` is cancelled.
pub fn tune(runner: &Runner, scenarios: &[Scenario], options: &TuneOptions) -> Result<Tuning> {
    let TuneOptions { tolerance, fight_count, .. } = *options;
    if scenarios.is_empty() {
        bail!("there is no scenario to tune");
    } else if !(tolerance > 0.0 && tolerance < 1.0) {
        bail!("the tolerance is {tolerance}; it must be above 0 and below 1");
    }
    check_fight_count(fight_count)?;
    let mut scenarios = scenarios.to_vec();
    let variables = variable::resolve_variables(&mut scenarios, &options.ranges)?;
    let mut problem = Problem::new(runner, scenarios, variables);
    problem.add_requirements(&options.goals, &options.constraints, tolerance)?;
    match problem.variables.len() {
        1 => search_and_confirm(&problem, LineSearch::new(&problem), fight_count),
        _ => search_and_confirm(&problem, RegionSearch::new(&problem), fight_count),
    }
}

fn search_and_confirm(problem: &Problem, mut strategy: impl SearchStrategy, base_count: u64) -> Result<Tuning> {
    for fight_count in COARSE_FIGHT_COUNTS.into_iter().filter(|count| 2 * count <= base_count) {
        strategy.search(Objective::Confirmable(base_count), fight_count)?;
    }
    let [.., last_count] = FINE_FIGHT_FACTORS.map(|factor| factor * base_count);
    let mut test = ConfirmationTest::new(problem, last_count);
    let mut stage_counts = FINE_FIGHT_FACTORS.into_iter().map(|factor| factor * base_count);
    loop {
        let fight_count = stage_counts.next().unwrap_or(last_count);
        let mut best = strategy.search(Objective::Confirmable(fight_count), fight_count)?;
        if !problem.is_within_limits(&best) {
            let plausible = strategy.search(Objective::Plausible, fight_count)?;
            if !problem.score_probe(&plausible, Objective::Plausible).is_solution() {
                let diagnosis = diagnose_failure(problem, strategy.get_history(), &best)?;
                let confirmation = test.confirm(&best.values, base_count, base_count)?;
                return Ok(build_result(problem, strategy.get_history(), confirmation, Some(diagnosis), None));
            } else if problem.is_within_limits(&plausible) {
                best = plausible;
            }
        }

        if fight_count == base_count
            && problem.measure_change(&best.values) > 0.0
            && let Some(confirmation) = confirm_original(problem, &mut test, strategy.get_history(), base_count)?
        {
            return Ok(build_result(problem, strategy.get_history(), confirmation, None, None));
        }

        let min_required_count = estimate_min_fight_count(&best);
        let exceeds_fight_limit = min_required_count > (2 * CONFIRMATION_FACTOR * last_count) as f64;
        let is_last_stage = exceeds_fight_limit || fight_count == last_count;
        let required_count = estimate_fight_count(&best);
        let max_count = if exceeds_fight_limit { fight_count } else { CONFIRMATION_FACTOR * fight_count };
        if !is_last_stage && required_count > 1.5 * max_count as f64 {
            continue;
        }
        let confirmation =
            test.confirm(&best.values, (required_count as u64).clamp(base_count, max_count), max_count)?;
        if confirmation.verdict == Verdict::Pass || is_last_stage {
            let suggestion = (min_required_count / last_count as f64).max(4.0) * base_count as f64;
            let suggestion = (suggestion <= limits::FIGHTS as f64).then_some(suggestion as u64);
            return Ok(build_result(problem, strategy.get_history(), confirmation, None, suggestion));
        }
    }
}

/// Tests the original values, which may meet every goal and yet lie in the margin that the search keeps from the limits.
fn confirm_original(
    problem: &Problem,
    test: &mut ConfirmationTest,
    history: &[Probe],
    base_count: u64,
) -> Result<Option<Confirmation>> {
    let originals = history.iter().filter(|probe| problem.measure_change(&probe.values) == 0.0);
    let Some(original) = originals.max_by_key(|probe| probe.fight_count) else { return Ok(None) };
    if problem.get_probe_verdict(original) == Verdict::Fail {
        return Ok(None);
    }
    let required_count = estimate_fight_count(&problem.simulate_probe(&original.values, base_count)?);
    let max_count = CONFIRMATION_FACTOR * base_count;
    if required_count > max_count as f64 {
        return Ok(None);
    }
    let confirmation = test.confirm(&original.values, base_count.max(required_count as u64), max_count)?;
    Ok((confirmation.verdict == Verdict::Pass).then_some(confirmation))
}

fn build_result(
    problem: &Problem,
    history: &[Probe],
    confirmation: Confirmation,
    diagnosis: Option<Diagnosis>,
    suggested_fight_count: Option<u64>,
) -> Tuning {
    let Confirmation { probe, confidence, verdict } = confirmation;
    let diagnosis = diagnosis.filter(|_| verdict != Verdict::Pass);
    let outcome = match &diagnosis {
        Some(diagnosis) => diagnosis.outcome,
        None if verdict == Verdict::Pass => SearchOutcome::Found,
        None => SearchOutcome::Unconfirmed,
    };
    let keys = problem.variables.iter().zip(&probe.values).map(|(variable, value)| TunedKey {
        key: variable.key.clone(),
        operator: variable.operator,
        value: *value,
        original: variable.original,
        is_composite: variable.is_composite,
        low: variable.low,
        high: variable.high,
    });
    let goals = problem.pair_requirements(&probe).enumerate().map(|(index, (requirement, measurement))| {
        let case = &problem.cases[requirement.case_index];
        let [min, max] = requirement.limits.map(|limit| limit.is_finite().then_some(limit));
        let verdict = requirement.get_verdict(measurement);
        GoalResult {
            scenario_index: case.scenario_index,
            subset: case.subset.clone(),
            goal: requirement.goal.clone(),
            is_constraint: requirement.is_constraint,
            min,
            max,
            estimate: measurement.estimate,
            verdict,
            is_cause: diagnosis.as_ref().map_or(verdict != Verdict::Pass, |found| found.causes.contains(&index)),
        }
    });
    let first_stage_count = history.first().map_or(0, |probe| probe.fight_count);
    let convert = |probe: &Probe| ProbeResult {
        values: probe.values.clone(),
        fight_count: probe.fight_count,
        is_scan: probe.fight_count < first_stage_count,
        estimates: probe.measurements.iter().map(|measurement| measurement.estimate).collect(),
    };
    Tuning {
        outcome,
        keys: keys.collect(),
        goals: goals.collect(),
        fresh_fight_count: probe.fight_count,
        confidence_level: 1.0 - confidence.alpha,
        suggested_fight_count: suggested_fight_count.filter(|_| outcome == SearchOutcome::Unconfirmed),
        jump: diagnosis.and_then(|diagnosis| diagnosis.jump),
        probes: history.iter().map(convert).collect(),
    }
}
