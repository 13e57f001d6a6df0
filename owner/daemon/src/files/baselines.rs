//! Where the [`Baseline`] of each pair of synchronized folders is kept.
//!
//! A baseline records how the two folders last agreed. Losing one loses no data: the next sync is
//! then judged as a first one, by the files' times.

use std::io;
use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_os::{Home, path_text, store};
use adom_protocol::Result;
use adom_transfer::Checksum;
use adom_transfer::sync::{Baseline, Direction};
use serde::{Deserialize, Serialize};

use crate::principal::Principal;
use crate::spool::newest_first;

const FOLDER: &str = "baselines";
const MAX_BASELINES: usize = 200;
const MAX_BYTES: u64 = 512 << 20;

/// The content of a baseline's file. A baseline is always stored in the direction of a push, which
/// is from the caller's folder to the desktop's.
#[derive(Serialize, Deserialize)]
struct BaselineFile {
    version: u32,
    baseline: Baseline,
}

/// The file of one baseline, as a sync in one direction sees it. Its operations block.
pub struct StoredBaseline {
    home: Home,
    path: PathBuf,
    direction: Direction,
}

impl StoredBaseline {
    /// Finds the file for the desktop's folder `root` and a folder on the machine of `principal`.
    pub(crate) fn locate(
        home: &Home,
        principal: Principal,
        root: &Path,
        callers_folder: &str,
        direction: Direction,
    ) -> Result<Self> {
        let pair = format!("{principal}\0{}\0{callers_folder}", path_text::to_text(root));
        // Copying to a sink only computes the hash.
        let hash = Checksum::copy(pair.as_bytes(), io::sink())?.sha256;
        let path = home.join(FOLDER).join(format!("{hash}.json"));
        Ok(Self { home: home.clone(), path, direction })
    }

    /// Returns the stored baseline. If none can be read, it returns an empty one, as for a first
    /// sync.
    pub fn load(&self) -> Baseline {
        match self.read_file() {
            Some(file) if file.version == store::FORMAT => self.oriented(file.baseline),
            _ => Baseline::default(),
        }
    }

    /// Stores the baseline. A new one may push the oldest others out.
    pub fn save(&self, baseline: Baseline) -> Result<()> {
        let folder = self.home.create_folder(FOLDER)?;
        if !self.path.exists() {
            remove_oldest(&folder)?;
        }
        let file = BaselineFile { version: store::FORMAT, baseline: self.oriented(baseline) };
        let json = serde_json::to_vec(&file).map_err(io::Error::from)?;
        store::write(&self.path, &json)?;
        Ok(())
    }

    fn read_file(&self) -> Option<BaselineFile> {
        let json = std::fs::read(&self.path).or_debug("a sync has no baseline")?;
        serde_json::from_slice(&json).or_warn("a sync's baseline is damaged")
    }

    /// Converts from the file's direction to the sync's, or back.
    fn oriented(&self, baseline: Baseline) -> Baseline {
        match self.direction {
            Direction::Push => baseline,
            Direction::Pull => baseline.reversed(),
        }
    }
}

/// Removes the baselines that changed longest ago, until the rest are within the limits.
fn remove_oldest(folder: &Path) -> Result<()> {
    let mut total_bytes = 0;
    for (index, file) in newest_first(folder)?.into_iter().enumerate() {
        total_bytes += file.bytes;
        if index >= MAX_BASELINES || total_bytes > MAX_BYTES {
            store::remove(&file.path)?;
        }
    }
    Ok(())
}
