//! Reading a design file. Its content decides what it is, since other programs use the same
//! extensions.

use std::path::Path;

use adom_protocol::{Error, Result};

use super::archive::{self, MAX_XML_MIB};
use super::kind::Kind;
use super::refusal::Refusal;
use crate::xml::Element;

/// The size limit on a file. It exceeds the XML's limit, since an `.f3z` holds 3D models too.
const MAX_FILE_MIB: u64 = 1024;
const BYTES_PER_MIB: u64 = 1024 * 1024;
/// How much of a file's start is examined to tell which program wrote it.
const SNIFF_BYTES: usize = 4096;
/// What KiCad's files, old and new, have near their start.
const KICAD_SIGNATURES: [&str; 3] = ["PCBNEW-BOARD", "EESchema", "(kicad_"];

/// A design file that has been read.
pub struct Source {
    /// What the file turned out to hold.
    pub kind: Kind,
    /// The `eagle` element.
    pub root: Element,
    /// The XML, byte for byte as it was stored.
    pub xml: Vec<u8>,
}

impl Source {
    /// Reads the design at `path`.
    ///
    /// `preferred` chooses within an archive that holds several kinds. The result may still be of
    /// another kind, so check [`Self::kind`] or call [`Self::require`].
    pub fn read(path: &Path, preferred: &[Kind]) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| Error::io(path.display(), error))?;
        if !metadata.is_file() {
            return Err(Refusal::invalid("is not a file").into_error(path));
        }
        if metadata.len() > MAX_FILE_MIB * BYTES_PER_MIB {
            let refusal = Refusal::too_large(format!("is larger than {MAX_FILE_MIB} MiB"));
            return Err(refusal.into_error(path));
        }

        let content = std::fs::read(path).map_err(|error| Error::io(path.display(), error))?;
        Self::decode(content, preferred).map_err(|refusal| refusal.into_error(path))
    }

    /// Does what [`Self::read`] does, for content that is already in memory.
    pub fn decode(content: Vec<u8>, preferred: &[Kind]) -> Result<Self, Refusal> {
        let xml = archive::unpack(content, preferred)?;
        require_eagle_xml(&xml)?;
        if xml.len() as u64 > MAX_XML_MIB * BYTES_PER_MIB {
            return Err(Refusal::too_large(format!("is larger than {MAX_XML_MIB} MiB")));
        }

        let Ok(text) = adom_os::store::decode(&xml) else {
            return Err(Refusal::invalid("is not UTF-8, or is cut off"));
        };
        let root = Element::parse(&text).map_err(Refusal::invalid)?;

        let drawing = root.child("drawing");
        let is_present = |kind: &Kind| drawing.children_named(kind.name()).next().is_some();
        let Some(kind) = Kind::ALL.into_iter().find(is_present) else {
            return Err(Refusal::invalid("holds no board, schematic or library"));
        };
        Ok(Self { kind, root, xml })
    }

    /// Returns the `board`, `schematic` or `library` element.
    pub fn body(&self) -> &Element {
        self.root.child("drawing").child(self.kind.name())
    }

    /// Fails unless the file is of this kind.
    pub fn require(&self, kind: Kind) -> Result<()> {
        if self.kind == kind {
            return Ok(());
        }
        let message = format!("That is a {}, and this needs a {}.", self.kind.name(), kind.name());
        Err(Error::invalid(message))
    }
}

/// Refuses content that is not EAGLE's XML, and says what it is where that can be told.
fn require_eagle_xml(content: &[u8]) -> Result<(), Refusal> {
    let start = &content[..content.len().min(SNIFF_BYTES)];
    // Without its zero bytes, UTF-16 reads as ASCII.
    let start_text = String::from_utf8_lossy(start).replace('\0', "");
    if start_text.contains("<eagle") {
        return Ok(());
    }

    let is_binary_eagle = matches!(start, [0x10, 0x00 | 0x80, ..]);
    let is_kicad = KICAD_SIGNATURES
        .iter()
        .any(|signature| start_text.contains(signature));
    let reason = if start.is_empty() {
        "is empty"
    } else if is_binary_eagle {
        "is in the binary format of EAGLE 5 or earlier; open it in Fusion or EAGLE and save it"
    } else if is_kicad {
        "is KiCad's, not EAGLE's"
    } else if start.contains(&0) {
        "is another program's binary file, such as Allegro's, and not EAGLE XML"
    } else {
        "is not EAGLE XML"
    };
    Err(Refusal::invalid(reason))
}
