//! The simplest verbs: arguments in, and a result out.

use adom_bridge_sdk::{Cx, Nothing, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The arguments of `hellors_echo`. The daemon refuses a call that does not fit them.
#[derive(Deserialize, JsonSchema)]
pub struct EchoArgs {
    /// The text to say back.
    message: String,
}

/// The result of `hellors_echo` and `hellors_ping`.
#[derive(Serialize, JsonSchema)]
pub struct EchoResult {
    /// The text to show to a person.
    output: String,
    /// The message, as it arrived.
    echoed: String,
    /// The language that the bridge is written in.
    language: &'static str,
}

/// Says the caller's message back.
pub async fn echo(_cx: Cx, args: EchoArgs) -> Result<EchoResult> {
    Ok(EchoResult { output: args.message.clone(), echoed: args.message, language: "rust" })
}

/// Says "pong". [`Nothing`] stands for the arguments of a verb that takes none.
pub async fn ping(cx: Cx, _args: Nothing) -> Result<EchoResult> {
    echo(cx, EchoArgs { message: "pong".to_owned() }).await
}
