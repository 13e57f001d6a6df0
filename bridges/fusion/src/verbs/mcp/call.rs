//! `fusion_mcp_call` calls one tool of the MCP server inside Fusion.
//!
//! That server runs a script without asking anyone, so this verb gets the owner's permission first.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{
    Class, Code, Cx, Destination, Error, Fields, PermissionRequest, Result, Transfer, Verb,
};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::effect::Effect;
use crate::addin::{Connection, Fusion};
use crate::mcp::{McpClient, Repeat};
use crate::names::safe_file_name;
use crate::verbs::spec::spec;

/// A result larger than this is delivered as a file.
const MAX_INLINE_BYTES: usize = 100_000;
const MAX_ERROR_LENGTH: usize = 8000;
const RESULT_FILE: &str = "result.json";

pub fn verb() -> Verb {
    let spec = spec("fusion_mcp_call", "Call a tool of the MCP server inside Fusion.")
        .notes(
            "A script, and any tool that the bridge does not know, needs `execute`. Pictures come \
             as files.",
        )
        .example(concat!(
            r#"{"tool":"fusion_mcp_read","#,
            r#""arguments":{"queryType":"screenshot","direction":"top"}}"#
        ))
        .transfer(Transfer::Optional)
        .changes()
        .timeout(300);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The tool's name, from fusion_mcp_tools.
    #[schemars(extend("aliases" = ["name"]))]
    tool: String,
    /// The tool's own arguments.
    #[serde(default)]
    arguments: Fields,
    #[serde(flatten)]
    _destination: Destination,
}

#[derive(Default, Serialize, JsonSchema)]
struct ToolOutput {
    /// The tool's answer, parsed if it is JSON. Several answers come as a list.
    #[serde(skip_serializing_if = "Value::is_null")]
    result: Value,
    /// The pictures that the tool returned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    screenshots: Vec<Picture>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Picture {
    /// The picture's file on your machine.
    local_safe_path: String,
}

async fn run(cx: Cx, Args { tool, arguments, .. }: Args) -> Result<ToolOutput> {
    let client = McpClient::new(&cx).await?;
    let effect = Effect::of(&tool, &arguments);
    if effect == Effect::RunsCode {
        let prompt = describe_call(&tool, &arguments);
        cx.need(PermissionRequest::for_class(Class::Execute, prompt)).await?;
    }

    // A screenshot of an electronics editor can crash Fusion. Only the add-in can say which editor
    // is active, so this is checked when the add-in is running.
    let is_screenshot = arguments.get("queryType").is_some_and(|query| query == "screenshot");
    if is_screenshot && Connection::find(&cx.host).is_some() {
        let state = Fusion::acquire(&cx).await?.state().await?;
        state.require_3d_document()?;
    }

    let repeat = if effect == Effect::Reads {
        Repeat::Safe
    } else {
        Repeat::Unsafe
    };
    let answer = client.call_tool(tool, arguments, repeat).await?;
    cx.blocking(move |cx| to_output(cx, answer)).await
}

/// Describes a call for the owner's prompt. A script is repeated below it, on lines of its own.
fn describe_call(tool: &str, arguments: &Fields) -> String {
    let mut text = format!("# In Fusion: {tool} {}", Value::Object(arguments.clone()));
    if let Some(script) = arguments.get("object").and_then(|object| object["script"].as_str()) {
        text.push('\n');
        text.push_str(script);
    }
    text
}

/// Turns a tool's answer into the verb's result, and its binary parts into files.
fn to_output(cx: &Cx, answer: CallToolResult) -> Result<ToolOutput> {
    let mut output = ToolOutput::default();
    let mut messages = Vec::new();
    for (index, block) in answer.content.into_iter().enumerate() {
        let number = index + 1;
        match block {
            ContentBlock::Text(content) => messages.push(parse_if_json(content.text)),
            ContentBlock::Image(image) => {
                output.add_file(cx, number, &image.mime_type, &image.data)?;
            }
            ContentBlock::Audio(audio) => {
                output.add_file(cx, number, &audio.mime_type, &audio.data)?;
            }
            other => messages.push(serde_json::to_value(other).map_err(Error::internal)?),
        }
    }

    if answer.is_error == Some(true) {
        return Err(tool_error(messages.first().unwrap_or(&Value::Null)));
    }
    // A tool may also report a failure inside an answer that MCP counts as a success.
    if let Some(failure) = messages.iter().find(|message| message["success"] == false) {
        return Err(tool_error(failure));
    }

    let result = match messages.len() {
        0 => answer.structured_content.unwrap_or_default(),
        1 => messages.remove(0),
        _ => Value::Array(messages),
    };
    let json = result.to_string();
    if json.len() > MAX_INLINE_BYTES {
        std::fs::write(cx.scratch().join(RESULT_FILE), json)?;
        cx.deliver(RESULT_FILE);
    } else {
        output.result = result;
    }
    Ok(output)
}

fn parse_if_json(text: String) -> Value {
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}

fn tool_error(failure: &Value) -> Error {
    // A failure is either plain text, or an object with the text in one of two fields.
    let candidates = [failure, &failure["error"], &failure["message"]];
    let message = match candidates.into_iter().find_map(Value::as_str) {
        Some(text) => text.to_owned(),
        None => failure.to_string(),
    };
    Error::new(Code::FUSION_MCP_ERROR, clipped(&message, MAX_ERROR_LENGTH))
}

impl ToolOutput {
    /// Writes one binary part to the scratch folder, and hands it to the caller.
    fn add_file(&mut self, cx: &Cx, number: usize, mime_type: &str, base64: &str) -> Result<()> {
        let content = STANDARD.decode(base64.trim()).map_err(|cause| {
            Error::new(Code::FUSION_MCP_ERROR, format!("A picture was damaged: {cause}."))
        })?;
        let extension = mime_type.rsplit('/').next().unwrap_or_default();
        let name = safe_file_name(&format!("content-{number}.{extension}"));
        std::fs::write(cx.scratch().join(&name), content)?;

        // A file that is listed in `screenshots` reaches the caller without `deliver`.
        if mime_type == "image/png" {
            self.screenshots.push(Picture { local_safe_path: name });
        } else {
            cx.deliver(name);
        }
        Ok(())
    }
}
