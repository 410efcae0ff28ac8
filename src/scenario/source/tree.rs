//! TOML values that record where they were written, so that a diagnostic can name its file and line after merging.

use super::key::KeyPath;
use crate::error::Fault;
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// Where a value was written.
#[derive(Clone, Debug)]
pub struct Origin {
    /// A file's name, or the label of an override.
    pub source: Arc<str>,
    /// The file, against which a relative path in the value is resolved.
    pub file: Option<Arc<Path>>,
    pub line: Option<usize>,
    /// The row and the column, if the file is a spreadsheet.
    pub cell: Option<Arc<str>>,
}

impl Origin {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), file: None, line: None, cell: None }
    }

    pub fn from_file(path: &Path) -> Self {
        Self { file: Some(path.into()), ..Self::new(&path.display().to_string()) }
    }

    /// A diagnostic about `key` at this location.
    pub fn create_diagnostic(&self, key: &KeyPath, message: impl Into<String>) -> Fault {
        let message = self.cell.as_ref().map_or_default(|cell| format!("{cell}: ")) + &message.into();
        Fault { source: self.source.to_string(), line: self.line, key: key.to_string(), message }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
    /// Whether it is a table that was written between braces, not with dotted keys or a header.
    pub is_inline: bool,
}

#[derive(Clone, Debug)]
pub enum Value {
    Boolean(bool),
    Integer(i128),
    Float {
        value: f64,
        /// Whether it was written like `100.000`, which as a count could mean 100 or 100000.
        is_ambiguous_count: bool,
    },
    String(String),
    Date,
    List(Vec<Node>),
    Table(BTreeMap<String, Node>),
}

impl Value {
    pub fn from_float(value: f64) -> Self {
        Self::Float { value, is_ambiguous_count: false }
    }
}

/// Whether the only separator in `number` could group thousands as well as start a fraction, as in `1.250`.
pub fn is_separator_ambiguous(number: &str) -> bool {
    let has_only_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    number.trim_start_matches(['+', '-']).split_once(['.', ',']).is_some_and(|(head, tail)| {
        (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && tail.len() == 3
            && has_only_digits(head)
            && has_only_digits(tail)
    })
}

impl Node {
    pub fn new(value: Value, origin: Origin) -> Self {
        Self { value, origin, is_inline: false }
    }

    /// An empty table.
    pub fn empty(origin: Origin) -> Self {
        Self::new(Value::Table(BTreeMap::new()), origin)
    }

    /// Parses the TOML document `text`, which is the content of `file`.
    pub fn parse(text: &str, file: Origin) -> Result<Self, Fault> {
        let line_ends: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let locate =
            |offset: usize| Origin { line: Some(line_ends.partition_point(|end| *end < offset) + 1), ..file.clone() };
        match DeTable::parse(text) {
            Ok(table) => {
                let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
                Ok(Self::from_toml(root, text, file.clone(), &locate))
            }
            Err(error) => {
                let origin = error.span().map_or(file.clone(), |span| locate(span.start));
                let line = origin.line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
                let excerpt: String = line.trim().chars().filter(|c| !c.is_control()).take(80).collect();
                let message = format!("not valid TOML: {}, in `{excerpt}`", error.message());
                Err(origin.create_diagnostic(&KeyPath::default(), message))
            }
        }
    }

    /// Converts a value that was parsed from `text`. `locate` maps a byte offset in `text` to its origin.
    pub fn from_toml(parsed: Spanned<DeValue>, text: &str, origin: Origin, locate: &impl Fn(usize) -> Origin) -> Self {
        let is_inline = text.as_bytes().get(parsed.span().start) == Some(&b'{');
        let value = match parsed.into_inner() {
            DeValue::Boolean(flag) => Value::Boolean(flag),
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
                .map_or(Value::from_float(f64::INFINITY), Value::Integer),
            DeValue::Float(float) => Value::Float {
                value: float.as_str().parse().unwrap_or(f64::NAN),
                is_ambiguous_count: is_separator_ambiguous(float.as_str()),
            },
            DeValue::String(string) => Value::String(string.into_owned()),
            DeValue::Datetime(_) => Value::Date,
            DeValue::Array(items) => {
                let convert_item = |item: Spanned<DeValue>| {
                    let origin = locate(item.span().start);
                    Self::from_toml(item, text, origin, locate)
                };
                Value::List(items.into_iter().map(convert_item).collect())
            }
            DeValue::Table(table) => {
                let entries = table.into_iter().map(|(name, value)| {
                    let origin = locate(name.span().start);
                    (name.into_inner().into_owned(), Self::from_toml(value, text, origin, locate))
                });
                Value::Table(entries.collect())
            }
        };
        Self { value, origin, is_inline }
    }

    /// Converts JSON, leaving out each null. Returns `None` if `json` itself is null.
    pub fn from_json(json: &Json, origin: &Origin) -> Option<Self> {
        let value = match json {
            Json::Null => return None,
            Json::Bool(flag) => Value::Boolean(*flag),
            Json::Number(number) => number.as_i128().map(Value::Integer).or(number.as_f64().map(Value::from_float))?,
            Json::String(string) => Value::String(string.clone()),
            Json::Array(items) => Value::List(items.iter().filter_map(|item| Self::from_json(item, origin)).collect()),
            Json::Object(table) => Value::Table(
                table.iter().filter_map(|(name, item)| Some((name.clone(), Self::from_json(item, origin)?))).collect(),
            ),
        };
        Some(Self::new(value, origin.clone()))
    }

    /// Converts to JSON without validation. A value that JSON cannot hold becomes an empty string.
    pub fn to_json(&self) -> Json {
        let convert_number = |number: Option<serde_json::Number>| number.map_or(Json::from(""), Json::Number);
        match &self.value {
            Value::Boolean(flag) => Json::from(*flag),
            Value::Integer(integer) => convert_number(serde_json::Number::from_i128(*integer)),
            Value::Float { value, .. } => convert_number(serde_json::Number::from_f64(*value)),
            Value::String(string) => Json::from(string.as_str()),
            Value::Date => Json::from(""),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Table(table) => table.iter().map(|(name, child)| (name, child.to_json())).collect(),
        }
    }

    /// The entries of a table. Any other value has none.
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Self)> {
        if let Value::Table(table) = &self.value { Some(table) } else { None }.into_iter().flatten()
    }

    pub fn table_mut(&mut self) -> Option<&mut BTreeMap<String, Self>> {
        if let Value::Table(table) = &mut self.value { Some(table) } else { None }
    }

    pub fn child(&self, part: &str) -> Option<&Self> {
        match &self.value {
            Value::Table(table) => table.get(part),
            Value::List(items) => items.get(part.parse::<usize>().ok()?),
            _ => None,
        }
    }

    fn child_mut(&mut self, part: &str) -> Option<&mut Self> {
        match &mut self.value {
            Value::Table(table) => table.get_mut(part),
            Value::List(items) => items.get_mut(part.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn find(&self, key: &KeyPath) -> Option<&Self> {
        key.0.iter().try_fold(self, |node, part| node.child(part))
    }

    /// Removes `key` from its table, and returns its value.
    pub fn remove(&mut self, key: &KeyPath) -> Option<Self> {
        let (name, parent) = key.0.split_last()?;
        parent.iter().try_fold(self, |node, part| node.child_mut(part))?.table_mut()?.remove(name)
    }

    /// The origin of `key`, or else of the innermost table that would contain it.
    pub fn find_nearest_origin(&self, key: &KeyPath) -> &Origin {
        let mut node = self;
        for part in &key.0 {
            let Some(child) = node.child(part) else { break };
            node = child;
        }
        &node.origin
    }

    /// Merges `later` into this node. Tables merge recursively; any other value is replaced.
    pub fn merge(&mut self, later: Self) {
        self.origin = later.origin;
        self.is_inline |= later.is_inline;
        match (&mut self.value, later.value) {
            (Value::Table(table), Value::Table(entries)) => {
                for (name, node) in entries {
                    match table.get_mut(&name) {
                        Some(earlier) => earlier.merge(node),
                        None => drop(table.insert(name, node)),
                    }
                }
            }
            (value, replacement) => *value = replacement,
        }
    }

    /// The node at `path`. Missing tables are inserted with `origin`; a missing list index is an error.
    pub fn get_or_insert_path(&mut self, path: &[String], origin: &Origin) -> Result<&mut Self, String> {
        let Some((part, rest)) = path.split_first() else { return Ok(self) };
        if !matches!(self.value, Value::List(_) | Value::Table(_)) {
            *self = Self::empty(origin.clone());
        }
        let child = match &mut self.value {
            Value::Table(table) => table.entry(part.clone()).or_insert_with(|| Self::empty(origin.clone())),
            Value::List(items) => {
                let count = items.len();
                let item = part.parse().ok().and_then(|index: usize| items.get_mut(index));
                item.ok_or_else(|| format!("the list has no entry `{part}`; its {count} entries are numbered from 0"))?
            }
            _ => unreachable!("any other value was replaced by a table above"),
        };
        child.get_or_insert_path(rest, origin)
    }
}
