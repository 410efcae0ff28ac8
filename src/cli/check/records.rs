//! What one run of `check` adds to the history.

use crate::report::pages::check::{ScenarioEntry, TREND_METRICS};
use crate::store::history::{self, BaselineRecord, HistoryRecord};
use crate::study::check::Baseline;
use crate::table::HEADLINE_METRICS;
use std::path::Path;
use std::process::Command;

/// The variables in which GitHub Actions and GitLab CI name the commit, for a checkout without git.
const COMMIT_VARIABLES: [&str; 2] = ["GITHUB_SHA", "CI_COMMIT_SHA"];

/// The commit that is checked out where `scenario_file` is, or else the one that a CI system names.
pub fn detect_commit(scenario_file: &Path) -> Option<String> {
    let read_git_head = || {
        let file = std::path::absolute(scenario_file).ok()?;
        let output =
            Command::new("git").args(["rev-parse", "--verify", "HEAD"]).current_dir(file.parent()?).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let read_variable = |name: &&str| std::env::var(name).ok().filter(|commit| !commit.is_empty());
    read_git_head().or_else(|| COMMIT_VARIABLES.iter().find_map(read_variable))
}

/// Creates the records of one run, which share a time and a commit.
pub struct Recorder {
    time: String,
    commit: Option<String>,
    pub records: Vec<HistoryRecord>,
}

impl Recorder {
    pub fn new(commit: Option<String>) -> Self {
        Self { time: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true), commit, records: vec![] }
    }

    /// Records `entry`, which was compared with `baseline`, unless it has no result.
    pub fn add(&mut self, entry: &ScenarioEntry, baseline: Option<&Baseline>) {
        let Some(result) = entry.get_result() else { return };
        let baseline = result.accepted.as_ref().or(baseline);
        self.records.push(HistoryRecord {
            format: history::FORMAT,
            time: self.time.clone(),
            commit: self.commit.clone(),
            version: crate::VERSION.to_owned(),
            scenario: entry.name.clone(),
            verdict: result.verdict.to_string(),
            fight_count: result.fight_count,
            metrics: HEADLINE_METRICS
                .iter()
                .map(|(name, _)| ((*name).to_owned(), entry.get_estimate(name).0))
                .collect(),
            baseline: baseline.map(|baseline| BaselineRecord::new(baseline, &TREND_METRICS, entry.is_accepted())),
        });
    }
}
