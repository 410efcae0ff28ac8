//! Variants, overrides, spreadsheets, roll-only files and levels, through the command line.

use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, TestDirectory, merge_layers};
use affix_sim::Scenario;

#[test]
fn variants_repeat_and_relative_overrides_apply_after_them() {
    let variants = "variant = { weak.weapon.gun = { damage = 5, rate = 2 }, strong.weapon.gun.damage = 20 }";
    let directory = TestDirectory::with(&[BOSS, variants]);
    let command = "run s.toml --fights 1 --no-rows --json --variant weak --variant strong --set enemy.dummy.hp*=1.4";
    // Seven shots of 20, 30 ticks apart, from tick 1.
    let ttk = directory.run(command).json()["ttk"]["p50"]["value"].as_f64().unwrap();
    assert_eq!((ttk * 60.0).round(), 181.0);
    directory.run("validate s.toml --set player.hull*=-1").assert_input_error("--set player.hull*=-1: player.hull");
    directory.run("validate s.toml --variant weak --variant strnog").assert_input_error("did you mean `strong`?");
}

#[test]
fn a_file_without_a_fight_gives_the_roll_its_rules_and_seed() {
    let directory = TestDirectory::new();
    directory.write("roll.toml", "format = 1\nname = 'Rolls'\nrun.seed = 5\nrarity.rare.affix_count = [0.25, 0.75]");
    directory.run("odds roll.toml --rarity rare").assert_exit_code(0).assert_stdout_contains("3/4");
    let emit_rolls = |arguments: &str| {
        directory.run(&format!("rolls roll.toml --rolls 200 --emit rolls.csv {arguments}"));
        directory.read("rolls.csv")
    };
    assert_eq!(emit_rolls(""), emit_rolls("--seed 5"));
    assert_eq!(emit_rolls("--set run.seed=6"), emit_rolls("--seed 6"));
    assert_ne!(emit_rolls("--seed 6"), emit_rolls("--seed 5"));
    directory.run("odds roll.toml --set format=99").assert_input_error("upgrade");
    directory.run("odds roll.toml --set rol.bias_weight=2").assert_input_error("did you mean `roll`?");
}

#[test]
fn a_file_without_a_fight_can_define_the_affixes_of_its_pool() {
    let directory = TestDirectory::new();
    let definition = "halo = '#c0304a'\neffects = [{ on = 'death', action = 'spawn', enemy = 'larva' }]";
    directory.write("roll.toml", format!("roll.pool = ['brood', 'volatile']\n[define.affix.brood]\n{definition}"));
    // A rare has one affix with probability 7/10, and it is either of two.
    let output = directory.run("odds roll.toml --rarity rare --archetype none --has brood");
    output.assert_exit_code(0).assert_stdout_contains("7/20");
}

#[test]
fn every_command_prints_warnings_unless_quiet() {
    let directory = TestDirectory::with(&[BOSS, "weapon.gun.range = 50"]);
    for command in [
        "run s.toml --fights 1",
        "validate s.toml",
        "compare s.toml --fights 1",
        "sweep s.toml --fights 1 --vary player.hull=5,6",
    ] {
        directory
            .run(&format!("{command} --set affix.volatile.damage=1"))
            .assert_exit_code(0)
            .assert_stderr_contains("never in range")
            .assert_stderr_contains("affix.volatile.damage has no effect");
    }
    directory.run("run s.toml --fights 1 --set run.fights=7").assert_stderr_contains("--fights sets it too");
    assert_eq!(directory.run("run s.toml --fights 1 --quiet").stderr, "");
}

#[test]
fn odds_warns_only_of_overrides_that_are_not_part_of_the_roll() {
    let directory = TestDirectory::with(&[BOSS, "weapon.gun.range = 1"]);
    let output = directory.run("odds s.toml --set roll.bias_weight=2 --set rarity.rare.affix_count=[0,1]");
    assert_eq!(output.assert_exit_code(0).stderr, "");
    directory.run("odds s.toml --set player.hull=2").assert_exit_code(0).assert_stderr_contains("has no effect");
}

#[test]
fn a_utf16_spreadsheet_is_read_and_stored_with_the_run() {
    let directory = TestDirectory::with(&[ELITE]);
    directory.write("main.toml", "include = ['s.toml', 'weapons.csv']");
    let text = "\u{feff}weapon\tdamage\r\ngun\t12,5\r\n";
    directory.write("weapons.csv", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    directory.run("run main.toml --fights 1 --no-rows --out out").assert_exit_code(0);
    assert!(directory.read("out/scenario.toml").contains("damage = 12.5"));
}

/// A level of two elites and a boss, as `level.toml`, with its stages under `stages/`.
fn create_level() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("stages/elite.toml", merge_layers(&[ELITE, STOCHASTIC_LAYER, "player.hull = 900"]));
    directory.write("stages/boss.toml", merge_layers(&[BOSS, STOCHASTIC_LAYER]));
    let stages = "[{ scenario = 'stages/elite.toml', repeat = 2, rest = 5 }, { scenario = 'stages/boss.toml' }]";
    directory.write("level.toml", format!("run.fights = 200\nlevel.stages = {stages}"));
    directory
}

#[test]
fn a_level_merges_and_replays_without_its_stage_files() {
    let directory = create_level();
    for arguments in ["--out whole", "--shard 1/2 --out first", "--shard 2/2 --out second"] {
        directory.run(&format!("run level.toml {arguments}")).assert_exit_code(0);
    }
    std::fs::remove_dir_all(directory.path("stages")).unwrap();
    directory.run("merge first second --out merged").assert_exit_code(0);
    directory.run("run whole/scenario.toml --out again").assert_exit_code(0);
    for name in ["merged", "again"] {
        let rows = directory.table(&format!("{name}/fights.parquet"));
        assert!(rows.equals_missing(&directory.table("whole/fights.parquet")), "{name}");
    }
    directory.run("replay merged --fight 150").assert_exit_code(0);
}

#[test]
fn a_change_to_a_level_names_its_stage_unless_every_stage_shares_it() {
    let directory = create_level();
    directory
        .run("compare level.toml --fights 100 --set weapon.gun.damage=11 --set player.hull+=1")
        .assert_exit_code(0)
        .assert_stdout_contains(" weapon.gun.damage")
        .assert_stdout_contains("level.stages.1.scenario.player.hull");
    directory.run("check level.toml --update --fights 2000").assert_exit_code(0);
    directory.edit("stages/boss.toml", "damage = 15", "damage = 60");
    let output = directory.run("check level.toml --fights 2000");
    output.assert_exit_code(1).assert_stdout_contains("level.stages.1.scenario.ability.jab.damage");
}

#[test]
fn rolled_selects_the_rarities_that_roll_the_set_and_is_stored() {
    // Only the epic can roll two affixes.
    let directory = TestDirectory::with(&["elite = { archetype = 'dummy', rarity = { rare = 9, epic = 1 } }"]);
    directory.run("run s.toml --fights 50 --rolled volatile+hardened --out first").assert_exit_code(0);
    directory.run("run first/scenario.toml --out second").assert_exit_code(0);
    for name in ["first", "second"] {
        let stored = Scenario::load(directory.path(&format!("{name}/scenario.toml"))).unwrap();
        for row in (0..50).map(|index| stored.fight(index).unwrap()) {
            assert_eq!([&row["rarity"], &row["affixes"]], ["epic", "hardened+volatile"]);
        }
    }
    directory.run("run s.toml --rolled volatile+hardened+phasing").assert_input_error("--rolled");
    directory.run("run s.toml --rolled volatil").assert_input_error("did you mean `volatile`?");
}
