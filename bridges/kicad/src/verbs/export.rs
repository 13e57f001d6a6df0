//! Any of kicad-cli's exports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adom_assembly::LeftOut;
use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{
    Code, Cx, Destination, Error, Result, SavedFiles, Transfer, Verb, WritePath,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::spec;
use crate::board::{Board, Part};
use crate::cli::{Job, UNSUPPORTED, Usage};
use crate::design::{Design, Kind, Which, files_in, stem};
use crate::installed::{self, Kicad};
use crate::libraries::clear_models;
use crate::order::{self, Order};
use crate::saved::Saved;
use crate::schematic::Schematic;
use crate::zones::Filled;
use crate::{copy, editors, models};

/// Where a format's ending is not its name.
const ENDINGS: [(&str, &str); 10] = [
    ("3dpdf", "pdf"),
    ("bom", "csv"),
    ("gencad", "cad"),
    ("gerber", "gbr"),
    ("ipc2581", "xml"),
    ("ipcd356", "d356"),
    ("netlist", "net"),
    ("odb", "zip"),
    ("python-bom", "xml"),
    ("vrml", "wrl"),
];

/// Formats that a board's copper is made from, and those that its parts are bought or placed from.
const WITH_COPPER: [&str; 4] = ["gerber", "gerbers", "ipc2581", "odb"];
const WITH_PARTS: [&str; 3] = ["pos", "ipc2581", "odb"];

pub fn verb() -> Verb {
    let spec = spec("export", "Export a saved board or schematic in any format that the installed kicad-cli has.")
        .notes("A format or option that it lacks is refused, with those that it has. bom and pos leave out parts that are not fitted, unless exclude-dnp is false. For a board house, use kicad_export_fab.")
        .example(r#"{"path":"~/boards/amp","format":"step","options":{"no-dnp":true},"saveTo":"."}"#)
        .transfer(Transfer::Optional)
        .changes()
        .timeout(900);
    Verb::new(spec, run)
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Of {
    Board,
    Schematic,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Setting {
    Switch(bool),
    Number(f64),
    Text(String),
    List(Vec<String>),
}

type Options = BTreeMap<String, Setting>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    which: Which,
    /// Such as step, glb, pdf, svg, dxf, gerbers, drill, pos, ipc2581, odb, bom or netlist.
    format: String,
    /// For a format that both have. Default: what `path` names, or the board.
    of: Option<Of>,
    /// kicad-cli's flags, without their dashes.
    #[serde(default)]
    options: Options,
    /// A folder on the desktop.
    output_dir: Option<WritePath>,
    #[serde(flatten)]
    destination: Destination,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Exported {
    #[serde(flatten)]
    made: SavedFiles,
    /// The editor holds unsaved changes, and this is of the saved file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsaved_changes: bool,
    #[serde(flatten)]
    omissions: Omissions,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Omissions {
    #[serde(skip_serializing_if = "LeftOut::is_empty")]
    left_out: LeftOut,
    /// The 3D models that were not found or cannot be used, each with the parts that the export lacks for it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    missing_models: BTreeMap<String, Vec<String>>,
}

fn is_on(options: &Options, flag: &str) -> bool {
    matches!(options.get(flag), Some(Setting::Switch(true)))
}

/// Those that name a path would go round the path rules, and one rewrites the board.
fn is_offered((flag, value): &(&str, Option<&str>)) -> bool {
    let names_path = |name: &str| {
        ["PATH", "FILE", "DIR"]
            .iter()
            .any(|word| name.to_uppercase().contains(word))
    };
    !["help", "output", "save-board", "theme"].contains(flag)
        && !value.is_some_and(|value| {
            names_path(value) || flag.ends_with("-dir") || flag.ends_with("-path")
        })
}

fn apply(job: &mut Job<'_>, options: &Options, board: Option<&Board>) -> Result<()> {
    let usage = job.usage.clone();
    let offered: Vec<_> = usage.flags().filter(is_offered).collect();
    for (name, setting) in options {
        let Some((flag, value)) = offered.iter().find(|(flag, _)| flag == name) else {
            let flags = || offered.iter().map(|(flag, _)| *flag);
            let error =
                Error::new(UNSUPPORTED, format!("That export has no option {name:?} here."));
            return Err(error
                .with("nearest", nearest(name, flags()))
                .with("has", Vec::from_iter(flags())));
        };
        let text = match (setting, value) {
            (Setting::Switch(false), None) => continue,
            (Setting::Switch(true), None) => {
                job.on(flag);
                continue;
            }
            (_, None) => {
                return Err(Error::invalid(format!("The option {flag} is true or false.")));
            }
            (Setting::Switch(on), _) => on.to_string(),
            (Setting::Number(number), _) => number.to_string(),
            (Setting::Text(text), _) => text.clone(),
            (Setting::List(all), _) => all.join(","),
        };
        // kicad-cli passes over a layer that it does not know.
        match board.filter(|_| flag.ends_with("layers")) {
            Some(board) => job.set(
                flag,
                text.split(',')
                    .map(|name| board.layer(name))
                    .collect::<Result<Vec<_>>>()?
                    .join(","),
            ),
            None => job.set(flag, text),
        };
    }
    Ok(())
}

/// Fills in the options where kicad-cli's own default would surprise.
fn add_defaults(options: &mut Options, usage: &Usage, kind: Kind, format: &str) {
    let has_mode = options.keys().any(|name| name.starts_with("mode-"));
    let mut by_default = |flag: &str, setting: Setting| {
        if usage.has(flag) {
            options.entry(flag.into()).or_insert(setting);
        }
    };
    by_default("exclude-dnp", Setting::Switch(true));
    // Older boards name each stock model's mesh, and have its solid beside that.
    by_default("subst-models", Setting::Switch(true));
    match format {
        "pos" => by_default("units", Setting::Text("mm".into())),
        "dxf" => by_default("output-units", Setting::Text("mm".into())),
        _ => {}
    }
    if kind == Kind::Board && ["svg", "pdf", "dxf", "ps", "gerber"].contains(&format) {
        by_default("layers", Setting::Text("F.Cu,F.SilkS,Edge.Cuts".into()));
        if !has_mode {
            by_default("mode-single", Setting::Switch(true));
        }
    }
}

/// The name for kicad-cli to write, which is empty where it fills a folder.
fn output_name(usage: &Usage, options: &Options, format: &str, file: &Path) -> String {
    let takes_folder = usage.flags().any(|flag| flag == ("output", Some("OUTPUT_DIR")));
    let makes_several = takes_folder && !is_on(options, "mode-single")
        || is_on(options, "mode-multi")
        || is_on(options, "mode-separate");
    if makes_several {
        return String::new();
    }
    let ending = match options.get("format") {
        Some(Setting::Text(inner)) if inner == "csv" || inner == "json" => inner,
        _ => ENDINGS
            .iter()
            .find(|(name, _)| *name == format)
            .map_or(format, |(_, ending)| ending),
    };
    format!("{}.{ending}", stem(file))
}

/// Whether the options of a 3D export ask for this part.
fn is_wanted(part: &Part, options: &Options) -> bool {
    let is_unspecified = !part.is("smd") && !part.is("through_hole");
    let filter = match options.get("component-filter") {
        Some(Setting::Text(patterns)) => patterns.clone(),
        Some(Setting::List(patterns)) => patterns.join(","),
        _ => "*".into(),
    };
    let is_refused = is_on(options, "board-only")
        || is_on(options, "no-components")
        || is_on(options, "no-dnp") && part.is("dnp")
        || is_on(options, "no-unspecified") && is_unspecified;
    !is_refused
        && filter
            .split(',')
            .any(|pattern| WildMatch::new(pattern.trim()).matches(&part.reference))
}

/// One run of kicad-cli, with everything but its input decided.
struct Export<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    job: Job<'a>,
    format: &'a str,
    options: Options,
    output: PathBuf,
}

impl Export<'_> {
    /// A variant of KiCad 10's has marks and values of its own, which only KiCad reads.
    fn is_default_variant(&self) -> bool {
        !self.options.contains_key("variant")
    }

    async fn of_schematic(mut self, file: &Path) -> Result<Omissions> {
        let schematic = Schematic::read(self.cx, file).await?;
        apply(&mut self.job, &self.options, None)?;
        let mut omissions = Omissions::default();
        let mut input = file.to_owned();
        if is_on(&self.options, "exclude-dnp") && self.is_default_variant() {
            let (left_out, to_mark) =
                order::unfitted_symbols(self.cx, self.kicad, &schematic).await?;
            omissions.left_out = left_out;
            if !to_mark.is_empty() {
                input = copy::of_schematic(self.cx, &schematic, &to_mark)?;
            }
        }
        self.job.run(&input, &self.output).await?;
        Ok(omissions)
    }

    /// For a format that lists the parts. It is made from a copy that has the schematic's marks and numbers.
    async fn of_order(mut self, file: &Path) -> Result<Omissions> {
        let saved = Saved::read(self.cx, file).await?;
        apply(&mut self.job, &self.options, Some(&saved.board))?;
        let order = Order::of(self.cx, self.kicad, &saved).await?;
        let text = if self.is_default_variant() {
            Some(order.applied_to(&saved)?)
        } else {
            None
        };
        let copy = copy::of_board(self.cx, file, text).await?;
        if WITH_COPPER.contains(&self.format) && saved.board.has_pours {
            let filled = Filled::in_copy(self.cx, self.kicad, file, copy).await?;
            filled.run(&mut self.job, &self.output).await?;
        } else {
            self.job.run(&copy, &self.output).await?;
        }
        saved.stamp.require_current()?;
        let mut omissions = Omissions::default();
        if is_on(&self.options, "exclude-dnp") && self.is_default_variant() {
            omissions.left_out = order.unfitted();
        }
        Ok(omissions)
    }

    async fn of_board(mut self, file: &Path) -> Result<Omissions> {
        let path = file.to_owned();
        let board = self.cx.blocking(move |_| Board::read(&path)).await?;
        apply(&mut self.job, &self.options, Some(&board))?;
        if self.job.usage.has("no-dnp")
            || self.job.usage.has("subst-models")
            || self.format == "vrml"
        {
            return self.with_models(file, &board).await;
        }
        if WITH_COPPER.contains(&self.format) {
            let filled = Filled::of(self.cx, self.kicad, file, &board).await?;
            filled.run(&mut self.job, &self.output).await?;
        } else {
            self.job.run(file, &self.output).await?;
        }
        Ok(Omissions::default())
    }

    async fn with_models(mut self, file: &Path, board: &Board) -> Result<Omissions> {
        clear_models(self.cx, self.kicad, file, board).await?;
        let ended = self.job.attempt(file, &self.output).await?;
        let made = models::Export {
            kicad: self.kicad,
            board: file,
            format: self.format,
            substitutes_solids: is_on(&self.options, "subst-models"),
            log: &format!("{}\n{}", ended.printed, ended.complaints),
        };
        let missing_models =
            made.missing(board.parts.iter().filter(|part| is_wanted(part, &self.options)));
        // For a model that it cannot use, KiCad 10 writes the rest and then reports failure.
        let is_only_incomplete = self.output.is_file() && !missing_models.is_empty();
        if !is_only_incomplete {
            ended.require_success()?;
        }
        Ok(Omissions { missing_models, ..Omissions::default() })
    }
}

/// Whether the format is to be made from the board or from the schematic.
async fn source_of(
    cx: &Cx,
    kicad: &Kicad,
    design: &Design,
    format: &str,
    of: Option<Of>,
) -> Result<Kind> {
    let of_boards = Usage::of(cx, kicad, &["pcb", "export"]).await?;
    let of_sheets = Usage::of(cx, kicad, &["sch", "export"]).await?;
    match (of, [&of_boards, &of_sheets].map(|usage| usage.commands().contains(&format))) {
        (_, [false, false]) => {
            let error =
                Error::new(UNSUPPORTED, format!("KiCad {} exports no {format:?}.", kicad.version));
            Err(error
                .with("board", of_boards.commands())
                .with("schematic", of_sheets.commands()))
        }
        (Some(Of::Schematic), _) | (None, [false, _]) => Ok(Kind::Schematic),
        (None, [_, true]) if design.kind() == Some(Kind::Schematic) => Ok(Kind::Schematic),
        _ => Ok(Kind::Board),
    }
}

async fn run(cx: Cx, args: Args) -> Result<Exported> {
    let kicad = installed::best(&cx).await?;
    let design = args.which.find(&cx).await?;
    let format = args.format.to_lowercase();
    let kind = source_of(&cx, &kicad, &design, &format, args.of).await?;
    let file = design.file(&cx, kind).await?;
    let program = if kind == Kind::Board { "pcb" } else { "sch" };
    let job = Job::new(&cx, &kicad, &[program, "export", &format]).await?;

    let given = args.options.into_iter();
    let mut options = given
        .map(|(name, setting)| (name.trim_start_matches('-').to_owned(), setting))
        .collect();
    add_defaults(&mut options, &job.usage, kind, &format);
    let folder = cx.scratch().join("made");
    std::fs::create_dir(&folder)?;
    let output = folder.join(output_name(&job.usage, &options, &format, &file));
    let export = Export { cx: &cx, kicad: &kicad, job, format: &format, options, output };
    let omissions = match kind {
        Kind::Board if WITH_PARTS.contains(&format.as_str()) => export.of_order(&file).await?,
        Kind::Board => export.of_board(&file).await?,
        _ => export.of_schematic(&file).await?,
    };

    let names = bring_up(&folder, cx.scratch())?;
    if names.is_empty() {
        return Err(Error::new(
            Code::KICAD_CLI_FAILED,
            "kicad-cli reported success but made no file.",
        ));
    }
    let made = args.destination.put_all(&cx, names, args.output_dir.as_ref()).await?;
    Ok(Exported {
        made,
        unsaved_changes: editors::has_unsaved(&cx, &kicad, &file).await,
        omissions,
    })
}

/// Moves what is in `folder` to the top of the scratch folder, and names every file.
fn bring_up(folder: &Path, scratch: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for made in files_in(folder) {
        let place = scratch.join(made.file_name().unwrap_or_default());
        std::fs::rename(made, &place)?;
        let files = walkdir::WalkDir::new(place)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        names.extend(files.filter_map(|file| {
            Some(file.path().strip_prefix(scratch).ok()?.to_str()?.replace('\\', "/"))
        }));
    }
    Ok(names)
}
