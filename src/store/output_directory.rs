//! A command's output directory, and the rules for replacing an earlier one.

pub use super::manifest::Manifest;
use super::manifest::{Fingerprint, FingerprintWriter, MANIFEST_FILE};
use super::staging::{StagingDirectory, is_write_protected};
use crate::error::{Error, IoContext, Result, bail};
use serde::Serialize;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

/// Files that file managers create in any directory that they show. They are carried over to its replacement.
const OS_METADATA_FILES: [&str; 4] = [".DS_Store", "Thumbs.db", "desktop.ini", ".directory"];

/// A directory that is being built, and that replaces its target only in [`Self::commit`].
pub struct StagedOutputDirectory {
    path: PathBuf,
    staging: StagingDirectory,
    manifest: Manifest,
}

impl StagedOutputDirectory {
    /// Refuses a `path` that cannot be written, or that holds anything but the outputs of an earlier command.
    pub fn begin(path: &Path, command: &str) -> Result<Self> {
        let mut manifest = Manifest::new(command);
        if let Some(previous) = inspect_directory(path)?.manifest {
            (manifest.exports, manifest.superseded_exports) = (previous.exports, previous.superseded_exports);
        }
        let staging = StagingDirectory::create_beside(path)?;
        let working_directory = std::env::current_dir().and_then(fs::canonicalize);
        if working_directory.is_ok_and(|directory| directory.starts_with(staging.target())) {
            let message =
                "it holds the working directory, and an output directory is replaced whole; try --out reports/NAME";
            return Err(conflict_error(path, message));
        }
        fs::create_dir(staging.staged_path()).with_io_context("write", path)?;
        if is_mount_point(staging.target(), &staging.staged_path()) {
            return Err(conflict_error(path, "it is a mount point; name a directory inside it"));
        }
        Ok(Self { path: path.to_owned(), staging, manifest })
    }

    /// Whether `path` holds the outputs of an earlier `command`.
    pub fn was_written_by(path: &Path, command: &str) -> bool {
        Manifest::read(path).is_ok_and(|manifest| manifest.command == command)
    }

    /// The target, as the user named it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `resolved_path` relative to this directory, if it lies inside.
    pub fn strip_prefix<'a>(&self, resolved_path: &'a Path) -> Option<&'a Path> {
        resolved_path.strip_prefix(self.staging.target()).ok()
    }

    /// Opens the file `name` for streaming. Pass its fingerprint to [`Self::record_file`] once it is complete.
    pub fn create_file(&self, name: &str) -> Result<FingerprintWriter<File>> {
        if name == MANIFEST_FILE || self.manifest.files.contains_key(name) {
            bail!("{} is one of the command's own files; choose another name", self.path.join(name).display());
        }
        let staged_path = self.staging.staged_path().join(name);
        // Never recreates the staged directory itself, which an interrupt may just have removed.
        let subdirectory = staged_path.parent().filter(|_| name.contains('/'));
        let file = subdirectory.map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&staged_path));
        file.map(FingerprintWriter::new).with_io_context("write", &self.path.join(name))
    }

    /// Lists the file `name` in the manifest.
    pub fn record_file(&mut self, name: &str, fingerprint: Fingerprint) {
        self.manifest.files.insert(name.to_owned(), fingerprint);
    }

    fn write_with(&mut self, name: &str, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        let mut file = self.create_file(name)?;
        write(&mut file).with_io_context("write", &self.path.join(name))?;
        self.record_file(name, file.get_fingerprint());
        Ok(())
    }

    pub fn write(&mut self, name: &str, contents: &[u8]) -> Result<()> {
        self.write_with(name, |file| file.write_all(contents))
    }

    pub fn write_json(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_with(name, |file| write_json(file, value))
    }

    /// The contents that affix-sim may have left in the export `name`.
    pub fn list_export_fingerprints(&self, name: &str) -> Vec<Fingerprint> {
        [&self.manifest.exports, &self.manifest.superseded_exports]
            .iter()
            .filter_map(|map| map.get(name).copied())
            .collect()
    }

    /// Records that the export `name`, which now has the fingerprint `current`, is about to be replaced.
    pub fn record_export(&mut self, name: &str, replacement: Fingerprint, current: Option<Fingerprint>) {
        self.manifest.exports.insert(name.to_owned(), replacement);
        self.manifest.superseded_exports.remove(name);
        self.manifest.superseded_exports.extend(current.map(|current| (name.to_owned(), current)));
    }

    /// Replaces the target. If that has become impossible, the results are moved to a new directory beside it.
    pub fn commit(self) -> Result<()> {
        let staged_path = self.staging.staged_path();
        let written =
            File::create_new(staged_path.join(MANIFEST_FILE)).and_then(|file| write_json(file, &self.manifest));
        written.with_io_context("write", &self.path)?;
        let committed = self.staging.commit(|| {
            for name in inspect_directory(&self.path)?.os_metadata_files {
                let (source, destination) = (self.path.join(&name), staged_path.join(&name));
                let created = destination.parent().map_or(Ok(()), fs::create_dir_all);
                created.and_then(|()| fs::copy(&source, &destination)).with_io_context("copy", &source)?;
            }
            Ok(())
        });
        committed.map_err(|error| match self.staging.commit_under_new_name() {
            Ok(rescue_path) => {
                let cause = match error {
                    Error::OutputConflict { message, .. } => message,
                    Error::Io { source, .. } => {
                        format!("{source}; close any of its files that another program has open")
                    }
                    other => other.to_string(),
                };
                conflict_error(&self.path, format!("{cause}. The new results are in {}", rescue_path.display()))
            }
            Err(_) => error,
        })
    }
}

pub fn write_json(sink: impl Write, value: &impl Serialize) -> std::io::Result<()> {
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    serde_json::to_writer_pretty(&mut sink, value)?;
    writeln!(sink)?;
    sink.flush()
}

#[cfg(unix)]
fn is_mount_point(directory: &Path, sibling: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((directory.metadata(), sibling.metadata()), (Ok(left), Ok(right)) if left.dev() != right.dev())
}

#[cfg(not(unix))]
fn is_mount_point(_: &Path, _: &Path) -> bool {
    false
}

fn conflict_error(directory: &Path, message: impl Into<String>) -> Error {
    Error::OutputConflict { path: directory.to_owned(), message: message.into() }
}

/// The name of the document that `file_name` is an editor's lock file or swap file for.
fn find_open_document(file_name: &str) -> Option<&str> {
    /// Prefixes and suffixes: Microsoft Office, LibreOffice, Emacs (two), Kate, Vim (two).
    const PATTERNS: [(&str, &str); 7] =
        [("~$", ""), (".~lock.", "#"), (".#", ""), ("#", "#"), (".", ".kate-swp"), (".", ".swp"), (".", ".swo")];
    PATTERNS.iter().find_map(|(prefix, suffix)| file_name.strip_prefix(prefix)?.strip_suffix(suffix))
}

/// What is carried over from a directory that may be replaced.
#[derive(Default)]
struct ReplaceableDirectory {
    manifest: Option<Manifest>,
    os_metadata_files: Vec<PathBuf>,
}

/// Refuses a `directory` whose replacement would lose a file that affix-sim cannot write again.
fn inspect_directory(directory: &Path) -> Result<ReplaceableDirectory> {
    let Ok(metadata) = directory.metadata() else { return Ok(ReplaceableDirectory::default()) };
    if !metadata.is_dir() || is_write_protected(&metadata) {
        return Err(conflict_error(directory, "it is read-only, or not a directory; choose another with --out"));
    }
    let manifest = directory.join(MANIFEST_FILE).exists().then(|| Manifest::read(directory)).transpose()?;
    let listed_files = || manifest.iter().flat_map(|manifest| &manifest.files);
    let unmanaged_file_error = |name: &Path, reason: &str| {
        let remedy = "move that file, or choose another directory with --out";
        conflict_error(directory, format!("it holds {}, which {reason}; {remedy}", name.display()))
    };
    let (mut os_metadata_files, mut pending_directories) = (vec![], vec![PathBuf::new()]);
    while let Some(subdirectory) = pending_directories.pop() {
        for entry in fs::read_dir(directory.join(&subdirectory)).with_io_context("read", directory)? {
            let entry = entry.with_io_context("read", directory)?;
            let file_type = entry.file_type().with_io_context("read", directory)?;
            let file_name = entry.file_name().to_string_lossy().into_owned();
            let name = subdirectory.join(&file_name);
            let expected = listed_files().find(|(file, _)| Path::new(file) == name).map(|(_, fingerprint)| fingerprint);
            if let Some(expected) = expected.filter(|_| file_type.is_file()) {
                if !expected.matches(Fingerprint::of_file_prefix(&entry.path())?) {
                    return Err(unmanaged_file_error(&name, "was changed after affix-sim wrote it"));
                }
            } else if let Some(document) = find_open_document(&file_name) {
                let message = format!(
                    "{} is open in another program; close it, or remove {} if that program has exited",
                    subdirectory.join(document).display(),
                    name.display()
                );
                return Err(conflict_error(directory, message));
            } else if file_type.is_dir()
                && expected.is_none()
                && listed_files().any(|(file, _)| Path::new(file).starts_with(&name))
            {
                pending_directories.push(name);
            } else if file_type.is_file() && (OS_METADATA_FILES.contains(&&*file_name) || file_name.starts_with("._")) {
                os_metadata_files.push(name);
            } else if !file_type.is_file() || name != Path::new(MANIFEST_FILE) {
                return Err(unmanaged_file_error(&name, "affix-sim did not write"));
            }
        }
    }
    Ok(ReplaceableDirectory { manifest, os_metadata_files })
}
