//! Baseline files: TOML with one line for each metric and each input, so that a diff shows what was accepted.

use super::staging::{PendingFile, resolve_path};
use crate::error::{Error, Result};
use crate::scenario::read_text;
use crate::study::check::Baseline;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, InlineTable, Item, Table};

/// The first line. An update replaces only a file that has it.
const MARK: &str = "# An affix-sim baseline. `affix-sim check --update` rewrites it.";
/// The last line. Without it, a file that is truncated between two tables would still be valid TOML.
const END: &str = "# End of the baseline.";
const MAX_FILE_BYTES: u64 = 1 << 24;
/// A table or a list of tables whose JSON is longer than this is written on several lines.
const MAX_INLINE_LENGTH: usize = 300;

fn create_invalid_error(path: &Path, line: Option<u64>, reason: &str) -> Error {
    let remedy = "restore it from version control, or rewrite it with `check --update`";
    Error::invalid_file(path, line, format!("the baseline is damaged: {}; {remedy}", reason.trim()))
}

/// The error for a baseline at `path` that lacks the entries `keys`, which it gates.
pub fn create_missing_reference_error(path: &Path, keys: &[String]) -> Error {
    let (first, other_count) = (keys.first().map_or("", String::as_str), keys.len().saturating_sub(1));
    let others = if other_count > 0 { format!(" and {other_count} more") } else { String::new() };
    create_invalid_error(path, None, &format!("it has no reference for {first}{others}"))
}

fn parse_format(text: &str) -> Result<Option<u64>, toml::de::Error> {
    #[derive(Deserialize)]
    struct Header {
        format: Option<u64>,
    }
    toml::from_str(text).map(|header: Header| header.format)
}

fn parse_baseline(text: &str, path: &Path) -> Result<Baseline> {
    let locate_error = |error: toml::de::Error| {
        let line = error.span().map(|span| text.as_bytes()[..span.start].split(|byte| *byte == b'\n').count() as u64);
        create_invalid_error(path, line, error.message())
    };
    super::check_format(path, "a baseline", parse_format(text).map_err(locate_error)?, Baseline::FORMAT)?;
    let baseline: Baseline = toml::from_str(text).map_err(locate_error)?;
    match baseline.find_invalid_metric() {
        Some(metric) => Err(create_invalid_error(path, None, &format!("{metric} is out of range or incomplete"))),
        None if !text.trim_end().ends_with(END) => Err(create_invalid_error(path, None, "its end is missing")),
        None => Ok(baseline),
    }
}

/// `None` for null, which TOML expresses by omitting the key.
fn to_inline_value(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))?,
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().filter_map(to_inline_value).collect(),
        Value::Object(entries) => {
            let entries = entries.iter().filter_map(|(key, value)| Some((key, to_inline_value(value)?)));
            let mut table: InlineTable = entries.collect();
            table.sort_values();
            table.into()
        }
    })
}

/// Tables get a `[header]` down to `header_depth` levels, and below that only if they are long.
fn to_item(value: &Value, header_depth: usize) -> Item {
    let needs_header = header_depth > 0 || value.to_string().len() > MAX_INLINE_LENGTH;
    let to_table = |entries: &serde_json::Map<String, Value>| -> Table {
        entries.iter().map(|(key, value)| (key, to_item(value, header_depth.saturating_sub(1)))).collect()
    };
    match value {
        Value::Object(entries) if needs_header => to_table(entries).into(),
        Value::Array(items) if needs_header && !items.is_empty() && items.iter().all(Value::is_object) => {
            Item::ArrayOfTables(items.iter().filter_map(Value::as_object).map(to_table).collect())
        }
        _ => to_inline_value(value).map_or(Item::None, Item::Value),
    }
}

/// The text of a baseline file.
pub fn format_baseline(baseline: &Baseline) -> String {
    let mut document = DocumentMut::new();
    for (key, value) in serde_json::json!(baseline).as_object().into_iter().flatten() {
        document[key] = to_item(value, if key == "inputs" || key == "sets" { 2 } else { 1 });
    }
    format!("{MARK}\n{document}\n{END}\n")
}

/// The directory of baselines.
pub struct BaselineDirectory<'a>(pub &'a Path);

/// The right to replace one scenario's baseline.
pub struct PendingBaseline {
    file: PendingFile,
    /// The value of [`Baseline::scenario`].
    scenario_path: String,
}

impl PendingBaseline {
    /// Sets [`Baseline::scenario`], and writes the file.
    pub fn write(self, baseline: &mut Baseline) -> Result<()> {
        baseline.scenario = self.scenario_path;
        self.file.write(format_baseline(baseline).as_bytes())
    }
}

impl BaselineDirectory<'_> {
    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.toml"))
    }

    /// The baseline `name`, or `None` if there is no such file. Refuses the baseline of a file other than `scenario`.
    pub fn read(&self, name: &str, scenario: &Path) -> Result<Option<Baseline>> {
        let path = self.get_path(name);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let baseline = parse_baseline(&read_text(&path, MAX_FILE_BYTES)?, &path)?;
        self.check_owner(&baseline, &path, scenario)?;
        Ok(Some(baseline))
    }

    /// Claims the baseline `name` for an update, and returns its current contents if they are valid.
    ///
    /// Refuses a file that is not a baseline, has a later format, or belongs to a file other than `scenario`.
    pub fn prepare_write(&self, name: &str, scenario: &Path) -> Result<(PendingBaseline, Option<Baseline>)> {
        let path = self.get_path(name);
        let file = PendingFile::new(&path)?;
        let text = if path.exists() { read_text(&path, MAX_FILE_BYTES)? } else { String::new() };
        let previous = match parse_baseline(&text, &path) {
            Ok(previous) => Some(previous),
            _ if !text.contains(MARK) && !MARK.starts_with(text.trim()) => {
                let message = "the file is not a baseline; move it, or choose another --baseline".to_owned();
                return Err(Error::OutputConflict { path, message });
            }
            Err(error @ Error::UnsupportedFormat { .. }) => return Err(error),
            Err(_) => None,
        };
        previous.iter().try_for_each(|previous| self.check_owner(previous, &path, scenario))?;
        Ok((PendingBaseline { file, scenario_path: self.format_relative_path(scenario)? }, previous))
    }

    /// The baselines, other than those `in_use`, whose scenario does not exist.
    pub fn find_orphans(&self, in_use: &HashSet<&Path>) -> Vec<PathBuf> {
        let is_orphan = |path: &PathBuf| {
            let baseline = read_text(path, MAX_FILE_BYTES).and_then(|text| parse_baseline(&text, path));
            baseline.is_ok_and(|baseline| !self.0.join(baseline.scenario).exists())
        };
        let paths = super::list_toml_files(self.0).unwrap_or_default();
        paths.into_iter().filter(|path| !in_use.contains(path.as_path()) && is_orphan(path)).collect()
    }

    /// A baseline whose scenario no longer exists has no owner, so that a scenario can move.
    fn check_owner(&self, baseline: &Baseline, path: &Path, scenario: &Path) -> Result<()> {
        match self.0.join(&baseline.scenario).canonicalize() {
            Ok(owner) if owner.is_file() && owner != resolve_path(scenario)? => {
                let (owner, scenario) = (owner.display(), scenario.display());
                let message =
                    format!("this is the baseline of {owner}; rename {scenario}, or choose another --baseline");
                Err(Error::invalid_file(path, None, message))
            }
            _ => Ok(()),
        }
    }

    /// `scenario` relative to this directory, with `/` on every system.
    fn format_relative_path(&self, scenario: &Path) -> Result<String> {
        let scenario = resolve_path(scenario)?;
        let relative = pathdiff::diff_paths(&scenario, resolve_path(self.0)?).unwrap_or(scenario);
        Ok(relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_sample_survives_a_round_trip() {
        let text = include_str!("../../tests/stored/format-1/baselines/sample.toml");
        let mut baseline = parse_baseline(text, Path::new("sample.toml")).unwrap();
        let stage = serde_json::json!({ "name": "x".repeat(MAX_INLINE_LENGTH), "b\u{ea}te \"a.b\"": { "hp": 1e-7 } });
        baseline.inputs["level"] = serde_json::json!({ "stages": [stage, stage], "empty": [] });

        let reread = parse_baseline(&format_baseline(&baseline), Path::new("sample.toml")).unwrap();
        assert_eq!(serde_json::json!(reread), serde_json::json!(baseline));
    }
}
