//! Reads a log in Parquet, such as a run's `fights.parquet`.

use super::columns::ColumnResolver;
use super::{LogPosition, LogRecord, RecordHandler, trim_field};
use crate::error::{Error, Result};
use crate::store::parquet::{for_each_slice, read_column_names};
use polars::prelude::*;
use std::path::Path;

fn cast_to_text(column: &Column) -> PolarsResult<StringChunked> {
    if column.dtype().is_decimal() {
        // As text, a decimal has trailing zeros, and 2.000 could be mistaken for two thousand.
        return cast_to_text(&column.cast(&DataType::Float64)?);
    }
    if !column.dtype().is_list() {
        return column.cast(&DataType::String)?.str().cloned();
    }
    let lists = column.cast(&DataType::List(Box::new(DataType::String)))?;
    let joined = lists
        .list()?
        .amortized_iter()
        .map(|list| Some(list?.as_ref().str().ok()?.iter().flatten().collect::<Vec<_>>().join("+")));
    Ok(joined.collect())
}

pub(super) fn read_records<const N: usize>(
    resolver: &ColumnResolver<N>,
    path: &Path,
    mut handle_record: impl RecordHandler<N>,
) -> Result<Vec<String>> {
    let headers = read_column_names(path)?;
    let layout = resolver.resolve(&headers).map_err(|message| Error::invalid_file(path, None, message))?;
    let selected_headers = layout.indices.map(|index| index.map(|index| &headers[index]));
    let mut row = 0;
    for_each_slice(path, Some(selected_headers.into_iter().flatten().cloned().collect()), |slice| {
        let read_column = |header: &String| {
            slice.column(header).and_then(cast_to_text).map_err(|error| {
                Error::invalid_file(path, None, format!("column `{header}` cannot be read as text: {error}"))
            })
        };
        let columns = selected_headers.iter().map(|header| header.map(read_column).transpose());
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let mut cursors: Vec<_> = columns.iter().map(|column| column.as_ref().map(StringChunked::iter)).collect();
        (0..slice.height()).try_for_each(|_| {
            row += 1;
            let fields = std::array::from_fn(|column| {
                cursors[column].as_mut().map(|cursor| trim_field(cursor.next().flatten().unwrap_or_default()))
            });
            let position = LogPosition::Row(row);
            handle_record(LogRecord { fields, position, delimiter: None })
                .map_err(|message| position.to_error(path, message))
        })
    })?;
    Ok(layout.unread_headers)
}
