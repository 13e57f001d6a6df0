//! The small messages that commands and items are built from.

use adom_assembly::Point;
use adom_bridge_sdk::{Code, Error, Result};
use prost::Message;

use crate::formats::board::unescape_net_name;

const TYPE_URL_PREFIX: &str = "type.googleapis.com/kiapi.";
const NANOMETRES_PER_MM: f64 = 1e6;
/// KiCad keeps a coordinate as 32 bits of nanometres, which reach a little further than this.
const MAX_COORDINATE_MM: f64 = 2000.0;

/// A message that is kept as its bytes, so that it goes back to KiCad with all of its fields.
pub type Encoded = Vec<u8>;

/// A text from KiCad. It is kept as bytes, so that a response can be decoded even if a text in it
/// is not UTF-8.
pub type RawText = Vec<u8>;

/// Converts a text from KiCad to a string, replacing whatever is not UTF-8.
pub fn to_string(text: &RawText) -> String {
    String::from_utf8_lossy(text).into_owned()
}

/// Decodes a message that came from KiCad.
pub fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(unreadable)
}

/// Returns the error for a message from KiCad that cannot be decoded.
pub fn unreadable(error: prost::DecodeError) -> Error {
    tracing::warn!(%error, "cannot decode a message of KiCad's API");
    Error::new(Code::PROTOCOL, "KiCad's answer could not be read.")
}

/// Fails for a point that KiCad cannot represent, which is usually one in the wrong unit.
pub fn require_on_canvas(point: Point) -> Result<()> {
    if point.iter().all(|coordinate| coordinate.abs() <= MAX_COORDINATE_MM) {
        return Ok(());
    }
    Err(Error::invalid(format!("{point:?} is off KiCad's canvas; positions are in millimetres.")))
}

/// A message of any type, with the name of that type. It is Protocol Buffers' own `Any`.
#[derive(Clone, PartialEq, Message)]
pub struct Any {
    #[prost(string, tag = "1")]
    type_url: String,
    #[prost(bytes = "vec", tag = "2")]
    pub value: Encoded,
}

impl Any {
    /// Wraps a message whose type has a `name` such as `board.types.Via`.
    pub fn pack(name: &str, message: &impl Message) -> Self {
        Self {
            type_url: format!("{TYPE_URL_PREFIX}{name}"),
            value: message.encode_to_vec(),
        }
    }

    /// Returns the name of the type without its package, such as `Via`.
    pub fn short_type_name(&self) -> &str {
        self.type_url.rsplit('.').next().unwrap_or_default()
    }

    /// Returns the id of the board item that this holds.
    pub fn item_id(&self) -> Result<String> {
        let item: ItemWithId = decode(&self.value)?;
        Ok(item.id.unwrap_or_default().value)
    }
}

/// The field that footprints, zones, tracks and vias all start with.
#[derive(Clone, PartialEq, Message)]
struct ItemWithId {
    #[prost(message, optional, tag = "1")]
    id: Option<Id>,
}

/// The UUID of an item.
#[derive(Clone, PartialEq, Message)]
pub struct Id {
    #[prost(string, tag = "1")]
    pub value: String,
}

/// A position or a size.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Vector {
    #[prost(int64, tag = "1")]
    x_nm: i64,
    #[prost(int64, tag = "2")]
    y_nm: i64,
}

impl Vector {
    /// Converts from millimetres.
    pub fn from_mm([x, y]: Point) -> Self {
        Self { x_nm: to_nanometres(x), y_nm: to_nanometres(y) }
    }

    /// Converts to millimetres.
    pub fn to_mm(self) -> Point {
        [self.x_nm as f64 / NANOMETRES_PER_MM, self.y_nm as f64 / NANOMETRES_PER_MM]
    }
}

/// A length.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Distance {
    #[prost(int64, tag = "1")]
    nanometres: i64,
}

impl Distance {
    /// Converts from millimetres.
    pub fn from_mm(length: f64) -> Self {
        Self { nanometres: to_nanometres(length) }
    }
}

fn to_nanometres(millimetres: f64) -> i64 {
    (millimetres * NANOMETRES_PER_MM).round() as i64
}

/// An angle, anticlockwise.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Angle {
    #[prost(double, tag = "1")]
    pub degrees: f64,
}

/// A net as KiCad described it. A new item names its net by repeating that description.
pub struct Net {
    pub(super) description: Encoded,
}

/// The part of a net's description that the bridge reads.
#[derive(Clone, PartialEq, Message)]
struct NetWithName {
    #[prost(bytes = "vec", tag = "2")]
    name: RawText,
}

impl Net {
    /// Returns the net's name as the editor shows it.
    pub fn name(&self) -> Result<String> {
        let net: NetWithName = decode(&self.description)?;
        Ok(unescape_net_name(&to_string(&net.name)))
    }
}
