//! `ramp`: reduces hits by a fraction that grows with the host's age.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, Filter};
use crate::effect::arguments::{ArgumentError, Arguments};
use crate::effect::key::{FRACTION, Key, SECONDS};

#[derive(Clone, Debug, PartialEq)]
pub struct Ramp;

impl Behavior for Ramp {
    const SPEC: ActionSpec = ActionSpec {
        name: "ramp",
        summary: "reduces hits by a fraction that grows linearly with the host's age; it is active once past its peak",
        class: ActionClass::Permanent,
        keys: &[
            Key::required("reduction", FRACTION, "The fraction of each hit that is removed at the peak."),
            Key::required("peak_after", SECONDS, "Seconds from the spawn to the peak."),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let ticks = arguments.get_period("peak_after").unwrap_or(1);
        let reduction = arguments.get_number("reduction").unwrap_or_default();
        if reduction > 1.0 {
            let message =
                format!("is {reduction} after an interaction's `scale`; lower the factor to keep it at most 1");
            return Err(ArgumentError::new("reduction", message));
        }
        let filter = Filter::Ramp { at_peak: 1.0 - reduction, step: reduction / f64::from(ticks) };
        Ok((Self, ActionTraits { filter: Some(filter), ramp: Some(ticks), ..Default::default() }))
    }
}
