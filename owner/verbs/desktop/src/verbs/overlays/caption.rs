//! `desktop_caption`, which shows text above all windows.
//!
//! [`Overlays`] is all that the daemon draws above the windows. Each caption is kept there with the
//! time at which it expires.

use std::ops::RangeInclusive;
use std::time::Instant;

use adom_daemon::gui::Overlays;
use adom_daemon::{Cx, Verb};
use adom_protocol::presence::Caption;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::drawn_cursor::overlay_expiry;
use crate::reply::is_false;
use crate::spec;

const MAX_CAPTIONS: usize = 16;
const MAX_CHARACTERS: usize = 1000;
const MAX_ID_BYTES: usize = 100;
const DEFAULT_ID: &str = "_default";
const DEFAULT_DURATION_MS: u64 = 30_000;
const VALID_FRACTIONS: RangeInclusive<f32> = 0.0..=1.0;
const VALID_FONT_SIZES: RangeInclusive<u16> = 8..=400;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Show text above all windows. Clicks pass through it.";
    let spec = spec::passive("notifications", "desktop_caption", summary)
        .notes("It is withheld while the owner has a prompt open, and a pause clears it.")
        .example(r#"{"text":"Step 1: open the board","position":"top"}"#);
    let verb = Verb::new(spec, caption).on_halt(|services| {
        services.clear_overlays();
        Box::pin(async {})
    });
    vec![verb]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The text to show.
    text: Option<String>,
    /// A name for the caption. It replaces any other of that name.
    id: Option<String>,
    /// Where to show it. Default bottom.
    position: Option<Position>,
    /// Its middle, from 0 to 1 across the primary monitor.
    x: Option<f32>,
    /// Its middle, from 0 to 1 down the primary monitor.
    y: Option<f32>,
    /// The text's size: 20, 32 or 72 pixels. Default medium.
    size: Option<TextSize>,
    /// In place of size: pixels, from 8 to 400.
    font_size: Option<u16>,
    /// How long it stays, in milliseconds. Default 30000, at most 600000.
    duration: Option<u64>,
    /// Keep it until it is hidden.
    #[serde(default)]
    persist: bool,
    /// Default `show`. `hide` removes the caption `id`, or all if no id is given.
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

impl Position {
    /// Returns how far across and how far down the monitor this is, each from 0 to 1.
    fn fractions(self) -> (f32, f32) {
        match self {
            Self::Top => (0.5, 0.0),
            Self::Bottom => (0.5, 1.0),
            Self::Center => (0.5, 0.5),
            Self::TopLeft => (0.0, 0.0),
            Self::TopRight => (1.0, 0.0),
            Self::BottomLeft => (0.0, 1.0),
            Self::BottomRight => (1.0, 1.0),
        }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TextSize {
    Small,
    Medium,
    Large,
}

impl TextSize {
    fn pixels(self) -> u16 {
        match self {
            Self::Small => 20,
            Self::Medium => 32,
            Self::Large => 72,
        }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum CaptionAction {
    Show,
    Hide,
    ForceClear,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The ids of the captions that are up.
    captions: Vec<String>,
    /// The captions will show once the owner is done with Adom Bridge's window.
    #[serde(skip_serializing_if = "is_false")]
    withheld: bool,
}

async fn caption(cx: Cx, args: Args) -> Result<Reply> {
    let changing = cx.services().change_overlays(|overlays| apply(&args, overlays));
    let change = changing.await?;
    Ok(Reply { captions: change.value, withheld: change.is_withheld })
}

/// Shows or hides captions, and returns the ids of those that remain.
fn apply(args: &Args, overlays: &mut Overlays) -> Result<Vec<String>> {
    let action = args.action.unwrap_or(CaptionAction::Show);
    match action {
        CaptionAction::Show => show(args, overlays)?,
        CaptionAction::Hide => match &args.id {
            Some(id) => remove(overlays, &clipped(id, MAX_ID_BYTES)),
            None => overlays.captions.clear(),
        },
        CaptionAction::ForceClear => overlays.captions.clear(),
    }
    let ids = overlays.captions.iter().map(|(caption, _expiry)| caption.id.clone());
    Ok(ids.collect())
}

fn show(args: &Args, overlays: &mut Overlays) -> Result<()> {
    let caption = args.to_caption()?;
    remove(overlays, &caption.id);
    if overlays.captions.len() >= MAX_CAPTIONS {
        let error = Error::new(Code::BUSY, format!("{MAX_CAPTIONS} captions are up."));
        return Err(error.hint("Hide some."));
    }
    overlays.captions.push((caption, args.expiry()));
    Ok(())
}

fn remove(overlays: &mut Overlays, id: &str) {
    overlays.captions.retain(|(caption, _expiry)| caption.id != id);
}

impl Args {
    fn to_caption(&self) -> Result<Caption> {
        let text = self.text.clone().unwrap_or_default();
        if text.trim().is_empty() || text.chars().count() > MAX_CHARACTERS {
            let message = format!("Give a `text` of up to {MAX_CHARACTERS} characters.");
            return Err(Error::invalid(message));
        }

        let (default_x, default_y) = self.position.unwrap_or(Position::Bottom).fractions();
        let x = self.x.unwrap_or(default_x);
        let y = self.y.unwrap_or(default_y);
        let named_size = self.size.unwrap_or(TextSize::Medium);
        let font_size = self.font_size.unwrap_or(named_size.pixels());
        let is_on_monitor = VALID_FRACTIONS.contains(&x) && VALID_FRACTIONS.contains(&y);
        let is_valid = is_on_monitor && VALID_FONT_SIZES.contains(&font_size);
        if !is_valid {
            return Err(Error::invalid(
                "`x` and `y` are from 0 to 1, and `fontSize` from 8 to 400.",
            ));
        }

        let id = clipped(self.id.as_deref().unwrap_or(DEFAULT_ID), MAX_ID_BYTES);
        Ok(Caption { id, text, font_size, middle: [x, y] })
    }

    fn expiry(&self) -> Option<Instant> {
        if self.persist {
            return None;
        }
        Some(overlay_expiry(self.duration, DEFAULT_DURATION_MS))
    }
}
