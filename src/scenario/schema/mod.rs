//! The scenario format: its types, their defaults, and validation against them.

pub mod affix_parameters;
pub mod builtin;
pub mod defaults;
pub mod definition;
pub mod document;
mod effect_schema;
pub mod enemies;
pub mod gate;
pub mod level;
pub mod player;
pub mod reference;
pub mod roll;
mod tables;
pub mod uncertainty;
pub mod validation;
