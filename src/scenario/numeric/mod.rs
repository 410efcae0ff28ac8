//! The numeric inputs of resolved content.

mod parameter;
mod table;

pub use parameter::{Adjustment, Parameter};
pub use table::{ParameterTable, get_draw_bounds};
