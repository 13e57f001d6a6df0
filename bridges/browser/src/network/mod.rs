//! The guard on the network of an *isolated* browser, which is one that the bridge launched.
//!
//! The browser reaches everything through a SOCKS proxy of the bridge. The proxy looks a name up,
//! checks the addresses, and connects to those very addresses. So the same rules hold for a
//! redirect, for a script's request, and for a name whose addresses change between lookups.
//!
//! - `loopback` says whether an address names this computer.
//! - `activity` records the hosts that were asked for and the requests that failed.
//! - `guard` holds the rules, and asks the owner when an address needs permission.
//! - `own_pages` and `redirects` keep other sites away from the agent's loopback.
//! - `proxy` accepts the browser's connections, and `socks` reads its requests.

mod activity;
mod guard;
mod loopback;
mod own_pages;
mod proxy;
mod redirects;
mod socks;

pub use guard::{Guard, OwnPorts, Side};
pub use loopback::is_loopback;
pub use proxy::start_proxy;
