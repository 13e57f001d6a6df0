//! Reading the library tables: the global ones, and a project's.
//!
//! A *table* is a file with one row for each library. A *stock* library is one that came with
//! KiCad.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Cx, PermissionRequest, Result};

use super::library::{Library, Problem, Scope};
use super::path_variables::PathVariables;
use crate::design::Design;
use crate::formats::LibraryKind;
use crate::formats::files::read_text;
use crate::formats::sexpr::{self, Node};
use crate::installation::Kicad;

/// The limit on the tables of one kind. Tables can include each other, even in a circle.
const MAX_TABLES: usize = 50;

/// Every library that KiCad knows.
pub struct Libraries {
    /// The project's libraries come first, because they hide global ones of the same name. Within
    /// each scope, the owner's libraries come before those that came with KiCad.
    pub all: Vec<Library>,
}

impl Libraries {
    /// Reads the global tables, and those of `design` if there is one.
    pub async fn load(cx: &Cx, kicad: &Kicad, design: Option<&Design>) -> Result<Self> {
        let project_folder = design.and_then(Design::folder);
        let variables = PathVariables::new(kicad, project_folder);
        let reader = TableReader { cx, kicad, project_folder, variables };

        let mut all = Vec::new();
        for kind in LibraryKind::ALL {
            all.extend(reader.read_tables(kind).await?);
        }
        // `false` sorts first, so global libraries go last, and stock ones last within each scope.
        all.sort_by_key(|library| (library.scope == Scope::Global, library.is_stock()));
        Ok(Self { all })
    }

    /// Returns the libraries of one kind.
    pub fn of_kind(&self, kind: LibraryKind) -> impl Iterator<Item = &Library> {
        self.all.iter().filter(move |library| library.kind == kind)
    }
}

/// Returns the global table or, until KiCad has made one, the template that it will make it from.
pub fn global_table(kicad: &Kicad, kind: LibraryKind) -> PathBuf {
    let table = kicad.settings_folder.join(kind.table_file());
    if table.exists() {
        return table;
    }
    kicad.stock_folder().join("template").join(kind.table_file())
}

struct TableReader<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    project_folder: Option<&'a Path>,
    variables: PathVariables<'a>,
}

impl TableReader<'_> {
    async fn read_tables(&self, kind: LibraryKind) -> Result<Vec<Library>> {
        let mut pending = vec![(Scope::Global, global_table(self.kicad, kind))];
        if let Some(folder) = self.project_folder {
            pending.push((Scope::Project, folder.join(kind.table_file())));
        }

        let mut libraries = Vec::new();
        for _ in 0..MAX_TABLES {
            let Some((scope, table)) = pending.pop() else { break };
            if !table.exists() {
                continue;
            }
            let is_permitted = self.may_read(scope, &table).await;
            if !is_permitted {
                continue;
            }

            let text = read_text(&table)?;
            for row in sexpr::parse(&text, &[kind.table_head()], &table)?.find_all("lib") {
                let path = self.variables.expand(&row.text_of("uri"), &table);
                // From KiCad 10, a row may stand for a whole other table.
                let includes_table = row.text_of("type") == "Table";
                if includes_table && !row.has_flag("disabled") {
                    pending.push((scope, path));
                    continue;
                }

                let problem = self.problem_of(row, scope, &path).await;
                let path_unless_stock =
                    if self.is_stock(&path) { None } else { Some(path.clone()) };
                let name = row.text_of("name").into();
                libraries.push(Library { name, kind, scope, path_unless_stock, problem, path });
            }
        }
        Ok(libraries)
    }

    async fn problem_of(&self, row: Node<'_>, scope: Scope, path: &Path) -> Option<Problem> {
        if row.has_flag("disabled") {
            return Some(Problem::Disabled);
        }
        let format = row.text_of("type");
        if !format.eq_ignore_ascii_case("KiCad") {
            return Some(Problem::ForeignFormat(format.into()));
        }
        let is_permitted = self.may_read(scope, path).await;
        if !is_permitted {
            return Some(Problem::Private);
        }
        if path.exists() { None } else { Some(Problem::Missing) }
    }

    /// Returns whether the caller may read a path that a table names. The owner is not asked.
    ///
    /// Only the owner writes the global tables, so their paths are trusted. But anyone who can
    /// write to a project can write its tables, so the paths in those need permission.
    async fn may_read(&self, scope: Scope, path: &Path) -> bool {
        if scope == Scope::Global || self.is_stock(path) {
            return true;
        }
        let request = PermissionRequest { quietly: true, ..PermissionRequest::to_read(path) };
        self.cx.need(request).await.is_ok()
    }

    fn is_stock(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else { return false };
        let Ok(stock_folder) = self.kicad.stock_folder().canonicalize() else { return false };
        path.starts_with(stock_folder)
    }
}
