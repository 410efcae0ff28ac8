//! Checks that each entry of `assumed` names a key of the scenario.

use crate::scenario::schema::document::Document;
use crate::scenario::source::diagnostics::DiagnosticCollector;
use crate::scenario::source::key::key;
use crate::scenario::source::tree::Node;
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;

/// Leaves in each document the distinct entries that name one of its keys, or a key of `level_table`.
///
/// An entry is an error if it names a key of no document and of none of `files`. One that names a key of the files
/// alone is dropped, since a variant or an override removed that key.
pub fn resolve_assumed(
    documents: &mut [Document],
    diagnostics: &mut [DiagnosticCollector],
    level_table: &Json,
    files: &[&Node],
) {
    if documents.iter().all(|document| document.assumed.is_empty()) {
        return;
    }
    let all_values: Vec<_> = documents.iter().map(|document| json!(document)).collect();
    for ((document, diagnostics), values) in documents.iter_mut().zip(diagnostics).zip(&all_values) {
        let (mut kept, mut seen) = (vec![], BTreeSet::new());
        for (index, text) in document.assumed.iter().enumerate().filter(|(_, text)| seen.insert(*text)) {
            let key = text.parse().unwrap_or_else(|_| key!(text));
            let values = if key.is_in_level_table() { level_table } else { values };
            if key.find_in(values).is_some() {
                kept.push(text.clone());
            } else if !all_values.iter().any(|values| key.find_in(values).is_some())
                && !files.iter().any(|tree| tree.find(&key).is_some())
                && !diagnostics.is_suppressed(&key)
            {
                let message = format!("in `{text}`: {}", key.describe_absence(values));
                diagnostics.add_unless_suppressed(key!("assumed", index), message);
            }
        }
        document.assumed = kept;
    }
}
