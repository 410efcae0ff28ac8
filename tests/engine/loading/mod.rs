//! How files, variants and overrides combine into a scenario.

mod layers;
mod levels;
mod spreadsheets;
mod warnings;
