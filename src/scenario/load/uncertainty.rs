//! Checks that each entry of `[uncertainty]` names a numeric key and a valid range for it.

use crate::plan::Plan;
use crate::scenario::content::Content;
use crate::scenario::numeric::ParameterTable;
use crate::scenario::source::diagnostics::DiagnosticCollector;
use crate::scenario::source::key::{KeyPath, key};
use crate::scenario::source::tree::Node;
use std::borrow::Cow;

/// Reports the invalid entries. One whose key is in `files` alone is dropped, since a later layer removed that key.
pub fn resolve_uncertainty(
    content: &mut Content,
    plans: &[Cow<Plan>],
    files: &[&Node],
    errors: &mut [DiagnosticCollector],
) {
    let mut uncertainty = content.get_first_document().uncertainty.clone();
    if uncertainty.is_empty() {
        return;
    }
    let parameters = ParameterTable::new(content, plans);
    uncertainty.retain(|text, range| {
        let key = text.parse::<KeyPath>().unwrap_or_else(|_| key!(text));
        let result = match parameters.get(&key) {
            Ok(parameter) => range.validate(parameter.min, parameter.max),
            Err(_) if is_removed(&key, content, files) => return false,
            Err(message) => Err(message),
        };
        if let Err(message) = result {
            errors.iter_mut().for_each(|errors| errors.add(key!("uncertainty", text), &message));
        }
        true
    });
    content.list_documents_mut().into_iter().for_each(|document| document.uncertainty = uncertainty.clone());
}

fn is_removed(key: &KeyPath, content: &Content, files: &[&Node]) -> bool {
    let has_key = |document: &_| key.find_in(&serde_json::json!(document)).is_some();
    files.iter().any(|tree| tree.find(key).is_some()) && !content.list_documents().iter().any(has_key)
}
