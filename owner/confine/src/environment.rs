//! The environment variables of a confined command.
//!
//! The daemon's own environment may hold any secret under any name. So a command inherits only the
//! variables that are listed here.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::toolchains::PLACE_VARIABLES;

/// The variables that say who the user is, and how programs should behave.
const INHERITED: &[&str] = &[
    "AR",
    "CC",
    "CFLAGS",
    "CURL_CA_BUNDLE",
    "CXX",
    "CXXFLAGS",
    "GIT_SSL_CAINFO",
    "LANG",
    "LANGUAGE",
    "LDFLAGS",
    "LOGNAME",
    "MAKEFLAGS",
    "NODE_EXTRA_CA_CERTS",
    "PATH",
    "PIP_CERT",
    "PKG_CONFIG_PATH",
    "REQUESTS_CA_BUNDLE",
    "RUSTUP_TOOLCHAIN",
    "SHELL",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TZ",
    "USER",
];
/// The variables that lead to the desktop, which the daemon sets for its other commands.
const DESKTOP_VARIABLES: &[&str] = &[
    "AT_SPI_BUS_ADDRESS",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
];
/// The variables that move a tool's cache out of the home folder, each with the cache's name.
const CACHE_VARIABLES: &[(&str, &str)] = &[
    ("CARGO_HOME", "cargo"),
    ("CCACHE_DIR", "ccache"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", "gradle"),
    ("PLATFORMIO_CORE_DIR", "platformio"),
    ("XDG_CACHE_HOME", "xdg"),
    ("XDG_STATE_HOME", "state"),
    ("npm_config_cache", "npm"),
];
const PROXY_VARIABLES: &[&str] = &["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
/// A command reaches its own servers directly.
const OWN_LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// The places that a command has to itself, as it sees them.
pub struct OwnPlaces<'a> {
    /// The owner's home folder, which is read-only and nearly empty for the command.
    pub user_home: &'a Path,
    pub temp: &'a Path,
    pub caches: &'a Path,
    /// The loopback port of its proxy.
    pub proxy_port: u16,
}

/// Makes the whole environment of `command`.
pub fn of(command: &Command, own: &OwnPlaces<'_>) -> BTreeMap<OsString, OsString> {
    let mut variables: BTreeMap<_, _> =
        std::env::vars_os().filter(|(name, _)| is_inherited(name)).collect();
    let mut set = |name: &str, value: &OsStr| variables.insert(name.into(), value.to_owned());

    set("HOME", own.user_home.as_os_str());
    set("TMPDIR", own.temp.as_os_str());
    for (name, cache) in CACHE_VARIABLES {
        set(name, own.caches.join(cache).as_os_str());
    }
    let proxy = format!("http://127.0.0.1:{}", own.proxy_port);
    for name in PROXY_VARIABLES {
        set(name, proxy.as_ref());
    }
    set("NO_PROXY", OWN_LOOPBACK.as_ref());
    set("no_proxy", OWN_LOOPBACK.as_ref());
    // Node's own `fetch` ignores the proxy without this.
    set("NODE_USE_ENV_PROXY", "1".as_ref());

    for (name, value) in command.get_envs() {
        let leads_to_desktop = DESKTOP_VARIABLES.iter().any(|desktop| name == *desktop);
        if let Some(value) = value
            && !leads_to_desktop
        {
            variables.insert(name.to_owned(), value.to_owned());
        }
    }
    variables
}

fn is_inherited(name: &OsStr) -> bool {
    let Some(name) = name.to_str() else { return false };
    INHERITED.contains(&name) || PLACE_VARIABLES.contains(&name) || name.starts_with("LC_")
}
