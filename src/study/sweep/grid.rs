//! The points of a sweep: every combination of its axes' values.

use crate::base::{limits, suggest};
use crate::error::{Fault, Result, bail};
use crate::metric::Metric;
use crate::scenario::schema::gate::Ranges;
use crate::scenario::{Override, Scenario};
use crate::study::vary::{Operator, SweepValues};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::HashSet;

/// The points that are compiled at once while a grid is validated, which bounds its memory.
const VALIDATION_BATCH_SIZE: usize = 64;

/// One direction of a grid.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Axis {
    /// `scenario`, `variant`, `variant2`, or a key. That of a relative change ends in `*` or `+`.
    pub name: String,
    /// What the values select.
    pub kind: AxisKind,
    /// The values, as text.
    pub values: Vec<String>,
}

/// What the values of an [`Axis`] select.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AxisKind {
    /// One of several scenarios.
    Scenario,
    /// A variant, applied over those of earlier axes.
    Variant,
    /// The value of a key.
    Key,
    /// The value of a key, which is one combination of a list's items.
    Combination,
}

impl Axis {
    /// The values, if they are all numbers.
    pub fn parse_numbers(&self) -> Option<Vec<f64>> {
        let numbers = self.values.iter().map(|value| value.parse().ok().filter(|number: &f64| number.is_finite()));
        numbers.collect::<Option<_>>().filter(|_| self.kind == AxisKind::Key)
    }
}

/// The validated points of a sweep, in row-major order: the last axis changes fastest.
#[derive(Clone, Debug)]
pub struct Grid {
    scenarios: Vec<Scenario>,
    axes: Vec<Axis>,
    warnings: Vec<Fault>,
    /// Every metric that some point has. Only its name and unit are valid for all points.
    pub(crate) metrics: Vec<Metric>,
    /// Each point's targets.
    pub(crate) targets: Vec<Ranges>,
}

impl Grid {
    /// Crosses `scenarios`, each after its label, with every list of `varied`.
    ///
    /// # Errors
    /// If there is no axis, a key is given twice, the grid exceeds 10,000 points, or a point is an invalid scenario.
    pub fn new(scenarios: Vec<(String, Scenario)>, varied: Vec<SweepValues>) -> Result<Self> {
        let (labels, scenarios): (Vec<_>, Vec<_>) = scenarios.into_iter().unzip();
        let mut axes = vec![];
        if scenarios.len() != 1 {
            axes.push(Axis { name: "scenario".into(), kind: AxisKind::Scenario, values: labels });
        }
        for (index, values) in varied.iter().enumerate() {
            axes.push(build_axis(values, &varied[..index], &scenarios)?);
        }
        match axes.iter().try_fold(1, |count: usize, axis| count.checked_mul(axis.values.len())) {
            _ if axes.is_empty() => bail!("there is nothing to sweep; vary a key, or give several scenarios"),
            Some(0) => bail!("an axis of the sweep has no values"),
            Some(1..=limits::SWEEP_POINTS) => {}
            _ => bail!("the sweep has more than the limit of {} points; use larger steps", limits::SWEEP_POINTS),
        }
        let mut grid = Self { scenarios, axes, warnings: vec![], metrics: vec![], targets: vec![] };
        grid.validate_points()?;
        Ok(grid)
    }

    /// Compiles every point, and collects the metrics, the targets and the warnings.
    fn validate_points(&mut self) -> Result<()> {
        let points = Vec::from_iter(0..self.get_point_count());
        let mut metric_names = HashSet::new();
        for scenario_points in points.chunks(points.len() / self.scenarios.len()) {
            let mut shared_warnings: Option<Vec<Fault>> = None;
            for batch in scenario_points.chunks(VALIDATION_BATCH_SIZE) {
                let scenarios: Vec<_> = batch.par_iter().map(|point| self.build_scenario(*point)).collect();
                for scenario in scenarios {
                    let scenario = scenario?;
                    let metrics = scenario.plan.schema.metrics.iter();
                    self.metrics.extend(metrics.filter(|metric| metric_names.insert(metric.name.clone())).cloned());
                    self.targets.push(scenario.targets().run.clone());
                    let warnings = shared_warnings.get_or_insert_with(|| scenario.warnings().to_vec());
                    warnings.retain(|warning| scenario.warnings().contains(warning));
                }
            }
            self.warnings.extend(shared_warnings.unwrap_or_default());
        }
        Ok(())
    }

    /// The scenarios without the sweep's changes.
    pub fn scenarios(&self) -> &[Scenario] {
        &self.scenarios
    }

    /// The axes: the scenarios, if there are several, and then the varied keys.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The warnings that hold at every point of a scenario.
    pub fn warnings(&self) -> &[Fault] {
        &self.warnings
    }

    /// The number of points.
    pub fn get_point_count(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    /// The metrics with these names, each once.
    pub(crate) fn find_metrics(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<&Metric>, String> {
        let mut found = vec![];
        for name in names {
            // A schema resolves aliases, such as `ttk_s.mean`.
            let name = self.scenarios[0].plan.schema.metric(name.as_ref()).map_or(name.as_ref(), |metric| &metric.name);
            let known_names = self.metrics.iter().map(|metric| metric.name.as_str());
            let metric = self.metrics.iter().find(|metric| metric.name == name);
            let metric = metric.ok_or_else(|| suggest::describe_unknown("metric", name, known_names))?;
            found.extend((!found.contains(&metric)).then_some(metric));
        }
        Ok(found)
    }

    /// The difference between the indices of two points that are neighbours on `axis`.
    pub(crate) fn get_stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(|axis| axis.values.len()).product()
    }

    /// The index of a point's value on `axis`.
    pub(crate) fn get_value_index(&self, point: usize, axis: usize) -> usize {
        point / self.get_stride(axis) % self.axes[axis].values.len()
    }

    pub(crate) fn get_value(&self, point: usize, axis: usize) -> &str {
        &self.axes[axis].values[self.get_value_index(point, axis)]
    }

    /// Each sequence of points that differ only on `axis`.
    pub(crate) fn list_lines(&self, axis: usize) -> impl Iterator<Item = Vec<usize>> {
        let starts = (0..self.get_point_count()).filter(move |point| self.get_value_index(*point, axis) == 0);
        starts.map(move |start| (start..).step_by(self.get_stride(axis)).take(self.axes[axis].values.len()).collect())
    }

    /// The scenario at `point`, which is below [`Self::get_point_count`].
    ///
    /// # Errors
    /// None for a grid that [`Self::new`] returned.
    pub fn build_scenario(&self, point: usize) -> Result<Scenario> {
        let mut source = self.scenarios[point * self.scenarios.len() / self.get_point_count()].source().clone();
        for (index, axis) in self.axes.iter().enumerate() {
            let value = self.get_value(point, index);
            match axis.kind {
                AxisKind::Scenario => {}
                AxisKind::Variant => source.variants.push(value.to_owned()),
                AxisKind::Key | AxisKind::Combination => {
                    source.overrides.push(Override::parse("--vary", &format!("{}={value}", axis.name))?);
                }
            }
        }
        source.compile()
    }
}

fn build_axis(varied: &SweepValues, earlier: &[SweepValues], scenarios: &[Scenario]) -> Result<Axis> {
    let SweepValues { key, operator, values, is_combination } = varied;
    let repeat_count = earlier.iter().filter(|other| other.key == *key).count();
    let is_overridden =
        |scenario: &Scenario| scenario.source().overrides.iter().any(|change| change.key.to_string() == *key);
    let (name, kind) = match key.as_str() {
        "variant" if *operator != Operator::Set || *is_combination => {
            bail!("variants are listed by name, as in variant=early,late")
        }
        "variant" if repeat_count == 0 => (key.clone(), AxisKind::Variant),
        "variant" => (format!("variant{}", repeat_count + 1), AxisKind::Variant),
        "run.fights" => bail!("varying run.fights changes nothing: a sweep has one number of fights for all points"),
        _ if repeat_count > 0 => bail!("{key} is varied twice; list all its values at once"),
        _ if *operator == Operator::Set && scenarios.iter().any(is_overridden) => {
            bail!("the sweep and another change both set {key}; remove one of them")
        }
        _ if *is_combination => (key.clone(), AxisKind::Combination),
        _ => (format!("{key}{}", operator.to_string().trim_end_matches('=')), AxisKind::Key),
    };
    Ok(Axis { name, kind, values: values.clone() })
}
