//! The amount of an instant action: `amount + of_damage × damage + of_max_hp × max HP`.

use crate::base::units::Hp;
use crate::effect::arguments::{ArgumentError, Arguments};
use crate::effect::host::Host;
use crate::effect::key::{FACTOR, HP, Key};

pub const AMOUNT: Key = Key::optional("amount", HP, "A fixed amount of HP.");
pub const OF_DAMAGE: Key = Key::optional("of_damage", FACTOR, "A multiple of the triggering hit's damage.");
pub const OF_MAX_HP: Key = Key::optional("of_max_hp", FACTOR, "A multiple of the host's max HP.");

#[derive(Clone, Debug, PartialEq)]
pub struct Amount {
    pub fixed: Hp,
    of_damage: f64,
    of_max_hp: f64,
    is_fixed: bool,
}

impl Amount {
    pub fn compile(arguments: &Arguments) -> Result<Self, ArgumentError> {
        if ![AMOUNT, OF_DAMAGE, OF_MAX_HP].iter().any(|key| arguments.has(key.name)) {
            return Err(ArgumentError::new("action", "needs an amount; give `amount`, `of_damage` or `of_max_hp`"));
        }
        if arguments.has(OF_DAMAGE.name) && !matches!(arguments.get_text("on"), Some("hit_taken" | "hit_dealt")) {
            let message = "needs a hit; use it with on = \"hit_taken\" or \"hit_dealt\"";
            return Err(ArgumentError::new(OF_DAMAGE.name, message));
        }
        Ok(Self {
            fixed: arguments.get_hp(AMOUNT.name).unwrap_or_default(),
            of_damage: arguments.get_number(OF_DAMAGE.name).unwrap_or_default(),
            of_max_hp: arguments.get_number(OF_MAX_HP.name).unwrap_or_default(),
            is_fixed: !arguments.has(OF_DAMAGE.name) && !arguments.has(OF_MAX_HP.name),
        })
    }

    #[inline(always)]
    pub fn evaluate(&self, host: &impl Host, damage: Hp) -> Hp {
        if self.is_fixed {
            return self.fixed;
        }
        self.fixed + damage.scaled_capped(self.of_damage) + host.max_hp().scaled_capped(self.of_max_hp)
    }
}
