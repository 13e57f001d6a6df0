//! `desktop_navigate`, which types an address into a browser's window.

use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_platform::{Chord, Key, WindowId};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::observe::{Observe, Observed};
use crate::window_query::WindowQuery;
use crate::{input, spec};

const MAX_URL_BYTES: usize = 8192;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let spec =
        spec::foreground_input("ui", "desktop_navigate", "Send a browser window to an address.")
            .notes("Browsers take an address only from the keyboard, so the window is raised.")
            .example(r#"{"window":"Chromium","url":"https://example.com"}"#);
    vec![Verb::new(spec, navigate)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    window: WindowQuery,
    /// The address to go to.
    url: String,
    #[serde(flatten)]
    observe: Observe,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The browser window's id.
    hwnd: u64,
}

async fn navigate(cx: Cx, args: Args) -> Result<Observed<Reply>> {
    let Args { window, url, observe } = args;
    if url.trim().is_empty() || url.len() > MAX_URL_BYTES || url.contains(char::is_control) {
        return Err(Error::invalid(format!("`url` is one line of at most {MAX_URL_BYTES} bytes.")));
    }
    cx.blocking(move |cx| {
        let id = window.require(cx)?.id;
        observe.around(cx, Some(id), || {
            enter_address(cx, id, &url)?;
            Ok(Reply { hwnd: id.0 })
        })
    })
    .await
}

fn enter_address(cx: &Cx, window: WindowId, url: &str) -> Result<()> {
    let focus_address_bar = vec![cx.desktop().shortcut_key(), Key::Character('l')];
    press(cx, window, focus_address_bar)?;
    input::type_text(cx, url, Some(window))?;
    // The browser may have completed the text to a longer address from its history. Delete removes
    // that completion.
    press(cx, window, vec![Key::Delete])?;
    press(cx, window, vec![Key::Enter])
}

fn press(cx: &Cx, window: WindowId, keys: Vec<Key>) -> Result<()> {
    input::press_chords(cx, &[Chord(keys)], Duration::ZERO, Some(window))
}
