//! Capturing the screen or a window, and bringing the pictures to the caller.

use std::io::Write;

use adom_daemon::{Cx, Verb};
use adom_platform::{Frame, Window};
use adom_protocol::conversation::Purpose;
use adom_protocol::text::clipped;
use adom_protocol::{Error, Result, Transfer};
use parking_lot::{Mutex, MutexGuard};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{Aim, Space};
use crate::geometry::{Display, Rect};
use crate::shots::{CoordMap, Shots};
use crate::{Explain, image, looking};

/// At this size a model's image reader does not shrink the picture again, which would spoil its coordinates.
pub const SAFE_SIDE: u32 = 1400;
const MAX_POPUPS: usize = 8;

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| looking("screen", name, summary).transfer(Transfer::Optional);
    vec![
        Verb::new(
            spec("desktop_screenshot_screen", "Capture the whole desktop, or a region of it, as a PNG on this machine.")
                .notes("Read localSafePath. To click what it shows, give desktop_click coordMap's shotId. desktop_snapshot is cheaper where it works."),
            screen,
        ),
        Verb::new(
            spec("desktop_screenshot_window", "Capture one window with its popups, even when covered, without raising it.").example(r#"{"window":"KiCad"}"#),
            window,
        ),
    ]
}

/// A 4K frame is 33 MB, so only one is held at a time.
pub fn take_turn() -> MutexGuard<'static, ()> {
    static CAPTURING: Mutex<()> = Mutex::new(());
    CAPTURING.lock()
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Region {
    /// Only this part, at full resolution.
    region: Option<Rect>,
    #[serde(flatten)]
    space: Space,
}

impl Region {
    /// Captures the window, or with `None` the screen. For a blocking thread.
    pub fn capture(&self, cx: &Cx, window: Option<&Window>) -> Result<Frame> {
        let frame = window
            .map_or_else(|| cx.desktop().screen(), |window| cx.desktop().capture_window(window.id))
            .explained()?;
        let Some(region) = self.region else { return Ok(frame) };
        let region = self
            .space
            .shot()?
            .map_or(Ok(region), |shot| cx.shared::<Shots>().area_on_screen(shot, region))?;
        frame.crop(region.into()).ok_or_else(|| {
            Error::invalid("`region` is outside what was captured.")
                .with("rect", Rect::from(frame.rect))
                .hint("It is in screen pixels, unless you give a shotId.")
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    region: Region,
    /// The safe copy's longest side. Default 1400.
    resize_max: Option<u32>,
    /// A folder on this machine. Default: the screenshot cache.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shot {
    #[serde(flatten)]
    paths: Paths,
    full_size: [u32; 2],
    safe_size: [u32; 2],
    coord_map: CoordMap,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Paths {
    /// Sized for reading. The same file as localFullPath when that is small.
    #[serde(skip_serializing_if = "Option::is_none")]
    local_safe_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local_full_path: Option<String>,
    /// On the desktop, for a plain HTTP caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    safe_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    full_path: Option<String>,
}

/// The pictures of one call, which travel together once all are made.
pub struct Album<'a> {
    cx: &'a Cx,
    /// By name in the stream, which the CLI replaces with where it saved each.
    unsent: Vec<(String, Vec<u8>)>,
}

impl<'a> Album<'a> {
    pub fn new(cx: &'a Cx) -> Self {
        Self { cx, unsent: Vec::new() }
    }

    /// `stem` is like `window/shot-12`.
    pub fn add(&mut self, stem: &str, frame: Frame, longest_side: u32, scale: f64) -> Result<Shot> {
        let pngs = image::encode(&frame, longest_side)?;
        Ok(Shot {
            paths: self.add_files(stem, pngs.full, pngs.safe)?,
            full_size: [pngs.full_size.w, pngs.full_size.h],
            safe_size: [pngs.safe_size.w, pngs.safe_size.h],
            coord_map: self
                .cx
                .shared::<Shots>()
                .remember(pngs.safe_size, frame.rect.into(), scale),
        })
    }

    pub fn add_files(&mut self, stem: &str, full: Vec<u8>, safe: Option<Vec<u8>>) -> Result<Paths> {
        let safe = safe.map(|safe| self.put(stem, ".safe.png", safe)).transpose()?;
        let full = Some(self.put(stem, if safe.is_some() { ".full.png" } else { ".png" }, full)?);
        let safe = safe.or(full.clone());
        if self.cx.can_stream() {
            return Ok(Paths { local_safe_path: safe, local_full_path: full, ..Paths::default() });
        }
        Ok(Paths { safe_path: safe, full_path: full, ..Paths::default() })
    }

    fn put(&mut self, stem: &str, ending: &str, png: Vec<u8>) -> Result<String> {
        if self.cx.can_stream() {
            self.unsent.push((format!("{stem}{ending}"), png));
            return Ok(format!("{stem}{ending}"));
        }
        let (mut file, path) = self.cx.spool().create(ending)?;
        file.write_all(&png)?;
        Ok(path.display().to_string())
    }

    pub fn send(self) -> Result<()> {
        if !self.unsent.is_empty() {
            let mut sender = self.cx.send_files(
                Purpose::Screenshot,
                self.unsent.iter().map(|(_, png)| png.len() as u64).sum(),
            );
            self.unsent
                .iter()
                .try_for_each(|(name, png)| sender.bytes(name, png))?;
            sender.finish()?;
        }
        Ok(())
    }
}

impl Args {
    fn longest_side(&self) -> Result<u32> {
        Some(self.resize_max.unwrap_or(SAFE_SIDE))
            .filter(|side| *side >= 16)
            .ok_or_else(|| Error::invalid("`resizeMax` is at least 16."))
    }
}

#[derive(Serialize, JsonSchema)]
struct OfScreen {
    #[serde(flatten)]
    shot: Shot,
    display: Display,
}

async fn screen(cx: Cx, args: Args) -> Result<OfScreen> {
    cx.blocking(move |cx| {
        let (mut album, display) =
            (Album::new(cx), Display::new(&cx.desktop().monitors().explained()?, None));
        let turn = take_turn();
        let shot = album.add(
            "screen/shot",
            args.region.capture(cx, None)?,
            args.longest_side()?,
            display.scale(),
        )?;
        drop(turn);
        album.send().map(|()| OfScreen { shot, display })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct WindowArgs {
    #[serde(flatten)]
    aim: Aim,
    #[serde(flatten)]
    args: Args,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfWindow {
    #[serde(flatten)]
    main: Titled,
    window_rect: Placed,
    display: Display,
    /// Its open menus and dialogs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    screenshots: Vec<Titled>,
    /// Popups that there were too many of, or that could not be captured.
    #[serde(skip_serializing_if = "Option::is_none")]
    popups_left_out: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Titled {
    hwnd: u64,
    title: String,
    #[serde(flatten)]
    shot: Shot,
}

#[derive(Serialize, JsonSchema)]
struct Placed {
    x: i32,
    y: i32,
    w: u32,
    h: u32,
    monitor: Option<usize>,
}

async fn window(cx: Cx, WindowArgs { aim, args }: WindowArgs) -> Result<OfWindow> {
    cx.blocking(move |cx| {
        let (window, side, mut album) = (aim.require(cx)?, args.longest_side()?, Album::new(cx));
        let display = Display::new(&cx.desktop().monitors().explained()?, Some(window.rect));
        let popups = if args.region.region.is_some() {
            Vec::new()
        } else {
            cx.desktop().popups(window.id).unwrap_or_default()
        };
        let mut add = |suffix: String, of: &Window, frame| {
            let shot = album.add(
                &format!("window/shot-{}{suffix}", window.id),
                frame,
                side,
                display.scale(),
            )?;
            Ok::<_, Error>(Titled { hwnd: of.id.0, title: clipped(&of.title, 300), shot })
        };
        let turn = take_turn();
        let main = add(String::new(), &window, args.region.capture(cx, Some(&window))?)?;
        let captured = popups
            .iter()
            .filter_map(|popup| Some((popup, cx.desktop().capture_window(popup.id).ok()?)))
            .take(MAX_POPUPS);
        let screenshots: Vec<_> = captured
            .zip(1..)
            .map(|((popup, frame), index)| add(format!(".popup-{index:02}"), popup, frame))
            .collect::<Result<_>>()?;
        drop(turn);
        album.send()?;

        let adom_platform::Rect { x, y, w, h } = window.rect;
        let popups_left_out = Some(popups.len() - screenshots.len()).filter(|count| *count > 0);
        Ok(OfWindow {
            main,
            window_rect: Placed { x, y, w, h, monitor: display.monitor_of_window },
            display,
            screenshots,
            popups_left_out,
        })
    })
    .await
}
