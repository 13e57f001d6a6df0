//! Pictures and PDFs of a page.

use adom_bridge_sdk::{Code, Cx, Error, Nothing, Result, Transfer, Verb};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::looking;
use crate::cdp::text;
use crate::page::{Locator, Page, Where};

/// Models shrink anything larger.
const SAFE_SIDE: f64 = 1400.0;
const MAX_SIDE: f64 = 16_000.0;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(looking("screenshot", "Take a picture of the view, the whole page or one element.").notes("Read localSafePath. A point in it, divided by `scale`, is a point for browser_click when the view was taken.").transfer(Transfer::Optional).timeout(60), screenshot),
        Verb::new(looking("pdf", "Print the page to a PDF.").example(r#"{"saveTo":"."}"#).transfer(Transfer::Optional).timeout(120), pdf),
    ]
}

pub fn decoded(data: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD
        .decode(text(data))
        .map_err(|cause| Error::new(Code::PROTOCOL, cause.to_string()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Shooting {
    #[serde(default)]
    full_page: bool,
    #[serde(flatten)]
    element: Locator,
    /// A folder on your machine. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Shot {
    /// At most 1400 pixels a side.
    local_safe_path: &'static str,
    local_full_path: &'static str,
    full_size: [u32; 2],
    /// The safe copy's pixels to a CSS pixel.
    scale: f64,
    /// The page is longer than 16000 pixels.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

/// In the page's coordinates. Also says whether it is just the view.
async fn area(page: &Page, args: &Shooting) -> Result<(Area, bool)> {
    let read = |value: &Value| Area::deserialize(value).map_err(Error::internal);
    let mut inner = None;
    if args.element.is_given() {
        let element = page.find(&args.element).await?;
        // It need not be reachable to be seen; this only scrolls to it.
        element
            .run(&page.tab, "aim", json!([false, element.frame.owner.is_some()]))
            .await?;
        let mut area = read(&element.run(&page.tab, "box", json!([])).await?)?;
        for owner in
            std::iter::successors(element.frame.owner.clone(), |owner| owner.frame.owner.clone())
                .collect::<Vec<_>>()
        {
            let corner = page
                .resolve(&owner)
                .await?
                .run(&page.tab, "lift", json!([area.x, area.y]))
                .await?;
            (area.x, area.y) = (
                corner["x"].as_f64().unwrap_or_default(),
                corner["y"].as_f64().unwrap_or_default(),
            );
        }
        inner = Some(
            Some(area)
                .filter(|area| area.width >= 1.0 && area.height >= 1.0)
                .ok_or_else(|| Error::new(Code::ELEMENT_NOT_ACTIONABLE, "It is not visible."))?,
        );
    }
    let about = "({ view: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight }, width: document.documentElement.scrollWidth, height: document.documentElement.scrollHeight })";
    let about = page
        .tab
        .send("Runtime.evaluate", json!({ "expression": about, "returnByValue": true }))
        .await?["result"]["value"]
        .take();
    let view = read(&about["view"])?;
    Ok(match inner {
        Some(inner) => (Area { x: inner.x + view.x, y: inner.y + view.y, ..inner }, false),
        None if args.full_page => (
            read(&json!({ "x": 0, "y": 0, "width": about["width"], "height": about["height"] }))?,
            false,
        ),
        None => (view, true),
    })
}

async fn screenshot(cx: Cx, args: Shooting) -> Result<Shot> {
    let page = Page::at(cx, &args.place).await?;
    let (whole, is_view) = area(&page, &args).await?;
    let area = Area {
        width: whole.width.min(MAX_SIDE),
        height: whole.height.min(MAX_SIDE),
        ..whole
    };
    let shoot = async |name: &str, scale: f64| {
        let mut params = json!({ "optimizeForSpeed": true, "captureBeyondViewport": !is_view });
        if !is_view || scale < 1.0 {
            params["clip"] = json!({ "x": area.x, "y": area.y, "width": area.width, "height": area.height, "scale": scale });
        }
        let image = decoded(&page.tab.send("Page.captureScreenshot", params).await?["data"])?;
        let (w, h) = png::Decoder::new(std::io::Cursor::new(&image))
            .read_header_info()
            .map_err(Error::internal)?
            .size();
        std::fs::write(page.cx.scratch().join(name), image)?;
        Ok::<_, Error>([w, h])
    };
    let full_size = shoot("full.png", 1.0).await?;
    let shrink = (SAFE_SIDE / f64::from(full_size[0].max(full_size[1]))).min(1.0);
    let (local_safe_path, safe_width) = if shrink < 1.0 {
        ("safe.png", shoot("safe.png", shrink).await?[0])
    } else {
        ("full.png", full_size[0])
    };
    Ok(Shot {
        local_safe_path,
        local_full_path: "full.png",
        full_size,
        scale: (f64::from(safe_width) / area.width * 1000.0).round() / 1000.0,
        truncated: whole.height > MAX_SIDE,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Printing {
    #[serde(default)]
    landscape: bool,
    /// Such as 1-3,5.
    pages: Option<String>,
    /// Instead of A4.
    #[serde(default)]
    letter: bool,
    /// A folder on your machine.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    place: Where,
}

async fn pdf(cx: Cx, args: Printing) -> Result<Nothing> {
    let (page, [width, height]) =
        (Page::at(cx, &args.place).await?, if args.letter { [8.5, 11.0] } else { [8.27, 11.69] });
    let params = json!({ "landscape": args.landscape, "pageRanges": args.pages.unwrap_or_default(), "paperWidth": width, "paperHeight": height, "printBackground": true, "transferMode": "ReturnAsStream" });
    // Printing keeps the page busy, which must not be taken for its having frozen.
    page.tab.check()?;
    let printed: Value = page
        .tab
        .cdp
        .send(&page.tab.session, "Page.printToPDF", params)
        .await?;
    super::files::save_stream(&page, &printed["stream"], "page.pdf").await?;
    page.cx.deliver("page.pdf");
    Ok(Nothing {})
}
