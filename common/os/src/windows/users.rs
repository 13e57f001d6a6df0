//! Telling this user from others: behind a socket, and in a folder's access list.

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use windows::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, HANDLE, HLOCAL, WIN32_ERROR};
use windows::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID, TCP_TABLE_OWNER_PID_ALL,
};
use windows::Win32::Networking::WinSock::{ADDRESS_FAMILY, AF_INET, AF_INET6};
use windows::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
    SE_FILE_OBJECT, SetNamedSecurityInfoW,
};
use windows::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorDacl, GetTokenInformation,
    PROTECTED_DACL_SECURITY_INFORMATION, PSECURITY_DESCRIPTOR, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows::Win32::System::Threading::{
    OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION,
};
use windows::core::{BOOL, HSTRING, Owned, PWSTR};

/// Whether the socket at `peer`, connected to our `local`, belongs to the user that we run as.
pub fn is_same_user(peer: SocketAddr, local: SocketAddr) -> io::Result<bool> {
    let address =
        |ip: IpAddr, port: u32| SocketAddr::new(ip.to_canonical(), u16::from_be(port as u16));
    let four = |ip: u32, port| address(Ipv4Addr::from(u32::from_be(ip)).into(), port);
    let six = |ip: [u8; 16], port| address(Ipv6Addr::from(ip).into(), port);
    let sockets = connections::<MIB_TCPROW_OWNER_PID>(AF_INET)?.into_iter().map(|row| {
        (
            four(row.dwLocalAddr, row.dwLocalPort),
            four(row.dwRemoteAddr, row.dwRemotePort),
            row.dwOwningPid,
        )
    });
    // A client may reach an IPv4 listener from an IPv6 socket.
    let mapped = connections::<MIB_TCP6ROW_OWNER_PID>(AF_INET6)
        .unwrap_or_default()
        .into_iter()
        .map(|row| {
            (
                six(row.ucLocalAddr, row.dwLocalPort),
                six(row.ucRemoteAddr, row.dwRemotePort),
                row.dwOwningPid,
            )
        });
    let caller = sockets
        .chain(mapped)
        .find(|(from, to, _)| (*from, *to) == (peer, local));
    let us = user_of(std::process::id())?;
    // Another user's process cannot even be opened.
    Ok(caller.is_some_and(|(.., pid)| user_of(pid).is_ok_and(|user| user == us)))
}

/// `Row` is the family's row structure, which is made of 32-bit words.
fn connections<Row: Copy>(family: ADDRESS_FAMILY) -> io::Result<Vec<Row>> {
    let mut table = vec![0u32; 4096];
    loop {
        let mut size = size_of_val(&*table) as u32;
        // SAFETY: the buffer comes with its size.
        let outcome = unsafe {
            GetExtendedTcpTable(
                Some(table.as_mut_ptr().cast()),
                &mut size,
                false,
                family.0.into(),
                TCP_TABLE_OWNER_PID_ALL,
                0,
            )
        };
        if WIN32_ERROR(outcome) != ERROR_INSUFFICIENT_BUFFER {
            WIN32_ERROR(outcome).ok()?;
            // SAFETY: a count is followed by the rows, which any bits are valid for.
            let (_, rows, _) = unsafe { table[1..].align_to::<Row>() };
            return Ok(rows.iter().take(table[0] as usize).copied().collect());
        }
        table = vec![0; size as usize / 2];
    }
}

/// A process's security identifier, as text.
fn user_of(pid: u32) -> io::Result<String> {
    let (mut token, mut user, mut size, mut text) =
        (HANDLE::default(), [0usize; 32], 0, PWSTR::null());
    // SAFETY: each handle and the text get an owner at once. The buffer is aligned, holds the largest identifier, and
    // outlives the pointer into it.
    unsafe {
        let process = Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid)?);
        OpenProcessToken(*process, TOKEN_QUERY, &mut token)?;
        let token = Owned::new(token);
        GetTokenInformation(
            *token,
            TokenUser,
            Some(user.as_mut_ptr().cast()),
            size_of_val(&user) as u32,
            &mut size,
        )?;
        ConvertSidToStringSidW((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid, &mut text)?;
        let _memory = Owned::new(HLOCAL(text.0.cast()));
        Ok(String::from_utf16_lossy(text.as_wide()))
    }
}

/// What is in it inherits the list. Setting that visits every file, so it is done once in a run.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    static CLOSED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let (is_new, mut closed) =
        (!folder.exists(), CLOSED.lock().unwrap_or_else(PoisonError::into_inner));
    std::fs::create_dir_all(folder)?;
    if folder
        .ancestors()
        .skip(usize::from(is_new))
        .any(|place| closed.contains(place))
    {
        return Ok(());
    }
    let only_us = HSTRING::from(format!("D:P(A;OICI;FA;;;{})", user_of(std::process::id())?));
    let (mut descriptor, mut list, mut flags) =
        (PSECURITY_DESCRIPTOR::default(), std::ptr::null_mut(), (BOOL(0), BOOL(0)));
    // SAFETY: the list points into the descriptor, which is freed after its last use.
    unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            &only_us,
            SDDL_REVISION_1,
            &mut descriptor,
            None,
        )?;
        let _memory = Owned::new(HLOCAL(descriptor.0));
        GetSecurityDescriptorDacl(descriptor, &mut flags.0, &mut list, &mut flags.1)?;
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        SetNamedSecurityInfoW(
            &HSTRING::from(folder),
            SE_FILE_OBJECT,
            parts,
            None,
            None,
            Some(list),
            None,
        )
        .ok()?;
    }
    closed.insert(folder.to_owned());
    Ok(())
}
