//! The report of `rolls`.

mod charts;
mod messages;

use super::join_truncated;
use super::odds::describe_violation;
use crate::report::junit::Case;
use crate::report::{Block, Report};
use crate::roll::{AffixWeights, Rarity, RollRules};
use crate::stats::Confidence;
use crate::study::Verdict;
use crate::study::rolls::RollTest;
use crate::table::number_format::{COUNT, FACTOR, SHARE, format_count, format_count_with_noun};
use crate::table::{HIDDEN, Table};
use messages::*;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Where the tested rolls came from.
pub enum RollSource<'a> {
    Sampler { rolls_per_cell: u64, seed: u64 },
    Log { paths: &'a [PathBuf], possible_count_headers: Vec<String> },
}

impl RollSource<'_> {
    fn describe(&self) -> String {
        match self {
            Self::Sampler { rolls_per_cell, seed } => {
                format!("{} a cell from seed {seed}", format_roll_count(*rolls_per_cell))
            }
            Self::Log { paths, .. } => {
                let noun = if paths.len() == 1 { "log" } else { "logs" };
                format!("the {noun} {}", join_truncated(paths.iter().map(|path| path.display()), 3, ", "))
            }
        }
    }

    fn describe_possible_counts(&self) -> Option<String> {
        let Self::Log { possible_count_headers: headers, .. } = self else { return None };
        let list = join_truncated(headers.iter().map(|header| format!("`{}`", header.escape_debug())), 5, ", ");
        (!headers.is_empty()).then(|| {
            format!(
                "Each row counts as one roll. If counts are in another column ({list}), pass --column count=HEADER."
            )
        })
    }
}

/// A sentence on the omitted rows, if `total_count` exceeds `listed_count`.
fn describe_truncation(selection: &str, listed_count: usize, total_count: usize) -> String {
    if listed_count == total_count {
        return String::new();
    }
    format!(" Only {selection}: {} of {}.", format_count(listed_count as u64), format_count(total_count as u64))
}

fn build_family_table(result: &RollTest) -> Table {
    Table::builder("families", "Tests by kind", &result.families)
        .text("family", HIDDEN, |summary| summary.family)
        .text("question", "Looks at", |summary| describe_family(summary.family))
        .count("tests", "Tests", |summary| summary.test_count as u64)
        .count("failed", "Failed", |summary| summary.failed_count as u64)
        .build(format!(
            "Exact binomial tests. Together they raise a false alarm with a chance of at most {}.",
            result.alpha
        ))
}

fn build_test_table(result: &RollTest) -> Table {
    let test_count = result.families.iter().map(|family| family.test_count).sum();
    let truncation = describe_truncation("the first tests", result.tests.len(), test_count);
    Table::builder("tests", "Tests", &result.tests)
        .text("family", HIDDEN, |test| test.family)
        .text("subject", "How often", describe_subject)
        .count("rolls", "Of rolls", |test| test.trial_count)
        .count("count", HIDDEN, |test| test.success_count)
        .estimate("share", "Observed", |test| (test.estimate_rate(), SHARE))
        .number("probability", "Exact", |test| (test.probability, SHARE))
        .number("residual", "Residual", |test| (test.residual, COUNT.change()))
        .number("p_value", HIDDEN, |test| (test.p_value, FACTOR))
        .number("level", HIDDEN, |test| (test.level, FACTOR))
        .text("verdict", "Verdict", |test| if test.has_failed { Verdict::Fail } else { Verdict::Pass })
        .build(format!(
            "Failures first, then by residual, which is in standard deviations. Intervals are at 95%; \
             each verdict uses the test's own part of alpha, which is stricter.{truncation}"
        ))
}

fn build_set_table(result: &RollTest) -> Table {
    let truncation = describe_truncation("the most frequent sets of each cell", result.sets.len(), result.set_count);
    Table::builder("rolls", "Sets by cell", &result.sets)
        .text("rarity", "Rarity", |set| set.rarity)
        .text("archetype", "Archetype", |set| set.archetype.clone())
        .affixes("affixes", "Affixes", |set| set.affixes.clone())
        .count("count", "Count", |set| set.count)
        .estimate("share", "Share", |set| (Confidence::LEVEL_95.wilson_interval(set.count, set.cell_roll_count), SHARE))
        .number("probability", "Exact chance", |set| (set.probability, SHARE))
        .build(format!(
            "Of the rolls of that rarity and archetype. An empty archetype stands for all that have no bias.{truncation}"
        ))
}

fn list_junit_cases(rules: &RollRules, result: &RollTest, answer: &str) -> Vec<Case> {
    let build_case = |name: &str, verdict, details: Vec<String>| Case {
        suite: "rolls".into(),
        name: name.into(),
        verdict: if details.is_empty() { Verdict::Pass } else { verdict },
        message: format!(
            "{answer}\n{}",
            join_truncated(details.iter().filter(|line| !answer.contains(*line)), 10, "\n")
        ),
    };
    let build_precondition =
        |name, problem: Option<String>| build_case(name, Verdict::Undecided, Vec::from_iter(problem));
    let mut cases = vec![
        build_precondition("every archetype is declared", describe_undeclared_archetypes(rules, result)),
        build_case(
            "no roll is impossible",
            Verdict::Fail,
            result.impossible_rolls.iter().map(describe_impossible_roll).collect(),
        ),
        build_precondition("there are enough rolls", describe_required_rolls(result)),
        build_precondition("every band is tested", describe_untested_bands(result)),
    ];
    for summary in &result.families {
        let failed_tests = result.tests.iter().filter(|test| test.has_failed && test.family == summary.family);
        let mut details: Vec<_> = failed_tests.map(describe_test).collect();
        if details.len() < summary.failed_count {
            details.insert(
                0,
                format!("{} of this kind fail", format_count_with_noun(summary.failed_count as u64, "test")),
            );
        }
        cases.push(build_case(describe_family(summary.family), Verdict::Fail, details));
    }
    cases
}

/// The rules that the rolls were tested against.
fn list_rule_facts(rules: &RollRules) -> Vec<(String, String)> {
    let catalog = &rules.catalog;
    let format_weights = |weights: &AffixWeights| {
        weights.iter().map(|(id, weight)| format!("{} {weight}", catalog.affix(*id).id)).collect::<Vec<_>>().join(", ")
    };
    let bands = Rarity::ALL.map(|rarity| format!("{rarity} {:?}", rules.bands[rarity as usize]));
    let biases = rules.bias.iter().map(|(archetype, id)| format!("{archetype}: {}", catalog.affix(*id).id));
    let own_weights =
        rules.archetype_weights.iter().map(|(name, weights)| format!("{name}: {}", format_weights(weights)));
    let exclusions = rules.exclusions.iter().map(|list| catalog.format_set(*list));
    let facts = [
        ("Bands", bands.join(", ")),
        ("Pool", catalog.list_names(rules.pool).join(", ")),
        ("Weights", format_weights(&rules.weights)),
        ("Archetype weights", own_weights.collect::<Vec<_>>().join("; ")),
        ("Exclusions", exclusions.collect::<Vec<_>>().join(", ")),
        ("Bias weight", rules.bias_weight.to_string()),
        ("Biases", biases.collect::<Vec<_>>().join(", ")),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| (label.to_owned(), text)).collect()
}

fn build_summary(result: &RollTest, answer: &str) -> Value {
    let impossible_rolls = result.impossible_rolls.iter();
    let impossible_rolls =
        impossible_rolls.map(|roll| json!({ "place": roll.location, "why": describe_violation(&roll.violation) }));
    json!({
        "verdict": result.verdict,
        "answer": answer,
        "alpha": result.alpha,
        "rolls": result.roll_count,
        "cells": result.cell_count,
        "causes": result.causes.iter().map(describe_cause).collect::<Vec<_>>(),
        "impossible_rolls": result.impossible_roll_count,
        "impossible": impossible_rolls.collect::<Vec<_>>(),
        "rolls_needed": result.required_roll_count,
        "could_have_missed": result.minimum_detectable_effects,
        "untested_bands": result.untested_bands.iter().map(|band| band.rarity).collect::<Vec<_>>(),
        "untested_archetypes": result.absent_archetypes,
        "undeclared_archetypes": result.undeclared_archetypes,
        "undeclared_rolls": result.undeclared_roll_count,
        "excluded_rolls": result.unselected_roll_count,
    })
}

pub fn build_report(rules: &RollRules, result: &RollTest, source: &RollSource) -> Report {
    let sentences = [Some(format_answer(rules, result)), source.describe_possible_counts()];
    let answer = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let families = build_family_table(result);
    let cell_count = format_count_with_noun(result.cell_count as u64, "cell");
    let mut report = Report {
        title: "Elite rolls".into(),
        basis: format!("{}, {cell_count}, alpha {}", source.describe(), result.alpha),
        verdict: Some(result.verdict),
        findings: list_findings(result),
        screen: vec![Block::Table(families.clone(), families.row_count())],
        charts: charts::build_charts(&rules.catalog, result),
        tables: vec![families, build_test_table(result), build_set_table(result)],
        facts: [("Rolls".to_owned(), source.describe())].into_iter().chain(list_rule_facts(rules)).collect(),
        cases: list_junit_cases(rules, result, &answer),
        summary: build_summary(result, &answer),
        answer,
        ..Report::default()
    };
    report.add_halos(&rules.catalog);
    report
}
