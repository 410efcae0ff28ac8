//! The last step of a command: stores its report in every format, and prints it.

use super::Console;
use super::args::Output;
use super::export::JUNIT_FILE;
use super::session::Session;
use crate::error::{IoContext, Result};
use crate::report::{Block, Report, format_command};
use crate::store::output_directory::StagedOutputDirectory;
use crate::store::{SUMMARY_FILE, csv, parquet};
use std::path::Path;

const HTML_FILE: &str = "report.html";

fn write_tables(report: &Report, directory: &mut StagedOutputDirectory, output: &Output) -> Result<()> {
    for table in &report.tables {
        let bytes = parquet::encode_table(table).with_io_context("write", directory.path())?;
        directory.write(&format!("{}.parquet", table.name), &bytes)?;
        if output.csv {
            let bytes = csv::encode_table_with_bom(table).with_io_context("write", directory.path())?;
            directory.write(&format!("{}.csv", table.name), &bytes)?;
        }
    }
    Ok(())
}

/// Returns the SVG of each chart.
fn write_charts(report: &Report, directory: &mut StagedOutputDirectory, output: &Output) -> Result<Vec<String>> {
    let mut svgs = vec![];
    for chart in &report.charts {
        let svg = chart.to_svg().with_io_context("write", directory.path())?;
        directory.write(&chart.get_path("svg"), svg.as_bytes())?;
        if output.png {
            let png = chart.to_png().with_io_context("write", directory.path())?;
            directory.write(&chart.get_path("png"), &png)?;
        }
        svgs.push(svg);
    }
    Ok(svgs)
}

/// The command line of this process.
fn format_invocation() -> String {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    format_command(["affix-sim".to_owned()].into_iter().chain(arguments))
}

/// Writes `report` into the staged directory, commits that, and writes the exports.
pub fn store_report(report: &mut Report, session: Session, output: &Output) -> Result<()> {
    let Session { mut directory, junit, exports, .. } = session;
    report.charts.retain(|chart| !chart.is_all_zero());
    report.facts.push(("Version".into(), format!("affix-sim {}, engine {}", crate::VERSION, crate::ENGINE_VERSION)));

    let mut listed_exports = vec![];
    for (export, contents) in exports {
        listed_exports.extend(export.add_to(&mut directory, contents)?);
    }
    directory.write_json(SUMMARY_FILE, &report.build_summary())?;
    write_tables(report, &mut directory, output)?;
    let svgs = write_charts(report, &mut directory, output)?;
    let invocation = format_invocation();
    let html = report.to_html(&svgs, &invocation).with_io_context("write", directory.path())?;
    directory.write(HTML_FILE, html.as_bytes())?;
    directory.write("report.md", report.to_markdown(&invocation).as_bytes())?;
    if let Some(comment) = &report.comment {
        directory.write("comment.md", comment.as_bytes())?;
    }
    if !report.cases.is_empty() {
        let xml = report.to_junit().with_io_context("write", directory.path())?.into_bytes();
        directory.write(JUNIT_FILE, &xml)?;
        junit.map_or(Ok(()), |junit| junit.write(&xml, &mut directory))?;
    }
    directory.commit()?;
    listed_exports.into_iter().try_for_each(|export| export.write())
}

/// Prints a report that is stored in `directory`.
pub fn print_report(mut report: Report, directory: &Path, output: &Output, console: Console) -> Result<()> {
    if output.json {
        return console.print_json(&report.build_summary());
    }
    if console.quiet {
        return console.print(&report.format_answer_line());
    }
    let files = ("Files".to_owned(), format!("{}; open {}", directory.display(), directory.join(HTML_FILE).display()));
    match report.screen.last_mut() {
        Some(Block::Facts(facts)) => facts.push(files),
        _ => report.screen.push(Block::Facts(vec![files])),
    }
    console.print(&report.to_screen())
}
