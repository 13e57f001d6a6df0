//! The seccomp filter, which picks the system calls that go to the supervisor or are refused.
//!
//! A filter is a program in the kernel's small language, BPF. It has one register, and a jump gives
//! the number of instructions to skip. Here it is a list of rules, each for one system call.

use std::mem::offset_of;

use libc::{seccomp_data, sock_filter};

use super::syscall::{OPENS, SUPERVISED, WRITING_FLAGS};

/// The value of `AUDIT_ARCH` for this processor. On any other, every call fails, and so the probe.
const ARCHITECTURE: u32 = if cfg!(target_arch = "aarch64") {
    0xC000_00B7
} else {
    0xC000_003E
};
/// The calls of x86's x32 interface have numbers from this one up.
const FIRST_X32_NUMBER: u32 = 0x4000_0000;
/// The bits of a socket's type, without flags such as `SOCK_CLOEXEC`.
const SOCKET_TYPE_MASK: u32 = 0xF;
/// The bits of an `ioctl` request that say which driver it is for.
const REQUEST_FAMILY_MASK: u32 = 0xFF00;
/// Those bits for Btrfs and for bcachefs.
const SUBVOLUME_FAMILIES: [u32; 2] = [0x9400, 0xBC00];

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const SUPERVISE: u32 = libc::SECCOMP_RET_USER_NOTIF;
/// Programs take this error to mean an older kernel, and find another way.
const PRETEND_MISSING: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
const FORBID: u32 = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;

const MISSING: &[i64] = &[
    // These two would open files and connect where this filter cannot see it.
    libc::SYS_io_uring_setup,
    libc::SYS_openat2,
    // The kernel's keyrings hold the owner's secrets, and no namespace hides them.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_bpf,
    // Its flags are in memory, where a filter cannot read them. Programs go back to `clone`.
    libc::SYS_clone3,
];

/// Makes the whole filter.
pub fn instructions() -> Vec<sock_filter> {
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        skip_if(libc::BPF_JEQ, ARCHITECTURE, 1),
        finish(PRETEND_MISSING),
        load(offset_of!(seccomp_data, nr)),
        skip_unless(libc::BPF_JGE, FIRST_X32_NUMBER, 1),
        finish(PRETEND_MISSING),
    ];
    let mut add_rule = |number: i64, body: &[sock_filter]| {
        program.push(skip_unless(libc::BPF_JEQ, number as u32, body.len() as u8));
        program.extend(body);
    };

    for open in OPENS {
        add_rule(open.number, &if_any_flag(open.flags_argument, WRITING_FLAGS as u32, SUPERVISE));
    }
    for &number in SUPERVISED {
        add_rule(number, &[finish(SUPERVISE)]);
    }
    for &number in MISSING {
        add_rule(number, &[finish(PRETEND_MISSING)]);
    }
    add_rule(libc::SYS_socket, &only_confinable_sockets());
    add_rule(libc::SYS_socketpair, &only_confinable_sockets());
    // In a user namespace of its own, a command could lay an overlay over its folder. An overlay
    // writes to the folder beneath it without asking Landlock.
    for number in [libc::SYS_clone, libc::SYS_unshare] {
        let flags_argument = 0;
        add_rule(number, &if_any_flag(flags_argument, libc::CLONE_NEWUSER as u32, FORBID));
    }
    add_rule(libc::SYS_ioctl, &no_subvolumes());
    // With a listener of its own, a command could answer its own calls once the daemon has gone.
    let new_listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as u32;
    let flags_argument = 1;
    add_rule(libc::SYS_seccomp, &if_any_flag(flags_argument, new_listener, FORBID));

    program.push(finish(ALLOW));
    program
}

/// Gives `verdict` if the argument has any of `flags`, and otherwise allows the call.
fn if_any_flag(argument: usize, flags: u32, verdict: u32) -> [sock_filter; 4] {
    [load_argument(argument), skip_unless(libc::BPF_JSET, flags, 1), finish(verdict), finish(ALLOW)]
}

/// Allows the sockets that the sandbox's own network holds in, and the Unix sockets that have to
/// `connect`. A Unix datagram socket could send to any path without that.
fn only_confinable_sockets() -> Vec<sock_filter> {
    let allow_if = |value: i32| [skip_unless(libc::BPF_JEQ, value as u32, 1), finish(ALLOW)];
    let family_argument = 0;
    let type_argument = 1;

    let mut body = vec![load_argument(family_argument)];
    for family in [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK] {
        body.extend(allow_if(family));
    }
    body.extend([skip_if(libc::BPF_JEQ, libc::AF_UNIX as u32, 1), finish(FORBID)]);

    body.push(load_argument(type_argument));
    body.push(statement(libc::BPF_ALU | libc::BPF_AND | libc::BPF_K, SOCKET_TYPE_MASK));
    for kind in [libc::SOCK_STREAM, libc::SOCK_SEQPACKET] {
        body.extend(allow_if(kind));
    }
    body.push(finish(FORBID));
    body
}

/// Forbids the requests of Btrfs and bcachefs, apart from the one that copies a file's content. The
/// others can make a folder of any name, as a subvolume, without asking Landlock.
fn no_subvolumes() -> Vec<sock_filter> {
    let request_argument = 1;
    let mut body = vec![
        load_argument(request_argument),
        skip_unless(libc::BPF_JEQ, libc::FICLONE as u32, 1),
        finish(ALLOW),
        statement(libc::BPF_ALU | libc::BPF_AND | libc::BPF_K, REQUEST_FAMILY_MASK),
    ];
    for family in SUBVOLUME_FAMILIES {
        body.extend([skip_unless(libc::BPF_JEQ, family, 1), finish(FORBID)]);
    }
    body.push(finish(ALLOW));
    body
}

/// Loads the low half of an argument, which comes first on both supported processors.
fn load_argument(index: usize) -> sock_filter {
    load(offset_of!(seccomp_data, args) + index * size_of::<u64>())
}

fn load(offset: usize) -> sock_filter {
    statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32)
}

fn finish(verdict: u32) -> sock_filter {
    statement(libc::BPF_RET | libc::BPF_K, verdict)
}

/// Skips `count` instructions if the register passes `test` against `value`.
fn skip_if(test: u32, value: u32, count: u8) -> sock_filter {
    sock_filter { jt: count, ..statement(libc::BPF_JMP | test | libc::BPF_K, value) }
}

/// Skips `count` instructions unless the register passes `test` against `value`.
fn skip_unless(test: u32, value: u32, count: u8) -> sock_filter {
    sock_filter { jf: count, ..statement(libc::BPF_JMP | test | libc::BPF_K, value) }
}

fn statement(code: u32, value: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k: value }
}
