//! The verb `kicad_close`, which loses nothing from an editor or from the disk.

use adom_bridge_sdk::{Code, Cx, Drive, Error, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use crate::editors::{
    Editor, EditorWindow, WindowFilter, close_windows, list_windows, save_windows,
};
use crate::installation;

/// Declares the verb.
pub fn verb() -> Verb {
    let summary = "Close KiCad, or one of its editors. Unsaved work is never discarded.";
    Verb::new(spec("close", summary).changes().drive(Drive::Foreground), close)
}

#[derive(Deserialize, JsonSchema)]
struct CloseArgs {
    #[serde(flatten)]
    filter: WindowFilter,
    /// Save what is unsaved first. It is refused if the files have changed on the disk.
    #[serde(default)]
    save: bool,
}

#[derive(Serialize, JsonSchema)]
struct CloseResult {
    /// The titles of the windows that were closed.
    closed: Vec<String>,
}

async fn close(cx: Cx, args: CloseArgs) -> Result<CloseResult> {
    let kicad = installation::preferred(&cx).await?;
    let all_windows = list_windows(&cx, &kicad).await?;
    let targets = windows_to_close(&all_windows, &args.filter);

    let unsaved: Vec<_> = targets.iter().copied().filter(|window| window.unsaved).collect();
    if !unsaved.is_empty() && !args.save {
        let titles: Vec<_> = unsaved.iter().map(|window| window.title()).collect();
        let message = "Nothing was closed: there are unsaved changes.";
        return Err(Error::new(Code::UNSAVED_CHANGES, message)
            .with("unsaved", titles)
            .hint(r#""save":true saves them first."#));
    }

    // Saving or closing may raise a dialog. It is recognized as new by not being in `all_windows`.
    save_windows(&cx, &kicad, &all_windows, &unsaved).await?;
    let closed = close_windows(&cx, &kicad, &all_windows, targets).await?;
    Ok(CloseResult { closed })
}

/// Returns the windows that match `filter`, and those that a matching project manager would close
/// along with itself.
fn windows_to_close<'a>(
    windows: &'a [EditorWindow],
    filter: &WindowFilter,
) -> Vec<&'a EditorWindow> {
    let managers: Vec<_> = windows
        .iter()
        .filter(|window| window.editor == Editor::Project && filter.matches(window))
        .collect();
    let closes_with_manager =
        |window: &EditorWindow| managers.iter().any(|manager| manager.shares_process_with(window));
    windows
        .iter()
        .filter(|window| filter.matches(window) || closes_with_manager(window))
        .collect()
}
