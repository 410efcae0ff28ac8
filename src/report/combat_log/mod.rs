//! A fight's events as lines of text.

mod messages;

use crate::base::units::{Tick, UnitConverter};
use crate::fight::Event;
use messages::{Repeat, classify_repeat, format_event, round_hp};

/// The maximum number of seconds that a folded line spans.
pub const MAX_FOLD_SECONDS: f64 = 10.0;

/// One event, or several of one kind.
#[derive(Clone)]
pub struct Line {
    /// The time of its first event, in seconds.
    pub start_time: f64,
    /// The time of its last event.
    pub end_time: f64,
    pub text: String,
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let end = if self.end_time > self.start_time { format!("to {:.2}", self.end_time) } else { String::new() };
        write!(formatter, "{:7.2} {end:9}  {}", self.start_time, self.text)
    }
}

/// The events of one kind since the last flush.
struct Fold {
    /// The first event, with the total amount of all.
    repeat: Repeat,
    /// The first event's text, with the time of the last.
    line: Line,
    event_count: u64,
}

impl Fold {
    fn into_line(self) -> Line {
        let Self { repeat, line, event_count } = self;
        if event_count == 1 {
            return line;
        }
        let total = repeat.amount_label.map_or_default(|label| format!(": {} {label}", round_hp(repeat.amount)));
        let example = repeat.filter_chain.map_or_default(|chain| format!(" (first {chain})"));
        Line { text: format!("{}, {event_count} times{total}{example}", repeat.kind), ..line }
    }
}

/// Converts events to lines. Frequent events can be folded into one line for each kind, until another event occurs.
pub struct CombatLog {
    units: UnitConverter,
    folds_repeats: bool,
    folds: Vec<Fold>,
    /// The affix or interaction of the previous event, if that was a firing.
    previous_firing: Option<String>,
}

impl CombatLog {
    pub fn new(units: UnitConverter, folds_repeats: bool) -> Self {
        Self { units, folds_repeats, folds: vec![], previous_firing: None }
    }

    /// Returns the lines that `event` completes.
    pub fn add_event(&mut self, tick: Tick, event: &Event) -> Vec<Line> {
        let firing = if let Event::EffectFired { by, .. } = event { Some((*by).to_owned()) } else { None };
        let previous_firing = std::mem::replace(&mut self.previous_firing, firing);
        // An interaction's firing is followed by its count, which would only repeat it.
        if matches!(event, Event::Interaction { interaction, .. } if previous_firing.as_deref() == Some(*interaction)) {
            return vec![];
        }
        let time = self.units.seconds(tick);
        let build_line = || Line { start_time: time, end_time: time, text: format_event(event) };
        let Some(repeat) = self.folds_repeats.then(|| classify_repeat(event)).flatten() else {
            return [self.flush(), vec![build_line()]].concat();
        };
        let is_expired = self.folds.first().is_some_and(|fold| time - fold.line.start_time >= MAX_FOLD_SECONDS);
        let lines = if is_expired { self.flush() } else { vec![] };
        match self.folds.iter_mut().find(|fold| fold.repeat.kind == repeat.kind) {
            Some(fold) => {
                fold.line.end_time = time;
                fold.event_count += 1;
                fold.repeat.amount += repeat.amount;
            }
            None => self.folds.push(Fold { repeat, line: build_line(), event_count: 1 }),
        }
        lines
    }

    /// Completes the open folds, and returns their lines.
    pub fn flush(&mut self) -> Vec<Line> {
        self.folds.drain(..).map(Fold::into_line).collect()
    }
}
