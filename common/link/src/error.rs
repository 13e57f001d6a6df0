//! The ways in which a link can fail.

/// The reason why a link could not be made, or why it ended.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The network or the pipe below the link failed.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The WebSocket could not be opened, or it broke.
    #[error("{0}")]
    WebSocket(#[from] tokio_tungstenite::tungstenite::Error),
    /// A message could not be encrypted or decrypted, perhaps because it was changed on the way.
    #[error("the encrypted session failed: {0}")]
    Noise(#[from] snow::Error),
    /// The peer sent something that the protocol forbids. The text says what.
    #[error("the peer broke the protocol: {0}")]
    Protocol(&'static str),
    /// The relay proved a different key from the one in the desktop's join token.
    #[error("this is not the relay that the pairing code names; pair again with a new code")]
    WrongRelay,
    /// The relay did not admit the desktop. The text is the relay's reason.
    #[error("the relay refused this desktop: {0}")]
    Refused(String),
    /// Nothing arrived from the peer for longer than the timeout, not even a heartbeat.
    #[error("the peer fell silent")]
    Silent,
    /// One of the two sides closed the connection.
    #[error("the connection was closed")]
    Closed,
}

impl Error {
    /// Names the kind of failure for the log. Unlike the message, it never quotes a URL or a peer.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Io(_) => "input or output",
            Self::WebSocket(_) => "WebSocket",
            Self::Noise(_) => "encryption",
            Self::Protocol(violation) => violation,
            Self::WrongRelay => "wrong relay",
            Self::Refused(_) => "refused",
            Self::Silent => "silent",
            Self::Closed => "closed",
        }
    }
}
