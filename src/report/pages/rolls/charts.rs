//! The charts of `rolls`.

use super::messages::{describe_subject, format_roll_count};
use crate::catalog::Catalog;
use crate::report::chart::{self, Axis, Bar, Bars, Chart, Lines, Plot, Series, Style, get_halo_colour};
use crate::report::pages::build_bar_chart;
use crate::stats::{Confidence, Estimate};
use crate::study::rolls::{AffixFrequency, BinomialTest, Family, RollTest};
use crate::table::number_format::{FACTOR, SHARE, format_count};

/// The maximum number of dots in the chart of residuals.
const MAX_DOT_COUNT: usize = 3000;

fn build_band_chart(result: &RollTest) -> Option<Chart> {
    let mut tests: Vec<_> =
        result.tests.iter().filter(|test| matches!(test.family, Family::Band | Family::Bias)).collect();
    tests.sort_by_key(|test| (test.family, test.rarity, test.affix_count));
    let build_bar = |test: &BinomialTest| Bar {
        exact: Some(test.probability),
        ..Bar::new(describe_subject(test), if test.has_failed { chart::RED } else { chart::BLUE }, test.estimate_rate())
    };
    build_bar_chart(
        "bands",
        "Bands and bias: observed against exact",
        "Of the rolls that each line is about. Red failed.",
        Axis::new("Share of rolls", SHARE),
        tests.into_iter().map(build_bar),
    )
}

fn build_affix_chart(catalog: &Catalog, result: &RollTest) -> Option<Chart> {
    let mut affixes: Vec<_> = result.affixes.iter().filter(|_| result.roll_count > 0).collect();
    let mut subtitle = format!("Of all {}.", format_roll_count(result.roll_count));
    if affixes.len() > Bars::MAX_BAR_COUNT {
        let get_residual = |affix: &AffixFrequency| {
            (affix.count as f64 - affix.expected_count).abs() / affix.expected_count.max(1.0).sqrt()
        };
        affixes.sort_by(|left, right| get_residual(right).total_cmp(&get_residual(left)));
        subtitle += " Largest residuals first.";
    }
    let build_bar = |affix: &AffixFrequency| {
        let colour = catalog.find_affix(&affix.affix).map_or(chart::GREY, |id| get_halo_colour(catalog, id));
        let rate = Confidence::LEVEL_95.wilson_interval(affix.count, result.roll_count);
        Bar { exact: Some(affix.expected_count / result.roll_count as f64), ..Bar::new(&affix.affix, colour, rate) }
    };
    let axis = Axis::new("Rolls with the affix", SHARE);
    build_bar_chart("affixes", "Affixes: observed against exact", &subtitle, axis, affixes.into_iter().map(build_bar))
}

fn build_residual_chart(result: &RollTest) -> Option<Chart> {
    let test_count: usize = result.families.iter().map(|family| family.test_count).sum();
    let shown_tests = &result.tests[..result.tests.len().min(MAX_DOT_COUNT)];
    let build_series = |name, colour, has_failed| {
        let tests = shown_tests.iter().filter(move |test| test.has_failed == has_failed);
        let get_expected_count = |test: &BinomialTest| test.trial_count as f64 * test.probability;
        let points = tests.map(|test| (get_expected_count(test).log10(), Estimate::around(test.residual, None)));
        Some(Series::new(name, colour, Style::Dots, points)).filter(|series| !series.points.is_empty())
    };
    let series = [build_series("passed", chart::BLUE, false), build_series("failed", chart::RED, true)];
    let x_axis = Axis::new("Expected count (power of ten)", FACTOR);
    let y_axis = Axis::new("Observed minus expected (standard deviations)", FACTOR);
    let lines = Lines::new(x_axis, y_axis, series.into_iter().flatten().collect())
        .with_reference_line(2.0, "95% lie between these by chance", chart::ORANGE)
        .with_reference_line(-2.0, "", chart::ORANGE);
    let total = format_count(test_count as u64);
    let subtitle = if shown_tests.len() < test_count {
        format!("The {} largest residuals of {total} tests.", format_count(shown_tests.len() as u64))
    } else {
        format!("A dot for each of {total} tests.")
    };
    (test_count > 0).then(|| Chart::new("residuals", "Residuals", subtitle, Plot::Lines(lines)))
}

pub fn build_charts(catalog: &Catalog, result: &RollTest) -> Vec<Chart> {
    [build_band_chart(result), build_affix_chart(catalog, result), build_residual_chart(result)]
        .into_iter()
        .flatten()
        .collect()
}
