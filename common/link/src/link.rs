//! The handle by which the rest of the product uses a link.

use std::sync::Arc;
use std::time::SystemTime;

use tokio::sync::mpsc;

use crate::driver;
use crate::error::Error;
use crate::multiplexer::{MAX_STREAMS, Multiplexer};
use crate::session::Session;
use crate::stream::{Service, Stream};
use crate::transport::Closed;

/// The queue of the streams that the peer has opened. It closes when the link ends.
pub type Incoming = mpsc::Receiver<Stream>;

/// One side's handle on a connection between a desktop and a relay.
///
/// Clones refer to the same connection, and dropping them does not close it.
#[derive(Clone)]
pub struct Link {
    multiplexer: Arc<Multiplexer>,
}

impl Link {
    /// Starts the task that runs a link on a finished handshake.
    pub(crate) fn start(session: Session) -> (Self, Incoming) {
        let (multiplexer, queued_frames) = Multiplexer::new(session.side);
        let (incoming_sender, incoming) = mpsc::channel(MAX_STREAMS);
        tokio::spawn(driver::run(multiplexer.clone(), session, queued_frames, incoming_sender));
        (Self { multiplexer }, incoming)
    }

    /// Opens a stream. This costs no round trip, so data may be sent at once.
    ///
    /// It fails if the link has ended, or has too many streams.
    pub fn open(&self, service: Service) -> Result<Stream, Closed> {
        Stream::open(&self.multiplexer, service)
    }

    /// Ends the link and all of its streams.
    pub fn close(&self) {
        self.multiplexer.end(Error::Closed);
    }

    /// Waits until the link has ended, and returns the reason.
    pub async fn ended(&self) -> Arc<Error> {
        self.multiplexer.ended().await
    }

    /// Says whether the link has not ended yet.
    pub fn is_up(&self) -> bool {
        !self.multiplexer.has_ended()
    }

    /// Returns the time at which anything last arrived from the peer, heartbeats included.
    pub fn last_heard(&self) -> SystemTime {
        self.multiplexer.last_heard()
    }
}
