//! Results for readers. A command describes its report once, and the terminal output, HTML, Markdown, JUnit and JSON
//! are all rendered from that. The only user of plotters.

pub mod chart;
pub mod combat_log;
mod html;
pub mod junit;
mod markdown;
pub mod pages;
mod shell;
mod summary;
pub mod terminal;

pub use shell::format_command;

use crate::catalog::Catalog;
use crate::scenario::Scenario;
use crate::study::Verdict;
use crate::table::Table;
use crate::table::number_format::format_count;
use chart::{Chart, Colour};
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Report {
    pub title: String,
    /// The sample, as in "1,000,000 fights, seed 1".
    pub basis: String,
    pub verdict: Option<Verdict>,
    /// A sentence or two.
    pub answer: String,
    /// Other statements that a reader must not miss.
    pub findings: Vec<String>,
    /// Further findings, under headings.
    pub finding_groups: Vec<FindingGroup>,
    /// What the terminal shows after the findings.
    pub screen: Vec<Block>,
    pub charts: Vec<Chart>,
    pub tables: Vec<Table>,
    /// How many of the non-empty `tables` precede the charts.
    pub leading_table_count: usize,
    /// Suggested commands, each after its purpose.
    pub commands: Vec<(String, String)>,
    /// The provenance of the figures, as labels and values.
    pub facts: Vec<(String, String)>,
    /// Each scenario's name and TOML text.
    pub scenarios: Vec<(String, String)>,
    pub accent: Option<Colour>,
    /// The halo colour of each affix, by id.
    pub halos: BTreeMap<String, Colour>,
    /// An object: all of `summary.json` except its versions and the tables.
    pub summary: Value,
    pub cases: Vec<junit::Case>,
    /// The text of `comment.md`.
    pub comment: Option<String>,
}

pub struct FindingGroup {
    pub heading: String,
    pub items: Vec<String>,
}

/// A part of the terminal output.
pub enum Block {
    /// A table, and the maximum number of its rows to show.
    Table(Table, usize),
    Beside(Table, Table),
    /// Lines of a label and a value.
    Facts(Vec<(String, String)>),
}

impl Report {
    /// Starts a report on one scenario. The seed is appended to `basis`.
    pub fn for_scenario(scenario: &Scenario, basis: &str) -> Self {
        let mut report = Self {
            title: pages::format_title(scenario),
            basis: format!("{basis}, seed {}", scenario.plan.seed),
            accent: scenario.get_boss_appearance().1,
            facts: vec![("Seed".into(), scenario.plan.seed.to_string())],
            ..Self::default()
        };
        report.add_scenario_metadata(scenario, "");
        report
    }

    /// Adds a scenario's text, assumed keys, overrides and halo colours. `label_suffix` distinguishes scenarios.
    pub fn add_scenario_metadata(&mut self, scenario: &Scenario, label_suffix: &str) {
        let facts = [("Overridden", pages::format_overrides(scenario)), ("Assumed", scenario.assumed().join(", "))];
        let facts = facts.into_iter().filter(|(_, text)| !text.is_empty());
        self.facts.extend(facts.map(|(label, text)| (format!("{label}{label_suffix}"), text)));
        self.scenarios.push((format!("{}{label_suffix}", scenario.name()), scenario.to_toml()));
        self.add_halos(&scenario.plan.catalog);
    }

    pub fn add_halos(&mut self, catalog: &Catalog) {
        self.halos.extend(catalog.affixes.iter().filter_map(|affix| Some((affix.id.clone(), affix.halo?))));
    }

    fn list_non_empty_tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| table.row_count() > 0)
    }
}

/// The note of `table`, and a sentence on the omitted rows if it has more than `max_row_count`.
fn format_table_note(table: &Table, max_row_count: usize) -> String {
    if table.row_count() <= max_row_count {
        return table.note.clone();
    }
    let row_count = format_count(table.row_count() as u64);
    format!("{} The first {max_row_count} of {row_count} rows; {}.parquet has them all.", table.note, table.name)
}
