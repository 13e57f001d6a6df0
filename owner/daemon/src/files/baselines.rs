//! Where the [`Baseline`] of each pair of synchronized folders is kept.
//!
//! Losing one loses no data: the next sync is then judged as a first one, by the files' times.

use std::path::{Path, PathBuf};

use adom_os::{Home, path_text, store};
use adom_protocol::Result;
use adom_transfer::Checked;
use adom_transfer::sync::{Baseline, Direction};
use serde::{Deserialize, Serialize};

use crate::Cx;

const FOLDER: &str = "baselines";
const MAX_BASELINES: usize = 200;
const MAX_BYTES: u64 = 512 << 20;

/// The file, which always has the caller's folder as the source.
#[derive(Serialize, Deserialize)]
struct Content {
    version: u32,
    baseline: Baseline,
}

/// The place of one baseline, as a sync in one direction sees it.
pub struct StoredBaseline {
    home: Home,
    path: PathBuf,
    direction: Direction,
}

impl StoredBaseline {
    /// Finds the place for the desktop's folder `root` and the caller's folder `callers_folder`.
    pub fn of(cx: &Cx, root: &Path, callers_folder: &str, direction: Direction) -> Result<Self> {
        let pair = format!("{}\0{}\0{callers_folder}", cx.principal(), path_text::to_text(root));
        let name = Checked::copy(pair.as_bytes(), std::io::sink())?.sha256;
        let home = cx.daemon().home.clone();
        let path = home.join(FOLDER).join(format!("{name}.json"));
        Ok(Self { home, path, direction })
    }

    /// Gives the baseline, or that of a first sync if there is none that can be read.
    pub fn load(&self) -> Baseline {
        let bytes = std::fs::read(&self.path).unwrap_or_default();
        match serde_json::from_slice::<Content>(&bytes) {
            Ok(content) if content.version == store::FORMAT => self.turned(content.baseline),
            _ => Baseline::default(),
        }
    }

    pub fn save(&self, baseline: Baseline) -> Result<()> {
        let folder = self.home.folder(FOLDER)?;
        if !self.path.exists() {
            make_room(&folder)?;
        }
        let content = Content { version: store::FORMAT, baseline: self.turned(baseline) };
        let json = serde_json::to_vec(&content).map_err(std::io::Error::from)?;
        Ok(store::write(&self.path, &json)?)
    }

    /// Converts between the file's direction and the sync's, either way.
    fn turned(&self, baseline: Baseline) -> Baseline {
        match self.direction {
            Direction::Push => baseline,
            Direction::Pull => baseline.reversed(),
        }
    }
}

/// Removes the baselines that changed longest ago, until the rest are within the limits.
fn make_room(folder: &Path) -> Result<()> {
    let mut files = Vec::new();
    for entry in folder.read_dir()?.flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        files.push((metadata.modified()?, metadata.len(), entry.path()));
    }
    files.sort();
    let mut total_bytes = 0;
    for (index, (_, bytes, path)) in files.into_iter().rev().enumerate() {
        total_bytes += bytes;
        if index >= MAX_BASELINES || total_bytes > MAX_BYTES {
            store::remove(&path)?;
        }
    }
    Ok(())
}
