use std::fs::File;
use std::io::{Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use adom_transfer::Checked;
use ureq::tls::{RootCerts, TlsConfig};
use url::{Host, Url};

const MAX_REDIRECTS: usize = 10;
const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(1800);

/// An address that nobody on the way can answer for: https, or this computer's own.
pub fn address(text: &str, base: Option<&Url>) -> Result<Url> {
    let url = Url::options().base_url(base).parse(text.trim()).map_err(|cause| {
        Error::invalid(format!("{:?} is not a web address: {cause}.", clipped(text, 200)))
    })?;
    let may_be_local = is_local(&url) && base.is_none_or(is_local);
    if url.scheme() == "https" || url.scheme() == "http" && may_be_local {
        return Ok(url);
    }
    Err(Error::new(
        Code::INSECURE_URL,
        format!(
            "{} is not https, so what it serves could be replaced on the way.",
            clipped(url.as_str(), 200)
        ),
    ))
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A query may hold a signature, so it is not shown.
fn failed(url: &Url, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::DOWNLOAD_FAILED,
        format!("Cannot fetch {}: {cause}.", &url[..url::Position::AfterPath]),
    )
}

/// For one address. It follows no redirect, and takes no status for an error.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum groups, but builds for every platform without CMake"
)]
pub fn agent(url: &Url, longest: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::config::Config::builder()
        .tls_config(tls.build())
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local(url)));
    config
        .timeout_connect(Some(PATIENCE))
        .timeout_global(Some(longest))
        .build()
        .new_agent()
}

/// Follows redirects itself, so that each is held to [`address`].
fn open(url: &Url, most_bytes: u64, longest: Duration) -> Result<impl Read + use<>> {
    let mut url = url.clone();
    for _ in 0..MAX_REDIRECTS {
        let request = agent(&url, longest)
            .get(url.as_str())
            .config()
            .timeout_recv_response(Some(PATIENCE))
            .timeout_recv_body(Some(longest));
        let response = request.build().call().map_err(|cause| failed(&url, cause))?;
        match (
            response.status(),
            response.headers().get("location").and_then(|next| next.to_str().ok()),
        ) {
            (status, _) if status.is_success() => {
                return Ok(response.into_body().into_with_config().limit(most_bytes).reader());
            }
            (status, Some(next)) if status.is_redirection() => url = address(next, Some(&url))?,
            (status, _) => return Err(failed(&url, status)),
        }
    }
    Err(failed(&url, "it redirects without end"))
}

/// A small document.
pub fn get(url: &Url, most_bytes: u64) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    open(url, most_bytes, PATIENCE)?
        .read_to_end(&mut content)
        .map_err(|cause| failed(url, cause))?;
    Ok(content)
}

/// Into a file that has no name, and only if it has that SHA-256, where its maker publishes one.
pub fn download(url: &Url, sha256: Option<&str>, most_bytes: u64) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    let got = Checked::copy(open(url, most_bytes, LONGEST_DOWNLOAD)?, &mut file)
        .map_err(|cause| failed(url, cause))?;
    if sha256.is_some_and(|published| !got.sha256.eq_ignore_ascii_case(published.trim())) {
        return Err(Error::new(
            Code::CHECKSUM_MISMATCH,
            format!("{url} has the SHA-256 {}, which is not the published one.", got.sha256),
        ));
    }
    file.rewind()?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_this_computer_and_nothing_remote_leads_there() {
        let [remote, local] = ["https://a.example/x/m.json", "http://127.0.0.1:9/m.json"]
            .map(|text| address(text, None).unwrap());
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
