//! The flags that commands share, so that each means the same everywhere.

use super::Console;
use crate::base::get_file_stem;
use crate::base::limits;
use crate::error::Result;
use crate::error::bail;
use crate::scenario::{Override, Scenario, ScenarioSource, key, parse_count};
use std::path::{Path, PathBuf};

/// Changes to a scenario.
#[derive(Clone, Default, clap::Args)]
pub struct OverrideArgs {
    /// Change a key of the scenario, as in boss.hp_mult=6, or relatively with *=, /=, += or -=. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = |text: &str| Override::parse("--set", text), display_order = 100)]
    pub set: Vec<Override>,
    /// Apply the scenario's [variant.NAME], before any --set. May be repeated: later over earlier
    #[arg(long = "variant", value_name = "NAME", display_order = 101)]
    pub variants: Vec<String>,
}

/// The flags of commands that draw at random.
#[derive(Clone, clap::Args)]
pub struct SimulationArgs {
    #[command(flatten)]
    pub changes: OverrideArgs,
    /// The seed, instead of the scenario's run.seed
    #[arg(long, value_parser = parse_count, allow_negative_numbers = true, display_order = 103)]
    pub seed: Option<u64>,
    /// Worker threads, up to one for each core; results never depend on them [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=limits::THREADS as i64))]
    #[arg(allow_negative_numbers = true, display_order = 104)]
    pub threads: Option<u16>,
    /// Simulate only the elites that roll exactly this affix set, as in regenerating+volatile, or `none`
    #[arg(long, value_name = "SET", display_order = 102)]
    pub rolled: Option<String>,
}

/// The flags of commands that write a report.
#[derive(Clone, clap::Args)]
pub struct Output {
    /// The output directory. Earlier results in it are replaced [default: under reports/]
    #[arg(long, value_name = "DIR", display_order = 200)]
    pub out: Option<PathBuf>,
    /// Print JSON, and nothing else
    #[arg(long, display_order = 201)]
    pub json: bool,
    /// Also write the charts as PNG
    #[arg(long, display_order = 202)]
    pub png: bool,
    /// Also write the tables as CSV
    #[arg(long, display_order = 203)]
    pub csv: bool,
}

/// Parses a number of fights or rolls.
pub fn parse_sample_count(text: &str) -> Result<u64, String> {
    let count = parse_count(text)?;
    if (1..=limits::FIGHTS).contains(&count) { Ok(count) } else { Err(format!("must be from 1 to {}", limits::FIGHTS)) }
}

/// Parses a probability or a relative error: `0.001` or `0.1%`.
pub fn parse_fraction(text: &str) -> Result<f64, String> {
    let (digits, divisor) = text.trim().strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
    let fraction = digits.trim().parse::<f64>().ok().map(|number| number / divisor);
    let message = "must be above 0 and below 1; write a fraction such as 0.001, or a percentage such as 0.1%";
    fraction.filter(|fraction| (1e-12..1.0).contains(fraction)).ok_or_else(|| message.into())
}

impl OverrideArgs {
    /// The file at `path` with these changes, not yet compiled. Without a path, the game's defaults.
    pub fn read_source(&self, path: Option<&Path>) -> Result<ScenarioSource> {
        let mut source = path.map_or_else(|| Ok(ScenarioSource::empty()), ScenarioSource::read)?;
        (source.variants, source.overrides) = (self.variants.clone(), self.set.clone());
        Ok(source)
    }
}

impl SimulationArgs {
    /// The file at `path` with these flags applied, not yet compiled.
    pub fn read_source(&self, path: &Path) -> Result<ScenarioSource> {
        let mut source = self.changes.read_source(Some(path))?;
        source.overrides.extend(self.rolled.as_deref().map(|set| Override::from_rolled_set("--rolled", set)));
        source.overrides.extend(self.seed.map(|seed| Override::new("--seed", key!("run", "seed"), seed)));
        Ok(source)
    }

    /// Compiles the file at `path`, and prints its warnings.
    pub fn load(&self, path: &Path, console: Console) -> Result<Scenario> {
        let scenario = self.read_source(path)?.compile_with_variants()?;
        console.warn(scenario.warnings());
        Ok(scenario)
    }

    /// The arguments of `affix-sim COMMAND PATH` with these flags.
    pub fn build_command(&self, command: &str, path: &Path) -> Vec<String> {
        let flag = |name: &str, value: &dyn ToString| [name.to_owned(), value.to_string()];
        let flags = self.changes.variants.iter().map(|name| flag("--variant", name));
        let flags = flags.chain(self.changes.set.iter().map(|change| flag("--set", change)));
        let flags = flags.chain(self.rolled.iter().map(|set| flag("--rolled", set)));
        let flags = flags.chain(self.seed.iter().map(|seed| flag("--seed", seed)));
        ["affix-sim".to_owned(), command.to_owned(), format_path_argument(path)]
            .into_iter()
            .chain(flags.flatten())
            .collect()
    }
}

/// `path` in a form that cannot be parsed as a flag.
pub fn format_path_argument(path: &Path) -> String {
    let text = path.display().to_string();
    if text.starts_with('-') { format!("./{text}") } else { text }
}

/// The stem of `path`, which is one of `paths`, or the whole path if another has that stem.
pub fn label_file(path: &Path, paths: &[PathBuf]) -> String {
    let stem = get_file_stem(path);
    let is_unique = paths.iter().filter(|other| get_file_stem(other) == stem).count() == 1;
    if is_unique { stem } else { path.display().to_string() }
}

/// Rejects a file that `--observed` names twice, under any path.
pub fn check_logs_are_distinct(paths: &[PathBuf]) -> Result<()> {
    let mut resolved_paths = std::collections::BTreeSet::new();
    match paths.iter().find(|path| path.canonicalize().is_ok_and(|resolved| !resolved_paths.insert(resolved))) {
        Some(path) => {
            bail!("--observed names {} twice, which would count its records twice; remove one", path.display())
        }
        None => Ok(()),
    }
}
