//! Everything about one fight but the draw of its elite.

use super::enemies::{BodyTemplate, Encounter, EnemyTables, Wave};
use super::player::{PlayerPlan, Weapon};
use crate::base::units::Tick;
use crate::catalog::{AffixSet, InteractionId, PropId};
use crate::effect::{Effect, EffectLibrary};

#[derive(Debug, PartialEq)]
pub struct FightPlan {
    pub time_limit: Tick,
    pub player: PlayerPlan,
    pub weapons: Vec<Weapon>,
    pub encounter: Encounter,
    pub enemies: EnemyTables,
    pub waves: Vec<Wave>,
    pub rules: Rules,
    /// By affix, what a dead host drops.
    pub drops: Vec<Option<(PropId, u32)>>,
    pub phase_count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    pub spawn_immunity: Tick,
    pub enemy_cap: u32,
    pub prop_cap: u32,
}

impl FightPlan {
    #[inline]
    pub fn get_library(&self, template: &BodyTemplate) -> &EffectLibrary {
        &self.enemies.libraries[template.library]
    }

    /// The maximum number of bodies.
    pub fn body_count(&self) -> usize {
        self.enemies.host_slots.iter().map(|slot| slot.body_count).sum()
    }

    /// Each body that a fight can start with, followers included.
    pub fn list_first_bodies(&self) -> Vec<&BodyTemplate> {
        match &self.encounter {
            Encounter::Boss(boss) => boss.bodies.iter().map(|body| &body.template).collect(),
            Encounter::Elite(templates) => {
                let followers = templates.iter().filter_map(|elite| Some(&elite.followers.as_ref()?.template));
                templates.iter().map(|elite| &elite.leader).chain(followers).collect()
            }
        }
    }

    pub fn iter_replacement_bodies(&self) -> impl Iterator<Item = &BodyTemplate> {
        self.enemies.swap_chains.iter().flatten().map(|target| &target.body)
    }

    /// Every affix that some body can have.
    pub fn possible_affixes(&self) -> AffixSet {
        self.enemies.libraries.iter().fold(AffixSet::EMPTY, |all, library| all.union(library.possible_affixes))
    }

    /// Whether some body can have all the affixes of `id`.
    pub fn is_interaction_possible(&self, id: InteractionId) -> bool {
        let affixes = self.enemies.libraries.iter().flat_map(|library| &library.affixes);
        affixes.flat_map(|affix| &affix.interactions).any(|interaction| interaction.id == id)
    }

    /// Every effect that some body can have, in every variant.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.enemies.libraries.iter().flat_map(EffectLibrary::effects)
    }
}
