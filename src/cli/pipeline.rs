//! The steps of every command that writes a report: load the inputs, stage the outputs, run with progress, publish.

use super::args::{Output, SimulationArgs};
use super::export::replace_junit_after_failure;
use super::session::Session;
use super::{Console, publish};
use crate::base::get_file_stem;
use crate::error::{Result, bail};
use crate::report::{Report, pages};
use crate::store::output_directory::StagedOutputDirectory;
use crate::store::staging::resolve_path;
use crate::study::Verdict;
use std::path::{Path, PathBuf};

/// The files that a command reads and writes. All are known from its arguments, before any is opened.
pub struct Pipeline {
    command: &'static str,
    output: Output,
    console: Console,
    default_directory: PathBuf,
    inputs: Vec<PathBuf>,
    thread_count: Option<u16>,
    /// Whether CI reads a verdict from the outputs, so that a failure must replace them.
    is_gate: bool,
    junit_path: Option<PathBuf>,
    prints_report: bool,
}

impl Pipeline {
    /// The default output directory is `reports/<stem of the first input>-<command>`, or `reports/<command>`.
    pub fn new(
        command: &'static str,
        output: &Output,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        console: Console,
    ) -> Self {
        let inputs: Vec<_> = inputs.into_iter().map(|input| input.as_ref().to_owned()).collect();
        let prefix = inputs.first().map_or_default(|input| get_file_stem(input) + "-");
        Self {
            command,
            output: output.clone(),
            console,
            default_directory: Path::new("reports").join(prefix + command),
            inputs,
            thread_count: None,
            is_gate: false,
            junit_path: None,
            prints_report: true,
        }
    }

    /// Sets the output directory that is used without `--out`.
    pub fn with_default_directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { default_directory: directory.into(), ..self }
    }

    /// Applies `--threads`.
    pub fn with_threads(self, simulation: &SimulationArgs) -> Self {
        Self { thread_count: simulation.threads, ..self }
    }

    /// Marks the command as a CI gate, with the value of its `--junit`. If it fails, an error report replaces its
    /// outputs, so that an earlier PASS cannot be read as the current verdict.
    pub fn with_junit(self, path: Option<&Path>) -> Self {
        Self { is_gate: true, junit_path: path.map(Path::to_owned), ..self }
    }

    /// Whether to print the report. A command that writes its own stream to stdout turns this off.
    pub fn with_printed_report(self, prints_report: bool) -> Self {
        Self { prints_report, ..self }
    }

    fn get_directory(&self) -> &Path {
        self.output.out.as_deref().unwrap_or(&self.default_directory)
    }

    /// Calls `load`, stages the outputs, calls `run`, and then stores and prints its report.
    ///
    /// Staging precedes `run`, so an output that cannot be written is refused before the first fight.
    pub fn execute<T>(
        self,
        load: impl FnOnce() -> Result<T>,
        run: impl FnOnce(T, &mut Session) -> Result<Report>,
    ) -> Result<Verdict> {
        self.invalidate_verdict("the command did not finish");
        let stored = start_thread_pool(self.thread_count).and_then(|()| load()).and_then(|input| {
            let mut session = self.stage()?;
            let mut report = run(input, &mut session)?;
            publish::store_report(&mut report, session, &self.output)?;
            Ok(report)
        });
        match stored {
            Ok(report) => {
                let verdict = report.verdict.unwrap_or(Verdict::Pass);
                if self.prints_report {
                    publish::print_report(report, self.get_directory(), &self.output, self.console)?;
                }
                Ok(verdict)
            }
            Err(error) => {
                self.console.error(&error);
                let directory = self.get_directory();
                if !self.invalidate_verdict(&error.to_string())
                    && StagedOutputDirectory::was_written_by(directory, self.command)
                {
                    self.console.note(format!("{} still holds the results of an earlier command", directory.display()));
                }
                Ok(Verdict::Error)
            }
        }
    }

    fn stage_directory(&self) -> Result<Session> {
        let path = self.get_directory();
        let directory = StagedOutputDirectory::begin(path, self.command)?;
        let mut claimed_paths = vec![];
        for input in &self.inputs {
            let Ok(resolved) = resolve_path(input) else { continue };
            if directory.strip_prefix(&resolved).is_some() {
                bail!(
                    "{} would be lost when {} is replaced; choose another directory with --out",
                    input.display(),
                    path.display()
                );
            }
            claimed_paths.push(resolved);
        }
        Ok(Session { directory, console: self.console, junit: None, exports: vec![], claimed_paths })
    }

    fn stage(&self) -> Result<Session> {
        let mut session = self.stage_directory()?;
        session.junit = self.junit_path.as_deref().map(|path| session.claim_junit(path)).transpose()?;
        Ok(session)
    }

    /// Replaces a gate's earlier outputs with an error report, and returns whether that included the directory.
    ///
    /// Errors are ignored: an output that cannot be written here is also refused by [`Self::stage`].
    fn invalidate_verdict(&self, message: &str) -> bool {
        let directory = self.get_directory();
        let mut report = pages::failure::build_report(self.command, message);
        if let Some(path) = self.junit_path.as_deref().filter(|path| !self.is_input(path)) {
            drop(replace_junit_after_failure(path, directory, &report));
        }
        let store = |mut session: Session| {
            // A `--junit` inside the directory is replaced with it.
            session.junit = self.junit_path.as_deref().and_then(|path| session.claim_junit(path).ok());
            publish::store_report(&mut report, session, &self.output)
        };
        self.is_gate
            && StagedOutputDirectory::was_written_by(directory, self.command)
            && self.stage_directory().and_then(store).is_ok()
    }

    fn is_input(&self, path: &Path) -> bool {
        resolve_path(path)
            .is_ok_and(|path| self.inputs.iter().flat_map(|input| resolve_path(input)).any(|input| input == path))
    }
}

/// Starts the global rayon pool. Threads beyond the number of cores would add only memory and contention.
fn start_thread_pool(requested_count: Option<u16>) -> Result<()> {
    let core_count = std::thread::available_parallelism().map_or(1, usize::from);
    let thread_count = requested_count.map_or(0, |count| usize::from(count).min(core_count));
    Ok(rayon::ThreadPoolBuilder::new().num_threads(thread_count).build_global()?)
}
