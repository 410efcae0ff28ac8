//! The terminal output of `odds`.

use crate::base::decimal::round_to_digits;
use crate::report::Block;
use crate::study::odds::{Cell, ExactProbability, NamedProbabilities, OddsListing, OddsSummary, Presence, Violation};
use crate::table::Table;
use crate::table::number_format::{SHARE, format_count};

/// The maximum number of rows in one table of a listing. The built-in pool has at most 84 sets in a cell.
pub const MAX_SHOWN_ROW_COUNT: usize = 100;
/// A longer fraction is shown only as a percentage.
const MAX_FRACTION_LENGTH: usize = 21;

/// As in "two affixes".
pub(super) fn format_affix_count(count: usize) -> String {
    let words = ["zero affixes", "one affix", "two affixes", "three affixes", "four affixes"];
    words.get(count).map_or_else(|| format!("{count} affixes"), |words| (*words).to_owned())
}

/// A clause that states why the rules cannot give a roll.
pub(super) fn describe_violation(violation: &Violation) -> String {
    match violation {
        Violation::Repeated { affix } => format!("{affix} is there twice, as if drawn with replacement"),
        Violation::BossAffix { affix } => format!("{affix} is a boss affix, which is never rolled"),
        Violation::NotInPool { affix } => format!("{affix} is not in the pool"),
        Violation::ZeroWeight { affix, archetype: None } => format!("{affix} has weight 0"),
        Violation::ZeroWeight { affix, archetype: Some(name) } => format!("{affix} has weight 0 for {name}"),
        Violation::Excluded { affixes: [left, right] } => format!("roll.exclude forbids {left} with {right}"),
        Violation::AffixCount { rarity, affix_count } => {
            format!("{rarity} never rolls {}", format_affix_count(*affix_count))
        }
    }
}

fn format_percentage(exact: &ExactProbability) -> String {
    SHARE.format_setting(round_to_digits(exact.probability, 4))
}

/// The fraction, or its approximate percentage if the fraction is too long to read.
fn format_fraction(exact: &ExactProbability) -> String {
    if exact.fraction.len() > MAX_FRACTION_LENGTH {
        return format!("≈ {}", format_percentage(exact));
    }
    exact.fraction.strip_suffix("/1").unwrap_or(&exact.fraction).to_owned()
}

fn format_probability(exact: &ExactProbability) -> String {
    let fraction = format_fraction(exact);
    if exact.fraction.len() > MAX_FRACTION_LENGTH {
        fraction
    } else {
        format!("{fraction} = {}", format_percentage(exact))
    }
}

fn format_archetype<T>(cell: &Cell<T>) -> String {
    if cell.archetype.is_empty() { "(no bias)".to_owned() } else { cell.archetype.clone() }
}

pub fn build_presence_blocks(cells: &[Cell<Presence>]) -> Vec<Block> {
    let affixes = cells.first().map_or_default(|cell| cell.odds.has.join("+"));
    let table = Table::builder("", format!("The chance of having {affixes}"), cells)
        .text("", "Rarity", |cell| cell.rarity)
        .text("", "Archetype", format_archetype)
        .text("", "Chance", |cell| format_probability(&cell.odds.exact))
        .build("");
    let mut facts = vec![];
    for reason in cells.iter().filter_map(|cell| cell.odds.zero_reason.as_ref()) {
        let fact = ("Why 0".to_owned(), describe_violation(reason));
        facts.extend((!facts.contains(&fact)).then_some(fact));
    }
    if cells.iter().any(|cell| cell.odds.exact.fraction.len() > MAX_FRACTION_LENGTH) {
        facts.push(("More".to_owned(), "--json has the exact fraction of each rounded figure".to_owned()));
    }
    [Block::Table(table, cells.len())].into_iter().chain((!facts.is_empty()).then_some(Block::Facts(facts))).collect()
}

/// The probabilities above 0: all of them, or the largest of `total_count`.
fn build_listing_table(
    title: &str,
    heading: &str,
    probabilities: &NamedProbabilities,
    total_count: usize,
) -> Option<Block> {
    let mut rows: Vec<_> = probabilities.0.iter().filter(|(_, exact)| exact.probability > 0.0).collect();
    let (total_count, mut heading) = (total_count.max(rows.len()), heading.to_owned());
    if total_count > MAX_SHOWN_ROW_COUNT {
        rows.sort_by(|left, right| right.1.probability.total_cmp(&left.1.probability));
        rows.truncate(MAX_SHOWN_ROW_COUNT);
        heading +=
            &format!(" (likeliest {MAX_SHOWN_ROW_COUNT} of {}; --json has all)", format_count(total_count as u64));
    }
    let table = Table::builder("", title, &rows)
        .text("", &heading, |(name, _)| if name.is_empty() { "(none)".to_owned() } else { name.clone() })
        .text("", "Chance", |(_, exact)| format_probability(exact))
        .build("");
    (!rows.is_empty()).then_some(Block::Table(table, rows.len()))
}

pub fn build_listing_blocks(cells: &[Cell<OddsListing>]) -> Vec<Block> {
    let build_tables = |cell: &Cell<OddsListing>| {
        let (title, odds) = (format!("{} {}", cell.rarity, format_archetype(cell)), &cell.odds);
        [
            build_listing_table(&title, "Number of affixes", &odds.counts, 0),
            build_listing_table(&title, "Has the affix", &odds.affixes, 0),
            build_listing_table(&title, "Has the pair", &odds.pairs, 0),
            build_listing_table(&title, "Interaction is possible", &odds.interactions, 0),
            build_listing_table(&title, "Has just the set", &odds.sets, odds.set_count),
        ]
    };
    cells.iter().flat_map(build_tables).flatten().collect()
}

fn format_counts(counts: &NamedProbabilities) -> String {
    let entries = counts.0.iter().map(|(count, exact)| format!("{count} with {}", format_fraction(exact)));
    format!("number of affixes: {}", entries.collect::<Vec<_>>().join(", "))
}

fn format_other_affixes(extremes: &NamedProbabilities) -> String {
    match &extremes.0[..] {
        [] => "-".to_owned(),
        [(_, exact)] => format_probability(exact),
        several => {
            let entries = several.iter().map(|(name, exact)| format!("{} {name}", format_percentage(exact)));
            entries.collect::<Vec<_>>().join(" to ")
        }
    }
}

/// The number of affixes of each rarity, and each cell's favoured affix beside the others.
pub fn build_summary_blocks(cells: &[Cell<OddsSummary>]) -> Vec<Block> {
    let mut bands = vec![];
    for rarity_cells in cells.chunk_by(|left, right| left.rarity == right.rarity) {
        let first = &rarity_cells[0];
        bands.push((first.rarity.to_string(), format_counts(&first.odds.counts)));
        // A roll stops early when no affix is left, which can depend on the archetype.
        for cell in rarity_cells.iter().filter(|cell| cell.odds.counts != first.odds.counts) {
            bands.push((format!("{} {}", cell.rarity, cell.archetype), format_counts(&cell.odds.counts)));
        }
    }
    let rolling_cells: Vec<_> =
        cells.iter().filter(|cell| cell.odds.counts.0.iter().any(|(count, _)| count != "0")).collect();
    let table = Table::builder("", "The chance of having an affix", &rolling_cells)
        .text("", "Rarity", |cell| cell.rarity)
        .text("", "Archetype", |cell| format_archetype(cell))
        .text("", "Favours", |cell| cell.bias.clone().unwrap_or_else(|| "-".to_owned()))
        .text("", "That affix", |cell| cell.odds.favoured.as_ref().map_or_else(|| "-".to_owned(), format_probability))
        .text("", "Each other", |cell| format_other_affixes(&cell.odds.other_extremes))
        .build("");
    let hint = "--rarity with --archetype lists each pair, set and interaction; --json lists all";
    vec![
        Block::Facts(bands),
        Block::Table(table, rolling_cells.len()),
        Block::Facts(vec![("More".into(), hint.into())]),
    ]
}
