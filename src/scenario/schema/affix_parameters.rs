//! The parameters of affixes. A parameter's type follows from the keys in which effects use it.

use super::builtin::{BUILTIN, iter_builtin_sources};
use super::definition::{AffixDefinition, Definitions, EffectDefinition, HP_MULT, SCALE_FACTOR};
use super::effect_schema::generate_value_schema;
use crate::base::limits;
use crate::effect::action::ActionSpec;
use crate::effect::get_effect_keys;
use crate::effect::key::{Key, NumberRange, ValueType};
use crate::effect::trigger::TriggerSpec;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The keys of a parameter that is written as a table.
pub const PARAMETER_KEYS: [&str; 5] = ["default", "summary", "optional", "min", "max"];

#[derive(Clone, Debug)]
pub struct ParameterSpec {
    pub name: String,
    pub default: Option<Value>,
    pub summary: String,
    /// Whether it may be left without a value, which leaves the keys that use it unset.
    pub is_optional: bool,
    /// `None` if no use, bound or default determines it.
    pub value_type: Option<ValueType>,
}

impl ParameterSpec {
    pub fn get_range(&self) -> Option<NumberRange> {
        if let Some(ValueType::Number(range)) = self.value_type { Some(range) } else { None }
    }

    /// `value` with each number as an integer or a float, as the type says, so that equal values compare equal.
    pub fn normalize(&self, value: &Value) -> Value {
        match (value.as_f64(), self.get_range()) {
            (Some(number), Some(range)) if range.is_integer && number.fract() == 0.0 => json!(number as i64),
            (Some(number), _) => json!(number),
            _ => value.clone(),
        }
    }
}

/// The name in `"$name"`.
pub fn parse_reference(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix('$')
}

impl EffectDefinition {
    /// The keys that it takes, besides `action` and `on`. `None` if its action is unknown.
    pub fn list_keys(&self) -> Option<impl Iterator<Item = &'static Key> + Clone + use<>> {
        Some(get_effect_keys(
            ActionSpec::find(self.get_text("action")?)?,
            self.get_text("on").and_then(TriggerSpec::find),
        ))
    }

    /// Visits each parameter reference, with the type of the key that holds it.
    fn for_each_reference(&self, visit: &mut impl FnMut(&str, ValueType)) {
        fn visit_value(value: &Value, value_type: ValueType, visit: &mut impl FnMut(&str, ValueType)) {
            match (parse_reference(value), value_type) {
                (Some(name), _) => visit(name, value_type),
                (None, ValueType::Table(keys)) => {
                    keys.iter().for_each(|key| visit_value(&value[key.name], key.value_type, visit));
                }
                _ => {}
            }
        }
        for key in self.list_keys().into_iter().flatten() {
            self.0.get(key.name).into_iter().for_each(|value| visit_value(value, key.value_type, visit));
        }
    }
}

impl Definitions {
    /// The parameters of a built-in affix or of one of these. Empty if there is no such affix.
    pub fn list_parameters(&self, affix_id: &str) -> Cow<'static, [ParameterSpec]> {
        static BUILTIN_PARAMETERS: LazyLock<BTreeMap<&str, Vec<ParameterSpec>>> = LazyLock::new(|| {
            BUILTIN.affix.iter().map(|(id, affix)| (id.as_str(), BUILTIN.infer_parameters(id, affix))).collect()
        });
        match (BUILTIN_PARAMETERS.get(affix_id), self.affix.get(affix_id)) {
            (Some(parameters), _) => Cow::Borrowed(parameters),
            (None, affix) => Cow::Owned(affix.map_or_default(|affix| self.infer_parameters(affix_id, affix))),
        }
    }

    fn infer_parameters(&self, affix_id: &str, affix: &AffixDefinition) -> Vec<ParameterSpec> {
        let mut parameters: Vec<_> =
            affix.params.iter().map(|(name, written)| parse_parameter(name, written)).collect();
        let mut constrain = |name: &str, value_type: ValueType| {
            for parameter in parameters.iter_mut().filter(|parameter| parameter.name == name) {
                parameter.value_type = match (parameter.value_type, value_type) {
                    (Some(ValueType::Number(known)), ValueType::Number(range)) => {
                        Some(ValueType::Number(known.intersection(range)))
                    }
                    (known, _) => known.or(Some(value_type)),
                };
            }
        };
        affix.hp_mult.iter().filter_map(parse_reference).for_each(|name| constrain(name, HP_MULT));
        affix.effects.iter().for_each(|effect| effect.for_each_reference(&mut constrain));
        let mut constrain_qualified = |reference: &str, value_type| match reference.split_once('.') {
            Some((id, name)) if id == affix_id => constrain(name, value_type),
            _ => {}
        };
        for interaction in self.interaction.values() {
            let factors = interaction.list_scales().into_iter().filter_map(|(_, factor)| parse_reference(factor));
            factors.for_each(|reference| constrain_qualified(reference, SCALE_FACTOR));
            interaction.effects.iter().for_each(|effect| effect.for_each_reference(&mut constrain_qualified));
        }
        for parameter in &mut parameters {
            parameter.value_type = parameter.value_type.or_else(|| match parameter.default.as_ref()? {
                Value::Number(_) => Some(ValueType::Number(ANY_NUMBER)),
                Value::String(_) => Some(ValueType::Text),
                _ => None,
            });
        }
        parameters
    }
}

const ANY_NUMBER: NumberRange = NumberRange { min: -limits::HP, max: limits::HP, is_integer: false };

/// A parameter is written as its default, or as a table of [`PARAMETER_KEYS`].
fn parse_parameter(name: &str, written: &Value) -> ParameterSpec {
    let [min, max] = ["min", "max"].map(|bound| written[bound].as_f64());
    let range = NumberRange { min: min.unwrap_or(ANY_NUMBER.min), max: max.unwrap_or(ANY_NUMBER.max), ..ANY_NUMBER };
    ParameterSpec {
        name: name.to_owned(),
        default: if written.is_object() { written.get("default").cloned() } else { Some(written.clone()) },
        summary: written["summary"].as_str().unwrap_or_default().to_owned(),
        is_optional: written["optional"] == true,
        value_type: min.or(max).map(|_| ValueType::Number(range)),
    }
}

/// Parameter values, by affix id and then by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AffixOverrides(pub BTreeMap<String, Map<String, Value>>);

impl AffixOverrides {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, affix_id: &str, name: &str) -> Option<&Value> {
        self.0.get(affix_id)?.get(name)
    }
}

/// The schema of the table `[affix.ID]`.
pub fn generate_parameters_schema(definitions: &Definitions, affix_id: &str) -> Value {
    let generate_property = |parameter: &ParameterSpec| {
        let mut schema = parameter.value_type.map_or(json!({}), generate_value_schema);
        let is_required = parameter.default.is_none() && !parameter.is_optional;
        schema["description"] = format!("{}{}", parameter.summary, if is_required { " Required." } else { "" }).into();
        if let Some(default) = &parameter.default {
            schema["default"] = parameter.normalize(default);
        }
        (parameter.name.clone(), schema)
    };
    let properties: Map<_, _> = definitions.list_parameters(affix_id).iter().map(generate_property).collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

/// Describes the built-in affixes. The compiler checks the others against their definitions.
impl JsonSchema for AffixOverrides {
    fn schema_name() -> Cow<'static, str> {
        "affix parameters".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let builtin =
            iter_builtin_sources("affix").map(|(id, _)| (id.to_owned(), generate_parameters_schema(&BUILTIN, id)));
        let defined = json!({ "type": "object", "additionalProperties": true });
        json_schema!({ "type": "object", "properties": builtin.collect::<Map<_, _>>(), "additionalProperties": defined })
    }
}
