//! What a command holds while it runs: its staged outputs and its console.

use super::console::Console;
use super::export::{Export, JunitExport};
use crate::batch::Runner;
use crate::error::{Result, bail};
use crate::store::output_directory::StagedOutputDirectory;
use crate::store::staging::{PendingFile, resolve_path};
use std::path::{Path, PathBuf};

/// A command's outputs while it runs. None is visible before `Pipeline::execute` publishes them.
pub struct Session {
    pub directory: StagedOutputDirectory,
    pub console: Console,
    pub(super) junit: Option<JunitExport>,
    pub(super) exports: Vec<(Export, Vec<u8>)>,
    /// The resolved paths of the inputs and of the exports.
    pub(super) claimed_paths: Vec<PathBuf>,
}

impl Session {
    /// Reserves `path` for [`Self::write_export`]. Call it before the work starts.
    pub fn claim_export(&mut self, path: &Path) -> Result<Export> {
        let resolved = resolve_path(path)?;
        if self.claimed_paths.contains(&resolved) {
            bail!("{} is named twice in this command; give each flag its own file", path.display());
        }
        let name = self.directory.strip_prefix(&resolved).map(|name| name.to_string_lossy().replace('\\', "/"));
        self.claimed_paths.push(resolved);
        match name {
            Some(name) if name.is_empty() => bail!("{} is the output directory; name a file", path.display()),
            Some(name) => Ok(Export::Inside(name)),
            None => Ok(Export::Outside(path.to_owned(), PendingFile::new(path)?)),
        }
    }

    /// Publishes `contents` with the report. Replaces only an equal file, or one that this output directory lists.
    pub fn write_export(&mut self, export: Export, contents: Vec<u8>) {
        self.exports.push((export, contents));
    }

    pub(super) fn claim_junit(&mut self, path: &Path) -> Result<JunitExport> {
        JunitExport::new(self.claim_export(path)?)
    }

    /// Calls `work` under a progress indicator. `total` counts `unit`s, and is `None` if `work` decides it.
    pub fn with_progress<T>(&self, total: Option<u64>, unit: &'static str, work: impl FnOnce(Runner) -> T) -> T {
        self.console.with_progress(total, unit, work)
    }
}
