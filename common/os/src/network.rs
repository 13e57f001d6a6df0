//! Sorting addresses into this computer's, a local network's and the internet's, and connecting
//! to them.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use futures_util::future::select_ok;
use tokio::net::TcpStream;
use tokio::time::sleep;

/// How many of a host's addresses are tried.
const MAX_ATTEMPTS: usize = 16;
/// How long after one address the next one is tried.
const ATTEMPT_STAGGER: Duration = Duration::from_millis(200);

/// How far from this computer an address lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// This computer.
    Loopback,
    /// A private network, a cloud's metadata service, or whatever else the internet does not route.
    Local,
    /// The internet.
    Public,
}

impl Scope {
    /// Returns the scope of an address, however it is spelt.
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            address if address.is_loopback() || address.is_unspecified() => Self::Loopback,
            IpAddr::V4(address) => Self::of_ipv4(address),
            IpAddr::V6(address) => Self::of_ipv6(address),
        }
    }

    fn of_ipv4(address: Ipv4Addr) -> Self {
        match address.octets() {
            // Private networks.
            [10, ..] | [172, 16..32, ..] | [192, 168, ..] => Self::Local,
            // Carrier-grade NAT, and link-local addresses, where clouds serve their metadata.
            [100, 64..128, ..] | [169, 254, ..] => Self::Local,
            // Reserved, multicast and benchmarking ranges.
            [0 | 224..=255, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] => Self::Local,
            // A loopback address gets here only when `of_ipv6` finds it inside a gateway's address.
            // It then means that gateway, and not this computer.
            [127, ..] => Self::Local,
            // Azure serves its machines' secrets at a public address.
            [168, 63, 129, 16] => Self::Local,
            _ => Self::Public,
        }
    }

    fn of_ipv6(address: Ipv6Addr) -> Self {
        match address.segments() {
            // NAT64 and 6to4 gateways forward these to the IPv4 address inside them.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                let bits = (u32::from(high) << 16) | u32::from(low);
                Self::of_ipv4(Ipv4Addr::from_bits(bits))
            }
            // Teredo tunnels, and the range for documentation.
            [0x2001, 0 | 0xdb8, ..] => Self::Local,
            // The range from which public IPv6 addresses are given out.
            [0x2000..0x4000, ..] => Self::Public,
            _ => Self::Local,
        }
    }
}

/// Says whether an address leads out to the internet.
///
/// This computer's own public address does not count as public, because the computer's services
/// listen on that address too.
pub fn is_public(address: &SocketAddr) -> bool {
    if Scope::of(address.ip()) != Scope::Public {
        return false;
    }
    // A socket can be bound only to an address of this computer.
    let any_free_port = 0;
    let is_this_computer = UdpSocket::bind((address.ip(), any_free_port)).is_ok();
    !is_this_computer && !is_ipv6_neighbour(address)
}

/// Says whether an address is on this computer's own IPv6 network. Such a network's devices have
/// addresses that look public, and that share their first 64 bits with this computer's.
fn is_ipv6_neighbour(address: &SocketAddr) -> bool {
    let IpAddr::V6(other) = address.ip().to_canonical() else { return false };
    let Ok(IpAddr::V6(own)) = own_address_towards(address) else { return false };
    own.segments()[..4] == other.segments()[..4]
}

/// Asks the system which of its IPv6 addresses it would send from. Nothing is sent.
fn own_address_towards(address: &SocketAddr) -> io::Result<IpAddr> {
    let any_free_port = 0;
    let socket = UdpSocket::bind((Ipv6Addr::UNSPECIFIED, any_free_port))?;
    socket.connect(address)?;
    Ok(socket.local_addr()?.ip())
}

/// Looks up the addresses of a host. As in a browser, `localhost` and its subdomains are loopback.
pub async fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let name = host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    if is_localhost(&name) {
        return Ok(vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]);
    }
    let addresses = tokio::net::lookup_host((name, port)).await?;
    Ok(addresses.collect())
}

/// Says whether a host name, in lower case, always means this computer.
pub fn is_localhost(name: &str) -> bool {
    name == "localhost" || name.ends_with(".localhost")
}

/// Connects to whichever address answers first, so that a dead IPv6 route does not hold up IPv4.
pub async fn connect_to_any(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    if addresses.is_empty() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut attempts = Vec::new();
    let mut delay = Duration::ZERO;
    for address in addresses.into_iter().take(MAX_ATTEMPTS) {
        attempts.push(Box::pin(connect_after(delay, address)));
        delay += ATTEMPT_STAGGER;
    }
    let (stream, _other_attempts) = select_ok(attempts).await?;
    Ok(stream)
}

async fn connect_after(delay: Duration, address: SocketAddr) -> io::Result<TcpStream> {
    // Even a sleep of zero would wait for the timer's next tick.
    if !delay.is_zero() {
        sleep(delay).await;
    }
    TcpStream::connect(address).await
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the scope of each address in a list that is separated by spaces.
    fn assert_scope(expected: Scope, addresses: &str) {
        for address in addresses.split(' ') {
            assert_eq!(Scope::of(address.parse().unwrap()), expected, "{address}");
        }
    }

    #[test]
    fn every_spelling_of_this_computer_is_loopback() {
        assert_scope(Scope::Loopback, "127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 ::ffff:127.0.0.1");
    }

    #[test]
    fn every_spelling_of_a_private_address_is_local() {
        assert_scope(Scope::Local, "10.1.1.1 172.16.0.1 172.31.255.255 192.168.0.1");
        assert_scope(Scope::Local, "169.254.169.254 100.64.0.1 168.63.129.16");
        assert_scope(Scope::Local, "0.1.2.3 224.0.0.1 255.255.255.255");
        assert_scope(Scope::Local, "fe80::1 fd00:ec2::254 ff02::1 2001::1");
        assert_scope(Scope::Local, "::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 2002:c0a8:1::");
    }

    #[test]
    fn the_neighbours_of_private_ranges_are_public() {
        assert_scope(Scope::Public, "1.1.1.1 172.15.0.1 172.32.0.1 100.128.0.1");
        assert_scope(Scope::Public, "::ffff:8.8.8.8 64:ff9b::808:808 2606:4700::1111");
    }
}
