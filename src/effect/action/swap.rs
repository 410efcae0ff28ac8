//! `swap`: replaces the body as its HP crosses each threshold.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::{ArgumentError, Arguments, SwapStep};
use crate::effect::host::{Host, SwapChainId};
use crate::effect::key::{FRACTION, Key, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub struct Swap(SwapChainId);

impl Behavior for Swap {
    const SPEC: ActionSpec = ActionSpec {
        name: "swap",
        summary: "replaces the body as its HP reaches each threshold, which starts a new phase",
        class: ActionClass::Permanent,
        keys: &[
            Key::required("thresholds", ValueType::List(&FRACTION), "Descending fractions of max HP."),
            Key::required("next_types", ValueType::List(&ValueType::Text), "The enemy type after each threshold."),
            Key::optional(
                "next_affixes",
                ValueType::List(&ValueType::List(&ValueType::Affix)),
                "The affixes after each threshold. By default none.",
            ),
            Key::optional(
                "next_abilities",
                ValueType::List(&ValueType::List(&ValueType::Text)),
                "The abilities after each threshold. By default those of the type.",
            ),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let (thresholds, types) = (arguments.get_list::<f64>("thresholds"), arguments.get_list::<&str>("next_types"));
        let [affixes, abilities] = ["next_affixes", "next_abilities"].map(|key| arguments.get_list::<Vec<String>>(key));
        if !thresholds.is_sorted_by(|a, b| a > b) || thresholds.contains(&0.0) || thresholds.contains(&1.0) {
            let message = "must be strictly descending and strictly between 0 and 1, as in [0.66, 0.33]";
            return Err(ArgumentError::new("thresholds", message));
        }
        for (key, length, min_length, expected) in [
            ("next_types", types.len(), thresholds.len(), "one"),
            ("next_affixes", affixes.len(), 0, "at most one"),
            ("next_abilities", abilities.len(), 0, "at most one"),
        ] {
            if !(min_length..=thresholds.len()).contains(&length) {
                let message =
                    format!("has {length} entries for {} thresholds; give {expected} for each", thresholds.len());
                return Err(ArgumentError::new(key, message));
            }
        }
        let get_step = |index: usize| SwapStep {
            threshold: thresholds[index],
            enemy: types[index],
            affixes: affixes.get(index).map_or(&[], Vec::as_slice),
            abilities: abilities.get(index).map(Vec::as_slice),
        };
        let chain = arguments.linker.link_swap_chain(&(0..types.len()).map(get_step).collect::<Vec<_>>())?;
        Ok((Self(chain), ActionTraits { acts_in_update: true, swap_chain: Some(chain), ..Default::default() }))
    }

    /// The game also compares with the previous frame's HP. That changes nothing: thresholds descend and each fires
    /// once, so the previous frame was always above the next one.
    #[inline(always)]
    fn update(&self, host: &mut impl Host, _: Invocation) -> FollowUp {
        match host.get_swap_threshold(self.0) {
            Some(threshold) if host.hp() <= threshold => FollowUp::Swap(self.0),
            Some(threshold) => FollowUp::WakeAtHp(threshold),
            None => FollowUp::None,
        }
    }
}
