//! `fusion_show_2d_board` and `fusion_show_3d_board` switch between an open design's views.

use std::time::Duration;

use adom_bridge_sdk::{Cx, Destination, Result, Verb};
use adom_eagle::Kind;

use super::outcome::{Opened, with_pictures};
use crate::addin::operations::FitView;
use crate::addin::state::State;
use crate::addin::{Fusion, SWITCH_TIMEOUT};
use crate::verbs::spec::opening_spec;

/// How long Fusion may take to build a 3D board that does not exist yet.
const BUILD_TIMEOUT: Duration = Duration::from_secs(180);

pub fn show_2d_verb() -> Verb {
    let summary = "Switch to the open design's board editor.";
    Verb::new(opening_spec("fusion_show_2d_board", summary), show_2d)
}

async fn show_2d(cx: Cx, _: Destination) -> Result<Opened> {
    let fusion = Fusion::acquire(&cx).await?;
    let outcome = switch_to_2d(&fusion).await;
    with_pictures(&cx, outcome).await
}

/// Returns Fusion's state in the board editor, or `None` if the switch timed out.
async fn switch_to_2d(fusion: &Fusion) -> Result<Option<State>> {
    let state = fusion.state().await?;
    state.require_document()?;
    if shows_board_editor(&state) {
        return Ok(Some(state));
    }

    let workspace = &state.workspace;
    let can_switch = workspace.editor() == Some(Kind::Schematic)
        || workspace.is_overview()
        || workspace.is_3d_board();
    if !can_switch {
        return Err(state
            .wrong_workspace_error("an electronics design")
            .hint("fusion_open_board or fusion_activate_document brings one up."));
    }
    fusion.text_command("Commands.Start SwitchPcbDocCmd").await?;
    fusion.wait_for(SWITCH_TIMEOUT, shows_board_editor).await
}

fn shows_board_editor(state: &State) -> bool {
    state.workspace.editor() == Some(Kind::Board)
}

pub fn show_3d_verb() -> Verb {
    let summary = "Switch to the open design's 3D board, which needs an outline on layer 20.";
    Verb::new(opening_spec("fusion_show_3d_board", summary), show_3d)
}

async fn show_3d(cx: Cx, _: Destination) -> Result<Opened> {
    let fusion = Fusion::acquire(&cx).await?;
    let outcome = switch_to_3d(&fusion).await;
    with_pictures(&cx, outcome).await
}

/// Returns Fusion's state with the 3D board showing, or `None` if a switch timed out.
async fn switch_to_3d(fusion: &Fusion) -> Result<Option<State>> {
    let workspace = fusion.state().await?.workspace;
    if !workspace.is_3d_board() {
        // The command for the 3D board is given from the board editor.
        let board_editor = switch_to_2d(fusion).await?;
        if board_editor.is_none() {
            return Ok(None);
        }
        fusion.text_command("Commands.Start Switch3dPcbDocCmd").await?;
    }

    let state = fusion
        .wait_for(BUILD_TIMEOUT, |state| state.workspace.is_3d_board())
        .await?;
    if state.is_some() {
        fusion.run(FitView { orientation: None }).await?;
    }
    Ok(state)
}
