//! Numbers as spreadsheets format them: with either decimal separator, grouped digits, an exponent or a percent sign.

use crate::base::decimal::parse_decimal;
use crate::scenario::source::tree::{Value, is_separator_ambiguous};

/// How one file writes numbers.
#[derive(Clone, Copy, Debug)]
pub enum NumberFormat {
    /// The file's unambiguous numbers all use this decimal separator.
    Observed(char),
    /// No number shows the decimal separator. This one is conventional with the file's delimiter.
    Conventional(char),
    /// The file's numbers use both decimal separators.
    Mixed,
}

impl NumberFormat {
    pub fn infer<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Self {
        let observed = cells.filter_map(|cell| match ['.', ','].map(|separator| parse_decimal(cell, separator)) {
            [Some(_), None] => Some('.'),
            [None, Some(_)] => Some(','),
            _ => None,
        });
        let observed: Vec<_> = observed.collect();
        match observed[..] {
            [] => Self::Conventional(if delimiter == b';' { ',' } else { '.' }),
            [first, ..] if observed.iter().all(|separator| *separator == first) => Self::Observed(first),
            _ => Self::Mixed,
        }
    }

    pub fn has_decimal_comma(self) -> bool {
        matches!(self, Self::Observed(',') | Self::Conventional(','))
    }

    /// The value of `cell`, or `None` if it is not a number. A number with two possible values is an error.
    pub fn parse(self, cell: &str) -> Result<Option<Value>, String> {
        let [with_point, with_comma] = ['.', ','].map(|separator| parse_decimal(cell, separator));
        let value = match (with_point, with_comma) {
            (Some(first), Some(second)) if first != second => match self {
                Self::Observed(separator) => parse_decimal(cell, separator),
                Self::Conventional(separator) if cell.contains(separator) => parse_decimal(cell, separator),
                _ => {
                    let (small, large) = (first.min(second), first.max(second));
                    return Err(format!(
                        "`{cell}` could mean {small} or {large}; format the column without a thousands separator, \
                         or with another number of decimals"
                    ));
                }
            },
            _ => with_point.or(with_comma),
        };
        let is_ambiguous_count = matches!(self, Self::Conventional(_)) && is_separator_ambiguous(cell);
        Ok(value.map(|value| match cell.parse() {
            Ok(integer) => Value::Integer(integer),
            Err(_) => Value::Float { value, is_ambiguous_count },
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The value of the first cell, in a file that has these cells.
    fn parse_first(cells: &[&str], delimiter: u8) -> Result<Option<f64>, String> {
        Ok(NumberFormat::infer(cells.iter().copied(), delimiter).parse(cells[0])?.map(|value| match value {
            Value::Integer(integer) => integer as f64,
            Value::Float { value, .. } => value,
            other => panic!("{other:?} is not a number"),
        }))
    }

    #[test]
    fn unambiguous_numbers_parse_with_any_delimiter() {
        let cases = [
            ("41,6", 41.6),
            ("0.125", 0.125),
            ("1.234,5", 1234.5),
            ("1,234,567", 1_234_567.0),
            ("1\u{202f}234", 1234.0),
            ("7,3 %", 0.073),
            ("1,5E+03", 1500.0),
            ("\u{2212}.5", -0.5),
        ];
        for (cell, expected) in cases {
            for delimiter in *b",;\t" {
                assert_eq!(parse_first(&[cell], delimiter), Ok(Some(expected)), "{cell}");
            }
        }
        for cell in ["", "-", "e5", "nan", "1.2.3", "1,23,4", "5 px", "1 2", "#N/A"] {
            assert_eq!(parse_first(&[cell], b','), Ok(None), "{cell}");
        }
    }

    #[test]
    fn an_ambiguous_separator_follows_the_other_cells_or_is_rejected() {
        assert_eq!(parse_first(&["1.250", "0,5"], b';'), Ok(Some(1250.0)));
        assert_eq!(parse_first(&["1.250", "0.5"], b';'), Ok(Some(1.25)));
        assert_eq!(parse_first(&["1,250", "0.5"], b','), Ok(Some(1250.0)));
        assert_eq!(parse_first(&["1,250"], b';'), Ok(Some(1.25)));
        assert_eq!(parse_first(&["1.250"], b','), Ok(Some(1.25)));
        assert!(parse_first(&["1.250"], b';').is_err());
        assert!(parse_first(&["1,250"], b',').is_err());
        assert!(parse_first(&["1,250", "0,5", "0.5"], b';').is_err());
    }
}
