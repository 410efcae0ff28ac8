//! Expands the paths of `check` into named scenarios and variants.

use crate::cli::Console;
use crate::cli::args::SimulationArgs;
use crate::error::{Error, Fault, IoContext, Result, bail};
use crate::scenario::Scenario;
use crate::store::list_toml_files;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// One scenario or variant, which has a baseline of its own.
pub struct Subject {
    pub file: PathBuf,
    /// The stem of its baseline's file: that of `file`, then `.NAME` for each variant.
    pub name: String,
    pub scenario: Result<Scenario>,
}

/// Each of `paths` that is a file, and the scenarios directly inside the others. No file is listed twice.
pub fn list_scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = vec![];
    for path in paths {
        let found =
            if path.is_dir() { list_toml_files(path).with_io_context("read", path)? } else { vec![path.clone()] };
        if found.is_empty() {
            bail!(
                "there is no scenario directly inside {}; name a .toml file, or a directory that has some",
                path.display()
            );
        }
        files.extend(found);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn format_name(file: &Path, variants: &[impl AsRef<str>]) -> String {
    // These characters are separators or are reserved in Windows file names.
    let is_reserved = |character: char| character.is_control() || r#"/\:*?"<>|"#.contains(character);
    let suffixes = variants.iter().map(|variant| format!(".{}", variant.as_ref().replace(is_reserved, "_")));
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned() + &suffixes.collect::<String>()
}

/// Loads each of `files`, and with `all_variants` each of its variants too. An error stays with its subject.
pub fn load_subjects(
    files: &[PathBuf],
    simulation: &SimulationArgs,
    all_variants: bool,
    console: Console,
) -> Vec<Subject> {
    let mut subjects = vec![];
    for file in files {
        let scenario = simulation.load(file, console);
        let mut variants = vec![];
        if all_variants && let Ok(base) = &scenario {
            for variant in base.variant_names() {
                let scenario = base.variant(variant);
                if let Ok(scenario) = &scenario {
                    console.warn(&list_new_warnings(base, variant, scenario));
                }
                variants.push(Subject { file: file.clone(), name: format_name(file, &[variant]), scenario });
            }
        }
        subjects.push(Subject { file: file.clone(), name: format_name(file, &simulation.changes.variants), scenario });
        subjects.extend(variants);
    }
    reject_name_collisions(&mut subjects);
    subjects
}

/// The warnings of `scenario`, the variant `name` of `base`, that `base` does not have.
fn list_new_warnings(base: &Scenario, name: &str, scenario: &Scenario) -> Vec<Fault> {
    let warnings = scenario.warnings().iter().filter(|warning| !base.warnings().contains(warning));
    let add_name =
        |warning: &Fault| Fault { message: format!("{} (variant {name})", warning.message), ..warning.clone() };
    warnings.map(add_name).collect()
}

/// Fails the subjects that would share a baseline on a case-insensitive file system.
fn reject_name_collisions(subjects: &mut [Subject]) {
    let mut indices_by_name = HashMap::<String, Vec<usize>>::new();
    for (index, subject) in subjects.iter().enumerate() {
        indices_by_name.entry(subject.name.to_lowercase()).or_default().push(index);
    }
    for indices in indices_by_name.into_values() {
        let [first, second, ..] = indices[..] else { continue };
        let [first, second] = [first, second].map(|index| &subjects[index]);
        let message = format!(
            "{} and {} would share the baseline `{}`; rename one, or check each with its own --baseline",
            first.file.display(),
            second.file.display(),
            first.name
        );
        indices.into_iter().for_each(|index| subjects[index].scenario = Err(Error::Input(message.clone())));
    }
}
