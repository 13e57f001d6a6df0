//! Reading what a dialog says and which buttons it offers.

use adom_log::LogError;
use adom_protocol::bridge::AppWindow;
use adom_protocol::text::clipped;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Cx;
use crate::controls::{Control, ReadControls, Role};

const MAX_CONTROLS: usize = 200;
const MAX_BUTTONS: usize = 12;
const MAX_TEXT_CHARS: usize = 1000;

/// What a dialog says and offers. Both are empty where the desktop cannot read controls.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Dialog {
    /// The dialog's window id.
    pub hwnd: u64,
    /// The dialog's title.
    pub title: String,
    /// Its labels and choices, one a line.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The names of its buttons.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buttons: Vec<String>,
    /// Whether it shows progress, and so will close by itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub working: bool,
}

impl Dialog {
    /// Adds what a control and its descendants show.
    fn add_control(&mut self, control: Control) {
        match control.role {
            Role::Text | Role::RadioButton | Role::CheckBox => {
                self.text.push_str(&control.name);
                self.text.push('\n');
            }
            Role::Button if !control.name.is_empty() => self.buttons.push(control.name),
            Role::ProgressBar => self.working = true,
            _ => {}
        }
        for child in control.children {
            self.add_control(child);
        }
    }
}

impl Cx {
    /// Reads a dialog's text and buttons. If they cannot be read, it gives only the id and title.
    pub async fn read_dialog(&self, window: &AppWindow) -> Dialog {
        let mut dialog =
            Dialog { hwnd: window.hwnd, title: window.title.clone(), ..Dialog::default() };

        let request = ReadControls { hwnd: window.hwnd, max_nodes: MAX_CONTROLS };
        let controls = self.send(request).await.or_debug("cannot read a dialog's controls");
        if let Some(controls) = controls {
            dialog.add_control(controls.tree);
        }

        if dialog.buttons.len() > MAX_BUTTONS {
            dialog.buttons.truncate(MAX_BUTTONS);
            dialog.buttons.push("…".to_owned());
        }
        dialog.text = clipped(dialog.text.trim(), MAX_TEXT_CHARS);
        dialog
    }
}
