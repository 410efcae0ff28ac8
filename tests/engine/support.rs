//! Assertions on the row of one fight, and scenarios in a temporary directory.

pub use crate::common::*;
use affix_sim::{FightRow, Scenario};
use std::fs;

pub struct Row(pub FightRow);

/// Simulates a fight against the dummy with these affixes, both with and without skipping.
pub fn fight(affixes: &[&str], layers: &[&str]) -> Row {
    let scenario = scenario(&[&[BOSS, &format!("enemy.dummy.affixes = {affixes:?}")], layers].concat());
    let row = scenario.fight(0).unwrap();
    assert_eq!(row, scenario.watch(0, &mut ()).unwrap(), "skipping must not change the row");
    Row(row)
}

impl Row {
    #[track_caller]
    pub fn assert_column(&self, column: &str, expected: impl Into<f64>) -> &Self {
        let (actual, expected) = (self.0[column].as_f64().unwrap(), expected.into());
        assert!((actual - expected).abs() < 1e-6, "{column} is {actual}, expected {expected}");
        self
    }

    #[track_caller]
    pub fn assert_column_ticks(&self, column: &str, tick_count: u32) -> &Self {
        self.assert_column(column, f64::from(tick_count) / 60.0)
    }

    #[track_caller]
    pub fn assert_outcome(&self, outcome: &str, tick: u32) -> &Self {
        assert_eq!(self.0["outcome"], outcome);
        self.assert_column_ticks("duration_s", tick)
    }
}

/// Writes these files into a temporary directory and loads the first. The directory is then deleted.
pub fn load_files(files: &[(&str, &str)]) -> affix_sim::Result<Scenario> {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Scenario::load(directory.path().join(files[0].0))
}

/// The value of a dotted key in the resolved scenario.
pub fn find_value(scenario: &Scenario, key: &str) -> Option<serde_json::Value> {
    let resolved: serde_json::Value = toml::from_str(&scenario.to_toml()).unwrap();
    resolved.pointer(&format!("/{}", key.replace('.', "/"))).cloned()
}

/// Asserts that `result` is an error whose message contains each of `fragments`.
#[track_caller]
pub fn assert_error<T>(result: affix_sim::Result<T>, fragments: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {fragments:?}") };
    let message = error.to_string();
    assert!(fragments.iter().all(|fragment| message.contains(fragment)), "expected {fragments:?} in:\n{message}");
}
