//! The format of frames, which are what a link's encrypted records hold.
//!
//! A record is a series of frames. Each has a kind (1 byte), a stream id (4 bytes), a payload
//! length (2 bytes) and then the payload. Numbers are big-endian.

use bytes::{Buf, BufMut, Bytes};

use crate::error::Error;

const MAX_NOISE_MESSAGE_BYTES: usize = 65_535;
/// The size of the authentication tag that encryption adds to each record.
pub(crate) const TAG_BYTES: usize = 16;
/// The size of the largest record, before it is encrypted.
pub(crate) const MAX_RECORD_BYTES: usize = MAX_NOISE_MESSAGE_BYTES - TAG_BYTES;
const HEADER_BYTES: usize = 7;
/// The size of the largest payload, whose frame fills a record by itself.
pub(crate) const MAX_PAYLOAD_BYTES: usize = MAX_RECORD_BYTES - HEADER_BYTES;

const KIND_HEARTBEAT: u8 = 0;
const KIND_OPEN: u8 = 1;
const KIND_CREDIT: u8 = 2;
const KIND_FINISH: u8 = 3;
const KIND_CLOSE: u8 = 4;
const KIND_DELIVERED: u8 = 5;
/// The kind of a data frame. Either or both of the two flags may be added to it.
const KIND_DATA: u8 = 8;
const FLAG_LAST: u8 = 1;
const FLAG_PACED: u8 = 2;

/// What fills the stream id of a frame that is about the whole link. The receiver ignores it, so a
/// real stream may have this id too.
const NO_STREAM: u32 = 0;
const NO_PAYLOAD: &[u8] = &[];

/// The unit of what one side of a link says to the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Says only that the sender is alive. A frame of an unknown kind is read as this.
    Heartbeat,
    /// Starts a stream.
    Open {
        /// The id that the sender chose for the new stream.
        stream: u32,
        /// What the stream is for, as the number of a [`crate::Service`].
        service: u8,
    },
    /// Carries a message, or a part of one.
    Data {
        /// The stream that the message belongs to.
        stream: u32,
        /// Whether this part ends the message.
        last: bool,
        /// Whether this is bulk data, whose rate the sender limits. The receiver must count such a
        /// payload in [`Frame::Delivered`].
        paced: bool,
        /// The bytes of this part.
        payload: Bytes,
    },
    /// Allows the side that receives this frame to send more data on a stream.
    Credit {
        /// The stream whose reader has made room.
        stream: u32,
        /// How many more bytes may be sent.
        amount: u32,
    },
    /// Says that the sender has no more to send on a stream, although it still reads.
    Finish {
        /// The stream that is now half closed.
        stream: u32,
    },
    /// Ends a stream in both directions.
    Close {
        /// The stream that has ended.
        stream: u32,
    },
    /// Reports what has arrived, so that the other side can measure the network path.
    Delivered {
        /// How many paced bytes have arrived since the link started.
        total: u64,
    },
}

impl Frame {
    /// Returns an upper bound on the bytes that the frame takes in a record.
    pub fn size(&self) -> usize {
        let max_payload_bytes = match self {
            Self::Data { payload, .. } => payload.len(),
            // The largest of the other payloads is that of `Delivered`.
            _ => size_of::<u64>(),
        };
        HEADER_BYTES + max_payload_bytes
    }

    /// Appends the frame to a record.
    pub fn encode(&self, record: &mut Vec<u8>) {
        match *self {
            Self::Heartbeat => append(record, KIND_HEARTBEAT, NO_STREAM, NO_PAYLOAD),
            Self::Open { stream, service } => append(record, KIND_OPEN, stream, &[service]),
            Self::Data { stream, last, paced, ref payload } => {
                let last_flag = if last { FLAG_LAST } else { 0 };
                let paced_flag = if paced { FLAG_PACED } else { 0 };
                append(record, KIND_DATA | last_flag | paced_flag, stream, payload);
            }
            Self::Credit { stream, amount } => {
                append(record, KIND_CREDIT, stream, &amount.to_be_bytes());
            }
            Self::Finish { stream } => append(record, KIND_FINISH, stream, NO_PAYLOAD),
            Self::Close { stream } => append(record, KIND_CLOSE, stream, NO_PAYLOAD),
            Self::Delivered { total } => {
                append(record, KIND_DELIVERED, NO_STREAM, &total.to_be_bytes());
            }
        }
    }

    /// Removes the first frame from a record, and returns it.
    pub fn decode(record: &mut Bytes) -> Result<Self, Error> {
        take_frame(record).ok_or(Error::Protocol("a frame is cut short"))
    }
}

fn append(record: &mut Vec<u8>, kind: u8, stream: u32, payload: &[u8]) {
    record.put_u8(kind);
    record.put_u32(stream);
    record.put_u16(payload.len() as u16);
    record.put_slice(payload);
}

/// Removes the first frame from a record, or returns `None` if the frame is incomplete.
fn take_frame(record: &mut Bytes) -> Option<Frame> {
    let kind = record.try_get_u8().ok()?;
    let stream = record.try_get_u32().ok()?;
    let length = usize::from(record.try_get_u16().ok()?);
    if length > record.len() {
        return None;
    }
    let mut payload = record.split_to(length);

    let kind_without_flags = kind & !(FLAG_LAST | FLAG_PACED);
    if kind_without_flags == KIND_DATA {
        let last = (kind & FLAG_LAST) != 0;
        let paced = (kind & FLAG_PACED) != 0;
        return Some(Frame::Data { stream, last, paced, payload });
    }

    let frame = match kind {
        KIND_OPEN => Frame::Open { stream, service: payload.try_get_u8().ok()? },
        KIND_CREDIT => Frame::Credit { stream, amount: payload.try_get_u32().ok()? },
        KIND_FINISH => Frame::Finish { stream },
        KIND_CLOSE => Frame::Close { stream },
        KIND_DELIVERED => Frame::Delivered { total: payload.try_get_u64().ok()? },
        _ => Frame::Heartbeat,
    };
    Some(frame)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    prop_compose! {
        fn any_frame()(
            variant in 0..7,
            stream in any::<u32>(),
            number in any::<u64>(),
            last in any::<bool>(),
            paced in any::<bool>(),
            payload in any::<Vec<u8>>(),
        ) -> Frame {
            match variant {
                0 => Frame::Heartbeat,
                1 => Frame::Open { stream, service: number as u8 },
                2 => Frame::Data { stream, last, paced, payload: payload.into() },
                3 => Frame::Credit { stream, amount: number as u32 },
                4 => Frame::Finish { stream },
                5 => Frame::Close { stream },
                _ => Frame::Delivered { total: number },
            }
        }
    }

    fn repeatable_config() -> Config {
        Config {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..Config::default()
        }
    }

    #[test]
    fn the_bytes_on_the_wire_do_not_change() {
        let payload = Bytes::from_static(b"hi");
        let frame = Frame::Data { stream: 258, last: true, paced: false, payload };

        let mut record = Vec::new();
        frame.encode(&mut record);

        // The kind is `KIND_DATA | FLAG_LAST`. Then come the stream, 0x102, and the length, 2.
        assert_eq!(record, b"\x09\0\0\x01\x02\0\x02hi");
    }

    #[test]
    fn a_frame_of_an_unknown_kind_is_skipped() {
        // The kind is 0x7f, the stream is 0, and the payload is the one byte `x`.
        let mut record = Bytes::from_static(b"\x7f\0\0\0\0\0\x01x");

        assert_eq!(Frame::decode(&mut record).unwrap(), Frame::Heartbeat);
        assert!(record.is_empty());
    }

    proptest! {
        #![proptest_config(repeatable_config())]

        #[test]
        fn frames_round_trip(frames in prop::collection::vec(any_frame(), 0..8)) {
            let mut record = Vec::new();
            for frame in &frames {
                frame.encode(&mut record);
            }
            let size_bound: usize = frames.iter().map(Frame::size).sum();
            prop_assert!(record.len() <= size_bound);

            let mut record = Bytes::from(record);
            for frame in frames {
                prop_assert_eq!(Frame::decode(&mut record).unwrap(), frame);
            }
            prop_assert!(record.is_empty());
        }

        #[test]
        fn a_truncated_frame_is_an_error(frame in any_frame(), cut: prop::sample::Index) {
            let mut record = Vec::new();
            frame.encode(&mut record);
            record.truncate(cut.index(record.len()));

            let mut record = Bytes::from(record);
            prop_assert!(Frame::decode(&mut record).is_err());
        }
    }
}
