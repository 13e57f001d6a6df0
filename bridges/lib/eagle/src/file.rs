//! From a file to its XML. The content decides what it is, since other programs use the same endings.

use std::io::{Cursor, Read};
use std::path::Path;

use adom_protocol::{Code, Error, Result};

use crate::{Element, INVALID};

const MAX_MIB: u64 = 128;
/// An `.f3z` holds 3D models too.
const MAX_ARCHIVE_MIB: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Board,
    Schematic,
    Library,
}

pub struct Source {
    pub kind: Kind,
    pub root: Element,
    /// As it was stored.
    pub xml: Vec<u8>,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Board, Self::Schematic, Self::Library];

    /// Its element's name.
    pub fn word(self) -> &'static str {
        ["board", "schematic", "library"][self as usize]
    }

    /// EAGLE's. Fusion's has an f before it.
    pub fn ending(self) -> &'static str {
        ["brd", "sch", "lbr"][self as usize]
    }

    /// By either ending.
    pub fn of(path: &Path) -> Option<Self> {
        let ending = path.extension()?.to_str()?.to_lowercase();
        Self::ALL
            .into_iter()
            .find(|kind| ending.trim_start_matches('f') == kind.ending())
    }
}

type Refusal = (Code, String);

fn at_most(mebibytes: u64, from: impl Read) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    from.take((mebibytes << 20) + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| (INVALID, format!("is damaged: {cause}")))?;
    match bytes.len() as u64 > mebibytes << 20 {
        true => Err((Code::TOO_LARGE, format!("unpacks to more than {mebibytes} MiB"))),
        false => Ok(bytes),
    }
}

/// The XML in one of Fusion's files, or in the one that an `.f3z` holds.
fn unpacked(bytes: Vec<u8>, wanted: &[Kind], may_nest: bool) -> Result<Vec<u8>, Refusal> {
    let damaged = |cause| (INVALID, format!("is a cut-off or damaged archive: {cause}"));
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let names: Vec<_> = (0..archive.len())
        .filter_map(|index| {
            Some((index, archive.by_index_raw(index).ok()?.name().ok()?.to_lowercase()))
        })
        .collect();
    let of_kind = |kind: &Kind| {
        Vec::from_iter(names.iter().filter(|(_, name)| {
            Kind::of(name.as_ref()) == Some(*kind) && !name.starts_with("__macosx")
        }))
    };
    let mut found = wanted
        .iter()
        .chain(&Kind::ALL)
        .map(of_kind)
        .find(|found| !found.is_empty())
        .unwrap_or_default();
    if found.iter().any(|(_, name)| name.contains("[active]")) {
        found.retain(|(_, name)| name.contains("[active]"));
    }
    let index = match found[..] {
        [(index, _)] => *index,
        [] => {
            return Err((
                INVALID,
                "is an archive with no board, schematic or library in it".into(),
            ));
        }
        _ => {
            return Err((
                INVALID,
                format!("holds {} designs; export the one that you want from Fusion", found.len()),
            ));
        }
    };
    let entry = archive.by_index(index).map_err(damaged)?;
    if entry.size() > MAX_MIB << 20 {
        return Err((Code::TOO_LARGE, format!("unpacks to more than {MAX_MIB} MiB")));
    }
    let inner = at_most(MAX_MIB, entry)?;
    if may_nest && inner.starts_with(b"PK") {
        unpacked(inner, wanted, false)
    } else {
        Ok(inner)
    }
}

fn foreign(bytes: &[u8]) -> Option<&'static str> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]).replace('\0', "");
    match bytes {
        _ if start.contains("<eagle") => None,
        [] => Some("is empty"),
        [0x10, 0x00 | 0x80, ..] => Some(
            "is in the binary format of EAGLE 5 or earlier; open it in Fusion or EAGLE and save it",
        ),
        _ if ["PCBNEW-BOARD", "EESchema", "(kicad_"]
            .iter()
            .any(|mark| start.contains(mark)) =>
        {
            Some("is KiCad's, not EAGLE's")
        }
        _ if bytes.iter().take(4096).any(|byte| *byte == 0) => {
            Some("is another program's binary file, such as Allegro's, and not EAGLE XML")
        }
        _ => Some("is not EAGLE XML"),
    }
}

impl Source {
    /// `wanted` chooses within an archive of several kinds; check `kind` for what was found.
    pub fn read(path: &Path, wanted: &[Kind]) -> Result<Self> {
        let found = path.metadata().map_err(|cause| Error::io(path.display(), cause))?;
        let refuse = |(code, why): Refusal| Error::new(code, format!("{} {why}.", path.display()));
        if !found.is_file() {
            return Err(refuse((INVALID, "is not a file".into())));
        } else if found.len() > MAX_ARCHIVE_MIB << 20 {
            return Err(refuse((Code::TOO_LARGE, format!("is larger than {MAX_ARCHIVE_MIB} MiB"))));
        }
        Self::decode(std::fs::read(path).map_err(|cause| Error::io(path.display(), cause))?, wanted)
            .map_err(refuse)
    }

    pub fn decode(bytes: Vec<u8>, wanted: &[Kind]) -> Result<Self, Refusal> {
        let xml = if bytes.starts_with(b"PK") {
            unpacked(bytes, wanted, true)?
        } else {
            bytes
        };
        if let Some(why) = foreign(&xml) {
            return Err((INVALID, why.into()));
        } else if xml.len() as u64 > MAX_MIB << 20 {
            return Err((Code::TOO_LARGE, format!("is larger than {MAX_MIB} MiB")));
        }
        let text = adom_os::store::decode(&xml)
            .map_err(|_| (INVALID, "is not UTF-8, or is cut off".to_owned()))?;
        let root = Element::parse(&text).map_err(|why| (INVALID, why))?;
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| !root.get("drawing").get(kind.word()).name.is_empty());
        Ok(Self {
            kind: kind.ok_or((INVALID, "holds no board, schematic or library".to_owned()))?,
            root,
            xml,
        })
    }

    /// Its `board`, `schematic` or `library`.
    pub fn body(&self) -> &Element {
        self.root.get("drawing").get(self.kind.word())
    }

    pub fn require(&self, kind: Kind) -> Result<()> {
        match self.kind == kind {
            true => Ok(()),
            false => Err(Error::invalid(format!(
                "That is a {}, and this needs a {}.",
                self.kind.word(),
                kind.word()
            ))),
        }
    }
}
