//! The verbs that start and stop the recording of a tab.

use adom_bridge_sdk::{Class, Code, Cx, Error, Nothing, Result, Transfer, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use super::declare::spec;
use crate::call::{TabArgs, TabCall};
use crate::cdp::decode_base64;
use crate::cdp::page::{CaptureScreenshot, ImageFormat, StartScreencast, StopScreencast};
use crate::page::{Recording, Tab};

const VIDEO_FILE: &str = "recording.mp4";
const JPEG_QUALITY: u8 = 80;

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![Verb::new(start_spec(), start), Verb::new(stop_spec(), stop)]
}

fn start_spec() -> VerbSpec {
    let summary = "Start recording a tab, for 30 minutes at most. It needs ffmpeg on the desktop.";
    spec("browser_record_start", summary).changes().class(Class::Private)
}

async fn start(cx: Cx, args: TabArgs) -> Result<Nothing> {
    let call = TabCall::with_page_access(cx, &args).await?;

    // A page that does not change sends no picture, so the video needs one to begin with.
    let command = CaptureScreenshot {
        format: ImageFormat::Jpeg,
        optimize_for_speed: false,
        capture_beyond_viewport: false,
        clip: None,
    };
    let first_picture = decode_base64(&call.tab.send(command).await?.data)?;

    let folder = call.browser().files_folder(call.cx.host.data_folder())?;
    let file = NamedTempFile::new_in(folder)?.into_temp_path();
    start_unless_recording(&call.tab, first_picture, file)?;

    let screencast = StartScreencast { format: ImageFormat::Jpeg, quality: JPEG_QUALITY };
    call.tab.send(screencast).await?;
    Ok(Nothing {})
}

fn start_unless_recording(tab: &Tab, first_picture: Vec<u8>, file: TempPath) -> Result<()> {
    let mut recording = tab.recording.lock();
    if recording.is_some() {
        return Err(Error::new(Code::ALREADY_RECORDING, "The tab is being recorded.")
            .hint("browser_record_stop ends that."));
    }
    *recording = Some(Recording::start(first_picture, file)?);
    Ok(())
}

fn stop_spec() -> VerbSpec {
    spec("browser_record_stop", "End a tab's recording, and give the MP4.")
        .example(r#"{"saveTo":"."}"#)
        .changes()
        .transfer(Transfer::Optional)
        .timeout(120)
}

#[derive(Deserialize, JsonSchema)]
struct StopArgs {
    /// A folder on your machine for the video.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
struct StopResult {
    /// The video's length.
    seconds: f64,
}

async fn stop(cx: Cx, args: StopArgs) -> Result<StopResult> {
    let call = TabCall::without_content(cx, &args.tab).await?;
    let recording = call.tab.recording.lock().take();
    let Some(recording) = recording else {
        return Err(Error::new(Code::NOT_RECORDING, "The tab is not being recorded."));
    };

    call.tab.send_and_forget(StopScreencast {});
    let video = recording.finish().await?;
    std::fs::rename(&video.file, call.cx.scratch().join(VIDEO_FILE))?;
    call.cx.deliver(VIDEO_FILE);
    Ok(StopResult { seconds: video.seconds })
}
