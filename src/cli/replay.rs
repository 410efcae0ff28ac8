//! `affix-sim replay`.

use super::args::Output;
use super::console::ignore_broken_pipe;
use super::pipeline::Pipeline;
use super::session::Session;
use super::{Console, Result, Verdict};
use crate::base::units::{Tick, UnitConverter};
use crate::batch::Notable;
use crate::error::{IoContext, bail};
use crate::fight::{Event, Observer};
use crate::report::combat_log::{CombatLog, Line};
use crate::report::{Report, pages};
use crate::scenario::parse_count;
use crate::store::saved_run::SavedRun;
use crate::store::staging::resolve_path;
use crate::study::timeline::record_timeline;
use std::io::{BufWriter, StdoutLock, Write};
use std::path::PathBuf;

/// Replay one fight of a run, or one attempt at a level: a combat log and a timeline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  affix-sim replay reports/mech --pick death")]
#[command(mut_arg("json", |json| json.help("Print the events as JSON Lines, and last the fight's row")))]
#[command(mut_arg("out", |out| out.help("The directory for the timeline and its page [default: RUN_DIR-replay]")))]
pub struct Args {
    /// A directory that `run` or `merge` wrote
    run_dir: PathBuf,
    /// The fight's index, from 0
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true, conflicts_with = "pick")]
    fight: Option<u64>,
    /// median, fastest, slowest, death or timeout
    #[arg(long, value_name = "WHICH", default_value = "median")]
    pick: Notable,
    /// Show every event on its own line
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: Output,
}

/// Prints events as they occur, so that a fight of any length takes little memory.
struct EventPrinter {
    units: UnitConverter,
    folded_log: CombatLog,
    /// The start of the folded log.
    report_lines: Vec<Line>,
    folded_line_count: u64,
    mode: OutputMode,
    stdout: BufWriter<StdoutLock<'static>>,
    write_result: std::io::Result<()>,
}

enum OutputMode {
    Silent,
    Folded,
    All(CombatLog),
    Json,
}

impl EventPrinter {
    fn print(&mut self, line: impl std::fmt::Display) {
        if self.write_result.is_ok() {
            self.write_result = writeln!(self.stdout, "{line}");
        }
    }

    fn add_folded_lines(&mut self, lines: Vec<Line>) {
        for line in lines {
            if matches!(self.mode, OutputMode::Folded) {
                self.print(&line);
            }
            self.folded_line_count += 1;
            if self.report_lines.len() < pages::replay::MAX_LINE_COUNT {
                self.report_lines.push(line);
            }
        }
    }
}

impl Observer for EventPrinter {
    fn event(&mut self, tick: Tick, event: &Event) {
        #[derive(serde::Serialize)]
        struct TimedEvent<'e> {
            tick: Tick,
            time: f64,
            #[serde(flatten)]
            event: &'e Event<'e>,
        }
        let lines = self.folded_log.add_event(tick, event);
        self.add_folded_lines(lines);
        match &mut self.mode {
            OutputMode::All(log) => log.add_event(tick, event).iter().for_each(|line| self.print(line)),
            OutputMode::Json => {
                self.print(serde_json::json!(TimedEvent { tick, time: self.units.seconds(tick), event }))
            }
            OutputMode::Silent | OutputMode::Folded => {}
        }
    }
}

impl Args {
    fn select_fight(&self, run: &SavedRun) -> Result<u64> {
        let (fights, directory) = (run.shard().fights(run.scenario.fights()), self.run_dir.display());
        match (self.fight, run.header().notable.get(&self.pick)) {
            (Some(fight), _) if fights.contains(&fight) => Ok(fight),
            (Some(fight), _) => {
                bail!("--fight {fight}: {directory} holds fights {} to {}", fights.start, fights.end - 1)
            }
            (None, Some(fight)) => Ok(*fight),
            (None, None) => {
                let reason = match self.pick {
                    Notable::Median => "under half of its fights had a kill".to_owned(),
                    Notable::Fastest | Notable::Slowest => "none of its fights had a kill".to_owned(),
                    outcome => format!("none of its fights ended in a {outcome}"),
                };
                let available: Vec<_> = run.header().notable.keys().map(ToString::to_string).collect();
                bail!(
                    "--pick {}: {directory} has no such fight, since {reason}; pick one of {}",
                    self.pick,
                    available.join(", ")
                )
            }
        }
    }

    /// The run's directory with the suffix `-replay`, also if it was named as `.` or `..`.
    fn get_default_directory(&self) -> Result<PathBuf> {
        let is_named = self.run_dir.file_name().is_some();
        let directory = if is_named {
            self.run_dir.clone()
        } else {
            self.run_dir.canonicalize().with_io_context("find", &self.run_dir)?
        };
        Ok(directory.with_file_name(format!("{}-replay", directory.file_name().unwrap_or_default().display())))
    }

    pub fn execute(self, console: Console) -> Result<Verdict> {
        let load = || {
            let run = SavedRun::open(&self.run_dir)?;
            self.select_fight(&run).map(|fight| (run, fight))
        };
        Pipeline::new("replay", &self.output, [&self.run_dir], console)
            .with_default_directory(self.get_default_directory()?)
            .with_printed_report(!self.output.json)
            .execute(load, |(run, fight), session| self.replay(&run, fight, session))
    }

    fn replay(&self, run: &SavedRun, fight: u64, session: &Session) -> Result<Report> {
        if resolve_path(session.directory.path())?.starts_with(resolve_path(&self.run_dir)?) {
            bail!(
                "--out lies inside {}, which holds only its run's files; name a directory beside it",
                self.run_dir.display()
            );
        }
        let (scenario, units) = (&run.scenario, run.scenario.plan.units);
        let mode = match self.all {
            _ if self.output.json => OutputMode::Json,
            _ if session.console.quiet => OutputMode::Silent,
            true => OutputMode::All(CombatLog::new(units, false)),
            false => OutputMode::Folded,
        };
        let mut printer = EventPrinter {
            units,
            folded_log: CombatLog::new(units, true),
            report_lines: vec![],
            folded_line_count: 0,
            mode,
            stdout: BufWriter::new(std::io::stdout().lock()),
            write_result: Ok(()),
        };
        let row = scenario.watch(fight, &mut printer)?;
        let last_lines = printer.folded_log.flush();
        printer.add_folded_lines(last_lines);
        match printer.mode {
            OutputMode::Json => printer.print(serde_json::json!(row)),
            OutputMode::Folded | OutputMode::All(_) => printer.print(""),
            OutputMode::Silent => {}
        }
        ignore_broken_pipe(printer.write_result.and_then(|()| printer.stdout.flush()))?;
        let timeline = record_timeline(scenario, fight)?;
        Ok(pages::replay::build_report(scenario, &timeline, &printer.report_lines, printer.folded_line_count, row))
    }
}
