//! The tests. Each counts the rolls with some property, and compares that count with a binomial distribution.
//!
//! Evidence is pooled over cells, where the probability differs from roll to roll. By Hoeffding's theorem the tails of
//! such a sum lie inside those of the binomial with the mean probability, so a pooled test is conservative.
//! A test about affixes conditions on their number, so that a wrong band does not fail it too.

use super::cells::{CellData, SetData};
use super::result::{BinomialTest, Family};
use crate::roll::{Mask, Rarity, RollRules, iterate_positions};
use crate::stats::Binomial;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::AddAssign;

/// What a test counts. Affixes are masks of the pool, and a cell is an index into the list of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Statistic<'a> {
    Band { rarity: Rarity, size: u32 },
    Bias,
    Entry(Mask),
    Archetype(&'a str, Mask),
    Pair(Mask),
    CellBand { cell: usize, size: u32 },
    CellSet { cell: usize, set: Mask },
}

impl Statistic<'_> {
    pub fn family(self) -> Family {
        match self {
            Self::Band { .. } => Family::Band,
            Self::Bias => Family::Bias,
            Self::Entry(_) => Family::Entry,
            Self::Archetype(..) => Family::Archetype,
            Self::Pair(_) => Family::Pair,
            Self::CellBand { .. } => Family::CellBand,
            Self::CellSet { .. } => Family::CellSet,
        }
    }
}

pub struct StatisticTest<'a> {
    pub statistic: Statistic<'a>,
    pub success_count: u64,
    pub null_distribution: Binomial,
    pub p_value: f64,
    /// The test's part of alpha.
    pub level: f64,
    /// The observed minus the expected count, in standard deviations.
    pub residual: f64,
}

impl StatisticTest<'_> {
    pub fn has_failed(&self) -> bool {
        self.p_value <= self.level
    }

    /// Orders failures first, then by descending absolute residual.
    pub fn compare_significance(&self, other: &Self) -> Ordering {
        other.has_failed().cmp(&self.has_failed()).then(other.residual.abs().total_cmp(&self.residual.abs()))
    }

    pub fn resolve_names(&self, rules: &RollRules, cells: &[CellData]) -> BinomialTest {
        let (rarity, archetype, size, affixes) = match self.statistic {
            Statistic::Band { rarity, size } => (Some(rarity), None, Some(size), 0),
            Statistic::Bias => (None, None, None, 0),
            Statistic::Entry(affixes) | Statistic::Pair(affixes) => (None, None, None, affixes),
            Statistic::Archetype(name, affix) => (None, Some(name), None, affix),
            Statistic::CellBand { cell, size } => {
                (Some(cells[cell].rarity), Some(cells[cell].archetype), Some(size), 0)
            }
            Statistic::CellSet { cell, set } => (Some(cells[cell].rarity), Some(cells[cell].archetype), None, set),
        };
        BinomialTest {
            family: self.statistic.family(),
            rarity,
            archetype: archetype.map(str::to_owned),
            affix_count: size.map(|size| size as usize),
            affixes: rules.catalog.list_names(rules.to_set(affixes)).into_iter().map(str::to_owned).collect(),
            success_count: self.success_count,
            trial_count: self.null_distribution.trials,
            probability: self.null_distribution.p,
            residual: self.residual,
            p_value: self.p_value,
            level: self.level,
            has_failed: self.has_failed(),
        }
    }
}

/// Totals over some possible sets of one cell.
#[derive(Clone, Copy, Default)]
struct Event {
    set_count: usize,
    roll_count: u64,
    probability: f64,
}

impl AddAssign for Event {
    fn add_assign(&mut self, other: Self) {
        self.set_count += other.set_count;
        self.roll_count += other.roll_count;
        self.probability += other.probability;
    }
}

impl std::iter::Sum for Event {
    fn sum<I: Iterator<Item = Self>>(events: I) -> Self {
        let mut total = Self::default();
        events.for_each(|event| total += event);
        total
    }
}

impl From<&SetData> for Event {
    fn from(set: &SetData) -> Self {
        Self { set_count: 1, roll_count: set.count, probability: set.probability }
    }
}

/// The sets of one cell that have the same size, and either all or none of which have the favoured affix.
struct Stratum {
    total: Event,
    /// At `[i][j]` for `j <= i`, the sets that have the affixes at both positions.
    pairs: Vec<Vec<Event>>,
}

impl Stratum {
    fn new(pool_size: usize) -> Self {
        Self { total: Event::default(), pairs: (1..=pool_size).map(|length| vec![Event::default(); length]).collect() }
    }

    fn add_set(&mut self, set: &SetData) {
        self.total += set.into();
        for high in iterate_positions(set.mask) {
            for low in iterate_positions(set.mask).take_while(|low| *low <= high) {
                self.pairs[high][low] += set.into();
            }
        }
    }
}

/// A statistic's count, summed over strata.
#[derive(Clone, Copy, Default)]
pub struct PooledCount {
    success_count: u64,
    trial_count: u64,
    expected_count: f64,
}

impl PooledCount {
    /// The count of `success` among the rolls of `condition`. `None` if success is certain or impossible.
    fn new(success: Event, condition: Event) -> Option<Self> {
        (1..condition.set_count).contains(&success.set_count).then(|| Self {
            success_count: success.roll_count,
            trial_count: condition.roll_count,
            expected_count: condition.roll_count as f64 * (success.probability / condition.probability).min(1.0),
        })
    }

    pub fn get_null_distribution(self) -> Binomial {
        Binomial { trials: self.trial_count, p: (self.expected_count / self.trial_count.max(1) as f64).min(1.0) }
    }
}

/// The count of each statistic.
#[derive(Default)]
pub struct PooledCounts<'a>(BTreeMap<Statistic<'a>, PooledCount>);

impl<'a> PooledCounts<'a> {
    /// Every statistic but those of [`Family::CellSet`], over the cells that `is_included` selects.
    pub fn new(pool_size: usize, cells: &[CellData<'a>], is_included: impl Fn(&CellData) -> bool) -> Self {
        let mut counts = Self::default();
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| is_included(cell)) {
            counts.add_cell(pool_size, index, cell);
        }
        // With two possible sizes, the tests of both are the same test.
        for rarity in Rarity::ALL {
            let band = Statistic::Band { rarity, size: 0 }..Statistic::Band { rarity, size: u32::MAX };
            if let [smaller, _] = counts.0.range(band).map(|(statistic, _)| *statistic).collect::<Vec<_>>()[..] {
                counts.0.remove(&smaller);
            }
        }
        counts
    }

    pub fn get(&self, statistic: Statistic<'a>) -> Option<PooledCount> {
        self.0.get(&statistic).copied()
    }

    fn add(&mut self, statistic: Statistic<'a>, success: Event, condition: Event) {
        let Some(count) = PooledCount::new(success, condition) else { return };
        let pooled = self.0.entry(statistic).or_default();
        pooled.success_count += count.success_count;
        pooled.trial_count += count.trial_count;
        pooled.expected_count += count.expected_count;
    }

    fn add_cell(&mut self, pool_size: usize, index: usize, cell: &CellData<'a>) {
        // By size: the sets without the favoured affix, and those with it.
        let mut strata_by_size = BTreeMap::<u32, [Stratum; 2]>::new();
        for set in cell.list_possible_sets() {
            let new_strata = || [Stratum::new(pool_size), Stratum::new(pool_size)];
            let strata = strata_by_size.entry(set.mask.count_ones()).or_insert_with(new_strata);
            strata[usize::from(set.mask & cell.favoured != 0)].add_set(set);
        }
        let cell_total: Event = strata_by_size.values().flatten().map(|stratum| stratum.total).sum();
        for (size_index, (&size, strata)) in strata_by_size.iter().enumerate() {
            let size_total: Event = strata.iter().map(|stratum| stratum.total).sum();
            self.add(Statistic::Band { rarity: cell.rarity, size }, size_total, cell_total);
            if size_index > 0 || strata_by_size.len() > 2 {
                self.add(Statistic::CellBand { cell: index, size }, size_total, cell_total);
            }
            self.add(Statistic::Bias, strata[1].total, size_total);
            for position in 0..pool_size {
                let sum_pair = |other: usize| strata.iter().map(|stratum| stratum.pairs[position][other]).sum();
                let affix = 1 << position;
                self.add(Statistic::Archetype(cell.archetype, affix), sum_pair(position), size_total);
                (0..position)
                    .for_each(|other| self.add(Statistic::Pair(affix | 1 << other), sum_pair(other), size_total));
                for stratum in strata {
                    self.add(Statistic::Entry(affix), stratum.pairs[position][position], stratum.total);
                }
            }
        }
    }
}

/// Runs every test on the cells that have rolls. Together they reject correct rolls with probability at most `alpha`.
pub fn run_tests<'a>(rules: &RollRules, cells: &[CellData<'a>], alpha: f64) -> Vec<StatisticTest<'a>> {
    let pooled_counts = PooledCounts::new(rules.pool.len(), cells, |cell| cell.roll_count > 0);
    let mut counts: Vec<_> = pooled_counts.0.into_iter().collect();
    for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.roll_count > 0) {
        let cell_total: Event = cell.list_possible_sets().map(Event::from).sum();
        counts.extend(cell.list_possible_sets().filter_map(|set| {
            Some((Statistic::CellSet { cell: index, set: set.mask }, PooledCount::new(set.into(), cell_total)?))
        }));
    }
    let mut tests = Vec::with_capacity(counts.len());
    for family_counts in counts.chunk_by(|left, right| left.0.family() == right.0.family()) {
        let level = alpha * family_counts[0].0.family().alpha_fraction() / family_counts.len() as f64;
        tests.extend(family_counts.iter().filter_map(|&(statistic, count)| {
            let (success_count, null_distribution) = (count.success_count, count.get_null_distribution());
            let deviation = Some(null_distribution.deviation()).filter(|deviation| *deviation > 0.0)?;
            let residual = (success_count as f64 - null_distribution.mean()) / deviation;
            let p_value = null_distribution.p_value(success_count);
            Some(StatisticTest { statistic, success_count, null_distribution, p_value, level, residual })
        }));
    }
    tests
}
