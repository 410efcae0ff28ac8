//! One effect in the engine's units, and the keys from which it is compiled.

use super::action::{ACTIONS, Action, ActionClass, ActionSpec, ActionTraits, Modifier};
use super::arguments::{ArgumentError, Arguments};
use super::condition::{CONDITION_KEYS, Condition};
use super::host::{Definition, Label, Stat, TickCounter};
use super::key::{COUNT, FACTOR, FRACTION, Key, SECONDS, ValueType, integer_range};
use super::state::{EffectState, Property};
use super::trigger::{CYCLE_KEYS, TRIGGERS, Trigger, TriggerSpec};
use crate::base::limits;
use crate::base::random::{Probability, StreamKey};
use crate::base::units::{Hp, NEVER, Particles, Px, Tick};
use crate::catalog::AffixId;
use strum::{EnumCount, VariantNames};

/// The keys that every effect takes, besides `action` and `on`.
pub const COMMON_KEYS: &[Key] = &[
    Key::optional("name", ValueType::Text, "Lets other effects on the host refer to this one."),
    Key::optional("enabled", ValueType::Boolean, "If false, the effect does not exist."),
    Key::optional("particles", FACTOR, "Particles for each firing or, if continuous, for each active second."),
    Key::optional("emitters", COUNT, "Multiplies `particles`. By default 1."),
    Key::optional("source", ValueType::Affix, "The affix that its damage is attributed to. By default its own."),
];

const WHEN: Key = Key::optional("when", ValueType::Table(CONDITION_KEYS), "Conditions, which must all hold.");
const CYCLE: Key = Key::optional("cycle", ValueType::Table(CYCLE_KEYS), "Makes it inactive and active in turn.");

const TRIGGERED_KEYS: &[Key] = &[
    WHEN,
    Key::optional("chance", FRACTION, "The probability that an attempt fires. By default 1."),
    Key::optional("cooldown", SECONDS, "The minimum seconds between firings."),
    Key::optional("charges", integer_range(0, 1_000_000_000), "The maximum number of firings. By default unlimited."),
    Key::optional("counts_as_burst", ValueType::Boolean, "Adds each firing to the column `bursts`."),
];

const TRIGGERED_STATUS_KEYS: &[Key] = &[
    Key::optional("duration", SECONDS, "Seconds from the last firing until all stacks end. By default never."),
    Key::optional("max_stacks", integer_range(1, limits::STACKS), "The maximum number of stacks. By default 1."),
];

/// The keys that an effect with this action and trigger takes, besides `action` and `on`.
pub fn get_effect_keys(
    action: &ActionSpec,
    trigger: Option<&TriggerSpec>,
) -> impl Iterator<Item = &'static Key> + Clone + use<> {
    let activation_keys: [&[Key]; 3] = match (trigger, action.class) {
        (_, ActionClass::Permanent) => [&[]; 3],
        (Some(trigger), ActionClass::Status) => [trigger.keys, TRIGGERED_KEYS, TRIGGERED_STATUS_KEYS],
        (Some(trigger), _) => [trigger.keys, TRIGGERED_KEYS, &[]],
        (None, _) => [&[WHEN, CYCLE], &[], &[]],
    };
    action.keys.iter().chain(activation_keys.into_iter().flatten()).chain(COMMON_KEYS)
}

/// Every key that some effect takes, besides `action` and `on`. A name can occur more than once.
pub fn list_all_keys() -> impl Iterator<Item = &'static Key> + Clone {
    let specific = ACTIONS.iter().map(|spec| spec.keys).chain(TRIGGERS.iter().map(|spec| spec.keys));
    specific.chain([TRIGGERED_KEYS, TRIGGERED_STATUS_KEYS, &[CYCLE], COMMON_KEYS]).flatten()
}

/// Where an effect is defined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    pub label: Label,
    /// The affix that it belongs to: for an interaction, the first of its affixes.
    pub affix: AffixId,
    pub stream: StreamKey,
    /// Whether its definition's column counts seconds, rather than firings.
    pub is_timed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub origin: Origin,
    pub trigger: Trigger,
    pub condition: Option<Box<Condition>>,
    pub action: Action,
    pub traits: ActionTraits,
    /// The affix that its damage and healing are attributed to.
    pub source: AffixId,
    /// The status that `while_active` names.
    pub gate: Option<Label>,
    pub chance: Probability,
    pub cooldown: Tick,
    pub charges: u32,
    pub duration: Option<Tick>,
    pub max_stacks: u32,
    pub is_continuous: bool,
    /// Whether a firing adds a stack, rather than running the action.
    pub is_status: bool,
    /// Whether an update that finds it active must run its action or count it.
    pub is_periodic: bool,
    /// Whether every attempt fires, and changes nothing but counts while the player is beyond its radius.
    pub is_batchable: bool,
    pub counts_as_burst: bool,
    pub particles_per_firing: Particles,
    /// What it counts on each tick on which it is active.
    pub tick_counter: Option<TickCounter>,
}

impl Effect {
    pub fn compile(arguments: &mut Arguments, origin: Origin) -> Result<Self, ArgumentError> {
        let (action, traits) = Action::compile(arguments)?;
        let trigger = traits.ramp.map_or_else(|| Trigger::compile(arguments), |ticks| Ok(Trigger::AfterRamp(ticks)))?;
        let is_status = trigger.is_continuous() || action.spec().class == ActionClass::Status;
        check_combination(arguments, trigger, is_status || traits.heals || traits.raises_barrier)?;

        let units = arguments.linker.units();
        let particles =
            arguments.get_number("particles").unwrap_or_default() * arguments.get_number("emitters").unwrap_or(1.0);
        let timed_interaction = match origin.label {
            Label { definition: Definition::Interaction(id), effect_index: 0 } if origin.is_timed => Some(id),
            _ => None,
        };
        let tick_counter = TickCounter {
            particles: if trigger.is_continuous() { units.particles_per_tick(particles) } else { Particles::ZERO },
            interaction: timed_interaction,
        };
        let is_ungated = |keys: &serde_json::Map<_, _>| !keys.contains_key("while_active");
        let mut effect = Self {
            is_periodic: false,
            is_batchable: false,
            origin,
            trigger,
            condition: arguments.has("when").then(|| compile_condition(arguments).map(Box::new)).transpose()?,
            source: arguments.link("source", |linker, id| linker.link_affix(id))?.unwrap_or(origin.affix),
            gate: arguments.link_effect("while_active", "has no `while_active` of its own", is_ungated)?,
            chance: Probability::new(arguments.get_number("chance").map_or(1.0, |chance| chance.min(1.0))),
            cooldown: arguments.get_ticks("cooldown").unwrap_or_default(),
            charges: arguments.get_count("charges").unwrap_or(u32::MAX),
            duration: arguments.get_period("duration"),
            max_stacks: arguments.get_count("max_stacks").unwrap_or(1),
            is_continuous: trigger.is_continuous(),
            is_status,
            counts_as_burst: arguments.get_flag("counts_as_burst").unwrap_or_default(),
            particles_per_firing: units.particles(particles),
            tick_counter: (tick_counter.particles > Particles::ZERO || timed_interaction.is_some())
                .then_some(tick_counter),
            action,
            traits,
        };
        effect.is_periodic = (traits.acts_in_update || effect.tick_counter.is_some()) && !effect.is_amplifier();
        effect.is_batchable = traits.is_inert_beyond_radius
            && effect.condition.is_none()
            && (effect.chance, effect.cooldown, effect.charges) == (Probability::CERTAIN, 0, u32::MAX);
        Ok(effect)
    }

    pub fn definition(&self) -> Definition {
        self.origin.label.definition
    }

    /// The action's name or, for `modify`, the stat's.
    pub fn action_name(&self) -> &'static str {
        self.modified_stat().map_or(self.action.spec().name, |(stat, _)| Stat::VARIANTS[stat as usize])
    }

    /// The stat that it multiplies, and by how much for each stack.
    pub fn modified_stat(&self) -> Option<(Stat, f64)> {
        match self.traits.modifier? {
            (Modifier::Stat(stat), multiplier) => Some((stat, multiplier)),
            _ => None,
        }
    }

    pub(super) fn reads_immunity(&self) -> bool {
        self.condition.as_ref().is_some_and(|condition| condition.host_immune.is_some())
    }

    pub(super) fn is_amplifier(&self) -> bool {
        matches!(self.traits.modifier, Some((Modifier::Property { .. }, _)))
    }

    /// The product of some amplifiers of one effect, each with its multiplier, by [`Property`].
    #[inline]
    pub(super) fn combine_amplifiers<'a>(amplifiers: impl Iterator<Item = (&'a Self, f64)>) -> [f64; Property::COUNT] {
        let (mut amplification, mut has_exclusive) = ([1.0; _], [false; Property::COUNT]);
        for (amplifier, multiplier) in amplifiers {
            if let Some((Modifier::Property { property, stacks_with_others }, _)) = amplifier.traits.modifier
                && (stacks_with_others || !std::mem::replace(&mut has_exclusive[property as usize], true))
            {
                amplification[property as usize] *= multiplier;
            }
        }
        amplification
    }

    #[inline]
    pub(super) fn apply_amplification(&self, amplification: [f64; Property::COUNT], state: &mut EffectState) {
        // No action has both a rate and a distance.
        state.amplification = amplification[Property::Rate as usize] * amplification[Property::Distance as usize];
        if self.traits.radius > Px(0) {
            state.radius = self.traits.radius.scaled(amplification[Property::Radius as usize]);
        }
        if let Trigger::HitTaken { min_damage } = self.trigger {
            state.min_damage = min_damage.scaled(amplification[Property::MinDamage as usize]).max(Hp::MIN_POSITIVE);
        }
    }
}

fn check_combination(arguments: &Arguments, trigger: Trigger, needs_living_host: bool) -> Result<(), ArgumentError> {
    match trigger {
        Trigger::Death if needs_living_host => {
            Err(ArgumentError::new("action", "has no effect on a dead host; choose another action or trigger"))
        }
        Trigger::Spawn if arguments.has("when") => Err(ArgumentError::new(
            "when",
            "cannot be tested on `spawn`, which precedes the player's position; use a timer",
        )),
        Trigger::Cycle(_) if arguments.has("when") => {
            Err(ArgumentError::new("when", "cannot be combined with `cycle`; remove one"))
        }
        _ => Ok(()),
    }
}

fn compile_condition(arguments: &Arguments) -> Result<Condition, ArgumentError> {
    Ok(Condition {
        host_has: arguments.get_affixes("when.host_has")?,
        host_hp_below: arguments.get_number("when.host_hp_below"),
        hull_below: arguments
            .get_number("when.hull_below")
            .map(|fraction| arguments.linker.max_hull().scaled(fraction)),
        host_immune: arguments.get_flag("when.host_immune"),
        phase: arguments.get_count("when.phase").map(|phase| phase as usize),
        ticks: arguments.get_ticks("when.after").unwrap_or(0)..arguments.get_ticks("when.before").unwrap_or(NEVER),
        player_within: arguments.get_number("when.player_within").map(Px::new),
    })
}
