//! Getting the XML out of Fusion's files, which are ZIP archives.
//!
//! An `.fbrd`, `.fsch` or `.flbr` holds the XML itself. An `.f3z` holds several of those.

use std::io::{Cursor, Read};
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipError;

use super::kind::Kind;
use super::refusal::Refusal;

/// The size limit on a design's XML, and on an archive within an archive.
pub const MAX_XML_MIB: u64 = 128;
const MAX_XML_BYTES: u64 = MAX_XML_MIB << 20;
/// Where an archive has several versions of a design, this is in the path of the current one.
const ACTIVE_MARK: &str = "[active]";

type Archive = ZipArchive<Cursor<Vec<u8>>>;

/// A file in an archive.
struct Entry {
    index: usize,
    lowercase_path: String,
}

/// Returns the design that `content` holds, or `content` itself if it is not an archive.
///
/// If an archive has several kinds of design, the first of `preferred` that it has is taken.
pub fn unpack(mut content: Vec<u8>, preferred: &[Kind]) -> Result<Vec<u8>, Refusal> {
    // An `.f3z` holds an archive such as an `.fbrd`, which in turn holds the XML.
    const MAX_NESTING: usize = 2;

    for _ in 0..MAX_NESTING {
        let is_zip = content.starts_with(b"PK");
        if is_zip {
            content = extract_design(content, preferred)?;
        }
    }
    Ok(content)
}

fn extract_design(content: Vec<u8>, preferred: &[Kind]) -> Result<Vec<u8>, Refusal> {
    let mut archive = ZipArchive::new(Cursor::new(content)).map_err(damaged)?;
    let entries = list_entries(&mut archive);
    let index = choose_design(&entries, preferred)?;

    let file = archive.by_index(index).map_err(damaged)?;
    if file.size() > MAX_XML_BYTES {
        return Err(too_large());
    }

    // The size that an archive states may be false, so reading has a limit too.
    let mut design = Vec::new();
    file.take(MAX_XML_BYTES + 1)
        .read_to_end(&mut design)
        .map_err(|error| Refusal::invalid(format!("is damaged: {error}")))?;
    if design.len() as u64 > MAX_XML_BYTES {
        return Err(too_large());
    }
    Ok(design)
}

/// Lists the entries whose names can be read.
fn list_entries(archive: &mut Archive) -> Vec<Entry> {
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let Ok(file) = archive.by_index_raw(index) else { continue };
        let Ok(path) = file.name() else { continue };
        entries.push(Entry { index, lowercase_path: path.to_lowercase() });
    }
    entries
}

/// Returns the index of the one entry that is the design.
fn choose_design(entries: &[Entry], preferred: &[Kind]) -> Result<usize, Refusal> {
    let mut designs = designs_of_first_kind_found(entries, preferred);
    if designs.iter().any(|entry| entry.is_active()) {
        designs.retain(|entry| entry.is_active());
    }

    match designs.as_slice() {
        [design] => Ok(design.index),
        [] => Err(Refusal::invalid("is an archive with no board, schematic or library in it")),
        several => Err(Refusal::invalid(format!(
            "holds {} designs; export the one that you want from Fusion",
            several.len()
        ))),
    }
}

/// Returns the designs of one kind. The `preferred` kinds are tried first, and then all the others.
fn designs_of_first_kind_found<'a>(entries: &'a [Entry], preferred: &[Kind]) -> Vec<&'a Entry> {
    for &kind in preferred.iter().chain(&Kind::ALL) {
        let designs: Vec<_> = entries.iter().filter(|entry| entry.is_design(kind)).collect();
        if !designs.is_empty() {
            return designs;
        }
    }
    Vec::new()
}

impl Entry {
    fn is_design(&self, kind: Kind) -> bool {
        // For each real file, macOS adds a metadata file with the same extension to `__MACOSX`.
        let is_metadata = self.lowercase_path.starts_with("__macosx");
        Kind::of(Path::new(&self.lowercase_path)) == Some(kind) && !is_metadata
    }

    fn is_active(&self) -> bool {
        self.lowercase_path.contains(ACTIVE_MARK)
    }
}

fn damaged(error: ZipError) -> Refusal {
    Refusal::invalid(format!("is a cut-off or damaged archive: {error}"))
}

fn too_large() -> Refusal {
    Refusal::too_large(format!("unpacks to more than {MAX_XML_MIB} MiB"))
}
