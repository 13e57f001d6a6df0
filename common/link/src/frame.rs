//! What an encrypted record holds: frames of kind (1 byte), stream (4), length (2) and payload, big-endian.

use bytes::{Buf, BufMut, Bytes};

use crate::Error;

/// A Noise message less its authentication tag.
pub const MAX_RECORD: usize = 65_535 - 16;
pub const HEADER: usize = 7;
pub const MAX_PAYLOAD: usize = MAX_RECORD - HEADER;

const BEAT: u8 = 0;
const OPEN: u8 = 1;
const CREDIT: u8 = 2;
const FINISH: u8 = 3;
const CLOSE: u8 = 4;
const DELIVERED: u8 = 5;
const DATA: u8 = 8;
const LAST: u8 = 1;
const PACED: u8 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Says only that the sender is alive. A frame of unknown kind reads as this.
    Beat,
    Open {
        stream: u32,
        service: u8,
    },
    /// Part of a message; `last` ends it. `paced` bytes are to be counted in [`Frame::Delivered`].
    Data {
        stream: u32,
        last: bool,
        paced: bool,
        payload: Bytes,
    },
    /// The stream's reader has room for this much more.
    Credit {
        stream: u32,
        amount: u32,
    },
    /// The sender has no more to send, and still reads.
    Finish {
        stream: u32,
    },
    Close {
        stream: u32,
    },
    /// All the paced bytes that have arrived on this link.
    Delivered {
        total: u64,
    },
}

impl Frame {
    /// No less than the bytes that it takes in a record.
    pub fn size(&self) -> usize {
        HEADER
            + if let Self::Data { payload, .. } = self {
                payload.len()
            } else {
                size_of::<u64>()
            }
    }

    pub fn encode(&self, record: &mut Vec<u8>) {
        let mut put = |kind: u8, stream: u32, payload: &[u8]| {
            record.put_u8(kind);
            record.put_u32(stream);
            record.put_u16(payload.len() as u16);
            record.put_slice(payload);
        };
        match *self {
            Self::Beat => put(BEAT, 0, &[]),
            Self::Open { stream, service } => put(OPEN, stream, &[service]),
            Self::Data { stream, last, paced, ref payload } => {
                put(DATA | (u8::from(last) * LAST) | (u8::from(paced) * PACED), stream, payload);
            }
            Self::Credit { stream, amount } => put(CREDIT, stream, &amount.to_be_bytes()),
            Self::Finish { stream } => put(FINISH, stream, &[]),
            Self::Close { stream } => put(CLOSE, stream, &[]),
            Self::Delivered { total } => put(DELIVERED, 0, &total.to_be_bytes()),
        }
    }

    /// Takes the first frame off a record.
    pub fn decode(record: &mut Bytes) -> Result<Self, Error> {
        Self::take(record).ok_or(Error::Protocol("a frame is cut short"))
    }

    fn take(record: &mut Bytes) -> Option<Self> {
        let (kind, stream) = (record.try_get_u8().ok()?, record.try_get_u32().ok()?);
        let length = usize::from(record.try_get_u16().ok()?);
        let mut payload = (length <= record.len()).then(|| record.split_to(length))?;
        Some(match kind {
            OPEN => Self::Open { stream, service: payload.try_get_u8().ok()? },
            CREDIT => Self::Credit { stream, amount: payload.try_get_u32().ok()? },
            FINISH => Self::Finish { stream },
            CLOSE => Self::Close { stream },
            DELIVERED => Self::Delivered { total: payload.try_get_u64().ok()? },
            _ if kind & !(LAST | PACED) == DATA => {
                Self::Data { stream, last: kind & LAST != 0, paced: kind & PACED != 0, payload }
            }
            _ => Self::Beat,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn frame() -> impl Strategy<Value = Frame> {
        any::<(u8, u32, u64, bool, bool, Vec<u8>)>().prop_map(
            |(kind, stream, number, last, paced, payload)| match kind % 7 {
                0 => Frame::Beat,
                1 => Frame::Open { stream, service: number as u8 },
                2 => Frame::Data { stream, last, paced, payload: payload.into() },
                3 => Frame::Credit { stream, amount: number as u32 },
                4 => Frame::Finish { stream },
                5 => Frame::Close { stream },
                _ => Frame::Delivered { total: number },
            },
        )
    }

    #[test]
    fn wire_bytes_are_pinned_and_unknown_kinds_are_skipped() {
        let mut record = Vec::new();
        Frame::Data {
            stream: 258,
            last: true,
            paced: false,
            payload: Bytes::from_static(b"hi"),
        }
        .encode(&mut record);
        assert_eq!(record, b"\x09\0\0\x01\x02\0\x02hi");

        let mut novel = Bytes::from_static(b"\x7f\0\0\0\0\0\x01x");
        assert_eq!((Frame::decode(&mut novel).unwrap(), novel.len()), (Frame::Beat, 0));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn frames_round_trip(frames in prop::collection::vec(frame(), 0..8)) {
            let mut record = Vec::new();
            frames.iter().for_each(|frame| frame.encode(&mut record));
            prop_assert!(record.len() <= frames.iter().map(Frame::size).sum());
            let mut record = Bytes::from(record);
            for frame in frames {
                prop_assert_eq!(Frame::decode(&mut record).unwrap(), frame);
            }
            prop_assert!(record.is_empty());
        }

        #[test]
        fn a_cut_frame_is_an_error(frame in frame(), cut in any::<prop::sample::Index>()) {
            let mut record = Vec::new();
            frame.encode(&mut record);
            record.truncate(cut.index(record.len()));
            prop_assert!(Frame::decode(&mut record.into()).is_err());
        }
    }
}
