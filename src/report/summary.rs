//! `summary.json`. It holds no time, path or command, so equal results give equal files.

use super::Report;
use crate::table::Table;
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// The version of the file's layout.
const FORMAT: u32 = 1;
/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Serialize)]
struct Summary<'r> {
    format: u32,
    engine: u32,
    #[serde(flatten)]
    fields: Value,
    tables: BTreeMap<&'r str, &'r Table>,
}

/// Replaces with a string each integer that a reader with 64-bit floats would round, such as a large seed.
fn quote_large_integers(value: &mut Value) {
    match value {
        Value::Number(number) if number.as_u64() > Some(MAX_SAFE_INTEGER) => *value = number.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(quote_large_integers),
        Value::Object(fields) => fields.values_mut().for_each(quote_large_integers),
        _ => {}
    }
}

impl Report {
    pub fn build_summary(&self) -> impl Serialize {
        let mut fields = self.summary.clone();
        quote_large_integers(&mut fields);
        let tables = self.tables.iter().map(|table| (table.name, table)).collect();
        Summary { format: FORMAT, engine: crate::ENGINE_VERSION, fields, tables }
    }
}
