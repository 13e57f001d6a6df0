//! The receiving end of the file stream.

use std::collections::HashSet;
use std::io::{self, BufRead, Write};

use adom_os::names;
use adom_protocol::conversation::{MAX_MESSAGE, protocol_violation};
use adom_protocol::{Code, Error, Result};
use serde::de::DeserializeOwned;

use crate::record::{Checker, Header, MAX_JSON_BLOCK, Trailer};
use crate::{Attributes, Checked, check_relative};

/// The next thing in a stream. Its name cannot lead out of a folder.
#[derive(Debug, PartialEq, Eq)]
pub enum Item {
    File {
        name: String,
        attributes: Attributes,
    },
    Folder {
        name: String,
        mode: Option<u32>,
    },
    /// A symbolic link. Its target may lead anywhere, and is never to be followed.
    Link {
        name: String,
        target: String,
    },
}

impl Item {
    pub fn name(&self) -> &str {
        match self {
            Self::File { name, .. } | Self::Folder { name, .. } | Self::Link { name, .. } => name,
        }
    }
}

/// Reads the stream. Once the stream itself has broken, every call gives that error.
pub struct Receiver<R> {
    input: R,
    content_unread: bool,
    broken: Option<Error>,
    /// The folded names of the files so far, where this disk would take two such for one.
    names: HashSet<String>,
    is_namesake: bool,
}

impl<R: BufRead> Receiver<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            content_unread: false,
            broken: None,
            names: HashSet::new(),
            is_namesake: false,
        }
    }

    /// `None` at the end. The content of the file before is passed over if it was not read.
    pub fn next_item(&mut self) -> Result<Option<Item>> {
        if self.content_unread {
            let _ = self.content(&mut io::sink());
        }
        self.guarded(|this| {
            let item = match this.json()? {
                Header::File { name, attributes } => Item::File { name, attributes },
                Header::Folder { name, mode } => Item::Folder { name, mode },
                Header::Link { name, target } => Item::Link { name, target },
                Header::End => return Ok(None),
            };
            let name = item.name();
            check_relative(name)?;
            this.content_unread = matches!(item, Item::File { .. });
            this.is_namesake = false;
            if names::IS_CASE_INSENSITIVE && !matches!(item, Item::Folder { .. }) {
                let is_first = this.names.insert(names::fold(name));
                this.is_namesake = !is_first;
            }
            Ok(Some(item))
        })
    }

    /// Copies the current file to `out`. Unless this succeeds, what was written is not the sender's file.
    pub fn content(&mut self, out: &mut impl Write) -> Result<Checked> {
        let (mut checker, mut written) = (Checker::new(), Ok(()));
        let trailer = self.guarded(|this| {
            this.content_unread = false;
            while let mut remaining @ 1.. = this.block_length()? {
                while remaining > 0 {
                    let available = this.input.fill_buf()?;
                    let part = &available[..available.len().min(remaining)];
                    if part.is_empty() {
                        return Err(protocol_violation("the file stream stops short"));
                    }
                    // After a failed write the rest is still read, since other files follow it.
                    if written.is_ok() {
                        checker.add(part);
                        written = out.write_all(part);
                    }
                    let count = part.len();
                    this.input.consume(count);
                    remaining -= count;
                }
            }
            this.json()
        })?;
        written?;
        self.check_no_namesake()?;
        let checked = checker.finish();
        match trailer {
            Trailer::Sha256(sent) if sent == checked.sha256 => Ok(checked),
            Trailer::Sha256(_) => {
                Err(Error::new(Code::CHECKSUM_MISMATCH, "Its SHA-256 differs from the sender's"))
            }
            Trailer::Abandoned(error) => Err(error),
        }
    }

    /// Fails if this disk would take the current item's name for that of an earlier one.
    pub fn check_no_namesake(&self) -> Result<()> {
        if !self.is_namesake {
            return Ok(());
        }
        let why = "On this disk it would replace another file of the transfer, whose name differs only in case or accents";
        Err(Error::new(Code::NAME_COLLISION, why))
    }

    /// Reads a whole stream that holds one JSON document.
    pub fn document<T: DeserializeOwned>(mut self) -> Result<T> {
        let mut json = Bounded(Vec::new());
        self.next_item()?
            .ok_or_else(|| protocol_violation("a document was expected"))?;
        self.content(&mut json)?;
        self.next_item()?
            .map_or(Ok(()), |_| Err(protocol_violation("one document was expected")))?;
        serde_json::from_slice(&json.0).map_err(protocol_violation)
    }

    fn guarded<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        match &self.broken {
            Some(error) => Err(error.clone()),
            None => read(self).inspect_err(|error| self.broken = Some(error.clone())),
        }
    }

    fn block_length(&mut self) -> Result<usize> {
        let mut length = [0; 4];
        self.input.read_exact(&mut length)?;
        Ok(u32::from_be_bytes(length) as usize)
    }

    fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let length = self.block_length()?;
        if length > MAX_JSON_BLOCK {
            return Err(protocol_violation("a file header is too long"));
        }
        let mut json = vec![0; length];
        self.input.read_exact(&mut json)?;
        serde_json::from_slice(&json).map_err(protocol_violation)
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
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
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::Sender;

    fn stream(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut sender = Sender::new(&mut bytes);
        files
            .iter()
            .for_each(|(name, content)| sender.bytes(name, content).unwrap());
        sender.finish().unwrap();
        bytes
    }

    /// The content of each file that passed its check, and whether the stream ended properly.
    fn accepted(stream: &[u8]) -> (Vec<Vec<u8>>, bool) {
        let (mut receiver, mut files) =
            (Receiver::new(io::BufReader::with_capacity(7, stream)), Vec::new());
        loop {
            match receiver.next_item() {
                Ok(Some(_)) => {
                    let mut content = Vec::new();
                    files.extend(receiver.content(&mut content).ok().map(|_| content));
                }
                other => return (files, other.is_ok()),
            }
        }
    }

    #[test]
    fn a_name_that_leads_outside_ends_the_stream() {
        assert_eq!(accepted(&stream(&[("../x", b"a"), ("b", b"b")])), (vec![], false));
    }

    #[test]
    fn a_full_disk_costs_one_file_only() {
        let bytes = stream(&[("a", b"too long"), ("b", b"b"), ("c", b"c")]);
        let mut receiver = Receiver::new(&bytes[..]);
        receiver.next_item().unwrap();
        assert!(receiver.content(&mut &mut [0; 2][..]).is_err());
        receiver.next_item().unwrap();
        receiver.next_item().unwrap();
        let sha256_of_c = "2e7d2c03a9507ae265ecf5b5356885a53393a2029d241394997265a1a25aefc6";
        assert_eq!(receiver.content(&mut io::sink()).unwrap().sha256, sha256_of_c);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_damage_passes_as_a_file(contents in prop::collection::vec(any::<Vec<u8>>(), 0..5), at: Index, flip in 1..=255u8) {
            let mut bytes = stream(&contents.iter().map(|content| ("f", &content[..])).collect::<Vec<_>>());
            prop_assert_eq!(accepted(&bytes), (contents.clone(), true));

            let at = at.index(bytes.len());
            let (files, ended) = accepted(&bytes[..at]);
            prop_assert!(!ended && contents.starts_with(&files));

            bytes[at] ^= flip;
            prop_assert!(accepted(&bytes).0.iter().all(|file| contents.contains(file)));
        }
    }
}
