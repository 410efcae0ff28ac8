//! The results of past checks, as JSON Lines.

use super::staging::PendingFile;
use crate::error::{Error, Result};
use crate::scenario::read_text;
use crate::stats::Estimate;
use crate::study::check::Baseline;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const FORMAT: u64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 28;

/// One scenario in one run of `check`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HistoryRecord {
    pub format: u64,
    /// In RFC 3339, UTC.
    pub time: String,
    /// The commit that was checked, if known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub version: String,
    pub scenario: String,
    pub verdict: String,
    #[serde(rename = "fights")]
    pub fight_count: u64,
    pub metrics: BTreeMap<String, Estimate>,
    /// The baseline in force after this run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineRecord>,
}

/// What the history keeps of a baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaselineRecord {
    /// Differs between records if a baseline was accepted between them, on any machine.
    pub checksum: u32,
    /// Whether this run accepted it.
    pub accepted: bool,
    pub metrics: BTreeMap<String, f64>,
}

impl BaselineRecord {
    pub fn new(baseline: &Baseline, metric_names: &[&str], accepted: bool) -> Self {
        let get_value = |name: &&str| Some(((*name).to_owned(), baseline.run.get(*name)?.value?));
        let checksum = crc32fast::hash(serde_json::json!(baseline).to_string().as_bytes());
        Self { checksum, accepted, metrics: metric_names.iter().filter_map(get_value).collect() }
    }
}

fn parse_record(line: &str, path: &Path, line_number: u64) -> Result<HistoryRecord> {
    let create_error = |reason: &dyn std::fmt::Display| {
        Error::invalid_file(
            path,
            Some(line_number),
            format!("invalid history record: {reason}; fix or remove this line"),
        )
    };
    let json: serde_json::Value = serde_json::from_str(line).map_err(|error| create_error(&error))?;
    let format = json["format"].as_u64().filter(|format| *format > 0);
    let format = format.ok_or_else(|| create_error(&"it has no format version"))?;
    super::check_format(path, "a history", Some(format), FORMAT)?;
    serde_json::from_value(json).map_err(|error| create_error(&error))
}

/// The file's text and its records. A file that does not exist has none.
fn read_records(path: &Path) -> Result<(String, Vec<HistoryRecord>)> {
    let text = if path.exists() { read_text(path, MAX_FILE_BYTES)? } else { String::new() };
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    let records = lines.map(|(line_number, line)| parse_record(line, path, line_number)).collect::<Result<_>>()?;
    Ok((text, records))
}

/// A history file that has been validated and can be written.
pub struct History {
    path: PathBuf,
    file: PendingFile,
}

impl History {
    /// Refuses a file that is not a history, or cannot be written.
    pub fn open(path: &Path) -> Result<Self> {
        let file = PendingFile::new(path)?;
        read_records(path)?;
        Ok(Self { path: path.to_owned(), file })
    }

    /// Keeps the earlier lines byte for byte, and returns all the records.
    pub fn append(self, new_records: Vec<HistoryRecord>) -> Result<Vec<HistoryRecord>> {
        let mut all_records = vec![];
        self.file.update(|_| {
            let (mut text, records) = read_records(&self.path)?;
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text.extend(new_records.iter().map(|record| format!("{}\n", serde_json::json!(record))));
            all_records = [records, new_records].concat();
            Ok(text.into_bytes())
        })?;
        Ok(all_records)
    }
}
