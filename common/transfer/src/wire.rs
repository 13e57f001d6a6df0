//! The format of the stream that files travel in.
//!
//! The stream is a series of blocks, each led by its length as four big-endian bytes. Each item
//! starts with a block that holds a [`Header`] as JSON. A file goes on with blocks of content, an
//! empty block and a [`Trailer`], so neither its size nor its hash need be known before it is read.

use std::io::{self, Read, Write};

use adom_protocol::conversation::protocol_violation;
use adom_protocol::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Attributes;

const MAX_JSON_BLOCK_BYTES: usize = 64 << 10;

/// The start of an item, or the end of the stream.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Header {
    File { name: String, attributes: Attributes },
    Folder { name: String, mode: Option<u32> },
    Link { name: String, target: String },
    End,
}

/// The end of a file.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Trailer {
    /// The file was sent whole, and has this hash.
    Sha256(String),
    /// The sender could not read all of the file, so what came is to be thrown away.
    Abandoned(Error),
}

pub fn write_block(output: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    let length = bytes.len() as u32;
    output.write_all(&length.to_be_bytes())?;
    output.write_all(bytes)
}

pub fn write_json_block(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_block(output, &serde_json::to_vec(value)?)
}

pub fn read_block_length(input: &mut impl Read) -> Result<usize> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    Ok(u32::from_be_bytes(length) as usize)
}

pub fn read_json_block<T: DeserializeOwned>(input: &mut impl Read) -> Result<T> {
    let length = read_block_length(input)?;
    if length > MAX_JSON_BLOCK_BYTES {
        return Err(protocol_violation("a file header is too long"));
    }
    let mut json = vec![0; length];
    input.read_exact(&mut json)?;
    serde_json::from_slice(&json).map_err(protocol_violation)
}
