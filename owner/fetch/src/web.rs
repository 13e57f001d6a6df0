//! Downloading, but only over connections on which nobody can replace the content.

use std::fs::File;
use std::io::{Read, Seek};
use std::time::Duration;

use adom_http::is_loopback;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use adom_transfer::Checksum;
use ureq::http::Response;
use url::{Position, Url};

const MAX_REDIRECTS: usize = 10;
const MAX_QUOTED_URL_BYTES: usize = 200;
/// How long a server may take to start its answer, or to give the whole of a small document.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Parses an address, which may be relative to the document at `base`, and checks that it is safe.
///
/// It must be https. Plain http is allowed for this computer's own ports, unless `base` is on
/// another computer: a remote document must not steer a request to those ports.
pub fn address(text: &str, base: Option<&Url>) -> Result<Url> {
    let url = Url::options().base_url(base).parse(text.trim()).map_err(|cause| {
        Error::invalid(format!(
            "{:?} is not a web address: {cause}.",
            clipped(text, MAX_QUOTED_URL_BYTES)
        ))
    })?;
    let has_remote_base = base.is_some_and(|base| !is_loopback(base));
    let is_safe = match url.scheme() {
        "https" => true,
        "http" => is_loopback(&url) && !has_remote_base,
        _ => false,
    };
    if !is_safe {
        let shown = clipped(without_query(&url), MAX_QUOTED_URL_BYTES);
        let message =
            format!("{shown} is not https, so what it serves could be replaced on the way.");
        return Err(Error::new(Code::INSECURE_URL, message));
    }
    Ok(url)
}

/// Fetches a small document into memory.
pub fn get(url: &Url, max_bytes: u64) -> Result<Vec<u8>> {
    let mut body = open(url, max_bytes, RESPONSE_TIMEOUT)?;
    let mut content = Vec::new();
    body.read_to_end(&mut content).map_err(|cause| failed(url, cause))?;
    Ok(content)
}

/// Downloads into a temporary file, which is returned ready to be read.
///
/// `sha256` is the checksum that the file's maker published, if any. A mismatch is an error.
pub fn download(url: &Url, sha256: Option<&str>, max_bytes: u64) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    let body = open(url, max_bytes, DOWNLOAD_TIMEOUT)?;
    let received = Checksum::copy(body, &mut file).map_err(|cause| failed(url, cause))?;

    if let Some(published) = sha256
        && !received.sha256.eq_ignore_ascii_case(published.trim())
    {
        let shown = without_query(url);
        let message =
            format!("{shown} has the SHA-256 {}, which is not the published one.", received.sha256);
        return Err(Error::new(Code::CHECKSUM_MISMATCH, message));
    }
    file.rewind()?;
    Ok(file)
}

/// Returns the body at `url`. Redirects are followed here, so that [`address`] checks each one.
fn open(url: &Url, max_bytes: u64, timeout: Duration) -> Result<impl Read + use<>> {
    let mut url = url.clone();
    for _ in 0..MAX_REDIRECTS {
        let response = request(&url, timeout)?;
        let status = response.status();
        if status.is_success() {
            let body = response.into_body().into_with_config();
            return Ok(body.limit(max_bytes).reader());
        }
        match location(&response) {
            Some(next) if status.is_redirection() => url = address(next, Some(&url))?,
            _ => return Err(failed(&url, status)),
        }
    }
    Err(failed(&url, "it redirects without end"))
}

fn request(url: &Url, timeout: Duration) -> Result<Response<ureq::Body>> {
    let client = adom_http::client_for(url, timeout);
    let request = client
        .get(url.as_str())
        .config()
        .timeout_recv_response(Some(RESPONSE_TIMEOUT))
        .timeout_recv_body(Some(timeout))
        .build();
    request.call().map_err(|cause| failed(url, cause))
}

fn location(response: &Response<ureq::Body>) -> Option<&str> {
    response.headers().get("location")?.to_str().ok()
}

fn failed(url: &Url, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::DOWNLOAD_FAILED, format!("Cannot fetch {}: {cause}.", without_query(url)))
}

/// Returns an address for an error message. The query is left out, because it could hold a
/// secret, such as the signature of a signed link.
fn without_query(url: &Url) -> &str {
    &url[..Position::AfterPath]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_does_not_show_the_query() {
        let error = address("http://a.example/b.zip?signature=secret", None).unwrap_err();

        assert!(error.message.starts_with("http://a.example/b.zip is not https"), "{error}");
    }

    #[test]
    fn plain_http_is_for_this_computer_and_nothing_remote_leads_there() {
        let remote = address("https://a.example/x/m.json", None).unwrap();
        let local = address("http://127.0.0.1:9/m.json", None).unwrap();
        assert_eq!(address("b.zip", Some(&remote)).unwrap().as_str(), "https://a.example/x/b.zip");
        assert_eq!(address("b.zip", Some(&local)).unwrap().as_str(), "http://127.0.0.1:9/b.zip");

        for (text, base) in [
            ("http://a.example/", None),
            ("file:///a", None),
            ("http://localhost/", Some(&remote)),
            ("http://localhost.example/", Some(&local)),
        ] {
            assert_eq!(address(text, base).unwrap_err().code.as_str(), "insecure_url", "{text}");
        }
    }
}
