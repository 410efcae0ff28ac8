//! Files that a flag such as `--junit` or `--emit` names. They may lie inside or outside the output directory.

use crate::error::{Error, IoContext, Result};
use crate::report::{Report, junit};
use crate::store::manifest::Fingerprint;
use crate::store::output_directory::StagedOutputDirectory;
use crate::store::staging::{PendingFile, resolve_path};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The JUnit file that every gate writes into its output directory.
pub const JUNIT_FILE: &str = "junit.xml";

/// A path that a command has reserved for writing.
pub enum Export {
    /// A path relative to the output directory.
    Inside(String),
    Outside(PathBuf, PendingFile),
}

/// The value of `--junit`. Such a file is recognised as affix-sim's by its root element.
pub struct JunitExport(Export);

pub fn overwrite_refused_error(path: &Path) -> Error {
    let message = "the file was not created by affix-sim, or has been edited; remove it or pass another path";
    Error::OutputConflict { path: path.to_owned(), message: message.into() }
}

fn check_junit_is_replaceable(path: &Path) -> Result<()> {
    let mut prefix = vec![];
    match std::fs::File::open(path).and_then(|file| file.take(200).read_to_end(&mut prefix)) {
        Err(_) if !path.exists() => Ok(()),
        Ok(_) if prefix.is_empty() || String::from_utf8_lossy(&prefix).contains(junit::MARK) => Ok(()),
        _ => Err(overwrite_refused_error(path)),
    }
}

fn write_junit(file: PendingFile, xml: &[u8]) -> Result<()> {
    file.update(|path| check_junit_is_replaceable(path).map(|()| xml.to_owned()))
}

/// Writes the error case of `report` to `path`, unless that would add an unlisted file to the output `directory`.
pub fn replace_junit_after_failure(path: &Path, directory: &Path, report: &Report) -> Result<()> {
    let resolved = resolve_path(path)?;
    if resolve_path(directory).is_ok_and(|directory| resolved.starts_with(directory)) {
        return Ok(());
    }
    write_junit(PendingFile::new(path)?, report.to_junit().with_io_context("write", path)?.as_bytes())
}

impl JunitExport {
    pub fn new(export: Export) -> Result<Self> {
        if let Export::Outside(path, _) = &export {
            check_junit_is_replaceable(path)?;
        }
        Ok(Self(export))
    }

    pub fn write(self, xml: &[u8], directory: &mut StagedOutputDirectory) -> Result<()> {
        match self.0 {
            Export::Inside(name) if name == JUNIT_FILE => Ok(()),
            Export::Inside(name) => directory.write(&name, xml),
            Export::Outside(_, file) => write_junit(file, xml),
        }
    }
}

/// An export outside the output directory, which is written once that directory's manifest lists it.
///
/// In that order, a process that is killed between the two steps leaves a file that the next run recognises.
pub struct ListedExport {
    file: PendingFile,
    contents: Vec<u8>,
    /// The contents that the file may have for it to be replaced.
    replaceable: Vec<Fingerprint>,
}

/// Returns the fingerprint of the file at `path`, if there is one and it is among `replaceable`.
fn check_is_replaceable(path: &Path, replaceable: &[Fingerprint]) -> Result<Option<Fingerprint>> {
    if !path.exists() {
        return Ok(None);
    }
    let current = Fingerprint::of_file(path)?;
    let is_known = replaceable.iter().any(|known| known.matches(current));
    if is_known { Ok(Some(current)) } else { Err(overwrite_refused_error(path)) }
}

impl ListedExport {
    pub fn write(self) -> Result<()> {
        self.file.update(|path| check_is_replaceable(path, &self.replaceable).map(|_| self.contents))
    }
}

impl Export {
    /// Adds `contents` to `directory`: as a file if the export is inside it, and otherwise as a manifest entry.
    pub(super) fn add_to(
        self,
        directory: &mut StagedOutputDirectory,
        contents: Vec<u8>,
    ) -> Result<Option<ListedExport>> {
        let (path, file) = match self {
            Self::Inside(name) => return directory.write(&name, &contents).map(|()| None),
            Self::Outside(path, file) => (path, file),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let fingerprint = Fingerprint::of(&contents);
        let mut replaceable = directory.list_export_fingerprints(&name);
        replaceable.extend([fingerprint, Fingerprint::of(&[])]);
        let current = check_is_replaceable(&path, &replaceable)?;
        directory.record_export(&name, fingerprint, current);
        Ok(Some(ListedExport { file, contents, replaceable }))
    }
}
