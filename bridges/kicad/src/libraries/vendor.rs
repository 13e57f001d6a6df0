//! Picking the symbols, footprints and models out of files, folders and vendors' archives.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_fetch::Limits;

use super::contents::has_ending;
use crate::cli::Job;
use crate::design::stem;
use crate::installed::Kicad;
use crate::sexpr::{self, INVALID};

const LIMITS: Limits = Limits { bytes: 1 << 30, entries: 20_000, allows_links: false };

/// Each by its name. Symbols and footprints are their text.
#[derive(Default)]
pub struct Goods {
    pub symbols: BTreeMap<String, String>,
    /// The `(version …)` of the format that the symbols are in.
    pub symbol_format: String,
    pub footprints: BTreeMap<String, String>,
    pub models: BTreeMap<String, PathBuf>,
}

/// Links and hidden files are passed over, as the path rules did not see them.
fn files_under(source: &Path) -> Result<Vec<PathBuf>> {
    let is_plain = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let walk = walkdir::WalkDir::new(source)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_plain)
        .take(LIMITS.entries + 1);
    let entries = walk
        .collect::<Result<Vec<_>, _>>()
        .map_err(|cause| Error::io(source.display(), cause.into()))?;
    if entries.len() > LIMITS.entries {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("{} holds more than {} files.", source.display(), LIMITS.entries),
        ));
    }
    Ok(entries
        .into_iter()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .collect())
}

fn unpacked(sources: &[PathBuf], scratch: &Path) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let mut files = Vec::new();
        if has_ending(source, &["zip"]) {
            let folder = scratch.join(format!("archive-{index}"));
            std::fs::create_dir(&folder)?;
            adom_fetch::unpack_zip(
                std::fs::File::open(source).map_err(|cause| Error::io(source.display(), cause))?,
                &folder,
                LIMITS,
            )?;
            files.extend(files_under(&folder)?);
        } else {
            files.extend(files_under(source)?);
        }
        // An archive often has the symbol in the old format as well, and other programs use that ending too.
        let has_current = files.iter().any(|file| has_ending(file, &["kicad_sym"]));
        let is_old_symbols = |file: &Path| {
            !has_current && text_of(file).is_ok_and(|text| text.starts_with("EESchema-LIBRARY"))
        };
        all.extend(
            files
                .into_iter()
                .filter(|file| !has_ending(file, &["lib"]) || is_old_symbols(file)),
        );
    }
    Ok(all)
}

/// Two different things of one name would have one part take the other's.
fn add<T>(
    all: &mut BTreeMap<String, T>,
    name: String,
    new: T,
    is_same: impl Fn(&T, &T) -> bool,
) -> Result<()> {
    if all.get(&name).is_some_and(|old| !is_same(old, &new)) {
        return Err(Error::invalid(format!("The files hold two different things called {name}."))
            .hint("Install each into a library of its own."));
    }
    all.insert(name, new);
    Ok(())
}

/// Has KiCad load a library of symbols and write it in its own format. Gives that text.
pub async fn as_kicad_writes(
    cx: &Cx,
    kicad: &Kicad,
    library: &[u8],
    ending: &str,
) -> Result<String> {
    let folder = tempfile::tempdir_in(cx.scratch())?;
    let (input, output) =
        (folder.path().join("given").with_extension(ending), folder.path().join("new.kicad_sym"));
    std::fs::write(&input, library)?;
    Job::new(cx, kicad, &["sym", "upgrade"])
        .await?
        .on("force")
        .run(&input, &output)
        .await?;
    sexpr::read(&output)
}

/// Whether KiCad loads a library of these footprints, each given as its file's name and content.
async fn loads(cx: &Cx, kicad: &Kicad, footprints: &[(OsString, Vec<u8>)]) -> Result<bool> {
    let folder = tempfile::tempdir_in(cx.scratch())?;
    let library = folder.path().join("given.pretty");
    std::fs::create_dir(&library)?;
    for (name, content) in footprints {
        std::fs::write(library.join(name), content)?;
    }
    let mut job = Job::new(cx, kicad, &["fp", "upgrade"]).await?;
    Ok(job.run(&library, &folder.path().join("new.pretty")).await.is_ok())
}

/// The name of a footprint that keeps KiCad from loading a library of these, if there is one.
pub async fn unloadable_footprint<'a>(
    cx: &Cx,
    kicad: &Kicad,
    footprints: &'a [(OsString, Vec<u8>)],
) -> Result<Option<&'a OsString>> {
    if loads(cx, kicad, footprints).await? {
        return Ok(None);
    }
    // KiCad does not say which one it is, so the suspects are halved until one is left.
    let mut suspects = footprints;
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        suspects = if loads(cx, kicad, first).await? { second } else { first };
    }
    Ok(suspects.first().map(|(name, _)| name))
}

fn text_of(file: &Path) -> Result<String> {
    adom_os::store::decode(&std::fs::read(file)?)
        .map_err(|cause| Error::new(INVALID, format!("{}: {cause}.", file.display())))
}

impl Goods {
    pub async fn gather(cx: &Cx, kicad: &Kicad, sources: Vec<PathBuf>) -> Result<Self> {
        let (files, mut goods) =
            (cx.blocking(move |cx| unpacked(&sources, cx.scratch())).await?, Self::default());
        let ending_in =
            |endings: &'static [&str]| files.iter().filter(|file| has_ending(file, endings));
        let name = |file: &Path| PathBuf::from(file.file_name().unwrap_or_default());
        for file in ending_in(&["kicad_sym", "lib"]).collect::<Vec<_>>() {
            let (given, ending) =
                (text_of(file)?, if has_ending(file, &["lib"]) { "lib" } else { "kicad_sym" });
            if ending == "kicad_sym" {
                sexpr::parse(&given, &["kicad_symbol_lib"], &name(file))?;
            }
            let text = as_kicad_writes(cx, kicad, given.as_bytes(), ending).await;
            let text = text.map_err(|why| {
                Error::new(
                    INVALID,
                    format!("KiCad cannot load {}. {}", name(file).display(), why.message),
                )
            })?;
            let root = sexpr::parse(&text, &["kicad_symbol_lib"], file)?;
            goods.symbol_format = root.get("version").0.into();
            root.each("symbol").try_for_each(|symbol| {
                add(&mut goods.symbols, symbol.word(0).into(), symbol.0.into(), String::eq)
            })?;
        }
        for file in ending_in(&["kicad_mod"]) {
            let text = text_of(file)?;
            sexpr::parse(&text, &["footprint", "module"], &name(file))?;
            add(&mut goods.footprints, stem(file), text, String::eq)?;
        }
        for file in ending_in(&["step", "stp", "wrl", "stpz", "wrz"]) {
            add(
                &mut goods.models,
                name(file).to_string_lossy().into(),
                file.clone(),
                |one, other| std::fs::read(one).ok() == std::fs::read(other).ok(),
            )?;
        }
        Ok(goods)
    }

    /// Keeps these symbols, and those that they are derived from.
    pub fn keep_symbols(&mut self, wanted: Vec<String>) -> Result<()> {
        let (mut kept, mut wanted) = (BTreeMap::new(), wanted);
        while let Some(name) = wanted.pop() {
            if let Entry::Vacant(place) = kept.entry(name.clone()) {
                let text = self.symbols.remove(&name).ok_or_else(|| {
                    Error::new(Code::NOT_FOUND, format!("The files have no symbol {name:?}."))
                        .with("symbols", Vec::from_iter(self.symbols.keys().take(30)))
                })?;
                wanted.extend(
                    sexpr::Node(&text)
                        .find("extends")
                        .map(|parent| parent.word(0).into_owned()),
                );
                place.insert(text);
            }
        }
        self.symbols = kept;
        Ok(())
    }

    /// Points each symbol at its footprint, and each footprint at its model, where these will now be.
    pub fn link(&mut self, library: &str, model_folder: &str) {
        let sole_footprint = self
            .footprints
            .keys()
            .next()
            .filter(|_| self.footprints.len() == 1 && self.symbols.len() == 1);
        for text in self.symbols.values_mut() {
            let field = sexpr::Node(text)
                .each("property")
                .find(|property| property.word(0) == "Footprint");
            let Some(value) = field.and_then(|field| field.items().nth(1)) else { continue };
            let named = value.text().rsplit(':').next().unwrap_or_default().to_owned();
            if let Some(name) = self
                .footprints
                .keys()
                .find(|name| name.eq_ignore_ascii_case(&named))
                .or(sole_footprint.filter(|_| named.is_empty()))
            {
                *text = sexpr::edited(
                    text,
                    vec![(value.span_in(text), sexpr::quoted(&format!("{library}:{name}")))],
                );
            }
        }
        // STEP is the one that exports can use.
        let mut models = Vec::from_iter(self.models.keys());
        models.sort_by_key(|name| !has_ending(name.as_ref(), &["step", "stp"]));
        let is_one_part = self.symbols.len() <= 1
            && models
                .iter()
                .all(|name| stem(name.as_ref()) == stem(models[0].as_ref()))
            && (self.footprints.len() == 1 || self.symbols.len() == 1);
        let like = |named: &str| {
            let named = named.rsplit(['/', '\\']).next().unwrap_or_default();
            let exact = models.iter().find(|name| name.eq_ignore_ascii_case(named));
            exact.or_else(|| {
                models
                    .iter()
                    .find(|name| stem(name.as_ref()).eq_ignore_ascii_case(&stem(named.as_ref())))
            })
        };
        let path = |name: &&String| sexpr::quoted(&format!("{model_folder}/{name}"));
        for (name, text) in &mut self.footprints {
            let Ok(root) = sexpr::parse(text, &["footprint", "module"], name.as_ref()) else {
                continue;
            };
            let mut edits: Vec<_> = root
                .each("model")
                .filter_map(|model| {
                    Some((model.items().next()?.span_in(text), path(like(&model.word(0))?)))
                })
                .collect();
            if root.find("model").is_none()
                && let Some(model) =
                    like(&format!("{name}.step")).or(models.first().filter(|_| is_one_part))
            {
                edits.push(root.appending(
                    text,
                    &format!(
                        "(model {} (offset (xyz 0 0 0)) (scale (xyz 1 1 1)) (rotate (xyz 0 0 0)))",
                        path(model)
                    ),
                ));
            }
            *text = sexpr::edited(text, edits);
        }
    }
}
