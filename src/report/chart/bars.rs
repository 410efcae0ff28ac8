//! Horizontal bars. Each has its label and its value on a line above it, where long names have room.

use super::canvas::*;
use super::colour::Colour;
use super::header::{LegendEntry, Symbol};
use super::scale::{Axis, Scale, X_AXIS_HEIGHT};
use super::target::{TargetBand, build_target_legend_entry, fill_target_band};
use crate::stats::Estimate;
use plotters::prelude::DrawingBackend;

const ROW_HEIGHT: i32 = 74;
const BAR_HEIGHT: i32 = 24;

pub struct Bars {
    pub axis: Axis,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub label: String,
    /// Several colours, such as those of a set's affixes, are drawn as stripes.
    pub colours: Vec<Colour>,
    pub estimate: Estimate,
    /// An exact probability to compare the estimate with.
    pub exact: Option<f64>,
    pub target: Option<TargetBand>,
}

impl Bar {
    pub fn new(label: impl ToString, colour: Colour, estimate: Estimate) -> Self {
        Self { label: label.to_string(), colours: vec![colour], estimate, exact: None, target: None }
    }

    fn list_values(&self) -> impl Iterator<Item = f64> {
        let values = [self.estimate.value, self.estimate.lo, self.estimate.hi, self.exact];
        values.into_iter().flatten().chain(self.target.into_iter().flat_map(TargetBand::list_bounds))
    }

    fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>, scale: &Scale, top: i32) -> DrawResult<B> {
        if let Some([left, right]) = self.target.map(|target| target.to_pixels(scale)) {
            fill_target_band(canvas, [(left, top - 5), (right, top + BAR_HEIGHT + 5)])?;
        }
        let (zero, end) = (scale.to_pixel(0.0), scale.to_pixel(self.estimate.value.unwrap_or(0.0)));
        let get_stripe_top = |stripe: i32| top + BAR_HEIGHT * stripe / self.colours.len() as i32;
        for (stripe, colour) in (0..).zip(&self.colours) {
            let corners = [(zero.min(end), get_stripe_top(stripe)), (zero.max(end), get_stripe_top(stripe + 1))];
            canvas.fill_rectangle(corners, *colour, 1.0)?;
        }
        let middle = top + BAR_HEIGHT / 2;
        if let (Some(lo), Some(hi)) = (self.estimate.lo, self.estimate.hi) {
            canvas.draw_whisker([lo, hi].map(|bound| scale.to_pixel(bound)), middle)?;
        }
        self.exact.map_or(Ok(()), |exact| canvas.fill_diamond((scale.to_pixel(exact), middle)))
    }
}

impl Bars {
    /// Later bars are not drawn; the tables have them.
    pub const MAX_BAR_COUNT: usize = 12;

    fn get_visible_bars(&self) -> &[Bar] {
        &self.bars[..self.bars.len().min(Self::MAX_BAR_COUNT)]
    }

    pub(super) fn height(&self) -> i32 {
        self.get_visible_bars().len() as i32 * ROW_HEIGHT + X_AXIS_HEIGHT + 8
    }

    pub(super) fn build_legend(&self) -> Vec<LegendEntry> {
        let bars = self.get_visible_bars();
        let exact_entry = LegendEntry { symbol: Symbol::Diamond, label: "exact probability".into() };
        let exact = bars.iter().any(|bar| bar.exact.is_some()).then_some(exact_entry);
        let target = bars.iter().any(|bar| bar.target.is_some()).then(|| build_target_legend_entry("target"));
        exact.into_iter().chain(target).collect()
    }

    pub(super) fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> DrawResult<B> {
        let values = self.get_visible_bars().iter().flat_map(Bar::list_values);
        let scale = Scale::new(values.chain([0.0]), 0.03, (MARGIN, WIDTH - MARGIN));
        let (ticks, bottom) = (scale.compute_horizontal_ticks(&self.axis), self.height() - X_AXIS_HEIGHT);
        self.axis.draw_horizontal(canvas, &ticks, [bottom - 6, bottom])?;
        let format = self.axis.format;
        for (row, bar) in (0..).zip(self.get_visible_bars()) {
            let (value, _) = format.format_parts(bar.estimate, format.choose_decimal_places(bar.estimate));
            let values = [&*format.format_estimate(bar.estimate), &value];
            canvas.draw_row_heading(&bar.label, values, row * ROW_HEIGHT + LINE_HEIGHT / 2)?;

            let top = row * ROW_HEIGHT + LINE_HEIGHT + 2;
            canvas.fill_rectangle([(MARGIN, top), (WIDTH - MARGIN, top + BAR_HEIGHT)], GRID_COLOUR, 0.45)?;
            for (x, _) in &ticks {
                canvas.draw_path([(*x, top), (*x, top + BAR_HEIGHT)], GRID_COLOUR, 2)?;
            }
            bar.draw(canvas, &scale, top)?;
        }
        Ok(())
    }
}
