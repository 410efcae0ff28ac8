//! The output of `affixes` and `metrics`.

use crate::catalog::{AffixInfo, Catalog, InteractionInfo};
use crate::metric::ResultSchema;
use crate::report::Block;
use crate::report::chart::format_hex;
use crate::scenario::export::DefinitionSelection;
use crate::scenario::format_toml_value;
use crate::scenario::schema::affix_parameters::ParameterSpec;
use crate::scenario::schema::validation::{describe_type, list_alternatives};
use crate::table::Table;
use serde_json::{Value, json};

/// The default as TOML, or "required". Empty for an optional parameter without a default.
fn format_default(parameter: &ParameterSpec) -> String {
    match &parameter.default {
        Some(value) => format_toml_value(Some(value)),
        None if parameter.is_optional => String::new(),
        None => "required".to_owned(),
    }
}

fn format_type(schema: &Value) -> String {
    let types: Vec<_> = list_alternatives(schema).iter().map(|(json_type, _)| describe_type(json_type)).collect();
    types.join(" or ")
}

fn format_parameter(parameter: &ParameterSpec) -> String {
    let default = Some(format_default(parameter)).filter(|default| !default.is_empty());
    let separator = if parameter.summary.is_empty() { "" } else { ": " };
    format!("  {} ({}){separator}{}", parameter.name, default.as_deref().unwrap_or("optional"), parameter.summary)
}

fn format_properties(selection: &DefinitionSelection, affix: &AffixInfo) -> String {
    let hooks: Vec<_> = selection.list_hooks(affix).iter().map(ToString::to_string).collect();
    let properties = [
        (!affix.is_builtin).then(|| "defined".to_owned()),
        Some(affix.halo.map_or("boss affix".to_owned(), |halo| format!("world affix, halo {}", format_hex(halo)))),
        Some(format!("priority {}", affix.priority)),
        (!hooks.is_empty()).then(|| format!("hooks: {}", hooks.join(", "))),
        selection
            .get_definition(affix)
            .hp_mult
            .as_ref()
            .map(|value| format!("hp_mult {}", format_toml_value(Some(value)))),
        affix.drops.map(|(prop, count)| format!("drops {count} {}", selection.catalog.prop_name(prop))),
    ];
    properties.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn list_affix_ids<'a>(catalog: &'a Catalog, interaction: &InteractionInfo) -> Vec<&'a str> {
    interaction.affixes.iter().map(|id| catalog.affix(*id).id.as_str()).collect()
}

pub fn build_affix_blocks(selection: &DefinitionSelection) -> Vec<Block> {
    let (affixes, interactions) = (selection.list_affixes(), selection.list_interactions());
    let id_width = affixes.iter().map(|affix| affix.id.chars().count()).max().unwrap_or_default();
    let build_block = |affix: &&AffixInfo| {
        let mut lines = vec![(format!("{:id_width$}", affix.id), affix.summary.clone())];
        lines.push((String::new(), format_properties(selection, affix)));
        lines.extend(
            selection.list_parameters(affix).iter().map(|parameter| (String::new(), format_parameter(parameter))),
        );
        Block::Facts(lines)
    };
    let table = Table::builder("", "Interactions", &interactions)
        .text("", "Id", |interaction| interaction.id.clone())
        .text("", "Counts", |interaction| interaction.count_noun.clone())
        .text("", "Effect", |interaction| interaction.summary.clone())
        .build("");
    let table = (!interactions.is_empty()).then_some(Block::Table(table, interactions.len()));
    affixes.iter().map(build_block).chain(table).collect()
}

pub fn build_affix_json(selection: &DefinitionSelection) -> Value {
    let catalog = &selection.catalog;
    let convert_parameter = |parameter: &ParameterSpec, table_schema: &Value| {
        json!({
            "name": parameter.name,
            "takes": format_type(&table_schema["properties"][&parameter.name]),
            "default": format_default(parameter),
            "description": parameter.summary,
        })
    };
    let affixes = selection.list_affixes().into_iter().map(|affix| {
        let (schema, parameters) = (selection.generate_parameters_schema(&affix.id), selection.list_parameters(affix));
        json!({
            "id": affix.id,
            "summary": affix.summary,
            "priority": affix.priority,
            "hooks": selection.list_hooks(affix),
            "halo": affix.halo.map(format_hex),
            "drops": affix.drops.map(|(prop, count)| json!({ "prop": catalog.prop_name(prop), "count": count })),
            "parameters": parameters.iter().map(|parameter| convert_parameter(parameter, &schema)).collect::<Vec<_>>(),
            "builtin": affix.is_builtin,
            "effects": selection.get_definition(affix).effects,
        })
    });
    let interactions = selection.list_interactions().into_iter().map(|interaction| {
        json!({
            "id": interaction.id,
            "between": list_affix_ids(catalog, interaction),
            "counts": interaction.count_noun,
            "effect": interaction.summary,
            "builtin": interaction.is_builtin,
        })
    });
    json!({ "affixes": affixes.collect::<Vec<_>>(), "interactions": interactions.collect::<Vec<_>>() })
}

pub fn build_metric_table(schema: &ResultSchema) -> Table {
    Table::builder("metrics", "Metrics", &schema.metrics)
        .text("name", "Name", |metric| metric.name.clone())
        .text("meaning", "Meaning", |metric| metric.meaning.clone())
        .build("")
}
