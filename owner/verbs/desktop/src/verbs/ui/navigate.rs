//! `desktop_navigate`, which types an address into a browser's window.

use std::time::{Duration, Instant};

use adom_daemon::{Cx, Verb};
use adom_platform::{Chord, Key, Window, WindowId};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{self, Aim, Aimed};
use crate::observe::{Observe, Observed};
use crate::reply::short_title;
use crate::window_query::{WindowQuery, current_window};
use crate::{input, spec};

const MAX_URL_BYTES: usize = 8192;
/// How long the browser has to show that it has begun to load the address.
const NEW_TITLE_TIMEOUT: Duration = Duration::from_secs(5);
const TITLE_CHECK_INTERVAL: Duration = Duration::from_millis(20);
const UNCONFIRMED_HINT: &str = "The title has not changed, so the browser may have missed the \
                                keys. Look at the window before you go on.";

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let spec =
        spec::foreground_input("ui", "desktop_navigate", "Send a browser window to an address.")
            .notes("Browsers take an address only from the keyboard, so the window is raised.")
            .example(r#"{"window":"Chromium","url":"https://example.com"}"#);
    vec![aim::verb(spec, navigate)]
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
    /// The window's title afterwards.
    title: String,
    /// Whether the title changed within 5 s, which shows that the browser left its page.
    confirmed: bool,
    /// What to do when that is not confirmed.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        check_url(&self.url)?;
        Aim::at_window(cx, self.window.require(cx)?.id)
    }
}

async fn navigate(cx: Cx, args: Args) -> Result<Observed<Reply>> {
    let Args { window, url, observe } = args;
    check_url(&url)?;
    cx.blocking(move |cx| {
        let before = window.require(cx)?;
        observe.around(cx, Some(before.id), || {
            enter_address(cx, before.id, &url)?;
            let title = wait_for_new_title(cx, &before)?;
            let confirmed = title != before.title;
            let hint = if confirmed { None } else { Some(UNCONFIRMED_HINT) };
            Ok(Reply { hwnd: before.id.0, title: short_title(&title), confirmed, hint })
        })
    })
    .await
}

fn check_url(url: &str) -> Result<()> {
    if url.trim().is_empty() || url.len() > MAX_URL_BYTES || url.contains(char::is_control) {
        return Err(Error::invalid(format!("`url` is one line of at most {MAX_URL_BYTES} bytes.")));
    }
    Ok(())
}

/// Returns the window's title once it has changed, or the old title if it does not change in time.
///
/// The title is the only sign of a new page that every browser gives. An unchanged one is no error,
/// because two pages may have the same title.
fn wait_for_new_title(cx: &Cx, before: &Window) -> Result<String> {
    let deadline = Instant::now() + NEW_TITLE_TIMEOUT;
    loop {
        let Some(window) = current_window(cx, before.id)? else {
            return Err(Error::new(Code::WINDOW_NOT_FOUND, "The window closed meanwhile."));
        };
        let is_time_up = Instant::now() >= deadline || cx.check_stopped().is_err();
        if window.title != before.title || is_time_up {
            return Ok(window.title);
        }
        std::thread::sleep(TITLE_CHECK_INTERVAL);
    }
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
