//! `regenerate`: heals a fraction of max HP each second.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::Arguments;
use crate::effect::host::Host;
use crate::effect::key::{FACTOR, Key, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub struct Regenerate {
    fraction_per_tick: f64,
}

impl Behavior for Regenerate {
    const SPEC: ActionSpec = ActionSpec {
        name: "regenerate",
        summary: "heals a fraction of max HP each second",
        class: ActionClass::Status,
        keys: &[
            Key::required("rate", FACTOR, "The fraction of max HP that one stack heals in a second."),
            Key::optional(
                "idle_at_full_hp",
                ValueType::Boolean,
                "Its particles, and the seconds of its amplifiers, count only in updates that find HP missing.",
            ),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let fraction_per_tick = arguments.get_number("rate").unwrap_or_default() / arguments.linker.units().tick_rate();
        let traits = ActionTraits {
            acts_in_update: true,
            regeneration: fraction_per_tick,
            heals: true,
            is_idle_at_full_hp: arguments.get_flag("idle_at_full_hp").unwrap_or_default(),
            ..Default::default()
        };
        Ok((Self { fraction_per_tick }, traits))
    }

    #[inline(always)]
    fn update(&self, host: &mut impl Host, Invocation { state, source, .. }: Invocation) -> FollowUp {
        let fraction = self.fraction_per_tick * state.amplification * f64::from(state.stacks);
        host.add_periodic_heal(source, host.max_hp().scaled(fraction.min(1.0)));
        FollowUp::None
    }
}
