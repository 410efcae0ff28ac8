//! A fight's row, and the table of columns from which the metrics are derived.

mod column;
mod row;

pub use column::{CellValue, Column, ColumnLayout, ColumnType, Label, Unit};
pub use row::{Dealt, DrawnElite, LevelFightRecord, Outcome, Row, RowShape, Source};

use crate::base::suggest;

/// The divisor of [`Unit::Share`].
const SHARE_PARTS: f64 = 1e12;

pub const PERCENTILES: [u8; 4] = [10, 50, 90, 99];

/// A statistic of many fights.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub name: String,
    pub meaning: String,
    pub measure: Measure,
}

/// How a metric is computed from an aggregate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Rate(Outcome),
    TtkPercentile(u8),
    TtkMean,
    /// The mean of `ResultSchema::variables[index]`.
    Mean {
        index: usize,
        unit: Unit,
        population: Population,
    },
}

/// The fights over which a variable is averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Population {
    AllFights,
    Wins,
}

/// A per-fight number whose mean is a metric: a numeric column, or a phase's share of a win.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub unit: Unit,
    pub population: Population,
}

/// The columns and metrics of a scenario.
#[derive(Clone, Debug)]
pub struct ResultSchema {
    pub layout: ColumnLayout,
    pub columns: Vec<Column>,
    /// The columns that have a number in every row.
    pub numeric: Vec<Column>,
    /// The numeric columns, then the phases' shares if there are several phases.
    pub variables: Vec<Variable>,
    pub metrics: Vec<Metric>,
}

impl Row {
    /// Visits the value of each column of `schema`, in order.
    #[inline(always)]
    pub fn for_each_column(&self, schema: &ResultSchema, visit: impl FnMut(ColumnType, i128)) {
        schema.layout.for_each_value(self, visit);
    }
}

impl ResultSchema {
    pub fn new(layout: ColumnLayout, catalog: &crate::catalog::Catalog) -> Self {
        let (columns, phase_count) = (layout.list_columns(catalog), layout.phase_count);
        let mut schema = Self { layout, columns: vec![], numeric: vec![], variables: vec![], metrics: vec![] };
        for outcome in Outcome::ALL {
            let meaning = format!("fraction of all fights in which {}", outcome.meaning());
            schema.add_metric(format!("{outcome}_rate"), meaning, Measure::Rate(outcome));
        }
        for percent in PERCENTILES {
            let meaning = format!("seconds by which {percent}% of all fights had a kill");
            schema.add_metric(format!("ttk.p{percent}"), meaning, Measure::TtkPercentile(percent));
        }
        schema.add_metric("ttk.mean".into(), "mean seconds to kill, over the kills alone".into(), Measure::TtkMean);
        for column in &columns {
            if let Some(unit) = column.unit() {
                let measure = schema.add_variable(column.name.clone(), unit, Population::AllFights);
                let meaning = format!("mean over all fights: {}", column.meaning);
                schema.add_metric(format!("{}.mean", column.name), meaning, measure);
                schema.numeric.push(column.clone());
            }
        }
        for phase in (1..=phase_count).filter(|_| phase_count > 1) {
            let name = format!("phase{phase}_share");
            let measure = schema.add_variable(name.clone(), Unit::Share, Population::Wins);
            schema.add_metric(
                name,
                format!("mean over the wins: fraction of the fight spent in phase {phase}"),
                measure,
            );
        }
        Self { columns, ..schema }
    }

    fn add_metric(&mut self, name: String, meaning: String, measure: Measure) {
        self.metrics.push(Metric { name, meaning, measure });
    }

    /// Returns the measure of the new variable's mean.
    fn add_variable(&mut self, name: String, unit: Unit, population: Population) -> Measure {
        self.variables.push(Variable { name, unit, population });
        Measure::Mean { index: self.variables.len() - 1, unit, population }
    }

    pub fn find_variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    pub fn metric(&self, name: &str) -> Result<&Metric, String> {
        let name = if name == "ttk_s.mean" { "ttk.mean" } else { name };
        let found = self.metrics.iter().find(|metric| metric.name == name);
        found.ok_or_else(|| {
            suggest::describe_unknown("metric", name, self.metrics.iter().map(|metric| metric.name.as_str()))
        })
    }

    /// A metric that the code names, and that every scenario has.
    pub fn expect_metric(&self, name: &str) -> &Metric {
        self.metric(name).expect("every schema has this metric")
    }

    /// Calls `visit(index, value)` for each variable that is defined for `row`, in order and in engine units.
    #[inline(always)]
    pub fn for_each_variable(&self, row: &Row, mut visit: impl FnMut(usize, i128)) {
        let mut index = 0;
        row.for_each_column(
            self,
            #[inline(always)]
            |column_type, value| {
                if let ColumnType::Number(_) = column_type {
                    visit(index, value);
                    index += 1;
                }
            },
        );
        if index < self.variables.len() && row.outcome() == Outcome::Win {
            let parts_per_tick = SHARE_PARTS / f64::from(row.duration.max(1));
            for (index, ticks) in (index..self.variables.len()).zip(&row.phase_ticks) {
                visit(index, ((f64::from(*ticks) * parts_per_tick + 0.5) as i64).into());
            }
        }
    }
}

impl Metric {
    /// Whether it is a percentile of the time to kill.
    pub(crate) fn is_percentile(&self) -> bool {
        matches!(self.measure, Measure::TtkPercentile(_))
    }

    /// Whether a higher value is better for the player.
    pub fn is_higher_better(&self) -> bool {
        const NAMES: [&str; 6] =
            ["win_rate", "hull_left.mean", "fights_won.mean", "stage.mean", "phase.mean", "power.mean"];
        NAMES.contains(&self.name.as_str())
    }

    pub fn unit(&self) -> Unit {
        match self.measure {
            Measure::Rate(_) => Unit::Share,
            Measure::TtkPercentile(_) | Measure::TtkMean => Unit::Seconds,
            Measure::Mean { unit, .. } => unit,
        }
    }
}
