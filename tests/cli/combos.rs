//! `combos`: the sets, their synergies and their interactions.

use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, TestDirectory, number};
use serde_json::{Value, json};

fn find_row<'t>(table: &'t Value, affixes: &str) -> &'t Value {
    table.as_array().unwrap().iter().find(|row| row["affixes"] == affixes).unwrap_or_else(|| panic!("no {affixes}"))
}

#[track_caller]
fn assert_interval_contains(row: &Value, column: &str, expected: f64) {
    let [lo, hi] = ["lo", "hi"].map(|limit| number(&row[format!("{column}.{limit}")]));
    assert!((lo..=hi).contains(&expected), "{column} of {}: {expected} is outside {lo} to {hi}", row["affixes"]);
}

#[test]
fn sets_weighted_by_probability_match_a_plain_run() {
    let directory = TestDirectory::with_shipped();
    let combos = directory.run("combos scenarios/elites.toml --fights 1000 --out c --json").json();
    let run = directory.run("run scenarios/elites.toml --fights 40k --no-rows --seed 2 --json").json();
    let sets = combos["tables"]["combos"].as_array().unwrap();
    let sum_weighted =
        |column: &str| sets.iter().map(|set| number(&set["probability"]) * number(&set[column])).sum::<f64>();
    assert_eq!((sets.len(), directory.table("c/combos.parquet").height()), (93, 93));
    assert!((sum_weighted("fights") - 1000.0).abs() < 1e-9, "the probabilities sum to 1");
    for metric in ["win_rate", "duration_s.mean", "damage_taken.mean"] {
        let [lo, hi] = ["lo", "hi"].map(|limit| number(&run["metrics"][metric][limit]));
        assert!(sum_weighted(&format!("{metric}.lo")) <= hi && sum_weighted(&format!("{metric}.hi")) >= lo, "{metric}");
    }

    let interaction = "gravity_well_x_reflective_burst";
    let flags = format!("--set 'rules.interactions_off=[{interaction}]' --fights 40k --json");
    let disabling = &directory.run(&format!("compare scenarios/elites.toml {flags}")).json()["metrics"]["win_rate"];
    let row = combos["tables"]["interactions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["interaction"] == interaction)
        .unwrap();
    let [lo, hi] =
        ["lo", "hi"].map(|limit| number(&row["probability"]) * number(&row[format!("not_won.diff.{limit}")]));
    assert!(lo > 0.0 && lo <= number(&disabling["hi"]) && hi >= number(&disabling["lo"]), "{lo} to {hi}: {disabling}");

    // This pair's interaction is only visual.
    assert_interval_contains(find_row(&combos["tables"]["synergy"], "gravity_well+phasing"), "synergy", 0.0);

    let command = sets[0]["command"].as_str().unwrap().strip_prefix("affix-sim ").unwrap();
    let rerun = directory.run(&format!("{command} --fights 1000 --no-rows --json")).json();
    for metric in ["win_rate", "duration_s.mean", "damage_taken.mean"] {
        assert_eq!(sets[0][metric], rerun["metrics"][metric]["value"], "{metric}");
    }
}

/// The gun deals 10% of 100 HP per second, and 5% of 200.
#[test]
fn regenerating_with_hardened_is_a_stalemate_below_6_percent() {
    let pair = r#"elite.affixes = ["regenerating", "hardened"]
        affix.hardened.ramp = 1
        run.time_limit = 400"#;
    let directory = TestDirectory::with(&[ELITE, pair]);
    assert_eq!(directory.run("combos s.toml --fights 200 --json").json()["stalemates"], json!([]));
    directory
        .run("combos s.toml --fights 200 --set enemy.dummy.hp=200")
        .assert_stdout_contains("Stalemate: hardened+regenerating")
        .assert_stdout_contains("6.0% for hardened+regenerating");
}

#[test]
fn interaction_is_measured_against_disabling_it() {
    let directory = TestDirectory::with(&[ELITE, r#"elite.affixes = ["volatile", "reflective_burst"]"#]);
    let tables = &directory.run("combos s.toml --fights 5 --json").json()["tables"];
    let changes = ["interactions", "against_bare"].map(|table| number(&tables[table][0]["damage_taken.diff"]));
    assert_eq!(changes, [10.0, 35.0]);
}

/// The aura deals 6 HP per second for 9 s, and the blast 25 HP. A hull of 70 survives either, but not both.
#[test]
fn synergy_is_1_when_only_the_pair_is_lethal_and_minus_1_when_each_is() {
    let layer = r#"elite.affixes = ["burning_aura", "volatile", "gravity_well"]
        affix.volatile.damage = 25"#;
    let directory = TestDirectory::with(&[ELITE, layer]);
    for (hull, expected) in [(70, 1.0), (20, -1.0), (1000, 0.0)] {
        let summary = directory.run(&format!("combos s.toml --fights 100 --set player.hull={hull} --json")).json();
        let row = find_row(&summary["tables"]["synergy"], "burning_aura+volatile");
        assert_eq!(number(&row["synergy"]), expected, "hull {hull}");
        assert_eq!(row["significant"] == "yes", expected != 0.0, "hull {hull}");
    }
}

/// More fights than one cache holds, with several elites for the cache to tell apart.
#[test]
fn cached_counterfactuals_equal_plain_runs() {
    let layer = r#"[elite]
        archetype = { dummy = 1, caiman = 1 }
        rarity = { rare = 1, legendary = 1 }
        affixes = ["burning_aura", "hardened"]"#;
    let directory = TestDirectory::with(&[layer, STOCHASTIC_LAYER]);
    let tables = &directory.run("combos s.toml --fights 34000 --json").json()["tables"];
    let measure_loss_rate = |affixes: &str, fight_count: &Value| {
        let flags = format!("--set 'elite.affixes=[{affixes}]' --fights {fight_count} --no-rows --json");
        1.0 - number(&directory.run(&format!("run s.toml {flags}")).json()["metrics"]["win_rate"]["value"])
    };
    let bare_loss_rate =
        1.0 - number(&tables["combos"][0]["win_rate"]) - number(&tables["against_bare"][0]["not_won.diff"]);
    assert!((bare_loss_rate - measure_loss_rate("", &json!(34_000))).abs() < 1e-12);
    let synergy = &tables["synergy"][0];
    for (column, affixes) in
        [("not_won.first", "burning_aura"), ("not_won.second", "hardened"), ("not_won.neither", "")]
    {
        assert!((number(&synergy[column]) - measure_loss_rate(affixes, &synergy["fights"])).abs() < 1e-12, "{column}");
    }
}

#[test]
fn results_are_independent_of_the_thread_count() {
    let directory = TestDirectory::with_shipped();
    let [one, two] = [1, 2].map(|count| directory.run(&format!("combos scenarios/elites.toml --fights 100 --threads {count} --json")).json()["tables"]["synergy"].clone());
    assert_eq!((one.as_array().unwrap().len(), &one), (28, &two));
}

/// Aura i deals i HP per second for 9.02 s, so only auras 14, 15 and 16 together get through a hull of 400.
#[test]
fn large_pool_spends_its_fights_on_the_worst_sets() {
    let define =
        |dps| format!("define.affix.a{dps} = {{ halo = '#808080', effects = [{{ action = 'aura', dps = {dps} }}] }}\n");
    let definitions: String = (1..=16).map(define).collect();
    let settings = format!(
        "roll.pool = {:?}
        player.hull = 400
        define.interaction.trio.affixes = ['a1', 'a2', 'a3']
        define.interaction.trio.effects = [{{ on = 'death', action = 'damage', amount = 7 }}]",
        Vec::from_iter((1..=16).map(|dps| format!("a{dps}")))
    );
    let directory = TestDirectory::with(&[ELITE, &definitions, &settings]);
    directory.run("combos s.toml --fights 200 --out r").assert_stdout_contains("The pool was screened");
    let tables = &directory.json("r/summary.json")["tables"];
    let (worst, mild) = (&tables["combos"][0], find_row(&tables["combos"], "a1+a2+a4"));
    assert_eq!(tables["combos"].as_array().unwrap().len(), 120 + 560);
    assert_eq!((&worst["affixes"], number(&worst["win_rate"])), (&json!("a14+a15+a16"), 0.0));
    assert_eq!([&worst["fights"], &mild["fights"]], [200, 32]);
    assert_eq!(number(&tables["interactions"][0]["damage_taken.diff"]), 7.0);
}

#[test]
fn rejects_a_boss() {
    TestDirectory::with(&[BOSS]).run("combos s.toml").assert_input_error("only an [elite] rolls affixes");
}
