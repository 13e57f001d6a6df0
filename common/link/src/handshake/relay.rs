//! The relay's side of the handshake.
//!
//! Its last message is the *verdict*, which admits or refuses the desktop.

use adom_protocol::PublicKey;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};

use super::identity::{Identity, peer_key};
use super::messages::{Greeting, Hello, Verdict, Welcome, from_json, to_json};
use super::noise;
use crate::error::Error;
use crate::link::{Incoming, Link};
use crate::session::{Session, Side, VERDICT_NONCE};
use crate::transport::Io;

/// A relay may have thousands of links, so the buffer of each is small.
const READ_BUFFER_BYTES: usize = 32 << 10;

/// A desktop that has proved its key, and is waiting for the relay to accept or refuse it.
pub struct JoinRequest {
    /// The key that the desktop proved.
    pub key: PublicKey,
    /// What the desktop says about itself. None of it has been checked.
    pub hello: Hello,
    /// The join secret that the desktop gave, which may be wrong.
    pub secret: [u8; 16],
    session: Session,
}

/// Accepts a desktop's WebSocket on `io`, and runs the handshake up to the relay's verdict.
pub async fn receive(io: Box<dyn Io>, identity: &Identity) -> Result<JoinRequest, Error> {
    let config = noise::websocket_config(READ_BUFFER_BYTES);
    let mut socket =
        tokio_tungstenite::accept_hdr_async_with_config(io, refuse_web_pages, Some(config)).await?;

    let mut handshake = identity.handshake_builder()?.build_responder()?;
    // The first two messages only exchange keys. The third has the desktop's greeting.
    let no_payload = [];
    noise::receive(&mut socket, |message, buffer| handshake.read_message(message, buffer)).await?;
    noise::send(&mut socket, |buffer| handshake.write_message(&no_payload, buffer)).await?;
    let greeting =
        noise::receive(&mut socket, |message, buffer| handshake.read_message(message, buffer))
            .await?;

    let Greeting { hello, secret } = from_json(&greeting)?;
    let key = peer_key(&handshake)?;
    let cipher = handshake.into_stateless_transport_mode()?;
    let session = Session { socket, cipher, side: Side::Relay };
    Ok(JoinRequest { key, hello, secret, session })
}

impl JoinRequest {
    /// Admits the desktop. It returns the link, and the streams that the desktop opens on it.
    pub async fn accept(mut self, welcome: Welcome) -> Result<(Link, Incoming), Error> {
        self.send_verdict(&Verdict::Welcome(welcome)).await?;
        Ok(Link::start(self.session))
    }

    /// Tells the desktop why it is not admitted, and closes the connection.
    pub async fn refuse(mut self, reason: String) -> Result<(), Error> {
        self.send_verdict(&Verdict::Refused(reason)).await
    }

    async fn send_verdict(&mut self, verdict: &Verdict) -> Result<(), Error> {
        let json = to_json(verdict)?;
        let Session { socket, cipher, .. } = &mut self.session;
        noise::send(socket, |buffer| cipher.write_message(VERDICT_NONCE, &json, buffer)).await
    }
}

/// Refuses a WebSocket that a web page opens. A browser always sends an `Origin` header with such a
/// request.
#[allow(clippy::result_large_err, reason = "the callback's signature is the library's")]
fn refuse_web_pages(request: &Request, response: Response) -> Result<Response, ErrorResponse> {
    if !request.headers().contains_key(http::header::ORIGIN) {
        return Ok(response);
    }
    let mut refusal = ErrorResponse::new(Some("Web pages may not connect here.".into()));
    *refusal.status_mut() = http::StatusCode::FORBIDDEN;
    Err(refusal)
}
