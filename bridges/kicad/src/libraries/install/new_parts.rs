//! Picking the symbols, footprints and 3D models out of a caller's files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};

use super::sources::{LEGACY_SYMBOLS_EXTENSION, list_files, read_vendor_text};
use super::validate::upgrade_symbols;
use crate::formats::files::{file_name, has_extension, stem};
use crate::formats::sexpr::{self, Node};
use crate::installation::Kicad;

/// The heads that a footprint's file may start with. The second is from KiCad 5.
pub const FOOTPRINT_HEADS: [&str; 2] = ["footprint", "module"];
const SYMBOL_EXTENSIONS: [&str; 2] = ["kicad_sym", LEGACY_SYMBOLS_EXTENSION];
const MODEL_EXTENSIONS: [&str; 5] = ["step", "stp", "wrl", "stpz", "wrz"];
/// The most symbols that an error lists.
const MAX_LISTED_SYMBOLS: usize = 30;

/// The things to install.
#[derive(Default)]
pub struct NewParts {
    /// The text of each symbol, by its name.
    pub symbols: BTreeMap<String, String>,
    /// The `(version …)` item that names the format of those texts.
    pub symbol_format: String,
    /// The text of each footprint's file, by its name.
    pub footprints: BTreeMap<String, String>,
    /// The path of each 3D model, by its file's name.
    pub models: BTreeMap<String, PathBuf>,
}

impl NewParts {
    /// Collects everything that KiCad can use from `sources`, which are files, folders or archives.
    pub async fn gather(cx: &Cx, kicad: &Kicad, sources: Vec<PathBuf>) -> Result<Self> {
        let files = cx.blocking(move |cx| list_files(&sources, cx.scratch())).await?;

        let mut parts = Self::default();
        for file in with_extension(&files, &SYMBOL_EXTENSIONS) {
            parts.add_symbols(cx, kicad, file).await?;
        }
        for file in with_extension(&files, &["kicad_mod"]) {
            parts.add_footprint(file)?;
        }
        for file in with_extension(&files, &MODEL_EXTENSIONS) {
            parts.add_model(file)?;
        }
        Ok(parts)
    }

    /// Returns whether there is nothing to install.
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty() && self.footprints.is_empty() && self.models.is_empty()
    }

    /// Drops all symbols but the `wanted` ones and those that they are derived from.
    pub fn keep_only_symbols(&mut self, mut wanted: Vec<String>) -> Result<()> {
        let mut kept = BTreeMap::new();
        // A symbol's parent is pushed onto `wanted`, so the list may grow during the loop.
        while let Some(name) = wanted.pop() {
            if kept.contains_key(&name) {
                continue;
            }
            let Some(text) = self.symbols.remove(&name) else {
                let others: Vec<_> = self.symbols.keys().take(MAX_LISTED_SYMBOLS).collect();
                let message = format!("The files have no symbol {name:?}.");
                return Err(Error::new(Code::NOT_FOUND, message).with("symbols", others));
            };
            if let Some(parent) = Node::new(&text).find("extends") {
                wanted.push(parent.text_at(0).into_owned());
            }
            kept.insert(name, text);
        }
        self.symbols = kept;
        Ok(())
    }

    /// Adds a library's symbols, converted to the installed KiCad's format.
    async fn add_symbols(&mut self, cx: &Cx, kicad: &Kicad, file: &Path) -> Result<()> {
        let name = file_name(file);
        let original = read_vendor_text(file)?;
        let extension = if has_extension(file, &[LEGACY_SYMBOLS_EXTENSION]) {
            LEGACY_SYMBOLS_EXTENSION
        } else {
            // This gives a clearer error for a damaged file than KiCad does.
            sexpr::parse(&original, &["kicad_symbol_lib"], Path::new(&name))?;
            "kicad_sym"
        };

        let upgraded = upgrade_symbols(cx, kicad, &original, extension).await;
        let upgraded = upgraded.map_err(|error| {
            let message = format!("KiCad cannot load {name}. {}", error.message);
            Error::new(Code::INVALID_FILE, message)
        })?;
        let library = sexpr::parse(&upgraded, &["kicad_symbol_lib"], file)?;
        self.symbol_format = library.child("version").source().into();
        for symbol in library.find_all("symbol") {
            insert_unless_conflicting(
                &mut self.symbols,
                symbol.text_at(0).into(),
                symbol.source().into(),
            )?;
        }
        Ok(())
    }

    fn add_footprint(&mut self, file: &Path) -> Result<()> {
        let text = read_vendor_text(file)?;
        // It is parsed only to refuse a damaged file.
        sexpr::parse(&text, &FOOTPRINT_HEADS, Path::new(&file_name(file)))?;
        insert_unless_conflicting(&mut self.footprints, stem(file), text)
    }

    fn add_model(&mut self, file: &Path) -> Result<()> {
        let name = file_name(file);
        if let Some(namesake) = self.models.get(&name) {
            let is_same = std::fs::read(namesake).ok() == std::fs::read(file).ok();
            if !is_same {
                return Err(name_conflict(&name));
            }
        }
        self.models.insert(name, file.to_owned());
        Ok(())
    }
}

fn with_extension<'a>(files: &'a [PathBuf], extensions: &[&str]) -> Vec<&'a PathBuf> {
    files.iter().filter(|file| has_extension(file, extensions)).collect()
}

fn insert_unless_conflicting(
    texts: &mut BTreeMap<String, String>,
    name: String,
    text: String,
) -> Result<()> {
    if texts.get(&name).is_some_and(|namesake| *namesake != text) {
        return Err(name_conflict(&name));
    }
    texts.insert(name, text);
    Ok(())
}

/// Returns the error for two different things with one name. They are refused because a part might
/// be linked to the wrong one.
fn name_conflict(name: &str) -> Error {
    Error::invalid(format!("The files hold two different things called {name}."))
        .hint("Install each into a library of its own.")
}
