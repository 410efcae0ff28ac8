//! Histograms, intervals, exact tests and corrections for multiple testing. Independent of the game.

mod binomial;
mod estimate;
mod histogram;
mod moments;
mod multiple_testing;
mod paged_array;

pub use binomial::Binomial;
pub use estimate::{Bounds, Confidence, Estimate};
pub use histogram::Histogram;
pub use moments::{Moments, PairedMoments, PartMoments, ProductSum, SparseMoments};
pub use multiple_testing::{apply_holm, schedule_looks};
pub use paged_array::PagedArray;
