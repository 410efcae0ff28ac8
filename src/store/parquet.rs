//! Small tables to Parquet, and Parquet files of any size back, a slice at a time.

use crate::error::{Error, IoContext, Result};
use crate::table::{StoredColumn, Table};
use polars::prelude::*;
use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Once;

const MAX_SLICE_ROW_COUNT: usize = 1 << 18;

/// A polars error as the I/O error that it wraps.
pub fn to_io_error(error: PolarsError) -> std::io::Error {
    match error {
        PolarsError::IO { error, .. } => std::io::Error::new(error.kind(), error.to_string()),
        other => std::io::Error::other(other.to_string()),
    }
}

/// A writer that stays on its caller's thread, so that `--threads` holds.
pub fn create_writer<W: Write>(sink: W) -> ParquetWriter<W> {
    ParquetWriter::new(sink).with_compression(ParquetCompression::Snappy).set_parallel(false)
}

pub fn encode_table(table: &Table) -> std::io::Result<Vec<u8>> {
    let columns = table.to_stored_columns().into_iter().map(|(name, cells)| match cells {
        StoredColumn::Text(texts) => Column::new(name.into(), texts),
        StoredColumn::Counts(counts) => Column::new(name.into(), counts.iter().map(|n| *n as i64).collect::<Vec<_>>()),
        StoredColumn::Floats(floats) => Column::new(name.into(), floats),
    });
    let (frame, mut bytes) = (DataFrame::new(table.row_count(), columns.collect()).map_err(to_io_error)?, vec![]);
    let mut file = create_writer(&mut bytes).batched(frame.schema()).map_err(to_io_error)?;
    file.write_batch(&frame).and_then(|()| file.finish()).map_err(to_io_error)?;
    drop(file);
    Ok(bytes)
}

fn open_reader(path: &Path) -> Result<ParquetReader<File>> {
    Ok(ParquetReader::new(File::open(path).with_io_context("read", path)?).read_parallel(ParallelStrategy::None))
}

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Calls `decode`, and reports its error as a corrupt file. polars panics on some such files, so this catches that too.
pub fn catch_decode_errors<T>(path: &Path, decode: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let default_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            if !IS_DECODING.get() {
                default_hook(info);
            }
        }));
    });
    IS_DECODING.set(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    IS_DECODING.set(false);
    result.unwrap_or_else(|_| Err(polars_err!(ComputeError: "its data cannot be decoded"))).map_err(|error| {
        Error::invalid_file(path, None, format!("the file is not Parquet, or is damaged ({error}); write it again"))
    })
}

pub fn read_column_names(path: &Path) -> Result<Vec<String>> {
    let mut reader = open_reader(path)?;
    Ok(catch_decode_errors(path, || reader.schema())?.iter_names().map(ToString::to_string).collect())
}

/// Calls `on_slice` with the rows in order. Each slice opens the file anew, so that its mapping never stays in memory.
pub fn for_each_slice(
    path: &Path,
    columns: Option<Vec<String>>,
    mut on_slice: impl FnMut(DataFrame) -> Result<()>,
) -> Result<()> {
    let mut reader = open_reader(path)?;
    let (metadata, mut first_row) = (catch_decode_errors(path, || reader.get_metadata().cloned())?, 0);
    for row_count in metadata.row_groups.iter().map(|group| group.num_rows()) {
        for offset in (0..row_count).step_by(MAX_SLICE_ROW_COUNT) {
            let slice = (first_row + offset, MAX_SLICE_ROW_COUNT.min(row_count - offset));
            let mut reader = open_reader(path)?.with_columns(columns.clone()).with_slice(Some(slice));
            reader.set_metadata(metadata.clone());
            on_slice(catch_decode_errors(path, || reader.finish())?)?;
        }
        first_row += row_count;
    }
    Ok(())
}
