//! The verb `kicad_edit_board`, which changes the board that is open in the PCB editor.

use adom_bridge_sdk::{Cx, Result, Verb};

use super::spec::{LONG_TIMEOUT_SECONDS, spec};
use crate::editing::{EditRequest, EditResult, edit_board};
use crate::formats::FileKind;
use crate::installation;

/// Declares the verb.
pub fn verb() -> Verb {
    let summary = "Move parts, set values, add and remove tracks and vias, refill zones and save, \
                   as one undo step.";
    let example =
        r#"{"move":[{"part":"R1","x":120,"y":80,"rotation":90}],"refillZones":true,"save":true}"#;
    let spec = spec("edit_board", summary)
        .notes(
            "The board must be open, in KiCad 9 or later. Millimetres, with y downwards. It does \
             all or nothing. Tracks do not follow a part that moves, and the schematic does not \
             learn of a value, which kicad_export_fab then refuses.",
        )
        .example(example)
        .changes()
        .timeout(LONG_TIMEOUT_SECONDS);
    Verb::new(spec, run)
}

async fn run(cx: Cx, request: EditRequest) -> Result<EditResult> {
    let kicad = installation::preferred(&cx).await?;
    let path = request.design.file(&cx, FileKind::Board).await?;
    edit_board(cx, kicad, path, request).await
}
