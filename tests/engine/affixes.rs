//! Each affix alone, with values derived from the rules.

use crate::support::fight;

const ONE_SHOT: &str = "weapon.gun.rate = 0.001";

#[test]
fn without_affixes_ten_shots_kill() {
    fight(&[], &[])
        .assert_outcome("win", 541)
        .assert_column("hits", 10)
        .assert_column("damage_taken", 0)
        .assert_column("drops", 0);
}

#[test]
fn burning_aura_deals_damage_on_each_tick_within_its_radius() {
    fight(&["burning_aura"], &["player.distance = 200"])
        .assert_column("taken_burning_aura", 541.0 * 0.1)
        .assert_column("drops", 0);
    fight(&["burning_aura"], &["player.distance = 200.001"]).assert_column("damage_taken", 0);
    fight(&["burning_aura"], &["player.hull = 30"]).assert_outcome("death", 300);
}

#[test]
fn volatile_blasts_on_death_and_can_make_a_trade() {
    fight(&["volatile"], &["player.distance = 250"]).assert_column("taken_volatile", 25).assert_column("drops", 1);
    fight(&["volatile"], &["player.distance = 251"]).assert_column("damage_taken", 0);
    assert_eq!(fight(&["volatile"], &["player.hull = 25"]).assert_outcome("trade", 541).0["killed_by"], "volatile");
}

/// After k shots it has 100 − 10k + 1.5(k − 1) HP, which is first below 0 at 12.
#[test]
fn regenerating_heals_between_shots() {
    fight(&["regenerating"], &[]).assert_outcome("win", 661).assert_column("healed", 11.0 * 1.5);
    fight(&["regenerating"], &["weapon.gun.damage = 1"]).assert_outcome("timeout", 3600).assert_column("healed", 60);
}

#[test]
fn reflective_burst_fires_on_hits_at_or_above_its_threshold() {
    fight(&["reflective_burst"], &["weapon.gun.damage = 12"])
        .assert_column("bursts", 9)
        .assert_column("taken_reflective_burst", 90);
    fight(&["reflective_burst"], &["weapon.gun.damage = 11.999"]).assert_column("bursts", 0);
    fight(&["reflective_burst"], &["weapon.gun.damage = 12", "player.distance = 181"])
        .assert_column("bursts", 9)
        .assert_column("damage_taken", 0);
    fight(&["reflective_burst"], &["weapon.gun.damage = 12", "affix.reflective_burst.cooldown = 2"])
        .assert_column("bursts", 5);
}

/// Ticks 408 to 479 are immune, which blocks the shot on tick 421.
#[test]
fn phasing_blocks_at_the_end_of_each_cycle() {
    fight(&["phasing"], &[])
        .assert_outcome("win", 601)
        .assert_column("hits_blocked", 1)
        .assert_column_ticks("immune_s", 72);
}

/// The sixth shot leaves 40 HP. Two more go to the minions.
#[test]
fn summoner_spawns_two_minions_once() {
    fight(&["summoner"], &[]).assert_outcome("win", 661).assert_column("adds_killed", 2).assert_column("drops", 3);
    fight(&["summoner"], &["weapon.gun.damage = 50"]).assert_outcome("win", 61).assert_column("adds_killed", 0);
    fight(&["summoner"], &["rules.prop_cap = 2"]).assert_column("drops", 2).assert_column("drops_lost", 1);
    fight(&["summoner"], &["rules.enemy_cap = 2"]).assert_column("adds_killed", 1);
}

#[test]
fn hardened_ramps_to_half_over_thirty_seconds() {
    fight(&["hardened"], &[ONE_SHOT, "player.engage = 15"]).assert_column("bar_left", 0.925);
    fight(&["hardened"], &[ONE_SHOT, "player.engage = 40"]).assert_column("bar_left", 0.95);
}

#[test]
fn gravity_well_alone_only_drops_its_prop() {
    fight(&["gravity_well"], &[]).assert_outcome("win", 541).assert_column("drops", 1);
}

#[test]
fn shielded_blocks_until_its_four_anchors_are_dead() {
    fight(&["shielded"], &[])
        .assert_outcome("win", 781)
        .assert_column("anchors_killed", 4)
        .assert_column_ticks("immune_s", 181);
    fight(&["shielded"], &[r#"player.targets = ["body"]"#])
        .assert_outcome("timeout", 3600)
        .assert_column("hits_blocked", 60);
}

/// Four shots for the anchors and eight for the body; on tick 720 the anchors return; then four and two.
#[test]
fn shielded_respawn_refills_its_ring() {
    fight(&["shielded_respawn"], &[]).assert_outcome("win", 1021).assert_column("anchors_killed", 8);
}

#[test]
fn gated_blocks_while_its_group_lives_and_is_not_targeted() {
    let guard = r#"
        boss.bodies = ["dummy", "guard"]
        enemy.guard = { hp = 30, gate_group = "guards" }
        affix.gated.gate_group = "guards""#;
    fight(&["gated"], &[guard])
        .assert_outcome("win", 721)
        .assert_column("hits_blocked", 0)
        .assert_column("bodies_killed", 2)
        .assert_column_ticks("immune_s", 121);
}

/// Ticks 600 to 779 are immune, which blocks three shots.
#[test]
fn periodic_invuln_blocks_in_windows_unless_its_anchors_are_gone() {
    fight(&["periodic_invuln"], &["enemy.dummy.hp = 200"])
        .assert_outcome("win", 1321)
        .assert_column("hits_blocked", 3)
        .assert_column_ticks("immune_s", 180);
    let cancelled = ["enemy.dummy.hp = 200", r#"affix.periodic_invuln.cancel_anchor_type = "caiman""#];
    fight(&["periodic_invuln"], &cancelled).assert_outcome("win", 1141).assert_column_ticks("immune_s", 0);
}

#[test]
fn armored_halves_each_hit() {
    fight(&["armored"], &[]).assert_outcome("win", 1141);
}

#[test]
fn reflective_has_no_effect() {
    fight(&["reflective"], &["affix.reflective.reflect_fraction = 1"])
        .assert_outcome("win", 541)
        .assert_column("damage_taken", 0);
}

#[test]
fn filters_run_by_priority_and_then_the_cap() {
    let heavy = "weapon.gun.damage = 12";
    fight(&["armored", "reflective_burst"], &[heavy]).assert_column("hits", 17).assert_column("bursts", 17);
    fight(&["reflective_burst", "phasing"], &[heavy]).assert_column("hits", 10).assert_column("bursts", 9);
    let capped = ["weapon.gun.damage = 40", "boss.hit_cap = { flat = 8, bar_share = 0.02 }"];
    fight(&["armored"], &capped).assert_column("hits", 10);
}
