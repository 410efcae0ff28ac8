//! Properties of every scenario, checked on generated ones.

use crate::common::generator::{generate_level, generate_scenario};
use crate::support::{TestRng, scale_case_count};
use affix_sim::study::run::{RunOptions, simulate_run};
use affix_sim::{Error, Event, FightRow, Observer, Runner, Scenario};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A row's columns, added up from the events.
#[derive(Default)]
struct EventTotals(BTreeMap<String, f64>);

impl Observer for EventTotals {
    fn event(&mut self, _: u32, event: &Event) {
        let mut add = |column: &str, amount: f64| *self.0.entry(column.to_owned()).or_default() += amount;
        match event {
            Event::Hit { blocked, .. } => {
                [("hits", 1.0), ("hits_blocked", f64::from(*blocked))].iter().for_each(|(column, n)| add(column, *n))
            }
            Event::Burst { .. } => add("bursts", 1.0),
            Event::Heal { amount, .. } => add("healed", *amount),
            Event::PlayerHurt { amount, .. } => add("damage_taken", *amount),
            Event::AddKilled { .. } => add("adds_killed", 1.0),
            Event::AnchorDestroyed { .. } => add("anchors_killed", 1.0),
            Event::BodyKilled { .. } => add("bodies_killed", 1.0),
            Event::Drop { count, lost, .. } => {
                [("drops", count), ("drops_lost", lost)].iter().for_each(|(column, n)| add(column, f64::from(**n)))
            }
            Event::Interaction { interaction, .. } => add(interaction, 1.0),
            _ => {}
        }
    }
}

impl EventTotals {
    fn assert_adds_up_to(&self, row: &FightRow, tick_rate: f64, context: &str) {
        let columns = [
            "hits",
            "hits_blocked",
            "bursts",
            "healed",
            "damage_taken",
            "adds_killed",
            "anchors_killed",
            "bodies_killed",
            "drops",
            "drops_lost",
        ];
        for column in columns
            .into_iter()
            .chain(row.keys().filter(|name| name.contains("_x_")).map(|name| name.trim_end_matches("_s")))
        {
            let stored = row.get(column).map_or_else(
                || row[&format!("{column}_s")].as_f64().unwrap() * tick_rate,
                |value| value.as_f64().unwrap(),
            );
            let summed = self.0.get(column).copied().unwrap_or(0.0);
            assert!(
                (stored - summed).abs() <= 1e-7 * stored.max(1.0),
                "{column}: {stored} is not {summed} in {context}"
            );
        }
    }
}

/// An observer sees every tick, so this compares skipping with not skipping.
fn assert_skipping_equals_every_tick(seed: u64, text: &str) {
    let scenario = Scenario::from_toml(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let tick_rate = text.parse::<toml::Table>().unwrap()["run"]["tick_rate"].as_integer().unwrap() as f64;
    for fight in 0..4 {
        let (mut totals, context) = (EventTotals::default(), format!("fight {fight} of scenario {seed}\n{text}"));
        match (scenario.fight(fight), scenario.watch(fight, &mut totals)) {
            (Ok(skipped), Ok(watched)) => {
                let differences: Vec<_> = skipped.iter().zip(&watched).filter(|(left, right)| left != right).collect();
                assert!(differences.is_empty(), "{differences:?} in {context}");
                totals.assert_adds_up_to(&watched, tick_rate, &context);
            }
            (skipped, watched) => {
                assert_eq!(skipped.unwrap_err().to_string(), watched.unwrap_err().to_string(), "{context}")
            }
        }
    }
}

#[test]
fn skipping_equals_every_tick_and_events_sum_to_the_row() {
    (0..scale_case_count(1500))
        .into_par_iter()
        .for_each(|seed| assert_skipping_equals_every_tick(seed, &generate_scenario(seed)));
}

#[test]
fn skipping_equals_every_tick_in_levels() {
    (0..scale_case_count(150))
        .into_par_iter()
        .for_each(|seed| assert_skipping_equals_every_tick(seed, &generate_level(seed)));
}

/// A run also has what no row has: each weapon's downtime, and what became of its damage.
#[test]
fn skipping_equals_every_tick_in_the_tables_of_a_run() {
    (0..scale_case_count(600)).into_par_iter().for_each(|seed| {
        let (text, options) = (generate_scenario(seed), RunOptions { fight_count: Some(4), ..RunOptions::default() });
        let scenario = Scenario::from_toml(&text).unwrap();
        let [skipped, stepped] = [false, true].map(|every_tick| {
            let run = simulate_run(&Runner::default().with_every_tick(every_tick), &scenario, &options);
            run.map(|run| serde_json::json!([run.weapons, run.sources, run.phases])).map_err(|error| error.to_string())
        });
        assert_eq!(skipped, stepped, "scenario {seed}\n{text}");
    });
}

/// With overflow checks on, as they are in tests.
#[test]
fn extreme_numbers_and_damaged_text_are_played_or_refused() {
    const EXTREMES: [&str; 11] = ["0", "1", "1e-9", "1e-6", "0.999999", "1000", "10000", "1e6", "1e9", "-1", "1e300"];
    let simulated = (0..scale_case_count(2000)).into_par_iter().filter(|seed| {
        let (mut rng, text) = (TestRng::new(!seed), generate_scenario(*seed));
        let mut words: Vec<_> = text.split_inclusive([' ', ',', '\n']).map(str::to_owned).collect();
        let numbers: Vec<_> =
            (0..words.len()).filter(|at| words[*at].starts_with(|c: char| c.is_ascii_digit())).skip(1).collect();
        for _ in 0..=rng.below(4) {
            let word = &mut words[rng.pick(&numbers)];
            *word = format!("{}{}", rng.pick(&EXTREMES), word.trim_start_matches(|c| !" ,]\n".contains(c)));
        }
        if seed % 3 == 0 {
            // Exchanges two strings, which pairs actions, triggers, stats and ids in ways that make no sense.
            let strings: Vec<_> = (0..words.len())
                .filter(|index| words[*index].starts_with('"') && words[*index].ends_with(','))
                .collect();
            words.swap(rng.pick(&strings), rng.pick(&strings));
        }
        let text = if seed % 5 == 0 {
            String::from_utf8_lossy_owned(rng.corrupt_bytes(text.as_bytes()))
        } else {
            words.concat()
        };
        match Scenario::from_toml(&text).and_then(|scenario| scenario.run(1)) {
            Ok(results) => results.metric("duration_s.mean").unwrap().value > Some(0.0),
            Err(error) => {
                std::assert_matches!(error, Error::Scenario(_) | Error::NoRoomToSwap { .. });
                false
            }
        }
    });
    assert!(simulated.count() as u64 > scale_case_count(2000) / 10, "too few cases reach a fight");
}
