//! A real OpenSSH server on loopback, with keys of its own, that lets this user in.

use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Process, free_port, scratch, system_program, wait_until, write};

pub struct Sshd {
    pub port: u16,
    _server: Process,
    folder: TempDir,
}

impl Sshd {
    /// The name that [`Self::client_config`] knows it by.
    pub const HOST: &str = "vm";

    /// Logins get `env`, and an empty home, so that no shell start-up file of the real user runs.
    pub fn start(env: &[(&str, String)]) -> Self {
        let (folder, port) = (scratch(), free_port());
        let path = folder.path().display();
        for key in ["host", "user"] {
            let made = Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(folder.path().join(key))
                .status();
            assert!(made.unwrap().success());
        }
        let env: String = env
            .iter()
            .map(|(name, value)| format!(" \"{name}={value}\""))
            .collect();
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {path}/host\nAuthorizedKeysFile {path}/user.pub\nPidFile none\n\
             StrictModes no\nUsePAM no\nPasswordAuthentication no\nSubsystem sftp internal-sftp\nSetEnv HOME={path}{env}\n"
        );
        let client = format!(
            "Host {}\nHostName 127.0.0.1\nPort {port}\nIdentityFile {path}/user\nIdentitiesOnly yes\nBatchMode yes\n\
             UserKnownHostsFile {path}/known\nStrictHostKeyChecking no\nLogLevel ERROR\nCiphers aes128-gcm@openssh.com\n",
            Self::HOST
        );
        write(folder.path().join("client"), client);
        // Run as root, it wants this folder, which its service would have made.
        let _ = std::fs::create_dir_all("/run/sshd");
        let mut command = Command::new(system_program("sshd"));
        command
            .args(["-D", "-e", "-f"])
            .arg(write(folder.path().join("server"), server))
            .stderr(Stdio::null());
        let server = Process::spawn(&mut command);
        wait_until("sshd to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { port, _server: server, folder }
    }

    /// For `ssh -F`.
    pub fn client_config(&self) -> PathBuf {
        self.folder.path().join("client")
    }
}
