//! The connection between a desktop and a relay: Noise inside a WebSocket, carrying many streams.
//!
//! [`api`] is the other way in: the HTTP entrance that the relay and the daemon both offer to callers.

pub mod api;
mod backoff;
pub mod dial;
mod driver;
pub mod frame;
pub mod handshake;
mod link;
mod pacer;
mod stream;
pub mod tunnel;
mod wire;

pub use backoff::Backoff;
pub use link::{Incoming, Link};
pub use stream::{Service, Stream, StreamRx, StreamTx};
pub use wire::{Closed, Io, Rx, Tx, forward};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    WebSocket(#[from] tokio_tungstenite::tungstenite::Error),
    #[error("the encrypted session failed: {0}")]
    Noise(#[from] snow::Error),
    #[error("the peer broke the protocol: {0}")]
    Protocol(&'static str),
    #[error("this is not the relay that the pairing code names; pair again with a new code")]
    WrongRelay,
    #[error("the relay refused this desktop: {0}")]
    Refused(String),
    #[error("the peer fell silent")]
    Silent,
    #[error("the connection was closed")]
    Closed,
}
