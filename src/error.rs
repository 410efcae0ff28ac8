//! Error and diagnostic types for scenario validation, simulation and file I/O.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything that can fail on bad input or I/O.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a scenario could not be loaded or simulated, or a result could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Every error that was found in a scenario.
    #[error("{}", format_faults(.0))]
    Scenario(Vec<Fault>),
    /// A body had to be swapped while `rules.enemy_cap` enemies were alive.
    #[error(
        "fight {fight}: cannot swap the body at {time:.2} s, because {enemy_cap} enemies are alive; \
         raise rules.enemy_cap or spawn fewer"
    )]
    NoRoomToSwap {
        /// The fight's index.
        fight: u64,
        /// The seconds into that fight.
        time: f64,
        /// The value of `rules.enemy_cap`.
        enemy_cap: u32,
    },
    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// The operation that failed, such as `read`.
        action: &'static str,
        /// The file or directory.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// A log, a baseline, a history or a stored run is malformed or corrupt.
    #[error("{}{}: {message}", path.display(), line.map_or_default(|line| format!(":{line}")))]
    InvalidFile {
        /// The file or directory.
        path: PathBuf,
        /// The line, counted from 1, if the error is on one.
        line: Option<u64>,
        /// What is wrong, and the remedy.
        message: String,
    },
    /// A stored file was written by a later release.
    #[error(
        "{} is in format {found}, and affix-sim {} reads up to format {supported}; upgrade affix-sim",
        path.display(), env!("CARGO_PKG_VERSION")
    )]
    UnsupportedFormat {
        /// The file or directory.
        path: PathBuf,
        /// The format that it names.
        found: u64,
        /// The latest format that this release reads.
        supported: u64,
    },
    /// Writing an output would destroy a file that affix-sim did not create, or that is in use.
    #[error("cannot overwrite {}: {message}", path.display())]
    OutputConflict {
        /// The file or directory.
        path: PathBuf,
        /// The cause, and the remedy.
        message: String,
    },
    /// The worker threads could not be started.
    #[error("cannot start the worker threads: {0}")]
    ThreadPool(#[from] rayon::ThreadPoolBuildError),
    /// The caller cancelled a study.
    #[error("cancelled")]
    Cancelled,
    /// An argument is invalid. The message names it and the remedy.
    #[error("{0}")]
    Input(String),
}

fn format_faults(faults: &[Fault]) -> String {
    let lines = faults.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n");
    if faults.len() == 1 { lines } else { format!("{} errors\n{lines}", faults.len()) }
}

impl Error {
    /// An [`Error::InvalidFile`].
    pub(crate) fn invalid_file(path: &Path, line: Option<u64>, message: impl Into<String>) -> Self {
        Self::InvalidFile { path: path.to_owned(), line, message: message.into() }
    }
}

/// A diagnostic: an error in a scenario, or a warning about a setting that has no effect.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Fault {
    /// The file, or the flag, that it refers to.
    pub source: String,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The full key, such as `weapon.rifle.rate`. Empty if it concerns no single key.
    pub key: String,
    /// What is wrong, and the remedy.
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.source)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if !self.key.is_empty() {
            write!(f, ": {}", self.key)?;
        }
        write!(f, ": {}", self.message)
    }
}

/// Adds the operation and the path to an I/O error.
pub(crate) trait IoContext<T> {
    fn with_io_context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<std::io::Error>> IoContext<T> for Result<T, E> {
    fn with_io_context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source: source.into() })
    }
}

/// Returns an [`Error::Input`] with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::error::Error::Input(format!($($message)*))) };
}
pub(crate) use bail;
