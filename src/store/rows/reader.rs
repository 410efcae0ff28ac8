//! Reads the columns of a stored `fights.parquet` by name, one row group at a time.

use super::chunk::{Cell, NULL, collapse_constant};
use super::column::ColumnKind;
use crate::error::{IoContext, Result};
use crate::store::parquet::catch_decode_errors;
use polars::prelude::{PolarsResult, polars_bail, polars_err};
use polars_arrow::array::{Array, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::types::NativeType;
use polars_parquet::read::{BasicDecompressor, FileMetadata, PageReader, column_iter_to_arrays, read_metadata};
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

pub struct RowReader<'a> {
    path: &'a Path,
    metadata: FileMetadata,
}

impl<'a> RowReader<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let mut file = File::open(path).with_io_context("read", path)?;
        Ok(Self { path, metadata: catch_decode_errors(path, || read_metadata(&mut file))? })
    }

    pub fn group_count(&self) -> usize {
        self.metadata.row_groups.len()
    }

    pub fn get_row_count(&self, group: usize) -> usize {
        self.metadata.row_groups[group].num_rows()
    }

    /// The cells of the column `name` in row group `group`, as a chunk holds them. Null if there is no such column.
    pub fn read_column(&self, group: usize, name: &str, kind: &ColumnKind) -> Result<Vec<Cell>> {
        let Some(column) =
            self.metadata.row_groups[group].columns_under_root_iter(name).and_then(|mut leaves| leaves.next())
        else {
            return Ok(vec![NULL]);
        };
        catch_decode_errors(self.path, || {
            let (byte_range, mut file, mut bytes) = (column.byte_range(), File::open(self.path)?, vec![]);
            file.seek(SeekFrom::Start(byte_range.start))?;
            file.take(byte_range.end - byte_range.start).read_to_end(&mut bytes)?;
            let pages = PageReader::new(Cursor::new(bytes.into()), column, vec![], usize::MAX);
            let mut field = kind.to_field(name);
            if let ColumnKind::Label(_) = kind {
                field.dtype = ArrowDataType::Utf8View;
            }
            let types = vec![&column.descriptor().descriptor.primitive_type];
            let (arrays, _) = column_iter_to_arrays(vec![BasicDecompressor::new(pages, vec![])], types, field, None)?;
            let mut cells = Vec::new();
            arrays.iter().try_for_each(|array| append_cells(&mut cells, array.as_ref(), kind))?;
            if cells.len() != self.get_row_count(group) {
                polars_bail!(ComputeError: "column `{name}` is incomplete");
            }
            Ok(collapse_constant(cells))
        })
    }
}

fn downcast<T: 'static>(array: &dyn Array) -> PolarsResult<&T> {
    array.as_any().downcast_ref().ok_or_else(|| polars_err!(ComputeError: "a column has an unexpected type"))
}

fn append_numbers<T: NativeType>(cells: &mut Vec<Cell>, array: &PrimitiveArray<T>, to_cell: impl Fn(T) -> Cell) {
    match array.validity() {
        None => cells.extend(array.values_iter().map(|value| to_cell(*value))),
        Some(_) => cells.extend(array.iter().map(|value| value.map_or(NULL, |value| to_cell(*value)))),
    }
}

fn append_cells(cells: &mut Vec<Cell>, array: &dyn Array, kind: &ColumnKind) -> PolarsResult<()> {
    match kind {
        ColumnKind::Integer => append_numbers(cells, downcast(array)?, i64::cast_unsigned),
        ColumnKind::Float => append_numbers(cells, downcast(array)?, f64::to_bits),
        ColumnKind::Label(labels) => {
            for name in downcast::<Utf8ViewArray>(array)? {
                let find_index = |name| {
                    labels.find_index(name).ok_or_else(|| polars_err!(ComputeError: "its scenario has no `{name}`"))
                };
                cells.push(name.map_or(Ok(NULL), find_index)?);
            }
        }
    }
    Ok(())
}
