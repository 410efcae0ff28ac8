//! Overrides, variants and parameters of a level whose stages differ.

use crate::support::{BOSS, ELITE, assert_error, find_value, load_files, merge_layers};
use affix_sim::study::vary::SearchRange;
use affix_sim::{Adjustment, Scenario};
use serde_json::{Value, json};

/// A level of two boss fights, each with its own layer.
fn load_level(stage_layers: [&str; 2], level_keys: &str) -> affix_sim::Result<Scenario> {
    let [first, second] = stage_layers.map(|layer| merge_layers(&[BOSS, layer]));
    let level = format!("level.stages = [{{ scenario = 'a.toml' }}, {{ scenario = 'b.toml' }}]\n{level_keys}");
    load_files(&[("level.toml", &level), ("a.toml", &first), ("b.toml", &second)])
}

fn get_stage_values(level: &Scenario, key: &str) -> [Option<Value>; 2] {
    [0, 1].map(|index| find_value(level, &format!("level.stages.{index}.scenario.{key}")))
}

fn get_stage_numbers(level: &Scenario, key: &str) -> [Option<f64>; 2] {
    get_stage_values(level, key).map(|value| value?.as_f64())
}

#[test]
fn setting_an_optional_key_reaches_a_stage_without_it_and_scaling_does_not() {
    let level = load_level(["weapon.gun.range = 200", ""], "").unwrap();
    let range = level.get_parameter("weapon.gun.range").unwrap();
    let adjust = |adjustment| get_stage_numbers(&level.with_parameters([(&range, adjustment)]).unwrap(), &range.key);
    assert_eq!(adjust(Adjustment::Set(50.0)), [Some(50.0), Some(50.0)]);
    assert_eq!(adjust(range.get_adjustment_to(50.0)), [Some(50.0), None]);
}

#[test]
fn relative_ranges_apply_their_operator_to_each_stage() {
    let get_high_end = |layers, key: &str, range: &str| {
        let level = load_level(layers, "").unwrap();
        let range = format!("{key}{range}").parse::<SearchRange>().unwrap().resolve(&level)?;
        let changed = level.with_parameters([(&range.parameter, range.get_adjustment(1.0))])?;
        Ok(get_stage_numbers(&changed, key).map(Option::unwrap))
    };
    let armor = ["player.armor = 0", "player.armor = 0.25"];
    assert_eq!(get_high_end(armor, "player.armor", "*=0.5..2").unwrap(), [0.0, 0.5]);
    assert_eq!(get_high_end(armor, "player.armor", "+=0..0.5").unwrap(), [0.5, 0.75]);
    let projectiles = ["weapon.gun.projectiles = 2", "weapon.gun.projectiles = 3"];
    assert_eq!(get_high_end(projectiles, "weapon.gun.projectiles", "+=0..1").unwrap(), [3.0, 4.0]);
    assert_error(get_high_end(projectiles, "weapon.gun.projectiles", "*=1..2"), &["several integers"]);
}

#[test]
fn affix_parameter_skips_a_stage_without_the_definition() {
    let definition = r#"
        enemy.dummy.affixes = ["thorns"]
        [define.affix.thorns]
        params = { sting = 1 }
        effects = [{ on = "hit_taken", action = "damage", amount = "$sting" }]"#;
    let level = load_level([definition, ""], "").unwrap();
    let in_file = load_level([definition, ""], "affix.thorns.sting = 3").unwrap();
    for changed in [level.set("affix.thorns.sting=3"), level.set("enemy.dummy.affix.thorns.sting=3"), Ok(in_file)] {
        assert_eq!(changed.unwrap().fight(0).unwrap()["damage_taken"], 10.0 * 3.0);
    }
    assert_error(level.set("affix.thorn.sting=3"), &["thorn"]);
}

#[test]
fn changing_a_wave_does_not_create_it_in_another_stage() {
    let level = load_level(["", "wave.adds.enemy = 'caiman'"], "").unwrap().set("wave.adds.enemy=orb_common").unwrap();
    assert_eq!(get_stage_values(&level, "wave.adds.enemy"), [None, Some(json!("orb_common"))]);
}

#[test]
fn variant_of_one_stage_applies_over_the_levels_tables() {
    let keys = |index| format!("player.hull = 300\nvariant.frail.'level.stages.{index}.scenario.player.hull' = 50");
    let level = load_level(["", ""], &keys(1)).unwrap().variant("frail").unwrap();
    assert_eq!(get_stage_numbers(&level, "player.hull"), [Some(300.0), Some(50.0)]);
    assert_error(load_level(["", ""], &keys(2)).and_then(|level| level.variant("frail")), &["numbered from 0"]);
}

#[test]
fn level_rejects_targets_for_subsets_of_fights() {
    let stage = merge_layers(&[ELITE]);
    for key in [
        "targets.each_set.win_rate.min",
        "targets.rarity.legendary.win_rate.min",
        "targets.archetype.dummy.win_rate.min",
        "tolerances.each_set.win_rate.absolute",
    ] {
        let level = format!("level.stages = [{{ scenario = 's.toml' }}]\n{key} = 0.1");
        assert_error(load_files(&[("level.toml", &level), ("s.toml", &stage)]), &["level.toml:2", "whole attempts"]);
    }
}
