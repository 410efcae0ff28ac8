//! Reads JSON Lines, or one JSON array of objects, without allocating for each record.

use super::columns::ColumnResolver;
use super::format::{READABLE_FORMATS, open_text};
use super::{LogPosition, LogRecord, MAX_RECORD_LENGTH, RecordHandler, decode_text, trim_field};
use crate::error::{Error, IoContext, Result};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt::{self, Write};
use std::io::{BufReader, Read};
use std::path::Path;

/// The maximum number of distinct keys whose column is cached.
const MAX_CACHED_KEYS: usize = 256;
/// The number of bytes of JSON Lines that are read at once.
const CHUNK_LENGTH: u64 = 1 << 16;

/// Implements `DeserializeSeed` for a type that is its own visitor.
macro_rules! impl_seed {
    ([$($generics:tt)*] $visitor:ty, $method:ident) => {
        impl<'de, $($generics)*> DeserializeSeed<'de> for $visitor {
            type Value = <Self as Visitor<'de>>::Value;

            fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
                deserializer.$method(self)
            }
        }
    };
}

/// Appends a JSON value to a buffer as text.
struct FieldVisitor<'a>(&'a mut String);

impl_seed!([] FieldVisitor<'_>, deserialize_any);

impl FieldVisitor<'_> {
    fn append<E: de::Error>(self, value: impl fmt::Display) -> Result<(), E> {
        write!(self.0, "{value}").map_err(E::custom)
    }
}

impl<'de> Visitor<'de> for FieldVisitor<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string, a number or a list")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.push_str(text);
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.append(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.append(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.append(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.append(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let start = self.0.len();
        while items.next_element_seed(FieldVisitor(self.0))?.is_some() {
            self.0.push('+');
        }
        self.0.truncate(start.max(self.0.len().saturating_sub(1)));
        Ok(())
    }

    /// Lua has one type for lists and objects, and writes an empty list as `{}`.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        match entries.next_key::<IgnoredAny>()? {
            None => Ok(()),
            Some(_) => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}

/// Resolves keys to columns, and caches the results.
struct KeyCache<'a, const N: usize> {
    resolver: &'a ColumnResolver<N>,
    /// In order of first appearance.
    keys: Vec<(String, Option<usize>)>,
    /// The index of the key that is expected next. Most logs write their keys in one order.
    next_index: usize,
}

impl_seed!([const N: usize] &mut KeyCache<'_, N>, deserialize_str);

impl<const N: usize> Visitor<'_> for &mut KeyCache<'_, N> {
    type Value = Option<usize>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Option<usize>, E> {
        let mut indices = (self.next_index..self.keys.len()).chain(0..self.next_index);
        if let Some(index) = indices.find(|index| self.keys[*index].0 == key) {
            self.next_index = index + 1;
            return Ok(self.keys[index].1);
        }
        let column = self.resolver.find_column(key);
        if self.keys.len() < MAX_CACHED_KEYS {
            self.keys.push((key.to_owned(), column));
        }
        Ok(column)
    }
}

/// Parses objects into buffers that are reused.
struct ObjectParser<'a, const N: usize> {
    cache: KeyCache<'a, N>,
    fields: [String; N],
    /// The columns of the last object.
    is_present: [bool; N],
    /// The columns of any object so far. Many writers omit an empty field, so a column need only be in one object.
    was_present: [bool; N],
}

impl_seed!([const N: usize] &mut ObjectParser<'_, N>, deserialize_map);

impl<'de, const N: usize> Visitor<'de> for &mut ObjectParser<'_, N> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        (self.is_present, self.cache.next_index) = ([false; N], 0);
        while let Some(column) = entries.next_key_seed(&mut self.cache)? {
            let Some(column) = column else {
                entries.next_value::<IgnoredAny>()?;
                continue;
            };
            if self.is_present[column] {
                return Err(de::Error::custom(self.cache.resolver.describe_duplicate(column)));
            }
            (self.is_present[column], self.was_present[column]) = (true, true);
            self.fields[column].clear();
            entries.next_value_seed(FieldVisitor(&mut self.fields[column]))?;
        }
        Ok(())
    }
}

impl<const N: usize> ObjectParser<'_, N> {
    fn list_unread_keys(&self) -> Vec<String> {
        self.cache.keys.iter().filter(|(_, column)| column.is_none()).map(|(key, _)| key.clone()).collect()
    }

    fn check_absent_columns(&self) -> Result<(), String> {
        self.cache.resolver.check_absent_columns(self.was_present, &self.list_unread_keys())
    }

    /// Passes the last object to `handle_record`.
    fn emit_record(&self, position: LogPosition, handle_record: &mut impl RecordHandler<N>) -> Result<(), String> {
        let fields = std::array::from_fn(|column| self.is_present[column].then(|| trim_field(&self.fields[column])));
        handle_record(LogRecord { fields, position, delimiter: None }).map_err(|message| {
            match self.check_absent_columns() {
                Ok(()) => message,
                Err(absent_column) => format!("{message}. Up to here, {absent_column}"),
            }
        })
    }
}

/// Streams the elements of an array.
struct ArrayVisitor<'a, 'b, const N: usize, H> {
    parser: &'a mut ObjectParser<'b, N>,
    handle_record: H,
}

impl<'de, const N: usize, H: RecordHandler<N>> Visitor<'de> for ArrayVisitor<'_, '_, N, H> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut objects: A) -> Result<(), A::Error> {
        let mut row = 0;
        while objects.next_element_seed(&mut *self.parser)?.is_some() {
            row += 1;
            let position = LogPosition::Row(row);
            let result = self.parser.emit_record(position, &mut self.handle_record);
            result.map_err(|message| de::Error::custom(format!("{position}: {message}")))?;
        }
        Ok(())
    }
}

/// The message of `error`, without serde's line and column if it is about the data.
fn describe_json_error(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    if error.is_data() || error.is_io() {
        return cause.to_owned();
    }
    format!(
        "invalid JSON at column {}: {cause}; write one whole object on each line; {READABLE_FORMATS}",
        error.column()
    )
}

fn read_array<const N: usize>(
    text: impl Read,
    path: &Path,
    parser: &mut ObjectParser<N>,
    handle_record: impl RecordHandler<N>,
) -> Result<()> {
    let mut deserializer = serde_json::Deserializer::from_reader(BufReader::new(text));
    let result = deserializer.deserialize_seq(ArrayVisitor { parser, handle_record }).and_then(|()| deserializer.end());
    result.map_err(|error| LogPosition::Line(error.line().max(1) as u64).to_error(path, describe_json_error(&error)))
}

fn parse_line<const N: usize>(
    line: &str,
    position: LogPosition,
    parser: &mut ObjectParser<N>,
    handle_record: &mut impl RecordHandler<N>,
) -> Result<(), String> {
    // A concatenated file can start with a byte order mark.
    let line = line.strip_prefix('\u{feff}').unwrap_or(line).trim_ascii_end();
    if line.is_empty() {
        return Ok(());
    }
    let mut deserializer = serde_json::Deserializer::from_str(line);
    let parsed = parser.deserialize(&mut deserializer).and_then(|()| deserializer.end());
    parsed.map_err(|error| describe_json_error(&error))?;
    parser.emit_record(position, handle_record)
}

/// Decodes and splits a chunk of lines at a time, which is faster than `BufRead::lines`.
fn read_lines<const N: usize>(
    mut text: impl Read,
    path: &Path,
    parser: &mut ObjectParser<N>,
    mut handle_record: impl RecordHandler<N>,
) -> Result<()> {
    let (mut buffer, mut line_count, mut is_at_end) = (vec![], 0, false);
    while !is_at_end {
        is_at_end = text.by_ref().take(CHUNK_LENGTH).read_to_end(&mut buffer).with_io_context("read", path)? == 0;
        buffer.extend(is_at_end.then_some(b'\n'));
        let complete_length = memchr::memrchr(b'\n', &buffer).map_or(0, |index| index + 1);
        let (lines, mut start) = (decode_text(&buffer[..complete_length]), 0);
        for end in memchr::memchr_iter(b'\n', lines.as_bytes()) {
            line_count += 1;
            let position = LogPosition::Line(line_count);
            let result = parse_line(&lines[start..end], position, parser, &mut handle_record);
            result.map_err(|message| position.to_error(path, message))?;
            start = end + 1;
        }
        buffer.drain(..complete_length);
        if buffer.len() > MAX_RECORD_LENGTH {
            let message = "the line is longer than the limit of 1 MiB; write one object on each line";
            return Err(LogPosition::Line(line_count + 1).to_error(path, message));
        }
    }
    Ok(())
}

pub(super) fn read_records<const N: usize>(
    resolver: &ColumnResolver<N>,
    path: &Path,
    handle_record: impl RecordHandler<N>,
) -> Result<Vec<String>> {
    let mut parser = ObjectParser {
        cache: KeyCache { resolver, keys: vec![], next_index: 0 },
        fields: [const { String::new() }; N],
        is_present: [false; N],
        was_present: [false; N],
    };
    let (mut text, mut start) = (open_text(path)?, vec![]);
    text.by_ref().take(1 << 10).read_to_end(&mut start).with_io_context("read", path)?;
    let text = start.chain(text);
    if start.trim_ascii_start().starts_with(b"[") {
        read_array(text, path, &mut parser, handle_record)?;
    } else {
        read_lines(text, path, &mut parser, handle_record)?;
    }
    if !parser.cache.keys.is_empty() {
        parser.check_absent_columns().map_err(|message| Error::invalid_file(path, None, message))?;
    }
    Ok(parser.list_unread_keys())
}
