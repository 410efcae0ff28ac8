//! Which changes pass, fail or stay undecided.

use super::{BASELINE_PATH, TARGET_LAYER, create_accepted, list_column, run_check};
use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, TestDirectory, scale_case_count, scenario};
use affix_sim::Scenario;
use affix_sim::study::Verdict;
use affix_sim::study::check::{Baseline, CheckOptions, CheckResult, check_scenario};

/// The shipped scenarios with their committed baselines.
fn create_shipped() -> TestDirectory {
    let directory = TestDirectory::with_shipped();
    directory.copy("reports/baselines", "reports/baselines");
    directory
}

fn check_in_process(scenario: &Scenario, baseline: Option<&Baseline>, seed: u64, max_fight_count: u64) -> CheckResult {
    let options = CheckOptions { max_fight_count, update: baseline.is_none(), ..CheckOptions::default() };
    let seeded = scenario.set(&format!("run.seed={seed}")).unwrap();
    check_scenario(&Default::default(), &seeded, baseline, &options).unwrap()
}

/// The dummy dies on tick 61, after one attack of 1,000 HP that hits with probability `hit_chance`.
fn create_rare_hit_scenario(hit_chance: f64, layer: &str) -> Scenario {
    let fight = format!(
        r#"
        player.hull = 2000
        weapon.gun.damage = 50
        enemy.dummy.abilities = ["meteor"]
        ability.meteor = {{ damage = 1000, cooldown = 9, start_delay = 0.5, hit_chance = {hit_chance} }}
        "#
    );
    scenario(&[BOSS, &fight, layer])
}

#[test]
fn five_percent_more_boss_hp_fails_and_a_tenth_of_a_percent_passes() {
    let directory = create_shipped();
    let command = "check scenarios/mech.toml --fights 100k --set";
    directory.run(&format!("{command} enemy.industria_loader.hp=5605.6")).assert_exit_code(0);
    directory
        .run(&format!("{command} enemy.industria_loader.hp=5880"))
        .assert_exit_code(1)
        .assert_stdout_contains("Caused by enemy.industria_loader.hp: 5600 -> 5880")
        .assert_stdout_contains("reverting enemy.industria_loader.hp alone")
        .assert_stdout_contains("nothing beyond chance");
    assert!(directory.read("reports/check/junit.xml").contains("<failure"));
}

#[test]
fn another_bias_weight_fails_on_the_exact_odds() {
    let output = create_shipped().run("check scenarios/elites.toml --fights 1000 --set roll.bias_weight=2");
    output.assert_exit_code(1).assert_stdout_contains("reverting roll.bias_weight alone restores the roll odds");
}

#[test]
fn a_disabled_interaction_is_found_in_its_affix_sets() {
    create_shipped()
        .run("check scenarios/elites.toml --fights 50k --set rules.interactions_off=[summoner_x_regenerating]")
        .assert_exit_code(1)
        .assert_stdout_contains("regenerating+summoner")
        .assert_stdout_contains("reverting rules.interactions_off alone");
}

/// About half the fights have a kill, so the median is barely reached. At the default alpha of 0.001, two alarms in
/// 100 have a probability below 0.005. The extra hull is never lost, and only makes the inputs differ.
#[test]
fn other_seeds_raise_no_false_alarm() {
    let original = scenario(&[BOSS, STOCHASTIC_LAYER, "targets.win_rate.min = 0.4", "run.time_limit = 13"]);
    let baseline = check_in_process(&original, None, 1, 40_000).accepted.unwrap();
    let changed = original.set("player.hull=100.5").unwrap();
    let verdicts = (2..2 + scale_case_count(100))
        .map(|seed| check_in_process([&original, &changed][seed as usize % 2], Some(&baseline), seed, 40_000).verdict);
    assert!(verdicts.filter(|verdict| *verdict != Verdict::Pass).count() as u64 <= scale_case_count(1));
}

/// The mean damage is 0.2 HP. The first look, at 4,000 fights, has no hit on e^-0.8 = 45% of seeds.
#[test]
fn a_target_on_a_rare_cost_is_never_decided_by_a_sample_without_it() {
    let baseline = check_in_process(&create_rare_hit_scenario(0.0002, ""), None, 1, 256_000).accepted.unwrap();
    for (range, expected) in [("{ min = 0.01 }", Verdict::Pass), ("{ max = 0.01 }", Verdict::Fail)] {
        let scenario = create_rare_hit_scenario(0.0002, &format!("targets.damage_taken.mean = {range}"));
        for seed in 0..scale_case_count(8) {
            let result = check_in_process(&scenario, Some(&baseline), seed, 256_000);
            let target = result.checks.iter().find(|check| check.is_target()).unwrap();
            assert_eq!(target.verdict, expected, "{range}, seed {seed}");
        }
    }
}

/// The mean damage rises from 0 to 2 HP, twice its tolerance. Of 500 fights, none is hit on e^-1 = 37% of seeds.
#[test]
fn a_new_rare_cost_never_passes() {
    let baseline = check_in_process(&create_rare_hit_scenario(0.0, ""), None, 1, 100_000).accepted.unwrap();
    let changed = create_rare_hit_scenario(0.002, "");
    for seed in 0..scale_case_count(20) {
        let result = check_in_process(&changed, Some(&baseline), seed, 500);
        let damage = result.checks.iter().find(|check| check.metric == "damage_taken.mean").unwrap();
        assert_ne!(damage.verdict, Verdict::Pass, "seed {seed}");
    }
    assert_eq!(check_in_process(&changed, Some(&baseline), 1, 100_000).verdict, Verdict::Fail);
}

/// An outlier archetype makes up just more than the percentile's tail, so the percentile follows its HP, while the
/// fraction of fights on the other side of the old percentile changes by less than a rate's tolerance of 1 point.
#[test]
fn a_percentile_fails_when_only_its_tail_moves() {
    for (expected, outlier_weight, outlier_hp) in
        [(&["ttk.p99"][..], 14, 200), (&["ttk.p90", "ttk.p99"], 107, 105), (&["ttk.p10"], 107, 95)]
    {
        let elites = format!(
            "elite = {{ rarity = \"common\", archetype = {{ dummy = {}, outlier = {outlier_weight} }} }}
            enemy.outlier.hp = 100
            weapon.gun = {{ damage = 5, rate = 2 }}",
            1000 - outlier_weight
        );
        let original = scenario(&[&elites]);
        let baseline = check_in_process(&original, None, 1, 200_000).accepted.unwrap();
        let changed = original.set(&format!("enemy.outlier.hp={outlier_hp}")).unwrap();
        let result = check_in_process(&changed, Some(&baseline), 2, 200_000);
        let regressions: Vec<_> =
            result.checks.iter().filter(|check| check.is_regression()).map(|check| &check.metric).collect();
        assert_eq!(regressions, expected);
    }
}

/// The only shot kills with probability `accuracy`, so p99 is reached at 99.3% and not at 98.7%.
#[test]
fn a_percentile_near_the_kill_rate_has_the_tolerance_of_that_rate() {
    let original = scenario(&[BOSS, "run.time_limit = 0.5\nweapon.gun = { damage = 100, accuracy = 0.993 }"]);
    let baseline = check_in_process(&original, None, 1, 100_000).accepted.unwrap();
    for (accuracy, expected) in [(0.987, Verdict::Pass), (0.97, Verdict::Fail)] {
        let changed = original.set(&format!("weapon.gun.accuracy={accuracy}")).unwrap();
        assert_eq!(check_in_process(&changed, Some(&baseline), 2, 100_000).verdict, expected, "accuracy {accuracy}");
    }
}

#[test]
fn too_few_fights_to_detect_a_change_are_undecided() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER]);
    for fight_count in [1, 2, 50] {
        let output = directory.run(&format!("check s.toml --fights {fight_count} --set enemy.dummy.hp=105"));
        output.assert_exit_code(3).assert_stdout_contains("the verdict uses the 99.99");
    }
}

#[test]
fn a_scenario_without_random_draws_is_decided_by_any_number_of_fights() {
    let directory = create_accepted(&[BOSS]);
    // The tenth shot still kills at 99 HP, and 101 HP takes an eleventh.
    directory.run("check s.toml --fights 10 --set enemy.dummy.hp=99").assert_exit_code(0);
    let summary = directory.run("check s.toml --fights 10 --set enemy.dummy.hp=101 --json").assert_exit_code(1).json();
    assert!(list_column(&summary, "gates", "regression", "metric").contains(&"ttk.p50"));
}

#[test]
fn comments_and_table_order_change_nothing() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER]);
    let text = directory.read("s.toml");
    directory.write("s.toml", format!("# A comment.\n{}", text.rsplit("\n\n").collect::<Vec<_>>().join("\n\n")));
    let summary = run_check(&directory, "--json").assert_exit_code(0).json();
    assert_eq!(summary["scenarios"][0]["findings"], serde_json::json!([]));
}

#[test]
fn targets_are_met_missed_or_undecided_by_their_interval() {
    // One shot, which kills with probability 0.5.
    let coin_flip = "run.time_limit = 0.5\nweapon.gun = { damage = 100, accuracy = 0.5 }";
    for (target, exit_code) in
        [("win_rate.min = 0.45", 0), ("win_rate.min = 0.55", 1), ("win_rate.min = 0.5", 3), ("ttk.p90.max = 99", 1)]
    {
        let directory = TestDirectory::with(&[BOSS, coin_flip, &format!("targets.{target}")]);
        run_check(&directory, "--update").assert_exit_code(exit_code);
    }
}

#[test]
fn a_loosened_criterion_or_a_missing_baseline_fails_until_it_is_accepted() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER, TARGET_LAYER]);
    run_check(&directory, "--set targets.win_rate.min=0.6").assert_exit_code(0);
    for (change, expected) in [
        ("targets.win_rate.min=0.4", "s: targets.win_rate: { min = 0.5 } -> { min = 0.4 }"),
        ("tolerances.ttk.p50.relative=0.5", "s: tolerances.ttk.p50: "),
    ] {
        let output = run_check(&directory, &format!("--set {change}"));
        output
            .assert_exit_code(1)
            .assert_stdout_contains("loosened since the baseline")
            .assert_stdout_contains(expected);
    }
    run_check(&directory, "--baseline elsewhere").assert_exit_code(1).assert_stdout_contains("there is no baseline");
    run_check(&directory, "--set enemy.dummy.hp=110 --update")
        .assert_exit_code(0)
        .assert_stdout_contains("changed input: enemy.dummy.hp: 100 -> 110");
    run_check(&directory, "--set enemy.dummy.hp=110").assert_exit_code(0);
}

#[test]
fn a_baseline_value_of_0_has_the_absolute_tolerance() {
    let directory = create_accepted(&[BOSS, r#"enemy.dummy.affixes = ["volatile"]"#, "affix.volatile.damage = 0"]);
    run_check(&directory, "--set affix.volatile.damage=0.5").assert_exit_code(0);
    run_check(&directory, "--set affix.volatile.damage=2").assert_exit_code(1);
}

#[test]
fn regression_without_input_change_is_attributed_to_engine() {
    let directory = create_accepted(&[BOSS]);
    directory.edit(
        BASELINE_PATH,
        "win_rate = { fights = 40000, value = 1.0 }",
        "win_rate = { fights = 40000, value = 0.9 }",
    );
    run_check(&directory, "").assert_exit_code(1).assert_stdout_contains("no input changed, so the engine did");
}

#[test]
fn the_cause_is_found_among_many_changes_without_effect() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER]);
    let changes: String = (0..30).map(|index| format!(" --set enemy.absent{index}.hp=2")).collect();
    let output = run_check(&directory, &format!("--set weapon.gun.damage=8{changes}"));
    output.assert_exit_code(1).assert_stdout_contains("Caused by weapon.gun.damage: 10 -> 8");
    assert_eq!(output.stdout.matches("Caused by").count(), 1);
}

/// A cooldown of 1 / 1.01 s is 59.4 ticks, which rounds up to the same 60.
#[test]
fn a_change_that_alters_no_fight_passes_with_its_reason() {
    let directory = create_accepted(&[BOSS, STOCHASTIC_LAYER]);
    directory
        .run("check s.toml --fights 1000 --seed 2 --set weapon.gun.rate=1.01 --set enemy.caiman.hp=99")
        .assert_exit_code(0)
        .assert_stdout_contains("rounds to the same 60 ticks")
        .assert_stdout_contains("unused in these fights: enemy.caiman.hp: 10 -> 99");
}

#[test]
fn seeds_above_the_signed_range_are_stored_and_checked() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER]);
    run_check(&directory, "--seed 9223372036854775808 --update").assert_exit_code(0);
    assert!(directory.read(BASELINE_PATH).contains("seed = \"9223372036854775808\""));
    run_check(&directory, "--seed 18446744073709551615").assert_exit_code(0);
    run_check(&directory, "--seed 18446744073709551615 --set enemy.dummy.hp=130").assert_exit_code(1);
}

#[test]
fn a_target_for_a_rarity_that_no_elite_has_is_not_tested() {
    let directory = create_accepted(&[ELITE, "roll.pool = []", "targets.rarity.rare.win_rate.min = 0.5"]);
    run_check(&directory, "").assert_exit_code(0).assert_stderr_contains("no elite has this rarity");
}

#[test]
fn warns_of_a_target_that_a_variant_or_forced_affixes_leave_untested() {
    let layer = r#"
        elite = { archetype = "dummy", rarity = { rare = 1, epic = 1 } }
        targets.rarity.epic.win_rate.min = 0.1
        variant.only_rare."elite.rarity" = "rare""#;
    let directory = TestDirectory::with(&[layer]);
    let run = |flags: &str| directory.run(&format!("check s.toml --fights 200 --update {flags}"));
    run("--all-variants").assert_stderr_contains("is not tested").assert_stderr_contains("(variant only_rare)");
    run("--set elite.rarity=rare --set elite.affixes=[hardened]").assert_stderr_contains("is not tested");
}
