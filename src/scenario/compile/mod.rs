//! Turns documents into a plan. A plan is valid only if no diagnostic was added.

mod catalog;
mod checks;
mod color;
mod definition_checks;
mod encounter;
mod library_compiler;
mod limit_checks;
pub mod lint;
mod names;
mod parameter_resolver;
mod plan_builder;
mod player;
pub mod roll;
mod templates;

#[cfg(feature = "cli")]
pub use catalog::get_builtin_catalog;
#[cfg(feature = "cli")]
pub use color::parse_color;
pub use plan_builder::{StageInput, compile, compile_level, describe_affix_parameter};
#[cfg(feature = "cli")]
pub use plan_builder::{build_default_schema, compile_catalog};
