//! The verdicts and the output of `odds` and `rolls`. Calibration and power are tested beside the statistics.

use crate::support::{TestDirectory, number};

const HEADER: &str = "rarity,archetype,affixes,count\n";

/// 1,000 rare rolls in the exact proportions of an archetype that favours hardened.
pub fn format_rare_rows(archetype: &str) -> String {
    let others =
        ["burning_aura", "gravity_well", "phasing", "reflective_burst", "regenerating", "summoner", "volatile"];
    let counts = [("", 300), ("hardened", 210)].into_iter().chain(others.map(|affix| (affix, 70)));
    counts.map(|(affixes, count)| format!("rare,{archetype},{affixes},{count}\n")).collect()
}

#[test]
fn odds_are_exact_fractions() {
    let directory = TestDirectory::new();
    for (flags, fraction) in [
        ("--rarity rare --archetype charger --has hardened", "21/100"),
        ("--rarity epic --archetype charger --has hardened", "5/12"),
        ("--rarity legendary --archetype charger --has hardened", "149/240"),
        // Half of the rolls draw two of eight: one of 28 pairs.
        ("--rarity epic --archetype shooter --has volatile,phasing", "1/56"),
        ("--rarity rare --archetype charger --has hardened --set roll.bias_weight=1", "7/80"),
        // 7/10 × 1.5/8.5.
        ("--rarity rare --archetype charger --has hardened --set roll.weights.hardened=0.5", "21/170"),
        ("--rarity common --archetype charger --has hardened", "0/1"),
    ] {
        let odds = directory.run(&format!("odds --json {flags}")).json();
        assert_eq!(odds["fraction"], fraction);
        let (numerator, denominator) = fraction.split_once('/').unwrap();
        let expected = numerator.parse::<f64>().unwrap() / denominator.parse::<f64>().unwrap();
        assert!((number(&odds["probability"]) - expected).abs() < 1e-15);
    }
}

#[test]
fn odds_explain_a_probability_of_0() {
    let directory = TestDirectory::new();
    for (flags, reason) in [
        ("--has armored", "armored is a boss affix"),
        ("--has phasing,volatile --rarity rare", "rare never rolls two affixes"),
        ("--has phasing --set 'roll.pool=[volatile]'", "phasing is not in the pool"),
    ] {
        directory.run(&format!("odds {flags}")).assert_exit_code(0).assert_stdout_contains(reason);
    }
    directory.run("odds --has volatle").assert_input_error("did you mean `volatile`?");
    directory.run("odds --archetype chargr").assert_exit_code(0).assert_stderr_contains("did you mean `charger`?");
}

#[test]
fn roll_settings_give_no_false_warning() {
    let directory = TestDirectory::with_shipped();
    directory.write("roll.toml", "format = 1\n[roll]\nbias_weight = 2\n");
    for command in ["odds scenarios/mech.toml --set roll.bias_weight=2", "odds roll.toml"] {
        assert_eq!(directory.run(command).assert_exit_code(0).stderr, "", "{command}");
    }
    let [with_set, with_flag] =
        ["--set run.seed=5", "--seed 5"].map(|flag| directory.run(&format!("rolls --rolls 100 --json {flag}")));
    assert_eq!(with_set.assert_exit_code(0).stderr, "");
    assert!(with_set.json() == with_flag.json());
}

#[test]
fn a_runs_rows_are_a_log_and_show_the_weight_that_they_were_rolled_with() {
    let directory = TestDirectory::with_shipped();
    directory.run("run scenarios/elites.toml --fights 20k --set roll.bias_weight=2 --out r").assert_exit_code(0);
    directory
        .run("rolls --observed r/fights.parquet --set roll.bias_weight=2")
        .assert_exit_code(0)
        .assert_stdout_contains("could have missed");
    directory
        .run("rolls --observed r/fights.parquet scenarios/elites.toml --junit j.xml")
        .assert_exit_code(1)
        .assert_stdout_contains("the bias weight is estimated at")
        .assert_stdout_contains("not 3.0");
    assert!(directory.read("j.xml").contains("<failure"));
}

#[test]
fn an_impossible_roll_fails_with_its_line() {
    let directory = TestDirectory::new();
    directory.write("roll.toml", "roll = { exclude = [['phasing', 'summoner']], archetype_weights.orb.hardened = 0 }");
    for (row, message) in [
        ("epic,orb,volatile+volatile", "line 4: volatile is there twice"),
        ("rare,orb,volatile+phasing", "line 4: rare never rolls two affixes"),
        ("common,orb,volatile", "line 4: common never rolls one affix"),
        ("epic,orb,armored", "line 4: armored is a boss affix"),
        ("epic,orb,summoner+phasing", "line 4: roll.exclude forbids phasing with summoner"),
        ("epic,orb,hardened", "line 4: hardened has weight 0 for orb"),
    ] {
        directory.write("log.csv", format!("rarity,archetype,affixes\r\nrare,,\r\n\r\n{row}\r\n"));
        directory.run("rolls roll.toml --observed log.csv").assert_exit_code(1).assert_stdout_contains(message);
    }
}

#[test]
fn one_impossible_count_is_the_cause_that_is_named() {
    let directory = TestDirectory::new();
    directory.write("log.csv", "rarity,archetype,affixes\nrare,orb,\nrare,orb,\nrare,orb,volatile+phasing\n");
    directory.run("rolls --observed log.csv").assert_exit_code(1).assert_stdout_contains("rare rolls two affixes");
}

#[test]
fn a_band_without_enough_rolls_prevents_a_pass() {
    let directory = TestDirectory::new();
    directory.write("log.csv", format!("{HEADER}{}epic,orb,volatile,1\n", format_rare_rows("charger")));
    directory
        .run("rolls --observed log.csv --quiet --junit j.xml")
        .assert_exit_code(3)
        .assert_stdout_contains("Untested bands: epic (1 roll), legendary (0 rolls)");
    assert!(directory.read("j.xml").contains("<error"));
    directory
        .run("rolls --observed log.csv --rarity rare")
        .assert_exit_code(0)
        .assert_stdout_contains("Excluded by --rarity: 1 roll")
        .assert_stdout_contains("Untested archetypes");
}

#[test]
fn a_name_that_resembles_an_archetype_prevents_a_pass_until_it_is_declared() {
    let directory = TestDirectory::new();
    for (name, nearest) in
        [("charger_elite", "charger"), ("EliteCharger", "charger"), ("brut", "brute"), ("EliteOrb", "orb")]
    {
        directory.write("log.csv", format!("{HEADER}{}{}", format_rare_rows("Charger"), format_rare_rows(name)));
        let (command, headline) =
            ("rolls --observed log.csv --rarity rare", format!("`{name}` (did you mean {nearest}?)"));
        directory
            .run(&format!("{command} --quiet --junit j.xml"))
            .assert_exit_code(3)
            .assert_stdout_contains(&headline);
        assert!(directory.read("j.xml").contains(&headline));
        directory.run(&format!("{command} --set roll.bias.{name}=hardened")).assert_exit_code(0);
        directory.run(&format!("{command} --set roll.bias.{name}=none")).assert_exit_code(1);
    }
}

#[test]
fn an_unreadable_log_replaces_the_earlier_junit_verdict() {
    let directory = TestDirectory::new();
    directory.write("log.csv", format!("{HEADER}{}", format_rare_rows("charger")));
    directory.run("rolls --observed log.csv --rarity rare --junit j.xml").assert_exit_code(0);
    assert!(!directory.read("j.xml").contains("<error"));
    directory.write("log.csv", format!("{HEADER}epik,orb,,1\n"));
    directory.run("rolls --observed log.csv --rarity rare --junit j.xml").assert_input_error("epik");
    for path in ["j.xml", "reports/log-rolls/junit.xml"] {
        assert!(directory.read(path).contains("<error") && directory.read(path).contains("epik"), "{path}");
    }
}

/// A roll of up to four of `pool_size` defined affixes, where `a<i>` has weight i + 1 and `a0` excludes `a1`.
fn format_defined_pool(pool_size: usize) -> String {
    let definitions = (0..pool_size).map(|index| {
        format!("define.affix.a{index} = {{ halo = '#c0304a', effects = [] }}\nroll.weights.a{index} = {}\n", index + 1)
    });
    let pool: Vec<_> = (0..pool_size).map(|index| format!("a{index}")).collect();
    let roll = format!("roll.pool = {pool:?}\nroll.exclude = [['a0', 'a1']]\n");
    definitions.collect::<String>() + &roll + "rarity.legendary.affix_count = [0, 0, 0.25, 0.5, 0.25]\n"
}

#[test]
fn a_large_pool_of_defined_affixes_has_exact_odds_and_a_short_listing() {
    let directory = TestDirectory::new();
    directory.write("roll.toml", format_defined_pool(30));
    // The weights sum to 465: 7/10 × 30/465.
    assert_eq!(directory.run("odds roll.toml --rarity rare --has a29 --json").json()["fraction"], "7/155");
    // The sets of two, three and four, less those with both a0 and a1: 435 + 4,060 + 27,405 − (1 + 28 + 378).
    let listing = directory.run("odds roll.toml --rarity legendary");
    assert!(listing.assert_stdout_contains("100 of 31,493").stdout.lines().count() < 300);

    directory.write("roll.toml", format_defined_pool(64));
    for command in ["odds", "rolls"] {
        directory.run(&format!("{command} roll.toml")).assert_input_error("limit of 100000 affix sets");
    }
}

#[test]
fn a_log_of_defined_affixes_is_tested_and_drawn_with_their_halos() {
    let directory = TestDirectory::new();
    directory.write("roll.toml", format_defined_pool(12));
    directory.run("rolls roll.toml --rolls 5k --emit log.csv").assert_exit_code(0);
    directory.run("rolls roll.toml --observed log.csv --out r").assert_exit_code(0);
    assert!(directory.read("r/charts/affixes.svg").to_lowercase().contains("#c0304a"));
    directory.run("rolls roll.toml --rolls 5k --emit log.csv --set 'roll.exclude=[]'").assert_exit_code(0);
    directory
        .run("rolls roll.toml --observed log.csv")
        .assert_exit_code(1)
        .assert_stdout_contains("roll.exclude forbids a0 with a1")
        .assert_stdout_contains("the exclusion of a0 with a1 seems to be ignored");
}
