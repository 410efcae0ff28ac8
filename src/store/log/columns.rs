//! Matches a log's headers to the columns that a command reads.

use crate::base::suggest;
use crate::error::{Result, bail};
use heck::ToSnakeCase;
use std::str::FromStr;

/// The maximum number of headers in an error message.
const MAX_LISTED_HEADERS: usize = 12;

/// A column that a command reads.
#[derive(Clone, Copy, Debug)]
pub struct LogColumn {
    /// In snake case. A header matches in any case and punctuation, so `Duration (s)` is `duration_s`.
    name: &'static str,
    is_required: bool,
    ambiguous_headers: &'static [&'static str],
}

impl LogColumn {
    pub const fn required(name: &'static str) -> Self {
        Self { name, is_required: true, ambiguous_headers: &[] }
    }

    pub const fn optional(name: &'static str) -> Self {
        Self { name, is_required: false, ambiguous_headers: &[] }
    }

    /// Rejects a log that lacks this optional column but has one of `headers`, until `--column` settles its meaning.
    pub const fn with_ambiguous_headers(self, headers: &'static [&'static str]) -> Self {
        Self { ambiguous_headers: headers, ..self }
    }
}

/// The value of `--column NAME=HEADER`. An empty header says that the log has no such column.
#[derive(Clone, Debug)]
pub struct ColumnMapping {
    pub name: String,
    pub header: String,
}

impl FromStr for ColumnMapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, header) = text.split_once('=').ok_or("expected NAME=HEADER, where HEADER is the log's own name")?;
        Ok(Self { name: name.trim().to_owned(), header: header.trim().to_owned() })
    }
}

/// `header` in snake case, or as it is if it has no letter or digit, like `#`.
fn normalize_header(header: &str) -> String {
    let snake_case = header.to_snake_case();
    if snake_case.is_empty() { header.trim().to_owned() } else { snake_case }
}

/// Where a reader's columns are among the headers of a file.
pub struct ColumnLayout<const N: usize> {
    pub indices: [Option<usize>; N],
    pub unread_headers: Vec<String>,
}

pub struct ColumnResolver<const N: usize> {
    columns: [LogColumn; N],
    /// For each column, the header that `--column` gives it.
    mapped_headers: [Option<String>; N],
    /// For each column, the normalised header to look for. Empty if the column is not read.
    match_keys: [String; N],
}

impl<const N: usize> ColumnResolver<N> {
    pub fn new(columns: [LogColumn; N], mappings: &[ColumnMapping]) -> Result<Self> {
        let names = columns.map(|column| column.name);
        let mut mapped_headers = [const { None }; N];
        let mut match_keys = names.map(str::to_owned);
        for ColumnMapping { name, header } in mappings {
            let Some(index) = names.iter().position(|known| known == name) else {
                bail!("--column {name}={header}: {}", suggest::describe_unknown("column", name, names));
            };
            if header.is_empty() && columns[index].is_required {
                bail!("--column {name}=: the column is required; give its header in the log");
            }
            if mapped_headers[index].replace(header.clone()).is_some() {
                bail!("--column {name} is given twice; keep one");
            }
            match_keys[index] = normalize_header(header);
        }
        // A header that is mapped to one column no longer matches another by default.
        for index in (0..N).filter(|index| mapped_headers[*index].is_none()) {
            if match_keys.iter().filter(|key| **key == match_keys[index]).count() > 1 {
                match_keys[index].clear();
            }
        }
        Ok(Self { columns, mapped_headers, match_keys })
    }

    /// The index of the column that `header` names.
    pub fn find_column(&self, header: &str) -> Option<usize> {
        let key = normalize_header(header);
        self.match_keys.iter().position(|known| !known.is_empty() && *known == key)
    }

    pub fn is_declared_absent(&self, name: &str) -> bool {
        let mut columns = self.columns.iter().zip(&self.mapped_headers);
        columns.any(|(column, header)| column.name == name && header.as_deref() == Some(""))
    }

    /// The names of the columns that every log has.
    pub fn list_required_names(&self) -> Vec<&'static str> {
        self.columns.iter().filter(|column| column.is_required).map(|column| column.name).collect()
    }

    /// Whether `fields` name every required column.
    pub fn is_header(&self, fields: &[String]) -> bool {
        let found: Vec<_> = fields.iter().filter_map(|field| self.find_column(field)).collect();
        (0..N).all(|index| !self.columns[index].is_required || found.contains(&index))
    }

    /// Finds each column among `headers`. Fails if one is duplicated, missing or ambiguous.
    pub fn resolve(&self, headers: &[String]) -> Result<ColumnLayout<N>, String> {
        let mut layout = ColumnLayout { indices: [None; N], unread_headers: vec![] };
        for (header_index, header) in headers.iter().enumerate().filter(|(_, header)| !header.is_empty()) {
            match self.find_column(header) {
                Some(column) if layout.indices[column].replace(header_index).is_some() => {
                    return Err(self.describe_duplicate(column));
                }
                Some(_) => {}
                None => layout.unread_headers.push(header.clone()),
            }
        }
        self.check_absent_columns(layout.indices.map(|index| index.is_some()), &layout.unread_headers)?;
        Ok(layout)
    }

    pub fn describe_duplicate(&self, column: usize) -> String {
        format!("there are two `{}` columns; remove or rename one", self.match_keys[column])
    }

    /// Fails if a column that is not present is required, mapped, or possibly among `unread_headers`.
    pub fn check_absent_columns(&self, is_present: [bool; N], unread_headers: &[String]) -> Result<(), String> {
        for index in (0..N).filter(|index| !is_present[*index]) {
            let LogColumn { name, is_required, ambiguous_headers } = self.columns[index];
            let is_ambiguous = |header: &&String| ambiguous_headers.contains(&normalize_header(header).as_str());
            match (self.mapped_headers[index].as_deref(), unread_headers.iter().find(is_ambiguous)) {
                (Some(""), _) => {}
                (Some(header), _) => return Err(describe_missing(name, header, unread_headers)),
                (None, _) if is_required => return Err(describe_missing(name, name, unread_headers)),
                (None, Some(header)) => {
                    return Err(format!(
                        "there is no `{name}` column, but there is `{}`; pass {} if that is the {name}, \
                         or --column {name}= if it is not",
                        header.escape_debug(),
                        format_flag(name, header),
                    ));
                }
                (None, None) => {}
            }
        }
        Ok(())
    }
}

fn format_flag(name: &str, header: &str) -> String {
    let quoted_header = shlex::try_quote(header).unwrap_or_default();
    format!("--column {name}={quoted_header}")
}

fn describe_missing(name: &str, expected_header: &str, unread_headers: &[String]) -> String {
    let remedy = match suggest::find_nearest(expected_header, unread_headers.iter().map(String::as_str)) {
        Some(header) => format!("if it is `{}`, pass {}", header.escape_debug(), format_flag(name, header)),
        None if unread_headers.is_empty() => "add it".to_owned(),
        None => {
            let listed = unread_headers.iter().take(MAX_LISTED_HEADERS).map(|header| format!("`{header:.40}`"));
            format!("add it, or pass --column {name}=HEADER with one of {}", listed.collect::<Vec<_>>().join(", "))
        }
    };
    format!("there is no `{}` column; {remedy}", expected_header.escape_debug())
}
