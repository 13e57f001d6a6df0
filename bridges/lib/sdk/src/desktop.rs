//! Typed requests for the desktop's ordinary verbs, for [`Cx::send`](crate::Cx::send).
//!
//! Each has the arguments and result fields that the bundled bridges use. Any other verb or
//! argument is within reach of [`Cx::call`](crate::Cx::call), or of a [`Callback`] of your own.

use std::path::PathBuf;

use adom_protocol::Fields;
use adom_protocol::args::Nothing;
use adom_protocol::bridge::{Area, Callback};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Reads the daemon's status.
#[derive(Debug, Serialize)]
pub struct GetStatus {}

impl Callback for GetStatus {
    const VERB: &'static str = "status";
    type Output = Status;
}

/// The result of [`GetStatus`].
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    /// The state of the owner's computer.
    pub desktop: DesktopStatus,
}

/// The state of the owner's computer.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct DesktopStatus {
    /// Whether the owner has paused all agents' calls.
    pub paused: bool,
    /// The kind of graphical session, which is `none` on a computer without one.
    pub session: Option<String>,
    /// The owner's standard folders.
    pub paths: StandardFolders,
}

impl DesktopStatus {
    /// Says whether the computer is known to have no screen to show a window on.
    pub fn is_headless(&self) -> bool {
        self.session.as_deref() == Some("none")
    }
}

/// The owner's standard folders.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StandardFolders {
    /// The Downloads folder.
    pub downloads: PathBuf,
}

/// Lists the windows of all applications.
#[derive(Debug, Serialize)]
pub struct ListWindows {}

impl Callback for ListWindows {
    const VERB: &'static str = "desktop_list_windows";
    type Output = WindowList;
}

/// The result of [`ListWindows`].
#[derive(Debug, Deserialize)]
pub struct WindowList {
    /// The desktop's windows, topmost first.
    #[serde(default)]
    pub windows: Vec<ListedWindow>,
}

/// One window of any application.
#[derive(Debug, Deserialize)]
pub struct ListedWindow {
    /// The window's id.
    pub hwnd: u64,
    /// The text of its title bar.
    #[serde(default)]
    pub title: String,
    /// The id of its process, if known.
    pub pid: Option<u32>,
}

/// Flashes a window, to draw the owner's attention to it.
#[derive(Debug, Serialize)]
pub struct FlashWindow {
    /// The window's id.
    pub hwnd: u64,
}

impl Callback for FlashWindow {
    const VERB: &'static str = "desktop_flash_window";
    type Output = Nothing;
}

/// Does to a window what a button of its title bar does.
#[derive(Debug, Serialize)]
pub struct ActOnWindow {
    /// The window's id.
    pub hwnd: u64,
    /// What to do to the window.
    pub action: WindowAction,
}

impl Callback for ActOnWindow {
    const VERB: &'static str = "desktop_ui_window";
    type Output = Nothing;
}

/// What [`ActOnWindow`] can do.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WindowAction {
    /// Hides the window in the task bar or dock.
    Minimize,
    /// Makes the window fill its screen.
    Maximize,
    /// Undoes minimizing or maximizing.
    Restore,
    /// Asks the window to close. Its application may ask the owner first.
    Close,
}

/// Takes a screenshot of one window.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScreenshotWindow {
    /// The window's id.
    pub hwnd: u64,
    /// The part of the screen to keep. By default it is the whole window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Area>,
    /// The longest side of the reduced picture, in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resize_max: Option<u32>,
}

impl Callback for ScreenshotWindow {
    const VERB: &'static str = "desktop_screenshot_window";
    type Output = Screenshot;
}

/// A picture of one window.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    /// The window's id.
    pub hwnd: u64,
    /// The window's title.
    pub title: String,
    /// The picture, reduced to a size that a model can read.
    #[serde(alias = "safePath")]
    pub local_safe_path: PathBuf,
    /// The picture at full size.
    #[serde(alias = "fullPath")]
    pub local_full_path: PathBuf,
    /// How the picture's pixels map to the screen, for desktop_click.
    pub coord_map: Fields,
    /// The width and height of the full picture.
    #[serde(skip_serializing)]
    #[schemars(skip)]
    pub full_size: [u32; 2],
    /// The width and height of the reduced picture.
    #[serde(skip_serializing)]
    #[schemars(skip)]
    pub safe_size: [u32; 2],
}

/// Clicks a point of the screen, which must lie in the given window.
#[derive(Debug, Serialize)]
pub struct Click {
    /// The window's id.
    pub hwnd: u64,
    /// The point's distance from the left of the screen.
    pub x: f64,
    /// The point's distance from the top of the screen.
    pub y: f64,
}

impl Callback for Click {
    const VERB: &'static str = "desktop_click";
    type Output = Nothing;
}

/// Presses chords in a window, one after another.
#[derive(Debug, Serialize)]
pub struct PressKeys<'a> {
    /// The window's id.
    pub hwnd: u64,
    /// The chords, such as `enter` or `ctrl+s`.
    pub keys: Vec<&'a str>,
}

impl Callback for PressKeys<'_> {
    const VERB: &'static str = "desktop_press_key";
    type Output = Nothing;
}

/// Types text into a window.
#[derive(Debug, Serialize)]
pub struct TypeText<'a> {
    /// The window's id.
    pub hwnd: u64,
    /// The text to type.
    pub text: &'a str,
}

impl Callback for TypeText<'_> {
    const VERB: &'static str = "desktop_type";
    type Output = Nothing;
}

/// Lists the web browsers that are installed.
#[derive(Debug, Serialize)]
pub struct ListBrowsers {}

impl Callback for ListBrowsers {
    const VERB: &'static str = "desktop_list_browsers";
    type Output = BrowserList;
}

/// The result of [`ListBrowsers`].
#[derive(Debug, Deserialize)]
pub struct BrowserList {
    /// The browsers that were found.
    pub browsers: Vec<InstalledBrowser>,
}

/// A web browser on the owner's computer.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InstalledBrowser {
    /// Its short name, such as `chrome`.
    pub name: String,
    /// Its version, if that could be read.
    pub version: Option<String>,
    /// Its executable, or on macOS its application bundle.
    pub exe_path: PathBuf,
    /// The folder that holds the owner's profiles, if there is one.
    pub data_dir: Option<PathBuf>,
    /// The owner's profiles.
    pub profiles: Vec<BrowserProfile>,
}

/// One of the owner's profiles in a browser.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserProfile {
    /// The name by which the browser's command line selects it.
    pub id: String,
    /// Whether the browser opens it when no profile is named.
    #[serde(default)]
    pub is_default: bool,
}
