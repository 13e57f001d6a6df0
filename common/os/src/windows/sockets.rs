//! The user behind a local TCP connection, from the system's tables of sockets.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use adom_log::LogError;
use windows::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, WIN32_ERROR};
use windows::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID, TCP_TABLE_OWNER_PID_ALL,
};
use windows::Win32::Networking::WinSock::{ADDRESS_FAMILY, AF_INET, AF_INET6};

use super::users::{own_user, user_of};

const INITIAL_TABLE_WORDS: usize = 4096;

/// Says whether the socket at `peer`, connected to our `local`, belongs to the user that we run as.
pub fn is_same_user(peer: SocketAddr, local: SocketAddr) -> io::Result<bool> {
    let mut sockets = ipv4_sockets()?;
    // A client may reach an IPv4 listener from an IPv6 socket.
    if let Some(more) = ipv6_sockets().or_debug("cannot list the IPv6 sockets") {
        sockets.extend(more);
    }
    let own_user = own_user()?;

    let caller = sockets
        .iter()
        .find(|socket| socket.source == peer && socket.target == local);
    let Some(caller) = caller else { return Ok(false) };
    // Another user's process cannot even be opened.
    let Ok(user) = user_of(caller.pid) else { return Ok(false) };
    Ok(user == own_user)
}

struct Socket {
    source: SocketAddr,
    target: SocketAddr,
    /// The process that holds the socket.
    pid: u32,
}

fn ipv4_sockets() -> io::Result<Vec<Socket>> {
    let table = read_table(AF_INET)?;
    // SAFETY: this row structure is made of 32-bit numbers.
    let rows = unsafe { rows_of::<MIB_TCPROW_OWNER_PID>(&table) };
    let sockets = rows.map(|row| Socket {
        source: address(ipv4(row.dwLocalAddr), row.dwLocalPort),
        target: address(ipv4(row.dwRemoteAddr), row.dwRemotePort),
        pid: row.dwOwningPid,
    });
    Ok(sockets.collect())
}

fn ipv6_sockets() -> io::Result<Vec<Socket>> {
    let table = read_table(AF_INET6)?;
    // SAFETY: this row structure is made of bytes and 32-bit numbers.
    let rows = unsafe { rows_of::<MIB_TCP6ROW_OWNER_PID>(&table) };
    let sockets = rows.map(|row| Socket {
        source: address(ipv6(row.ucLocalAddr), row.dwLocalPort),
        target: address(ipv6(row.ucRemoteAddr), row.dwRemotePort),
        pid: row.dwOwningPid,
    });
    Ok(sockets.collect())
}

fn ipv4(in_network_order: u32) -> IpAddr {
    Ipv4Addr::from(u32::from_be(in_network_order)).into()
}

/// Converts an IPv6 address. If it only wraps an IPv4 address, this returns the IPv4 address.
fn ipv6(octets: [u8; 16]) -> IpAddr {
    Ipv6Addr::from(octets).to_canonical()
}

fn address(ip: IpAddr, port_in_network_order: u32) -> SocketAddr {
    SocketAddr::new(ip, u16::from_be(port_in_network_order as u16))
}

/// Reads the IPv4 or IPv6 table of sockets, as 32-bit words: the number of rows, and then the rows.
fn read_table(family: ADDRESS_FAMILY) -> io::Result<Vec<u32>> {
    let should_sort = false;
    let reserved = 0;
    let mut table = vec![0u32; INITIAL_TABLE_WORDS];
    loop {
        let mut size = size_of_val(table.as_slice()) as u32;
        // SAFETY: the buffer comes with its size in bytes.
        let status = WIN32_ERROR(unsafe {
            GetExtendedTcpTable(
                Some(table.as_mut_ptr().cast()),
                &raw mut size,
                should_sort,
                family.0.into(),
                TCP_TABLE_OWNER_PID_ALL,
                reserved,
            )
        });
        if status != ERROR_INSUFFICIENT_BUFFER {
            status.ok()?;
            return Ok(table);
        }

        // The table may grow before the next attempt, so this is twice what it needs at present.
        let needed_words = size as usize / size_of::<u32>();
        table = vec![0; 2 * needed_words];
    }
}

/// Returns the rows of a table from [`read_table`].
///
/// # Safety
///
/// Any bits must be valid for `Row`.
unsafe fn rows_of<'a, Row: 'a>(table: &'a [u32]) -> impl Iterator<Item = &'a Row> {
    let count = table[0] as usize;
    // SAFETY: the caller vouches for the type.
    let (_, rows, _) = unsafe { table[1..].align_to::<Row>() };
    rows.iter().take(count)
}
