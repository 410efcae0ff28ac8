//! Reads a scenario's files, merges its layers, and validates and compiles the result.

mod assumed;
mod files;
mod includes;
mod layers;
mod merge;
mod pipeline;
#[cfg(feature = "cli")]
mod rolls;
mod spreadsheet;
mod uncertainty;
mod variants;

pub use files::ScenarioSource;
pub use pipeline::{Loaded, load_scenario, load_with_variants};
