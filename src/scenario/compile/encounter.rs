//! Compiles the boss or the elite, and the waves.

use super::library_compiler::HostContext;
use super::templates::{Multipliers, TemplateBuilder};
use crate::base::intern;
use crate::catalog::AffixSet;
use crate::plan::{
    BodyTemplate, Boss, BossBody, Cell, EliteSelection, EliteTemplate, Encounter, Followers, HitCap, HostSlot, Point,
    Wave,
};
use crate::roll::{Rarity, RollRules, RollTable};
use crate::scenario::schema::enemies::{self, Mix};
use crate::scenario::{KeyPath, key};
use std::sync::Arc;

/// What tells apart the libraries of an elite's bodies: an enemy type, and its multipliers.
type LibraryKey<'a> = (Option<&'a str>, Option<Multipliers>);

/// The libraries that have been compiled for the sets that an elite can have.
struct EliteLibraries<'a, 's> {
    sets: &'s [AffixSet],
    possible_affixes: AffixSet,
    depends_on_host: bool,
    listed_at: KeyPath,
    compiled: Vec<(LibraryKey<'a>, usize)>,
}

impl<'a> TemplateBuilder<'a> {
    pub fn compile_boss(&mut self, boss: &enemies::Boss) -> Option<Encounter> {
        let multipliers = Multipliers { hp: boss.hp_mult.0, damage: boss.damage_mult.0, cooldown: 1.0 };
        let placed_bodies: Vec<_> = boss.bodies.iter().map(enemies::Body::to_placed_body).collect();
        if !placed_bodies.iter().any(|body| body.shares_health) {
            self.reject(key!("boss", "bodies"), "no body is on the bar; list one that shares health");
        }
        let mut bodies = vec![];
        for (index, body) in placed_bodies.iter().enumerate() {
            let Some((enemy_id, enemy)) = self.require_enemy(&body.enemy, key!("boss", "bodies", index)) else {
                continue;
            };
            let (spawn, first_library) = (self.build_template(enemy_id, multipliers), self.tables.libraries.len());
            let host =
                HostContext { enemy_id, multipliers, listed_at: &key!("enemy", enemy_id, "affixes"), carried: None };
            let template = self.compile_body(host, spawn, self.scope.find_affixes(&enemy.affixes).unwrap_or_default());
            self.tables
                .host_slots
                .push(HostSlot { body_count: 1, libraries: (first_library..self.tables.libraries.len()).collect() });
            let position = Point { x: body.x.0, y: body.y.0 };
            bodies.push(BossBody {
                template,
                position,
                is_on_bar: body.shares_health,
                is_untargetable: body.untargetable,
            });
        }
        let hit_cap =
            boss.hit_cap.as_ref().map(|cap| HitCap { flat: self.units.hp(cap.flat.0), bar_share: cap.bar_share.0 });
        (!bodies.is_empty()).then_some(Encounter::Boss(Boss { bodies, hit_cap }))
    }

    pub fn compile_elite(
        &mut self,
        elite: &'a enemies::Elite,
        rules: &RollRules,
    ) -> Option<(Encounter, EliteSelection)> {
        let (rarities, mut archetypes) = (elite.rarity.weights(), elite.archetype.weights());
        for (name, _) in
            [("rarity", rarities.len()), ("archetype", archetypes.len())].into_iter().filter(|(_, count)| *count == 0)
        {
            self.reject(key!("elite", name), "no weight is above 0; give at least one");
        }
        archetypes.retain(|(id, _)| {
            let key = if let Mix::One(_) = elite.archetype {
                key!("elite", "archetype")
            } else {
                key!("elite", "archetype", id)
            };
            self.require_enemy(id, key).is_some()
        });
        let get_cells = |(id, weight): &(&'a String, f64)| {
            rarities
                .iter()
                .map(move |(rarity, rarity_weight)| ((**rarity, id.as_str()), weight * rarity_weight))
                .collect::<Vec<_>>()
        };
        let (cells, weights): (Vec<_>, Vec<_>) = archetypes.iter().flat_map(get_cells).unzip();
        let selection = self.compile_selection(elite, rules, &cells, &weights)?;

        let sets = selection.roll_table.sets().clone();
        let possible_affixes = sets.iter().fold(AffixSet::EMPTY, |all, set| all.union(*set));
        let listed_at = key!("elite", if elite.affixes.is_some() { "affixes" } else { "rarity" });
        let depends_on_host = self.depends_on_host(possible_affixes);
        let mut libraries =
            EliteLibraries { sets: &sets, possible_affixes, depends_on_host, listed_at, compiled: vec![] };
        let mut templates: Vec<EliteTemplate> = vec![];
        for (index, &(rarity, enemy_id)) in cells.iter().enumerate() {
            let leader =
                self.compile_elite_body(&mut libraries, enemy_id, self.get_elite_multipliers(enemy_id, rarity)?);
            let followers = match index.checked_sub(1).filter(|previous| cells[*previous].1 == enemy_id) {
                Some(previous) => templates[previous].followers.clone(),
                None => self.compile_followers(&mut libraries, enemy_id).map(Arc::new),
            };
            let cell_index = intern(&mut self.registry.cells, Cell { rarity, enemy_type: leader.spawn.enemy_type });
            templates.push(EliteTemplate { cell_index, leader, followers });
        }
        for inherits_affixes in [true, false] {
            let packs = templates
                .iter()
                .filter_map(|template| template.followers.as_ref())
                .filter(|pack| pack.inherits_affixes == inherits_affixes);
            let body_count = usize::from(inherits_affixes) + packs.map(|pack| pack.positions.len()).max().unwrap_or(0);
            let libraries = if inherits_affixes { (0..self.tables.libraries.len()).collect() } else { vec![] };
            self.tables.host_slots.push(HostSlot { body_count, libraries });
        }
        Some((Encounter::Elite(templates), selection))
    }

    fn compile_selection(
        &mut self,
        elite: &enemies::Elite,
        rules: &RollRules,
        cells: &[(Rarity, &str)],
        weights: &[f64],
    ) -> Option<EliteSelection> {
        let roll_table = match &elite.affixes {
            _ if cells.is_empty() => return None,
            Some(ids) => RollTable::fixed(self.require_affixes(ids, key!("elite", "affixes"))?, cells.len()),
            None => RollTable::new(rules, cells)
                .map_err(|error| self.reject(key!("roll", "pool"), error.to_string()))
                .ok()?,
        };
        let Some(selection) = EliteSelection::new(weights, roll_table, elite.affixes.is_none()) else {
            self.reject(key!("elite"), "the weights are too small to draw from; scale them up");
            return None;
        };
        let Some(ids) = &elite.rolled else { return Some(selection) };
        let (key, set) = (key!("elite", "rolled"), self.require_affixes(ids, key!("elite", "rolled"))?);
        if elite.affixes.is_some() {
            self.reject(key, "cannot be combined with `elite.affixes`, which replaces the roll; remove one");
            return None;
        }
        let set_index = selection.roll_table.sets().iter().position(|rolled| *rolled == set);
        let conditioned = set_index.and_then(|index| selection.conditioned_on(&[index]));
        if conditioned.is_none() {
            let label = self.scope.catalog.format_set_label(set);
            self.reject(key, format!("no elite of this scenario rolls {label}; to force a set, use `elite.affixes`"));
        }
        conditioned
    }

    fn require_affixes(&mut self, ids: &[String], key: KeyPath) -> Option<AffixSet> {
        self.scope.find_affixes(ids).map_err(|message| self.reject(key, message)).ok()
    }

    fn get_elite_multipliers(&self, enemy_id: &str, rarity: Rarity) -> Option<Multipliers> {
        let (world, tier) = (Multipliers::of_world(self.document), self.document.rarity.get(&rarity)?);
        let own = self.document.enemy[enemy_id].rarity.get(&rarity);
        Some(Multipliers {
            hp: world.hp * own.and_then(|own| own.hp_mult).unwrap_or(tier.hp_mult).0,
            damage: world.damage * own.and_then(|own| own.damage_mult).unwrap_or(tier.damage_mult).0,
            cooldown: own.and_then(|own| own.cooldown_mult).map_or(1.0, f64::from),
        })
    }

    /// A body that can have any of the elite's sets. Types without parameters of their own share a library.
    fn compile_elite_body(
        &mut self,
        libraries: &mut EliteLibraries<'a, '_>,
        enemy_id: &'a str,
        multipliers: Multipliers,
    ) -> BodyTemplate {
        let spawn = self.build_template(enemy_id, multipliers);
        let is_specific = libraries.depends_on_host || !self.document.enemy[enemy_id].affix.is_empty();
        let library_key = (is_specific.then_some(enemy_id), libraries.depends_on_host.then_some(multipliers));
        let library =
            libraries.compiled.iter().find(|(known, _)| *known == library_key).map(|(_, index)| *index).unwrap_or_else(
                || {
                    let host = HostContext { enemy_id, multipliers, listed_at: &libraries.listed_at, carried: None };
                    let index = self.compile_library(host, libraries.sets);
                    libraries.compiled.push((library_key, index));
                    index
                },
            );
        BodyTemplate { spawn, affixes: libraries.possible_affixes, library }
    }

    fn compile_followers(&mut self, libraries: &mut EliteLibraries<'a, '_>, leader_id: &str) -> Option<Followers> {
        let pack = self.document.enemy[leader_id].followers.as_ref().filter(|pack| pack.count.0 > 0)?;
        let (enemy_id, _) = self.require_enemy(&pack.enemy, key!("enemy", leader_id, "followers", "enemy"))?;
        let multipliers = Multipliers::of_world(self.document);
        let template = if pack.inherit_affixes {
            self.compile_elite_body(libraries, enemy_id, multipliers)
        } else {
            let spawn = self.build_template(enemy_id, multipliers);
            self.compile_body(
                HostContext { enemy_id, multipliers, listed_at: &libraries.listed_at, carried: None },
                spawn,
                AffixSet::EMPTY,
            )
        };
        let positions = Point::list_unit_ring(pack.count.0)
            .into_iter()
            .map(|direction| Point::ORIGIN.offset_by(direction, pack.radius.0));
        Some(Followers { template, positions: positions.collect(), inherits_affixes: pack.inherit_affixes })
    }

    /// The waves of the phases that the fight has.
    pub fn compile_waves(&mut self, phase_count: usize) -> Vec<Wave> {
        let (document, units) = (self.document, self.units);
        let compile_wave = |(name, wave): (&String, &enemies::Wave)| {
            let phase = wave.phase.map(|phase| phase.0 as usize);
            if phase.is_some_and(|phase| phase > phase_count) {
                return None;
            }
            self.require_enemy(&wave.enemy, key!("wave", name, "enemy"))?;
            let group = self.intern_spawn_group(&wave.enemy, wave.count.0).ok()?;
            let (delay, every) = (units.ticks(wave.delay.0), wave.every.map(|every| units.period(every.0)));
            Some(Wave { name: name.clone(), group, radius: wave.radius.0, phase, delay, every })
        };
        document.wave.iter().filter_map(compile_wave).collect()
    }
}
