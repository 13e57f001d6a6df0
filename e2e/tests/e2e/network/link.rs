//! The link from a desktop to its relay: what happens when it stalls, and running it through ssh.

use adom_e2e::{Agent, Desktop, Rig, Sshd, executable, wait_until, write_large};
use serde_json::json;

use crate::support::{assert_contains, wait_until_reachable};

#[test]
fn a_silent_link_is_dropped_at_both_ends_and_made_again() {
    let Rig { agent, desktop, proxy } = &Rig::granting("execute");
    proxy.refuse_connections();
    proxy.stall_open_connections();
    let call = agent.begin("shell_execute", json!({ "command": "echo ran | tee -a runs" }));

    let ping = agent.run(&["ping"]).fails("link_lost");
    assert_eq!(ping["status"], "timeout");
    desktop.wait_for_log("fell silent");
    wait_until("the relay to notice", || agent.connected().is_empty());

    // The command has a longer timeout than the ping, so it is still waiting to be sent again.
    proxy.accept_connections();
    assert_eq!(call.finish().ok()["stdout"], "ran\n");
    assert_eq!(agent.connected(), ["laptop"]);
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn a_connection_that_stalls_in_its_handshake_is_tried_again() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();

    // The restarted daemon's first connection stalls, and its second works.
    proxy.stall_open_and_next_connection();
    desktop.kill();
    desktop.start(&[]);

    desktop.wait_for_log("no answer in");
    desktop.wait_for_log("Connected to");
    wait_until_reachable(agent);
}

#[test]
fn a_returning_desktop_replaces_its_stale_link() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();

    // The old link never closes, so the relay does not learn that the daemon was killed.
    proxy.stall_open_connections();
    desktop.kill();
    desktop.start(&[]);
    desktop.wait_for_log("Connected to");

    agent.run(&["ping"]).ok();
    assert_eq!(agent.connected(), ["laptop"]);
}

#[test]
fn a_desktop_pairs_and_links_through_ssh_with_no_code() {
    let agent = Agent::without_relay();
    // A login to this server arrives on the agent's machine.
    let sshd = Sshd::start(&[
        ("ADOM_HOME", agent.path(".adom").display().to_string()),
        ("ADOM_WS_HOST", "127.0.0.1".into()),
        // Port 0 asks for any free port.
        ("ADOM_WS_PORT", "0".into()),
        ("ADOM_HTTP_PORT", "0".into()),
    ]);
    let ssh_config = sshd.client_config();
    let cli = executable("adom-desktop");
    let ssh_command = format!("ssh -F {} {} {}", ssh_config.display(), Sshd::HOST, cli.display());

    let mut desktop = Desktop::new("laptop");
    desktop.owner(&["connect", "--via", &ssh_command, "--grant", "input,execute"]);
    desktop.start(&[]);
    agent.wait_for("laptop");

    assert_eq!(agent.shell("echo through ssh"), "through ssh\n");
    let ssh_processes = agent.call("process_list", json!({ "name": "ssh", "limit": 2000 }));
    let parents = ssh_processes.column("processes", "parentPid");
    assert!(parents.contains(&desktop.pid().to_string()), "the daemon should be running ssh");

    // The daemon starts ssh again when the link ends, and the new link carries bulk data.
    agent.run(&["kick_all"]).ok();
    agent.wait_for("laptop");
    let hash = write_large(&agent.path("file"), 8);
    let sent = agent.call("send_files", json!({ "path": "file" })).ok();
    assert_eq!(sent["files"][0]["sha256"], hash);

    // The program `false` stands for a command that fails without reaching the CLI.
    let error = desktop.try_owner(&["connect", "--via", "false"]).unwrap_err();
    assert_contains(&error, "did not reach adom-desktop");
}
