//! The stat multipliers that the bodies' statuses impose.

use crate::effect::Stat;
use strum::EnumCount;

type StatValues = [f64; Stat::COUNT];
const NEUTRAL: StatValues = [1.0; _];

pub struct Multipliers {
    /// Covers the bodies up to the last that has had a multiplier.
    by_body: Vec<StatValues>,
    /// The product over all bodies.
    combined: StatValues,
}

impl Multipliers {
    pub fn with_capacity(body_count: usize) -> Self {
        Self { by_body: Vec::with_capacity(body_count), combined: NEUTRAL }
    }

    pub fn clear(&mut self) {
        if !self.by_body.is_empty() {
            self.by_body.clear();
            self.combined = NEUTRAL;
        }
    }

    /// Whether no multiplier has been set in this fight.
    #[inline]
    pub fn is_neutral(&self) -> bool {
        self.by_body.is_empty()
    }

    /// The multiplier of a stat of one body.
    #[inline]
    pub fn get(&self, body_index: usize, stat: Stat) -> f64 {
        self.by_body.get(body_index).map_or(1.0, |values| values[stat as usize])
    }

    /// The multiplier of a stat of the player.
    #[inline]
    pub fn get_combined(&self, stat: Stat) -> f64 {
        self.combined[stat as usize]
    }

    pub fn set(&mut self, body_index: usize, stat: Stat, multiplier: f64) {
        if body_index >= self.by_body.len() {
            self.by_body.resize(body_index + 1, NEUTRAL);
        }
        self.by_body[body_index][stat as usize] = multiplier;
        self.combined[stat as usize] = self.by_body.iter().map(|values| values[stat as usize]).product();
    }
}
