//! Many agents, many desktops, and things breaking under them.

use std::io::Write;
use std::net::TcpStream;

use adom_e2e::{Agent, Desktop, Fleet, soak, wait_until};

#[test]
fn nothing_runs_twice_is_lost_or_leaks_while_everything_breaks() {
    println!("{}", soak(1, 24));
}

#[test]
fn a_desktop_that_speaks_another_protocol_is_told_which_side_to_update() {
    let agent = Agent::serving();
    let fleet = Fleet::of(&agent);
    assert!(
        fleet.refusal_of(0).ends_with("update adom-bridge")
            && fleet.refusal_of(u32::MAX).ends_with("update adom-desktop")
    );
}

#[test]
fn a_fleet_answers_together_and_returns_after_a_restart_through_a_crowd_of_strangers() {
    let mut agent = Agent::serving();
    let mut fleet = Fleet::of(&agent);
    fleet.grow_to(300);
    wait_until("the fleet", || agent.connected().len() == 300);
    agent.kill_relay();
    agent.start_relay();

    // More than it keeps waiting. Each starts a request, and never ends it.
    let stranger = |_| {
        TcpStream::connect(("127.0.0.1", agent.link_port()))
            .inspect(|mut tcp| drop(tcp.write_all(b"GET / HT")))
    };
    let _strangers: Vec<_> = (0..1500).map(stranger).map(Result::unwrap).collect();
    let _newcomer = Desktop::joining("laptop", &agent.code());
    wait_until("all to be there", || agent.connected().len() == 301);
    assert_eq!(agent.run(&["--target", "all", "ping"]).ok()["summary"]["ok"], 301);
}
