//! The sentences of the report of `rolls`.

use crate::base::decimal::round_to_12_digits;
use crate::report::format_command;
use crate::report::pages::join_truncated;
use crate::report::pages::odds::{describe_violation, format_affix_count};
use crate::roll::RollRules;
use crate::scenario::key;
use crate::stats::Estimate;
use crate::study::Verdict;
use crate::study::rolls::{BinomialTest, Cause, Family, ImpossibleRoll, MinimumDetectableEffects, RollTest};
use crate::table::number_format::{FACTOR, SHARE, format_count, format_count_with_noun};

/// The maximum number of failed tests, and of impossible rolls, in the findings.
const MAX_FINDING_COUNT: usize = 5;
const MAX_LISTED_NAMES: usize = 9;

pub fn format_roll_count(count: u64) -> String {
    format_count_with_noun(count, "roll")
}

pub fn describe_family(family: Family) -> &'static str {
    match family {
        Family::Band => "how many affixes each rarity rolls",
        Family::Bias => "how often the favoured affix is drawn",
        Family::Entry => "each affix where it is not favoured",
        Family::Archetype => "each affix for each archetype",
        Family::Pair => "each pair of affixes",
        Family::CellBand => "how many affixes each cell rolls",
        Family::CellSet => "each set in each cell",
    }
}

/// What a test counts, as in "epic rolls two affixes".
pub fn describe_subject(test: &BinomialTest) -> String {
    let rarity = test.rarity.map_or_default(|rarity| rarity.to_string());
    let archetype = test.archetype.as_deref().filter(|name| !name.is_empty());
    let cell = format!("{rarity} {}", archetype.unwrap_or("unbiased"));
    let affixes = if test.affixes.is_empty() { "(none)".to_owned() } else { test.affixes.join("+") };
    let affix_count = format_affix_count(test.affix_count.unwrap_or_default());
    match test.family {
        Family::Band => format!("{rarity} rolls {affix_count}"),
        Family::Bias => "an archetype with affixes has its favoured one".to_owned(),
        Family::Entry => format!("{affixes} is drawn where it is not favoured"),
        Family::Archetype => format!("{} with affixes has {affixes}", archetype.unwrap_or("an unbiased archetype")),
        Family::Pair => format!("a roll of two or more has {affixes}"),
        Family::CellBand => format!("{cell} rolls {affix_count}"),
        Family::CellSet => format!("{cell} rolls just {affixes}"),
    }
}

/// As in "70.2% of the time (69.9 to 70.5), not 70.0%".
fn compare_rate(observed: Estimate, expected: f64) -> String {
    let decimal_places = SHARE.choose_decimal_places(observed);
    let (rate, interval) = SHARE.format_parts(observed, decimal_places);
    let (expected, _) = SHARE.format_parts(Estimate::around(expected, None), decimal_places);
    format!("{rate} of the time {interval}, not {expected}")
}

pub fn describe_test(test: &BinomialTest) -> String {
    let comparison = compare_rate(test.estimate_rate(), test.probability);
    format!("{} {comparison}, in {}", describe_subject(test), format_roll_count(test.trial_count))
}

pub fn describe_impossible_roll(roll: &ImpossibleRoll) -> String {
    format!("{}: {}", roll.location, describe_violation(&roll.violation))
}

pub fn describe_cause(cause: &Cause) -> String {
    match cause {
        Cause::BiasOnFirstDrawOnly => "the bias seems to apply to the first draw only, and to none after it".into(),
        Cause::WithReplacement => "affixes seem to be drawn with replacement, and repeats dropped".into(),
        Cause::WeightsIgnored => "roll.weights seems to be ignored".into(),
        Cause::ArchetypeWeightsIgnored => "roll.archetype_weights seems to be ignored".into(),
        Cause::ExclusionIgnored { affixes } if affixes.is_empty() => "roll.exclude seems to be ignored".into(),
        Cause::ExclusionIgnored { affixes } => {
            format!("the exclusion of {} seems to be ignored", affixes.join(" with "))
        }
        Cause::BiasWeight { observed, expected } => {
            let is_missing = observed.lo <= Some(1.0) && observed.hi >= Some(1.0);
            let conclusion = if is_missing { ": the bias is missing" } else { "" };
            format!(
                "the bias weight is estimated at {}, not {expected:?}{conclusion}",
                FACTOR.format_estimate(*observed)
            )
        }
        Cause::Band { rarity, affix_count, observed, expected } => {
            let comparison = compare_rate(*observed, round_to_12_digits(*expected));
            format!("{rarity} rolls {} {comparison}", format_affix_count(*affix_count))
        }
        Cause::NeverDrawn { affix } => format!("{affix} is never drawn"),
        Cause::Weight { affix, factor, includes_favoured } => {
            let (error, direction) = if factor.value > Some(1.0) {
                (factor.subtract(Estimate::exact(1.0)), "too likely")
            } else {
                (Estimate::exact(1.0).subtract(*factor), "less likely than it should be")
            };
            let scope = if *includes_favoured { "" } else { " where it is not favoured" };
            format!("{affix} is {} {direction} in each draw{scope}", SHARE.format_estimate(error))
        }
        Cause::SwappedBiases { archetypes: [left, right], affixes: [left_affix, right_affix] } => {
            format!(
                "the biases of {left} and {right} look swapped: {left} favours {left_affix}, and {right} {right_affix}"
            )
        }
        Cause::WrongBias { archetype, observed, expected } => {
            format!("{archetype} seems to favour {}, not {expected}", observed.as_deref().unwrap_or("no affix"))
        }
    }
}

/// `None` if every logged archetype is accounted for.
pub fn describe_undeclared_archetypes(rules: &RollRules, result: &RollTest) -> Option<String> {
    let first = result.undeclared_archetypes.first()?;
    let names = result.undeclared_archetypes.iter().map(|archetype| {
        format!("`{:.60}` (did you mean {}?)", archetype.name.escape_debug().to_string(), archetype.nearest)
    });
    let favoured = rules.bias_of(&first.nearest).map_or("none", |id| &rules.catalog.affix(id).id);
    let setting = format_command(["--set", &format!("{}={favoured}", key!("roll", "bias", first.name))]);
    Some(format!(
        "The rules do not declare the archetype {}, so {} cannot be tested. \
         Log the id, or declare the name's bias (or `none`), as in {setting}.",
        join_truncated(names, 3, ", "),
        format_roll_count(result.undeclared_roll_count),
    ))
}

/// `None` if each selected rarity that can roll has enough rolls.
pub fn describe_untested_bands(result: &RollTest) -> Option<String> {
    let required_count = result.untested_bands.first()?.required_roll_count;
    let bands =
        result.untested_bands.iter().map(|band| format!("{} ({})", band.rarity, format_roll_count(band.roll_count)));
    Some(format!(
        "Untested bands: {}. Each needs {required_count} rolls; add them, or list the rarities to test with --rarity.",
        bands.collect::<Vec<_>>().join(", ")
    ))
}

/// `None` if the rolls are enough to detect a missing bias.
pub fn describe_required_rolls(result: &RollTest) -> Option<String> {
    let required_count = format_count(result.required_roll_count?);
    Some(if result.tests.iter().any(|test| test.family == Family::Bias) {
        format!("That is too few to detect a missing bias with 90% power: about {required_count} are needed.")
    } else {
        format!(
            "The bias is untested: about {required_count} rolls with affixes are needed, of archetypes that have one."
        )
    })
}

fn describe_verdict(result: &RollTest) -> String {
    let rolls = format_roll_count(result.roll_count);
    match (result.verdict, result.impossible_rolls.first()) {
        (_, Some(first)) => {
            let count = format_count_with_noun(result.impossible_roll_count, "impossible roll");
            format!("Found {count}, first at {}.", describe_impossible_roll(first))
        }
        (Verdict::Fail, None) => format!("The {rolls} do not follow the rules."),
        (Verdict::Pass, None) if result.roll_count == 0 => "No tested rarity can roll an affix, and none did.".into(),
        (Verdict::Pass, None) => format!("The {rolls} follow the bands and the bias."),
        _ => format!("No test fails in {rolls}."),
    }
}

/// The headline. An undeclared archetype comes first, since it can be the cause of everything else.
pub fn format_answer(rules: &RollRules, result: &RollTest) -> String {
    let causes = (!result.causes.is_empty()).then(|| {
        let qualifier = if result.is_explained { "" } else { ", though not of everything" };
        format!("Likely cause{qualifier}: {}.", result.causes.iter().map(describe_cause).collect::<Vec<_>>().join("; "))
    });
    let undeclared = describe_undeclared_archetypes(rules, result);
    let mut sentences = vec![undeclared.clone()];
    if result.verdict == Verdict::Fail {
        sentences.extend([Some(describe_verdict(result)), causes]);
    } else if undeclared.is_none() || result.roll_count > 0 {
        sentences.extend([
            Some(describe_verdict(result)),
            describe_required_rolls(result),
            describe_untested_bands(result),
        ]);
    }
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn describe_detectable_effects(effects: &MinimumDetectableEffects) -> Option<String> {
    let format_points = |error| SHARE.change().format_value(error).trim_start_matches('+').to_owned();
    let defects = [
        effects.bias_weight.map(|[min, max]| format!("a bias weight between {min:.2} and {max:.2}")),
        effects.band.map(|error| format!("a band off by under {}", format_points(error))),
        effects.entry.map(|error| format!("an affix under {} too common or too rare", SHARE.format_value(error))),
    ];
    let defects: Vec<_> = defects.into_iter().flatten().collect();
    (!defects.is_empty()).then(|| {
        format!(
            "It could have missed {}. A larger error of these kinds is detected with 90% power.",
            defects.join(", or ")
        )
    })
}

fn list_failures(result: &RollTest) -> Vec<String> {
    let impossible_rolls = result.impossible_rolls.iter().skip(1).take(MAX_FINDING_COUNT);
    let mut findings: Vec<_> =
        impossible_rolls.map(|roll| format!("Impossible: {}.", describe_impossible_roll(roll))).collect();
    let failed_tests = result.tests.iter().filter(|test| test.has_failed).take(MAX_FINDING_COUNT);
    findings.extend(failed_tests.map(|test| format!("Failed: {}.", describe_test(test))));
    let failed_count: usize = result.families.iter().map(|family| family.failed_count).sum();
    if failed_count > MAX_FINDING_COUNT {
        findings.push(format!("{} fail in all.", format_count_with_noun(failed_count as u64, "test")));
    }
    findings
}

/// What the test did and did not cover.
fn list_coverage(result: &RollTest) -> Vec<String> {
    let join_names =
        |names: &[String]| join_truncated(names.iter().map(|name| name.escape_debug()), MAX_LISTED_NAMES, ", ");
    let mut findings = vec![];
    if !result.default_archetypes.is_empty() {
        findings.push(format!("Tested as archetypes without a bias: {}.", join_names(&result.default_archetypes)));
    }
    if result.unselected_roll_count > 0 {
        findings.push(format!("Excluded by --rarity: {}.", format_roll_count(result.unselected_roll_count)));
    }
    if result.roll_count == 0 {
        return findings;
    }
    if !result.absent_archetypes.is_empty() {
        findings.push(format!("Untested archetypes, which have no roll: {}.", join_names(&result.absent_archetypes)));
    }
    let list_rarities = |has_rolls: bool| {
        let rarities = result.empty_rarities.iter().filter(|entry| (entry.roll_count > 0) == has_rolls);
        Some(rarities.map(|entry| entry.rarity.id()).collect::<Vec<_>>().join(" and ")).filter(|list| !list.is_empty())
    };
    if let Some(rarities) = list_rarities(true).filter(|_| result.impossible_rolls.is_empty()) {
        let roll_count = format_count(result.empty_rarities.iter().map(|entry| entry.roll_count).sum());
        findings.push(format!("Confirmed in {roll_count} more: {rarities} rolled nothing."));
    }
    findings
        .extend(list_rarities(false).map(|rarities| format!("Not in the log: {rarities}, which should roll nothing.")));
    findings
}

pub fn list_findings(result: &RollTest) -> Vec<String> {
    let mut findings = list_failures(result);
    findings.extend(result.minimum_detectable_effects.as_ref().and_then(describe_detectable_effects));
    findings.extend(describe_untested_bands(result).filter(|_| result.verdict == Verdict::Fail));
    findings.extend(list_coverage(result));
    findings
}
