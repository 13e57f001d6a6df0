//! One HTTP request to a bridge.
//!
//! Each request has a connection of its own, so that hanging up cancels just that call.

use std::fmt::Display;
use std::net::Ipv4Addr;

use adom_log::LogError;
use adom_protocol::bridge::TOKEN_HEADER;
use adom_protocol::conversation::MAX_MESSAGE;
use axum::body::Body;
use axum::http::{Request, StatusCode, header, request};
use bytes::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

/// A bridge's response may be half as large as the largest message that a caller can be sent.
const MAX_RESPONSE_BYTES: usize = MAX_MESSAGE / 2;

/// Where a bridge's process listens, and the token that it expects.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    /// The loopback port.
    pub port: u16,
    /// The secret that the daemon gave the process as it started it.
    pub token: &'a str,
}

/// A bridge's whole response.
pub struct Response {
    /// The HTTP status.
    pub status: StatusCode,
    /// The body, which should be a JSON object.
    pub body: Bytes,
}

/// Why a request got no response.
pub enum Failure {
    /// The bridge cannot have received the request.
    NotSent(String),
    /// The connection broke after the bridge may have received the request.
    Broken(String),
}

impl Failure {
    fn not_sent(cause: impl Display) -> Self {
        Self::NotSent(cause.to_string())
    }

    fn broken(cause: impl Display) -> Self {
        Self::Broken(cause.to_string())
    }
}

/// Sends a GET request.
pub async fn get(to: Endpoint<'_>, path: &str) -> Result<Response, Failure> {
    let request = with_host_and_token(Request::get(path), to);
    send(to.port, request, Body::empty()).await
}

/// Sends a POST request with a JSON body and some further headers.
pub async fn post_json(
    to: Endpoint<'_>,
    path: &str,
    headers: &[(&str, &str)],
    json: Vec<u8>,
) -> Result<Response, Failure> {
    let request = Request::post(path).header(header::CONTENT_TYPE, "application/json");
    let mut request = with_host_and_token(request, to);
    for (name, value) in headers {
        // The value is passed as bytes, so that it may hold letters outside ASCII.
        request = request.header(*name, value.as_bytes());
    }
    send(to.port, request, Body::from(json)).await
}

fn with_host_and_token(request: request::Builder, to: Endpoint<'_>) -> request::Builder {
    request
        .header(header::HOST, format!("127.0.0.1:{}", to.port))
        .header(TOKEN_HEADER, to.token)
}

async fn send(port: u16, request: request::Builder, body: Body) -> Result<Response, Failure> {
    let request = request.body(body).map_err(Failure::not_sent)?;
    let connected = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await;
    let stream = connected.map_err(Failure::not_sent)?;
    stream
        .set_nodelay(true)
        .or_debug("cannot turn off a connection's delay");

    let handshake = http1::Builder::new()
        // Some bridges look for a header by its exact spelling, such as `X-Adom-Call-Token`.
        .title_case_headers(true)
        .handshake(TokioIo::new(stream));
    let (sender, connection) = handshake.await.map_err(Failure::not_sent)?;

    // The connection is driven here and not in a task, so that dropping this future hangs up.
    let drive_connection = async {
        connection.await.or_debug("the connection to a bridge failed");
        std::future::pending().await
    };
    tokio::select! {
        response = read_response(sender, request) => response,
        never = drive_connection => never,
    }
}

async fn read_response(
    mut sender: SendRequest<Body>,
    request: Request<Body>,
) -> Result<Response, Failure> {
    let response = sender.send_request(request).await.map_err(Failure::broken)?;
    let status = response.status();
    let body = axum::body::to_bytes(Body::new(response.into_body()), MAX_RESPONSE_BYTES).await;
    Ok(Response { status, body: body.map_err(Failure::broken)? })
}
