//! Corrections that bound the probability of any false finding over many tests, or over repeated looks at one.

use super::Confidence;

/// Holm's step-down procedure on interval tests. Valid under any dependence between the tests.
///
/// `is_significant(index, level)` must be monotone: true at one level implies true at every larger `alpha`.
/// Returns for each test the level at which it was significant, or `None`.
pub fn apply_holm(
    test_count: usize,
    family: Confidence,
    mut is_significant: impl FnMut(usize, Confidence) -> bool,
) -> Vec<Option<Confidence>> {
    let mut levels = vec![None; test_count];
    let mut remaining: Vec<_> = (0..test_count).collect();
    loop {
        let level = family.split(remaining.len());
        let rejected: Vec<_> = remaining.extract_if(.., |index| is_significant(*index, level)).collect();
        if rejected.is_empty() {
            return levels;
        }
        rejected.into_iter().for_each(|index| levels[index] = Some(level));
    }
}

/// One interim analysis of a growing sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    /// The cumulative sample size.
    pub sample_size: u64,
    /// The level of this look's intervals.
    pub confidence: Confidence,
    pub is_last: bool,
}

/// An alpha-spending schedule: looks at `min_size`, `min_size × growth`, ... and finally `max_size`.
///
/// Each look spends an equal part of `overall.alpha`, so the intervals of all looks hold together at that level,
/// wherever the caller stops. `growth` must be above 1.
pub fn schedule_looks(min_size: u64, max_size: u64, growth: f64, overall: Confidence) -> Vec<Look> {
    let sizes =
        std::iter::successors(Some(min_size.max(1)), |size| Some(((*size as f64 * growth) as u64).max(size + 1)));
    let sizes: Vec<_> = sizes.take_while(|size| *size < max_size).chain([max_size]).collect();
    let confidence = overall.split(sizes.len());
    sizes.into_iter().map(|sample_size| Look { sample_size, confidence, is_last: sample_size == max_size }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sorted, these meet 0.05 / 5 and 0.05 / 4, and then miss 0.05 / 3, which also stops the larger ones.
    const P_VALUES: [f64; 5] = [0.02, 0.012, 0.04, 0.001, 0.021];

    #[test]
    fn holm_steps_down_and_stops_at_the_first_acceptance() {
        let levels = apply_holm(5, Confidence::LEVEL_95, |index, level| P_VALUES[index] <= level.alpha);
        let alphas: Vec<_> = levels.iter().map(|level| level.map(|level| level.alpha)).collect();
        assert_eq!(alphas, [None, Some(0.05 / 4.0), None, Some(0.05 / 5.0), None]);
    }

    #[test]
    fn looks_end_at_the_maximum_and_spend_alpha_exactly() {
        let looks = schedule_looks(100, 1000, 2.0, Confidence::LEVEL_95);
        assert_eq!(looks.iter().map(|look| look.sample_size).collect::<Vec<_>>(), [100, 200, 400, 800, 1000]);
        assert!(looks.iter().all(|look| look.confidence.alpha == 0.01 && look.is_last == (look.sample_size == 1000)));
        assert_eq!(schedule_looks(100, 40, 2.0, Confidence::LEVEL_95)[0].confidence, Confidence::LEVEL_95);
    }
}
