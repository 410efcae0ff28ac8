//! Tests that drive the binary, in one crate so that polars is linked once.

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod calibrate;
mod combos;
mod compare;
mod determinism;
mod docs;
mod effects;
mod gate;
mod intervals;
mod levels;
mod logs;
mod reports;
mod rolls;
mod safety;
mod scenario_files;
mod sensitivity;
mod stored;
mod support;
mod sweep;
mod team_setup;
mod tune;
