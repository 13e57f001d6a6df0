//! Starting the daemon while the disk that holds its state is full.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Process, Rig, executable, is_alive, printed, read, system_program, wait_until};
use serde_json::json;

/// A small disk in place of the state folder. It lasts while a process holds its mount namespace open.
struct SmallDisk {
    holder: Process,
    /// The way to it from outside that namespace.
    state: PathBuf,
}

impl SmallDisk {
    /// Moves the state of a stopped daemon onto it, and points the owner's commands there.
    fn under(rig: &mut Rig) -> Self {
        let folder = rig.desktop.path(".adom");
        let script = r#"cp -a "$0" "$0.was" && mount -t tmpfs -o size=8m,mode=700 small "$0" && cp -a "$0.was/." "$0" && exec sleep infinity"#;
        let holder = Process::spawn(
            Command::new("unshare")
                .args(["--mount", "--map-root-user", "sh", "-c", script])
                .arg(&folder),
        );
        wait_until("the disk", || read(format!("/proc/{}/comm", holder.id())) == "sleep\n");
        let state = PathBuf::from(format!("/proc/{}/root{}", holder.id(), folder.display()));
        rig.desktop.env.push(("ADOM_HOME", state.display().to_string()));
        Self { holder, state }
    }

    fn inside(&self, rig: &Rig, program: &Path) -> Command {
        let target = self.holder.id().to_string();
        let args = ["--target", &target, "--user", "--mount", "--preserve-credentials"];
        let mut command = rig.desktop.program(system_program("nsenter"), &args);
        command.env_remove("ADOM_HOME").arg(program);
        command
    }

    fn start_daemon(&self, rig: &mut Rig) {
        let mut command = self.inside(rig, &executable("adom-bridge"));
        command.args(rig.desktop.daemon_flags());
        rig.desktop.start_as(command);
        wait_until("the desktop to return", || rig.agent.run(&["ping"])["success"] == true);
    }

    fn fill(&self) {
        assert!(std::fs::write(self.state.join("filler"), vec![1; 16 << 20]).is_err());
    }

    /// Fills it so that replacing the token and address files frees no room, as on a disk with snapshots.
    fn overfill(&self) {
        self.fill();
        for name in ["owner-token", "direct-api-port", "direct-api-port.spare"] {
            // A second name keeps the file's room in use when the first goes.
            let _ =
                std::fs::hard_link(self.state.join(name), self.state.join(format!("held-{name}")));
        }
    }

    fn free(&self) {
        std::fs::remove_file(self.state.join("filler")).unwrap();
    }
}

fn running_on_a_small_disk() -> (Rig, SmallDisk) {
    let mut rig = Rig::granting("execute");
    rig.desktop.kill();
    let disk = SmallDisk::under(&mut rig);
    disk.start_daemon(&mut rig);
    (rig, disk)
}

fn write_a_file(rig: &Rig) -> adom_e2e::Reply {
    rig.agent
        .call("write_file", json!({ "path": "~/Downloads/f", "content": "new" }))
}

#[test]
fn after_a_crash_it_starts_ends_its_orphans_obeys_the_owner_and_recovers() {
    let (mut rig, disk) = running_on_a_small_disk();
    let job = rig
        .agent
        .call("launch_process", json!({ "command": "exec sleep 300" }))
        .ok();
    let running = rig
        .agent
        .begin("shell_execute", json!({ "command": "echo $$ > pid; exec sleep 300" }));
    let orphans =
        [job["pid"].as_u64().unwrap() as u32, crate::support::pid_in(&rig.desktop, "pid")];
    disk.overfill();
    write_a_file(&rig).fails("disk_full");
    rig.desktop.kill();
    disk.start_daemon(&mut rig);

    assert!(
        !disk.state.join("direct-api-port").exists() && !disk.state.join("owner-token").exists()
    );
    running.finish().fails("outcome_unknown");
    wait_until("the orphans to end", || !orphans.into_iter().any(is_alive));
    rig.agent.run(&["status"]).ok();
    write_a_file(&rig).fails("disk_full");
    assert_eq!(rig.desktop.owner(&["status"])["servers"][0]["connected"], true);
    let asking = rig
        .agent
        .begin("read_file", json!({ "path": "~/.ssh/id", "reason": "r" }));
    rig.desktop.answer(&["deny"]);
    asking.finish().fails("denied");

    rig.desktop.owner(&["pause"]);
    rig.desktop.kill();
    disk.start_daemon(&mut rig);
    write_a_file(&rig).fails("paused");
    rig.desktop.owner(&["resume"]);

    disk.free();
    write_a_file(&rig).ok();
    assert_eq!(rig.desktop.read("Downloads/f"), "new");
    wait_until("the address file", || {
        read(disk.state.join("direct-api-port")).starts_with("127.0.0.1:")
    });
    wait_until("the interrupted call to be settled", || {
        let listed = rig.agent.call("activity_list", json!({ "text": "shell_execute" }));
        listed.column("activity", "outcome") == ["outcome_unknown"]
    });
    rig.desktop.kill();
    disk.start_daemon(&mut rig);
    write_a_file(&rig).ok();
}

#[test]
fn after_a_clean_stop_it_starts_in_the_room_that_it_kept_for_its_address() {
    let (mut rig, disk) = running_on_a_small_disk();
    let mut daemon = rig.desktop.daemon.take().unwrap();
    printed(Command::new("kill").arg(daemon.id().to_string()));
    assert!(daemon.wait().success());
    disk.fill();
    assert_eq!(rig.desktop.owner(&["status"])["paused"], false);
    disk.start_daemon(&mut rig);

    assert!(read(disk.state.join("direct-api-port")).starts_with("127.0.0.1:"));
    write_a_file(&rig).fails("disk_full");
    disk.free();
    write_a_file(&rig).ok();
}
