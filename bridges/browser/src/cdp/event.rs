//! The events that the bridge reads, with only the fields that it uses.
//!
//! A *target* is a tab, a frame in a process of its own, or a worker. A *protocol session* is the
//! channel that carries one target's commands and events.

use serde::Deserialize;

use super::domains::browser::{DownloadProgress, DownloadStart};
use super::domains::diagnostics::LogEntry;
use super::domains::fetch::PausedRequest;
use super::domains::input::DragData;
use super::domains::network::RequestUpdate;
use super::domains::page::{Disposition, FrameInfo};
use super::domains::runtime::{ExceptionDetails, RemoteObject};
use super::domains::target::TargetInfo;

/// A message that the browser sends without being asked.
#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Event {
    /// A tab, a frame or a worker has a new protocol session.
    #[serde(rename = "Target.attachedToTarget")]
    Attached { session_id: String, target_info: TargetInfo },

    /// A protocol session has ended.
    #[serde(rename = "Target.detachedFromTarget")]
    Detached { session_id: String },

    /// A target has appeared, which has no protocol session yet.
    #[serde(rename = "Target.targetCreated")]
    TargetCreated { target_info: TargetInfo },

    /// A target has a new address or title.
    #[serde(rename = "Target.targetInfoChanged")]
    TargetChanged { target_info: TargetInfo },

    /// A download is about to start.
    #[serde(rename = "Browser.downloadWillBegin")]
    DownloadStarting(DownloadStart),

    /// A download has advanced or ended.
    #[serde(rename = "Browser.downloadProgress")]
    DownloadProgress(DownloadProgress),

    /// An intercepted request waits to be continued or failed.
    #[serde(rename = "Fetch.requestPaused")]
    RequestPaused(PausedRequest),

    /// A page has asked to go elsewhere, as when a link is clicked.
    #[serde(rename = "Page.frameRequestedNavigation")]
    NavigationRequested { frame_id: String, disposition: Disposition, url: String },

    /// A frame has begun to load.
    #[serde(rename = "Page.frameStartedLoading")]
    StartedLoading { frame_id: String },

    /// A frame has finished loading, or has given up.
    #[serde(rename = "Page.frameStoppedLoading")]
    StoppedLoading { frame_id: String },

    /// A frame has a new address and the same document.
    #[serde(rename = "Page.navigatedWithinDocument")]
    NavigatedWithinDocument { frame_id: String, url: String },

    /// A frame has a new document.
    #[serde(rename = "Page.frameNavigated")]
    Navigated { frame: FrameInfo },

    /// A page is opening an alert, confirm, prompt or leave-this-page dialog.
    #[serde(rename = "Page.javascriptDialogOpening")]
    DialogOpening {
        #[serde(rename = "type")]
        kind: String,
        message: String,
    },

    /// The page's dialog has been answered.
    #[serde(rename = "Page.javascriptDialogClosed")]
    DialogClosed {},

    /// A screencast has a new picture, whose `data` is in Base64.
    #[serde(rename = "Page.screencastFrame")]
    ScreencastFrame {
        #[serde(rename = "sessionId")]
        frame_number: i64,
        data: String,
    },

    /// The process of a tab or a frame has crashed.
    #[serde(rename = "Inspector.targetCrashed")]
    Crashed {},

    /// A crashed tab has been loaded again.
    #[serde(rename = "Inspector.targetReloadedAfterCrash")]
    ReloadedAfterCrash {},

    /// A page has started a drag that the operating system would otherwise take over.
    #[serde(rename = "Input.dragIntercepted")]
    DragIntercepted { data: DragData },

    /// A script has written to the console.
    #[serde(rename = "Runtime.consoleAPICalled")]
    ConsoleCalled {
        #[serde(rename = "type")]
        level: String,
        args: Vec<RemoteObject>,
    },

    /// A script has thrown an exception that nothing caught.
    #[serde(rename = "Runtime.exceptionThrown")]
    ExceptionThrown { exception_details: ExceptionDetails },

    /// The browser itself has written to the console.
    #[serde(rename = "Log.entryAdded")]
    LogEntryAdded { entry: LogEntry },

    /// A request has started, been redirected, been answered or failed.
    #[serde(
        rename = "Network.requestWillBeSent",
        alias = "Network.responseReceived",
        alias = "Network.loadingFailed"
    )]
    RequestUpdated(RequestUpdate),
}
