//! `affix-sim odds`.

use super::args::OverrideArgs;
use super::{Console, Result, Verdict};
use crate::batch::Runner;
use crate::error::Fault;
use crate::report::pages::odds::{
    MAX_SHOWN_ROW_COUNT, build_listing_blocks, build_presence_blocks, build_summary_blocks,
};
use crate::roll::Rarity;
use crate::study::odds::{Cell, OddsCalculator, OddsOptions};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Print the exact odds of the elite roll, as fractions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim odds --rarity epic --archetype charger --has hardened,regenerating")]
pub struct Args {
    /// A scenario, or a file with only [roll] and [rarity] [default: the game's rules]
    scenario: Option<PathBuf>,
    /// Only this rarity
    #[arg(long)]
    rarity: Option<Rarity>,
    /// Only this archetype. One that [roll] does not name, such as `none`, has the default weights and no bias
    #[arg(long)]
    archetype: Option<String>,
    /// Give the probability that all of these affixes are present
    #[arg(long, value_name = "A,B")]
    has: Option<String>,
    /// Print JSON, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    changes: OverrideArgs,
}

/// Prints one cell as an object, and several as `{ "cells": [...] }`.
fn print_cells(console: Console, cells: &[Cell<impl Serialize>]) -> Result<()> {
    match cells {
        [cell] => console.print_json(cell),
        _ => console.print_json(&BTreeMap::from([("cells", cells)])),
    }
}

impl Args {
    /// Any name is a valid archetype, so a typo would otherwise go unnoticed.
    fn check_archetype(&self, calculator: &OddsCalculator) -> Option<Fault> {
        let (name, intended) = (self.archetype.as_ref()?, calculator.find_intended_archetype()?);
        let message = format!("`{name}` has no bias and the default weights; did you mean `{intended}`?");
        Some(Fault { source: "--archetype".into(), line: None, key: String::new(), message })
    }

    pub fn execute(self, console: Console) -> Result<Verdict> {
        let (rules, mut warnings, _) = self.changes.read_source(self.scenario.as_deref())?.compile_roll_rules()?;
        let options = OddsOptions { rarity: self.rarity, archetype: self.archetype.clone() };
        let (calculator, runner) = (OddsCalculator::from_rules(&rules, options), Runner::default());
        warnings.extend(self.check_archetype(&calculator));
        console.warn(&warnings);

        let is_one_cell = self.rarity.is_some() && (self.archetype.is_some() || rules.archetypes().count() == 1);
        if let Some(list) = &self.has {
            let affixes: Vec<_> = list.split([',', '+']).map(str::trim).collect();
            let cells = calculator.compute_presence(&runner, &affixes)?;
            if self.json { print_cells(console, &cells) } else { console.print_blocks(&build_presence_blocks(&cells)) }
        } else if self.json {
            print_cells(console, &calculator.list_odds(&runner, usize::MAX)?)
        } else if is_one_cell {
            console.print_blocks(&build_listing_blocks(&calculator.list_odds(&runner, MAX_SHOWN_ROW_COUNT)?))
        } else {
            console.print_blocks(&build_summary_blocks(&calculator.summarize_odds(&runner)?))
        }?;
        Ok(Verdict::Pass)
    }
}
