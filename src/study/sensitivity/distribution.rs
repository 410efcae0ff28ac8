//! The distribution of each metric when all inputs vary together, and the chance that each target holds.

use super::TargetChance;
use super::sampler::{Sampler, estimate_metric};
use crate::error::{Result, bail};
use crate::scenario::Scenario;
use crate::stats::{Binomial, Confidence, Estimate};
use crate::study::search::generate_sobol_design;
use crate::study::subset::{FightSubset, SubsetPlanner, SubsetTarget, list_targets};

const POINT_COUNT: usize = 256;
const MIN_FIGHT_COUNT: u64 = 32;
/// A target on a subset of the fights gets the fights of a point divided by this.
const SUBSET_FIGHT_DIVISOR: u64 = 4;
/// A target for every affix set is reported for this many sets: those nearest to missing it.
const REPORTED_SET_COUNT: usize = 3;

/// The estimates at each valid point of a quasi-random design. All points share their draws.
pub(super) struct Distribution {
    /// By metric, and then by point.
    pub estimates: Vec<Vec<Estimate>>,
    pub targets: Vec<TargetChance>,
    pub invalid_fraction: f64,
    pub fight_count: u64,
}

/// Simulates about `budget` fights, and more for targets on subsets of the fights.
pub(super) fn simulate_distribution(sampler: &Sampler, budget: u64) -> Result<Distribution> {
    let fight_count = (budget / POINT_COUNT as u64).max(MIN_FIGHT_COUNT);
    let (targets, screening_fight_count) = select_targets(sampler, budget / 8)?;
    let queries = sampler.metrics.iter().map(|metric| (&FightSubset::All, metric));
    let queries: Vec<_> = queries.chain(targets.iter().map(|target| (&target.subset, &target.metric))).collect();
    let design = generate_sobol_design(sampler.ranges.len(), POINT_COUNT, !sampler.scenario.plan.seed);
    let points = sampler.runner.map_jobs(design, |point| {
        let scenario = sampler.build_scenario(&point)?;
        scenario.map(|scenario| measure_queries(sampler, &scenario, &queries, fight_count)).transpose()
    })?;
    let (points, fight_counts): (Vec<_>, Vec<u64>) = points.into_iter().flatten().unzip();
    if points.len() < POINT_COUNT / 4 {
        bail!("only {} of {POINT_COUNT} combinations of the inputs are valid; narrow the ranges", points.len());
    }
    let mut columns = (0..queries.len()).map(|index| points.iter().map(|point| point[index]).collect::<Vec<_>>());
    Ok(Distribution {
        estimates: columns.by_ref().take(sampler.metrics.len()).collect(),
        targets: targets.iter().zip(columns).map(|(target, estimates)| estimate_chance(target, &estimates)).collect(),
        invalid_fraction: 1.0 - points.len() as f64 / POINT_COUNT as f64,
        fight_count: screening_fight_count + fight_counts.iter().sum::<u64>(),
    })
}

/// Estimates each metric on its subset, simulating each subset once. Also returns the number of fights.
fn measure_queries(
    sampler: &Sampler,
    scenario: &Scenario,
    queries: &[(&FightSubset, &String)],
    fight_count: u64,
) -> Result<(Vec<Estimate>, u64)> {
    let (planner, mut total_count) = (SubsetPlanner::new(scenario), 0);
    let mut estimates = vec![None; queries.len()];
    while let Some(first_index) = estimates.iter().position(Option::is_none) {
        let subset = queries[first_index].0;
        let indices: Vec<_> = (0..queries.len()).filter(|index| queries[*index].0 == subset).collect();
        let plan = planner.build_plan(subset)?;
        let count = if *subset == FightSubset::All { fight_count } else { fight_count / SUBSET_FIGHT_DIVISOR };
        let aggregate = sampler.simulate(&plan, indices.iter().map(|index| queries[*index].1), 0..count)?;
        total_count += count;
        for index in indices {
            estimates[index] = Some(estimate_metric(&plan, &aggregate, queries[index].1));
        }
    }
    Ok((estimates.into_iter().flatten().collect(), total_count))
}

/// The scenario's targets, with only the affix sets with the least slack of each metric, and the fights that this took.
fn select_targets(sampler: &Sampler, budget: u64) -> Result<(Vec<SubsetTarget>, u64)> {
    let is_for_set = |target: &SubsetTarget| matches!(target.subset, FightSubset::AffixSet(_));
    let (set_targets, mut targets): (Vec<_>, Vec<_>) = list_targets(sampler.scenario).into_iter().partition(is_for_set);
    let fight_count = (budget / set_targets.len().max(1) as u64).max(MIN_FIGHT_COUNT);
    let planner = SubsetPlanner::new(sampler.scenario);
    let mut ranked = sampler.runner.map_jobs(set_targets, |target| {
        let plan = planner.build_plan(&target.subset)?;
        let aggregate = sampler.simulate(&plan, [&target.metric], 0..fight_count)?;
        let value = estimate_metric(&plan, &aggregate, &target.metric).value;
        Ok((compute_slack(&target, value), target))
    })?;
    let total_count = fight_count * ranked.len() as u64;
    ranked.sort_by(|left, right| left.1.metric.cmp(&right.1.metric).then(left.0.total_cmp(&right.0)));
    let groups = ranked.chunk_by(|left, right| left.1.metric == right.1.metric);
    targets.extend(groups.flat_map(|group| group.iter().take(REPORTED_SET_COUNT)).map(|(_, target)| target.clone()));
    Ok((targets, total_count))
}

/// The distance from `value` to the nearer bound, negative outside them. A percentile without a value exceeds every
/// number, and any other metric without one misses the target.
fn compute_slack(target: &SubsetTarget, value: Option<f64>) -> f64 {
    let Some(value) = value.or(target.is_percentile.then_some(f64::MAX)) else { return f64::NEG_INFINITY };
    (value - target.min.unwrap_or(f64::NEG_INFINITY)).min(target.max.unwrap_or(f64::INFINITY) - value)
}

/// The interval runs from the points at which the target surely holds to those at which it may.
fn estimate_chance(target: &SubsetTarget, estimates: &[Estimate]) -> TargetChance {
    let holds = |value: Option<f64>| compute_slack(target, value) >= 0.0;
    let estimate_fraction = |predicate: &dyn Fn(&Estimate) -> bool| {
        let count = estimates.iter().filter(|estimate| predicate(estimate)).count();
        Confidence::LEVEL_95.wilson_interval(count as u64, estimates.len() as u64)
    };
    let chance = Estimate {
        value: estimate_fraction(&|estimate| holds(estimate.value)).value,
        lo: estimate_fraction(&|estimate| holds(estimate.lo) && holds(estimate.hi)).lo,
        hi: estimate_fraction(&|estimate| [estimate.lo, estimate.value, estimate.hi].into_iter().any(holds)).hi,
    };
    TargetChance {
        subset: target.subset.clone(),
        metric: target.metric.clone(),
        min: target.min,
        max: target.max,
        chance,
    }
}

/// The 5th, 50th and 95th percentile of a metric over the points.
///
/// If no input has an effect and the outer intervals overlap, the scatter is noise, and all three take the median.
pub(super) fn estimate_percentiles(estimates: &[Estimate], has_effect: bool) -> [Estimate; 3] {
    let percentiles @ [p5, p50, p95] = [5, 50, 95].map(|percent| estimate_percentile(estimates, percent));
    let is_noise = !has_effect && p5.hi.zip(p95.lo).is_some_and(|(hi, lo)| lo <= hi);
    if is_noise { [Estimate { lo: p5.lo, hi: p95.hi, ..p50 }; 3] } else { percentiles }
}

/// The `percent`-th percentile of a metric over the points. A point without a value ranks above all others.
///
/// The interval takes outer order statistics of the points' own limits, so it covers both sources of error.
fn estimate_percentile(estimates: &[Estimate], percent: u8) -> Estimate {
    let trials = estimates.len() as u64;
    let get_ranked = |get_field: fn(&Estimate) -> Option<f64>, rank: u64| {
        let mut values: Vec<_> = estimates.iter().filter_map(get_field).collect();
        values.sort_by(f64::total_cmp);
        values.get(rank.clamp(1, trials) as usize - 1).copied()
    };
    let (min_rank, max_rank) = Binomial { trials, p: f64::from(percent) / 100.0 }.central(Confidence::LEVEL_95.alpha);
    Estimate {
        value: get_ranked(|estimate| estimate.value, (trials * u64::from(percent)).div_ceil(100)),
        lo: get_ranked(|estimate| estimate.lo, min_rank),
        hi: get_ranked(|estimate| estimate.hi, max_rank + 1),
    }
}
