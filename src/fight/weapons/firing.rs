//! Single shots, each resolved as it is fired.

use super::shot_queue::ShotQueue;
use super::splash::SplashList;
use super::system::WeaponSystem;
use super::targets::Target;
use super::weapon::WeaponState;
use crate::base::units::Tick;
use crate::fight::context::Context;
use crate::fight::enemies::{EnemySystem, Shot};
use crate::fight::scheduler::StepKey;

impl<'p> WeaponSystem<'p> {
    /// Fires the single shots that precede the scheduler's next stage.
    #[inline(always)]
    pub fn fire_due_shots<const RECORD: bool>(
        &mut self,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
    ) {
        let mut shot = self.next_shot;
        while shot < context.scheduler.earliest() {
            let weapon_index = ShotQueue::get_weapon_index(shot);
            let weapon = &mut self.weapons[weapon_index];
            let next_shot = if weapon.can_hit_repeatedly {
                let (splash_list, target) =
                    (&mut self.splash_lists[weapon_index], weapon.choose_enemy(self.target, enemies.pool()));
                Self::fire_volley(weapon, splash_list, enemies, context, shot.tick(), target);
                shot.with_tick(weapon.ready_tick)
            } else {
                Self::fire_projectiles(weapon, enemies, context, self.target, &mut shot, self.queue.earliest())
            };
            let now = std::mem::replace(&mut shot, self.queue.exchange(next_shot)).tick();
            if context.are_weapons_stale && !context.is_finished() {
                self.handle_enemy_change(enemies, context, now);
            }
        }
        self.next_shot = shot;
    }

    /// Fires shots of one projectile without splash, from `shot` until the enemies change or the next follows `limit` or
    /// a stage. Leaves the last in `shot`, and returns the next.
    #[inline(always)]
    fn fire_projectiles<const RECORD: bool>(
        weapon: &mut WeaponState<'p>,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        target: Target,
        shot: &mut StepKey,
        limit: StepKey,
    ) -> StepKey {
        loop {
            let (now, enemy_index) = (shot.tick(), weapon.choose_enemy(target, enemies.pool()));
            let projectile = weapon.start_cooldown(now);
            let next_shot = shot.with_tick(weapon.ready_tick);
            let (lands, damage) = (weapon.accuracy_trials.succeeds(projectile), weapon.damage_source().get(projectile));
            let origin = Shot { now, weapon_id: &weapon.plan.id, is_splash: false, ledger: &mut weapon.ledger };
            enemies.hit(context, origin, enemy_index, damage, lands);
            if context.are_weapons_stale || next_shot >= context.scheduler.earliest().min(limit) {
                return next_shot;
            }
            *shot = next_shot;
        }
    }

    /// Fires a shot that can hit more than once.
    #[inline(always)]
    fn fire_volley<const RECORD: bool>(
        weapon: &mut WeaponState<'p>,
        splash_list: &mut SplashList,
        enemies: &mut EnemySystem<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
        target: usize,
    ) {
        let (weapon_id, generation) = (weapon.plan.id.as_str(), enemies.pool()[target].generation);
        let splash_targets = weapon
            .plan
            .splash
            .as_ref()
            .map_or(&[][..], |splash| splash_list.get_targets(enemies.pool(), target, splash));
        for projectile in weapon.fire_once(now) {
            if !weapon.accuracy_trials.succeeds(projectile) {
                continue;
            }
            let damage = weapon.damage_source().get(projectile);
            enemies.hit(
                context,
                Shot { now, weapon_id, is_splash: false, ledger: &mut weapon.ledger },
                target,
                damage,
                true,
            );
            for splashed in splash_targets {
                if enemies.pool()[splashed.index].generation == splashed.generation {
                    let shot = Shot { now, weapon_id, is_splash: true, ledger: &mut weapon.ledger };
                    enemies.hit(context, shot, splashed.index, damage.scaled(splashed.fraction), true);
                }
            }
            if context.is_finished() || (context.are_weapons_stale && enemies.pool()[target].generation != generation) {
                break;
            }
        }
    }
}
