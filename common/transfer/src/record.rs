//! The stream is a series of blocks, each led by its length as four big-endian bytes.
//!
//! A [`Header`] block of JSON starts each item. A file goes on with blocks of content, an empty block, and a
//! [`Trailer`], so that neither its size nor its hash need be known before it is read.

use std::io::{self, BufRead, Write};
use std::time::{Duration, SystemTime};

use adom_protocol::Error;
use cap_std::fs::Metadata;
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

pub const MAX_JSON_BLOCK: usize = 64 << 10;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Header {
    File { name: String, attributes: Attributes },
    Folder { name: String, mode: Option<u32> },
    Link { name: String, target: String },
    End,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Trailer {
    Sha256(String),
    /// The sender could not read it all; what came is to be thrown away.
    Abandoned(Error),
}

/// What a copy keeps besides the content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    /// Unix permission bits.
    pub mode: Option<u32>,
    /// Nanoseconds since 1970.
    pub modified: Option<i64>,
}

impl Attributes {
    pub fn of(metadata: &Metadata) -> Self {
        let nanoseconds = |time: SystemTime| match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => i64::try_from(after.as_nanos()).ok(),
            Err(before) => i64::try_from(before.duration().as_nanos())
                .ok()
                .map(|nanoseconds| -nanoseconds),
        };
        Self {
            mode: adom_os::mode_of(metadata),
            modified: metadata.modified().ok().and_then(|time| nanoseconds(time.into_std())),
        }
    }

    /// Gives a file whichever of these are known.
    pub fn apply(&self, file: &std::fs::File) -> io::Result<()> {
        if let Some(mode) = self.mode {
            adom_os::set_mode(file, mode)?;
        }
        if let Some(time) = self.modified_time() {
            file.set_modified(time)?;
        }
        Ok(())
    }

    pub fn modified_time(&self) -> Option<SystemTime> {
        let nanoseconds = self.modified?;
        let distance = Duration::from_nanos(nanoseconds.unsigned_abs());
        if nanoseconds < 0 {
            SystemTime::UNIX_EPOCH.checked_sub(distance)
        } else {
            SystemTime::UNIX_EPOCH.checked_add(distance)
        }
    }
}

/// The size and hash of some content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checked {
    pub size: u64,
    pub sha256: String,
}

impl Checked {
    /// Copies `content` to `out`, measuring it on the way.
    pub fn copy(content: impl io::Read, mut out: impl Write) -> io::Result<Self> {
        let (mut content, mut checker) =
            (io::BufReader::with_capacity(64 << 10, content), Checker::new());
        while let bytes @ [_, ..] = content.fill_buf()? {
            checker.add(bytes);
            out.write_all(bytes)?;
            let count = bytes.len();
            content.consume(count);
        }
        Ok(checker.finish())
    }
}

pub struct Checker {
    hash: Context,
    size: u64,
}

impl Checker {
    pub fn new() -> Self {
        Self { hash: Context::new(&SHA256), size: 0 }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.hash.update(bytes);
        self.size += bytes.len() as u64;
    }

    pub fn finish(self) -> Checked {
        Checked { size: self.size, sha256: hex::encode(self.hash.finish()) }
    }
}
