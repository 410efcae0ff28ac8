//! The player's defences, position, and the auras that reach it.

mod auras;
mod defences;
mod position;

pub use auras::Auras;
pub use defences::Defences;
pub use position::Position;
