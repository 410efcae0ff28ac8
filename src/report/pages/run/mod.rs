//! The report of `run` and of `merge`.

mod charts;
mod headline;
mod level;
mod screen;
mod sets;
mod tables;

use super::replay;
use crate::batch::{Notable, Shard};
use crate::metric::{Outcome, PERCENTILES};
use crate::plan::Plan;
use crate::report::{Report, format_command};
use crate::scenario::Scenario;
use crate::stats::Estimate;
use crate::study::Verdict;
use crate::study::run::RunResult;
use crate::study::timeline::Timeline;
use crate::table::Format;
use crate::table::number_format::format_count_with_noun;
use serde_json::{Map, Value, json};
use sets::SetRow;

/// The fights whose timelines the report draws.
pub const TIMELINE_FIGHTS: [Notable; 2] = [Notable::Median, Notable::Death];

/// What the report needs beyond the run's statistics.
pub struct RunContext {
    /// The output directory, as an argument of `replay`.
    pub directory: String,
    /// The arguments of a `sensitivity` command for the same scenario.
    pub sensitivity_command: Vec<String>,
    /// Those of [`TIMELINE_FIGHTS`] that occurred.
    pub timelines: Vec<(Notable, Timeline)>,
}

struct RunPage<'a> {
    run: &'a RunResult,
    scenario: &'a Scenario,
    plan: &'a Plan,
    /// The most dangerous first. Empty for a level.
    sets: Vec<SetRow<'a>>,
}

fn get_notable_title(kind: Notable) -> &'static str {
    match kind {
        Notable::Median => "The median fight",
        Notable::Fastest => "The fastest kill",
        Notable::Slowest => "The slowest kill",
        Notable::Death => "The first death",
        Notable::Timeout => "The first timeout",
    }
}

pub fn build_report(run: &RunResult, context: &RunContext) -> Report {
    let scenario = &run.scenario;
    let page = RunPage { run, scenario, plan: &scenario.plan, sets: sets::rank_sets(run) };
    let shard = if run.shard == Shard::WHOLE { String::new() } else { format!(" of shard {}", run.shard) };
    let mut report = Report::for_scenario(scenario, &(page.format_sample_size() + &shard));
    report.answer = page.format_answer();
    report.verdict = run.target_error.as_ref().filter(|result| !result.reached).map(|_| Verdict::Undecided);
    report.findings = page.list_findings(&context.sensitivity_command);
    report.screen = page.build_screen();
    report.tables = page.build_tables();
    report.leading_table_count = usize::from(page.is_level());
    report.charts = page.build_charts(report.accent);
    report.charts.extend(context.timelines.iter().map(|(kind, timeline)| {
        replay::build_timeline_chart(&format!("timeline_{kind}"), get_notable_title(*kind), scenario, timeline)
    }));
    report.commands.extend(run.notable.iter().map(|(kind, fight)| {
        let command = format_command(["affix-sim", "replay", &context.directory, "--fight", &fight.to_string()]);
        (get_notable_title(*kind).to_owned(), command)
    }));
    report.summary = page.build_summary();
    report
}

impl RunPage<'_> {
    fn is_level(&self) -> bool {
        self.plan.is_level()
    }

    /// What one row of the run is.
    fn get_row_noun(&self) -> &'static str {
        if self.is_level() { "attempt" } else { "fight" }
    }

    fn format_sample_size(&self) -> String {
        format_count_with_noun(self.run.fight_count, self.get_row_noun())
    }

    /// The estimate over all fights, and the format, of a metric that the scenario has.
    fn get_metric(&self, name: &str) -> (Estimate, Format) {
        let metric = self.plan.schema.expect_metric(name);
        (self.run.metrics[&metric.name], Format::of(metric))
    }

    fn format_metric(&self, name: &str) -> String {
        let (estimate, format) = self.get_metric(name);
        format.format_estimate(estimate)
    }

    fn build_summary(&self) -> Value {
        let (run, plan) = (self.run, self.plan);
        let to_entry = |key: String, metric_name: &str| (key, json!(run.metrics[metric_name]));
        let statistics = PERCENTILES.iter().map(|percent| format!("p{percent}")).chain(["mean".to_owned()]);
        let ttk: Map<_, _> = statistics.map(|name| to_entry(name.clone(), &format!("ttk.{name}"))).collect();
        let metrics: Map<_, _> =
            plan.schema.metrics.iter().map(|metric| to_entry(metric.name.clone(), &metric.name)).collect();
        let outcomes =
            Outcome::ALL.iter().map(Outcome::to_string).map(|name| (name.clone(), run.outcomes[&name].into()));
        let weapons = plan
            .weapons()
            .iter()
            .map(|weapon| json!({ "id": weapon.id, "rate": weapon.rate, "real_rate": weapon.compute_effective_rate(plan.units) }));
        let [min_hp, max_hp] = plan.compute_effective_hp_range();
        let mut summary = json!({
            "name": self.scenario.name(),
            "fights": run.fight_count,
            "seed": plan.seed,
            "outcomes": outcomes.collect::<Map<_, _>>(),
            "ttk": ttk,
            "metrics": metrics,
            "notable": run.notable,
            "effective_hp": { "min": min_hp, "max": max_hp },
            "weapons": weapons.collect::<Vec<_>>(),
            "assumed": self.scenario.list_all_assumed(),
        });
        if run.shard != Shard::WHOLE {
            summary["shard"] = json!(run.shard);
        }
        if let Some(result) = &run.target_error {
            summary["target_error"] = json!(result);
        }
        summary
    }
}
