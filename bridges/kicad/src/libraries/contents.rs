//! Listing the symbols or footprints in a library.
//!
//! Reading all of KiCad's own libraries takes seconds, so each listing is cached until its library
//! changes.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use adom_bridge_sdk::{Host, Result};
use adom_os::modified_time;
use parking_lot::Mutex;

use super::library::Library;
use crate::formats::LibraryKind;
use crate::formats::files::{files_in, has_extension, read_text, stem};
use crate::formats::sexpr::{self, Node};

/// A footprint's description and tags lie within this many bytes of its file's start.
const FOOTPRINT_HEADER_BYTES: u64 = 2048;
/// The cache is emptied when it holds this many libraries. KiCad comes with about 400.
const MAX_CACHED_LIBRARIES: usize = 2000;

/// A symbol or a footprint in a library.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub description: String,
    pub keywords: String,
    /// A symbol's default footprint.
    pub footprint: String,
}

/// The listing of each library that has been read, by its path.
#[derive(Default)]
struct ListingCache {
    listings: Mutex<HashMap<PathBuf, Listing>>,
}

#[derive(Clone)]
struct Listing {
    /// When the library had last changed before it was read.
    modified: SystemTime,
    entries: Arc<Vec<Entry>>,
}

/// Returns what a library holds, which is nothing if it has a `problem`. It blocks.
pub fn entries_of(host: &Host, library: &Library) -> Result<Arc<Vec<Entry>>> {
    if library.problem.is_some() {
        return Ok(Arc::default());
    }

    // A footprint library is a folder, and from KiCad 10 a symbol library may be one too.
    let files = if library.path.is_dir() {
        files_in(&library.path)
    } else {
        vec![library.path.clone()]
    };
    // A folder's own time does not change when a file in it is edited in place. So the latest of
    // all the times counts.
    let own_time = library.path.metadata()?.modified()?;
    let file_times = files.iter().filter_map(|file| modified_time(file));
    let modified = file_times.fold(own_time, Ord::max);

    let cache = host.state::<ListingCache>();
    let cached = cache.listings.lock().get(&library.path).cloned();
    if let Some(listing) = cached
        && listing.modified == modified
    {
        return Ok(listing.entries);
    }

    let entries = Arc::new(read_entries(library, &files)?);
    let mut listings = cache.listings.lock();
    if listings.len() >= MAX_CACHED_LIBRARIES {
        listings.clear();
    }
    listings.insert(library.path.clone(), Listing { modified, entries: entries.clone() });
    Ok(entries)
}

fn read_entries(library: &Library, files: &[PathBuf]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for file in files {
        if !has_extension(file, &[library.kind.extension()]) {
            continue;
        }
        // The permission for a library's folder does not cover where a link in it leads.
        let is_in_folder = *file != library.path;
        if is_in_folder && file.is_symlink() {
            continue;
        }
        match library.kind {
            LibraryKind::Symbols => entries.extend(read_symbols(file)?),
            LibraryKind::Footprints => entries.push(read_footprint(file)?),
        }
    }
    Ok(entries)
}

fn read_symbols(file: &Path) -> Result<Vec<Entry>> {
    let text = read_text(file)?;
    let library = sexpr::parse(&text, &["kicad_symbol_lib"], file)?;
    Ok(library.find_all("symbol").map(symbol_entry).collect())
}

fn symbol_entry(symbol: Node) -> Entry {
    let mut entry = Entry { name: symbol.text_at(0).into(), ..Entry::default() };

    // The properties come before the drawings of the units, which are long and need not be read.
    let before_units = symbol.items().take_while(|item| item.head() != "symbol");
    for property in before_units.filter(|item| item.head() == "property") {
        // A property is `(property NAME VALUE …)`.
        match property.text_at(0).as_ref() {
            "Description" | "ki_description" => entry.description = property.text_at(1).into(),
            "ki_keywords" => entry.keywords = property.text_at(1).into(),
            "Footprint" => entry.footprint = property.text_at(1).into(),
            _ => {}
        }
    }
    entry
}

fn read_footprint(file: &Path) -> Result<Entry> {
    let mut header = Vec::new();
    File::open(file)?
        .take(FOOTPRINT_HEADER_BYTES)
        .read_to_end(&mut header)?;

    let header = String::from_utf8_lossy(&header);
    // The header is a list that is cut off, which `sexpr::parse` would refuse. So it is read
    // unchecked, from its first bracket.
    let footprint = Node::new(header.trim_start_matches(|c| c != '('));
    Ok(Entry {
        name: stem(file),
        description: footprint.text_of("descr").into(),
        keywords: footprint.text_of("tags").into(),
        footprint: String::new(),
    })
}
