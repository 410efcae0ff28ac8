//! What became of one weapon's hits in one fight.

use crate::base::units::{Hp, Total};
use crate::effect::Hits;
use crate::fight::context::Context;
use crate::fight::events::FilterStep;
use crate::metric::Row;
use std::hint::select_unpredictable;

/// Some hits before the filters.
#[derive(Clone, Copy)]
pub struct Offered {
    pub damage: Total,
    /// A hit of 0 meets no filter.
    damaging_count: u64,
}

impl Offered {
    #[inline(always)]
    pub fn of(hits: &impl Hits) -> Self {
        Self { damage: hits.total(), damaging_count: hits.count_at_least(Hp::MIN_POSITIVE) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct DamageLedger {
    pub hit_count: u64,
    /// The hits that an immunity blocked, or that multipliers reduced to 0.
    blocked_count: u64,
    offered: Total,
    blocked: Total,
    /// What multipliers removed. It is negative if they added more.
    reduced: Total,
    /// Past the filters, but above the cap.
    capped: Total,
    pub absorbed: Total,
    pub overkill: Total,
}

impl DamageLedger {
    #[inline(always)]
    pub fn add(&mut self, is_blocked: bool, offered: Offered) {
        self.offered += offered.damage;
        self.blocked += select_unpredictable(is_blocked, offered.damage, 0);
        self.blocked_count += select_unpredictable(is_blocked, offered.damaging_count, 0);
    }

    /// Records hits that the multipliers turned from `offered` into `hits`.
    #[inline(always)]
    pub fn add_multiplied(&mut self, offered: Offered, hits: &impl Hits) {
        self.offered += offered.damage;
        self.blocked_count += offered.damaging_count - hits.count_at_least(Hp::MIN_POSITIVE);
        self.reduced += offered.damage - hits.total();
    }

    /// Limits each hit to `cap`, and returns their sum.
    #[inline(always)]
    pub fn apply_cap<const RECORD: bool>(
        &mut self,
        context: &mut Context<RECORD>,
        cap: Hp,
        hits: &mut impl Hits,
    ) -> Hp {
        if hits.max_damage() > cap {
            record_step(context, FilterStep::HIT_CAP, hits.first(), hits.first().min(cap));
            let uncapped = hits.total();
            hits.limit(cap);
            self.capped += uncapped - hits.total();
        }
        Hp(hits.total() as i64)
    }

    /// Adds the fight to the row's entry for weapon `weapon_index`.
    #[inline]
    pub fn add_to(&self, row: &mut Row, weapon_index: usize) {
        let dealt = &mut row.dealt[weapon_index];
        row.hits += self.hit_count;
        row.hits_blocked += self.blocked_count;
        dealt.landed += self.offered - self.blocked - self.reduced - self.capped - self.absorbed;
        dealt.immunity += self.blocked;
        dealt.reduction += self.reduced + self.absorbed;
        dealt.hit_cap += self.capped;
        dealt.overkill += self.overkill;
    }
}

/// Shows an observer a step of the current hit that follows the filters.
#[inline(always)]
pub fn record_step<const RECORD: bool>(context: &mut Context<RECORD>, by: &'static str, before: Hp, after: Hp) {
    let units = context.plan.units;
    context.events.record_filter_step(false, || FilterStep {
        by,
        before: units.to_hp(before),
        after: units.to_hp(after),
    });
}
