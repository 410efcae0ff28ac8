//! Building blocks that know nothing of scenarios: units, limits, keyed random draws and name suggestions.

pub mod decimal;
pub mod index;
pub mod limits;
pub mod quantity;
pub mod random;
pub mod suggest;
pub mod units;

/// The stem of `path`, without control characters.
pub fn get_file_stem(path: &std::path::Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
}

/// The index of `item` in `items`, to which it is appended if it is new.
pub fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
