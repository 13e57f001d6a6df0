//! The verb that sends any DevTools protocol command, for what no other verb does.

use adom_bridge_sdk::{Class, Code, Cx, Error, Fields, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::declare::spec;
use crate::call::{TabArgs, TabCall};
use crate::cdp::BROWSER_SESSION;
use crate::secrets::ExclusiveUse;

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let summary = "Send any DevTools protocol command to a tab or the browser.";
    let declaration = spec("browser_cdp", summary)
        .example(r#"{"method":"Performance.getMetrics","reason":"Measure the page."}"#)
        .changes()
        .class(Class::Execute);
    Verb::new(declaration, send_command)
}

#[derive(Deserialize, JsonSchema)]
struct CommandArgs {
    /// The command's name, such as Page.reload.
    method: String,
    /// The command's parameters.
    #[serde(default)]
    params: Fields,
    /// Send it to the browser, and not to the tab.
    #[serde(default)]
    browser: bool,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
struct CommandResult {
    /// The browser's reply.
    result: Value,
}

async fn send_command(cx: Cx, args: CommandArgs) -> Result<CommandResult> {
    // `without_content` skips the permission to read what the tab shows. This verb can skip it,
    // because it already needs the `execute` permission.
    let call = TabCall::without_content(cx, &args.tab).await?;
    if !call.browser().secrets.claim(ExclusiveUse::RawCommands) {
        let message = "A saved password has been used in this browser, so it takes no raw command.";
        return Err(Error::new(Code::CREDENTIAL_UNSAFE, message)
            .hint("Close its sessions, and open a new one. A profile stays signed in."));
    }
    let params = Value::Object(args.params);
    let result = if args.browser {
        let client = &call.browser().client;
        client.send_untyped(BROWSER_SESSION, &args.method, params).await?
    } else {
        call.tab.send_untyped(&args.method, params).await?
    };
    Ok(CommandResult { result })
}
