//! One fight from the spawn to the end: the clock, and the order of the steps of a tick.

use super::abilities::Strike;
use super::combat::Combat;
use super::context::{Context, Timing};
use super::events::{Event, Observer, Status};
use super::player::Defences;
use super::scheduler::TickStage;
use super::script::ScriptState;
use super::waves::WaveTimers;
use crate::base::random::{FightSeed, StreamKey};
use crate::base::units::{Hp, Tick};
use crate::catalog::AffixSet;
use crate::effect::Stat;
use crate::error::{Error, Result};
use crate::metric::DrawnElite;
use crate::plan::{Encounter, Plan, Stage};
use strum::VariantArray;

const ENGAGE: StreamKey = StreamKey::new("engage");

/// The state of a fight, which is reused from one to the next. With `RECORD` it keeps events for an observer.
pub struct Simulation<'p, const RECORD: bool> {
    pub context: Context<'p, RECORD>,
    combat: Combat<'p>,
    script: ScriptState,
    waves: WaveTimers,
    every_tick: bool,
}

impl<'p, const RECORD: bool> Simulation<'p, RECORD> {
    /// Allocates all the memory that any fight of `plan` can need.
    pub fn new(plan: &'p Plan, every_tick: bool) -> Self {
        let capacity = plan.capacity();
        Self {
            context: Context::new(plan, &capacity, every_tick),
            combat: Combat::new(plan, &capacity, !every_tick),
            script: ScriptState::default(),
            waves: WaveTimers::with_capacity(capacity.wave_count),
            every_tick,
        }
    }

    /// Simulates one fight of `stage`, adds it to the row, and returns its last tick.
    pub fn simulate(
        &mut self,
        stage: &'p Stage,
        seed: FightSeed,
        defences: Defences,
        observer: &mut impl Observer,
    ) -> Result<Tick> {
        self.initialize(stage, seed, defences);
        // Comparisons rather than a `match`, since some virtual machines disable the prediction of jump tables.
        let last_tick = loop {
            let context = &mut self.context;
            self.combat.fire_weapons(context);
            let now = context.scheduler.earliest().tick();
            if context.scheduler.is_next(TickStage::Strikes) {
                self.resolve_strikes(now);
            } else if context.scheduler.is_next(TickStage::Targeting) {
                self.combat.plan_shots(context, now);
            } else if context.scheduler.is_next(TickStage::Movement) {
                self.script.update_movement(&mut self.combat, context, now);
            } else if let Some(last_tick) = self.run_infrequent_stage(now, observer) {
                break last_tick;
            }
            self.context.scheduler.refresh_frequent();
        };
        if self.context.has_finished_before_player() {
            self.combat.flush(&mut self.context, last_tick);
            self.script.immunity.mark_reading_skipped();
        }
        self.notify_observer(last_tick, observer);
        self.finalize_row(last_tick).map(|()| last_tick)
    }

    /// Tick 0.
    fn initialize(&mut self, stage: &'p Stage, seed: FightSeed, defences: Defences) {
        let engage_tick = stage.fight.player.engage.ticks(seed.stream(ENGAGE).draw(0));
        let context = &mut self.context;
        context.reset(stage, seed, defences);
        context.defences.vulnerable_from = engage_tick;
        context.row.engage += engage_tick;
        context.row.phase = 1;
        let elite = Self::draw_elite(context);
        self.combat.reset(context, engage_tick).spawn_encounter(context, elite);
        self.waves.reset(context);
        self.script = ScriptState::start(&mut self.combat, context);
        context.scheduler.set(TickStage::Start, if self.every_tick { 1 } else { stage.fight.time_limit + 1 });
        context.scheduler.refresh_infrequent();
        context.scheduler.refresh_frequent();
    }

    /// Records the elite or the boss in the row. Returns the elite's index among its stage's cells, and its affixes.
    #[inline]
    fn draw_elite(context: &mut Context<'p, RECORD>) -> (usize, &'p AffixSet) {
        let (plan, stage) = (context.plan, context.stage);
        let (Encounter::Elite(templates), Some(selection)) = (&stage.fight.encounter, &stage.elite_selection) else {
            (context.row.elite, context.row.set) = (None, stage.get_plan_set_index(0));
            return (0, &AffixSet::EMPTY);
        };
        let template_index = selection.draw_cell(context.seed);
        let (set_index, affixes) = selection.draw_set(context.seed, template_index);
        let cell = templates[template_index].cell_index;
        let (rarity, archetype) = (plan.cells()[cell].rarity, plan.cells()[cell].archetype());
        (context.row.elite, context.row.set) =
            (Some(DrawnElite { cell, rarity, archetype }), stage.get_plan_set_index(set_index));
        context.events.emit(|| Event::Roll {
            rarity,
            archetype: plan.enemy_type_id(archetype),
            affixes: plan.catalog.list_names(*affixes),
        });
        (template_index, affixes)
    }

    /// Returns the fight's last tick, if it is over.
    #[inline(always)]
    fn run_infrequent_stage(&mut self, now: Tick, observer: &mut impl Observer) -> Option<Tick> {
        let context = &mut self.context;
        let is_next = |stage| context.scheduler.is_next(stage);
        if is_next(TickStage::Bodies) || is_next(TickStage::Auras) {
            self.update_bodies(now);
        } else if is_next(TickStage::HostImmunity) {
            self.script.read_immunity(&mut self.combat, context, now);
        } else if is_next(TickStage::Script) {
            self.script.read(&mut self.combat, context, now);
        } else if is_next(TickStage::SpawnImmunity) {
            self.combat.flush(context, now).expire_spawn_immunity(context, now);
        } else if is_next(TickStage::Waves) {
            self.waves.spawn_due_waves(&mut self.combat, context, now);
        } else if is_next(TickStage::End) {
            return Some(now);
        } else if is_next(TickStage::Start) {
            if now > context.fight.time_limit {
                return Some(now - 1);
            }
            self.start_tick(now, observer);
        }
        self.context.scheduler.refresh_infrequent();
        None
    }

    /// Without skipping, makes every stage due on tick `now`.
    #[inline(never)]
    fn start_tick(&mut self, now: Tick, observer: &mut impl Observer) {
        self.notify_observer(now - 1, observer);
        for stage in TickStage::VARIANTS.iter().filter(|stage| !matches!(stage, TickStage::End | TickStage::Targeting))
        {
            self.context.scheduler.reschedule(*stage, now + Tick::from(*stage == TickStage::Start));
        }
    }

    #[inline]
    fn update_bodies(&mut self, now: Tick) {
        let context = &mut self.context;
        self.combat.flush(context, now).update_bodies(context, now, self.every_tick);
        self.waves.follow_phase(context, now);
        // While the player moves, an update may have added a radius that matters.
        if context.position.is_moving(now) {
            context.scheduler.set(TickStage::Movement, now);
        }
    }

    #[inline(always)]
    fn resolve_strikes(&mut self, now: Tick) {
        let distance = self.context.position.get_distance(now - 1);
        while self.context.abilities.next_tick() <= now {
            let strike @ Strike { attack, hit_count, .. } = self.context.abilities.peek();
            let hit_count = if distance <= attack.range { hit_count } else { 0 };
            if let Some(body_index) = strike.body_with_effects {
                self.resolve_strike_with_effects(now, body_index as usize, Strike { hit_count, ..strike });
                continue;
            }
            if hit_count > 0 {
                self.context.damage_player(now, Timing::BeforePlayer, attack.source, attack.damage, hit_count);
            }
            self.context.abilities.reschedule(now, strike, None);
        }
        self.context.scheduler.reschedule(TickStage::Strikes, self.context.abilities.next_tick());
    }

    /// Each projectile can change the multipliers of the next.
    #[inline(never)]
    fn resolve_strike_with_effects(&mut self, now: Tick, body_index: usize, strike: Strike) {
        let (context, Strike { attack, hit_count, .. }) = (&mut self.context, strike);
        for _ in 0..hit_count {
            let amount = attack.damage.amount.scaled_capped(context.multipliers.get(body_index, Stat::DamageDealt));
            let damage = context.fight.player.precompute_damage(amount);
            let lost = context.damage_player(now, Timing::BeforePlayer, attack.source, damage, 1);
            if lost > Hp::ZERO {
                self.combat.trigger_hit_dealt(context, now, body_index, lost);
            }
        }
        let attack_rate = context.multipliers.get(body_index, Stat::AttackRate);
        context.abilities.reschedule(now, strike, Some(attack_rate));
    }

    fn finalize_row(&mut self, last_tick: Tick) -> Result<()> {
        let context = &mut self.context;
        context.apply_deferred_player_effects(last_tick, Timing::AfterPlayer);
        if self.combat.finalize_row(context, last_tick).has_failed_swap() {
            let (time, enemy_cap) = (context.plan.units.seconds(last_tick), context.fight.rules.enemy_cap);
            return Err(Error::NoRoomToSwap { fight: context.row.fight, time, enemy_cap });
        }
        context.row.duration += last_tick;
        context.row.immune += self.script.immunity.count_ticks(last_tick);
        context.row.hull_left = context.defences.hull;
        Ok(())
    }

    /// Hands the tick that has ended to the observer.
    #[inline(always)]
    fn notify_observer(&mut self, now: Tick, observer: &mut impl Observer) {
        if !RECORD {
            return;
        }
        let context = &mut self.context;
        let (tick, units) = (context.row.duration + now, context.plan.units);
        context.events.notify(tick, observer);
        // Tick 0 of a level's later fights is the last tick of the fight before.
        if now > 0 || tick == 0 {
            context.apply_deferred_player_effects(now, Timing::AfterPlayer);
            let bar_hp = self.combat.flush(context, now + 1).sum_bar_hp(context, now);
            observer.status(&Status {
                tick,
                bar: bar_hp.fraction_of(context.row.bar_start),
                hull: units.to_hp(context.defences.hull),
                shield: units.to_hp(context.defences.shield),
                host_immune: self.script.immunity.is_immune(),
            });
        }
    }
}
