//! Streams the named fields of a game's log, in CSV, JSON Lines, a JSON array or Parquet.
//!
//! Every record is either passed to the caller or reported as an error with its file and line.

mod columns;
mod csv;
mod format;
mod json;
mod parquet;

pub use columns::{ColumnMapping, LogColumn};
pub use format::{LogFormat, compress_for_path, has_log_extension};

use crate::error::{Error, Result};
use columns::ColumnResolver;
use std::borrow::Cow;
use std::fmt;
use std::path::Path;

/// The maximum length of one record, in bytes.
const MAX_RECORD_LENGTH: usize = 1 << 20;

/// Where a record is in its file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogPosition {
    /// The first line of a record in CSV or JSON Lines.
    Line(u64),
    /// A row of Parquet, or an element of a JSON array.
    Row(u64),
}

impl fmt::Display for LogPosition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(formatter, "line {line}"),
            Self::Row(row) => write!(formatter, "row {row}"),
        }
    }
}

impl LogPosition {
    /// An error about the record at this position of `path`.
    pub fn to_error(self, path: &Path, message: impl fmt::Display) -> Error {
        match self {
            Self::Line(line) => Error::invalid_file(path, Some(line), message.to_string()),
            Self::Row(_) => Error::invalid_file(path, None, format!("{self}: {message}")),
        }
    }
}

/// One record of a log.
#[derive(Clone, Copy, Debug)]
pub struct LogRecord<'a, const N: usize> {
    /// In the order of the reader's columns, trimmed of whitespace and quotes. `None` if the file or the JSON object
    /// has no such column. A null is empty, and the items of a list are joined by `+`.
    pub fields: [Option<&'a str>; N],
    pub position: LogPosition,
    /// The file's delimiter, if it is CSV.
    pub delimiter: Option<u8>,
}

/// Consumes a record, or says what is wrong with it.
trait RecordHandler<const N: usize>: FnMut(LogRecord<N>) -> Result<(), String> {}

impl<const N: usize, F: FnMut(LogRecord<N>) -> Result<(), String>> RecordHandler<N> for F {}

/// Reads logs that have `N` known columns.
pub struct LogReader<const N: usize> {
    resolver: ColumnResolver<N>,
    is_key_value: fn(&str) -> bool,
}

impl<const N: usize> LogReader<N> {
    /// A reader of `columns`, under the headers that `mappings` give.
    ///
    /// `is_key_value` recognises a value that every record has, such as a rarity. It finds the CSV rows that would be
    /// lost above the header or between two stray quotes.
    pub fn new(columns: [LogColumn; N], mappings: &[ColumnMapping], is_key_value: fn(&str) -> bool) -> Result<Self> {
        Ok(Self { resolver: ColumnResolver::new(columns, mappings)?, is_key_value })
    }

    /// Whether `--column NAME=` says that the logs have no column `name`.
    pub fn is_declared_absent(&self, name: &str) -> bool {
        self.resolver.is_declared_absent(name)
    }

    /// Passes each record of `path` to `handle_record`, and returns the headers of the columns that were not read.
    ///
    /// `handle_record` must reject a record that is made of headers, and must change nothing when it rejects one:
    /// that is how the second header of two concatenated CSV files is found.
    pub fn read_file(
        &self,
        path: &Path,
        handle_record: impl FnMut(LogRecord<N>) -> Result<(), String>,
    ) -> Result<Vec<String>> {
        match LogFormat::from_path(path)? {
            LogFormat::Csv => csv::read_records(self, path, handle_record),
            LogFormat::Json => json::read_records(&self.resolver, path, handle_record),
            LogFormat::Parquet => parquet::read_records(&self.resolver, path, handle_record),
        }
    }
}

/// Decodes UTF-8, replacing invalid bytes.
fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    // Strict validation is faster than lossy decoding.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Trims whitespace, quotes and byte order marks from both ends of `field`.
fn trim_field(field: &str) -> &str {
    field.trim_matches(|character: char| character.is_whitespace() || matches!(character, '"' | '\'' | '\u{feff}'))
}

/// Whether `field` is empty, or is how some language or spreadsheet writes a missing value.
pub fn is_missing_value(field: &str) -> bool {
    const SPELLINGS: [&str; 12] = ["", "-", "none", "(none)", "null", "nil", "na", "n/a", "#n/a", "<na>", "nan", "\\n"];
    SPELLINGS.iter().any(|spelling| spelling.eq_ignore_ascii_case(field))
}
