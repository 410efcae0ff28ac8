//! `fights.parquet`. Workers fill chunks of rows, and the columns of each row group are then encoded in parallel.
//!
//! The file's bytes depend only on its rows: not on the number of threads, and not on whether it was merged.

mod chunk;
mod column;
mod reader;

use super::manifest::FingerprintWriter;
use super::output_directory::StagedOutputDirectory;
use super::parquet::to_io_error;
use crate::batch::Runner;
use crate::error::{Error, IoContext, Result};
use crate::metric::Row;
use crate::plan::Plan;
use chunk::Chunk;
use column::{ColumnEncoder, ColumnKind, WRITE_OPTIONS};
use polars::prelude::{ArrowSchema, PolarsResult};
use polars_parquet::write::{DynIter, DynStreamingIterator, FileWriter, fallible_streaming_iterator};
use rayon::prelude::*;
use reader::RowReader;
use std::fs::File;
use std::io::BufWriter;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub const FILE: &str = "fights.parquet";

/// The writer keeps metadata for each row group until the end, so small groups would make memory grow with the rows.
const MAX_GROUP_ROW_COUNT: usize = 1 << 17;
/// Limits the memory of a row group with many columns.
const MAX_GROUP_CELL_COUNT: usize = 1 << 24;

/// Writes rows in the order in which they are reserved or appended.
pub struct RowWriter<'p> {
    plan: &'p Plan,
    /// The file's final path, for messages.
    path: PathBuf,
    writer: FileWriter<BufWriter<FingerprintWriter<File>>>,
    encoders: Vec<ColumnEncoder>,
    /// The first `chunk_count` hold the current row group. The others are kept for their allocations.
    chunks: Vec<Chunk>,
    chunk_count: usize,
    row_count: usize,
}

impl<'p> RowWriter<'p> {
    pub fn create(directory: &StagedOutputDirectory, plan: &'p Plan) -> Result<Self> {
        let (path, file) = (directory.path().join(FILE), BufWriter::new(directory.create_file(FILE)?));
        let kinds: Vec<_> = plan.schema.columns.iter().map(|column| ColumnKind::new(column, plan)).collect();
        let fields = plan.schema.columns.iter().zip(&kinds).map(|(column, kind)| kind.to_field(&column.name));
        let writer = FileWriter::try_new(file, fields.collect::<ArrowSchema>(), WRITE_OPTIONS);
        let writer = writer.map_err(to_io_error).with_io_context("write", &path)?;
        let parquet_types = writer.parquet_schema().fields().iter().cloned();
        let encoders = std::iter::zip(kinds, parquet_types)
            .map(|(kind, parquet_type)| ColumnEncoder::new(kind, parquet_type))
            .collect();
        Ok(Self { plan, path, writer, encoders, chunks: vec![], chunk_count: 0, row_count: 0 })
    }

    /// The number of rows that the current row group can still take.
    pub fn remaining_capacity(&self) -> u64 {
        (MAX_GROUP_ROW_COUNT.min(MAX_GROUP_CELL_COUNT / self.encoders.len()) - self.row_count) as u64
    }

    /// Adds `row_count` rows to the row group, in chunks of `chunk_size`. Returns those chunks with their sizes.
    fn add_chunks(&mut self, row_count: usize, chunk_size: usize) -> impl Iterator<Item = (&mut Chunk, usize)> {
        let first_chunk = self.chunk_count;
        self.chunk_count += row_count.div_ceil(chunk_size);
        self.row_count += row_count;
        self.chunks.resize_with(self.chunks.len().max(self.chunk_count), Chunk::default);
        let sizes = (0..row_count).step_by(chunk_size).map(move |offset| chunk_size.min(row_count - offset));
        self.chunks[first_chunk..].iter_mut().zip(sizes)
    }

    /// Reserves the next `row_count` rows. Each closure must be called with the offsets and rows of its chunk, once each.
    pub fn reserve_chunks(
        &mut self,
        row_count: u64,
        chunk_size: u64,
    ) -> impl Iterator<Item = impl FnMut(usize, &Row)> + Send {
        let plan = self.plan;
        self.add_chunks(row_count as usize, chunk_size as usize)
            .map(move |(chunk, size)| chunk.start_filling(plan, size))
    }

    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.remaining_capacity() == 0 { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let row_count = std::mem::take(&mut self.row_count);
        let chunks = &self.chunks[..std::mem::take(&mut self.chunk_count)];
        if row_count == 0 {
            return Ok(());
        }
        let encoders = self.encoders.par_iter_mut().enumerate().with_max_len(1);
        let columns: PolarsResult<Vec<_>> = encoders.map(|(index, encoder)| encoder.encode(chunks, index)).collect();
        let written = columns.and_then(|columns| {
            self.writer.write(
                row_count as u64,
                DynIter::new(columns.into_iter().map(|pages| {
                    Ok(DynStreamingIterator::new(fallible_streaming_iterator::convert(
                        pages.iter().map(PolarsResult::Ok),
                    )))
                })),
            )
        });
        written.map_err(to_io_error).with_io_context("write", &self.path)
    }

    /// Appends the rows of the file at `path`, which must be exactly those of `fights`.
    ///
    /// Columns and labels are matched by name. A column that an earlier release did not write is null.
    pub fn append_file(&mut self, path: &Path, fights: Range<u64>, runner: &Runner) -> Result<()> {
        let (reader, mut expected_fights) = (RowReader::open(path)?, fights);
        let mismatch_error =
            || Error::invalid_file(path, None, "the rows are not those of its shard; run that shard again");
        let fight_column = self.plan.schema.columns.iter().position(|column| column.name == "fight");
        for group in 0..reader.group_count() {
            runner.check_cancelled()?;
            let columns = self.plan.schema.columns.par_iter().zip(&self.encoders).with_max_len(1);
            let columns = columns.map(|(column, encoder)| reader.read_column(group, &column.name, encoder.kind()));
            let source = Chunk::from_columns(reader.get_row_count(group), columns.collect::<Result<_>>()?);
            let mut fight_indices = fight_column.into_iter().flat_map(|column| source.list_cells(column));
            if !fight_indices.all(|index| Some(index) == expected_fights.next()) {
                return Err(mismatch_error());
            }
            self.append_chunk(&source)?;
            runner.report_progress(source.row_count() as u64);
        }
        if expected_fights.is_empty() { Ok(()) } else { Err(mismatch_error()) }
    }

    fn append_chunk(&mut self, source: &Chunk) -> Result<()> {
        let mut offset = 0;
        while offset < source.row_count() {
            let row_count = (source.row_count() - offset).min(self.remaining_capacity() as usize);
            for (chunk, _) in self.add_chunks(row_count, row_count) {
                *chunk = source.slice(offset..offset + row_count);
            }
            offset += row_count;
            self.flush_if_full()?;
        }
        Ok(())
    }

    /// Completes the file, and lists it in the manifest of `directory`.
    pub fn finish(mut self, directory: &mut StagedOutputDirectory) -> Result<()> {
        self.flush()?;
        self.writer.end(None).map_err(to_io_error).with_io_context("write", &self.path)?;
        let file = self.writer.into_inner().into_inner().map_err(|error| error.into_error());
        directory.record_file(FILE, file.with_io_context("write", &self.path)?.get_fingerprint());
        Ok(())
    }
}
