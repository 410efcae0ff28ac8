//! Levels through the commands, and the shipped scenarios with each of their variants.

use crate::support::*;
use affix_sim::Scenario;
use affix_sim::study::timeline::{MarkerKind, record_timeline};

/// One strike, on tick 60, in each fight.
const STRIKE: &str = r#"
enemy.dummy.abilities = ["jab"]
ability.jab = { damage = 300, start_delay = 1, cooldown = 100, hit_chance = 1 }
"#;

/// Two fights of `s.toml`, and then one with twice the maximum hull and a wave.
fn create_level(layers: &[&str]) -> TestDirectory {
    let directory = TestDirectory::with(layers);
    let wave = "wave.orbs = { enemy = 'orb_common', delay = 2, every = 4 }";
    directory.write("last.toml", format!("name = 'Last'\ninclude = ['s.toml']\nplayer.hull = 2000\n{wave}"));
    directory.write("level.toml", "level.stages = [{ scenario = 's.toml', repeat = 2 }, { scenario = 'last.toml' }]");
    directory
}

#[test]
fn timeline_scales_hull_by_each_stages_maximum_and_shows_waves() {
    let directory = create_level(&[BOSS, STRIKE, "player.targets = ['body']"]);
    let timeline = record_timeline(&Scenario::load(directory.path("level.toml")).unwrap(), 0).unwrap();
    let mut hull_percentages: Vec<_> = timeline.samples.iter().map(|sample| (sample.hull * 100.0).round()).collect();
    hull_percentages.dedup();
    // Each strike takes 30% of 1000, or 15% of 2000.
    assert_eq!(hull_percentages, [100.0, 70.0, 40.0, 25.0]);

    let convert_to_ticks = |time: f64| (time * 60.0).round() as u32;
    let fights = timeline.markers.iter().filter(|marker| matches!(marker.kind, MarkerKind::Fight { .. }));
    assert_eq!(fights.map(|marker| convert_to_ticks(marker.time)).collect::<Vec<_>>(), [0, 541, 1082]);
    assert_eq!(timeline.wave_times.into_iter().map(convert_to_ticks).collect::<Vec<_>>(), [1082 + 120, 1082 + 360]);
}

#[test]
fn replay_shows_each_fight_of_an_attempt() {
    let directory = create_level(&[BOSS, STRIKE, "player.targets = ['body']\nability.jab.damage = 450"]);
    directory.run("run level.toml --fights 1 --out r").assert_exit_code(0);
    // Two strikes leave 10% of the hull, which is 200 in the last stage.
    directory.run("replay r --pick death").assert_stdout_matches(snapbox::str![[r#"
   0.00            fight 1 of stage 1 begins: [..]
...
   9.02            fight 2 of stage 1 begins: [..]
...
  18.03            fight 1 of stage 2 begins: Last
...
Attempt 0 is a death to jab after 19.03 s[..] It ended in stage 2, with 2 of the level's 3 fights won.
...
"#]]);
}

#[test]
fn shards_of_a_level_merge_to_the_whole_run() {
    let directory = create_level(&[BOSS, STOCHASTIC_LAYER, "player.hull = 150"]);
    let whole = directory.run("run level.toml --fights 300 --out whole --json").json();
    assert!((0.05..0.95).contains(&number(&whole["metrics"]["win_rate"]["value"])));
    for shard in [1, 2] {
        directory.run(&format!("run level.toml --fights 300 --shard {shard}/2 --out shard{shard}")).assert_exit_code(0);
    }
    assert_eq!(directory.run("merge shard1 shard2 --out merged --json").json()["metrics"], whole["metrics"]);
    for table in ["fights", "stages"] {
        let [merged, whole] = ["merged", "whole"].map(|run| directory.table(&format!("{run}/{table}.parquet")));
        assert!(merged.equals_missing(&whole), "{table}");
    }
    let [merged, whole] = ["merged", "whole"].map(|run| directory.run(&format!("replay {run} --fight 200 --json")));
    assert_eq!(merged.assert_exit_code(0).stdout, whole.stdout);
}

#[test]
fn validate_rejects_a_missing_stage_and_a_nested_level() {
    let directory = create_level(&[BOSS]);
    directory.run("validate level.toml").assert_exit_code(0);
    for stage in ["absent.toml", "level.toml"] {
        directory.write("outer.toml", format!("[level]\nstages = [{{ scenario = '{stage}' }}]"));
        directory.run("validate outer.toml").assert_input_error("outer.toml:2").assert_stderr_contains(stage);
    }
}

#[test]
fn shipped_scenarios_and_their_variants_have_no_warnings() {
    let paths = std::fs::read_dir(get_project_path("scenarios")).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.is_file()) {
        let scenario = Scenario::load(&path).unwrap();
        let variants = scenario.variant_names().into_iter().map(|name| scenario.variant(name).unwrap());
        for scenario in variants.chain([scenario.clone()]) {
            assert!(scenario.warnings().is_empty(), "{}: {:?}", path.display(), scenario.warnings());
        }
    }
}
