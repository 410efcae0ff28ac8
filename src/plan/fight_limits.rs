//! Upper bounds on what one fight can hold. The limit on work and the bounds of the columns follow from them.

use super::enemies::Attack;
use super::fight_plan::FightPlan;
use crate::base::random::Probability;
use crate::base::units::{Tick, shorten_wait};
use crate::effect::action::Filter;
use crate::effect::trigger::Trigger;
use crate::effect::{Effect, EffectLibrary, Stat};

/// An update or a filter chain of this many effects counts as one unit of work.
const EFFECTS_PER_UNIT_OF_WORK: f64 = 32.0;

/// Amounts of HP are in engine units.
pub struct FightLimits<'p> {
    fight: &'p FightPlan,
    pub ticks: f64,
    pub bodies: f64,
    /// The enemies that are alive at one time.
    pub living_enemies: f64,
    /// The spawns that are attempted.
    pub adds: f64,
    pub anchors: f64,
    /// By weapon, its projectiles.
    pub weapon_projectiles: Vec<f64>,
    /// The hits on any one enemy.
    pub projectiles: f64,
    /// The projectiles that one enemy fires in a tick, on average.
    enemy_projectiles_per_tick: f64,
}

impl<'p> FightLimits<'p> {
    pub fn new(fight: &'p FightPlan) -> Self {
        let mut limits = Self {
            fight,
            ticks: fight.time_limit.into(),
            bodies: fight.body_count() as f64,
            living_enemies: 0.0,
            adds: 0.0,
            anchors: 0.0,
            weapon_projectiles: vec![],
            projectiles: 0.0,
            enemy_projectiles_per_tick: 0.0,
        };
        let fire_rate = limits.bound_combined_multiplier(Stat::PlayerFireRate);
        // The period was rounded up, so a faster weapon starts from the tick before.
        let get_period = |period: Tick| if fire_rate > 1.0 { shorten_wait(period - 1, fire_rate) } else { period };
        let shots =
            fight.weapons.iter().map(|weapon| (limits.count_periods(get_period(weapon.period)), weapon.projectiles));
        limits.weapon_projectiles = shots.map(|(shots, projectiles)| shots * f64::from(projectiles)).collect();
        limits.projectiles = limits.weapon_projectiles.iter().sum();
        limits.enemy_projectiles_per_tick = limits.bound_enemy_fire();

        let get_size =
            |effect: &Effect| effect.traits.spawn_group.map_or(0.0, |group| limits.get_group_size(group.index()));
        let count_spawns = |is_anchor| {
            limits.sum_over_firings(|effect| if effect.traits.uses_ring == is_anchor { get_size(effect) } else { 0.0 })
        };
        let waves = fight.waves.iter().map(|wave| {
            limits.get_group_size(wave.group.index()) * wave.every.map_or(1.0, |every| limits.count_periods(every))
        });
        let (adds, anchors) = (waves.sum::<f64>() + count_spawns(false), count_spawns(true));
        let living_anchors =
            limits.sum_over_hosts(|effect| if effect.traits.uses_ring { get_size(effect) } else { 0.0 });
        let living_enemies =
            (limits.bodies + adds + living_anchors).min(f64::from(fight.rules.enemy_cap).max(limits.bodies));
        Self { adds, anchors, living_enemies, ..limits }
    }

    /// The maximum number of events that are `period` apart.
    pub fn count_periods(&self, period: Tick) -> f64 {
        (self.ticks / f64::from(period.max(1))).floor() + 1.0
    }

    fn get_group_size(&self, group_index: usize) -> f64 {
        self.fight.enemies.spawn_groups[group_index].unit_positions.len() as f64
    }

    fn bound_enemy_fire(&self) -> f64 {
        let speed = self.bound_multiplier(Stat::AttackRate);
        let get_rate = |attack: &Attack| {
            let [interval, wait] = [attack.interval, attack.activation_wait.min(self.fight.time_limit.max(1))]
                .map(|wait| f64::from(shorten_wait(wait, speed)));
            f64::from(attack.strikes * attack.projectiles) / (f64::from(attack.strikes - 1) * interval + wait)
        };
        let enemies = &self.fight.enemies;
        let bodies = self.fight.list_first_bodies().into_iter().chain(self.fight.iter_replacement_bodies());
        let templates = bodies.map(|body| &body.spawn).chain(enemies.spawn_groups.iter().map(|group| &group.template));
        templates
            .map(|template| enemies.attacks[template.attacks.clone()].iter().map(get_rate).sum())
            .fold(0.0, f64::max)
    }

    /// For each slot of hosts, its number of bodies and the maximum of `bound` over its libraries.
    fn bound_slots(&self, bound: impl Fn(&EffectLibrary) -> f64) -> impl Iterator<Item = (f64, f64)> {
        let enemies = &self.fight.enemies;
        enemies.host_slots.iter().map(move |slot| {
            (
                slot.body_count as f64,
                slot.libraries.iter().map(|index| bound(&enemies.libraries[*index])).fold(0.0, f64::max),
            )
        })
    }

    /// Bounds the sum of `get_value` over the effects of all bodies, replacements included.
    pub fn sum_over_hosts(&self, get_value: impl Fn(&Effect) -> f64) -> f64 {
        let slots = self.bound_slots(|library| library.bound_sum(&get_value));
        slots.map(|(body_count, sum)| body_count * sum).sum::<f64>() * self.fight.phase_count as f64
    }

    /// Bounds the sum of `get_value` over all firings.
    pub fn sum_over_firings(&self, get_value: impl Fn(&Effect) -> f64) -> f64 {
        self.sum_over_hosts(|effect| match get_value(effect) {
            0.0 => 0.0,
            value => value * self.bound_firings(effect),
        })
    }

    /// The maximum number of firings of an effect on one body.
    fn bound_firings(&self, effect: &Effect) -> f64 {
        let attempts = match effect.trigger {
            Trigger::Spawn | Trigger::HpBelow(_) | Trigger::Death => 1.0,
            Trigger::Timer { every, .. } => every.map_or(1.0, |every| self.count_periods(every)),
            Trigger::HitTaken { .. } => self.projectiles,
            Trigger::HitDealt => self.enemy_projectiles_per_tick * self.ticks + f64::from(crate::base::limits::COUNT),
            Trigger::AllyDeath => self.projectiles * (self.bodies + f64::from(self.fight.rules.enemy_cap)),
            Trigger::Reaction(label) => {
                let causes = self.fight.effects().filter(|cause| cause.origin.label == label);
                causes.map(|cause| self.bound_firings(cause)).fold(0.0, f64::max)
            }
            _ => 0.0,
        };
        let by_cooldown = if effect.cooldown > 0 { self.count_periods(effect.cooldown) } else { f64::INFINITY };
        attempts.min(by_cooldown).min(effect.charges.into())
    }

    /// The logarithm of the maximum multiplier of `stat` on one host with `library`. It is not below 0.
    fn bound_log_multiplier(library: &EffectLibrary, stat: Stat) -> f64 {
        library.bound_sum(|effect| match effect.modified_stat() {
            Some((modified, multiplier)) if modified == stat => {
                libm::log(multiplier.max(1.0)) * f64::from(effect.max_stacks)
            }
            _ => 0.0,
        })
    }

    /// The maximum multiplier of a stat of one enemy. It is not below 1.
    pub fn bound_multiplier(&self, stat: Stat) -> f64 {
        libm::exp(
            self.bound_slots(|library| Self::bound_log_multiplier(library, stat))
                .map(|(_, log)| log)
                .fold(0.0, f64::max),
        )
    }

    /// The maximum multiplier of a stat of the player, to which all bodies contribute. It is not below 1.
    pub fn bound_combined_multiplier(&self, stat: Stat) -> f64 {
        libm::exp(
            self.bound_slots(|library| Self::bound_log_multiplier(library, stat)).map(|(count, log)| count * log).sum(),
        )
    }

    /// The maximum number of hits on enemies, splash included.
    pub fn bound_hit_count(&self) -> f64 {
        let weapons = self.fight.weapons.iter().zip(&self.weapon_projectiles);
        weapons.map(|(weapon, count)| count * if weapon.splash.is_some() { self.living_enemies } else { 1.0 }).sum()
    }

    /// The maximum number of updates, hits, strikes and spawns.
    pub fn bound_work(&self) -> f64 {
        let effect_count =
            self.bound_slots(|library| library.bound_sum(|_| 1.0)).map(|(_, count)| count).fold(0.0, f64::max);
        let cost = (effect_count / EFFECTS_PER_UNIT_OF_WORK).max(1.0);
        let per_tick = self.bodies * cost + self.living_enemies * self.enemy_projectiles_per_tick;
        let ally_deaths = self.sum_over_hosts(|effect| f64::from(effect.trigger == Trigger::AllyDeath))
            * self.bound_hit_count().min(self.bodies + self.adds + self.anchors);
        per_tick * self.ticks
            + self.bound_hit_count()
            + self.projectiles * (cost - 1.0) * self.bodies
            + ally_deaths
            + self.adds
            + self.anchors
    }

    /// Whether some body can have an effect that passes `test`.
    pub fn has_effect(&self, test: impl Fn(&Effect) -> bool) -> bool {
        self.fight.effects().any(test)
    }

    pub fn has_immunity(&self) -> bool {
        self.has_effect(|effect| effect.traits.filter.is_some_and(Filter::is_immunity))
    }

    pub fn has_damaging_ability(&self) -> bool {
        self.fight
            .enemies
            .attacks
            .iter()
            .any(|attack| attack.damage.amount.0 > 0 && attack.hit_chance != Probability::default())
    }
}
