//! Reads a game's log of real fights, for calibration.

use super::log::{ColumnMapping, LogColumn, LogPosition, LogReader, LogRecord, is_missing_value};
use crate::base::decimal::parse_decimal;
use crate::base::{limits, suggest};
use crate::error::{Error, Result};
use crate::study::calibrate::{ObservedFight, ObservedOutcome};
use crate::table::number_format::format_count;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// The maximum number of fights in all files together.
const MAX_FIGHT_COUNT: usize = 1_000_000;

const COLUMNS: [LogColumn; 6] = [
    LogColumn::required("outcome"),
    LogColumn::required("duration_s"),
    LogColumn::optional("damage_taken"),
    LogColumn::optional("killed_by"),
    LogColumn::optional("phase"),
    LogColumn::optional("variant"),
];

/// Each outcome's spellings, in lower case and without separators. The first is the documented one.
const OUTCOME_SPELLINGS: [(ObservedOutcome, &[&str]); 5] = [
    (ObservedOutcome::Win, &["win", "won", "victory"]),
    (ObservedOutcome::Trade, &["trade"]),
    (ObservedOutcome::Death, &["death", "died", "dead", "loss", "lost", "lose", "defeat"]),
    (ObservedOutcome::Timeout, &["timeout", "timedout"]),
    (ObservedOutcome::Quit, &["quit", "abandon", "abandoned", "abort", "aborted", "disconnect", "disconnected"]),
];

#[derive(Default)]
pub struct FightLog {
    pub fights: Vec<ObservedFight>,
    /// The headers of the columns that were not read.
    pub unread_headers: BTreeSet<String>,
}

/// Reads `paths` as one log. `check_variant` is asked once about each variant, and says why it is invalid.
pub fn read_fight_log(
    paths: &[PathBuf],
    mappings: &[ColumnMapping],
    check_variant: impl Fn(&str) -> Result<(), String>,
) -> Result<FightLog> {
    let reader = LogReader::new(COLUMNS, mappings, |text| parse_outcome(text).is_ok())?;
    let (mut log, mut valid_variants) = (FightLog::default(), BTreeSet::new());
    for path in paths {
        let (mut notation, previous_count) = (Notation::default(), log.fights.len());
        let unread_headers = reader.read_file(path, |record| {
            let fight = notation.parse_fight(record)?;
            if let Some(variant) = fight.variant.as_ref().filter(|variant| !valid_variants.contains(*variant)) {
                check_variant(variant)?;
                valid_variants.insert(variant.clone());
            }
            if log.fights.len() == MAX_FIGHT_COUNT {
                let limit = format_count(MAX_FIGHT_COUNT as u64);
                return Err(format!("the log exceeds the limit of {limit} fights; use a random sample of it"));
            }
            log.fights.push(fight);
            Ok(())
        })?;
        if let Some((position, message)) = notation.find_ambiguity() {
            return Err(position.to_error(path, message));
        } else if log.fights.len() == previous_count {
            return Err(Error::invalid_file(path, None, "the log holds no fights; add one row for each fight"));
        }
        log.unread_headers.extend(unread_headers);
    }
    Ok(log)
}

fn parse_outcome(text: &str) -> Result<ObservedOutcome, String> {
    let normalized = suggest::normalize_name(text);
    let found = OUTCOME_SPELLINGS.iter().find(|(_, spellings)| spellings.contains(&&*normalized));
    let documented = OUTCOME_SPELLINGS.iter().map(|(_, spellings)| spellings[0]);
    found.map(|(outcome, _)| *outcome).ok_or_else(|| suggest::describe_unknown("outcome", text, documented))
}

/// Evidence of how one file writes numbers. Some forms have two readings, and only other rows can decide.
#[derive(Default)]
struct Notation {
    /// The first number such as `1,234`, which is read with a decimal comma.
    ambiguous_comma: Option<(LogPosition, String)>,
    /// The first number such as `1.234`, which is read with a decimal point.
    ambiguous_point: Option<(LogPosition, String)>,
    has_decimal_point: bool,
    has_decimal_comma: bool,
    /// Spreadsheets use that delimiter where the decimal separator is a comma.
    is_semicolon_delimited: bool,
    /// The first time such as `01:35:00`, which is how a spreadsheet saves `1:35`.
    ambiguous_time: Option<(LogPosition, String)>,
    has_nonzero_seconds: bool,
}

impl Notation {
    fn parse_fight(
        &mut self,
        LogRecord { fields, position, delimiter }: LogRecord<6>,
    ) -> Result<ObservedFight, String> {
        self.is_semicolon_delimited = delimiter == Some(b';');
        let [outcome, duration, damage, killed_by, phase, variant] =
            fields.map(|field| field.filter(|text| !is_missing_value(text)));
        let outcome =
            parse_outcome(outcome.ok_or("the outcome is missing; write win, trade, death, timeout or quit")?)?;
        let duration = duration.ok_or("duration_s is missing; give every fight its seconds, even one that was quit")?;
        let describe = |column: &str, text: &str, expected: &str| {
            format!("{column} is `{}`; expected {expected}", text.escape_debug())
        };
        let duration_s = self.parse_duration(duration, position).filter(|seconds| *seconds <= limits::SECONDS);
        let duration_s =
            duration_s.ok_or_else(|| describe("duration_s", duration, "seconds, such as 95, 95.2 or 1:35"))?;
        let damage_taken = damage.map(|text| {
            self.parse_amount(text, position)
                .ok_or_else(|| describe("damage_taken", text, "a number of HP, at least 0"))
        });
        let damage_taken = damage_taken.transpose()?;
        let phase = phase.map(|text| {
            let is_valid = |phase: &f64| phase.fract() == 0.0 && (1.0..=limits::COUNT.into()).contains(phase);
            let number = self.parse_amount(text, position).filter(is_valid);
            number.map(|phase| phase as u32).ok_or_else(|| describe("phase", text, "an integer, counted from 1"))
        });
        let [killed_by, variant] = [killed_by, variant].map(|text| text.map(str::to_owned));
        Ok(ObservedFight { outcome, duration_s, damage_taken, killed_by, phase: phase.transpose()?, variant })
    }

    /// Parses seconds, `M:SS` or `H:MM:SS`.
    fn parse_duration(&mut self, text: &str, position: LogPosition) -> Option<f64> {
        let Some((larger_units, seconds)) = text.rsplit_once(':') else {
            return self.parse_amount(text.strip_suffix('s').unwrap_or(text).trim_end(), position);
        };
        let seconds = seconds.replace(',', ".").parse::<f64>().ok().filter(|seconds| (0.0..60.0).contains(seconds))?;
        let parse_integer = |text: &str| text.parse::<u32>().ok().map(f64::from);
        let minutes = match larger_units.split_once(':') {
            None => parse_integer(larger_units)?,
            Some((hours, minutes)) => {
                self.has_nonzero_seconds |= seconds > 0.0;
                self.ambiguous_time.get_or_insert_with(|| (position, text.to_owned()));
                60.0 * parse_integer(hours)? + parse_integer(minutes).filter(|minutes| *minutes < 60.0)?
            }
        };
        Some(60.0 * minutes + seconds)
    }

    /// Parses a finite number that is at least 0, with a decimal point or comma.
    fn parse_amount(&mut self, text: &str, position: LogPosition) -> Option<f64> {
        let number = match ['.', ','].map(|separator| parse_decimal(text, separator)) {
            [Some(with_point), Some(with_comma)] if with_point != with_comma => {
                let first = if text.contains(',') { &mut self.ambiguous_comma } else { &mut self.ambiguous_point };
                first.get_or_insert_with(|| (position, text.to_owned()));
                with_point.min(with_comma)
            }
            [with_point, with_comma] => {
                self.has_decimal_point |= with_point.is_some() && with_comma.is_none();
                self.has_decimal_comma |= with_comma.is_some() && with_point.is_none();
                with_point.or(with_comma)?
            }
        };
        ((0.0..=1e15).contains(&number) && !text.ends_with('%')).then_some(number)
    }

    /// The first value whose reading the rest of the file does not settle, and the remedy.
    fn find_ambiguity(self) -> Option<(LogPosition, String)> {
        let may_point_group = self.has_decimal_comma || (self.is_semicolon_delimited && !self.has_decimal_point);
        let number = self
            .ambiguous_comma
            .filter(|_| !self.has_decimal_comma)
            .or(self.ambiguous_point.filter(|_| may_point_group));
        let number = number.map(|(position, text)| {
            (position, format!("`{text}` may or may not have a thousands separator; save numbers as in 1234.5"))
        });
        let time = self.ambiguous_time.filter(|_| !self.has_nonzero_seconds).map(|(position, text)| {
            let cause = "every time ends in :00, as when a spreadsheet reads 1:35 as hours and minutes";
            (position, format!("`{text}` is ambiguous: {cause}; save the durations as seconds"))
        });
        number.or(time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The durations of one file, or `None` if it is rejected.
    fn parse_durations(texts: &[&str]) -> Option<Vec<f64>> {
        let mut notation = Notation::default();
        let durations = texts.iter().map(|text| notation.parse_duration(text, LogPosition::Line(1))).collect();
        notation.find_ambiguity().map_or(durations, |_| None)
    }

    #[test]
    fn parses_seconds_and_clock_times() {
        let texts = ["95.5", "1:35.5", "01:35,5", "0:01:35.5", "95.5 s", "9.55e1"];
        assert_eq!(parse_durations(&texts), Some(vec![95.5; 6]));
        assert_eq!(parse_durations(&["95,125", "95,5", "1.095,5"]), Some(vec![95.125, 95.5, 1095.5]));
        assert_eq!(parse_durations(&["95.125", "1,095.5"]), Some(vec![95.125, 1095.5]));
    }

    #[test]
    fn rejects_invalid_and_ambiguous_durations() {
        let files: [&[&str]; 11] = [
            &["1,2.5"],
            &["95%"],
            &["-3"],
            &["inf"],
            &["1:75"],
            &["1:2:3:4"],
            &["95ms"],
            &["1,2,3"],
            &["1,095", "95"],
            &["1.095", "95,5"],
            &["01:35:00", "01:41:00"],
        ];
        for texts in files {
            assert_eq!(parse_durations(texts), None, "{texts:?}");
        }
    }
}
