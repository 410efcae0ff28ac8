//! "Did you mean" for names that are not known.

/// The lowercase letters and digits of `name`, so that `ReflectiveBurst` matches `reflective_burst`.
pub fn normalize_name(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The known name that `input` is most likely a misspelling of.
pub fn find_nearest<'a>(input: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let input: String = input.to_lowercase().chars().take(100).collect();
    let measure_if_close = |name: &'a str| {
        let edit_distance = strsim::damerau_levenshtein(&input, &name.to_lowercase());
        let is_substring = input.len().min(name.len()) >= 4 && (name.contains(&input) || input.contains(name));
        (edit_distance <= input.chars().count().max(name.chars().count()) / 3 || is_substring)
            .then_some((edit_distance, name))
    };
    known.into_iter().filter(|name| name.len() <= 100).filter_map(measure_if_close).min().map(|(_, name)| name)
}

/// Says that `input` is no known `kind`, and offers the nearest name, or else the known ones.
pub fn describe_unknown<'a>(kind: &str, input: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED_COUNT: usize = 20;
    let known: Vec<_> = known.into_iter().collect();
    let remedy = match find_nearest(input, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "none is defined".to_owned(),
        None if known.len() > MAX_LISTED_COUNT => {
            format!("expected one of {}, ...", known[..MAX_LISTED_COUNT].join(", "))
        }
        None => format!("expected one of {}", known.join(", ")),
    };
    format!("unknown {kind} `{}`; {remedy}", input.escape_debug())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offers_a_near_name_and_otherwise_lists_them() {
        assert_eq!(describe_unknown("key", "Damge", ["rate", "damage"]), "unknown key `Damge`; did you mean `damage`?");
        assert_eq!(describe_unknown("key", "x", ["rate", "damage"]), "unknown key `x`; expected one of rate, damage");
        assert_eq!(find_nearest("罚连疾捷罚连", ["damage"]), None);
    }
}
