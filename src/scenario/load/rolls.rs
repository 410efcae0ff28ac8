//! Loads the rules of the roll, from a whole scenario or from a file that describes no fight.

use super::files::ScenarioSource;
use super::layers::{Layers, read_document};
use super::pipeline::load_with_variants;
use crate::catalog::Catalog;
use crate::error::{Error, Fault, Result, bail};
use crate::roll::RollRules;
use crate::scenario::compile;
use crate::scenario::content::Content;
use crate::scenario::schema::definition::Definitions;
use crate::scenario::schema::document::Document;
use crate::scenario::schema::reference::SCHEMA;
use crate::scenario::schema::validation::create_placeholder;
use crate::scenario::source::diagnostics::DiagnosticCollector;
use crate::scenario::source::key::KeyPath;
use crate::scenario::source::tree::Node;
use serde_json::{Value as Json, json};
use std::sync::Arc;

impl ScenarioSource {
    /// The rules of the roll, the warnings that concern them, and the seed. The file need not describe a fight.
    pub fn compile_roll_rules(self) -> Result<(RollRules, Vec<Fault>, u64)> {
        let mut diagnostics = DiagnosticCollector::default();
        let (document, tree) = if self.is_roll_only() {
            self.read_roll_document(&mut diagnostics)?
        } else {
            (select_rolling_document(&load_with_variants(&self)?.content)?.clone(), Node::clone(&self.tree))
        };
        let catalog = compile::compile_catalog(&document, &mut diagnostics);
        let mut rules = compile::roll::compile_roll_rules(&catalog, &document.roll, &document.rarity, &mut diagnostics);
        if !diagnostics.is_empty() {
            return Err(Error::Scenario(diagnostics.locate(&tree)));
        }
        rules.declared_archetypes.extend(document.enemy.keys().cloned());
        let unrelated = self.overrides.iter().filter(|change| !affects_rolls(&change.key));
        let warnings = unrelated.map(|change| change.create_unused_warning("it is not part of the roll")).collect();
        Ok((rules, warnings, document.run.seed.0))
    }

    /// The catalog, and the file's own definitions. Of two stages that define one id, the first counts.
    pub(crate) fn load_definitions(self) -> Result<(Arc<Catalog>, Definitions)> {
        if self.is_roll_only() {
            let mut diagnostics = DiagnosticCollector::default();
            let (document, tree) = self.read_roll_document(&mut diagnostics)?;
            let catalog = compile::compile_catalog(&document, &mut diagnostics);
            if !diagnostics.is_empty() {
                return Err(Error::Scenario(diagnostics.locate(&tree)));
            }
            return Ok((catalog, document.define));
        }
        let (loaded, mut definitions) = (load_with_variants(&self)?, Definitions::default());
        for document in loaded.content.list_documents().into_iter().rev() {
            definitions.affix.extend(document.define.affix.clone());
            definitions.interaction.extend(document.define.interaction.clone());
        }
        Ok((loaded.plan.catalog, definitions))
    }

    fn is_roll_only(&self) -> bool {
        ["player", "boss", "elite", "level"].iter().all(|name| self.tree.child(name).is_none())
    }

    /// Validates a file without a player as a scenario with a placeholder for one.
    fn read_roll_document(&self, diagnostics: &mut DiagnosticCollector) -> Result<(Document, Node)> {
        let mut tree = Layers::merge(self)?.fights.remove(0).merged;
        let player = json!({ "player": create_placeholder(&SCHEMA["properties"]["player"]) });
        tree.merge(Node::from_json(&player, &tree.origin).expect("a table is not null"));
        let document = read_document(&tree, diagnostics)?;
        document.check_format(diagnostics);
        Ok((document, tree))
    }
}

/// The document whose roll a scenario uses. The elite stages of a level must agree on it.
fn select_rolling_document(content: &Content) -> Result<&Document> {
    let describe_roll = |document: &Document| -> Json {
        json!([document.roll, document.rarity.values().map(|tier| &tier.affix_count).collect::<Vec<_>>()])
    };
    let mut elites = content.list_documents().into_iter().filter(|document| document.elite.is_some());
    let first = elites.next().unwrap_or(content.get_first_document());
    if elites.any(|other| describe_roll(other) != describe_roll(first)) {
        bail!("the stages of this level roll affixes by different rules; name the scenario of one stage");
    }
    Ok(first)
}

/// Whether a change to `key` can affect the odds, the rolls that are drawn, or the archetypes that a log may name.
fn affects_rolls(key: &KeyPath) -> bool {
    let key = key.split_stage().map_or_else(|| key.clone(), |(_, key)| key);
    matches!(
        key.parts()[..],
        ["roll" | "define" | "level", ..]
            | ["rarity" | "run" | "enemy"]
            | ["rarity" | "enemy", _]
            | ["rarity", _, "affix_count", ..]
            | ["run", "seed"]
    )
}
