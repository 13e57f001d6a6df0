//! The verbs that make pictures and PDFs of a page.
//!
//! A screenshot is given at full size, and also at a *safe* size, which an AI model takes without
//! shrinking it. The *view* is the part of the page that the window shows.

use std::io::Cursor;

use adom_bridge_sdk::{Code, Cx, Error, Nothing, Result, Transfer, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::spec;
use crate::call::{TabArgs, TabCall};
use crate::cdp::decode_base64;
use crate::cdp::page::{
    CaptureScreenshot, Clip, ImageFormat, PaperSize, PrintToPdf, Rect, TransferMode,
};
use crate::cdp::runtime::Evaluate;
use crate::page::{Locator, Tab};

/// The longest side of the safe picture, in pixels. Models shrink anything larger.
const SAFE_SIDE: f64 = 1400.0;
/// The longest side of what is captured, in CSS pixels.
const MAX_SIDE: f64 = 16_000.0;

const FULL_FILE: &str = "full.png";
const SAFE_FILE: &str = "safe.png";
const PDF_FILE: &str = "page.pdf";

/// The JavaScript that gives a [`PageGeometry`].
const MEASURE_PAGE: &str = "({
  view: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
  page: {
    x: 0,
    y: 0,
    width: document.documentElement.scrollWidth,
    height: document.documentElement.scrollHeight,
  },
})";

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![Verb::new(screenshot_spec(), screenshot), Verb::new(pdf_spec(), pdf)]
}

fn screenshot_spec() -> VerbSpec {
    let notes = "Read localSafePath. A point in it, divided by `scale`, is a point for \
                 browser_click when the view was taken.";
    spec("browser_screenshot", "Take a picture of the view, the whole page or one element.")
        .notes(notes)
        .transfer(Transfer::Optional)
        .timeout(60)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ScreenshotArgs {
    /// Capture the whole page, and not just the view.
    #[serde(default)]
    full_page: bool,
    #[serde(flatten)]
    element: Locator,
    /// A folder on your machine for the picture. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ScreenshotResult {
    /// The picture, reduced to at most 1400 pixels a side.
    local_safe_path: &'static str,
    /// The picture at full size.
    local_full_path: &'static str,
    /// The full picture's width and height.
    full_size: [u32; 2],
    /// The reduced picture's pixels per CSS pixel.
    scale: f64,
    /// The page is longer than 16000 pixels, and the rest is left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

/// The view and the whole page, both measured from the page's top left corner.
#[derive(Deserialize)]
struct PageGeometry {
    view: Rect,
    page: Rect,
}

/// The part of a page to capture, measured from the page's top left corner.
struct Region {
    rect: Rect,
    /// Whether it is exactly the view, as opposed to the whole page or one element.
    is_view: bool,
}

async fn screenshot(cx: Cx, args: ScreenshotArgs) -> Result<ScreenshotResult> {
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    let mut region = choose_region(&call.tab, &args).await?;
    let truncated = region.rect.height > MAX_SIDE;
    region.rect.width = region.rect.width.min(MAX_SIDE);
    region.rect.height = region.rect.height.min(MAX_SIDE);

    let full_scale = 1.0;
    let [full_width, full_height] = save_picture(&call, &region, full_scale, FULL_FILE).await?;

    // A picture that is small enough serves as the safe one too.
    let mut safe_file = FULL_FILE;
    let mut safe_width = full_width;
    let longest_side = f64::from(full_width.max(full_height));
    if longest_side > SAFE_SIDE {
        let [width, _] = save_picture(&call, &region, SAFE_SIDE / longest_side, SAFE_FILE).await?;
        safe_file = SAFE_FILE;
        safe_width = width;
    }

    // The files are named within the call's scratch folder. The daemon hands them over, and
    // replaces these names with their new paths.
    Ok(ScreenshotResult {
        local_safe_path: safe_file,
        local_full_path: FULL_FILE,
        full_size: [full_width, full_height],
        scale: round_to_thousandths(f64::from(safe_width) / region.rect.width),
        truncated,
    })
}

async fn choose_region(tab: &Tab, args: &ScreenshotArgs) -> Result<Region> {
    if args.element.is_given() {
        return region_of_element(tab, &args.element).await;
    }
    let geometry = measure_page(tab).await?;
    if args.full_page {
        Ok(Region { rect: geometry.page, is_view: false })
    } else {
        Ok(Region { rect: geometry.view, is_view: true })
    }
}

async fn region_of_element(tab: &Tab, locator: &Locator) -> Result<Region> {
    let element = tab.find(locator).await?;
    let mut rect = element.scroll_into_view().await?;
    if rect.width < 1.0 || rect.height < 1.0 {
        return Err(Error::new(Code::ELEMENT_NOT_ACTIONABLE, "It is not visible."));
    }

    // The element's box is measured from the view's corner. A region starts from the page's corner.
    let view = measure_page(tab).await?.view;
    rect.x += view.x;
    rect.y += view.y;
    Ok(Region { rect, is_view: false })
}

async fn measure_page(tab: &Tab) -> Result<PageGeometry> {
    let command = Evaluate { return_by_value: true, ..Evaluate::new(MEASURE_PAGE) };
    let evaluation = tab.send(command).await?;
    serde_json::from_value(evaluation.result.value).map_err(Error::internal)
}

/// Saves a PNG of a region in the scratch folder, and returns its width and height.
async fn save_picture(call: &TabCall, region: &Region, scale: f64, name: &str) -> Result<[u32; 2]> {
    // With no clip, the browser captures the view at full size. Only a clip can carry a scale.
    let needs_clip = !region.is_view || scale < 1.0;
    let command = CaptureScreenshot {
        format: ImageFormat::Png,
        optimize_for_speed: true,
        capture_beyond_viewport: !region.is_view,
        clip: if needs_clip {
            Some(Clip { rect: region.rect, scale })
        } else {
            None
        },
    };
    let image = decode_base64(&call.tab.send(command).await?.data)?;

    let mut decoder = png::Decoder::new(Cursor::new(&image));
    let (width, height) = decoder.read_header_info().map_err(Error::internal)?.size();
    std::fs::write(call.cx.scratch().join(name), &image)?;
    Ok([width, height])
}

fn round_to_thousandths(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

fn pdf_spec() -> VerbSpec {
    spec("browser_pdf", "Print the page to a PDF.")
        .example(r#"{"saveTo":"."}"#)
        .transfer(Transfer::Optional)
        .timeout(120)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PdfArgs {
    /// Turn the paper sideways.
    #[serde(default)]
    landscape: bool,
    /// The pages to print, such as 1-3,5.
    pages: Option<String>,
    /// Use US Letter paper instead of A4.
    #[serde(default)]
    letter: bool,
    /// A folder on your machine for the PDF.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    tab: TabArgs,
}

async fn pdf(cx: Cx, args: PdfArgs) -> Result<Nothing> {
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    let command = PrintToPdf {
        landscape: args.landscape,
        page_ranges: args.pages.as_deref().unwrap_or_default(),
        paper: if args.letter { PaperSize::LETTER } else { PaperSize::A4 },
        print_background: true,
        transfer_mode: TransferMode::ReturnAsStream,
    };

    // Printing keeps the page busy. This uses `send_unchecked`, so that the busy page is not
    // mistaken for a frozen one.
    call.tab.check_usable()?;
    let printed = call.tab.send_unchecked(command).await?;

    call.tab
        .save_stream(&printed.stream, &call.cx.scratch().join(PDF_FILE))
        .await?;
    call.cx.deliver(PDF_FILE);
    Ok(Nothing {})
}
