//! Atomic replacement: a file or directory is built in a staging directory beside its target, and then renamed.

use crate::error::{Error, IoContext, Result, bail};
use std::fs::{self, File, Metadata};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locked while its process lives, which distinguishes work in progress from the remains of a killed process.
const LOCK_FILE: &str = "lock";
const STAGED_NAME: &str = "new";
/// The directory that is being replaced, between the two renames.
const REPLACED_NAME: &str = "old";

/// A staging directory of this process, with its open [`LOCK_FILE`].
struct ActiveDirectory {
    path: PathBuf,
    lock: File,
}

impl ActiveDirectory {
    /// Closes the lock first: neither Windows nor NFS removes a directory that holds an open file.
    fn remove(self) {
        drop(self.lock);
        // What cannot be removed now is removed by the next command with the same target.
        drop(fs::remove_dir_all(self.path));
    }
}

/// Also locked during a commit, so that an interrupt waits for it.
static ACTIVE_DIRECTORIES: Mutex<Vec<ActiveDirectory>> = Mutex::new(vec![]);

fn lock_active_directories() -> MutexGuard<'static, Vec<ActiveDirectory>> {
    ACTIVE_DIRECTORIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes all uncommitted work and ends the process.
pub fn discard_all_and_exit(status: i32) -> ! {
    let mut directories = lock_active_directories();
    directories.drain(..).for_each(ActiveDirectory::remove);
    std::process::exit(status)
}

/// Excludes other processes from `directory`'s entries until the result is dropped. `None` if locks are unsupported.
#[cfg(not(windows))]
fn lock_directory(directory: &Path) -> Option<File> {
    File::open(directory).ok().filter(|directory| directory.lock().is_ok())
}

/// Windows cannot lock a directory, so this opens a file in it without sharing. Closing that file deletes it.
#[cfg(windows)]
fn lock_directory(directory: &Path) -> Option<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    /// Access is also denied for an instant while the previous holder's file is being deleted.
    const MAX_DENIED_ATTEMPTS: u32 = 50;

    let mut options = File::options();
    options.write(true).create(true).truncate(false).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    let mut denied_attempts = 0;
    while denied_attempts < MAX_DENIED_ATTEMPTS {
        match options.open(directory.join(".affix-sim.lock")) {
            Ok(file) => return Some(file),
            Err(error) => denied_attempts += u32::from(error.raw_os_error() != Some(ERROR_SHARING_VIOLATION)),
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    None
}

/// On Windows the read-only attribute of a directory marks a customised view, and does not prevent writing.
pub fn is_write_protected(metadata: &Metadata) -> bool {
    metadata.permissions().readonly() && !(cfg!(windows) && metadata.is_dir())
}

/// The canonical form of `path`, whose last components need not exist yet.
pub fn resolve_path(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).with_io_context("resolve", path)?;
    let existing = absolute.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(&absolute);
    let missing = absolute.strip_prefix(existing).unwrap_or(Path::new(""));
    if missing.components().any(|component| component == std::path::Component::ParentDir) {
        bail!("cannot resolve {}: `..` follows a directory that does not exist", path.display());
    }
    if existing.is_file() && existing != absolute {
        bail!(
            "cannot resolve {}: {} is a file, not a directory; choose another path",
            path.display(),
            existing.display()
        );
    }
    Ok(existing.canonicalize().with_io_context("resolve", existing)?.join(missing).components().collect())
}

/// A hidden directory in which the replacement of a target is built. Dropping it discards uncommitted work.
pub struct StagingDirectory {
    /// The target as the user named it, for messages.
    display_path: PathBuf,
    target: PathBuf,
    directory: PathBuf,
}

impl StagingDirectory {
    /// Also removes the staging directories that killed processes left for the same target.
    pub fn create_beside(path: &Path) -> Result<Self> {
        let target = resolve_path(path)?;
        let (Some(parent), Some(name)) = (target.parent(), target.file_name()) else {
            bail!("cannot write to {}; name a path inside a directory", path.display());
        };
        let prefix = format!(".affix-sim-{:08x}-", crc32fast::hash(name.as_encoded_bytes()));
        let create = || {
            fs::create_dir_all(parent)?;
            let _parent_lock = lock_directory(parent);
            let entries = fs::read_dir(parent)?.flatten();
            for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())) {
                remove_if_abandoned(&entry.path(), &target)?;
            }
            let mut active_directories = lock_active_directories();
            let directory = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?;
            let lock = File::create_new(directory.path().join(LOCK_FILE))?;
            // Where files cannot be locked, no directory is ever considered abandoned.
            drop(lock.try_lock());
            active_directories.push(ActiveDirectory { path: directory.path().to_owned(), lock });
            std::io::Result::Ok(directory.keep())
        };
        let directory = create().with_io_context("write", path)?;
        Ok(Self { display_path: path.to_owned(), target, directory })
    }

    /// The resolved path of the target.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// The path at which to build the new file or directory.
    pub fn staged_path(&self) -> PathBuf {
        self.directory.join(STAGED_NAME)
    }

    /// Calls `prepare` and, if that succeeds, replaces the target. No other process can change it in between.
    pub fn commit(&self, prepare: impl FnOnce() -> Result<()>) -> Result<()> {
        let _parent_lock = self.target.parent().and_then(lock_directory);
        let _interrupt_guard = lock_active_directories();
        prepare()?;
        let (staged, replaced) = (self.staged_path(), self.directory.join(REPLACED_NAME));
        if let Ok(previous) = self.target.metadata() {
            fs::set_permissions(&staged, previous.permissions()).with_io_context("write", &self.display_path)?;
            if previous.is_dir() {
                fs::rename(&self.target, &replaced).with_io_context("replace", &self.display_path)?;
            }
        }
        let renamed = fs::rename(staged, &self.target);
        if renamed.is_err() {
            drop(fs::rename(replaced, &self.target));
        }
        renamed.with_io_context("write", &self.display_path)
    }

    /// Moves the staged work to the first unused path of `<target>-2`, `<target>-3` and so on, and returns that.
    pub fn commit_under_new_name(&self) -> std::io::Result<PathBuf> {
        let _parent_lock = self.target.parent().and_then(lock_directory);
        let name = self.target.file_name().unwrap_or_default().display();
        let mut candidates = (2..u32::MAX).map(|number| self.target.with_file_name(format!("{name}-{number}")));
        let path = candidates.find(|path| path.symlink_metadata().is_err()).ok_or(std::io::ErrorKind::AlreadyExists)?;
        fs::rename(self.staged_path(), &path).map(|()| path)
    }
}

impl Drop for StagingDirectory {
    fn drop(&mut self) {
        let mut active_directories = lock_active_directories();
        active_directories.extract_if(.., |active| active.path == self.directory).for_each(ActiveDirectory::remove);
    }
}

/// Removes a staging `directory` whose process has ended. Restores `target` if that happened during a commit.
fn remove_if_abandoned(directory: &Path, target: &Path) -> std::io::Result<()> {
    if !directory.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return Ok(());
    }
    let lock = File::options().write(true).open(directory.join(LOCK_FILE));
    if lock.is_ok_and(|lock| lock.try_lock().is_err()) {
        return Ok(());
    }
    let replaced = directory.join(REPLACED_NAME);
    if replaced.exists() && directory.join(STAGED_NAME).exists() && !target.exists() {
        fs::rename(replaced, target)?;
    }
    // Another user's directory may not be removable, and blocks nothing.
    drop(fs::remove_dir_all(directory));
    Ok(())
}

/// A file that is replaced whole, or not at all.
pub struct PendingFile(StagingDirectory);

impl PendingFile {
    pub fn new(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file() || is_write_protected(&metadata)) {
            let message = "it is read-only, or not a regular file; choose another path".into();
            return Err(Error::OutputConflict { path: path.to_owned(), message });
        }
        StagingDirectory::create_beside(path).map(Self)
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        self.update(|_| Ok(bytes.to_owned()))
    }

    /// Writes what `build_contents` returns for the file's path. No other process can change the file in between.
    pub fn update(self, build_contents: impl FnOnce(&Path) -> Result<Vec<u8>>) -> Result<()> {
        let Self(staging) = self;
        staging.commit(|| {
            let bytes = build_contents(&staging.display_path)?;
            let write = |mut file: File| file.write_all(&bytes).and_then(|()| file.sync_all());
            File::create_new(staging.staged_path()).and_then(write).with_io_context("write", &staging.display_path)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commit_interrupted_between_renames_is_rolled_back() {
        let parent = tempfile::tempdir().unwrap();
        let target = parent.path().join("out");
        let abandoned = StagingDirectory::create_beside(&target).unwrap().directory.clone();
        [STAGED_NAME, REPLACED_NAME].iter().for_each(|name| fs::create_dir_all(abandoned.join(name)).unwrap());
        fs::write(abandoned.join(REPLACED_NAME).join("result"), "good").unwrap();

        drop(StagingDirectory::create_beside(&target).unwrap());
        assert_eq!(fs::read_to_string(target.join("result")).unwrap(), "good");
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
    }

    #[test]
    fn locked_staging_directory_is_not_removed() {
        let parent = tempfile::tempdir().unwrap();
        let first = StagingDirectory::create_beside(&parent.path().join("out")).unwrap();
        let _second = StagingDirectory::create_beside(&parent.path().join("out")).unwrap();
        assert!(first.directory.exists());
    }

    #[test]
    fn concurrent_updates_lose_nothing() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("history");
        let append_byte = |path: &Path| Ok([fs::read(path).unwrap_or_default(), vec![b'x']].concat());
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| PendingFile::new(&path).unwrap().update(append_byte).unwrap());
            }
        });
        assert_eq!(fs::read(&path).unwrap().len(), 8);
    }
}
