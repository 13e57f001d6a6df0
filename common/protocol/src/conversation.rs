//! The exchange between a caller and a desktop during one call.
//!
//! The relay copies these messages without reading them. Notes and data are counted and kept until the other
//! side has taken them, so after a cut both sides go on from where they were, and no verb need know of it.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bytes::{BufMut, Bytes};
use serde::{Deserialize, Serialize};

use crate::{Call, Code, Error, PublicKey, Reply, Result};

/// The largest message, which is a call or a reply.
pub const MAX_MESSAGE: usize = 32 << 20;
/// File bytes per message: with its headers it fills one encrypted record.
pub const CHUNK: usize = 65_000;
/// Sent and not yet taken, past which a sender waits.
pub const WINDOW: usize = 4 << 20;
/// An idle desktop speaks this often, so that silence means a dead connection.
pub const KEEPALIVE: Duration = Duration::from_secs(5);
/// How long a caller tries to get back to a call after losing it.
pub const RESUME_WITHIN: Duration = Duration::from_secs(120);

const ACK_EVERY: usize = WINDOW / 16;
/// Charged for each message, so that tiny ones cannot fill memory unnoticed.
const OVERHEAD: usize = 64;

const SIGNAL: u8 = 0;
const NOTE: u8 = 1;
const DATA: u8 = 2;

/// The desktop that a connection reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub name: String,
    pub key: PublicKey,
    /// Differs each time the daemon starts.
    pub instance: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resend {
    /// The [`Route::instance`] that the call was first sent to.
    pub instance: String,
    pub seen: u64,
}

/// About the connection. Never counted or resent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Signal {
    /// First, to the caller.
    Route(Route),
    /// In place of a route, or when the call cannot be taken.
    Refuse(Error),
    /// First, from the caller.
    Open {
        call: Call,
        resend: Option<Resend>,
    },
    /// Answers a resend that found its conversation.
    Resume {
        seen: u64,
    },
    /// Answers a resend that did not: counting starts again.
    Restart,
    Ack {
        seen: u64,
    },
    /// The caller cannot go on.
    Cancel,
}

/// About the call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Note {
    /// The owner has been asked.
    Waiting {
        prompt: String,
    },
    Approved,
    /// A file stream follows as data.
    Files {
        purpose: Purpose,
        bytes: u64,
    },
    /// The desktop is ready for the offered files.
    SendFiles,
    /// What follows belongs to this step of a batch.
    Step(usize),
    Sync(SyncStep),
    /// How it is going, in the verb's own terms.
    Progress(crate::Fields),
    Reply(Reply),
    /// From a newer peer.
    #[serde(untagged)]
    Unknown(serde_json::Value),
}

/// What the desktop wants of the caller while two folders are synchronized. Names are within the caller's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SyncStep {
    /// Asks for a listing of the folder. This and the next two are answered by a file stream that holds one JSON document.
    SendListing,
    /// Asks what is at these names, which the listing left out as ignored.
    SendStamps(Vec<String>),
    /// Asks for the SHA-256 of these files.
    SendHashes(Vec<String>),
    /// Asks for these files, links and folders, in a push.
    SendThese(Vec<String>),
    /// Says what a pull is to do. A file stream follows.
    Apply(SyncOrders),
    /// Asks how a pull went, as one JSON document.
    SendOutcome,
}

/// What the destination of a sync does to become like the source. Each list is in name order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SyncOrders {
    /// The files, links and folders that will arrive.
    pub copy: Vec<String>,
    /// For each of those that something of another kind is in the way of, the names to remove first.
    pub clear: BTreeMap<String, Vec<String>>,
    /// The names to remove once everything has arrived.
    pub remove: Vec<String>,
    /// New permission bits, for what differs in nothing else.
    pub modes: BTreeMap<String, u32>,
    /// The permission bits of the folder itself, should it have to be made.
    pub root_mode: Option<u32>,
}

/// Why files come to the caller, which decides where they go when it gave no `saveTo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    Download,
    Screenshot,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Signal(Signal),
    Note(Note),
    Data(Bytes),
}

impl Signal {
    pub fn encode(&self) -> Bytes {
        tagged(SIGNAL, self)
    }
}

impl Note {
    pub fn encode(&self) -> Bytes {
        tagged(NOTE, self)
    }
}

fn tagged(tag: u8, value: &impl Serialize) -> Bytes {
    let mut bytes = vec![tag];
    // These types hold only strings as keys, which is the one way for this to fail.
    let _ = serde_json::to_writer(&mut bytes, value);
    bytes.into()
}

impl Message {
    pub fn data(payload: &[u8]) -> Bytes {
        let mut bytes = Vec::with_capacity(payload.len() + 1);
        bytes.put_u8(DATA);
        bytes.put_slice(payload);
        bytes.into()
    }

    pub fn decode(bytes: Bytes) -> Result<Self> {
        match bytes.split_first() {
            Some((&SIGNAL, json)) => serde_json::from_slice(json).map(Self::Signal).map_err(broken),
            Some((&NOTE, json)) => serde_json::from_slice(json).map(Self::Note).map_err(broken),
            Some((&DATA, _)) => Ok(Self::Data(bytes.slice(1..))),
            _ => Err(broken("unknown message")),
        }
    }
}

pub fn broken(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::PROTOCOL, format!("The other side broke the protocol: {cause}."))
        .hint("Check that adom-desktop and adom-bridge are the same version.")
}

/// One side's count of what it has sent and taken.
#[derive(Debug, Default)]
pub struct Ledger {
    kept: VecDeque<Bytes>,
    kept_cost: usize,
    /// How many of ours the peer has taken, and so the number of `kept[0]`.
    acknowledged: u64,
    /// How many of `kept` have gone out on this connection.
    written: usize,
    seen: u64,
    unreported_cost: usize,
}

impl Ledger {
    pub fn cost(length: usize) -> usize {
        length + OVERHEAD
    }

    pub fn has_room(&self) -> bool {
        self.kept_cost < WINDOW
    }

    /// Whether the peer has taken all that was queued.
    pub fn is_settled(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn queue(&mut self, message: Bytes) {
        self.kept_cost += Self::cost(message.len());
        self.kept.push_back(message);
    }

    pub fn has_unwritten(&self) -> bool {
        self.written < self.kept.len()
    }

    pub fn next_to_write(&mut self) -> Option<Bytes> {
        let message = self.kept.get(self.written)?.clone();
        self.written += 1;
        Some(message)
    }

    /// The peer has taken `seen` messages in all.
    pub fn acknowledge(&mut self, seen: u64) -> Result<()> {
        let count = seen
            .checked_sub(self.acknowledged)
            .and_then(|count| usize::try_from(count).ok());
        let count = count
            .filter(|count| *count <= self.kept.len())
            .ok_or_else(|| broken("impossible count"))?;
        self.kept_cost -= self
            .kept
            .drain(..count)
            .map(|message| Self::cost(message.len()))
            .sum::<usize>();
        self.written = self.written.saturating_sub(count);
        self.acknowledged = seen;
        Ok(())
    }

    /// Starts a new connection, on which all that the peer has not taken is written again.
    pub fn resume(&mut self, peer_seen: u64) -> Result<()> {
        self.acknowledge(peer_seen)?;
        self.written = 0;
        Ok(())
    }

    /// Counts a note or data of `length` bytes as taken.
    pub fn took(&mut self, length: usize) {
        self.seen += 1;
        self.unreported_cost += Self::cost(length);
    }

    pub fn owes_report(&self) -> bool {
        self.unreported_cost >= ACK_EVERY
    }

    /// How many messages have been taken, to tell the peer.
    pub fn report(&mut self) -> u64 {
        self.unreported_cost = 0;
        self.seen
    }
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

    #[test]
    fn a_count_that_was_never_sent_is_refused() {
        let mut ledger = Ledger::default();
        ledger.queue(Bytes::new());
        assert!(ledger.acknowledge(2).is_err());
        ledger.acknowledge(1).unwrap();
        assert!(ledger.resume(0).is_err());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

        #[test]
        fn cuts_lose_and_repeat_nothing(steps in prop::collection::vec(0..5u8, 0..300)) {
            let (mut sender, mut receiver) = (Ledger::default(), Ledger::default());
            let (mut in_flight, mut taken, mut queued) = (VecDeque::new(), Vec::new(), Vec::new());
            let finish = [4].into_iter().chain([1, 2].repeat(steps.len()));
            for step in steps.into_iter().chain(finish) {
                match step {
                    0 => {
                        queued.push(Bytes::from(queued.len().to_string()));
                        sender.queue(queued[queued.len() - 1].clone());
                    }
                    1 => in_flight.extend(sender.next_to_write()),
                    2 => if let Some(message) = in_flight.pop_front() {
                        receiver.took(message.len());
                        taken.push(message);
                    },
                    3 => sender.acknowledge(receiver.report()).unwrap(),
                    _ => {
                        in_flight.clear();
                        sender.resume(receiver.report()).unwrap();
                    }
                }
            }
            prop_assert_eq!(taken, queued);
        }

        #[test]
        fn any_bytes_decode_or_fail_cleanly(tag in 0..4u8, rest: Vec<u8>) {
            let decoded = Message::decode([&[tag], &rest[..]].concat().into());
            prop_assert_eq!(tag == DATA, decoded == Ok(Message::Data(rest.into())));
        }
    }
}
