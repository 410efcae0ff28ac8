//! Seeded scenarios that use every rule, with definitions of their own.

use super::TestRng;

const WORLD: [&str; 8] =
    ["burning_aura", "volatile", "regenerating", "reflective_burst", "phasing", "summoner", "hardened", "gravity_well"];

/// Each `<a|b|c>` becomes one of its choices. Round numbers make ties, which is where skipping goes wrong.
const TEMPLATE: &str = r#"
run = { time_limit = <8|20|45>, tick_rate = <60|60|30|10|144> }
weapon.a = { damage = <5|12|20|0|{ min = 5, max = 25 }>, rate = <1|3|7|60>, accuracy = <1|0.9|0.5>, projectiles = <1|1|3>, jitter = <0|0|0.3><|, range = 190> }
weapon.b = { damage = <10|40|{ min = 0, max = 60 }>, rate = <0.5|2|11>, accuracy = <1|0.7>, projectiles = <1|2>, jitter = <0|0.2>, splash = { radius = <50|150|400>, falloff = <0|0.7|1> }<|, range = 240> }
weapon.c = { damage = <3|15>, rate = <4|20>, accuracy = <1|0.8><|, range = 150> }
ability.x = { damage = <0|5|20>, cooldown = <0|0.5|2>, telegraph = <0|0.5>, strikes = <1|3>, interval = <0|0.2>, projectiles = <1|4>, hit_chance = <0.02|0.3|1><|, range = 170> }
ability.y = { damage = <2|15>, cooldown = <1|3>, start_delay = <0|1>, hit_chance = <0.2|1> }
<|wave.one = { enemy = "add", count = 2, every = 4, radius = 100 }|wave.one = { enemy = "add", count = 9, delay = 1, every = 6 }>
<||wave.two = { enemy = "guard", phase = 2, every = 5 }|wave.two = { enemy = "guard", count = 3, delay = 3 }>

[player]
weapons = <["a"]|["b"]|["a", "b"]|["b", "c", "a"]|["c", "a"]|["a", "a"]>
hull = <60|300|5000>
hull_regen = <0|0|3|12>
armor = <0|0.25>
<|low_hull = { from = 0.9, to = 0.1, reduction = 0.5 }|low_hull = { from = 0.4, to = 0.05, reduction = 0.24 }>
shield = <0|20|100>
shield_delay = <0|1|4>
shield_refill = <0|2>
break_grace = <0|0.5>
power = <1|{ min = 0.5, max = 1.5 }>
engage = <0|0|1|{ min = 0, max = 3 }>
distance = <100|200|{ min = 100, max = 300 }|{ min = 100, max = 300 }>
<|reposition = 1|reposition = { min = 0, max = 2 }>
reaction = <0|0.5|{ min = 0, max = 1 }>
<||speed = 60|speed = 95|speed = 600>
<||aim = 1.2|evasion = 0.5|start_hull = 0.6>
targets = <["anchor", "add", "body"]|["anchor", "add", "body"]|["any"]|["body"]|["add", "any"]|["anchor", "body"]|["follower", "body"]>
script = [
    <||{ when.host_immune = true, distance = 280, fire = false },|{ when.host_immune = true, targets = ["any"] },>
    <||{ when.hull_below = 0.6, distance = { min = 190, max = 320 } },|{ when.hull_below = 0.9, distance = 300, fire = false },>
    <||{ when.host_hp_below = 0.5, targets = ["body"] },|{ when = { host_has = "regenerating", host_hp_below = 0.8 }, fire = false },>
    <||{ when = { after = 2, before = 5 }, distance = 120 },|{ when.phase = 2, distance = 180 },>
]

[rules]
spawn_immunity = <0|0.15|1>
enemy_cap = <256|256|256|9>
prop_cap = <48|2>
interactions_off = <[]|[]|["regenerating_x_phasing", "summoner_x_phasing"]|["phasing_x_hardened", "gravity_well_x_reflective_burst"]>
regen_doublings_stack = <true|false>
hardened_prelock_lasts = <true|false>
gravity_widens_death_burst = <true|false>

[affix]
phasing = { cycle = <2|8>, window = <0.5|1.2> }
hardened = { ramp = <0|3|30>, max_reduction = <0.5|0.5|1> }
regenerating.rate = <0.015|0.1|0>
reflective_burst = { cooldown = <0|0|0.7>, damage = <1|10> }
burning_aura.dps = <6|30>
summoner = { minion_type = "add", threshold = <0.5|1> }
shielded = { anchor_type = "add", anchor_count = <0|2> }
shielded_respawn = { anchor_type = <"add"|"guard">, anchor_count = 3, respawn_interval = <3|12> }
periodic_invuln = { interval = <1|4>, window = <0|2><|, cancel_anchor_type = "add"> }
gated.gate_group = "guards"
reflective.reflect_fraction = 0.5
armored.mult = <0.5|0.5|1|0>
respawn_as = { thresholds = [0.7, <0.69|0.3>], next_types = ["second", "first"], next_affixes = [ANY, WORLD] }

[enemy]
add = { hp = <10|45>, abilities = <[]|["y"]> }
guard = { hp = <30|120>, abilities = ["y"], gate_group = "guards" }
first = { hp = <200|1000|4000>, abilities = <[]|["x"]|["x", "y"]>, affixes = ANY<||, followers = { enemy = "second", count = 2 }|, followers = { enemy = "add", count = 3, inherit_affixes = true }> }
second = { hp = 300, abilities = ["y"], affixes = WORLD }
"#;

const ENCOUNTERS: [&str; 2] = [
    r#"
[boss]
bodies = <["first"]|["first"]|["first", { enemy = "second", x = 100 }]|["guard", "first", { enemy = "second", shares_health = false, untargetable = true }]>
<|hit_cap = { flat = 5, bar_share = 0.01 }>"#,
    r#"
[elite]
archetype = { first = 2, second = 1 }
rarity = { rare = 1, legendary = 3 }
<|affixes = WORLD|affixes = ANY>"#,
];

const BOSS_AFFIXES: [&str; 7] =
    ["shielded", "shielded_respawn", "respawn_as", "gated", "periodic_invuln", "reflective", "armored"];
const DEFINED_AFFIXES: [&str; 3] = ["alpha", "beta", "gamma"];

const TRIGGERS: [&str; 8] = [
    r#"on = "spawn""#,
    r#"on = "timer", <every = 1|every = 0.3, delay = 2|delay = 4>"#,
    r#"on = "hp_below", threshold = <1|0.8|0.5>"#,
    r#"on = "hit_taken"<||, min_damage = 12>"#,
    r#"on = "hit_taken", <cooldown = 1|charges = 3|chance = 0.1>"#,
    r#"on = "hit_dealt""#,
    r#"on = "ally_death""#,
    r#"on = "death""#,
];
const CONDITION: &str = "<||||, when.host_hp_below = 0.75|, when.host_hp_below = 1|, when.hull_below = 0.8|, when.player_within = 180\
    |, when.host_immune = true|, when = { host_immune = false, after = 2 }|, when.phase = 2|, when = { after = 1, before = 6 }\
    |, when.host_has = \"phasing\"|, when = { hull_below = 0.95, host_hp_below = 0.9 }>";
const LIMITS: &str = "<|||, chance = 0.5|, cooldown = 0.5|, charges = 2>";
const INSTANT_ACTIONS: [&str; 4] = [
    r#"action = "damage", <amount = 4|amount = "$size"|of_max_hp = 0.01><|, radius = 200>"#,
    r#"action = "spawn", enemy = <"add"|"guard">, count = <1|2>"#,
    r#"action = "heal", <amount = "$size"|of_max_hp = 0.1>"#,
    r#"action = "barrier", <amount = 20|of_max_hp = 0.1>"#,
];
const STATUS_ACTIONS: [&str; 6] = [
    r#"action = "immune""#,
    r#"action = "regenerate", rate = <0.01|0.06><||, idle_at_full_hp = true>"#,
    r#"action = "aura", dps = <3|"$size"><|, radius = 200>"#,
    r#"action = "modify", stat = <"damage_taken"|"player_damage"|"player_damage_taken">, mult = <0|0.5|1.5>"#,
    r#"action = "modify", stat = <"damage_dealt"|"attack_rate">, mult = <0.5|2>"#,
    r#"action = "modify", stat = "player_fire_rate", mult = <0.6|1.3>"#,
];

/// Replaces each `<a|b|c>` with one of its choices.
fn expand_choices(template: &str, rng: &mut TestRng) -> String {
    let parts = template.split(['<', '>']).enumerate();
    parts
        .map(|(index, part)| if index % 2 == 0 { part } else { rng.pick(&part.split('|').collect::<Vec<_>>()) })
        .collect()
}

fn generate_effect(rng: &mut TestRng) -> String {
    let trigger = rng.pick(&TRIGGERS);
    let condition = if trigger.contains("spawn") { "" } else { CONDITION };
    let limits = if ["cooldown", "charges", "chance"].iter().any(|key| trigger.contains(key)) { "" } else { LIMITS };
    let template = match rng.below(3) {
        _ if trigger.contains("\"death") => format!("{trigger}, {}{condition}", rng.pick(&INSTANT_ACTIONS[..2])),
        0 if trigger.contains("hit_") && rng.below(2) == 0 => {
            format!(r#"{trigger}, action = <"damage"|"heal"|"barrier">, of_damage = 0.25{condition}{limits}"#)
        }
        0 => format!(
            "{trigger}, {}{condition}{limits}",
            rng.pick(&INSTANT_ACTIONS[usize::from(trigger.contains("spawn"))..])
        ),
        1 => format!(
            "{trigger}, {}{condition}{limits}<|, duration = 0.5|, duration = 3><|, max_stacks = 3>",
            rng.pick(&STATUS_ACTIONS)
        ),
        _ => format!("{}{CONDITION}", rng.pick(&STATUS_ACTIONS)),
    };
    let effect = expand_choices(&format!("{{ {template}<||, particles = 2> }}"), rng);
    if effect.contains("\"immune\"") && effect.contains("host_immune") { generate_effect(rng) } else { effect }
}

fn generate_effects(rng: &mut TestRng) -> String {
    (0..=rng.below(3)).map(|_| format!("\n    {},", generate_effect(rng))).collect()
}

fn generate_definitions(rng: &mut TestRng) -> String {
    let mut text = format!("\n[roll]\npool = {:?}\n", [&WORLD[..4], &DEFINED_AFFIXES].concat());
    for id in DEFINED_AFFIXES {
        let header = "halo = \"#808080\"\npriority = <10|50|72|99>\nhp_mult = <1|1|1.5>\nparams.size = <2|10>";
        text += &format!(
            "\n[define.affix.{id}]\n{}\neffects = [{}\n]\n",
            expand_choices(header, rng),
            generate_effects(rng)
        );
    }
    let effects = generate_effects(rng).replace("$size", "$beta.size");
    let header = r#"affixes = <["beta", "alpha"]|["regenerating", "beta"]|["beta", "phasing"]>
scale = { "beta.size" = <0.5|2> }"#;
    text + &format!("\n[define.interaction.alpha_x_beta]\n{}\neffects = [{effects}\n]\n", expand_choices(header, rng))
}

/// A boss or an elite. Three in four have definitions.
pub fn generate_scenario(seed: u64) -> String {
    let mut rng = TestRng::new(seed);
    let mut text = expand_choices(&format!("{TEMPLATE}{}", rng.pick(&ENCOUNTERS)), &mut rng);
    let defined = if seed.is_multiple_of(4) { &[][..] } else { &DEFINED_AFFIXES };
    let (world, all) = ([&WORLD, defined].concat(), [&WORLD[..], &BOSS_AFFIXES, defined].concat());
    for (marker, pool) in [("ANY", &all), ("WORLD", &world)] {
        while text.contains(marker) {
            let is_chosen =
                |id: &&&str| rng.below(if **id == "respawn_as" || defined.contains(id) { 2 } else { 4 }) == 0;
            text = text.replacen(marker, &format!("{:?}", pool.iter().filter(is_chosen).collect::<Vec<_>>()), 1);
        }
    }
    if defined.is_empty() { text } else { text + &generate_definitions(&mut rng) }
}

/// Two stages that are written inline. Only the second has definitions.
#[allow(dead_code, reason = "the CLI tests include this module but generate no level")]
pub fn generate_level(seed: u64) -> String {
    let mut rng = TestRng::new(!seed);
    let stages = [4 * seed, 4 * seed + 1].map(|seed| {
        let mut stage: toml::Table =
            expand_choices("repeat = <1|2>\nrest = <0|1|10>\nheal = <0|0.25>", &mut rng).parse().unwrap();
        stage.insert("scenario".into(), toml::Value::Table(generate_scenario(seed).parse().unwrap()));
        toml::Value::Table(stage)
    });
    let mut level: toml::Table =
        "run.tick_rate = 30\nplayer.power = { min = 2, max = 9 }\nlevel.stages = []".parse().unwrap();
    level["level"]["stages"] = toml::Value::Array(stages.into());
    level.to_string()
}
