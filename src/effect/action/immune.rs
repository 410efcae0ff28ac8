//! `immune`: blocks every hit.

use super::behavior::{ActionClass, ActionSpec, ActionTraits, Behavior, Compiled, Filter};
use crate::effect::arguments::{ArgumentError, Arguments};
use crate::effect::key::{Key, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub struct Immune;

impl Behavior for Immune {
    const SPEC: ActionSpec = ActionSpec {
        name: "immune",
        summary: "blocks every hit",
        class: ActionClass::Status,
        keys: &[
            Key::optional("while_anchors", ValueType::Boolean, "Blocks only while one of the affix's anchors lives."),
            Key::optional("while_group", ValueType::Text, "Blocks only while another enemy of this gate group lives."),
        ],
    };

    fn compile(arguments: &mut Arguments) -> Compiled<Self> {
        if arguments.has("when.host_immune") {
            return Err(ArgumentError::new("when.host_immune", "cannot be a condition of `immune`; remove it"));
        }
        let uses_ring = arguments.get_flag("while_anchors").unwrap_or_default();
        let filter = match (uses_ring, arguments.link("while_group", |linker, name| linker.link_gate_group(name))?) {
            (false, None) => Filter::Block,
            (true, None) => Filter::BlockWhileAnchorsLive,
            (false, Some(group)) => Filter::BlockWhileGroupLives(group),
            (true, Some(_)) => {
                return Err(ArgumentError::new(
                    "while_group",
                    "cannot be combined with `while_anchors`; use two effects",
                ));
            }
        };
        Ok((Self, ActionTraits { filter: Some(filter), uses_ring, ..Default::default() }))
    }
}
