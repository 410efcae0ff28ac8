//! Loading a `[level]`: its stages, the layers over them, and its stored form.

use crate::support::{BOSS, ELITE, assert_error, find_value, load_files, merge_layers, number};
use affix_sim::{Adjustment, Scenario};
use serde_json::{Value, json};

const STAGES: &str =
    "level.stages = [{ scenario = 'stages/elite.toml', repeat = 2 }, { scenario = 'stages/boss.toml' }]";

const ELITE_LAYER: &str = "
    name = 'Elites'
    assumed = ['player.hull']
    elite.affixes = []
    run = { seed = 7, fights = 70 }
    targets.win_rate.min = 0.5
    variant.late = { world.hp_mult = 3, player.shield = 5, run.seed = 8 }";

/// Strikes nine times for 30.
const BOSS_LAYER: &str = "
    assumed = ['ability.jab']
    player = { hull = 500, script = [{ distance = 50 }] }
    boss.bodies = ['ogre']
    enemy.ogre = { hp = 100, abilities = ['jab'] }
    ability.jab = { damage = 30, cooldown = 1, start_delay = 1, hit_chance = 1 }";

/// Two elites, then a boss. Each takes ten shots.
fn load_level(tables: &str) -> affix_sim::Result<Scenario> {
    load_files(&[
        ("level.toml", &format!("{STAGES}\n{tables}")),
        ("stages/elite.toml", &merge_layers(&[ELITE, ELITE_LAYER])),
        ("stages/boss.toml", &merge_layers(&[BOSS, BOSS_LAYER])),
    ])
}

/// The value of `key` in each of the two stages, or null.
fn list_stage_values(level: &Scenario, key: &str) -> Value {
    json!([0, 1].map(|index| find_value(level, &format!("level.stages.{index}.scenario.{key}"))))
}

#[test]
fn the_levels_tables_and_then_overrides_apply_to_every_stage() {
    let level = load_level("player = { hull = 400, armor = 0.5 }").unwrap().set("player.armor=0.1").unwrap();
    assert_eq!(list_stage_values(&level, "player.hull"), json!([400.0, 400.0]));
    let row = level.fight(0).unwrap();
    assert_eq!(["fights_won", "hits", "hull_left"].map(|column| number(&row[column])), [3.0, 30.0, 400.0 - 9.0 * 27.0]);
}

#[test]
fn a_key_applies_only_to_the_stages_that_can_take_it() {
    for (key, value, expected) in [
        ("boss.hp_mult", "2", json!([null, 2.0])),
        ("ability.jab.damage", "2", json!([null, 2.0])),
        ("elite.rarity", "'rare'", json!(["rare", null])),
        ("weapon.gun.range", "200", json!([200.0, 200.0])),
    ] {
        let from_file = load_level(&format!("{key} = {value}")).unwrap();
        let from_override = load_level("").unwrap().set(&format!("{key}={value}")).unwrap();
        for level in [from_file, from_override] {
            assert_eq!(list_stage_values(&level, key), expected, "{key}");
            assert_eq!(level.warnings(), [], "{key}");
        }
    }
    for (change, key, expected) in [
        ("player.hull*=2", "player.hull", json!([2000.0, 1000.0])),
        ("boss.hp_mult*=2", "boss.hp_mult", json!([null, 2.0])),
        ("enemy.ogre.hp=5", "enemy.ogre.hp", json!([null, 5.0])),
        ("player.script.0.distance=5", "player.script.0.distance", json!([null, 5.0])),
        ("level.stages.1.scenario.player.hull=5", "player.hull", json!([1000.0, 5.0])),
    ] {
        assert_eq!(list_stage_values(&load_level("").unwrap().set(change).unwrap(), key), expected, "{change}");
    }
}

#[test]
fn the_seed_the_count_and_the_targets_are_the_levels() {
    let bare = load_level("").unwrap().variant("late").unwrap();
    assert_eq!((bare.name(), bare.fights()), ("level", 1_000_000));
    assert_eq!(list_stage_values(&bare, "name"), json!(["Elites", "boss"]));
    assert_eq!([find_value(&bare, "run.seed"), find_value(&bare, "targets")], [Some(json!(1)), None]);
    let level = load_level("run.fights = 5\ntargets.'fights_won.mean'.min = 2").unwrap();
    assert_eq!(
        (level.fights(), find_value(&level, "targets")),
        (5, Some(json!({ "fights_won.mean": { "min": 2.0 } })))
    );
}

#[test]
fn a_stages_variant_applies_to_it_and_the_levels_to_all() {
    let level = load_level("variant = { late.player.shield = 9, short.'level.stages.0.repeat' = 1 }").unwrap();
    assert_error(level.variant("lat"), &["did you mean `late`?"]);
    let late = level.variant("late").unwrap();
    assert_eq!(list_stage_values(&late, "world.hp_mult"), json!([3.0, 1.0]));
    assert_eq!(list_stage_values(&late, "player.shield"), json!([9.0, 9.0]));
}

#[test]
fn a_variant_or_an_override_can_change_the_stages() {
    let level = load_level("[variant.long]\n'level.stages.0.repeat' = 4").unwrap();
    let count_wins = |level: affix_sim::Result<Scenario>| number(&level.unwrap().fight(0).unwrap()["fights_won"]);
    assert_eq!(count_wins(level.variant("long")), 5.0);
    assert_eq!(count_wins(level.set("level.stages.0.repeat+=1")), 4.0);
    assert_eq!(count_wins(level.set("level.stages=[{scenario=stages/boss.toml}]")), 1.0);
}

#[test]
fn a_parameter_stands_for_its_key_in_every_stage() {
    let level = load_level("assumed = ['level.stages.1.rest', 'boss.hp_mult']").unwrap();
    let parameters = level.list_parameters();
    let assumed = parameters.iter().filter(|parameter| parameter.is_assumed && !parameter.key.starts_with("ability"));
    let assumed: Vec<_> = assumed.map(|parameter| parameter.key.as_str()).collect();
    assert_eq!(assumed, ["boss.hp_mult", "level.stages.1.rest", "player.hull"]);

    let [hull, rest] = ["player.hull", "level.stages.1.rest"].map(|key| level.get_parameter(key).unwrap());
    assert!(hull.is_composite && !level.get_parameter("weapon.gun.damage").unwrap().is_composite);
    let changed = level.with_parameters([(&hull, Adjustment::Scale(0.5)), (&rest, Adjustment::Set(3.0))]).unwrap();
    assert_eq!(list_stage_values(&changed, "player.hull"), json!([500.0, 250.0]));
    let from_text = level.set("player.hull*=0.5").unwrap().set("level.stages.1.rest=3").unwrap();
    assert!(changed.to_toml() == from_text.to_toml());
    assert!(changed.set("name=level").unwrap().to_toml() == from_text.to_toml());
}

#[test]
fn the_stored_form_needs_no_other_file() {
    let level = load_level("run.seed = 3\nweapon.gun.accuracy = 0.7\nassumed = ['level.stages.1.rest']").unwrap();
    let stored = Scenario::from_toml(&level.to_toml()).unwrap();
    assert!(stored.to_toml() == level.to_toml());
    (0..20).for_each(|index| assert_eq!(stored.fight(index).unwrap(), level.fight(index).unwrap()));
}

#[test]
fn an_invalid_level_is_rejected_with_its_file_and_line() {
    let boss = merge_layers(&[BOSS]);
    let load_stage = |stage: &str| {
        let level = format!("[level]\nstages = [\n{{ scenario = 'boss.toml' }},\n{stage}\n]");
        let fine_ticks = merge_layers(&[BOSS, "run.tick_rate = 120"]);
        load_files(&[("level.toml", &level), ("boss.toml", &boss), ("fine.toml", &fine_ticks), ("bad.toml", "\nx = 1")])
    };
    let fourth_line = "level.toml:4: level.stages.1";
    assert_error(load_stage("{ scenario = 'absent.toml' }"), &[fourth_line, "absent.toml"]);
    assert_error(load_stage("{ scenario = 'level.toml' }"), &[fourth_line, "is a level"]);
    assert_error(load_stage("{ scenario = 'boss.toml', repeat = 0 }"), &[fourth_line, "out of range"]);
    assert_error(load_stage("{ scenario = 'boss.toml', haal = 1 }"), &[fourth_line, "did you mean `heal`?"]);
    assert_error(load_stage("{ scenario = 'bad.toml' }"), &["bad.toml:2: x: in stage 2: unknown key"]);
    assert_error(load_stage("{ scenario = 'fine.toml' }"), &["tick"]);
    assert_error(Scenario::from_toml("level.stages = []"), &["at least one stage"]);

    let typo = load_level("player.hul = 1").unwrap_err().to_string();
    assert!(typo.contains("level.toml:2: player.hul") && typo.lines().count() == 1, "{typo}");
    assert_error(load_level("assumed = ['ability.jba']"), &["level.toml:2", "`jab`"]);
    assert_error(load_level("").unwrap().set("enemy.ogree.hp=1"), &["did you mean `ogre`?"]);
    assert_error(load_level("").unwrap().set("level.stages.2.scenario.player.hull=1"), &["numbered from 0"]);
}
