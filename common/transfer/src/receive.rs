//! The receiving end of the file stream.
//!
//! The stream is a series of items. A file's content comes in blocks, and ends with an empty block
//! and a [`Trailer`] that has its hash. The module `wire` has the format.

use std::collections::HashSet;
use std::io::{self, BufRead, Write};

use adom_log::LogError;
use adom_os::names;
use adom_protocol::conversation::{MAX_MESSAGE, protocol_violation};
use adom_protocol::{Code, Error, Result};
use serde::de::DeserializeOwned;

use crate::checksum::Hasher;
use crate::wire::{Header, Trailer, read_block_length, read_json_block};
use crate::{Attributes, Checksum, check_relative};

/// One thing in a stream. Its name has been checked, and cannot lead out of a folder.
#[derive(Debug, PartialEq, Eq)]
pub enum Item {
    /// A regular file, whose bytes [`Receiver::content`] reads.
    File {
        /// The relative path, with `/` between folders.
        name: String,
        /// The mode and time that the file has at the sender.
        attributes: Attributes,
    },
    /// A folder. What is in it follows as further items.
    Folder {
        /// The relative path, with `/` between folders.
        name: String,
        /// The permission bits, unless the sender runs Windows.
        mode: Option<u32>,
    },
    /// A symbolic link.
    Link {
        /// The relative path, with `/` between folders.
        name: String,
        /// Where the link points. That may be anywhere, so it must never be followed.
        target: String,
    },
}

impl Item {
    /// Returns the item's relative path, with `/` between folders.
    pub fn name(&self) -> &str {
        match self {
            Self::File { name, .. } | Self::Folder { name, .. } | Self::Link { name, .. } => name,
        }
    }
}

/// A reader of the file stream. Once the stream itself has broken, every call returns that error.
pub struct Receiver<R> {
    input: R,
    /// Whether the current item is a file whose content has not been read.
    has_unread_content: bool,
    stream_error: Option<Error>,
    /// The case-folded names of the files and links so far. These are collected only on a system
    /// that ignores case.
    folded_names: HashSet<String>,
    /// Whether this disk would take the current item's name for that of an earlier one.
    has_name_collision: bool,
}

impl<R: BufRead> Receiver<R> {
    /// Starts to read a stream from its beginning.
    pub fn new(input: R) -> Self {
        Self {
            input,
            has_unread_content: false,
            stream_error: None,
            folded_names: HashSet::new(),
            has_name_collision: false,
        }
    }

    /// Returns the next item, or `None` at the end. Content that was not read is skipped.
    pub fn next_item(&mut self) -> Result<Option<Item>> {
        if self.has_unread_content {
            // If the stream itself has broken, the read below returns that error.
            self.content(&mut io::sink())
                .or_debug("a skipped file did not arrive whole");
        }
        self.read_unless_broken(Self::read_item)
    }

    /// Copies the current file to `output`. If this fails, what was written must be thrown away.
    pub fn content(&mut self, output: &mut impl Write) -> Result<Checksum> {
        let mut sink = ContentSink { output, hasher: Hasher::new(), write_result: Ok(()) };
        let trailer = self.read_unless_broken(|receiver| receiver.read_content(&mut sink))?;
        sink.write_result?;
        self.check_name_collision()?;

        let checksum = sink.hasher.finish();
        match trailer {
            Trailer::Sha256(expected) if expected == checksum.sha256 => Ok(checksum),
            Trailer::Sha256(_) => {
                Err(Error::new(Code::CHECKSUM_MISMATCH, "Its SHA-256 differs from the sender's"))
            }
            Trailer::Abandoned(error) => Err(error),
        }
    }

    /// Fails if this disk would take the current item's name for that of an earlier one.
    pub fn check_name_collision(&self) -> Result<()> {
        if !self.has_name_collision {
            return Ok(());
        }
        let message = "On this disk it would replace another file of the transfer, whose name \
                       differs only in case or accents";
        Err(Error::new(Code::NAME_COLLISION, message))
    }

    /// Reads a whole stream that holds one JSON document.
    pub fn document<T: DeserializeOwned>(mut self) -> Result<T> {
        let first_item = self.next_item()?;
        if first_item.is_none() {
            return Err(protocol_violation("a document was expected"));
        }
        let mut json = DocumentBuffer(Vec::new());
        self.content(&mut json)?;

        let second_item = self.next_item()?;
        if second_item.is_some() {
            return Err(protocol_violation("one document was expected"));
        }
        serde_json::from_slice(&json.0).map_err(protocol_violation)
    }

    /// Runs `read`, and remembers its failure for all later calls.
    fn read_unless_broken<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(error) = &self.stream_error {
            return Err(error.clone());
        }
        let result = read(self);
        if let Err(error) = &result {
            self.stream_error = Some(error.clone());
        }
        result
    }

    fn read_item(&mut self) -> Result<Option<Item>> {
        let item = match read_json_block(&mut self.input)? {
            Header::File { name, attributes } => Item::File { name, attributes },
            Header::Folder { name, mode } => Item::Folder { name, mode },
            Header::Link { name, target } => Item::Link { name, target },
            Header::End => return Ok(None),
        };
        check_relative(item.name())?;

        self.has_unread_content = matches!(item, Item::File { .. });
        self.has_name_collision = false;
        // Two folders that share a name merge, so only files and links can collide.
        let is_folder = matches!(item, Item::Folder { .. });
        if names::IS_CASE_INSENSITIVE && !is_folder {
            let is_first = self.folded_names.insert(names::fold(item.name()));
            self.has_name_collision = !is_first;
        }
        Ok(Some(item))
    }

    fn read_content(&mut self, sink: &mut ContentSink<impl Write>) -> Result<Trailer> {
        self.has_unread_content = false;
        loop {
            let length = read_block_length(&mut self.input)?;
            if length == 0 {
                return read_json_block(&mut self.input);
            }
            self.read_block(length, sink)?;
        }
    }

    /// Hands a block to `sink` straight from the input's buffer, without copying it.
    fn read_block(&mut self, length: usize, sink: &mut ContentSink<impl Write>) -> Result<()> {
        let mut remaining = length;
        while remaining > 0 {
            let buffered = self.input.fill_buf()?;
            if buffered.is_empty() {
                return Err(protocol_violation("the file stream stops short"));
            }
            let count = buffered.len().min(remaining);
            sink.accept(&buffered[..count]);
            self.input.consume(count);
            remaining -= count;
        }
        Ok(())
    }
}

/// Where a file's content goes. After a failed write it discards the rest, which must still be read
/// because other files follow it.
struct ContentSink<W> {
    output: W,
    hasher: Hasher,
    write_result: io::Result<()>,
}

impl<W: Write> ContentSink<W> {
    fn accept(&mut self, bytes: &[u8]) {
        if self.write_result.is_ok() {
            self.hasher.update(bytes);
            self.write_result = self.output.write_all(bytes);
        }
    }
}

/// A buffer that refuses to grow beyond the size of the largest message.
struct DocumentBuffer(Vec<u8>);

impl Write for DocumentBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_MESSAGE {
            return Err(protocol_violation("a document is too long").into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::Sender;

    /// Returns the stream that holds these files, each given as its name and content.
    fn stream_of(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut stream = Vec::new();
        let mut sender = Sender::new(&mut stream);
        for (name, content) in files {
            sender.bytes(name, content).unwrap();
        }
        sender.finish().unwrap();
        stream
    }

    struct Received {
        /// The content of each file that passed its check.
        contents: Vec<Vec<u8>>,
        has_proper_end: bool,
    }

    fn receive(stream: &[u8]) -> Received {
        // A tiny buffer splits blocks and their lengths across reads.
        let mut receiver = Receiver::new(io::BufReader::with_capacity(7, stream));
        let mut contents = Vec::new();
        loop {
            match receiver.next_item() {
                Ok(Some(_)) => {}
                Ok(None) => return Received { contents, has_proper_end: true },
                Err(_) => return Received { contents, has_proper_end: false },
            }
            let mut content = Vec::new();
            let result = receiver.content(&mut content);
            if result.is_ok() {
                contents.push(content);
            }
        }
    }

    #[test]
    fn a_name_that_leads_outside_ends_the_stream() {
        let received = receive(&stream_of(&[("../x", b"a"), ("b", b"b")]));

        assert!(received.contents.is_empty());
        assert!(!received.has_proper_end);
    }

    #[test]
    fn a_full_disk_costs_one_file_only() {
        let stream = stream_of(&[("a", b"too long"), ("b", b"b"), ("c", b"c")]);
        let mut receiver = Receiver::new(stream.as_slice());
        let mut tiny_disk: &mut [u8] = &mut [0; 2];

        receiver.next_item().unwrap();
        assert!(receiver.content(&mut tiny_disk).is_err());

        // This passes over `b` without reading it, and arrives at `c`.
        receiver.next_item().unwrap();
        receiver.next_item().unwrap();
        let sha256_of_c = "2e7d2c03a9507ae265ecf5b5356885a53393a2029d241394997265a1a25aefc6";
        assert_eq!(receiver.content(&mut io::sink()).unwrap().sha256, sha256_of_c);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(6),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn no_damage_passes_as_a_file(
            contents in vec(any::<Vec<u8>>(), 0..5),
            position: Index,
            flipped_bits in 1..=255u8,
        ) {
            let files: Vec<_> = contents.iter().map(|content| ("f", content.as_slice())).collect();
            let mut stream = stream_of(&files);
            let position = position.index(stream.len());

            let intact = receive(&stream);
            prop_assert_eq!(&intact.contents, &contents);
            prop_assert!(intact.has_proper_end);

            let truncated = receive(&stream[..position]);
            prop_assert!(contents.starts_with(&truncated.contents));
            prop_assert!(!truncated.has_proper_end);

            stream[position] ^= flipped_bits;
            let corrupted = receive(&stream);
            prop_assert!(corrupted.contents.iter().all(|content| contents.contains(content)));
        }
    }
}
