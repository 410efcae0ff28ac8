//! A chart's title, subtitle and legend. They are above the plot, so that they hide no data.

use super::canvas::*;
use super::colour::Colour;
use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;

const TITLE_FONT_SIZE: f64 = 40.0;
const TITLE_LINE_HEIGHT: i32 = 46;
const SYMBOL_WIDTH: i32 = 38;

pub struct LegendEntry {
    pub symbol: Symbol,
    pub label: String,
}

pub enum Symbol {
    /// A colour and its opacity.
    Swatch(Colour, f64),
    Diamond,
    Letter(char),
}

impl LegendEntry {
    pub fn new_swatch(label: impl Into<String>, colour: Colour, opacity: f64) -> Self {
        Self { symbol: Symbol::Swatch(colour, opacity), label: label.into() }
    }
}

pub struct Header {
    title_lines: Vec<String>,
    subtitle_lines: Vec<String>,
    legend: Vec<(Pixel, LegendEntry)>,
    pub height: i32,
}

impl Header {
    pub fn new(title: &str, subtitle: &str, legend: Vec<LegendEntry>) -> Self {
        let (title_lines, subtitle_lines) = (wrap_text(title, TITLE_FONT_SIZE), wrap_text(subtitle, FONT_SIZE));
        let text_height = title_lines.len() as i32 * TITLE_LINE_HEIGHT + subtitle_lines.len() as i32 * LINE_HEIGHT;
        let (mut x, mut height) = (WIDTH, MARGIN + text_height + 8);
        let position_entry = |entry: LegendEntry| {
            let label = truncate_text(&entry.label, CONTENT_WIDTH - SYMBOL_WIDTH);
            let width = SYMBOL_WIDTH + measure_width(&label);
            if x + width > WIDTH - MARGIN {
                (x, height) = (MARGIN, height + LINE_HEIGHT);
            }
            let position = (x, height - LINE_HEIGHT / 2);
            x += width + 24;
            (position, LegendEntry { label, ..entry })
        };
        let legend = legend.into_iter().map(position_entry).collect();
        Self { title_lines, subtitle_lines, legend, height: height + 6 }
    }

    pub fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> DrawResult<B> {
        let title = self.title_lines.iter().map(|line| (line, TEXT_COLOUR, TITLE_FONT_SIZE, TITLE_LINE_HEIGHT));
        let subtitle = self.subtitle_lines.iter().map(|line| (line, MUTED_COLOUR, FONT_SIZE, LINE_HEIGHT));
        let mut y = MARGIN;
        for (line, colour, font_size, line_height) in title.chain(subtitle) {
            canvas.draw_sized_text(line, (MARGIN, y + line_height / 2), HPos::Left, colour, font_size)?;
            y += line_height;
        }
        for &((x, y), LegendEntry { ref symbol, ref label }) in &self.legend {
            match *symbol {
                Symbol::Swatch(colour, opacity) => {
                    canvas.fill_rectangle([(x, y - 11), (x + 26, y + 11)], colour, opacity)
                }
                Symbol::Diamond => canvas.fill_diamond((x + 13, y)),
                Symbol::Letter(letter) => {
                    canvas.draw_text(&letter.to_string(), (x + 13, y), HPos::Center, MUTED_COLOUR)
                }
            }?;
            canvas.draw_text(label, (x + SYMBOL_WIDTH, y), HPos::Left, TEXT_COLOUR)?;
        }
        Ok(())
    }
}
