//! What is derived from a plan without simulation: set probabilities, modified plans, HP ranges and damage thresholds.

use super::enemies::{BodyTemplate, Encounter};
use super::scenario_plan::{Cell, Plan};
use super::stage::{EliteSelection, Stage};
use crate::base::units::Hp;
use crate::catalog::{AffixSet, InteractionId};
use crate::effect::{Effect, compute_break_even_rate, list_hit_thresholds};

/// An affix set that an elite can have, and its probability.
#[derive(Clone, Debug)]
pub struct SetOdds {
    pub set: AffixSet,
    pub chance: f64,
    /// Its index in [`Plan::sets`].
    index: usize,
}

/// An amount of damage at which a hit starts to be treated differently.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DamageThreshold {
    /// The minimum damage of a `hit_taken` effect.
    Trigger {
        /// The id of the effect's affix.
        affix: String,
        /// Whether this is the value under the effect's amplifiers.
        is_amplified: bool,
    },
    /// The boss's hit cap.
    HitCap,
}

impl Stage {
    /// The effects of a body with `affixes`.
    fn list_effects(&self, template: &BodyTemplate, affixes: AffixSet) -> Vec<&Effect> {
        let library = self.fight.get_library(template);
        library.list_effects(affixes, library.find_interactions(&affixes).difference(self.disabled_interactions))
    }

    /// The HP of a body that spawns with `affixes`.
    fn compute_body_hp(&self, template: &BodyTemplate, affixes: AffixSet) -> Hp {
        let library = self.fight.get_library(template);
        let interactions = library.find_interactions(&affixes).difference(self.disabled_interactions);
        template.spawn.hp.scaled(library.compute_hp_multiplier(&affixes, &interactions))
    }

    /// The minimum and the maximum of the bar's initial HP.
    pub fn compute_bar_hp_range(&self) -> [Hp; 2] {
        let mut totals = vec![];
        match (&self.fight.encounter, &self.elite_selection) {
            (Encounter::Boss(boss), _) => {
                let bar = boss.bodies.iter().filter(|body| body.is_on_bar);
                totals.push(bar.map(|body| self.compute_body_hp(&body.template, body.template.affixes)).sum());
            }
            (Encounter::Elite(templates), Some(selection)) => {
                let depends_on_set = self.fight.enemies.libraries.iter().any(|library| library.has_hp_multipliers);
                for (template_index, elite) in templates.iter().enumerate() {
                    let sets = selection.roll_table.sets().iter().enumerate();
                    let possible =
                        sets.filter(|(set_index, _)| selection.get_joint_probability(template_index, *set_index) > 0.0);
                    totals.extend(possible.take(if depends_on_set { usize::MAX } else { 1 }).map(|(_, set)| {
                        let followers = elite.followers.as_ref().map_or_default(|followers| {
                            let affixes = if followers.inherits_affixes { *set } else { AffixSet::EMPTY };
                            self.compute_body_hp(&followers.template, affixes)
                                .mul_capped(followers.positions.len() as u32, Hp::UNLIMITED)
                        });
                        [self.compute_body_hp(&elite.leader, *set), followers].into_iter().sum::<Hp>()
                    }));
                }
            }
            (Encounter::Elite(_), None) => {}
        }
        [totals.iter().min(), totals.iter().max()].map(|hp| hp.copied().unwrap_or_default())
    }
}

impl Plan {
    /// The probability of each of [`Self::sets`]. In a level, where it depends on the outcomes, it is NaN.
    pub fn list_set_odds(&self) -> Vec<SetOdds> {
        let get_probability = |set_index| match &self.stages[0].elite_selection {
            _ if self.is_level() => f64::NAN,
            Some(selection) if selection.is_rolled => (0..selection.probabilities.len())
                .map(|template| selection.get_joint_probability(template, set_index))
                .sum(),
            _ => 1.0,
        };
        self.sets
            .iter()
            .enumerate()
            .map(|(index, set)| SetOdds { set: *set, chance: get_probability(index), index })
            .collect()
    }

    /// Whether the first fight's elite can have a rarity and an archetype that satisfy `predicate`.
    pub fn can_draw_cell(&self, predicate: impl Fn(&Cell) -> bool) -> bool {
        let Stage { fight, elite_selection, .. } = &self.stages[0];
        let (Encounter::Elite(templates), Some(selection)) = (&fight.encounter, elite_selection) else { return false };
        let mut templates = templates.iter().zip(&selection.probabilities);
        templates.any(|(template, probability)| *probability > 0.0 && predicate(&self.cells()[template.cell_index]))
    }

    /// The fights in which the elite rolled one of `sets`, with rarity and archetype distributed as they are given that.
    pub fn conditioned_on_sets(&self, sets: &[&SetOdds]) -> Self {
        self.map_selection(|selection| {
            selection.conditioned_on(&sets.iter().map(|odds| odds.index).collect::<Vec<_>>())
        })
    }

    /// The same elites on the same draws, each with `set` as its affixes. `set` is a subset of one that can be rolled.
    pub fn with_affix_set(&self, set: AffixSet) -> Self {
        self.map_selection(|selection| Some(selection.with_affix_set(set)))
    }

    /// A boss or a level stays as it is.
    fn map_selection(&self, change: impl FnOnce(&EliteSelection) -> Option<EliteSelection>) -> Self {
        let mut plan = self.clone();
        if let Some(selection) = self.stages[0].elite_selection.as_ref().filter(|_| !self.is_level()).and_then(change) {
            plan.sets = selection.roll_table.sets().clone();
            plan.stages[0].elite_selection = Some(selection);
        }
        plan
    }

    pub fn without_interaction(&self, interaction: InteractionId) -> Self {
        let mut plan = self.clone();
        plan.stages
            .iter_mut()
            .for_each(|stage| stage.disabled_interactions = stage.disabled_interactions.with(interaction));
        plan
    }

    /// The minimum and the maximum of the bar's initial HP after every multiplier, summed over a level's fights.
    #[cfg(feature = "cli")]
    pub fn compute_effective_hp_range(&self) -> [f64; 2] {
        let ranges: Vec<_> =
            self.stages.iter().map(|stage| (stage.compute_bar_hp_range(), f64::from(stage.repeat))).collect();
        [0, 1].map(|end| ranges.iter().map(|(range, repeat)| self.units.to_hp(range[end]) * repeat).sum())
    }

    /// The minimum DPS, as a fraction of max HP, that out-damages the regeneration of a first body with `set`.
    pub fn compute_break_even_damage_rate(&self, set: AffixSet) -> Option<f64> {
        let rates = self.stages.iter().flat_map(|stage| {
            let mut bodies = stage.fight.list_first_bodies();
            bodies.retain(|body| body.affixes.is_superset(set));
            bodies.dedup_by_key(|body| body.library);
            bodies.into_iter().filter_map(|body| compute_break_even_rate(&stage.list_effects(body, set)))
        });
        rates.min_by(f64::total_cmp).map(|per_tick| per_tick * self.units.tick_rate())
    }

    /// The amounts of damage at which a hit starts to be treated differently.
    pub fn list_damage_thresholds(&self) -> Vec<(DamageThreshold, Hp)> {
        let mut thresholds = vec![];
        for stage in &self.stages {
            let effects: Vec<_> = stage.fight.effects().collect();
            let found = list_hit_thresholds(&effects).into_iter().map(|(affix, is_amplified, damage)| {
                (DamageThreshold::Trigger { affix: self.catalog.affix(affix).id.clone(), is_amplified }, damage)
            });
            let hit_cap = match &stage.fight.encounter {
                Encounter::Boss(boss) => boss.hit_cap.map(|cap| cap.evaluate(stage.compute_bar_hp_range()[0])),
                Encounter::Elite(_) => None,
            };
            for threshold in found.chain(hit_cap.map(|cap| (DamageThreshold::HitCap, cap))) {
                if thresholds.iter().all(|(known, _)| *known != threshold.0) {
                    thresholds.push(threshold);
                }
            }
        }
        thresholds
    }
}
