//! `desktop_set_window_identity`, which changes how the taskbar shows a window.

use std::io::Read;
use std::path::{Path, PathBuf};

use adom_daemon::{Cx, Plan, Verb, files};
use adom_platform::{Icon, Window, WindowChange};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{ChangedWindow, WindowTarget, apply};
use crate::errors::application_hidden;
use crate::observe::Observed;
use crate::pictures::encoding::decode_png;
use crate::spec;

const MAX_TEXT_BYTES: usize = 1000;
const MAX_ICON_SIDE: u32 = 256;
const MAX_ICON_BYTES: u64 = 4 * 1024 * 1024;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Set a window's title, application id or icon, as the taskbar shows them.";
    let spec = spec::background_input("windows", "desktop_set_window_identity", summary)
        .example(r#"{"window":"Chromium","title":"Datasheets"}"#);
    vec![Verb::planned(spec, plan, set_identity)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    target: WindowTarget,
    /// The new title.
    title: Option<String>,
    /// The new application id. Windows with one id are grouped together.
    app_id: Option<String>,
    /// The new icon: a PNG on the desktop, of at most 256 pixels a side.
    icon_path: Option<String>,
}

/// The checked arguments.
struct Planned {
    args: Args,
    /// The icon's resolved path, which the call has asked permission to read.
    icon: Option<PathBuf>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let changes_nothing = args.title.is_none() && args.app_id.is_none() && args.icon_path.is_none();
    let texts_are_valid = args.title.as_deref().is_none_or(is_one_short_line)
        && args.app_id.as_deref().is_none_or(is_one_short_line);
    if changes_nothing || !texts_are_valid {
        return Err(Error::invalid(
            "Give a `title`, an `appId` or an `iconPath`; the first two are one short line.",
        ));
    }

    // Grants go by a window's identity, so changing it always needs the verb's own class, `input`.
    let cx = plan.preview();
    require_not_hidden(&cx, &args.target.query.require(&cx)?)?;

    let Some(icon_path) = &args.icon_path else {
        return Ok(Planned { args, icon: None });
    };
    let icon = plan.read(&files::expand(icon_path)?)?;
    // In the owner's prompt, this says what the file is read for.
    plan.show(&format!(
        "as the icon of the window {:?} {:?}, with title {:?} and id {:?}",
        args.target.query.window, args.target.query.hwnd, args.title, args.app_id
    ));
    Ok(Planned { args, icon: Some(icon) })
}

/// Fails for a hidden window, which another application id would bring into view.
fn require_not_hidden(cx: &Cx, window: &Window) -> Result<()> {
    if cx.desktop().applications().is_hidden(&window.app) {
        return Err(application_hidden(&window.app));
    }
    Ok(())
}

fn is_one_short_line(text: &str) -> bool {
    text.len() <= MAX_TEXT_BYTES && !text.contains(char::is_control)
}

async fn set_identity(cx: Cx, planned: Planned) -> Result<Observed<ChangedWindow>> {
    let Args { target, title, app_id, .. } = planned.args;
    target
        .change(cx, move |cx, window| {
            require_not_hidden(cx, window)?;
            let icon = match planned.icon {
                Some(path) => Some(load_icon(cx, &path)?),
                None => None,
            };
            apply(cx, window, &WindowChange::Identity { title, app_id, icon })
        })
        .await
}

fn load_icon(cx: &Cx, path: &Path) -> Result<Icon> {
    let file = cx.files()?.open(path).map_err(|error| files::about(path, error))?;
    let mut png = Vec::new();
    file.take(MAX_ICON_BYTES).read_to_end(&mut png)?;

    let image = decode_png(&png, MAX_ICON_SIDE)?;
    Ok(Icon { width: image.size.w, height: image.size.h, rgba: image.rgba })
}
