//! The files that `init --ci github` adds to a team's repository.

use crate::error::{Result, bail};
use crate::store::staging::resolve_path;
use std::path::Path;

pub const WORKFLOW_PATH: &str = ".github/workflows/balance.yml";
const WORKFLOW_TEMPLATE: &str = include_str!("balance.yml");

/// Reports are build outputs. Baselines are committed, and the history has a branch of its own.
const IGNORE_PATTERNS: [&str; 3] = ["/reports/*", "!/reports/baselines/", "/history.jsonl"];

/// The Linux archive of the release that the workflow installs.
#[derive(clap::Args)]
pub struct PinnedArchive {
    /// The URL of this version's x86_64 Linux archive, which the workflow installs
    #[arg(long, value_name = "URL", requires_all = ["ci", "archive_sha256"], value_parser = parse_url)]
    archive_url: Option<String>,
    /// The SHA-256 that the workflow requires of that archive
    #[arg(long, value_name = "HEX", requires = "archive_url", value_parser = parse_sha256)]
    archive_sha256: Option<String>,
}

impl PinnedArchive {
    pub fn is_set(&self) -> bool {
        self.archive_url.is_some()
    }
}

fn parse_url(text: &str) -> Result<String, &'static str> {
    let has_scheme = ["https://", "http://", "file://"].iter().any(|scheme| text.starts_with(scheme));
    if has_scheme && !text.contains(char::is_whitespace) {
        Ok(text.to_owned())
    } else {
        Err("expected an https://, http:// or file:// URL without whitespace")
    }
}

fn parse_sha256(text: &str) -> Result<String, &'static str> {
    if text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(text.to_ascii_lowercase())
    } else {
        Err("expected 64 hexadecimal digits, as in the archive's .sha256 file")
    }
}

/// `scenario_directory` relative to the working directory, which is the root of the repository.
fn format_repository_path(scenario_directory: &Path) -> Result<String> {
    let (root, directory) = (resolve_path(Path::new("."))?, resolve_path(scenario_directory)?);
    let Ok(relative) = directory.strip_prefix(root) else {
        bail!(
            "{} is outside the working directory, so the workflow cannot check it; \
             run `init --ci github` at the root of the repository",
            scenario_directory.display()
        );
    };
    let path = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Ok(if path.is_empty() { ".".to_owned() } else { path })
}

/// The workflow that checks `scenario_directory` with the pinned `archive`.
pub fn format_workflow(scenario_directory: &Path, archive: &PinnedArchive) -> Result<String> {
    let values = [
        ("@VERSION@", crate::VERSION.to_owned()),
        ("@ARCHIVE_URL@", archive.archive_url.clone().unwrap_or_default()),
        ("@ARCHIVE_SHA256@", archive.archive_sha256.clone().unwrap_or_default()),
        ("@SCENARIO_DIRECTORY@", format_repository_path(scenario_directory)?),
    ];
    if let Some((_, value)) = values.iter().find(|(_, value)| value.contains("${{")) {
        bail!("`{value}` contains `${{{{`, which GitHub Actions would evaluate as an expression; remove it");
    }
    let substitute = |line: &str| match values.iter().find(|(placeholder, _)| line.ends_with(placeholder)) {
        // A JSON string is also a double-quoted YAML scalar.
        Some((placeholder, value)) => line.replace(placeholder, &serde_json::json!(value).to_string()) + "\n",
        None => format!("{line}\n"),
    };
    Ok(WORKFLOW_TEMPLATE.lines().map(substitute).collect())
}

/// The text to append to a `.gitignore` with the contents `existing`. Empty if it has every pattern.
pub fn format_gitignore_addition(existing: &str) -> String {
    if IGNORE_PATTERNS.iter().all(|pattern| existing.lines().any(|line| line.trim_end() == *pattern)) {
        return String::new();
    }
    let separator = if existing.is_empty() { "" } else { "\n" };
    format!("{separator}# affix-sim\n{}\n", IGNORE_PATTERNS.join("\n"))
}
