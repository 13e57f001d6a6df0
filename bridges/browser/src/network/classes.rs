//! Whose an address is.

use std::net::{IpAddr, Ipv4Addr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Loopback,
    /// A private network, a cloud's metadata service, or anything else that the internet does not route.
    Local,
    Public,
}

pub fn place_of(address: IpAddr) -> Place {
    let v6 = match address.to_canonical() {
        address if address.is_loopback() || address.is_unspecified() => return Place::Loopback,
        IpAddr::V4(v4) => return place_of_v4(v4),
        IpAddr::V6(v6) => v6,
    };
    // A translator would carry these to the IPv4 address inside them.
    let carried = |high: u16, low: u16| {
        place_of_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
    };
    match v6.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => carried(high, low),
        [0x2001, 0 | 0xdb8, ..] => Place::Local,
        [0x2000..0x4000, ..] => Place::Public,
        _ => Place::Local,
    }
}

fn place_of_v4(address: Ipv4Addr) -> Place {
    match address.octets() {
        [0 | 10 | 127 | 224..=255, ..]
        | [100, 64..128, ..]
        | [169, 254, ..]
        | [172, 16..32, ..]
        | [192, 168, ..]
        | [192, 0, 0, _]
        | [198, 18 | 19, ..] => Place::Local,
        // Azure serves its machines' secrets at a public address.
        [168, 63, 129, 16] => Place::Local,
        _ => Place::Public,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_private_address_is_known() {
        for (place, addresses) in [
            (Place::Loopback, "127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 ::ffff:127.0.0.1"),
            (
                Place::Local,
                "10.1.1.1 172.16.0.1 172.31.255.255 192.168.0.1 169.254.169.254 100.64.0.1 0.1.2.3 224.0.0.1 255.255.255.255 168.63.129.16",
            ),
            (
                Place::Local,
                "fe80::1 fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 2002:c0a8:1:: 2001::1",
            ),
            (
                Place::Public,
                "1.1.1.1 172.15.0.1 172.32.0.1 100.128.0.1 ::ffff:8.8.8.8 64:ff9b::808:808 2606:4700::1111",
            ),
        ] {
            addresses.split(' ').for_each(|address| {
                assert_eq!(place_of(address.parse().unwrap()), place, "{address}")
            });
        }
    }
}
