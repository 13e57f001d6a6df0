//! Autodesk's own MCP server. It asks nobody before it runs a script, so the asking is done here.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{
    Class, Cx, Destination, Error, Fields, PermissionRequest, Result, Transfer, Verb,
};
use base64::Engine;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spec;
use crate::addin::{Fusion, Link};
use crate::mcp::{FAILED, Mcp};

/// More than this comes as a file.
const MAX_INLINE_BYTES: usize = 100_000;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(spec("mcp_tools", "List the tools of the MCP server inside Fusion, with their schemas."), tools),
        Verb::new(
            spec("mcp_call", "Call a tool of the MCP server inside Fusion.")
                .notes("A script, and any tool that the bridge does not know, needs `execute`. Pictures come as files.")
                .example(r#"{"tool":"fusion_mcp_read","arguments":{"queryType":"screenshot","direction":"top"}}"#)
                .transfer(Transfer::Optional)
                .changes()
                .timeout(300),
            call,
        ),
        Verb::new(spec("mcp_resources", "List the resources of the MCP server inside Fusion, or read one."), resources),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// Only this one.
    tool: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Tools {
    tools: Vec<Value>,
}

async fn tools(cx: Cx, Listing { tool }: Listing) -> Result<Tools> {
    let mcp = Mcp::of(&cx).await?;
    let mut tools = cx.blocking(move |_| mcp.list("tools")).await?;
    tools.retain(|each| tool.as_ref().is_none_or(|name| each["name"] == **name));
    Ok(Tools { tools })
}

#[derive(Deserialize, JsonSchema)]
struct Reading {
    uri: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Resources {
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    contents: Option<Value>,
}

async fn resources(cx: Cx, Reading { uri }: Reading) -> Result<Resources> {
    let mcp = Mcp::of(&cx).await?;
    cx.blocking(move |_| match uri {
        Some(uri) if !uri.starts_with("resource://") => {
            Err(Error::invalid("`uri` starts with resource://."))
        }
        Some(uri) => Ok(Resources {
            resources: None,
            contents: mcp
                .ask("resources/read", &json!({ "uri": uri }), false)?
                .get("contents")
                .cloned(),
        }),
        None => Ok(Resources { resources: Some(mcp.list("resources")?), contents: None }),
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct Calling {
    #[schemars(extend("aliases" = ["name"]))]
    tool: String,
    #[serde(default)]
    arguments: Fields,
    #[serde(flatten)]
    _destination: Destination,
}

#[derive(Default, Serialize, JsonSchema)]
struct Called {
    /// What the tool said, as JSON where it is that. A list if it said several things.
    #[serde(skip_serializing_if = "Value::is_null")]
    result: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    screenshots: Vec<Picture>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Picture {
    local_safe_path: String,
}

#[derive(Debug, PartialEq)]
enum Effect {
    Reads,
    Edits,
    RunsCode,
}

/// Only the forms that Autodesk has described are taken to be less than code, since it adds to them.
fn effect(tool: &str, arguments: &Fields) -> Effect {
    fn has_script(fields: &Fields) -> bool {
        fields.iter().any(|(name, value)| {
            name.to_lowercase().contains("script") && name != "description"
                || value.as_object().is_some_and(has_script)
        })
    }
    let is = |name: &str, known: &[&str]| {
        arguments
            .get(name)
            .and_then(Value::as_str)
            .is_some_and(|word| known.contains(&word))
    };
    match tool {
        _ if has_script(arguments) => Effect::RunsCode,
        "fusion_mcp_read"
            if is(
                "queryType",
                &["projects", "document", "apiDocumentation", "screenshot", "activeCommand"],
            ) =>
        {
            Effect::Reads
        }
        "fusion_mcp_electronics_read" => Effect::Reads,
        "fusion_mcp_update" if is("featureType", &["undo", "redo"]) => Effect::Edits,
        "fusion_mcp_execute" if is("featureType", &["document"]) => Effect::Edits,
        _ => Effect::RunsCode,
    }
}

async fn call(cx: Cx, Calling { tool, arguments, .. }: Calling) -> Result<Called> {
    let (effect, mcp) = (effect(&tool, &arguments), Mcp::of(&cx).await?);
    if effect == Effect::RunsCode {
        let script = arguments
            .get("object")
            .and_then(|object| object["script"].as_str())
            .map(|script| format!("\n{script}"))
            .unwrap_or_default();
        cx.need(PermissionRequest {
            classes: vec![Class::Execute],
            show: Some(format!("# In Fusion: {tool} {}{script}", json!(arguments))),
            ..PermissionRequest::default()
        })
        .await?;
    }
    if arguments.get("queryType").is_some_and(|query| query == "screenshot")
        && Link::find(&cx.host).is_some()
    {
        super::export::require_3d(&Fusion::take(&cx).await?.state().await?)?;
    }
    cx.blocking(move |cx| {
        let answer = mcp.ask(
            "tools/call",
            &json!({ "name": tool, "arguments": arguments }),
            effect != Effect::Reads,
        )?;
        let (mut called, mut said) = (Called::default(), Vec::new());
        for (item, number) in answer["content"].as_array().into_iter().flatten().zip(1..) {
            match (item["text"].as_str(), item["data"].as_str()) {
                (Some(text), _) => {
                    said.push(serde_json::from_str(text).unwrap_or_else(|_| json!(text)))
                }
                (_, Some(data)) => {
                    called.keep(cx, number, item["mimeType"].as_str().unwrap_or_default(), data)?
                }
                _ => said.push(item.clone()),
            }
        }
        let failure = said
            .iter()
            .find(|item| item["success"] == false || answer["isError"] == true);
        if failure.is_some() || answer["isError"] == true {
            let words = failure.and_then(|item| {
                [item, &item["error"], &item["message"]]
                    .into_iter()
                    .find_map(Value::as_str)
            });
            return Err(Error::new(
                FAILED,
                clipped(&words.map_or_else(|| json!(failure).to_string(), str::to_owned), 8000),
            ));
        }
        called.result = if said.len() > 1 {
            said.into()
        } else {
            said.pop().unwrap_or_else(|| answer["structuredContent"].clone())
        };
        if called.result.to_string().len() > MAX_INLINE_BYTES {
            std::fs::write(cx.scratch().join("result.json"), called.result.take().to_string())?;
            cx.deliver("result.json");
        }
        Ok(called)
    })
    .await
}

impl Called {
    fn keep(&mut self, cx: &Cx, number: usize, kind: &str, base64: &str) -> Result<()> {
        let content = base64::engine::general_purpose::STANDARD
            .decode(base64.trim())
            .map_err(|cause| Error::new(FAILED, format!("A picture was damaged: {cause}.")))?;
        let name = super::plain_name(&format!(
            "content-{number}.{}",
            kind.rsplit('/').next().unwrap_or_default()
        ));
        std::fs::write(cx.scratch().join(&name), content)?;
        match kind {
            "image/png" => self.screenshots.push(Picture { local_safe_path: name }),
            _ => cx.deliver(name),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_not_known_to_be_harmless_is_code() {
        for (tool, arguments, expected) in [
            ("fusion_mcp_read", json!({ "queryType": "projects" }), Effect::Reads),
            ("fusion_mcp_read", json!({ "queryType": "eval" }), Effect::RunsCode),
            ("fusion_mcp_update", json!({ "featureType": "undo" }), Effect::Edits),
            (
                "fusion_mcp_execute",
                json!({ "featureType": "document", "object": { "operation": "save" } }),
                Effect::Edits,
            ),
            (
                "fusion_mcp_execute",
                json!({ "featureType": "document", "object": { "Script": "x" } }),
                Effect::RunsCode,
            ),
            (
                "fusion_mcp_execute",
                json!({ "featureType": "script", "object": { "readOnly": true } }),
                Effect::RunsCode,
            ),
            ("fusion_mcp_new", json!({}), Effect::RunsCode),
        ] {
            assert_eq!(
                effect(tool, arguments.as_object().unwrap()),
                expected,
                "{tool} {arguments}"
            );
        }
    }
}
