//! Carrying the messages of `rmcp`, the MCP library, over the project's blocking HTTP client.

use std::collections::HashMap;
use std::io::{self, Cursor, Read};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_log::LogError;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::{Sse, SseStream};
use tokio::sync::mpsc;
use ureq::Body;
use ureq::http::{HeaderName, HeaderValue, Response, StatusCode};

use super::failure::Failure;

const SESSION_HEADER: &str = "mcp-session-id";
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_RESPONSE_BYTES: u64 = 64 << 20;
const MAX_QUOTED_BODY_LENGTH: usize = 300;
const READ_BUFFER_BYTES: usize = 64 << 10;

static HTTP_CLIENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let default_timeout = None;
    adom_http::loopback_client(default_timeout)
});

type Headers = HashMap<HeaderName, HeaderValue>;
type EventStream = BoxStream<'static, Result<Sse, sse_stream::Error>>;
type HttpResult<T> = Result<T, StreamableHttpError<Failure>>;

/// The HTTP backend of `rmcp` for a server on this computer.
#[derive(Clone)]
pub struct LoopbackHttp;

impl StreamableHttpClient for LoopbackHttp {
    type Error = Failure;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session_id: Option<Arc<str>>,
        _auth_header: Option<String>,
        headers: Headers,
    ) -> HttpResult<StreamableHttpPostResponse> {
        let exchange = tokio::task::spawn_blocking(move || {
            post(&uri, &message, session_id.as_deref(), headers)
        });
        exchange.await?.map_err(StreamableHttpError::Client)
    }

    /// Sends nothing. The bridge gives a session up only when it is broken or of no more use.
    async fn delete_session(
        &self,
        _uri: Arc<str>,
        _session_id: Arc<str>,
        _auth_header: Option<String>,
        _headers: Headers,
    ) -> HttpResult<()> {
        Ok(())
    }

    /// Opens no stream, because the bridge wants only the answers to its own requests.
    async fn get_stream(
        &self,
        _uri: Arc<str>,
        _session_id: Option<Arc<str>>,
        _last_event_id: Option<String>,
        _auth_header: Option<String>,
        _headers: Headers,
    ) -> HttpResult<EventStream> {
        Err(StreamableHttpError::ServerDoesNotSupportSse)
    }
}

/// Sends one message. This blocks until the answer, or the start of its event stream, has come.
fn post(
    uri: &str,
    message: &ClientJsonRpcMessage,
    session_id: Option<&str>,
    headers: Headers,
) -> Result<StreamableHttpPostResponse, Failure> {
    let mut request = HTTP_CLIENT
        .post(uri)
        .header("accept", "application/json, text/event-stream")
        // No connection is reused, because the failure of a stale one would look like a lost
        // answer.
        .header("connection", "close");
    if let Some(session_id) = session_id {
        request = request.header(SESSION_HEADER, session_id);
    }
    for (name, value) in headers {
        request = request.header(name, value);
    }
    let request = request.config().timeout_global(Some(timeout_for(message))).build();
    let response = request.send_json(message).map_err(send_failure)?;

    if !response.status().is_success() {
        return Err(status_failure(response, session_id));
    }
    let expects_answer = matches!(message, ClientJsonRpcMessage::Request(_));
    if !expects_answer {
        return Ok(StreamableHttpPostResponse::Accepted);
    }
    read_answer(response)
}

fn timeout_for(message: &ClientJsonRpcMessage) -> Duration {
    let ClientJsonRpcMessage::Request(request) = message else {
        return HANDSHAKE_TIMEOUT;
    };
    match request.request {
        ClientRequest::InitializeRequest(_) => HANDSHAKE_TIMEOUT,
        _ => REQUEST_TIMEOUT,
    }
}

fn read_answer(response: Response<Body>) -> Result<StreamableHttpPostResponse, Failure> {
    let session_header = response.headers().get(SESSION_HEADER);
    let session_id = session_header.and_then(|id| id.to_str().ok()).map(str::to_owned);
    let is_event_stream = response.body().mime_type() == Some("text/event-stream");
    let body = response.into_body().into_with_config().limit(MAX_RESPONSE_BYTES);

    if is_event_stream {
        return Ok(StreamableHttpPostResponse::Sse(event_stream(body.reader()), session_id));
    }
    let answer = body.read_json().map_err(Failure::answer_lost)?;
    Ok(StreamableHttpPostResponse::Json(answer, session_id))
}

/// Parses a body as server-sent events, while a thread of its own reads it.
fn event_stream(body: impl Read + Send + 'static) -> EventStream {
    // The blank line completes a last event that the server left unterminated.
    let mut body = body.chain(&b"\n\n"[..]);
    let (sender, mut receiver) = mpsc::channel(1);
    tokio::task::spawn_blocking(move || {
        while let Some(chunk) = read_chunk(&mut body) {
            let is_abandoned = sender.blocking_send(Ok::<_, io::Error>(chunk)).is_err();
            if is_abandoned {
                break;
            }
        }
    });
    let chunks = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context));
    SseStream::from_bytes_stream(chunks).boxed()
}

/// Reads the next bytes of a body, or returns `None` if it has ended or broken off.
fn read_chunk(body: &mut impl Read) -> Option<Cursor<Vec<u8>>> {
    let mut buffer = vec![0; READ_BUFFER_BYTES];
    let count = body
        .read(&mut buffer)
        .or_warn("the MCP server's event stream broke off")?;
    if count == 0 {
        return None;
    }
    buffer.truncate(count);
    Some(Cursor::new(buffer))
}

fn send_failure(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::Io(cause) if cause.kind() == io::ErrorKind::ConnectionRefused => {
            Failure::NotListening
        }
        other => Failure::answer_lost(other),
    }
}

/// Returns the failure for a response whose status is not a success.
fn status_failure(mut response: Response<Body>, session_id: Option<&str>) -> Failure {
    let status = response.status();
    let body = response
        .body_mut()
        .read_to_string()
        .or_debug("cannot read an MCP error's body");
    let body = body.unwrap_or_default();

    // The protocol asks for a 404, but some servers answer an unknown session with a 400.
    let blames_session = match status {
        StatusCode::NOT_FOUND => true,
        StatusCode::BAD_REQUEST => body.to_lowercase().contains("session"),
        _ => false,
    };
    if session_id.is_some() && blames_session {
        return Failure::SessionExpired;
    }
    // The server may have acted before it failed.
    if status.is_server_error() {
        return Failure::answer_lost(status);
    }
    let quoted = clipped(&body, MAX_QUOTED_BODY_LENGTH);
    Failure::refused(&format!("Fusion's MCP server answered {status}: {quoted}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_answer_arrives_after_other_events_even_if_it_is_unterminated() {
        let body = ": ping\r\n\r\n\
                    event: message\r\ndata: {\"id\":7,\"method\":\"ping\"}\r\n\r\n\
                    data: {\"id\":7,\r\ndata:\"result\":1}";

        let events: Vec<_> = event_stream(body.as_bytes()).collect().await;
        let data: Vec<_> = events.into_iter().filter_map(|event| event.unwrap().data).collect();
        assert_eq!(data, ["{\"id\":7,\"method\":\"ping\"}", "{\"id\":7,\n\"result\":1}"]);
    }
}
