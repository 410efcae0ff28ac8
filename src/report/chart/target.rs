//! The range that a scenario's `[targets]` allow, drawn as a band behind the data.

use super::canvas::{BAND_OPACITY, Canvas, DrawResult, Pixel};
use super::colour::GREEN;
use super::header::LegendEntry;
use super::scale::Scale;
use crate::table::Format;
use plotters::prelude::DrawingBackend;

/// An absent bound extends to the edge of the plot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TargetBand {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl TargetBand {
    /// The range in words, such as "70% to 90%" or "at most 90 s".
    pub fn format_range(self, format: Format) -> String {
        match [self.min, self.max].map(|bound| bound.map(|bound| format.format_setting(bound))) {
            [Some(min), Some(max)] => format!("{min} to {max}"),
            [Some(min), None] => format!("at least {min}"),
            [None, Some(max)] => format!("at most {max}"),
            [None, None] => "any value".to_owned(),
        }
    }

    pub(super) fn list_bounds(self) -> impl Iterator<Item = f64> {
        self.min.into_iter().chain(self.max)
    }

    /// The pixel coordinates of the two edges along `scale`.
    pub(super) fn to_pixels(self, scale: &Scale) -> [i32; 2] {
        [self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY)].map(|bound| scale.to_pixel(bound))
    }
}

pub fn build_target_legend_entry(label: impl Into<String>) -> LegendEntry {
    LegendEntry::new_swatch(label, GREEN, BAND_OPACITY)
}

/// Fills the rectangle with these opposite corners. A band of zero width is still visible.
pub fn fill_target_band<B: DrawingBackend>(canvas: &Canvas<B>, [(x1, y1), (x2, y2)]: [Pixel; 2]) -> DrawResult<B> {
    canvas.fill_rectangle([(x1.min(x2) - 1, y1.min(y2) - 1), (x1.max(x2) + 1, y1.max(y2) + 1)], GREEN, BAND_OPACITY)
}
