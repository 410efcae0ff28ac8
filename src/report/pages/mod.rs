//! One module for each command, from a study's result to a report; and the helpers that they share.

pub mod calibrate;
pub mod check;
pub mod combos;
pub mod compare;
pub mod failure;
mod kills;
pub mod odds;
pub mod reference;
pub mod replay;
pub mod rolls;
pub mod run;
pub mod sensitivity;
pub mod sweep;
pub mod tune;

use super::chart::{self, Axis, Bar, Bars, Chart, Plot, TargetBand};
use crate::catalog::{AffixSet, Catalog};
use crate::scenario::Scenario;
use crate::stats::Estimate;
use crate::table::number_format::format_count;

/// A boss's `display_name`, unless the scenario has a name of its own.
pub(super) fn format_title(scenario: &Scenario) -> String {
    match scenario.get_boss_appearance().0 {
        Some(boss) if scenario.name() == scenario.source().stem => boss.to_owned(),
        Some(boss) if !scenario.name().contains(boss) => format!("{}: {boss}", scenario.name()),
        _ => scenario.name().to_owned(),
    }
}

/// Each `--variant` and `--set`.
pub(super) fn format_overrides(scenario: &Scenario) -> String {
    let variants = scenario.source().variants.iter().map(|name| format!("variant {name}"));
    let overrides = scenario.source().overrides.iter().filter(|change| change.is_user_input()).map(ToString::to_string);
    variants.chain(overrides).collect::<Vec<_>>().join(", ")
}

/// The first `max_count` of `items`, and the number of the others.
fn join_truncated(items: impl IntoIterator<Item = impl ToString>, max_count: usize, separator: &str) -> String {
    let mut items = items.into_iter().fuse();
    let joined = items.by_ref().take(max_count).map(|item| item.to_string()).collect::<Vec<_>>().join(separator);
    match items.count() {
        0 => joined,
        omitted_count => format!("{joined} and {omitted_count} more"),
    }
}

/// The scenario's target for `metric_name` over all fights.
fn find_target_band(scenario: &Scenario, metric_name: &str) -> Option<TargetBand> {
    scenario.targets().run.get(metric_name).map(|range| TargetBand { min: range.min, max: range.max })
}

/// A bar with a stripe in the halo colour of each affix in `set`.
fn build_set_bar(catalog: &Catalog, label: impl ToString, set: AffixSet, estimate: Estimate) -> Bar {
    let colours: Vec<_> = catalog.sort_by_name(set).into_iter().map(|id| chart::get_halo_colour(catalog, id)).collect();
    let bar = Bar::new(label, chart::GREY, estimate);
    if colours.is_empty() { bar } else { Bar { colours, ..bar } }
}

/// `None` if there are no `bars`.
fn build_bar_chart(
    name: &str,
    title: &str,
    subtitle: &str,
    axis: Axis,
    bars: impl IntoIterator<Item = Bar>,
) -> Option<Chart> {
    let bars: Vec<_> = bars.into_iter().collect();
    let mut subtitle = subtitle.to_owned();
    if bars.len() > Bars::MAX_BAR_COUNT {
        subtitle += &format!(" The first {} of {}.", Bars::MAX_BAR_COUNT, format_count(bars.len() as u64));
    }
    (!bars.is_empty()).then(|| Chart::new(name, title, subtitle, Plot::Bars(Bars { axis, bars })))
}
