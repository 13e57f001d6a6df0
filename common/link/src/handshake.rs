//! Noise XX, in which each side proves its key.
//!
//! The desktop checks the relay's key before it reveals its own, its name or the join secret.

use std::time::Duration;

use adom_protocol::{JoinToken, PublicKey};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snow::{HandshakeState, StatelessTransportState};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};

use crate::{Error, Incoming, Io, Link};

const PATTERN: &str = "Noise_XX_25519_AESGCM_SHA256";
const PROLOGUE: &[u8] = b"adom-link";
/// Raised only by a change that an older peer cannot skip.
pub const PROTOCOL: u32 = 1;
/// The longest that connecting may take, from the first packet to the verdict.
pub const PATIENCE: Duration = Duration::from_secs(20);
/// A relay has one of these for each desktop of a fleet, and a desktop only a few.
const RELAY_READ_BUFFER: usize = 32 << 10;
const DESKTOP_READ_BUFFER: usize = 256 << 10;
const MAX_HANDSHAKE_MESSAGE: usize = 4096;

pub(crate) type Socket = WebSocketStream<Box<dyn Io>>;

/// A key pair.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub public: PublicKey,
    #[serde(with = "hex")]
    private: [u8; 32],
}

impl Identity {
    pub fn generate() -> Result<Self, Error> {
        let pair = snow::Builder::new(PATTERN.parse()?).generate_keypair()?;
        Ok(Self { public: PublicKey(key(&pair.public)?), private: key(&pair.private)? })
    }

    fn builder(&self) -> Result<snow::Builder<'_>, Error> {
        Ok(snow::Builder::new(PATTERN.parse()?)
            .prologue(PROLOGUE)?
            .local_private_key(&self.private)?)
    }
}

fn key(bytes: &[u8]) -> Result<[u8; 32], Error> {
    bytes
        .try_into()
        .map_err(|_| Error::Protocol("a key has the wrong length"))
}

/// What a desktop says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub name: String,
    pub hostname: String,
    pub os: String,
    pub version: String,
    /// Differs each time the daemon starts.
    pub instance: String,
}

#[derive(Serialize, Deserialize)]
struct Greeting {
    hello: Hello,
    #[serde(with = "hex")]
    secret: [u8; 16],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Welcome {
    /// Something that the owner should hear, such as why the relay restarted.
    pub notice: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Verdict {
    Welcome(Welcome),
    Refused(String),
}

fn config(read_buffer: usize) -> Option<WebSocketConfig> {
    let record = Some(usize::from(u16::MAX));
    Some(
        WebSocketConfig::default()
            .read_buffer_size(read_buffer)
            .write_buffer_size(256 << 10)
            .max_message_size(record)
            .max_frame_size(record),
    )
}

/// The desktop's side.
pub async fn join(
    io: Box<dyn Io>,
    url: &str,
    identity: &Identity,
    token: &JoinToken,
    hello: Hello,
) -> Result<(Link, Incoming, Welcome), Error> {
    let (mut socket, _) =
        tokio_tungstenite::client_async_with_config(url, io, config(DESKTOP_READ_BUFFER)).await?;
    let mut noise = identity.builder()?.build_initiator()?;
    say(&mut socket, |out| noise.write_message(&[], out)).await?;
    hear(&mut socket, |message, out| noise.read_message(message, out)).await?;
    if peer_key(&noise)? != token.relay {
        return Err(Error::WrongRelay);
    }
    let greeting = json(&Greeting { hello, secret: token.secret })?;
    say(&mut socket, |out| noise.write_message(&greeting, out)).await?;

    let noise = noise.into_stateless_transport_mode()?;
    match parse(&hear(&mut socket, |message, out| noise.read_message(0, message, out)).await?)? {
        Verdict::Refused(why) => Err(Error::Refused(why)),
        Verdict::Welcome(welcome) => {
            let (link, incoming) = Link::start(Session { socket, noise, is_relay: false });
            Ok((link, incoming, welcome))
        }
    }
}

/// A desktop that has proved its key, and awaits the relay's verdict.
pub struct Applicant {
    pub key: PublicKey,
    pub hello: Hello,
    pub secret: [u8; 16],
    session: Session,
}

/// The relay's side.
pub async fn receive(io: Box<dyn Io>, identity: &Identity) -> Result<Applicant, Error> {
    let mut socket = tokio_tungstenite::accept_hdr_async_with_config(
        io,
        refuse_web_pages,
        config(RELAY_READ_BUFFER),
    )
    .await?;
    let mut noise = identity.builder()?.build_responder()?;
    hear(&mut socket, |message, out| noise.read_message(message, out)).await?;
    say(&mut socket, |out| noise.write_message(&[], out)).await?;
    let Greeting { hello, secret } =
        parse(&hear(&mut socket, |message, out| noise.read_message(message, out)).await?)?;
    let key = peer_key(&noise)?;
    let session = Session { socket, noise: noise.into_stateless_transport_mode()?, is_relay: true };
    Ok(Applicant { key, hello, secret, session })
}

impl Applicant {
    pub async fn welcome(mut self, welcome: Welcome) -> Result<(Link, Incoming), Error> {
        self.rule(&Verdict::Welcome(welcome)).await?;
        Ok(Link::start(self.session))
    }

    pub async fn refuse(mut self, why: String) -> Result<(), Error> {
        self.rule(&Verdict::Refused(why)).await
    }

    async fn rule(&mut self, verdict: &Verdict) -> Result<(), Error> {
        let (Session { socket, noise, .. }, verdict) = (&mut self.session, json(verdict)?);
        say(socket, |out| noise.write_message(0, &verdict, out)).await
    }
}

/// A finished handshake. The verdict has used the relay's first nonce.
pub(crate) struct Session {
    pub socket: Socket,
    pub noise: StatelessTransportState,
    pub is_relay: bool,
}

#[allow(clippy::result_large_err, reason = "the callback's signature is the library's")]
fn refuse_web_pages(request: &Request, response: Response) -> Result<Response, ErrorResponse> {
    if !request.headers().contains_key(http::header::ORIGIN) {
        return Ok(response);
    }
    let mut refusal = ErrorResponse::new(Some("Web pages may not connect here.".into()));
    *refusal.status_mut() = http::StatusCode::FORBIDDEN;
    Err(refusal)
}

fn peer_key(noise: &HandshakeState) -> Result<PublicKey, Error> {
    key(noise.get_remote_static().unwrap_or_default()).map(PublicKey)
}

fn json(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    Ok(serde_json::to_vec(value).map_err(std::io::Error::from)?)
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(|_| Error::Protocol("its greeting is not understood"))
}

async fn say(
    socket: &mut Socket,
    seal: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>,
) -> Result<(), Error> {
    let mut message = vec![0; MAX_HANDSHAKE_MESSAGE];
    let length = seal(&mut message)?;
    message.truncate(length);
    Ok(socket.send(Message::binary(message)).await?)
}

async fn hear(
    socket: &mut Socket,
    open: impl FnOnce(&[u8], &mut [u8]) -> Result<usize, snow::Error>,
) -> Result<Vec<u8>, Error> {
    let message = next_record(socket).await?;
    let mut payload = vec![0; MAX_HANDSHAKE_MESSAGE];
    let length = open(&message, &mut payload)?;
    payload.truncate(length);
    Ok(payload)
}

pub(crate) async fn next_record(
    socket: &mut (impl futures_util::Stream<Item = tungstenite::Result<Message>> + Unpin),
) -> Result<Bytes, Error> {
    use tungstenite::error::ProtocolError::ResetWithoutClosingHandshake;
    loop {
        match socket.next().await {
            Some(Ok(Message::Binary(record))) => return Ok(record),
            Some(Ok(Message::Text(_))) => return Err(Error::Protocol("it sent text")),
            None
            | Some(
                Ok(Message::Close(_))
                | Err(tungstenite::Error::Protocol(ResetWithoutClosingHandshake)),
            ) => {
                return Err(Error::Closed);
            }
            Some(Ok(_)) => {}
            Some(Err(cause)) => return Err(cause.into()),
        }
    }
}
