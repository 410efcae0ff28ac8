//! A report on one screen.

use super::{Block, Report};
use crate::study::Verdict;
use crate::table::number_format::format_count;
use crate::table::{DisplayColumn, Table};
use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, presets};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Keeps users' text from moving the cursor.
pub fn replace_control_characters(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', " ")
}

fn apply_style(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", replace_control_characters(text))
}

fn format_list(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", replace_control_characters(item))).collect()
}

impl Report {
    /// The verdict and the answer alone.
    pub fn format_answer_line(&self) -> String {
        let verdict = self.verdict.map(|verdict| {
            let colour = match verdict {
                Verdict::Pass => AnsiColor::Green,
                Verdict::Undecided => AnsiColor::Yellow,
                Verdict::Fail | Verdict::Error => AnsiColor::Red,
            };
            apply_style(colour.on_default().bold(), &verdict.to_string().to_uppercase()) + " "
        });
        format!("{}{}\n", verdict.unwrap_or_default(), replace_control_characters(&self.answer))
    }

    pub fn to_screen(&self) -> String {
        let mut text =
            format!("{} {}\n", apply_style(BOLD, &self.title), apply_style(DIM, &format!("({})", self.basis)));
        text += &self.format_answer_line();
        text += &format_list(&self.findings);
        for group in &self.finding_groups {
            text += &format!("\n{}\n{}", apply_style(BOLD, &group.heading), format_list(&group.items));
        }
        text.extend(self.screen.iter().map(|block| format!("\n{}", block.to_screen())));
        text
    }
}

impl Block {
    pub fn to_screen(&self) -> String {
        match self {
            Self::Table(table, max_row_count) => {
                let truncation = if table.row_count() > *max_row_count {
                    format!(" ({max_row_count} of {})", format_count(table.row_count() as u64))
                } else {
                    String::new()
                };
                format!(
                    "{}{}\n{}\n",
                    apply_style(BOLD, &table.title),
                    apply_style(DIM, &truncation),
                    format_grid(table, *max_row_count)
                )
            }
            Self::Beside(left, right) => {
                let [left, right] = [left, right].map(|table| format_grid(table, table.row_count()));
                format!("{}\n", build_borderless_grid([[left + "   ", right]]).trim_fmt())
            }
            Self::Facts(facts) => {
                let width = facts.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
                let line = |(label, text): &(String, String)| {
                    format!("{}  {}\n", apply_style(BOLD, &format!("{label:width$}")), replace_control_characters(text))
                };
                facts.iter().map(line).collect()
            }
        }
    }
}

fn build_borderless_grid<Row: Into<comfy_table::Row>>(rows: impl IntoIterator<Item = Row>) -> comfy_table::Table {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).add_rows(rows);
    grid.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    grid
}

/// A column's heading and cells. Values line up on the right, and their intervals on the left.
fn format_column(column: &DisplayColumn) -> Vec<String> {
    let width = column.cells.iter().map(|cell| cell.interval.len()).max().unwrap_or(0);
    let cells = column.cells.iter().map(|cell| match width {
        0 => replace_control_characters(&cell.text),
        _ => format!("{} {:width$}", cell.text, cell.interval),
    });
    [replace_control_characters(&column.heading)].into_iter().chain(cells).collect()
}

fn format_grid(table: &Table, max_row_count: usize) -> String {
    let display_columns = table.to_display_columns(max_row_count);
    let columns: Vec<_> = display_columns.iter().map(format_column).collect();
    let mut grid = build_borderless_grid(
        (0..=max_row_count.min(table.row_count())).map(|row| columns.iter().map(move |column| &column[row])),
    );
    for (column, _) in grid.column_iter_mut().zip(&display_columns).filter(|(_, column)| column.is_numeric) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    grid.trim_fmt()
}
