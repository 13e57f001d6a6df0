//! The `IO` domain: reading a long reply, such as a PDF, in pieces.

use adom_bridge_sdk::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;
use crate::cdp::decode::decode_base64;

/// Reads the next piece of a stream.
#[derive(Serialize)]
pub struct Read<'a> {
    pub handle: &'a str,
    /// The most bytes to read.
    pub size: usize,
}

impl Command for Read<'_> {
    const METHOD: &'static str = "IO.read";
    type Reply = Chunk;
}

/// One piece of a stream.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Chunk {
    data: String,
    base64_encoded: bool,
    /// Whether this is the last piece.
    pub eof: bool,
}

impl Chunk {
    /// Returns the piece's bytes, however the browser encoded them.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        if self.base64_encoded {
            decode_base64(&self.data)
        } else {
            Ok(self.data.into_bytes())
        }
    }
}

/// Frees a stream.
#[derive(Serialize)]
pub struct Close<'a> {
    pub handle: &'a str,
}

impl Command for Close<'_> {
    const METHOD: &'static str = "IO.close";
    type Reply = IgnoredAny;
}
