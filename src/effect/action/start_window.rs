//! `start_window`: starts the window of another effect's cycle.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::Arguments;
use crate::effect::host::Host;
use crate::effect::key::{Key, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub struct StartWindow;

impl Behavior for StartWindow {
    const SPEC: ActionSpec = ActionSpec {
        name: "start_window",
        summary: "moves the cycle of another effect on the host to the start of its window",
        class: ActionClass::Instant,
        keys: &[Key::required("target", ValueType::Text, "The `name` of the effect that it acts on.")],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let target = arguments.link_effect("target", "has a `cycle`", |keys| keys.contains_key("cycle"))?;
        Ok((Self, ActionTraits { target, ..Default::default() }))
    }

    fn apply(&self, _: &mut impl Host, _: Invocation) -> FollowUp {
        FollowUp::StartTargetWindow
    }
}
