//! A disk of 8 MiB that a test can fill, mounted over one of the owner's folders.

use std::path::PathBuf;
use std::process::Command;

use adom_e2e::{Process, Rig, executable, read, system_program, wait_until};

use crate::support::{MIB, wait_until_reachable};

/// Mounts the disk over the folder `$0`, keeps that folder's content, and then stays alive.
const MOUNT_SCRIPT: &str = r#"
    set -e
    cp -a "$0" "$0.original"
    mount -t tmpfs -o size=8m,mode=700 small "$0"
    cp -a "$0.original/." "$0"
    exec sleep infinity
"#;

/// A small disk in a mount namespace of its own, which needs no privileges.
pub struct SmallDisk {
    /// The path by which a process outside the namespace, such as the test, reaches the disk.
    pub path: PathBuf,
    /// The process that keeps the namespace alive, so that the disk outlasts a daemon's crash.
    namespace_holder: Process,
}

impl SmallDisk {
    /// Mounts a disk over a folder in the owner's home, and restarts the daemon so that it sees it.
    pub fn mount(rig: &mut Rig, folder: &str) -> Self {
        rig.desktop.kill();

        let mount_point = rig.desktop.path(folder);
        let mut unshare = Command::new(system_program("unshare"));
        unshare.args(["--mount", "--map-root-user", "sh", "-c", MOUNT_SCRIPT]);
        let namespace_holder = Process::spawn(unshare.arg(&mount_point));
        let pid = namespace_holder.id();
        // The script's last step turns its process into `sleep`.
        wait_until("the disk to be mounted", || read(format!("/proc/{pid}/comm")) == "sleep\n");

        let path = PathBuf::from(format!("/proc/{pid}/root{}", mount_point.display()));
        let disk = Self { path, namespace_holder };
        disk.start_daemon(rig);
        disk
    }

    /// Mounts a disk over the daemon's state folder, and points the owner's commands at it.
    pub fn mount_as_state_folder(rig: &mut Rig) -> Self {
        let disk = Self::mount(rig, ".adom");
        rig.desktop.env.push(("ADOM_HOME", disk.path.display().to_string()));
        disk
    }

    /// Starts the daemon inside the disk's namespace, and waits until it answers the agent.
    pub fn start_daemon(&self, rig: &mut Rig) {
        let holder = self.namespace_holder.id().to_string();
        let namespace = ["--target", &holder, "--user", "--mount", "--preserve-credentials"];
        let mut nsenter = rig.desktop.program(system_program("nsenter"), &namespace);
        nsenter
            .arg(executable("adom-bridge"))
            .args(rig.desktop.daemon_flags());
        // Inside the namespace, the state folder is at its usual place.
        nsenter.env_remove("ADOM_HOME");

        rig.desktop.start_with_command(nsenter);
        wait_until_reachable(&rig.agent);
    }

    /// Uses up all the room that is left.
    pub fn fill(&self) {
        let more_than_fits = vec![1; 16 * MIB as usize];
        let written = std::fs::write(self.path.join("filler"), more_than_fits);
        assert!(written.is_err(), "the disk is not full");
    }

    /// Gives back the room that [`Self::fill`] took.
    pub fn free(&self) {
        std::fs::remove_file(self.path.join("filler")).unwrap();
    }
}
