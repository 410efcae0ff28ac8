//! The sentences of the `tune` report.

use super::view::GoalView;
use crate::report::pages::join_truncated;
use crate::study::Verdict;
use crate::study::tune::{Condition, SearchOutcome, TuneOptions, TunedKey, Tuning};
use crate::table::number_format::{SHARE, format_count_with_noun};

/// The number of goals that a sentence names.
const NAMED_GOAL_COUNT: usize = 4;

pub fn build_answer(tuning: &Tuning, options: &TuneOptions, goals: &[GoalView]) -> String {
    let result = describe_result(tuning, goals);
    let causes: Vec<_> = goals.iter().filter(|goal| goal.result.is_cause).collect();
    let is_plain_goal = |goal: &&&GoalView| !goal.result.is_constraint;
    let reason = match (tuning.outcome, &tuning.jump) {
        (SearchOutcome::Found, _) => return describe_success(tuning, goals),
        (SearchOutcome::Unconfirmed, _) => {
            let remedy = suggest_remedy(tuning, options, &causes);
            return format!("{result}, which does not confirm {}. {remedy}", join_goals(&causes));
        }
        (_, Some(jump)) => format!(
            "The goal {} lies inside a jump between {} and {}, at about {}{}{}",
            join_goals(&causes),
            causes[0].format.format_value(jump.below),
            causes[0].format.format_value(jump.above),
            tuning.keys[0].key,
            tuning.keys[0].operator,
            jump.key_value
        ),
        (SearchOutcome::Constrained, _) if causes.iter().any(|goal| is_plain_goal(&goal)) => format!(
            "The search found no way to meet {} under --keep {}",
            join_goals(causes.iter().filter(is_plain_goal)),
            join_goals(causes.iter().filter(|goal| !is_plain_goal(goal)))
        ),
        (SearchOutcome::Constrained | SearchOutcome::Conflict, _) => {
            format!("The goals {} conflict: no probe meets them together", join_goals(&causes))
        }
        _ => format!(
            "{} outside the results of all {} of {}",
            match causes[..] {
                [cause] => format!("The goal {} lies", cause.format_goal()),
                _ => format!("The goals {} lie", join_goals(&causes)),
            },
            format_count_with_noun(tuning.probes.len() as u64, "probe"),
            join_truncated(tuning.keys.iter().map(describe_range), NAMED_GOAL_COUNT, " and ")
        ),
    };
    let goal_count = goals.iter().filter(|goal| !goal.result.is_constraint).count();
    format!("{reason}. {}: {result}.", if goal_count == 1 { "The nearest" } else { "The best compromise" })
}

fn join_goals<'a>(goals: impl IntoIterator<Item = &'a &'a GoalView<'a>>) -> String {
    join_truncated(goals.into_iter().map(|goal| goal.format_goal()), NAMED_GOAL_COUNT, " and ")
}

fn describe_range(key: &TunedKey) -> String {
    format!("{}{}{}..{}", key.key, key.operator, key.low, key.high)
}

/// The values, and what they give for the first few goals, the causes of a failure first.
fn describe_result(tuning: &Tuning, goals: &[GoalView]) -> String {
    let mut goals: Vec<_> = goals.iter().filter(|goal| !goal.result.is_constraint).collect();
    goals.sort_by_key(|goal| !goal.result.is_cause);
    let estimates = goals
        .iter()
        .map(|goal| format!("a {} of {}", goal.format_label(), goal.format.format_estimate(goal.result.estimate)));
    let estimates = join_truncated(estimates, NAMED_GOAL_COUNT - 1, ", ");
    format!("{} {estimates} on fresh fights", format_subject(tuning, "give"))
}

/// The values as the subject of `verb`.
fn format_subject(tuning: &Tuning, verb: &str) -> String {
    let overrides: Vec<_> = tuning.keys.iter().map(TunedKey::format_override).collect();
    format!("{} {verb}{}", overrides.join(", "), if overrides.len() == 1 { "s" } else { "" })
}

fn describe_success(tuning: &Tuning, goals: &[GoalView]) -> String {
    let success = match goals.iter().filter(|goal| !goal.result.is_constraint).collect::<Vec<_>>()[..] {
        [goal] => format!("{}; the goal was {}.", describe_result(tuning, goals), goal.format_condition()),
        [_, _] => format!("{} both goals on fresh fights.", format_subject(tuning, "meet")),
        ref all => format!("{} all {} goals on fresh fights.", format_subject(tuning, "meet"), all.len()),
    };
    let is_unchanged = tuning.keys.iter().all(TunedKey::is_unchanged);
    if is_unchanged { format!("No change is needed: {success}") } else { success }
}

fn suggest_remedy(tuning: &Tuning, options: &TuneOptions, causes: &[&GoalView]) -> String {
    let has_single_value = causes.iter().any(|goal| matches!(goal.result.goal.condition, Condition::Near(_)));
    let relaxation = match has_single_value {
        true => format!("Raise --within from {}, give the goal as a range", SHARE.format_setting(options.tolerance)),
        false => "Widen the goal or the ranges".to_owned(),
    };
    match tuning.suggested_fight_count {
        Some(count) => format!("{relaxation}, or try --fights {count}."),
        None => format!("{relaxation}; more fights would not decide it."),
    }
}

/// One sentence for each constraint that the result does not surely keep.
pub fn list_broken_constraints(goals: &[GoalView]) -> Vec<String> {
    let broken = goals.iter().filter(|goal| goal.result.is_constraint && goal.result.verdict != Verdict::Pass);
    let describe = |goal: &GoalView| {
        let state = if goal.result.verdict == Verdict::Fail { "is broken" } else { "is not confirmed" };
        format!("{} {state}: it is {} there.", goal.format_goal(), goal.format.format_estimate(goal.result.estimate))
    };
    broken.map(describe).collect()
}

/// Whether repeated looks have raised the level of the intervals above 95%.
pub fn has_wider_intervals(tuning: &Tuning) -> bool {
    tuning.confidence_level > 0.951
}

/// Says which intervals the verdict rests on.
pub fn describe_confirmation(tuning: &Tuning) -> String {
    let fights = format_count_with_noun(tuning.fresh_fight_count, "fight");
    let level = SHARE.format_setting((tuning.confidence_level * 1e4).round() / 1e4);
    let correction = if has_wider_intervals(tuning) { ", widened for repeated looks" } else { "" };
    format!(
        "The intervals are at the {level} level{correction}, over {fights} that the search did not use. \
         A goal holds if its whole interval does."
    )
}
