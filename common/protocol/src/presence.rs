//! The messages between the daemon and its presence process, which shows the tray item,
//! notifications and overlays.
//!
//! Each message is one line of JSON. Positions are in physical pixels, across all monitors.
//!
//! The daemon sends [`Order`]s, and the presence process sends [`Report`]s.

use serde::{Deserialize, Serialize};

/// A message from the daemon to the presence process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// Shows the tray item, or changes it.
    Tray(Tray),
    /// Removes the tray item.
    NoTray,
    /// Shows a notification, in place of any with the same key.
    Notify {
        /// The number that the answering [`Report::Done`] repeats.
        serial: u64,
        /// What to show.
        notification: Notification,
    },
    /// Removes a notification.
    Withdraw {
        /// The notification's key.
        key: u64,
    },
    /// Replaces all overlays.
    Overlays {
        /// The number that the answering [`Report::Done`] repeats, once the scene is on show.
        serial: u64,
        /// Everything that is to be on show.
        scene: Scene,
    },
}

/// A message from the presence process to the daemon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    /// An order has been carried out, or has failed.
    Done {
        /// The order's number.
        serial: u64,
        /// If it failed, a sentence that names the cause and any remedy.
        failure: Option<String>,
        /// After [`Order::Overlays`], the id of the window that shows the cursor, if it has one.
        cursor_window: Option<u64>,
    },
    /// Whether the desktop shows the tray item. It follows the first [`Order::Tray`], and is sent
    /// again whenever the answer changes.
    HasTray(bool),
    /// The owner chose something from the tray item's menu.
    Chose(MenuChoice),
    /// The owner answered a notification. It is sent at most once for each.
    Answered {
        /// The notification's key.
        key: u64,
        /// What the owner did.
        answer: Answer,
    },
}

/// How the tray item looks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tray {
    /// The state that its icon shows.
    #[serde(rename = "mood")]
    pub state: TrayState,
    /// The tooltip, which is also the menu's first line.
    pub status: String,
}

/// The daemon's state, as the tray icon shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TrayState {
    /// No agent is at work.
    Idle,
    /// An agent is at work.
    Active,
    /// A prompt is waiting for the owner's answer.
    Waiting,
    /// The owner has paused all agents.
    Paused,
}

/// An item of the tray's menu.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MenuChoice {
    /// Opens the main window.
    Open,
    /// Shows the waiting prompt. It is offered only while there is one.
    Review,
    /// Pauses all agents.
    Pause,
    /// Ends the pause.
    Resume,
    /// Stops the daemon.
    Quit,
}

/// A desktop notification. All its text is plain, and must never be read as markup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notification {
    /// The number by which it is replaced, withdrawn and answered.
    pub key: u64,
    /// Its heading.
    pub title: String,
    /// The text under the heading.
    pub body: String,
    /// The labels of its buttons.
    pub buttons: Vec<String>,
    /// Whether it stays on show until it is answered.
    pub is_urgent: bool,
}

/// What the owner did with a notification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// They pressed the button with this index.
    Button(usize),
    /// They clicked the notification itself.
    Opened,
    /// They closed it.
    Dismissed,
}

/// Everything that is drawn over the owner's screen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    /// The captions to show.
    pub captions: Vec<Caption>,
    /// The agent's cursor, if it is on show.
    pub cursor: Option<Cursor>,
    /// The areas in which nothing may be drawn, each as `[x, y, width, height]`.
    pub keep_clear: Vec<[i32; 4]>,
}

/// A line of text that is drawn over the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caption {
    /// The name that tells it from other captions.
    pub id: String,
    /// What it says.
    pub text: String,
    /// The size of its letters, in logical pixels.
    pub font_size: u16,
    /// Where its middle is, as fractions of the primary monitor's width and height. A caption that
    /// would not fit there is moved inwards.
    pub middle: [f32; 2],
}

/// A second pointer that shows the owner where the agent is pointing. It glides when it moves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    /// The position of its tip, as `[x, y]`.
    pub tip: [i32; 2],
    /// The text beside it.
    pub label: String,
}
