//! Adding symbols, footprints and models to a library, and the library to a table.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, OneOrMany, Placement, ReadPath, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec;
use crate::design::{Kind, Which, files_in, stem};
use crate::installed::{self, Kicad};
use crate::libraries::contents::has_ending;
use crate::libraries::vendor::{self, Goods};
use crate::libraries::{Holds, Libraries, Scope};
use crate::sexpr::{self, Node, quoted};

/// Each reads a table and writes it back.
static INSTALLING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| {
        spec(name, summary).notes("It adds to a library of that name, or makes one. file_undo with the reply's undoId takes it all back.").changes()
    };
    vec![
        Verb::new(
            spec(
                "install_library",
                "Install symbols, footprints and 3D models from files, folders or a vendor's ZIP.",
            )
            .example(r#"{"files":"~/Downloads/TPS62130.zip","library":"Vendor"}"#),
            |cx, args| run(cx, args, false),
        ),
        Verb::new(
            spec(
                "install_symbol",
                "Install symbols alone, from a .kicad_sym on either machine or from its text.",
            )
            .example(r#"{"agentFiles":["amp.kicad_sym"],"library":"Mine"}"#),
            |cx, args| run(cx, args, true),
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// On the desktop.
    #[schemars(extend("aliases" = ["file", "filePath", "filePaths"]))]
    files: Option<OneOrMany<ReadPath>>,
    /// On your own machine.
    #[serde(default)]
    agent_files: Vec<PathBuf>,
    /// The text of a .kicad_sym.
    content: Option<String>,
    /// Its name in KiCad. Default: the first file's.
    library: Option<String>,
    /// Only these symbols.
    #[schemars(extend("aliases" = ["symbols"]))]
    symbol: Option<OneOrMany<String>>,
    /// Default: project if `path` is given, and otherwise global.
    scope: Option<Scope>,
    #[serde(flatten)]
    which: Which,
    /// Replace what has the same name and differs.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Installed {
    library: String,
    scope: Scope,
    symbols: Vec<String>,
    footprints: Vec<String>,
    models: Vec<String>,
    /// The `id` for file_undo. Left out if all was there already.
    #[serde(skip_serializing_if = "Option::is_none")]
    undo_id: Option<i64>,
    /// KiCad is running, and sees a new library only once it has been closed and opened.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    restart_needed: bool,
}

/// Files to put in place together, tables last.
struct Installation<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    name: String,
    /// `None` for the global tables.
    project: Option<PathBuf>,
    known: Libraries,
    may_overwrite: bool,
    files: Vec<Placement>,
    tables: Vec<Placement>,
}

impl Installation<'_> {
    /// Where a new library's part goes, and how a table or a footprint names that.
    fn new_place(&self, folder: &str, ending: &str) -> (PathBuf, String) {
        let leaf = format!("{}.{ending}", self.name);
        match &self.project {
            Some(project) => {
                (project.join("libs").join(&leaf), format!("${{KIPRJMOD}}/libs/{leaf}"))
            }
            None => {
                let path = self.kicad.documents().join(folder).join(leaf);
                (path.clone(), path.to_string_lossy().replace('\\', "/"))
            }
        }
    }

    fn staged(&self, to: PathBuf, content: &[u8]) -> Result<Placement> {
        let from = format!("new-{}", self.files.len() + self.tables.len());
        std::fs::write(self.cx.scratch().join(&from), content)?;
        let is_setting = self.project.is_none()
            && [self.kicad.documents(), self.kicad.settings.clone()]
                .iter()
                .any(|own| to.starts_with(own));
        Ok(Placement { from, to, is_setting })
    }

    fn refuse_to_replace(&self, what: &str) -> Result<()> {
        if self.may_overwrite {
            return Ok(());
        }
        Err(Error::new(
            Code::ALREADY_EXISTS,
            format!("Nothing was installed: {} has a different {what}.", self.name),
        )
        .hint(r#""overwrite":true replaces it."#))
    }

    fn add_file(&mut self, to: PathBuf, content: &[u8]) -> Result<()> {
        match std::fs::read(&to) {
            Ok(old) if old == content => return Ok(()),
            Ok(_) => {
                self.refuse_to_replace(&to.file_name().unwrap_or_default().to_string_lossy())?
            }
            Err(_) => {}
        }
        self.files.push(self.staged(to, content)?);
        Ok(())
    }

    /// The library's path. If its table lacks it, a row is added.
    async fn library(&mut self, kind: Holds) -> Result<PathBuf> {
        let scope = if self.project.is_some() {
            Scope::Project
        } else {
            Scope::Global
        };
        if let Some(known) = self
            .known
            .0
            .iter()
            .find(|each| (each.kind, each.scope, &each.name) == (kind, scope, &self.name))
        {
            return match known
                .problem
                .as_deref()
                .filter(|problem| *problem != "missing")
                .or(known.is_stock().then_some("KiCad's own"))
            {
                Some(why) => Err(Error::invalid(format!("The library {} is {why}.", self.name))
                    .hint("Give another `library`.")),
                None => Ok(known.path.clone()),
            };
        }
        let (path, uri) = if kind == Holds::Symbols {
            self.new_place("symbols", "kicad_sym")
        } else {
            self.new_place("footprints", "pretty")
        };
        let (from, to) = match &self.project {
            Some(project) => (
                self.cx.need_to_read(&project.join(kind.table())).await?,
                project.join(kind.table()),
            ),
            None => (kind.global_table(self.kicad), self.kicad.settings.join(kind.table())),
        };
        if !from.exists() && self.project.is_none() {
            let message = "KiCad has yet to make its global tables, and one made here would lack its own libraries.";
            return Err(Error::new(Code::NOT_FOUND, message)
                .hint("Start it once: kicad_open_symbol_editor."));
        }
        let text = if from.exists() {
            sexpr::read(&from)?
        } else {
            format!("({}\n\t(version 7)\n)\n", kind.table_head())
        };
        let row = format!(
            r#"(lib (name {})(type "KiCad")(uri {})(options "")(descr ""))"#,
            quoted(&self.name),
            quoted(&uri)
        );
        let edit = sexpr::parse(&text, &[kind.table_head()], &from)?.appending(&text, &row);
        let table = sexpr::edited(&text, vec![edit]);
        self.tables.push(self.staged(to, without_mark(&table))?);
        Ok(path)
    }

    /// One footprint that KiCad cannot read keeps it from loading any in the library, so the whole is tried first.
    async fn add_footprints(&mut self, goods: &Goods) -> Result<()> {
        let folder = self.library(Holds::Footprints).await?;
        let mut whole = Vec::new();
        for (name, text) in &goods.footprints {
            let file_name = format!("{name}.kicad_mod");
            self.add_file(folder.join(&file_name), text.as_bytes())?;
            whole.push((OsString::from(file_name), text.clone().into_bytes()));
        }
        for file in files_in(&folder) {
            let is_kept = !goods.footprints.contains_key(&stem(&file));
            if is_kept && has_ending(&file, &["kicad_mod"]) {
                let content =
                    std::fs::read(&file).map_err(|cause| Error::io(file.display(), cause))?;
                whole.push((file.file_name().unwrap_or_default().into(), content));
            }
        }
        let Some(culprit) = vendor::unloadable_footprint(self.cx, self.kicad, &whole).await? else {
            return Ok(());
        };
        let is_new = goods.footprints.contains_key(&stem(culprit.as_ref()));
        let hint = if is_new {
            "It is damaged, or was saved by a later KiCad. Get it in this version's format."
        } else {
            "It is in the library already. Mend or remove it, or give another `library`."
        };
        let message = format!(
            "Nothing was installed: KiCad {} cannot load {}.",
            self.kicad.version,
            culprit.display()
        );
        Err(Error::new(sexpr::INVALID, message).hint(hint))
    }

    async fn add_symbols(&mut self, goods: &Goods) -> Result<()> {
        let path = self.library(Holds::Symbols).await?;
        if path.is_dir() {
            return Err(Error::invalid(format!(
                "The library {} is a folder of symbols.",
                self.name
            ))
            .hint("Give another `library`."));
        }
        let text = match (path.exists(), &self.project) {
            (false, _) => {
                format!(
                    "(kicad_symbol_lib\n\t{}\n\t(generator \"adom_bridge\")\n)\n",
                    goods.symbol_format
                )
            }
            (true, None) => sexpr::read(&path)?,
            (true, Some(_)) => sexpr::read(&self.cx.need_to_read(&path).await?)?,
        };
        let (root, mut edits) = (sexpr::parse(&text, &["kicad_symbol_lib"], &path)?, Vec::new());
        let there: std::collections::HashMap<_, _> =
            root.each("symbol").map(|symbol| (symbol.word(0), symbol)).collect();
        // A derived symbol must come after the one that it extends.
        let depth = |text: &String| {
            std::iter::successors(Some(text), |text| {
                goods.symbols.get(&*Node(text).value("extends"))
            })
            .take(100)
            .count()
        };
        let mut symbols = Vec::from_iter(&goods.symbols);
        symbols.sort_by_key(|(_, text)| depth(text));
        for (name, new) in symbols {
            match there.get(name.as_str()) {
                Some(old) if old.0.split_whitespace().eq(new.split_whitespace()) => {}
                Some(old) => self
                    .refuse_to_replace(name)
                    .map(|()| edits.push((old.span_in(&text), new.clone())))?,
                None => edits.push(root.appending(&text, new)),
            }
        }
        if !edits.is_empty() {
            let merged = sexpr::edited(&text, edits);
            vendor::as_kicad_writes(self.cx, self.kicad, without_mark(&merged), "kicad_sym")
                .await?;
            self.files.push(self.staged(path, without_mark(&merged))?);
        }
        Ok(())
    }
}

/// KiCad cannot load a library or a table that starts with a byte-order mark.
fn without_mark(text: &str) -> &[u8] {
    text.trim_start_matches('\u{feff}').as_bytes()
}

/// It becomes a file's name, and the part of an id before its colon.
fn library_name(given: Option<String>, first: Option<&Path>) -> Result<String> {
    let is_allowed = |c: char| c.is_alphanumeric() || "_-.+ ".contains(c);
    let name = given
        .or(first.map(|file| stem(file).replace(|c| !is_allowed(c), "_")))
        .unwrap_or_default();
    if !(1..=100).contains(&name.len())
        || !name.chars().all(is_allowed)
        || name.starts_with(['.', ' '])
        || name.ends_with(['.', ' '])
    {
        return Err(Error::invalid(
            "Give `library`: 1 to 100 letters, digits, spaces and _-.+ that start and end with no dot or space.",
        ));
    }
    Ok(name)
}

async fn run(cx: Cx, args: Args, symbols_only: bool) -> Result<Installed> {
    let kicad = installed::best(&cx).await?;
    let mut sources: Vec<_> = args
        .files
        .into_iter()
        .flat_map(OneOrMany::into_vec)
        .map(|file| file.0)
        .chain(args.agent_files)
        .collect();
    if sources.is_empty() && args.content.is_none() {
        return Err(Error::invalid("Give `files`, `agentFiles` or `content`."));
    }
    let mut name = library_name(args.library, sources.first().map(PathBuf::as_path))?;
    if let Some(content) = args.content {
        sources.push(cx.scratch().join("content.kicad_sym"));
        std::fs::write(cx.scratch().join("content.kicad_sym"), content)?;
    }
    let mut goods = Goods::gather(&cx, &kicad, sources).await?;
    if let Some(wanted) = args.symbol {
        goods.keep_symbols(wanted.into_vec())?;
    }
    if symbols_only {
        goods = Goods {
            symbols: goods.symbols,
            symbol_format: goods.symbol_format,
            ..Goods::default()
        };
    }
    if goods.symbols.len() + goods.footprints.len() + goods.models.len() == 0 {
        return Err(Error::new(
            Code::NOT_FOUND,
            "The files hold nothing for KiCad to install: no .kicad_sym, .kicad_mod, .step or .wrl.",
        )
        .hint("Download the vendor's KiCad format."));
    }

    let scope = args.scope.unwrap_or(if args.which.path.is_some() {
        Scope::Project
    } else {
        Scope::Global
    });
    let design = if scope == Scope::Project {
        Some(args.which.find(&cx).await?)
    } else {
        None
    };
    let _turn = INSTALLING.lock().await;
    let known = Libraries::load(&cx, &kicad, design.as_ref()).await?;
    // On most disks, two names that differ in letter case are one file.
    if let Some(same) = known
        .0
        .iter()
        .find(|each| each.scope == scope && each.name.to_lowercase() == name.to_lowercase())
    {
        name = same.name.clone();
    }
    let project = design.and_then(|design| Some(design.place(Kind::Project).parent()?.to_owned()));
    let mut plan = Installation {
        cx: &cx,
        kicad: &kicad,
        name: name.clone(),
        project,
        known,
        may_overwrite: args.overwrite,
        files: Vec::new(),
        tables: Vec::new(),
    };
    let (model_folder, model_uri) = plan.new_place("3dmodels", "3dshapes");
    goods.link(&name, &model_uri);
    for (name, file) in &goods.models {
        plan.add_file(model_folder.join(name), &std::fs::read(file)?)?;
    }
    if !goods.footprints.is_empty() {
        plan.add_footprints(&goods).await?;
    }
    if !goods.symbols.is_empty() {
        plan.add_symbols(&goods).await?;
    }
    let restart_needed =
        !plan.tables.is_empty() && cx.windows().await.is_ok_and(|windows| !windows.is_empty());
    let files: Vec<_> = plan.files.into_iter().chain(plan.tables).collect();
    let undo_id = if files.is_empty() {
        None
    } else {
        Some(cx.write(files).await?)
    };
    let [symbols, footprints] =
        [goods.symbols, goods.footprints].map(|all| all.into_keys().collect());
    Ok(Installed {
        library: name,
        scope,
        symbols,
        footprints,
        models: goods.models.into_keys().collect(),
        undo_id,
        restart_needed,
    })
}
