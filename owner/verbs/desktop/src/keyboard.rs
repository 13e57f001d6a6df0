//! The keyboard.

use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb};
use adom_platform::{Chord, WindowId};
use adom_protocol::args::OneOrMany;
use adom_protocol::{Code, Drive, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::Aim;
use crate::observe::{Observe, Observed};
use crate::{acting, stoppable, ui};

const MAX_CHARACTERS: usize = 100_000;
const MAX_CHORDS: usize = 1000;
const MAX_HOLD_MS: u64 = 20_000;

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| acting("input", name, summary, Drive::Foreground);
    vec![
        Verb::planned(
            spec("desktop_type", "Type text exactly, whatever the keyboard layout.")
                .notes("A line feed presses Return and a tab presses Tab. With a window or a ref, the text goes there or the call fails.")
                .example(r#"{"text":"R12\n","window":"Find","reason":"Look up R12."}"#),
            plan_typing,
            type_text,
        )
        .confined_to_hwnd(),
        Verb::new(
            spec("desktop_press_key", "Press keys and shortcuts.")
                .alias("desktop_send_keys")
                .notes("Modifiers: ctrl, alt, shift, and cmd, which off macOS is the Windows key. Keys: enter, tab, esc, space, backspace, delete, insert, home, end, pgup, pgdn, up, down, left, right, menu, f1 to f24, or one character.")
                .example(r#"{"keys":["ctrl+l","enter"],"window":"Chromium"}"#),
            press,
        )
        .confined_to_hwnd(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Recipient {
    #[serde(flatten)]
    aim: Aim,
    /// A control from desktop_snapshot, which is focused first.
    #[serde(rename = "ref")]
    reference: Option<String>,
    #[serde(flatten)]
    observe: Observe,
}

impl Recipient {
    fn find(&self, cx: &Cx) -> Result<Option<WindowId>> {
        match &self.reference {
            Some(reference) => ui::focus(cx, reference),
            None => Ok(self.aim.find(cx)?.map(|window| window.id)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Typing {
    text: String,
    #[serde(flatten)]
    recipient: Recipient,
}

#[derive(Serialize, JsonSchema)]
struct Typed {
    characters: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
}

fn plan_typing(args: Typing, plan: &mut Plan<'_>) -> Result<Typing> {
    let characters = args.text.chars().count();
    if characters > MAX_CHARACTERS {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("At most {MAX_CHARACTERS} characters are typed at once."),
        )
        .hint("Send a file instead."));
    }
    plan.timeout(Duration::from_secs(30 + characters as u64 / 100));
    Ok(args)
}

async fn type_text(cx: Cx, Typing { text, recipient }: Typing) -> Result<Observed<Typed>> {
    cx.blocking(move |cx| {
        let window = recipient.find(cx)?;
        recipient.observe.around(cx, window, || {
            stoppable(cx, |stop| cx.desktop().type_text(&text, window, stop))?;
            Ok(Typed { characters: text.chars().count(), hwnd: window.map(|id| id.0) })
        })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Pressing {
    /// ["ctrl+w"] and ["ctrl","w"] are one chord; ["tab","enter"] is two.
    #[schemars(extend("aliases" = ["key"]))]
    keys: OneOrMany<String>,
    /// Times to press them all. Default 1.
    repeat: Option<usize>,
    /// Hold each chord down for this long, up to 20000.
    hold_ms: Option<u64>,
    #[serde(flatten)]
    recipient: Recipient,
}

#[derive(Serialize, JsonSchema)]
struct Pressed {
    /// As they were understood.
    chords: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
}

async fn press(
    cx: Cx,
    Pressing { keys, repeat, hold_ms, recipient }: Pressing,
) -> Result<Observed<Pressed>> {
    let chords = Chord::parse_all(&keys.into_vec()).map_err(Error::invalid)?;
    let (count, hold_ms) = (chords.len().saturating_mul(repeat.unwrap_or(1)), hold_ms.unwrap_or(0));
    if !(1..=MAX_CHORDS).contains(&count) || hold_ms > MAX_HOLD_MS {
        return Err(Error::invalid(format!(
            "Press 1 to {MAX_CHORDS} chords, each held for at most {MAX_HOLD_MS} ms."
        )));
    }
    cx.blocking(move |cx| {
        let (window, all) =
            (recipient.find(cx)?, chords.iter().cycle().take(count).cloned().collect::<Vec<_>>());
        recipient.observe.around(cx, window, || {
            stoppable(cx, |stop| {
                cx.desktop()
                    .press_chords(&all, Duration::from_millis(hold_ms), window, stop)
            })?;
            Ok(Pressed {
                chords: chords.iter().map(Chord::to_string).collect(),
                hwnd: window.map(|id| id.0),
            })
        })
    })
    .await
}
