//! Formats a number with its unit, and with no more digits than its interval supports.

use crate::base::decimal::round_to_12_digits;
use crate::metric::{Metric, Unit};
use crate::stats::Estimate;

/// How to display a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub unit: Unit,
    /// A difference, which has a sign. That of two proportions is in percentage points.
    is_change: bool,
    /// Without a value it is "not reached".
    is_percentile: bool,
}

pub const COUNT: Format = Format::new(Unit::Count);
pub const HP: Format = Format::new(Unit::Hp);
pub const SECONDS: Format = Format::new(Unit::Seconds);
pub const SHARE: Format = Format::new(Unit::Share);
pub const FACTOR: Format = Format::new(Unit::Factor);

impl Format {
    pub const fn new(unit: Unit) -> Self {
        Self { unit, is_change: false, is_percentile: false }
    }

    pub fn of(metric: &Metric) -> Self {
        Self { is_percentile: metric.is_percentile(), ..Self::new(metric.unit()) }
    }

    pub const fn change(self) -> Self {
        Self { is_change: true, is_percentile: false, ..self }
    }

    /// What a value is multiplied by for display.
    pub fn scale(self) -> f64 {
        if self.unit == Unit::Share { 100.0 } else { 1.0 }
    }

    pub fn suffix(self) -> &'static str {
        match self.unit {
            Unit::Share if self.is_change => " pt",
            Unit::Share => "%",
            Unit::Seconds => " s",
            Unit::Hp => " HP",
            _ => "",
        }
    }

    /// Enough decimals to tell the ends of the interval apart, within the range that suits the unit.
    pub fn choose_decimal_places(self, estimate: Estimate) -> usize {
        let magnitude = estimate.value.unwrap_or(0.0).abs() * self.scale();
        let (min_places, max_places) = match self.unit {
            _ if magnitude >= 1000.0 => (0, 0),
            Unit::Hp => (1, 1),
            Unit::Share | Unit::Seconds => (1, 2),
            Unit::Count if magnitude >= 100.0 => (1, 1),
            _ => (2, 3),
        };
        let margin = estimate.margin().filter(|margin| *margin > 0.0);
        let is_small_share = self.unit == Unit::Share && (1e-9..1.0).contains(&magnitude);
        margin.map_or(if is_small_share { max_places } else { min_places }, |margin| {
            ((-(margin * self.scale()).log10()).ceil() as usize).clamp(min_places, max_places)
        })
    }

    /// Without the unit. Adds decimal places where rounding would give exactly 0 or 100%.
    fn format_digits(self, value: f64, decimals: usize) -> String {
        let scaled = value * self.scale();
        let is_share = self.unit == Unit::Share && !self.is_change;
        let gap = if is_share { scaled.min(100.0 - scaled) } else { scaled }.abs();
        let decimals = (decimals..=6).find(|places| gap * 10f64.powi(*places as i32) >= 0.5).unwrap_or(decimals);
        let text = format!("{:.decimals$}", scaled.abs());
        let sign = match text.contains(['1', '2', '3', '4', '5', '6', '7', '8', '9']) {
            true if scaled < 0.0 => "-",
            true if self.is_change => "+",
            _ => "",
        };
        let (integer, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
        format!("{sign}{}{fraction}", group_thousands(integer))
    }

    /// The value, and its interval in brackets if it has one.
    pub fn format_parts(self, estimate: Estimate, decimals: usize) -> (String, String) {
        let absent = if self.is_percentile { "not reached" } else { "n/a" };
        let digits = |value: Option<f64>| value.map_or(absent.to_owned(), |value| self.format_digits(value, decimals));
        let value = digits(estimate.value) + if estimate.value.is_some() { self.suffix() } else { "" };
        // A percentile's interval can shrink to one tick, but it is still an estimate.
        let has_interval =
            estimate.value.is_some() && (estimate.lo != estimate.hi || (self.is_percentile && estimate.lo.is_some()));
        (
            value,
            if has_interval { format!("({} to {})", digits(estimate.lo), digits(estimate.hi)) } else { String::new() },
        )
    }

    pub fn format_estimate(self, estimate: Estimate) -> String {
        let (value, interval) = self.format_parts(estimate, self.choose_decimal_places(estimate));
        format!("{value} {interval}").trim_end().to_owned()
    }

    /// A number without an interval.
    pub fn format_value(self, value: impl Into<Option<f64>>) -> String {
        self.format_estimate(Estimate { value: value.into(), lo: None, hi: None })
    }

    /// A configured value, without the trailing zeros that would make it look measured.
    pub fn format_setting(self, value: f64) -> String {
        format!("{}{}", round_to_12_digits(value * self.scale()), self.suffix())
    }
}

fn group_thousands(digits: &str) -> String {
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A count with thousands separators.
pub fn format_count(number: u64) -> String {
    group_thousands(&number.to_string())
}

/// A count with its noun, as in "1 fight" and "2,000 fights".
pub fn format_count_with_noun(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", format_count(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn precision_follows_interval_width() {
        assert_eq!(SHARE.format_estimate(Estimate::new(0.8, 0.7712, 0.8261)), "80.0% (77.1 to 82.6)");
        assert_eq!(SECONDS.format_estimate(Estimate::new(98.317, 98.283, 98.35)), "98.32 s (98.28 to 98.35)");
        assert_eq!(HP.format_value(1_234_567.8), "1,234,568 HP");
        assert_eq!(SHARE.change().format_estimate(Estimate::new(-0.02, -0.05, 0.01)), "-2.0 pt (-5.0 to +1.0)");
        assert_eq!(SECONDS.change().format_estimate(Estimate::new(0.0, 0.0, 0.0)), "0.0 s");
    }

    #[test]
    fn proportions_are_not_rounded_to_0_or_100_percent() {
        assert_eq!([3e-6, 0.999_997, 1.0].map(|share| SHARE.format_value(share)), ["0.0003%", "99.9997%", "100.0%"]);
    }
}
