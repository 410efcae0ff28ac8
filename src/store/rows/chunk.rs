//! Consecutive rows in memory, by column.

use crate::metric::{CellValue, Row};
use crate::plan::Plan;
use std::ops::Range;

/// A float's bits, an integer, a label's index, or [`NULL`].
pub type Cell = u64;

/// No value of any column has these bits.
pub const NULL: Cell = u64::MAX;

#[derive(Default)]
pub struct Chunk {
    row_count: usize,
    /// A column whose cells are all equal, as most are, holds only one.
    columns: Vec<Vec<Cell>>,
}

/// Reduces `cells` to one if they are all equal.
pub fn collapse_constant(mut cells: Vec<Cell>) -> Vec<Cell> {
    if cells.iter().all(|cell| *cell == cells[0]) {
        cells.truncate(1);
        cells.shrink_to_fit();
    }
    cells
}

impl Chunk {
    /// Each of `columns` has `row_count` cells, or one.
    pub fn from_columns(row_count: usize, columns: Vec<Vec<Cell>>) -> Self {
        Self { row_count, columns }
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// The cells of `column`: one for each row, or a single one that stands for all rows.
    pub fn get_column(&self, column: usize) -> &[Cell] {
        &self.columns[column]
    }

    /// A cell of `column` for each row.
    pub fn list_cells(&self, column: usize) -> impl Iterator<Item = Cell> {
        self.columns[column].iter().copied().cycle().take(self.row_count)
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        let slice_column = |cells: &Vec<Cell>| match cells.len() {
            1 => cells.clone(),
            _ => collapse_constant(cells[rows.clone()].to_vec()),
        };
        Self { row_count: rows.len(), columns: self.columns.iter().map(slice_column).collect() }
    }

    /// Returns a closure that takes `row_count` rows with their offsets, in any order, and then replaces this chunk's.
    ///
    /// Rows are collected in row-major order, which stays in the CPU cache, and then transposed together.
    pub fn start_filling(&mut self, plan: &Plan, row_count: usize) -> impl FnMut(usize, &Row) {
        let column_count = plan.schema.columns.len();
        let (mut cells, mut remaining_count) = (vec![0; row_count * column_count], row_count);
        move |offset, row| {
            let mut row_cells = cells[offset * column_count..][..column_count].iter_mut();
            row.for_each_column(
                &plan.schema,
                #[inline(always)]
                |column_type, number| {
                    let Some(cell) = row_cells.next() else { return };
                    *cell = match CellValue::new(column_type, number, plan.units) {
                        CellValue::Null => NULL,
                        CellValue::Label(_, index) => index as u64,
                        CellValue::Integer(number) => number,
                        CellValue::Float(number) => number.to_bits(),
                    };
                },
            );
            remaining_count -= 1;
            if remaining_count == 0 {
                self.transpose_from(&cells, column_count);
            }
        }
    }

    fn transpose_from(&mut self, row_major_cells: &[Cell], column_count: usize) {
        let (rows, first_row) = (row_major_cells.chunks_exact(column_count), &row_major_cells[..column_count]);
        let mut differing_bits = vec![0; column_count];
        for row in rows.clone() {
            differing_bits.iter_mut().zip(row).zip(first_row).for_each(|((bits, cell), first)| *bits |= cell ^ first);
        }
        self.row_count = rows.len();
        self.columns.resize_with(column_count, Vec::new);
        for ((column, first), bits) in self.columns.iter_mut().zip(first_row).zip(&differing_bits) {
            column.clear();
            column.reserve_exact(if *bits == 0 { 1 } else { self.row_count });
            column.extend((*bits == 0).then_some(first));
        }
        // A tile of rows stays in the first-level cache while each column is read from it.
        for tile in row_major_cells.chunks(64 * column_count) {
            for (index, column) in self.columns.iter_mut().enumerate().filter(|(index, _)| differing_bits[*index] != 0)
            {
                column.extend(tile.chunks_exact(column_count).map(|row| row[index]));
            }
        }
    }
}
