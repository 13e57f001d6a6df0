//! A verb's arguments in the plain part of JSON Schema that every model's API accepts.

use adom_protocol::Fields;
use adom_protocol::args::Param;
use serde_json::{Value, json};

/// Keywords that carry over as they are. The desktop checks ranges and unknown names itself.
const KEPT: [&str; 2] = ["description", "required"];

pub fn object<'a>(params: impl IntoIterator<Item = &'a Param>) -> Fields {
    let (mut properties, mut required) = (Fields::new(), Vec::new());
    for param in params {
        properties.insert(param.name.clone(), plain(&param.schema));
        required.extend(param.required.then_some(&param.name));
    }
    let mut schema = Fields::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    schema.extend((!required.is_empty()).then(|| ("required".into(), json!(required))));
    schema
}

fn plain(schema: &Value) -> Value {
    let mut plain = match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(choices) => one_of(
            choices
                .iter()
                .filter(|choice| choice["type"] != "null")
                .map(undescribed)
                .collect(),
        ),
        None => single(schema),
    };
    for keyword in KEPT {
        match &schema[keyword] {
            Value::Null => {}
            Value::String(text) => plain[keyword] = text.replace('\n', " ").into(),
            other => plain[keyword] = other.clone(),
        }
    }
    plain
}

/// For a choice or an item, whose description is of its Rust type and not of the argument.
fn undescribed(schema: &Value) -> Value {
    let mut plain = plain(schema);
    if let Some(keywords) = plain.as_object_mut() {
        keywords.shift_remove("description");
    }
    plain
}

fn present(values: &Value) -> Vec<&Value> {
    let values = values
        .as_array()
        .map_or_else(|| vec![values], |values| values.iter().collect());
    values
        .into_iter()
        .filter(|value| !value.is_null() && *value != "null")
        .collect()
}

fn single(schema: &Value) -> Value {
    let mut single = match present(&schema["type"])[..] {
        [] => json!({}),
        [kind] => json!({ "type": kind }),
        ref kinds => {
            json!({ "anyOf": kinds.iter().map(|kind| json!({ "type": kind })).collect::<Vec<_>>() })
        }
    };
    let values = [present(&schema["enum"]), present(&schema["const"])].concat();
    if !values.is_empty() {
        single["enum"] = json!(values);
    }
    if single["type"] == "array" {
        single["items"] = undescribed(&schema["items"]);
    }
    if let Some(properties) = schema["properties"].as_object() {
        single["properties"] = properties
            .iter()
            .map(|(name, schema)| (name.clone(), plain(schema)))
            .collect::<Fields>()
            .into();
    }
    single
}

fn one_of(choices: Vec<Value>) -> Value {
    let words: Option<Vec<_>> = choices
        .iter()
        .map(|choice| choice["enum"].as_array().filter(|_| choice["type"] == "string"))
        .collect();
    match (&choices[..], words) {
        ([only], _) => only.clone(),
        // A list that may be written as its only item is offered as the list.
        ([one, many], _) if many["items"] == *one => many.clone(),
        (_, Some(words)) => {
            json!({ "type": "string", "enum": words.into_iter().flatten().collect::<Vec<_>>() })
        }
        _ => json!({ "anyOf": choices }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unions_with_null_formats_and_our_own_keywords_go() {
        for (given, expected) in [
            (
                json!({ "type": ["integer", "null"], "format": "uint", "minimum": 0, "aliases": ["n"] }),
                json!({ "type": "integer" }),
            ),
            (
                json!({ "type": ["string", "null"], "enum": ["a", null], "path": "read" }),
                json!({ "type": "string", "enum": ["a"] }),
            ),
            (
                json!({ "oneOf": [{ "type": "string", "const": "a" }, { "type": "string", "enum": ["b"] }] }),
                json!({ "type": "string", "enum": ["a", "b"] }),
            ),
            (
                json!({ "anyOf": [{ "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" } }], "description": "x" }, { "type": "null" }] }),
                json!({ "type": "array", "items": { "type": "string" } }),
            ),
            (
                json!({ "type": "object", "properties": { "path": true } }),
                json!({ "type": "object", "properties": { "path": {} } }),
            ),
        ] {
            assert_eq!(plain(&given), expected);
        }
    }
}
