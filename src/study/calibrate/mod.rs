//! Tests a scenario against a log of real fights, and fits its inputs to that log.

mod discrepancy;
mod fit;
mod goodness;
mod profile;
mod sample;

pub use fit::FittedParameter;
pub use goodness::{Aspect, Comparison, GoodnessOfFit, KillCurve, Statistic};

use super::Verdict;
use super::vary::SearchRange;
use crate::batch::Runner;
use crate::error::{Result, bail};
use crate::scenario::Scenario;
use crate::study::validation::check_alpha;
use sample::Cohort;
use serde::Serialize;
use std::collections::BTreeMap;

/// A log with fewer finished fights than this can contradict a scenario, but cannot confirm one.
pub const MIN_FINISHED_FIGHT_COUNT: u64 = 30;

/// The maximum number of keys in one fit.
pub const MAX_FITTED_KEY_COUNT: usize = 8;

/// How a logged fight ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumCount, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ObservedOutcome {
    /// The enemy died and the player survived.
    Win,
    /// Both died.
    Trade,
    /// Only the player died.
    Death,
    /// The time limit was reached.
    Timeout,
    /// The player left. The fight is right-censored: it would have lasted longer than its logged duration.
    Quit,
}

/// One row of a fight log.
#[derive(Clone, Debug, PartialEq)]
pub struct ObservedFight {
    /// How the fight ended.
    pub outcome: ObservedOutcome,
    /// Seconds from the spawn to the end. They may be rounded in either direction.
    pub duration_s: f64,
    /// Shield and hull lost.
    pub damage_taken: Option<f64>,
    /// The ability or affix that killed the player.
    pub killed_by: Option<String>,
    /// The phase reached, from 1.
    pub phase: Option<u32>,
    /// The variant that was played, or several joined by `+`. It is applied over the scenario's own.
    pub variant: Option<String>,
}

impl ObservedFight {
    /// A fight with none of the optional fields.
    pub fn new(outcome: ObservedOutcome, duration_s: f64) -> Self {
        Self { outcome, duration_s, damage_taken: None, killed_by: None, phase: None, variant: None }
    }
}

/// The settings of [`calibrate`].
#[derive(Clone, Debug)]
pub struct CalibrationOptions {
    /// The keys to fit. With none, the scenario is only tested.
    pub ranges: Vec<SearchRange>,
    /// The maximum probability of rejecting a scenario that did produce the log.
    pub alpha: f64,
    /// Simulated fights for each test and for each point of a fit. By default it grows with the size of the log.
    pub fight_count: Option<u64>,
}

impl Default for CalibrationOptions {
    fn default() -> Self {
        Self { ranges: vec![], alpha: 0.01, fight_count: None }
    }
}

/// The result of [`calibrate`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The value of [`CalibrationOptions::alpha`].
    pub alpha: f64,
    /// The number of logged fights.
    pub observed_count: u64,
    /// How many of those were quit.
    pub quit_count: u64,
    /// The step, in seconds, to which the log's durations are rounded.
    pub duration_resolution_s: f64,
    /// The test of the scenario as given.
    pub initial_test: GoodnessOfFit,
    /// The fitted keys, in the order of [`CalibrationOptions::ranges`].
    pub fitted_parameters: Vec<FittedParameter>,
    /// The test of the scenario with the fitted values. `None` if no key was fitted.
    pub fitted_test: Option<GoodnessOfFit>,
}

impl Calibration {
    /// The test that decides the verdict: that of the fitted scenario, if there is one.
    pub fn get_final_test(&self) -> &GoodnessOfFit {
        self.fitted_test.as_ref().unwrap_or(&self.initial_test)
    }
}

/// Tests whether `scenario` could have produced `log`. With `options.ranges`, also fits those keys and tests again.
///
/// ```
/// use affix_sim::study::Verdict;
/// use affix_sim::study::calibrate::{CalibrationOptions, ObservedFight, ObservedOutcome, calibrate};
/// use affix_sim::{Runner, Scenario};
///
/// let scenario = Scenario::load("scenarios/mech.toml")?;
/// let log = vec![ObservedFight::new(ObservedOutcome::Death, 20.0); 40];
/// let calibration = calibrate(&Runner::default(), &scenario, &log, &CalibrationOptions::default())?;
/// assert_eq!(calibration.get_final_test().verdict, Verdict::Fail);
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If the log is empty, holds an invalid number or names an unknown variant; if an option is invalid; or if the
/// study is cancelled.
pub fn calibrate(
    runner: &Runner,
    scenario: &Scenario,
    log: &[ObservedFight],
    options: &CalibrationOptions,
) -> Result<Calibration> {
    validate_arguments(log, options)?;
    let resolution = sample::Resolution::infer(log);
    let mut by_variant = BTreeMap::<_, Vec<_>>::new();
    for fight in log {
        by_variant.entry(fight.variant.as_deref()).or_default().push(fight);
    }
    let cohorts = by_variant.into_iter().map(|(variant, fights)| Cohort::new(scenario, variant, &fights, resolution));
    let cohorts = cohorts.collect::<Result<Vec<_>>>()?;

    let (fitted_parameters, fitted_test) = if options.ranges.is_empty() {
        (vec![], None)
    } else {
        let (parameters, scenarios) = fit::fit_parameters(scenario, &cohorts, options, runner)?;
        (parameters, Some(goodness::test_scenarios(&cohorts, &scenarios, options, runner)?))
    };
    let scenarios: Vec<_> = cohorts.iter().map(|cohort| cohort.scenario.clone()).collect();
    Ok(Calibration {
        alpha: options.alpha,
        observed_count: log.len() as u64,
        quit_count: log.iter().filter(|fight| fight.outcome == ObservedOutcome::Quit).count() as u64,
        duration_resolution_s: resolution.duration,
        initial_test: goodness::test_scenarios(&cohorts, &scenarios, options, runner)?,
        fitted_parameters,
        fitted_test,
    })
}

/// About how much progress [`calibrate`] reports for a log of `record_count` fights. A fit may take more or less.
pub fn estimate_fight_count(record_count: u64, options: &CalibrationOptions) -> u64 {
    let test_count = if options.ranges.is_empty() { 1 } else { 2 };
    test_count * goodness::choose_fight_count(record_count, options) + fit::estimate_fight_count(record_count, options)
}

/// `scenario` with the variants of an [`ObservedFight::variant`].
pub(crate) fn apply_variants(scenario: &Scenario, variants: &str) -> Result<Scenario> {
    variants.split('+').try_fold(scenario.clone(), |scenario, name| scenario.variant(name.trim()))
}

fn validate_arguments(log: &[ObservedFight], options: &CalibrationOptions) -> Result<()> {
    let is_amount = |number: f64| number.is_finite() && number >= 0.0;
    let is_valid = |fight: &ObservedFight| is_amount(fight.duration_s) && fight.damage_taken.is_none_or(is_amount);
    let keys: Vec<_> = options.ranges.iter().map(|range| &range.key).collect();
    if log.is_empty() {
        bail!("the log holds no fights");
    } else if let Some(index) = log.iter().position(|fight| !is_valid(fight)) {
        bail!("fight {index} of the log: duration_s and damage_taken must be finite and at least 0");
    } else if options.fight_count.is_some_and(|count| !(1..=sample::MAX_FIGHT_COUNT).contains(&count)) {
        bail!("a calibration simulates from 1 to {} fights at a time", sample::MAX_FIGHT_COUNT);
    } else if keys.len() > MAX_FITTED_KEY_COUNT {
        bail!("cannot fit {} keys; vary at most {MAX_FITTED_KEY_COUNT}", keys.len());
    } else if let Some((_, key)) = keys.iter().enumerate().find(|(index, key)| keys[..*index].contains(key)) {
        bail!("{key} is varied twice; give it one range");
    }
    check_alpha(options.alpha)
}

/// The verdict of a test that found `has_difference` in a log with `finished_count` fights that were not quit.
fn decide_verdict(has_difference: bool, finished_count: u64) -> Verdict {
    if has_difference {
        Verdict::Fail
    } else if finished_count < MIN_FINISHED_FIGHT_COUNT {
        Verdict::Undecided
    } else {
        Verdict::Pass
    }
}
