//! The names of metrics in words.

/// The metrics that a table with many rows shows, with their column headings.
pub const HEADLINE_METRICS: [(&str, &str); 5] = [
    ("win_rate", "Wins"),
    ("death_rate", "Deaths"),
    ("timeout_rate", "Timeouts"),
    ("ttk.p50", "Median TTK"),
    ("damage_taken.mean", "Mean damage taken"),
];

/// Noun phrases for the columns whose names do not read as one.
const COLUMN_LABELS: [(&str, &str); 16] = [
    ("duration_s", "fight duration"),
    ("engage_s", "time to first contact"),
    ("power", "player power"),
    ("bar_left", "enemy HP remaining"),
    ("immune_s", "time immune"),
    ("taken_abilities", "damage from abilities"),
    ("hull_left", "hull remaining"),
    ("healed", "enemy HP healed"),
    ("absorbed", "damage absorbed"),
    ("hits", "hits landed"),
    ("bursts", "bursts triggered"),
    ("drops", "props dropped"),
    ("drops_lost", "props lost to the cap"),
    ("phase", "phase reached"),
    ("stage", "stage reached"),
    ("damage_taken", "damage taken"),
];

/// The column heading of `metric_name`, if it is one of [`HEADLINE_METRICS`].
pub fn find_headline_heading(metric_name: &str) -> Option<&'static str> {
    HEADLINE_METRICS.iter().find(|(name, _)| *name == metric_name).map(|(_, heading)| *heading)
}

fn format_column_label(column: &str) -> String {
    let find_phase = |suffix| column.strip_prefix("phase")?.strip_suffix(suffix)?.parse::<u32>().ok();
    if let Some((_, label)) = COLUMN_LABELS.iter().find(|(name, _)| *name == column) {
        (*label).to_owned()
    } else if let Some(phase) = find_phase("_s") {
        format!("time in phase {phase}")
    } else if let Some(phase) = find_phase("_share") {
        format!("share of a won fight in phase {phase}")
    } else if let Some(affix) = column.strip_prefix("taken_") {
        format!("damage from {affix}")
    } else if let Some(affix) = column.strip_suffix("_triggers") {
        format!("triggers of {affix}")
    } else if let Some(interaction) = column.strip_suffix("_s") {
        format!("time with {interaction} active")
    } else if column.contains("_x_") {
        format!("triggers of {column}")
    } else {
        column.replace('_', " ")
    }
}

/// A metric as a lower-case noun phrase without an article, such as "median time to kill".
pub fn format_metric_label(metric_name: &str) -> String {
    match metric_name.rsplit_once('.') {
        Some(("ttk", "p50")) => "median time to kill".to_owned(),
        Some(("ttk" | "ttk_s", "mean")) => "mean time to kill (kills only)".to_owned(),
        Some(("ttk", percentile)) => format!("{}th-percentile time to kill", percentile.trim_start_matches('p')),
        Some((column, statistic)) => format!("{statistic} {}", format_column_label(column)),
        None => format_column_label(metric_name),
    }
}

/// As [`format_metric_label`], for a heading or the start of a sentence.
pub fn format_metric_title(metric_name: &str) -> String {
    capitalize(&format_metric_label(metric_name))
}

/// `text` with its first letter in upper case.
pub fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or_default(|first| first.to_uppercase().chain(characters).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_keep_ids_and_name_the_statistic() {
        for (metric_name, expected) in [
            ("win_rate", "win rate"),
            ("ttk.p90", "90th-percentile time to kill"),
            ("phase12_s.mean", "mean time in phase 12"),
            ("taken_burning_aura.mean", "mean damage from burning_aura"),
            ("regenerating_x_phasing_s.mean", "mean time with regenerating_x_phasing active"),
            ("adds_killed.mean", "mean adds killed"),
        ] {
            assert_eq!(format_metric_label(metric_name), expected);
        }
    }
}
