//! Everything that is stored on disk. The only user of polars.

pub mod baseline;
pub mod csv;
pub mod fight_log;
pub mod history;
pub mod log;
pub mod manifest;
pub mod output_directory;
pub mod parquet;
pub mod roll_log;
pub mod rows;
pub mod saved_run;
pub mod staging;

use crate::error::{Error, Result};
use std::path::{Path, PathBuf};

pub const SUMMARY_FILE: &str = "summary.json";

/// The TOML files directly inside `directory`, sorted by name. Hidden files, such as an editor's, are left out.
pub fn list_toml_files(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files =
        std::fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && !file.is_dir() && file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    });
    files.sort();
    Ok(files)
}

/// Refuses a file whose format version is missing, or is later than `supported`. `kind` is as in "a baseline".
fn check_format(path: &Path, kind: &str, found: Option<u64>, supported: u64) -> Result<()> {
    match found {
        None | Some(0) => {
            Err(Error::invalid_file(path, None, format!("not {kind}, or damaged: it has no format version")))
        }
        Some(found) if found > supported => Err(Error::UnsupportedFormat { path: path.to_owned(), found, supported }),
        Some(_) => Ok(()),
    }
}
