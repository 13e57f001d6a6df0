//! A real OpenSSH server on loopback, with keys of its own, that lets the current user in.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_log::LogError;
use tempfile::TempDir;

use crate::files::{scratch, write};
use crate::loopback::free_port;
use crate::process::Process;
use crate::programs::{run_to_success, system_program};
use crate::wait::wait_until;

const CLIENT_CONFIG_FILE: &str = "client";

/// A running `sshd`. It stops when this is dropped.
pub struct Sshd {
    /// The port that the server listens on.
    pub port: u16,
    _server: Process,
    folder: TempDir,
}

impl Sshd {
    /// The host name that [`Self::client_config`] gives to the server.
    pub const HOST: &str = "vm";

    /// Starts the server, and waits until it listens. Each login gets the variables in `env`.
    pub fn start(env: &[(&str, String)]) -> Self {
        let folder = scratch();
        let path = folder.path();
        let port = free_port();
        generate_key(&path.join("host"));
        generate_key(&path.join("user"));
        write(path.join(CLIENT_CONFIG_FILE), client_settings(path, port));
        let server_config = write(path.join("server"), server_settings(path, port, env));

        // Only root can create this folder, but sshd needs it only when it runs as root.
        std::fs::create_dir_all("/run/sshd").or_debug("cannot create sshd's runtime folder");

        let mut sshd = Command::new(system_program("sshd"));
        // `-D` keeps it in the foreground, and `-e` sends its log to standard error.
        sshd.args(["-D", "-e", "-f"]).arg(server_config).stderr(Stdio::null());
        let server = Process::spawn(&mut sshd);
        wait_until("sshd to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());

        Self { port, _server: server, folder }
    }

    /// Returns the configuration file to give to `ssh -F`.
    pub fn client_config(&self) -> PathBuf {
        self.folder.path().join(CLIENT_CONFIG_FILE)
    }
}

/// Writes a private key with no passphrase to `path`, and its public key beside it.
fn generate_key(path: &Path) {
    let mut keygen = Command::new("ssh-keygen");
    let passphrase = "";
    keygen.args(["-q", "-t", "ed25519", "-N", passphrase, "-f"]).arg(path);
    run_to_success(&mut keygen);
}

fn server_settings(folder: &Path, port: u16, env: &[(&str, String)]) -> String {
    let folder = folder.display();

    // Logins get a scratch home, so that none of the real user's shell start-up files runs.
    let mut variables = format!("HOME={folder}");
    for (name, value) in env {
        variables.push_str(&format!(r#" "{name}={value}""#));
    }

    format!(
        "ListenAddress 127.0.0.1:{port}\n\
         HostKey {folder}/host\n\
         AuthorizedKeysFile {folder}/user.pub\n\
         PidFile none\n\
         StrictModes no\n\
         UsePAM no\n\
         PasswordAuthentication no\n\
         Subsystem sftp internal-sftp\n\
         SetEnv {variables}\n"
    )
}

fn client_settings(folder: &Path, port: u16) -> String {
    let folder = folder.display();
    let host = Sshd::HOST;
    format!(
        "Host {host}\n\
         HostName 127.0.0.1\n\
         Port {port}\n\
         IdentityFile {folder}/user\n\
         IdentitiesOnly yes\n\
         BatchMode yes\n\
         UserKnownHostsFile {folder}/known\n\
         StrictHostKeyChecking no\n\
         LogLevel ERROR\n\
         Ciphers aes128-gcm@openssh.com\n"
    )
}
