//! `emit`: only emits particles and counts.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, WHILE_ACTIVE};
use crate::base::units::Px;
use crate::effect::arguments::Arguments;

#[derive(Clone, Debug, PartialEq)]
pub struct Emit;

impl Behavior for Emit {
    const SPEC: ActionSpec = ActionSpec {
        name: "emit",
        summary: "changes nothing in the fight; it only emits its `particles`, and counts",
        class: ActionClass::Either,
        keys: &[WHILE_ACTIVE],
    };

    fn compile(_: &mut Arguments) -> Compiled<Self> {
        Ok((Self, ActionTraits { radius: Px::BELOW_ZERO, is_inert_beyond_radius: true, ..Default::default() }))
    }
}
