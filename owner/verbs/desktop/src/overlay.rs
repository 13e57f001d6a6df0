//! Telling the owner what is going on: captions, a labelled cursor, and a word beside the tray item.

use std::time::{Duration, Instant};

use adom_daemon::front::Overlays;
use adom_daemon::{Cx, Verb};
use adom_platform::{Point, WindowChange};
use adom_protocol::presence::{Caption, Cursor};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{Aim, Space, Spot};
use crate::{Explain, is_false, looking};

const MAX_CAPTIONS: usize = 16;
const MAX_CHARACTERS: usize = 1000;
const LONGEST_MS: u64 = 600_000;
const CURSOR_EXPIRED: &str =
    "NOTE: your last cursor had hidden itself; ttlMs or persist keeps one longer.";

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary, example| looking("notifications", name, summary).example(example);
    let withheld = "It is withheld while the owner has a prompt open, and a pause clears it.";
    vec![
        Verb::new(
            spec(
                "desktop_caption",
                "Show text above all windows. Clicks pass through it.",
                r#"{"text":"Step 1: open the board","position":"top"}"#,
            )
            .notes(withheld),
            caption,
        )
        .on_halt(|daemon| {
            daemon.clear_overlays();
            Box::pin(async {})
        }),
        Verb::new(
            spec(
                "desktop_cursor",
                "Point at something with a labelled cursor, leaving the real one alone.",
                r#"{"x":400,"y":300,"label":"This pad"}"#,
            )
            .notes(withheld),
            cursor,
        ),
        Verb::new(
            spec(
                "desktop_taskbar",
                "Put a badge or progress beside the tray item, or flash a window.",
                r#"{"progress":40}"#,
            ),
            taskbar,
        ),
    ]
}

fn end(ms: Option<u64>, default_ms: u64, persist: bool) -> Option<Instant> {
    (!persist).then(|| {
        Instant::now()
            + Duration::from_millis(ms.filter(|ms| *ms > 0).unwrap_or(default_ms).min(LONGEST_MS))
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Captioning {
    text: Option<String>,
    /// One replaces another of its id.
    id: Option<String>,
    /// Default bottom.
    position: Option<Position>,
    /// Its middle, from 0 to 1 across the primary monitor.
    x: Option<f32>,
    y: Option<f32>,
    /// 20, 32 or 72 pixels. Default medium.
    size: Option<Size>,
    /// 8 to 400.
    font_size: Option<u16>,
    /// In milliseconds. Default 30000, at most 600000.
    duration: Option<u64>,
    /// Keep it until it is hidden.
    #[serde(default)]
    persist: bool,
    /// hide takes away that id's, or with no id all.
    action: Option<CaptionAction>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Position {
    Top,
    Bottom,
    Center,
    TopLeft,
    TopRight,
    BottomLeft,
    BottomRight,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small = 20,
    Medium = 32,
    Large = 72,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum CaptionAction {
    Show,
    Hide,
    ForceClear,
}

#[derive(Serialize, JsonSchema)]
struct Captions {
    /// The ids that are up now.
    captions: Vec<String>,
    /// They will show once the owner is done with Adom Bridge's window.
    #[serde(skip_serializing_if = "is_false")]
    withheld: bool,
}

impl Captioning {
    fn caption(&self) -> Result<Caption> {
        let text = self
            .text
            .clone()
            .filter(|text| !text.trim().is_empty() && text.chars().count() <= MAX_CHARACTERS);
        let text = text.ok_or_else(|| {
            Error::invalid(format!("Give a `text` of up to {MAX_CHARACTERS} characters."))
        })?;
        let [x, y] = match self.position.unwrap_or(Position::Bottom) {
            Position::Top => [0.5, 0.0],
            Position::Bottom => [0.5, 1.0],
            Position::Center => [0.5, 0.5],
            Position::TopLeft => [0.0, 0.0],
            Position::TopRight => [1.0, 0.0],
            Position::BottomLeft => [0.0, 1.0],
            Position::BottomRight => [1.0, 1.0],
        };
        let (middle, font_size) = (
            [self.x.unwrap_or(x), self.y.unwrap_or(y)],
            self.font_size.unwrap_or(self.size.unwrap_or(Size::Medium) as u16),
        );
        if !middle.iter().all(|part| (0.0..=1.0).contains(part)) || !(8..=400).contains(&font_size)
        {
            return Err(Error::invalid(
                "`x` and `y` are from 0 to 1, and `fontSize` from 8 to 400.",
            ));
        }
        Ok(Caption {
            id: clipped(self.id.as_deref().unwrap_or("_default"), 100),
            text,
            font_size,
            middle,
        })
    }

    fn apply(&self, Overlays { captions, .. }: &mut Overlays) -> Result<Vec<String>> {
        match self.action.unwrap_or(CaptionAction::Show) {
            CaptionAction::ForceClear => captions.clear(),
            CaptionAction::Hide => captions.retain(|(caption, _)| {
                self.id.as_ref().is_some_and(|id| clipped(id, 100) != caption.id)
            }),
            CaptionAction::Show => {
                let new = self.caption()?;
                captions.retain(|(old, _)| old.id != new.id);
                if captions.len() >= MAX_CAPTIONS {
                    return Err(Error::new(Code::BUSY, format!("{MAX_CAPTIONS} captions are up."))
                        .hint("Hide some."));
                }
                captions.push((new, end(self.duration, 30_000, self.persist)));
            }
        }
        Ok(captions.iter().map(|(caption, _)| caption.id.clone()).collect())
    }
}

async fn caption(cx: Cx, args: Captioning) -> Result<Captions> {
    cx.daemon()
        .change_overlays(|overlays| args.apply(overlays))
        .await
        .map(|(captions, withheld)| Captions { captions, withheld })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Labelling {
    /// For the drawn cursor.
    label: Option<String>,
    /// How long that stays. Default 60000, at most 600000.
    ttl_ms: Option<u64>,
    /// Keep it until desktop_cursor hides it.
    #[serde(default)]
    persist: bool,
}

impl Labelling {
    /// With no point it hides the cursor. Says whether the last had expired, and whether it is withheld.
    async fn point_at(&self, cx: &Cx, point: Option<Point>) -> Result<(bool, bool)> {
        let label = clipped(self.label.as_deref().unwrap_or_default(), 200);
        let change = |overlays: &mut Overlays| {
            overlays.cursor = point.map(|Point { x, y }| {
                (Cursor { tip: [x, y], label }, end(self.ttl_ms, 60_000, self.persist))
            });
            Ok(std::mem::take(&mut overlays.cursor_expired))
        };
        cx.daemon().change_overlays(change).await
    }
}

/// What the mouse verbs take, to show where they are going.
#[derive(Deserialize, JsonSchema)]
pub struct Narration {
    /// First glide a drawn cursor there, for the owner to follow.
    #[serde(default)]
    cursor: bool,
    #[serde(flatten)]
    labelling: Labelling,
}

impl Narration {
    /// Gives a hint, if there is one to give. The input goes ahead either way. For a blocking thread.
    pub fn lead(&self, cx: &Cx, to: Point) -> Option<String> {
        match self.cursor.then(|| {
            tokio::runtime::Handle::current().block_on(self.labelling.point_at(cx, Some(to)))
        })? {
            Ok((had_expired, _)) => had_expired.then(|| CURSOR_EXPIRED.into()),
            Err(error) => Some(format!("The cursor was not drawn: {}", error.message)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Pointing {
    /// Default show.
    action: Option<CursorAction>,
    #[serde(flatten)]
    spot: Spot,
    #[serde(flatten)]
    space: Space,
    #[serde(flatten)]
    labelling: Labelling,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CursorAction {
    Show,
    Move,
    Hide,
}

#[derive(Serialize, JsonSchema)]
struct Pointed {
    visible: bool,
    /// The drawn cursor's window. Null while it is not visible, and where a Wayland overlay has no id.
    hwnd: Option<u64>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

async fn cursor(cx: Cx, Pointing { action, spot, space, labelling }: Pointing) -> Result<Pointed> {
    let locate = move |cx: &Cx| {
        (action != Some(CursorAction::Hide))
            .then(|| spot.locate(cx, &space, &Aim::default()))
            .transpose()
    };
    let point = cx.blocking(locate).await?.map(|(point, _)| point);
    let (had_expired, is_withheld) = labelling.point_at(&cx, point).await?;
    Ok(Pointed {
        visible: point.is_some() && !is_withheld,
        hwnd: cx.daemon().cursor_window(),
        hint: had_expired.then_some(CURSOR_EXPIRED),
    })
}

#[derive(Deserialize, JsonSchema)]
struct Glance {
    /// The window to flash.
    #[serde(flatten)]
    aim: Aim,
    flash: Option<Flash>,
    /// A few characters. Empty clears it, and the progress.
    #[schemars(extend("aliases" = ["tooltip"]))]
    badge: Option<Badge>,
    /// Percent.
    progress: Option<f64>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Flash {
    UntilFocused,
    Stop,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Badge {
    Text(String),
    Count(i64),
}

#[derive(Serialize, JsonSchema)]
struct Applied {
    /// Those of flash, badge and progress that now show.
    applied: Vec<&'static str>,
}

async fn taskbar(cx: Cx, Glance { aim, flash, badge, progress }: Glance) -> Result<Applied> {
    let mut applied = Vec::new();
    if let Some(flash) = flash {
        cx.blocking(move |cx| {
            cx.desktop()
                .change_window(aim.require(cx)?.id, &WindowChange::Attention(flash != Flash::Stop))
                .explained()
        })
        .await?;
        applied.push("flash");
    }
    let badge = badge.map(|badge| match badge {
        Badge::Text(text) => adom_protocol::text::visible(&clipped(&text, 60)),
        Badge::Count(count) => count.to_string(),
    });
    let parts = [
        ("badge", badge),
        ("progress", progress.map(|percent| format!("{:.0}%", percent.clamp(0.0, 100.0)))),
    ];
    let (names, words): (Vec<&str>, Vec<String>) = parts
        .into_iter()
        .filter_map(|(name, word)| Some((name, word?)))
        .unzip();
    if !names.is_empty() && cx.daemon().has_windows() {
        let words = Some(words.join(" ").trim().to_owned()).filter(|words| !words.is_empty());
        cx.daemon()
            .change_overlays(|overlays| Ok(std::mem::replace(&mut overlays.badge, words)))
            .await?;
        applied.extend(names);
    }
    if applied.is_empty() {
        return Err(Error::new(crate::UNSUPPORTED, "Nothing was shown.")
            .hint("Give `flash`; or `badge` or `progress`, which need the daemon's tray item."));
    }
    Ok(Applied { applied })
}
