//! Exact odds and the roll test, through the library.

use crate::common::{ELITE, merge_layers, scenario};
use affix_sim::study::Verdict;
use affix_sim::study::odds::{OddsCalculator, OddsOptions, Presence, Violation};
use affix_sim::study::rolls::{RollCounts, RollTestOptions, SamplingOptions, sample_rolls, test_rolls};
use affix_sim::{Error, Rarity, Runner, Scenario};

/// Two draws from three affixes of weights 1, 2 and 3, where the last two exclude each other.
const WEIGHTED_ROLL: &str = r#"
rarity.legendary.affix_count = [0, 0, 1]
[roll]
pool = ["hardened", "phasing", "volatile"]
weights = { phasing = 2, volatile = 3 }
exclude = [["phasing", "volatile"]]
archetype_weights = { sniper = { hardened = 0 } }
"#;

fn compute_presence(archetype: &str, affixes: &[&str]) -> Presence {
    let scenario = scenario(&[ELITE, WEIGHTED_ROLL]);
    let options = OddsOptions { rarity: Some(Rarity::Legendary), archetype: Some(archetype.into()) };
    OddsCalculator::new(&scenario, options).compute_presence(&Runner::default(), affixes).unwrap().remove(0).odds
}

#[test]
fn weights_exclusions_and_the_bias_give_exact_fractions() {
    // First, 2/6; or after hardened, 1/6 × 2/5.
    assert_eq!(compute_presence("dummy", &["phasing"]).exact.fraction, "2/5");
    assert_eq!(compute_presence("dummy", &["hardened"]).exact.fraction, "1/1");
    // A racer's phasing weighs 6: 6/10 + 1/10 × 6/9.
    assert_eq!(compute_presence("racer", &["phasing"]).exact.fraction, "2/3");
    // A sniper stops after one draw, of 2 against 3.
    assert_eq!(compute_presence("sniper", &["volatile"]).exact.fraction, "3/5");
}

#[test]
fn a_probability_of_0_has_a_reason() {
    for (archetype, affixes, expected) in [
        ("dummy", &["armored"][..], Violation::BossAffix { affix: "armored".into() }),
        ("dummy", &["summoner"], Violation::NotInPool { affix: "summoner".into() }),
        ("dummy", &["volatile", "phasing"], Violation::Excluded { affixes: ["phasing".into(), "volatile".into()] }),
        ("sniper", &["hardened"], Violation::ZeroWeight { affix: "hardened".into(), archetype: Some("sniper".into()) }),
    ] {
        let presence = compute_presence(archetype, affixes);
        assert_eq!((presence.exact.probability, presence.zero_reason), (0.0, Some(expected)));
    }
}

#[test]
fn an_invalid_roll_table_is_rejected_at_its_key() {
    for (layer, key, message) in [
        ("roll.pool = ['phasing', 'volatle']", "roll.pool.1", "did you mean `volatile`?"),
        ("roll.pool = ['phasing', 'phasing']", "roll.pool", "twice"),
        ("roll.pool = ['armored']", "roll.pool.0", "is a boss affix"),
        ("roll.weights.volatle = 2", "roll.weights.volatle", "did you mean `volatile`?"),
        ("roll.weights.volatile = 1e-300", "roll.weights.volatile", "too small"),
        ("roll.exclude = [['phasing', 'volatle']]", "roll.exclude.0.1", "did you mean `volatile`?"),
        ("roll.archetype_weights.orb.phasin = 0", "roll.archetype_weights.orb.phasin", "did you mean `phasing`?"),
    ] {
        let Err(Error::Scenario(errors)) = Scenario::from_toml(&merge_layers(&[ELITE, layer])) else {
            panic!("{layer}")
        };
        assert!(matches!(&errors[..], [error] if error.key == key && error.message.contains(message)), "{errors:?}");
    }
}

#[test]
fn sampled_rolls_pass_and_an_excluded_pair_fails() {
    let (scenario, runner) = (scenario(&[ELITE, WEIGHTED_ROLL]), Runner::default());
    let options = SamplingOptions { rolls_per_cell: 1000, ..SamplingOptions::default() };
    let mut counts = sample_rolls(&runner, &scenario, &options).unwrap();
    assert_eq!(test_rolls(&runner, &counts, &RollTestOptions::default()).unwrap().verdict, Verdict::Pass);

    counts.add(Rarity::Legendary, "Racer", &["volatile", "phasing"], 1, "spawn 7").unwrap();
    let result = test_rolls(&runner, &counts, &RollTestOptions::default()).unwrap();
    assert_eq!((result.verdict, result.impossible_rolls[0].location.as_str()), (Verdict::Fail, "spawn 7"));
}

#[test]
fn an_empty_log_is_undecided_and_a_cancelled_test_is_an_error() {
    let (counts, runner) = (RollCounts::new(&scenario(&[ELITE]), &[Rarity::Common]), Runner::default());
    assert_eq!(test_rolls(&runner, &counts, &RollTestOptions::default()).unwrap().verdict, Verdict::Undecided);
    runner.cancel();
    assert!(matches!(test_rolls(&runner, &counts, &RollTestOptions::default()), Err(Error::Cancelled)));
}
