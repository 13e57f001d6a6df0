//! Reading the JSON Schemas that describe a verb's arguments and result.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One argument of a verb, or one field of its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    /// Its main name.
    pub name: String,
    /// Whether it must be present.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// Its JSON Schema. The extra keyword `aliases` lists the other names that are accepted.
    pub schema: Value,
}

/// Why a value is kept out of the journal. A schema says so with the extra keyword `secret`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Secrecy {
    /// The whole value may be a secret, as any typed text may be a password.
    Value,
    /// It names keys to press, and those that type a character may spell a password.
    Keys,
}

impl Param {
    /// Lists the fields of the struct `T`.
    pub(crate) fn list<T: JsonSchema>() -> Vec<Self> {
        let mut settings = SchemaSettings::draft2020_12()
            .with_transform(RecursiveTransform(list_variants_plainly));
        settings.inline_subschemas = true;
        let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
        Self::properties_of(&schema)
    }

    fn properties_of(schema: &Value) -> Vec<Self> {
        let Some(properties) = schema["properties"].as_object() else { return Vec::new() };
        let mut params = Vec::with_capacity(properties.len());
        for (name, property) in properties {
            let required = strings(&schema["required"]).any(|listed| listed == name);
            params.push(Self { name: name.clone(), required, schema: property.clone() });
        }
        params
    }

    /// Lists its fields if it is an object, or the fields of its items if it is a list or a map.
    pub fn inner_fields(&self) -> Vec<Self> {
        let mut fields = Vec::new();
        let mut pending = vec![&self.schema];
        while let Some(schema) = pending.pop() {
            for field in Self::properties_of(schema) {
                let is_listed = fields.iter().any(|listed: &Self| listed.name == field.name);
                if !is_listed {
                    fields.push(field);
                }
            }
            pending.extend(schema.get("items"));
            pending.extend(schema.get("additionalProperties"));
            if let Some(alternatives) = alternatives(schema) {
                // `pending` is a stack, so reversing makes the first alternative come out first.
                pending.extend(alternatives.iter().rev());
            }
        }
        fields
    }

    /// Returns the other names that it may be given under.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        strings(&self.schema["aliases"])
    }

    /// Returns its main name and then its aliases.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name.as_str()).chain(self.aliases())
    }

    /// Says whether `name` is its main name or one of its aliases.
    pub fn is_called(&self, name: &str) -> bool {
        self.spellings().any(|spelling| spelling == name)
    }

    /// Says why its value is kept out of the journal, if it is.
    pub fn secrecy(&self) -> Option<Secrecy> {
        let keyword = self.schema.get("secret")?;
        // A kind that this release does not know still means a secret.
        Some(Secrecy::deserialize(keyword).unwrap_or(Secrecy::Value))
    }

    /// Returns its doc comment, on one line.
    pub fn description(&self) -> String {
        let description = self.schema["description"].as_str().unwrap_or_default();
        description.replace('\n', " ")
    }

    /// Writes its type in few characters, such as `string`, `left|right` or `[{name, size}]`.
    pub fn shape(&self) -> String {
        shape(&self.schema)
    }

    /// Says whether it has a list of allowed values, which lacks `value`.
    pub fn rules_out(&self, value: &Value) -> bool {
        self.schema["enum"]
            .as_array()
            .is_some_and(|allowed| !allowed.contains(value))
    }

    /// Says whether the outermost type of `value` is right. Serde checks what is inside.
    pub(crate) fn accepts(&self, value: &Value) -> bool {
        accepts(&self.schema, value)
    }
}

/// Rewrites the schema of an enum without fields as a plain list of its variants' names.
///
/// Variants with doc comments would each get a schema of their own. Those comments are for readers
/// of the code, and an agent pays for every byte of a schema.
fn list_variants_plainly(schema: &mut Schema) {
    let Some(names) = allowed_names(schema.as_value()) else { return };
    let is_optional = names.contains(&Value::Null);
    let types = if is_optional {
        json!(["string", "null"])
    } else {
        json!("string")
    };
    for keyword in ["oneOf", "anyOf"] {
        schema.remove(keyword);
    }
    schema.insert("type".to_owned(), types);
    schema.insert("enum".to_owned(), names.into());
}

/// Lists the values of a union that allows nothing but certain strings, and perhaps `null`.
///
/// Returns `None` for any other schema.
fn allowed_names(union: &Value) -> Option<Vec<Value>> {
    let mut names = Vec::new();
    for alternative in alternatives(union)? {
        if is_choice_of_names(alternative) {
            names.extend(choices(alternative).map(Value::from));
        } else if alternative["type"] == "null" {
            names.push(Value::Null);
        } else {
            names.extend(allowed_names(alternative)?);
        }
    }
    Some(names)
}

/// Says whether the schema allows only certain strings.
fn is_choice_of_names(schema: &Value) -> bool {
    schema["enum"].is_array() || schema["const"].is_string()
}

/// Returns the strings that a schema allows with `enum` or `const`.
fn choices(schema: &Value) -> impl Iterator<Item = &str> {
    strings(&schema["enum"]).chain(schema["const"].as_str())
}

/// Reads a keyword whose value is a string or a list of strings.
fn strings(keyword: &Value) -> impl Iterator<Item = &str> {
    let values = match keyword {
        Value::Array(values) => values.as_slice(),
        single => std::slice::from_ref(single),
    };
    values.iter().filter_map(Value::as_str)
}

/// Returns the alternatives of a schema that is a union.
fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

fn shape(schema: &Value) -> String {
    let mut forms = forms(schema);
    forms.retain(|form| form != "null" && !form.is_empty());
    forms.join("|")
}

/// Lists the forms that a value of this schema may take.
fn forms(schema: &Value) -> Vec<String> {
    if let Some(alternatives) = alternatives(schema) {
        return alternatives.iter().map(shape).collect();
    }
    if is_choice_of_names(schema) {
        return choices(schema).map(str::to_owned).collect();
    }
    if let Some(properties) = schema["properties"].as_object() {
        let names: Vec<_> = properties.keys().map(String::as_str).collect();
        let listed = names.join(", ");
        return vec![format!("{{{listed}}}")];
    }
    if schema["items"].is_object() {
        return vec![format!("[{}]", shape(&schema["items"]))];
    }
    if schema["type"].is_null() {
        return vec!["any".to_owned()];
    }
    strings(&schema["type"]).map(str::to_owned).collect()
}

fn accepts(schema: &Value, value: &Value) -> bool {
    if let Some(alternatives) = alternatives(schema) {
        return alternatives.iter().any(|alternative| accepts(alternative, value));
    }
    let allows_any_type = schema["type"].is_null();
    allows_any_type || strings(&schema["type"]).any(|type_name| has_type(value, type_name))
}

fn has_type(value: &Value, type_name: &str) -> bool {
    match type_name {
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => false,
    }
}

#[cfg(test)]
#[allow(dead_code, reason = "the types are here for their schemas")]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    enum Button {
        /// The usual one.
        Left,
        Right,
    }

    #[derive(JsonSchema)]
    struct Click {
        /// Which button.
        button: Option<Button>,
    }

    #[derive(JsonSchema)]
    struct Args {
        clicks: Option<Vec<Click>>,
    }

    #[test]
    fn the_fields_of_a_lists_items_are_found_and_their_enums_are_plain() {
        let params = Param::list::<Args>();

        let [button] = params[0].inner_fields().try_into().unwrap();

        assert_eq!(button.description(), "Which button.");
        assert_eq!(button.schema["type"], json!(["string", "null"]));
        assert!(button.shape().contains("Left") && button.shape().contains("Right"));
        assert!(button.accepts(&"Left".into()) && !button.accepts(&1.into()));
    }
}
