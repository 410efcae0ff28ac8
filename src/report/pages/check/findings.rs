//! Each scenario's findings, and their grouping by cause across scenarios.

use super::entry::ScenarioEntry;
use super::messages::{MAX_NAME_COUNT, format_check, format_revert_error, list_metrics_and_sets};
use crate::report::FindingGroup;
use crate::report::pages::compare::format_rounding;
use crate::report::pages::join_truncated;
use crate::study::Verdict;
use crate::study::check::{BaselineComparison, InertReason, KeyChange, MetricCheck, NotGated, RegressionAttribution};
use crate::table::number_format::{SHARE, format_count_with_noun};
use std::collections::BTreeMap;

/// The maximum number of checks that one scenario lists under one cause.
const MAX_CHECK_COUNT: usize = 3;
/// The maximum number of changed inputs in one finding.
const MAX_CHANGE_COUNT: usize = 50;
/// The maximum number of findings under one cause, and of causes.
const MAX_GROUP_SIZE: usize = 20;

/// In the order of the report.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Error,
    /// One changed input, as `key: before -> after`.
    Input(String),
    /// The inputs beyond the limit on groups.
    FurtherInputs,
    SeveralInputs,
    Engine,
    Unexplained,
    MissedTarget,
    Loosened,
    MissingBaseline,
    Undecided,
    Accepted,
    OtherInputs,
    InertInputs,
    NotGated,
}

impl Cause {
    pub fn format_heading(&self) -> String {
        let heading = match self {
            Self::Input(change) => return format!("Caused by {change}"),
            Self::Error => "Could not be checked",
            Self::FurtherInputs => "Caused by other inputs",
            Self::SeveralInputs => "Not attributed to a single input",
            Self::Engine => "Caused by the engine",
            Self::Unexplained => "Unexplained",
            Self::MissedTarget => "Missed targets",
            Self::Loosened => "Criteria loosened since the baseline",
            Self::MissingBaseline => "Missing baselines",
            Self::Undecided => "Undecided at the fight limit (raise --fights)",
            Self::Accepted => "Accepted",
            Self::OtherInputs => "Changed inputs that were not found to cause a regression",
            Self::InertInputs => "Changed inputs that alter no fight",
            Self::NotGated => "Not gated",
        };
        heading.to_owned()
    }
}

pub type Finding = (Cause, String);

/// The checks that satisfy `predicate`: the most severe in full, and the others by name.
fn describe_checks(entry: &ScenarioEntry, predicate: impl Fn(&MetricCheck) -> bool) -> Vec<String> {
    let mut checks: Vec<_> = entry.get_checks().iter().filter(|check| predicate(check)).collect();
    checks
        .sort_by(|left, right| left.is_of_set().cmp(&right.is_of_set()).then(right.severity.total_cmp(&left.severity)));
    let others = list_metrics_and_sets(checks.iter().copied().skip(MAX_CHECK_COUNT));
    let described = checks.iter().take(MAX_CHECK_COUNT).map(|check| format_check(entry, check));
    described.chain(others.map(|others| format!("also {others}"))).collect()
}

fn join_changes<'a>(changes: impl IntoIterator<Item = &'a KeyChange>) -> String {
    join_truncated(changes, MAX_CHANGE_COUNT, "; ")
}

fn describe_attribution(entry: &ScenarioEntry, attribution: &RegressionAttribution) -> Vec<Finding> {
    let check = &entry.get_checks()[attribution.check_index];
    let (regression, format) = (format_check(entry, check), entry.get_format(&check.metric).change());
    let is_explained = attribution.residual.is_ok() && !attribution.is_residual_significant;
    let residual_remark = if is_explained { "; nothing beyond chance is unexplained" } else { "" };

    let mut findings = vec![];
    for effect in attribution.effects.iter().filter(|effect| effect.is_cause) {
        let movement = match &effect.effect {
            Ok(estimate) if estimate.value.is_some() => format!("moves it by {}", format.format_estimate(*estimate)),
            _ => "restores a value".to_owned(),
        };
        let text = format!("{regression}; reverting {} alone {movement}{residual_remark}", effect.change.key);
        findings.push((Cause::Input(effect.change.to_string()), text));
    }
    if findings.is_empty() && !attribution.is_residual_significant {
        let failures = attribution.effects.iter().filter_map(|effect| {
            let reason = format_revert_error(effect.effect.as_ref().err()?);
            Some(format!("; {} cannot be reverted alone ({reason})", effect.change.key))
        });
        let failures: String = failures.take(MAX_CHECK_COUNT).collect();
        findings.push((Cause::SeveralInputs, format!("{regression}{failures}{residual_remark}")));
    }
    let residual = match &attribution.residual {
        _ if is_explained => return findings,
        Ok(residual) => format!("with every input reverted it is still {} off", format.format_estimate(*residual)),
        Err(error) => format!("the baseline's inputs cannot be simulated ({})", format_revert_error(error)),
    };
    findings.push((Cause::Unexplained, format!("{regression}; {residual}")));
    findings
}

fn describe_changed_odds(comparison: &BaselineComparison) -> Option<String> {
    let count = format_count_with_noun(comparison.changed_odds.len() as u64, "cell");
    Some(format!("the roll odds changed in {count}, such as {}", comparison.changed_odds.first()?))
}

/// The findings of a scenario whose baseline stays in force.
fn describe_regressions(entry: &ScenarioEntry, comparison: &BaselineComparison) -> Vec<Finding> {
    let changed_odds = describe_changed_odds(comparison);
    let engines = format!("engine {} in the baseline, {} now", comparison.baseline_engine, crate::ENGINE_VERSION);
    let changes = comparison.changed_inputs.iter().filter(|change| !comparison.inert_inputs.contains_key(&change.key));
    if changes.clone().next().is_none() {
        let mut texts = describe_checks(entry, MetricCheck::is_regression);
        texts.extend(changed_odds);
        if !texts.is_empty() {
            texts.insert(0, format!("no input changed, so the engine did ({engines})"));
        }
        return texts.into_iter().map(|text| (Cause::Engine, text)).collect();
    }

    let mut findings: Vec<_> =
        comparison.attributions.iter().flat_map(|attribution| describe_attribution(entry, attribution)).collect();
    if let Some(changed_odds) = changed_odds {
        for cause in &comparison.odds_causes {
            let verb = if cause.restores_odds { "restores" } else { "partly restores" };
            let text = format!("{changed_odds}; reverting {} alone {verb} the roll odds", cause.change.key);
            findings.push((Cause::Input(cause.change.to_string()), text));
        }
        findings.extend(comparison.odds_causes.is_empty().then_some((Cause::SeveralInputs, changed_odds)));
    }
    if !findings.is_empty() && comparison.baseline_engine != crate::ENGINE_VERSION {
        findings.push((Cause::Engine, format!("the engine changed too ({engines})")));
    }

    let has_cause = |expected: &Cause| findings.iter().any(|(cause, _)| cause == expected);
    let other_changes: Vec<_> = changes.filter(|change| !has_cause(&Cause::Input(change.to_string()))).collect();
    if !other_changes.is_empty() {
        let cause = if has_cause(&Cause::SeveralInputs) { Cause::SeveralInputs } else { Cause::OtherInputs };
        findings.push((cause, join_changes(other_changes)));
    }
    findings
}

fn describe_inert_inputs(comparison: &BaselineComparison) -> Vec<String> {
    let (mut texts, mut unused) = (vec![], vec![]);
    for change in &comparison.changed_inputs {
        match comparison.inert_inputs.get(&change.key) {
            Some(InertReason::Rounding(rounding)) => {
                texts.push(format!("{change}. {}", format_rounding(&change.key, *rounding)));
            }
            Some(InertReason::Unused) => unused.push(change),
            None => {}
        }
    }
    texts.extend((!unused.is_empty()).then(|| format!("unused in these fights: {}", join_changes(unused))));
    texts
}

fn describe_accepted_changes(entry: &ScenarioEntry, comparison: &BaselineComparison) -> Vec<String> {
    let mut texts = vec![];
    if !comparison.changed_inputs.is_empty() {
        texts.push(format!("changed input: {}", join_changes(&comparison.changed_inputs)));
    }
    texts.extend(describe_checks(entry, MetricCheck::is_regression));
    texts.extend(describe_changed_odds(comparison));
    texts.extend(comparison.loosened.iter().map(|change| format!("loosened: {change}")));
    texts
}

fn describe_not_gated(NotGated { metrics, default_inputs, set_count, set_probability, .. }: &NotGated) -> Vec<String> {
    let describe_names = |names: &[String], description: &str| {
        (!names.is_empty()).then(|| format!("{description}: {}", join_truncated(names, MAX_NAME_COUNT, ", ")))
    };
    let sets = (*set_count > 0).then(|| {
        let (sets, probability) =
            (format_count_with_noun(*set_count as u64, "affix set"), SHARE.format_value(*set_probability));
        format!("the baseline has no entry for {sets} ({probability} of fights), which count only in the whole run")
    });
    let metrics = describe_names(metrics, "metrics that are newer than the baseline, and not gated until --update");
    let inputs = describe_names(default_inputs, "keys that are newer than the baseline, taken at their defaults");
    [metrics, inputs, sets].into_iter().flatten().collect()
}

/// In the order of their causes.
pub fn list_findings(entry: &ScenarioEntry) -> Vec<Finding> {
    if let Err(message) = &entry.outcome {
        return vec![(Cause::Error, message.clone())];
    }
    let (path, is_accepted) = (entry.baseline_path.display(), entry.is_accepted());
    let mut findings = entry
        .get_comparison()
        .filter(|_| !is_accepted)
        .map_or_default(|comparison| describe_regressions(entry, comparison));
    let mut add =
        |cause: Cause, texts: Vec<String>| findings.extend(texts.into_iter().map(|text| (cause.clone(), text)));
    match entry.get_comparison() {
        None if is_accepted => add(Cause::Accepted, vec![format!("accepted as a new baseline, {path}")]),
        None => add(Cause::MissingBaseline, vec![format!("there is no baseline at {path}; write it with --update")]),
        Some(comparison) if is_accepted => add(Cause::Accepted, describe_accepted_changes(entry, comparison)),
        Some(comparison) => {
            add(Cause::Loosened, comparison.loosened.iter().map(KeyChange::to_string).collect());
            add(Cause::InertInputs, describe_inert_inputs(comparison));
            add(Cause::NotGated, describe_not_gated(&comparison.not_gated));
        }
    }
    add(Cause::MissedTarget, describe_checks(entry, |check| check.is_target() && check.verdict == Verdict::Fail));
    let is_undecided = |check: &MetricCheck| check.verdict == Verdict::Undecided && (check.is_target() || !is_accepted);
    if entry.get_verdict() == Verdict::Undecided {
        add(Cause::Undecided, describe_checks(entry, is_undecided));
    }
    findings.sort_by(|(left, _), (right, _)| left.cmp(right));
    findings
}

/// The findings of one cause. Scenarios with the same text share an item.
#[derive(Default)]
struct CauseItems<'a> {
    /// Each text, with its index among the texts and the scenarios that have it.
    by_text: BTreeMap<String, (usize, Vec<&'a str>)>,
}

impl<'a> CauseItems<'a> {
    fn add(&mut self, text: String, scenario_name: &'a str) {
        let index = self.by_text.len();
        self.by_text.entry(text).or_insert((index, vec![])).1.push(scenario_name);
    }

    fn into_lines(self) -> Vec<String> {
        let mut items: Vec<_> = self.by_text.into_iter().collect();
        items.sort_by_key(|(_, (index, _))| *index);
        let omitted_count = items.len().saturating_sub(MAX_GROUP_SIZE) as u64;
        let remainder = (omitted_count > 0)
            .then(|| format!("summary.json has {}", format_count_with_noun(omitted_count, "similar finding")));
        let lines = items
            .into_iter()
            .map(|(text, (_, names))| format!("{}: {text}", join_truncated(names, MAX_NAME_COUNT, ", ")));
        lines.take(MAX_GROUP_SIZE).chain(remainder).collect()
    }
}

/// One group for each cause. Inputs after the first [`MAX_GROUP_SIZE`] share one.
pub fn group_findings(entries: &[ScenarioEntry]) -> Vec<FindingGroup> {
    let mut by_cause = BTreeMap::<Cause, CauseItems>::new();
    let mut input_count = 0;
    for entry in entries {
        for (mut cause, text) in list_findings(entry) {
            if matches!(cause, Cause::Input(_)) && !by_cause.contains_key(&cause) {
                input_count += 1;
                if input_count > MAX_GROUP_SIZE {
                    cause = Cause::FurtherInputs;
                }
            }
            by_cause.entry(cause).or_default().add(text, &entry.name);
        }
    }
    let create_group = |(cause, items): (Cause, CauseItems)| FindingGroup {
        heading: cause.format_heading(),
        items: items.into_lines(),
    };
    by_cause.into_iter().map(create_group).collect()
}
