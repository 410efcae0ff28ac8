//! The list of numeric parameters, and changing them without text.

use crate::support::{BOSS, ELITE, STOCHASTIC_LAYER, assert_error, get_project_path, scenario};
use affix_sim::{Adjustment, Parameter, Scenario};

fn list_keys(parameters: &[Parameter]) -> Vec<&str> {
    parameters.iter().map(|parameter| parameter.key.as_str()).collect()
}

#[test]
fn a_parameter_has_its_value_range_and_flags() {
    let scenario = scenario(&[BOSS, STOCHASTIC_LAYER, "assumed = ['weapon.gun', 'player.power.min']"]);
    let describe = |key| {
        let parameter = scenario.get_parameter(key).unwrap();
        let flags = [
            ("integer", parameter.is_integer),
            ("composite", parameter.is_composite),
            ("used", parameter.is_used),
            ("assumed", parameter.is_assumed),
        ];
        let flags: Vec<_> = flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| *name).collect();
        (parameter.value, parameter.min..=parameter.max, flags.join(" "))
    };
    assert_eq!(describe("weapon.gun.accuracy"), (0.8, 0.0..=1.0, "used assumed".into()));
    assert_eq!(describe("weapon.gun.projectiles"), (1.0, 1.0..=10_000.0, "integer used assumed".into()));
    assert_eq!(describe("player.power"), (1.0, 0.0..=1e6, "composite used assumed".into()));
    assert_eq!(describe("enemy.caiman.hp"), (10.0, 1e-6..=1e9, String::new()));
    assert_eq!(describe("affix.hardened.max_reduction"), (0.5, 0.0..=1.0, String::new()));
    assert_eq!(describe("affix.summoner.minion_count"), (2.0, 0.0..=10_000.0, "integer".into()));
    assert_eq!(scenario.get_parameter("weapon.gun.accuracy").unwrap().get_scale_range(), 0.0..=1.25);
}

#[test]
fn the_list_omits_what_cannot_vary_alone() {
    let parameters = scenario(&[ELITE, STOCHASTIC_LAYER, "targets.win_rate.min = 0.5"]).list_parameters();
    let keys = list_keys(&parameters);
    assert!(["player.power", "run.time_limit", "rarity.epic.hp_mult"].iter().all(|key| keys.contains(key)));
    for key in ["format", "run.seed", "run.fights", "player.power.min", "rarity.epic.affix_count.1"] {
        assert!(!keys.contains(&key), "{key}");
    }
    assert!(!keys.iter().any(|key| key.starts_with("targets")));
}

#[test]
fn selects_by_key_table_or_pattern() {
    let scenario = scenario(&[BOSS, STOCHASTIC_LAYER]);
    let assert_selects = |pattern, expected: &[&str]| {
        assert_eq!(list_keys(&scenario.select_parameters(pattern).unwrap()), expected, "{pattern}");
    };
    assert_selects("player.power.max", &["player.power.max"]);
    assert_selects("player.pow*", &["player.power"]);
    assert_selects("world", &["world.damage_mult", "world.hp_mult"]);
    assert_selects("enemy.*.hp", &["enemy.caiman.hp", "enemy.dummy.hp", "enemy.orb_common.hp"]);
    assert_error(scenario.select_parameters("weapons.*"), &["matches no numeric key"]);
    assert_error(scenario.select_parameters("weapon.gun.damge"), &["did you mean `weapon.gun.damage`?"]);
    assert_error(scenario.get_parameter("weapon.gun.range"), &["is not set"]);
}

#[test]
fn every_adjustment_equals_its_text_override() {
    for file in ["scenarios/mech.toml", "scenarios/elites.toml"] {
        let scenario = Scenario::load(get_project_path(file)).unwrap();
        for parameter in scenario.list_parameters().iter().filter(|parameter| parameter.is_used) {
            let adjustment =
                if parameter.is_integer { Adjustment::Set(parameter.value + 1.0) } else { Adjustment::Scale(0.9) };
            let text = parameter.format_override(adjustment);
            let changed = [scenario.with_parameters([(parameter, adjustment)]), scenario.set(&text)];
            let [actual, expected] = changed.map(|changed| {
                let changed = changed.unwrap_or_else(|error| panic!("{text}: {error}"));
                (toml::from_str::<serde_json::Value>(&changed.to_toml()).unwrap(), changed.fight(0).unwrap())
            });
            assert!(actual == expected, "{file}: {text}");
        }
    }
}

#[test]
fn a_changed_scenario_keeps_its_change_and_has_its_own_warnings() {
    let scenario = scenario(&[BOSS, "weapon.gun.range = 150"]);
    let distance = scenario.get_parameter("player.distance").unwrap();
    let changed = scenario.with_parameters([(&distance, Adjustment::Scale(2.0))]).unwrap();
    assert_eq!(changed.set("player.hull=5").unwrap().get_parameter("player.distance").unwrap().value, 200.0);
    assert_eq!((scenario.warnings().len(), changed.warnings()[0].key.as_str()), (0, "weapon.gun.range"));
}

#[test]
fn rejects_values_out_of_range_and_invalid_combinations() {
    let low_hull = "player.low_hull = { from = 0.4, to = 0.1, reduction = 0.2 }";
    let scenario = scenario(&[BOSS, STOCHASTIC_LAYER, low_hull]);
    for (key, adjustment, expected) in [
        ("weapon.gun.accuracy", Adjustment::Scale(1.3), "from 0 to 1"),
        ("player.hull", Adjustment::Set(f64::NAN), "out of range"),
        ("weapon.gun.projectiles", Adjustment::Set(1.5), "expected an integer"),
        ("player.power.min", Adjustment::Set(2.0), "is above max"),
        ("player.low_hull.to", Adjustment::Set(0.5), "player.low_hull"),
    ] {
        let parameter = scenario.get_parameter(key).unwrap();
        assert_error(scenario.with_parameters([(&parameter, adjustment)]), &[expected]);
    }
}

#[test]
fn a_defined_affix_has_parameters_with_the_ranges_of_their_uses() {
    let definition = r#"
        assumed = ["define.affix.thorns"]
        enemy.dummy.affixes = ["thorns"]
        [define.affix.thorns]
        params = { odds = 1 }
        effects = [{ on = "hit_taken", action = "damage", amount = 2, chance = "$odds" }]"#;
    let scenario = scenario(&[BOSS, definition]);
    let assumed: Vec<_> = scenario.list_parameters().into_iter().filter(|parameter| parameter.is_assumed).collect();
    assert_eq!(list_keys(&assumed), ["affix.thorns.odds", "define.affix.thorns.effects.0.amount"]);
    assert_eq!(assumed[0].min..=assumed[0].max, 0.0..=1.0);
    let changed = scenario.with_parameters([(&assumed[1], Adjustment::Scale(1.5))]).unwrap();
    assert_eq!(changed.fight(0).unwrap()["taken_thorns"], 10.0 * 3.0);
}
