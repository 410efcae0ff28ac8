//! [`Scenario`]: validated content with its plan.

#[cfg(feature = "cli")]
use super::compile::{lint, parse_color};
use super::content::Content;
use super::load::{Loaded, ScenarioSource, load_scenario, load_with_variants};
#[cfg(feature = "cli")]
use super::schema::enemies::Body;
use super::schema::gate::{Targets, Tolerances};
use super::schema::uncertainty::Uncertainty;
use super::source::diagnostics::DiagnosticCollector;
use super::source::key::KeyPath;
use super::source::overrides::Override;
use super::source::tree::{Node, Origin};
use crate::error::{Error, Fault, Result};
use crate::plan::Plan;
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

/// A validated scenario, ready to be simulated: a boss, an elite or a level.
#[derive(Clone, Debug)]
pub struct Scenario {
    source: ScenarioSource,
    pub(super) content: Content,
    pub(crate) plan: Plan,
    variant_names: Vec<String>,
    /// Computed on first use in a scenario from [`Self::with_parameters`].
    warnings: OnceLock<Vec<Fault>>,
}

impl ScenarioSource {
    /// Validates and compiles the scenario.
    pub fn compile(self) -> Result<Scenario> {
        load_scenario(&self).map(|loaded| Scenario::new(self, loaded))
    }

    /// As [`Self::compile`], and also validates each variant that the scenario defines.
    pub fn compile_with_variants(self) -> Result<Scenario> {
        load_with_variants(&self).map(|loaded| Scenario::new(self, loaded))
    }
}

impl Scenario {
    fn new(source: ScenarioSource, Loaded { content, plan, warnings, variant_names }: Loaded) -> Self {
        Self { source, content, plan, variant_names, warnings: warnings.into() }
    }

    /// Reads a scenario file with its includes and, for a level, its stages.
    ///
    /// # Errors
    /// If a file cannot be read, or with every error that can be found in the scenario and its variants.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ScenarioSource::read(path.as_ref())?.compile_with_variants()
    }

    /// Reads a scenario from TOML text. Its paths are relative to the working directory.
    ///
    /// # Errors
    /// As [`Scenario::load`].
    pub fn from_toml(text: &str) -> Result<Self> {
        ScenarioSource::parse(text)?.compile_with_variants()
    }

    /// This scenario with one key changed: `KEY=VALUE`, or a relative change with `*=`, `/=`, `+=` or `-=`.
    ///
    /// # Errors
    /// If the key is unknown or the value is invalid for it.
    pub fn set(&self, key_and_value: &str) -> Result<Self> {
        self.with([key_and_value.parse()?])
    }

    /// This scenario with `[variant.NAME]` applied over its earlier variants and beneath its changed keys.
    ///
    /// # Errors
    /// If there is no such variant, or the result is invalid.
    pub fn variant(&self, name: &str) -> Result<Self> {
        let mut source = self.source.clone();
        source.variants.push(name.to_owned());
        source.compile()
    }

    /// This scenario with further overrides.
    pub(crate) fn with(&self, overrides: impl IntoIterator<Item = Override>) -> Result<Self> {
        let mut source = self.source.clone();
        source.overrides.extend(overrides);
        source.compile()
    }

    /// Compiles `values`, which is [`Self::to_json`] with `overrides` applied, without merging or validating files.
    pub(super) fn with_json(&self, values: &Json, overrides: Vec<Override>, origin: Origin) -> Result<Self> {
        let content = Content::from_json(values)
            .map_err(|error| Error::Scenario(vec![origin.create_diagnostic(&KeyPath::default(), error.to_string())]))?;
        let mut errors: Vec<_> = content.list_documents().iter().map(|_| DiagnosticCollector::default()).collect();
        let mut level_errors = DiagnosticCollector::default();
        let plan = content.compile(&mut errors, &mut level_errors);
        let tree = Node::empty(origin);
        let errors: BTreeSet<_> = errors.into_iter().chain([level_errors]).flat_map(|e| e.locate(&tree)).collect();
        if !errors.is_empty() {
            return Err(Error::Scenario(errors.into_iter().collect()));
        }
        let mut source = self.source.clone();
        source.overrides.extend(overrides);
        Ok(Self { source, content, plan, variant_names: self.variant_names.clone(), warnings: OnceLock::new() })
    }

    /// The value of `name`, or else the file's stem.
    pub fn name(&self) -> &str {
        self.content.get_name().unwrap_or(&self.source.stem)
    }

    /// The value of `run.fights`. For a level it counts attempts.
    pub fn fights(&self) -> u64 {
        self.content.get_first_document().run.fights.0
    }

    /// Whether the scenario is a `[level]`.
    pub fn is_level(&self) -> bool {
        self.content.is_level()
    }

    /// The variants that the scenario defines, sorted. A level also has those of its stages.
    pub fn variant_names(&self) -> Vec<&str> {
        self.variant_names.iter().map(String::as_str).collect()
    }

    /// Settings that have no effect, such as a weapon that is never in range.
    pub fn warnings(&self) -> &[Fault] {
        self.warnings.get_or_init(|| load_scenario(&self.source).map_or_default(|loaded| loaded.warnings))
    }

    /// The scenario as one self-contained file, with includes, stages, changes and defaults written out.
    pub fn to_toml(&self) -> String {
        self.content.to_toml()
    }

    /// The resolved scenario, with null for an optional key that is not set.
    pub(crate) fn to_json(&self) -> Json {
        self.content.to_json()
    }

    /// The file's stem, and the variants and overrides that were applied.
    pub(crate) fn source(&self) -> &ScenarioSource {
        &self.source
    }

    /// The `[targets]` table. For a level, the level's own.
    pub(crate) fn targets(&self) -> &Targets {
        &self.content.get_first_document().targets
    }

    /// The `[tolerances]` table. For a level, the level's own.
    pub(crate) fn tolerances(&self) -> &Tolerances {
        &self.content.get_first_document().tolerances
    }

    /// The `[uncertainty]` table. For a level, the level's own.
    pub(crate) fn uncertainty(&self) -> &Uncertainty {
        &self.content.get_first_document().uncertainty
    }

    /// Every entry of `assumed`, used or not. For a level, those of its stages too.
    #[cfg(feature = "cli")]
    pub(crate) fn list_all_assumed(&self) -> Vec<&str> {
        remove_duplicates(self.content.list_documents().into_iter().flat_map(|document| &document.assumed))
    }

    /// The entries of `assumed` that can affect a fight. A shared file lists others too.
    #[cfg(feature = "cli")]
    pub(crate) fn assumed(&self) -> Vec<&str> {
        let plans = self.content.list_fight_plans(&self.plan);
        remove_duplicates(self.content.list_documents().into_iter().zip(&plans).flat_map(|(document, plan)| {
            let is_used = |key: KeyPath| lint::find_unused_reason(&key, document, plan).is_none();
            document.assumed.iter().filter(move |key| key.parse().ok().is_none_or(is_used))
        }))
    }

    /// The `display_name` and `bar_color` of the first body on the boss's bar. An elite and a level have neither.
    #[cfg(feature = "cli")]
    pub(crate) fn get_boss_appearance(&self) -> (Option<&str>, Option<[u8; 3]>) {
        let Content::Encounter(document) = &self.content else { return (None, None) };
        let mut bodies = document.boss.iter().flat_map(|boss| &boss.bodies).map(Body::to_placed_body);
        let host = bodies.find(|body| body.shares_health).map(|body| &document.enemy[&body.enemy]);
        let color = host.and_then(|host| parse_color(host.bar_color.as_ref()?));
        (host.and_then(|host| host.display_name.as_deref()), color)
    }
}

#[cfg(feature = "cli")]
fn remove_duplicates<'a>(keys: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    keys.map(String::as_str).filter(|key| seen.insert(*key)).collect()
}
