//! `barrier`: raises the host's barrier, which absorbs hits after the filters and the cap.

use super::amount::{AMOUNT, Amount, OF_DAMAGE, OF_MAX_HP};
use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::Arguments;
use crate::effect::host::Host;

#[derive(Clone, Debug, PartialEq)]
pub struct Barrier(Amount);

impl Behavior for Barrier {
    const SPEC: ActionSpec = ActionSpec {
        name: "barrier",
        summary: "raises the host's barrier to the amount, if it is lower",
        class: ActionClass::Instant,
        keys: &[AMOUNT, OF_DAMAGE, OF_MAX_HP],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        Ok((Self(Amount::compile(arguments)?), ActionTraits { raises_barrier: true, ..Default::default() }))
    }

    fn apply(&self, host: &mut impl Host, invocation: Invocation) -> FollowUp {
        host.raise_barrier(self.0.evaluate(host, invocation.damage));
        FollowUp::None
    }
}
