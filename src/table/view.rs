//! The two views of a table: typed columns for files, and formatted text for readers.

use super::number_format::format_count;
use super::{Cells, Column, Format, HIDDEN, Table};
use crate::stats::Estimate;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// A column as it is stored.
pub enum StoredColumn<'t> {
    Text(&'t [String]),
    Counts(&'t [u64]),
    Floats(Vec<Option<f64>>),
}

/// A column as it is displayed.
#[derive(Serialize)]
pub struct DisplayColumn {
    pub heading: String,
    pub is_numeric: bool,
    pub cells: Vec<DisplayCell>,
}

#[derive(Default, Serialize)]
pub struct DisplayCell {
    pub text: String,
    pub interval: String,
    /// The sort key of a numeric cell.
    pub number: Option<f64>,
    /// The ids of the affixes that `text` lists.
    pub affixes: Vec<String>,
}

impl Table {
    /// Every column with its name. An estimate is three columns: `name`, `name.lo` and `name.hi`.
    pub fn to_stored_columns(&self) -> Vec<(String, StoredColumn<'_>)> {
        self.columns.iter().flat_map(Column::to_stored).collect()
    }

    /// The first `max_row_count` rows of the columns that have a heading.
    pub fn to_display_columns(&self, max_row_count: usize) -> Vec<DisplayColumn> {
        let columns = self.columns.iter().filter(|column| column.heading != HIDDEN);
        columns.map(|column| column.to_display(max_row_count.min(self.row_count()))).collect()
    }
}

/// A list with an object for each row.
impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'c>(&'c [(String, StoredColumn<'c>)], usize);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().map(|(name, cells)| (name, cells.get_json(self.1))))
            }
        }
        let columns = self.to_stored_columns();
        serializer.collect_seq((0..self.row_count()).map(|row| Row(&columns, row)))
    }
}

impl StoredColumn<'_> {
    pub fn get_json(&self, row: usize) -> Value {
        match self {
            Self::Text(texts) => texts[row].as_str().into(),
            Self::Counts(counts) => counts[row].into(),
            Self::Floats(floats) => floats[row].into(),
        }
    }
}

impl Column {
    fn to_stored(&self) -> Vec<(String, StoredColumn<'_>)> {
        let stored = match &self.cells {
            Cells::Text(texts) | Cells::AffixSets(texts) => StoredColumn::Text(texts),
            Cells::Counts(counts) => StoredColumn::Counts(counts),
            Cells::Settings(values) => StoredColumn::Floats(values.iter().copied().map(Some).collect()),
            Cells::Numbers(numbers) => StoredColumn::Floats(numbers.iter().map(|(number, _)| *number).collect()),
            Cells::Estimates(cells) => {
                let extract = |suffix, get_field: fn(&Estimate) -> Option<f64>| {
                    let values = cells.iter().map(|(estimate, _)| get_field(estimate)).collect();
                    (format!("{}{suffix}", self.name), StoredColumn::Floats(values))
                };
                return vec![
                    extract("", |estimate| estimate.value),
                    extract(".lo", |estimate| estimate.lo),
                    extract(".hi", |estimate| estimate.hi),
                ];
            }
        };
        vec![(self.name.clone(), stored)]
    }

    fn to_display(&self, row_count: usize) -> DisplayColumn {
        let text_cell = |text: &str| DisplayCell { text: text.to_owned(), ..DisplayCell::default() };
        let number_cell = |number, text| DisplayCell { number, text, ..DisplayCell::default() };
        let decimal_places = match &self.cells {
            Cells::Estimates(cells) => find_common_decimal_places(&cells[..row_count]),
            _ => None,
        };
        let format_cell = |row: usize| match &self.cells {
            Cells::Text(texts) => text_cell(&texts[row]),
            Cells::AffixSets(sets) if sets[row].is_empty() => text_cell("(none)"),
            Cells::AffixSets(sets) => {
                DisplayCell { affixes: sets[row].split('+').map(str::to_owned).collect(), ..text_cell(&sets[row]) }
            }
            Cells::Counts(counts) => number_cell(Some(counts[row] as f64), format_count(counts[row])),
            Cells::Settings(values) => number_cell(Some(values[row]), values[row].to_string()),
            Cells::Numbers(numbers) => {
                let (number, format) = numbers[row];
                number_cell(number, format.format_value(number))
            }
            Cells::Estimates(cells) => {
                let (estimate, format) = cells[row];
                let decimal_places = decimal_places.unwrap_or_else(|| format.choose_decimal_places(estimate));
                let (value, interval) = format.format_parts(estimate, decimal_places);
                DisplayCell { interval, ..number_cell(estimate.value, value) }
            }
        };
        let is_numeric = !matches!(self.cells, Cells::Text(_) | Cells::AffixSets(_));
        DisplayColumn { heading: self.heading.clone(), is_numeric, cells: (0..row_count).map(format_cell).collect() }
    }
}

/// The median precision of `cells` if they have one unit, so that their decimal points align.
fn find_common_decimal_places(cells: &[(Estimate, Format)]) -> Option<usize> {
    let mut precisions: Vec<_> =
        cells.iter().map(|(estimate, format)| format.choose_decimal_places(*estimate)).collect();
    precisions.sort_unstable();
    let has_one_unit = cells.array_windows().all(|[(_, left), (_, right)]| left.unit == right.unit);
    precisions.get(precisions.len() / 2).copied().filter(|_| has_one_unit)
}
