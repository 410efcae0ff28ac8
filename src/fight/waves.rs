//! Waves of adds.

use super::combat::Combat;
use super::context::Context;
use super::events::Event;
use super::scheduler::TickStage;
use crate::base::units::{NEVER, Tick};

pub struct WaveTimers {
    /// When each of the fight's waves is next due.
    due_ticks: Vec<Tick>,
    /// The phase whose waves are running.
    phase: usize,
}

impl WaveTimers {
    pub fn with_capacity(wave_count: usize) -> Self {
        Self { due_ticks: Vec::with_capacity(wave_count), phase: 0 }
    }

    pub fn reset<const RECORD: bool>(&mut self, context: &mut Context<RECORD>) {
        self.due_ticks.clear();
        self.due_ticks.resize(context.fight.waves.len(), NEVER);
        self.phase = 0;
        self.follow_phase(context, 0);
    }

    /// If the fight has entered another phase, starts its waves and stops those of the others.
    #[inline]
    pub fn follow_phase<const RECORD: bool>(&mut self, context: &mut Context<RECORD>, now: Tick) {
        if std::mem::replace(&mut self.phase, context.row.phase) == context.row.phase {
            return;
        }
        for (wave, due_tick) in context.fight.waves.iter().zip(&mut self.due_ticks) {
            if wave.phase.unwrap_or(1) == self.phase {
                *due_tick = now + wave.delay;
            } else if wave.phase.is_some() {
                *due_tick = NEVER;
            }
        }
        self.schedule(context);
    }

    pub fn spawn_due_waves<'p, const RECORD: bool>(
        &mut self,
        combat: &mut Combat<'p>,
        context: &mut Context<'p, RECORD>,
        now: Tick,
    ) {
        for (wave, due_tick) in context.fight.waves.iter().zip(&mut self.due_ticks) {
            while *due_tick <= now {
                *due_tick = wave.every.map_or(NEVER, |every| *due_tick + every);
                context.events.emit(|| Event::Wave { name: &wave.name });
                combat.spawn_wave(context, now, wave);
            }
        }
        self.schedule(context);
    }

    fn schedule<const RECORD: bool>(&self, context: &mut Context<RECORD>) {
        // Tick 0 is not simulated.
        context.scheduler.set(TickStage::Waves, self.due_ticks.iter().copied().min().unwrap_or(NEVER).max(1));
    }
}
