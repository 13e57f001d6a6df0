//! The messages of a conversation, and their encoding.
//!
//! A message is one tag byte and then its body, which is JSON unless it is file data.
//!
//! A conversation is everything that a caller and a desktop send each other during one call.
//! Each side *counts* the notes and data that it receives, so that after a dropped link it can tell
//! the other side where to go on from.

use bytes::{BufMut, Bytes};
use serde::{Deserialize, Serialize};

use super::sync::SyncStep;
use crate::{Call, Code, Error, Fields, PublicKey, Reply, Result};

const SIGNAL_TAG: u8 = 0;
const NOTE_TAG: u8 = 1;
const DATA_TAG: u8 = 2;

/// Any message of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// A message about the connection.
    Signal(Signal),
    /// A message about the call.
    Note(Note),
    /// A piece of a file stream.
    Data(Bytes),
}

impl Message {
    /// Encodes a piece of a file stream.
    pub fn data(payload: &[u8]) -> Bytes {
        let mut bytes = Vec::with_capacity(payload.len() + 1);
        bytes.put_u8(DATA_TAG);
        bytes.put_slice(payload);
        bytes.into()
    }

    /// Decodes a message. File data is not copied.
    pub fn decode(bytes: Bytes) -> Result<Self> {
        match bytes.split_first() {
            Some((&SIGNAL_TAG, json)) => {
                let signal = serde_json::from_slice(json).map_err(protocol_violation)?;
                Ok(Self::Signal(signal))
            }
            Some((&NOTE_TAG, json)) => {
                let note = serde_json::from_slice(json).map_err(protocol_violation)?;
                Ok(Self::Note(note))
            }
            Some((&DATA_TAG, _)) => Ok(Self::Data(bytes.slice(1..))),
            _ => Err(protocol_violation("unknown message")),
        }
    }
}

/// A message about the connection. Signals are not counted, and are never sent again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Signal {
    /// The first message to the caller, which says what desktop it has reached.
    Route(Route),
    /// The caller has reached no desktop, or the desktop cannot take the call.
    Refuse(Error),
    /// The first message from the caller.
    Open {
        /// The call to make.
        call: Call,
        /// Where the conversation stood, if the call has been sent before.
        resend: Option<Resend>,
    },
    /// The desktop still has the conversation of a resent call, and it goes on.
    Resume {
        /// How many of the caller's messages the desktop has received.
        seen: u64,
    },
    /// The desktop no longer has the conversation of a resent call, so counting starts again.
    Restart,
    /// Lets the other side forget the messages that have arrived.
    Ack {
        /// How many of the other side's messages this side has received in all.
        seen: u64,
    },
    /// The caller cannot go on.
    Cancel,
}

impl Signal {
    /// Encodes the signal as a message.
    pub fn encode(&self) -> Bytes {
        encode_json(SIGNAL_TAG, self)
    }
}

/// The desktop that a connection has reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// The desktop's name.
    pub name: String,
    /// The desktop's key, by which a caller asks for the same desktop again.
    pub key: PublicKey,
    /// An id that differs each time the daemon starts.
    pub instance: String,
}

/// Where a conversation stood when its connection dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resend {
    /// The [`Route::instance`] that the call was first sent to.
    pub instance: String,
    /// How many of the desktop's messages the caller has received.
    pub seen: u64,
}

/// A message about the call. Notes are counted, and are sent again if the link drops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Note {
    /// The owner has been asked, and the call is waiting for their answer.
    Waiting {
        /// The prompt's id.
        prompt: String,
    },
    /// The owner has approved the call.
    Approved,
    /// A file stream follows as data.
    Files {
        /// Why the files are sent.
        purpose: Purpose,
        /// Their total size, for showing progress.
        bytes: u64,
    },
    /// The desktop is ready for the files that the caller offered.
    SendFiles,
    /// What follows belongs to the batch's step with this index.
    Step(usize),
    /// The desktop needs something from the caller in order to synchronize two folders.
    Sync(SyncStep),
    /// How far the call has got, in the verb's own terms.
    Progress(Fields),
    /// The call's answer, which ends the conversation.
    Reply(Reply),
    /// A note from a newer peer, which is skipped.
    #[serde(untagged)]
    Unknown(serde_json::Value),
}

impl Note {
    /// Encodes the note as a message.
    pub fn encode(&self) -> Bytes {
        encode_json(NOTE_TAG, self)
    }
}

/// Why files are sent to the caller. This decides where they go if the call gave no `saveTo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// The caller asked for these files.
    Download,
    /// They are pictures of the screen, which go to a cache.
    Screenshot,
}

/// Makes the error for a peer that sent something impossible.
pub fn protocol_violation(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::PROTOCOL, format!("The other side broke the protocol: {cause}."))
        .hint("Check that adom-desktop and adom-bridge are the same version.")
}

fn encode_json(tag: u8, value: &impl Serialize) -> Bytes {
    let mut bytes = vec![tag];
    let written = serde_json::to_writer(&mut bytes, value);
    // Only a map whose keys are not strings could fail, and no message holds one.
    debug_assert!(written.is_ok());
    bytes.into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn wire_bytes_are_pinned() {
        assert_eq!(Signal::Ack { seen: 3 }.encode(), &b"\0{\"ack\":{\"seen\":3}}"[..]);
        assert_eq!(Note::SendFiles.encode(), &b"\x01\"sendFiles\""[..]);
        assert_eq!(Message::data(b"x"), &b"\x02x"[..]);
    }

    #[test]
    fn a_note_from_a_newer_peer_is_tolerated() {
        let message = Message::decode(Bytes::from_static(b"\x01{\"novel\":1}")).unwrap();
        assert!(matches!(message, Message::Note(Note::Unknown(_))));
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..Config::default()
        })]

        // The tags are the three real ones, and one that is unknown.
        #[test]
        fn any_bytes_decode_or_fail_cleanly(tag in 0..4u8, body: Vec<u8>) {
            let bytes = [&[tag], body.as_slice()].concat();

            let decoded = Message::decode(bytes.into());

            let is_data = decoded == Ok(Message::Data(body.into()));
            prop_assert_eq!(is_data, tag == DATA_TAG);
        }
    }
}
