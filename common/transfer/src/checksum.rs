//! Measuring and hashing content as it is copied.

use std::io::{self, BufRead, BufReader, Read, Write};

use ring::digest::{Context, SHA256};

const BUFFER_BYTES: usize = 64 << 10;

/// The size and hash of some content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksum {
    /// The size in bytes.
    pub size: u64,
    /// The SHA-256 hash, in lower-case hexadecimal.
    pub sha256: String,
}

impl Checksum {
    /// Reads all of `content`, and returns its checksum.
    pub fn of(content: impl Read) -> io::Result<Self> {
        Self::copy(content, io::sink())
    }

    /// Copies all of `content` to `output`, and returns its checksum.
    pub fn copy(content: impl Read, mut output: impl Write) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, content);
        let mut hasher = Hasher::new();
        loop {
            let bytes = reader.fill_buf()?;
            if bytes.is_empty() {
                return Ok(hasher.finish());
            }
            hasher.update(bytes);
            output.write_all(bytes)?;
            let count = bytes.len();
            reader.consume(count);
        }
    }
}

/// Computes a [`Checksum`] from content that comes in pieces.
pub struct Hasher {
    context: Context,
    size: u64,
}

impl Hasher {
    pub fn new() -> Self {
        Self { context: Context::new(&SHA256), size: 0 }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.context.update(bytes);
        self.size += bytes.len() as u64;
    }

    pub fn finish(self) -> Checksum {
        Checksum { size: self.size, sha256: hex::encode(self.context.finish()) }
    }
}
