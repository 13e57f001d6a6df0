//! The link, the relay and tunnels, with real proxies, ssh and curl.

mod access;
mod downloads;
mod faults;
mod link;
mod pairing;
mod relay;
mod targets;
mod tls_proxy;
mod tunnel_clients;
mod tunnel_faults;
mod tunnel_support;
mod tunnels;
