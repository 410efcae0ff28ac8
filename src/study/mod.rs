//! The analyses. Each simulates fights or draws rolls, and returns a typed, serialisable result.

pub mod calibrate;
pub mod check;
pub mod combos;
pub mod compare;
pub mod merge;
pub mod odds;
pub mod rolls;
pub mod run;
pub mod search;
pub mod sensitivity;
pub mod subset;
pub mod sweep;
mod tick_rounding;
pub mod timeline;
pub mod tune;
pub(crate) mod validation;
pub mod vary;

use serde::{Deserialize, Serialize};

/// The result of a check, from best to worst.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// Within its limits.
    Pass,
    /// The fight limit was reached before a decision.
    Undecided,
    /// Outside its limits.
    Fail,
    /// It could not be run.
    Error,
}

impl Verdict {
    /// Every verdict, from best to worst.
    pub const ALL: [Self; 4] = [Self::Pass, Self::Undecided, Self::Fail, Self::Error];

    /// The name in files.
    pub const fn id(self) -> &'static str {
        <Self as strum::VariantNames>::VARIANTS[self as usize]
    }

    /// The exit status of a command with this verdict.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::Error => 2,
            Self::Undecided => 3,
        }
    }

    /// The most severe of `verdicts`, or `Pass` if there are none.
    pub fn worst(verdicts: impl IntoIterator<Item = Self>) -> Self {
        verdicts.into_iter().max().unwrap_or(Self::Pass)
    }
}

/// Finds by bisection where `predicate` changes, between `inside`, where it is true, and `outside`, where it is false.
fn bisect_boundary(mut inside: f64, mut outside: f64, predicate: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..24 {
        let middle = inside.midpoint(outside);
        *if predicate(middle) { &mut inside } else { &mut outside } = middle;
    }
    inside
}
