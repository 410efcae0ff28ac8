//! Text measurement and drawing primitives. All sizes are in pixels.
//!
//! A chart is drawn at twice the size at which a page shows it, so that its PNG is sharp.

use super::colour::Colour;
use ab_glyph::Font;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub const WIDTH: i32 = 1120;
pub const MARGIN: i32 = 24;
pub const CONTENT_WIDTH: i32 = WIDTH - 2 * MARGIN;
pub const LINE_HEIGHT: i32 = 38;
pub const FONT_SIZE: f64 = 31.0;

/// In dark mode, `page.css` replaces these three colours and white.
pub const TEXT_COLOUR: Colour = [0x1f, 0x24, 0x30];
pub const MUTED_COLOUR: Colour = [0x5f, 0x6b, 0x7a];
pub const GRID_COLOUR: Colour = [0xe2, 0xe6, 0xec];
/// The opacity of intervals and other areas behind the data.
pub const BAND_OPACITY: f64 = 0.22;

pub type DrawResult<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
pub type Pixel = (i32, i32);

const FONT_FAMILY: &str = "sans-serif";
/// More characters than fit across a chart.
const MAX_LINE_LENGTH: usize = 120;

/// The font is embedded, so that no system font is needed.
pub fn load_font() {
    static LOADED: std::sync::Once = std::sync::Once::new();
    LOADED.call_once(|| _ = plotters::style::register_font(FONT_FAMILY, FontStyle::Normal, dejavu::sans::regular()));
}

/// Whether the embedded font can draw every character of `text`.
pub fn has_all_glyphs(text: &str) -> bool {
    let font = ab_glyph::FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid");
    text.chars().all(|character| character.is_ascii() || font.glyph_id(character).0 != 0)
}

fn to_rgb([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn measure_width_at(text: &str, font_size: f64) -> i32 {
    (FONT_FAMILY, font_size).into_font().box_size(text).map_or(0, |(width, _)| width as i32)
}

pub fn measure_width(text: &str) -> i32 {
    measure_width_at(text, FONT_SIZE)
}

/// The width of the widest of `texts`.
pub fn measure_max_width(texts: impl IntoIterator<Item = impl AsRef<str>>) -> i32 {
    texts.into_iter().map(|text| measure_width(text.as_ref())).max().unwrap_or(0)
}

/// `text`, shortened with an ellipsis if it is wider than `max_width`.
pub fn truncate_text(text: &str, max_width: i32) -> String {
    truncate_text_at(text, max_width, FONT_SIZE)
}

fn truncate_text_at(text: &str, max_width: i32, font_size: f64) -> String {
    if text.is_empty() || measure_width_at(text, font_size) <= max_width {
        return text.to_owned();
    }
    let offsets: Vec<_> = text.char_indices().map(|(offset, _)| offset).take(MAX_LINE_LENGTH).collect();
    let truncate_at = |offset: usize| format!("{}…", &text[..offset]);
    let fitting_count =
        offsets.partition_point(|offset| measure_width_at(&truncate_at(*offset), font_size) <= max_width);
    truncate_at(offsets[fitting_count.saturating_sub(1)])
}

/// Breaks `text` into lines that fit across a chart.
pub fn wrap_text(text: &str, font_size: f64) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if measure_width_at(&format!("{line} {word}"), font_size) <= CONTENT_WIDTH => {
                *line += &format!(" {word}");
            }
            _ => lines.push(truncate_text_at(word, CONTENT_WIDTH, font_size)),
        }
    }
    lines
}

pub struct Canvas<B: DrawingBackend>(pub DrawingArea<B, Shift>);

impl<B: DrawingBackend> Canvas<B> {
    /// Draws one line of text, vertically centred on `anchor`.
    pub fn draw_text(&self, text: &str, anchor: Pixel, alignment: HPos, colour: Colour) -> DrawResult<B> {
        self.draw_sized_text(text, anchor, alignment, colour, FONT_SIZE)
    }

    pub fn draw_sized_text(
        &self,
        text: &str,
        anchor: Pixel,
        alignment: HPos,
        colour: Colour,
        font_size: f64,
    ) -> DrawResult<B> {
        let colour = to_rgb(colour);
        let style = TextStyle::from((FONT_FAMILY, font_size)).color(&colour).pos(Pos::new(alignment, VPos::Center));
        self.0.draw_text(&text.replace(char::is_control, " "), &style, anchor)
    }

    /// Draws text that reads upwards and ends at `anchor`.
    pub fn draw_vertical_text(&self, text: &str, anchor: Pixel) -> DrawResult<B> {
        let colour = to_rgb(TEXT_COLOUR);
        let style = TextStyle::from((FONT_FAMILY, FONT_SIZE)).color(&colour).pos(Pos::new(HPos::Right, VPos::Center));
        self.0.draw_text(&text.replace(char::is_control, " "), &style.transform(FontTransform::Rotate270), anchor)
    }

    /// Draws `label` on the left of the line at `y`, and the first of `values` that leaves room for it on the right.
    pub fn draw_row_heading(&self, label: &str, values: [&str; 2], y: i32) -> DrawResult<B> {
        let get_label_width = |value: &str| CONTENT_WIDTH - 20 - measure_width(value);
        let value = values[usize::from(measure_width(label) > get_label_width(values[0]))];
        self.draw_text(&truncate_text(label, get_label_width(value)), (MARGIN, y), HPos::Left, TEXT_COLOUR)?;
        self.draw_text(value, (WIDTH - MARGIN, y), HPos::Right, MUTED_COLOUR)
    }

    pub fn draw_path(&self, points: impl Into<Vec<Pixel>>, colour: Colour, width: u32) -> DrawResult<B> {
        self.0.draw(&PathElement::new(points, to_rgb(colour).stroke_width(width)))
    }

    /// Draws a horizontal error bar from `left` to `right`.
    pub fn draw_whisker(&self, [left, right]: [i32; 2], y: i32) -> DrawResult<B> {
        self.draw_path([(left, y), (right, y)], TEXT_COLOUR, 3)?;
        [left, right].into_iter().try_for_each(|x| self.draw_path([(x, y - 7), (x, y + 7)], TEXT_COLOUR, 2))
    }

    pub fn fill_rectangle(&self, corners: [Pixel; 2], colour: Colour, opacity: f64) -> DrawResult<B> {
        self.0.draw(&Rectangle::new(corners, to_rgb(colour).mix(opacity).filled()))
    }

    pub fn fill_polygon(&self, outline: Vec<Pixel>, colour: Colour, opacity: f64) -> DrawResult<B> {
        self.0.draw(&Polygon::new(outline, to_rgb(colour).mix(opacity)))
    }

    pub fn fill_circle(&self, centre: Pixel, radius: i32, colour: Colour) -> DrawResult<B> {
        self.0.draw(&Circle::new(centre, radius, to_rgb(colour).filled()))
    }

    /// Draws the symbol of an exact value.
    pub fn fill_diamond(&self, (x, y): Pixel) -> DrawResult<B> {
        self.fill_polygon(vec![(x - 9, y), (x, y - 11), (x + 9, y), (x, y + 11)], TEXT_COLOUR, 1.0)
    }
}
