//! Changing the board that is open, as one step of the editor's undo.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_assembly::Point;
use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{Code, Cx, Error, PermissionRequest, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec;
use crate::api::items::{self, Motion, check_point};
use crate::api::{self, Message, OpenBoard};
use crate::board::Board;
use crate::cli::UNSUPPORTED;
use crate::design::{Kind, Which};
use crate::overwriting::Held;
use crate::sexpr::{self, Node};
use crate::{editors, installed};

const WOULD_LOSE: Code = Code::EDIT_WOULD_LOSE_DATA;
const FILLING: Duration = Duration::from_secs(600);

/// A failed edit is undone, which must not meet another's.
static EDITING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub fn verb() -> Verb {
    let spec = spec("edit_board", "Move parts, set values, add and remove tracks and vias, refill zones and save, as one undo step.")
        .notes("The board must be open, in KiCad 9 or later. Millimetres, with y downwards. It does all or nothing. Tracks do not follow a part that moves, and the schematic does not learn of a value, which kicad_export_fab then refuses.")
        .example(r#"{"move":[{"part":"R1","x":120,"y":80,"rotation":90}],"refillZones":true,"save":true}"#)
        .changes()
        .timeout(900);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Move {
    #[serde(alias = "ref")]
    part: String,
    x: Option<f64>,
    y: Option<f64>,
    #[serde(default)]
    dx: f64,
    #[serde(default)]
    dy: f64,
    /// The new angle, anticlockwise.
    rotation: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewTrack {
    net: String,
    layer: String,
    width: f64,
    points: Vec<Point>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewVia {
    net: String,
    x: f64,
    y: f64,
    diameter: f64,
    drill: f64,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Args {
    #[serde(flatten)]
    which: Which,
    /// Each has `part`, and any of x, y, dx, dy and rotation.
    #[serde(rename = "move")]
    moves: Vec<Move>,
    /// New values, by reference.
    values: BTreeMap<String, String>,
    /// Each has net, layer, width, and two or more `points` as [x,y].
    add_tracks: Vec<NewTrack>,
    /// Each has net, x, y, diameter and drill.
    add_vias: Vec<NewVia>,
    /// Ids of tracks and vias, from kicad_board_info.
    remove: Vec<String>,
    refill_zones: bool,
    /// It saves the owner's unsaved changes too. It is refused if the files have changed on the disk.
    save: bool,
    /// Go on although KiCad's API drops something from a part, such as its group or its teardrop settings.
    allow_loss: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Edited {
    path: PathBuf,
    /// The ids of the new tracks and then the new vias.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    added: Vec<String>,
    /// Two when zones with rounded corners, which the API cannot carry, were refilled as well.
    undo_steps: u8,
    saved: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    lost: BTreeSet<String>,
}

/// What is sent in one commit.
#[derive(Default)]
struct Changes {
    /// By id.
    updated: BTreeMap<String, Message>,
    created: Vec<Message>,
    removed: Vec<Message>,
}

async fn run(cx: Cx, args: Args) -> Result<Edited> {
    let (kicad, path) = (installed::best(&cx).await?, args.which.file(&cx, Kind::Board).await?);
    if kicad.major < api::FIRST_MAJOR {
        return Err(Error::new(
            UNSUPPORTED,
            format!("KiCad {} has no API for editing; it came with 9.", kicad.version),
        ));
    }
    cx.need(PermissionRequest {
        write: vec![path.to_string_lossy().into()],
        ..PermissionRequest::default()
    })
    .await?;
    let turn = EDITING.lock().await;
    let mut open = OpenBoard::find(&kicad, &path).await.ok_or_else(|| {
        Error::new(Code::BOARD_NOT_OPEN, "No editor with its API switched on has that board open.")
            .hint("kicad_open_board. If it is open already, kicad_close first: the API is switched on when the bridge starts KiCad.")
    })?;
    let held = Held::of_design(&cx, &path).await;
    // A first edit to a board that is out of date could never be saved.
    if args.save || !editors::has_unsaved(&cx, &kicad, &path).await {
        held.require_unchanged(&cx).await?;
    }
    // It goes on if the call is given up, so that no commit is left half made.
    let editing = tokio::spawn(async move {
        let _turn = turn;
        let mut edited = edit(&mut open, &args, path).await?;
        let has_changed = edited.undo_steps > 0;
        if args.save {
            save(&cx, &mut open, &held)
                .await
                .map_err(|error| error.with("edited", has_changed))?;
            edited.saved = true;
        }
        // The next call learns from the title whether there is unsaved work.
        editors::await_title(&cx, &kicad, &edited.path, !args.save).await;
        Ok(edited)
    });
    editing.await.map_err(Error::internal)?
}

async fn edit(open: &mut OpenBoard, args: &Args, path: PathBuf) -> Result<Edited> {
    let (before, mut outcome) =
        (open.text().await?, Edited { path: path.clone(), ..Edited::default() });
    let mut changes = plan(open, args, &Board::parse(&before, &path)?).await?;
    let has_changes = changes.updated.len() + changes.created.len() + changes.removed.len() > 0;
    if !has_changes && !args.refill_zones && !args.save {
        return Err(Error::invalid(
            "Give something to do: move, values, addTracks, addVias, remove, refillZones or save.",
        ));
    }
    let root = sexpr::parse(&before, &["kicad_pcb"], &path)?;
    let would_lose = |lost: &BTreeSet<String>| {
        Error::new(
            WOULD_LOSE,
            "Nothing was changed: KiCad's API would drop something from these parts.",
        )
        .with("lost", lost)
        .hint(r#""allowLoss":true accepts that."#)
    };
    // Not even undo brings a part back into its group.
    let members: Vec<_> = root
        .each("group")
        .flat_map(|group| group.get("members").items())
        .map(Node::text)
        .collect();
    let grouped = root.each("footprint").filter(|part| {
        changes.updated.contains_key(&*part.uuid()) && members.contains(&part.uuid())
    });
    outcome.lost = grouped
        .map(|part| format!("{}: its place in a group", part.property("Reference")))
        .collect();
    if !outcome.lost.is_empty() && !args.allow_loss {
        return Err(would_lose(&outcome.lost));
    }

    // Zones that a commit has emptied can be filled into the same undo step.
    let fills_along = args.refill_zones
        && has_changes
        && root
            .each("zone")
            .all(|zone| zone.get("fill").find("smoothing").is_none());
    if fills_along {
        let zones = all_of(open, items::ZONE).await?;
        changes.updated.extend(
            zones
                .into_iter()
                .filter_map(|(id, zone)| Some((id, items::emptied(zone)?))),
        );
    }
    if has_changes {
        let touched = changes.updated.keys().cloned().collect();
        (outcome.added, outcome.undo_steps) = (commit(open, changes).await?, 1);
        outcome
            .lost
            .extend(losses(&before, &open.text().await?, &touched, &path)?);
        if !outcome.lost.is_empty() && !args.allow_loss {
            open.act("common.Interactive.undo").await?;
            return Err(would_lose(&outcome.lost));
        }
    }
    let finishing = async {
        if fills_along {
            open.act("pcbnew.ZoneFiller.zoneFillDirty").await?;
        } else if args.refill_zones {
            open.ask("board.commands.RefillZones", open.about()).await?;
            outcome.undo_steps += 1;
        }
        // It answers nothing else until the zones are filled.
        open.ask_within(
            FILLING,
            "common.commands.GetItems",
            open.about_items().with_whole(2, items::ZONE),
        )
        .await?;
        Ok(())
    };
    finishing
        .await
        .map_err(|error: Error| error.with("edited", has_changes))?;
    Ok(outcome)
}

async fn save(cx: &Cx, open: &mut OpenBoard, held: &Held) -> Result<()> {
    // Filling zones can take minutes, in which the files may have changed.
    held.require_unchanged(cx).await?;
    let path = open.path.clone();
    let written = || path.metadata().and_then(|file| file.modified()).ok();
    let before = written();
    open.ask("common.commands.SaveDocument", open.about()).await?;
    // KiCad's answer is the same whether or not it could write.
    if written() == before {
        let error = Error::new(Code::IO, "KiCad did not write the board.");
        return Err(error.hint("kicad_window_info shows what it says."));
    }
    held.note_saved(cx).await
}

async fn all_of(open: &mut OpenBoard, kind: i64) -> Result<HashMap<String, Message>> {
    let listed = open
        .ask("common.commands.GetItems", open.about_items().with_whole(2, kind))
        .await?;
    Ok(listed
        .each(3)
        .map(|packed| packed.unpacked().1)
        .map(|item| (items::id_of(&item), item))
        .collect())
}

/// Everything is checked here, before anything is sent.
async fn plan(open: &mut OpenBoard, args: &Args, board: &Board) -> Result<Changes> {
    let (mut changes, mut edited) = (Changes::default(), BTreeMap::new());
    let footprints = if args.moves.len() + args.values.len() > 0 {
        all_of(open, items::FOOTPRINT).await?
    } else {
        HashMap::new()
    };
    let mut change = |reference: &str, change: &dyn Fn(Message) -> Result<Message>| {
        let id = &board.part(reference)?.id;
        let footprint = edited.remove(id).or_else(|| footprints.get(id).cloned());
        let footprint = footprint.ok_or_else(|| {
            Error::new(api::BUSY, "The board changed meanwhile.").hint("Try again.")
        })?;
        edited.insert(id.clone(), change(footprint)?);
        Ok::<_, Error>(())
    };
    for Move { part, x, y, dx, dy, rotation } in &args.moves {
        let now = board.part(part)?;
        let to = check_point([x.unwrap_or(now.at[0]) + dx, y.unwrap_or(now.at[1]) + dy])?;
        change(part, &|footprint| match items::is_locked(&footprint) {
            true => Err(Error::new(
                Code::PART_LOCKED,
                format!("The designer has locked {part} in place."),
            )),
            false => Motion::of(&footprint, to, rotation.unwrap_or(now.rotation) % 360.0)
                .apply(footprint),
        })?;
    }
    for (part, value) in &args.values {
        change(part, &|footprint| Ok(items::with_value(footprint, value)))?;
    }
    changes.updated = edited
        .into_iter()
        .map(|(id, footprint)| (id, footprint.packed("board.types.FootprintInstance")))
        .collect();

    let nets: HashMap<_, _> = open
        .ask("board.commands.GetNets", open.about())
        .await?
        .each(1)
        .map(|net| (net.text(2).replace("{slash}", "/"), net))
        .collect();
    let net = |name: &str| {
        nets.get(name).ok_or_else(|| {
            Error::new(Code::NOT_FOUND, format!("The board has no net {name:?}."))
                .with("nearest", nearest(name, nets.keys().map(String::as_str)))
        })
    };
    for NewTrack { net: name, layer, width, points } in &args.add_tracks {
        let layer = board.layer(layer)?;
        if !layer.ends_with(".Cu") || points.len() < 2 || !(0.001..=100.0).contains(width) {
            return Err(Error::invalid(
                "A track has a copper layer, a width from 0.001 to 100 mm, and two or more points.",
            ));
        }
        for [start, end] in points.array_windows() {
            changes.created.push(items::track(
                check_point(*start)?,
                check_point(*end)?,
                *width,
                layer,
                net(name)?,
            ));
        }
    }
    for NewVia { net: name, x, y, diameter, drill } in &args.add_vias {
        if !(0.001..*diameter).contains(drill) || *diameter > 100.0 {
            return Err(Error::invalid("A via's drill is above 0, and less than its diameter."));
        }
        changes
            .created
            .push(items::via(check_point([*x, *y])?, *diameter, *drill, net(name)?));
    }
    let removable: BTreeSet<_> = board
        .tracks
        .iter()
        .map(|track| &track.id)
        .chain(board.vias.iter().map(|via| &via.id))
        .collect();
    for id in BTreeSet::from_iter(&args.remove) {
        if !removable.contains(id) {
            return Err(Error::new(Code::NOT_FOUND, format!("No track or via has the id {id:?}."))
                .hint(r#"kicad_board_info {"show":"tracks"} gives them."#));
        }
        changes.removed.push(items::id(id));
    }
    Ok(changes)
}

/// Gives the ids of what was made.
async fn commit(open: &mut OpenBoard, changes: Changes) -> Result<Vec<String>> {
    const KEEP: i64 = 1;
    const DROP: i64 = 2;
    let begun = open.ask("common.commands.BeginCommit", Message::default()).await?;
    let sending = async {
        let mut added = Vec::new();
        for (command, all) in [
            ("UpdateItems", changes.updated.into_values().collect()),
            ("DeleteItems", changes.removed),
            ("CreateItems", changes.created),
        ] {
            if all.is_empty() {
                continue;
            }
            let answer = open
                .ask(&format!("common.commands.{command}"), open.about_items().with_all(2, all))
                .await?;
            for result in answer.each(3).filter(|_| command != "DeleteItems") {
                if result.get(1).whole(1) != 1 {
                    return Err(Error::new(
                        Code::KICAD_REFUSED,
                        format!("Nothing was changed: {}", result.get(1).text(2)),
                    ));
                }
                added.extend(
                    (command == "CreateItems").then(|| items::id_of(&result.get(2).unpacked().1)),
                );
            }
        }
        Ok(added)
    };
    let sent = sending.await;
    let ending = begun
        .with_whole(2, if sent.is_ok() { KEEP } else { DROP })
        .with_text(3, "Agent's edit");
    open.ask("common.commands.EndCommit", ending).await?;
    sent
}

/// The settings that these items had before and lack now. The API sends an item back without what it has no field for.
fn losses(
    before: &str,
    after: &str,
    ids: &BTreeSet<String>,
    path: &Path,
) -> Result<BTreeSet<String>> {
    fn tally(node: Node, way: &str, weight: i64, counts: &mut HashMap<(String, String), i64>) {
        const PLACES: [&str; 11] = [
            "at",
            "start",
            "mid",
            "end",
            "center",
            "xy",
            "uuid",
            "stroke",
            "render_cache",
            "filled_polygon",
            "filled_areas_thickness",
        ];
        for item in node
            .items()
            .filter(|item| item.is_list() && !PLACES.contains(&item.head()))
        {
            let way = format!("{way} {}", item.head().replace("fp_rect", "fp_poly"));
            let is_meant_to_change =
                item.head() == "fill" || item.head() == "property" && item.word(0) == "Value";
            let words = item
                .items()
                .filter(|word| !word.is_list() && !is_meant_to_change)
                .map(|word| word.0);
            *counts
                .entry((way.clone(), words.collect::<Vec<_>>().join(" ")))
                .or_default() += weight;
            tally(item, &way, weight, counts);
        }
    }
    let mut counts = HashMap::new();
    for (text, weight) in [(before, 1), (after, -1)] {
        let items = sexpr::parse(text, &["kicad_pcb"], path)?
            .items()
            .filter(|item| ["footprint", "zone"].contains(&item.head()));
        for item in items.filter(|item| ids.contains(&*item.uuid())) {
            let name = if item.head() == "zone" {
                "a zone".into()
            } else {
                item.property("Reference")
            };
            tally(item, &format!("{name}:"), weight, &mut counts);
        }
    }
    let lost: BTreeSet<_> = counts
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .map(|((way, _), _)| way)
        .collect();
    Ok(lost
        .iter()
        .filter(|way| way.rsplit_once(' ').is_none_or(|(whole, _)| !lost.contains(whole)))
        .take(30)
        .cloned()
        .collect())
}
