//! What effects do: a module for each action, listed in the table below.

mod amount;
mod amplify;
mod anchors;
mod aura;
mod barrier;
mod behavior;
mod complete_ramp;
mod damage;
mod emit;
mod heal;
mod immune;
mod modify;
mod ramp;
mod regenerate;
mod spawn;
mod start_window;
mod swap;

pub use behavior::{ActionClass, ActionSpec, ActionTraits, Filter, FollowUp, Invocation, Modifier};

use super::arguments::{ArgumentError, Arguments};
use super::host::Host;
use behavior::Behavior;

macro_rules! actions {
    ($($module:ident::$Type:ident,)*) => {
        /// An action with its values in the engine's units.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Action {
            $($Type($module::$Type),)*
        }

        pub const ACTIONS: &[ActionSpec] = &[$($module::$Type::SPEC,)*];

        impl Action {
            pub(super) fn compile(arguments: &mut Arguments) -> Result<(Self, ActionTraits), ArgumentError> {
                $(if arguments.get_text("action") == Some($module::$Type::SPEC.name) {
                    return $module::$Type::compile(arguments).map(|(action, traits)| (Self::$Type(action), traits));
                })*
                Err(ArgumentError::new("action", "is missing; add it"))
            }

            pub fn spec(&self) -> &'static ActionSpec {
                match self {
                    $(Self::$Type(_) => &$module::$Type::SPEC,)*
                }
            }

            #[inline(always)]
            pub(super) fn update(&self, host: &mut impl Host, invocation: Invocation) -> FollowUp {
                match self {
                    $(Self::$Type(action) => action.update(host, invocation),)*
                }
            }

            #[inline(always)]
            pub(super) fn apply(&self, host: &mut impl Host, invocation: Invocation) -> FollowUp {
                match self {
                    $(Self::$Type(action) => action.apply(host, invocation),)*
                }
            }
        }
    };
}

actions! {
    damage::Damage,
    heal::Heal,
    barrier::Barrier,
    spawn::Spawn,
    immune::Immune,
    regenerate::Regenerate,
    aura::Aura,
    modify::Modify,
    anchors::Anchors,
    swap::Swap,
    ramp::Ramp,
    amplify::Amplify,
    start_window::StartWindow,
    complete_ramp::CompleteRamp,
    emit::Emit,
}

impl ActionSpec {
    pub fn find(name: &str) -> Option<&'static Self> {
        ACTIONS.iter().find(|spec| spec.name == name)
    }
}
