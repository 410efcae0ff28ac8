//! Draws rolls from the table that fights use.

use super::counts::{AffixList, RollCounts};
use crate::base::limits;
use crate::base::random::{FightSeed, StreamKey};
use crate::batch::Runner;
use crate::error::{Result, bail};
use crate::roll::{Rarity, RollRules, RollTable};
use crate::scenario::Scenario;

/// The number of rolls in one job.
const JOB_SIZE: u64 = 1 << 18;
/// The maximum number of rolls in a cell whose rarity never rolls an affix.
const MAX_EMPTY_CELL_ROLLS: u64 = 10_000;

/// The options of [`sample_rolls`].
#[derive(Clone, Debug)]
pub struct SamplingOptions {
    /// The number of rolls for each rarity and archetype. The default is 1,000,000.
    pub rolls_per_cell: u64,
    /// The default is all five.
    pub rarities: Vec<Rarity>,
}

impl Default for SamplingOptions {
    fn default() -> Self {
        Self { rolls_per_cell: 1_000_000, rarities: Rarity::ALL.into() }
    }
}

impl SamplingOptions {
    fn get_roll_count(&self, rules: &RollRules, rarity: Rarity) -> u64 {
        if rules.can_roll(rarity) { self.rolls_per_cell } else { self.rolls_per_cell.min(MAX_EMPTY_CELL_ROLLS) }
    }
}

/// The total number of rolls that [`sample_rolls`] draws.
#[cfg(feature = "cli")]
pub(crate) fn count_sampled_rolls(rules: &RollRules, options: &SamplingOptions) -> u64 {
    let rarities = Rarity::ALL.into_iter().filter(|rarity| options.rarities.contains(rarity));
    rarities.map(|rarity| options.get_roll_count(rules, rarity)).sum::<u64>() * rules.archetypes().count() as u64
}

/// Draws rolls for each rarity and archetype with the sampler of `scenario`, from its seed.
///
/// # Errors
/// If `rolls_per_cell` or the roll is past a limit, or `runner` is cancelled.
pub fn sample_rolls(runner: &Runner, scenario: &Scenario, options: &SamplingOptions) -> Result<RollCounts> {
    sample_rolls_from_rules(runner, &scenario.plan.roll, scenario.plan.seed, options)
}

pub(crate) fn sample_rolls_from_rules(
    runner: &Runner,
    rules: &RollRules,
    seed: u64,
    options: &SamplingOptions,
) -> Result<RollCounts> {
    if options.rolls_per_cell > limits::FIGHTS {
        bail!("{} rolls for each cell is past the limit of {}", options.rolls_per_cell, limits::FIGHTS);
    }
    let mut counts = RollCounts::from_rules(rules, &options.rarities);
    let rarities = counts.rarities().to_vec();
    let cells: Vec<_> =
        rules.archetypes().flat_map(|name| rarities.iter().map(move |rarity| (*rarity, name))).collect();
    let table = RollTable::new(rules, &cells)?;
    let jobs = cells.iter().enumerate().flat_map(|(cell, (rarity, archetype))| {
        let roll_count = options.get_roll_count(rules, *rarity);
        let key = FightSeed::new(seed, 0).stream(StreamKey::new(rarity.id()).derive_from_name(archetype));
        (0..roll_count)
            .step_by(JOB_SIZE as usize)
            .map(move |first| (cell, key, first..roll_count.min(first + JOB_SIZE)))
    });

    // For each worker and cell, the count of each set index.
    let mut workers = vec![vec![Vec::<u64>::new(); cells.len()]; Runner::worker_count()];
    runner.run_jobs(&mut workers, jobs, |histograms, (cell, key, indices)| {
        table.count_samples(cell, indices.clone().map(|index| key.draw(index)), &mut histograms[cell]);
        Ok(indices.end - indices.start)
    })?;

    let affix_lists: Vec<_> = table.sets().iter().map(|set| AffixList::new(rules, set.iter())).collect();
    for (cell, (rarity, _)) in cells.iter().enumerate() {
        for (set_index, affixes) in affix_lists.iter().enumerate() {
            let count: u64 = workers.iter().filter_map(|histograms| histograms[cell].get(set_index)).sum();
            if count > 0 {
                counts.add_sampled(*rarity, cell / rarities.len(), affixes, count);
            }
        }
    }
    Ok(counts)
}
