//! Typing an address into a browser.

use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_platform::{Chord, Key};
use adom_protocol::{Drive, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TOPIC;
use crate::aim::Aim;
use crate::observe::{Observe, Observed};
use crate::{acting, stoppable};

pub fn verbs() -> Vec<Verb> {
    let spec =
        |name, summary, example| acting(TOPIC, name, summary, Drive::Background).example(example);
    vec![Verb::new(
        spec(
            "desktop_navigate",
            "Send a browser window to an address.",
            r#"{"window":"Chromium","url":"https://example.com"}"#,
        )
        .notes("Browsers take an address only from the keyboard, so the window is raised.")
        .drive(Drive::Foreground),
        navigate,
    )]
}

#[derive(Deserialize, JsonSchema)]
struct Navigating {
    #[serde(flatten)]
    aim: Aim,
    url: String,
    #[serde(flatten)]
    observe: Observe,
}

#[derive(Serialize, JsonSchema)]
struct Navigated {
    hwnd: u64,
}

async fn navigate(
    cx: Cx,
    Navigating { aim, url, observe }: Navigating,
) -> Result<Observed<Navigated>> {
    if url.trim().is_empty() || url.len() > 8192 || url.contains(char::is_control) {
        return Err(Error::invalid("`url` is one line of at most 8192 bytes."));
    }
    cx.blocking(move |cx| {
        let window = Some(aim.require(cx)?.id);
        let press = |keys: Vec<Key>| {
            stoppable(cx, |stop| {
                cx.desktop()
                    .press_chords(&[Chord(keys)], Duration::ZERO, window, stop)
            })
        };
        observe.around(cx, window, || {
            press(vec![cx.desktop().shortcut_key(), Key::Character('l')])?;
            stoppable(cx, |stop| cx.desktop().type_text(&url, window, stop))?;
            // The browser may have completed it to a longer address from its history.
            press(vec![Key::Delete]).and_then(|()| press(vec![Key::Enter]))?;
            Ok(Navigated { hwnd: window.map_or(0, |id| id.0) })
        })
    })
    .await
}
