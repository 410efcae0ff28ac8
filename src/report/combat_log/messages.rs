//! The text of each event, alone and as one of several.

use crate::fight::{EnemyRef, Event, FilterStep, Role};

/// An event that can be folded with others of its kind.
pub struct Repeat {
    /// The text that they share.
    pub kind: String,
    pub amount: f64,
    /// What `amount` measures, as in "dealt". `None` if the events are only counted.
    pub amount_label: Option<&'static str>,
    /// What the filters did to a hit, if anything.
    pub filter_chain: Option<String>,
}

impl Repeat {
    fn counted(kind: String) -> Self {
        Self { kind, amount: 0.0, amount_label: None, filter_chain: None }
    }

    fn summed(kind: String, amount: f64, amount_label: &'static str) -> Self {
        Self { kind, amount, amount_label: Some(amount_label), filter_chain: None }
    }
}

/// Rounds to 2 decimal places, or to 4 if `amount` is below 0.1.
pub fn round_hp(amount: f64) -> f64 {
    let scale = if amount < 0.1 { 1e4 } else { 1e2 };
    (amount * scale).round() / scale
}

fn format_enemy(EnemyRef { id, number }: &EnemyRef) -> String {
    format!("{id} #{number}")
}

fn format_affix_suffix(affixes: &[&str]) -> String {
    if affixes.is_empty() { String::new() } else { format!(" with {}", affixes.join("+")) }
}

fn get_hit_verb(is_splash: bool) -> &'static str {
    if is_splash { "splashes" } else { "hits" }
}

/// As in "41.7, hardened x0.73, 30.44".
fn format_filter_chain(damage: f64, steps: &[FilterStep], is_blocked: bool) -> String {
    let steps = steps.iter().map(|&FilterStep { by, before, after }| match by {
        FilterStep::BARRIER if after == 0.0 => ", absorbed by the barrier".to_owned(),
        FilterStep::BARRIER => {
            format!(", the barrier absorbs {} and breaks, {}", round_hp(before - after), round_hp(after))
        }
        _ if is_blocked && after == 0.0 => format!(", blocked by {by}"),
        FilterStep::HIT_CAP => format!(", capped, {}", round_hp(after)),
        _ => format!(", {by} x{:.2}, {}", after / before, round_hp(after)),
    });
    format!("{}{}", round_hp(damage), steps.collect::<String>())
}

/// A noun phrase for an effect's action or, for `modify`, its stat.
fn describe_action(action: &str) -> &str {
    match action {
        "damage" => "damage to a player in range",
        "heal" => "a heal",
        "barrier" => "a barrier",
        "spawn" => "a summon",
        "anchors" => "anchors for the empty positions",
        "start_window" => "the start of a window",
        "complete_ramp" => "the completion of a ramp",
        "emit" => "particles",
        "immune" => "immunity",
        "regenerate" => "regeneration",
        "aura" => "damage over time to the player",
        "ramp" => "peak damage reduction",
        "amplify" => "a multiplier on another effect",
        "damage_taken" => "a multiplier on the damage that it takes",
        "damage_dealt" => "a multiplier on the damage that it deals",
        "attack_rate" => "a multiplier on its attack rate",
        "player_damage" => "a multiplier on the player's damage",
        "player_fire_rate" => "a multiplier on the player's fire rate",
        "player_damage_taken" => "a multiplier on damage to the player",
        action => action,
    }
}

fn format_stack_change(before: u32, after: u32) -> String {
    match (before, after) {
        (0, _) => "starts".to_owned(),
        (_, 0) => "ends".to_owned(),
        _ => format!("stacks to {after}"),
    }
}

pub fn format_event(event: &Event) -> String {
    match event {
        Event::FightStarted { stage, repeat, name } => format!("fight {repeat} of stage {stage} begins: {name}"),
        Event::Roll { rarity, archetype, affixes } if affixes.is_empty() => {
            format!("rolled {rarity} {archetype}, without affixes")
        }
        Event::Roll { rarity, archetype, affixes } => {
            format!("rolled {rarity} {archetype}{}", format_affix_suffix(affixes))
        }
        Event::Spawn { enemy, role, hp, affixes } => {
            format!("{} spawns ({role}, {} HP){}", format_enemy(enemy), round_hp(*hp), format_affix_suffix(affixes))
        }
        Event::Wave { name } => format!("wave {name} arrives"),
        Event::Hit { weapon, enemy, splash, damage, steps, blocked, hp_left, .. } => {
            let (verb, chain) = (get_hit_verb(*splash), format_filter_chain(*damage, steps, *blocked));
            format!("{weapon} {verb} {}: {chain}; {} HP left", format_enemy(enemy), round_hp(*hp_left))
        }
        Event::Burst { enemy } => format!("{} bursts", format_enemy(enemy)),
        Event::EffectFired { enemy, by, action } => {
            format!("{by} fires on {}: {}", format_enemy(enemy), describe_action(action))
        }
        Event::StacksChanged { enemy, by, action, before, after } => {
            let change = format_stack_change(*before, *after);
            format!("{by} {change} on {}: {}", format_enemy(enemy), describe_action(action))
        }
        Event::Heal { enemy, by, amount, .. } => format!("{by} heals {} by {}", format_enemy(enemy), round_hp(*amount)),
        Event::Interaction { interaction, .. } => format!("{interaction} applies"),
        Event::Swap { enemy, replaces, affixes } => {
            format!("{replaces} is replaced by {}{}", format_enemy(enemy), format_affix_suffix(affixes))
        }
        Event::PhaseChanged { phase } => format!("phase {phase} begins"),
        Event::RuleChanged { rule: Some(rule) } => format!("the player follows player.script[{rule}]"),
        Event::RuleChanged { rule: None } => "the player follows no rule of the script".to_owned(),
        Event::Moved { distance } => format!("the player moves to {distance:.0} px"),
        Event::PlayerHurt { by, amount, hull, shield } => {
            let [amount, hull, shield] = [*amount, *hull, *shield].map(round_hp);
            format!("{by} damages the player: {amount}; hull {hull}, shield {shield}")
        }
        Event::PlayerKilled { by } => format!("the player is killed by {by}"),
        Event::AddKilled { enemy } | Event::BodyKilled { enemy } => format!("{} dies", format_enemy(enemy)),
        Event::AnchorDestroyed { enemy } => format!("anchor {} is destroyed", format_enemy(enemy)),
        Event::BossKilled => "the boss is dead".to_owned(),
        Event::Drop { prop, count, lost: 0 } => format!("dropped {count} {prop}"),
        Event::Drop { prop, count, lost } => format!("dropped {count} {prop}; {lost} lost to the cap"),
    }
}

/// `None` for an event that always has its own line.
pub fn classify_repeat(event: &Event) -> Option<Repeat> {
    Some(match event {
        Event::Hit { weapon, enemy, blocked: true, steps, .. } => {
            Repeat::counted(format!("{weapon} is blocked by {} on {}", steps.last()?.by, enemy.id))
        }
        Event::Hit { weapon, enemy, splash, damage, steps, dealt, .. } => {
            let verb = get_hit_verb(*splash);
            match steps.last() {
                Some(&FilterStep { by: FilterStep::BARRIER, before, after: 0.0 }) => {
                    Repeat::summed(format!("{weapon} {verb} the barrier of {}", enemy.id), before, "absorbed")
                }
                Some(FilterStep { by: FilterStep::BARRIER, .. }) => return None,
                last_step => Repeat {
                    filter_chain: last_step.map(|_| format_filter_chain(*damage, steps, false)),
                    ..Repeat::summed(format!("{weapon} {verb} {}", enemy.id), *dealt, "dealt")
                },
            }
        }
        Event::EffectFired { enemy, by, action } => {
            Repeat::counted(format!("{by} fires on {}: {}", enemy.id, describe_action(action)))
        }
        Event::Heal { enemy, by, amount, .. } => Repeat::summed(format!("{by} heals {}", enemy.id), *amount, "healed"),
        Event::PlayerHurt { by, amount, .. } => Repeat::summed(format!("{by} damages the player"), *amount, "lost"),
        Event::Spawn { enemy, role: Role::Add | Role::Anchor, .. } => Repeat::counted(format!("{} spawns", enemy.id)),
        Event::AddKilled { enemy } => Repeat::counted(format!("{} dies", enemy.id)),
        Event::AnchorDestroyed { enemy } => Repeat::counted(format!("anchor {} is destroyed", enemy.id)),
        Event::Burst { enemy } => Repeat::counted(format!("{} bursts", enemy.id)),
        Event::Interaction { interaction, .. } => Repeat::counted(format!("{interaction} applies")),
        Event::Moved { .. } => Repeat::counted("the player moves".to_owned()),
        _ => return None,
    })
}
