//! Making a board's parts lists, pictures and EAGLE source, from its file.

use std::collections::{BTreeMap, BTreeSet};

use adom_assembly::{Anchor, Extent, LeftOut, Part, Side};
use adom_bridge_sdk::{Code, Cx, Error, Result, Transfer, Verb};
use adom_eagle::board::Board;
use adom_eagle::classic::{self, Dropped};
use adom_eagle::parts::{Component, follow_schematic, for_assembly};
use adom_eagle::schematic::{Schematic, variant_named};
use adom_eagle::{Kind, Source, draw};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Advice, spec};
use crate::design::{Which, schematic_of_open_board};
use crate::output::{Output, Saved};

const LIBRARY: &str = "Library";
const PRESETS: [(&str, &[u16]); 14] = [
    ("all", &[]),
    ("top_copper", &[1, 17, 18]),
    ("bottom_copper", &[16, 17, 18]),
    ("top_silkscreen", &[21, 25]),
    ("bottom_silkscreen", &[22, 26]),
    ("top_soldermask", &[29]),
    ("bottom_soldermask", &[30]),
    ("top_paste", &[31]),
    ("bottom_paste", &[32]),
    ("board_outline", &[20]),
    ("drill", &[44, 45, 17, 18]),
    ("assembly_top", &[1, 17, 18, 20, 21, 25, 51]),
    ("assembly_bottom", &[16, 17, 18, 20, 22, 26, 52]),
    ("fabrication", &[1, 16, 17, 18, 19, 20, 21, 22, 25, 26, 29, 30, 51]),
];

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| {
        spec(name, summary)
            .transfer(Transfer::Optional)
            .changes()
            .example(r#"{"filePath":"~/boards/amp.brd","saveTo":"fab"}"#)
    };
    vec![
        Verb::new(spec("export_bom", "Write a board's or schematic's bill of materials as CSV, with Fusion closed."), bom),
        Verb::new(spec("export_cpl", "Write a board's placement list as CSV, in millimetres, with Fusion closed."), cpl),
        Verb::new(
            spec("export_board_image", "Draw a board's layers as a PNG, with Fusion closed.").notes("It is for looking at. Text is in another font than EAGLE's, and a .brd's pours are filled by the bridge."),
            image,
        ),
        Verb::new(spec("export_eagle_source", "Write a board, schematic or library as classic EAGLE XML, which KiCad and others import."), eagle_source),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Assembly {
    #[serde(flatten)]
    which: Which,
    #[serde(flatten)]
    output: Output,
    /// An assembly variant, or "" for the default build. Default: the one that was chosen when it was saved.
    variant: Option<String>,
    /// Keep the parts that are marked as not fitted.
    #[serde(default)]
    include_unpopulated: bool,
}

impl Assembly {
    /// The schematic that a board's values come from. For an open board it is read only when a variant needs it,
    /// since that switches the owner's editor.
    async fn schematic_of(&self, cx: &Cx, board: &Source) -> Result<Option<Source>> {
        if self.which.is_file() {
            let beside = self.which.schematic_beside(cx).await?;
            if beside.is_some() {
                return Ok(beside);
            }
        }
        let elements = board.body().list("elements");
        let has_own_variants = elements
            .iter()
            .any(|element| element.each("variant").next().is_some());
        if self.variant.is_none() || has_own_variants {
            return Ok(None);
        }
        if self.which.is_file() {
            let message = "A board holds only its last variant, and no schematic of its name is beside this one.";
            return Err(Error::new(Code::NOT_FOUND, message));
        }
        schematic_of_open_board(cx).await.map(Some)
    }

    async fn parts(
        &self,
        cx: &Cx,
        wanted: &[Kind],
        position: Anchor,
    ) -> Result<(Vec<Part>, LeftOut)> {
        let (source, variant, keeps_unfitted) =
            (self.which.read(cx, wanted).await?, self.variant.clone(), self.include_unpopulated);
        if !wanted.contains(&source.kind) {
            source.require(Kind::Board)?;
        }
        let schematic = match source.kind {
            Kind::Board => self.schematic_of(cx, &source).await?,
            _ => None,
        };
        cx.blocking(move |_| {
            let variant = variant.as_deref();
            let components = match (source.kind, schematic) {
                (Kind::Schematic, _) => Schematic::of(&source)?.components(variant)?,
                (_, None) => {
                    let variant =
                        variant.map(|given| variant_named(source.body(), given)).transpose()?;
                    Component::on(&Board::of(&source)?, variant)
                }
                (_, Some(schematic)) => {
                    let mut placed = Component::on(&Board::of(&source)?, None);
                    follow_schematic(&mut placed, &Schematic::of(&schematic)?, variant)?;
                    placed
                }
            };
            for_assembly(&components, position, keeps_unfitted)
        })
        .await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BomArgs {
    #[serde(flatten)]
    assembly: Assembly,
    /// One line for parts of one value and package. Default true.
    grouped: Option<bool>,
    /// Add columns for makers' and distributors' part numbers, and keep parts apart that differ in them.
    /// Default true.
    part_numbers: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Bom {
    component_count: usize,
    unique_part_count: usize,
    left_out: LeftOut,
    #[serde(flatten)]
    saved: Saved,
    #[serde(flatten)]
    advice: Advice,
}

/// Like parts from two libraries belong on one line, so each is given the names of both.
fn pool_libraries(parts: &mut [Part]) {
    let kind_of = |part: &Part| (part.value.clone(), part.footprint.clone(), part.columns.clone());
    let mut libraries = BTreeMap::<_, BTreeSet<String>>::new();
    for part in parts.iter_mut() {
        let library = part.columns.remove(LIBRARY);
        libraries.entry(kind_of(part)).or_default().extend(library);
    }
    for part in parts {
        let names = Vec::from_iter(libraries[&kind_of(part)].iter().map(String::as_str));
        part.columns.insert(LIBRARY, names.join(","));
    }
}

async fn bom(cx: Cx, BomArgs { assembly, grouped, part_numbers }: BomArgs) -> Result<Bom> {
    let (mut parts, left_out) = assembly
        .parts(&cx, &[Kind::Board, Kind::Schematic], Anchor::Origin)
        .await?;
    if part_numbers == Some(false) {
        for part in &mut parts {
            part.columns.retain(|heading, _| *heading == LIBRARY);
        }
    }
    if grouped != Some(false) {
        pool_libraries(&mut parts);
    }
    let list = adom_assembly::bom(&parts, grouped != Some(false))?;
    let unique_part_count = list.kinds;
    Ok(Bom {
        saved: assembly.output.write(&cx, "adom-bom.csv", &list.text).await?,
        advice: Advice::new(
            format!("{} parts of {unique_part_count} kinds are to be fitted.", parts.len()),
            &["fusion_export_cpl"],
        ),
        component_count: parts.len(),
        unique_part_count,
        left_out,
    })
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Sides {
    #[default]
    All,
    Top,
    Bottom,
}

#[derive(Deserialize, JsonSchema)]
struct CplArgs {
    #[serde(flatten)]
    assembly: Assembly,
    #[serde(default)]
    side: Sides,
    /// The point of a part that is listed. Default origin; Fusion's own export gives padCenter.
    #[serde(default)]
    position: Anchor,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cpl {
    total_placements: usize,
    top_count: usize,
    bottom_count: usize,
    position: Anchor,
    left_out: LeftOut,
    #[serde(flatten)]
    saved: Saved,
    #[serde(flatten)]
    advice: Advice,
}

async fn cpl(cx: Cx, CplArgs { assembly, side, position }: CplArgs) -> Result<Cpl> {
    let (mut parts, left_out) = assembly.parts(&cx, &[Kind::Board], position).await?;
    parts.retain(|part| {
        matches!(
            (side, part.side),
            (Sides::All, _) | (Sides::Top, Side::Top) | (Sides::Bottom, Side::Bottom)
        )
    });
    let top_count = parts.iter().filter(|part| part.side == Side::Top).count();
    Ok(Cpl {
        saved: assembly
            .output
            .write(&cx, "adom-cpl.csv", &adom_assembly::placements(&parts)?)
            .await?,
        advice: Advice::new(
            format!(
                "{} parts are placed. Check their angles in the assembler's preview.",
                parts.len()
            ),
            &["fusion_export_board_image"],
        ),
        total_placements: parts.len(),
        top_count,
        bottom_count: parts.len() - top_count,
        position,
        left_out,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ImageArgs {
    #[serde(flatten)]
    which: Which,
    #[serde(flatten)]
    output: Output,
    /// Such as top_copper or assembly_bottom. Default assembly_top.
    preset: Option<String>,
    /// Layer numbers, in place of a preset.
    layers: Option<Vec<u16>>,
    /// Default 300, at most 600.
    dpi: Option<u16>,
    /// Black on white.
    #[serde(default)]
    monochrome: bool,
    /// As seen from below.
    #[serde(default)]
    mirror: bool,
    /// Only list the presets.
    #[serde(default)]
    list_presets: bool,
}

#[derive(Default, Serialize, JsonSchema)]
struct Image {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    presets: BTreeMap<&'static str, &'static [u16]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preset: Option<&'static str>,
    /// In pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<[u32; 2]>,
    /// What it shows, in millimetres.
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<Extent>,
    #[serde(flatten)]
    saved: Option<Saved>,
    #[serde(flatten)]
    advice: Option<Advice>,
}

async fn image(cx: Cx, args: ImageArgs) -> Result<Image> {
    if args.list_presets {
        return Ok(Image { presets: PRESETS.into(), ..Image::default() });
    }
    let (name, dpi) = (args.preset.as_deref().unwrap_or("assembly_top"), args.dpi.unwrap_or(300));
    let preset = PRESETS.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
    let (preset, its_layers) = preset.ok_or_else(|| {
        Error::invalid(format!("There is no preset {name:?}."))
            .with("presets", PRESETS.map(|(name, _)| name))
    })?;
    if !(10..=600).contains(&dpi) {
        return Err(Error::invalid("`dpi` is from 10 to 600."));
    }
    let (source, given) = (args.which.read(&cx, &[Kind::Board]).await?, args.layers.clone());
    let picture = cx
        .blocking(move |_| {
            let board = Board::of(&source)?;
            let given = given.map(|layers| {
                layers
                    .into_iter()
                    .map(|layer| {
                        if layer > 255 {
                            board.copper.classic(layer)
                        } else {
                            layer
                        }
                    })
                    .collect()
            });
            let layers = given.or((!its_layers.is_empty()).then(|| its_layers.into()));
            draw::picture(
                &board,
                &draw::Options {
                    layers,
                    dpi: dpi.into(),
                    is_monochrome: args.monochrome,
                    is_mirrored: args.mirror,
                },
            )
        })
        .await?;
    Ok(Image {
        presets: BTreeMap::new(),
        preset: Some(if args.layers.is_some() { "custom" } else { preset }),
        size: Some(picture.size),
        area: Some(picture.area),
        saved: Some(args.output.write(&cx, "adom-board.png", &picture.png).await?),
        advice: Some(Advice::new(
            format!("The board is drawn at {dpi} dpi."),
            &["fusion_export_gerbers"],
        )),
    })
}

#[derive(Deserialize, JsonSchema)]
struct SourceArgs {
    #[serde(flatten)]
    which: Which,
    #[serde(flatten)]
    output: Output,
}

#[derive(Serialize, JsonSchema)]
struct Converted {
    #[serde(flatten)]
    saved: Saved,
    /// How many of each of Fusion's things EAGLE has no place for.
    #[serde(skip_serializing_if = "Dropped::is_empty")]
    dropped: Dropped,
}

async fn eagle_source(cx: Cx, SourceArgs { which, output }: SourceArgs) -> Result<Converted> {
    let wanted = output
        .require_ending(&Kind::ALL.map(Kind::ending))?
        .map(|index| Kind::ALL[index]);
    let source = which.read(&cx, wanted.as_slice()).await?;
    let kind = source.kind;
    if wanted.is_some_and(|wanted| wanted != kind) {
        return Err(Error::new(
            Code::INVALID_ARGS,
            format!("That is a {}, so `outputPath` ends in .{}.", kind.word(), kind.ending()),
        ));
    }
    let (xml, dropped) = cx.blocking(|_| classic::convert(source)).await?;
    Ok(Converted {
        saved: output
            .write(&cx, &format!("{}.{}", which.stem(), kind.ending()), &xml)
            .await?,
        dropped,
    })
}
