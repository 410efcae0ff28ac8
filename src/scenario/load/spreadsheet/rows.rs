//! Splits CSV text into rows that know their row and line numbers.

use crate::scenario::source::tree::Origin;

/// A row that has at least one non-empty cell.
pub struct Row {
    /// The row's number in a spreadsheet, from 1.
    pub number: usize,
    /// The line on which it starts. It exceeds `number` after a cell that holds a line break.
    line: usize,
    /// The cells, trimmed.
    pub cells: Vec<String>,
}

impl Row {
    /// The cell in this column, or an empty one past the end of the row.
    pub fn get_cell(&self, column_index: usize) -> &str {
        self.cells.get(column_index).map_or("", String::as_str)
    }

    /// The index and the text of each non-empty cell.
    pub fn list_filled_cells(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// The location of one of its cells in `file`.
    pub fn locate_cell(&self, column_index: usize, file: &Origin) -> Origin {
        let cell = format!("row {}, column {}", self.number, format_column_name(column_index));
        Origin { line: Some(self.line), cell: Some(cell.into()), ..file.clone() }
    }
}

/// A spreadsheet's name for the column with this index: A to Z, then AA.
fn format_column_name(index: usize) -> String {
    let prefix = (index / 26).checked_sub(1).map_or_default(format_column_name);
    format!("{prefix}{}", char::from(b'A' + (index % 26) as u8))
}

/// The non-empty rows of `text`, whose lines end in `\n`.
pub fn split_rows(text: &str, delimiter: u8) -> Vec<Row> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let (mut rows, mut embedded_line_count) = (vec![], 0);
    // A flexible reader of valid UTF-8 in memory cannot fail.
    for record in reader.records().flatten() {
        let (offset, line) = record.position().map_or((0, 1), |at| (at.byte() as usize, at.line() as usize));
        // The position precedes any blank lines that the reader skipped.
        let line = line + text.as_bytes()[offset..].iter().take_while(|byte| **byte == b'\n').count();
        let cells = record.iter().map(|cell| cell.trim().to_owned()).collect();
        let row = Row { number: line - embedded_line_count, line, cells };
        embedded_line_count += record.as_slice().matches('\n').count();
        if row.list_filled_cells().next().is_some() {
            rows.push(row);
        }
    }
    rows
}
