//! The commands that describe the tool itself.

use super::export::overwrite_refused_error;
use super::{Cli, Console, Result, Verdict};
use crate::error::IoContext;
use crate::report::{Block, pages};
use crate::scenario::export::DefinitionSelection;
use crate::scenario::{Scenario, ScenarioSource};
use crate::store::output_directory::write_json;
use crate::store::staging::PendingFile;
use clap::CommandFactory;
use encoding_rs_io::DecodeReaderBytes;
use serde_json::Value;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Show the catalog: each affix's priority, hooks, parameters, colour and drops, and the interactions
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  affix-sim affixes\n  affix-sim affixes phasing hardened --toml\n  \
    affix-sim affixes --scenario scenarios/lab.toml")]
pub struct Affixes {
    /// Show only these affixes, and the interactions among them
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Also show the affixes and interactions that this file defines
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Print the definitions, as a file that can be included once its ids are changed
    #[arg(long, conflicts_with = "json")]
    toml: bool,
    /// Print JSON, and nothing else
    #[arg(long)]
    json: bool,
}

/// List the metrics that every command, target and table uses
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim metrics scenarios/mech.toml")]
pub struct Metrics {
    /// A scenario, to list the metrics of its later phases too
    scenario: Option<PathBuf>,
    /// Print JSON, and nothing else
    #[arg(long)]
    json: bool,
}

/// Print the scenario format as a JSON Schema, for completion in editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim schema --out affix-sim.schema.json")]
pub struct Schema {
    /// Also describe the parameters of the affixes that this file defines
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Write it to this file, as UTF-8. Replaces only an earlier schema
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(affix-sim completions bash)")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

/// The built-in definitions, and those of the file at `path`.
fn load_definitions(path: Option<&Path>) -> Result<DefinitionSelection> {
    match path {
        Some(path) => DefinitionSelection::load(ScenarioSource::read(path)?),
        None => Ok(DefinitionSelection::builtin()),
    }
}

impl Affixes {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let selection = load_definitions(self.scenario.as_deref())?.select(&self.ids)?;
        if self.toml {
            console.print(&selection.to_toml())
        } else if self.json {
            console.print_json(&pages::reference::build_affix_json(&selection))
        } else {
            console.print_blocks(&pages::reference::build_affix_blocks(&selection))
        }?;
        Ok(Verdict::Pass)
    }
}

impl Metrics {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let scenario = self.scenario.map(Scenario::load).transpose()?;
        let table = pages::reference::build_metric_table(
            &scenario.map_or_else(|| crate::scenario::build_default_schema().into(), |scenario| scenario.plan.schema),
        );
        if self.json { console.print_json(&table) } else { console.print_blocks(&[Block::Table(table, usize::MAX)]) }?;
        Ok(Verdict::Pass)
    }
}

impl Schema {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let schema = load_definitions(self.scenario.as_deref())?.generate_schema();
        match self.out {
            Some(path) => write_schema(&path, &schema),
            None => console.print_json(&schema),
        }?;
        Ok(Verdict::Pass)
    }
}

/// An existing file is replaced only if it is empty, or is a schema with the same title.
fn write_schema(path: &Path, schema: &Value) -> Result<()> {
    PendingFile::new(path)?.update(|path| {
        let is_schema = |json: Value| json.get("$schema").is_some() && json["title"] == schema["title"];
        if path.exists() {
            let mut previous = String::new();
            // PowerShell 5 writes UTF-16 with a byte order mark.
            let read = File::open(path).and_then(|file| DecodeReaderBytes::new(file).read_to_string(&mut previous));
            if read.is_err() || !(previous.is_empty() || serde_json::from_str(&previous).is_ok_and(is_schema)) {
                return Err(overwrite_refused_error(path));
            }
        }
        let mut bytes = vec![];
        write_json(&mut bytes, schema).with_io_context("write", path)?;
        Ok(bytes)
    })
}

impl Completions {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut Cli::command(), "affix-sim", &mut script);
        console.print(&String::from_utf8_lossy(&script)).map(|()| Verdict::Pass)
    }
}
