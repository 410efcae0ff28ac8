//! Warnings about settings that have no effect.

use crate::support::{BOSS, scenario};
use affix_sim::Scenario;

fn list_warned_keys(scenario: &Scenario) -> Vec<&str> {
    let mut keys: Vec<_> = scenario.warnings().iter().map(|warning| warning.key.as_str()).collect();
    keys.sort_unstable();
    keys
}

#[test]
fn a_setting_without_effect_gets_a_warning_at_its_key() {
    for (layer, key) in [
        ("weapon.gun.range = 50", "weapon.gun.range"),
        ("player.script = [{ distance = 100 }, { when.hull_below = 0.5 }]", "player.script.1"),
        ("wave.late = { enemy = 'caiman', phase = 4 }", "wave.late.phase"),
        ("player.engage = 900", "player.engage"),
        ("enemy.dummy.affix.armored.mult = 0.1", "enemy.dummy.affix.armored"),
    ] {
        assert_eq!(list_warned_keys(&scenario(&[BOSS, layer])), [key]);
    }
    assert_eq!(scenario(&[BOSS]).warnings(), []);
}

#[test]
fn an_override_without_effect_gets_a_warning() {
    for key in [
        "variant.late.player.hull",
        "player.reaction",
        "boss.arena_radius",
        "weapon.gun.splash.radius",
        "rules.prop_cap",
        "affix.volatile.damage",
        "enemy.caiman.hp",
    ] {
        let changed = scenario(&[BOSS]).set(&format!("{key}=5")).unwrap();
        let [warning] = changed.warnings() else { panic!("{key}: {:?}", changed.warnings()) };
        assert!(warning.message.starts_with(&format!("{key} has no effect")), "{warning}");
    }
}

#[test]
fn interactions_off_gets_a_warning_only_if_no_entry_is_possible() {
    let base = scenario(&[BOSS, "enemy.dummy.affixes = ['regenerating', 'phasing']"]);
    let count_warnings = |ids| base.set(&format!("rules.interactions_off=[{ids}]")).unwrap().warnings().len();
    assert_eq!(count_warnings("regenerating_x_phasing, summoner_x_volatile"), 0);
    assert_eq!(count_warnings("summoner_x_volatile"), 1);
}

#[test]
fn a_chain_that_stops_early_and_parameters_on_the_wrong_body_get_warnings() {
    let chain = r#"
        enemy.dummy.affixes = ["respawn_as"]
        enemy.dummy.affix.armored.mult = 0.1
        affix.respawn_as = { thresholds = [0.6, 0.3], next_types = ["caiman", "caiman"], next_affixes = [["armored"]] }"#;
    let broken = scenario(&[BOSS, chain]);
    assert_eq!(list_warned_keys(&broken), ["affix.respawn_as.next_affixes", "enemy.dummy.affix.armored"]);
    let carried = broken.set("affix.respawn_as.next_affixes.0=[respawn_as,armored]").unwrap();
    assert_eq!(list_warned_keys(&carried), ["enemy.dummy.affix.armored"]);
}
