//! Protocol Buffers without a schema. KiCad takes a changed item back whole, so fields that are unknown here must
//! survive, which generated types would drop.

use adom_bridge_sdk::{Code, Error, Result};
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

const TYPE_PREFIX: &str = "type.googleapis.com/kiapi.";

#[derive(Clone, Debug, PartialEq)]
enum Value {
    Whole(u64),
    Bytes(WireType, Vec<u8>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message(Vec<(u32, Value)>);

impl Message {
    pub fn decode(mut bytes: &[u8]) -> Result<Self> {
        let (broken, mut fields) =
            (|| Error::new(Code::PROTOCOL, "KiCad's answer could not be read."), Vec::new());
        while !bytes.is_empty() {
            let (number, kind) = decode_key(&mut bytes).map_err(|_| broken())?;
            let length = match kind {
                WireType::Varint => {
                    fields.push((
                        number,
                        Value::Whole(decode_varint(&mut bytes).map_err(|_| broken())?),
                    ));
                    continue;
                }
                WireType::LengthDelimited => {
                    decode_varint(&mut bytes).map_err(|_| broken())? as usize
                }
                WireType::SixtyFourBit => 8,
                WireType::ThirtyTwoBit => 4,
                _ => return Err(broken()),
            };
            fields.push((
                number,
                Value::Bytes(kind, bytes.split_off(..length).ok_or_else(broken)?.into()),
            ));
        }
        Ok(Self(fields))
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (number, value) in &self.0 {
            match value {
                Value::Whole(whole) => {
                    encode_key(*number, WireType::Varint, &mut bytes);
                    encode_varint(*whole, &mut bytes);
                }
                Value::Bytes(kind, content) => {
                    encode_key(*number, *kind, &mut bytes);
                    if *kind == WireType::LengthDelimited {
                        encode_varint(content.len() as u64, &mut bytes);
                    }
                    bytes.extend(content);
                }
            }
        }
        bytes
    }

    fn contents(&self, number: u32) -> impl Iterator<Item = &[u8]> {
        self.0.iter().filter_map(move |field| match field {
            (own, Value::Bytes(_, content)) if *own == number => Some(&content[..]),
            _ => None,
        })
    }

    pub fn has(&self, number: u32) -> bool {
        self.0.iter().any(|(own, _)| *own == number)
    }

    pub fn whole(&self, number: u32) -> i64 {
        let found = self.0.iter().find_map(|field| match field {
            (own, Value::Whole(whole)) if *own == number => Some(*whole as i64),
            _ => None,
        });
        found.unwrap_or_default()
    }

    pub fn double(&self, number: u32) -> f64 {
        self.contents(number)
            .next()
            .and_then(|bytes| bytes.try_into().ok())
            .map_or(0.0, f64::from_le_bytes)
    }

    pub fn text(&self, number: u32) -> String {
        String::from_utf8_lossy(self.contents(number).next().unwrap_or_default()).into_owned()
    }

    pub fn each(&self, number: u32) -> impl Iterator<Item = Self> {
        self.contents(number).filter_map(|bytes| Self::decode(bytes).ok())
    }

    pub fn get(&self, number: u32) -> Self {
        self.each(number).next().unwrap_or_default()
    }

    #[must_use]
    pub fn without(mut self, number: u32) -> Self {
        self.0.retain(|(own, _)| *own != number);
        self
    }

    fn setting(self, number: u32, value: Value) -> Self {
        let mut this = self.without(number);
        this.0.push((number, value));
        this
    }

    #[must_use]
    pub fn with_whole(self, number: u32, whole: i64) -> Self {
        self.setting(number, Value::Whole(whole as u64))
    }

    #[must_use]
    pub fn with_double(self, number: u32, double: f64) -> Self {
        self.setting(number, Value::Bytes(WireType::SixtyFourBit, double.to_le_bytes().into()))
    }

    #[must_use]
    pub fn with_text(self, number: u32, text: &str) -> Self {
        self.setting(number, Value::Bytes(WireType::LengthDelimited, text.into()))
    }

    #[must_use]
    pub fn with(self, number: u32, inner: Self) -> Self {
        self.with_all(number, [inner])
    }

    #[must_use]
    pub fn with_all(self, number: u32, all: impl IntoIterator<Item = Self>) -> Self {
        let mut this = self.without(number);
        this.0.extend(
            all.into_iter()
                .map(|inner| (number, Value::Bytes(WireType::LengthDelimited, inner.encode()))),
        );
        this
    }

    /// Changes every message that is found by following these field numbers.
    #[must_use]
    pub fn changing(self, way: &[u32], change: &dyn Fn(Self) -> Self) -> Self {
        let Some((number, rest)) = way.split_first() else { return change(self) };
        let changed: Vec<_> =
            self.each(*number).map(|inner| inner.changing(rest, change)).collect();
        self.with_all(*number, changed)
    }

    /// As an `Any`. `name` is like `board.types.Via`.
    pub fn packed(self, name: &str) -> Self {
        Self::default()
            .with_text(1, &format!("{TYPE_PREFIX}{name}"))
            .with(2, self)
    }

    /// The last word of an `Any`'s type, and what it holds.
    pub fn unpacked(&self) -> (String, Self) {
        (self.text(1).rsplit('.').next().unwrap_or_default().into(), self.get(2))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_change_keeps_the_fields_around_it(whole: i64, double in -1e9..1e9, text: String, noise: Vec<u8>) {
            let inner = Message::default().with_whole(1, 0).with_double(2, double);
            let sent = Message::default().with(3, inner).with_text(99, &text).changing(&[3], &|inner| inner.with_whole(1, whole));
            let read = Message::decode(&sent.encode()).unwrap();
            prop_assert_eq!((read.get(3).whole(1), read.get(3).double(2), read.text(99)), (whole, double, text));
            if let Ok(message) = Message::decode(&noise) {
                prop_assert_eq!(Message::decode(&message.encode()).unwrap(), message);
            }
        }
    }
}
