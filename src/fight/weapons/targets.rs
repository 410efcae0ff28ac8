//! Whom the player shoots at.

use crate::base::units::Tick;
use crate::fight::context::Context;
use crate::fight::enemies::EnemySystem;
use crate::fight::events::Role;
use crate::plan::Aim;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    None,
    Enemy(usize),
    /// A hittable enemy, drawn for each shot.
    Random,
}

/// The first entry of `aims` that has a hittable enemy decides.
#[inline(always)]
pub fn choose_target<'p, const RECORD: bool>(
    aims: &[Aim],
    enemies: &mut EnemySystem<'p>,
    context: &mut Context<'p, RECORD>,
    now: Tick,
) -> Target {
    let pool = enemies.pool();
    let Some(&aim) = aims.iter().find(|aim| pool.count_hittable(**aim) > 0) else { return Target::None };
    let (count, body_count) = (pool.count_hittable(aim), pool.count_hittable(Aim::Body));
    if matches!(aim, Aim::Anchor | Aim::Add) {
        let role = if aim == Aim::Anchor { Role::Anchor } else { Role::Add };
        let mut position = body_count;
        while count < pool.hittable_count() - body_count && pool[pool.get_hittable(position)].role != role {
            position += 1;
        }
        return Target::Enemy(pool.get_hittable(position));
    }
    // Only the leader precedes the followers.
    let first = pool.get_hittable(if aim == Aim::Follower { body_count - count } else { 0 });
    match aim {
        Aim::Any if count > 1 => Target::Random,
        Aim::Body if count > 1 => Target::Enemy(enemies.find_ungated_body(context, now)),
        _ => Target::Enemy(first),
    }
}
