//! A run's answer, and the findings below it.

use super::RunPage;
use crate::base::decimal::round_to_digits;
use crate::report::format_command;
use crate::report::pages::{find_target_band, join_truncated};
use crate::stats::{Confidence, Estimate};
use crate::study::Verdict;
use crate::study::check::{Range, test_target};
use crate::study::run::{MIN_FIGHT_COUNT, TargetErrorResult};
use crate::table::number_format::{COUNT, SHARE, format_count, format_count_with_noun};
use crate::table::{capitalize, format_metric_label};

/// A weapon that is out of range for this fraction of the time gets a finding.
const NOTABLE_OUT_OF_RANGE_FRACTION: f64 = 0.1;

/// `fraction` as a percentage with two significant digits.
fn format_rounded_percentage(fraction: f64) -> String {
    SHARE.format_setting(round_to_digits(fraction, 2))
}

impl RunPage<'_> {
    /// The source that killed the player most often, and its share of the player's deaths.
    pub(super) fn find_top_killer(&self) -> Option<(&str, Estimate)> {
        let killers = self.run.sources.iter().filter(|source| source.death_count > 0);
        let death_count = killers.clone().map(|source| source.death_count).sum();
        let top = killers.rev().max_by_key(|source| source.death_count)?;
        Some((&top.name, Confidence::LEVEL_95.wilson_interval(top.death_count, death_count)))
    }

    /// Why a percentile of the time to kill is not reached.
    pub(super) fn format_kill_shortfall(&self) -> String {
        let (noun, kill) = (self.get_row_noun(), if self.is_level() { "a kill in every fight" } else { "a kill" });
        match self.run.total.kill_count() {
            0 => format!("no {noun} had {kill}"),
            count => {
                format!("only {} of {noun}s had {kill}", SHARE.format_value(count as f64 / self.run.fight_count as f64))
            }
        }
    }

    pub(super) fn format_answer(&self) -> String {
        if self.is_level() {
            return self.format_level_answer();
        }
        let median = match self.get_metric("ttk.p50").0.value {
            Some(_) => self.format_metric("ttk.p50"),
            None => format!("not reached, since {}", self.format_kill_shortfall()),
        };
        let killer = self.find_top_killer().map_or_default(|(name, _)| format!("; the top killer is {name}"));
        format!(
            "The player wins {} of fights. The median time to kill is {median}{killer}.",
            self.format_metric("win_rate")
        )
    }

    pub(super) fn list_findings(&self, sensitivity_command: &[String]) -> Vec<String> {
        let mut findings =
            Vec::from_iter(self.run.target_error.as_ref().map(|result| self.format_target_error(result)));
        findings.push(self.format_uncertainty(sensitivity_command));
        findings.extend(self.list_missed_targets());
        findings.extend(self.format_deadliest_phase());
        findings.extend(self.format_range_losses());
        findings.extend(self.format_skips("spawns", "because rules.enemy_cap enemies were alive"));
        findings.extend(self.format_skips("phases", "because the HP crossed several thresholds in one tick"));
        if self.run.weapons.iter().any(|weapon| weapon.uptime.is_none()) {
            findings.push(
                "Some shards are from an earlier release, which did not record phases, weapon uptime or the newer \
                 metrics; run them again to get those."
                    .to_owned(),
            );
        }
        findings
    }

    fn format_uncertainty(&self, sensitivity_command: &[String]) -> String {
        let parameters = self.scenario.list_parameters();
        let guesses = match parameters.iter().filter(|parameter| parameter.is_assumed && parameter.is_used).count() {
            0 => {
                return "The intervals cover sampling error only. No input is marked as a guess in `assumed`."
                    .to_owned();
            }
            1 => "1 input is a guess".to_owned(),
            count => format!("{count} inputs are guesses"),
        };
        format!(
            "The intervals cover sampling error only, and {guesses}. To measure the effect of the guesses, run: {}",
            format_command(sensitivity_command)
        )
    }

    /// The targets that a whole interval lies outside.
    fn list_missed_targets(&self) -> impl Iterator<Item = String> {
        self.plan.schema.metrics.iter().filter_map(|metric| {
            let (target, (estimate, format)) =
                (find_target_band(self.scenario, &metric.name)?, self.get_metric(&metric.name));
            (test_target(Range { min: target.min, max: target.max }, estimate, metric) == Verdict::Fail).then(|| {
                let (label, value) = (format_metric_label(&metric.name), format.format_estimate(estimate));
                format!("The {label} is {value}, and its target is {}.", target.format_range(format))
            })
        })
    }

    /// The phase that clearly has most of the deaths.
    fn format_deadliest_phase(&self) -> Option<String> {
        let phase = self.run.phases.iter().find(|phase| phase.death_count > 0 && phase.death_share.lo > Some(0.5))?;
        (self.run.phases.len() > 1).then(|| {
            format!("{} of the player's deaths are in phase {}.", SHARE.format_estimate(phase.death_share), phase.phase)
        })
    }

    fn format_range_losses(&self) -> Option<String> {
        let losses = self.run.weapons.iter().filter_map(|weapon| {
            let fraction = weapon.uptime?.out_of_range;
            (fraction.lo > Some(NOTABLE_OUT_OF_RANGE_FRACTION))
                .then(|| format!("{} {}", weapon.name, SHARE.format_estimate(fraction)))
        });
        let losses = join_truncated(losses, 4, ", ");
        (!losses.is_empty())
            .then(|| format!("Time out of range, as a share of the time after first contact: {losses}."))
    }

    /// A sentence on the column `<noun>_skipped`, unless it is always 0.
    fn format_skips(&self, noun: &str, cause: &str) -> Option<String> {
        let mean = self.run.metrics.get(&format!("{noun}_skipped.mean")).filter(|mean| mean.value > Some(0.0))?;
        let (count, row_noun) = (COUNT.format_estimate(*mean), self.get_row_noun());
        Some(format!("{} were skipped {cause}: a mean of {count} per {row_noun} ({noun}_skipped).", capitalize(noun)))
    }

    fn format_target_error(&self, result: &TargetErrorResult) -> String {
        let (metric, sample_size) = (&result.metric, self.format_sample_size());
        let target = SHARE.format_setting(result.target);
        let interval = format!(
            "That uses a {} interval, corrected for {}: {}.",
            SHARE.format_value(result.confidence),
            format_count_with_noun(result.look_count as u64, "look"),
            self.get_metric(metric).1.format_estimate(result.interval)
        );
        match result.achieved.map(format_rounded_percentage) {
            Some(achieved) if result.reached => {
                format!(
                    "{metric} is known to within {achieved} after {sample_size}; the target was {target}. {interval}"
                )
            }
            _ if self.run.fight_count < MIN_FIGHT_COUNT => format!(
                "The maximum of {sample_size} is below the {} that a target error needs; raise --fights.",
                format_count(MIN_FIGHT_COUNT)
            ),
            Some(achieved) => format!(
                "After the maximum of {sample_size}, {metric} is known to within {achieved}, not {target}; raise \
                 --fights. {interval}"
            ),
            None => format!(
                "After the maximum of {sample_size}, {metric} is {}, so it has no relative error; choose another --metric.",
                self.format_metric(metric)
            ),
        }
    }
}
