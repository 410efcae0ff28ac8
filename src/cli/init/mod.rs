//! `affix-sim init`.

mod github;

use super::args::format_path_argument;
use super::{Console, Result, Verdict};
use crate::error::{Error, IoContext};
use crate::report::format_command;
use crate::store::staging::PendingFile;
use std::path::{Path, PathBuf};

macro_rules! embed_scenarios {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../../scenarios/", $name)))),*] };
}

const STARTER: &str = "starter.toml";

/// Each file under `scenarios/`, with its contents.
const SHIPPED_FILES: &[(&str, &str)] = &embed_scenarios![
    "starter.toml",
    "mech.toml",
    "elites.toml",
    "lab.toml",
    "level.toml",
    "killer-croc.toml",
    "hive-queen.toml",
    "junkrat-captains.toml",
    "mirror-warden.toml",
    "game/base.toml",
    "game/bosses.toml",
    "game/enemies.toml",
    "game/packs.toml",
    "game/ship.toml",
    "game/skills.toml",
    "game/weapons.toml",
];

/// Write the shipped scenarios, and optionally a CI workflow that gates them. Overwrites nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  affix-sim init\n  affix-sim init --ci github")]
pub struct Args {
    /// The directory for the scenarios
    #[arg(default_value = "scenarios", value_name = "DIR")]
    directory: PathBuf,
    /// Also add a .gitignore, and a workflow that runs `check` nightly and on pull requests
    #[arg(long, value_name = "SYSTEM")]
    ci: Option<CiSystem>,
    #[command(flatten)]
    archive: github::PinnedArchive,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CiSystem {
    /// GitHub Actions
    Github,
}

/// What `init` did with one file.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum FileAction {
    Wrote,
    Updated,
    Kept,
}

fn create_if_absent(path: &Path, contents: &str) -> Result<FileAction> {
    let exists = || path.symlink_metadata().is_ok();
    if exists() {
        return Ok(FileAction::Kept);
    }
    PendingFile::new(path)?.update(|_| {
        if exists() {
            let message = "another process created it; run `init` again".to_owned();
            return Err(Error::OutputConflict { path: path.to_owned(), message });
        }
        Ok(contents.into())
    })?;
    Ok(FileAction::Wrote)
}

/// Appends the ignore patterns to the file at `path`, and keeps its existing bytes.
fn extend_gitignore(path: &Path) -> Result<FileAction> {
    if !path.exists() {
        return create_if_absent(path, &github::format_gitignore_addition(""));
    }
    let existing = std::fs::read(path).with_io_context("read", path)?;
    let addition = github::format_gitignore_addition(&String::from_utf8_lossy(&existing));
    if addition.is_empty() {
        return Ok(FileAction::Kept);
    }
    PendingFile::new(path)?.write(&[&existing, addition.as_bytes()].concat())?;
    Ok(FileAction::Updated)
}

impl Args {
    pub fn execute(self, console: Console) -> Result<Verdict> {
        let workflow = self.ci.map(|CiSystem::Github| github::format_workflow(&self.directory, &self.archive));
        let workflow = workflow.transpose()?;

        let mut actions = vec![];
        for (name, contents) in SHIPPED_FILES {
            let path = self.directory.join(name);
            actions.push((create_if_absent(&path, contents)?, path));
        }
        let next_steps = match workflow {
            None => self.format_run_hint(),
            Some(workflow) => {
                let [gitignore_path, workflow_path] = [".gitignore", github::WORKFLOW_PATH].map(PathBuf::from);
                actions.push((extend_gitignore(&gitignore_path)?, gitignore_path));
                let workflow_action = create_if_absent(&workflow_path, &workflow)?;
                actions.push((workflow_action, workflow_path));
                self.format_gate_hint(workflow_action)
            }
        };
        if !console.quiet {
            let lines = actions.iter().map(|(action, path)| format!("{action:7} {}\n", path.display()));
            console.print(&format!("{}\n{next_steps}", lines.collect::<String>()))?;
        }
        Ok(Verdict::Pass)
    }

    fn format_run_hint(&self) -> String {
        let starter = format_path_argument(&self.directory.join(STARTER));
        format!("Next: edit {starter}, and run it with\n  {}\n", format_command(["affix-sim", "run", &starter]))
    }

    fn format_gate_hint(&self, workflow_action: FileAction) -> String {
        let path = github::WORKFLOW_PATH;
        let pin_hint = match (workflow_action, self.archive.is_set()) {
            (FileAction::Kept, true) => {
                format!("{path} exists, so --archive-url was not applied: edit the pinned release there.\n")
            }
            (FileAction::Wrote, false) => format!(
                "The workflow fails until {path} pins a release: set AFFIX_SIM_ARCHIVE_URL and\n\
                 AFFIX_SIM_ARCHIVE_SHA256 there to the x86_64 Linux archive of affix-sim {}.\n",
                crate::VERSION
            ),
            _ => String::new(),
        };
        let update = format_command(["affix-sim", "check", &format_path_argument(&self.directory), "--update"]);
        format!("{pin_hint}Next: write the baselines, and commit them with these files\n  {update}\n")
    }
}
