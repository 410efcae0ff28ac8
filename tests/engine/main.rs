//! Tests of the library. They build without the `cli` feature, and so without polars.

#[path = "../common/mod.rs"]
mod common;

mod affixes;
mod coverage;
mod effects;
mod encounters;
mod generated;
mod interactions;
mod level_changes;
mod loading;
mod odds;
mod parameters;
mod player;
mod rules;
mod support;
mod swaps;
