//! Single values as text: parsing what a user types, and formatting what a scenario holds.

use super::key::KeyPath;
use super::tree::{Node, Origin, Value, is_separator_ambiguous};
use serde_json::Value as Json;
use toml::de::DeValue;
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

/// The deepest nesting of lists and tables that contain unquoted strings.
const MAX_NESTING_DEPTH: usize = 16;

/// Parses a TOML value in which strings need no quotes, since a shell strips them from `{enemy="orb"}`.
pub fn parse_value(text: &str, origin: &Origin) -> Result<Node, String> {
    parse_nested_value(text.trim(), origin, 0)
}

fn parse_nested_value(text: &str, origin: &Origin, depth: usize) -> Result<Node, String> {
    if let Ok(parsed) = DeValue::parse(text) {
        return Ok(Node::from_toml(parsed, text, origin.clone(), &|_| origin.clone()));
    }
    if depth > MAX_NESTING_DEPTH {
        return Err(format!("the value is nested past the limit of {MAX_NESTING_DEPTH} levels"));
    }
    if let Some(items) = text.strip_circumfix('[', ']') {
        let items = split_items(items)?.into_iter().map(|item| parse_nested_value(item, origin, depth + 1));
        return Ok(Node::new(Value::List(items.collect::<Result<_, _>>()?), origin.clone()));
    }
    let Some(entries) = text.strip_circumfix('{', '}') else {
        let value = text.parse().map_or_else(|_| Value::String(text.to_owned()), Value::from_float);
        return Ok(Node::new(value, origin.clone()));
    };
    let mut table = Node { is_inline: true, ..Node::empty(origin.clone()) };
    for entry in split_items(entries)? {
        let (key, value) =
            split_at_equals(entry).ok_or_else(|| format!("expected KEY=VALUE, found `{}`", entry.escape_debug()))?;
        let key: KeyPath = key.parse()?;
        insert_new_key(&mut table, &key, parse_nested_value(value.trim(), origin, depth + 1)?)?;
    }
    Ok(table)
}

/// Inserts `node` at `key`, unless that would replace a value that `table` already has.
pub fn insert_new_key(table: &mut Node, key: &KeyPath, node: Node) -> Result<(), String> {
    let mut existing = &*table;
    for (depth, part) in key.0.iter().enumerate() {
        let Some(child) = existing.child(part) else { break };
        if depth + 1 == key.0.len() || !matches!(child.value, Value::Table(_)) {
            return Err(format!("`{}` is set twice; remove one value", KeyPath(key.0[..=depth].to_vec())));
        }
        existing = child;
    }
    let origin = node.origin.clone();
    *table.get_or_insert_path(&key.0, &origin)? = node;
    Ok(())
}

/// The byte offset of each `separator` that is outside all quotes and brackets.
fn find_separators(text: &str, separator: char) -> impl Iterator<Item = usize> {
    let (mut depth, mut open_quote, mut is_escaped) = (0, None, false);
    text.char_indices().filter_map(move |(offset, character)| {
        match (open_quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some('"'), '\\') => is_escaped = true,
            (Some(quote), _) => open_quote = (character != quote).then_some(quote),
            (None, '"' | '\'') => open_quote = Some(character),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth -= 1,
            (None, _) => return (character == separator && depth == 0).then_some(offset),
        }
        None
    })
}

/// Splits `KEY=VALUE` at the first `=` that is not inside a quoted key.
pub fn split_at_equals(text: &str) -> Option<(&str, &str)> {
    let offset = find_separators(text, '=').next().or_else(|| text.find('='))?;
    Some((&text[..offset], &text[offset + 1..]))
}

/// Splits the content of a list or a table at its commas. A trailing comma is allowed.
fn split_items(text: &str) -> Result<Vec<&str>, String> {
    let (mut items, mut start) = (vec![], 0);
    for end in find_separators(text, ',').chain([text.len()]) {
        items.push(text[start..end].trim());
        start = end + 1;
    }
    items.pop_if(|item| item.is_empty());
    if items.contains(&"") { Err("an entry is missing before a comma".into()) } else { Ok(items) }
}

/// The error for a count such as `100.000`, whose separator has two readings.
pub fn describe_ambiguous_count(value: f64) -> String {
    let grouped = (value * 1000.0).round();
    format!("{value:.3} is ambiguous as a count; write {value} or {grouped}, without a separator")
}

/// Parses a count: `1000000`, `1_000_000`, `1e6`, `1M` or `500k`. `100.000` is rejected as ambiguous.
pub fn parse_count(text: &str) -> Result<u64, String> {
    const SUFFIXES: [([char; 2], &str); 3] = [(['k', 'K'], "e3"), (['m', 'M'], "e6"), (['g', 'G'], "e9")];
    let digits = text.trim().replace('_', "");
    if let Ok(count) = digits.parse() {
        return Ok(count);
    }
    let with_exponent =
        SUFFIXES.iter().find_map(|(letters, exponent)| Some(format!("{}{exponent}", digits.strip_suffix(letters)?)));
    match with_exponent.as_ref().unwrap_or(&digits).parse::<f64>() {
        Ok(number) if number.fract() == 0.0 && is_separator_ambiguous(&digits) => Err(describe_ambiguous_count(number)),
        Ok(number) if number.fract() == 0.0 && (0.0..=2f64.powi(53)).contains(&number) => Ok(number as u64),
        _ => Err("expected an integer, such as 1000000, 1_000_000, 1e6 or 1M".to_owned()),
    }
}

/// Formats a value as one line of TOML, or `(not set)`.
pub fn format_toml_value(value: Option<&Json>) -> String {
    match value {
        None | Some(Json::Null) => "(not set)".to_owned(),
        Some(Json::Number(number)) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Some(Json::String(string)) => TomlStringBuilder::new(string).as_basic().to_toml_value(),
        Some(Json::Array(items)) => {
            format!("[{}]", items.iter().map(Some).map(format_toml_value).collect::<Vec<_>>().join(", "))
        }
        Some(Json::Object(table)) => {
            let entries = table.iter().filter(|(_, value)| !value.is_null());
            let entries =
                entries.map(|(name, value)| format!("{} = {}", name.to_toml_key(), format_toml_value(Some(value))));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        Some(scalar) => scalar.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn parse_to_json(text: &str) -> Result<Json, String> {
        parse_value(text, &Origin::new("test")).map(|node| node.to_json())
    }

    #[test]
    fn counts_accept_suffixes_and_reject_ambiguous_separators() {
        for text in ["2500000", "2_500_000", "2.5e6", "2.5M", "2.500M", "2500k", " 2500000.0 "] {
            assert_eq!(parse_count(text), Ok(2_500_000), "{text}");
        }
        for text in ["", "-1", "1.5", "1,000", "1.000", "100.000", "1.500", "1.000.000", "nan", "inf", "1e30", "M"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn strings_need_no_quotes_at_any_depth() {
        assert_eq!(parse_to_json("{enemy=orb,count=4}"), Ok(json!({ "enemy": "orb", "count": 4 })));
        assert_eq!(parse_to_json("[[a,b], [], ['c,d', e,]]"), Ok(json!([["a", "b"], [], ["c,d", "e"]])));
        let expected = json!([{ "when": { "host_has": ["a", "b"] }, "fire": false }]);
        assert_eq!(parse_to_json("[{when.host_has=[a,b], fire=false}]"), Ok(expected));
        for text in ["{a=b,a=c}", "{a=b,a.c=d}", "{a}", "[a,,b]", &format!("{}a{}", "[".repeat(999), "]".repeat(999))] {
            assert!(parse_to_json(text).is_err(), "{text}");
        }
    }

    #[test]
    fn formatted_values_parse_to_the_same_value() {
        let value = json!({ "b\u{ea}te": ["a \"b\"", 0.1, 3, true], "a.b": { "c": "\\" } });
        assert_eq!(parse_to_json(&format_toml_value(Some(&value))), Ok(value));
    }
}
