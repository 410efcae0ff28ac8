//! Exact fractions of the numbers in a scenario.

use super::rarity::Rarity;
use super::rules::RollRules;
use num_traits::{ToPrimitive, Zero};

/// An exact probability.
pub type Fraction = num_rational::BigRational;

pub fn to_float(fraction: &Fraction) -> f64 {
    fraction.to_f64().unwrap_or(0.0)
}

/// The number as it was written: 0.3 is 3/10, not the nearest binary fraction.
pub fn parse_decimal(number: f64) -> Fraction {
    let text = number.abs().to_string();
    let (integer_digits, decimal_digits) = text.split_once('.').unwrap_or((&text, ""));
    let fraction = format!("{integer_digits}{decimal_digits}/1{}", "0".repeat(decimal_digits.len()));
    fraction.parse().expect("a finite float prints as plain digits")
}

/// The exact probability of each number of draws, from 0 to the pool's size, normalised to sum to 1.
pub fn compute_exact_band(rules: &RollRules, rarity: Rarity) -> Vec<Fraction> {
    let written: Vec<_> = rules.bands[rarity as usize].iter().copied().map(parse_decimal).collect();
    let total: Fraction = written.iter().sum();
    let mut band = vec![Fraction::zero(); rules.pool.len() + 1];
    for (draw_count, probability) in written.iter().enumerate() {
        band[draw_count.min(rules.pool.len())] += probability / &total;
    }
    band
}
