//! `comment.md`: the verdict, the causes and the largest moves, short enough for a pull request.

use super::entry::ScenarioEntry;
use super::messages::{format_check_verdict, format_criterion, format_subject};
use super::moves::{MetricMove, list_largest_moves};
use crate::report::Report;
use crate::report::markdown::escape_text;
use crate::study::Verdict;

/// In bytes, and so in characters too. It leaves room under 6,000 for the link that a workflow appends.
const MAX_COMMENT_LENGTH: usize = 5_600;
const MAX_TABLE_LENGTH: usize = 1_600;
const MAX_MOVE_COUNT: usize = 8;
/// In bytes, after escaping.
const MAX_LINE_LENGTH: usize = 500;
const MAX_CELL_LENGTH: usize = 120;
/// A workflow finds its earlier comment by this heading.
const HEADING: &str = "## Balance check";
const TRUNCATION_NOTE: &str = "\nThe full report has the other findings.\n";

/// `text` as Markdown of at most `max_length` bytes, plus an ellipsis if it was cut.
fn escape_within(text: &str, max_length: usize) -> String {
    let mut end = text.floor_char_boundary(max_length);
    loop {
        let escaped = escape_text(&text[..end]);
        if escaped.len() <= max_length {
            return if end < text.len() { escaped + "…" } else { escaped };
        }
        end = text.floor_char_boundary(end * max_length / escaped.len());
    }
}

fn format_move_row(&MetricMove { entry, check, .. }: &MetricMove) -> String {
    let format = entry.get_format(&check.metric);
    let cells = [
        &entry.name,
        &format_subject(check),
        &format_criterion(check.criterion, format),
        &format.format_estimate(check.estimate),
        format_check_verdict(check),
    ];
    format!("| {} |\n", cells.map(|cell| escape_within(cell, MAX_CELL_LENGTH)).join(" | "))
}

fn format_move_table(entries: &[ScenarioEntry]) -> String {
    let mut moves = list_largest_moves(entries);
    if moves.first().is_some_and(|largest| largest.check.verdict != Verdict::Pass) {
        moves.retain(|change| change.check.verdict != Verdict::Pass);
    }
    if moves.is_empty() {
        return String::new();
    }
    let mut table = "\n### Largest moves\n\n\
        | Scenario | Metric | Baseline ± tolerance | Now (95% interval) | Verdict |\n|---|---|--:|--:|---|\n"
        .to_owned();
    for row in moves.iter().take(MAX_MOVE_COUNT).map(format_move_row) {
        if table.len() + row.len() <= MAX_TABLE_LENGTH {
            table.push_str(&row);
        }
    }
    table
}

/// Every cause gets its heading and first finding before any gets a second.
fn format_causes(report: &Report, max_length: usize) -> String {
    let format_item = |item: &String| format!("- {}\n", escape_within(item, MAX_LINE_LENGTH));
    let mut sections = vec![String::new(); report.finding_groups.len()];
    let mut remaining_length = max_length.saturating_sub(TRUNCATION_NOTE.len());
    let round_count = report.finding_groups.iter().map(|group| group.items.len()).max().unwrap_or(0);
    for round in 0..round_count {
        for (group, section) in report.finding_groups.iter().zip(&mut sections) {
            let Some(item) = group.items.get(round) else { continue };
            let heading = (round == 0).then(|| format!("\n### {}\n\n", escape_within(&group.heading, MAX_LINE_LENGTH)));
            let part = heading.unwrap_or_default() + &format_item(item);
            if part.len() > remaining_length {
                return sections.concat() + TRUNCATION_NOTE;
            }
            remaining_length -= part.len();
            section.push_str(&part);
        }
    }
    sections.concat()
}

pub fn format_comment(report: &Report, entries: &[ScenarioEntry], verdict: Verdict) -> String {
    let (verdict, answer) = (verdict.to_string().to_uppercase(), escape_within(&report.answer, MAX_LINE_LENGTH));
    let (head, table) = (format!("{HEADING}\n\n**{verdict}.** {answer}\n"), format_move_table(entries));
    let causes = format_causes(report, MAX_COMMENT_LENGTH - head.len() - table.len());
    [head, causes, table].concat()
}
