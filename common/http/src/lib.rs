//! This crate sets up every HTTP client of the project, so that all follow the same rules.
//!
//! A client follows no redirect, and hands back a response of any status: the caller decides what
//! a redirect or a 404 means. It keeps its connections open, so make one and use it many times.

#[cfg(feature = "internet")]
mod internet;

use std::time::Duration;

#[cfg(feature = "internet")]
pub use internet::{client_for, is_loopback};
use ureq::config::{Config, ConfigBuilder};
use ureq::typestate::AgentScope;

/// Makes a client for a port of this computer. It never goes through a proxy.
///
/// `timeout` limits each request as a whole. With `None`, a request may take any time.
pub fn loopback_client(timeout: Option<Duration>) -> ureq::Agent {
    common_settings(timeout).proxy(None).build().new_agent()
}

fn common_settings(timeout: Option<Duration>) -> ConfigBuilder<AgentScope> {
    Config::builder()
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(timeout)
}
