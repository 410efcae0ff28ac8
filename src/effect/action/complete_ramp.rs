//! `complete_ramp`: moves another effect's ramp to its peak.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation, WHILE_ACTIVE};
use crate::effect::arguments::Arguments;
use crate::effect::host::Host;
use crate::effect::key::{Key, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub struct CompleteRamp;

impl Behavior for CompleteRamp {
    const SPEC: ActionSpec = ActionSpec {
        name: "complete_ramp",
        summary: "moves a ramp on the host to its peak, permanently",
        class: ActionClass::Either,
        keys: &[Key::required("target", ValueType::Text, "The `name` of the effect that it acts on."), WHILE_ACTIVE],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let target = arguments.link_effect("target", "is a `ramp`", |keys| keys.contains_key("peak_after"))?;
        Ok((Self, ActionTraits { acts_in_update: !arguments.has("on"), target, ..Default::default() }))
    }

    fn apply(&self, _: &mut impl Host, _: Invocation) -> FollowUp {
        FollowUp::CompleteTargetRamp
    }

    fn update(&self, host: &mut impl Host, invocation: Invocation) -> FollowUp {
        self.apply(host, invocation)
    }
}
