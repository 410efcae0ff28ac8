//! A minimal scenario to vary, and seeded random input. Shared by the engine and CLI tests.

pub mod generator;

use affix_sim::Scenario;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Shot k lands on tick 60k − 59, so the tenth kills the dummy on tick 541.
const BASE_SCENARIO: &str = r#"
run.time_limit = 60
player = { weapons = ["gun"], hull = 1000, distance = 100 }
weapon.gun = { damage = 10, rate = 1 }
enemy = { dummy.hp = 100, orb_common.hp = 10, caiman.hp = 10 }
"#;

pub const BOSS: &str = r#"boss.bodies = ["dummy"]"#;
pub const ELITE: &str = r#"elite = { archetype = "dummy", rarity = "legendary" }"#;
/// Makes the plain fight a matter of chance.
pub const STOCHASTIC_LAYER: &str = r#"
player = { hull = 100, power = { min = 0.8, max = 1.2 } }
weapon.gun.accuracy = 0.8
enemy.dummy.abilities = ["jab"]
ability.jab = { damage = 15, cooldown = 1, hit_chance = 0.4 }
"#;

/// The plain fight with each of these laid over it.
pub fn merge_layers(layers: &[&str]) -> String {
    fn merge(base: &mut toml::Table, layer: toml::Table) {
        for (key, value) in layer {
            match (base.get_mut(&key), value) {
                (Some(toml::Value::Table(base)), toml::Value::Table(layer)) => merge(base, layer),
                (_, value) => drop(base.insert(key, value)),
            }
        }
    }
    let mut whole = toml::Table::new();
    [BASE_SCENARIO].iter().chain(layers).for_each(|layer| merge(&mut whole, layer.parse().unwrap()));
    whole.to_string()
}

pub fn scenario(layers: &[&str]) -> Scenario {
    Scenario::from_toml(&merge_layers(layers)).unwrap_or_else(|error| panic!("{error}"))
}

pub fn get_project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// A seeded source of choices.
pub struct TestRng(rand_pcg::Pcg64Mcg);

impl TestRng {
    pub fn new(seed: u64) -> Self {
        Self(rand::SeedableRng::seed_from_u64(seed))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (rand::Rng::next_u64(&mut self.0) % count as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// A few bytes of a file cut, repeated, or replaced by something awkward.
    pub fn corrupt_bytes(&mut self, bytes: &[u8]) -> Vec<u8> {
        const AWKWARD: [&[u8]; 12] = [
            b"",
            b"0",
            b"-",
            b"1e308",
            b"nan",
            b"\"",
            b"\n",
            b"[",
            b",",
            b"\xff\xff\xff\x7f",
            b"\0",
            b"99999999999999999999",
        ];
        let mut bytes = bytes.to_vec();
        for _ in 0..=self.below(3) {
            let start = self.below(bytes.len() + 1);
            let end = bytes.len().min(start + self.pick(&[0, 1, 1, 4, 30]));
            let new = if self.below(5) == 0 { bytes[start..end].repeat(2) } else { self.pick(&AWKWARD).to_vec() };
            bytes.splice(start..end, new);
        }
        bytes
    }
}

/// How many cases a seeded test tries. `FUZZ=50` makes each fifty times as thorough.
pub fn scale_case_count(quick: u64) -> u64 {
    quick * std::env::var("FUZZ").map_or(1, |factor| factor.parse().unwrap())
}
