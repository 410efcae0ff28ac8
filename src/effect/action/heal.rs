//! `heal`: heals the host, up to its max HP.

use super::amount::{AMOUNT, Amount, OF_DAMAGE, OF_MAX_HP};
use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::Arguments;
use crate::effect::host::Host;

#[derive(Clone, Debug, PartialEq)]
pub struct Heal(Amount);

impl Behavior for Heal {
    const SPEC: ActionSpec = ActionSpec {
        name: "heal",
        summary: "heals the host, up to its max HP",
        class: ActionClass::Instant,
        keys: &[AMOUNT, OF_DAMAGE, OF_MAX_HP],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        Ok((Self(Amount::compile(arguments)?), ActionTraits { heals: true, ..Default::default() }))
    }

    fn apply(&self, host: &mut impl Host, invocation: Invocation) -> FollowUp {
        host.heal(invocation.source, self.0.evaluate(host, invocation.damage));
        FollowUp::None
    }
}
