//! Curves, steps, columns and dots over a numeric axis.

use super::canvas::*;
use super::colour::{Colour, GREY};
use super::header::{LegendEntry, Symbol};
use super::scale::{Axis, Scale, X_AXIS_HEIGHT};
use super::target::{TargetBand, build_target_legend_entry, fill_target_band};
use crate::stats::Estimate;
use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;

const LEFT: i32 = 130;
const RIGHT: i32 = WIDTH - MARGIN - 8;
const TOP: i32 = 56;
const BOTTOM: i32 = 460;
const MARKER_LETTER_SIZE: i32 = 28;

pub struct Lines {
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    included_y_values: Vec<f64>,
    shading: (String, Vec<[f64; 2]>),
    markers: Vec<(f64, String)>,
    reference_lines: Vec<(f64, String, Colour)>,
    x_labels: Vec<(f64, String)>,
    target: Option<TargetBand>,
    x_target: Option<(String, TargetBand)>,
}

pub struct Series {
    /// Empty for a series without a legend entry.
    pub name: String,
    pub colour: Colour,
    pub style: Style,
    /// A point without a value leaves a gap.
    pub points: Vec<(f64, Estimate)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Curve,
    /// Each value holds until the next point.
    Steps,
    /// Columns of this width, each starting at its point.
    Columns(f64),
    Dots,
}

impl Style {
    fn get_column_width(self) -> f64 {
        if let Self::Columns(width) = self { width } else { 0.0 }
    }
}

/// Markers that are too close to have a letter each.
struct MarkerGroup<'a> {
    letter: char,
    x: i32,
    labels: Vec<&'a str>,
}

/// A point whose value and interval are in pixels.
#[derive(Clone, Copy)]
struct PlottedPoint {
    x_value: f64,
    y: i32,
    lo_y: i32,
    hi_y: i32,
}

impl Lines {
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self {
            x,
            y,
            series,
            included_y_values: vec![],
            shading: Default::default(),
            markers: vec![],
            reference_lines: vec![],
            x_labels: vec![],
            target: None,
            x_target: None,
        }
    }

    /// Extends the vertical axis to include `values`, such as 0.
    pub fn with_y_values(mut self, values: impl IntoIterator<Item = f64>) -> Self {
        self.included_y_values.extend(values);
        self
    }

    /// Shades `ranges` of the horizontal axis, under one legend entry.
    pub fn with_shaded_ranges(self, label: impl Into<String>, ranges: Vec<[f64; 2]>) -> Self {
        Self { shading: (label.into(), ranges), ..self }
    }

    /// Adds a lettered vertical line for each x value and label.
    pub fn with_markers(mut self, markers: impl IntoIterator<Item = (f64, String)>) -> Self {
        self.markers.extend(markers);
        self
    }

    /// Adds a dashed horizontal line at `y_value`.
    pub fn with_reference_line(mut self, y_value: f64, label: impl Into<String>, colour: Colour) -> Self {
        self.reference_lines.push((y_value, label.into(), colour));
        self
    }

    /// Replaces the numeric ticks of the horizontal axis. `labels` ascend, and may have several lines.
    pub fn with_x_labels(self, labels: Vec<(f64, String)>) -> Self {
        Self { x_labels: labels, ..self }
    }

    /// Shows a target for the vertical axis.
    pub fn with_target(self, target: Option<TargetBand>) -> Self {
        Self { target, ..self }
    }

    /// Shows a target for the horizontal axis.
    pub fn set_x_target(&mut self, label: &str, target: TargetBand) {
        self.x_target = Some((format!("{label}: {}", target.format_range(self.x.format)), target));
    }

    pub(super) fn height(&self) -> i32 {
        let line_count = self.x_labels.iter().map(|(_, label)| label.lines().count()).max().unwrap_or(0).max(1);
        BOTTOM + X_AXIS_HEIGHT + (line_count as i32 - 1) * LINE_HEIGHT
    }

    pub(super) fn list_estimates(&self) -> impl Iterator<Item = Estimate> {
        self.series.iter().flat_map(|series| &series.points).map(|(_, estimate)| *estimate)
    }

    fn build_x_scale(&self) -> Scale {
        let values = self.series.iter().flat_map(|series| {
            series.points.iter().flat_map(|(x_value, _)| [*x_value, x_value + series.style.get_column_width()])
        });
        let target_bounds = self.x_target.iter().flat_map(|(_, target)| target.list_bounds());
        Scale::new(values.chain(target_bounds), 0.015, (LEFT, RIGHT))
    }

    fn build_y_scale(&self) -> Scale {
        let estimates = self.list_estimates().filter(|estimate| estimate.value.is_some());
        let values = estimates.flat_map(|estimate| [estimate.value, estimate.lo, estimate.hi]).flatten();
        let values = values
            .chain(self.included_y_values.iter().copied())
            .chain(self.reference_lines.iter().map(|(y_value, ..)| *y_value))
            .chain(self.target.into_iter().flat_map(TargetBand::list_bounds));
        Scale::new(values, 0.03, (BOTTOM, TOP + MARKER_LETTER_SIZE * i32::from(!self.markers.is_empty())))
    }

    fn group_markers(&self) -> Vec<MarkerGroup<'_>> {
        let (scale, mut letters) = (self.build_x_scale(), 'A'..='Z');
        let mut markers: Vec<_> =
            self.markers.iter().map(|(value, label)| (scale.to_pixel(*value), label.as_str())).collect();
        markers.sort_by_key(|(x, _)| *x);
        let mut groups: Vec<MarkerGroup> = vec![];
        for (x, label) in markers {
            match groups.last_mut() {
                Some(group) if x - group.x < MARKER_LETTER_SIZE => group.labels.push(label),
                _ => groups.extend(letters.next().map(|letter| MarkerGroup { letter, x, labels: vec![label] })),
            }
        }
        groups
    }

    pub(super) fn build_legend(&self) -> Vec<LegendEntry> {
        let series = self.series.iter().map(|series| LegendEntry::new_swatch(&series.name, series.colour, 1.0));
        let lines = self.reference_lines.iter().map(|(_, label, colour)| LegendEntry::new_swatch(label, *colour, 1.0));
        let target = self
            .target
            .map(|target| build_target_legend_entry(format!("target: {}", target.format_range(self.y.format))));
        let x_target = self.x_target.as_ref().map(|(label, _)| build_target_legend_entry(label));
        let (shaded_label, shaded_ranges) = &self.shading;
        let shaded = (!shaded_ranges.is_empty()).then(|| LegendEntry::new_swatch(shaded_label, GREY, BAND_OPACITY));
        let markers = self.group_markers().into_iter().flat_map(|MarkerGroup { letter, labels, .. }| {
            labels.into_iter().map(move |label| LegendEntry { symbol: Symbol::Letter(letter), label: label.to_owned() })
        });
        series
            .chain(lines)
            .chain(target)
            .chain(x_target)
            .chain(shaded)
            .chain(markers)
            .filter(|entry| !entry.label.is_empty())
            .collect()
    }

    fn draw_axes<B: DrawingBackend>(&self, canvas: &Canvas<B>, x_scale: &Scale, y_scale: &Scale) -> DrawResult<B> {
        let x_ticks = if self.x_labels.is_empty() {
            x_scale.compute_horizontal_ticks(&self.x)
        } else {
            x_scale.select_horizontal_ticks(&self.x_labels)
        };
        self.x.draw_horizontal(canvas, &x_ticks, [y_scale.pixels.1, BOTTOM])?;
        let y_title = truncate_text(&self.y.format_title(), RIGHT - MARGIN);
        canvas.draw_text(&y_title, (MARGIN, LINE_HEIGHT / 2), HPos::Left, MUTED_COLOUR)?;
        for (y, label) in y_scale.compute_vertical_ticks(&self.y) {
            canvas.draw_path([(LEFT, y), (RIGHT, y)], GRID_COLOUR, 2)?;
            canvas.draw_text(&truncate_text(&label, LEFT - 12), (LEFT - 10, y), HPos::Right, MUTED_COLOUR)?;
        }
        Ok(())
    }

    pub(super) fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> DrawResult<B> {
        let (x_scale, y_scale) = (self.build_x_scale(), self.build_y_scale());
        let top = y_scale.pixels.1;
        self.draw_axes(canvas, &x_scale, &y_scale)?;
        if let Some([min_y, max_y]) = self.target.map(|target| target.to_pixels(&y_scale)) {
            fill_target_band(canvas, [(LEFT, min_y), (RIGHT, max_y)])?;
        }
        if let Some([left, right]) = self.x_target.as_ref().map(|(_, target)| target.to_pixels(&x_scale)) {
            fill_target_band(canvas, [(left, top), (right, BOTTOM)])?;
        }
        for range in &self.shading.1 {
            let [left, right] = range.map(|value| x_scale.to_pixel(value));
            canvas.fill_rectangle([(left, top), (right.max(left + 2), BOTTOM)], GREY, BAND_OPACITY)?;
        }
        for MarkerGroup { letter, x, .. } in self.group_markers() {
            canvas.draw_path([(x, top), (x, BOTTOM)], MUTED_COLOUR, 2)?;
            canvas.draw_text(&letter.to_string(), (x, top - 20), HPos::Center, MUTED_COLOUR)?;
        }
        for (y_value, _, colour) in &self.reference_lines {
            let y = y_scale.to_pixel(*y_value);
            (LEFT..RIGHT)
                .step_by(26)
                .try_for_each(|x| canvas.draw_path([(x, y), (RIGHT.min(x + 15), y)], *colour, 3))?;
        }
        self.series.iter().try_for_each(|series| series.draw(canvas, &x_scale, &y_scale))
    }
}

impl Series {
    pub fn new(
        name: impl Into<String>,
        colour: Colour,
        style: Style,
        points: impl IntoIterator<Item = (f64, Estimate)>,
    ) -> Self {
        Self { name: name.into(), colour, style, points: points.into_iter().collect() }
    }

    fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>, x_scale: &Scale, y_scale: &Scale) -> DrawResult<B> {
        let plot_point = |&(x_value, Estimate { value, lo, hi }): &(f64, Estimate)| {
            let value = value?;
            // An interval without an upper bound extends to the top of the plot.
            let hi = hi.unwrap_or(if lo.is_some() { f64::INFINITY } else { value });
            let [y, lo_y, hi_y] = [value, lo.unwrap_or(value), hi].map(|value| y_scale.to_pixel(value));
            Some(PlottedPoint { x_value, y, lo_y, hi_y })
        };
        let points: Vec<_> = self.points.iter().map(plot_point).collect();
        for segment in points.split(Option::is_none) {
            let segment: Vec<_> = segment.iter().flatten().copied().collect();
            match self.style {
                Style::Curve | Style::Steps if segment.len() > 1 => self.draw_curve(canvas, x_scale, &segment),
                _ => self.draw_points(canvas, x_scale, &segment),
            }?;
        }
        Ok(())
    }

    fn draw_points<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        x_scale: &Scale,
        points: &[PlottedPoint],
    ) -> DrawResult<B> {
        let (width, radius) = (self.style.get_column_width(), if points.len() > 60 { 4 } else { 8 });
        for point in points {
            let [left, middle, right] =
                [0.0, 0.5, 1.0].map(|fraction| x_scale.to_pixel(point.x_value + fraction * width));
            match self.style {
                Style::Columns(_) => {
                    canvas.fill_rectangle([(left + 1, point.y), (right - 1, BOTTOM)], self.colour, 1.0)
                }
                _ => canvas.fill_circle((middle, point.y), radius, self.colour),
            }?;
            if point.lo_y - point.hi_y > 2 {
                canvas.draw_path([(middle, point.lo_y), (middle, point.hi_y)], TEXT_COLOUR, 2)?;
            }
        }
        Ok(())
    }

    fn draw_curve<B: DrawingBackend>(
        &self,
        canvas: &Canvas<B>,
        x_scale: &Scale,
        points: &[PlottedPoint],
    ) -> DrawResult<B> {
        let trace_path = |get_y: fn(&PlottedPoint) -> i32| {
            let mut path: Vec<Pixel> = vec![];
            for point in points {
                let x = x_scale.to_pixel(point.x_value);
                let corner = path.last().filter(|_| self.style == Style::Steps).map(|(_, previous_y)| (x, *previous_y));
                path.extend(corner.into_iter().chain([(x, get_y(point))]));
            }
            path.dedup();
            path
        };
        let (line, lower, upper) =
            (trace_path(|point| point.y), trace_path(|point| point.lo_y), trace_path(|point| point.hi_y));
        if lower != upper {
            canvas.fill_polygon(
                lower.into_iter().chain(upper.into_iter().rev()).collect(),
                self.colour,
                BAND_OPACITY,
            )?;
        }
        if self.style == Style::Curve && points.len() <= 30 {
            line.iter().try_for_each(|centre| canvas.fill_circle(*centre, 6, self.colour))?;
        }
        canvas.draw_path(line, self.colour, 4)
    }
}
