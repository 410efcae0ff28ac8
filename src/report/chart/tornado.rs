//! A tornado chart: for each input, bars from a baseline to the metric's value at both ends of the input's range.

use super::canvas::*;
use super::colour::{BLUE, ORANGE};
use super::header::LegendEntry;
use super::scale::{Axis, Scale, X_AXIS_HEIGHT};
use super::target::{TargetBand, build_target_legend_entry, fill_target_band};
use crate::stats::Estimate;
use plotters::prelude::DrawingBackend;

const ROW_HEIGHT: i32 = 86;
const BAR_HEIGHT: i32 = 18;

pub struct Tornado {
    pub axis: Axis,
    /// The metric with no input changed. `None` for a percentile that is not reached.
    pub baseline: Option<f64>,
    /// In display order: the largest effect first.
    pub rows: Vec<TornadoRow>,
    pub target: Option<TargetBand>,
}

/// An estimate without a value is a percentile that is not reached, and its bar extends to the right edge.
pub struct TornadoRow {
    pub label: String,
    /// The input's values at the ends of its range.
    pub low_label: String,
    pub high_label: String,
    pub at_low: Estimate,
    pub at_high: Estimate,
}

impl Tornado {
    /// Later rows are not drawn; the tables have them.
    pub const MAX_ROW_COUNT: usize = 12;

    fn get_visible_rows(&self) -> &[TornadoRow] {
        &self.rows[..self.rows.len().min(Self::MAX_ROW_COUNT)]
    }

    pub(super) fn height(&self) -> i32 {
        self.get_visible_rows().len() as i32 * ROW_HEIGHT + X_AXIS_HEIGHT + 8
    }

    pub(super) fn build_legend(&self) -> Vec<LegendEntry> {
        let format = self.axis.format;
        let entries = [
            LegendEntry::new_swatch("input at its low end", BLUE, 1.0),
            LegendEntry::new_swatch("at its high end", ORANGE, 1.0),
            LegendEntry::new_swatch(format!("unchanged: {}", format.format_value(self.baseline)), TEXT_COLOUR, 1.0),
        ];
        let target =
            self.target.map(|target| build_target_legend_entry(format!("target: {}", target.format_range(format))));
        entries.into_iter().chain(target).collect()
    }

    pub(super) fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> DrawResult<B> {
        let estimates = self.get_visible_rows().iter().flat_map(|row| [row.at_low, row.at_high]);
        let values = estimates.flat_map(|estimate| [estimate.value, estimate.lo, estimate.hi]).flatten();
        let values = values.chain(self.baseline).chain(self.target.into_iter().flat_map(TargetBand::list_bounds));
        let scale = Scale::new(values, 0.06, (MARGIN, WIDTH - MARGIN));
        let (ticks, bottom) = (scale.compute_horizontal_ticks(&self.axis), self.height() - X_AXIS_HEIGHT);
        self.axis.draw_horizontal(canvas, &ticks, [bottom - 6, bottom])?;
        (0..)
            .zip(self.get_visible_rows())
            .try_for_each(|(index, row)| self.draw_row(canvas, &scale, row, index * ROW_HEIGHT))
    }

    fn draw_row<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        scale: &Scale,
        row: &TornadoRow,
        y: i32,
    ) -> DrawResult<B> {
        let [at_low, at_high] = [row.at_low, row.at_high].map(|estimate| self.axis.format.format_value(estimate.value));
        let values = format!("{at_low} → {at_high}");
        let label = format!("{} ({} → {})", row.label, row.low_label, row.high_label);
        let has_room = measure_width(&label) + measure_width(&values) + 20 <= CONTENT_WIDTH;
        canvas.draw_row_heading(if has_room { &label } else { &row.label }, [&values; 2], y + LINE_HEIGHT / 2)?;

        let (top, bottom) = (y + LINE_HEIGHT + 2, y + LINE_HEIGHT + 2 + 2 * BAR_HEIGHT);
        canvas.fill_rectangle([(MARGIN, top), (WIDTH - MARGIN, bottom)], GRID_COLOUR, 0.45)?;
        if let Some([left, right]) = self.target.map(|target| target.to_pixels(scale)) {
            fill_target_band(canvas, [(left, top), (right, bottom)])?;
        }
        let to_pixel = |value: Option<f64>| scale.to_pixel(value.unwrap_or(f64::INFINITY));
        let origin = to_pixel(self.baseline);
        for (estimate, colour, bar_top) in [(row.at_low, BLUE, top), (row.at_high, ORANGE, top + BAR_HEIGHT)] {
            let (end, opacity) = (to_pixel(estimate.value), if estimate.value.is_some() { 1.0 } else { 0.45 });
            canvas.fill_rectangle(
                [(origin.min(end), bar_top), (origin.max(end), bar_top + BAR_HEIGHT)],
                colour,
                opacity,
            )?;
            if estimate.lo.is_some() && estimate.lo != estimate.hi {
                canvas.draw_whisker([estimate.lo, estimate.hi].map(to_pixel), bar_top + BAR_HEIGHT / 2)?;
            }
        }
        canvas.draw_path([(origin, top - 3), (origin, bottom + 3)], TEXT_COLOUR, 3)
    }
}
