//! The path to a value in a scenario, such as `weapon.rifle.rate` or `player.script.0.distance`.

use crate::base::suggest;
use serde_json::Value as Json;
use std::fmt;
use std::str::FromStr;
use toml::de::{DeTable, DeValue};
use toml_writer::ToTomlKey;

/// The maximum number of parts in a key that a user types.
const MAX_PART_COUNT: usize = 16;

/// The names and list indices that lead to a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyPath(pub Vec<String>);

/// Builds a [`KeyPath`] from names and list indices.
macro_rules! key {
    ($($part:expr),*) => { $crate::scenario::KeyPath(vec![$($part.to_string()),*]) };
}
pub(crate) use key;

impl KeyPath {
    pub fn join(&self, part: impl ToString) -> Self {
        Self(self.0.iter().cloned().chain([part.to_string()]).collect())
    }

    /// The key of the table or list that contains this key.
    pub fn get_parent(&self) -> Self {
        Self(self.0.split_last().map_or_default(|(_, parent)| parent.to_vec()))
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Whether one of the two keys contains the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    pub fn parts(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }

    /// Whether the key labels the scenario, or selects or judges its fights, rather than being an input of a fight.
    pub fn is_metadata(&self) -> bool {
        matches!(
            self.parts()[..],
            ["format" | "name" | "assumed" | "targets" | "tolerances" | "uncertainty" | "variant", ..]
                | ["run", "fights" | "seed"]
        )
    }

    /// Whether the key is `level` or inside it.
    pub fn is_in_level_table(&self) -> bool {
        self.0.first().is_some_and(|part| part == "level")
    }

    /// This key in one stage of a level: `level.stages.INDEX.scenario.KEY`.
    pub fn qualify_with_stage(&self, stage_index: usize) -> Self {
        Self([key!("level", "stages", stage_index, "scenario").0, self.0.clone()].concat())
    }

    /// The inverse of [`Self::qualify_with_stage`].
    pub fn split_stage(&self) -> Option<(usize, Self)> {
        let ["level", "stages", index, "scenario", _, ..] = self.parts()[..] else { return None };
        Some((index.parse().ok()?, Self(self.0[4..].to_vec())))
    }

    pub fn find_in<'a>(&self, root: &'a Json) -> Option<&'a Json> {
        self.0.iter().try_fold(root, |value, part| value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?)))
    }

    /// The error for a key that `root` lacks. It names the first missing part, and the nearest known name.
    pub fn describe_absence(&self, root: &Json) -> String {
        let find_prefix = |length: usize| Some((length, Self(self.0[..length].to_vec()).find_in(root)?));
        let (depth, parent) = (0..self.0.len()).rev().find_map(find_prefix).unwrap_or((0, root));
        let known = parent.as_object().into_iter().flat_map(|table| table.keys()).map(String::as_str);
        suggest::describe_unknown("key", &self.0[depth], known)
    }

    pub fn find_in_mut<'a>(&self, root: &'a mut Json) -> Option<&'a mut Json> {
        self.0.iter().try_fold(root, |value, part| match value {
            Json::Array(items) => items.get_mut(part.parse::<usize>().ok()?),
            table => table.get_mut(part),
        })
    }
}

/// Writes a dotted TOML key.
impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(ToTomlKey::to_toml_key).collect::<Vec<_>>().join("."))
    }
}

impl FromStr for KeyPath {
    type Err = String;

    /// Parses a dotted key as TOML does. An index may also be written `script[0]`, and non-ASCII needs no quotes.
    fn from_str(text: &str) -> Result<Self, String> {
        let parts = if text.contains(['"', '\'']) {
            parse_quoted_parts(text)
        } else {
            Some(text.replace('[', ".").replace(']', "").split('.').map(|part| part.trim().to_owned()).collect())
        };
        let parts = parts.filter(|parts| parts.len() <= MAX_PART_COUNT && !parts.iter().any(String::is_empty));
        parts
            .map(Self)
            .ok_or_else(|| format!("`{}` is not a key; write one as in weapon.rifle.damage", text.escape_debug()))
    }
}

fn parse_quoted_parts(text: &str) -> Option<Vec<String>> {
    let line = format!("{text} = 0");
    let (mut value, mut parts) = (DeValue::Table(DeTable::parse(&line).ok()?.into_inner()), vec![]);
    while let DeValue::Table(table) = value {
        let [(name, inner)] = table.into_iter().collect::<Vec<_>>().try_into().ok()?;
        parts.push(name.into_inner().into_owned());
        value = inner.into_inner();
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_round_trip_through_text() {
        assert_eq!("player.script[0].fire".parse(), Ok(key!("player", "script", 0, "fire")));
        for key in [key!("targets", "ttk.p50", "min"), key!("enemy", "b\u{ea}te", "hp"), key!("enemy", "a \"b\"")] {
            assert_eq!(key.to_string().parse(), Ok(key));
        }
        assert!("a..b".parse::<KeyPath>().is_err());
    }
}
