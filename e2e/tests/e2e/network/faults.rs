//! Many agents and many desktops, with things breaking under them.

use std::io::Write;
use std::net::TcpStream;

use adom_e2e::{Agent, Desktop, Fleet, soak, wait_until};

/// Opens a connection to the relay, and starts an HTTP request that it never finishes.
fn start_endless_request(agent: &Agent) -> TcpStream {
    let mut connection = TcpStream::connect(("127.0.0.1", agent.link_port())).unwrap();
    if let Err(error) = connection.write_all(b"GET / HT") {
        // A crowded relay may turn a connection away at once.
        println!("the relay closed a connection early: {error}");
    }
    connection
}

/// This is a short run of the soak test. `cargo xtask soak` does the long run.
#[test]
fn nothing_runs_twice_is_lost_or_leaks_while_everything_breaks() {
    let seed = 1;
    let fault_count = 24;

    let report = soak(seed, fault_count);

    println!("{report}");
}

#[test]
fn a_desktop_that_speaks_another_protocol_is_told_which_side_to_update() {
    let agent = Agent::with_relay();
    let fleet = Fleet::new(&agent);

    let refusal_of_older = fleet.join_error_for_protocol(0);
    let refusal_of_newer = fleet.join_error_for_protocol(u32::MAX);

    assert!(refusal_of_older.ends_with("update adom-bridge"), "{refusal_of_older}");
    assert!(refusal_of_newer.ends_with("update adom-desktop"), "{refusal_of_newer}");
}

#[test]
fn a_fleet_returns_after_a_restart_through_a_crowd_of_stalled_requests_and_answers_together() {
    const FLEET_SIZE: usize = 300;
    let mut agent = Agent::with_relay();
    let mut fleet = Fleet::new(&agent);
    fleet.grow_to(FLEET_SIZE);
    wait_until("the fleet", || agent.connected().len() == FLEET_SIZE);

    agent.kill_relay();
    agent.start_relay();
    // This is more connections than the relay allows to wait for their handshakes.
    let mut stalled_requests = Vec::new();
    for _ in 0..1500 {
        stalled_requests.push(start_endless_request(&agent));
    }
    let _newcomer = Desktop::start_paired("laptop", &agent.code());

    wait_until("the fleet and the newcomer", || agent.connected().len() == FLEET_SIZE + 1);
    let pings = agent.run(&["--target", "all", "ping"]).ok();
    assert_eq!(pings["summary"]["ok"], FLEET_SIZE + 1);
}
