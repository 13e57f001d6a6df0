//! `fusion_take_screenshot` has Fusion draw its 3D view into a PNG.

use std::ops::RangeInclusive;

use adom_bridge_sdk::{Cx, Error, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;

use super::spec::export_spec;
use crate::addin::Fusion;
use crate::addin::operations::{CaptureView, FitView};
use crate::addin::staging::StagingFolder;
use crate::names::safe_file_name;
use crate::output::{OutputArgs, SavedFile};

const DEFAULT_WIDTH: u32 = 1920;
const DEFAULT_HEIGHT: u32 = 1080;
const SIZE_RANGE_PIXELS: RangeInclusive<u32> = 16..=8192;

pub fn verb() -> Verb {
    let summary = "Draw the active 3D view as a PNG, at any size and from any side.";
    Verb::new(export_spec("fusion_take_screenshot", summary), run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    output: OutputArgs,
    /// The width in pixels. Default 1920, at most 8192.
    width: Option<u32>,
    /// The height in pixels. Default 1080, at most 8192.
    height: Option<u32>,
    /// The side to look from, which turns the owner's view too. Default: as it is.
    orientation: Option<Orientation>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Orientation {
    Home,
    Front,
    Back,
    Top,
    Bottom,
    Left,
    Right,
}

impl Orientation {
    fn api_name(self) -> &'static str {
        match self {
            Self::Home => "Home",
            Self::Front => "Front",
            Self::Back => "Back",
            Self::Top => "Top",
            Self::Bottom => "Bottom",
            Self::Left => "Left",
            Self::Right => "Right",
        }
    }
}

async fn run(cx: Cx, args: Args) -> Result<SavedFile> {
    let width = args.width.unwrap_or(DEFAULT_WIDTH);
    let height = args.height.unwrap_or(DEFAULT_HEIGHT);
    let is_valid_size = SIZE_RANGE_PIXELS.contains(&width) && SIZE_RANGE_PIXELS.contains(&height);
    if !is_valid_size {
        return Err(Error::invalid("`width` and `height` are from 16 to 8192."));
    }
    args.output.require_extension(&["png"])?;

    let fusion = Fusion::acquire(&cx).await?;
    let staging = StagingFolder::new(&cx)?;
    let state = fusion.state().await?;
    let document_name = safe_file_name(&state.require_3d_document()?.name);

    if let Some(orientation) = args.orientation {
        fusion
            .run(FitView { orientation: Some(orientation.api_name()) })
            .await?;
    }
    let path = staging.path("view.png");
    fusion.run(CaptureView { path: path.clone(), width, height }).await?;
    args.output
        .save_file(&cx, &format!("{document_name}.png"), path.as_ref())
        .await
}
