//! The windows of a bridge's application, through the daemon's verbs and with the caller's identity.

use std::path::PathBuf;
use std::time::Duration;

pub use adom_protocol::bridge::{AppWindow, Area};
use adom_protocol::bridge::{AppWindows, Wants};
use adom_protocol::text::clipped;
use adom_protocol::{Class, Code, Error, Fields, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Cx;

/// Between looks at an application that offers nothing to wait on.
pub const GLANCE: Duration = Duration::from_millis(150);

const MAX_SHOTS: usize = 12;
const MAX_BUTTONS: usize = 12;

/// A picture in the scratch folder. At the top of a result or in its `screenshots`, it reaches the caller.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shot {
    pub hwnd: u64,
    pub title: String,
    #[serde(alias = "safePath")]
    pub local_safe_path: PathBuf,
    #[serde(alias = "fullPath")]
    pub local_full_path: PathBuf,
    /// For desktop_click.
    pub coord_map: Fields,
    #[serde(skip_serializing)]
    #[schemars(skip)]
    pub full_size: [u32; 2],
    #[serde(skip_serializing)]
    #[schemars(skip)]
    pub safe_size: [u32; 2],
}

/// What a dialog says and offers. Both are empty where the desktop cannot read controls.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Dialog {
    pub hwnd: u64,
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buttons: Vec<String>,
    /// It shows progress, and will go by itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub working: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Control {
    role: String,
    name: String,
    children: Vec<Control>,
}

impl Dialog {
    fn note(&mut self, control: Control) {
        match control.role.as_str() {
            "text" | "radiobutton" | "checkbox" => self.text.extend([&control.name, "\n"]),
            "button" if !control.name.is_empty() => self.buttons.push(control.name),
            "progressbar" => self.working = true,
            _ => {}
        }
        control.children.into_iter().for_each(|child| self.note(child));
    }
}

/// Whether a chord, however it is spelt, could put a character in a field.
fn types(chord: &str) -> bool {
    let chord = chord.to_lowercase();
    let mut names = chord.split('+').map(str::trim);
    !names
        .clone()
        .any(|name| ["ctrl", "control", "alt", "cmd", "command"].contains(&name))
        && names.any(|name| {
            name.chars().nth(1).is_none()
                || name.contains(|c: char| !c.is_ascii())
                || name == "plus"
        })
}

impl Cx {
    /// Those that the manifest's `detect.windows` names, topmost first.
    pub async fn windows(&self) -> Result<Vec<AppWindow>> {
        self.call("bridge_windows", json!({}))
            .await
            .map(|AppWindows { windows }| windows)
    }

    /// One of the application's windows, and no other's.
    pub async fn window(&self, hwnd: u64) -> Result<AppWindow> {
        self.windows()
            .await?
            .into_iter()
            .find(|window| window.hwnd == hwnd)
            .ok_or_else(|| {
                Error::new(Code::WINDOW_NOT_FOUND, format!("The application has no window {hwnd}."))
            })
    }

    pub async fn has_window(&self, hwnd: u64) -> Result<bool> {
        Ok(self.windows().await?.iter().any(|window| window.hwnd == hwnd))
    }

    pub async fn capture(&self, hwnd: u64) -> Result<Shot> {
        self.capture_with(json!({ "hwnd": hwnd })).await
    }

    /// With any arguments of `desktop_screenshot_window`.
    pub async fn capture_with(&self, args: impl Serialize) -> Result<Shot> {
        let mut shot: Shot = self.call("desktop_screenshot_window", args).await?;
        let (hwnd, is_one_file) = (shot.hwnd, shot.local_safe_path == shot.local_full_path);
        for (path, size) in
            [(&mut shot.local_full_path, "full"), (&mut shot.local_safe_path, "safe")]
        {
            let name = format!("{hwnd}.{}.png", if is_one_file { "full" } else { size });
            tokio::fs::copy(&path, self.scratch().join(&name)).await?;
            *path = name.into();
        }
        Ok(shot)
    }

    /// Leaves out those that close meanwhile.
    pub async fn capture_all(&self, hwnds: impl IntoIterator<Item = u64>) -> Result<Vec<Shot>> {
        let (mut shots, hwnds) = (Vec::new(), Vec::from_iter(hwnds));
        if hwnds.len() > MAX_SHOTS {
            self.note("windowsLeftOut", &hwnds[MAX_SHOTS..]);
        }
        for hwnd in hwnds.into_iter().take(MAX_SHOTS) {
            match self.capture(hwnd).await {
                Err(error) if error.code == Code::WINDOW_NOT_FOUND => {}
                shot => shots.push(shot?),
            }
        }
        Ok(shots)
    }

    pub async fn read_dialog(&self, window: &AppWindow) -> Dialog {
        #[derive(Deserialize)]
        struct Tree {
            tree: Control,
        }
        let mut dialog =
            Dialog { hwnd: window.hwnd, title: window.title.clone(), ..Dialog::default() };
        let asked = json!({ "hwnd": window.hwnd, "maxNodes": 200 });
        self.call("desktop_ui_tree", asked)
            .await
            .into_iter()
            .for_each(|Tree { tree }| dialog.note(tree));
        if dialog.buttons.len() > MAX_BUTTONS {
            dialog.buttons.splice(MAX_BUTTONS.., ["…".into()]);
        }
        Dialog { text: clipped(dialog.text.trim(), 1000), ..dialog }
    }

    /// A chord that the system would take for itself needs `input`.
    pub async fn press(&self, hwnd: u64, keys: &[impl Serialize]) -> Result<()> {
        self.call::<Fields>("desktop_press_key", json!({ "hwnd": hwnd, "keys": keys }))
            .await
            .map(drop)
    }

    /// For an agent's own keys, in a window where typed text could be a path or a program. Such text needs `input`.
    pub async fn press_without_typing(&self, hwnd: u64, keys: &[String]) -> Result<()> {
        if keys.iter().any(|chord| types(chord)) {
            let show =
                Some(format!("Type into one of the application's windows: {}", keys.join(" ")));
            self.need(Wants { classes: vec![Class::Input], show, ..Wants::default() })
                .await?;
        }
        self.press(hwnd, keys).await
    }

    /// With Command on a Mac, and Control elsewhere.
    pub async fn shortcut(&self, hwnd: u64, key: &str) -> Result<()> {
        self.press(
            hwnd,
            &[format!("{}+{key}", if cfg!(target_os = "macos") { "cmd" } else { "ctrl" })],
        )
        .await
    }

    pub async fn type_into(&self, hwnd: u64, text: &str) -> Result<()> {
        self.call::<Fields>("desktop_type", json!({ "hwnd": hwnd, "text": text }))
            .await
            .map(drop)
    }

    /// As its close button does, so the application may ask first.
    pub async fn ask_to_close(&self, hwnd: u64) -> Result<()> {
        match self
            .call::<Fields>("desktop_ui_window", json!({ "hwnd": hwnd, "action": "close" }))
            .await
        {
            Err(error) if error.code != Code::WINDOW_NOT_FOUND => Err(error),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::types;

    #[test]
    fn no_spelling_of_a_character_passes_for_a_shortcut() {
        assert!(
            ["a", " a", "a+a", "Shift + a", "+", "shift++", "PLUS", "İ", "enter+a"]
                .into_iter()
                .all(types)
        );
        assert!(
            !["enter", "shift+tab", "Ctrl + s", "alt+3", "f8"]
                .into_iter()
                .any(types)
        );
    }
}
