//! Where a new version of a bridge comes from: a published release, or a folder on the desktop.
//!
//! A *release manifest* ([`Release`]) gives the address and the checksum of an archive. It is not
//! the bridge's own [`Manifest`], which is the `bridge.json` inside. Everything here blocks.

use std::fs::File;
use std::path::{Path, PathBuf};

use adom_changes::paths::open_folder;
use adom_fetch::{Limits, Url};
use adom_os::store;
use adom_protocol::bridge::{Manifest, Release};
use adom_protocol::{Code, Error, Result, args};
use adom_transfer::walk::{Next, Walk};
use adom_transfer::{Attributes, Checksum};
use cap_std::fs::Dir;

use super::launcher::check_platform;
use super::layout::{MAX_TEXT_BYTES, no_manifest_error, read_manifest};
use super::records::Source;

const LIMITS: Limits = Limits { bytes: 1 << 30, entries: 50_000, allows_links: false };
/// A copied file keeps only these bits of its mode, so nobody else can write to it.
const KEPT_MODE_BITS: u32 = 0o755;

/// A version of a bridge that can be installed.
pub enum Package {
    /// A published release.
    Release {
        /// The address of the release's manifest.
        url: Url,
        /// What that manifest says.
        release: Release,
    },
    /// A folder on the desktop.
    Folder(SourceFolder),
}

impl Package {
    /// Reads the release manifest at `url`.
    pub fn from_manifest_url(url: Url) -> Result<Self> {
        let release = read_release(&url)?;
        Ok(Self::Release { url, release })
    }

    /// Downloads the package if it is a release, which is the slow part of an installation.
    pub(super) fn fetch(self) -> Result<FetchedPackage> {
        match self {
            Self::Folder(folder) => Ok(FetchedPackage {
                source: Source::Folder(folder.path.clone()),
                release: None,
                content: Content::Folder(folder),
            }),
            Self::Release { url, release } => {
                let archive_url = adom_fetch::address(&release.url, Some(&url))?;
                let archive =
                    adom_fetch::download(&archive_url, Some(&release.sha256), LIMITS.bytes)?;
                Ok(FetchedPackage {
                    source: Source::ManifestUrl(url.to_string()),
                    release: Some(release),
                    content: Content::Archive(archive),
                })
            }
        }
    }
}

/// A package whose content is on this computer.
pub(super) struct FetchedPackage {
    /// Where it came from.
    pub source: Source,
    /// What its release manifest promised, if it has one.
    pub release: Option<Release>,
    /// Its files.
    pub content: Content,
}

/// The files of a package.
pub(super) enum Content {
    /// A downloaded zip archive whose checksum has been checked.
    Archive(File),
    /// A folder on the desktop.
    Folder(SourceFolder),
}

impl Content {
    /// Puts the files in the empty folder `target`.
    pub fn unpack_into(self, target: &Path) -> Result<()> {
        match self {
            Self::Archive(archive) => adom_fetch::unpack_zip(archive, target, LIMITS),
            Self::Folder(folder) => folder.copy_into(target),
        }
    }
}

/// Fetches and parses a release manifest.
pub(super) fn read_release(url: &Url) -> Result<Release> {
    let text = store::decode(&adom_fetch::get(url, MAX_TEXT_BYTES)?)?;
    args::parse_json(&text).map_err(|error| {
        let message = format!("{url} is not a release manifest. {}", error.message);
        Error::new(Code::INVALID_MANIFEST, message).hint("It needs name, version, url and sha256.")
    })
}

/// Checks that an archive holds the bridge and the version that its release manifest promised.
pub(super) fn check_release_matches(release: &Release, manifest: &Manifest) -> Result<()> {
    let promised = &release.version;
    let found = &manifest.version;
    let is_same_version = !promised.is_newer_than(found) && !found.is_newer_than(promised);
    if is_same_version && release.name.eq_ignore_ascii_case(&manifest.name) {
        return Ok(());
    }
    let message = format!(
        "The release is {} {promised}, but its archive holds {} {found}.",
        release.name, manifest.name
    );
    Err(Error::new(Code::INVALID_MANIFEST, message))
}

/// A bridge's folder as it was when the owner was asked, so that only that content is installed.
pub struct SourceFolder {
    path: PathBuf,
    files: Vec<SourceFile>,
}

struct SourceFile {
    /// The path within the folder, with `/` between its names.
    name: String,
    sha256: String,
}

impl SourceFolder {
    /// Lists and hashes the files in a folder, except hidden ones such as `.git` and `.env`.
    pub fn scan(path: PathBuf) -> Result<Self> {
        let root = open_folder(&path).map_err(|cause| Error::io(path.display(), cause))?;
        let mut files = Vec::new();
        let mut total_bytes = 0;

        let walk = Walk::admitting(|name, _| refuse_hidden(name));
        let left_out = walk.run(&root, &mut |entry| {
            total_bytes += entry.metadata.len();
            if total_bytes > LIMITS.bytes || files.len() >= LIMITS.entries {
                return Err(too_large_error());
            }
            if entry.metadata.is_file() {
                let sha256 = Checksum::copy(entry.open()?, std::io::sink())?.sha256;
                files.push(SourceFile { name: entry.name.to_owned(), sha256 });
            }
            Ok(Next::Continue)
        })?;

        // `errors` holds the entries that could not be read. A hidden entry does not count as one.
        match left_out.errors.first() {
            Some(error) => Err(error),
            None => Ok(Self { path, files }),
        }
    }

    /// Fails if the folder has no manifest, or has a wrong one at its top.
    pub fn check_manifest(&self) -> Result<()> {
        let is_manifest = |name: &str| name.to_lowercase().ends_with("bridge.json");
        let Some(file) = self.files.iter().find(|file| is_manifest(&file.name)) else {
            return Err(no_manifest_error());
        };
        if file.name == "bridge.json" {
            check_platform(&read_manifest(&self.path)?)?;
        }
        Ok(())
    }

    fn copy_into(&self, target: &Path) -> Result<()> {
        let root = open_folder(&self.path)?;
        for file in &self.files {
            file.copy(&root, &target.join(&file.name))?;
        }
        Ok(())
    }
}

impl SourceFile {
    /// Copies the file from `root` to `destination`, and fails if it has changed since the scan.
    fn copy(&self, root: &Dir, destination: &Path) -> Result<()> {
        let source = root.open(&self.name)?;
        if let Some(parent) = destination.parent() {
            std::fs::create_dir_all(parent)?;
        }
        let copy = File::create_new(destination)?;
        if let Some(mode) = Attributes::of(&source.metadata()?).mode {
            adom_os::set_mode(&copy, mode & KEPT_MODE_BITS)?;
        }

        let copied = Checksum::copy(source, copy)?;
        if copied.sha256 != self.sha256 {
            let message = format!("{} changed after the owner was asked.", self.name);
            return Err(Error::new(Code::FILE_CHANGED, message).hint("Install it again."));
        }
        Ok(())
    }
}

/// Makes a walk leave out a hidden file or folder, and everything in such a folder.
fn refuse_hidden(name: &str) -> Result<()> {
    if name.starts_with('.') || name.contains("/.") {
        return Err(Error::invalid("hidden"));
    }
    Ok(())
}

fn too_large_error() -> Error {
    let message =
        format!("A bridge has at most {} files and {} MiB.", LIMITS.entries, LIMITS.bytes >> 20);
    Error::new(Code::TOO_LARGE, message)
}
