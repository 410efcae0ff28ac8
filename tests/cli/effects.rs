//! Defined affixes through the commands, and the export of definitions.

use crate::support::*;
use affix_sim::Scenario;
use serde_json::{Value, json};

const WORLD_AFFIXES: [&str; 8] =
    ["burning_aura", "gravity_well", "hardened", "phasing", "reflective_burst", "regenerating", "summoner", "volatile"];

/// The barrier absorbs two shots and half of the third, so the 13th shot kills, on tick 721. The timer fires every
/// 5 s, and the status that it starts expires 2 s later.
const WARDED: &str = r##"
enemy.dummy.affixes = ["warded"]
[define.affix.warded]
summary = "spawns with a barrier"
halo = "#112233"
params = { size = 25 }
effects = [
    { on = "spawn", action = "barrier", amount = "$size" },
    { on = "timer", every = 5, action = "modify", stat = "damage_dealt", mult = 2, duration = 2 },
    { on = "hit_taken", charges = 2, action = "modify", stat = "attack_rate", mult = 2, max_stacks = 2 },
]
"##;

/// Appends `2` to each id in `text`, which keeps their alphabetical order.
fn rename_ids(text: &str, ids: &[&str]) -> String {
    ids.iter().fold(text.to_owned(), |text, id| text.replace(id, &format!("{id}2")))
}

fn list_ids(entries: &Value) -> Vec<&str> {
    entries.as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap()).collect()
}

#[test]
fn renamed_copy_of_the_world_affixes_gives_the_same_fights() {
    let directory = TestDirectory::with_shipped();
    let exported = directory.run(&format!("affixes {} --toml", WORLD_AFFIXES.join(" "))).stdout;
    directory.write("definitions.toml", rename_ids(&exported, &WORLD_AFFIXES));
    directory.write("scenarios/copy.toml", rename_ids(&directory.read("scenarios/elites.toml"), &WORLD_AFFIXES));
    let original = Scenario::load(directory.path("scenarios/elites.toml")).unwrap();
    let resolved: toml::Table = original.to_toml().parse().unwrap();
    let roll = toml::Table::from_iter([("roll".to_owned(), resolved["roll"].clone())]).to_string();
    directory.write("roll.toml", rename_ids(&roll, &WORLD_AFFIXES));
    directory.write("all.toml", r#"include = ["definitions.toml", "scenarios/copy.toml", "roll.toml"]"#);
    let copy = Scenario::load(directory.path("all.toml")).unwrap();

    let mut sets = std::collections::BTreeSet::new();
    for index in 0..scale_case_count(600) {
        let [expected, actual] = [&original, &copy].map(|scenario| scenario.watch(index, &mut ()).unwrap());
        for (column, value) in &expected {
            let value = value.as_str().map_or(value.clone(), |text| rename_ids(text, &WORLD_AFFIXES).into());
            assert_eq!(actual[&rename_ids(column, &WORLD_AFFIXES)], value, "{column} of fight {index}");
        }
        sets.insert(expected["affixes"].to_string());
    }
    assert!(sets.len() > 60, "only {} of the 93 sets were rolled", sets.len());
}

#[test]
fn export_of_any_affix_or_interaction_loads_once_renamed() {
    let directory = TestDirectory::new();
    let catalog = directory.run("affixes --json").json();
    for id in [list_ids(&catalog["affixes"]), list_ids(&catalog["interactions"])].concat() {
        let selection = directory.run(&format!("affixes {id} --json")).json();
        let affix_ids = list_ids(&selection["affixes"]);
        let mut exported = directory.run(&format!("affixes {id} --toml")).stdout;
        exported = match affix_ids[..] {
            [_] => exported.replace(&format!("affix.{id}]"), &format!("affix.{id}2]")),
            _ => rename_ids(&exported, &affix_ids),
        };
        directory.write("copy.toml", &exported);
        directory.run("affixes --scenario copy.toml").assert_exit_code(0);
        if affix_ids.len() > 1 {
            let affixes = rename_ids(&format!("enemy.dummy.affixes = {affix_ids:?}"), &affix_ids);
            scenario(&[BOSS, &exported, &affixes]).watch(0, &mut ()).unwrap();
        }
    }
}

#[test]
fn affixes_lists_and_exports_a_scenarios_definitions() {
    let directory = TestDirectory::with(&[BOSS, WARDED]);
    directory.run("affixes warded --scenario s.toml").assert_stdout_matches(snapbox::str![[r#"
warded  spawns with a barrier
        defined; world affix, halo #112233; priority 50; hooks: spawn, update, filter
          size (25)
...
"#]]);
    let listed = directory.run("affixes warded --scenario s.toml --json").json();
    assert_eq!(
        listed["affixes"][0]["parameters"],
        json!([{ "name": "size", "takes": "a number", "default": "25", "description": "" }])
    );
    directory.write("export.toml", directory.run("affixes warded --scenario s.toml --toml").stdout);
    assert_eq!(directory.run("affixes warded --scenario export.toml --json").json(), listed);
    directory.run("affixes wardd --scenario s.toml").assert_input_error("warded");
    directory.run("affixes warded").assert_input_error("unknown affix");
}

#[test]
fn hooks_follow_from_effects_and_drops() {
    let listed = TestDirectory::new().run("affixes shielded_respawn volatile hardened armored --json").json();
    let hooks: Vec<_> = listed["affixes"].as_array().unwrap().iter().map(|affix| &affix["hooks"]).collect();
    assert_eq!(
        json!(hooks),
        json!([["spawn", "update", "filter"], ["death"], ["update", "filter", "death"], ["filter"]])
    );
}

#[test]
fn schema_of_a_scenario_has_its_affix_parameters() {
    let schema = TestDirectory::with(&[BOSS, WARDED]).run("schema --scenario s.toml").json();
    for table in ["/properties/affix", "/properties/enemy/additionalProperties/properties/affix"] {
        let size = schema.pointer(&format!("{table}/properties/warded/properties/size")).unwrap();
        assert_eq!((&size["type"], number(&size["default"])), (&json!("number"), 25.0));
    }
}

#[test]
fn replay_shows_firings_statuses_and_the_barrier() {
    let directory = TestDirectory::with(&[BOSS, WARDED]);
    directory.run("run s.toml --fights 1 --out r").assert_exit_code(0);
    directory.run("replay r").assert_stdout_matches(snapbox::str![[r#"
...
   0.00            warded fires on dummy #0: a barrier
...
   0.02            warded starts on dummy #0: a multiplier on its attack rate
...
   1.02            warded stacks to 2 on dummy #0: a multiplier on its attack rate
   2.02            gun hits dummy #0: 10, the barrier absorbs 5 and breaks, 5; 95 HP left
   3.02 to 4.02    gun hits dummy, 2 times: 20 dealt
   5.00            warded fires on dummy #0: a multiplier on the damage that it deals
   5.00            warded starts on dummy #0: a multiplier on the damage that it deals
...
   7.00            warded ends on dummy #0: a multiplier on the damage that it deals
...
Fight 0 is a win after 12.02 s[..]
...
"#]]);
    assert!(directory.read("r-replay/report.md").contains("| 3.0 s | 4.0 s | gun hits dummy, 2 times"));
}

#[test]
fn shards_of_a_defined_affix_merge_to_the_whole_run() {
    let directory = TestDirectory::with(&[BOSS, STOCHASTIC_LAYER, WARDED, "player.hull = 1000"]);
    let whole = directory.run("run s.toml --fights 200 --set affix.warded.size=40 --out whole --json").json();
    assert_eq!(number(&whole["metrics"]["absorbed.mean"]["value"]), 40.0);
    for shard in [1, 2] {
        let flags = format!("--set affix.warded.size=40 --shard {shard}/2 --out shard{shard}");
        directory.run(&format!("run s.toml --fights 200 {flags}")).assert_exit_code(0);
    }
    assert_eq!(directory.run("merge shard1 shard2 --out merged --json").json()["metrics"], whole["metrics"]);
    assert!(directory.table("merged/fights.parquet").equals_missing(&directory.table("whole/fights.parquet")));
}

#[test]
fn validate_locates_a_wrong_definition_and_warns_of_an_unused_one() {
    let directory = TestDirectory::with(&[BOSS]);
    let write_definition = |action: &str| {
        let definition =
            format!("[define.affix.mine]\neffects = [{{ on = 'spawn', action = '{action}', amount = 5 }}]");
        directory.write("mine.toml", format!("include = ['s.toml']\n{definition}"));
    };
    write_definition("barier");
    directory.run("validate mine.toml").assert_input_error("mine.toml:3").assert_stderr_contains("`barrier`");
    write_definition("barrier");
    directory.run("validate mine.toml").assert_exit_code(0).assert_stderr_contains("no body carries this affix");
}
