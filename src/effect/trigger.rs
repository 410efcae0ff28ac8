//! When an effect fires or is active.

use super::arguments::{ArgumentError, Arguments};
use super::host::{EnemyTypeId, Label};
use super::key::{FRACTION, HP, Key, SECONDS, ValueType};
use crate::base::units::{Hp, Tick};

/// A value of `on`.
pub struct TriggerSpec {
    pub name: &'static str,
    pub summary: &'static str,
    pub keys: &'static [Key],
    compile: fn(&mut Arguments) -> Result<Trigger, ArgumentError>,
}

pub const TRIGGERS: &[TriggerSpec] = &[
    TriggerSpec { name: "spawn", summary: "when the host spawns", keys: &[], compile: |_| Ok(Trigger::Spawn) },
    TriggerSpec {
        name: "timer",
        summary: "at fixed ages of the host",
        keys: &[
            Key::optional("delay", SECONDS, "Seconds to the first attempt. By default `every`."),
            Key::optional("every", SECONDS, "Seconds between attempts. By default there is only one."),
        ],
        compile: compile_timer,
    },
    TriggerSpec {
        name: "hp_below",
        summary: "once, in the first update that finds the host's HP below a threshold",
        keys: &[Key::required("threshold", FRACTION, "The fraction of max HP.")],
        compile: |arguments| Ok(Trigger::HpBelow(arguments.get_number("threshold").unwrap_or_default())),
    },
    TriggerSpec {
        name: "hit_taken",
        summary: "for each hit on the host that this affix's statuses let through",
        keys: &[Key::optional("min_damage", HP, "The minimum damage of the hit. By default any above 0.")],
        compile: |arguments| {
            Ok(Trigger::HitTaken {
                min_damage: arguments.get_hp("min_damage").unwrap_or_default().max(Hp::MIN_POSITIVE),
            })
        },
    },
    TriggerSpec {
        name: "hit_dealt",
        summary: "after each projectile of the host that cost the player shield or hull",
        keys: &[],
        compile: |_| Ok(Trigger::HitDealt),
    },
    TriggerSpec {
        name: "ally_death",
        summary: "when any other enemy dies",
        keys: &[],
        compile: |_| Ok(Trigger::AllyDeath),
    },
    TriggerSpec { name: "death", summary: "when the host dies", keys: &[], compile: |_| Ok(Trigger::Death) },
    TriggerSpec {
        name: "effect",
        summary: "after another effect on the host has fired",
        keys: &[Key::required("effect", ValueType::Text, "The `name` of that effect.")],
        compile: compile_reaction,
    },
];

pub(super) const CYCLE_KEYS: &[Key] = &[
    Key::required("window", SECONDS, "Seconds for which the status is active."),
    Key::optional("interval", SECONDS, "Seconds for which it is inactive before each window."),
    Key::optional("period", SECONDS, "Seconds in one cycle, which ends with the window. In place of `interval`."),
    Key::optional("cancel_anchor_type", ValueType::Text, "Ends a window once no anchor of this enemy type lives."),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger {
    /// A continuous status without `when`.
    Always,
    /// A continuous status that each update sets to whether its condition holds.
    Conditional,
    /// A continuous status that is inactive and active in turn.
    Cycle(Cycle),
    /// A continuous status that is active once the host is older than this.
    AfterRamp(Tick),
    Spawn,
    Timer {
        delay: Tick,
        every: Option<Tick>,
    },
    HpBelow(f64),
    HitTaken {
        min_damage: Hp,
    },
    HitDealt,
    AllyDeath,
    Death,
    /// The firing of another effect.
    Reaction(Label),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cycle {
    pub inactive_ticks: Tick,
    pub active_ticks: Tick,
    pub cancel_anchor_type: Option<EnemyTypeId>,
}

impl TriggerSpec {
    pub fn find(name: &str) -> Option<&'static Self> {
        TRIGGERS.iter().find(|spec| spec.name == name)
    }
}

impl Trigger {
    pub(super) fn compile(arguments: &mut Arguments) -> Result<Self, ArgumentError> {
        match arguments.get_text("on").and_then(TriggerSpec::find) {
            Some(spec) => (spec.compile)(arguments),
            None if arguments.has("cycle") => compile_cycle(arguments),
            None if arguments.has("when") => Ok(Self::Conditional),
            None => Ok(Self::Always),
        }
    }

    pub fn is_continuous(self) -> bool {
        matches!(self, Self::Always | Self::Conditional | Self::Cycle(_) | Self::AfterRamp(_))
    }

    /// The age at which the effect's timer first matters.
    pub(super) fn initial_timer(self) -> Option<Tick> {
        match self {
            Self::Cycle(Cycle { inactive_ticks: age, .. }) | Self::AfterRamp(age) | Self::Timer { delay: age, .. } => {
                Some(age)
            }
            _ => None,
        }
    }

    pub(super) fn is_checked_in_update(self) -> bool {
        matches!(self, Self::Conditional | Self::HpBelow(_)) || self.initial_timer().is_some()
    }
}

fn compile_timer(arguments: &mut Arguments) -> Result<Trigger, ArgumentError> {
    let every = arguments.get_period("every");
    let delay = arguments.get_period("delay").or(every);
    let delay = delay.ok_or_else(|| ArgumentError::new("on", "a timer needs `delay`, `every` or both"))?;
    Ok(Trigger::Timer { delay, every })
}

/// A reaction cannot cause another, so no feedback between effects is possible within one firing.
fn compile_reaction(arguments: &mut Arguments) -> Result<Trigger, ArgumentError> {
    let requirement = "has a trigger other than `effect`";
    let cause = arguments.link_effect("effect", requirement, |keys| keys.get("on").is_some_and(|on| on != "effect"))?;
    cause.map(Trigger::Reaction).ok_or_else(|| ArgumentError::new("effect", "is missing; name an effect"))
}

fn compile_cycle(arguments: &mut Arguments) -> Result<Trigger, ArgumentError> {
    let window = arguments.get_ticks("cycle.window").unwrap_or_default();
    let inactive_ticks = match (arguments.get_period("cycle.interval"), arguments.get_period("cycle.period")) {
        (Some(interval), None) => interval,
        (None, Some(period)) if (1..period).contains(&window) => period - window,
        (None, Some(period)) => {
            let message =
                format!("is {window} ticks; it must be at least 1 and shorter than the cycle of {period} ticks");
            return Err(ArgumentError::new("cycle.window", message));
        }
        _ => return Err(ArgumentError::new("cycle", "give either `interval` or `period`")),
    };
    let cancel_anchor_type = arguments.link("cycle.cancel_anchor_type", |linker, id| linker.link_enemy_type(id))?;
    Ok(Trigger::Cycle(Cycle { inactive_ticks, active_ticks: window.max(1), cancel_anchor_type }))
}
