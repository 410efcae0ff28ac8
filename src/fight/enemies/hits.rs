//! What hits do to an enemy: the filters, the cap, the barrier, and death.

use super::ledger::{DamageLedger, Offered, record_step};
use super::system::EnemySystem;
use crate::base::units::{Hp, Tick};
use crate::effect::trigger::Trigger;
use crate::effect::{FilterMode, Hits, Host, SingleHit};
use crate::fight::context::{Context, Timing};
use crate::fight::events::{Event, FilterStep, Role};
use crate::fight::scheduler::TickStage;
use crate::plan::Encounter;
use std::hint::select_unpredictable;

/// Who fires some hits, and when they are resolved.
pub struct Shot<'a, 'p> {
    pub now: Tick,
    pub weapon_id: &'p str,
    pub is_splash: bool,
    pub ledger: &'a mut DamageLedger,
}

impl<'p> EnemySystem<'p> {
    /// Resolves one projectile. A miss is resolved as no damage, which costs less than a mispredicted branch.
    #[inline(always)]
    pub fn hit<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        shot: Shot<'_, 'p>,
        index: usize,
        damage: Hp,
        lands: bool,
    ) {
        if RECORD && !lands {
            return;
        }
        let damage = select_unpredictable(lands, damage, Hp::ZERO);
        let (plan, Shot { now, weapon_id, is_splash, ledger }) = (context.plan, shot);
        context.events.emit(|| Event::Hit {
            weapon: weapon_id,
            enemy: self.state.get_enemy_ref(plan, index),
            splash: is_splash,
            damage: plan.units.to_hp(damage),
            steps: vec![],
            blocked: false,
            dealt: 0.0,
            hp_left: 0.0,
        });
        self.apply_hits(context, now, ledger, index, SingleHit { damage, tick: now, lands });
    }

    /// Resolves hits that land by tick `now`. A batch must be within the bounds of [`Self::bound_hits`].
    #[inline(always)]
    pub fn apply_hits<H: Hits, const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        ledger: &mut DamageLedger,
        index: usize,
        mut hits: H,
    ) {
        ledger.hit_count += hits.count();
        let enemy = &mut self.state.pool[index];
        // An observer is shown each step of the chain.
        let mode = if RECORD && enemy.role == Role::Body { FilterMode::Evaluate } else { enemy.filter_mode };
        let offered = Offered::of(&hits);
        let (landed, enemy) = if mode <= FilterMode::Block {
            // No branch on whether hits are blocked, which is unpredictable under auto-aim or splash.
            let is_blocked = mode == FilterMode::Block;
            ledger.add(is_blocked, offered);
            let max_damage = select_unpredictable(is_blocked, Hp::ZERO, hits.max_damage());
            let passed = select_unpredictable(is_blocked, Hp::ZERO, Hp(offered.damage as i64));
            (
                if max_damage > enemy.hit_cap { ledger.apply_cap(context, enemy.hit_cap, &mut hits) } else { passed },
                enemy,
            )
        } else if mode == FilterMode::Multiply {
            self.state.bodies[index].heal_before::<H>(enemy, now, &mut context.row);
            self.effects[index].multiply(&mut hits);
            ledger.add_multiplied(offered, &hits);
            (ledger.apply_cap(context, enemy.hit_cap, &mut hits), enemy)
        } else {
            (self.apply_body_defences(context, now, ledger, index, hits), &mut self.state.pool[index])
        };
        let units = context.plan.units;
        context
            .events
            .complete_hit(|| (units.to_hp(landed.min(enemy.hp)), units.to_hp((enemy.hp - landed).max(Hp::ZERO))));
        enemy.hp -= landed;
        if enemy.hp <= enemy.wake_hp_threshold {
            self.handle_hp_threshold(context, now, ledger, index);
        }
    }

    /// Passes hits on a body through its filters, the cap and its barrier, and returns what is left of them.
    #[inline(never)]
    fn apply_body_defences<H: Hits, const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        ledger: &mut DamageLedger,
        index: usize,
        mut hits: H,
    ) -> Hp {
        self.refresh_filter(context, now, index);
        let (body, enemy) = self.state.get_body(index);
        body.heal_before::<H>(enemy, now, &mut context.row);
        let (offered, hit_cap) = (Offered::of(&hits), enemy.hit_cap);
        let (effects, mut host) = self.get_host(context, index, now, Timing::AfterPlayer);
        if effects.filter(&mut host, &mut hits) {
            ledger.add(true, offered);
            return Hp::ZERO;
        }
        ledger.add_multiplied(offered, &hits);
        let has_barrier = effects.features.raises_barrier;
        let capped = ledger.apply_cap(context, hit_cap, &mut hits);
        if has_barrier { capped - self.drain_barrier(context, ledger, index, capped) } else { capped }
    }

    /// Returns the part of `damage` that a body's barrier absorbs.
    #[inline(never)]
    fn drain_barrier<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        ledger: &mut DamageLedger,
        index: usize,
        damage: Hp,
    ) -> Hp {
        let (body, enemy) = self.state.get_body(index);
        let absorbed = damage.min(body.barrier);
        body.barrier -= absorbed;
        if body.barrier == Hp::ZERO && absorbed > Hp::ZERO {
            enemy.invalidate_filter();
        }
        context.row.absorbed += absorbed.total();
        ledger.absorbed += absorbed.total();
        record_step(context, FilterStep::BARRIER, damage, damage - absorbed);
        absorbed
    }

    /// Folds a body's filter chain, if it has changed.
    #[inline(always)]
    pub(super) fn refresh_filter<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        index: usize,
    ) {
        if self.state.pool[index].filter_mode == FilterMode::Stale {
            self.fold_filters(context, now, index);
        }
    }

    #[inline(never)]
    fn fold_filters<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick, index: usize) {
        let (effects, host) = self.get_host(context, index, now, Timing::AfterPlayer);
        let mode = effects.fold_filters(&host);
        let (body, enemy) = self.state.get_body(index);
        enemy.filter_mode = match mode {
            FilterMode::PassThrough | FilterMode::Multiply if body.barrier > Hp::ZERO => FilterMode::Evaluate,
            FilterMode::PassThrough if body.periodic.depends_on_hp() => FilterMode::Multiply,
            mode => mode,
        };
    }

    #[inline(never)]
    fn handle_hp_threshold<const RECORD: bool>(
        &mut self,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        ledger: &mut DamageLedger,
        index: usize,
    ) {
        let enemy = &mut self.state.pool[index];
        if enemy.hp > Hp::ZERO {
            return self.wake_hp_readers(context, now, index);
        }
        ledger.overkill += (Hp::ZERO - std::mem::take(&mut enemy.hp)).total();
        let (role, plan) = (enemy.role, context.plan);
        self.state.deactivate(context, now, index);
        context.events.emit(|| match (role, self.state.get_enemy_ref(plan, index)) {
            (Role::Add, enemy) => Event::AddKilled { enemy },
            (Role::Anchor, enemy) => Event::AnchorDestroyed { enemy },
            (Role::Body, enemy) => Event::BodyKilled { enemy },
        });
        match role {
            Role::Add => context.row.adds_killed += 1,
            Role::Anchor => context.row.anchors_killed += 1,
            Role::Body => self.handle_body_death(context, now, index),
        }
        if self.has_ally_death_triggers {
            self.trigger_ally_death(context, now);
        }
    }

    /// Call after a hit that took a body's HP below a threshold of the script or of its own effects.
    #[inline(never)]
    fn wake_hp_readers<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick, index: usize) {
        let (hp, body) = (self.state.pool[index].hp, &self.state.bodies[index]);
        if hp < body.script_hp.lower {
            context.scheduler.request(TickStage::Script, now);
        }
        if hp < body.hp_thresholds.lower {
            self.get_host(context, index, now, Timing::AfterPlayer).1.schedule_update(now + 1);
        }
    }

    #[inline(never)]
    fn trigger_ally_death<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick) {
        for ally in 0..self.state.body_count {
            if self.state.pool[ally].is_alive() {
                self.trigger(context, (now, Timing::AfterPlayer), ally, Trigger::AllyDeath, Hp::ZERO);
            }
        }
    }

    #[inline(never)]
    fn handle_body_death<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, now: Tick, index: usize) {
        context.row.bodies_killed += 1;
        let (body, enemy) = self.state.get_body(index);
        body.end_periodic_effects(enemy, now, &mut context.row);
        context.end_statuses_of(now, Timing::AfterPlayer, index);
        let (effects, mut host) = self.get_host(context, index, now, Timing::AfterPlayer);
        if RECORD || effects.features.has_death_trigger {
            effects.end_statuses(&mut host);
            effects.trigger(&mut host, Trigger::Death, Hp::ZERO);
        }
        self.drop_props(context, index);
        if self.state.refresh_host() {
            context.request_script_reading(now);
            self.refresh_hit_cap(context);
        } else if self.state.bodies[index].is_on_bar {
            context.finish(now, Timing::AfterPlayer);
            if let Encounter::Boss(_) = context.fight.encounter {
                context.events.emit(|| Event::BossKilled);
            }
        }
    }

    fn drop_props<const RECORD: bool>(&mut self, context: &mut Context<'p, RECORD>, index: usize) {
        let catalog = &context.plan.catalog;
        for (prop, requested) in
            self.state.bodies[index].affixes.iter().filter_map(|affix| context.fight.drops[affix.index()])
        {
            let count = requested.min(context.fight.rules.prop_cap - self.drop_count);
            self.drop_count += count;
            context.row.props[prop.index()] += count;
            context.row.drops += count;
            context.row.drops_lost += requested - count;
            context.events.emit(|| Event::Drop { prop: catalog.prop_name(prop), count, lost: requested - count });
        }
    }
}
