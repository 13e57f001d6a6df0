//! Tunnels under broken links, restarts, stalled readers and many short connections.

use std::io::{self, ErrorKind, Read};

use adom_e2e::{Rig, count_descriptors, peak_data_mb, wait_until};
use serde_json::json;

use super::tunnel_support::{
    Direction, connect, echo_works, open_tunnel, start_echo_service, start_flood_service, tunnel,
    wait_until_closed,
};
use crate::support::{MIB, STREAMING_MEMORY_LIMIT_MB};

/// Returns one field of each tunnel that both sides know.
fn field_of_tunnels(rig: &Rig, field: &str) -> Vec<String> {
    tunnel(rig, "list", json!({})).column("tunnels", field)
}

/// Returns, for each tunnel that only one side knows, which side that is.
fn sides_with_leaks(rig: &Rig) -> Vec<String> {
    tunnel(rig, "list", json!({})).column("leaks", "knownTo")
}

/// Pings the desktop until the link has carried little else between one ping and the next.
fn wait_until_link_is_quiet(rig: &Rig) {
    let mut previous_total = 0;
    wait_until("the link to fall quiet", || {
        rig.agent.run(&["ping"]).ok();
        let total = rig.proxy.total_bytes();
        let since_previous_ping = total - previous_total;
        previous_total = total;
        // A ping alone takes far fewer bytes than this.
        since_previous_ping < 10_000
    });
}

#[test]
fn tunnels_go_down_with_the_link_and_come_back_on_the_same_ports() {
    let mut rig = Rig::granting("private");
    let service = start_echo_service();
    let forward_port = open_tunnel(&rig, service, Direction::Forward);
    let reverse_port = open_tunnel(&rig, service, Direction::Reverse);
    let both_work = || echo_works(forward_port) && echo_works(reverse_port);
    let flood_port = open_tunnel(&rig, start_flood_service(), Direction::Forward);
    let mut download = connect(flood_port);
    download.read_exact(&mut [0; 1000]).unwrap();

    rig.proxy.refuse_connections();
    rig.proxy.cut();

    // A reset tells the client that its download is incomplete, which a normal end would not.
    let error = io::copy(&mut download, &mut io::sink()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    wait_until_closed(forward_port);
    assert_eq!(field_of_tunnels(&rig, "relayConnected"), ["false"; 3]);
    let checked = tunnel(&rig, "check", json!({ "local": reverse_port }));
    // A leg is one part of a tunnel's path. This one is the link from the relay to the desktop.
    assert_eq!(checked["failedLeg"], "relay-to-ad");

    rig.proxy.accept_connections();
    wait_until("both tunnels to work again", both_work);

    rig.agent.kill_relay();
    rig.agent.start_relay();
    wait_until("both tunnels to work after the restart", both_work);
    assert_eq!(open_tunnel(&rig, service, Direction::Forward), forward_port);
    assert_eq!(rig.agent.connected().len(), 1);
}

#[test]
fn a_desktop_that_returns_after_a_stalled_link_has_its_tunnels_ports_again() {
    let mut rig = Rig::granting("private");
    let service = start_echo_service();
    let forward_port = open_tunnel(&rig, service, Direction::Forward);
    let reverse_port = open_tunnel(&rig, service, Direction::Reverse);

    rig.proxy.stall_open_connections();
    rig.desktop.wait_for_log("fell silent");

    wait_until("both to work again", || echo_works(forward_port) && echo_works(reverse_port));
    assert_eq!(open_tunnel(&rig, service, Direction::Reverse), reverse_port);
    assert_eq!(rig.agent.connected().len(), 1);

    // The port belongs to the new link, so it closes with that link.
    rig.agent.kill_relay();
    wait_until_closed(forward_port);
}

#[test]
fn a_tunnel_that_only_one_side_knows_of_is_listed_as_a_leak_and_can_be_closed() {
    let mut rig = Rig::granting("private");
    let service = start_echo_service();

    // A pause makes the desktop forget its tunnels.
    let forgotten_by_desktop = open_tunnel(&rig, service, Direction::Reverse);
    rig.desktop.owner(&["pause"]);
    rig.desktop.owner(&["resume"]);
    assert!(!echo_works(forgotten_by_desktop));
    assert_eq!(sides_with_leaks(&rig), ["relay"]);

    // The relay forgets its tunnels if it restarts without the file that records them.
    let forgotten_by_relay = open_tunnel(&rig, service, Direction::Forward);
    rig.agent.kill_relay();
    std::fs::remove_file(rig.agent.path(".adom/relay/tunnels.json")).unwrap();
    rig.agent.start_relay();
    rig.agent.wait_for("laptop");
    assert_eq!(sides_with_leaks(&rig), ["desktop"]);
    assert!(!echo_works(forgotten_by_relay));

    tunnel(&rig, "close", json!({ "all": true })).ok();
    assert!(sides_with_leaks(&rig).is_empty());
}

#[test]
fn stalled_readers_delay_no_other_connection_or_call() {
    let rig = Rig::granting("private");
    let flood_service = start_flood_service();
    let forward_port = open_tunnel(&rig, flood_service, Direction::Forward);
    let reverse_port = open_tunnel(&rig, flood_service, Direction::Reverse);

    // Five clients on each tunnel are sent data, and never read it.
    let mut stalled_clients = Vec::new();
    for port in [forward_port, reverse_port] {
        for _ in 0..5 {
            stalled_clients.push(connect(port));
        }
    }
    for client in &stalled_clients {
        let waiting_bytes = client.peek(&mut [0]).unwrap();
        assert_eq!(waiting_bytes, 1);
    }
    wait_until_link_is_quiet(&rig);

    // New clients still get their data, both on the same tunnels and on a new one.
    let mut buffer = vec![0; 8 * MIB as usize];
    for port in [forward_port, reverse_port] {
        connect(port).read_exact(&mut buffer).unwrap();
    }
    let echo_port = open_tunnel(&rig, start_echo_service(), Direction::Forward);
    assert!(echo_works(echo_port));
    for pid in [rig.desktop.pid(), rig.agent.relay_pid()] {
        assert!(peak_data_mb(pid).unwrap() < STREAMING_MEMORY_LIMIT_MB);
    }
}

#[test]
fn many_short_connections_leave_no_descriptor_or_connection_behind() {
    let rig = Rig::granting("private");
    let echo_service = start_echo_service();
    let flood_service = start_flood_service();
    let mut echo_and_flood_ports = Vec::new();
    for direction in Direction::BOTH {
        let echo_port = open_tunnel(&rig, echo_service, direction);
        let flood_port = open_tunnel(&rig, flood_service, direction);
        echo_and_flood_ports.push((echo_port, flood_port));
    }
    let daemon = rig.desktop.pid();
    let relay = rig.agent.relay_pid();
    let daemon_descriptors_before = count_descriptors(daemon);
    let relay_descriptors_before = count_descriptors(relay);

    // One connection ends normally, one before it sends anything, and one with data unread.
    for (echo_port, flood_port) in echo_and_flood_ports.repeat(150) {
        assert!(echo_works(echo_port));
        drop(connect(echo_port));
        connect(flood_port).read_exact(&mut [0]).unwrap();
    }

    // Each of the four tunnels counts a connection for as long as the connection's task lives.
    wait_until("the connections to end", || field_of_tunnels(&rig, "connCount") == ["0"; 4]);
    wait_until("the daemon to close its sockets", || {
        count_descriptors(daemon) <= daemon_descriptors_before
    });
    wait_until("the relay to close its sockets", || {
        count_descriptors(relay) <= relay_descriptors_before
    });
}
