//! What a scenario is made of before validation: keys, values with their file and line, and overrides.

pub mod diagnostics;
pub mod key;
pub mod literal;
pub mod overrides;
pub mod text;
pub mod tree;
