//! `amplify`: multiplies a value of another effect on the host.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, Modifier, WHILE_ACTIVE};
use crate::effect::arguments::Arguments;
use crate::effect::key::{FACTOR, Key, ValueType};
use crate::effect::state::Property;
use strum::VariantNames;

#[derive(Clone, Debug, PartialEq)]
pub struct Amplify;

impl Behavior for Amplify {
    const SPEC: ActionSpec = ActionSpec {
        name: "amplify",
        summary: "multiplies a value of another effect on the host",
        class: ActionClass::Status,
        keys: &[
            Key::required("target", ValueType::Text, "The `name` of the effect that it acts on."),
            Key::required("property", ValueType::Choice(Property::VARIANTS), "The key of the target to multiply."),
            Key::required("mult", FACTOR, "The multiplier of one stack."),
            Key::optional(
                "stacks_with_others",
                ValueType::Boolean,
                "If false, only the first active one of such amplifiers applies. By default true.",
            ),
            WHILE_ACTIVE,
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let property = arguments.get_choice("property").unwrap_or(Property::Radius);
        let key = Property::VARIANTS[property as usize];
        let target = arguments.link_effect("target", &format!("has `{key}`"), |keys| keys.contains_key(key))?;
        let stacks_with_others = arguments.get_flag("stacks_with_others").unwrap_or(true);
        let modifier =
            (Modifier::Property { property, stacks_with_others }, arguments.get_number("mult").unwrap_or(1.0));
        Ok((Self, ActionTraits { modifier: Some(modifier), target, ..Default::default() }))
    }
}
