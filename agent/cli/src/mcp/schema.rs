//! Simplifying the JSON Schema of a verb's arguments to the subset that every model's API accepts.
//!
//! Nulls, ranges, formats and this project's own keywords are dropped. The desktop checks those.

use adom_protocol::Fields;
use adom_protocol::args::Param;
use serde_json::{Value, json};

/// Returns the schema of an object that has `params` as its properties.
pub fn object<'a>(params: impl IntoIterator<Item = &'a Param>) -> Fields {
    let mut properties = Fields::new();
    let mut required = Vec::new();
    for param in params {
        properties.insert(param.name.clone(), simplify(&param.schema));
        if param.required {
            required.push(&param.name);
        }
    }

    let mut schema = Fields::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), json!(required));
    }
    schema
}

fn simplify(schema: &Value) -> Value {
    let alternatives = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    let mut simplified = match alternatives {
        Some(alternatives) => simplify_union(alternatives),
        None => simplify_single(schema),
    };

    if let Some(description) = schema["description"].as_str() {
        simplified["description"] = description.replace('\n', " ").into();
    }
    if let Some(required) = schema.get("required") {
        simplified["required"] = required.clone();
    }
    simplified
}

/// Simplifies one alternative of a union, or the item of a list, and drops its description. That
/// text is the doc comment of a Rust type, and says nothing about the argument.
fn simplify_without_description(schema: &Value) -> Value {
    let mut simplified = simplify(schema);
    if let Some(keywords) = simplified.as_object_mut() {
        keywords.shift_remove("description");
    }
    simplified
}

/// Simplifies a schema that has no `anyOf` or `oneOf`.
fn simplify_single(schema: &Value) -> Value {
    let types = non_null_values(&schema["type"]);
    let mut simplified = match types.as_slice() {
        [] => json!({}),
        [only_type] => json!({ "type": only_type }),
        several_types => {
            let alternatives: Vec<_> = several_types
                .iter()
                .map(|json_type| json!({ "type": json_type }))
                .collect();
            json!({ "anyOf": alternatives })
        }
    };

    let mut allowed_values = non_null_values(&schema["enum"]);
    allowed_values.extend(non_null_values(&schema["const"]));
    if !allowed_values.is_empty() {
        simplified["enum"] = json!(allowed_values);
    }
    if simplified["type"] == "array" {
        simplified["items"] = simplify_without_description(&schema["items"]);
    }
    if let Some(properties) = schema["properties"].as_object() {
        let simplified_properties: Fields = properties
            .iter()
            .map(|(name, property)| (name.clone(), simplify(property)))
            .collect();
        simplified["properties"] = simplified_properties.into();
    }
    simplified
}

/// Returns the values of a keyword that holds one value or a list, without `null` and `"null"`.
fn non_null_values(keyword: &Value) -> Vec<&Value> {
    let mut values = match keyword {
        Value::Array(values) => values.iter().collect(),
        value => vec![value],
    };
    values.retain(|value| !value.is_null() && *value != "null");
    values
}

fn simplify_union(alternatives: &[Value]) -> Value {
    let alternatives: Vec<_> = alternatives
        .iter()
        .filter(|alternative| alternative["type"] != "null")
        .map(simplify_without_description)
        .collect();

    match alternatives.as_slice() {
        [only] => return only.clone(),
        // An argument that takes either one item or a list of such items is offered only as a list.
        [item, list] if list["items"] == *item => return list.clone(),
        _ => {}
    }
    match merged_string_enum(&alternatives) {
        Some(values) => json!({ "type": "string", "enum": values }),
        None => json!({ "anyOf": alternatives }),
    }
}

/// Returns the values of all the alternatives, if each of them is an enum of strings.
fn merged_string_enum(alternatives: &[Value]) -> Option<Vec<&Value>> {
    let mut values = Vec::new();
    for alternative in alternatives {
        if alternative["type"] != "string" {
            return None;
        }
        values.extend(alternative["enum"].as_array()?);
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nulls_formats_ranges_and_our_own_keywords_are_dropped() {
        let integer = json!({
            "type": ["integer", "null"],
            "format": "uint",
            "minimum": 0,
            "aliases": ["n"],
        });
        let string = json!({ "type": ["string", "null"], "enum": ["a", null], "path": "read" });

        assert_eq!(simplify(&integer), json!({ "type": "integer" }));
        assert_eq!(simplify(&string), json!({ "type": "string", "enum": ["a"] }));
    }

    #[test]
    fn alternatives_that_are_all_words_become_one_enum() {
        let schema = json!({
            "oneOf": [{ "type": "string", "const": "a" }, { "type": "string", "enum": ["b"] }],
        });

        assert_eq!(simplify(&schema), json!({ "type": "string", "enum": ["a", "b"] }));
    }

    #[test]
    fn an_optional_item_or_list_becomes_the_list() {
        let list = json!({ "type": "array", "items": { "type": "string" } });
        let item_or_list = json!({ "anyOf": [{ "type": "string" }, list], "description": "x" });
        let schema = json!({ "anyOf": [item_or_list, { "type": "null" }] });

        assert_eq!(simplify(&schema), list);
    }

    #[test]
    fn a_property_that_allows_anything_becomes_an_empty_schema() {
        let schema = json!({ "type": "object", "properties": { "path": true } });

        assert_eq!(simplify(&schema), json!({ "type": "object", "properties": { "path": {} } }));
    }
}
