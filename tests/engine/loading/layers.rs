//! Includes, variants and overrides.

use crate::support::{BOSS, ELITE, assert_error, find_value, load_files, merge_layers, scenario};
use affix_sim::Scenario;
use serde_json::json;

const WEIGHTS: &str = "elite = { archetype = { dummy = 1, caiman = 2 }, rarity = { rare = 5, epic = 3 } }";

#[test]
fn a_later_variant_overrides_an_earlier_one_and_an_override_both() {
    let variants =
        "variant = { a.player = { hull = 1, shield = 1, armor = 0.1 }, b.player = { hull = 2, shield = 2 } }";
    let base = scenario(&[BOSS, variants]).set("player.shield=3").unwrap();
    let get_values = |names: [&str; 2]| {
        let scenario = base.variant(names[0]).unwrap().variant(names[1]).unwrap();
        ["player.hull", "player.shield", "player.armor"].map(|key| scenario.get_parameter(key).unwrap().value)
    };
    assert_eq!(get_values(["a", "b"]), [2.0, 3.0, 0.1]);
    assert_eq!(get_values(["b", "a"]), [1.0, 3.0, 0.1]);
    assert_eq!(base.variant_names(), ["a", "b"]);
}

#[test]
fn relative_changes_apply_to_numbers_draws_and_defaults() {
    let layer = "player = { power = { min = 0.8, max = 1.2 }, script = [{ fire = true }] }\naffix.volatile.radius = 50";
    let base = scenario(&[BOSS, layer]);
    for (change, key, expected) in [
        ("weapon.gun.damage*=1.1", "weapon.gun.damage", json!(11.0)),
        ("player.hull /= 8", "player.hull", json!(125.0)),
        ("player.power+=0.1", "player.power", json!({ "min": 0.9, "max": 1.3 })),
        ("player.power.min-=0.7", "player.power", json!({ "min": 0.1, "max": 1.2 })),
        ("player.shield_delay*=2", "player.shield_delay", json!(8.0)),
        ("weapon.gun.projectiles+=2", "weapon.gun.projectiles", json!(3)),
        ("rarity.epic.hp_mult*=3", "rarity.epic.hp_mult", json!(3.0)),
        ("player.script.0.distance*=2", "player.script.0.distance", json!(200.0)),
    ] {
        assert_eq!(find_value(&base.set(change).unwrap(), key), Some(expected), "{change}");
    }
    for (key, expected) in [("affix.volatile.damage", 25.0 * 6.0), ("enemy.dummy.affix.volatile.radius", 50.0 * 6.0)] {
        let changed = base.set(&format!("{key}*=2")).unwrap().set(&format!("{key}*=3")).unwrap();
        assert_eq!(changed.get_parameter(key).unwrap().value, expected);
    }
}

#[test]
fn relative_changes_without_a_valid_result_are_rejected() {
    let base = scenario(&[BOSS]);
    for (change, expected) in [
        ("weapon.gun.range*=2", "has no value"),
        ("weapon.gun.damge*=2", "did you mean `damage`?"),
        ("weapon.gnu.damage*=2", "did you mean `gun`?"),
        ("player.weapons+=1", "a number or a { min, max } draw"),
        ("weapon.gun.projectiles*=1.5", "found 1.5"),
        ("weapon.gun.accuracy+=0.1", "from 0 to 1"),
        ("player.hull/=0", "divide by 0"),
    ] {
        assert_error(base.set(change), &[expected]);
    }
}

#[test]
fn library_diagnostics_name_the_override_and_no_flag() {
    let message = scenario(&[BOSS]).set("player.hull=-1").unwrap_err().to_string();
    assert!(message.contains("player.hull=-1") && !message.contains("--"), "{message}");
    assert_error(scenario(&[BOSS]).set("elite.rarity=rare"), &["has no [elite]"]);
}

#[test]
fn inline_weights_replace_and_a_dotted_key_changes_one_weight() {
    let base = merge_layers(&[WEIGHTS]);
    let (replaced, merged) = (json!({ "legendary": 1.0 }), json!({ "rare": 5.0, "epic": 3.0, "legendary": 1.0 }));
    for (layer, expected) in [
        ("elite.rarity = { legendary = 1 }", &replaced),
        ("elite = { rarity = { legendary = 1 } }", &replaced),
        ("elite.rarity.legendary = 1", &merged),
        ("elite = { rarity.legendary = 1 }", &merged),
    ] {
        let later_file = load_files(&[("s.toml", &format!("include = ['base.toml']\n{layer}")), ("base.toml", &base)]);
        let with_variant = Scenario::from_toml(&format!("{base}\n[variant.v]\n{layer}")).unwrap();
        let stored = Scenario::from_toml(&with_variant.to_toml()).unwrap();
        for scenario in [later_file, with_variant.variant("v"), stored.variant("v")] {
            assert_eq!(find_value(&scenario.unwrap(), "elite.rarity").as_ref(), Some(expected), "{layer}");
        }
    }
}

#[test]
fn inline_weights_replace_those_of_an_included_variant() {
    let base = format!("{}\n[variant.v]\nelite.archetype = {{ dummy = 7 }}", merge_layers(&[WEIGHTS]));
    for (layer, expected) in [
        ("elite.archetype = { caiman = 1 }", json!({ "caiman": 1.0 })),
        ("elite.archetype.caiman = 1", json!({ "caiman": 1.0, "dummy": 7.0 })),
    ] {
        let file = format!("include = ['base.toml']\n[variant.v]\n{layer}");
        let scenario = load_files(&[("s.toml", &file), ("base.toml", &base)]).unwrap().variant("v").unwrap();
        assert_eq!(find_value(&scenario, "elite.archetype"), Some(expected), "{layer}");
    }
}

#[test]
fn an_override_takes_an_inline_table_without_quotes() {
    let scenario = scenario(&[BOSS]).set("wave.a={enemy=orb_common,count=4}").unwrap();
    assert_eq!(scenario.fight(0).unwrap()["adds_killed"], 4);
}

#[test]
fn a_count_with_an_ambiguous_separator_is_rejected_and_an_amount_is_not() {
    let base = scenario(&[ELITE]);
    assert_error(base.set("run.fights=100.000"), &["ambiguous", "write 100 or 100000"]);
    let file = merge_layers(&[ELITE]) + "[rules]\nenemy_cap = 1.000";
    assert_error(Scenario::from_toml(&file), &["rules.enemy_cap", "ambiguous"]);
    assert_eq!(base.set("run.fights=100.0").unwrap().fights(), 100);
    assert_eq!(base.set("player.hull=100.000").unwrap().get_parameter("player.hull").unwrap().value, 100.0);
}

#[test]
fn the_largest_seed_survives_a_round_trip() {
    let scenario = scenario(&[ELITE]).set(&format!("run.seed={}", u64::MAX - 1)).unwrap().set("run.seed+=1").unwrap();
    let stored = Scenario::from_toml(&scenario.to_toml()).unwrap();
    assert_eq!(find_value(&stored, "run.seed"), Some(json!(u64::MAX)));
}

#[test]
fn uncertainty_must_name_a_numeric_key_and_a_valid_range() {
    let load = |entry: &str| Scenario::from_toml(&format!("{}[uncertainty]\n{entry}", merge_layers(&[WEIGHTS])));
    assert_error(load("weapon.gun.damge = { spread = 0.1 }"), &["uncertainty.", "did you mean `weapon.gun.damage`?"]);
    assert_error(load("weapon.gun.accuracy = { min = 0.5, max = 2 }"), &["accepts only 0 to 1"]);

    let scenario = load("elite.rarity.epic = { spread = 0.1 }").unwrap();
    assert_eq!(find_value(&scenario, "uncertainty"), Some(json!({ "elite.rarity.epic": { "spread": 0.1 } })));
    assert_eq!(find_value(&scenario.set("elite.rarity=rare").unwrap(), "uncertainty"), None);
}
