//! `damage`: damages a player within a radius.

use super::amount::{AMOUNT, Amount, OF_DAMAGE, OF_MAX_HP};
use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::{ArgumentError, Arguments};
use crate::effect::host::Host;
use crate::effect::key::{Key, PIXELS};

#[derive(Clone, Debug, PartialEq)]
pub struct Damage(Amount);

impl Behavior for Damage {
    const SPEC: ActionSpec = ActionSpec {
        name: "damage",
        summary: "damages a player within `radius`",
        class: ActionClass::Instant,
        keys: &[AMOUNT, OF_DAMAGE, OF_MAX_HP, Key::optional("radius", PIXELS, "Its reach. By default unlimited.")],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        if arguments.get_text("on") == Some("spawn") {
            let message = "`damage` cannot run on `spawn`, which precedes the player's position; use a timer";
            return Err(ArgumentError::new("action", message));
        }
        let (amount, radius) = (Amount::compile(arguments)?, arguments.get_radius("radius"));
        let traits = ActionTraits {
            radius,
            is_inert_beyond_radius: true,
            player_damage: Some(amount.fixed),
            ..Default::default()
        };
        Ok((Self(amount), traits))
    }

    #[inline(always)]
    fn apply(&self, host: &mut impl Host, Invocation { state, source, damage }: Invocation) -> FollowUp {
        if host.player_distance() <= state.radius {
            host.damage_player(source, self.0.evaluate(host, damage));
        }
        FollowUp::None
    }
}
