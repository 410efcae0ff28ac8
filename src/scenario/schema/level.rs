//! The `[level]` table.

use super::tables::tables;
use crate::base::quantity::{AtLeastOne, Seconds, Share};
use serde_json::{Map, Value};

tables! {
    /// The part of a level's file that is not merged over its stages.
    pub struct LevelFile {
        /// A sequence of fights with one ship. The file's other tables are merged over each stage's scenario.
        pub level: LevelTable,
    }

    pub struct LevelTable {
        /// The stages, in order. An attempt ends at the first fight that is not a win.
        pub stages: Vec<Stage<StageSource>>,
    }

    /// One stage of a level, before or after its scenario is loaded.
    pub struct Stage<T> {
        /// The path of a boss or elite scenario, relative to this file, or that scenario as a table.
        pub scenario: T,
        /// How many of its fights are simulated in a row.
        #[serde(default = "super::defaults::default_repeat_count")]
        pub repeat: AtLeastOne,
        /// Seconds of hull and shield regeneration before each of its fights, except the level's first.
        #[serde(default)]
        pub rest: Seconds,
        /// The fraction of `player.hull` that is restored after each rest.
        #[serde(default)]
        pub heal: Share,
    }

    #[serde(untagged)]
    pub enum StageSource {
        Path(String),
        Inline(Map<String, Value>),
    }
}

impl<T> Stage<T> {
    /// This stage's settings with another form of its scenario.
    pub fn with_scenario<U>(&self, scenario: U) -> Stage<U> {
        Stage { scenario, repeat: self.repeat, rest: self.rest, heal: self.heal }
    }
}
