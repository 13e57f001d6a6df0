//! What the program prints: the reply on standard output, and hints on standard error.

use std::io::IsTerminal;
use std::process::ExitCode;

use adom_log::LogError;
use adom_protocol::Reply;
use adom_protocol::text::visible;

/// Prints a reply. It is indented for a person. It is compact for a program, because an agent may
/// pay for each byte.
pub fn print_reply(reply: &Reply) {
    let encoded = if std::io::stdout().is_terminal() {
        serde_json::to_string_pretty(reply)
    } else {
        serde_json::to_string(reply)
    };
    let json = encoded.or_warn("cannot encode the reply").unwrap_or_default();
    adom_os::print_line(&json);
}

/// Tells the caller something while a call is still going on.
pub fn print_hint(text: &str) {
    adom_os::print_error(&format!("HINT: {}", visible(text)));
}

pub fn exit_code(reply: &Reply) -> ExitCode {
    if reply.succeeded() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
