//! The coverage of each kind of 95% interval, on hard cases whose true values follow from the rules.

use crate::support::{BOSS, ELITE, scale_case_count, scenario};
use affix_sim::study::compare::{CompareOptions, Comparison, Finding, compare_scenarios};
use affix_sim::study::merge::merge_runs;
use affix_sim::study::run::{RunOptions, RunResult, TargetError, simulate_run};
use affix_sim::{Error, Estimate, Runner, Scenario, Shard};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The first hit kills, and there is a shot on every tick: the TTK in ticks is geometric, truncated at 120.
fn build_geometric_duel(accuracy: f64) -> Scenario {
    let layer = format!("run.time_limit = 2\nweapon.gun = {{ damage = 100, rate = 60, accuracy = {accuracy} }}");
    scenario(&[BOSS, &layer])
}

fn compute_duel_metrics(accuracy: f64) -> [(&'static str, f64); 5] {
    let miss_chance = 1.0 - accuracy;
    let kill_rate = 1.0 - miss_chance.powi(120);
    let compute_percentile = |fraction: f64| ((1.0 - fraction).ln() / miss_chance.ln()).ceil() / 60.0;
    let mean_ticks = kill_rate / accuracy;
    [
        ("win_rate", kill_rate),
        ("ttk.p10", compute_percentile(0.1)),
        ("ttk.p50", compute_percentile(0.5)),
        ("ttk.mean", (mean_ticks - 120.0 * (1.0 - kill_rate)) / kill_rate / 60.0),
        ("duration_s.mean", mean_ticks / 60.0),
    ]
}

/// Every fight costs 10 HP, and 900 more with probability `chance`.
fn build_rare_cost(chance: f64) -> Scenario {
    let layer = format!(
        r#"
        enemy.dummy = {{ hp = 20, abilities = ["small", "large"] }}
        ability.small = {{ damage = 10, cooldown = 9, hit_chance = 1 }}
        ability.large = {{ damage = 900, cooldown = 9, hit_chance = {chance} }}
        "#
    );
    scenario(&[BOSS, &layer])
}

/// The first hit kills, with one shot a second. The median is the first shot if `accuracy` is at least 0.5.
fn build_step(accuracy: f64) -> Scenario {
    scenario(&[BOSS, &format!("weapon.gun = {{ damage = 100, accuracy = {accuracy} }}")])
}

const FIRST_SHOT_SECONDS: f64 = 1.0 / 60.0;

fn run(scenario: &Scenario, fight_count: u64, target_error: Option<TargetError>) -> RunResult {
    let options = RunOptions { fight_count: Some(fight_count), target_error, ..RunOptions::default() };
    simulate_run(&Runner::default(), scenario, &options).unwrap()
}

fn compare(before: &Scenario, after: &Scenario, fight_count: u64) -> Comparison {
    compare_scenarios(&Runner::default(), before, after, &CompareOptions { fight_count }).unwrap()
}

/// The results of `study` on 300 seeds of `base`.
fn repeat_over_seeds<T>(base: &Scenario, study: impl Fn(&Scenario) -> T) -> Vec<T> {
    (0..scale_case_count(300)).map(|seed| study(&base.set(&format!("run.seed={seed}")).unwrap())).collect()
}

#[track_caller]
fn assert_coverage(label: &str, estimates: impl IntoIterator<Item = Estimate>, truth: f64) {
    let covers =
        |Estimate { lo, hi, .. }| lo.is_some_and(|lo| lo <= truth + 1e-9) && hi.is_none_or(|hi| truth <= hi + 1e-9);
    let results: Vec<_> = estimates.into_iter().map(covers).collect();
    let covered_count = results.iter().filter(|is_covered| **is_covered).count();
    println!("{label}: {covered_count} of {}", results.len());
    assert!(100 * covered_count >= 93 * results.len(), "{label}: {covered_count} of {}", results.len());
}

fn get_change(comparison: &Comparison, metric: &str) -> Estimate {
    comparison.find_metric(metric).unwrap().difference.change
}

#[test]
fn run_intervals_cover_a_geometric_ttk() {
    let results = repeat_over_seeds(&build_geometric_duel(0.02), |scenario| scenario.run(200).unwrap());
    for (metric, truth) in compute_duel_metrics(0.02) {
        assert_coverage(metric, results.iter().map(|result| result.metric(metric).unwrap()), truth);
    }
}

#[test]
fn paired_intervals_cover_the_change_of_a_geometric_ttk() {
    let after = build_geometric_duel(0.025);
    let results = repeat_over_seeds(&build_geometric_duel(0.02), |before| compare(before, &after, 300));
    for ((metric, before), (_, after)) in compute_duel_metrics(0.02).into_iter().zip(compute_duel_metrics(0.025)) {
        assert_coverage(metric, results.iter().map(|result| get_change(result, metric)), after - before);
    }
}

#[test]
fn means_and_their_changes_cover_a_cost_that_few_fights_meet() {
    for expected_count in [0.1, 2.9, 5.0] {
        let (chance, label) = (expected_count / 200.0, format!("a cost expected in {expected_count} fights"));
        let harmless = build_rare_cost(0.0);
        let results = repeat_over_seeds(&build_rare_cost(chance), |scenario| {
            [
                run(scenario, 200, None).metrics["damage_taken.mean"],
                get_change(&compare(scenario, &harmless, 200), "damage_taken.mean"),
            ]
        });
        assert_coverage(&label, results.iter().map(|[mean, _]| *mean), 10.0 + 900.0 * chance);
        assert_coverage(&format!("removing {label}"), results.iter().map(|[_, change]| *change), -900.0 * chance);
    }
}

#[test]
fn a_median_and_its_change_cover_the_truth_next_to_a_step() {
    let slower = build_step(0.4995);
    let results = repeat_over_seeds(&build_step(0.5005), |scenario| {
        [scenario.run(400).unwrap().metric("ttk.p50").unwrap(), get_change(&compare(scenario, &slower, 400), "ttk.p50")]
    });
    assert_coverage("median", results.iter().map(|[median, _]| *median), FIRST_SHOT_SECONDS);
    assert_coverage("change of the median", results.iter().map(|[_, change]| *change), 1.0);
}

#[test]
fn a_stopped_run_covers_the_truth() {
    for (base, metric, relative_error, truth) in [
        (build_step(0.5005), "ttk.p50", 0.01, FIRST_SHOT_SECONDS),
        (build_rare_cost(0.0005), "damage_taken.mean", 0.4, 10.45),
    ] {
        let target = TargetError { metric: metric.into(), relative_error };
        let results = repeat_over_seeds(&base, |scenario| run(scenario, 4_000, Some(target.clone())));
        assert_coverage(metric, results.iter().map(|result| result.metrics[metric]), truth);
        let is_wrong_stop = |result: &&RunResult| {
            let value = result.metrics[metric].value.unwrap();
            result.target_error.as_ref().unwrap().reached && (value - truth).abs() > relative_error * value
        };
        assert!(20 * results.iter().filter(is_wrong_stop).count() <= results.len(), "{metric}");
    }
}

/// Renaming a weapon changes its draws, and nothing else.
#[test]
fn equivalent_scenarios_rarely_have_any_changed_metric() {
    const LAYER: &str = r#"
        enemy.dummy = { hp = 40, abilities = ["jab"], affixes = ["regenerating", "reflective_burst", "hardened"] }
        ability.jab = { damage = 15, cooldown = 1, hit_chance = 0.4 }
        player.hull = 60
        weapon = { gun = { damage = { min = 8, max = 14 }, accuracy = 0.7 }, copy = { damage = { min = 8, max = 14 }, accuracy = 0.7, rate = 1 } }
    "#;
    let renamed = scenario(&[BOSS, LAYER, r#"player.weapons = ["copy"]"#]);
    let results = repeat_over_seeds(&scenario(&[BOSS, LAYER]), |before| compare(before, &renamed, 300));
    let count_with =
        |finding| results.iter().filter(|result| result.metrics.iter().any(|change| change.finding == finding)).count();
    println!("false findings: {} of {}", count_with(Finding::Changed), results.len());
    assert_eq!(count_with(Finding::Noise), results.len());
    assert!(20 * count_with(Finding::Changed) <= results.len());
}

#[test]
fn a_mean_has_zero_width_only_if_the_plan_proves_it_constant() {
    let has_zero_width = |estimate: Estimate| estimate.lo.is_some() && estimate.lo == estimate.hi;
    let stochastic = run(&build_rare_cost(1e-9), 100, None).metrics;
    assert_eq!(stochastic["damage_taken.mean"].value, Some(10.0));
    assert!(!has_zero_width(stochastic["damage_taken.mean"]));
    assert!(has_zero_width(stochastic["taken_volatile.mean"]), "no body has the affix");
    assert!(has_zero_width(run(&build_rare_cost(0.0), 100, None).metrics["damage_taken.mean"]), "nothing is random");

    let change = get_change(&compare(&build_rare_cost(1e-9), &build_rare_cost(2e-9), 100), "damage_taken.mean");
    assert!(change.value == Some(0.0) && !has_zero_width(change));
    assert!(has_zero_width(get_change(&compare(&build_step(0.5), &build_step(0.5), 100), "ttk.mean")));
}

/// The fifth shot, on tick 241, halves the HP, so phase 2 spans ticks 242 to 541. Its one strike is lethal.
const TWO_PHASES: &str = r#"
    enemy.dummy = { affixes = ["respawn_as"], affix.respawn_as = { thresholds = [0.5], next_types = ["second"] } }
    enemy.second = { hp = 1, abilities = ["smash"] }
    ability.smash = { damage = 1000, cooldown = 99, start_delay = 1, hit_chance = 0.25 }
"#;

#[track_caller]
fn assert_close(estimate: Estimate, expected: f64) {
    assert!((estimate.value.unwrap() - expected).abs() < 1e-9, "{estimate:?} is not {expected}");
}

#[test]
fn phase_statistics_use_their_own_denominators() {
    let result = run(&scenario(&[BOSS, TWO_PHASES]), 400, None);
    let (death_count, [first, second]) = (result.outcomes["death"], result.phases[..].try_into().unwrap());
    assert!((60..140).contains(&death_count));
    assert_eq!([first.completed_count, first.death_count, second.reached_count], [400, 0, 400]);
    assert_eq!([second.completed_count, second.death_count], [400 - death_count, death_count]);
    assert_close(second.duration, 300.0 / 60.0);
    assert_close(second.damage_taken, 1000.0 * death_count as f64 / 400.0);
    assert_close(result.metrics["phase1_share"], 241.0 / 541.0);
    assert_close(result.metrics["phase2_share"], 300.0 / 541.0);
}

#[test]
fn merged_shards_equal_one_run_and_an_incomplete_set_is_refused() {
    let scenario = scenario(&[BOSS, TWO_PHASES]);
    let [first, second, third] = [1, 2, 3].map(|number| {
        let options = RunOptions { fight_count: Some(100), shard: Shard { number, of: 3 }, ..RunOptions::default() };
        simulate_run(&Runner::default(), &scenario, &options).unwrap()
    });
    let error = merge_runs(&[first.clone(), third.clone()]).unwrap_err();
    assert_eq!(error.to_string(), "shard 2/3 is missing");
    let merged = merge_runs(&[third, first, second]).unwrap();
    assert_eq!(serde_json::json!(merged), serde_json::json!(run(&scenario, 100, None)));
}

#[test]
fn progress_counts_every_fight_and_cancellation_stops_a_running_study() {
    let (scenario, completed_count) = (build_step(0.5), Arc::new(AtomicU64::new(0)));
    let counter = Arc::clone(&completed_count);
    let runner = Runner::default().with_progress(move |count| _ = counter.fetch_add(count, Ordering::Relaxed));
    compare_scenarios(&runner, &scenario, &scenario, &CompareOptions { fight_count: 777 }).unwrap();
    assert_eq!(completed_count.load(Ordering::Relaxed), 2 * 777);

    let handle = Runner::default();
    let runner = handle.clone().with_progress(move |_| handle.cancel());
    let options = RunOptions { fight_count: Some(100_000_000_000), ..RunOptions::default() };
    assert!(matches!(simulate_run(&runner, &scenario, &options), Err(Error::Cancelled)));
}

/// Fire is held on ticks 1 to 59 and out of range to tick 119. Of the 13 shots on ticks 120 to 840, 3 are blocked.
#[test]
fn weapon_uptime_is_a_fraction_of_the_time_since_first_contact() {
    let layer = r#"
        player.script = [{ when.before = 1, fire = false }, { when.before = 2, distance = 500 }]
        weapon.gun.range = 200
        define.affix.guard.effects = [{ action = "immune", when.before = 4.5 }]
        enemy.dummy.affixes = ["guard"]
    "#;
    let uptime = run(&scenario(&[BOSS, layer]), 3, None).weapons[0].uptime.unwrap();
    assert_close(uptime.held, 59.0 / 840.0);
    assert_close(uptime.out_of_range, 60.0 / 840.0);
    assert_close(uptime.no_target, 0.0);
    assert_close(uptime.blocked, 3.0 / 13.0);
}

/// 14 affixes give 1,001 sets of four and 364 of three, which is enough for the workers to share their aggregates.
#[test]
fn a_run_with_many_sets_groups_each_fight_under_its_own_set() {
    let names: Vec<_> = (0..14).map(|index| format!("affix_{index}")).collect();
    let define = |name| format!("define.affix.{name} = {{ halo = \"#808080\", effects = [] }}\n");
    let definitions: String = names.iter().map(define).collect();
    let roll = format!("roll.pool = {names:?}\nrarity.legendary.affix_count = [0, 0, 0, 0.5, 0.5]");
    let scenario = scenario(&[ELITE, &definitions, &roll]);
    let mut expected = BTreeMap::<_, u64>::new();
    for index in 0..300 {
        *expected.entry(scenario.fight(index).unwrap()["affixes"].as_str().unwrap().to_owned()).or_default() += 1;
    }
    let result = run(&scenario, 300, None);
    assert_eq!(result.iter_sets().count(), 1365);
    let sets = result.iter_sets().filter(|set| set.fight_count > 0);
    assert_eq!(sets.map(|set| (set.name, set.fight_count)).collect::<BTreeMap<_, _>>(), expected);
}
