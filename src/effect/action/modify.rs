//! `modify`: multiplies a stat.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, Filter, Modifier};
use crate::effect::arguments::{ArgumentError, Arguments};
use crate::effect::host::Stat;
use crate::effect::key::{FACTOR, Key, ValueType};
use strum::VariantNames;

#[derive(Clone, Debug, PartialEq)]
pub struct Modify;

impl Behavior for Modify {
    const SPEC: ActionSpec = ActionSpec {
        name: "modify",
        summary: "multiplies a stat",
        class: ActionClass::Status,
        keys: &[
            Key::required("stat", ValueType::Choice(Stat::VARIANTS), "The stat."),
            Key::required("mult", FACTOR, "The multiplier of one stack."),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let stat = arguments.get_choice("stat").unwrap_or(Stat::DamageTaken);
        let multiplier = arguments.get_number("mult").unwrap_or(1.0);
        if multiplier == 0.0 && matches!(stat, Stat::AttackRate | Stat::PlayerFireRate) {
            return Err(ArgumentError::new("mult", "a rate multiplier of 0 would stop time; give one above 0"));
        }
        let traits = ActionTraits {
            filter: (stat == Stat::DamageTaken).then_some(Filter::Multiply),
            modifier: Some((Modifier::Stat(stat), multiplier)),
            ..Default::default()
        };
        Ok((Self, traits))
    }
}
