//! Sobol indices from a pick-freeze design whose outputs are noisy.
//!
//! Each row of the design has two independent points, A and B, and for each input the point A with that input taken
//! from B. Every point is measured twice, on independent draws. Each square in the estimators is replaced by the
//! product of the two measurements, in which noise has an expectation of 0. Noise therefore adds to no index.

use crate::stats::{Binomial, Confidence, Estimate};

/// The variance counts as real if it exceeds this many standard errors of pure noise.
/// That error is itself estimated, so the limit is high: noise passes it in under 0.1% of designs of 128 rows.
const MIN_VARIANCE_Z_SCORE: f64 = 5.0;
/// It also counts if the two replicates agree in sign more often than noise does with this probability.
const MAX_SIGN_TEST_P_VALUE: f64 = 0.001;

/// Two independent measurements of one metric at one point. NaN if the metric is undefined there.
pub(super) type Replicates = [f64; 2];

/// One metric at the points of one row. All of them share their draws.
#[derive(Clone, Debug)]
pub(super) struct DesignRow {
    pub at_a: Replicates,
    pub at_b: Replicates,
    /// By input. NaN for an input that this row omits.
    pub at_mixed: Vec<Replicates>,
    /// By input: any approximation of its own effect at B, with a mean near 0. It only reduces variance.
    pub linear_effects_at_b: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct InputIndices {
    pub first_order: Estimate,
    pub total_order: Estimate,
    /// The upper limit of `total_order` without the allowance for effects that no row met.
    pub observed_upper_limit: f64,
}

/// The variance of one metric over a design.
pub(super) struct VarianceDecomposition<'r> {
    rows: Vec<&'r DesignRow>,
    /// By row: an unbiased estimate of the variance.
    variance_terms: Vec<f64>,
    /// `None` if it cannot be told from 0.
    variance: Option<f64>,
    mean: f64,
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The standard error of the mean of `values`.
fn compute_standard_error(values: &[f64]) -> f64 {
    let (mean, count) = (compute_mean(values), values.len() as f64);
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt()
}

fn subtract([first, second]: Replicates, other: Replicates) -> Replicates {
    [first - other[0], second - other[1]]
}

/// Half the squared difference between two points, without the contribution of noise.
fn compute_half_square(left: Replicates, right: Replicates) -> f64 {
    subtract(left, right).iter().product::<f64>() / 2.0
}

/// Whether `variance_terms` have a positive mean. Their own scatter is no measure of that, since a metric that
/// collapses in a few rows has a large variance with a large error.
fn exceeds_noise(rows: &[&DesignRow], variance_terms: &[f64]) -> bool {
    let sum: f64 = variance_terms.iter().sum();
    // If each difference is normal noise of variance v, this has the mean 3v², and a term has the variance v² / 4.
    let compute_noise_moment = |row: &&DesignRow| {
        let [first, second] = subtract(row.at_a, row.at_b);
        (first - second).powi(4) / 4.0
    };
    let noise_error = (rows.iter().map(compute_noise_moment).sum::<f64>() / 12.0).sqrt();
    let [positive_count, negative_count] =
        [1.0, -1.0].map(|sign| variance_terms.iter().filter(|term| sign * **term > 0.0).count() as u64);
    let p_value = Binomial { trials: positive_count + negative_count, p: 0.5 }.at_least(positive_count);
    sum > MIN_VARIANCE_Z_SCORE * noise_error || (sum > 0.0 && p_value < MAX_SIGN_TEST_P_VALUE)
}

impl<'r> VarianceDecomposition<'r> {
    /// Rows in which the metric is undefined at A or B are left out.
    pub fn new(rows: &'r [DesignRow]) -> Self {
        let rows: Vec<_> = rows.iter().filter(|row| !compute_half_square(row.at_a, row.at_b).is_nan()).collect();
        let variance_terms: Vec<_> = rows.iter().map(|row| compute_half_square(row.at_a, row.at_b)).collect();
        let outputs: Vec<_> = rows.iter().flat_map(|row| row.at_a.into_iter().chain(row.at_b)).collect();
        let variance = exceeds_noise(&rows, &variance_terms).then(|| compute_mean(&variance_terms));
        Self { variance, mean: compute_mean(&outputs), rows, variance_terms }
    }

    /// The variance that the inputs cause, or `None` if it cannot be told from 0.
    pub fn get_variance(&self) -> Option<f64> {
        self.variance
    }

    /// The indices of input `input_index`, with 95% intervals. Without any variance they are 0, with no upper limit.
    pub fn estimate_indices(&self, input_index: usize) -> InputIndices {
        // Jansen's estimator of the total effect.
        let total = self.estimate_ratio(|row| compute_half_square(row.at_mixed[input_index], row.at_a));
        // Saltelli's estimator of the first-order effect. The other inputs' effects at B are independent of the change
        // from A, so removing them leaves it unbiased.
        let first = self.estimate_ratio(|row| {
            let other_effects = row.linear_effects_at_b.iter().sum::<f64>() - row.linear_effects_at_b[input_index];
            let residual = subtract(row.at_b, [self.mean + other_effects; 2]);
            let change = subtract(row.at_mixed[input_index], row.at_a);
            (residual[0] * change[1] + residual[1] * change[0]) / 2.0
        });
        let (Some(total), Some(first)) = (total, first) else {
            let unknown = Estimate::new(0.0, 0.0, 1.0);
            return InputIndices { first_order: unknown, total_order: unknown, observed_upper_limit: 1.0 };
        };
        let total_order = total.to_estimate();
        // A first-order index is part of the total one, whose estimator is the more precise.
        let [max_value, max_limit] = [total_order.value, total_order.hi].map(|limit| limit.unwrap_or(1.0));
        let Estimate { value, lo, hi } = first.to_estimate();
        let first_order = Estimate {
            value: value.map(|value| value.min(max_value)),
            lo: lo.map(|lo| lo.min(max_value)),
            hi: hi.map(|hi| hi.min(max_limit)),
        };
        InputIndices { first_order, total_order, observed_upper_limit: total.value + total.margin }
    }

    /// The mean of `compute_term` over the rows that define it, divided by the variance, by the delta method.
    fn estimate_ratio(&self, compute_term: impl Fn(&DesignRow) -> f64) -> Option<Ratio> {
        let variance = self.get_variance()?;
        let terms: Vec<_> = self.rows.iter().map(|row| compute_term(row)).collect();
        let defined: Vec<_> = terms.iter().copied().filter(|term| !term.is_nan()).collect();
        let t_quantile = Confidence::LEVEL_95.t(defined.len() as u64)?;
        let (mean, weight) = (compute_mean(&defined), terms.len() as f64 / defined.len() as f64);
        let value = mean / variance;
        let influences = terms.iter().zip(&self.variance_terms).map(|(term, variance_term)| {
            let deviation = if term.is_nan() { 0.0 } else { weight * (term - mean) };
            (deviation - value * (variance_term - variance)) / variance
        });
        let margin = t_quantile * compute_standard_error(&influences.collect::<Vec<_>>());
        Some(Ratio { value, margin, row_count: defined.len() })
    }
}

struct Ratio {
    value: f64,
    margin: f64,
    row_count: usize,
}

impl Ratio {
    /// The upper limit allows for one more row in which this input alone causes the typical variation.
    fn to_estimate(&self) -> Estimate {
        let upper_limit = self.value.max(0.0) + self.margin + 1.0 / self.row_count as f64;
        Estimate::new(self.value, self.value - self.margin, upper_limit).map(|index| index.clamp(0.0, 1.0) + 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::study::search::generate_sobol_design;
    use rand::{RngExt, SeedableRng};
    use std::f64::consts::PI;

    /// Ishigami's function with a = 7 and b = 0.1, and a fourth input that is inert.
    fn compute_ishigami(point: &[f64]) -> f64 {
        let [x, y, z] = [0, 1, 2].map(|index| PI * (2.0 * point[index] - 1.0));
        x.sin() + 7.0 * y.sin().powi(2) + 0.1 * z.powi(4) * x.sin()
    }

    /// The first-order and total indices, from the function's closed-form variances.
    const ISHIGAMI_INDICES: [[f64; 2]; 4] = [[0.3139, 0.5576], [0.4424, 0.4424], [0.0, 0.2437], [0.0, 0.0]];

    /// Every measurement has its own uniform noise, as if each input changed all the draws.
    fn build_rows(function: fn(&[f64]) -> f64, row_count: usize, noise_width: f64, seed: u64) -> Vec<DesignRow> {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let mut measure = |point: &[f64]| [(); 2].map(|()| function(point) + noise_width * rng.random::<f64>());
        let rows = generate_sobol_design(8, row_count, seed).into_iter().map(|point| {
            let (a, b) = point.split_at(4);
            let mixed = (0..4).map(|index| [&a[..index], &[b[index]], &a[index + 1..]].concat());
            DesignRow {
                at_mixed: mixed.map(|point| measure(&point)).collect(),
                at_a: measure(a),
                at_b: measure(b),
                linear_effects_at_b: b.iter().map(|position| position - 0.5).collect(),
            }
        });
        rows.collect()
    }

    /// The noise has a variance of 12 against the function's 13.8, which would add 0.46 to each total index.
    #[test]
    fn indices_match_ishigami_under_heavy_noise() {
        let rows = build_rows(compute_ishigami, 32_768, 12.0, 1);
        for (index, [first, total]) in ISHIGAMI_INDICES.into_iter().enumerate() {
            let indices = VarianceDecomposition::new(&rows).estimate_indices(index);
            assert!((indices.first_order.value.unwrap() - first).abs() < 0.025, "{indices:?}");
            assert!((indices.total_order.value.unwrap() - total).abs() < 0.025, "{indices:?}");
        }
    }

    #[test]
    fn intervals_cover_true_indices() {
        let mut hit_counts = [[0; 2]; 4];
        for seed in 0..300 {
            let rows = build_rows(compute_ishigami, 128, 3.0, seed);
            for (index, expected) in ISHIGAMI_INDICES.into_iter().enumerate() {
                let indices = VarianceDecomposition::new(&rows).estimate_indices(index);
                for (order, estimate) in [indices.first_order, indices.total_order].into_iter().enumerate() {
                    let is_hit = (estimate.lo.unwrap()..=estimate.hi.unwrap()).contains(&expected[order]);
                    hit_counts[index][order] += u32::from(is_hit);
                }
            }
        }
        assert!(hit_counts.as_flattened().iter().all(|count| *count >= 279), "{hit_counts:?} of 300");
    }

    /// Only about 4 of the 128 rows have a point in the 1.5% of the range where the metric collapses.
    #[test]
    fn rare_collapse_counts_as_variance() {
        let rows = build_rows(|point| if point[1] < 1.0 / 64.0 { 0.0 } else { 100.0 }, 128, 1.0, 1);
        assert!(VarianceDecomposition::new(&rows).estimate_indices(1).total_order.value > Some(0.8));
    }

    #[test]
    fn pure_noise_has_no_variance() {
        let has_variance =
            |seed: &u64| VarianceDecomposition::new(&build_rows(|_| 1.0, 128, 1.0, *seed)).get_variance().is_some();
        assert!((0..200).filter(has_variance).count() <= 2);
    }
}
