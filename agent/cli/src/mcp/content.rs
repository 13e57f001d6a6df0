//! A reply as a tool's result: its JSON, and its screenshots as images.

use std::path::Path;

use adom_protocol::Code;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::running::Answer;

const MAX_IMAGES: usize = 8;
/// As base64 this is 5 MB, the most that models' APIs take.
const MAX_IMAGE_BYTES: u64 = 3_750_000;

pub fn result(Answer { mut reply, shots }: Answer) -> CallToolResult {
    let is_pending = reply.error_code == Some(Code::APPROVAL_PENDING)
        || reply
            .fields
            .get("statusVerb")
            .is_some_and(|verb| verb == "get_deferred_result");
    let goes_on = is_pending && reply.fields.get("callId").is_some_and(Value::is_string);
    if goes_on {
        reply.hint = Some(
            "Do not repeat the call. Wait for it with get_deferred_result and this callId.".into(),
        );
    }
    // shell_execute repeats its output for scripts that know it by this name, which a model need not pay for.
    if reply.fields.get("output") == reply.fields.get("stdout") {
        reply.fields.shift_remove("output");
    }
    let mut content = vec![ContentBlock::text(json!(reply).to_string())];
    content.extend(shots.iter().take(MAX_IMAGES).map(|path| image(path)));
    if shots.len() > MAX_IMAGES {
        content.push(ContentBlock::text(format!(
            "Only the first {MAX_IMAGES} of {} images are shown.",
            shots.len()
        )));
    }
    // A model that is told of an error tends to try again, which would run a waiting call twice.
    if reply.succeeded() || goes_on {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    }
}

fn image(path: &Path) -> ContentBlock {
    if path.metadata().is_ok_and(|found| found.len() > MAX_IMAGE_BYTES) {
        return ContentBlock::text(format!(
            "{} is too large to show. Give a smaller resizeMax, or a region.",
            path.display()
        ));
    }
    match std::fs::read(path) {
        Ok(png) => ContentBlock::image(STANDARD.encode(png), "image/png"),
        Err(cause) => ContentBlock::text(format!("{} cannot be shown: {cause}.", path.display())),
    }
}
