//! A report for a pull request or a chat.

use super::{Report, format_table_note};
use crate::table::{DisplayColumn, Table};

/// For each table.
const MAX_ROW_COUNT: usize = 20;
/// In bytes. GitHub refuses a comment of more than 65,536 characters.
const MAX_LENGTH: usize = 65_000;
const TRUNCATION_NOTE: &str = "Some parts are left out to fit a comment; report.html has them all.";

/// Escapes `text` so that it cannot form markup, a table cell, a link, a mention or a formula.
pub fn escape_text(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let escape = |(index, character): (usize, &char)| {
        let next = characters.get(index + 1);
        let is_in_word =
            || index > 0 && characters[index - 1].is_alphanumeric() && next.is_some_and(|next| next.is_alphanumeric());
        match character {
            '<' => "&lt;".to_owned(),
            '&' => "&amp;".to_owned(),
            '@' => "@&#8203;".to_owned(),
            '_' if is_in_word() => character.to_string(),
            '>' | '-' | '+' | '=' if index == 0 && !next.is_some_and(char::is_ascii_digit) => format!("\\{character}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => format!("\\{character}"),
            _ if character.is_control() => " ".to_owned(),
            _ => character.to_string(),
        }
    };
    characters.iter().enumerate().map(escape).collect()
}

/// A code block whose fence is longer than any run of backticks in `code`.
pub fn format_code_block(language: &str, code: &str) -> String {
    let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end())
}

fn format_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| format!("- {}", escape_text(item.as_ref()))).collect::<Vec<_>>().join("\n")
}

fn format_table(table: &Table) -> String {
    let columns = table.to_display_columns(MAX_ROW_COUNT);
    let format_line = |format_cell: &dyn Fn(&DisplayColumn) -> String| {
        format!("| {} |", columns.iter().map(format_cell).collect::<Vec<_>>().join(" | "))
    };
    let mut lines = vec![
        format_line(&|column| escape_text(&column.heading)),
        format_line(&|column| if column.is_numeric { "--:" } else { "---" }.into()),
    ];
    lines.extend((0..table.row_count().min(MAX_ROW_COUNT)).map(|row| {
        format_line(&|column| {
            escape_text(format!("{} {}", column.cells[row].text, column.cells[row].interval).trim_end())
        })
    }));
    let note = format_table_note(table, MAX_ROW_COUNT);
    format!("## {}\n\n{}\n\n{}", escape_text(&table.title), escape_text(&note), lines.join("\n"))
}

/// Joins `parts` within [`MAX_LENGTH`]. A part that does not fit after the earlier ones is left out whole.
fn join_within_limit(parts: Vec<String>) -> String {
    let (mut text, mut is_truncated) = (String::new(), false);
    for part in parts.iter().filter(|part| !part.is_empty()) {
        if text.len() + part.len() + TRUNCATION_NOTE.len() + 3 <= MAX_LENGTH {
            text.extend([part, "\n\n"]);
        } else {
            is_truncated = true;
        }
    }
    if is_truncated {
        text += TRUNCATION_NOTE;
    }
    format!("{}\n", text.trim_end())
}

impl Report {
    /// `invocation` is the command that reproduces the report.
    pub fn to_markdown(&self, invocation: &str) -> String {
        let verdict = self.verdict.map_or_default(|verdict| format!("**{}.** ", verdict.to_string().to_uppercase()));
        let mut parts = vec![
            format!("# {}", escape_text(&self.title)),
            format!("{verdict}{}", escape_text(&self.answer)),
            format_list(&self.findings),
        ];
        for group in &self.finding_groups {
            parts.push(format!("### {}\n\n{}", escape_text(&group.heading), format_list(&group.items)));
        }
        parts.push(format!(
            "{}. Brackets hold 95% intervals, unless another level is stated.",
            escape_text(&self.basis)
        ));
        let mut tables = self.list_non_empty_tables().map(format_table);
        parts.extend(tables.by_ref().take(self.leading_table_count));
        parts.extend(
            self.charts.iter().map(|chart| format!("![{}]({})", escape_text(&chart.title), chart.get_path("svg"))),
        );
        parts.extend(tables);
        parts.extend((!self.commands.is_empty()).then(|| "## Next steps".to_owned()));
        for (purpose, command) in &self.commands {
            parts.push(format!("{}\n\n{}", escape_text(purpose), format_code_block("sh", command)));
        }
        parts.push(format!("## Provenance\n\n{}", format_code_block("sh", invocation)));
        parts.push(format_list(self.facts.iter().map(|(label, text)| format!("{label}: {text}"))));
        for (name, toml) in &self.scenarios {
            let (name, code) = (escape_text(name), format_code_block("toml", toml));
            parts.push(format!("<details><summary>The resolved scenario</summary>\n\n{name}\n\n{code}\n\n</details>"));
        }
        join_within_limit(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_names_is_escaped() {
        assert_eq!(escape_text("<script> a|b *c* burning_aura _d_"), r"&lt;script> a\|b \*c\* burning_aura \_d\_");
        assert_eq!(format_code_block("", "a ``` b"), "````\na ``` b\n````");
    }

    #[test]
    fn oversized_report_keeps_its_answer_and_notes_the_truncation() {
        let scenarios = vec![("boss".to_owned(), "hp = 1\n".repeat(1_000)); 100];
        let markdown = Report { answer: "The answer.".into(), scenarios, ..Report::default() }.to_markdown("affix-sim");
        assert!(markdown.len() < 65_536 && markdown.contains("The answer.") && markdown.contains(TRUNCATION_NOTE));
        assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    }
}
