//! What the daemon and the process that shows its tray item, notifications and overlays say to each other, as one line
//! of JSON each. Positions are in physical pixels of the whole desktop.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// Shows the tray item, or changes it.
    Tray(Tray),
    NoTray,
    /// Replaces any of the same key. It is answered with [`Report::Done`].
    Notify {
        serial: u64,
        notification: Notification,
    },
    Withdraw {
        key: u64,
    },
    /// All that is to be on show from now on. It is answered with [`Report::Done`] once it is.
    Overlays {
        serial: u64,
        scene: Scene,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    /// `failure` is a sentence that names the cause, and the remedy if there is one.
    Done {
        serial: u64,
        failure: Option<String>,
        /// After [`Order::Overlays`], the window that shows the cursor, where windows have ids.
        cursor_window: Option<u64>,
    },
    /// Whether the desktop shows the tray item. It follows the first [`Order::Tray`], and any change.
    HasTray(bool),
    Chose(MenuChoice),
    /// Sent at most once for a notification.
    Answered {
        key: u64,
        answer: Answer,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tray {
    pub mood: Mood,
    /// The tooltip, and the menu's first line.
    pub status: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mood {
    Idle,
    Active,
    Waiting,
    Paused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MenuChoice {
    Open,
    /// Offered while waiting.
    Review,
    Pause,
    Resume,
    Quit,
}

/// Its text is plain, and is never to be read as markup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notification {
    pub key: u64,
    pub title: String,
    pub body: String,
    pub buttons: Vec<String>,
    /// It stays until it is answered.
    pub is_urgent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Button(usize),
    /// The notification itself was clicked.
    Opened,
    Dismissed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub captions: Vec<Caption>,
    pub cursor: Option<Cursor>,
    /// Nothing is drawn in these, each an x, a y, a width and a height.
    pub keep_clear: Vec<[i32; 4]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caption {
    pub id: String,
    pub text: String,
    /// In logical pixels.
    pub font_size: u16,
    /// Its middle, as fractions of the primary monitor. It is moved in as far as it takes to fit, with a margin.
    pub middle: [f32; 2],
}

/// When it moves, it glides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub tip: [i32; 2],
    pub label: String,
}
