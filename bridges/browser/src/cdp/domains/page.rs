//! The `Page` domain: navigation, dialogs, screenshots and printing.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// Starts the reports of navigations and dialogs.
#[derive(Serialize)]
pub struct Enable {}

impl Command for Enable {
    const METHOD: &'static str = "Page.enable";
    type Reply = IgnoredAny;
}

/// A frame that has a new document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameInfo {
    pub id: String,
    /// The id of the request that brought the document, if one did.
    #[serde(default)]
    pub loader_id: String,
    /// The document's address, without its fragment.
    pub url: String,
    /// The rest of the address from `#` on, which may be empty.
    #[serde(default)]
    pub url_fragment: String,
    /// The address that failed to load, if the frame shows the browser's error page.
    pub unreachable_url: Option<String>,
}

/// Where the new page will be shown, when a page asks to navigate.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Disposition {
    CurrentTab,
    /// A new tab, a new window or a download.
    #[serde(other)]
    Elsewhere,
}

/// Goes to an address. The reply comes when the server has answered, before the page has loaded.
#[derive(Serialize)]
pub struct Navigate<'a> {
    pub url: &'a str,
}

impl Command for Navigate<'_> {
    const METHOD: &'static str = "Page.navigate";
    type Reply = Navigation;
}

/// The reply to [`Navigate`].
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Navigation {
    /// Whether the address led to a download, which leaves the tab where it was.
    pub is_download: bool,
    /// The cause of a failure, such as `net::ERR_NAME_NOT_RESOLVED`.
    pub error_text: Option<String>,
}

/// Loads the page again. The reply comes before loading has begun.
#[derive(Serialize)]
pub struct Reload {}

impl Command for Reload {
    const METHOD: &'static str = "Page.reload";
    type Reply = IgnoredAny;
}

/// Lists the pages that the back and forward buttons lead to.
#[derive(Serialize)]
pub struct GetNavigationHistory {}

impl Command for GetNavigationHistory {
    const METHOD: &'static str = "Page.getNavigationHistory";
    type Reply = NavigationHistory;
}

/// A tab's history.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NavigationHistory {
    current_index: isize,
    entries: Vec<HistoryEntry>,
}

impl NavigationHistory {
    /// Returns the entry that is `steps` after the current one. Negative `steps` count backwards.
    pub fn entry_at(&self, steps: isize) -> Option<&HistoryEntry> {
        let current = usize::try_from(self.current_index).ok()?;
        self.entries.get(current.checked_add_signed(steps)?)
    }
}

/// One page of a tab's history.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HistoryEntry {
    pub id: i64,
}

/// Goes to a page of the tab's history. The reply comes before loading has begun.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NavigateToHistoryEntry {
    pub entry_id: i64,
}

impl Command for NavigateToHistoryEntry {
    const METHOD: &'static str = "Page.navigateToHistoryEntry";
    type Reply = IgnoredAny;
}

/// Answers the page's open dialog.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HandleJavaScriptDialog<'a> {
    pub accept: bool,
    /// The text to enter, if the dialog is JavaScript's `prompt()`.
    pub prompt_text: &'a str,
}

impl Command for HandleJavaScriptDialog<'_> {
    const METHOD: &'static str = "Page.handleJavaScriptDialog";
    type Reply = IgnoredAny;
}

/// Measures the page.
#[derive(Serialize)]
pub struct GetLayoutMetrics {}

impl Command for GetLayoutMetrics {
    const METHOD: &'static str = "Page.getLayoutMetrics";
    type Reply = LayoutMetrics;
}

/// The reply to [`GetLayoutMetrics`].
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LayoutMetrics {
    pub css_layout_viewport: LayoutViewport,
}

/// The size of the view without its scroll bars, in CSS pixels.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LayoutViewport {
    pub client_width: f64,
    pub client_height: f64,
}

/// A rectangle, in CSS pixels.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// A file format for pictures.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageFormat {
    Png,
    Jpeg,
}

/// Takes a picture of the view, or of a part of the page.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CaptureScreenshot {
    pub format: ImageFormat,
    /// Whether to compress less, to finish sooner.
    pub optimize_for_speed: bool,
    /// Whether `clip` may reach outside the view.
    pub capture_beyond_viewport: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip: Option<Clip>,
}

impl Command for CaptureScreenshot {
    const METHOD: &'static str = "Page.captureScreenshot";
    type Reply = Screenshot;
}

/// The part of a page that a screenshot shows.
#[derive(Serialize)]
pub struct Clip {
    /// The part, measured from the page's top left corner.
    #[serde(flatten)]
    pub rect: Rect,
    /// The factor by which the picture is resized.
    pub scale: f64,
}

/// The reply to [`CaptureScreenshot`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Screenshot {
    /// The picture, in Base64.
    pub data: String,
}

/// Starts sending a picture whenever the page changes.
#[derive(Serialize)]
pub struct StartScreencast {
    pub format: ImageFormat,
    /// The JPEG quality, from 0 to 100.
    pub quality: u8,
}

impl Command for StartScreencast {
    const METHOD: &'static str = "Page.startScreencast";
    type Reply = IgnoredAny;
}

/// Acknowledges a screencast's picture. The browser waits for this before it sends more.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AcknowledgeScreencastFrame {
    /// The number that came with the picture. The protocol calls it `sessionId`, but it is not the
    /// id of a session.
    #[serde(rename = "sessionId")]
    pub frame_number: i64,
}

impl Command for AcknowledgeScreencastFrame {
    const METHOD: &'static str = "Page.screencastFrameAck";
    type Reply = IgnoredAny;
}

/// Stops the screencast.
#[derive(Serialize)]
pub struct StopScreencast {}

impl Command for StopScreencast {
    const METHOD: &'static str = "Page.stopScreencast";
    type Reply = IgnoredAny;
}

/// Prints the page to a PDF.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PrintToPdf<'a> {
    pub landscape: bool,
    /// The pages to print, such as `1-3,5`. The empty string means all.
    pub page_ranges: &'a str,
    #[serde(flatten)]
    pub paper: PaperSize,
    pub print_background: bool,
    pub transfer_mode: TransferMode,
}

impl Command for PrintToPdf<'_> {
    const METHOD: &'static str = "Page.printToPDF";
    type Reply = PrintedPdf;
}

/// The size of a sheet of paper, in inches.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PaperSize {
    paper_width: f64,
    paper_height: f64,
}

impl PaperSize {
    pub const A4: Self = Self { paper_width: 8.27, paper_height: 11.69 };
    pub const LETTER: Self = Self { paper_width: 8.5, paper_height: 11.0 };
}

/// How the browser hands over a PDF.
#[derive(Serialize)]
pub enum TransferMode {
    /// The PDF is a stream of the `IO` domain, so that no one message is huge.
    ReturnAsStream,
}

/// The reply to [`PrintToPdf`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PrintedPdf {
    /// The handle of the PDF's stream.
    pub stream: String,
}

/// Lists the frames that one protocol session reaches.
#[derive(Serialize)]
pub struct GetFrameTree {}

impl Command for GetFrameTree {
    const METHOD: &'static str = "Page.getFrameTree";
    type Reply = FrameTreeReply;
}

/// The reply to [`GetFrameTree`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTreeReply {
    pub frame_tree: FrameTree,
}

/// A frame, and those inside it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTree {
    frame: FrameInfo,
    #[serde(default)]
    child_frames: Vec<FrameTree>,
}

impl FrameTree {
    /// Returns the frame with this id, at any depth.
    pub fn find(&self, id: &str) -> Option<&FrameInfo> {
        if self.frame.id == id {
            return Some(&self.frame);
        }
        self.child_frames.iter().find_map(|child| child.find(id))
    }
}
