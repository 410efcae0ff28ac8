//! Results go to stdout; progress, warnings and errors go to stderr.

use super::progress::run_with_progress;
use crate::batch::Runner;
use crate::error::{Error, Fault, IoContext, Result};
use crate::report::Block;
use crate::report::terminal::replace_control_characters;
use crate::store::output_directory::write_json;
use anstyle::AnsiColor;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Console {
    pub quiet: bool,
}

/// Maps `ErrorKind::BrokenPipe` on stdout to `Ok(())`.
pub fn ignore_broken_pipe(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.with_io_context("write", Path::new("the standard output")),
    }
}

fn print_diagnostic(severity: &str, colour: AnsiColor, message: impl Display) {
    let style = colour.on_default().bold();
    let message = replace_control_characters(&message.to_string());
    // An error on stderr cannot be reported.
    drop(writeln!(anstream::stderr(), "{style}{severity}:{style:#} {message}"));
}

impl Console {
    /// Colours are removed in a pipe and under `NO_COLOR`.
    pub fn print(self, text: &str) -> Result<()> {
        let mut stdout = anstream::stdout().lock();
        ignore_broken_pipe(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
    }

    pub fn print_blocks(self, blocks: &[Block]) -> Result<()> {
        self.print(&blocks.iter().map(Block::to_screen).collect::<Vec<_>>().join("\n"))
    }

    pub fn print_json(self, value: &impl serde::Serialize) -> Result<()> {
        ignore_broken_pipe(write_json(std::io::stdout().lock(), value))
    }

    pub fn warn(self, warnings: &[Fault]) {
        if !self.quiet {
            warnings.iter().for_each(|warning| print_diagnostic("warning", AnsiColor::Yellow, warning));
        }
    }

    /// Adds context to an error, so `--quiet` does not suppress it.
    pub fn note(self, message: impl Display) {
        print_diagnostic("note", AnsiColor::Cyan, message);
    }

    pub fn error(self, error: &Error) {
        match error {
            Error::Scenario(errors) => errors.iter().for_each(|error| print_diagnostic("error", AnsiColor::Red, error)),
            _ => print_diagnostic("error", AnsiColor::Red, error),
        }
    }

    /// Calls `work` under a progress indicator. `total` counts `unit`s, and is `None` if `work` decides it.
    pub fn with_progress<T>(self, total: Option<u64>, unit: &'static str, work: impl FnOnce(Runner) -> T) -> T {
        if self.quiet { work(Runner::default()) } else { run_with_progress(total, unit, work) }
    }
}
