//! The balance gate: tests a scenario against its targets and its baseline, and attributes regressions to inputs.

mod attribution;
mod baseline;
mod comparison;
mod deviation;
mod gates;
mod options;
mod result;
mod sample;
mod sequential_test;
mod tolerance;

pub use crate::scenario::schema::gate::Range;
pub use baseline::{Baseline, MetricSummaries, MetricSummary};
#[cfg(feature = "cli")]
pub(crate) use deviation::test_target;
pub use options::CheckOptions;
pub use result::*;
pub use tolerance::ResolvedTolerance;

use super::Verdict;
use crate::batch::Runner;
use crate::error::Result;
use crate::scenario::Scenario;
use crate::study::validation::{check_alpha, check_fight_count};
use comparison::Reference;
use deviation::Relation;
use gates::GateList;
use sequential_test::SequentialTester;
use tolerance::ToleranceTable;

/// Tests `scenario` against its targets and against `baseline`. Without a baseline only an update can pass.
///
/// ```
/// use affix_sim::study::Verdict;
/// use affix_sim::study::check::{CheckOptions, check_scenario};
///
/// let scenario = affix_sim::Scenario::load("scenarios/starter.toml")?;
/// let (runner, options) = (Default::default(), CheckOptions { max_fight_count: 5_000, ..Default::default() });
/// let baseline = check_scenario(&runner, &scenario, None, &CheckOptions { update: true, ..options })?.accepted;
///
/// let result = check_scenario(&runner, &scenario.set("boss.hp_mult=1.2")?, baseline.as_ref(), &options)?;
/// assert_eq!(result.verdict, Verdict::Fail);
/// assert_eq!(result.comparison.unwrap().changed_inputs[0].key, "boss.hp_mult");
/// # Ok::<(), affix_sim::Error>(())
/// ```
///
/// # Errors
/// If an option is out of range, a fight fails, or `runner` is cancelled.
pub fn check_scenario(
    runner: &Runner,
    scenario: &Scenario,
    baseline: Option<&Baseline>,
    options: &CheckOptions,
) -> Result<CheckResult> {
    check_fight_count(options.max_fight_count)?;
    check_alpha(options.alpha)?;
    let tolerances = ToleranceTable::resolve(scenario);
    let reference = baseline.map(|baseline| Reference::new(baseline, scenario));
    let gates = GateList::new(scenario, baseline, &tolerances, options.update);
    let relation = reference.as_ref().map_or(Relation::Unknown, Reference::get_relation);
    let tested = SequentialTester::new(runner, &scenario.plan, options, &gates, relation).test_all()?;

    let mut comparison = reference.as_ref().map(|reference| reference.compare(&tolerances, &gates));
    if let (Some(reference), Some(comparison), false) = (&reference, &mut comparison, options.update) {
        let fight_count = sequential_test::get_max_set_fight_count(options.max_fight_count);
        comparison.attributions = attribution::attribute_regressions(runner, reference, &tested.checks, fight_count)?;
    }
    let accepted = options.update.then(|| Baseline::new(scenario, &tolerances, &tested.run, tested.set_summaries));
    Ok(CheckResult {
        verdict: combine_verdicts(&tested.checks, comparison.as_ref(), options.update),
        fight_count: tested.run.fight_count(),
        metrics: tested.run_metrics,
        decision_level: tested.decision_level,
        checks: tested.checks,
        comparison,
        accepted,
    })
}

/// An upper bound on the fights that [`check_scenario`] simulates for its verdicts, as the total of a progress bar.
pub fn count_max_fights(scenario: &Scenario, options: &CheckOptions) -> u64 {
    let set_fight_count = sequential_test::get_max_set_fight_count(options.max_fight_count);
    options.max_fight_count + gates::count_tested_sets(scenario) as u64 * set_fight_count
}

fn combine_verdicts(checks: &[MetricCheck], comparison: Option<&BaselineComparison>, is_update: bool) -> Verdict {
    // An update replaces the baseline, so only the targets can fail.
    let metric_verdicts = checks.iter().filter(|check| check.is_target() || !is_update).map(|check| check.verdict);
    let baseline_verdict = match comparison {
        _ if is_update => Verdict::Pass,
        Some(comparison) if !comparison.missing_references.is_empty() => Verdict::Error,
        Some(comparison) if comparison.loosened.is_empty() && comparison.changed_odds.is_empty() => Verdict::Pass,
        _ => Verdict::Fail,
    };
    Verdict::worst(metric_verdicts.chain([baseline_verdict]))
}
