//! Choosing the parts that go on a bill of materials or a placement list.
//!
//! An assembly *variant* is a named choice of which parts are fitted, and with which values.

use adom_assembly::Anchor;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_eagle::board::Board;
use adom_eagle::parts::{Component, PartList, UnfittedParts, follow_schematic, for_assembly};
use adom_eagle::schematic::{Schematic, variant_named};
use adom_eagle::{Kind, Source};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::electronics::design::{self, DesignArg};
use crate::output::OutputArgs;

/// The arguments that both lists take.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AssemblyArgs {
    #[serde(flatten)]
    design: DesignArg,
    #[serde(flatten)]
    pub output: OutputArgs,
    /// An assembly variant, or "" for the default build. Default: the one chosen in the file.
    variant: Option<String>,
    /// Keep the parts that are marked as not fitted.
    #[serde(default)]
    include_unpopulated: bool,
}

impl AssemblyArgs {
    /// Reads a design of an `allowed` kind, and returns the parts to list and those left out.
    ///
    /// `anchor` is the point of each part that counts as its position.
    pub async fn parts(&self, cx: &Cx, allowed: &[Kind], anchor: Anchor) -> Result<PartList> {
        let source = self.design.read(cx, allowed).await?;
        if !allowed.contains(&source.kind) {
            // This fails and tells the caller to give a board, which every list allows.
            source.require(Kind::Board)?;
        }
        let schematic = match source.kind {
            Kind::Board => self.schematic_of(cx, &source).await?,
            _ => None,
        };

        let variant = self.variant.clone();
        let unfitted_parts = if self.include_unpopulated {
            UnfittedParts::Include
        } else {
            UnfittedParts::Exclude
        };
        cx.blocking(move |_| {
            let components = components_of(&source, schematic.as_ref(), variant.as_deref())?;
            for_assembly(&components, anchor, unfitted_parts)
        })
        .await
    }

    /// Reads the schematic that a board's values come from, if there is one to use.
    ///
    /// For a board that is open in Fusion, reading the schematic switches the owner's editor. So
    /// that is done only if a variant needs it.
    async fn schematic_of(&self, cx: &Cx, board: &Source) -> Result<Option<Source>> {
        if let Some(schematic) = self.design.read_schematic_beside(cx).await? {
            return Ok(Some(schematic));
        }
        let needs_schematic = self.variant.is_some() && !has_own_variants(board);
        if !needs_schematic {
            return Ok(None);
        }
        if self.design.is_file() {
            let message = "A board holds only its last variant, and no schematic of its name is \
                           beside this one.";
            return Err(Error::new(Code::NOT_FOUND, message));
        }
        design::read_schematic_of_open_board(cx).await.map(Some)
    }
}

/// Says whether a board stores all of its variants itself, as EAGLE 6 did. Other boards store only
/// the variant that was chosen last.
fn has_own_variants(board: &Source) -> bool {
    let elements = board.body().list("elements");
    elements
        .iter()
        .any(|element| element.children_named("variant").next().is_some())
}

/// Lists the components of a schematic, or of a board with values from its `schematic`.
fn components_of(
    source: &Source,
    schematic: Option<&Source>,
    variant: Option<&str>,
) -> Result<Vec<Component>> {
    if source.kind == Kind::Schematic {
        return Schematic::of(source)?.components(variant);
    }
    let Some(schematic) = schematic else {
        let variant = variant.map(|name| variant_named(source.body(), name)).transpose()?;
        return Ok(Component::on(&Board::of(source)?, variant));
    };
    // The board is read as it stands, and `variant` is then applied from the schematic.
    let board_variant = None;
    let mut components = Component::on(&Board::of(source)?, board_variant);
    follow_schematic(&mut components, &Schematic::of(schematic)?, variant)?;
    Ok(components)
}
