//! `tune`: solutions, least change, compromises, and verdicts that hold.

use crate::support::{BOSS, CommandOutput, TestDirectory, merge_layers, number, scale_case_count, scenario};
use affix_sim::study::tune::{SearchOutcome, TuneOptions, Tuning, tune};
use affix_sim::{Error, Runner};
use serde_json::json;

/// Two lethal strikes before the kill, so the win rate is (1 − first chance) × (1 − second chance).
const LETHAL_STRIKES: &str = r#"
enemy.dummy = { hp = 20, abilities = ["first", "second"] }
ability.first = { damage = 5000, cooldown = 100, start_delay = 0.2, hit_chance = 0.1 }
ability.second = { damage = 5000, cooldown = 100, start_delay = 0.4, hit_chance = 0 }
"#;

fn get_value(output: &CommandOutput, key: &str) -> f64 {
    number(&output.json()["values"][key])
}

/// The number of 10 HP shots that kill the tuned dummy. The TTK is one less, in seconds, and a tick.
fn count_shots(output: &CommandOutput) -> f64 {
    (get_value(output, "enemy.dummy.hp") / 10.0).ceil()
}

#[test]
fn returns_goal_value_or_nearest_feasible_value() {
    let directory = TestDirectory::with(&[BOSS, r#"enemy.dummy.affixes = ["burning_aura"]"#]);
    let run = |flags: &str| directory.run(&format!("tune s.toml --fights 20 --vary enemy.dummy.hp=50..500 {flags}"));
    assert_eq!(count_shots(run("--goal ttk.p50=30 --json").assert_exit_code(0)), 31.0);
    run("--goal ttk.p50=30").assert_stdout_contains("--set enemy.dummy.hp=3");
    assert_eq!(run("--goal ttk.p50=55 --json").assert_exit_code(1).json()["value"], 500.0);
    run("--goal ttk.p50=55").assert_stdout_contains("outside");
    run("--goal ttk.p50=10.5").assert_exit_code(1).assert_stdout_contains("inside a jump");
    // The aura deals 6 HP a second, so 125 HP allows 20 s.
    let constrained = run("--goal ttk.p50=30 --keep 'damage_taken.mean<=125' --json");
    assert_eq!(count_shots(constrained.assert_exit_code(1)), 21.0);
    assert_eq!(constrained.json()["ending"], "constrained");
}

#[test]
fn resolves_wide_range_as_finely_as_narrow_range() {
    let directory = TestDirectory::with(&[BOSS]);
    let run =
        |goal| directory.run(&format!("tune s.toml --fights 20 --vary enemy.dummy.hp=50..1e8 --goal {goal} --json"));
    assert_eq!(count_shots(run("ttk.p50=30").assert_exit_code(0)), 31.0);
    // Up to 110 HP the TTK is 10 s, and above that 11 s.
    let jump = run("ttk.p50=10.7").assert_exit_code(1).json();
    assert_eq!(jump["ending"], "inside_jump");
    assert!((110.0..110.1).contains(&number(&jump["value"])));
}

/// With 50% accuracy and one shot a second, every TTK is an integer number of seconds and a tick.
#[test]
fn random_percentile_passes_on_a_step_and_fails_between_steps() {
    let directory = TestDirectory::with(&[BOSS, "weapon.gun.accuracy = 0.5"]);
    let run = |goal| {
        directory.run(&format!("tune s.toml --fights 4000 --vary weapon.gun.accuracy=0.2..1 --goal {goal} --json"))
    };
    run("ttk.p50=14").assert_exit_code(0);
    assert_eq!(run("ttk.p50=14.5").assert_exit_code(1).json()["ending"], "inside_jump");
    directory
        .run("tune s.toml --fights 4000 --vary weapon.gun.accuracy=0.2..1 --goal ttk.p50=14.5")
        .assert_stdout_contains("between 14.0 s and 15.0 s");
}

/// The aura kills up to 200 px, and the gun reaches 203 px.
#[test]
fn finds_narrow_optimum_before_reporting_out_of_range() {
    let layer = r#"
        player.hull = 100
        weapon.gun.range = 203
        enemy.dummy = { hp = 400, affixes = ["burning_aura"] }"#;
    let directory = TestDirectory::with(&[BOSS, layer]);
    for flags in [
        "--vary player.distance=0..470",
        "--vary player.distance=0..90000",
        "--vary player.distance=0..470 --vary player.hull=90..110",
    ] {
        let output = directory.run(&format!("tune s.toml {flags} --goal win_rate=100% --fights 1000 --json"));
        let distance = get_value(output.assert_exit_code(0), "player.distance");
        assert!(200.0 < distance && distance <= 203.0, "{flags}: {distance}");
    }
}

#[test]
fn goal_below_resolution_of_sample_never_passes() {
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKES]);
    let run = |range| {
        directory
            .run(&format!("tune s.toml --vary ability.first.hit_chance={range} --goal death_rate=0.01% --fights 2000"))
    };
    run("0.01..0.5").assert_exit_code(1).assert_stdout_contains("outside");
    run("0..0.5").assert_exit_code(3).assert_stdout_contains("--within");
}

fn tune_death_rate(seed: u64, range: &str, goal: &str) -> Tuning {
    let options = TuneOptions {
        ranges: vec![format!("ability.first.hit_chance={range}").parse().unwrap()],
        goals: vec![goal.parse().unwrap()],
        tolerance: 0.1,
        fight_count: 200,
        ..TuneOptions::default()
    };
    tune(&Runner::default(), &[scenario(&[BOSS, LETHAL_STRIKES, &format!("run.seed = {seed}")])], &options).unwrap()
}

/// The death rate is the hit chance, so no value in the range meets the goal, though every look nearly does.
#[test]
fn repeated_looks_pass_a_missed_goal_on_at_most_5_percent_of_seeds() {
    let seed_count = scale_case_count(40);
    let is_found =
        |seed: &u64| tune_death_rate(*seed, "0.3001..0.31", "death_rate<=0.3").outcome == SearchOutcome::Found;
    let pass_count = (0..seed_count).filter(is_found).count() as f64;
    let expected_count = 0.05 * seed_count as f64;
    assert!(pass_count <= expected_count + 2.0 * expected_count.sqrt(), "{pass_count} of {seed_count}");
}

#[test]
fn feasible_goal_passes_with_value_within_tolerance() {
    for seed in 0..scale_case_count(10) {
        let tuning = tune_death_rate(seed, "0..1", "death_rate=40%");
        assert_eq!(tuning.outcome, SearchOutcome::Found, "seed {seed}");
        assert!((0.36..=0.44).contains(&tuning.keys[0].value), "seed {seed}: {:?}", tuning.keys);
    }
}

#[test]
fn reports_only_binding_constraint_and_keeps_both() {
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKES]);
    let output = directory.run(
        "tune s.toml --vary ability.first.hit_chance=0..1 --goal death_rate=2% --within 10% --fights 10k --json \
         --keep 'win_rate>=0.7' --keep 'win_rate<=0.9'",
    );
    assert_eq!(output.assert_exit_code(1).json()["causes"], json!(["death_rate=0.02", "win_rate<=0.9"]));
    assert!((0.1..0.13).contains(&get_value(&output, "ability.first.hit_chance")));
}

#[test]
fn range_goal_takes_least_change() {
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKES]);
    let run = |flags: &str| {
        directory.run(&format!("tune s.toml --fights 10k --vary ability.first.hit_chance=0..1 {flags} --json"))
    };
    let get_chance = |output: &CommandOutput| get_value(output.assert_exit_code(0), "ability.first.hit_chance");
    assert_eq!(get_chance(&run("--goal win_rate=80%..95%")), 0.1);
    // 90% is within four standard errors of this limit, but it holds.
    assert_eq!(get_chance(&run("--goal win_rate=80%..91.2%")), 0.1);
    assert!((0.3..0.34).contains(&get_chance(&run("--goal win_rate=30%..70%"))));

    // By symmetry, the nearest point with a win rate of 49% has two chances of 0.3.
    let output =
        run("--goal win_rate=20%..49% --set ability.second.hit_chance=0.1 --vary ability.second.hit_chance=0..1 \
         --vary player.hull=500..2000");
    assert_eq!(output.stderr, "");
    for chance in [get_chance(&output), get_value(&output, "ability.second.hit_chance")] {
        assert!((0.27..0.36).contains(&chance), "{chance}");
    }
    assert_eq!(get_value(&output, "player.hull"), 1000.0);
}

#[test]
fn conflict_names_only_conflicting_goals() {
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKES]);
    for keys in
        ["--vary ability.first.hit_chance=0..1", "--vary ability.first.hit_chance=0..1 --vary player.hull=1..99"]
    {
        let output = directory.run(&format!(
            "tune s.toml {keys} --fights 2000 --json --goal win_rate=70%..80% --goal death_rate=50%..60% \
             --goal timeout_rate=0..5%"
        ));
        let summary = output.assert_exit_code(1).json();
        assert_eq!(summary["ending"], "conflict");
        assert_eq!(summary["causes"], json!(["win_rate=0.7..0.8", "death_rate=0.5..0.6"]));
        // The goals need a chance of at most 0.3 and at least 0.5.
        assert!((0.36..0.44).contains(&get_value(&output, "ability.first.hit_chance")), "{keys}");
    }
}

#[test]
fn targets_are_default_goals_for_their_subsets() {
    let layer = r#"
        elite = { archetype = { dummy = 9, caiman = 1 }, rarity = "common", affixes = [] }
        enemy.caiman = { hp = 20, abilities = ["first"] }
        enemy.dummy.abilities = ["second"]
        targets = { win_rate = { min = 0.5 }, archetype.caiman.win_rate = { max = 0.6 } }"#;
    let directory = TestDirectory::with(&[LETHAL_STRIKES, layer]);
    let output = directory.run("tune s.toml --vary ability.first.hit_chance=0..1 --fights 10k --json");
    assert!((0.4..0.44).contains(&get_value(output.assert_exit_code(0), "ability.first.hit_chance")));
}

#[test]
fn goals_hold_across_variants_and_files() {
    let variants = "variant.easy = {}\nvariant.hard.ability.second.hit_chance = 0.25";
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKES, variants]);
    directory.write("hard.toml", merge_layers(&[BOSS, LETHAL_STRIKES, "ability.second.hit_chance = 0.25"]));
    for scenarios in ["s.toml --across variant=easy,hard", "s.toml hard.toml"] {
        let run = |goal| {
            directory.run(&format!(
                "tune {scenarios} --vary ability.first.hit_chance=0..1 --fights 10k --json --goal {goal}"
            ))
        };
        // The easy side needs a chance of at least 0.3, and the hard side at most 0.4.
        assert!(
            (0.3..0.4).contains(&get_value(run("win_rate=45%..70%").assert_exit_code(0), "ability.first.hit_chance"))
        );
        assert_eq!(run("win_rate=60%..70%").assert_exit_code(1).json()["ending"], "conflict");
    }
}

#[test]
fn relative_range_scales_each_variant_from_its_own_value() {
    let variants = "variant.small = {}\nvariant.large = { enemy.dummy.hp = 200, weapon.gun.damage = 20 }";
    let directory = TestDirectory::with(&[BOSS, variants]);
    let run = |flags| {
        directory
            .run(&format!("tune s.toml --vary 'enemy.dummy.hp*=0.5..4' --goal ttk.p50=20 --fights 20 --json {flags}"))
    };
    assert_eq!(count_shots(run("").assert_exit_code(0)), 21.0);
    let output = run("--across variant=small,large");
    let factor = get_value(output.assert_exit_code(0), "enemy.dummy.hp");
    assert_eq!((10.0 * factor).ceil(), 21.0);
    assert_eq!(output.json()["sets"], json!([format!("enemy.dummy.hp*={factor}")]));
}

#[test]
fn varies_integer_key_and_unset_key() {
    let directory = TestDirectory::with(&[BOSS, "enemy.dummy.hp = 600"]);
    let run = |flags: &str| directory.run(&format!("tune s.toml --fights 1000 --json {flags}"));
    // Only four projectiles kill in 15 shots.
    for other_key in ["", "--vary player.hull=1..2000"] {
        let output = run(&format!("--vary weapon.gun.projectiles=1..9 {other_key} --goal ttk.p50=14"));
        assert_eq!(get_value(output.assert_exit_code(0), "weapon.gun.projectiles"), 4.0);
    }
    let output = run("--vary weapon.gun.range=10..300 --goal timeout_rate=100%");
    assert!(get_value(output.assert_exit_code(0), "weapon.gun.range") < 100.0);
}

/// With steady damage, each phase lasts in proportion to its part of the bar.
#[test]
fn several_keys_meet_win_rate_median_and_phase_shares_on_another_seed() {
    let boss = r#"
        run.time_limit = 200
        player = { hull = 100, power = { min = 0.8, max = 1.2 } }
        weapon.gun = { rate = 2, accuracy = 0.8 }
        ability.jab = { damage = 10, cooldown = 2, hit_chance = 0.3 }
        [enemy.dummy]
        hp = 500
        abilities = ["jab"]
        affixes = ["respawn_as"]
        [enemy.dummy.affix.respawn_as]
        thresholds = [0.9, 0.33]
        next_types = ["caiman", "orb_common"]
        next_affixes = [["respawn_as"], []]
        next_abilities = [["jab"], ["jab"]]"#;
    let directory = TestDirectory::with(&[BOSS, boss]);
    let output = directory.run(
        "tune s.toml --fights 8000 --json --vary enemy.dummy.hp=200..2000 --vary ability.jab.hit_chance=0.05..0.9 \
         --vary 'enemy.dummy.affix.respawn_as.thresholds[0]=0.1..0.95' --goal win_rate=70%..80% --goal ttk.p50=55..60 \
         --goal phase1_share=31%..36% --goal phase2_share=31%..36% --goal phase3_share=31%..36%",
    );
    let summary = output.assert_exit_code(0).json();
    let sets = summary["sets"].as_array().unwrap().iter().map(|set| format!("--set '{}'", set.as_str().unwrap()));
    let sets = sets.collect::<Vec<_>>().join(" ");
    let run = directory.run(&format!("run s.toml --seed 77 --fights 30k --no-rows --json {sets}")).json();
    let metrics = run["tables"]["metrics"].as_array().unwrap();
    for (name, range) in [
        ("win_rate", 0.7..=0.8),
        ("ttk.p50", 55.0..=60.0),
        ("phase1_share", 0.31..=0.36),
        ("phase2_share", 0.31..=0.36),
        ("phase3_share", 0.31..=0.36),
    ] {
        let row = metrics.iter().find(|row| row["metric"] == name).unwrap();
        assert!(range.contains(&number(&row["value"])), "{row}");
    }
}

/// An aura can kill the player in every fight only if every elite has one.
#[test]
fn rolled_set_restricts_the_fights() {
    let directory = TestDirectory::with(&[r#"elite = { archetype = "dummy", rarity = "rare" }"#]);
    let flags = "--vary affix.burning_aura.dps=0..50 --goal death_rate=100% --set player.hull=100 --fights 1000";
    directory.run(&format!("tune s.toml {flags} --rolled burning_aura")).assert_exit_code(0);
    directory.run(&format!("tune s.toml {flags}")).assert_exit_code(1);
}

/// The attempt survives two strikes, so its win rate is (1 − chance)².
#[test]
fn tunes_level() {
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKES]);
    directory.write("level.toml", "level.stages = [{ scenario = 's.toml', repeat = 2 }]");
    let output = directory.run("tune level.toml --vary ability.first.hit_chance=0..1 --goal win_rate=16%..25% --json");
    assert!((0.5..0.53).contains(&get_value(output.assert_exit_code(0), "ability.first.hit_chance")));
}

#[test]
fn tunes_parameter_of_defined_affix() {
    let layer = r#"
        enemy.dummy.affixes = ["bulky"]
        define.affix.bulky = { hp_mult = "$bulk", params = { bulk = 1 }, effects = [] }"#;
    let directory = TestDirectory::with(&[BOSS, layer]);
    let output = directory.run("tune s.toml --vary affix.bulky.bulk=1..5 --goal ttk.p50=30 --fights 20 --json");
    assert_eq!((10.0 * get_value(output.assert_exit_code(0), "affix.bulky.bulk")).ceil(), 31.0);
}

#[test]
fn results_do_not_depend_on_threads() {
    let directory = TestDirectory::with(&[BOSS, LETHAL_STRIKES]);
    let [one, two] = [1, 2].map(|thread_count| {
        let flags = "--vary 'ability.*.hit_chance=0..1' --goal win_rate=40%..50% --fights 2000 --json";
        directory.run(&format!("tune s.toml {flags} --threads {thread_count}")).assert_exit_code(0).stdout.clone()
    });
    assert_eq!(one, two);
}

#[test]
fn cancelled_runner_stops_the_search() {
    let runner = Runner::default();
    runner.cancel();
    let options = TuneOptions {
        ranges: vec!["enemy.dummy.hp=50..500".parse().unwrap()],
        goals: vec!["ttk.p50=30".parse().unwrap()],
        ..TuneOptions::default()
    };
    assert!(matches!(tune(&runner, &[scenario(&[BOSS])], &options), Err(Error::Cancelled)));
}

#[test]
fn rejects_invalid_keys_ranges_and_goals() {
    let directory = TestDirectory::with(&[BOSS]);
    for (flags, expected) in [
        ("--vary enemy.dummy.hp=50..500 --goal win_rate=90", "write 0.9 or 90%"),
        ("--vary enemy.dummy.hp=50..500 --goal win_rat=90%", "win_rate"),
        ("--vary enemy.dummy.hp=50..500 --goal win_rate=90%..70%", "not below its end"),
        ("--vary enemy.dummy.hp=50..500", "has no [targets]"),
        ("--vary enemy.dummy.hp=50..500 --vary enemy.dummy.hp=1..2 --goal ttk.p50=9", "two ranges"),
        ("--vary weapon.gun.accuracy=0.5..2 --goal ttk.p50=9", "0 to 1"),
        ("--vary weapon.gun.damag=1..2 --goal ttk.p50=9", "damage"),
        ("--vary enemy.dummy.hp=50..500 --goal ttk.p50=9 --across variant=late", "late"),
    ] {
        directory.run(&format!("tune s.toml {flags}")).assert_input_error(expected);
    }
}

#[test]
fn replacing_a_draw_with_its_midpoint_is_a_change() {
    // At a power of 1 the TTK is 9 s and a tick, and below 0.5 it is 20 s or more.
    let directory = TestDirectory::with(&[BOSS, "player.power = { min = 0.2, max = 1.8 }"]);
    let output = directory.run("tune s.toml --fights 200 --vary player.power=0.5..2 --goal 'ttk.p90<=10'");
    output.assert_exit_code(0).assert_stdout_contains("--set player.power=1");
    assert!(directory.read("reports/s-tune/report.html").contains("from several values"));
    assert!(!output.stdout.contains("No change is needed"));
}

#[test]
fn addend_keeps_the_difference_between_stages() {
    let directory = TestDirectory::with(&[BOSS]);
    directory.write("second.toml", "include = ['s.toml']\nweapon.gun.projectiles = 2");
    directory.write("level.toml", "level.stages = [{ scenario = 's.toml' }, { scenario = 'second.toml' }]");
    // With 2 and 3 projectiles the stages take 5 and 4 shots, which is 4 s and 3 s. With 3 and 4 they take 5 s.
    let output = directory.run("tune level.toml --fights 20 --vary weapon.gun.projectiles+=0..4 --goal ttk.p50=7");
    output.assert_exit_code(0).assert_stdout_contains("weapon.gun.projectiles+=1");
}

#[test]
fn rarity_target_ignores_tolerances_of_metrics_that_the_rarity_lacks() {
    let layer = r##"
        elite = { archetype = "dummy", rarity = { common = 1, rare = 1 } }
        roll.pool = ["self_heal", "hardened", "volatile"]
        define.affix.self_heal.halo = "#4fc3e8"
        define.affix.self_heal.effects = [{ on = "timer", every = 1, action = "heal", amount = 1 }]
        targets.rarity.common.win_rate.min = 0.5
        tolerances."self_heal_triggers.mean".relative = 0.1"##;
    TestDirectory::with(&[layer]).run("tune s.toml --fights 200 --vary player.power=0.5..2").assert_exit_code(0);
}
