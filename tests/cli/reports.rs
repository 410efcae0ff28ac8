//! What the files and the screen hold. `.ci/pages` opens the pages in a browser.

use crate::support::{BOSS, CommandOutput, ELITE, STOCHASTIC_LAYER, TestDirectory, number};

#[test]
fn manifest_lists_exactly_the_output_files() {
    let directory = TestDirectory::with(&[ELITE, STOCHASTIC_LAYER]);
    let printed = directory.run("run s.toml --fights 500 --png --csv --json");
    let (files, manifest) = (directory.files("reports/s"), directory.json("reports/s/manifest.json"));
    assert!(files.keys().filter(|name| *name != "manifest.json").eq(manifest["files"].as_object().unwrap().keys()));
    assert_eq!((printed.stdout.as_bytes(), printed.stderr.as_str()), (&files["summary.json"][..], ""));
    assert!(files["charts/kills_by_time.png"].starts_with(b"\x89PNG") && files.contains_key("by_set.csv"));
}

/// Of 20 shots, 1 is blocked, and each other loses half to armor and 1 to the cap. The last has 3 to spare.
#[test]
fn damage_breakdown_follows_the_filters() {
    let layers = r#"
        enemy.dummy = { hp = 73, affixes = ["armored", "phasing"] }
        affix.phasing = { cycle = 15, window = 1 }
        boss.hit_cap = { flat = 4, bar_share = 0 }"#;
    let summary = TestDirectory::with(&[BOSS, layers]).run("run s.toml --fights 3 --json").json();
    let parts = ["dealt", "lost_to_immunity", "lost_to_reduction", "lost_to_hit_cap", "lost_to_overkill"];
    assert_eq!(parts.map(|part| number(&summary["tables"]["damage_dealt"][0][part])), [73.0, 10.0, 95.0, 19.0, 3.0]);
}

#[test]
fn the_summary_agrees_with_the_rows() {
    let directory = TestDirectory::with(&[ELITE, STOCHASTIC_LAYER]);
    let summary = directory.run("run s.toml --fights 1000 --json").json();
    let rows = directory.table("reports/s/fights.parquet");
    let mut kills: Vec<_> = rows.column("ttk_s").unwrap().f64().unwrap().iter().flatten().collect();
    kills.sort_by(f64::total_cmp);
    assert!((100..990).contains(&kills.len()));
    for (percentile, rank) in [("p10", 100), ("p50", 500), ("p90", 900), ("p99", 990)] {
        assert_eq!(summary["ttk"][percentile]["value"].as_f64(), kills.get(rank - 1).copied());
    }
    assert!((number(&summary["ttk"]["mean"]["value"]) - kills.iter().sum::<f64>() / kills.len() as f64).abs() < 1e-9);
    let deaths: f64 =
        summary["tables"]["damage_taken"].as_array().unwrap().iter().map(|source| number(&source["deaths"])).sum();
    assert_eq!(deaths, number(&summary["outcomes"]["death"]) + number(&summary["outcomes"]["trade"]));
}

#[test]
fn degenerate_runs_render_without_nan_or_infinity() {
    let directory = TestDirectory::with(&[ELITE]);
    for command in ["run s.toml", "combos s.toml", "compare s.toml", "sweep s.toml --vary player.hull=5,5"] {
        for flags in [
            "--fights 1",
            "--fights 30 --set weapon.gun.damage=0",
            "--fights 30 --set elite.affixes=[] --set run.time_limit=0.02",
        ] {
            let output = directory.run(&format!("{command} {flags} --out r"));
            let page = directory.read("r/report.html");
            for text in [&output.assert_exit_code(0).stdout, &directory.read("r/report.md"), &page] {
                assert!(
                    !text.contains("NaN") && !text.contains(" inf") && !text.contains("2147483647"),
                    "{command} {flags}"
                );
            }
            assert!(page.contains("<table") && page.len() < 1 << 20);
        }
    }
    directory
        .run("run s.toml --fights 9 --set weapon.gun.damage=0")
        .assert_stdout_contains("not reached, since no fight had a kill");
}

#[test]
fn names_are_escaped_in_every_format() {
    let names = r#"
        name = "<script>alert(1)</script>"
        player.weapons = ["=1+1"]
        weapon."=1+1" = { damage = 10, rate = 1 }
        enemy.dummy = { abilities = ["a|b"], display_name = "<script>" }
        ability."a|b" = { damage = 1, cooldown = 1, hit_chance = 1 }"#;
    let directory = TestDirectory::with(&[BOSS, names]);
    directory.run("run s.toml --fights 5 --csv --out \"it's $(here)\"").assert_exit_code(0);
    let files = directory.files("it's $(here)");
    let text = |name: &str| String::from_utf8_lossy(&files[name]).into_owned();
    assert_eq!(text("report.html").matches("<script>").count(), 1);
    assert!(text("charts/timeline_median.svg").contains("&lt;script&gt;"));
    assert!(text("report.md").starts_with("# &lt;script>") && text("report.md").contains(r"| a\|b |"));
    assert!(text("damage_dealt.csv").contains("\n'=1+1,"));
    let suggested = text("report.md").lines().find(|line| line.starts_with("affix-sim replay")).unwrap().to_owned();
    let expected = if cfg!(windows) { "its $(here)" } else { "it's $(here)" };
    assert_eq!(shlex::split(&suggested).unwrap()[2], expected, "a POSIX parser drops PowerShell's doubled quote");

    directory.write("a&b.toml", directory.read("s.toml"));
    directory.run("check a&b.toml --fights 5").assert_exit_code(1);
    assert!(directory.read("reports/check/junit.xml").contains("a&amp;b"));
}

#[test]
fn colour_follows_the_terminal_and_the_environment() {
    let directory = TestDirectory::with(&[BOSS]);
    let has_colour = |variables: &[&str]| {
        let mut command = directory.command("run s.toml --fights 1");
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().map(|name| (name, "1")));
        CommandOutput::of(command).stdout.contains('\x1b')
    };
    assert_eq!(
        [has_colour(&[]), has_colour(&["CLICOLOR_FORCE"]), has_colour(&["CLICOLOR_FORCE", "NO_COLOR"])],
        [false, true, false]
    );
    assert_eq!(directory.run("run s.toml --fights 1 --quiet").stdout.lines().count(), 1);
}

#[test]
fn the_log_shows_a_hit_going_through_the_filters() {
    let layers = "player.engage = 15\nweapon.gun.damage = 40\nenemy.dummy.affixes = ['hardened']";
    let directory = TestDirectory::with(&[BOSS, layers]);
    directory.run("run s.toml --fights 1 --out r").assert_exit_code(0);
    directory
        .run("replay r --all")
        .assert_stdout_contains("15.00            gun hits dummy #0: 40, hardened x0.75, 30; 70 HP left")
        .assert_stdout_contains("dropped 1 drone_wreck");
    assert!(directory.path("r-replay/charts/timeline.svg").exists());
}

/// The tenth shot kills on tick 541, and every fight is the same.
#[test]
fn terminal_and_csv_output_match_their_snapshots() {
    let directory = TestDirectory::with(&[BOSS]);
    directory.run("run s.toml --fights 100 --csv --out r").assert_exit_code(0).assert_stdout_matches(snapbox::str![[
        r#"
s (100 fights, seed 1)
The player wins 100.0% [..]of fights. The median time to kill is 9.0[..].
- The intervals cover sampling error only. No input is marked as a guess in `assumed`.
...
Mean damage dealt  gun 100.0 HP
Mean damage taken  0.0 HP
Top killer         none: the player never died
Enemy max HP       100.0 HP, before damage reduction and healing
Shots per second   gun 1.00 (set to 1)
Files              r; open r/report.html

"#
    ]]);
    snapbox::assert_data_eq!(
        directory.read("r/damage_dealt.csv"),
        "\u{feff}weapon,dealt,dealt.lo,dealt.hi,lost_to_immunity,[..]\ngun,100.0,100.0,100.0,0.0,[..]\n"
    );
}

#[test]
fn headline_counts_the_guesses_that_the_fight_uses() {
    let guesses = r#"assumed = ["weapon.gun.damage", "player.hull", "enemy.caiman.hp"]"#;
    TestDirectory::with(&[BOSS, guesses])
        .run("run s.toml --fights 5 --seed 3")
        .assert_stdout_contains("sampling error only, and 2 inputs are guesses")
        .assert_stdout_contains("affix-sim sensitivity s.toml --seed 3\n");
}

#[test]
fn targets_are_drawn_as_bands_and_all_zero_charts_are_left_out() {
    let targets = r#"
        targets."ttk.p50" = { min = 20, max = 30 }
        enemy.dummy.abilities = ["miss"]
        ability.miss = { damage = 1, cooldown = 1, hit_chance = 0 }"#;
    let directory = TestDirectory::with(&[BOSS, targets]);
    directory.run("run s.toml --fights 100 --out r").assert_stdout_contains("and its target is 20 s to 30 s");
    assert!(directory.read("r/charts/kills_by_time.svg").contains("target for the median: 20 s to 30 s"));
    assert!(
        directory.path("r/charts/targets_1.svg").exists() && !directory.path("r/charts/damage_by_source.svg").exists()
    );
}

#[test]
fn seed_above_2_to_the_53_is_a_json_string() {
    let directory = TestDirectory::with(&[BOSS]);
    let get_seed =
        |seed: u64| directory.run(&format!("run s.toml --fights 1 --seed {seed} --json")).json()["seed"].take();
    assert_eq!(get_seed((1 << 53) - 1), (1_u64 << 53) - 1);
    assert_eq!(get_seed(u64::MAX), u64::MAX.to_string());
}

/// The wave has 1,000 adds and the cap of 10 includes the boss, so 991 cannot spawn.
#[test]
fn skipped_spawns_are_reported() {
    let wave = "rules.enemy_cap = 10\nwave.swarm = { enemy = 'orb_common', count = 1000 }";
    let directory = TestDirectory::with(&[BOSS]);
    assert!(!directory.run("run s.toml --fights 3").assert_exit_code(0).stdout.contains("skipped"));
    TestDirectory::with(&[BOSS, wave]).run("run s.toml --fights 3").assert_stdout_contains("a mean of 991.0 per fight");
}

#[test]
fn weapon_that_is_never_in_range_is_reported() {
    let layers = "player.weapons = ['gun', 'knife']\nweapon.knife = { damage = 1, rate = 1, range = 5 }";
    let directory = TestDirectory::with(&[BOSS, layers]);
    directory.run("run s.toml --fights 3 --out r").assert_stdout_contains("first contact: knife 100.0%");
    let uptime = &directory.json("r/summary.json")["tables"]["weapon_uptime"];
    assert_eq!([0, 1].map(|weapon| number(&uptime[weapon]["out_of_range"])), [0.0, 1.0]);
}

/// A fight of 9 s has two hits of 200, at its start and at 5 s. With a hull of 1,000, the third fight starts with 200 and is the last.
#[test]
fn level_report_starts_with_the_stages() {
    let attack = "enemy.dummy.abilities = ['jab']\nability.jab = { damage = 200, cooldown = 5, hit_chance = 1 }";
    let directory = TestDirectory::with(&[BOSS, attack]);
    directory.write("level.toml", "level.stages = [{ scenario = 's.toml', repeat = 4 }]");
    directory.run("run level.toml --fights 10 --out r").assert_exit_code(0).assert_stdout_contains(" #3: 100.0%");
    let stages = directory.json("r/summary.json")["tables"]["stages"].take();
    let get_column = |name: &str| stages.as_array().unwrap().iter().map(|row| row[name].as_f64()).collect::<Vec<_>>();
    assert_eq!(get_column("attempts"), [10.0, 10.0, 10.0, 0.0].map(Some));
    assert_eq!(get_column("arrival_hull.mean"), [Some(1000.0), Some(600.0), Some(200.0), None]);
    assert_eq!(get_column("death_rate"), [Some(0.0), Some(0.0), Some(1.0), None]);
    let page = directory.read("r/report.html");
    assert!(page.find("The level, fight by fight").unwrap() < page.find("<svg").unwrap());
}

/// The kill takes 9 s, so no fight has one.
#[test]
fn a_percentile_that_is_not_reached_misses_its_target() {
    TestDirectory::with(&[BOSS, "run.time_limit = 5\ntargets.'ttk.p50'.max = 4"])
        .run("run s.toml --fights 100")
        .assert_stdout_contains("its target is at most 4 s");
}
