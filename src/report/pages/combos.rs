//! The report of `combos`.

use super::{build_bar_chart, build_set_bar, join_truncated};
use crate::report::chart::{Axis, Bar, Bars, Chart, ColourScale, HeatMap, HeatMapAxis, Plot};
use crate::report::{Block, Report, format_command};
use crate::scenario::Scenario;
use crate::stats::Estimate;
use crate::study::combos::{Combos, Effect, SetResult, Synergy};
use crate::table::number_format::{HP, SECONDS, SHARE, format_count, format_count_with_noun};
use crate::table::{HIDDEN, Table, TableBuilder};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// The maximum number of affixes on each side of the heat map.
const MAX_HEAT_MAP_AFFIX_COUNT: usize = 14;

/// `run_command` runs the scenario with the flags of this command, and `fight_count` is its `--fights`.
pub fn build_report(scenario: &Scenario, combos: &Combos, fight_count: u64, run_command: &[String]) -> Report {
    let page = Page { scenario, combos, fights: format_count_with_noun(fight_count, "fight"), run_command };
    let sets = format_count_with_noun(combos.sets.len() as u64, "affix set");
    let basis = format!("{sets}, {}{} each", if combos.is_screened { "up to " } else { "" }, page.fights);
    let stalemates: Vec<_> = combos.sets.iter().filter(|set| set.is_stalemate).collect();
    let (synergy_table, interaction_table) = (page.build_synergy_table(), page.build_interaction_table());

    let by_danger: Vec<_> = combos.sets.iter().collect();
    let mut by_probability = by_danger.clone();
    by_probability.sort_by(|left, right| right.probability.total_cmp(&left.probability));
    let screen = [
        (page.build_ranking("Most dangerous", &by_danger), 8),
        (page.build_ranking("Most frequent", &by_probability), 5),
        (synergy_table.without_columns(&["not_won.first", "not_won.second", "not_won.neither"]), 5),
        (interaction_table.without_columns(&["probability", "duration_s.diff"]), 12),
    ];
    let findings = [
        page.describe_screening(fight_count),
        page.describe_synergies(),
        page.describe_stalemates(&stalemates),
        page.describe_regeneration(),
    ];
    Report {
        answer: page.describe_worst_set(),
        findings: findings.concat(),
        screen: screen
            .into_iter()
            .filter(|(table, _)| table.row_count() > 0)
            .map(|(table, count)| Block::Table(table, count))
            .chain([Block::Facts(vec![("Run the worst".into(), page.format_run_command(&combos.sets[0]))])])
            .collect(),
        charts: [page.build_danger_chart(), page.build_synergy_map(), page.build_interaction_chart()]
            .into_iter()
            .flatten()
            .collect(),
        tables: vec![page.build_set_table(), synergy_table, page.build_bare_table(), interaction_table],
        commands: vec![(
            "Run the elites that roll the most dangerous set".into(),
            page.format_run_command(&combos.sets[0]),
        )],
        summary: json!({
            "name": scenario.name(),
            "fights": fight_count,
            "seed": scenario.plan.seed,
            "screened": combos.is_screened,
            "stalemates": stalemates.iter().map(|set| set.affixes.join("+")).collect::<Vec<_>>(),
        }),
        ..Report::for_scenario(scenario, &basis)
    }
}

struct Page<'a> {
    scenario: &'a Scenario,
    combos: &'a Combos,
    /// As in "20,000 fights".
    fights: String,
    run_command: &'a [String],
}

fn format_label(affixes: &[String]) -> String {
    if affixes.is_empty() { "(none)".to_owned() } else { affixes.join("+") }
}

fn add_effect_columns<T>(table: TableBuilder<T>, get_effect: impl Fn(&T) -> Effect) -> TableBuilder<T> {
    table
        .estimate("not_won.diff", "Not won", |row| (get_effect(row).loss_rate, SHARE.change()))
        .estimate("duration_s.diff", "Mean duration", |row| (get_effect(row).duration, SECONDS.change()))
        .estimate("damage_taken.diff", "Mean damage taken", |row| (get_effect(row).damage_taken, HP.change()))
}

impl Page<'_> {
    fn get_estimate(&self, set: &SetResult, metric_name: &str) -> Estimate {
        self.combos.get_estimate(set, metric_name).unwrap_or_default()
    }

    /// The number of fights is shown only where it differs between sets.
    fn get_fight_count_heading(&self) -> &'static str {
        if self.combos.is_screened { "Fights" } else { HIDDEN }
    }

    fn format_run_command(&self, set: &SetResult) -> String {
        let affixes = if set.affixes.is_empty() { "none".to_owned() } else { set.affixes.join("+") };
        let flag = self.scenario.plan.rolls_affixes().then_some(["--rolled", &affixes]);
        format_command(self.run_command.iter().map(String::as_str).chain(flag.into_iter().flatten()))
    }

    fn describe_worst_set(&self) -> String {
        let worst = &self.combos.sets[0];
        let compute_cost = |set: &SetResult| set.probability * set.loss_rate.value.unwrap_or(0.0);
        let costliest =
            self.combos.sets.iter().max_by(|left, right| compute_cost(left).total_cmp(&compute_cost(right)));
        match costliest.filter(|set| compute_cost(set) > 0.0) {
            Some(costliest) => format!(
                "The most dangerous set is {}: {} of its fights are not won, and {} of elites have it. Weighted by \
                 frequency, {} causes the most losses.",
                format_label(&worst.affixes),
                SHARE.format_estimate(worst.loss_rate),
                SHARE.format_value(worst.probability),
                format_label(&costliest.affixes)
            ),
            None => format!(
                "Every fight was won. The set that deals the most damage is {}: {} per fight.",
                format_label(&worst.affixes),
                HP.format_estimate(self.get_estimate(worst, "damage_taken.mean"))
            ),
        }
    }

    fn describe_screening(&self, fight_count: u64) -> Vec<String> {
        let counts = || self.combos.sets.iter().map(|set| set.fight_count);
        let description = format!(
            "The pool was screened: the {} most dangerous or most frequent sets got {}, and the others as few as {}.",
            counts().filter(|count| *count == fight_count).count(),
            self.fights,
            format_count(counts().min().unwrap_or(0))
        );
        self.combos.is_screened.then_some(description).into_iter().collect()
    }

    fn describe_synergies(&self) -> Vec<String> {
        let is_harmful = |pair: &&Synergy| pair.is_significant && pair.synergy.value > Some(0.0);
        let describe =
            |pair: &Synergy| format!("{} {}", pair.affixes.join("+"), SHARE.change().format_estimate(pair.synergy));
        let harmful: Vec<_> = self.combos.synergies.iter().filter(is_harmful).map(describe).collect();
        match (self.combos.synergies.is_empty(), harmful.is_empty()) {
            (true, _) => vec![],
            (_, true) => vec!["No pair is significantly more dangerous than the sum of its two affixes.".into()],
            _ => vec![format!(
                "Pairs that cause more losses than the sum of their two affixes: {}.",
                join_truncated(harmful, 3, ", ")
            )],
        }
    }

    /// Names only the minimal sets, since their supersets time out for the same reason.
    fn describe_stalemates(&self, stalemates: &[&SetResult]) -> Vec<String> {
        let is_proper_subset = |subset: &SetResult, set: &SetResult| {
            subset.affixes.len() < set.affixes.len() && subset.affixes.iter().all(|affix| set.affixes.contains(affix))
        };
        let mut by_size = stalemates.to_vec();
        by_size.sort_by_key(|set| set.affixes.len());
        let minimal = stalemates.iter().filter(|set| !by_size.iter().any(|other| is_proper_subset(other, set)));
        let describe = |set: &&SetResult| {
            let supersets = match stalemates.iter().filter(|other| is_proper_subset(set, other)).count() as u64 {
                0 => String::new(),
                count => format!("; it is also in {} with stalemates", format_count_with_noun(count, "larger set")),
            };
            let timeout_rate = SHARE.format_estimate(self.get_estimate(set, "timeout_rate"));
            format!("Stalemate: {} times out in {timeout_rate} of fights{supersets}.", format_label(&set.affixes))
        };
        minimal.take(4).map(describe).collect()
    }

    /// Each rate is named after the smallest set that has it.
    fn describe_regeneration(&self) -> Vec<String> {
        let mut rates: Vec<_> =
            self.combos.sets.iter().filter_map(|set| Some((set.break_even_damage_rate?, &set.affixes))).collect();
        rates.sort_by(|left, right| right.0.total_cmp(&left.0).then(left.1.len().cmp(&right.1.len())));
        rates.dedup_by_key(|(rate, _)| *rate);
        let parts =
            rates.iter().map(|(rate, affixes)| format!("{} for {}", SHARE.format_value(*rate), format_label(affixes)));
        let description = format!(
            "Minimum DPS to out-damage regeneration, as a percentage of max HP: {}.",
            join_truncated(parts, 4, ", ")
        );
        (!rates.is_empty()).then_some(description).into_iter().collect()
    }

    fn build_ranking(&self, title: &str, sets: &[&SetResult]) -> Table {
        Table::builder("", title, sets)
            .affixes("", "Affixes", |set| set.affixes.join("+"))
            .number("", "Probability", |set| (set.probability, SHARE))
            .count("", self.get_fight_count_heading(), |set| set.fight_count)
            .estimate("", "Not won", |set| (set.loss_rate, SHARE))
            .estimate("", "Against a bare elite", |set| (set.against_bare.loss_rate, SHARE.change()))
            .build("")
    }

    fn build_set_table(&self) -> Table {
        let schema = &self.scenario.plan.schema;
        let metrics: Vec<_> = self.combos.metric_names.iter().map(|name| schema.expect_metric(name).clone()).collect();
        Table::builder("combos", "Every affix set", &self.combos.sets)
            .affixes("affixes", "Affixes", |set| set.affixes.join("+"))
            .number("probability", "Probability", |set| (set.probability, SHARE))
            .count("fights", self.get_fight_count_heading(), |set| set.fight_count)
            .metrics(&metrics, |set, metric| self.get_estimate(set, &metric.name))
            .number("wall", HIDDEN, |set| (set.break_even_damage_rate, SHARE))
            .text("command", HIDDEN, |set| self.format_run_command(set))
            .build(
                "The most dangerous first. Each figure is over all fights of the elites that roll the set. Larger \
                 sets roll on higher rarities, so compare pairs in the synergy table.",
            )
    }

    fn build_bare_table(&self) -> Table {
        let table = Table::builder("against_bare", "What each set adds", &self.combos.sets)
            .affixes("affixes", "Affixes", |set| set.affixes.join("+"))
            .count("fights", self.get_fight_count_heading(), |set| set.fight_count);
        add_effect_columns(table, |set| set.against_bare)
            .text("command", "Run these elites", |set| self.format_run_command(set))
            .build("The change from the same elites without affixes, on the same draws, over the set's fights.")
    }

    fn format_synergy_fights(&self) -> String {
        format_count_with_noun(self.combos.synergies.first().map_or(0, |pair| pair.fight_count), "fight")
    }

    fn build_synergy_table(&self) -> Table {
        let table = Table::builder("synergy", "Synergy of each pair", &self.combos.synergies)
            .affixes("affixes", "Affixes", |pair| pair.affixes.join("+"))
            .estimate("synergy", "Synergy", |pair| (pair.synergy, SHARE.change()))
            .text("significant", "Significant", |pair| if pair.is_significant { "yes" } else { "no" })
            .count("fights", HIDDEN, |pair| pair.fight_count);
        let columns = [
            ("both", "Not won, with both"),
            ("first", "First only"),
            ("second", "Second only"),
            ("neither", "Neither"),
        ];
        let table = columns.iter().enumerate().fold(table, |table, (index, (name, heading))| {
            table.estimate(&format!("not_won.{name}"), heading, |pair| (pair.loss_rates[index], SHARE))
        });
        table.build(format!(
            "The fights not won with both affixes, minus those with each alone, plus those with neither: {} each, on \
             the same elites and draws. Significance uses wider intervals, corrected for the number of pairs.",
            self.format_synergy_fights()
        ))
    }

    fn build_interaction_table(&self) -> Table {
        let table = Table::builder("interactions", "What each interaction adds", &self.combos.interactions)
            .text("interaction", "Interaction", |result| result.interaction.clone())
            .number("probability", "Probability", |result| (result.probability, SHARE));
        add_effect_columns(table, |result| result.effect).build(format!(
            "Enabled against disabled, on the same draws, over {} of elites that have its affixes.",
            self.fights
        ))
    }

    fn build_bar(&self, label: String, affixes: &[String], estimate: Estimate) -> Bar {
        let catalog = &self.scenario.plan.catalog;
        build_set_bar(catalog, label, affixes.iter().flat_map(|name| catalog.find_affix(name)).collect(), estimate)
    }

    fn build_danger_chart(&self) -> Option<Chart> {
        let sets = self.combos.sets.iter().take(Bars::MAX_BAR_COUNT);
        let bars = sets.map(|set| self.build_bar(format_label(&set.affixes), &set.affixes, set.loss_rate));
        let subtitle = "The percentage of each set's fights that were not won.";
        build_bar_chart("danger", "The most dangerous sets", subtitle, Axis::new("Not won", SHARE), bars)
    }

    fn build_interaction_chart(&self) -> Option<Chart> {
        let mut results: Vec<_> = self.combos.interactions.iter().collect();
        let get_size = |effect: Effect| effect.loss_rate.value.unwrap_or(0.0).abs();
        results.sort_by(|left, right| get_size(right.effect).total_cmp(&get_size(left.effect)));
        build_bar_chart(
            "interaction_worth",
            "What each interaction adds",
            &format!("Enabled against disabled, over {} of elites that have its affixes.", self.fights),
            Axis::new("Change in fights not won", SHARE.change()),
            results
                .iter()
                .map(|result| self.build_bar(result.interaction.clone(), &result.affixes, result.effect.loss_rate)),
        )
    }

    /// In a large pool, shows the affixes of the pairs with the highest synergy.
    fn build_synergy_map(&self) -> Option<Chart> {
        let (mut shown, mut estimates) = (BTreeSet::new(), BTreeMap::new());
        for Synergy { affixes: [first, second], synergy, .. } in &self.combos.synergies {
            if shown.len() + 2 <= MAX_HEAT_MAP_AFFIX_COUNT {
                shown.extend([first, second]);
            }
            estimates.extend([((first, second), *synergy), ((second, first), *synergy)]);
        }
        let pairs = shown.iter().flat_map(|row| shown.iter().map(move |column| (*row, *column)));
        let build_axis = || HeatMapAxis { title: "Affix".into(), labels: shown.iter().copied().cloned().collect() };
        let map = HeatMap {
            columns: build_axis(),
            rows: build_axis(),
            value: Axis::new("Synergy in fights not won", SHARE.change()),
            colour_scale: ColourScale::Diverging,
            cells: pairs.map(|pair| estimates.get(&pair).copied().unwrap_or_default()).collect(),
        };
        let is_cut = estimates.keys().any(|(affix, _)| !shown.contains(affix));
        let subtitle = format!(
            "Losses beyond the sum of the two affixes alone, over {} on the same elites.{}",
            self.format_synergy_fights(),
            if is_cut { " Only the affixes of the highest synergies are shown." } else { "" }
        );
        (shown.len() > 2).then(|| Chart::new("synergy", "Synergy of each pair", subtitle, Plot::HeatMap(map)))
    }
}
