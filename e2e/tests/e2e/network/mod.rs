//! The link, the relay and tunnels, through real proxies and ssh.

mod faults;
mod link;
mod relay;
mod tunnels;
