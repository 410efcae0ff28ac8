//! The report of `check`: one line for each scenario, then the findings by cause.

mod charts;
mod comment;
mod entry;
mod findings;
mod messages;
mod moves;
mod tables;

pub use charts::TREND_METRICS;
pub use entry::{CheckReportInput, ScenarioEntry};

use crate::report::{FindingGroup, Report};
use crate::study::Verdict;
use crate::table::number_format::{format_count, format_count_with_noun};
use serde_json::{Value, json};

/// The maximum number of scenarios that get a line, and whose TOML is in the page. The tables have them all.
const MAX_LISTED_SCENARIO_COUNT: usize = 50;

fn summarize_scenario(entry: &ScenarioEntry) -> Value {
    let comparison = entry.get_comparison();
    json!({
        "name": entry.name,
        "verdict": entry.get_verdict(),
        "findings": tables::list_finding_lines(entry),
        "changed_inputs": comparison.map_or(&[][..], |comparison| &comparison.changed_inputs),
        "not_gated": comparison.map(|comparison| &comparison.not_gated),
    })
}

pub fn build_report(
    &CheckReportInput { entries, orphans, history, max_fight_count, alpha }: &CheckReportInput,
) -> Report {
    let verdict = Verdict::worst(entries.iter().map(ScenarioEntry::get_verdict));
    let orphans: Vec<_> = orphans.iter().map(|path| path.display().to_string()).collect();
    let orphan_group = (!orphans.is_empty()).then(|| FindingGroup {
        heading: "Orphaned baselines".to_owned(),
        items: orphans
            .iter()
            .map(|path| {
                format!("the scenario file of {path} does not exist; delete the baseline, or restore the scenario")
            })
            .collect(),
    });
    let scenario_count = format_count_with_noun(entries.len() as u64, "scenario");
    let mut report = Report {
        title: "Balance check".into(),
        basis: format!(
            "{scenario_count}, up to {} fights each, false-alarm rate {alpha}",
            format_count(max_fight_count)
        ),
        verdict: Some(verdict),
        answer: messages::format_answer(entries),
        findings: messages::list_scenario_lines(entries, MAX_LISTED_SCENARIO_COUNT),
        finding_groups: findings::group_findings(entries).into_iter().chain(orphan_group).collect(),
        charts: charts::build_charts(entries, history),
        tables: tables::build_tables(entries),
        cases: entries.iter().flat_map(tables::list_cases).collect(),
        summary: json!({
            "verdict": verdict,
            "alpha": alpha,
            "scenarios": entries.iter().map(summarize_scenario).collect::<Vec<_>>(),
            "orphaned_baselines": orphans,
        }),
        ..Report::default()
    };
    for entry in entry::sort_by_verdict(entries).into_iter().take(MAX_LISTED_SCENARIO_COUNT) {
        let Some(scenario) = entry.get_scenario() else { continue };
        report.facts.push((format!("Seed ({})", entry.name), scenario.plan.seed.to_string()));
        report.add_scenario_metadata(scenario, &format!(" ({})", entry.name));
    }
    report.comment = Some(comment::format_comment(&report, entries, verdict));
    report
}
