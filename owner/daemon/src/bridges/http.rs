//! One request to a bridge. Each has a connection of its own, so that hanging up cancels just that call.

use std::net::Ipv4Addr;

use adom_protocol::bridge::TOKEN_HEADER;
use adom_protocol::conversation::MAX_MESSAGE;
use axum::body::Body;
use axum::http::{Request, StatusCode, header};
use bytes::Bytes;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

pub enum Failure {
    /// The bridge cannot have heard it.
    NotSent(String),
    Broken(String),
}

pub struct Address<'a> {
    pub port: u16,
    pub token: &'a str,
}

/// A POST when there is a body.
pub async fn exchange(
    to: Address<'_>,
    path: &str,
    headers: &[(&str, &str)],
    body: Option<Vec<u8>>,
) -> Result<(StatusCode, Bytes), Failure> {
    let not_sent = |cause: &dyn std::fmt::Display| Failure::NotSent(cause.to_string());
    let request = match body {
        Some(_) => Request::post(path).header(header::CONTENT_TYPE, "application/json"),
        None => Request::get(path),
    };
    let request = request
        .header(header::HOST, format!("127.0.0.1:{}", to.port))
        .header(TOKEN_HEADER, to.token);
    let request = headers
        .iter()
        .fold(request, |request, (name, value)| request.header(*name, value.as_bytes()));
    let request = request
        .body(body.map_or_else(Body::empty, Body::from))
        .map_err(|cause| not_sent(&cause))?;

    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, to.port))
        .await
        .map_err(|cause| not_sent(&cause))?;
    let _ = stream.set_nodelay(true);
    // Some bridges look their headers up in a plain dictionary.
    let handshake = hyper::client::conn::http1::Builder::new()
        .title_case_headers(true)
        .handshake(TokioIo::new(stream));
    let (mut sender, connection) = handshake.await.map_err(|cause| not_sent(&cause))?;
    let answer = async move {
        let response = sender
            .send_request(request)
            .await
            .map_err(|cause| cause.to_string())?;
        let status = response.status();
        let body = axum::body::to_bytes(Body::new(response.into_body()), MAX_MESSAGE / 2).await;
        body.map(|body| (status, body)).map_err(|cause| cause.to_string())
    };
    let carry = async {
        let _ = connection.await;
        std::future::pending().await
    };
    tokio::select! {
        answer = answer => answer.map_err(Failure::Broken),
        never = carry => never,
    }
}
