//! Telling from its spelling alone whether an address names this computer.

use adom_os::network::{Scope, is_localhost};
use url::{Host, Url};

/// Says whether a URL names this computer, without looking its host up.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => is_localhost(name),
        Some(Host::Ipv4(address)) => Scope::of(address.into()) == Scope::Loopback,
        Some(Host::Ipv6(address)) => Scope::of(address.into()) == Scope::Loopback,
        None => false,
    }
}

/// Says whether a bare host name or IP address names this computer, without looking it up.
pub fn is_loopback_host(host: &str) -> bool {
    let as_name_or_ipv4 = Url::parse(&format!("http://{host}"));
    // In a URL, an IPv6 address needs brackets.
    let url = as_name_or_ipv4.or_else(|_| Url::parse(&format!("http://[{host}]")));
    url.is_ok_and(|url| is_loopback(&url))
}
