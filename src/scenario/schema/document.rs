//! A scenario as it is written. These types are the reference: checks, defaults and the JSON Schema follow from them.

use super::affix_parameters::AffixOverrides;
use super::builtin::BUILTIN;
use super::definition::Definitions;
use super::enemies::{Ability, Boss, Elite, Enemy, Wave};
use super::player::{Player, Weapon};
use super::roll::{Roll, Tier};
use super::tables::tables;
use super::uncertainty::Uncertainty;
use super::validation::FORMAT;
use crate::base::quantity::*;
use crate::roll::Rarity;
use crate::scenario::schema::defaults::*;
use crate::scenario::schema::gate::{Targets, Tolerances};
use crate::scenario::source::diagnostics::DiagnosticCollector;
use crate::scenario::source::key::key;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

tables! {
    /// A scenario for affix-sim: a player against either a boss or an elite.
    pub struct Document {
        /// The version of the scenario format.
        #[serde(default = "default_format")]
        #[schemars(range(min = 1))]
        pub format: u32,
        /// The name in reports. By default the file's stem.
        pub name: Option<String>,
        /// Files to read first, relative to this one. Tables merge; later files win, and this file wins over all.
        #[serde(default, skip_serializing)]
        #[schemars(!skip_serializing)]
        #[expect(dead_code, reason = "includes are resolved before a document is read; this is for the schema")]
        pub include: Vec<String>,
        /// Keys or tables whose values are guesses. The lists of included files add up.
        #[serde(default)]
        #[schemars(length(max = 10_000))]
        pub assumed: Vec<String>,
        /// How many fights are simulated, and for how long.
        #[serde(default)]
        pub run: Run,
        /// The player's ship and script.
        pub player: Player,
        /// Weapons, by id.
        #[serde(default)]
        pub weapon: BTreeMap<String, Weapon>,
        /// A boss fight. Give either this or `elite`.
        pub boss: Option<Boss>,
        /// A fight against one elite. Give either this or `boss`.
        pub elite: Option<Elite>,
        /// Enemy types, by id.
        #[serde(default)]
        pub enemy: BTreeMap<String, Enemy>,
        /// Enemy attacks, by id.
        #[serde(default)]
        pub ability: BTreeMap<String, Ability>,
        /// Waves of adds, by name. Those due on one tick spawn in the order of their names.
        #[serde(default)]
        pub wave: BTreeMap<String, Wave>,
        /// Scales every enemy but the boss's bodies.
        #[serde(default)]
        pub world: World,
        /// What each rarity does to the elite.
        #[serde(default)]
        pub rarity: BTreeMap<Rarity, Tier>,
        /// How an elite's affixes are drawn.
        #[serde(default)]
        pub roll: Roll,
        /// Caps, switches and open questions.
        #[serde(default)]
        pub rules: Rules,
        /// Each affix's parameters, for the whole scenario.
        #[serde(default)]
        pub affix: AffixOverrides,
        /// Affixes and interactions of your own.
        #[serde(default, skip_serializing_if = "Definitions::is_empty")]
        pub define: Definitions,
        /// The ranges that `check` requires metrics to lie in.
        #[serde(default, skip_serializing_if = "Targets::is_empty")]
        pub targets: Targets,
        /// How far `check` lets a metric move from its baseline.
        #[serde(default, skip_serializing_if = "Tolerances::is_empty")]
        pub tolerances: Tolerances,
        /// The range of each guessed input, for `sensitivity`.
        #[serde(default, skip_serializing_if = "Uncertainty::is_empty")]
        pub uncertainty: Uncertainty,
        /// Named bundles of overrides, applied with `--variant NAME`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub variant: BTreeMap<String, Map<String, Value>>,
    }

    #[serde(default)]
    pub struct Run {
        /// How many fights `run` simulates.
        pub fights: Fights,
        /// With the scenario and a fight's index, decides the whole fight.
        pub seed: Seed,
        /// Seconds after which a fight is a timeout.
        pub time_limit: Seconds,
        /// Ticks a second.
        pub tick_rate: TickRate,
    }

    #[serde(default)]
    pub struct World {
        /// Multiplies HP.
        pub hp_mult: Positive,
        /// Multiplies the damage of abilities.
        pub damage_mult: Factor,
    }

    #[serde(default)]
    pub struct Rules {
        /// Seconds for which a new enemy cannot be hit.
        pub spawn_immunity: Seconds,
        /// With this many enemies alive, new anchors and adds are skipped, and a swap is an error.
        pub enemy_cap: AtLeastOne,
        /// Drops past this many in one fight are lost.
        pub prop_cap: Count,
        /// Interactions that have no effect and count nothing.
        pub interactions_off: Vec<String>,
        /// Whether the two boosts to `regenerating` multiply.
        pub regen_doublings_stack: bool,
        /// Whether a phasing window leaves `hardened` at its peak permanently.
        pub hardened_prelock_lasts: bool,
        /// Whether `gravity_well` also widens the burst on death.
        pub gravity_widens_death_burst: bool,
    }
}

impl Document {
    pub fn check_format(&self, diagnostics: &mut DiagnosticCollector) {
        if self.format > FORMAT {
            let message = format!("affix-sim {} reads scenarios up to format {FORMAT}; upgrade it", crate::VERSION);
            diagnostics.add_unless_suppressed(key!("format"), message);
        }
    }

    /// Whether `elite.affixes` or `elite.rolled` selects one affix set.
    pub fn is_affix_set_forced(&self) -> bool {
        self.elite.as_ref().is_some_and(|elite| elite.affixes.is_some() || elite.rolled.is_some())
    }

    /// Writes out the default of every affix parameter in `affix`, so that each is an input with a value.
    pub fn fill_defaults(&mut self) {
        for id in BUILTIN.affix.keys().chain(self.define.affix.keys()) {
            for parameter in self.define.list_parameters(id).iter() {
                let values = self.affix.0.entry(id.clone()).or_default();
                if let Some(value) = values.get(&parameter.name).or(parameter.default.as_ref()) {
                    values.insert(parameter.name.clone(), parameter.normalize(value));
                }
                for values in self.enemy.values_mut().filter_map(|enemy| enemy.affix.0.get_mut(id)) {
                    values.get_mut(&parameter.name).into_iter().for_each(|value| *value = parameter.normalize(value));
                }
            }
        }
    }
}

impl Rules {
    /// The switches that a definition can read as `"$rules.NAME"`. No name contains an affix's id, so that renaming a
    /// copy of the built-in definitions leaves them intact.
    pub fn list_switches(&self) -> [(&'static str, bool); 3] {
        [
            ("doublings_stack", self.regen_doublings_stack),
            ("prelock_lasts", self.hardened_prelock_lasts),
            ("widens_death_burst", self.gravity_widens_death_burst),
        ]
    }
}

impl Default for Run {
    fn default() -> Self {
        Self { fights: Fights(1_000_000), seed: Seed(1), time_limit: Seconds(300.0), tick_rate: TickRate(60.0) }
    }
}

impl Default for World {
    fn default() -> Self {
        Self { hp_mult: default_hp_multiplier(), damage_mult: default_factor() }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            spawn_immunity: Seconds(0.0),
            enemy_cap: AtLeastOne(256),
            prop_cap: Count(48),
            interactions_off: vec![],
            regen_doublings_stack: true,
            hardened_prelock_lasts: false,
            gravity_widens_death_burst: false,
        }
    }
}
