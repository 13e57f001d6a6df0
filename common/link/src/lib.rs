//! The link between a desktop and a relay: one encrypted connection that carries many streams.
//!
//! Both the agent's machine and the owner's computer run this crate. The desktop opens a WebSocket
//! to the relay, the two run a Noise handshake inside it, and each is then left with a [`Link`].
//!
//! | Module | Job |
//! |---|---|
//! | [`dial`] | reaches a relay's URL, with TLS and through a proxy where needed |
//! | [`handshake`] | proves each side's key, and starts the link |
//! | `link`, `stream` | the handles that the rest of the product uses |
//! | `driver` | the task that reads and writes the socket |
//! | `multiplexer` | the state that a link's streams and its driver share |
//! | `inbox`, `pacer` | flow control, for one stream and for the whole link |
//! | [`frame`], `session` | the format on the wire, and the encrypted socket below it |
//! | [`tunnel`] | carries TCP connections on a link's streams |
//! | [`api`] | the parts that the relay's and the daemon's HTTP APIs share |

pub mod api;
mod backoff;
pub mod dial;
mod driver;
mod error;
pub mod frame;
pub mod handshake;
mod inbox;
mod link;
mod multiplexer;
mod pacer;
mod session;
mod stream;
mod transport;
pub mod tunnel;

pub use backoff::Backoff;
pub use error::Error;
pub use link::{Incoming, Link};
pub use stream::{Service, Stream, StreamRx, StreamTx};
pub use transport::{Closed, Io, Rx, Tx, forward};
