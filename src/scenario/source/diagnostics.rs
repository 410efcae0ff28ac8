//! Collects diagnostics by key, and resolves each key to its file and line at the end.

use super::key::KeyPath;
use super::tree::Node;
use crate::error::Fault;

/// Later diagnostics are dropped, so that a file that consists of errors is rejected quickly.
const MAX_DIAGNOSTIC_COUNT: usize = 200;

#[derive(Debug)]
struct UnlocatedDiagnostic {
    key: KeyPath,
    /// The key whose location is reported if `key` is not written in any file.
    cause: Option<KeyPath>,
    message: String,
}

#[derive(Debug, Default)]
pub struct DiagnosticCollector {
    diagnostics: Vec<UnlocatedDiagnostic>,
    /// Keys whose values are placeholders, about which further diagnostics would mislead.
    suppressed_keys: Vec<KeyPath>,
}

impl DiagnosticCollector {
    /// Adds a diagnostic, and suppresses later ones about the same key.
    pub fn add(&mut self, key: KeyPath, message: impl Into<String>) {
        self.suppress_key(key.clone());
        self.push(UnlocatedDiagnostic { key, cause: None, message: message.into() });
    }

    pub fn suppress_key(&mut self, key: KeyPath) {
        if self.diagnostics.len() < MAX_DIAGNOSTIC_COUNT {
            self.suppressed_keys.push(key);
        }
    }

    /// Adds a diagnostic, unless it could be a consequence of an earlier one.
    pub fn add_unless_suppressed(&mut self, key: KeyPath, message: impl Into<String>) {
        self.add_caused_by(key, None, message);
    }

    /// As [`Self::add_unless_suppressed`], with the key to point at if `key` has its default value.
    pub fn add_caused_by(&mut self, key: KeyPath, cause: Option<KeyPath>, message: impl Into<String>) {
        if !self.is_suppressed(&key) && !cause.as_ref().is_some_and(|cause| self.is_suppressed(cause)) {
            self.push(UnlocatedDiagnostic { key, cause, message: message.into() });
        }
    }

    pub fn is_suppressed(&self, key: &KeyPath) -> bool {
        self.suppressed_keys.iter().any(|suppressed| suppressed.overlaps(key))
    }

    fn push(&mut self, new: UnlocatedDiagnostic) {
        let is_duplicate = self.diagnostics.iter().any(|old| old.key == new.key && old.message == new.message);
        if !is_duplicate && self.diagnostics.len() < MAX_DIAGNOSTIC_COUNT {
            self.diagnostics.push(new);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    /// The diagnostics with their locations in `tree`, sorted by file and line.
    pub fn locate(self, tree: &Node) -> Vec<Fault> {
        let locate = |UnlocatedDiagnostic { key, cause, message }| {
            let located_key = cause.as_ref().filter(|_| tree.find(&key).is_none()).unwrap_or(&key);
            let origin = tree.find_nearest_origin(located_key);
            // A value of the base tree has no source.
            let origin = if origin.source.is_empty() { &tree.origin } else { origin };
            origin.create_diagnostic(&key, message)
        };
        let mut located: Vec<_> = self.diagnostics.into_iter().map(locate).collect();
        located.sort();
        located
    }
}
