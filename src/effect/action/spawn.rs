//! `spawn`: spawns adds in a ring around the host.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, FollowUp, Invocation};
use crate::effect::arguments::Arguments;
use crate::effect::host::{Host, SpawnGroupId};
use crate::effect::key::{COUNT, Key, PIXELS, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub struct Spawn {
    group: SpawnGroupId,
    distance: f64,
}

impl Behavior for Spawn {
    const SPEC: ActionSpec = ActionSpec {
        name: "spawn",
        summary: "spawns adds in a ring around the host",
        class: ActionClass::Instant,
        keys: &[
            Key::required("enemy", ValueType::Text, "The id of their enemy type."),
            Key::optional("count", COUNT, "How many spawn. By default 1."),
            Key::optional("distance", PIXELS, "The radius of their ring. By default 60."),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        let (group, distance) = (arguments.link_spawn_group()?, arguments.get_number("distance").unwrap_or(60.0));
        Ok((Self { group, distance }, ActionTraits { spawn_group: Some(group), ..Default::default() }))
    }

    fn apply(&self, host: &mut impl Host, invocation: Invocation) -> FollowUp {
        host.spawn_adds(self.group, self.distance * invocation.state.amplification);
        FollowUp::None
    }
}
