//! Axes: the mapping from values to pixels, and tick labels.

use super::canvas::*;
use crate::base::decimal::round_to_12_digits;
use crate::metric::Unit;
use crate::table::Format;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;

/// The height of a horizontal axis with one line of tick labels, and its title.
pub const X_AXIS_HEIGHT: i32 = 100;
/// From an axis to the middle of its tick labels.
pub const TICK_LABEL_OFFSET: i32 = 26;
const MAX_TICK_COUNT: usize = 8;
const MIN_TICK_LABEL_GAP: i32 = 30;

#[derive(Clone)]
pub struct Axis {
    pub label: String,
    pub format: Format,
}

impl Axis {
    pub fn new(label: impl Into<String>, format: Format) -> Self {
        Self { label: label.into(), format }
    }

    pub(super) fn format_title(&self) -> String {
        let unit = self.format.suffix().trim();
        if unit.is_empty() { self.label.clone() } else { format!("{} ({unit})", self.label) }
    }

    /// Draws grid lines from `top` to `bottom`, and below them the tick labels and the title.
    pub(super) fn draw_horizontal<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        ticks: &[AxisTick],
        [top, bottom]: [i32; 2],
    ) -> DrawResult<B> {
        let get_line_y = |line: i32| bottom + TICK_LABEL_OFFSET + line * LINE_HEIGHT;
        for (x, label) in ticks {
            canvas.draw_path([(*x, top), (*x, bottom)], GRID_COLOUR, 2)?;
            let label_x = center_tick_label(*x, measure_max_width(label.lines()));
            for (line, text) in (0..).zip(label.lines()) {
                canvas.draw_text(text, (label_x, get_line_y(line)), HPos::Center, MUTED_COLOUR)?;
            }
        }
        let line_count = ticks.iter().map(|(_, label)| label.lines().count()).max().unwrap_or(1) as i32;
        let title = truncate_text(&self.format_title(), CONTENT_WIDTH);
        canvas.draw_text(&title, (WIDTH / 2, get_line_y(line_count)), HPos::Center, MUTED_COLOUR)
    }
}

/// A position in pixels, and its label.
pub type AxisTick = (i32, String);

/// The centre nearest to `x` at which a label of `width` stays inside the chart.
fn center_tick_label(x: i32, width: i32) -> i32 {
    x.min(WIDTH - 4 - width / 2).max(4 + width / 2)
}

/// A linear mapping from values to pixels.
pub struct Scale {
    values: RangedCoordf64,
    pub pixels: (i32, i32),
}

impl Scale {
    /// A scale that covers `values`. Its range is never empty or infinite, since plotters hangs on those.
    pub fn new(values: impl IntoIterator<Item = f64>, padding: f64, pixels: (i32, i32)) -> Self {
        let values: Vec<_> = values.into_iter().filter(|value| value.is_finite()).collect();
        let min = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let max = values.iter().copied().reduce(f64::max).unwrap_or(0.0);
        let magnitude = min.abs().max(max.abs());
        let range = match max - min {
            _ if magnitude < 1e-12 => 0.0..1.0,
            span if span < 1e-9 * magnitude => min - 0.1 * magnitude..max + 0.1 * magnitude,
            // An end at 0 gets no padding.
            span => min - padding * span * f64::from(min != 0.0)..max + padding * span * f64::from(max != 0.0),
        };
        Self { values: range.into(), pixels }
    }

    /// Clamps `value` to the scale's range.
    pub fn to_pixel(&self, value: f64) -> i32 {
        self.values.map(&value.clamp(self.values.range().start, self.values.range().end), self.pixels)
    }

    fn label_ticks(&self, values: impl IntoIterator<Item = f64>, axis: &Axis) -> Vec<AxisTick> {
        values.into_iter().map(|value| (self.to_pixel(value), format_tick_label(value * axis.format.scale()))).collect()
    }

    pub fn compute_vertical_ticks(&self, axis: &Axis) -> Vec<AxisTick> {
        self.label_ticks(self.values.key_points(MAX_TICK_COUNT), axis)
    }

    /// As many round values as have room for their labels side by side. A count has only integer ticks.
    pub fn compute_horizontal_ticks(&self, axis: &Axis) -> Vec<AxisTick> {
        let is_valid = |value: &f64| axis.format.unit != Unit::Count || round_to_12_digits(*value).fract() == 0.0;
        let build_ticks =
            |count: usize| self.label_ticks(self.values.key_points(count).into_iter().filter(is_valid), axis);
        let has_room = |[left, right]: &[AxisTick; 2]| {
            right.0 - left.0 > measure_max_width([&left.1, &right.1]) + MIN_TICK_LABEL_GAP
        };
        (2..=MAX_TICK_COUNT)
            .rev()
            .map(build_ticks)
            .find(|ticks| ticks.array_windows().all(has_room))
            .unwrap_or_default()
    }

    /// The last of `labels`, and each earlier one that does not overlap a later one. They ascend by value.
    pub fn select_horizontal_ticks(&self, labels: &[(f64, String)]) -> Vec<AxisTick> {
        let (mut ticks, mut max_x) = (vec![], i32::MAX);
        for (value, label) in labels.iter().rev() {
            let (x, width) = (self.to_pixel(*value), measure_max_width(label.lines()));
            let centre = center_tick_label(x, width);
            if centre + width / 2 <= max_x {
                ticks.push((x, label.clone()));
                max_x = centre - width / 2 - MIN_TICK_LABEL_GAP;
            }
        }
        ticks
    }
}

fn format_tick_label(value: f64) -> String {
    match value.abs() {
        magnitude if magnitude < 1e-12 => "0".to_owned(),
        magnitude if magnitude >= 1e6 => format!("{}M", round_to_12_digits(value / 1e6)),
        magnitude if magnitude >= 1e4 => format!("{}k", round_to_12_digits(value / 1e3)),
        _ => round_to_12_digits(value).to_string(),
    }
}
