//! The verb that sends single pieces of input, for pages such as a canvas that have no elements.

use adom_bridge_sdk::{Cx, Error, Nothing, OneOrMany, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;

use super::declare::spec;
use super::keyboard::{PressKeyArgs, press_key};
use super::mouse::MouseTarget;
use crate::call::{ActionArgs, ActionReport, TabCall};
use crate::cdp::input::{Click, DispatchMouseEvent, Point};
use crate::page::IfDisabled;

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let summary = "Send one kind of input, for pages that have no elements to name.";
    let declaration = spec("browser_input_dispatch", summary)
        .example(r#"{"type":"click","x":120,"y":80}"#)
        .changes();
    Verb::new(declaration, input_dispatch)
}

#[derive(Deserialize, JsonSchema)]
struct InputArgs {
    /// The kind of input.
    #[serde(rename = "type")]
    kind: InputKind,
    #[serde(flatten)]
    target: MouseTarget,
    /// For `type`, the text to insert at the caret.
    #[schemars(extend("secret" = "value"))]
    text: Option<String>,
    /// For `key`, the key to press.
    #[schemars(extend("secret" = "keys"))]
    key: Option<String>,
    #[serde(flatten)]
    action: ActionArgs,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum InputKind {
    /// Press and release the left button.
    Click,
    /// Only move the mouse.
    Move,
    /// Press the left button.
    Down,
    /// Release the left button.
    Up,
    /// Insert text, after a click if there is a target.
    Type,
    /// Press a key.
    Key,
}

async fn input_dispatch(cx: Cx, args: InputArgs) -> Result<ActionReport<Nothing>> {
    let text = match args.kind {
        InputKind::Key => return dispatch_key(cx, args).await,
        InputKind::Type => Some(args.text.ok_or_else(|| missing_argument("text"))?),
        InputKind::Click | InputKind::Move | InputKind::Down | InputKind::Up => None,
    };
    let is_typing = text.is_some();
    // Typing uses the mouse only to click on a target first, if one is given.
    let uses_mouse = !is_typing || args.target.is_given();

    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let action = async {
        if uses_mouse {
            let point = args.target.point(&call.tab, IfDisabled::Proceed).await?;
            call.tab.dispatch(mouse_events(args.kind, point)).await?;
        }
        if let Some(text) = &text {
            call.type_text(text).await?;
        }
        Ok(Nothing {})
    };
    call.run_input(&args.action, action).await
}

async fn dispatch_key(cx: Cx, args: InputArgs) -> Result<ActionReport<Nothing>> {
    let key = args.key.ok_or_else(|| missing_argument("key"))?;
    let key_args = PressKeyArgs {
        key: OneOrMany::One(key),
        element: args.target.element,
        action: args.action,
    };
    press_key(cx, key_args).await
}

fn mouse_events(kind: InputKind, point: Point) -> Vec<DispatchMouseEvent> {
    let movement = DispatchMouseEvent::move_to(point);
    let press = DispatchMouseEvent::press(point, Click::PLAIN);
    let release = DispatchMouseEvent::release(point, Click::PLAIN);
    match kind {
        InputKind::Click | InputKind::Type => vec![movement, press, release],
        InputKind::Down => vec![movement, press],
        InputKind::Up => vec![movement, release],
        // `Key` never gets here, because `dispatch_key` handles it.
        InputKind::Move | InputKind::Key => vec![movement],
    }
}

fn missing_argument(name: &str) -> Error {
    Error::invalid(format!("That type needs `{name}`."))
}
