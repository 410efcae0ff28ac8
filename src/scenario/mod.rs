//! From TOML files, spreadsheets and overrides to a validated, immutable plan.
//!
//! Each module uses only those before it: `source` (keys, trees and overrides), `schema` (the format), `compile`,
//! `content` (the resolved documents), `numeric`, `load`, `compiled` ([`Scenario`]), then `inputs`, `changes` and
//! `parameters`.

mod changes;
mod compile;
mod compiled;
mod content;
#[cfg(feature = "cli")]
pub mod export;
mod inputs;
mod load;
mod numeric;
mod parameters;
pub mod schema;
mod source;

pub use changes::{Change, list_changes};
#[cfg(feature = "cli")]
pub use compile::build_default_schema;
pub use compiled::Scenario;
#[cfg(feature = "cli")]
pub(crate) use load::ScenarioSource;
pub use numeric::{Adjustment, Parameter};
use source::diagnostics::DiagnosticCollector;
pub use source::key::KeyPath;
pub(crate) use source::key::key;
pub use source::literal::format_toml_value;
#[cfg(any(feature = "cli", test))]
pub use source::literal::parse_count;
pub use source::overrides::{Operator, Override, split_assignment};
#[cfg(feature = "cli")]
pub use source::text::read_text;
