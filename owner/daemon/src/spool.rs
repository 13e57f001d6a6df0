//! Files that verbs make for their caller, such as the whole of a long output. The caller may pull them unasked.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_os::Home;

use crate::Principal;

const MAX_BYTES: u64 = 2 << 30;
const MAX_FILES: usize = 500;
const MAX_AGE: Duration = Duration::from_secs(7 * 86_400);

pub(crate) fn folder(home: &Home, principal: Principal) -> PathBuf {
    home.join("spool")
        .join(principal.to_string().chars().take(16).collect::<String>())
}

#[derive(Clone)]
pub struct Spool {
    home: Home,
    folder: PathBuf,
}

impl Spool {
    pub(crate) fn new(home: &Home, principal: Principal) -> Self {
        Self { home: home.clone(), folder: folder(home, principal) }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes a file whose name ends in `ending`, and drops the oldest to make room. Blocks on the disk.
    pub fn create(&self, ending: &str) -> io::Result<(File, PathBuf)> {
        self.home.folder(&self.folder)?;
        self.prune()?;
        let path = self
            .folder
            .join(format!("{}{ending}", adom_protocol::secret::random_hex::<6>()));
        Ok((File::create_new(&path)?, path))
    }

    /// Makes a file that has no name, and goes when it is closed.
    pub fn create_unnamed(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.home.folder(&self.folder)?)
    }

    /// The files whose names end so, newest first.
    pub fn list(&self, ending: &str) -> Vec<PathBuf> {
        let paths = self
            .folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut paths: Vec<_> = paths
            .filter(|path| path.to_string_lossy().ends_with(ending))
            .collect();
        paths.sort_by_cached_key(|path| {
            std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok())
        });
        paths
    }

    fn prune(&self) -> io::Result<()> {
        let facts = |entry: std::fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = self.folder.read_dir()?.flatten().filter_map(facts).collect();
        files.sort_by(|a, b| b.cmp(a));
        let (mut total, oldest) = (0, SystemTime::now() - MAX_AGE);
        for (index, (modified, bytes, path)) in files.into_iter().enumerate() {
            total += bytes;
            if total > MAX_BYTES || index >= MAX_FILES || modified < oldest {
                let _ = std::fs::remove_file(path);
            }
        }
        Ok(())
    }
}
