//! `desktop_press_key`, which presses chords: keys that are held together, such as ctrl+s.

use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_platform::{Chord, Conventions};
use adom_protocol::args::OneOrMany;
use adom_protocol::secret::MASK;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recipient::Recipient;
use crate::aim::{self, Aim, Aimed};
use crate::observe::Observed;
use crate::{input, spec};

const MAX_CHORDS: usize = 1000;
const MAX_HOLD_MS: u64 = 20_000;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let spec = spec::foreground_input("input", "desktop_press_key", "Press keys and shortcuts.")
        .alias("desktop_send_keys")
        .notes(
            "Modifiers: ctrl, alt, shift, and cmd, which off macOS is the Windows key. \
             Keys: enter, tab, esc, space, backspace, delete, insert, home, end, pgup, pgdn, \
             up, down, left, right, menu, f1 to f24, or one character.",
        )
        .example(r#"{"keys":["ctrl+l","enter"],"window":"Chromium"}"#);
    vec![aim::verb(spec, press_keys)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The keys. ["ctrl+w"] and ["ctrl","w"] are one chord; ["tab","enter"] is two.
    #[schemars(extend("aliases" = ["key"], "secret" = "keys"))]
    keys: OneOrMany<String>,
    /// How many times to press them all. Default 1.
    repeat: Option<usize>,
    /// Hold each chord down for this long, up to 20000.
    hold_ms: Option<u64>,
    #[serde(flatten)]
    recipient: Recipient,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The chords as they were understood, with typed characters masked.
    chords: Vec<String>,
    /// The window that got them, if the call named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
}

/// The keys of a call, parsed and checked.
struct Presses {
    chords: Vec<Chord>,
    /// How many chords are pressed in all, counting the repeats.
    count: usize,
    hold: Duration,
}

impl Args {
    fn presses(&self) -> Result<Presses> {
        let chords = Chord::parse_all(&self.keys.clone().into_vec()).map_err(Error::invalid)?;
        let count = chords.len().saturating_mul(self.repeat.unwrap_or(1));
        let hold_ms = self.hold_ms.unwrap_or(0);
        let is_within_limits = (1..=MAX_CHORDS).contains(&count) && hold_ms <= MAX_HOLD_MS;
        if !is_within_limits {
            return Err(Error::invalid(format!(
                "Press 1 to {MAX_CHORDS} chords, each held for at most {MAX_HOLD_MS} ms."
            )));
        }
        Ok(Presses { chords, count, hold: Duration::from_millis(hold_ms) })
    }
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        let chords = self.presses()?.chords;
        let aim = self.recipient.aim(cx)?;
        if chords
            .iter()
            .any(|chord| chord.leaves_application(Conventions::NATIVE))
        {
            return Ok(Aim::ANYWHERE);
        }
        Ok(aim.pasting_if(chords.iter().any(Chord::pastes)))
    }
}

async fn press_keys(cx: Cx, args: Args) -> Result<Observed<Reply>> {
    let Presses { chords, count, hold } = args.presses()?;
    let recipient = args.recipient;
    cx.blocking(move |cx| {
        let window = recipient.prepare(cx)?;
        let repeated: Vec<_> = chords.iter().cycle().take(count).cloned().collect();
        recipient.observe.around(cx, window, || {
            input::press_chords(cx, &repeated, hold, window)?;
            Ok(Reply {
                chords: chords.iter().map(describe).collect(),
                hwnd: window.map(|id| id.0),
            })
        })
    })
    .await
}

/// Names a chord for the reply, unless it types a character, which may be part of a password.
fn describe(chord: &Chord) -> String {
    if chord.can_type_character() {
        MASK.to_owned()
    } else {
        chord.to_string()
    }
}
