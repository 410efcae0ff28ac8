//! Reads and writes logs of elite rolls.

use super::log::{ColumnMapping, LogColumn, LogFormat, LogReader, LogRecord, compress_for_path, is_missing_value};
use crate::base::suggest::normalize_name;
use crate::batch::Runner;
use crate::catalog::AffixId;
use crate::error::{Error, IoContext, Result};
use crate::roll::{Rarity, RollRules};
use crate::scenario::parse_count;
use crate::study::rolls::{AffixList, RollCounts};
use crate::table::Table;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// Headers that tools give to a count. Some could also be an index or a number of affixes, so none is guessed.
const COUNT_LIKE_HEADERS: &[&str] = &[
    "#",
    "cnt",
    "count_star",
    "counts",
    "freq",
    "frequency",
    "len",
    "n",
    "n_rolls",
    "num",
    "num_rolls",
    "occurrences",
    "qty",
    "quantity",
    "roll_count",
    "rolls",
    "tally",
    "times",
    "total",
];

const COLUMNS: [LogColumn; 4] = [
    LogColumn::required("rarity"),
    LogColumn::required("archetype"),
    LogColumn::required("affixes"),
    LogColumn::optional("count").with_ambiguous_headers(COUNT_LIKE_HEADERS),
];

/// The characters between the affixes of one field: separators, and the syntax of a list in some language.
const AFFIX_DELIMITERS: [char; 13] = ['+', ',', ';', '|', '/', '[', ']', '{', '}', '(', ')', '"', '\''];
/// The maximum number of distinct `affixes` fields whose parse is cached.
const MAX_CACHED_FIELDS: usize = 200_000;
/// With this many repeats expected, a log of single rolls has none with a probability of about 1e-6.
const MAX_MISSING_REPEATS: f64 = 14.0;
/// The number of records between two progress reports.
const PROGRESS_INTERVAL: u64 = 1 << 16;

/// The rolls of one or more files.
pub struct RollLog {
    pub counts: RollCounts,
    /// If no record has a count and no roll occurs twice, the headers that were not read. One may hold the counts.
    pub possible_count_headers: Vec<String>,
}

/// Reads `paths` as one log. Only `rarities` are counted.
pub fn read_roll_log(
    runner: &Runner,
    paths: &[PathBuf],
    mappings: &[ColumnMapping],
    rules: &RollRules,
    rarities: &[Rarity],
) -> Result<RollLog> {
    let reader = LogReader::new(COLUMNS, mappings, |text| find_rarity(text).is_some())?;
    let (mut counts, mut parser) = (RollCounts::from_rules(rules, rarities), AffixParser::new(rules));
    let (mut unread_headers, mut has_counts, mut record_count) = (BTreeSet::new(), false, 0);
    for path in paths {
        let location_prefix = if paths.len() > 1 { format!("{}, ", path.display()) } else { String::new() };
        unread_headers.extend(reader.read_file(path, |LogRecord { fields, position, .. }| {
            let [rarity, archetype, affixes, count] = fields;
            let rarity = parse_rarity(rarity.unwrap_or_default())?;
            let affixes = parser.parse_field(affixes.unwrap_or_default())?;
            let archetype = archetype.unwrap_or_default();
            let location = format_args!("{location_prefix}{position}");
            let added = counts.add_list(rarity, archetype, &affixes, count.map_or(Ok(1), parse_roll_count)?, location);
            added.map_err(|error| error.to_string())?;
            (has_counts, record_count) = (has_counts || count.is_some(), record_count + 1);
            if record_count % PROGRESS_INTERVAL == 0 {
                runner.report_progress(PROGRESS_INTERVAL);
            }
            Ok(())
        })?);
    }
    let may_lack_counts = !has_counts && !unread_headers.is_empty() && !reader.is_declared_absent("count");
    let Some(missing_repeats) = counts.estimate_missing_repeats().filter(|_| may_lack_counts) else {
        return Ok(RollLog { counts, possible_count_headers: vec![] });
    };
    let possible_count_headers: Vec<_> = unread_headers.into_iter().collect();
    if missing_repeats > MAX_MISSING_REPEATS {
        let message = format!(
            "no roll occurs twice, so the rows are totals, but there is no `count` column; \
             pass --column count=HEADER with one of `{}`",
            possible_count_headers.join("`, `")
        );
        return Err(Error::invalid_file(&paths[0], None, message));
    }
    Ok(RollLog { counts, possible_count_headers })
}

fn find_rarity(text: &str) -> Option<Rarity> {
    Rarity::ALL.into_iter().find(|rarity| rarity.id().eq_ignore_ascii_case(text))
}

fn parse_rarity(text: &str) -> Result<Rarity, String> {
    if text.is_empty() {
        return Err("the rarity is empty; each row needs one, and a boss's fights hold no roll".to_owned());
    }
    find_rarity(text).map_or_else(|| text.parse(), Ok)
}

fn parse_roll_count(text: &str) -> Result<u64, String> {
    text.parse().or_else(|_| parse_count(text)).map_err(|reason| format!("count `{}`: {reason}", text.escape_debug()))
}

/// Parses the `affixes` field in the forms that programs and people write.
struct AffixParser<'a> {
    rules: &'a RollRules,
    normalized_ids: Vec<(String, AffixId)>,
    cache: HashMap<String, AffixList>,
}

impl<'a> AffixParser<'a> {
    fn new(rules: &'a RollRules) -> Self {
        let normalized_ids = rules.catalog.affix_ids().map(|id| (normalize_name(&rules.catalog.affix(id).id), id));
        Self { rules, normalized_ids: normalized_ids.collect(), cache: HashMap::new() }
    }

    fn parse_field(&mut self, field: &str) -> Result<AffixList, String> {
        if let Some(cached) = self.cache.get(field) {
            return Ok(*cached);
        }
        let affixes = AffixList::new(self.rules, self.parse_names(field)?);
        if self.cache.len() < MAX_CACHED_FIELDS {
            self.cache.insert(field.to_owned(), affixes);
        }
        Ok(affixes)
    }

    fn parse_names(&self, field: &str) -> Result<Vec<AffixId>, String> {
        if let Some(id) = self.match_name(field).filter(|_| !field.contains(AFFIX_DELIMITERS)) {
            return Ok(vec![id]);
        }
        // Python prints an empty set, and R a vector, as a call.
        if is_missing_value(field) || ["set()", "character(0)"].contains(&field) {
            return Ok(vec![]);
        }
        let list = field.strip_circumfix("c(", ')').unwrap_or(field);
        let mut ids = vec![];
        for name in list.split(AFFIX_DELIMITERS).map(str::trim) {
            match self.match_name(name) {
                Some(id) => ids.push(id),
                // Fixed-size arrays are padded with a null or a `None` member.
                None if is_missing_value(name) => {}
                None => ids.extend(self.match_words(name)?),
            }
        }
        Ok(ids)
    }

    /// The affixes of a list that is separated by spaces.
    fn match_words(&self, text: &str) -> Result<Vec<AffixId>, String> {
        let ids: Option<Vec<_>> = text.split_whitespace().map(|word| self.match_name(word)).collect();
        ids.map_or_else(|| self.rules.catalog.find_affix(text).map(|id| vec![id]), Ok)
    }

    /// The affix with the id `name`, or else the only one that equals it but for case and punctuation.
    fn match_name(&self, name: &str) -> Option<AffixId> {
        let normalized = normalize_name(name);
        let matches = self.normalized_ids.iter().filter(|(known, _)| *known == normalized).map(|(_, id)| *id);
        match matches.collect::<Vec<_>>()[..] {
            [id] => Some(id),
            ref ids => ids.iter().copied().find(|id| self.rules.catalog.affix(*id).id == name),
        }
    }
}

/// A log with a row for each set in each cell, in the format that the extension of `path` names.
pub fn encode_roll_log(counts: &RollCounts, path: &Path) -> Result<Vec<u8>> {
    let catalog = &counts.rules().catalog;
    let entries: Vec<_> = counts.list_entries().collect();
    let table = Table::builder("log", "", &entries)
        .text("rarity", "", |(rarity, ..)| *rarity)
        .text("archetype", "", |(_, archetype, ..)| *archetype)
        .affixes("affixes", "", |(_, _, set, _)| catalog.format_set(*set))
        .count("count", "", |(.., count)| *count)
        .build("");
    let contents = match LogFormat::from_path(path)? {
        LogFormat::Csv => super::csv::encode_table(&table),
        LogFormat::Parquet => super::parquet::encode_table(&table),
        LogFormat::Json => {
            let rows = serde_json::json!(table);
            Ok(rows.as_array().into_iter().flatten().flat_map(|row| format!("{row}\n").into_bytes()).collect())
        }
    };
    contents.and_then(|contents| compress_for_path(path, contents)).with_io_context("write", path)
}
