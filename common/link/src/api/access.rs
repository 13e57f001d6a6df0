//! Checks on who is making an HTTP request.

use adom_protocol::{Code, Error, Result};
use http::uri::Authority;
use http::{HeaderMap, header};

use crate::dial::is_loopback;

/// Returns the token in a request's `Authorization: Bearer` header.
pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let authorization = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = authorization.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    Some(token.trim())
}

/// Fails if a request may come from a web page.
///
/// Listening only on loopback does not keep web pages out. Any page can send requests to a loopback
/// address, or can make its own host name resolve to one.
pub fn refuse_web_pages(headers: &HeaderMap, has_valid_token: bool) -> Result<()> {
    if is_from_web_page(headers) {
        return Err(Error::new(Code::FORBIDDEN, "Web pages may not use this API."));
    }
    // A page whose host name resolves to loopback still sends that name as `Host`. Such a page
    // does not know the token, so a caller that has the token may use any host name.
    let is_host_acceptable = has_valid_token || is_addressed_to_loopback(headers);
    if !is_host_acceptable {
        let message = "Without a token, this API answers only to 127.0.0.1 or localhost.";
        return Err(Error::new(Code::FORBIDDEN, message));
    }
    Ok(())
}

fn is_from_web_page(headers: &HeaderMap) -> bool {
    // A browser sends `none` when its user typed the address.
    let is_from_a_site = headers.get("sec-fetch-site").is_some_and(|site| site != "none");
    is_from_a_site || headers.contains_key(header::ORIGIN)
}

fn is_addressed_to_loopback(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST) else { return false };
    let Ok(authority) = Authority::try_from(host.as_bytes()) else { return false };
    is_loopback(authority.host().trim_matches(['[', ']']))
}
