//! What `run` stores so that `merge` and `replay` need nothing else.

mod format_1;
mod format_2;

use super::manifest::Manifest;
use super::output_directory::StagedOutputDirectory;
use super::{SUMMARY_FILE, rows};
use crate::batch::{Notable, RunAggregate, Shard};
use crate::error::{Error, IoContext, Result};
use crate::scenario::{Scenario, ScenarioSource};
use format_1::PositionalRun;
use format_2::StoredRun;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

const SCENARIO_FILE: &str = "scenario.toml";
const AGGREGATE_FILE: &str = "tally.json";

/// The part of `summary.json` that is read back.
#[derive(Deserialize)]
pub struct SummaryHeader {
    #[serde(default)]
    pub shard: Shard,
    pub notable: BTreeMap<Notable, u64>,
}

/// A directory that `run` or `merge` wrote.
pub struct SavedRun {
    pub directory: PathBuf,
    pub scenario: Scenario,
    header: SummaryHeader,
    manifest: Manifest,
}

/// Writes the scenario and the aggregate. The caller writes the summary and the rows.
pub fn save(directory: &mut StagedOutputDirectory, scenario: &Scenario, aggregate: &RunAggregate) -> Result<()> {
    directory.write(SCENARIO_FILE, scenario.to_toml().as_bytes())?;
    let mut writer = BufWriter::with_capacity(1 << 16, directory.create_file(AGGREGATE_FILE)?);
    let written = serde_json::to_writer(&mut writer, &StoredRun::new(&scenario.plan, aggregate));
    written
        .map_err(Into::into)
        .and_then(|()| writer.flush())
        .with_io_context("write", &directory.path().join(AGGREGATE_FILE))?;
    directory.record_file(AGGREGATE_FILE, writer.get_ref().get_fingerprint());
    Ok(())
}

fn parse_json<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|error| Error::invalid_file(path, None, format!("the file is damaged ({error}); run again")))
}

impl SavedRun {
    /// Refuses a directory whose fights this engine would simulate differently.
    pub fn open(directory: &Path) -> Result<Self> {
        let manifest = Manifest::read(directory)?;
        if !manifest.files.contains_key(AGGREGATE_FILE) {
            let message = format!("it was written by `{}`; name a directory that `run` wrote", manifest.command);
            return Err(Error::invalid_file(directory, None, message));
        }
        if manifest.engine != crate::ENGINE_VERSION {
            let message = format!(
                "it was simulated by engine {} (affix-sim {}), and engine {} gives other fights for the same seed; \
                 use that version, or run {} again",
                manifest.engine,
                manifest.version,
                crate::ENGINE_VERSION,
                directory.join(SCENARIO_FILE).display()
            );
            return Err(Error::invalid_file(directory, None, message));
        }
        let scenario = ScenarioSource::read_resolved(&manifest.verify_file(directory, SCENARIO_FILE)?)?.compile()?;
        let path = manifest.verify_file(directory, SUMMARY_FILE)?;
        let header = parse_json(&path, &std::fs::read(&path).with_io_context("read", &path)?)?;
        Ok(Self { directory: directory.to_owned(), scenario, header, manifest })
    }

    pub fn header(&self) -> &SummaryHeader {
        &self.header
    }

    pub fn shard(&self) -> Shard {
        self.header().shard
    }

    /// Reads the aggregate, in any format that has been released.
    pub fn read_aggregate(&self) -> Result<RunAggregate> {
        #[derive(Deserialize)]
        struct Version {
            /// Absent in format 1.
            format: Option<u64>,
        }
        let (plan, path) = (&self.scenario.plan, self.manifest.verify_file(&self.directory, AGGREGATE_FILE)?);
        let json = std::fs::read(&path).with_io_context("read", &path)?;
        let stored = match parse_json::<Version>(&path, &json)?.format {
            None => parse_json::<PositionalRun>(&path, &json)?.migrate(plan),
            Some(found) if found > format_2::FORMAT => {
                return Err(Error::UnsupportedFormat { path, found, supported: format_2::FORMAT });
            }
            Some(_) => Ok(parse_json::<StoredRun>(&path, &json)?),
        };
        drop(json);
        let indices = self.shard().fights(self.scenario.fights());
        let aggregate = stored.and_then(|stored| stored.into_aggregate(plan)).and_then(|aggregate| {
            let [expected, actual] =
                [indices.end - indices.start, aggregate.by_set.iter().map(|set| set.fight_count()).sum()];
            if actual == expected {
                Ok(aggregate)
            } else {
                Err(format!("it has {actual} fights instead of {expected}"))
            }
        });
        aggregate.map_err(|reason| {
            Error::invalid_file(&path, None, format!("does not match {SCENARIO_FILE}: {reason}; run again"))
        })
    }

    /// Whether the run was written without `--no-rows`.
    pub fn has_rows(&self) -> bool {
        self.manifest.files.contains_key(rows::FILE)
    }

    /// Verifies the whole file of rows, and returns its path.
    pub fn verify_rows(&self) -> Result<PathBuf> {
        self.manifest.verify_file(&self.directory, rows::FILE)
    }
}
