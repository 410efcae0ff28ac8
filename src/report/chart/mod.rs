//! Chart descriptions, and their rendering as SVG and PNG.

mod bars;
mod canvas;
mod colour;
mod header;
mod heat_map;
mod lines;
mod scale;
mod target;
mod tornado;

pub use bars::{Bar, Bars};
pub use colour::*;
pub use heat_map::{ColourScale, HeatMap, HeatMapAxis};
pub use lines::{Lines, Series, Style};
pub use scale::Axis;
pub use target::TargetBand;
pub use tornado::{Tornado, TornadoRow};

use canvas::{Canvas, DrawResult, WIDTH};
use header::Header;
use image::ImageEncoder;
use plotters::prelude::{BitMapBackend, DrawingBackend, IntoDrawingArea, SVGBackend, WHITE};

const MISSING_GLYPH_NOTE: &str = "This image's font lacks some characters, which appear as boxes; the SVG has them.";

pub struct Chart {
    /// The stem of its files. Never taken from users' text.
    pub name: String,
    pub title: String,
    /// The denominator of the figures, and how to read them.
    pub subtitle: String,
    pub plot: Plot,
}

pub enum Plot {
    Lines(Lines),
    Bars(Bars),
    HeatMap(HeatMap),
    Tornado(Tornado),
}

impl Chart {
    pub fn new(name: impl Into<String>, title: impl Into<String>, subtitle: impl Into<String>, plot: Plot) -> Self {
        Self { name: name.into(), title: title.into(), subtitle: subtitle.into(), plot }
    }

    /// Its path within an output directory.
    pub fn get_path(&self, extension: &str) -> String {
        format!("charts/{}.{extension}", self.name)
    }

    /// Whether every plotted value is 0 or absent. Reports leave such a chart out.
    pub fn is_all_zero(&self) -> bool {
        let is_zero = |value: Option<f64>| value.is_none_or(|value| value == 0.0);
        match &self.plot {
            Plot::Lines(lines) => lines.list_estimates().all(|estimate| is_zero(estimate.value)),
            Plot::Bars(bars) => bars.bars.iter().all(|bar| is_zero(bar.estimate.value) && is_zero(bar.exact)),
            Plot::HeatMap(map) => map.cells.iter().all(|cell| is_zero(cell.value)),
            Plot::Tornado(tornado) => {
                tornado.rows.iter().all(|row| is_zero(row.at_low.value) && is_zero(row.at_high.value))
            }
        }
    }

    pub fn to_svg(&self) -> std::io::Result<String> {
        let (mut svg, (header, size)) = (String::new(), self.compute_layout(&self.subtitle));
        self.draw(SVGBackend::with_string(&mut svg, size), &header)?;
        Ok(svg)
    }

    /// A viewer draws an SVG with its own fonts, but a PNG has only the embedded one.
    fn get_png_subtitle(&self) -> std::io::Result<String> {
        let has_all_glyphs = canvas::has_all_glyphs(&self.to_svg()?);
        Ok(if has_all_glyphs { self.subtitle.clone() } else { format!("{} {MISSING_GLYPH_NOTE}", self.subtitle) })
    }

    pub fn to_png(&self) -> std::io::Result<Vec<u8>> {
        let (header, (width, height)) = self.compute_layout(&self.get_png_subtitle()?);
        let (mut pixels, mut png) = (vec![0; 3 * (width * height) as usize], vec![]);
        self.draw(BitMapBackend::with_buffer(&mut pixels, (width, height)), &header)?;
        let encoder = image::codecs::png::PngEncoder::new(&mut png);
        encoder.write_image(&pixels, width, height, image::ExtendedColorType::Rgb8).map_err(std::io::Error::other)?;
        Ok(png)
    }

    /// The header, and the size of the whole chart in pixels.
    fn compute_layout(&self, subtitle: &str) -> (Header, (u32, u32)) {
        canvas::load_font();
        let (legend, plot_height) = match &self.plot {
            Plot::Lines(lines) => (lines.build_legend(), lines.height()),
            Plot::Bars(bars) => (bars.build_legend(), bars.height()),
            Plot::HeatMap(map) => (vec![], map.height()),
            Plot::Tornado(tornado) => (tornado.build_legend(), tornado.height()),
        };
        let header = Header::new(&self.title, subtitle, legend);
        let size = (WIDTH as u32, (header.height + plot_height) as u32);
        (header, size)
    }

    fn draw<B: DrawingBackend>(&self, backend: B, header: &Header) -> std::io::Result<()> {
        let root = backend.into_drawing_area();
        let draw = || -> DrawResult<B> {
            root.fill(&WHITE)?;
            let (header_area, plot_area) = root.split_vertically(header.height);
            header.draw(&Canvas(header_area))?;
            let canvas = Canvas(plot_area);
            match &self.plot {
                Plot::Lines(lines) => lines.draw(&canvas),
                Plot::Bars(bars) => bars.draw(&canvas),
                Plot::HeatMap(map) => map.draw(&canvas),
                Plot::Tornado(tornado) => tornado.draw(&canvas),
            }?;
            root.present()
        };
        draw().map_err(|error| std::io::Error::other(error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Estimate;
    use crate::table::number_format::HP;

    fn build_chart(label: &str, value: f64) -> Chart {
        let bars = vec![Bar::new(label, BLUE, Estimate::new(value, 0.0, 2.0))];
        Chart::new("chart", "Title", "Subtitle.", Plot::Bars(Bars { axis: Axis::new("Damage", HP), bars }))
    }

    #[test]
    fn png_has_a_note_only_if_a_glyph_is_missing() {
        assert_eq!(build_chart("Reine à ±µ", 1.0).get_png_subtitle().unwrap(), "Subtitle.");
        assert!(build_chart("蜂后", 1.0).get_png_subtitle().unwrap().ends_with(MISSING_GLYPH_NOTE));
    }

    #[test]
    fn all_zero_depends_on_values_and_not_on_intervals() {
        assert!(build_chart("laser", 0.0).is_all_zero());
        assert!(!build_chart("laser", 1e-9).is_all_zero());
    }
}
