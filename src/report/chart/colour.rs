//! The colours that pages choose from.

use crate::catalog::{AffixId, Catalog};

/// Red, green and blue.
pub type Colour = [u8; 3];

pub const BLUE: Colour = [47, 116, 208];
pub const ORANGE: Colour = [226, 125, 26];
pub const GREEN: Colour = [32, 152, 110];
pub const RED: Colour = [208, 62, 72];
pub const GREY: Colour = [140, 149, 163];
/// For series that have no colour of their own.
pub const PALETTE: [Colour; 6] = [BLUE, ORANGE, GREEN, [170, 90, 200], RED, GREY];

/// The halo colour of `affix`, or grey for a boss affix.
pub fn get_halo_colour(catalog: &Catalog, affix: AffixId) -> Colour {
    catalog.affix(affix).halo.unwrap_or(GREY)
}

/// Two colours that are distinguishable from `colour`, which a user chose.
pub fn choose_contrasting_colours(colour: Colour) -> [Colour; 2] {
    let [red, green, blue] = colour;
    match red.max(green).max(blue) {
        strongest if strongest == blue => [ORANGE, GREEN],
        strongest if strongest == green => [ORANGE, BLUE],
        _ => [BLUE, GREEN],
    }
}

pub fn format_hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
