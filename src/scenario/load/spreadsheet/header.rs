//! The header row: which table a spreadsheet holds, and the key and the type of each column.

use super::rows::Row;
use crate::error::Fault;
use crate::scenario::schema::reference::{describe_unknown_key, get_example_id, list_accepted_types};
use crate::scenario::source::key::KeyPath;
use crate::scenario::source::tree::Origin;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The maximum number of headers that are read. A value in a later column is reported as having no header.
const MAX_COLUMN_COUNT: usize = 200;
/// The maximum number of cells of one row that are tried as the name of the table.
const MAX_CANDIDATE_COUNT: usize = 4;

/// How the text of a cell is interpreted, which the schema of its key decides.
#[derive(Clone, Copy, PartialEq)]
pub enum CellType {
    Text,
    /// A number or a boolean, or else text.
    Scalar,
    TextList,
    ScalarList,
}

impl CellType {
    fn from_key(key: &KeyPath) -> Self {
        let is_text =
            |types: &[&str]| types.contains(&"string") && !types.contains(&"number") && !types.contains(&"integer");
        let types = list_accepted_types(key);
        match (types.contains(&"array"), is_text(&types)) {
            (true, _) if is_text(&list_accepted_types(&key.join(0))) => Self::TextList,
            (true, _) => Self::ScalarList,
            (false, true) => Self::Text,
            (false, false) => Self::Scalar,
        }
    }
}

pub struct KeyColumn {
    /// The key within an entry, such as `splash.radius`.
    pub key: KeyPath,
    pub cell_type: CellType,
    /// Whether the schema lists the key. One in a free-form table is not listed.
    is_known: bool,
}

pub enum Column {
    Key(KeyColumn),
    /// A column whose header starts with `#`.
    Comment,
    Invalid(String),
}

pub struct Header {
    /// The table that the rows belong to, such as `weapon`.
    pub table: KeyPath,
    pub id_column_index: usize,
    /// The other columns that have a header, by index.
    pub columns: BTreeMap<usize, Column>,
}

/// Parses a header as a key below `parent`. `Hit Chance` stands for `hit_chance` where the schema has only that.
fn parse_header_key(text: &str, parent: &KeyPath) -> Result<KeyPath, String> {
    let mut key = parent.clone();
    for part in text.parse::<KeyPath>()?.0 {
        let normalized = key.join(part.to_lowercase().replace([' ', '\u{a0}', '-'], "_"));
        let literal = key.join(part);
        let is_accepted = |key: &KeyPath| !list_accepted_types(key).is_empty();
        key = if !is_accepted(&literal) && is_accepted(&normalized) { normalized } else { literal };
    }
    Ok(key)
}

impl Header {
    /// `None` unless one cell of the row names a table of entries and there is another cell.
    pub fn parse(row: &Row) -> Option<Self> {
        // `enemy` is both a table and a key of `wave`, so the id column is the one that makes most keys known.
        let candidates = row.list_filled_cells().take(MAX_COLUMN_COUNT);
        let candidates = candidates.filter_map(|(index, _)| Self::parse_with_id_column(row, index));
        candidates.take(MAX_CANDIDATE_COUNT).min_by_key(|header| Reverse(header.count_known_keys()))
    }

    fn parse_with_id_column(row: &Row, id_column_index: usize) -> Option<Self> {
        let table = parse_header_key(row.get_cell(id_column_index), &KeyPath::default()).ok()?;
        // Every entry has the same schema, so one id stands for all. A free-form entry has no types.
        let entry = table.join(get_example_id(&table));
        let entry_types = list_accepted_types(&entry);
        if !list_accepted_types(&table).contains(&"object") || entry_types.iter().any(|name| *name != "object") {
            return None;
        }
        let cells = row.list_filled_cells().filter(|(index, _)| *index != id_column_index);
        let parse_column = |text: &str| match parse_header_key(text, &entry) {
            _ if text.starts_with('#') => Column::Comment,
            Err(message) => Column::Invalid(message),
            Ok(key) if let Some(message) = describe_unknown_key(&key) => {
                Column::Invalid(format!("{message} (start the header with # to ignore the column)"))
            }
            Ok(key) => Column::Key(KeyColumn {
                cell_type: CellType::from_key(&key),
                is_known: !list_accepted_types(&key).is_empty(),
                key: KeyPath(key.0[entry.0.len()..].to_vec()),
            }),
        };
        let columns: BTreeMap<_, _> =
            cells.take(MAX_COLUMN_COUNT).map(|(index, text)| (index, parse_column(text))).collect();
        (!columns.is_empty()).then_some(Self { table, id_column_index, columns })
    }

    pub fn list_keys(&self) -> impl Iterator<Item = (usize, &KeyColumn)> {
        self.columns.iter().filter_map(|(index, column)| match column {
            Column::Key(column) => Some((*index, column)),
            _ => None,
        })
    }

    pub fn count_known_keys(&self) -> usize {
        self.list_keys().filter(|(_, column)| column.is_known).count()
    }

    /// The invalid and the repeated headers. `row` is the row that was parsed.
    pub fn list_errors(&self, row: &Row, file: &Origin) -> impl Iterator<Item = Fault> {
        self.columns.iter().filter_map(|(index, column)| {
            let message = match column {
                Column::Invalid(message) => message.clone(),
                Column::Key(column)
                    if self.list_keys().any(|(other, with)| other < *index && with.key == column.key) =>
                {
                    format!("an earlier column also has the header `{}`; remove one", column.key)
                }
                _ => return None,
            };
            Some(row.locate_cell(*index, file).create_diagnostic(&self.table, message))
        })
    }
}
