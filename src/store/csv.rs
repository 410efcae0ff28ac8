//! Tables as CSV.

use crate::table::Table;
use serde_json::Value;

/// Starts with a byte order mark, without which spreadsheets do not read UTF-8.
pub fn encode_table_with_bom(table: &Table) -> std::io::Result<Vec<u8>> {
    append_table("\u{feff}".into(), table)
}

pub fn encode_table(table: &Table) -> std::io::Result<Vec<u8>> {
    append_table(vec![], table)
}

fn append_table(bytes: Vec<u8>, table: &Table) -> std::io::Result<Vec<u8>> {
    let (columns, mut writer) = (table.to_stored_columns(), csv::Writer::from_writer(bytes));
    writer.write_record(columns.iter().map(|(name, _)| escape_formula(name)))?;
    for row in 0..table.row_count() {
        writer.write_record(columns.iter().map(|(_, cells)| match cells.get_json(row) {
            Value::Null => String::new(),
            Value::String(text) => escape_formula(&text),
            number => number.to_string(),
        }))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}

/// A leading apostrophe keeps a spreadsheet from evaluating `text` as a formula.
fn escape_formula(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}
