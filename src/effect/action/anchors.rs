//! `anchors`: spawns the anchors that the affix's ring lacks.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::Arguments;
use crate::effect::host::{Host, SpawnGroupId};
use crate::effect::key::{COUNT, FACTOR, Key, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub struct Anchors {
    group: SpawnGroupId,
    radius: f64,
}

impl Behavior for Anchors {
    const SPEC: ActionSpec = ActionSpec {
        name: "anchors",
        summary: "spawns an anchor in each empty position of the affix's ring around the arena's centre",
        class: ActionClass::Instant,
        keys: &[
            Key::required("enemy", ValueType::Text, "The id of their enemy type."),
            Key::optional("count", COUNT, "How many spawn. By default 1."),
            Key::required("ring", FACTOR, "The ring's radius, as a multiple of the arena's."),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let group = arguments.link_spawn_group()?;
        let radius = arguments.get_number("ring").unwrap_or_default() * arguments.linker.arena_radius();
        Ok((Self { group, radius }, ActionTraits { spawn_group: Some(group), uses_ring: true, ..Default::default() }))
    }

    fn apply(&self, host: &mut impl Host, invocation: Invocation) -> FollowUp {
        host.refill_ring(invocation.state.ring, self.group, self.radius);
        FollowUp::None
    }
}
