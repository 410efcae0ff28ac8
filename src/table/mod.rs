//! A table of results, described once for Parquet, CSV, JSON, the terminal and the reports.

mod label;
pub mod number_format;
mod view;

pub use label::{HEADLINE_METRICS, capitalize, find_headline_heading, format_metric_label, format_metric_title};
pub use number_format::Format;
pub use view::{DisplayColumn, StoredColumn};

use crate::metric::Metric;
use crate::stats::Estimate;

/// The heading of a column that is stored but not displayed.
pub const HIDDEN: &str = "";

#[derive(Clone, Debug)]
pub struct Table {
    /// The stem of its files, and its key in the summary.
    pub name: &'static str,
    pub title: String,
    /// The denominator of the figures, and anything else that a reader needs.
    pub note: String,
    row_count: usize,
    columns: Vec<Column>,
}

#[derive(Clone, Debug)]
struct Column {
    name: String,
    heading: String,
    cells: Cells,
}

#[derive(Clone, Debug)]
enum Cells {
    Text(Vec<String>),
    /// Affix ids joined by `+`.
    AffixSets(Vec<String>),
    Counts(Vec<u64>),
    /// Values of a scenario key, displayed as they would be typed.
    Settings(Vec<f64>),
    Numbers(Vec<(Option<f64>, Format)>),
    Estimates(Vec<(Estimate, Format)>),
}

/// Adds columns to a table that has a row for each item. Each method is named after the type of its column.
pub struct TableBuilder<'a, T> {
    items: &'a [T],
    table: Table,
}

impl<T> TableBuilder<'_, T> {
    fn add_column<C>(mut self, name: &str, heading: &str, wrap: fn(Vec<C>) -> Cells, cell: impl Fn(&T) -> C) -> Self {
        let cells = wrap(self.items.iter().map(cell).collect());
        self.table.columns.push(Column { name: name.to_owned(), heading: heading.to_owned(), cells });
        self
    }

    pub fn text<S: ToString>(self, name: &str, heading: &str, cell: impl Fn(&T) -> S) -> Self {
        self.add_column(name, heading, Cells::Text, |item| cell(item).to_string())
    }

    /// Affix sets as `Catalog::format_set` writes them. A page shows each affix with its halo colour.
    pub fn affixes(self, name: &str, heading: &str, cell: impl Fn(&T) -> String) -> Self {
        self.add_column(name, heading, Cells::AffixSets, cell)
    }

    pub fn count(self, name: &str, heading: &str, cell: impl Fn(&T) -> u64) -> Self {
        self.add_column(name, heading, Cells::Counts, cell)
    }

    pub fn setting(self, name: &str, heading: &str, cell: impl Fn(&T) -> f64) -> Self {
        self.add_column(name, heading, Cells::Settings, cell)
    }

    /// Figures that are exact, or whose interval is in other columns.
    pub fn number<N: Into<Option<f64>>>(self, name: &str, heading: &str, cell: impl Fn(&T) -> (N, Format)) -> Self {
        self.add_column(name, heading, Cells::Numbers, |item| {
            let (number, format) = cell(item);
            (number.into(), format)
        })
    }

    pub fn estimate(self, name: &str, heading: &str, cell: impl Fn(&T) -> (Estimate, Format)) -> Self {
        self.add_column(name, heading, Cells::Estimates, cell)
    }

    /// A column for each of `metrics`. Only those in [`HEADLINE_METRICS`] are displayed.
    pub fn metrics(self, metrics: &[Metric], cell: impl Fn(&T, &Metric) -> Estimate) -> Self {
        metrics.iter().fold(self, |builder, metric| {
            let heading = find_headline_heading(&metric.name).unwrap_or(HIDDEN);
            builder.estimate(&metric.name, heading, |item| (cell(item, metric), Format::of(metric)))
        })
    }

    /// Displays the hidden columns that are named after `metric_names`, as `--metric` asks.
    pub fn show_metrics(mut self, metric_names: &[impl AsRef<str>]) -> Self {
        for column in self.table.columns.iter_mut().filter(|column| column.heading == HIDDEN) {
            if metric_names.iter().any(|name| name.as_ref() == column.name) {
                column.heading = format_metric_title(&column.name);
            }
        }
        self
    }

    /// Completes the table. See [`Table::note`].
    pub fn build(mut self, note: impl Into<String>) -> Table {
        self.table.note = note.into();
        self.table
    }
}

impl Table {
    /// Starts a table with a row for each of `items`.
    pub fn builder<'a, T>(name: &'static str, title: impl Into<String>, items: &'a [T]) -> TableBuilder<'a, T> {
        let table = Self { name, title: title.into(), note: String::new(), row_count: items.len(), columns: vec![] };
        TableBuilder { items, table }
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// A copy without the hidden columns and those in `names`, for a narrow screen.
    pub fn without_columns(&self, names: &[&str]) -> Self {
        let columns = self.columns.iter().filter(|column| column.heading != HIDDEN && !names.contains(&&*column.name));
        Self { columns: columns.cloned().collect(), title: self.title.clone(), note: self.note.clone(), ..*self }
    }
}
