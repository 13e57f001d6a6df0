//! `fusion_mcp_tools` and `fusion_mcp_resources` show what the MCP server offers.

use adom_bridge_sdk::{Cx, Error, Result, Verb};
use rmcp::model::{Resource, ResourceContents, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mcp::McpClient;
use crate::verbs::spec::spec;

pub fn tools_verb() -> Verb {
    let summary = "List the tools of the MCP server inside Fusion, with their schemas.";
    Verb::new(spec("fusion_mcp_tools", summary), tools)
}

#[derive(Deserialize, JsonSchema)]
struct ToolsArgs {
    /// List only the tool with this name.
    tool: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct ToolList {
    /// The tools, as MCP describes them.
    #[schemars(with = "Vec<Value>")]
    tools: Vec<Tool>,
}

async fn tools(cx: Cx, args: ToolsArgs) -> Result<ToolList> {
    let mut tools = McpClient::new(&cx).await?.list_tools().await?;
    if let Some(name) = args.tool {
        tools.retain(|tool| tool.name == name);
    }
    Ok(ToolList { tools })
}

pub fn resources_verb() -> Verb {
    let summary = "List the resources of the MCP server inside Fusion, or read one.";
    Verb::new(spec("fusion_mcp_resources", summary), resources)
}

#[derive(Deserialize, JsonSchema)]
struct ResourcesArgs {
    /// The resource to read. Without it, all are listed.
    uri: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Resources {
    /// The resources, as MCP describes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Value>>")]
    resources: Option<Vec<Resource>>,
    /// The contents of the resource that was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    contents: Option<Vec<ResourceContents>>,
}

async fn resources(cx: Cx, args: ResourcesArgs) -> Result<Resources> {
    let client = McpClient::new(&cx).await?;
    let Some(uri) = args.uri else {
        return Ok(Resources { resources: Some(client.list_resources().await?), contents: None });
    };
    if !uri.starts_with("resource://") {
        return Err(Error::invalid("`uri` starts with resource://."));
    }
    Ok(Resources { resources: None, contents: Some(client.read_resource(&uri).await?) })
}
