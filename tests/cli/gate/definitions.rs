//! `check` on defined affixes, on pools with thousands of sets, and on levels.

use super::{BASELINE_PATH, create_accepted, list_column, run_check};
use crate::support::{BOSS, STOCHASTIC_LAYER, TestDirectory, merge_layers};

const SPIKED_AFFIX: &str = r##"
[define.affix.spiked]
halo = "#808080"
params = { damage = 5 }
effects = [{ on = "hit_taken", action = "damage", amount = "$damage" }]
"##;

#[test]
fn a_parameter_of_a_defined_affix_is_named_as_the_cause() {
    let directory = create_accepted(&[BOSS, SPIKED_AFFIX, r#"enemy.dummy.affixes = ["spiked"]"#]);
    // Ten hits kill the dummy, and each costs the player `damage`.
    run_check(&directory, "--set affix.spiked.damage=6")
        .assert_exit_code(1)
        .assert_stdout_contains("Caused by affix.spiked.damage: 5 -> 6")
        .assert_stdout_contains("alone moves it by -10.0 HP");
}

#[test]
fn a_new_affix_in_the_pool_changes_the_odds_and_its_set_is_listed_as_not_gated() {
    let elite = r#"elite = { archetype = "dummy", rarity = "rare" }
        roll.pool = ["hardened", "phasing"]"#;
    let directory = create_accepted(&[elite]);
    directory.write("s.toml", merge_layers(&[elite, SPIKED_AFFIX, r#"roll.pool = ["hardened", "phasing", "spiked"]"#]));
    let output = run_check(&directory, "--json");
    let summary = output.assert_exit_code(1).json();
    assert_eq!(summary["scenarios"][0]["not_gated"]["set_count"], 1);
    assert!(output.stdout.contains("reverting roll.pool alone restores the roll odds"));
}

/// Of 24 affixes, a legendary elite rolls two or three: 276 + 2,024 sets. The interaction's pair has the lowest odds.
#[test]
fn a_large_pool_gates_256_sets_that_include_its_rarest_interaction() {
    let names: Vec<_> = (0..24).map(|index| format!("a{index:02}")).collect();
    let definitions: String =
        names.iter().map(|name| format!("define.affix.{name} = {{ halo = \"#808080\", effects = [] }}\n")).collect();
    let roll = format!(
        r#"elite = {{ archetype = "dummy", rarity = "legendary" }}
        enemy.dummy.hp = 20
        roll = {{ pool = {names:?}, weights = {{ a00 = 0.01, a01 = 0.01 }} }}
        [define.interaction.a00_x_a01]
        affixes = ["a00", "a01"]
        effects = [{{ on = "timer", delay = 0.5, action = "damage", amount = 50 }}]"#
    );
    let directory = TestDirectory::with(&[&definitions, &roll]);
    directory.run("check s.toml --fights 200 --update").assert_exit_code(0);
    assert_eq!(directory.read(BASELINE_PATH).matches("\n[sets.").count(), 256);

    let output = directory.run("check s.toml --fights 200 --set rules.interactions_off=[a00_x_a01] --json");
    let summary = output.assert_exit_code(1).json();
    assert_eq!(list_column(&summary, "sets", "regression", "scope"), ["set a00+a01"]);
    assert_eq!(summary["scenarios"][0]["not_gated"]["set_count"], 2_300 - 256);
}

#[test]
fn an_edit_to_a_stage_file_is_the_cause_of_its_levels_regression() {
    let directory = TestDirectory::new();
    directory.write("stages/boss.toml", merge_layers(&[BOSS, STOCHASTIC_LAYER]));
    directory.write("s.toml", r#"level.stages = [{ scenario = "stages/boss.toml", repeat = 2, heal = 0.5 }]"#);
    run_check(&directory, "--update").assert_exit_code(0);
    run_check(&directory, "--seed 2").assert_exit_code(0);
    directory.edit("stages/boss.toml", "damage = 15", "damage = 18");
    run_check(&directory, "")
        .assert_exit_code(1)
        .assert_stdout_contains("Caused by ability.jab.damage: 15 -> 18")
        .assert_stdout_contains("nothing beyond chance");
}
