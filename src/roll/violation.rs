//! The reasons for which the rules cannot give a set of affixes.

use super::rarity::Rarity;
use super::rules::RollRules;
use crate::catalog::AffixSet;
use serde::Serialize;

/// Why a roll, or a combination of affixes, has probability 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Violation {
    /// The roll lists an affix twice.
    Repeated {
        /// The affix's id.
        affix: String,
    },
    /// The affix has no halo, so no pool can hold it.
    BossAffix {
        /// The affix's id.
        affix: String,
    },
    /// The affix is not in `roll.pool`.
    NotInPool {
        /// The affix's id.
        affix: String,
    },
    /// The affix has weight 0.
    ZeroWeight {
        /// The affix's id.
        affix: String,
        /// The archetype, if the weight is from `roll.archetype_weights`.
        archetype: Option<String>,
    },
    /// Two affixes share a list of `roll.exclude`.
    Excluded {
        /// Their ids, in alphabetical order.
        affixes: [String; 2],
    },
    /// The rarity never rolls this number of affixes.
    AffixCount {
        /// The rarity.
        rarity: Rarity,
        /// The number of affixes.
        affix_count: usize,
    },
}

/// Why `archetype` cannot have all of `set` at any rarity, if it cannot.
pub fn find_violation(rules: &RollRules, archetype: &str, set: AffixSet) -> Option<Violation> {
    if let Some(id) = set.difference(rules.pool).iter().next() {
        let (affix, is_boss_affix) = (rules.catalog.affix(id).id.clone(), rules.catalog.affix(id).halo.is_none());
        return Some(if is_boss_affix { Violation::BossAffix { affix } } else { Violation::NotInPool { affix } });
    }
    if let Some(id) = set.iter().find(|id| rules.get_weight(archetype, *id) == 0.0) {
        let archetype = (rules.get_weight("", id) > 0.0).then(|| archetype.to_owned());
        return Some(Violation::ZeroWeight { affix: rules.catalog.affix(id).id.clone(), archetype });
    }
    let conflict = rules.exclusions.iter().map(|list| list.intersection(set)).find(|members| members.len() > 1)?;
    let names = rules.catalog.list_names(conflict);
    Some(Violation::Excluded { affixes: [names[0].to_owned(), names[1].to_owned()] })
}
