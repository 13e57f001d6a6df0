//! Staging the files of an installation in the scratch folder, and then putting them in place.
//!
//! To *stage* a file is to write it to the scratch folder, with a [`Placement`] that says where it
//! is to go. A *table* is the file in which KiCad lists its libraries, globally or for one project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Placement, Result};

use super::link::{link_footprints_to_models, link_symbols_to_footprints};
use super::new_parts::NewParts;
use super::validate::{FootprintFile, find_unloadable_footprint, upgrade_symbols};
use crate::design::Design;
use crate::formats::LibraryKind;
use crate::formats::files::{
    file_name, files_in, has_extension, read_text, stem, with_forward_slashes,
    without_byte_order_mark,
};
use crate::formats::sexpr::{self, Node, quoted};
use crate::installation::Kicad;
use crate::libraries::library::{Library, Problem, Scope};
use crate::libraries::tables::{Libraries, global_table};

/// Symbols could extend each other in a circle, so a chain is followed only this far.
const MAX_INHERITANCE_DEPTH: usize = 100;
const OTHER_LIBRARY_HINT: &str = "Give another `library`.";

/// One installation into one library. Nothing outside the scratch folder changes until
/// [`Self::commit`].
pub struct Installer<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    /// The library's name. If the library exists, this is spelt as its table spells it.
    pub library_name: String,
    /// Whether something of the same name and different content may be replaced.
    pub may_overwrite: bool,
    /// The project to install into, or `None` to install globally.
    project_folder: Option<&'a Path>,
    /// The libraries that the chosen scope has already.
    existing: Vec<Library>,
    staged_files: Vec<Placement>,
    staged_tables: Vec<Placement>,
}

/// Where a new library, or its folder of models, goes.
struct Location {
    path: PathBuf,
    /// The same path as a table or a footprint writes it.
    uri: String,
}

impl<'a> Installer<'a> {
    /// Starts an installation into the project of `design`, or into the global libraries.
    pub async fn new(
        cx: &'a Cx,
        kicad: &'a Kicad,
        design: Option<&'a Design>,
        mut library_name: String,
    ) -> Result<Self> {
        let scope = if design.is_some() {
            Scope::Project
        } else {
            Scope::Global
        };
        let mut existing = Libraries::load(cx, kicad, design).await?.all;
        existing.retain(|library| library.scope == scope);

        // On most disks, two names that differ only in letter case are one file.
        let lowercase = library_name.to_lowercase();
        let namesake = existing
            .iter()
            .find(|library| library.name.to_lowercase() == lowercase);
        if let Some(library) = namesake {
            library_name = library.name.clone();
        }

        Ok(Self {
            cx,
            kicad,
            library_name,
            may_overwrite: false,
            project_folder: design.and_then(Design::folder),
            existing,
            staged_files: Vec::new(),
            staged_tables: Vec::new(),
        })
    }

    /// Links `parts` to each other, and stages every file that installing them would change.
    pub async fn stage(&mut self, parts: &mut NewParts) -> Result<()> {
        // KiCad's name for a library's folder of models is `NAME.3dshapes`.
        let model_folder = self.new_location("3dmodels", "3dshapes");
        link_symbols_to_footprints(parts, &self.library_name);
        link_footprints_to_models(parts, &model_folder.uri);

        for (name, file) in &parts.models {
            let content = std::fs::read(file)?;
            self.stage_if_different(model_folder.path.join(name), &content)?;
        }
        if !parts.footprints.is_empty() {
            self.stage_footprints(parts).await?;
        }
        if !parts.symbols.is_empty() {
            self.stage_symbols(parts).await?;
        }
        Ok(())
    }

    /// Returns whether a library is being added to a table.
    pub fn adds_library(&self) -> bool {
        !self.staged_tables.is_empty()
    }

    /// Puts the staged files in place, and returns the id that undoes that. Returns `None` if
    /// everything was there already.
    pub async fn commit(self) -> Result<Option<i64>> {
        // The tables go last, so that none ever lists a library that is not there yet.
        let mut placements = self.staged_files;
        placements.extend(self.staged_tables);
        if placements.is_empty() {
            return Ok(None);
        }
        let undo_id = self.cx.write(placements).await?;
        Ok(Some(undo_id))
    }

    async fn stage_footprints(&mut self, parts: &NewParts) -> Result<()> {
        let folder = self.find_or_add_library(LibraryKind::Footprints).await?;
        // This collects the library as it will be, new footprints and old, for KiCad to try below.
        let mut whole_library = Vec::new();
        for (name, text) in &parts.footprints {
            let name = format!("{name}.kicad_mod");
            self.stage_if_different(folder.join(&name), text.as_bytes())?;
            whole_library.push(FootprintFile { name: name.into(), content: text.clone().into() });
        }
        for file in files_in(&folder) {
            let is_replaced = parts.footprints.contains_key(&stem(&file));
            if has_extension(&file, &["kicad_mod"]) && !is_replaced {
                let name = file.file_name().unwrap_or_default().into();
                let content =
                    std::fs::read(&file).map_err(|error| Error::io(file.display(), error))?;
                whole_library.push(FootprintFile { name, content });
            }
        }

        // One footprint that KiCad cannot read keeps it from loading any other in the library.
        let unloadable = find_unloadable_footprint(self.cx, self.kicad, &whole_library).await?;
        let Some(FootprintFile { name, .. }) = unloadable else { return Ok(()) };
        let hint = if parts.footprints.contains_key(&stem(name)) {
            "It is damaged, or was saved by a later KiCad. Get it in this version's format."
        } else {
            "It is in the library already. Mend or remove it, or give another `library`."
        };
        let message = format!(
            "Nothing was installed: KiCad {} cannot load {}.",
            self.kicad.version,
            name.display()
        );
        Err(Error::new(Code::INVALID_FILE, message).hint(hint))
    }

    async fn stage_symbols(&mut self, parts: &NewParts) -> Result<()> {
        let path = self.find_or_add_library(LibraryKind::Symbols).await?;
        let old_text = self.read_symbol_library(&path, &parts.symbol_format).await?;
        let library = sexpr::parse(&old_text, &["kicad_symbol_lib"], &path)?;
        let old_symbols: HashMap<_, _> = library
            .find_all("symbol")
            .map(|symbol| (symbol.text_at(0), symbol))
            .collect();

        // A derived symbol must come after the one that it extends.
        let mut new_symbols: Vec<_> = parts.symbols.iter().collect();
        new_symbols.sort_by_key(|(_, text)| inheritance_depth(parts, text));

        let mut edits = Vec::new();
        for (name, text) in new_symbols {
            match old_symbols.get(name.as_str()) {
                None => edits.push(library.appending(&old_text, text)),
                Some(old) if is_same_apart_from_layout(old.source(), text) => {}
                Some(old) => {
                    self.require_overwrite_allowed(name)?;
                    edits.push(old.replacing(&old_text, text.clone()));
                }
            }
        }
        if edits.is_empty() {
            return Ok(());
        }

        let merged = sexpr::edited(&old_text, edits);
        let merged = without_byte_order_mark(&merged);
        // This only checks that KiCad can load the result. The reformatted text that KiCad returns
        // is not used.
        upgrade_symbols(self.cx, self.kicad, merged, "kicad_sym").await?;
        let placement = self.write_to_scratch(path, merged.as_bytes())?;
        self.staged_files.push(placement);
        Ok(())
    }

    /// Returns the text of the symbol library at `path`, or that of an empty one if it is new.
    async fn read_symbol_library(&self, path: &Path, symbol_format: &str) -> Result<String> {
        if path.is_dir() {
            let message = format!("The library {} is a folder of symbols.", self.library_name);
            return Err(Error::invalid(message).hint(OTHER_LIBRARY_HINT));
        }
        if !path.exists() {
            let generator = r#"(generator "adom_bridge")"#;
            return Ok(format!("(kicad_symbol_lib\n\t{symbol_format}\n\t{generator}\n)\n"));
        }
        // The global tables are the owner's, but a project's table could name any path.
        if self.project_folder.is_none() {
            return read_text(path);
        }
        let permitted = self.cx.need_to_read(path).await?;
        read_text(&permitted)
    }

    /// Returns the path of the library of this kind. If its table lacks it, a new row is staged.
    async fn find_or_add_library(&mut self, kind: LibraryKind) -> Result<PathBuf> {
        let mut of_kind = self.existing.iter().filter(|library| library.kind == kind);
        if let Some(library) = of_kind.find(|library| library.name == self.library_name) {
            require_writable(library)?;
            return Ok(library.path.clone());
        }

        let location = match kind {
            LibraryKind::Symbols => self.new_location("symbols", "kicad_sym"),
            LibraryKind::Footprints => self.new_location("footprints", "pretty"),
        };
        self.stage_table_row(kind, &location.uri).await?;
        Ok(location.path)
    }

    async fn stage_table_row(&mut self, kind: LibraryKind, uri: &str) -> Result<()> {
        let table_folder = self.project_folder.unwrap_or(&self.kicad.settings_folder);
        let table = table_folder.join(kind.table_file());
        let table_to_read = match self.project_folder {
            Some(_) => self.cx.need_to_read(&table).await?,
            None => global_table(self.kicad, kind),
        };

        let old_text = if table_to_read.exists() {
            read_text(&table_to_read)?
        } else if self.project_folder.is_some() {
            // A project with no table gets an empty one. The 7 is the version of the table's
            // format.
            format!("({}\n\t(version 7)\n)\n", kind.table_head())
        } else {
            let message = "KiCad has yet to make its global tables, and one made here would lack \
                           its own libraries.";
            return Err(Error::new(Code::NOT_FOUND, message)
                .hint("Start it once: kicad_open_symbol_editor."));
        };

        let row = format!(
            r#"(lib (name {})(type "KiCad")(uri {})(options "")(descr ""))"#,
            quoted(&self.library_name),
            quoted(uri)
        );
        let rows = sexpr::parse(&old_text, &[kind.table_head()], &table_to_read)?;
        let new_text = sexpr::edited(&old_text, vec![rows.appending(&old_text, &row)]);
        let content = without_byte_order_mark(&new_text).as_bytes();
        let placement = self.write_to_scratch(table, content)?;
        self.staged_tables.push(placement);
        Ok(())
    }

    /// Chooses the place for the library's file or folder that has this `extension`. A global one
    /// goes into `global_folder` among KiCad's documents.
    fn new_location(&self, global_folder: &str, extension: &str) -> Location {
        let name = format!("{}.{extension}", self.library_name);
        if let Some(project) = self.project_folder {
            let path = project.join("libs").join(&name);
            // `${KIPRJMOD}` is KiCad's variable for the project's folder.
            return Location { path, uri: format!("${{KIPRJMOD}}/libs/{name}") };
        }
        let path = self.kicad.documents_folder().join(global_folder).join(name);
        Location { uri: with_forward_slashes(&path), path }
    }

    /// Stages a file, unless `destination` holds that content already.
    fn stage_if_different(&mut self, destination: PathBuf, content: &[u8]) -> Result<()> {
        // A file that cannot be read is taken to be absent.
        if let Ok(old_content) = std::fs::read(&destination) {
            if old_content == content {
                return Ok(());
            }
            self.require_overwrite_allowed(&file_name(&destination))?;
        }
        let placement = self.write_to_scratch(destination, content)?;
        self.staged_files.push(placement);
        Ok(())
    }

    /// Writes `content` to the scratch folder, and returns its placement at `destination`.
    fn write_to_scratch(&self, destination: PathBuf, content: &[u8]) -> Result<Placement> {
        let staged_count = self.staged_files.len() + self.staged_tables.len();
        let name = format!("new-{staged_count}");
        std::fs::write(self.cx.scratch().join(&name), content)?;

        // The permission for KiCad covers a file that is marked as a setting. Any other file needs
        // permission to write its path.
        let is_in_kicads_folders = destination.starts_with(self.kicad.documents_folder())
            || destination.starts_with(&self.kicad.settings_folder);
        let is_setting = self.project_folder.is_none() && is_in_kicads_folders;
        Ok(Placement { from: name, to: destination, is_setting })
    }

    fn require_overwrite_allowed(&self, name: &str) -> Result<()> {
        if self.may_overwrite {
            return Ok(());
        }
        let message =
            format!("Nothing was installed: {} has a different {name}.", self.library_name);
        Err(Error::new(Code::ALREADY_EXISTS, message).hint(r#""overwrite":true replaces it."#))
    }
}

/// Fails for a library that cannot be added to. A library that is merely missing passes, because it
/// will be created.
fn require_writable(library: &Library) -> Result<()> {
    let reason = match &library.problem {
        Some(problem) if *problem != Problem::Missing => problem.to_string(),
        _ if library.is_stock() => "KiCad's own".to_owned(),
        _ => return Ok(()),
    };
    let message = format!("The library {} is {reason}.", library.name);
    Err(Error::invalid(message).hint(OTHER_LIBRARY_HINT))
}

fn is_same_apart_from_layout(first: &str, second: &str) -> bool {
    first.split_whitespace().eq(second.split_whitespace())
}

/// Returns how many of the new symbols a symbol is derived from, directly or not.
fn inheritance_depth<'a>(parts: &'a NewParts, mut symbol: &'a str) -> usize {
    let mut depth = 0;
    while depth < MAX_INHERITANCE_DEPTH {
        let parent_name = Node::new(symbol).text_of("extends");
        let Some(parent) = parts.symbols.get(parent_name.as_ref()) else { break };
        symbol = parent;
        depth += 1;
    }
    depth
}
