//! Carrying requests to the agent's loopback, if they come from the agent's own pages.
//!
//! An *own page* is one that was served from that loopback. The browser says who made a request in
//! headers that no page can forge, and this reads them from every request on a connection. It
//! cannot read through TLS, so it carries only plain HTTP and WebSockets.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_buf};
use url::Url;

use super::loopback::is_loopback;

const MAX_HEAD_BYTES: u64 = 512 << 10;
const MAX_HEADERS: usize = 256;

/// Why a request is refused that a page from elsewhere made or redirected.
pub const FOREIGN_PAGE: &str =
    "only pages from the agent's own localhost may reach it; browser_navigate goes there directly";
const NOT_HTTP: &str = "the agent's localhost is reached only by http:// and ws://";

/// What follows the head of a request.
#[derive(Debug, PartialEq)]
enum Rest {
    /// A body of this many bytes, and then the next request.
    Body(u64),
    /// A WebSocket's messages, until the connection ends.
    WebSocket,
}

/// Copies requests from the browser to the server, until the browser has no more.
///
/// At a request that is not allowed it fails with `PermissionDenied`, having sent none of it.
pub async fn forward_requests(
    browser: &mut (impl AsyncBufRead + Unpin),
    server: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    while let Some(head) = read_head(browser).await? {
        let rest = check_request(&head)?;
        server.write_all(&head).await?;
        let length = match rest {
            Rest::Body(length) => length,
            Rest::WebSocket => u64::MAX,
        };
        copy_buf(&mut (&mut *browser).take(length), server).await?;
    }
    server.shutdown().await
}

/// Reads a request up to its empty line, or returns `None` if the connection ends before one starts.
async fn read_head(browser: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Vec<u8>>> {
    let Some(first_byte) = browser.fill_buf().await?.first() else { return Ok(None) };
    // A TLS greeting has no empty line, so waiting for one would hang.
    if !first_byte.is_ascii_graphic() {
        return Err(refusal(NOT_HTTP));
    }

    let mut head = Vec::new();
    let mut limited = browser.take(MAX_HEAD_BYTES);
    while !head.ends_with(b"\r\n\r\n") {
        let count = limited.read_until(b'\n', &mut head).await?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(Some(head))
}

fn check_request(head: &[u8]) -> io::Result<Rest> {
    let mut slots = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut slots);
    let is_whole = request.parse(head).is_ok_and(|status| status.is_complete());
    let headers = Headers(request.headers);
    // Over HTTP/1.1 a browser always gives the length of a body.
    if !is_whole || headers.get("transfer-encoding").is_some() {
        return Err(refusal(NOT_HTTP));
    }
    if !headers.show_own_source() {
        return Err(refusal(FOREIGN_PAGE));
    }

    if headers.get("sec-websocket-key").is_some() {
        return Ok(Rest::WebSocket);
    }
    let length = headers.get("content-length").unwrap_or("0");
    length.parse().map(Rest::Body).map_err(|_| refusal(NOT_HTTP))
}

struct Headers<'a>(&'a [httparse::Header<'a>]);

impl Headers<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        let header = self.0.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        Some(str::from_utf8(header.value).unwrap_or_default())
    }

    /// Says whether the request is from an own page, or from the agent or the owner in person.
    fn show_own_source(&self) -> bool {
        match self.get("sec-fetch-site") {
            // The request is for the loopback, so a page of the same site is an own page.
            Some("same-origin" | "same-site") => true,
            // No page made it, unless it is one that a page asked the browser to load in advance.
            Some("none") => self.get("sec-purpose").is_none(),
            // `localhost` and `127.0.0.1` are different sites, and a WebSocket may name no site.
            _ => self.names_own_page("origin") || self.names_own_page("referer"),
        }
    }

    fn names_own_page(&self, header: &str) -> bool {
        let address = self.get(header).unwrap_or_default();
        Url::parse(address).is_ok_and(|url| is_loopback(&url))
    }
}

fn refusal(reason: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(headers: &str) -> String {
        format!("POST / HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n")
    }

    #[test]
    fn only_a_request_that_shows_an_own_source_is_allowed() {
        for (headers, is_allowed) in [
            ("Sec-Fetch-Site: same-site", true),
            ("Sec-Fetch-Site: none", true),
            ("Sec-Fetch-Site: cross-site\r\nReferer: http://127.0.0.1:3000/", true),
            ("Origin: http://app.localhost:3000", true),
            ("Sec-Fetch-Site: none\r\nSec-Purpose: prefetch", false),
            ("Sec-Fetch-Site: cross-site", false),
            ("Origin: null", false),
            ("Origin: http://localhost.example", false),
            ("Accept: */*", false),
        ] {
            assert_eq!(check_request(request(headers).as_bytes()).is_ok(), is_allowed, "{headers}");
        }
    }

    #[tokio::test]
    async fn each_request_on_a_connection_is_checked_and_a_body_is_not_taken_for_one() {
        let foreign = request("Sec-Fetch-Site: cross-site");
        let own_head =
            request(&format!("Sec-Fetch-Site: same-origin\r\nContent-Length: {}", foreign.len()));
        let own = format!("{own_head}{foreign}");
        let sent = format!("{own}{own}{foreign}{own}");
        let mut received = Vec::new();

        let error = forward_requests(&mut sent.as_bytes(), &mut received)
            .await
            .unwrap_err();

        assert_eq!(error.to_string(), FOREIGN_PAGE);
        assert_eq!(received, own.repeat(2).as_bytes());
    }
}
