//! The library tables, global and a project's, and what the libraries in them hold.

pub mod contents;
pub mod vendor;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{Code, Cx, Error, Host, PermissionRequest, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::design::{Design, Kind};
use crate::installed::Kicad;
use crate::sexpr;

const MAX_TABLES: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Holds {
    #[serde(rename = "symbol", alias = "symbols")]
    Symbols,
    #[serde(rename = "footprint", alias = "footprints")]
    Footprints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Global,
    Project,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Library {
    pub name: String,
    pub kind: Holds,
    pub scope: Scope,
    /// Left out for those that came with KiCad.
    #[serde(rename = "path", skip_serializing_if = "Option::is_none")]
    own_path: Option<PathBuf>,
    /// Why it cannot be read: missing, disabled, private, or another format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(skip)]
    pub path: PathBuf,
}

/// A project's come first, as they win over global ones of the same name.
pub struct Libraries(pub Vec<Library>);

impl Holds {
    pub fn table(self) -> &'static str {
        if self == Self::Symbols {
            "sym-lib-table"
        } else {
            "fp-lib-table"
        }
    }

    pub fn table_head(self) -> &'static str {
        if self == Self::Symbols {
            "sym_lib_table"
        } else {
            "fp_lib_table"
        }
    }

    /// The global table, or until KiCad has made one, what it will start it from.
    pub fn global_table(self, kicad: &Kicad) -> PathBuf {
        Some(kicad.settings.join(self.table()))
            .filter(|path| path.exists())
            .unwrap_or_else(|| kicad.stock().join("template").join(self.table()))
    }
}

impl Library {
    pub fn is_stock(&self) -> bool {
        self.own_path.is_none()
    }
}

/// The variables that KiCad expands in a path.
pub struct Variables<'a> {
    kicad: &'a Kicad,
    defined: HashMap<String, String>,
    project: Option<PathBuf>,
}

/// A 3D export holds the models that a board names, so those outside KiCad's libraries are subject to the path rules.
pub async fn clear_models(
    cx: &Cx,
    kicad: &Kicad,
    file: &Path,
    board: &crate::board::Board,
) -> Result<()> {
    let owners = Variables::new(kicad, None).defined;
    let libraries = [kicad.stock(), kicad.documents()]
        .into_iter()
        .chain(owners.values().map(PathBuf::from));
    let libraries: Vec<_> = libraries
        .filter_map(|folder| dunce::canonicalize(folder).ok())
        .collect();
    let variables = Variables::for_models(kicad, file);
    let found = board
        .models
        .iter()
        .filter_map(|model| dunce::canonicalize(variables.expand(model, file)).ok());
    let others = found.filter(|model| !libraries.iter().any(|folder| model.starts_with(folder)));
    cx.need(PermissionRequest {
        read: others.map(|model| model.to_string_lossy().into()).collect(),
        ..PermissionRequest::default()
    })
    .await
    .map(drop)
}

impl<'a> Variables<'a> {
    fn new(kicad: &'a Kicad, project: Option<PathBuf>) -> Self {
        let defined = serde_json::from_value(
            kicad.setting("kicad_common.json")["environment"]["vars"].clone(),
        );
        Self { kicad, defined: defined.unwrap_or_default(), project }
    }

    /// A model's path may use the project's text variables as well.
    pub fn for_models(kicad: &'a Kicad, board: &Path) -> Self {
        let mut variables = Self::new(kicad, board.parent().map(Path::to_owned));
        variables
            .defined
            .extend(crate::design::project_of(board).text_variables);
        variables
    }

    fn value(&self, name: &str) -> Option<PathBuf> {
        let name = if name == "KISYS3DMOD" && !self.defined.contains_key(name) {
            "KICAD_3DMODEL_DIR"
        } else {
            name
        };
        // KiCad takes an older version's name, such as KICAD7_SYMBOL_DIR, for its own.
        let built_in = || match name
            .strip_prefix("KICAD")?
            .trim_start_matches(|c: char| c.is_ascii_digit())
        {
            "_SYMBOL_DIR" => Some(self.kicad.stock().join("symbols")),
            "_FOOTPRINT_DIR" => Some(self.kicad.stock().join("footprints")),
            "_3DMODEL_DIR" => Some(self.kicad.stock().join("3dmodels")),
            "_TEMPLATE_DIR" => Some(self.kicad.stock().join("template")),
            "_3RD_PARTY" => Some(self.kicad.documents().join("3rdparty")),
            _ => None,
        };
        // Any other variable of ours could be a secret, and a project's table would show it.
        let inherited = || {
            std::env::var_os(name)
                .map(PathBuf::from)
                .filter(|path| path.is_absolute() && path.is_dir())
        };
        let project = self.project.clone().filter(|_| name == "KIPRJMOD");
        project
            .or_else(inherited)
            .or_else(|| self.defined.get(name).map(PathBuf::from))
            .or_else(built_in)
    }

    /// A relative path is taken from the folder of `table`.
    pub fn expand(&self, uri: &str, table: &Path) -> PathBuf {
        let mut parts = uri.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let named = part
                .strip_prefix(['{', '('])
                .and_then(|rest| rest.split_once(['}', ')']));
            match named.and_then(|(name, rest)| Some((self.value(name)?, rest))) {
                Some((value, rest)) => text.extend([&*value.to_string_lossy(), rest]),
                None => text.extend(["$", part]),
            }
        }
        table
            .with_file_name("")
            .join(text.replace('\\', "/"))
            .components()
            .collect()
    }
}

impl Libraries {
    pub async fn load(cx: &Cx, kicad: &Kicad, design: Option<&Design>) -> Result<Self> {
        let project =
            design.and_then(|design| Some(design.place(Kind::Project).parent()?.to_owned()));
        let (variables, mut all) = (Variables::new(kicad, project.clone()), Vec::new());
        let is_stock = |path: &Path| {
            path.canonicalize().is_ok_and(|path| {
                kicad
                    .stock()
                    .canonicalize()
                    .is_ok_and(|stock| path.starts_with(stock))
            })
        };
        // A project's table is anyone's to write, so where it points is subject to the path rules.
        let may_read = async |scope, path: &Path| {
            let wants = PermissionRequest {
                read: vec![path.to_string_lossy().into()],
                quietly: true,
                ..PermissionRequest::default()
            };
            scope == Scope::Global || is_stock(path) || cx.need(wants).await.is_ok()
        };
        for kind in [Holds::Symbols, Holds::Footprints] {
            let own = project
                .iter()
                .map(|folder| (Scope::Project, folder.join(kind.table())));
            let mut tables: Vec<_> = [(Scope::Global, kind.global_table(kicad))]
                .into_iter()
                .chain(own)
                .collect();
            for _ in 0..MAX_TABLES {
                let Some((scope, table)) = tables.pop() else { break };
                if !table.exists() || !may_read(scope, &table).await {
                    continue;
                }
                let text = sexpr::read(&table)?;
                for row in sexpr::parse(&text, &[kind.table_head()], &table)?.each("lib") {
                    let (path, format) =
                        (variables.expand(&row.value("uri"), &table), row.value("type"));
                    let problem = match () {
                        _ if row.has("disabled") => Some("disabled".into()),
                        // From KiCad 10, a row may stand for a whole table.
                        _ if format == "Table" => {
                            tables.push((scope, path));
                            continue;
                        }
                        _ if !format.eq_ignore_ascii_case("KiCad") => {
                            Some(format!("in {format} format"))
                        }
                        _ if !may_read(scope, &path).await => Some("private".into()),
                        _ => (!path.exists()).then(|| "missing".into()),
                    };
                    all.push(Library {
                        name: row.value("name").into(),
                        kind,
                        scope,
                        own_path: (!is_stock(&path)).then(|| path.clone()),
                        problem,
                        path,
                    });
                }
            }
        }
        all.sort_by_key(|library| (library.scope == Scope::Global, library.is_stock()));
        Ok(Self(all))
    }

    /// `Library:Name` as the library spells them, or with no name `Library:`. It blocks.
    pub fn locate(
        &self,
        host: &Host,
        kind: Holds,
        library: Option<&str>,
        name: Option<&str>,
    ) -> Result<String> {
        let (library, name) = name
            .and_then(|name| name.split_once(':'))
            .map_or((library, name), |(library, name)| (Some(library), Some(name)));
        let of_kind = || self.0.iter().filter(|each| each.kind == kind);
        let fitting: Vec<_> = of_kind()
            .filter(|each| {
                library.is_none_or(|name| each.name.to_lowercase() == name.to_lowercase())
            })
            .collect();
        let missing = |what: &str, near: Vec<&str>| {
            Error::new(Code::NOT_FOUND, format!("KiCad's libraries have no {what:?}."))
                .with("nearest", near)
                .hint("kicad_search_library finds names.")
        };
        let first = fitting.first().ok_or_else(|| {
            missing(
                library.unwrap_or_default(),
                nearest(library.unwrap_or_default(), of_kind().map(|each| each.name.as_str())),
            )
        })?;
        let Some(name) = name else { return Ok(format!("{}:", first.name)) };
        let within = |library: &&Library| {
            let entries = contents::of(host, library).ok()?;
            Some(format!(
                "{}:{}",
                library.name,
                entries
                    .iter()
                    .find(|entry| entry.name.to_lowercase() == name.to_lowercase())?
                    .name
            ))
        };
        fitting
            .iter()
            .find_map(within)
            .ok_or_else(|| missing(name, Vec::new()))
    }
}
