//! The entry points on [`Scenario`]: simulate a batch of fights, or one fight.

use crate::batch::{Estimator, Evaluator, FightAggregate, Runner};
use crate::error::{Error, Result};
use crate::fight::{self, Fight, Observer};
use crate::metric::{CellValue, ResultSchema, Row};
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::stats::{Confidence, Estimate};
use crate::study::validation::check_fight_count;
use serde_json::{Map, Value};
use std::sync::Arc;

/// One fight's row: the columns of `fights.parquet`, by name and in order.
pub type FightRow = Map<String, Value>;

/// The metrics of a batch of fights.
#[derive(Clone, Debug)]
pub struct Results {
    aggregate: FightAggregate,
    schema: Arc<ResultSchema>,
    estimator: Estimator,
}

impl Results {
    /// The number of fights that were simulated.
    pub fn fights(&self) -> u64 {
        self.aggregate.fight_count()
    }

    /// A metric, such as `win_rate`, `ttk.p50` or `damage_taken.mean`, with its 95% interval.
    ///
    /// # Errors
    /// If there is no metric of that name.
    pub fn metric(&self, name: &str) -> Result<Estimate> {
        let metric = self.schema.metric(name).map_err(Error::Input)?;
        Ok(self.estimator.estimate(&self.aggregate, metric, Confidence::LEVEL_95))
    }
}

impl Scenario {
    /// Simulates the first `fights` fights on the current rayon pool. The results do not depend on its size.
    ///
    /// # Errors
    /// If `fights` is 0 or past the limit, or if a body cannot be swapped.
    pub fn run(&self, fights: u64) -> Result<Results> {
        let indices = 0..check_fight_count(fights)?;
        let aggregate = Evaluator::new(&Runner::default(), indices).evaluate(&self.plan, FightAggregate::default())?;
        Ok(Results { aggregate, schema: self.plan.schema.clone(), estimator: Estimator::new(&self.plan) })
    }

    /// Simulates the fight with this index, and returns its row.
    ///
    /// # Errors
    /// If a body cannot be swapped.
    pub fn fight(&self, index: u64) -> Result<FightRow> {
        Ok(convert_row(&self.plan, Fight::new(&self.plan, false).simulate(index)?))
    }

    /// As [`Scenario::fight`], and passes every event to `observer`.
    ///
    /// ```
    /// use affix_sim::{Event, Observer, Scenario};
    ///
    /// struct Phases(Vec<usize>);
    ///
    /// impl Observer for Phases {
    ///     fn event(&mut self, _tick: u32, event: &Event) {
    ///         if let Event::PhaseChanged { phase } = event {
    ///             self.0.push(*phase);
    ///         }
    ///     }
    /// }
    ///
    /// let mut phases = Phases(vec![]);
    /// let row = Scenario::load("scenarios/mech.toml")?.set("player.hull=1e6")?.watch(0, &mut phases)?;
    /// assert_eq!(phases.0, [2, 3]);
    /// assert_eq!(row["outcome"], "win");
    /// # Ok::<(), affix_sim::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a body cannot be swapped.
    pub fn watch(&self, index: u64, observer: &mut impl Observer) -> Result<FightRow> {
        Ok(convert_row(&self.plan, &fight::watch(&self.plan, index, observer)?))
    }
}

fn convert_row(plan: &Plan, row: &Row) -> FightRow {
    let mut values = vec![];
    row.for_each_column(&plan.schema, |column_type, number| {
        values.push(match CellValue::new(column_type, number, plan.units) {
            CellValue::Null => Value::Null,
            CellValue::Label(label, index) => plan.labels(label).swap_remove(index).into(),
            CellValue::Integer(number) => number.into(),
            CellValue::Float(number) => number.into(),
        })
    });
    plan.schema.columns.iter().map(|column| column.name.clone()).zip(values).collect()
}
