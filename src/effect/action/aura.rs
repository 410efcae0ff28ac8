//! `aura`: damages a player within a radius on every tick.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::base::units::Hp;
use crate::effect::arguments::Arguments;
use crate::effect::host::Host;
use crate::effect::key::{HP, Key, PIXELS};

#[derive(Clone, Debug, PartialEq)]
pub struct Aura {
    damage_per_tick: Hp,
}

impl Behavior for Aura {
    const SPEC: ActionSpec = ActionSpec {
        name: "aura",
        summary: "damages a player within `radius` on every tick",
        class: ActionClass::Status,
        keys: &[
            Key::required("dps", HP, "The damage of one stack in a second."),
            Key::optional("radius", PIXELS, "Its reach. By default unlimited."),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let damage_per_tick = arguments.linker.units().hp_per_tick(arguments.get_number("dps").unwrap_or_default());
        let traits = ActionTraits {
            acts_in_update: true,
            radius: arguments.get_radius("radius"),
            player_damage: arguments.get_hp("dps"),
            ..Default::default()
        };
        Ok((Self { damage_per_tick }, traits))
    }

    #[inline(always)]
    fn update(&self, host: &mut impl Host, Invocation { state, source, .. }: Invocation) -> FollowUp {
        host.add_damage_aura(source, state.radius, self.damage_per_tick.mul_capped(state.stacks, Hp::MAX_AMOUNT));
        FollowUp::None
    }
}
