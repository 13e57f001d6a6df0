//! Clients for addresses that may lie beyond this computer, which need TLS and proxies.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Makes a client for the host of `url`, with `timeout` as the limit on each whole request.
///
/// It trusts the certificates that the operating system trusts. It uses the proxy that the
/// environment names, unless the host is this computer.
pub fn client_for(url: &Url, timeout: Duration) -> ureq::Agent {
    let proxy = if is_loopback(url) {
        None
    } else {
        ureq::Proxy::try_from_env()
    };
    crate::common_settings(Some(timeout))
        .tls_config(tls_settings())
        .proxy(proxy)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .build()
        .new_agent()
}

/// Says whether `url` names this computer.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum groups, but builds everywhere without CMake")]
fn tls_settings() -> TlsConfig {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build()
}
