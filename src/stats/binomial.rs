//! Exact tails of the binomial distribution.

use statrs::function::factorial::ln_binomial;

/// The number of successes in `trials` independent trials.
#[derive(Clone, Copy, Debug)]
pub struct Binomial {
    pub trials: u64,
    pub p: f64,
}

impl Binomial {
    pub fn mean(self) -> f64 {
        self.trials as f64 * self.p
    }

    pub fn deviation(self) -> f64 {
        (self.mean() * (1.0 - self.p)).sqrt()
    }

    /// The probability of `count` successes or fewer.
    pub fn at_most(self, count: u64) -> f64 {
        if count >= self.trials || self.p <= 0.0 {
            1.0
        } else if self.p >= 1.0 {
            0.0
        } else if (count as f64) < self.mean() {
            sum_lower_tail(self.trials, count, self.p, 1.0 - self.p)
        } else {
            1.0 - self.at_least(count + 1)
        }
    }

    /// The probability of `count` successes or more.
    pub fn at_least(self, count: u64) -> f64 {
        if count > self.trials || (count > 0 && self.p <= 0.0) {
            0.0
        } else if count == 0 || self.p >= 1.0 {
            1.0
        } else if count as f64 > self.mean() {
            sum_lower_tail(self.trials, self.trials - count, 1.0 - self.p, self.p)
        } else {
            1.0 - self.at_most(count - 1)
        }
    }

    /// The two-sided p-value of `count`: twice its smaller tail.
    pub fn p_value(self, count: u64) -> f64 {
        let tail = if (count as f64) < self.mean() { self.at_most(count) } else { self.at_least(count) };
        (2.0 * tail).min(1.0)
    }

    /// The counts that leave at most `alpha / 2` of the probability outside them on each side.
    pub fn central(self, alpha: f64) -> (u64, u64) {
        let min_count = self.find_first_count(|count| self.at_most(count) > alpha / 2.0);
        let max_count = self.find_first_count(|count| self.at_least(count + 1) <= alpha / 2.0);
        (min_count, max_count)
    }

    fn find_first_count(self, predicate: impl Fn(u64) -> bool) -> u64 {
        let (mut low, mut high) = (0, self.trials);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if predicate(middle) { (low, middle) } else { (middle + 1, high) };
        }
        low
    }
}

/// Sums the terms from `count` down until they are below the rounding error.
///
/// statrs has this as an incomplete beta function, but stops iterating too early for millions of trials.
fn sum_lower_tail(trials: u64, count: u64, p: f64, q: f64) -> f64 {
    let (mut sum, mut term) = (1.0, 1.0);
    for k in (1..=count).rev() {
        term *= k as f64 * q / ((trials - k + 1) as f64 * p);
        sum += term;
        if term < sum * 1e-16 {
            break;
        }
    }
    let ln_largest = ln_binomial(trials, count) + count as f64 * libm::log(p) + (trials - count) as f64 * libm::log(q);
    libm::exp(ln_largest) * sum
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From SciPy: twice the smaller of `binom.cdf(k, n, p)` and `binom.sf(k - 1, n, p)`.
    #[test]
    fn p_values_agree_with_scipy_far_into_the_tails() {
        for (trials, p, count, expected) in [
            (10, 0.3, 7, 2.118415680e-2),
            (200, 0.002, 6, 7.570674436e-6),
            (1_000, 0.5, 10, 4.966677583e-278),
            (1_000_000, 0.7, 699_500, 2.757258923e-1),
            (1_000_000, 0.7, 690_000, 6.475534216e-105),
            (36_000_000, 0.21, 7_640_000, 1.969854428e-234),
            (100_000_000, 1e-07, 0, 9.079981413e-5),
            (1_000_000_000, 0.5, 500_001_000, 9.495961521e-1),
        ] {
            let actual = Binomial { trials, p }.p_value(count);
            assert!((actual / expected - 1.0).abs() < 1e-5, "{count} of {trials} at {p}: {actual} is not {expected}");
        }
    }

    /// From SciPy: `binom.ppf` and `binom.isf` of alpha / 2.
    #[test]
    fn central_ranges_agree_with_scipy() {
        assert_eq!(Binomial { trials: 100, p: 0.99 }.central(0.05), (97, 100));
        assert_eq!(Binomial { trials: 1_000_000, p: 0.5 }.central(0.05), (499_020, 500_980));
        assert_eq!(Binomial { trials: 10_000_000, p: 0.1 }.central(1e-09), (994_209, 1_005_801));
    }

    #[test]
    fn p_value_is_exact_when_p_is_zero_or_one() {
        assert_eq!(Binomial { trials: 9, p: 0.0 }.p_value(1), 0.0);
        assert_eq!(Binomial { trials: 9, p: 0.0 }.p_value(0), 1.0);
        assert_eq!(Binomial { trials: 9, p: 1.0 }.p_value(8), 0.0);
        assert_eq!(Binomial { trials: 9, p: 1.0 }.p_value(9), 1.0);
    }
}
