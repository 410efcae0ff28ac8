//! The Parquet type of a column, and the encoding of its cells as pages.

use super::chunk::{Cell, Chunk, NULL};
use crate::metric::{Column, ColumnType};
use crate::plan::Plan;
use polars::prelude::{PlHashMap, PolarsResult};
use polars_arrow::array::{Array, DictionaryArray, PrimitiveArray, Utf8ViewArray};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType, Field, IntegerType};
use polars_arrow::types::NativeType;
use polars_parquet::write::{
    CompressedPage, CompressionOptions, Encoding, ParquetType, StatisticsOptions, Version, WriteOptions,
    array_to_columns, compress,
};

pub const WRITE_OPTIONS: WriteOptions = WriteOptions {
    statistics: StatisticsOptions {
        min_value: true,
        max_value: true,
        distinct_count: false,
        null_count: true,
        binary_statistics_truncate_length: None,
    },
    version: Version::V1,
    compression: CompressionOptions::Snappy,
    // One page for each column of a row group.
    data_page_size: Some(1 << 21),
};

/// A numeric column with more distinct values in a row group is stored without a dictionary.
const MAX_NUMERIC_DICTIONARY_SIZE: usize = 1 << 13;

pub enum ColumnKind {
    Integer,
    Float,
    Label(Labels),
}

/// The names that a text column's cells are indices into. An ability and an affix may have the same name.
pub struct Labels {
    names: Vec<String>,
    first_index_by_name: PlHashMap<String, Cell>,
}

impl Labels {
    fn new(names: Vec<String>) -> Self {
        let first_index_by_name =
            names.iter().enumerate().rev().map(|(index, name)| (name.clone(), index as Cell)).collect();
        Self { names, first_index_by_name }
    }

    pub fn find_index(&self, name: &str) -> Option<Cell> {
        self.first_index_by_name.get(name).copied()
    }
}

impl ColumnKind {
    pub fn new(column: &Column, plan: &Plan) -> Self {
        match column.shape {
            ColumnType::Text(label) => Self::Label(Labels::new(plan.labels(label))),
            numeric if numeric.divisor(plan.units).is_some() => Self::Float,
            _ => Self::Integer,
        }
    }

    /// Labels are categorical, with signed indices: pandas cannot convert unsigned ones with pyarrow 22 or earlier.
    pub fn to_field(&self, name: &str) -> Field {
        let data_type = match self {
            Self::Integer => ArrowDataType::Int64,
            Self::Float => ArrowDataType::Float64,
            Self::Label(_) => ArrowDataType::Dictionary(IntegerType::Int32, Box::new(ArrowDataType::Utf8), false),
        };
        Field::new(name.into(), data_type, true)
    }

    fn to_array(&self, cells: &[Cell]) -> Box<dyn Array> {
        fn convert<T: NativeType>(cells: &[Cell], to_value: impl Fn(Cell) -> T) -> Box<dyn Array> {
            let values = cells.iter().map(|cell| to_value(*cell)).collect();
            PrimitiveArray::from_vec(values).with_validity(build_validity(cells, NULL)).boxed()
        }
        match self {
            Self::Integer => convert(cells, u64::cast_signed),
            Self::Float => convert(cells, f64::from_bits),
            Self::Label(labels) => {
                let names: Vec<_> = cells.iter().map(|index| labels.names[*index as usize].as_str()).collect();
                Utf8ViewArray::from_slice_values(names).boxed()
            }
        }
    }
}

/// `None` if no value is `null`.
fn build_validity<T: PartialEq>(values: &[T], null: T) -> Option<Bitmap> {
    values.contains(&null).then(|| values.iter().map(|value| *value != null).collect())
}

/// The distinct cells of a column in order of appearance, and for each row its index among them.
struct Dictionary {
    values: Vec<Cell>,
    keys: Vec<u32>,
}

impl Dictionary {
    const NULL_KEY: u32 = u32::MAX;

    /// `None` if a numeric `column` has too many distinct values.
    fn build(chunks: &[Chunk], column: usize, kind: &ColumnKind) -> Option<Self> {
        let (mut values, mut keys) = (vec![], Vec::with_capacity(chunks.iter().map(Chunk::row_count).sum()));
        let mut key_by_cell = PlHashMap::from_iter([(NULL, Self::NULL_KEY)]);
        for chunk in chunks {
            let mut find_key = |cell: Cell| match key_by_cell.get(&cell) {
                Some(key) => *key,
                None => Self::insert(&mut key_by_cell, &mut values, cell, kind),
            };
            match chunk.get_column(column) {
                [constant] => keys.extend(std::iter::repeat_n(find_key(*constant), chunk.row_count())),
                cells => keys.extend(cells.iter().map(|cell| find_key(*cell))),
            }
            if values.len() > MAX_NUMERIC_DICTIONARY_SIZE && !matches!(kind, ColumnKind::Label(_)) {
                return None;
            }
        }
        Some(Self { values, keys })
    }

    /// Returns the key of a `cell` that has none yet. Labels with the same name share one.
    #[cold]
    fn insert(key_by_cell: &mut PlHashMap<Cell, u32>, values: &mut Vec<Cell>, cell: Cell, kind: &ColumnKind) -> u32 {
        let canonical_cell = match kind {
            ColumnKind::Label(labels) => labels.first_index_by_name[&labels.names[cell as usize]],
            _ => cell,
        };
        let key = *key_by_cell.entry(canonical_cell).or_insert_with(|| {
            values.push(canonical_cell);
            values.len() as u32 - 1
        });
        key_by_cell.insert(cell, key);
        key
    }

    fn into_array(mut self, kind: &ColumnKind) -> PolarsResult<Box<dyn Array>> {
        let validity = build_validity(&self.keys, Self::NULL_KEY);
        if validity.is_some() {
            self.keys.iter_mut().for_each(|key| *key = if *key == Self::NULL_KEY { 0 } else { *key });
        }
        let keys = PrimitiveArray::from_vec(self.keys).with_validity(validity);
        Ok(DictionaryArray::try_from_keys(keys, kind.to_array(&self.values), false)?.boxed())
    }
}

/// Encodes one column of each row group.
pub struct ColumnEncoder {
    kind: ColumnKind,
    parquet_type: ParquetType,
    pages: Vec<CompressedPage>,
    /// The cell and the row count of `pages`, if they hold a constant column. Such pages are reused.
    constant: Option<(Cell, usize)>,
}

impl ColumnEncoder {
    pub fn new(kind: ColumnKind, parquet_type: ParquetType) -> Self {
        Self { kind, parquet_type, pages: vec![], constant: None }
    }

    pub fn kind(&self) -> &ColumnKind {
        &self.kind
    }

    /// The pages of `column` for a row group that consists of `chunks`.
    pub fn encode(&mut self, chunks: &[Chunk], column: usize) -> PolarsResult<&[CompressedPage]> {
        let first_cell = chunks[0].get_column(column)[0];
        let is_constant = chunks.iter().all(|chunk| chunk.get_column(column) == [first_cell]);
        let constant = is_constant.then(|| (first_cell, chunks.iter().map(Chunk::row_count).sum()));
        if constant.is_none() || constant != self.constant {
            (self.pages, self.constant) = (self.compress_pages(chunks, column)?, constant);
        }
        Ok(&self.pages)
    }

    fn compress_pages(&self, chunks: &[Chunk], column: usize) -> PolarsResult<Vec<CompressedPage>> {
        let (array, encoding) = match Dictionary::build(chunks, column, &self.kind) {
            Some(dictionary) => (dictionary.into_array(&self.kind)?, Encoding::RleDictionary),
            None => {
                let mut cells = Vec::with_capacity(chunks.iter().map(Chunk::row_count).sum());
                for chunk in chunks {
                    match chunk.get_column(column) {
                        [constant] => cells.extend(std::iter::repeat_n(*constant, chunk.row_count())),
                        varying => cells.extend_from_slice(varying),
                    }
                }
                (self.kind.to_array(&cells), Encoding::Plain)
            }
        };
        let pages =
            array_to_columns(array, self.parquet_type.clone(), WRITE_OPTIONS, &[encoding])?.into_iter().flatten();
        pages.map(|page| Ok(compress(page?, vec![], WRITE_OPTIONS.compression)?)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The decoded cells of a label column with these `names` and `cells`, and the size of its dictionary.
    fn encode_labels(names: Vec<String>, cells: Vec<Cell>) -> (Vec<Option<String>>, usize) {
        let (kind, chunk) = (ColumnKind::Label(Labels::new(names)), Chunk::from_columns(cells.len(), vec![cells]));
        let array = Dictionary::build(&[chunk], 0, &kind).unwrap().into_array(&kind).unwrap();
        let array: &DictionaryArray<u32> = array.as_any().downcast_ref().unwrap();
        let values: &Utf8ViewArray = array.values().as_any().downcast_ref().unwrap();
        (array.keys_iter().map(|key| Some(values.value(key?).to_owned())).collect(), values.len())
    }

    #[test]
    fn a_column_can_have_100_000_labels() {
        let names: Vec<_> = (0..100_000).map(|index| index.to_string()).collect();
        let (decoded, _) = encode_labels(names.clone(), (0..100_000).rev().collect());
        assert!(decoded.into_iter().eq(names.into_iter().rev().map(Some)));
    }

    #[test]
    fn equal_names_share_a_dictionary_entry() {
        let names = ["volatile", "laser", "volatile"].map(String::from);
        let (decoded, dictionary_size) = encode_labels(names.into(), vec![2, NULL, 0]);
        assert_eq!((decoded, dictionary_size), (vec![Some("volatile".into()), None, Some("volatile".into())], 1));
    }
}
