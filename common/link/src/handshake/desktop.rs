//! The desktop's side of the handshake.

use adom_protocol::JoinToken;

use super::identity::{Identity, peer_key};
use super::messages::{Greeting, Hello, Verdict, Welcome, from_json, to_json};
use super::noise;
use crate::error::Error;
use crate::link::{Incoming, Link};
use crate::session::{Session, Side, VERDICT_NONCE};
use crate::transport::Io;

/// A desktop has only a few links, so it can afford a large buffer for each.
const READ_BUFFER_BYTES: usize = 256 << 10;

/// What a desktop has once a relay has accepted it.
pub struct Joined {
    /// The link to the relay.
    pub link: Link,
    /// The streams that the relay opens on the link.
    pub incoming: Incoming,
    /// The message with which the relay accepted the desktop.
    pub welcome: Welcome,
}

/// Opens a WebSocket to `url` on `io`, and joins the relay that `token` names.
pub async fn join(
    io: Box<dyn Io>,
    url: &str,
    identity: &Identity,
    token: &JoinToken,
    hello: Hello,
) -> Result<Joined, Error> {
    let config = noise::websocket_config(READ_BUFFER_BYTES);
    let (mut socket, _response) =
        tokio_tungstenite::client_async_with_config(url, io, Some(config)).await?;

    let mut handshake = identity.handshake_builder()?.build_initiator()?;
    // The first two messages only exchange keys. The relay proves its own key in the second.
    let no_payload = [];
    noise::send(&mut socket, |buffer| handshake.write_message(&no_payload, buffer)).await?;
    noise::receive(&mut socket, |message, buffer| handshake.read_message(message, buffer)).await?;
    if peer_key(&handshake)? != token.relay {
        return Err(Error::WrongRelay);
    }

    let greeting = to_json(&Greeting { hello, secret: token.secret })?;
    noise::send(&mut socket, |buffer| handshake.write_message(&greeting, buffer)).await?;

    // The handshake is over. Under its keys, the relay now says whether it admits the desktop.
    let cipher = handshake.into_stateless_transport_mode()?;
    let verdict = noise::receive(&mut socket, |message, buffer| {
        cipher.read_message(VERDICT_NONCE, message, buffer)
    })
    .await?;
    let welcome = match from_json(&verdict)? {
        Verdict::Welcome(welcome) => welcome,
        Verdict::Refused(reason) => return Err(Error::Refused(reason)),
    };

    let (link, incoming) = Link::start(Session { socket, cipher, side: Side::Desktop });
    Ok(Joined { link, incoming, welcome })
}
