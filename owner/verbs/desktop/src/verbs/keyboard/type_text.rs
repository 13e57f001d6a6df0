//! `desktop_type`, which types text.

use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb};
use adom_platform::Desktop;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recipient::Recipient;
use crate::aim::{self, Aim, Aimed};
use crate::errors::Explain;
use crate::observe::Observed;
use crate::{input, spec};

const MAX_CHARACTERS: usize = 100_000;
/// A call's timeout is this, plus the time that its text takes to type at the slowest speed.
const BASE_TIMEOUT: Duration = Duration::from_secs(30);
const MIN_CHARACTERS_PER_SECOND: u64 = 100;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Type text exactly, whatever the keyboard layout.";
    let spec = spec::foreground_input("input", "desktop_type", summary)
        .notes(
            "A line feed presses Return and a tab presses Tab. \
             With a window or a ref, the text goes there or the call fails.",
        )
        .example(r#"{"text":"R12\n","window":"Find","reason":"Look up R12."}"#);
    vec![Verb::planned(spec, plan, type_text).plans_its_class()]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The text to type.
    #[schemars(extend("secret" = "value"))]
    text: String,
    #[serde(flatten)]
    recipient: Recipient,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// How many characters were typed.
    characters: usize,
    /// The window that got them, if the call named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        Desktop::check_typeable(&self.text).explained()?;
        self.recipient.aim(cx)
    }

    fn is_text_for_one_field(&self) -> bool {
        // What follows a tab or a line feed may land in another control.
        let text = self.text.strip_suffix('\n').unwrap_or(&self.text);
        !text.contains(char::is_control)
    }
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    let characters = args.text.chars().count();
    if characters > MAX_CHARACTERS {
        let message = format!("At most {MAX_CHARACTERS} characters are typed at once.");
        return Err(Error::new(Code::TOO_LARGE, message).hint("Send a file instead."));
    }
    let typing_time = Duration::from_secs(characters as u64 / MIN_CHARACTERS_PER_SECOND);
    plan.timeout(BASE_TIMEOUT + typing_time);
    aim::plan(args, plan)
}

async fn type_text(cx: Cx, args: Args) -> Result<Observed<Reply>> {
    let Args { text, recipient } = args;
    cx.blocking(move |cx| {
        let window = recipient.prepare(cx)?;
        recipient.observe.around(cx, window, || {
            input::type_text(cx, &text, window)?;
            Ok(Reply { characters: text.chars().count(), hwnd: window.map(|id| id.0) })
        })
    })
    .await
}
