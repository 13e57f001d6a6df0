//! Judging what a call of one of Autodesk's MCP tools can do.
//!
//! Autodesk keeps adding tools and arguments. So a call counts as running code, unless it has a
//! form that Autodesk has described as only reading or editing.

use adom_bridge_sdk::Fields;
use serde_json::Value;

/// The values of `queryType` with which `fusion_mcp_read` only reads.
const READING_QUERIES: [&str; 5] =
    ["projects", "document", "apiDocumentation", "screenshot", "activeCommand"];

/// The most that a call can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Reads,
    /// It changes a document, and nothing outside Fusion.
    Edits,
    RunsCode,
}

impl Effect {
    /// Judges a call of `tool` with these arguments.
    pub fn of(tool: &str, arguments: &Fields) -> Self {
        if has_script(arguments) {
            return Self::RunsCode;
        }
        let text_of = |name| arguments.get(name).and_then(Value::as_str).unwrap_or_default();
        let query_type = text_of("queryType");
        let feature_type = text_of("featureType");
        match tool {
            "fusion_mcp_read" if READING_QUERIES.contains(&query_type) => Self::Reads,
            "fusion_mcp_electronics_read" => Self::Reads,
            "fusion_mcp_update" if matches!(feature_type, "undo" | "redo") => Self::Edits,
            "fusion_mcp_execute" if feature_type == "document" => Self::Edits,
            _ => Self::RunsCode,
        }
    }
}

/// Says whether any argument, at any depth, has a name that suggests a script.
fn has_script(arguments: &Fields) -> bool {
    arguments.iter().any(|(name, value)| {
        // The word "description" contains "script" too.
        let names_a_script = name.to_lowercase().contains("script") && name != "description";
        names_a_script || holds_script(value)
    })
}

fn holds_script(value: &Value) -> bool {
    match value {
        Value::Object(fields) => has_script(fields),
        Value::Array(items) => items.iter().any(holds_script),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn effect_of(tool: &str, arguments: Value) -> Effect {
        Effect::of(tool, arguments.as_object().unwrap())
    }

    #[test]
    fn the_forms_that_autodesk_describes_only_read_or_edit() {
        let projects = json!({ "queryType": "projects" });
        assert_eq!(effect_of("fusion_mcp_read", projects), Effect::Reads);

        let undo = json!({ "featureType": "undo" });
        assert_eq!(effect_of("fusion_mcp_update", undo), Effect::Edits);

        let save = json!({ "featureType": "document", "object": { "operation": "save" } });
        assert_eq!(effect_of("fusion_mcp_execute", save), Effect::Edits);
    }

    #[test]
    fn whatever_is_not_known_to_be_harmless_is_code() {
        let unknown_query = json!({ "queryType": "eval" });
        assert_eq!(effect_of("fusion_mcp_read", unknown_query), Effect::RunsCode);

        let hidden_script = json!({ "featureType": "document", "object": { "Script": "x" } });
        assert_eq!(effect_of("fusion_mcp_execute", hidden_script), Effect::RunsCode);

        let listed_script = json!({ "featureType": "document", "steps": [{ "script": "x" }] });
        assert_eq!(effect_of("fusion_mcp_execute", listed_script), Effect::RunsCode);

        let read_only_script = json!({ "featureType": "script", "object": { "readOnly": true } });
        assert_eq!(effect_of("fusion_mcp_execute", read_only_script), Effect::RunsCode);

        assert_eq!(effect_of("fusion_mcp_new", json!({})), Effect::RunsCode);
    }
}
