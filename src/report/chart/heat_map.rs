//! A grid of estimates. On every heat map, darker means harder for the player.

use super::canvas::*;
use super::colour::Colour;
use super::scale::{Axis, TICK_LABEL_OFFSET};
use crate::metric::Metric;
use crate::stats::Estimate;
use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;

/// From easy to hard. Lightness falls monotonically, so the order is also legible in greyscale.
const SEQUENTIAL_RAMP: [Colour; 4] = [[255, 244, 214], [250, 176, 92], [208, 72, 66], [92, 22, 74]];
/// From easier through neutral to harder. The easier half stays light.
const DIVERGING_RAMP: [Colour; 5] = [[134, 195, 240], [196, 224, 245], [247, 245, 240], [232, 124, 82], [110, 22, 60]];
/// Text on a cell does not follow the page's theme.
const DARK_TEXT: Colour = [16, 16, 16];
const LIGHT_TEXT: Colour = [254, 254, 254];

const GRID_TOP: i32 = LINE_HEIGHT + 8;
const MAX_LABEL_WIDTH: i32 = 340;
const LABEL_GAP: i32 = 14;
const COLOUR_BAR_HEIGHT: i32 = 3 * LINE_HEIGHT;

pub struct HeatMap {
    pub columns: HeatMapAxis,
    pub rows: HeatMapAxis,
    pub value: Axis,
    pub colour_scale: ColourScale,
    /// In row-major order. A cell without a value is grey.
    pub cells: Vec<Estimate>,
}

pub struct HeatMapAxis {
    pub title: String,
    pub labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourScale {
    HigherIsHarder,
    LowerIsHarder,
    /// Centred on 0: positive values are harder and dark red, and negative ones are easier and light blue.
    Diverging,
}

impl ColourScale {
    pub fn for_metric(metric: &Metric) -> Self {
        if metric.is_higher_better() { Self::LowerIsHarder } else { Self::HigherIsHarder }
    }

    /// The colour at `position`, from 0 at the lowest value to 1 at the highest.
    fn get_colour(self, position: f64) -> Colour {
        match self {
            Self::HigherIsHarder => interpolate_colour(&SEQUENTIAL_RAMP, position),
            Self::LowerIsHarder => interpolate_colour(&SEQUENTIAL_RAMP, 1.0 - position),
            Self::Diverging => interpolate_colour(&DIVERGING_RAMP, position),
        }
    }
}

fn interpolate_colour(ramp: &[Colour], position: f64) -> Colour {
    let offset = position.clamp(0.0, 1.0) * (ramp.len() - 1) as f64;
    let index = (offset as usize).min(ramp.len() - 2);
    std::array::from_fn(|channel| {
        let [from, to] = [index, index + 1].map(|stop| f64::from(ramp[stop][channel]));
        (from + (to - from) * (offset - index as f64)).round() as u8
    })
}

fn choose_text_colour([red, green, blue]: Colour) -> Colour {
    let luma = 0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
    if luma < 140.0 { LIGHT_TEXT } else { DARK_TEXT }
}

/// The positions of a heat map's cells and column labels.
struct GridLayout {
    left: i32,
    height: i32,
    column_count: i32,
    row_count: i32,
    column_label_width: i32,
    has_vertical_labels: bool,
}

impl GridLayout {
    fn get_column_left(&self, column: i32) -> i32 {
        self.left + (WIDTH - MARGIN - self.left) * column / self.column_count
    }

    fn get_row_top(&self, row: i32) -> i32 {
        GRID_TOP + self.height * row / self.row_count
    }

    fn get_cell_size(&self) -> (i32, i32) {
        (((WIDTH - MARGIN - self.left) / self.column_count).max(1), (self.height / self.row_count).max(1))
    }

    /// The bottom edge of the column labels.
    fn get_labels_bottom(&self) -> i32 {
        GRID_TOP + self.height + 8 + if self.has_vertical_labels { self.column_label_width + 8 } else { LINE_HEIGHT }
    }
}

impl HeatMap {
    fn compute_layout(&self) -> GridLayout {
        let (column_count, row_count) = (self.columns.labels.len().max(1) as i32, self.rows.labels.len().max(1) as i32);
        let left = MARGIN + LABEL_GAP + measure_max_width(&self.rows.labels).min(MAX_LABEL_WIDTH);
        let column_label_width = measure_max_width(&self.columns.labels).min(MAX_LABEL_WIDTH);
        // Numeric labels can be thinned out, but every name is needed.
        let has_names = self.columns.labels.iter().any(|label| label.parse::<f64>().is_err());
        let has_vertical_labels = has_names && (column_label_width + LABEL_GAP) * column_count > WIDTH - MARGIN - left;
        let height = (row_count * 70).min((row_count * LINE_HEIGHT).clamp(700, 1200));
        GridLayout { left, height, column_count, row_count, column_label_width, has_vertical_labels }
    }

    pub(super) fn height(&self) -> i32 {
        self.compute_layout().get_labels_bottom() + LINE_HEIGHT + 12 + COLOUR_BAR_HEIGHT
    }

    fn find_max_margin(&self) -> Option<f64> {
        self.cells.iter().filter_map(|cell| cell.margin()).reduce(f64::max)
    }

    /// The values at the two ends of the colour scale.
    fn compute_value_range(&self) -> Option<[f64; 2]> {
        let values = || self.cells.iter().filter_map(|cell| cell.value);
        let (min, max) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
        if self.colour_scale != ColourScale::Diverging {
            return Some([min, max]);
        }
        // The margin keeps sampling noise from being stretched over the whole scale.
        let limit = max.max(-min).max(3.0 * self.find_max_margin().unwrap_or(0.0));
        Some([-limit, limit])
    }

    pub(super) fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> DrawResult<B> {
        let layout = self.compute_layout();
        self.draw_cells(canvas, &layout)?;
        self.draw_labels(canvas, &layout)?;
        self.draw_colour_bar(canvas, self.height() - COLOUR_BAR_HEIGHT)
    }

    fn draw_cells<B: DrawingBackend>(&self, canvas: &Canvas<B>, layout: &GridLayout) -> DrawResult<B> {
        let ((width, height), [min, max]) = (layout.get_cell_size(), self.compute_value_range().unwrap_or_default());
        let get_fill =
            |value: f64| self.colour_scale.get_colour(if min < max { (value - min) / (max - min) } else { 0.5 });
        let format_cell = |cell: &Estimate, decimal_places: usize| {
            let rounded = |value: f64| format!("{:.decimal_places$}", value * self.value.format.scale());
            let strip_negative_zero = |text: String| if text.parse() == Ok(0.0) { text.replace('-', "") } else { text };
            cell.value.map(rounded).map_or("–".to_owned(), strip_negative_zero)
        };
        let has_room = |decimal_places: &usize| {
            height >= LINE_HEIGHT
                && self.cells.iter().all(|cell| measure_width(&format_cell(cell, *decimal_places)) < width - 2)
        };
        let (decimal_places, gap) = ([1, 0].into_iter().find(has_room), i32::from(width.min(height) > 12));
        for (index, cell) in (0..).zip(&self.cells) {
            let (column, row) = (index % layout.column_count, index / layout.column_count);
            let (left, top, fill) = (layout.get_column_left(column), layout.get_row_top(row), cell.value.map(get_fill));
            let bottom_right = (layout.get_column_left(column + 1) - gap, layout.get_row_top(row + 1) - gap);
            canvas.fill_rectangle([(left + gap, top + gap), bottom_right], fill.unwrap_or(GRID_COLOUR), 1.0)?;
            if let Some(decimal_places) = decimal_places {
                let (centre, colour) =
                    ((left + width / 2, top + height / 2), fill.map_or(MUTED_COLOUR, choose_text_colour));
                canvas.draw_text(&format_cell(cell, decimal_places), centre, HPos::Center, colour)?;
            }
        }
        Ok(())
    }

    fn draw_labels<B: DrawingBackend>(&self, canvas: &Canvas<B>, layout: &GridLayout) -> DrawResult<B> {
        let ((width, height), bottom) = (layout.get_cell_size(), GRID_TOP + layout.height);
        canvas.draw_text(
            &truncate_text(&self.rows.title, CONTENT_WIDTH),
            (MARGIN, LINE_HEIGHT / 2),
            HPos::Left,
            MUTED_COLOUR,
        )?;
        for (row, label) in (0..).zip(&self.rows.labels).step_by((1 + (LINE_HEIGHT - 1) / height) as usize) {
            let anchor = (layout.left - LABEL_GAP + 2, layout.get_row_top(row) + height / 2);
            canvas.draw_text(&truncate_text(label, MAX_LABEL_WIDTH), anchor, HPos::Right, TEXT_COLOUR)?;
        }
        let label_extent = if layout.has_vertical_labels { 22 } else { layout.column_label_width + LABEL_GAP - 1 };
        for (column, label) in (0..).zip(&self.columns.labels).step_by((1 + label_extent / width) as usize) {
            let x = layout.get_column_left(column) + width / 2;
            if layout.has_vertical_labels {
                canvas.draw_vertical_text(&truncate_text(label, MAX_LABEL_WIDTH), (x, bottom + 10))?;
            } else {
                let label = truncate_text(label, MAX_LABEL_WIDTH.min(2 * (WIDTH - x)));
                canvas.draw_text(&label, (x, bottom + TICK_LABEL_OFFSET), HPos::Center, TEXT_COLOUR)?;
            }
        }
        let anchor = (layout.left.midpoint(WIDTH - MARGIN), layout.get_labels_bottom() + LINE_HEIGHT / 2);
        canvas.draw_text(&truncate_text(&self.columns.title, WIDTH - layout.left), anchor, HPos::Center, MUTED_COLOUR)
    }

    fn draw_colour_bar<B: DrawingBackend>(&self, canvas: &Canvas<B>, top: i32) -> DrawResult<B> {
        const STEP_COUNT: i32 = 33;
        let format = self.value.format;
        let margin = self.find_max_margin().map_or_default(|margin| {
            format!("; each within ±{}", format.change().format_value(margin).trim_start_matches('+'))
        });
        let title = truncate_text(&(self.value.format_title() + &margin), CONTENT_WIDTH);
        canvas.draw_text(&title, (MARGIN, top + LINE_HEIGHT / 2), HPos::Left, MUTED_COLOUR)?;
        let get_step_left = |step: i32| MARGIN + CONTENT_WIDTH * step / STEP_COUNT;
        for step in 0..STEP_COUNT {
            let corners =
                [(get_step_left(step), top + LINE_HEIGHT + 4), (get_step_left(step + 1), top + LINE_HEIGHT + 24)];
            canvas.fill_rectangle(
                corners,
                self.colour_scale.get_colour(f64::from(step) / f64::from(STEP_COUNT - 1)),
                1.0,
            )?;
        }
        let (range, y) = (self.compute_value_range(), top + 2 * LINE_HEIGHT + 10);
        canvas.draw_text(&format.format_value(range.map(|[min, _]| min)), (MARGIN, y), HPos::Left, TEXT_COLOUR)?;
        canvas.draw_text("darker is harder for the player", (WIDTH / 2, y), HPos::Center, MUTED_COLOUR)?;
        canvas.draw_text(&format.format_value(range.map(|[_, max]| max)), (WIDTH - MARGIN, y), HPos::Right, TEXT_COLOUR)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hard_end_of_each_scale_is_dark() {
        use ColourScale::*;
        for (scale, hard_end) in [(HigherIsHarder, 1.0), (LowerIsHarder, 0.0), (Diverging, 1.0)] {
            assert_eq!(choose_text_colour(scale.get_colour(hard_end)), LIGHT_TEXT, "{scale:?}");
            assert_eq!(choose_text_colour(scale.get_colour(1.0 - hard_end)), DARK_TEXT, "{scale:?}");
        }
    }
}
