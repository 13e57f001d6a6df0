//! Checking every part of a request against the board, and turning it into changes for the API.
//!
//! Nothing is changed here, so a request that is wrong anywhere does nothing at all.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{Code, Error, Result};

use super::request::{EditRequest, Move, NewTrack, NewVia};
use crate::api::{self, Any, Changes, Footprint, Net, OpenBoard, require_on_canvas};
use crate::formats::board::Board;

/// The smallest width of a track, and the smallest diameter of a hole.
const MIN_SIZE_MM: f64 = 0.001;
/// The largest width of a track, and the largest diameter of a via.
const MAX_SIZE_MM: f64 = 100.0;

/// Returns the changes that `request` asks for. `board` is what the editor holds at present.
pub async fn plan(editor: &mut OpenBoard, request: &EditRequest, board: &Board) -> Result<Changes> {
    let mut changes = Changes::default();

    if !request.moves.is_empty() || !request.values.is_empty() {
        let originals = editor.footprints().await?;
        let mut footprints = FootprintEdits { board, originals, edited: BTreeMap::new() };
        for wanted in &request.moves {
            footprints.move_part(wanted)?;
        }
        for (reference, value) in &request.values {
            footprints.footprint_of(reference)?.set_value(value)?;
        }
        for (id, footprint) in footprints.edited {
            changes.updated.insert(id, footprint.pack());
        }
    }

    let nets = editor.nets().await?;
    for track in &request.add_tracks {
        changes.created.extend(track_pieces(track, board, &nets)?);
    }
    for via in &request.add_vias {
        changes.created.push(via_item(via, &nets)?);
    }
    changes.removed = ids_to_remove(&request.remove, board)?;
    Ok(changes)
}

/// The footprints that a request changes. One footprint may be changed several times.
struct FootprintEdits<'a> {
    board: &'a Board,
    /// Every footprint as the editor has it, by id.
    originals: HashMap<String, Any>,
    /// The changed footprints, by id.
    edited: BTreeMap<String, Footprint>,
}

impl FootprintEdits<'_> {
    fn move_part(&mut self, wanted: &Move) -> Result<()> {
        let part = self.board.part(&wanted.part)?;
        let x = wanted.x.unwrap_or(part.position[0]) + wanted.dx;
        let y = wanted.y.unwrap_or(part.position[1]) + wanted.dy;
        let rotation = wanted.rotation.unwrap_or(part.rotation) % 360.0;
        require_on_canvas([x, y])?;

        let footprint = self.footprint_of(&wanted.part)?;
        if footprint.is_locked()? {
            let message = format!("The designer has locked {} in place.", wanted.part);
            return Err(Error::new(Code::PART_LOCKED, message));
        }
        footprint.move_to([x, y], rotation)
    }

    /// Returns a part's footprint, with any changes that have been made to it so far.
    fn footprint_of(&mut self, reference: &str) -> Result<&mut Footprint> {
        let id = &self.board.part(reference)?.id;
        let vacant = match self.edited.entry(id.clone()) {
            Entry::Occupied(entry) => return Ok(entry.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let Some(original) = self.originals.get(id) else {
            let error = Error::new(Code::KICAD_BUSY, "The board changed meanwhile.");
            return Err(error.hint("Try again."));
        };
        Ok(vacant.insert(Footprint::unpack(original)?))
    }
}

fn track_pieces(track: &NewTrack, board: &Board, nets: &HashMap<String, Net>) -> Result<Vec<Any>> {
    let layer = board.layer(&track.layer)?;
    let is_valid = layer.ends_with(".Cu")
        && track.points.len() >= 2
        && (MIN_SIZE_MM..=MAX_SIZE_MM).contains(&track.width);
    if !is_valid {
        return Err(Error::invalid(
            "A track has a copper layer, a width from 0.001 to 100 mm, and two or more points.",
        ));
    }

    let mut pieces = Vec::new();
    for &[start, end] in track.points.array_windows() {
        require_on_canvas(start)?;
        require_on_canvas(end)?;
        let net = net_named(nets, &track.net)?;
        pieces.push(api::new_track(start, end, track.width, layer, net));
    }
    Ok(pieces)
}

fn via_item(via: &NewVia, nets: &HashMap<String, Net>) -> Result<Any> {
    let drill_fits = (MIN_SIZE_MM..via.diameter).contains(&via.drill);
    let is_too_wide = via.diameter > MAX_SIZE_MM;
    if !drill_fits || is_too_wide {
        return Err(Error::invalid("A via's drill is above 0, and less than its diameter."));
    }
    let position = [via.x, via.y];
    require_on_canvas(position)?;
    let net = net_named(nets, &via.net)?;
    Ok(api::new_via(position, via.diameter, via.drill, net))
}

fn net_named<'a>(nets: &'a HashMap<String, Net>, name: &str) -> Result<&'a Net> {
    if let Some(net) = nets.get(name) {
        return Ok(net);
    }
    let suggestions = nearest(name, nets.keys().map(String::as_str));
    let message = format!("The board has no net {name:?}.");
    Err(Error::new(Code::NOT_FOUND, message).with("nearest", suggestions))
}

/// Returns each of `ids` once. Fails unless all of them belong to tracks or vias.
fn ids_to_remove(ids: &[String], board: &Board) -> Result<Vec<String>> {
    let track_ids = board.tracks.iter().map(|track| &track.id);
    let via_ids = board.vias.iter().map(|via| &via.id);
    let removable: BTreeSet<_> = track_ids.chain(via_ids).collect();

    let wanted: BTreeSet<_> = ids.iter().collect();
    if let Some(id) = wanted.difference(&removable).next() {
        return Err(Error::new(Code::NOT_FOUND, format!("No track or via has the id {id:?}."))
            .hint(r#"kicad_board_info {"show":"tracks"} gives them."#));
    }
    Ok(wanted.into_iter().cloned().collect())
}
