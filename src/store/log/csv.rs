//! Reads CSV as a program writes it or a spreadsheet saves it, including several files concatenated.

use super::columns::ColumnLayout;
use super::format::{READABLE_FORMATS, open_text};
use super::{LogPosition, LogReader, LogRecord, MAX_RECORD_LENGTH, RecordHandler, decode_text, trim_field};
use crate::error::{Error, IoContext, Result};
use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::Read;
use std::path::Path;

/// The header must be within this many bytes of the start.
const HEADER_SEARCH_LENGTH: u64 = 1 << 16;
/// The header must be among this many first records.
const HEADER_SEARCH_RECORD_COUNT: usize = 200;

#[derive(Clone, Copy)]
struct Dialect {
    delimiter: u8,
    /// With CRLF this is LF, and the CR is trimmed from the last field, which keeps line numbers exact.
    terminator: u8,
}

impl Dialect {
    fn build_reader<R: Read>(self, text: R) -> Reader<R> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.delimiter).terminator(Terminator::Any(self.terminator)).buffer_capacity(1 << 16);
        builder.has_headers(false).flexible(true).from_reader(text)
    }
}

fn decode_record(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|field| trim_field(&decode_text(field)).to_owned()).collect()
}

fn is_blank(field: &[u8]) -> bool {
    field.trim_ascii().is_empty()
}

/// The dialect and the index of the first record that names the most columns.
fn find_header<const N: usize>(log: &LogReader<N>, start: &[u8]) -> Option<(Dialect, u64)> {
    let terminator = if start.contains(&b'\n') || !start.contains(&b'\r') { b'\n' } else { b'\r' };
    let candidates = b",;\t|".iter().flat_map(|delimiter| {
        let dialect = Dialect { delimiter: *delimiter, terminator };
        let records = dialect.build_reader(start).into_byte_records().flatten().take(HEADER_SEARCH_RECORD_COUNT);
        records.zip(0..).map(move |(record, index)| {
            let fields = decode_record(&record);
            let known_count = fields.iter().filter(|field| log.resolver.find_column(field).is_some()).count();
            // Of complete headers the first wins, even if a concatenated file has more optional columns.
            (if log.resolver.is_header(&fields) { usize::MAX } else { known_count }, dialect, index)
        })
    });
    let best = candidates.filter(|(score, ..)| *score > 0).min_by_key(|(score, _, index)| (Reverse(*score), *index));
    best.map(|(_, dialect, index)| (dialect, index))
}

/// Fails once more than [`MAX_RECORD_LENGTH`] bytes have been read since `record_length` was reset.
struct LimitedReader<R> {
    text: R,
    record_length: usize,
    is_at_end: bool,
}

impl<R: Read> Read for LimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.record_length > MAX_RECORD_LENGTH {
            return Err(std::io::Error::other("the row is longer than the limit of 1 MiB; is a quote left open?"));
        }
        let length = self.text.read(buffer)?;
        (self.record_length, self.is_at_end) = (self.record_length + length, length == 0);
        Ok(length)
    }
}

/// The header that applies to the records being read.
struct Header<const N: usize> {
    layout: ColumnLayout<N>,
    field_count: usize,
}

struct CsvParser<'a, const N: usize> {
    log: &'a LogReader<N>,
    dialect: Dialect,
    /// `None` above the first header.
    header: Option<Header<N>>,
    unread_headers: Vec<String>,
}

impl<const N: usize> CsvParser<'_, N> {
    fn set_header(&mut self, fields: &[String]) -> Result<(), String> {
        let layout = self.log.resolver.resolve(fields)?;
        self.unread_headers.extend(layout.unread_headers.iter().cloned());
        self.unread_headers.sort();
        self.unread_headers.dedup();
        self.header = Some(Header { layout, field_count: fields.len() });
        Ok(())
    }

    /// Whether `fields` are enough for a record, and one of them is a key value.
    fn is_data<'f>(&self, fields: impl Iterator<Item = &'f [u8]>) -> bool {
        let fields: Vec<_> = fields.collect();
        fields.len() >= self.log.resolver.list_required_names().len()
            && fields.iter().any(|field| (self.log.is_key_value)(trim_field(&decode_text(field))))
    }

    /// A quoted field may span lines, but two stray quotes would turn the rows between them into one field.
    fn check_multiline_fields(&self, record: &ByteRecord, last_line: u64) -> Result<(), String> {
        let Dialect { delimiter, terminator } = self.dialect;
        let mut multiline_fields = record.iter().filter(|field| field.contains(&terminator));
        let contains_row = |field: &[u8]| {
            field.contains(&delimiter) && self.is_data(field.split(|byte| [delimiter, terminator].contains(byte)))
        };
        if multiline_fields.any(contains_row) {
            return Err(format!(
                "a quote that opens here closes on line {last_line}, and the text between looks like rows; \
                 close or remove the quote"
            ));
        }
        Ok(())
    }

    fn parse_record(
        &mut self,
        record: &ByteRecord,
        position: LogPosition,
        handle_record: &mut impl RecordHandler<N>,
    ) -> Result<(), String> {
        let Some(header) = &self.header else {
            let is_data = self.is_data(record.iter());
            return if is_data {
                Err("this row is above the header; move the header to the top".into())
            } else {
                Ok(())
            };
        };
        let result = header.extract_fields(record).and_then(|fields| {
            let fields = fields.each_ref().map(|field| field.as_deref().map(trim_field));
            handle_record(LogRecord { fields, position, delimiter: Some(self.dialect.delimiter) })
        });
        // A concatenated file repeats the header, possibly with its columns in another order.
        result.or_else(|message| {
            let fields = decode_record(record);
            if self.log.resolver.is_header(&fields) { self.set_header(&fields) } else { Err(message) }
        })
    }
}

impl<const N: usize> Header<N> {
    fn extract_fields<'r>(&self, record: &'r ByteRecord) -> Result<[Option<Cow<'r, str>>; N], String> {
        let has_all_columns = self.layout.indices.iter().flatten().all(|index| *index < record.len());
        let has_extra_fields = record.len() > self.field_count && !record.iter().skip(self.field_count).all(is_blank);
        if !has_all_columns || has_extra_fields {
            return Err(format!(
                "the header has {} fields and this row {}; quote a field that contains the delimiter, \
                 and keep the delimiter before an empty one",
                self.field_count,
                record.len()
            ));
        }
        Ok(self.layout.indices.map(|index| index.map(|index| decode_text(&record[index]))))
    }
}

pub(super) fn read_records<const N: usize>(
    log: &LogReader<N>,
    path: &Path,
    mut handle_record: impl RecordHandler<N>,
) -> Result<Vec<String>> {
    let (mut text, mut start) = (open_text(path)?, vec![]);
    text.by_ref().take(HEADER_SEARCH_LENGTH).read_to_end(&mut start).with_io_context("read", path)?;
    let (dialect, header_index) = find_header(log, &start).ok_or_else(|| {
        let message = format!(
            "read as CSV, it has no header with the columns {}; add one, or map the log's own headers with \
             --column NAME=HEADER. The extension gives the format, and {READABLE_FORMATS}",
            log.resolver.list_required_names().join(", ")
        );
        Error::invalid_file(path, None, message)
    })?;

    // With one more terminator, only a record with an open quote reaches the end of the text.
    let final_terminator = [dialect.terminator];
    let text = start.chain(text).chain(&final_terminator[..]);
    let mut reader = dialect.build_reader(LimitedReader { text, record_length: 0, is_at_end: false });
    let mut parser = CsvParser { log, dialect, header: None, unread_headers: vec![] };
    let (mut record, mut last_line) = (ByteRecord::new(), 0);
    while reader
        .read_byte_record(&mut record)
        .map_err(|error| LogPosition::Line(last_line + 1).to_error(path, error))?
    {
        if reader.get_ref().is_at_end {
            let message = "a quote is opened and never closed; close or remove it";
            return Err(LogPosition::Line(last_line + 1).to_error(path, message));
        }
        reader.get_mut().record_length = 0;
        let previous_line = last_line;
        let is_single_line = dialect.terminator == b'\n' && reader.position().line() == previous_line + 2;
        let count_breaks = || record.as_slice().iter().filter(|byte| **byte == dialect.terminator).count() as u64;
        let break_count = if is_single_line { 0 } else { count_breaks() };
        // The reader counts only LF as a line break, and skips empty lines.
        last_line = (reader.position().line() - 1).max(previous_line + 1 + break_count);
        let position = LogPosition::Line(last_line - break_count);
        if break_count > 0 {
            parser.check_multiline_fields(&record, last_line).map_err(|message| position.to_error(path, message))?;
        }
        let result = if reader.position().record() == header_index + 1 {
            parser.set_header(&decode_record(&record))
        } else if is_blank(record.as_slice()) {
            Ok(())
        } else {
            parser.parse_record(&record, position, &mut handle_record)
        };
        result.map_err(|message| position.to_error(path, message))?;
    }
    Ok(parser.unread_headers)
}
