//! The rules for what an isolated browser may reach.
//!
//! A public address is always allowed. Any other address needs the owner's permission, and so does
//! a file. The product's own ports are never allowed.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one.
//! The *product* is Adom Bridge, with its bridges and Fusion's MCP server.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Weak};

use adom_bridge_sdk::{Class, Code, Cx, Error, Host, PermissionRequest, Result};
use adom_log::LogError;
use adom_os::network::{Scope, is_public, resolve};
use adom_protocol::bridge::{AgentLoopback, OwnsPort};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::activity::Activity;
use super::loopback::is_loopback;
use super::own_pages::FOREIGN_PAGE;
use super::redirects::Redirects;
use crate::cdp::fetch::PausedRequest;
use crate::signal::Signal;

/// The port of Fusion's MCP server, which runs any code that it is sent.
const FUSION_PORT: u16 = 27182;

/// The machine that `localhost` means in a browser.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Desktop,
    Agent,
}

/// The ports on which this bridge listens for browsers and the extension. No page may use them.
#[derive(Default)]
pub struct OwnPorts(Mutex<HashSet<u16>>);

impl OwnPorts {
    /// Closes a port to all pages.
    pub fn add(&self, port: u16) {
        self.0.lock().insert(port);
    }

    fn remove(&self, port: u16) {
        self.0.lock().remove(&port);
    }

    fn contains(&self, port: u16) -> bool {
        self.0.lock().contains(&port)
    }
}

/// The network rules of one isolated browser, with what the owner has allowed it so far.
pub struct Guard {
    /// The loopback port on which the browser's proxy listens.
    pub proxy_port: u16,
    pub activity: Activity,
    /// The route to the agent's machine, if that is what `localhost` means in this browser.
    pub(super) agent_loopback: Option<AgentLoopback>,
    pub(super) closed: Signal,
    host: Host,
    /// The addresses that are not public and that the owner has allowed, on any port.
    allowed_addresses: Mutex<HashSet<IpAddr>>,
    /// The calls in progress, whose permissions a page's `file://` requests may use.
    active_calls: Mutex<Vec<Weak<Cx>>>,
    redirects: Mutex<Redirects>,
}

impl Guard {
    /// Makes the guard of a proxy that listens on `proxy_port`.
    pub(super) fn new(host: Host, proxy_port: u16, agent_loopback: Option<AgentLoopback>) -> Self {
        host.state::<OwnPorts>().add(proxy_port);
        Self {
            proxy_port,
            activity: Activity::default(),
            agent_loopback,
            closed: Signal::default(),
            host,
            allowed_addresses: Mutex::default(),
            active_calls: Mutex::default(),
            redirects: Mutex::default(),
        }
    }

    /// Stops the proxy, and drops its connections.
    pub fn close(&self) {
        self.closed.raise();
        self.host.state::<OwnPorts>().remove(self.proxy_port);
    }

    /// Returns the machine that `localhost` means in this browser.
    pub fn localhost(&self) -> Side {
        match self.agent_loopback {
            Some(_) => Side::Agent,
            None => Side::Desktop,
        }
    }

    /// Lets pages read the files that `call` may read, for as long as that call lasts.
    pub fn register_call(&self, call: &Arc<Cx>) {
        let mut calls = self.active_calls.lock();
        calls.retain(|call| call.strong_count() > 0);
        calls.push(Arc::downgrade(call));
    }

    /// Gets permission for an address that the agent named. It may ask the owner.
    pub async fn authorize(&self, cx: &Cx, url: &Url) -> Result<()> {
        if url.scheme() == "file" {
            return authorize_file(cx, url).await;
        }
        // The owner need not be asked about an address on the agent's own machine.
        let is_on_agents_machine = self.localhost() == Side::Agent && is_loopback(url);
        if is_on_agents_machine {
            self.redirects.lock().forget_refusal(url);
            return Ok(());
        }
        // An address with no host or port, such as `about:blank`, makes no connection.
        let Some(host) = url.host_str() else {
            return Ok(());
        };
        let Some(port) = url.port_or_known_default() else {
            return Ok(());
        };

        // If the lookup fails, the browser's own request fails too and reports the cause.
        let addresses = resolve(host, port).await.or_debug("cannot look up a host");
        let mut private = addresses.unwrap_or_default();
        private.retain(|address| !is_public(address));
        if private.is_empty() {
            return Ok(());
        }
        if self.leads_to_own_port(&private).await {
            return Err(Error::new(
                Code::HUMAN_ONLY,
                "The browser never reaches the ports of Adom Bridge, its bridges or Fusion.",
            ));
        }

        let listed: Vec<String> = private.iter().map(|address| address.ip().to_string()).collect();
        let purpose = format!(
            "Let this browser's pages reach {}, on any port, until it is closed.\nopen {url}",
            listed.join(", ")
        );
        cx.need(PermissionRequest::for_class(Class::Private, purpose)).await?;
        self.allowed_addresses
            .lock()
            .extend(private.iter().map(SocketAddr::ip));
        Ok(())
    }

    /// Returns the patterns of the addresses whose requests the browser must pause for the guard.
    ///
    /// The proxy never sees a request for a file, and cannot see where a redirect came from.
    pub fn paused_patterns(&self) -> &'static [&'static str] {
        match self.localhost() {
            Side::Desktop => &["file://*"],
            Side::Agent => &["file://*", "http://*"],
        }
    }

    /// Says whether a paused request may go on. It never asks the owner.
    pub async fn allows(&self, paused: &PausedRequest) -> bool {
        let url = &paused.request.url;
        if !url.starts_with("http:") {
            return self.allows_file(url).await;
        }
        let is_allowed = self.redirects.lock().allow(paused);
        if !is_allowed {
            self.activity.record_failure(url, FOREIGN_PAGE);
        }
        is_allowed
    }

    /// Says whether a page may load a `file://` address.
    async fn allows_file(&self, url: &str) -> bool {
        let Ok(parsed) = Url::parse(url) else {
            return false;
        };
        let Ok(path) = parsed.to_file_path() else {
            return false;
        };

        let newest_call = self.active_calls.lock().iter().rev().find_map(Weak::upgrade);
        // With `quietly`, a request that would need the owner's approval is refused instead.
        let request = PermissionRequest { quietly: true, ..PermissionRequest::to_read(&path) };
        let is_allowed = match newest_call {
            Some(cx) => cx.need(request).await.is_ok(),
            None => false,
        };
        if !is_allowed {
            self.activity.record_failure(url, "it is not shared");
        }
        is_allowed
    }

    /// Says whether the owner has allowed every one of these addresses.
    pub(super) fn has_allowed(&self, addresses: &[SocketAddr]) -> bool {
        let allowed = self.allowed_addresses.lock();
        addresses.iter().all(|address| allowed.contains(&address.ip()))
    }

    /// Says whether a host's addresses lead to a port of the product. If the daemon cannot be
    /// asked, it says yes.
    pub(super) async fn leads_to_own_port(&self, addresses: &[SocketAddr]) -> bool {
        let loopback = addresses
            .iter()
            .find(|address| Scope::of(address.ip()) == Scope::Loopback);
        let Some(port) = loopback.map(SocketAddr::port) else {
            return false;
        };
        if port == FUSION_PORT || self.host.state::<OwnPorts>().contains(port) {
            return true;
        }

        let ownership = self.host.send(OwnsPort { port }).await;
        match ownership.or_warn("cannot ask the daemon about a port") {
            Some(ownership) => ownership.owned,
            None => true,
        }
    }
}

async fn authorize_file(cx: &Cx, url: &Url) -> Result<()> {
    let Ok(path) = url.to_file_path() else {
        return Err(Error::invalid("That is not the address of a file on the desktop."));
    };
    cx.need(PermissionRequest::to_read(&path)).await?;
    Ok(())
}
