//! The command line: arguments in, an exit status out. Nothing else in the crate prints.

mod args;
mod calibrate;
mod check;
mod combos;
mod compare;
mod console;
mod export;
mod init;
mod merge;
mod odds;
mod pipeline;
mod progress;
mod publish;
mod reference;
mod replay;
mod rolls;
mod run;
mod sensitivity;
mod session;
mod signals;
mod sweep;
mod tune;
mod validate;

use crate::error::{IoContext, Result};
use crate::study::Verdict;
use clap::{Parser, Subcommand};
use console::Console;
use std::path::Path;
use std::process::ExitCode;

/// Monte Carlo balance analysis for affix-driven boss and elite fights.
#[derive(Parser)]
#[command(name = "affix-sim", version, max_term_width = 110)]
#[command(after_help = "Example:\n  affix-sim init\n  affix-sim run scenarios/mech.toml\n\n\
    Exit status: 0 success, 1 a check failed, 2 bad input or an I/O error, 3 a check could not decide.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only the answer: no details, progress or warnings
    #[arg(short, long, global = true, display_order = 900)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    #[command(mut_arg("rolled", disable_flag))]
    Combos(combos::Args),
    Compare(compare::Args),
    Sweep(sweep::Args),
    Sensitivity(sensitivity::Args),
    Calibrate(calibrate::Args),
    Tune(tune::Args),
    Replay(replay::Args),
    #[command(mut_arg("rolled", disable_flag))]
    Check(check::Args),
    Merge(merge::Args),
    Odds(odds::Args),
    #[command(mut_arg("rolled", disable_flag))]
    Rolls(rolls::Args),
    Init(init::Args),
    Validate(validate::Args),
    Affixes(reference::Affixes),
    Metrics(reference::Metrics),
    Schema(reference::Schema),
    Completions(reference::Completions),
}

/// Hides and refuses a shared flag that does not apply to a command.
fn disable_flag(flag: clap::Arg) -> clap::Arg {
    flag.hide(true).value_parser(|_: &str| Err::<String, _>("this command covers every affix set; remove the flag"))
}

impl Command {
    fn execute(self, console: Console) -> Result<Verdict> {
        match self {
            Self::Run(args) => args.execute(console),
            Self::Combos(args) => args.execute(console),
            Self::Compare(args) => args.execute(console),
            Self::Sweep(args) => args.execute(console),
            Self::Sensitivity(args) => args.execute(console),
            Self::Calibrate(args) => args.execute(console),
            Self::Tune(args) => args.execute(console),
            Self::Replay(args) => args.execute(console),
            Self::Check(args) => args.execute(console),
            Self::Merge(args) => args.execute(console),
            Self::Odds(args) => args.execute(console),
            Self::Rolls(args) => args.execute(console),
            Self::Init(args) => args.execute(console),
            Self::Validate(args) => args.execute(console),
            Self::Affixes(args) => args.execute(console),
            Self::Metrics(args) => args.execute(console),
            Self::Schema(args) => args.execute(console),
            Self::Completions(args) => args.execute(console),
        }
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let Cli { command, quiet } = Cli::parse();
    let console = Console { quiet };
    let installed = signals::install_handlers().with_io_context("install", Path::new("the signal handlers"));
    let verdict = installed.and_then(|()| command.execute(console)).unwrap_or_else(|error| {
        console.error(&error);
        Verdict::Error
    });
    verdict.exit_status().into()
}
