//! Turning a reply into a tool's result: its JSON, followed by its screenshots as images.

use std::path::Path;

use adom_protocol::{Code, Reply};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::running_call::{Answer, GET_DEFERRED_RESULT};

const MAX_IMAGES: usize = 8;
/// As base64 this is 5 MB, which is the most that models' APIs take.
const MAX_IMAGE_BYTES: u64 = 3_750_000;
const STILL_RUNNING_HINT: &str =
    "Do not repeat the call. Wait for it with get_deferred_result and this callId.";

pub fn tool_result(answer: Answer) -> CallToolResult {
    let Answer { mut reply, screenshots } = answer;
    let is_still_running = is_still_running(&reply);
    if is_still_running {
        reply.hint = Some(STILL_RUNNING_HINT.into());
    }
    // `shell_execute` repeats `stdout` as `output`, for scripts. The copy is dropped here, because
    // a model would pay for the same text twice.
    if reply.fields.get("output") == reply.fields.get("stdout") {
        reply.fields.shift_remove("output");
    }

    let mut content = vec![ContentBlock::text(json!(reply).to_string())];
    for path in screenshots.iter().take(MAX_IMAGES) {
        content.push(image_block(path));
    }
    if screenshots.len() > MAX_IMAGES {
        let total = screenshots.len();
        let notice = format!("Only the first {MAX_IMAGES} of {total} images are shown.");
        content.push(ContentBlock::text(notice));
    }

    // A call that is still running is not marked as an error. A model that is told of an error
    // tends to try again, and the verb would then run twice.
    if reply.succeeded() || is_still_running {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    }
}

/// Says whether a reply only tells that the call goes on, and can be collected later.
fn is_still_running(reply: &Reply) -> bool {
    let awaits_approval = reply.error_code == Some(Code::APPROVAL_PENDING);
    // `statusVerb` names the verb that collects the reply of a call that is still running.
    let is_deferred = reply
        .fields
        .get("statusVerb")
        .is_some_and(|verb| verb == GET_DEFERRED_RESULT);
    let has_call_id = reply.fields.get("callId").is_some_and(Value::is_string);
    has_call_id && (awaits_approval || is_deferred)
}

/// Returns the image at `path`, or a text that says why it cannot be shown.
fn image_block(path: &Path) -> ContentBlock {
    let is_too_large = path.metadata().is_ok_and(|metadata| metadata.len() > MAX_IMAGE_BYTES);
    if is_too_large {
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
