//! The system calls that go to the supervisor, and what each one's arguments mean.
//!
//! x86 has an old and a new form of most of them, such as `mkdir` and `mkdirat`. Both decode to the
//! same [`Call`].

use adom_os::seccomp::Notification;

/// An open with any of these flags can change a file. No other open is supervised.
pub const WRITING_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// Linux 6.6 added this call, with the same number on every processor.
const SYS_FCHMODAT2: i64 = 452;

/// A system call that opens a file, and the position of its flags among its arguments.
pub struct Open {
    pub number: i64,
    pub flags_argument: usize,
}

pub const OPENS: &[Open] = &[
    Open { number: libc::SYS_openat, flags_argument: 2 },
    #[cfg(target_arch = "x86_64")]
    Open { number: libc::SYS_open, flags_argument: 1 },
];

/// The calls that are supervised whatever their arguments are.
pub const SUPERVISED: &[i64] = &[
    libc::SYS_connect,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_linkat,
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_renameat2,
    libc::SYS_symlinkat,
    libc::SYS_truncate,
    libc::SYS_unlinkat,
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    libc::SYS_renameat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_creat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_link,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mkdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rename,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rmdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_symlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_unlink,
];

/// A path, as a system call gives it.
#[derive(Clone, Copy)]
pub struct PathArgument {
    /// The descriptor of the folder that a relative path starts from, or `AT_FDCWD`.
    pub base: i32,
    /// Where the path's text is in the caller's memory.
    pub address: u64,
}

/// What a supervised system call asks for.
#[derive(Clone, Copy)]
pub enum Call {
    File(FileCall),
    /// Connecting a socket to the address of `length` bytes that is at `address` in memory.
    Connect {
        socket: i32,
        address: u64,
        length: usize,
    },
}

/// A call that changes a file or a folder.
#[derive(Clone, Copy)]
pub enum FileCall {
    Open {
        path: PathArgument,
        flags: i32,
        mode: u32,
    },
    Truncate {
        path: PathArgument,
        length: u64,
    },
    MakeFolder {
        path: PathArgument,
        mode: u32,
    },
    MakeSpecialFile {
        path: PathArgument,
    },
    /// `target` is where the link's content is in the caller's memory.
    MakeLink {
        path: PathArgument,
        target: u64,
    },
    HardLink {
        from: PathArgument,
        to: PathArgument,
        flags: i32,
    },
    Rename {
        from: PathArgument,
        to: PathArgument,
        flags: u32,
    },
    Remove {
        path: PathArgument,
        flags: i32,
    },
    ChangeMode {
        path: PathArgument,
    },
    ChangeModeOfOpenFile {
        descriptor: i32,
    },
}

impl Call {
    /// Decodes a notification. Returns `None` for a call that the filter should not have sent.
    pub fn decode(notification: &Notification) -> Option<Self> {
        let Notification { number, arguments, .. } = *notification;
        if number == libc::SYS_connect {
            let [socket, address, length, ..] = arguments;
            return Some(Self::Connect { socket: socket as i32, address, length: length as usize });
        }
        let call =
            decode_new_form(number, arguments).or_else(|| decode_old_form(number, arguments));
        call.map(Self::File)
    }
}

fn decode_new_form(number: i64, arguments: [u64; 6]) -> Option<FileCall> {
    let [first, second, third, fourth, fifth, _] = arguments;
    let path = at(first, second);
    let call = match number {
        libc::SYS_openat => FileCall::Open { path, flags: third as i32, mode: fourth as u32 },
        libc::SYS_truncate => FileCall::Truncate { path: plain(first), length: second },
        libc::SYS_mkdirat => FileCall::MakeFolder { path, mode: third as u32 },
        libc::SYS_mknodat => FileCall::MakeSpecialFile { path },
        libc::SYS_symlinkat => FileCall::MakeLink { path: at(second, third), target: first },
        libc::SYS_linkat => {
            FileCall::HardLink { from: path, to: at(third, fourth), flags: fifth as i32 }
        }
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        libc::SYS_renameat => FileCall::Rename { from: path, to: at(third, fourth), flags: 0 },
        libc::SYS_renameat2 => {
            FileCall::Rename { from: path, to: at(third, fourth), flags: fifth as u32 }
        }
        libc::SYS_unlinkat => FileCall::Remove { path, flags: third as i32 },
        libc::SYS_fchmodat | SYS_FCHMODAT2 => FileCall::ChangeMode { path },
        libc::SYS_fchmod => FileCall::ChangeModeOfOpenFile { descriptor: first as i32 },
        _ => return None,
    };
    Some(call)
}

#[cfg(target_arch = "x86_64")]
fn decode_old_form(number: i64, arguments: [u64; 6]) -> Option<FileCall> {
    let [first, second, third, ..] = arguments;
    let path = plain(first);
    let call = match number {
        libc::SYS_open => FileCall::Open { path, flags: second as i32, mode: third as u32 },
        libc::SYS_creat => {
            let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;
            FileCall::Open { path, flags, mode: second as u32 }
        }
        libc::SYS_mkdir => FileCall::MakeFolder { path, mode: second as u32 },
        libc::SYS_symlink => FileCall::MakeLink { path: plain(second), target: first },
        libc::SYS_link => FileCall::HardLink { from: path, to: plain(second), flags: 0 },
        libc::SYS_rename => FileCall::Rename { from: path, to: plain(second), flags: 0 },
        libc::SYS_unlink => FileCall::Remove { path, flags: 0 },
        libc::SYS_rmdir => FileCall::Remove { path, flags: libc::AT_REMOVEDIR },
        libc::SYS_chmod => FileCall::ChangeMode { path },
        _ => return None,
    };
    Some(call)
}

#[cfg(not(target_arch = "x86_64"))]
fn decode_old_form(_number: i64, _arguments: [u64; 6]) -> Option<FileCall> {
    None
}

/// Describes a path that starts from the folder with the descriptor `base`.
fn at(base: u64, address: u64) -> PathArgument {
    PathArgument { base: base as i32, address }
}

/// Describes a path that starts from the caller's working folder.
fn plain(address: u64) -> PathArgument {
    PathArgument { base: libc::AT_FDCWD, address }
}
