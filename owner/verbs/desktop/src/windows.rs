//! Listing and arranging windows, and the monitors that they are on.

use std::io::Read;
use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_platform::{Icon, Window, WindowChange};
use adom_protocol::args::Nothing;
use adom_protocol::text::clipped;
use adom_protocol::{Drive, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{Aim, no_such_window};
use crate::geometry::{Display, Rect};
use crate::observe::{Observe, Observed};
use crate::{Explain, acting, image, is_false, looking};

const TOPIC: &str = "windows";
const MAX_ICON_SIDE: u32 = 256;

pub fn verbs() -> Vec<Verb> {
    let background = |name, summary| acting(TOPIC, name, summary, Drive::Background);
    vec![
        Verb::new(
            looking(TOPIC, "desktop_list_windows", "List the open windows, topmost first."),
            list,
        ),
        Verb::new(
            looking(TOPIC, "desktop_find_window", "Find windows by part of their title.")
                .example(r#"{"titleContains":"KiCad"}"#),
            find,
        ),
        Verb::new(
            looking(
                TOPIC,
                "desktop_display",
                "Describe the monitors: bounds, scale and which is primary.",
            )
            .alias("display"),
            display,
        ),
        Verb::new(
            acting(
                TOPIC,
                "desktop_bring_to_front",
                "Raise a window and give it the focus.",
                Drive::Foreground,
            )
            .example(r#"{"window":"KiCad"}"#),
            bring_to_front,
        )
        .confined_to_hwnd(),
        Verb::new(
            background(
                "desktop_set_window_state",
                "Maximize, minimize, restore, show or hide a window, or send it to the back.",
            )
            .example(r#"{"window":"KiCad","state":"maximize"}"#),
            set_state,
        ),
        Verb::new(
            background(
                "desktop_ui_window",
                "Move, resize, close, minimize, maximize or restore a window.",
            )
            .notes("`close` only asks: the application may first ask the owner to save.")
            .example(r#"{"window":"KiCad","action":"resize","width":1200,"height":800}"#),
            arrange,
        )
        .confined_to_hwnd(),
        Verb::new(
            looking(
                TOPIC,
                "desktop_flash_window",
                "Mark a window as wanting the owner's attention.",
            )
            .example(r#"{"window":"KiCad"}"#)
            .changes(),
            flash,
        ),
        Verb::planned(
            background(
                "desktop_set_window_identity",
                "Set a window's title, application id or icon, as the taskbar shows them.",
            )
            .example(r#"{"window":"Chromium","title":"Datasheets"}"#),
            plan_identity,
            set_identity,
        ),
    ]
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct View {
    hwnd: u64,
    title: String,
    app: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    rect: Rect,
    z: usize,
    #[serde(skip_serializing_if = "is_false")]
    focused: bool,
    #[serde(skip_serializing_if = "is_false")]
    minimized: bool,
}

pub fn views(cx: &Cx) -> Result<Vec<View>> {
    let view = |(z, Window { id, title, app, pid, rect, focused, minimized, .. })| View {
        hwnd: id.0,
        title: clipped(&title, 300),
        app,
        pid,
        rect: rect.into(),
        z,
        focused,
        minimized,
    };
    Ok(cx
        .desktop()
        .windows()
        .explained()?
        .into_iter()
        .enumerate()
        .map(view)
        .collect())
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    best: Option<View>,
    windows: Vec<View>,
}

async fn list(cx: Cx, _: Nothing) -> Result<Listed> {
    cx.blocking(views)
        .await
        .map(|windows| Listed { count: windows.len(), best: None, windows })
}

async fn find(cx: Cx, aim: Aim) -> Result<Listed> {
    let (windows, others): (Vec<_>, Vec<_>) =
        cx.blocking(views).await?.into_iter().partition(|view| {
            aim.fits_title(&view.title) && aim.hwnd.is_none_or(|id| id == view.hwnd)
        });
    let best = windows
        .iter()
        .min_by_key(|view| !aim.is_exactly(&view.title))
        .cloned();
    if best.is_none() {
        return Err(no_such_window(others.into_iter().map(|view| view.title))
            .with("count", 0)
            .with("best", ())
            .with("windows", windows));
    }
    Ok(Listed { count: windows.len(), best, windows })
}

async fn display(cx: Cx, _: Nothing) -> Result<Display> {
    cx.blocking(|cx| Ok(Display::new(&cx.desktop().monitors().explained()?, None)))
        .await
}

#[derive(Deserialize, JsonSchema)]
struct Aimed {
    #[serde(flatten)]
    aim: Aim,
    #[serde(flatten)]
    observe: Observe,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Changed {
    hwnd: u64,
    title: String,
    /// Where it is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    rect: Option<Rect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    was_foreground: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent_to_back: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<&'static str>,
}

impl Aimed {
    async fn with(
        self,
        cx: Cx,
        act: impl FnOnce(&Cx, &Window) -> Result<Changed> + Send + 'static,
    ) -> Result<Observed<Changed>> {
        cx.blocking(move |cx| {
            let window = self.aim.require(cx)?;
            self.observe.around(cx, Some(window.id), || {
                let changed = act(cx, &window)?;
                let now = cx
                    .desktop()
                    .windows()
                    .explained()?
                    .into_iter()
                    .find(|now| now.id == window.id);
                let (rect, title) = (
                    now.as_ref().map(|now| now.rect.into()),
                    now.map_or_else(|| window.title.clone(), |now| now.title),
                );
                Ok(Changed { hwnd: window.id.0, title: clipped(&title, 300), rect, ..changed })
            })
        })
        .await
    }
}

fn change(cx: &Cx, window: &Window, change: &WindowChange) -> Result<Changed> {
    cx.desktop()
        .change_window(window.id, change)
        .explained()
        .map(|()| Changed::default())
}

async fn bring_to_front(cx: Cx, aimed: Aimed) -> Result<Observed<Changed>> {
    aimed
        .with(cx, |cx, window| {
            cx.desktop().focus(window.id).explained().map(|()| Changed::default())
        })
        .await
}

#[derive(Deserialize, JsonSchema)]
struct Stating {
    #[serde(flatten)]
    aimed: Aimed,
    state: State,
    /// With bottom: do it even to the window that the owner is using.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Maximize,
    Minimize,
    Restore,
    Show,
    Hide,
    Bottom,
}

async fn set_state(cx: Cx, Stating { aimed, state, force }: Stating) -> Result<Observed<Changed>> {
    let wanted = match state {
        State::Maximize => WindowChange::Maximize,
        State::Minimize => WindowChange::Minimize,
        State::Restore => WindowChange::Restore,
        State::Show => WindowChange::Show,
        State::Hide => WindowChange::Hide,
        State::Bottom => WindowChange::Bottom,
    };
    let act = move |cx: &Cx, window: &Window| {
        if wanted != WindowChange::Bottom {
            return change(cx, window, &wanted);
        }
        let was_foreground = cx
            .desktop()
            .belongs_to(cx.desktop().focused().explained()?, window.id)
            .explained()?;
        let sent = (force || !was_foreground)
            .then(|| change(cx, window, &wanted))
            .transpose()?;
        Ok(Changed {
            was_foreground: Some(was_foreground),
            sent_to_back: Some(sent.is_some()),
            ..Changed::default()
        })
    };
    aimed.with(cx, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Arranging {
    #[serde(flatten)]
    aimed: Aimed,
    action: Arrangement,
    /// For move and resize. What is left out stays.
    x: Option<i16>,
    y: Option<i16>,
    #[schemars(extend("aliases" = ["w"]))]
    width: Option<u16>,
    #[schemars(extend("aliases" = ["h"]))]
    height: Option<u16>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Arrangement {
    Minimize,
    Maximize,
    Restore,
    Close,
    Move,
    Resize,
}

async fn arrange(
    cx: Cx,
    Arranging { aimed, action, x, y, width, height }: Arranging,
) -> Result<Observed<Changed>> {
    let act = move |cx: &Cx, window: &Window| {
        let wanted = match action {
            Arrangement::Minimize => WindowChange::Minimize,
            Arrangement::Maximize => WindowChange::Maximize,
            Arrangement::Restore => WindowChange::Restore,
            Arrangement::Close => WindowChange::Close,
            _ if x.or(y).is_none() && width.or(height).is_none()
                || [width, height].contains(&Some(0)) =>
            {
                return Err(Error::invalid("Give `x`, `y`, or a `width` or `height` above 0."));
            }
            Arrangement::Move | Arrangement::Resize => WindowChange::Bounds(adom_platform::Rect {
                x: x.map_or(window.rect.x, i32::from),
                y: y.map_or(window.rect.y, i32::from),
                w: width.map_or(window.rect.w, u32::from),
                h: height.map_or(window.rect.h, u32::from),
            }),
        };
        change(cx, window, &wanted)
    };
    aimed.with(cx, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Flashing {
    #[serde(flatten)]
    aimed: Aimed,
    /// Clear the mark.
    #[serde(default)]
    stop: bool,
    /// On Linux the mark stays until the window is focused, whichever is given.
    #[serde(rename = "mode")]
    _mode: Option<FlashMode>,
    #[serde(rename = "count")]
    _count: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FlashMode {
    UntilFocused,
    Count,
}

async fn flash(cx: Cx, Flashing { aimed, stop, .. }: Flashing) -> Result<Observed<Changed>> {
    let mode = Some(if stop { "stop" } else { "until_focused" });
    aimed
        .with(cx, move |cx, window| {
            Ok(Changed { mode, ..change(cx, window, &WindowChange::Attention(!stop))? })
        })
        .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Identity {
    #[serde(flatten)]
    aimed: Aimed,
    title: Option<String>,
    /// Windows with one id are grouped together.
    app_id: Option<String>,
    /// A PNG on the desktop, of at most 256 pixels a side.
    icon_path: Option<String>,
}

fn plan_identity(identity: Identity, plan: &mut Plan<'_>) -> Result<(Identity, Option<PathBuf>)> {
    let texts = [&identity.title, &identity.app_id];
    if texts
        .iter()
        .copied()
        .flatten()
        .any(|text| text.len() > 1000 || text.contains(char::is_control))
        || texts == [&None; 2] && identity.icon_path.is_none()
    {
        return Err(Error::invalid(
            "Give a `title`, an `appId` or an `iconPath`; the first two are one short line.",
        ));
    }
    let icon = identity
        .icon_path
        .as_deref()
        .map(|path| plan.read(&files::expand(path)?))
        .transpose()?;
    if icon.is_some() {
        plan.show(&format!(
            "as the icon of the window {:?} {:?}, with title {:?} and id {:?}",
            identity.aimed.aim.window, identity.aimed.aim.hwnd, texts[0], texts[1]
        ));
    }
    Ok((identity, icon))
}

async fn set_identity(
    cx: Cx,
    (Identity { aimed, title, app_id, .. }, icon): (Identity, Option<PathBuf>),
) -> Result<Observed<Changed>> {
    let act = move |cx: &Cx, window: &Window| {
        let load = |path: PathBuf| {
            let mut png = Vec::new();
            cx.files()?
                .open(&path)
                .map_err(|error| files::about(&path, error))?
                .take(4 << 20)
                .read_to_end(&mut png)?;
            image::decode(&png, MAX_ICON_SIDE).map(|(size, rgba)| Icon {
                width: size.w,
                height: size.h,
                rgba,
            })
        };
        change(
            cx,
            window,
            &WindowChange::Identity { title, app_id, icon: icon.map(load).transpose()? },
        )
    };
    aimed.with(cx, act).await
}
