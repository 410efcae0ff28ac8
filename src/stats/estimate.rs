//! A value with its interval, and the confidence that an interval is built for.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// An estimate and its confidence interval.
///
/// `None` stands for a percentile that is not reached, or for a statistic that too few fights define.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The best estimate.
    pub value: Option<f64>,
    /// The lower end of the interval.
    pub lo: Option<f64>,
    /// The upper end of the interval.
    pub hi: Option<f64>,
}

impl Estimate {
    pub(crate) fn new(value: f64, lo: f64, hi: f64) -> Self {
        Self { value: Some(value), lo: Some(lo), hi: Some(hi) }
    }

    /// A value that is known without error.
    pub(crate) fn exact(value: f64) -> Self {
        Self::new(value, value, value)
    }

    /// `self - other` by interval arithmetic, which assumes nothing about their dependence.
    pub(crate) fn subtract(self, other: Self) -> Self {
        let subtract = |left: Option<f64>, right: Option<f64>| Some(left? - right?);
        Self {
            value: subtract(self.value, other.value),
            lo: subtract(self.lo, other.hi),
            hi: subtract(self.hi, other.lo),
        }
    }

    pub(crate) fn around(value: f64, margin: Option<f64>) -> Self {
        Self { value: Some(value), lo: margin.map(|m| value - m), hi: margin.map(|m| value + m) }
    }

    /// Applies a function that never decreases to the value and both limits.
    pub(crate) fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { value: self.value.map(&convert), lo: self.lo.map(&convert), hi: self.hi.map(&convert) }
    }

    /// The longer side of the interval.
    pub(crate) fn margin(self) -> Option<f64> {
        Some((self.hi? - self.value?).max(self.value? - self.lo?))
    }

    /// Whether the interval lies wholly on one side of 0.
    pub(crate) fn excludes_zero(self) -> bool {
        self.lo.is_some_and(|lo| lo > 0.0) || self.hi.is_some_and(|hi| hi < 0.0)
    }
}

/// The range that a random variable provably lies in. Either end may be infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub min: f64,
    pub max: f64,
}

impl Bounds {
    /// From 0 to `max`.
    pub fn up_to(max: f64) -> Self {
        Self { min: 0.0, max }
    }

    pub fn divided_by(self, divisor: f64) -> Self {
        Self { min: self.min / divisor, max: self.max / divisor }
    }

    /// The bounds of `self - other`.
    pub fn subtract(self, other: Self) -> Self {
        Self { min: self.min - other.max, max: self.max - other.min }
    }
}

/// The level of a two-sided interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confidence {
    /// The chance that the interval misses.
    pub alpha: f64,
    /// The normal quantile that leaves `alpha / 2` above it.
    pub z: f64,
}

impl Confidence {
    pub const LEVEL_95: Self = Self { alpha: 0.05, z: 1.959_963_984_540_054 };

    pub fn from_alpha(alpha: f64) -> Self {
        Self { alpha, z: -Normal::standard().inverse_cdf(alpha / 2.0) }
    }

    /// The level for each of `test_count` intervals that must all hold at this level (Bonferroni).
    pub fn split(self, test_count: usize) -> Self {
        if test_count <= 1 { self } else { Self::from_alpha(self.alpha / test_count as f64) }
    }

    /// The interval of a mean of `count` values within `bounds`, given the estimated `variance` of that mean.
    ///
    /// A score interval. A true mean that lies `margin` away from the sample's may be due to rare values at the bound
    /// on that side, `distance` away, which the sample lacks. They add up to `margin × distance` to the variance of
    /// one value, so `margin` solves `margin² = z² × (variance + margin × distance / count)`.
    /// The width is 0 only if the bounds are equal. An infinite bound gives no limit on its side.
    pub fn bounded_interval(self, mean: f64, variance: Option<f64>, count: u64, bounds: Bounds) -> Estimate {
        if bounds.min == bounds.max {
            return Estimate::exact(mean);
        }
        // An event with this expected count is absent from at most `alpha / 2` of samples.
        let unseen_count = (self.z * self.z).max(libm::log(2.0 / self.alpha));
        let compute_margin = |distance: f64| {
            let shift = unseen_count * distance.max(0.0) / (2.0 * count as f64);
            let margin = shift + (self.z * self.z * variance? + shift * shift).sqrt();
            margin.is_finite().then_some(margin)
        };
        Estimate {
            value: Some(mean),
            lo: compute_margin(mean - bounds.min).map(|margin| (mean - margin).max(bounds.min.min(mean))),
            hi: compute_margin(bounds.max - mean).map(|margin| (mean + margin).min(bounds.max.max(mean))),
        }
    }

    /// Student's t quantile for the mean of `count` values, of which there must be two.
    pub fn t(self, count: u64) -> Option<f64> {
        let (freedom, z) = (count.checked_sub(1)? as f64, self.z);
        if freedom < 1000.0 {
            return Some(-StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(self.alpha / 2.0));
        }
        // Here Fisher's expansion is exact to six digits, and the library's iteration stops converging.
        let (cube, fifth) = (z * z * z, z * z * z * z * z);
        Some(z + (cube + z) / (4.0 * freedom) + (5.0 * fifth + 16.0 * cube + 3.0 * z) / (96.0 * freedom * freedom))
    }

    /// A proportion, with Wilson's interval. The continuity correction keeps its coverage up for rare events.
    pub fn wilson_interval(self, count: u64, trials: u64) -> Estimate {
        if trials == 0 {
            return Estimate::default();
        }
        let (k, n, z) = (count as f64, trials as f64, self.z);
        let bound =
            |k: f64, side: f64| (k + z * z / 2.0 + side * z * (k * (n - k) / n + z * z / 4.0).sqrt()) / (n + z * z);
        let lo = if count == 0 { 0.0 } else { bound(k - 0.5, -1.0) };
        let hi = if count == trials { 1.0 } else { bound(k + 0.5, 1.0) };
        Estimate::new(k / n, lo, hi)
    }

    /// The change in a proportion between paired trials, of which `gained` turned true and `lost` turned false.
    pub fn paired_rate_interval(self, gained: u64, lost: u64, pair_count: u64) -> Estimate {
        if pair_count == 0 {
            return Estimate::default();
        }
        let n = pair_count as f64;
        let change = (gained as f64 - lost as f64) / n;
        let variance = ((gained + lost) as f64 / n - change * change).max(0.0) / n;
        self.bounded_interval(change, Some(variance), pair_count, Bounds { min: -1.0, max: 1.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(actual: Option<f64>, expected: f64) {
        assert!((actual.unwrap() / expected - 1.0).abs() < 1e-6, "{actual:?} is not {expected}");
    }

    /// From SciPy: `norm.isf` and `t.isf` of alpha / 2.
    #[test]
    fn quantiles_agree_with_scipy() {
        assert_close(Some(Confidence::from_alpha(0.05).z), 1.959963985);
        assert_close(Some(Confidence::from_alpha(1e-12).z), 7.130506848);
        assert_close(Confidence::from_alpha(0.05).t(2), 1.270620474e1);
        assert_close(Confidence::from_alpha(0.05).t(30), 2.045229642);
        assert_close(Confidence::from_alpha(1e-06).t(1000), 4.922320372);
        assert_close(Confidence::from_alpha(1e-06).t(1001), 4.922289523);
        assert_close(Confidence::from_alpha(0.05).t(1000000000), 1.959963987);
    }

    /// From SciPy: `binomtest(k, n).proportion_ci(1 - alpha, "wilsoncc")`.
    #[test]
    fn rates_agree_with_scipy() {
        for (count, trials, alpha, lo, hi) in [
            (1, 10, 0.05, 5.242301570e-3, 4.588460162e-1),
            (550, 1000, 0.05, 5.185315406e-1, 5.810795902e-1),
            (3, 1000000, 0.05, 7.747938358e-7, 9.560047742e-6),
            (999000, 1000000, 1e-09, 9.987868352e-1, 9.991758199e-1),
        ] {
            let rate = Confidence::from_alpha(alpha).wilson_interval(count, trials);
            assert_close(rate.lo, lo);
            assert_close(rate.hi, hi);
        }
    }
}
