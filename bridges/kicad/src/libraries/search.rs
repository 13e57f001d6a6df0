//! Finding symbols and footprints, by words or by their exact names. Everything here blocks.

use adom_bridge_sdk::text::{clipped, nearest};
use adom_bridge_sdk::{Code, Error, Host, Result};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;

use super::contents::{Entry, entries_of};
use super::library::Library;
use super::tables::Libraries;
use crate::formats::LibraryKind;

const MAX_DESCRIPTION_CHARACTERS: usize = 120;
/// The most unreadable libraries that a search reports.
const MAX_REPORTED_UNREAD: usize = 10;

/// A symbol or footprint that was found.
#[derive(Serialize, JsonSchema)]
pub struct SearchHit {
    /// Its full name, as Library:Name.
    id: String,
    /// Whether it is a symbol or a footprint.
    kind: LibraryKind,
    /// The start of its description.
    #[serde(skip_serializing_if = "String::is_empty")]
    description: String,
    /// A symbol's default footprint.
    #[serde(skip_serializing_if = "String::is_empty")]
    footprint: String,
}

/// The outcome of a search.
pub struct SearchResults {
    /// The hits, best first.
    pub hits: Vec<SearchHit>,
    /// The first few libraries that could not be searched, each as its name and the reason.
    pub unread: Vec<String>,
}

/// How good a hit is. The smaller sorts first, and earlier fields weigh more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The sum over the search terms: 0 for a term that is a whole word of the name, 1 for a term
    /// that is elsewhere in the name, and 2 for a term that is not in the name.
    name_penalty: usize,
    /// The owner's own libraries come before KiCad's.
    is_stock: bool,
    name_length: usize,
}

/// Finds the entries whose names, descriptions and keywords hold every word of `query`, in any
/// letter case. An empty query finds them all.
pub fn search(host: &Host, libraries: &[Library], query: &str) -> SearchResults {
    let query = query.to_lowercase();
    let terms: Vec<_> = query.split_whitespace().collect();

    let mut ranked = Vec::new();
    let mut unread = Vec::new();
    for library in libraries {
        if let Some(problem) = &library.problem {
            unread.push(format!("{}: {problem}", library.name));
            continue;
        }
        match entries_of(host, library) {
            Ok(entries) => {
                ranked.extend(entries.iter().filter_map(|entry| as_hit(library, entry, &terms)));
            }
            Err(error) => unread.push(format!("{}: {}", library.name, error.message)),
        }
    }

    unread.truncate(MAX_REPORTED_UNREAD);
    ranked.sort_by_key(|(rank, _)| *rank);
    SearchResults { hits: ranked.into_iter().map(|(_, hit)| hit).collect(), unread }
}

/// Returns an entry as a hit with its rank, or `None` if it lacks one of the `terms`.
fn as_hit(library: &Library, entry: &Entry, terms: &[&str]) -> Option<(Rank, SearchHit)> {
    let id = format!("{}:{}", library.name, entry.name);
    let searched = format!("{id} {} {}", entry.description, entry.keywords).to_lowercase();
    if !terms.iter().all(|term| searched.contains(term)) {
        return None;
    }

    let name = entry.name.to_lowercase();
    let rank = Rank {
        name_penalty: terms.iter().map(|term| name_penalty(&name, term)).sum(),
        is_stock: library.is_stock(),
        // A plain listing keeps the library's own order.
        name_length: if terms.is_empty() { 0 } else { name.len() },
    };
    let hit = SearchHit {
        id,
        kind: library.kind,
        description: clipped(&entry.description, MAX_DESCRIPTION_CHARACTERS),
        footprint: entry.footprint.clone(),
    };
    Some((rank, hit))
}

fn name_penalty(name: &str, term: &str) -> usize {
    let is_whole_word = name.split(|c: char| !c.is_alphanumeric()).any(|word| word == term);
    if is_whole_word {
        0
    } else if name.contains(term) {
        1
    } else {
        2
    }
}

/// Finds an entry by its name in any letter case, and returns `Library:Name` as KiCad spells it.
///
/// `entry_name` may itself be `Library:Name`. With no library given, all are tried. With no entry
/// given, the result is only `Library:`.
pub fn full_name<'a>(
    host: &Host,
    libraries: &Libraries,
    kind: LibraryKind,
    mut library_name: Option<&'a str>,
    mut entry_name: Option<&'a str>,
) -> Result<String> {
    if let Some((library_part, entry_part)) = entry_name.and_then(|name| name.split_once(':')) {
        library_name = Some(library_part);
        entry_name = Some(entry_part);
    }

    let mut candidates: Vec<_> = libraries.of_kind(kind).collect();
    if let Some(wanted) = library_name {
        candidates.retain(|library| library.name.to_lowercase() == wanted.to_lowercase());
    }
    let Some(first) = candidates.first() else {
        let wanted = library_name.unwrap_or_default();
        let known = libraries.of_kind(kind).map(|library| library.name.as_str());
        return Err(not_found(wanted, &nearest(wanted, known)));
    };
    let Some(wanted) = entry_name else { return Ok(format!("{}:", first.name)) };

    let lowercase = wanted.to_lowercase();
    for library in candidates {
        let entries = entries_of(host, library).or_debug("cannot read a library");
        let Some(entries) = entries else { continue };
        if let Some(entry) = entries.iter().find(|entry| entry.name.to_lowercase() == lowercase) {
            return Ok(format!("{}:{}", library.name, entry.name));
        }
    }
    let no_suggestions = [];
    Err(not_found(wanted, &no_suggestions))
}

fn not_found(name: &str, suggestions: &[&str]) -> Error {
    Error::new(Code::NOT_FOUND, format!("KiCad's libraries have no {name:?}."))
        .with("nearest", suggestions)
        .hint("kicad_search_library finds names.")
}
