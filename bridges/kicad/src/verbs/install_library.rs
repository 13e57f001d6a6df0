//! The verbs `kicad_install_library` and `kicad_install_symbol`.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, OneOrMany, ReadPath, Result, Verb, VerbSpec};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use crate::editors::DesignArg;
use crate::formats::files::stem;
use crate::installation;
use crate::libraries::Scope;
use crate::libraries::install::{Installer, NewParts};

const MAX_NAME_BYTES: usize = 100;

/// This lock is held from reading the library tables until they have been written back.
static INSTALLING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// Which of the things in the caller's files a verb installs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Selection {
    Everything,
    SymbolsOnly,
}

/// Declares both verbs.
pub fn verbs() -> Vec<Verb> {
    let library = install_spec(
        "install_library",
        "Install symbols, footprints and 3D models from files, folders or a vendor's ZIP.",
    )
    .example(r#"{"files":"~/Downloads/TPS62130.zip","library":"Vendor"}"#);
    let symbol = install_spec(
        "install_symbol",
        "Install symbols alone, from a .kicad_sym on either machine or from its text.",
    )
    .example(r#"{"agentFiles":["amp.kicad_sym"],"library":"Mine"}"#);
    vec![
        Verb::new(library, |cx, args| install(cx, args, Selection::Everything)),
        Verb::new(symbol, |cx, args| install(cx, args, Selection::SymbolsOnly)),
    ]
}

fn install_spec(name: &str, summary: &str) -> VerbSpec {
    let notes = "It adds to a library of that name, or makes one. file_undo with the reply's \
                 undoId takes it all back.";
    spec(name, summary).notes(notes).changes()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InstallArgs {
    /// Files, folders or ZIPs on the desktop.
    #[schemars(extend("aliases" = ["file", "filePath", "filePaths"]))]
    files: Option<OneOrMany<ReadPath>>,
    /// Files on your own machine.
    #[serde(default)]
    agent_files: Vec<PathBuf>,
    /// The text of a .kicad_sym.
    content: Option<String>,
    /// The library's name in KiCad. Default: the first file's name.
    library: Option<String>,
    /// Install only these symbols.
    #[schemars(extend("aliases" = ["symbols"]))]
    symbol: Option<OneOrMany<String>>,
    /// Where to install. Default: project if `path` is given, and otherwise global.
    scope: Option<Scope>,
    #[serde(flatten)]
    design: DesignArg,
    /// Replace what has the same name and differs.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InstallResult {
    /// The library's name in KiCad.
    library: String,
    /// Which table lists it.
    scope: Scope,
    /// The names of the installed symbols.
    symbols: Vec<String>,
    /// The names of the installed footprints.
    footprints: Vec<String>,
    /// The file names of the installed 3D models.
    models: Vec<String>,
    /// The `id` for file_undo. Left out if all was there already.
    #[serde(skip_serializing_if = "Option::is_none")]
    undo_id: Option<i64>,
    /// Whether KiCad is running, and must be closed and opened to see the new library.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    restart_needed: bool,
}

async fn install(cx: Cx, args: InstallArgs, selection: Selection) -> Result<InstallResult> {
    let kicad = installation::preferred(&cx).await?;

    let desktop_files = args.files.map(OneOrMany::into_vec).unwrap_or_default();
    let mut sources: Vec<_> = desktop_files.into_iter().map(|ReadPath(path)| path).collect();
    sources.extend(args.agent_files);
    if sources.is_empty() && args.content.is_none() {
        return Err(Error::invalid("Give `files`, `agentFiles` or `content`."));
    }
    let name = library_name(args.library, sources.first().map(PathBuf::as_path))?;
    if let Some(content) = args.content {
        let file = cx.scratch().join("content.kicad_sym");
        std::fs::write(&file, content)?;
        sources.push(file);
    }

    let mut parts = NewParts::gather(&cx, &kicad, sources).await?;
    keep_selected(&mut parts, selection, args.symbol)?;

    let default_scope = if args.design.path.is_some() {
        Scope::Project
    } else {
        Scope::Global
    };
    let scope = args.scope.unwrap_or(default_scope);
    let design = match scope {
        Scope::Project => Some(args.design.resolve(&cx).await?),
        Scope::Global => None,
    };

    let _guard = INSTALLING.lock().await;
    let mut installer = Installer::new(&cx, &kicad, design.as_ref(), name).await?;
    installer.may_overwrite = args.overwrite;
    installer.stage(&mut parts).await?;
    let mut restart_needed = false;
    if installer.adds_library() {
        restart_needed = is_kicad_running(&cx).await;
    }
    let library = installer.library_name.clone();
    let undo_id = installer.commit().await?;

    Ok(InstallResult {
        library,
        scope,
        symbols: parts.symbols.into_keys().collect(),
        footprints: parts.footprints.into_keys().collect(),
        models: parts.models.into_keys().collect(),
        undo_id,
        restart_needed,
    })
}

/// Drops the parts that the caller did not ask for. Fails if that leaves none.
fn keep_selected(
    parts: &mut NewParts,
    selection: Selection,
    symbols: Option<OneOrMany<String>>,
) -> Result<()> {
    if let Some(wanted) = symbols {
        parts.keep_only_symbols(wanted.into_vec())?;
    }
    if selection == Selection::SymbolsOnly {
        parts.footprints.clear();
        parts.models.clear();
    }
    if !parts.is_empty() {
        return Ok(());
    }

    let message =
        "The files hold nothing for KiCad to install: no .kicad_sym, .kicad_mod, .step or .wrl.";
    Err(Error::new(Code::NOT_FOUND, message).hint("Download the vendor's KiCad format."))
}

/// Returns the `requested` name, or one made from that of the `first_file`.
///
/// The name must be safe in two places: as a file's name, and before the colon in `Library:Name`.
fn library_name(requested: Option<String>, first_file: Option<&Path>) -> Result<String> {
    let is_forbidden = |c: char| !c.is_alphanumeric() && !"_-.+ ".contains(c);
    let name_from_file = first_file.map(|file| stem(file).replace(is_forbidden, "_"));
    let name = requested.or(name_from_file).unwrap_or_default();

    let has_bad_length = name.is_empty() || name.len() > MAX_NAME_BYTES;
    let has_bad_end = name.starts_with(['.', ' ']) || name.ends_with(['.', ' ']);
    if has_bad_length || has_bad_end || name.contains(is_forbidden) {
        return Err(Error::invalid(
            "Give `library`: 1 to 100 letters, digits, spaces and _-.+ that start and end with no \
             dot or space.",
        ));
    }
    Ok(name)
}

async fn is_kicad_running(cx: &Cx) -> bool {
    let windows = cx.windows().await.or_debug("cannot list KiCad's windows");
    windows.is_some_and(|windows| !windows.is_empty())
}
