//! Numbers in decimal notation: parsing them as spreadsheets format them, and rounding to significant digits.

/// Characters that can only group digits: spaces of three widths, apostrophes and the underscore.
const GROUP_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}', '_'];

/// Parses `cell` with this decimal separator. The other of `.` and `,` may group the integer part in threes.
pub fn parse_decimal(cell: &str, decimal_separator: char) -> Option<f64> {
    let cell = cell.replace('\u{2212}', "-");
    let (text, percent_exponent) = cell.strip_suffix('%').map_or((cell.as_str(), 0), |text| (text.trim_end(), -2));
    let (text, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (sign, text) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let (integer, fraction) = text.split_once(decimal_separator).unwrap_or((text, ""));
    let groups: Vec<_> = integer.split(|c| matches!(c, '.' | ',') || GROUP_SEPARATORS.contains(&c)).collect();
    let is_grouping_valid = match groups[..] {
        [first, _, ..] => {
            (1..=3).contains(&first.len()) && !first.starts_with('0') && groups[1..].iter().all(|g| g.len() == 3)
        }
        _ => true,
    };
    let has_only_digits = groups.iter().chain([&fraction]).all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    let exponent = exponent.parse::<i32>().ok()?.saturating_add(percent_exponent);
    format!("{sign}{}.{fraction}e{exponent}", groups.concat())
        .parse()
        .ok()
        .filter(|_| is_grouping_valid && has_only_digits)
}

/// Rounds to `digit_count` significant digits, which must be at least 1.
pub fn round_to_digits(number: f64, digit_count: usize) -> f64 {
    // Adding 0 turns -0 into 0.
    format!("{number:.*e}", digit_count - 1).parse().unwrap_or(number) + 0.0
}

/// Removes binary rounding error: 0.1 + 0.2 becomes 0.3.
pub fn round_to_12_digits(number: f64) -> f64 {
    round_to_digits(number, 12)
}
