//! `fusion_export_eagle_source` converts a design to classic EAGLE XML.

use adom_bridge_sdk::{Cx, Error, Result, Verb};
use adom_eagle::Kind;
use adom_eagle::classic::{self, Dropped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::export_spec;
use crate::electronics::design::DesignArg;
use crate::output::{OutputArgs, SavedFile};

pub fn verb() -> Verb {
    let summary =
        "Write a board, schematic or library as classic EAGLE XML, which KiCad and others import.";
    Verb::new(export_spec("fusion_export_eagle_source", summary), run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    design: DesignArg,
    #[serde(flatten)]
    output: OutputArgs,
}

#[derive(Serialize, JsonSchema)]
struct Converted {
    #[serde(flatten)]
    file: SavedFile,
    /// Counts of the elements that were left out, as EAGLE has no place for them.
    #[serde(skip_serializing_if = "Dropped::is_empty")]
    dropped: Dropped,
}

async fn run(cx: Cx, Args { design, output }: Args) -> Result<Converted> {
    // The output's extension also chooses among the designs in an archive.
    let extension_index = output.require_extension(&Kind::ALL.map(Kind::extension))?;
    let wanted = extension_index.map(|index| Kind::ALL[index]);
    // With no `outputPath` the slice is empty, which allows any kind.
    let source = design.read(&cx, wanted.as_slice()).await?;

    let kind = source.kind;
    let extension = kind.extension();
    if wanted.is_some_and(|wanted| wanted != kind) {
        let message = format!("That is a {}, so `outputPath` ends in .{extension}.", kind.name());
        return Err(Error::invalid(message));
    }

    let classic::ClassicDesign { xml, dropped } = cx.blocking(|_| classic::convert(source)).await?;
    let file = output
        .save_bytes(&cx, &format!("{}.{extension}", design.stem()), &xml)
        .await?;
    Ok(Converted { file, dropped })
}
