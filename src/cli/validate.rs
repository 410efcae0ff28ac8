//! `affix-sim validate`.

use super::args::OverrideArgs;
use super::{Console, Result, Verdict};
use crate::scenario::ScenarioSource;
use std::path::PathBuf;

/// Report the errors and warnings in scenarios, without running them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim validate scenarios/*.toml")]
pub struct Args {
    /// The scenarios' TOML files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    changes: OverrideArgs,
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let mut verdict = Verdict::Pass;
        for file in &self.files {
            match self.changes.read_source(Some(file)).and_then(ScenarioSource::compile_with_variants) {
                Ok(_) if console.quiet => {}
                Ok(scenario) => {
                    console.warn(scenario.warnings());
                    console.print(&format!("{}: valid\n", file.display()))?;
                }
                Err(error) => {
                    console.error(&error);
                    verdict = Verdict::Error;
                }
            }
        }
        Ok(verdict)
    }
}
