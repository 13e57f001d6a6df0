//! Putting a version of a bridge in place. Each has a folder of its own, and is used only once it has answered.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_fetch::{Limits, Url};
use adom_os::store;
use adom_protocol::bridge::{Kind, Manifest, Release};
use adom_protocol::{Code, Error, Result, args, secret};
use adom_transfer::walk::{Next, Walk};
use adom_transfer::{Attributes, Checked, check_relative, disk};

use super::records::{Installed, Record};
use super::{Bridge, Source};
use crate::Daemon;

pub const FOLDER: &str = "bridges";
const LIMITS: Limits = Limits { bytes: 1 << 30, entries: 50_000, allows_links: false };
const MAX_TEXT: u64 = 1 << 20;

pub enum Package {
    Release(Url, Release),
    Folder(Folder),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// Unless it is older than the one in use.
    Install,
    Force,
    /// Only if it is still installed from there.
    Update,
}

/// A folder as it was when the owner was asked.
#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    files: Vec<(String, String)>,
}

impl Folder {
    /// Hidden files, such as `.git` and `.env`, are no part of a bridge.
    pub fn survey(path: PathBuf) -> Result<Self> {
        let (mut files, mut bytes, top) = (
            Vec::new(),
            0,
            crate::files::folder_at(&path).map_err(|cause| Error::io(path.display(), cause))?,
        );
        let is_hidden = |name: &str| name.starts_with('.') || name.contains("/.");
        let left_out = Walk::admitting(|name, _| {
            if is_hidden(name) {
                Err(Error::invalid("hidden"))
            } else {
                Ok(())
            }
        })
        .run(&top, &mut |entry| {
            bytes += entry.metadata.len();
            if bytes > LIMITS.bytes || files.len() >= LIMITS.entries {
                return Err(Error::new(
                    Code::TOO_LARGE,
                    format!(
                        "A bridge has at most {} files and {} MiB.",
                        LIMITS.entries,
                        LIMITS.bytes >> 20
                    ),
                ));
            }
            if entry.metadata.is_file() {
                files.push((
                    entry.name.to_owned(),
                    Checked::copy(entry.open()?, std::io::sink())?.sha256,
                ));
            }
            Ok(Next::Continue)
        })?;
        left_out.errors.first().map_or(Ok(Self { path, files }), Err)
    }

    fn copy_to(&self, target: &Path) -> Result<()> {
        let top = crate::files::folder_at(&self.path)?;
        for (name, sha256) in &self.files {
            let (source, place) = (top.open(name)?, target.join(name));
            place.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let (copy, mode) =
                (std::fs::File::create_new(place)?, Attributes::of(&source.metadata()?).mode);
            mode.map_or(Ok(()), |mode| adom_os::set_mode(&copy, mode & 0o755))?;
            if Checked::copy(source, copy)?.sha256 != *sha256 {
                return Err(Error::new(
                    Code::FILE_CHANGED,
                    format!("{name} changed after the owner was asked."),
                )
                .hint("Install it again."));
            }
        }
        Ok(())
    }
}

type Unpack = Box<dyn FnOnce(&Path) -> Result<()> + Send>;

impl Package {
    /// It blocks.
    pub fn at(url: Url) -> Result<Self> {
        Ok(Self::Release(url.clone(), read_release(&url)?))
    }

    /// Does the slow part, and gives what will put the content in a folder.
    fn fetch(&self) -> Result<Unpack> {
        Ok(match self {
            Self::Folder(source) => {
                let source = source.clone();
                Box::new(move |folder| source.copy_to(folder))
            }
            Self::Release(url, release) => {
                let url = adom_fetch::address(&release.url, Some(url))?;
                let archive = adom_fetch::download(&url, Some(&release.sha256), LIMITS.bytes)?;
                Box::new(|folder| adom_fetch::unpack_zip(archive, folder, LIMITS))
            }
        })
    }

    fn source(&self) -> Source {
        match self {
            Self::Release(url, _) => Source::ManifestUrl(url.to_string()),
            Self::Folder(folder) => Source::Folder(folder.path.clone()),
        }
    }
}

pub fn read_release(url: &Url) -> Result<Release> {
    let text = store::decode(&adom_fetch::get(url, MAX_TEXT)?)?;
    args::parse_json(&text).map_err(|error| {
        Error::new(
            Code::INVALID_MANIFEST,
            format!("{url} is not a release manifest. {}", error.message),
        )
        .hint("It needs name, version, url and sha256.")
    })
}

/// Of a file in a bridge's folder, whose name may be in any letter case.
pub fn read_text(folder: &Path, name: &str) -> Result<Option<String>> {
    let Some(entry) = folder
        .read_dir()?
        .flatten()
        .find(|entry| entry.file_name().eq_ignore_ascii_case(name))
    else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    if disk::open_ambient_file(&entry.path())?
        .take(MAX_TEXT + 1)
        .read_to_end(&mut bytes)? as u64
        > MAX_TEXT
    {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("{name} is larger than {} MiB.", MAX_TEXT >> 20),
        ));
    }
    store::decode(&bytes)
        .map(Some)
        .map_err(|cause| Error::io(name, cause))
}

pub fn read_manifest(folder: &Path) -> Result<Manifest> {
    Manifest::parse(&read_text(folder, "bridge.json")?.ok_or_else(|| {
        Error::new(Code::INVALID_MANIFEST, "The bridge has no bridge.json at its top.")
    })?)
}

/// One manifest serves every system, so `.exe` may be there or not.
pub fn entrypoint(folder: &Path, manifest: &Manifest) -> Result<PathBuf> {
    let written = manifest.spawn.entrypoint.replace('\\', "/");
    let name = written.trim_start_matches("./");
    let native = format!("{}{}", name.trim_end_matches(".exe"), std::env::consts::EXE_SUFFIX);
    let found = [&native, name]
        .into_iter()
        .filter(|name| check_relative(name).is_ok())
        .map(|name| folder.join(name))
        .find(|path| path.is_file());
    found.ok_or_else(|| {
        Error::new(
            Code::INVALID_MANIFEST,
            format!("bridge.json: the entrypoint {name:?} is not a file of the bridge."),
        )
    })
}

/// Removed unless it is kept.
struct Candidate(Option<PathBuf>);

impl Drop for Candidate {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    }
}

impl Daemon {
    /// Gives the bridge that is then in use, and whether that changed.
    pub(crate) async fn install_bridge(
        self: &Arc<Self>,
        package: Package,
        intent: Intent,
    ) -> Result<(Arc<Bridge>, bool)> {
        // A swap is never left half done by a caller who gives up.
        tokio::spawn(self.clone().swap_in(package, intent))
            .await
            .map_err(Error::internal)?
    }

    async fn swap_in(
        self: Arc<Self>,
        package: Package,
        intent: Intent,
    ) -> Result<(Arc<Bridge>, bool)> {
        let (unpack, package) = self.blocking(move |_| Ok((package.fetch()?, package))).await?;
        let (_alone, source) = (self.bridges.rearranging.lock().await, package.source());
        let (force, records) = (intent == Intent::Force, self.bridges.records.all());
        if intent == Intent::Update
            && !records
                .values()
                .filter_map(|record| record.installed.as_ref())
                .any(|installed| installed.source == source)
        {
            return Err(Error::new(Code::CANCELLED, "It was removed meanwhile."));
        }
        let (new, mut candidate, folder) =
            self.blocking(move |daemon| daemon.stage(&package, unpack)).await?;
        let old = self.bridges.named(new.name()).ok();
        if let Some(old) = &old {
            let (ours, theirs) = (&old.manifest.version, &new.manifest.version);
            if self.is_outdone_by_bundled(&new.manifest) || !force && ours.is_newer_than(theirs) {
                let error = Error::new(
                    Code::BRIDGE_DOWNGRADE,
                    format!("{} {theirs} is older than {ours}, which is in use.", new.name()),
                );
                return Err(
                    error.hint("`force` installs it, unless it is older than a bundled one.")
                );
            } else if !force
                && !theirs.is_newer_than(ours)
                && matches!(source, Source::ManifestUrl(_))
            {
                return Ok((old.clone(), false));
            } else if self.is_serving(old) {
                return Err(Error::new(
                    Code::BUSY,
                    format!("The {} bridge is in the middle of a call.", old.name()),
                )
                .hint("Try again."));
            }
        }
        let was_running = match &old {
            Some(old) => old.retire().await,
            None => false,
        };
        let record = |record: &mut Record| {
            record.installed = Some(Installed { folder, source });
            Ok(())
        };
        let log_start = new.log.end();
        let outcome = new
            .running(&self)
            .await
            .and_then(|_| self.bridges.records.edit(new.name(), record));
        let kept = if outcome.is_ok() { Some(&new) } else { old.as_ref() };
        new.retire().await;
        if let Some(kept) = kept {
            kept.life.lock().is_retired = false;
            self.take_up(kept.clone());
            if was_running && kept.manifest.spawn.persistent {
                let _ = kept.running(&self).await;
            }
        }
        let printed = || {
            new.log
                .read(Some(log_start.max(new.log.end().saturating_sub(1500))), 1500)
                .unwrap_or_default()
                .text
        };
        outcome.map_err(|error| error.with("rolledBack", old.is_some()).with("log", printed()))?;
        candidate.0 = None;
        self.discard_unused_versions();
        Ok((new, true))
    }

    /// Gives the bridge, the guard of its folder, and that folder as it is recorded. It blocks.
    fn stage(&self, package: &Package, unpack: Unpack) -> Result<(Arc<Bridge>, Candidate, String)> {
        let mut name = secret::random_hex::<6>();
        let top = self.home.folder(Path::new(FOLDER).join(&name))?;
        let candidate = Candidate(Some(top.clone()));
        unpack(&top)?;
        // Zipping a folder puts everything inside one.
        if let [only] = &top.read_dir()?.flatten().collect::<Vec<_>>()[..]
            && only.path().is_dir()
        {
            name = format!("{name}/{}", only.file_name().to_string_lossy());
        }
        let folder = self.home.join(FOLDER).join(&name);
        let manifest = read_manifest(&folder)?;
        if let Package::Release(_, release) = package {
            let [listed, found] = [&release.version, &manifest.version];
            if !release.name.eq_ignore_ascii_case(&manifest.name)
                || listed.is_newer_than(found)
                || found.is_newer_than(listed)
            {
                return Err(Error::new(
                    Code::INVALID_MANIFEST,
                    format!(
                        "The release is {} {listed}, but its archive holds {} {found}.",
                        release.name, manifest.name
                    ),
                ));
            }
        }
        let entrypoint = entrypoint(&folder, &manifest)?;
        if manifest.spawn.kind == Kind::Exe && cfg!(unix) {
            // Archives made on Windows have no modes.
            adom_os::set_mode(&std::fs::File::open(entrypoint)?, 0o755)?;
        }
        Ok((self.admit(manifest, Some(folder))?, candidate, name))
    }

    /// Gives the bundled bridge that takes its place, if there is one. Its data folder stays.
    pub(crate) async fn uninstall_bridge(
        self: &Arc<Self>,
        name: &str,
    ) -> Result<Option<Arc<Bridge>>> {
        let (_alone, name) = (self.bridges.rearranging.lock().await, name.to_lowercase());
        if self.bridges.records.get(&name).installed.is_none() {
            self.bridges.named(&name)?;
            return Err(Error::new(
                Code::BRIDGE_BUNDLED,
                format!("The {name} bridge is part of the daemon."),
            )
            .hint("bridge_pause turns it off."));
        }
        let bundled = self
            .bridges
            .bundled(&name)
            .map(|bundled| self.admit(bundled.whole()?, None))
            .transpose()?;
        self.bridges.records.edit(&name, |record| {
            (record.installed, record.paused_by) =
                (None, record.paused_by.filter(|_| bundled.is_some()));
            Ok(())
        })?;
        if let Ok(old) = self.bridges.named(&name) {
            old.retire().await;
        }
        self.bridges.in_use.lock().remove(&name);
        self.bridges.broken.lock().remove(&name);
        bundled.iter().for_each(|bundled| self.take_up(bundled.clone()));
        self.discard_unused_versions();
        if bundled.is_none() {
            // Another bridge of this name would not be the one that the owner allowed.
            self.revoke(|grant| {
                grant.scope == crate::Scope::Class(adom_protocol::Class::App(name.clone()))
            })?;
        }
        Ok(bundled)
    }

    pub(super) fn discard_unused_versions(&self) {
        let used: Vec<_> = self
            .bridges
            .records
            .all()
            .into_values()
            .filter_map(|record| record.installed)
            .collect();
        for entry in self.home.join(FOLDER).read_dir().into_iter().flatten().flatten() {
            let is_ours = entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.len() == 12 && hex::decode(name).is_ok());
            if is_ours
                && !used
                    .iter()
                    .any(|installed| Path::new(&installed.folder).starts_with(entry.file_name()))
            {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
    }
}
