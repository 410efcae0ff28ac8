//! The report that replaces a gate's earlier verdict when the command fails.

use crate::report::Report;
use crate::report::junit::Case;
use crate::report::markdown::format_code_block;
use crate::study::Verdict;
use serde_json::json;

/// Keeps `comment.md` within the size of a pull request comment.
const MAX_COMMENT_MESSAGE_LENGTH: usize = 2_000;

pub fn build_report(command: &str, message: &str) -> Report {
    let title = format!("affix-sim {command}");
    let excerpt: String = message.chars().take(MAX_COMMENT_MESSAGE_LENGTH).collect();
    Report {
        basis: "No results".into(),
        verdict: Some(Verdict::Error),
        answer: "The command failed, so nothing was checked.".into(),
        findings: message.lines().map(str::to_owned).collect(),
        summary: json!({ "verdict": Verdict::Error, "error": message }),
        comment: Some(format!(
            "**ERROR.** `{title}` failed, so nothing was checked.\n\n{}\n",
            format_code_block("", &excerpt)
        )),
        cases: vec![Case {
            suite: command.into(),
            name: "the command completes".into(),
            verdict: Verdict::Error,
            message: message.into(),
        }],
        title,
        ..Report::default()
    }
}
