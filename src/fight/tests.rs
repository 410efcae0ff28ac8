//! The engine's memory use.

use super::Fight;
use crate::Scenario;

#[test]
fn a_fight_allocates_nothing() {
    let directories = ["scenarios", "benches/scenarios"].map(|directory| std::fs::read_dir(directory).unwrap());
    let files: Vec<_> =
        directories.into_iter().flatten().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    assert!(files.len() > 12);
    for file in files {
        let plan = Scenario::load(&file).unwrap().plan;
        let mut fight = Fight::new(&plan, false);
        let counted = allocation_counter::measure(|| (0..100).for_each(|index| _ = fight.simulate(index).unwrap()));
        assert_eq!(counted.count_total, 0, "{}", file.display());
    }
}

#[test]
fn a_thousand_batches_take_no_more_memory_than_ten() {
    let scenario = Scenario::load("scenarios/elites.toml").unwrap();
    // The counter sees one thread, so the pool has only that one.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let peak = |batches| {
        pool.install(|| {
            allocation_counter::measure(|| (0..batches).for_each(|_| drop(scenario.run(50).unwrap()))).bytes_max
        })
    };
    let after_ten = peak(10);
    assert!(after_ten > 0 && peak(1000) <= after_ten);
}
