//! The names in a library. Reading all of KiCad's own takes seconds, so each is kept until it changes.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use adom_bridge_sdk::{Host, Result};
use parking_lot::Mutex;

use super::{Holds, Library};
use crate::design::{files_in, stem};
use crate::sexpr::{self, Node};

/// A footprint's description and tags are within this much of its start.
const HEADING_BYTES: u64 = 2048;

pub struct Entry {
    pub name: String,
    pub description: String,
    pub keywords: String,
    /// A symbol's default one.
    pub footprint: String,
}

/// KiCad comes with some 400 libraries.
const MAX_KNOWN: usize = 2000;

type Dated = (SystemTime, Arc<Vec<Entry>>);

#[derive(Default)]
struct Known(Mutex<HashMap<PathBuf, Dated>>);

pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

fn symbols_in(file: &Path) -> Result<Vec<Entry>> {
    let text = sexpr::read(file)?;
    let entry = |symbol: Node| {
        let mut entry = Entry {
            name: symbol.word(0).into(),
            description: String::new(),
            keywords: String::new(),
            footprint: String::new(),
        };
        for property in symbol
            .items()
            .take_while(|item| item.head() != "symbol")
            .filter(|item| item.head() == "property")
        {
            match &*property.word(0) {
                "Description" | "ki_description" => entry.description = property.word(1).into(),
                "ki_keywords" => entry.keywords = property.word(1).into(),
                "Footprint" => entry.footprint = property.word(1).into(),
                _ => {}
            }
        }
        entry
    };
    Ok(sexpr::parse(&text, &["kicad_symbol_lib"], file)?
        .each("symbol")
        .map(entry)
        .collect())
}

fn footprint_in(file: &Path) -> Result<Vec<Entry>> {
    let mut heading = Vec::new();
    std::fs::File::open(file)?
        .take(HEADING_BYTES)
        .read_to_end(&mut heading)?;
    let heading = String::from_utf8_lossy(&heading);
    let root = Node(heading.trim_start_matches(|c| c != '('));
    Ok(vec![Entry {
        name: stem(file),
        description: root.value("descr").into(),
        keywords: root.value("tags").into(),
        footprint: String::new(),
    }])
}

/// Empty for one that has a `problem`. It blocks.
pub fn of(host: &Host, library: &Library) -> Result<Arc<Vec<Entry>>> {
    if library.problem.is_some() {
        return Ok(Arc::default());
    }
    // From KiCad 10, a library of symbols may be a folder too.
    let files = if library.path.is_dir() {
        files_in(&library.path)
    } else {
        vec![library.path.clone()]
    };
    // A folder's own time misses a file that is edited in place.
    let times = files.iter().filter_map(|file| file.metadata().ok()?.modified().ok());
    let (known, changed) =
        (host.state::<Known>(), times.fold(library.path.metadata()?.modified()?, Ord::max));
    if let Some((_, entries)) =
        known.0.lock().get(&library.path).filter(|(when, _)| *when == changed)
    {
        return Ok(entries.clone());
    }
    let (ending, read): (_, fn(&Path) -> _) = if library.kind == Holds::Symbols {
        ("kicad_sym", symbols_in)
    } else {
        ("kicad_mod", footprint_in)
    };
    let files = files.iter().filter(|file| {
        has_ending(file, &[ending]) && (**file == library.path || !file.is_symlink())
    });
    let entries = Arc::new(
        files
            .map(|file| read(file))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect::<Vec<_>>(),
    );
    let mut known = known.0.lock();
    if known.len() >= MAX_KNOWN {
        known.clear();
    }
    known.insert(library.path.clone(), (changed, entries.clone()));
    Ok(entries)
}
