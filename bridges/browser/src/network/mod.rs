//! The guard on an isolated browser's network.
//!
//! The browser reaches everything through a SOCKS proxy of the bridge. The proxy looks a name up,
//! checks the addresses, and connects to those very addresses. So redirects, scripts, and names
//! whose answers change all meet the same rules.
//!
//! - `scope` says whether an address is loopback, local or public.
//! - `activity` records the hosts that were asked for and the requests that failed.
//! - `guard` holds the rules, and asks the owner when an address needs permission.
//! - `proxy` accepts the browser's connections, and `socks` reads its requests.

mod activity;
mod guard;
mod proxy;
mod scope;
mod socks;

pub use guard::{Guard, OwnPorts, Side};
pub use proxy::start_proxy;
pub use scope::is_loopback;
