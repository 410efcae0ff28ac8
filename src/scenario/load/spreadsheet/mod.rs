//! Reads one table of a scenario from a CSV file, as a spreadsheet saves it.
//!
//! One header, normally the first, names the table, and its column holds ids.
//! Each other header is a key of those entries.

mod header;
mod numbers;
mod rows;

use crate::error::Fault;
use crate::scenario::source::key::KeyPath;
use crate::scenario::source::literal::{insert_new_key, parse_value};
use crate::scenario::source::tree::{Node, Origin, Value};
use header::{CellType, Column, Header};
use numbers::NumberFormat;
use rows::{Row, split_rows};
use std::collections::BTreeMap;

const DELIMITERS: [u8; 3] = *b",;\t";
/// The maximum number of non-empty rows that are searched for the header.
const MAX_HEADER_ROW_INDEX: usize = 100;
const MAX_ERROR_COUNT: usize = 50;

pub fn parse_spreadsheet(text: &str, file: &Origin) -> Result<Node, Vec<Fault>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // A title can start with the name of a table too, so the header is the candidate with the most known keys.
    let candidates = DELIMITERS.into_iter().rev().filter_map(|delimiter| {
        let mut rows = split_rows(&text, delimiter);
        let headers = rows.iter().take(MAX_HEADER_ROW_INDEX).map(Header::parse).enumerate();
        let headers = headers.filter_map(|(index, header)| Some((index, header?)));
        let (index, header) = headers.rev().max_by_key(|(_, header)| header.count_known_keys())?;
        Some((header, rows.split_off(index), delimiter))
    });
    let Some((header, rows, delimiter)) = candidates.max_by_key(|(header, ..)| header.count_known_keys()) else {
        let message = "found no header row; the id column's header must name a table, such as `weapon` or `enemy`, \
                       and the other headers that table's keys, as in `weapon,damage,rate`";
        return Err(vec![file.create_diagnostic(&KeyPath::default(), message)]);
    };
    let (header_row, data_rows) = rows.split_first().expect("the rows start at the header");
    let errors: Vec<_> = header.list_errors(header_row, file).take(MAX_ERROR_COUNT).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let numeric_columns = header.list_keys().filter(|(_, column)| column.cell_type == CellType::Scalar);
    let numeric_cells = numeric_columns.flat_map(|(index, _)| data_rows.iter().map(move |row| row.get_cell(index)));
    let mut reader = TableReader {
        header: &header,
        file,
        number_format: NumberFormat::infer(numeric_cells, delimiter),
        tree: Node::empty(file.clone()),
        row_numbers: BTreeMap::new(),
    };
    // Files that were concatenated, and printed pages, repeat the header.
    let data_rows = data_rows.iter().filter(|row| row.cells != header_row.cells);
    let errors: Vec<_> = data_rows.flat_map(|row| reader.read_row(row)).take(MAX_ERROR_COUNT).collect();
    if errors.is_empty() { Ok(reader.tree) } else { Err(errors) }
}

struct TableReader<'a> {
    header: &'a Header,
    file: &'a Origin,
    number_format: NumberFormat,
    tree: Node,
    /// The row that set each id.
    row_numbers: BTreeMap<&'a str, usize>,
}

impl<'a> TableReader<'a> {
    /// Adds the cells of `row` to the tree, and returns its errors.
    fn read_row(&mut self, row: &'a Row) -> Vec<Fault> {
        let Header { table, id_column_index, columns } = self.header;
        let id = row.get_cell(*id_column_index);
        let is_value = |(index, _): &(usize, &str)| {
            index != id_column_index && !matches!(columns.get(index), Some(Column::Comment))
        };
        let cells: Vec<_> = row.list_filled_cells().filter(is_value).collect();
        let id_origin = row.locate_cell(*id_column_index, self.file);
        if let Some(index) = row.cells.iter().position(|cell| cell.contains('\n') && self.resembles_rows(cell)) {
            let message = "the cell spans several rows of the table; close the quote that starts it";
            return vec![row.locate_cell(index, self.file).create_diagnostic(table, message)];
        }
        if cells.is_empty() || id.starts_with('#') {
            return vec![];
        }
        if id.is_empty() {
            return vec![
                id_origin.create_diagnostic(table, "the row has values but no id; add one, or remove the row"),
            ];
        }
        let entry = table.join(id);
        if let Some(earlier) = self.row_numbers.insert(id, row.number) {
            return vec![id_origin.create_diagnostic(&entry, format!("row {earlier} has the same id; remove one"))];
        }
        self.tree.get_or_insert_path(&entry.0, &id_origin).expect("the path has only tables");
        let read_cell = |(index, text)| {
            let origin = row.locate_cell(index, self.file);
            let Some(Column::Key(column)) = columns.get(&index) else {
                let message = "the cell has no header; add one, or quote a value that contains the delimiter";
                return Some(origin.create_diagnostic(&entry, message));
            };
            let key = KeyPath([entry.0.clone(), column.key.0.clone()].concat());
            let node = self.parse_cell(text, column.cell_type, &origin);
            let error = node.and_then(|node| insert_new_key(&mut self.tree, &key, node)).err();
            error.map(|message| origin.create_diagnostic(&key, message))
        };
        cells.into_iter().filter_map(read_cell).collect()
    }

    /// Whether a line of `cell` has a delimiter for each column, as when an unclosed quote has consumed later rows.
    fn resembles_rows(&self, cell: &str) -> bool {
        let has_all_columns =
            |line: &str, delimiter| line.matches(char::from(delimiter)).count() >= self.header.columns.len();
        cell.lines().skip(1).any(|line| DELIMITERS.into_iter().any(|delimiter| has_all_columns(line, delimiter)))
    }

    fn parse_cell(&self, text: &str, cell_type: CellType, origin: &Origin) -> Result<Node, String> {
        if text.starts_with(['[', '{']) && text.ends_with([']', '}']) {
            return parse_value(text, origin);
        }
        let value = match cell_type {
            CellType::Text => Value::String(text.to_owned()),
            CellType::Scalar => match text.to_lowercase().parse() {
                Ok(flag) => Value::Boolean(flag),
                Err(_) => self.number_format.parse(text)?.unwrap_or_else(|| Value::String(text.to_owned())),
            },
            CellType::TextList => self.parse_list(text.split([',', ';', '|', '+', '\n']), CellType::Text, origin)?,
            CellType::ScalarList => {
                let is_comma_decimal = self.number_format.has_decimal_comma() || text.contains([';', '|']);
                let items =
                    text.split(", ").flat_map(|part| part.split([';', '|', if is_comma_decimal { ';' } else { ',' }]));
                self.parse_list(items, CellType::Scalar, origin)?
            }
        };
        Ok(Node::new(value, origin.clone()))
    }

    fn parse_list<'t>(
        &self,
        items: impl Iterator<Item = &'t str>,
        item_type: CellType,
        origin: &Origin,
    ) -> Result<Value, String> {
        let items = items.map(str::trim).filter(|item| !item.is_empty());
        items.map(|item| self.parse_cell(item, item_type, origin)).collect::<Result<_, _>>().map(Value::List)
    }
}
