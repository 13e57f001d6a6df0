//! Reading an address as people type it, with or without its scheme.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Error, Result};
use adom_log::LogError;
use url::Url;

use crate::network::is_loopback;

/// The schemes that agents may open. The browser's own pages, such as `chrome://settings`, are left
/// out because an agent could change settings there.
const ALLOWED_SCHEMES: [&str; 4] = ["http", "https", "file", "data"];
const MAX_QUOTED_LENGTH: usize = 200;

/// Parses an address that an agent gave, and refuses one that it may not open.
pub fn parse_address(typed: &str) -> Result<Url> {
    let text = typed.trim();
    let url = parse_with_scheme(text).or_else(|| parse_without_scheme(text));
    url.filter(is_allowed).map(with_real_host).ok_or_else(|| {
        let quoted = clipped(typed, MAX_QUOTED_LENGTH);
        Error::invalid(format!("{quoted:?} is not an http, https, file or data address."))
    })
}

fn parse_with_scheme(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    // `localhost:3000` parses too, as the scheme `localhost` with the path `3000`.
    let has_no_slash_after_scheme = url.cannot_be_a_base();
    let path_starts_with_digit = url.path().starts_with(|first: char| first.is_ascii_digit());
    let is_host_and_port = has_no_slash_after_scheme && path_starts_with_digit;
    if is_host_and_port { None } else { Some(url) }
}

/// Assumes https, except for this computer and for IP addresses, which seldom have certificates.
fn parse_without_scheme(text: &str) -> Option<Url> {
    let http = Url::parse(&format!("http://{text}")).ok()?;
    let is_ip_address = http.domain().is_none();
    if is_loopback(&http) || is_ip_address {
        return Some(http);
    }
    Url::parse(&format!("https://{text}")).ok()
}

/// Replaces `0.0.0.0`, which servers print as their address, with the loopback address that it
/// leads to. A browser does not say who made a request for `0.0.0.0`, so the guard would refuse it.
fn with_real_host(mut url: Url) -> Url {
    if url.host_str() == Some("0.0.0.0") {
        url.set_host(Some("127.0.0.1")).or_debug("cannot respell an address");
    }
    url
}

fn is_allowed(url: &Url) -> bool {
    ALLOWED_SCHEMES.contains(&url.scheme()) || url.as_str() == "about:blank"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_it_was_meant() {
        for (typed, meant) in [
            ("localhost:3000", "http://localhost:3000/"),
            (" a.example/b ", "https://a.example/b"),
            ("0.0.0.0:8000", "http://127.0.0.1:8000/"),
            ("10.0.0.1:81", "http://10.0.0.1:81/"),
            ("FILE:///a b", "file:///a%20b"),
        ] {
            assert_eq!(parse_address(typed).unwrap().as_str(), meant);
        }
    }

    #[test]
    fn the_browsers_own_pages_are_refused() {
        let refused = [
            "chrome://settings",
            "view-source:file:///a",
            "javascript:alert(1)",
            "about:flags",
            "",
        ];
        for typed in refused {
            assert!(parse_address(typed).is_err(), "{typed}");
        }
    }
}
