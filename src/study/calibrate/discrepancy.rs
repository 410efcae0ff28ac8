//! The distance between a log and simulated fights, by the method of simulated moments.
//!
//! A fight's features are its outcome, killer and phase as indicators, and its duration and damage in piecewise-linear
//! bases, which describe their whole distributions and change smoothly with the inputs. The differences of the mean
//! features are whitened, so that their sum of squares is about chi-squared at the true inputs.

use super::ObservedOutcome;
use super::sample::{Cohort, Record};
use strum::IntoEnumIterator;

/// A basis gets one segment for this many logged values.
const VALUES_PER_SEGMENT: usize = 40;
const MAX_SEGMENT_COUNT: usize = 5;

/// The weight of the simulated covariance against the log's. At 2/3 the statistic agrees with the likelihood ratio to
/// third order, and stays finite for a feature that only one side has.
const SIMULATED_COVARIANCE_WEIGHT: f64 = 2.0 / 3.0;

/// The number of fights' worth of variance that is added to each feature, so that the covariance is invertible.
const PSEUDO_COUNT: f64 = 0.25;

/// Hat functions at quantiles of the logged values, and one feature beyond each extreme.
struct Basis {
    first_feature: usize,
    /// Ascending and distinct. Empty if the log has no value, and the basis is then one indicator.
    knots: Vec<f64>,
}

impl Basis {
    fn new(mut values: Vec<f64>, feature_count: &mut usize) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let segment_count = (values.len() / VALUES_PER_SEGMENT).clamp(1, MAX_SEGMENT_COUNT);
        let ranks = (0..=segment_count).map(|knot| knot * values.len().saturating_sub(1) / segment_count);
        let mut knots: Vec<_> = ranks.filter_map(|rank| values.get(rank).copied()).collect();
        knots.dedup();
        let first_feature = *feature_count;
        *feature_count += if knots.is_empty() { 1 } else { knots.len() + 2 };
        Self { first_feature, knots }
    }

    /// The two features that `value` lies between, with weights that sum to 1.
    fn interpolate(&self, value: f64) -> [(usize, f64); 2] {
        let (Some(min), Some(max)) = (self.knots.first(), self.knots.last()) else {
            return [(self.first_feature, 1.0), (self.first_feature, 0.0)];
        };
        // An outer feature never saturates, so that a search far from the log still has a direction.
        let weigh_excess = |excess: f64| excess / (excess + (max - min).max(0.05 * max).max(0.01));
        let segment = self.knots.partition_point(|knot| *knot <= value);
        let upper_weight = match segment {
            0 => 1.0 - weigh_excess(min - value),
            _ if segment == self.knots.len() => weigh_excess(value - max),
            _ => (value - self.knots[segment - 1]) / (self.knots[segment] - self.knots[segment - 1]),
        };
        [(self.first_feature + segment, 1.0 - upper_weight), (self.first_feature + segment + 1, upper_weight)]
    }
}

/// Maps a fight to its features.
struct FeatureMap {
    /// By outcome.
    duration_bases: Vec<Basis>,
    damage_bases: Vec<Basis>,
    /// The killers and phases that the log shows. Their indicators are the last features.
    killers: Vec<u32>,
    phases: Vec<u32>,
    feature_count: usize,
}

impl FeatureMap {
    fn new(cohort: &Cohort) -> Self {
        let mut feature_count = 0;
        let mut build_bases = |read: fn(&Record) -> Option<f64>| -> Vec<Basis> {
            let collect =
                |outcome| cohort.records.iter().filter(|record| record.outcome == outcome).filter_map(read).collect();
            ObservedOutcome::iter().map(|outcome| Basis::new(collect(outcome), &mut feature_count)).collect()
        };
        // The times of quits are copied from the log, and say nothing about the inputs.
        let duration_bases = build_bases(|record| record.is_finished().then_some(record.duration));
        let damage_bases = build_bases(|record| record.damage_taken);
        let list_logged = |read: fn(&Record) -> Option<u32>, end: usize| -> Vec<u32> {
            (0..end as u32).filter(|value| cohort.records.iter().any(|record| read(record) == Some(*value))).collect()
        };
        let plan = &cohort.scenario.plan;
        let killers = list_logged(|record| record.killed_by, plan.sources().count());
        let phases = list_logged(|record| record.phase, plan.phase_count + 1);
        feature_count += killers.len() + phases.len();
        Self { duration_bases, damage_bases, killers, phases, feature_count }
    }

    /// Replaces `features` with those of `record` that can be nonzero, by ascending index.
    fn read_features(&self, record: &Record, features: &mut Vec<(usize, f64)>) {
        let outcome = record.outcome as usize;
        let first_phase = self.feature_count - self.phases.len();
        let first_killer = first_phase - self.killers.len();
        let find = |values: &[u32], value: Option<u32>| values.binary_search(&value?).ok();
        features.clear();
        features.extend(self.duration_bases[outcome].interpolate(record.duration));
        if let Some(damage) = record.damage_taken {
            features.extend(self.damage_bases[outcome].interpolate(damage));
        }
        features.extend(find(&self.killers, record.killed_by).map(|index| (first_killer + index, 1.0)));
        features.extend(find(&self.phases, record.phase).map(|index| (first_phase + index, 1.0)));
    }

    fn summarize(&self, records: impl Iterator<Item = Record>) -> FeatureMoments {
        let mut means = vec![0.0; self.feature_count];
        let mut covariance: Vec<_> = (1..=self.feature_count).map(|length| vec![0.0; length]).collect();
        let (mut count, mut features) = (0.0, vec![]);
        for record in records {
            self.read_features(&record, &mut features);
            count += 1.0;
            for (position, (row, weight)) in features.iter().enumerate() {
                means[*row] += weight;
                for (column, other_weight) in &features[..=position] {
                    covariance[*row][*column] += weight * other_weight;
                }
            }
        }
        means.iter_mut().for_each(|sum| *sum /= count);
        for (products, row_mean) in covariance.iter_mut().zip(&means) {
            products.iter_mut().zip(&means).for_each(|(sum, column_mean)| *sum = *sum / count - row_mean * column_mean);
        }
        FeatureMoments { count, means, covariance }
    }
}

struct FeatureMoments {
    count: f64,
    means: Vec<f64>,
    /// The lower triangle, by row.
    covariance: Vec<Vec<f64>>,
}

/// One cohort's features, ready to be compared with simulated fights.
pub struct Discrepancy {
    map: FeatureMap,
    observed: FeatureMoments,
}

impl Discrepancy {
    pub fn new(cohort: &Cohort) -> Self {
        let map = FeatureMap::new(cohort);
        Self { observed: map.summarize(cohort.records.iter().copied()), map }
    }

    /// The differences of the mean features, in standard errors that count the noise of both samples.
    pub fn compute_residuals(&self, simulated: impl Iterator<Item = Record>) -> Vec<f64> {
        let (observed, simulated) = (&self.observed, self.map.summarize(simulated));
        let noise = 1.0 / observed.count + 1.0 / simulated.count;
        let mut covariance = simulated.covariance;
        for (index, (row, observed_row)) in covariance.iter_mut().zip(&observed.covariance).enumerate() {
            for (entry, observed_entry) in row.iter_mut().zip(observed_row) {
                *entry = noise * (observed_entry + SIMULATED_COVARIANCE_WEIGHT * (*entry - observed_entry));
            }
            row[index] += PSEUDO_COUNT * noise * noise;
        }
        let differences = simulated.means.iter().zip(&observed.means).map(|(simulated, observed)| simulated - observed);
        whiten(covariance, differences)
    }
}

pub fn compute_dot_product(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// Solves `L x = vector`, where `L` is the Cholesky factor of the matrix whose lower triangle is `rows`.
fn whiten(mut rows: Vec<Vec<f64>>, vector: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut solution = vec![];
    for (index, value) in vector.enumerate() {
        let (factored, remaining) = rows.split_at_mut(index);
        let row = &mut remaining[0];
        for (column, pivot_row) in factored.iter().enumerate() {
            row[column] = (row[column] - compute_dot_product(&row[..column], pivot_row)) / pivot_row[column];
        }
        // Rounding errors can make a pivot negative for a log of millions of fights.
        row[index] = (row[index] - compute_dot_product(&row[..index], &row[..index])).max(1e-12 * row[index]).sqrt();
        solution.push((value - compute_dot_product(&solution, row)) / row[index]);
    }
    solution
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The factor of [[4, 2], [2, 10]] is [[2, 0], [1, 3]].
    #[test]
    fn whitening_solves_with_the_cholesky_factor() {
        assert_eq!(whiten(vec![vec![4.0], vec![2.0, 10.0]], [6.0, 9.0].into_iter()), [3.0, 2.0]);
    }

    #[test]
    fn basis_interpolates_between_knots_and_decays_outside() {
        let basis = Basis::new(vec![10.0, 20.0], &mut 0);
        assert_eq!(basis.interpolate(12.5), [(1, 0.75), (2, 0.25)]);
        assert_eq!(basis.interpolate(0.0), [(0, 0.5), (1, 0.5)]);
        assert_eq!(basis.interpolate(50.0), [(2, 0.25), (3, 0.75)]);
    }
}
