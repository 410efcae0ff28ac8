//! Reads a file and its includes into one tree.

use super::merge::merge_layer;
use super::spreadsheet::parse_spreadsheet;
use crate::base::limits;
use crate::error::{Error, Fault, Result, bail};
use crate::scenario::source::key::{KeyPath, key};
use crate::scenario::source::text::read_text;
use crate::scenario::source::tree::{Node, Origin, Value};
use std::path::{Path, PathBuf};

const EXPECTED_PATHS: &str = "expected a list of paths, as in [\"game/base.toml\"]";

pub fn read_tree(path: &Path) -> Result<Node> {
    if path.is_dir() {
        bail!("{} is a directory; name a scenario's .toml file", path.display());
    }
    IncludeResolver::default().read_file(path)
}

/// As [`read_tree`], for TOML text whose includes are relative to the working directory.
pub fn parse_tree(text: &str, name: &str) -> Result<Node> {
    IncludeResolver::default().resolve_includes(text, Path::new(name))
}

/// Resolves `relative`, in which `\` also separates, against the directory of `file`.
pub fn resolve_path(file: &Path, relative: &str) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(relative.replace('\\', "/"))
}

pub fn create_scenario_error(diagnostic: Fault) -> Error {
    Error::Scenario(vec![diagnostic])
}

#[derive(Default)]
struct IncludeResolver {
    /// The canonical paths of the files that are being read, outermost first.
    stack: Vec<PathBuf>,
    file_count: usize,
}

fn canonicalize_path(path: &Path) -> PathBuf {
    // A pipe has no canonical path, and cannot be part of a cycle.
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl IncludeResolver {
    fn read_file(&mut self, path: &Path) -> Result<Node> {
        let create_error = |line, message| {
            let origin = Origin { line, ..Origin::from_file(path) };
            create_scenario_error(origin.create_diagnostic(&KeyPath::default(), message))
        };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if ["xlsx", "xls", "ods", "numbers"].contains(&extension.as_str()) {
            return Err(create_error(None, "cannot read a workbook; save the sheet as CSV UTF-8".to_owned()));
        }
        let text = read_text(path, limits::FILE_BYTES).map_err(|error| match error {
            Error::InvalidFile { line, message, .. } => create_error(line.map(|line| line as usize), message),
            other => other,
        })?;
        self.file_count += 1;
        if ["csv", "tsv"].contains(&extension.as_str()) {
            return parse_spreadsheet(&text, &Origin::from_file(path)).map_err(Error::Scenario);
        }
        self.stack.push(canonicalize_path(path));
        let tree = self.resolve_includes(&text, path);
        self.stack.pop();
        tree
    }

    fn resolve_includes(&mut self, text: &str, path: &Path) -> Result<Node> {
        let mut tree = Node::parse(text, Origin::from_file(path)).map_err(create_scenario_error)?;
        let entries = match tree.remove(&key!("include")) {
            None => return Ok(tree),
            Some(Node { value: Value::List(entries), .. }) => entries,
            Some(other) => {
                return Err(create_scenario_error(other.origin.create_diagnostic(&key!("include"), EXPECTED_PATHS)));
            }
        };
        let mut merged = Node::empty(tree.origin.clone());
        for entry in entries {
            merge_layer(&mut merged, self.read_include(&entry, path)?);
        }
        merge_layer(&mut merged, tree);
        Ok(merged)
    }

    fn read_include(&mut self, entry: &Node, including_file: &Path) -> Result<Node> {
        let create_error = |message| create_scenario_error(entry.origin.create_diagnostic(&key!("include"), message));
        let Value::String(relative) = &entry.value else { return Err(create_error(EXPECTED_PATHS.into())) };
        let path = resolve_path(including_file, relative);
        if self.stack.contains(&canonicalize_path(&path)) {
            return Err(create_error(format!("{} includes itself, in a cycle; remove one include", path.display())));
        }
        if self.stack.len() > limits::INCLUDE_DEPTH || self.file_count >= limits::FILES {
            let (depth, count) = (limits::INCLUDE_DEPTH, limits::FILES);
            return Err(create_error(format!(
                "includes exceed the limit of {depth} deep or {count} files; merge some"
            )));
        }
        self.read_file(&path).map_err(|error| match error {
            Error::Io { .. } => create_error(format!("{error}; a path is relative to the file that includes it")),
            other => other,
        })
    }
}
