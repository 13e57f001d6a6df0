//! Connecting to a URL, directly or through the environment's proxy, with TLS if the URL needs it.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use rustls::pki_types::ServerName;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tower_service::Service;

use crate::transport::Io;

const DEFAULT_PORT: u16 = 80;
const DEFAULT_TLS_PORT: u16 = 443;

/// The address of a WebSocket server.
///
/// When one is parsed, `http` and `https` stand for `ws` and `wss`, because people paste those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// Whether the connection uses TLS.
    pub secure: bool,
    /// The host name or IP address. An IPv6 address keeps its brackets.
    pub host: String,
    /// The port that the URL names, or else the default port of its scheme.
    pub port: u16,
    /// The whole URL, with `ws` or `wss` as its scheme.
    pub url: String,
}

impl std::str::FromStr for Address {
    type Err = adom_protocol::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or_else(|| {
            adom_protocol::Error::invalid(format!(
                "{text:?} is not an address like ws://host:8765 or wss://host/proxy/8765/."
            ))
        })
    }
}

impl Address {
    fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.trim().parse().ok()?;
        let secure = match uri.scheme_str()?.to_lowercase().as_str() {
            "ws" | "http" => false,
            "wss" | "https" => true,
            _ => return None,
        };

        let authority = uri.authority()?;
        let host = authority.host();
        if host.is_empty() {
            return None;
        }
        // This fails, as it should, if the URL has a user name before the host.
        let after_host = authority.as_str().strip_prefix(host)?;
        let port = match after_host {
            "" if secure => DEFAULT_TLS_PORT,
            "" => DEFAULT_PORT,
            _ => authority.port_u16()?,
        };

        let scheme = if secure { "wss" } else { "ws" };
        let path = uri.path_and_query()?;
        let url = format!("{scheme}://{authority}{path}");
        Some(Self { secure, host: host.to_owned(), port, url })
    }

    /// Returns the host without the brackets of an IPv6 address.
    pub fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    /// Says whether the address is unencrypted and on this machine, so needs no TLS and no proxy.
    pub fn is_plain_loopback(&self) -> bool {
        !self.secure && is_loopback(self.bare_host())
    }

    /// Opens the byte stream on which a WebSocket to this address can be started.
    pub async fn connect(&self) -> io::Result<Box<dyn Io>> {
        let tcp = self.connect_tcp().await?;
        if !self.secure {
            return Ok(Box::new(tcp));
        }

        let host = self.bare_host().to_owned();
        let server_name = ServerName::try_from(host).map_err(io::Error::other)?;
        let config = tls_config().map_err(io::Error::other)?;
        let connector = TlsConnector::from(Arc::new(config));
        let tls = connector.connect(server_name, tcp).await?;
        Ok(Box::new(tls))
    }

    async fn connect_tcp(&self) -> io::Result<TcpStream> {
        // The connectors only open TCP to the host and port, so this scheme does not turn on TLS.
        let destination = self.with_scheme("https")?;
        let mut connector = HttpConnector::new();
        connector.enforce_http(false);
        connector.set_nodelay(true);

        let Some(proxy) = self.proxy()? else {
            return match connector.call(destination).await {
                Ok(stream) => Ok(stream.into_inner()),
                Err(error) => Err(io::Error::other(root_cause(&error))),
            };
        };

        let mut tunnel = Tunnel::new(proxy.uri().clone(), connector);
        if let Some(credentials) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(credentials.clone());
        }
        match tunnel.call(destination).await {
            Ok(stream) => Ok(stream.into_inner()),
            Err(error) => {
                let message = format!("proxy {}: {}", proxy.uri(), root_cause(&error));
                Err(io::Error::other(message))
            }
        }
    }

    /// Returns the proxy that the environment names for this address, if there is one.
    ///
    /// The HTTPS proxy is preferred even without TLS, because a WebSocket needs `CONNECT`.
    fn proxy(&self) -> io::Result<Option<Intercept>> {
        if self.is_plain_loopback() {
            return Ok(None);
        }
        let proxies = Matcher::from_env();
        let https_proxy = proxies.intercept(&self.with_scheme("https")?);
        if self.secure {
            return Ok(https_proxy);
        }
        let http_proxy = proxies.intercept(&self.with_scheme("http")?);
        Ok(https_proxy.or(http_proxy))
    }

    /// Returns the host and the port as a URI with the given scheme.
    fn with_scheme(&self, scheme: &str) -> io::Result<Uri> {
        let text = format!("{scheme}://{}:{}", self.host, self.port);
        Uri::try_from(text).map_err(io::Error::other)
    }
}

/// Says whether `host`, a name or an IP address without brackets, stands for this machine.
pub fn is_loopback(host: &str) -> bool {
    if host.eq_ignore_ascii_case("localhost") {
        return true;
    }
    host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum groups, but builds for every platform without CMake"
)]
fn tls_config() -> Result<rustls::ClientConfig, rustls::Error> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_platform_verifier()?
        .with_no_client_auth();
    Ok(config)
}

/// Returns the message of the innermost error, which is where the connector keeps the useful part.
fn root_cause(mut error: &(dyn std::error::Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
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
            assert_eq!(address.url, url);
            assert_eq!(address.port, port);
        }
    }

    #[test]
    fn malformed_addresses_are_refused() {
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
