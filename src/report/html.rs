//! A report as one self-contained page.

use super::chart::{self, format_hex};
use super::{Report, format_table_note};
use minijinja::value::Serde;
use serde_json::{Map, json};

/// Keeps a table with thousands of rows from making a page that a phone cannot open.
const MAX_ROW_COUNT: usize = 300;

impl Report {
    /// `svgs` holds the SVG of each chart, and `invocation` is the command that reproduces the report.
    pub fn to_html(&self, svgs: &[String], invocation: &str) -> std::io::Result<String> {
        let tables = self.list_non_empty_tables().map(|table| {
            json!({
                "title": table.title,
                "note": format_table_note(table, MAX_ROW_COUNT),
                "row_count": table.row_count().min(MAX_ROW_COUNT),
                "columns": table.to_display_columns(MAX_ROW_COUNT),
            })
        });
        let charts = self.charts.iter().zip(svgs).map(|(chart, svg)| json!({ "title": chart.title, "svg": svg }));
        let finding_groups = self.finding_groups.iter().map(|group| (&group.heading, &group.items));
        let context = json!({
            "title": self.title,
            "basis": self.basis,
            "verdict": self.verdict,
            "answer": self.answer,
            "findings": self.findings,
            "finding_groups": finding_groups.collect::<Vec<_>>(),
            "accent": format_hex(self.accent.unwrap_or(chart::BLUE)),
            "halos": self.halos.iter().map(|(id, colour)| (id.clone(), format_hex(*colour).into())).collect::<Map<_, _>>(),
            "charts": charts.collect::<Vec<_>>(),
            "tables": tables.collect::<Vec<_>>(),
            "leading_table_count": self.leading_table_count,
            "commands": self.commands,
            "facts": self.facts,
            "scenarios": self.scenarios,
            "invocation": invocation,
            "style": include_str!("page.css"),
            "script": include_str!("page.js"),
        });
        // The name's extension turns on escaping.
        let html =
            minijinja::Environment::new().render_named_str("page.html", include_str!("page.html"), Serde(context));
        html.map_err(std::io::Error::other)
    }
}
