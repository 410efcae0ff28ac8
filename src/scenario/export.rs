//! Affix and interaction definitions for reference: their properties, their TOML text, and their JSON Schema.

use super::compile::get_builtin_catalog;
use super::load::ScenarioSource;
use super::schema::affix_parameters::{ParameterSpec, generate_parameters_schema};
use super::schema::builtin::iter_builtin_sources;
use super::schema::definition::{AffixDefinition, Definitions, EffectDefinition};
use super::schema::reference::generate_editor_schema;
use super::source::key::key;
use super::source::literal::format_toml_value;
use crate::catalog::{AffixInfo, AffixSet, Catalog, InteractionInfo};
use crate::error::{Result, bail};
use serde::Serialize;
use serde_json::{Value as Json, json};
use std::borrow::Cow;
use std::sync::Arc;

const TOML_HEADER: &str = "\
# Definitions from affix-sim. An id can be defined only once, so replace each one, wherever it occurs, with a new id.
# Then list this file under `include`.";

/// A point in the fight at which an affix acts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Hook {
    Spawn,
    Update,
    Filter,
    HitDealt,
    AllyDeath,
    Death,
}

impl Hook {
    fn is_used_by(self, effect: &EffectDefinition) -> bool {
        let (trigger, action) = (effect.get_text("on"), effect.get_text("action"));
        match self {
            Self::Spawn => trigger == Some("spawn"),
            Self::Update => {
                let is_evaluated = ["when", "cycle", "particles"].iter().any(|name| effect.0.contains_key(*name));
                matches!(trigger, Some("timer" | "hp_below"))
                    || matches!(action, Some("regenerate" | "aura" | "swap" | "ramp"))
                    || (trigger.is_none() && is_evaluated)
            }
            Self::Filter => {
                trigger == Some("hit_taken")
                    || matches!(action, Some("immune" | "ramp"))
                    || effect.get_text("stat") == Some("damage_taken")
            }
            Self::HitDealt => trigger == Some("hit_dealt"),
            Self::AllyDeath => trigger == Some("ally_death"),
            Self::Death => trigger == Some("death"),
        }
    }
}

/// A selection from the built-in definitions and those of one file.
pub struct DefinitionSelection {
    pub catalog: Arc<Catalog>,
    definitions: Definitions,
    selected_affixes: AffixSet,
}

impl DefinitionSelection {
    /// All built-in definitions.
    pub fn builtin() -> Self {
        Self::new(get_builtin_catalog(), Definitions::default())
    }

    /// All built-in definitions and those of `source`, which is a scenario or a file that describes no fight.
    pub(crate) fn load(source: ScenarioSource) -> Result<Self> {
        let (catalog, definitions) = source.load_definitions()?;
        Ok(Self::new(catalog, definitions))
    }

    fn new(catalog: Arc<Catalog>, definitions: Definitions) -> Self {
        Self { selected_affixes: catalog.affix_ids().collect(), catalog, definitions }
    }

    /// Selects the affixes in `ids`, or all if it is empty. An interaction's id stands for its affixes.
    pub fn select(mut self, ids: &[String]) -> Result<Self> {
        let mut affixes = vec![];
        for id in ids {
            match (self.catalog.find_affix(id), self.catalog.find_interaction(id)) {
                (Ok(affix), _) => affixes.push(affix),
                (_, Ok(interaction)) => affixes.extend(&self.catalog.interaction(interaction).affixes),
                (Err(message), _) => bail!("{message}"),
            }
        }
        if !affixes.is_empty() {
            self.selected_affixes = affixes.into_iter().collect();
        }
        Ok(self)
    }

    /// The selected affixes, by descending priority.
    pub fn list_affixes(&self) -> Vec<&AffixInfo> {
        self.selected_affixes.iter().map(|id| self.catalog.affix(id)).collect()
    }

    /// The interactions among the selected affixes.
    pub fn list_interactions(&self) -> Vec<&InteractionInfo> {
        self.catalog.interactions_among(self.selected_affixes).iter().map(|id| self.catalog.interaction(id)).collect()
    }

    pub fn get_definition(&self, affix: &AffixInfo) -> &AffixDefinition {
        self.definitions.find_affix(&affix.id).expect("each affix of the catalog has a definition")
    }

    pub fn list_parameters(&self, affix: &AffixInfo) -> Cow<'static, [ParameterSpec]> {
        self.definitions.list_parameters(&affix.id)
    }

    /// The hooks in which the affix's own effects run. Drops count as [`Hook::Death`].
    pub fn list_hooks(&self, affix: &AffixInfo) -> Vec<Hook> {
        let effects = &self.get_definition(affix).effects;
        let is_used = |hook: &Hook| {
            (*hook == Hook::Death && affix.drops.is_some()) || effects.iter().any(|effect| hook.is_used_by(effect))
        };
        <Hook as strum::VariantArray>::VARIANTS.iter().copied().filter(is_used).collect()
    }

    /// The selected definitions as a TOML file.
    pub fn to_toml(&self) -> String {
        let affixes = self
            .list_affixes()
            .into_iter()
            .map(|affix| format_definition("affix", &affix.id, self.get_definition(affix)));
        let interactions = self.list_interactions().into_iter().map(|interaction| {
            format_definition("interaction", &interaction.id, self.definitions.find_interaction(&interaction.id))
        });
        let tables: Vec<_> = [TOML_HEADER.to_owned()].into_iter().chain(affixes).chain(interactions).collect();
        tables.join("\n\n") + "\n"
    }

    /// The JSON Schema of the table `[affix.ID]`.
    pub fn generate_parameters_schema(&self, affix_id: &str) -> Json {
        generate_parameters_schema(&self.definitions, affix_id)
    }

    /// The JSON Schema of a scenario file, with the parameters of each defined affix.
    pub fn generate_schema(&self) -> Json {
        let mut schema = generate_editor_schema();
        for id in self.definitions.affix.keys() {
            let parameters = self.generate_parameters_schema(id);
            schema["properties"]["affix"]["properties"][id] = parameters.clone();
            schema["properties"]["enemy"]["additionalProperties"]["properties"]["affix"]["properties"][id] = parameters;
        }
        schema
    }
}

/// The table `[define.KIND.ID]`. A built-in definition is printed as it is written.
fn format_definition(kind: &str, id: &str, definition: impl Serialize) -> String {
    if let Some((_, text)) = iter_builtin_sources(kind).find(|(builtin_id, _)| *builtin_id == id) {
        return text.to_owned();
    }
    let mut text = format!("[{}]", key!("define", kind, id));
    for (name, value) in json!(definition).as_object().into_iter().flatten() {
        match value {
            Json::Null => {}
            Json::Object(table) if table.is_empty() => {}
            Json::Array(items) if items.is_empty() => {}
            Json::Array(effects) if name == "effects" => {
                let lines = effects.iter().map(|effect| format!("    {},\n", format_toml_value(Some(effect))));
                text += &format!("\neffects = [\n{}]", lines.collect::<String>());
            }
            value => text += &format!("\n{name} = {}", format_toml_value(Some(value))),
        }
    }
    text
}
