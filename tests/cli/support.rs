//! A temporary directory to run the binary in.

pub use crate::common::*;
use polars::prelude::{DataFrame, ParquetReader, SerReader};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Ends a command that hangs, so that its test fails.
pub const TIMEOUT: Duration = Duration::from_secs(600);

/// An empty working directory.
pub struct TestDirectory(tempfile::TempDir);

pub struct CommandOutput {
    pub status: Option<i32>,
    pub stdout: String,
    /// Without progress lines, which depend on the machine's speed.
    pub stderr: String,
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the base scenario under these layers as `s.toml`.
    pub fn with(layers: &[&str]) -> Self {
        let directory = Self::new();
        directory.write("s.toml", merge_layers(layers));
        directory
    }

    pub fn with_shipped() -> Self {
        let directory = Self::new();
        directory.run("init").assert_exit_code(0);
        directory
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{name} lacks `{from}`");
        self.write(name, self.read(name).replacen(from, to, 1));
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn table(&self, name: &str) -> DataFrame {
        ParquetReader::new(fs::File::open(self.path(name)).unwrap()).finish().unwrap()
    }

    /// Every file under `directory`, by its relative path.
    pub fn files(&self, directory: &str) -> BTreeMap<String, Vec<u8>> {
        read_files_recursively(&self.path(directory))
    }

    /// Copies the project's directory `from` to `to`.
    pub fn copy(&self, from: &str, to: &str) {
        read_files_recursively(&get_project_path(from))
            .iter()
            .for_each(|(name, bytes)| self.write(&format!("{to}/{name}"), bytes));
    }

    /// The arguments are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(assert_cmd::cargo_bin!("affix-sim"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> CommandOutput {
        CommandOutput::of(self.command(arguments))
    }
}

fn read_files_recursively(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let (mut files, mut directories) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(directory) = directories.pop() {
        for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
            if path.is_dir() { directories.push(path) } else { drop(files.insert(name, fs::read(path).unwrap())) }
        }
    }
    files
}

impl CommandOutput {
    pub fn of(command: Command) -> Self {
        Self::from_output(assert_cmd::Command::from_std(command).timeout(TIMEOUT).output().unwrap())
    }

    pub fn from_output(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        let stderr = stderr.split_inclusive('\n').filter(|line| !line.starts_with("progress: ")).collect();
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn assert_exit_code(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_stdout_contains(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "`{text}` is not in:\n{}", self.stdout);
        self
    }

    /// In `expected`, `[..]` matches any text within a line, and a line of `...` matches any lines.
    #[track_caller]
    pub fn assert_stdout_matches(&self, expected: impl snapbox::IntoData) -> &Self {
        snapbox::assert_data_eq!(&self.stdout, expected);
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_input_error(&self, text: &str) -> &Self {
        self.assert_exit_code(2).assert_stderr_contains(text)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}
