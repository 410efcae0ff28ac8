//! Invalid input is rejected by key before anything is written, and ordinary files are accepted.

use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, TestDirectory};

#[test]
fn validate_reports_every_error_with_its_line() {
    let directory = TestDirectory::new();
    directory.write("parts/gun.toml", "[weapon.gun]\ndamge = 5\nrate = 0\n");
    let text = "include = ['parts/gun.toml']\nxyzzy = 1\n[player]\nweapons = ['gnu']\nhull = 'lots'\ndistance = 1\n[boss]\nbodies = ['ogre']\n[enemy.ogre]\nhp = 9\naffixes = ['armoured']\n";
    directory.write("s.toml", text);
    for command in ["validate s.toml", "run s.toml"] {
        let output = directory.run(command);
        output
            .assert_input_error("gun.toml:2: weapon.gun.damge")
            .assert_stderr_contains("did you mean `damage`?")
            .assert_stderr_contains("gun.toml:3: weapon.gun.rate");
        output
            .assert_stderr_contains("s.toml:4")
            .assert_stderr_contains("did you mean `gun`?")
            .assert_stderr_contains("s.toml:5: player.hull")
            .assert_stderr_contains("s.toml:11")
            .assert_stderr_contains("did you mean `armored`?");
        output.assert_stderr_contains("s.toml:2: xyzzy").assert_stderr_contains(affix_sim::VERSION);
    }
    assert!(!directory.path("reports").exists());
}

#[test]
fn values_past_their_limits_are_rejected_by_key() {
    let directory = TestDirectory::with(&[ELITE, STOCHASTIC_LAYER]);
    for change in [
        "player.hull=nan",
        "player.hull=inf",
        "player.hull=1e10",
        "player.shield=-1",
        "player.armor=1.5",
        "weapon.gun.rate=0",
        "weapon.gun.projectiles=1e9",
        "run.fights=0",
        "run.fights=1e12",
        "run.time_limit=0.001",
        "run.time_limit=1e6",
        "run.tick_rate=1e9",
        "rules.enemy_cap=1e9",
        "roll.pool=[armored]",
        "elite.affixes=[volatile,volatile]",
        "rarity.epic.affix_count=[0.5,0.6]",
        "affix.phasing.window=8",
        "player.low_hull={from=0.1,to=0.2,reduction=0.5}",
        "player.distance={min=9,max=1}",
        "format=99",
    ] {
        let key = change.split('=').next().unwrap();
        directory.run(&format!("run s.toml --set '{change}'")).assert_input_error(key);
    }
    let excessive_work = "--set run.time_limit=1e5 --set weapon.gun.projectiles=1e4 --set weapon.gun.rate=60";
    directory.run(&format!("run s.toml {excessive_work}")).assert_input_error("limit");
    directory
        .run("sweep s.toml --vary player.hull=1..200:1 --vary player.shield=1..200:1")
        .assert_input_error("limit of 10000 points");
    directory.run("sweep s.toml --vary player.armor=0..2:0.5").assert_input_error("player.armor");
    directory.run("run s.toml --fights 0").assert_input_error("--fights");
    directory.run("run s.toml --shard 0/2").assert_input_error("K from 1");
    assert!(!directory.path("reports").exists());
}

#[test]
fn the_largest_amounts_are_simulated_exactly() {
    let huge = "run.tick_rate = 1000\nplayer = { hull = 1e9, shield = 1e9 }\nenemy.dummy.hp = 1e9\nweapon.gun.damage = 1e9\nability.jab.damage = 1e9";
    let summary = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, huge, "player.power = 1\nweapon.gun.accuracy = 1"])
        .run("run s.toml --fights 300k --no-rows --json")
        .json();
    assert_eq!(summary["metrics"]["hull_left.mean"]["value"], 1e9);
}

#[test]
fn rejects_include_cycles_and_oversized_or_deeply_nested_files() {
    let directory = TestDirectory::new();
    directory.write("a.toml", "include = ['b.toml']");
    directory.write("b.toml", "include = ['./a.toml']");
    directory.run("run a.toml").assert_input_error("cycle");
    (0..20).for_each(|depth| directory.write(&format!("{depth}.toml"), format!("include = ['{}.toml']", depth + 1)));
    directory.run("run 0.toml").assert_input_error("16 deep");
    directory.write("big.toml", "#".repeat(2 << 20));
    directory.run("run big.toml").assert_input_error("big.toml: the file is larger than the limit");
    directory.write("deep.toml", format!("a = {}", "[".repeat(100_000)));
    directory.run("run deep.toml").assert_input_error("deep.toml");
}

#[test]
fn accepts_bom_crlf_and_non_ascii_paths() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, "name = 'one'\nrun.fights = 100"]);
    let expected = directory.run("run s.toml --json").json();
    directory.write(
        "mes données/été 1.toml",
        format!(
            "\u{feff}{}",
            directory
                .read("s.toml")
                .replace("rate = 1", "rate = 1.0")
                .replace("fights = 100", "fights = 1e2")
                .replace('\n', "\r\n")
        ),
    );
    directory.write("mes données/main.toml", "include = ['été 1.toml']");
    assert_eq!(directory.run("run 'mes données/main.toml' --json").json(), expected);
    directory.write("latin.toml", b"\nname = '\xe9'");
    directory.run("run latin.toml").assert_input_error("latin.toml:2: the text is not UTF-8");
}

#[test]
fn replay_rejects_unavailable_fights_and_invalid_directories() {
    let directory = TestDirectory::with(&[BOSS]);
    directory.run("run s.toml --fights 5 --no-rows --out r").assert_exit_code(0);
    directory
        .run("replay r --pick fastest")
        .assert_exit_code(0)
        .assert_stdout_contains("gun hits dummy, 10 times: 100 dealt");
    directory.run("replay r --pick death").assert_input_error("none of its fights ended in a death");
    directory.run("replay r --fight 5").assert_input_error("fights 0 to 4");
    directory.run("replay .").assert_input_error("not a run directory");
    directory.run("replay r --out r/inside").assert_input_error("inside");
    directory.run("run s.toml --fights 5 --out r").assert_exit_code(0);
    directory.edit("r/scenario.toml", "damage = 10", "damage = 11");
    directory.run("replay r").assert_input_error("scenario.toml: the file was changed");
}
