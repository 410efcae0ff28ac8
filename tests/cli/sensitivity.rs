//! `sensitivity`: Sobol indices against their closed forms, noise, ranges, and the `[uncertainty]` table.

use crate::support::{BOSS, STOCHASTIC_LAYER, TestDirectory, number, scale_case_count};
use serde_json::Value;
use std::collections::BTreeMap;

/// One lethal strike before the kill, so the death rate is the hit chance.
const LETHAL_STRIKE: &str = r#"
enemy.dummy = { hp = 20, abilities = ["strike"] }
ability.strike = { damage = 5000, cooldown = 100, start_delay = 0.2, hit_chance = 0.5 }
"#;

fn run_sensitivity(directory: &TestDirectory, flags: &str) -> Value {
    directory.run(&format!("sensitivity s.toml {flags} --json")).assert_exit_code(0).json()
}

/// The rows of the table `sensitivity` for one metric, by key.
fn index_rows<'a>(summary: &'a Value, metric: &str) -> BTreeMap<&'a str, &'a Value> {
    let rows = summary["tables"]["sensitivity"].as_array().unwrap().iter().filter(|row| row["metric"] == metric);
    rows.map(|row| (row["key"].as_str().unwrap(), row)).collect()
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    assert!((number(actual) - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

/// For a product of independent factors with squared coefficients of variation `c`, the variance is proportional to
/// `Π(1 + c) − 1`. An input causes `c` of it alone, and `c Π(1 + c of the others)` with its interactions.
#[test]
fn indices_of_product_match_closed_form_and_inert_input_gets_zero() {
    let layer = r#"
        run.time_limit = 200
        weapon.gun = { damage = 1, rate = 10, accuracy = 0.9 }
        elite = { archetype = "dummy", rarity = "common", affixes = [] }
        rarity.common.hp_mult = 1"#;
    let directory = TestDirectory::with(&[layer]);
    let ranges = [("enemy.dummy.hp", 20.0, 180.0), ("rarity.common.hp_mult", 0.5, 1.5), ("world.hp_mult", 0.8, 1.2)];
    let flags = ranges.map(|(key, low, high)| format!("--vary {key}={low}..{high}")).join(" ");
    let summary = run_sensitivity(&directory, &format!("{flags} --vary player.hull --metric ttk.p50 --fights 2M"));
    let rows = index_rows(&summary, "ttk.p50");

    let variations = ranges.map(|(_, low, high): (_, f64, f64)| ((high - low) / (high + low)).powi(2) / 3.0);
    let product: f64 = variations.iter().map(|variation| 1.0 + variation).product();
    for ((key, ..), variation) in ranges.into_iter().zip(variations) {
        assert_near(&rows[key]["first_order"], variation / (product - 1.0), 0.05);
        assert_near(&rows[key]["total_order"], variation * product / (1.0 + variation) / (product - 1.0), 0.05);
    }
    // Nine shots of 1 HP land each second.
    assert_near(&rows["enemy.dummy.hp"]["at_low"], 20.0 / 9.0, 0.15);
    assert_near(&rows["enemy.dummy.hp"]["at_high"], 180.0 / 9.0, 0.15);
    let inert = rows["player.hull"];
    assert_eq!([number(&inert["first_order"]), number(&inert["total_order"])], [0.0, 0.0]);
    assert_eq!(inert["at_low"], inert["at_high"]);
}

/// The strike hits if the distance is under its range, which it is half of the time. The interval between draws of the
/// distance decides which draw the strike meets, so it changes every fight but not the death rate.
#[test]
fn input_that_only_reshuffles_draws_gets_no_variance() {
    let layer = r#"
        enemy.dummy.hp = 300
        player = { distance = { min = 100, max = 200 }, reposition = 1 }
        ability.strike = { start_delay = 25, range = 150, hit_chance = 0.9 }"#;
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKE, layer]);
    let run =
        |flags| run_sensitivity(&directory, &format!("--vary player.reposition=1..5 --metric death_rate {flags}"));

    let alone = run("--fights 100k");
    assert_eq!(index_rows(&alone, "death_rate")["player.reposition"]["total_order"], 0.0);
    assert_eq!(alone["uncertainty"]["death_rate"]["p5"], alone["uncertainty"]["death_rate"]["p95"]);

    // The noise of 512 fights has a deviation of 2.2 points, against the hit chance's 5.8: an index of 0.13.
    let together = run("--vary ability.strike.hit_chance=0.6..1 --fights 600k");
    assert_near(&index_rows(&together, "death_rate")["player.reposition"]["total_order"], 0.0, 0.05);
}

#[test]
fn percentiles_and_target_chance_follow_uniform_input() {
    let layer = "uncertainty.ability.strike.hit_chance = { min = 0.2, max = 0.6 }\ntargets.win_rate.min = 0.7";
    let summary = run_sensitivity(&TestDirectory::with(&[BOSS, LETHAL_STRIKE, layer]), "--fights 2M");
    for (name, expected) in [("p5", 0.42), ("p50", 0.6), ("p95", 0.78)] {
        assert_near(&summary["uncertainty"]["win_rate"][name], expected, 0.03);
    }
    let target = &summary["tables"]["targets"][0];
    assert_near(&target["chance"], 0.25, 0.07);
    assert!((number(&target["chance.lo"])..=number(&target["chance.hi"])).contains(&0.25));
}

/// Above 600 HP the fight outlasts the time limit.
#[test]
fn percentile_that_is_not_reached_stays_visible() {
    let directory = TestDirectory::with(&[BOSS]);
    let flags = "--vary enemy.dummy.hp=100..800 --metric ttk.p50 --fights 20k";
    let summary = run_sensitivity(&directory, flags);
    assert_eq!(summary["uncertainty"]["ttk.p50"]["p95"], Value::Null);
    assert_near(&summary["uncertainty"]["ttk.p50"]["p50"], 44.5, 1.0);
    assert_eq!(index_rows(&summary, "ttk.p50")["enemy.dummy.hp"]["at_high"], Value::Null);
    directory.run(&format!("sensitivity s.toml {flags}")).assert_stdout_contains("is not reached in 28");
}

#[test]
fn selects_used_guesses_within_valid_ranges() {
    let layer = r#"
        assumed = ["weapon", "player.power", "enemy.caiman.hp"]
        weapon = { gun.accuracy = 0.9, spare = { damage = 1, rate = 1 } }
        uncertainty = { "weapon.gun.damage" = { spread = 0.5 }, "player.hull" = { min = 80, max = 90 } }"#;
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, layer]);
    let list_ranges = |flags: &str| {
        let summary = run_sensitivity(&directory, &format!("--fights 1000 {flags}"));
        let rows = index_rows(&summary, "win_rate").into_iter();
        rows.map(|(key, row)| format!("{key}={}..{}", number(&row["low"]), number(&row["high"]))).collect::<Vec<_>>()
    };
    let weapon = ["weapon.gun.accuracy=0.72..1", "weapon.gun.damage=5..15", "weapon.gun.rate=0.8..1.2"];
    assert_eq!(list_ranges(""), [&["player.hull=80..90", "player.power=0.8..1.2"][..], &weapon].concat());
    assert_eq!(list_ranges("--vary 'weapon.*'"), weapon);
    assert_eq!(
        list_ranges("--vary 'weapon.gun.damage*=1..1.1' --vary ability.jab.damage --spread 10%"),
        ["ability.jab.damage=13.5..16.5", "weapon.gun.damage=10..11"]
    );
}

/// The tenth percentile of the TTK comes from the 90th of the power, 1.4 times the draw's midpoint.
#[test]
fn draw_is_scaled_as_a_whole() {
    let layer = "player.power = { min = 0.5, max = 1.5 }\nweapon.gun = { damage = 1, rate = 10 }";
    let flags = "--vary player.power --metric ttk.p10 --fights 100k";
    let summary = run_sensitivity(&TestDirectory::with(&[BOSS, layer]), flags);
    assert_near(&index_rows(&summary, "ttk.p10")["player.power"]["at_low"], 10.0 / (0.8 * 1.4), 0.15);
}

#[test]
fn leading_input_is_the_same_on_any_seed_and_results_on_any_threads() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
    let flags = "--vary enemy.dummy.hp=60..160 --vary 'ability.jab.*' --vary 'weapon.*' --spread 5% --fights 100k";
    for seed in 0..scale_case_count(2) {
        let summary = run_sensitivity(&directory, &format!("{flags} --seed {seed} --threads 1"));
        assert_eq!(summary["tables"]["sensitivity"][0]["key"], "enemy.dummy.hp");
        assert_eq!(summary, run_sensitivity(&directory, &format!("{flags} --seed {seed} --threads 2")));
    }
}

/// The attempt survives two strikes, so its win rate is (1 − chance)².
#[test]
fn varies_key_in_every_stage_of_level() {
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKE, "assumed = ['ability.strike.hit_chance']"]);
    directory.write("level.toml", "level.stages = [{ scenario = 's.toml' }, { scenario = 's.toml' }]");
    let summary = directory.run("sensitivity level.toml --fights 200k --json").assert_exit_code(0).json();
    let row = index_rows(&summary, "win_rate")["ability.strike.hit_chance"];
    assert_near(&row["at_low"], 0.36, 0.02);
    assert_near(&row["at_high"], 0.16, 0.02);
}

#[test]
fn rejects_invalid_selections() {
    let directory = TestDirectory::with(&[BOSS]);
    for (flags, expected) in [
        ("", "no numeric input that is assumed"),
        ("--vary 'wepon.*'", "matches no numeric key"),
        ("--vary weapon.gun.damag", "did you mean `weapon.gun.damage`"),
        ("--vary weapon.gun.projectiles", "only one valid value"),
        ("--vary weapon.gun.accuracy=0.5..2", "0 to 1"),
        ("--vary player.hull --metric win_rat", "win_rate"),
        ("--vary player.hull --spread 20", "percentage"),
    ] {
        directory.run(&format!("sensitivity s.toml {flags}")).assert_input_error(expected);
    }
}

#[test]
fn validate_locates_errors_in_uncertainty_table() {
    let directory = TestDirectory::with(&[BOSS]);
    for (entry, expected) in [
        ("weapon.gun.damag = { spread = 0.1 }", "weapon.gun.damage"),
        ("weapon.gun.accuracy = { min = 0.5, max = 2 }", "accepts only 0 to 1"),
        ("player.hull = { min = 9, max = 8 }", "above max"),
        ("player.hull = { min = 9 }", "give either min and max"),
    ] {
        directory.write("u.toml", format!("include = ['s.toml']\n[uncertainty]\n{entry}"));
        directory.run("validate u.toml").assert_input_error(expected).assert_stderr_contains("u.toml:3");
    }
}

#[test]
fn target_does_not_hold_where_its_metric_has_no_value() {
    // No fight is won, so there is no mean TTK, and the median exceeds every time.
    let targets = "targets = { 'ttk.mean'.min = 5, 'ttk.p50'.min = 5 }";
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKE, "ability.strike.hit_chance = 1", targets]);
    let summary = run_sensitivity(&directory, "--fights 5k --vary weapon.gun.damage=9..11");
    let targets = summary["tables"]["targets"].as_array().unwrap();
    let chances: Vec<_> = targets.iter().map(|row| (row["metric"].as_str().unwrap(), number(&row["chance"]))).collect();
    assert_eq!(chances, [("ttk.mean", 0.0), ("ttk.p50", 1.0)]);
}
