//! Reaching a URL: directly or through the environment's proxy, with TLS where the scheme asks for it.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use rustls::pki_types::ServerName;
use rustls_platform_verifier::BuilderVerifierExt;
use tower_service::Service;

use crate::Io;

/// A WebSocket address. `http` and `https` stand for `ws` and `wss`, as people paste those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub secure: bool,
    /// An IPv6 address keeps its brackets.
    pub host: String,
    pub port: u16,
    pub url: String,
}

impl std::str::FromStr for Address {
    type Err = adom_protocol::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let uri: Uri = text.trim().parse().ok()?;
            let secure = match uri.scheme_str()?.to_lowercase().as_str() {
                "ws" | "http" => false,
                "wss" | "https" => true,
                _ => return None,
            };
            let (authority, path) = (uri.authority()?, uri.path_and_query()?);
            let host = Some(authority.host()).filter(|host| !host.is_empty())?;
            let port = match authority.as_str().strip_prefix(host)? {
                "" if secure => 443,
                "" => 80,
                _ => authority.port_u16()?,
            };
            let url = format!("{}://{authority}{path}", if secure { "wss" } else { "ws" });
            Some(Self { secure, host: host.to_owned(), port, url })
        };
        parse().ok_or_else(|| {
            adom_protocol::Error::invalid(format!(
                "{text:?} is not an address like ws://host:8765 or wss://host/proxy/8765/."
            ))
        })
    }
}

impl Address {
    pub fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    /// Unencrypted and on this machine, so that neither TLS nor a proxy has a part in it.
    pub fn is_plain_loopback(&self) -> bool {
        !self.secure && is_loopback(self.bare_host())
    }

    pub async fn connect(&self) -> io::Result<Box<dyn Io>> {
        let endpoint = |scheme| {
            Uri::try_from(format!("{scheme}://{}:{}", self.host, self.port))
                .map_err(io::Error::other)
        };
        let (target, proxies) = (endpoint("https")?, Matcher::from_env());
        let proxy = match (self.secure, self.is_plain_loopback()) {
            (true, _) => proxies.intercept(&target),
            (false, false) => proxies.intercept(&target).or(proxies.intercept(&endpoint("http")?)),
            (false, true) => None,
        };
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let stream = match proxy {
            None => tcp.call(target).await.map_err(|cause| explained("", &cause))?,
            Some(proxy) => {
                let mut tunnel = Tunnel::new(proxy.uri().clone(), tcp);
                if let Some(credentials) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(credentials.clone());
                }
                tunnel
                    .call(target)
                    .await
                    .map_err(|cause| explained(&format!("proxy {}: ", proxy.uri()), &cause))?
            }
        };
        if !self.secure {
            return Ok(Box::new(stream.into_inner()));
        }
        let name = ServerName::try_from(self.bare_host().to_owned()).map_err(io::Error::other)?;
        let tls =
            tokio_rustls::TlsConnector::from(Arc::new(tls_config().map_err(io::Error::other)?));
        Ok(Box::new(tls.connect(name, stream.into_inner()).await?))
    }
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum groups, but builds for every platform without CMake"
)]
fn tls_config() -> Result<rustls::ClientConfig, rustls::Error> {
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::ring::default_provider(),
    ));
    Ok(builder
        .with_safe_default_protocol_versions()?
        .with_platform_verifier()?
        .with_no_client_auth())
}

/// The connector's errors keep the useful part in their sources.
fn explained(prefix: &str, cause: &(dyn std::error::Error + 'static)) -> io::Error {
    let root = std::iter::successors(Some(cause), |cause| cause.source())
        .last()
        .unwrap_or(cause);
    io::Error::other(format!("{prefix}{root}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_paste_them() {
        for (text, url, port) in [
            (" https://box.example/proxy/8765/ ", "wss://box.example/proxy/8765/", 443),
            ("ws://[::1]:8765", "ws://[::1]:8765/", 8765),
            ("HTTP://box", "ws://box/", 80),
        ] {
            let address: Address = text.parse().unwrap();
            assert_eq!((address.url.as_str(), address.port), (url, port));
        }
        for text in [
            "box:8765",
            "ftp://box",
            "ws://",
            "ws://box:99999",
            "ws://user@box",
            "ws://box/\r\nX: y",
        ] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
